"""Devices and streams. A simulated launch is over when it returns, so a stream has nothing to wait for."""

from __future__ import annotations

import ctypes
import importlib.util
import itertools
from dataclasses import dataclass
from enum import Enum
from typing import TYPE_CHECKING, Any

from jumar import settings
from jumar.chips import chip_named

if TYPE_CHECKING:
    from asc.runtime.config import Platform

Stream = ctypes.c_void_p
DEVICES = 8


class CoreType(Enum):
    AiCore = "AiCore"
    VectorCore = "VectorCore"
    CubeCore = "CubeCore"
    AiCpu = "AiCpu"


class DeviceModuleType(Enum):
    RT_MODULE_TYPE_AICORE = 4
    RT_MODULE_TYPE_VECTOR_CORE = 7


class DeviceInfoType(Enum):
    INFO_TYPE_CORE_NUM = 3
    INFO_TYPE_CUBE_NUM = 0x775A5A5A


@dataclass
class _State:
    wants_card: bool = False
    device: int = 0


_state = _State()
_stream_ids = itertools.count(DEVICES + 1)


def card_backend() -> Any:
    """The module that drives a real card."""
    if importlib.util.find_spec("jumar.device") is None:
        raise RuntimeError(
            "Backend.NPU needs a real card, which this installation cannot drive; "
            "use Backend.Model, or start the script with `jumar run` to simulate it"
        )
    return importlib.import_module("jumar.device")


def use_model() -> None:
    _state.wants_card = False


def use_npu(check: bool = False) -> None:
    if check and not settings.choices.always_simulate:
        card_backend()
    _state.wants_card = True


def is_model() -> bool:
    """Whether launches are simulated."""
    return settings.choices.always_simulate or not _state.wants_card


def is_available() -> bool:
    return is_model() or importlib.util.find_spec("jumar.device") is not None


def is_initialized() -> bool:
    return is_available()


def set_soc_version(soc_version: Platform | str | None) -> None:
    name = soc_version.value if isinstance(soc_version, Enum) else soc_version
    settings.choices.script_chip = None if name is None else chip_named(str(name)).name


def current_platform() -> str:
    return settings.chip(settings.ASC_CHIP).name


def get_soc_version() -> Platform:
    from asc.runtime.config import Platform

    return Platform(current_platform())


def device_count() -> int:
    return DEVICES


def default_device() -> int:
    return 0


def current_device() -> int:
    return _state.device


def _device(device_id: int | None) -> int:
    if device_id is not None and not (isinstance(device_id, int) and 0 <= device_id < device_count()):
        raise ValueError(f"device_id is {device_id!r}, but must be from 0 to {device_count() - 1}")
    return _state.device if device_id is None else device_id


def set_device(device_id: int) -> None:
    _state.device = _device(device_id)


def reset_device(device_id: int | None = None) -> None:
    if _device(device_id) == _state.device:
        _state.device = default_device()


def device_info(module_type: DeviceModuleType, info_type: DeviceInfoType, device_id: int | None = None) -> int:
    """How many AI cores, or vector cores, the chip has."""
    _device(device_id)
    chip = settings.chip(settings.ASC_CHIP)
    is_vector = DeviceModuleType(module_type) is DeviceModuleType.RT_MODULE_TYPE_VECTOR_CORE
    counts_cores = DeviceInfoType(info_type) is DeviceInfoType.INFO_TYPE_CORE_NUM
    return chip.vector_cores if is_vector and counts_cores else chip.cube_cores


def current_stream(device_id: int | None = None) -> Stream:
    return Stream(_device(device_id) + 1)


def create_stream(priority: int = 0) -> Stream:
    return Stream(next(_stream_ids))


def destroy_stream(stream_handle: Stream) -> None:
    """A simulated stream holds nothing to release."""


def synchronize(stream_handle: Stream | None = None, timeout: int = 0) -> None:
    """Wait for a stream's launches, which have all finished."""


def synchronize_device() -> None:
    synchronize()
