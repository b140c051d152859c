"""Loads, stores, gathers and scatters.

A distribution's name gives its family, and the register's dtype the width of its elements. Only the packing stores take
their width from the name.
"""

from __future__ import annotations

from typing import Any

from jumar import ir
from jumar.chips import BLOCK_BYTES
from jumar.ir import Memory, Value
from jumar.isa.builtins.operands import I32, Tag, pointer, unspelt
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine
from jumar.isa.operands import Operand, Static
from jumar.isa.records import Refusal
from jumar.isa.simd import fractal, indexed, predicates, transfer
from jumar.isa.simd.builtins.table import (
    IN_REGISTERS,
    MASK,
    REGISTER,
    Table,
    replacing,
)
from jumar.isa.simd.registers import register_of

INSTRUCTIONS = Table()


def _family(name: str, member: Any, *widths: int) -> dict[str, Any]:
    return {f"{name}_B{bits}": member for bits in widths}


_UB = pointer(Memory.UB)
_LOADS = {
    "NORM": transfer.CONTIGUOUS,
    "BLK": transfer.BLOCK,
    **_family("NORM", transfer.CONTIGUOUS, 8, 16, 32),
    **_family("BRC", transfer.ELEMENT, 8, 16, 32),
    **_family("US", transfer.UPSAMPLED, 8, 16),
    **_family("DS", transfer.DOWNSAMPLED, 8, 16),
    **_family("UNPK", transfer.UNPACKED, 8, 16, 32),
    **_family("UNPK4", transfer.UNPACKED_4, 8),
    **_family("E2B", transfer.ELEMENT_PER_BLOCK, 16, 32),
}
_PACKINGS = {"PK_B16": (16, 8), "PK_B32": (32, 16), "PK4_B32": (32, 8)}
"""The bits of a lane, and how many of them are stored."""
_STORES = {**_family("NORM", "all", 8, 16, 32), **_family("ONEPT", "first", 8, 16, 32), **{n: n for n in _PACKINGS}}
_SIDES = ("VST", "VLD", "ST", "LD")
_BARRIERS = {
    **{f"{a}_{b}": "ST" in a and "LD" in b for a in _SIDES for b in _SIDES if "ST" in a + b},
    **dict.fromkeys(("VV_ALL", "VS_ALL", "SV_ALL"), True),
}
"""Whether each holds loads back behind stores."""


def _load(m: Machine, dst: Value, src: Place, offset: Value, distribution: transfer.Distribution) -> Value:
    return transfer.load(m, src.as_type(dst.dtype)[offset], dst.dtype, distribution)


def _store(m: Machine, src: Value, base: Place, offset: Value, kind: str, mask: Value) -> None:
    if kind == "first":
        transfer.store_first(m, base[offset], src)
    elif kind == "all":
        transfer.store(m, base[offset], src, mask)
    elif kind == "PK4_B32" and src.dtype.bits not in (8, 32):
        raise Refusal(f"vsts with PK4_B32 stores nothing from {src.dtype}; it takes 8-bit and 32-bit dtypes")
    else:
        lane_bits, kept_bits = _PACKINGS[kind]
        transfer.store(m, base[offset], src.view(ir.unsigned(lane_bits)), mask, kept_bits)


def _store_blocks(m: Machine, src: Value, base: Place, stride: Value, mask: Value, updates: bool | None) -> Value:
    """The stride has the blocks' pitch in its high half, and in its low half a step: added first, or afterwards.

    The result is the address with that step added.
    """
    pitch, step = (half.to(ir.u16).to(ir.i64) * BLOCK_BYTES for half in (stride >> 16, stride))
    transfer.store_blocks(m, base if updates else base.at(step), src, mask, pitch)
    return base.address + step


def _barrier(m: Machine, holds_loads: bool) -> None:
    """A register function's loads and stores are simulated in order, so only the sanitizer sees this."""
    if holds_loads:
        m.fence()


def _gather_blocks(m: Machine, dst: Value, base: Place, offsets: Value, mask: Value | None) -> Value:
    return indexed.gather_blocks(m, base, offsets, predicates.pattern("PAT_ALL", 32) if mask is None else mask)


_AT: dict[str, Operand] = {"base": _UB, "offset": I32}
INSTRUCTIONS.add("vlds", _load, dst=REGISTER, **_AT, dist=Tag(_LOADS))
INSTRUCTIONS.add_pair(
    "vlds pair",
    lambda m, base, offset, dist: transfer.load_pair(m, base[offset], base.dtype),
    lambda args: (register_of(args["base"].dtype),) * 2,
    **_AT,
    dist=Tag(_family("DINTLV", None, 8, 16, 32)),
)
INSTRUCTIONS.add("vsts", _store, src=REGISTER, **_AT, dist=Tag(_STORES), mask=MASK)
INSTRUCTIONS.add(
    "vsts pair",
    lambda m, even, odd, base, offset, dist, mask: transfer.store_pair(m, base[offset], even, odd),
    {"defaults": {"mask": None}},
    **{"src0": REGISTER, "src1": REGISTER, **_AT, "dist": Tag(_family("INTLV", None, 8, 16, 32)), "mask": MASK},
)
INSTRUCTIONS.add(
    "vsstb",
    _store_blocks,
    {"result": ir.i64, "defaults": {"update": None}},
    src=REGISTER,
    base=_UB,
    stride=I32,
    mask=MASK,
    update=Tag({"POST_UPDATE": True}),
)
INSTRUCTIONS.add("vgather2", replacing(indexed.gather), dst=REGISTER, base=_UB, index=REGISTER, mask=MASK)
INSTRUCTIONS.add(
    "vgatherb", _gather_blocks, {"defaults": {"mask": None}}, dst=REGISTER, base=_UB, index=REGISTER, mask=MASK
)
INSTRUCTIONS.add(
    "vscatter",
    lambda m, src, base, *rest: indexed.scatter(m, base, src, *rest),
    src=REGISTER,
    base=_UB,
    index=REGISTER,
    mask=MASK,
)
INSTRUCTIONS.add(
    "plds",
    lambda m, dst, base, offset, dist: transfer.load_predicate(m, base.at(offset), dist),
    dst=MASK,
    **_AT,
    dist=Tag({"NORM": transfer.CONTIGUOUS, "US": transfer.UPSAMPLED, "DS": transfer.DOWNSAMPLED}),
)
INSTRUCTIONS.add(
    "psts",
    lambda m, src, base, offset, packed: transfer.store_predicate(m, base.at(offset), src, packed),
    src=MASK,
    **_AT,
    dist=Tag({"NORM": False, "PK": True}),
)
INSTRUCTIONS.add("mem_bar", _barrier, kind=Tag(_BARRIERS))

TO_FRACTALS = unspelt(
    "to fractals", {"dst": _UB, "src": _UB, **dict.fromkeys(("rows", "columns", "pitch"), Static(int))}, **IN_REGISTERS
)(fractal.to_fractals)
