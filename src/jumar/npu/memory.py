"""The host memory behind `npu` storages, and the way between an `npu` tensor and its CPU twin."""

from __future__ import annotations

import ctypes
import mmap
from dataclasses import dataclass

import torch
from torch import Tensor, UntypedStorage

from jumar.sim import registry

CPU = torch.device("cpu")
NPU = torch.device("npu", 0)
CPU_KERNEL = torch._C.DispatchKeySet(torch._C.DispatchKey.CPU)
"""Redispatching with this runs the CPU's kernel on an `npu` tensor, which suits those that never touch the data."""

_storage_at = torch._C._construct_storage_from_data_pointer
_blank_tensor = torch._C._acc.create_empty_tensor
_set_storage = torch.ops.aten.set_.source_Storage_storage_offset.redispatch
_HUGE_PAGE_BYTES = 2 << 20
_madvise = ctypes.CDLL(None).madvise if hasattr(mmap, "MADV_HUGEPAGE") else None


@dataclass
class Tally:
    current: int = 0
    peak: int = 0
    allocated: int = 0
    freed: int = 0

    def add(self, amount: int) -> None:
        self.current += amount
        self.allocated += amount
        self.peak = max(self.peak, self.current)

    def remove(self, amount: int) -> None:
        self.current -= amount
        self.freed += amount


class Usage:
    bytes = Tally()
    storages = Tally()


class Memory:
    """The bytes of one `npu` storage. It hangs on the storage's Python object, which lives as long as any view."""

    __slots__ = ("allocation", "host")

    def __init__(self, host: UntypedStorage, allocation: registry.Allocation) -> None:
        self.host = host
        self.allocation = allocation
        Usage.bytes.add(allocation.nbytes)
        Usage.storages.add(1)

    def __del__(self, usage: type[Usage] = Usage) -> None:
        usage.bytes.remove(self.allocation.nbytes)
        usage.storages.remove(1)
        self.allocation.release()


def _prefer_huge_pages(host: UntypedStorage) -> None:
    """Faulting in a large result page by page takes longer than the kernel that writes it."""
    if _madvise is not None and host.nbytes() >= 2 * _HUGE_PAGE_BYTES:
        skipped = -host.data_ptr() % mmap.PAGESIZE
        _madvise(
            ctypes.c_void_p(host.data_ptr() + skipped), ctypes.c_size_t(host.nbytes() - skipped), mmap.MADV_HUGEPAGE
        )


def new_storage(host: UntypedStorage, written: bool) -> UntypedStorage:
    if not written:
        _prefer_huge_pages(host)
    memory = Memory(host, registry.register(host.data_ptr(), host.nbytes(), written))
    storage = _storage_at(memory.allocation.address, NPU, memory.allocation.nbytes)
    storage._jumar_memory = memory
    return storage


def adopt(host: Tensor, written: bool = True) -> Tensor:
    """The `npu` tensor that takes over the memory of a fresh CPU tensor."""
    tensor = _blank_tensor((0,), host.dtype)
    lay_out(tensor, new_storage(host.untyped_storage(), written), host)
    _copy_lazy_signs(host, tensor)
    return tensor


def host_view(tensor: Tensor) -> Tensor:
    """The CPU tensor that shares the memory, strides and offset of an `npu` tensor."""
    view = torch.empty(0, dtype=tensor.dtype, device=CPU)
    view.set_(host_storage(tensor.untyped_storage()), tensor.storage_offset(), tensor.shape, tensor.stride())
    _copy_lazy_signs(tensor, view)
    return view


def on_host(tensor: Tensor) -> Tensor:
    return tensor if tensor.is_cpu else host_view(tensor)


def host_storage(storage: UntypedStorage) -> UntypedStorage:
    try:
        return storage._jumar_memory.host
    except AttributeError:
        return _borrowed_host(storage)


def follow(tensor: Tensor, host: Tensor) -> None:
    """Give `tensor` the shape that an operator gave its CPU twin, and the new memory if it had to grow."""
    storage = tensor.untyped_storage()
    follow_storage(storage, host)
    if host.shape != tensor.shape or host.stride() != tensor.stride():
        lay_out(tensor, storage, host)


def follow_storage(storage: UntypedStorage, host: Tensor) -> None:
    moved = host.untyped_storage()
    if moved.nbytes() != storage.nbytes():
        # The storage keeps its identity, since other views share it. PyTorch swaps only with an empty one.
        grown = new_storage(moved, written=bool(storage.nbytes()))
        storage._swap_data_ptr_(_storage_at(0, NPU, 0))
        storage._swap_data_ptr_(grown)
        storage._jumar_memory = grown._jumar_memory


def mark_written(tensor: Tensor) -> None:
    allocation = registry.allocation(tensor.data_ptr() >> registry.ID_SHIFT)
    if allocation is not None and not allocation.written:
        itemsize = tensor.element_size()
        strides = [stride * itemsize for stride in tensor.stride()]
        allocation.mark_written(tensor.data_ptr() - allocation.address, tuple(tensor.shape), strides, itemsize)


def lay_out(tensor: Tensor, storage: UntypedStorage, like: Tensor) -> None:
    _set_storage(CPU_KERNEL, tensor, storage, like.storage_offset(), like.shape, like.stride())


def _copy_lazy_signs(source: Tensor, target: Tensor) -> None:
    if source.is_conj():
        torch._C._set_conj(target, True)
    if source.is_neg():
        torch._C._set_neg(target, True)


def _borrowed_host(storage: UntypedStorage) -> UntypedStorage:
    """The bytes of a storage that was made from a bare address, as unpickling does."""
    address, nbytes = storage.data_ptr(), storage.nbytes()
    if not nbytes:
        return UntypedStorage(0, device=CPU)
    owner = registry.allocation(address >> registry.ID_SHIFT)
    if owner is None or not 0 <= address - owner.address <= owner.nbytes - nbytes:
        raise RuntimeError(f"the {nbytes} bytes at {address:#x} are not inside a live npu allocation")
    return _storage_at(owner.host_address + address - owner.address, CPU, nbytes)
