"""Gathering elements and blocks by their offsets in bytes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from asc.language.core.dispatch import call
from jumar.isa.reorder import indexed

if TYPE_CHECKING:
    from asc.language.core.tensor import LocalTensor

__all__ = ["gather", "gatherb"]


def gather(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """`dst[i]` is the element `src_base + src_offset[i]` bytes into `src`.

    After `src_offset, src_base` comes `count`, or `mask, repeat_times, dst_rep_stride`.
    """
    call(indexed.GATHER, dst, src, *args, **kwargs)


def gatherb(dst: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """Gather eight blocks a repeat: `src0, offset, repeat_times, repeat_params`."""
    call(indexed.GATHERB, dst, *args, **kwargs)
