"""The global memory of one call: its tensors, lists of them, the workspace and the tiling data."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from jumar.chips import BLOCK_BYTES, LIBRARY_WORKSPACE_BYTES, Arch, Chip
from jumar.errors import bad_argument
from jumar.isa.machine import POISON
from jumar.sim import registry
from jumar.sim.run import observers
from jumar.sim.run.buffers import Buffer, buffer_of

_NO_SHAPE = 0xFFFFFFFF
_NO_WORKSPACE = buffer_of("workspace", np.empty(0, np.uint8))


def system_workspace_bytes(chip: Chip) -> int:
    """`RESERVED_WORKSPACE`."""
    return 2 << 20 if chip.arch is Arch.INFERENCE else LIBRARY_WORKSPACE_BYTES


class Memory:
    """What it has registered lasts until `release`."""

    def __init__(self) -> None:
        self._is_checked = bool(observers.active) and any(each.is_checking for each in observers.active)
        self._held: list[Buffer] = []

    def release(self) -> None:
        for buffer in self._held:
            assert buffer.allocation is not None
            buffer.allocation.release()

    def _registered(self, buffer: Buffer, is_written: bool) -> Buffer:
        if buffer.allocation is None:
            buffer = buffer._replace(allocation=registry.register(buffer.address, buffer.nbytes, is_written))
            self._held.append(buffer)
        return buffer

    def tensor(self, name: str, tensor: Any, is_written: bool) -> Buffer:
        """Only the sanitizer needs to know what is unwritten."""
        buffer = buffer_of(name, tensor)
        return self._registered(buffer, False) if self._is_checked and not is_written else buffer

    def tensor_list(self, name: str, tensors: Sequence[Any], is_written: bool) -> Buffer:
        """As `jumar.isa.tensor.lists` reads it."""
        shapes: list[int] = []
        addresses = []
        for index, tensor in enumerate(tensors):
            shapes += ((index or len(tensors)) << 32 | tensor.ndim, *(tensor.shape or [_NO_SHAPE]))
            buffer = buffer_of(f"{name}[{index}]", tensor)
            # Memory that is found by its address cannot be read-only, so a kernel gets a copy.
            buffer = self._registered(buffer if buffer.writable else buffer_of(name, tensor.copy()), is_written)
            assert buffer.allocation is not None
            addresses.append(buffer.allocation.address + buffer.address - buffer.allocation.host_address)
            if not self._is_checked:
                buffer.mark_written()
        return buffer_of(name, np.array([8 + 8 * len(shapes), *shapes, *addresses], np.uint64))

    def workspace(self, nbytes: int, reserved: int) -> Buffer:
        """The system's part comes first, and the runtime looks after that."""
        if not nbytes:
            return _NO_WORKSPACE
        try:
            data = np.empty(nbytes, np.uint8)
        except (MemoryError, ValueError):
            raise bad_argument(MemoryError(f"the tiling function asks for a workspace of {nbytes} bytes")) from None
        data[reserved:] = POISON
        buffer = self.tensor("workspace", data, is_written=nbytes <= reserved)
        if buffer.allocation is not None:
            buffer.allocation.mark_written(0, (), (), reserved)
        return buffer

    def tiling(self, data: bytes, struct_bytes: int) -> Buffer:
        """It ends with a whole block, and has room for the struct that the kernel copies."""
        nbytes = max(len(data), struct_bytes)
        return buffer_of(
            "tiling", np.frombuffer(bytearray(data).ljust(nbytes + -nbytes % BLOCK_BYTES, b"\0"), np.uint8)
        )
