"""The operands and the results of an operation that a core has stopped to show, each with its tags.

A tag stands for the element at which a bad value started. Each byte of a block's memories may have one. A scalar or a
register is known by its bits, since nothing else of it is shown.
"""

from __future__ import annotations

import ctypes
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from jumar import ir
from jumar.ir import DType, Memory
from jumar.sim import layout
from jumar.sim.operations import DTYPES, OVERWRITTEN, Following, range_of
from jumar.sim.run.buffers import elements_in, host_bytes
from jumar.sim.run.launch import Launch

TAG = np.int32
LASTING = 1
"""The bit of a tag that keeps it on a finite value."""
_MOST_VALUES = 4096
_ADJACENT = np.arange(1 << 18)


@dataclass(eq=False)
class Operand:
    name: str
    dtype: DType
    data: np.ndarray
    """Its bytes."""
    tags: np.ndarray
    """Of each byte, or 0."""
    memory: Memory | None = None
    offsets: np.ndarray | None = None
    """Of each byte, from `address`."""
    address: int = 0

    def as_type(self, dtype: DType) -> Operand:
        size = len(self.data) // dtype.size * dtype.size
        offsets = None if self.offsets is None else self.offsets[:size]
        return Operand(self.name, dtype, self.data[:size], self.tags[:size], self.memory, offsets, self.address)

    @cached_property
    def numbers(self) -> np.ndarray:
        return elements_in(self.data, self.dtype if range_of(self.dtype) else ir.u8).astype(np.float64)

    @cached_property
    def element_tags(self) -> np.ndarray:
        return self.tags[:: self.dtype.size][: len(self.numbers)]

    def element(self, index: int) -> int:
        """Counted from where the call was told to start."""
        return index if self.offsets is None else int(self.offsets[index * self.dtype.size]) // self.dtype.size


def _offsets_of(access: Any, size: int) -> np.ndarray:
    nbytes = access.nbytes
    for count, stride in zip(reversed(access.counts), reversed(access.strides), strict=True):
        nbytes = nbytes * count if count == 1 or stride == nbytes else 0
    if not access.has_mask and 0 < nbytes <= len(_ADJACENT):
        return _ADJACENT[:nbytes]
    outer, middle, inner = (np.arange(n) * step for n, step in zip(access.counts, access.strides, strict=True))
    row = (inner[:, None] + np.arange(access.nbytes)).ravel()
    if access.has_mask:
        bits = np.unpackbits(np.array(access.mask).view(np.uint8), bitorder="little")
        row = row[: len(bits) * size][np.repeat(bits, size)[: len(row)].astype(bool)]
    return ((outer[:, None] + middle).reshape(-1, 1) + row).ravel()


def _index_of(address: int, offsets: np.ndarray, size: int) -> slice | np.ndarray:
    """In a local memory of `size` bytes. A slice is far quicker."""
    first, count = address & size - 1, len(offsets)
    if offsets.base is _ADJACENT and first + count <= size:
        return slice(first, first + count)
    return address + offsets & size - 1


class Tags:
    """Those of one block. A byte's tag counts only while the byte is what it was, so most writes need not be shown."""

    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self._memories: dict[int, tuple[np.ndarray, np.ndarray]] = {}
        """By the host address of a memory: each byte's tag, and what the byte held."""
        self._values: dict[tuple[int, bytes], np.ndarray] = {}
        self._latest: dict[tuple[int, bool], int] = {}
        """By core, the tag of the last NaN and of the last infinity, for a value whose bits were never shown."""
        self.following = Following.NONE

    def _window(self, core: Any, memory: Memory, address: int) -> tuple[int, int]:
        window = layout.WINDOWS[memory]
        start = (ctypes.addressof(core) if window.per_core else core.arena) + window.offset
        return start + (address & ir.PAIR_STRIDE if memory is Memory.PAIR_UB else 0), window.size

    def in_memory(self, core: Any, access: Any, before: Any = None) -> Operand:
        """With `before`, as it was read. Otherwise as it has been written, with no tags yet."""
        memory, dtype, name = Memory(access.memory), DTYPES[access.dtype], ctypes.string_at(access.name).decode()
        offsets = _offsets_of(access, dtype.size)
        tags = np.zeros(len(offsets), TAG)
        if memory is Memory.GM:
            buffer, start = self._launch.resolve(access.address)
            whole = host_bytes(buffer.address, buffer.nbytes) if buffer and buffer.nbytes else np.zeros(1, np.uint8)
            return Operand(name, dtype, whole.take(start + offsets, mode="clip"), tags, memory, offsets, access.address)
        start, size = self._window(core, memory, access.address)
        at = _index_of(access.address, offsets, size)
        is_copied = before is not None and memory in OVERWRITTEN
        data = host_bytes(ctypes.addressof(before[OVERWRITTEN.index(memory)]) if is_copied else start, size)[at].copy()
        known = self._memories.get(start) if before is not None else None
        if known is not None and len(tagged := np.flatnonzero(kept := known[0][at])):
            has_changed = known[1][at][tagged] != data[tagged]
            tags[tagged] = kept[tagged]
            tags[tagged[np.isin(tagged // dtype.size, tagged[has_changed] // dtype.size)]] = 0
        return Operand(name, dtype, data, tags, memory, offsets, access.address)

    def in_value(self, core: Any, name: str, dtype: DType, data: np.ndarray) -> Operand:
        if (tags := self._values.get((core.id, data.tobytes()))) is not None:
            return Operand(name, dtype, data, tags)
        numbers = Operand(name, dtype, data, data).numbers
        nan, infinity = (self._latest.get((core.id, is_nan), 0) for is_nan in (True, False))
        return Operand(name, dtype, data, np.repeat(np.isnan(numbers) * nan + np.isinf(numbers) * infinity, dtype.size))

    def keep(self, core: Any, result: Operand) -> None:
        if is_tagged := result.tags.any():
            self.following = max(
                self.following, Following.ALL if (result.tags & LASTING).any() else Following.NOT_FINITE
            )
        if result.memory is None:
            if len(self._values) == _MOST_VALUES:
                del self._values[next(iter(self._values))]
            self._values.pop((core.id, result.data.tobytes()), None)
            self._values[core.id, result.data.tobytes()] = result.tags
            for is_nan, lanes in ((True, np.isnan(result.numbers)), (False, np.isinf(result.numbers))):
                if lanes.any():
                    self._latest[core.id, is_nan] = int(result.element_tags[lanes].max())
        elif result.memory is not Memory.GM and result.offsets is not None:
            start, size = self._window(core, result.memory, result.address)
            if is_tagged and start not in self._memories:
                self._memories[start] = np.zeros(size, TAG), np.zeros(size, np.uint8)
            if (known := self._memories.get(start)) is not None:
                at = _index_of(result.address, result.offsets, size)
                known[0][at], known[1][at] = result.tags, result.data


def joined(operands: list[Operand]) -> list[Operand]:
    """The accesses of one operand, such as those of a warp's lanes, become one."""
    groups: dict[tuple[Any, ...], list[Operand]] = {}
    for each in operands:
        groups.setdefault((each.name, each.dtype, each.memory), []).append(each)
    return [parts[0] if len(parts) == 1 else _concatenated(parts) for parts in groups.values()]


def _concatenated(parts: list[Operand]) -> Operand:
    first = parts[0]
    data, tags = (np.concatenate([getattr(part, field) for part in parts]) for field in ("data", "tags"))
    offsets = np.concatenate(
        [part.offsets + (part.address - first.address) for part in parts if part.offsets is not None]
    )
    return Operand(first.name, first.dtype, data, tags, first.memory, offsets, first.address)
