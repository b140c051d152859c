"""The atomic mode of copies to global memory."""

from __future__ import annotations

from asc.language.core.dispatch import call
from jumar.ir import DType
from jumar.isa.copy import atomics

__all__ = ["set_atomic_add", "set_atomic_max", "set_atomic_min", "set_atomic_none", "set_atomic_type"]


def set_atomic_add(dtype: DType) -> None:
    """Make later copies to global memory add to what is there."""
    call(atomics.SET_ATOMIC_ADD, dtype)


def set_atomic_max(dtype: DType) -> None:
    """Make later copies to global memory keep the larger value."""
    call(atomics.SET_ATOMIC_MAX, dtype)


def set_atomic_min(dtype: DType) -> None:
    """Make later copies to global memory keep the smaller value."""
    call(atomics.SET_ATOMIC_MIN, dtype)


def set_atomic_type(dtype: DType) -> None:
    """Change the dtype in which atomic copies combine."""
    call(atomics.SET_ATOMIC_TYPE, dtype)


def set_atomic_none() -> None:
    """Make later copies overwrite again."""
    call(atomics.SET_ATOMIC_NONE)
