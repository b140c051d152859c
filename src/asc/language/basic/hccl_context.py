"""The HCCL contexts of a core, and the cast that reading one takes."""

from __future__ import annotations

from asc.language.core.dispatch import call
from asc.language.core.dtype import require_dtype
from asc.language.core.ir_value import GlobalAddress, describe
from asc.language.core.tracing import require_kernel
from jumar import ir
from jumar.library.collectives import context as records

__all__ = ["get_hccl_context", "reinterpret_address", "set_hccl_context"]


def set_hccl_context(index: int, context: GlobalAddress) -> None:
    """Keep a context in this core's slot 0 or 1. `hccl_groups` does so for the kernel's own groups."""
    call(records.SET_CONTEXT, index, context)


def get_hccl_context(index: int) -> GlobalAddress:
    """The context in slot 0 or 1, as a uint8 address in the layout of HcclCombineOpParam; null if none was set."""
    return call(records.GET_CONTEXT, index)


def reinterpret_address(address: GlobalAddress, dtype: ir.DType) -> GlobalAddress:
    """The same address with another element type. A 64-bit integer that holds an address is taken too."""
    require_kernel("reinterpret_address")
    if not isinstance(address, ir.Value) or not (
        isinstance(address.type, ir.Pointer) or address.type in (ir.u64, ir.i64)
    ):
        raise TypeError(f"reinterpret_address takes a GlobalAddress or a 64-bit integer, not {describe(address)}")
    return ir.coerce(address, ir.Pointer(require_dtype("dtype", dtype)))
