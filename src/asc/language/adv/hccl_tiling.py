"""The HCCL blocks of a kernel's tiling. `asc.lib.host.Mc2CcTilingConfig` fills them."""

from __future__ import annotations

from typing import Any

from asc.language.core.struct import Field, Struct
from jumar import ir
from jumar.library.collectives.vocabulary import CC_TILING, INIT_TILING

__all__ = ["Mc2CcTiling", "Mc2InitTiling"]


def _fields_of(layout: ir.StructType) -> dict[str, Any]:
    def field(type_: Any) -> Field:
        return Field(getattr(type_, "element", type_), 0, length=getattr(type_, "length", None))

    return {member.name: field(member.type) for member in layout.fields}


# The vendor's two structs are arrays of bytes, whose members a kernel could not name; so the emitter defines ours.
class Mc2InitTiling(Struct):
    """The 64 bytes that `Hccl.init_v2` reads. It must be the first field of the kernel's tiling."""

    vars().update(_fields_of(INIT_TILING))


class Mc2CcTiling(Struct):
    """The 512 bytes that describe one operation on one group, for `Hccl.set_cc_tiling_v2`."""

    vars().update(_fields_of(CC_TILING))
