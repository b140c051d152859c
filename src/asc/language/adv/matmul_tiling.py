"""The tiling that the host computes and a Matmul follows."""

from __future__ import annotations

from asc.language.adv.tiling_fields import fields_of
from asc.language.core.struct import Struct
from jumar.library.tiling.structs import CUBE_TILING

__all__ = ["TCubeTiling"]


class TCubeTiling(Struct, cpp=CUBE_TILING.cpp):
    """How a matmul is cut up. The classes of `asc.lib.host` fill it in.

    `m`, `n`, `k_a` and `k_b` are the extents in memory, `single_core_*` is one core's share, and `base_*` is the block
    of one cube instruction. L1 holds `depth_a1` base blocks of A, loaded `step_k_a` at a time, and likewise for B.
    `db_l0*` is 2 for a double buffer.
    """

    vars().update(fields_of(CUBE_TILING))
