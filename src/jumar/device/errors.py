"""What goes wrong on the way to a card."""

from __future__ import annotations

import shlex
from collections.abc import Sequence

SIMULATE_INSTEAD = "To simulate instead, start the script with `jumar run`, or use Backend.Model"

# The codes that the calls in `acl.py` can return, without their prefix ACL_ERROR_.
_NAMES = {
    100000: "INVALID_PARAM",
    100001: "UNINITIALIZE",
    100002: "REPEAT_INITIALIZE",
    100029: "KERNEL_NOT_FOUND",
    107000: "RT_PARAM_INVALID",
    107001: "RT_INVALID_DEVICEID",
    107002: "RT_CONTEXT_NULL",
    107003: "RT_STREAM_CONTEXT",
    107008: "RT_ADDR_UNALIGNED",
    107016: "RT_INVALID_MEMORY_TYPE",
    107017: "RT_INVALID_HANDLE",
    107019: "RT_WAIT_TIMEOUT",
    107020: "RT_TASK_TIMEOUT",
    107022: "RT_DEVICE_TASK_ABORT",
    107023: "RT_STREAM_ABORT",
    107027: "RT_STREAM_CAPTURED",
    107030: "RT_CAPTURE_MODE_NOT_SUPPORT",
    107042: "RT_SYMBOL_NOT_FOUND",
    107044: "RT_INVALID_DEVICE_FUNCTION",
    200000: "BAD_ALLOC",
    200001: "API_NOT_SUPPORT",
    200002: "INVALID_DEVICE",
    200005: "INVALID_RESOURCE_HANDLE",
    200006: "FEATURE_UNSUPPORTED",
    207000: "RT_FEATURE_NOT_SUPPORT",
    207001: "RT_MEMORY_ALLOCATION",
    207002: "RT_MEMORY_FREE",
    207003: "RT_AICORE_OVER_FLOW",
    207004: "RT_NO_DEVICE",
    207005: "RT_RESOURCE_ALLOC_FAIL",
    207006: "RT_NO_PERMISSION",
    207008: "RT_NO_STREAM_RESOURCE",
    207016: "RT_AIVEC_OVER_FLOW",
    207017: "RT_OVER_FLOW",
    207018: "RT_DEVICE_OOM",
    500000: "INTERNAL_ERROR",
    500001: "FAILURE",
    500003: "RT_FAILURE",
    500004: "DRV_FAILURE",
    507000: "RT_INTERNAL_ERROR",
    507001: "RT_TS_ERROR",
    507002: "RT_STREAM_TASK_FULL",
    507008: "RT_SOC_VERSION",
    507010: "RT_LOST_HEARTBEAT",
    507013: "RT_SYS_DMA",
    507014: "RT_AICORE_TIMEOUT",
    507015: "RT_AICORE_EXCEPTION",
    507016: "RT_AICORE_TRAP_EXCEPTION",
    507027: "RT_KERNEL_LOOKUP",
    507028: "RT_KERNEL_DUPLICATE",
    507032: "RT_PROGRAM_USE_OUT",
    507033: "RT_DEV_SETUP_ERROR",
    507034: "RT_VECTOR_CORE_TIMEOUT",
    507035: "RT_VECTOR_CORE_EXCEPTION",
    507036: "RT_VECTOR_CORE_TRAP_EXCEPTION",
    507042: "RT_AICORE_TRAP_READ_OVERFLOW",
    507043: "RT_AICORE_TRAP_WRITE_OVERFLOW",
    507044: "RT_VECTOR_CORE_TRAP_READ_OVERFLOW",
    507045: "RT_VECTOR_CORE_TRAP_WRITE_OVERFLOW",
    507046: "RT_STREAM_SYNC_TIMEOUT",
    507048: "RT_FFTS_PLUS_TIMEOUT",
    507049: "RT_FFTS_PLUS_EXCEPTION",
    507050: "RT_FFTS_PLUS_TRAP_EXCEPTION",
    507053: "RT_DEVICE_MEM_ERROR",
    507054: "RT_HBM_MULTI_BIT_ECC_ERROR",
    507055: "RT_SUSPECT_DEVICE_MEM_ERROR",
    507899: "RT_DRV_INTERNAL_ERROR",
}


class CardError(RuntimeError):
    """A kernel cannot be built for, or run on, a real card."""


class CompilerError(CardError):
    """The vendor's compiler or linker failed."""

    def __init__(self, problem: str, command: Sequence[str], output: str) -> None:
        super().__init__(problem, command, output)
        self.problem, self.command, self.output = problem, tuple(command), output

    def __str__(self) -> str:
        hint = "Set PYASC_DUMP_PATH to a folder to keep the source."
        return f"{self.problem}\n$ {shlex.join(self.command)}\n{self.output.rstrip()}\n{hint}"


class AclError(CardError):
    """A call of the ACL runtime failed. `details` is the runtime's own account."""

    def __init__(self, call: str, code: int, details: str = "") -> None:
        super().__init__(call, code, details)
        self.call, self.code, self.details = call, code, details

    @property
    def name(self) -> str:
        return f"ACL_ERROR_{_NAMES[self.code]}" if self.code in _NAMES else "an ACL error"

    def __str__(self) -> str:
        return f"{self.call} failed with {self.name} ({self.code})\n{self.details}".rstrip()
