"""The HCCL blocks of a kernel's tiling. `asc.lib.host.Mc2CcTilingConfig` fills them."""

from __future__ import annotations

from asc.language.adv.tiling_fields import fields_of
from asc.language.core.struct import Struct
from jumar.library.collectives.vocabulary import CC_TILING, INIT_TILING

__all__ = ["Mc2CcTiling", "Mc2InitTiling"]


# The vendor's two structs are arrays of bytes, whose members a kernel could not name; so the emitter defines ours.
class Mc2InitTiling(Struct):
    """The 64 bytes that `Hccl.init_v2` reads. It must be the first field of the kernel's tiling."""

    vars().update(fields_of(INIT_TILING))


class Mc2CcTiling(Struct):
    """The 512 bytes that describe one operation on one group, for `Hccl.set_cc_tiling_v2`."""

    vars().update(fields_of(CC_TILING))
