"""The switches of `torch.npu`. Each is kept and read back, and none changes what the simulated device computes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import IntEnum

import torch

from jumar.npu.cards import Device, check_device, get_device_properties
from jumar.npu.streams import Stream

__all__ = [
    *("CubeMathType", "aclnn", "config", "conv", "matmul"),
    *("set_option", "set_compile_mode", "is_jit_compile_false", "set_mm_bmm_format_nd", "get_mm_bmm_format_nd"),
    *("set_sync_debug_mode", "get_sync_debug_mode", "use_compatible_impl", "are_compatible_impl_enabled"),
    *("set_deterministic_level", "enable_deterministic_with_backward", "disable_deterministic_with_backward"),
    *("set_device_limit", "get_device_limit", "set_stream_limit", "get_stream_limit", "reset_stream_limit"),
    *("enable_flash_sdp", "enable_math_sdp", "enable_mem_efficient_sdp", "sdp_kernel"),
    *("flash_sdp_enabled", "math_sdp_enabled", "mem_efficient_sdp_enabled", "set_op_timeout_ms"),
]

_SYNC_DEBUG_MODES = ("default", "warn", "error")


class CubeMathType(IntEnum):
    KEEP_DTYPE = 0
    ALLOW_FP32_DOWN_PRECISION = 1
    USE_FP16 = 2
    USE_HF32 = 3
    USE_FP32_ADD = FORCE_GRP_ACC_FOR_FP32 = 4


@dataclass
class _Precision:
    allow_hf32: bool
    cube_math_type: CubeMathType | None = None

    def __setattr__(self, name: str, value: object) -> None:
        if name == "allow_hf32" and not isinstance(value, bool):
            raise TypeError(f"allow_hf32 is True or False, not {value!r}")
        if name == "cube_math_type" and not isinstance(value, CubeMathType | None):
            raise TypeError(f"cube_math_type is a member of torch.npu.CubeMathType, not {value!r}")
        super().__setattr__(name, value)


@dataclass
class _Config:
    allow_internal_format: bool = False


@dataclass
class _State:
    jit_compile: bool = False
    mm_bmm_format_nd: bool = True
    sync_debug_mode: int = 0
    compatible_impl: bool = False
    flash_sdp: bool = True
    math_sdp: bool = True
    mem_efficient_sdp: bool = True
    core_limits: dict[str, int] = field(default_factory=dict)


matmul = _Precision(allow_hf32=False)
conv = aclnn = _Precision(allow_hf32=True)
config = _Config()
_state = _State()

# The options that are another name for a switch. The rest steer the vendor's operator compiler.
_OPTIONS = {
    "jitCompile": (_state, "jit_compile"),
    "MM_BMM_ND_ENABLE": (_state, "mm_bmm_format_nd"),
    "ALLOW_MATMUL_HF32": (matmul, "allow_hf32"),
    "ALLOW_CONV_HF32": (conv, "allow_hf32"),
    "ALLOW_INTERNAL_FORMAT": (config, "allow_internal_format"),
}


def set_option(option: Mapping[str, object]) -> None:
    if not isinstance(option, Mapping):
        raise TypeError(f"torch.npu.set_option takes a dict, not {option!r}")
    for name in option.keys() & _OPTIONS.keys():
        setattr(*_OPTIONS[name], option[name] == "enable")


def set_op_timeout_ms(timeout: int) -> None:
    """The simulator knows a deadlock exactly, and needs no timeout."""


def set_compile_mode(jit_compile: bool = False) -> None:
    _state.jit_compile = bool(jit_compile)


def is_jit_compile_false() -> bool:
    return not _state.jit_compile


def set_mm_bmm_format_nd(is_nd: bool = True) -> None:
    _state.mm_bmm_format_nd = bool(is_nd)


def get_mm_bmm_format_nd() -> bool:
    return _state.mm_bmm_format_nd


def set_sync_debug_mode(debug_mode: int | str) -> None:
    mode = _SYNC_DEBUG_MODES.index(debug_mode) if debug_mode in _SYNC_DEBUG_MODES else debug_mode
    if mode not in range(len(_SYNC_DEBUG_MODES)):
        raise RuntimeError(f"debug_mode is 0, 1, 2 or one of {', '.join(_SYNC_DEBUG_MODES)}, not {debug_mode!r}")
    _state.sync_debug_mode = int(mode)


def get_sync_debug_mode() -> int:
    return _state.sync_debug_mode


def use_compatible_impl(is_enable: bool) -> None:
    _state.compatible_impl = bool(is_enable)


def are_compatible_impl_enabled() -> bool:
    return _state.compatible_impl


def set_deterministic_level(level: int) -> None:
    torch.use_deterministic_algorithms(level > 0)


def enable_deterministic_with_backward(tensor: torch.Tensor) -> torch.Tensor:
    """Marks where a stretch of a model must be deterministic. The simulated device has no other algorithms."""
    return tensor


disable_deterministic_with_backward = enable_deterministic_with_backward


def enable_flash_sdp(enabled: bool) -> None:
    _state.flash_sdp = enabled


def enable_math_sdp(enabled: bool) -> None:
    _state.math_sdp = enabled


def enable_mem_efficient_sdp(enabled: bool) -> None:
    _state.mem_efficient_sdp = enabled


def flash_sdp_enabled() -> bool:
    return _state.flash_sdp


def math_sdp_enabled() -> bool:
    return _state.math_sdp


def mem_efficient_sdp_enabled() -> bool:
    return _state.mem_efficient_sdp


@contextmanager
def sdp_kernel(
    enable_flash: bool = True, enable_math: bool = True, enable_mem_efficient: bool = True
) -> Iterator[None]:
    outer = _state.flash_sdp, _state.math_sdp, _state.mem_efficient_sdp
    _state.flash_sdp, _state.math_sdp, _state.mem_efficient_sdp = enable_flash, enable_math, enable_mem_efficient
    try:
        yield
    finally:
        _state.flash_sdp, _state.math_sdp, _state.mem_efficient_sdp = outer


def set_device_limit(device: Device, cube_num: int = -1, vector_num: int = -1) -> None:
    check_device(device)
    _state.core_limits |= _core_limits(cube_num, vector_num)


def get_device_limit(device: Device) -> dict[str, int]:
    card = get_device_properties(device)
    return {"cube_core_num": card.cube_core_num, "vector_core_num": card.vector_core_num} | _state.core_limits


def set_stream_limit(stream: Stream, cube_num: int = -1, vector_num: int = -1) -> None:
    stream._core_limits |= _core_limits(cube_num, vector_num)


def get_stream_limit(stream: Stream) -> dict[str, int]:
    return get_device_limit(stream.device) | stream._core_limits


def reset_stream_limit(stream: Stream) -> None:
    stream._core_limits.clear()


def _core_limits(cube_num: int, vector_num: int) -> dict[str, int]:
    """-1 leaves a limit as it is."""
    limits = {name: n for name, n in (("cube_core_num", cube_num), ("vector_core_num", vector_num)) if n != -1}
    card = get_device_properties()
    for name, count in limits.items():
        if not 0 <= count <= getattr(card, name):
            raise ValueError(f"cannot limit {name} to {count}: {card.name} has {getattr(card, name)}")
    return limits
