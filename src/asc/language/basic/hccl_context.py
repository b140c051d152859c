"""The HCCL contexts of a core."""

from __future__ import annotations

from asc.language.core.dispatch import call
from asc.language.core.ir_value import GlobalAddress
from jumar.isa.collectives import context as records

__all__ = ["get_hccl_context", "set_hccl_context"]


def set_hccl_context(index: int, context: GlobalAddress) -> None:
    """Keep a context in this core's slot 0 or 1. `hccl_groups` does so for the kernel's own groups."""
    call(records.SET_CONTEXT, index, context)


def get_hccl_context(index: int) -> GlobalAddress:
    """The context in slot 0 or 1, as a uint8 address in the layout of HcclCombineOpParam; null if none was set."""
    return call(records.GET_CONTEXT, index)
