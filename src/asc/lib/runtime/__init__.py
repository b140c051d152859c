"""Devices and streams. A launch is over when it returns, so a simulated stream has nothing to wait for."""

from __future__ import annotations

import ctypes
import itertools
from dataclasses import dataclass
from enum import Enum
from typing import TYPE_CHECKING, Any

from jumar import settings
from jumar.chips import CHIPS, chip_named

if TYPE_CHECKING:
    from jumar.device import Card

Stream = ctypes.c_void_p
_SIMULATED_DEVICES = 8


if TYPE_CHECKING:

    class Platform(Enum):
        Ascend910B1 = "Ascend910B1"

else:
    Platform = Enum("Platform", {name.replace("-", "_"): name for name in CHIPS}, module="asc.runtime.config")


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
_stream_ids = itertools.count(_SIMULATED_DEVICES + 1)


def _card() -> Card | None:
    """The card, unless launches are simulated."""
    if is_model():
        return None
    from asc.runtime.card import checked_card

    return checked_card()


def _use(wants_card: bool, custom_lib_prefix: str | None) -> None:
    if custom_lib_prefix is not None:
        raise NotImplementedError("custom_lib_prefix is not supported: Jumar loads none of pyasc's runtime libraries")
    _state.wants_card = wants_card


def use_model(custom_lib_prefix: str | None = None) -> None:
    _use(False, custom_lib_prefix)


def use_npu(custom_lib_prefix: str | None = None) -> None:
    _use(True, custom_lib_prefix)


def is_model() -> bool:
    """Whether launches are simulated."""
    return settings.choices.always_simulate or not _state.wants_card


def is_available() -> bool:
    """Whether a launch has somewhere to run."""
    try:
        _card()
    except RuntimeError:
        return False
    return True


def is_initialized() -> bool:
    return is_available()


def set_soc_version(soc_version: Platform | str | None) -> None:
    name = soc_version.value if isinstance(soc_version, Enum) else soc_version
    settings.choices.script_chip = None if name is None else chip_named(str(name)).name


def current_platform() -> str:
    return settings.chip(settings.ASC_CHIP).name


def get_soc_version() -> Platform:
    return Platform(current_platform())


def device_count() -> int:
    return card.device_count if (card := _card()) else _SIMULATED_DEVICES


def default_device() -> int:
    return 0


def current_device() -> int:
    return card.device() if (card := _card()) else _state.device


def _device(device_id: int | None) -> int:
    if device_id is not None and not (isinstance(device_id, int) and 0 <= device_id < device_count()):
        raise ValueError(f"device_id is {device_id!r}, but must be from 0 to {device_count() - 1}")
    return current_device() if device_id is None else device_id


def set_device(device_id: int) -> None:
    if card := _card():
        card.set_device(_device(device_id))
    else:
        _state.device = _device(device_id)


def reset_device(device_id: int | None = None) -> None:
    if card := _card():
        card.reset_device(_device(device_id))
    elif _device(device_id) == _state.device:
        _state.device = default_device()


def device_info(module_type: DeviceModuleType, info_type: DeviceInfoType, device_id: int | None = None) -> int:
    """How many AI cores, or vector cores, the chip has."""
    device = _device(device_id)
    is_vector = DeviceModuleType(module_type) is DeviceModuleType.RT_MODULE_TYPE_VECTOR_CORE
    counts_cores = DeviceInfoType(info_type) is DeviceInfoType.INFO_TYPE_CORE_NUM
    if card := _card():
        return card.cores(device, is_vector and counts_cores)
    chip = settings.chip(settings.ASC_CHIP)
    return chip.vector_cores if is_vector and counts_cores else chip.cube_cores


def current_stream(device_id: int | None = None) -> Stream:
    """On a card it is torch_npu's current stream if the program uses that, and otherwise the default stream."""
    device = _device(device_id)
    if card := _card():
        return Stream(card.current_stream() if device == card.device() else 0)
    return Stream(device + 1)


def create_stream(priority: int = 0) -> Stream:
    """The runtime reserves `priority`, and does not use it."""
    return Stream(card.create_stream() if (card := _card()) else next(_stream_ids))


def destroy_stream(stream_handle: Stream) -> None:
    if card := _card():
        card.destroy_stream(stream_handle)


def synchronize(stream_handle: Stream | None = None, timeout: int = 0) -> None:
    """Wait for a stream's work, for at most `timeout` milliseconds unless that is 0."""
    if card := _card():
        card.synchronize(stream_handle, timeout)


def synchronize_device() -> None:
    if card := _card():
        card.synchronize_device()
