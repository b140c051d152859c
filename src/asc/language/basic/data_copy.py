"""Copies between memories."""

from __future__ import annotations

from typing import Any

from asc._exports import export_siblings
from asc.language.core.dispatch import call
from asc.language.core.ir_value import RuntimeNumeric
from asc.language.core.params import Params
from asc.language.core.tensor import BaseTensor
from asc.language.core.types import movement
from jumar.isa.copy import calls as copies
from jumar.isa.records import Api
from jumar.isa.tensor.types import TPosition

__all__ = ["data_copy", "data_copy_pad", "set_pad_value"]
export_siblings(__name__)


def _forms(plain: list[Api], args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[Api]:
    """The forms that change the layout are the cube's, which only a kernel that has their structs needs to load."""
    given = (*args, *kwargs.values())
    if given and all(type(arg).__module__ == movement.__name__ for arg in given if isinstance(arg, Params)):
        return plain
    from jumar.isa.cube.copy_forms import DATA_COPY_FORMS, DATA_COPY_PAD_FORMS

    return [*plain, *(DATA_COPY_FORMS if plain is copies.DATA_COPY else DATA_COPY_PAD_FORMS)]


def data_copy(dst: BaseTensor, src: BaseTensor, *args: Any, **kwargs: Any) -> None:
    """Copy whole 32-byte blocks.

    The third argument is a count of elements, which is rounded down to blocks; a `DataCopyParams`; two lists of
    `SliceInfo` and their length; or the parameters of a copy that changes the layout, such as `Nd2NzParams`.
    """
    call(_forms(copies.DATA_COPY, args, kwargs), dst, src, *args, **kwargs)


def data_copy_pad(dst: BaseTensor, src: BaseTensor, *args: Any, **kwargs: Any) -> None:
    """Copy pieces of any number of bytes: `(dst, src, data_copy_params)`, and from global memory `pad_params` too.

    In UB each piece is padded to whole blocks. In global memory exactly its bytes are read or written. On the
    950, with `mode=PaddingMode.Compact`, the pieces lie in UB with no gaps, and only the last is padded.
    """
    call(_forms(copies.DATA_COPY_PAD, args, kwargs), dst, src, *args, **kwargs)


def set_pad_value(padding_value: RuntimeNumeric, pos: TPosition = TPosition.MAX) -> None:
    """Set the bits that `data_copy_pad` pads with when `is_pad` is false."""
    call(copies.SET_PAD_VALUE, padding_value, pos)
