"""Host memory that is handed to a kernel. It is shared with the caller, never copied."""

from __future__ import annotations

import ctypes
from typing import Any, NamedTuple

import numpy as np

from jumar import ir
from jumar.errors import bad_argument
from jumar.sim import registry

_address_of = ctypes.addressof
_first_byte: Any = ctypes.c_char.from_buffer


class Buffer(NamedTuple):
    name: str
    address: int
    """On the host."""
    nbytes: int
    writable: bool = True
    owner: Any = None
    """Keeps the memory alive."""
    allocation: registry.Allocation | None = None
    """The live allocation that it lies in, if it is an `npu` tensor's."""

    def mark_written(self) -> None:
        if self.allocation is not None:
            self.allocation.mark_written(self.address - self.allocation.host_address, (), (), self.nbytes)


def host_bytes(address: int, nbytes: int) -> np.ndarray:
    return np.ctypeslib.as_array((ctypes.c_uint8 * nbytes).from_address(address)) if nbytes else np.empty(0, np.uint8)


def numpy_dtype(dtype: ir.DType) -> np.dtype[Any]:
    """Packed 4-bit elements and hifloat8 show as their bytes."""
    if dtype.bits == 4 or dtype is ir.hif8:
        return np.dtype(np.uint8)
    if dtype is ir.bf16 or (dtype.is_float and dtype.bits == 8):
        import ml_dtypes

        return np.dtype(getattr(ml_dtypes, dtype.name))
    return np.dtype(dtype.name)


def elements_in(data: np.ndarray, dtype: ir.DType) -> np.ndarray:
    """A view of as many as the bytes hold."""
    return data[..., : data.shape[-1] // dtype.size * dtype.size].view(numpy_dtype(dtype))


def buffer_of(name: str, data: Any) -> Buffer:
    """From a NumPy array or a torch tensor."""
    if isinstance(data, np.ndarray):
        flags = data.flags
        if not flags.c_contiguous:
            raise _not_contiguous(name, "numpy.ascontiguousarray")
        try:
            address = _address_of(_first_byte(data))  # a third of the time of `data.ctypes.data`
        except (TypeError, ValueError, BufferError):
            address = data.ctypes.data
        return Buffer(name, address, data.nbytes, flags.writeable, data)
    require_plain(name, data)
    return span_of(name, data, data.numel() * data.element_size())


def require_plain(name: str, data: Any) -> None:
    """Refuse a torch tensor whose elements are not simply those at its address."""
    if data.device.type not in ("cpu", "npu") or str(data.layout) != "torch.strided":
        raise bad_argument(
            ValueError(f"argument '{name}' is a {data.layout} tensor on {data.device}; pass a dense cpu or npu tensor")
        )
    if not data.is_contiguous():
        raise _not_contiguous(name, "Tensor.contiguous")
    if data.is_conj() or data.is_neg():
        raise bad_argument(
            ValueError(f"argument '{name}' is a lazy view; call resolve_conj() or resolve_neg() on it first")
        )


def span_of(name: str, tensor: Any, nbytes: int) -> Buffer:
    """`nbytes` from a tensor's first element, whatever its strides."""
    address = tensor.data_ptr()
    if tensor.device.type == "cpu" or not nbytes:
        return Buffer(name, address, nbytes, True, tensor)
    allocation = registry.allocation(address >> registry.ID_SHIFT) if hasattr(tensor, "_jumar_host") else None
    if allocation is None:
        raise bad_argument(
            ValueError(f"argument '{name}' is on a real card, which the simulator cannot reach; pass a cpu tensor")
        )
    return Buffer(name, allocation.host_address + address - allocation.address, nbytes, True, tensor, allocation)


def _not_contiguous(name: str, remedy: str) -> ValueError:
    return bad_argument(
        ValueError(f"argument '{name}' is not contiguous, and a kernel sees only plain memory; use {remedy}() first")
    )
