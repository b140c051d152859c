"""Scattering elements by their offsets in bytes. Atlas A2 and A3 do not have it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from asc.language.core.dispatch import call
from jumar.isa.reorder import indexed

if TYPE_CHECKING:
    from asc.language.core.tensor import LocalTensor

__all__ = ["scatter"]


def scatter(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """`src[i]` goes `dst_base + dst_offset[i]` bytes into `dst`.

    After `dst_offset, dst_base` comes `count`, or `mask, repeat_times, src_rep_stride`.
    """
    call(indexed.SCATTER, dst, src, *args, **kwargs)
