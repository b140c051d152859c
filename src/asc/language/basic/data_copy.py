"""Copies between memories."""

from __future__ import annotations

from typing import Any

from asc.language.core.dispatch import call
from asc.language.core.ir_value import RuntimeNumeric
from asc.language.core.tensor import BaseTensor
from jumar.isa import copies
from jumar.isa.cube.copy_forms import DATA_COPY_FORMS, DATA_COPY_PAD_FORMS
from jumar.isa.tensors import TPosition

__all__ = ["data_copy", "data_copy_pad", "set_pad_value"]


def data_copy(dst: BaseTensor, src: BaseTensor, *args: Any, **kwargs: Any) -> None:
    """Copy whole 32-byte blocks.

    The third argument is a count of elements, which is rounded down to blocks; a `DataCopyParams`; two lists of
    `SliceInfo` and their length; or the parameters of a copy that changes the layout, such as `Nd2NzParams`.
    """
    call([*copies.DATA_COPY, *DATA_COPY_FORMS], dst, src, *args, **kwargs)


def data_copy_pad(dst: BaseTensor, src: BaseTensor, *args: Any, **kwargs: Any) -> None:
    """Copy pieces of any number of bytes: `(dst, src, data_copy_params)`, and from global memory `pad_params` too.

    In UB each piece is padded to whole blocks. In global memory exactly its bytes are read or written.
    """
    call([*copies.DATA_COPY_PAD, *DATA_COPY_PAD_FORMS], dst, src, *args, **kwargs)


def set_pad_value(padding_value: RuntimeNumeric, pos: TPosition = TPosition.MAX) -> None:
    """Set the bits that `data_copy_pad` pads with when `is_pad` is false."""
    call(copies.SET_PAD_VALUE, padding_value, pos)
