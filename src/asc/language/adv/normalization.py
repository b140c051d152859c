"""Normalisations."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from asc.language.core.dispatch import call
from jumar.library.vector.rmsnorm import RMSNORM

if TYPE_CHECKING:
    from asc.language.core.tensor import LocalTensor

__all__ = ["rmsnorm"]


def rmsnorm(dst: LocalTensor, src: LocalTensor, gamma: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """`src / sqrt(mean(src ** 2) + epsilon) * gamma` by rows: `epsilon, tiling, [temp_buffer], [basic_block]`."""
    call(RMSNORM, dst, src, gamma, *args, **kwargs)
