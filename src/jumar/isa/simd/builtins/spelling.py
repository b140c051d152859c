"""How the vendor's compiler names the register types, and numbers the constants that its built-ins take."""

from __future__ import annotations

from jumar import ir
from jumar.ir import DType
from jumar.isa.builtins.operands import short_name
from jumar.isa.simd.builtins import memory

_SMALL = {
    ir.e4m3: "f8e4m3",
    ir.e5m2: "f8e5m2",
    ir.e8m0: "f8e8m0",
    ir.hif8: "hif8",
    ir.e2m1: "f4e2m1x2",
    ir.e1m2: "f4e1m2x2",
    ir.i4: "s4x2",
    ir.bool_: "bool",
}


def register_type(dtype: DType) -> str:
    return f"vector_{_SMALL.get(dtype) or short_name(dtype)}"


def _numbered(names: str, *others: str) -> dict[str, int]:
    """A dash is a number that we have no name for. The compiler has none of `others` that is not among `names`."""
    listed = dict.fromkeys([*(name if name != "-" else number for number, name in enumerate(names.split())), *others])
    return {name: number for number, name in enumerate(listed) if isinstance(name, str)}


TAGS: dict[str, dict[str, int]] = {
    "Mode": _numbered("MODE_UNKNOWN MODE_MERGING MODE_ZEROING"),
    "Part": _numbered("PART_EVEN PART_ODD"),
    "Part_T": _numbered("PART_P0 PART_P1 PART_P2 PART_P3"),
    "ROUND": _numbered("ROUND_R ROUND_A ROUND_F ROUND_C ROUND_Z ROUND_O ROUND_H"),
    "RoundingSaturation": _numbered("RS_DISABLE RS_ENABLE"),
    "HiloPart": _numbered("LOWER HIGHER"),
    "Pos": _numbered("POS_LOWEST POS_HIGHEST"),
    "Order": _numbered("INC_ORDER DEC_ORDER"),
    "Bin": _numbered("Bin_N0 Bin_N1"),
    "Post": _numbered("NO_POST_UPDATE POST_UPDATE"),
    "StoreMode": _numbered("MODE_NO_STORED MODE_STORED"),
    "Spr": {"SPR_AR": 74},
    "Pat": _numbered(
        "PAT_ALL PAT_VL1 PAT_VL2 PAT_VL3 PAT_VL4 PAT_VL8 PAT_VL16 PAT_VL32 PAT_VL64 PAT_VL128 "
        "PAT_M3 PAT_M4 PAT_H PAT_Q - PAT_ALLF"
    ),
    "Dist": {
        **_numbered(
            "NORM BRC_B8 BRC_B16 BRC_B32 - - US_B8 US_B16 DS_B8 DS_B16 - DINTLV_B8 DINTLV_B16 UNPK_B8 UNPK_B16 BLK "
            "E2B_B16 E2B_B32 UNPK_B32 DINTLV_B32 UNPK4_B8 - - - DINTLV_B64",
            *memory.LOADS,
        ),
        # Those of predicates.
        "US": 1,
        "DS": 2,
        "PK": 1,
    },
    "DistVST": _numbered(
        "NORM_B8 NORM_B16 NORM_B32 ONEPT_B8 ONEPT_B16 ONEPT_B32 PK_B16 PK_B32 INTLV_B8 INTLV_B16 PK_B64 INTLV_B32 "
        "PK4_B32 - - - - INTLV_B64",
        *memory.STORES,
    ),
    "MemoryBarrier": _numbered("", *memory.BARRIERS),
}
"""By the enum that is each one's type."""
