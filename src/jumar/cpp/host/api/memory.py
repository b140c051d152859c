"""The two memories that a program sees: its own, and the device's, which only ACL and kernels can reach."""

from __future__ import annotations

import ctypes
import mmap
from abc import ABC, abstractmethod
from dataclasses import dataclass

from jumar.chips import BLOCK_BYTES
from jumar.cpp.host.api.status import AclError, Status
from jumar.sim import registry
from jumar.sim.run.buffers import host_bytes


class HostMemory(ABC):
    """A bad address raises `AclError`."""

    @abstractmethod
    def read_into(self, address: int, target: memoryview) -> None: ...

    @abstractmethod
    def write(self, address: int, data: bytes | memoryview) -> None: ...

    @abstractmethod
    def text(self, address: int) -> str: ...

    @abstractmethod
    def allocate(self, nbytes: int) -> int:
        """0 if there is no room."""

    @abstractmethod
    def free(self, address: int) -> None: ...

    def read(self, address: int, nbytes: int) -> bytearray:
        self.read_into(address, memoryview(data := bytearray(nbytes)))
        return data

    def words(self, address: int, count: int) -> list[int]:
        return memoryview(self.read(address, 8 * count)).cast("q").tolist()

    def store(self, address: int, number: int, nbytes: int = 8) -> None:
        self.write(address, (number % (1 << 8 * nbytes)).to_bytes(nbytes, "little"))


def is_on_device(address: int) -> bool:
    """Also if it has been freed. No process has memory this high up."""
    return registry.FIRST_ID <= address >> registry.ID_SHIFT < registry.ID_COUNT


@dataclass(frozen=True)
class _Block:
    allocation: registry.Allocation
    pages: mmap.mmap
    nbytes: int
    """As asked for."""


class DeviceMemory:
    def __init__(self) -> None:
        self._blocks: dict[int, _Block] = {}
        self.used_bytes = 0

    def allocate(self, nbytes: int, capacity: int) -> int:
        """It ends with a whole block, as on the card, so a kernel may move its last elements in one."""
        padded = nbytes + -nbytes % BLOCK_BYTES
        if not 0 < padded <= capacity - self.used_bytes:
            free = capacity - self.used_bytes
            raise AclError(
                Status.RT_MEMORY_ALLOCATION, f"{nbytes % (1 << 64)} bytes were asked for, and {free} are free"
            )
        try:
            pages = mmap.mmap(-1, padded, access=mmap.ACCESS_COPY)
            allocation = registry.register(ctypes.addressof(ctypes.c_char.from_buffer(pages)), padded, written=False)
        except (OSError, MemoryError) as error:
            raise AclError(Status.RT_MEMORY_ALLOCATION, f"this machine cannot spare {nbytes} bytes: {error}") from None
        if padded > nbytes:
            allocation.mark_written(nbytes, (), (), padded - nbytes)  # so that no output seems to have a gap
        self._blocks[allocation.address] = _Block(allocation, pages, nbytes)
        self.used_bytes += padded
        return allocation.address

    def free(self, address: int) -> None:
        if (block := self._blocks.pop(address, None)) is None:
            raise AclError(Status.RT_PARAM_INVALID, f"{address:#x} is not from aclrtMalloc, or has been freed already")
        block.allocation.release()
        self.used_bytes -= block.allocation.nbytes

    def span(self, name: str, address: int, nbytes: int) -> Span:
        allocation = registry.allocation(address >> registry.ID_SHIFT)
        if allocation is None:
            problem = "device memory that has been freed" if is_on_device(address) else "not device memory"
            raise AclError(Status.RT_PARAM_INVALID, f"{name} is {problem}")
        offset, size = address - allocation.address, self._blocks.get(allocation.address, allocation).nbytes
        if not 0 <= offset <= offset + nbytes <= allocation.nbytes:
            message = f"{nbytes} bytes at offset {offset} do not fit in the {size} bytes that {name} points into"
            raise AclError(Status.RT_PARAM_INVALID, message)
        return Span(allocation, offset, nbytes)


@dataclass(frozen=True)
class Span:
    """Bytes inside one allocation of the device."""

    allocation: registry.Allocation
    offset: int
    nbytes: int

    @property
    def view(self) -> memoryview:
        return host_bytes(self.allocation.host_address + self.offset, self.nbytes).data

    def mark_written(self) -> None:
        self.allocation.mark_written(self.offset, (), (), self.nbytes)
