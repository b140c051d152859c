"""The core's kind, and its configuration."""

from __future__ import annotations

from asc._exports import export_siblings
from asc.language.core.dispatch import call
from asc.language.core.ir_value import GlobalAddress
from asc.language.core.tensor import LocalTensor
from asc.language.core.tracing import require_kernel
from asc.language.core.types.movement import CheckLocalMemoryIAParam
from jumar.ir import DType, Value
from jumar.isa.scalar import system
from jumar.isa.scalar.system import AtomicDtype, AtomicOp
from jumar.isa.tensor.types import TPosition
from jumar.library.buffers import pools

__all__ = [
    "ascend_is_aic",
    "ascend_is_aiv",
    "check_local_memory_ia",
    "get_store_atomic_config",
    "get_sys_workspace",
    "init_soc_state",
    "pop_stack_buffer",
    "set_store_atomic_config",
    "set_sys_workspace",
]
export_siblings(__name__)


def ascend_is_aic() -> Value:
    """Whether this is a cube core. C++ has the macro `ASCEND_IS_AIC`."""
    return call(system.IS_AIC)


def ascend_is_aiv() -> Value:
    """Whether this is a vector core. C++ has the macro `ASCEND_IS_AIV`."""
    return call(system.IS_AIV)


def init_soc_state() -> None:
    """Reset the mask, the atomic mode and the load registers, for a kernel with no TPipe."""
    call(system.INIT_SOC_STATE)


def set_sys_workspace(workspace: GlobalAddress) -> None:
    """Name the global memory that library calls may use."""
    call(system.SET_SYS_WORKSPACE, workspace)


def get_sys_workspace() -> GlobalAddress:
    """What `set_sys_workspace` was given, as an address of bytes."""
    return call(system.GET_SYS_WORKSPACE)


def pop_stack_buffer(dtype: DType, position: TPosition = TPosition.VECCALC) -> LocalTensor:
    """All the memory above the pipe's buffers, as one tensor."""
    return call(pools.POP_STACK_BUFFER, dtype, position)


def set_store_atomic_config(atomic_type: AtomicDtype, atomic_op: AtomicOp) -> None:
    """Set the register of the scalar unit's atomic store."""
    call(system.SET_STORE_ATOMIC_CONFIG, atomic_type, atomic_op)


def check_local_memory_ia(check_params: CheckLocalMemoryIAParam) -> None:
    """Watch a range of UB: the chosen kinds of access to it stop the kernel."""
    call(system.CHECK_LOCAL_MEMORY_IA, check_params)


def get_store_atomic_config() -> tuple[Value, Value]:
    """The type and the operation that `set_store_atomic_config` set."""
    require_kernel("get_store_atomic_config")
    config = system.GET_STORE_ATOMIC_CONFIG()
    return config.atomic_type, config.atomic_op
