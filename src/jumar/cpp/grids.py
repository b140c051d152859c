"""How a pure SIMT kernel is compiled and launched."""

from __future__ import annotations

import operator
from dataclasses import dataclass
from math import prod
from typing import Any

from jumar.chips import MAX_BLOCKS, Arch

PURE_SIMT = "-D__NPU_COMPILER_INTERNAL_PURE_SIMT__"
"""What `--enable-simt` tells the headers."""


def simt_problem(flags: tuple[str, ...], arch: Arch) -> str:
    if PURE_SIMT in flags and arch is not Arch.A950:
        return f"{arch.value} does not have SIMT threads; these chips do: {Arch.A950.value} (dav-3510)"
    return ""


@dataclass(frozen=True)
class BlockShape:
    """A block's threads along x, y and z, and the size of its `extern` array in UB."""

    threads: tuple[int, ...] = (1, 1, 1)
    dynamic_bytes: int = 0


@dataclass(frozen=True)
class Grid:
    counts: tuple[int, ...]
    """Of the blocks along x, y and z."""
    shape: BlockShape

    @staticmethod
    def of(blocks: Any, threads: Any, dynamic_bytes: Any = 0, stream: Any = None) -> Grid:
        return Grid(_dim3(blocks), BlockShape(_dim3(threads), operator.index(dynamic_bytes)))

    def problem(self, most_threads: int, ub_bytes: int) -> str:
        if min(self.counts) < 1 or prod(self.counts) > MAX_BLOCKS:
            return f"on {_product(self.counts)} blocks; use 1 to {MAX_BLOCKS}"
        if min(self.shape.threads) < 1 or prod(self.shape.threads) > most_threads:
            return f"with {_product(self.shape.threads)} threads; its launch bound allows 1 to {most_threads}"
        if not 0 <= self.shape.dynamic_bytes <= ub_bytes:
            return f"with a dynamic array of {self.shape.dynamic_bytes} bytes, but UB has {ub_bytes}"
        return ""


def _dim3(given: Any) -> tuple[int, ...]:
    counts = tuple(map(operator.index, given if isinstance(given, tuple | list) else [given]))
    if not 1 <= len(counts) <= 3:
        raise TypeError
    return (*counts, 1, 1)[:3]


def _product(counts: tuple[int, ...]) -> str:
    return str(counts[0]) if counts[1:] == (1, 1) else " x ".join(map(str, counts))
