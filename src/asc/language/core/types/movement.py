"""The parameter structs of plain copies."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from asc.language.core.dtype import require_dtype
from asc.language.core.params import Params
from jumar.ir import DType, Field, f32
from jumar.isa.copy import calls as copies
from jumar.isa.copy.loop_mode import LOOP_MODE_PARAMS
from jumar.isa.scalar import system

__all__ = [
    "CheckLocalMemoryIAParam",
    "DataCopyExtParams",
    "DataCopyPadExtParams",
    "DataCopyPadParams",
    "DataCopyParams",
    "LoopModeParams",
    "SliceInfo",
]


class DataCopyParams(Params, struct=copies.COPY_PARAMS):
    """`block_count` pieces of `block_len` blocks. The strides are the gaps between pieces, in blocks.

    `data_copy_pad` reads it as it does a `DataCopyExtParams`.
    """


class DataCopyExtParams(Params, struct=copies.COPY_EXT_PARAMS):
    """`block_count` pieces of `block_len` bytes. The strides are gaps: bytes in global memory, and blocks in UB."""


class DataCopyPadParams(Params, struct=copies.PAD_PARAMS):
    """Elements to add on each side of a piece. With `is_pad` they get the bits of `padding_value`."""


class DataCopyPadExtParams(Params):
    """Elements of `dtype` to add on each side of a piece. With `is_pad` they get `padding_value`."""

    @classmethod
    def _fields(cls) -> Sequence[Field]:
        return copies.pad_ext_params(f32).fields

    def __init__(self, dtype: DType, *args: Any, **kwargs: Any) -> None:
        require_dtype("the dtype of DataCopyPadExtParams", dtype)
        struct = copies.pad_ext_params(dtype)
        self.declare(struct, self.bind([member.name for member in struct.fields], args, kwargs))


class LoopModeParams(Params, struct=LOOP_MODE_PARAMS):
    """The sizes of the inner and the outer loop, and their strides in bytes."""


class SliceInfo(Params, struct=copies.SLICE_INFO):
    """One dimension of a sliced copy: from `start_index` to `end_index` inclusive, with gaps of `stride` elements."""


class CheckLocalMemoryIAParam(Params, struct=system.WATCH_PARAMS):
    """The blocks of UB after `start_addr` up to `end_addr`, and the accesses to them that stop the kernel."""
