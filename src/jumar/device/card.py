"""The cards of this machine: their chip, the current device, streams and loaded kernels."""

from __future__ import annotations

import contextlib
import ctypes
import sys
import threading
from collections import Counter
from functools import cache
from typing import Any

from jumar.chips import CHIPS, Chip
from jumar.device import acl
from jumar.device.bisheng import Binary
from jumar.device.errors import SIMULATE_INSTEAD, AclError, CardError
from jumar.device.toolkit import Toolkit
from jumar.locks import fork_safe

# A part that the catalog lacks is treated as this one of its family.
_FAMILIES = {
    "Ascend910_93": "Ascend910_9391",
    "Ascend950": "Ascend950PR",
    "Ascend310P": "Ascend310P",
    **{f"Ascend910B{digit}": "Ascend910B1" for digit in "1234"},
}
_opening = fork_safe(threading.Lock())


def open_card() -> Card:
    """Start the runtime, once, or raise a `CardError` that says what is missing."""
    with _opening:
        return _card_of(Toolkit.find())


@cache
def _card_of(toolkit: Toolkit) -> Card:
    return Card(toolkit)


def _torch_npu() -> Any:
    """`torch.npu`, if the program is using the real one."""
    module = getattr(sys.modules.get("torch_npu"), "npu", None)
    return module if module is not None and module.is_initialized() else None


class Card:
    """The runtime is never finalised: torch_npu may share it, and the end of the process releases all that it holds."""

    def __init__(self, toolkit: Toolkit) -> None:
        self.toolkit = toolkit
        self.acl = acl.Acl(toolkit.runtime)
        self.device_count = self._start()
        self.soc_name = self.acl.text("aclrtGetSocName")
        self.chip = _chip_of(self.soc_name)
        self._chosen: int | None = None
        self._references: Counter[int] = Counter()
        self._loaded: dict[tuple[int, Binary], tuple[int, int]] = {}
        self._lock = fork_safe(threading.RLock())

    def _start(self) -> int:
        try:
            try:
                self.acl.call("aclInit", None)
            except AclError as error:
                if error.code != acl.REPEAT_INITIALIZE:
                    raise
            count = self.acl.get("aclrtGetDeviceCount")
        except AclError as error:
            raise CardError(f"CANN is installed, but no card answers: {error}\n{SIMULATE_INSTEAD}") from error
        if not count:
            raise CardError(f"CANN is installed, but it finds no card. {SIMULATE_INSTEAD}")
        return count

    def device(self) -> int:
        """This thread's device. A thread that has none is given the last one chosen, or else device 0."""
        try:
            return self.acl.get("aclrtGetDevice")
        except AclError:
            return self._enter(self._chosen or 0)

    def set_device(self, device: int) -> None:
        self._chosen = self._enter(device)

    def _enter(self, device: int) -> int:
        with self._lock:
            self.acl.call("aclrtSetDevice", device)
            self._references[device] += 1
        return device

    def reset_device(self, device: int) -> None:
        """Unload our kernels, and give back only the references that we took: torch_npu's keep the device open."""
        with self._lock:
            if loaded := [key for key in self._loaded if key[0] == device]:
                current = self.device()
                self._enter(device)  # a binary is unloaded in the context that loaded it
                for key in loaded:
                    self.acl.call("aclrtBinaryUnLoad", self._loaded.pop(key)[0])
                if current != device:
                    self._enter(current)
            for _ in range(self._references.pop(device, 0)):
                self.acl.call("aclrtResetDevice", device)
            if self._chosen == device:
                self._chosen = None

    def cores(self, device: int, is_vector: bool) -> int:
        return self.acl.get("aclrtGetDeviceInfo", device, acl.VECTOR_CORE_COUNT if is_vector else acl.AI_CORE_COUNT)

    def current_stream(self) -> int:
        """torch_npu's, which first hands over the work that it has queued; or else 0, the device's default stream."""
        npu = _torch_npu()
        return int(npu.current_stream().npu_stream) if npu else 0

    def stream(self, given: Any) -> int:
        """From a stream of `asc.lib.runtime` or of torch_npu, an `aclrtStream` as an integer, or None."""
        if given is None:
            return self.current_stream()
        handle = (given.value or 0) if isinstance(given, ctypes.c_void_p) else getattr(given, "npu_stream", given)
        if type(handle) is not int or not 0 <= handle < 1 << 64:
            raise TypeError(f"{given!r} is not a stream; pass asc.lib.runtime.current_stream() or a torch.npu.Stream")
        return handle

    def create_stream(self) -> int:
        self.device()
        return self.acl.get("aclrtCreateStream")

    def destroy_stream(self, stream: Any) -> None:
        self.synchronize(stream)
        self.acl.call("aclrtDestroyStream", self.stream(stream))

    def synchronize(self, stream: Any, milliseconds: int = 0) -> None:
        self.device()
        timeout = min(milliseconds, 2**31 - 1) if milliseconds > 0 else acl.NO_TIMEOUT
        self.acl.call("aclrtSynchronizeStreamWithTimeout", self.stream(stream), timeout)

    def synchronize_device(self) -> None:
        self.device()
        self.current_stream()
        self.acl.call("aclrtSynchronizeDevice")

    def function(self, binary: Binary, device: int) -> int:
        """The kernel's handle on this thread's device. The key keeps the code alive for as long as it is loaded."""
        with self._lock:
            if (device, binary) not in self._loaded:
                self._loaded[device, binary] = self._load(binary)
            return self._loaded[device, binary][1]

    def _load(self, binary: Binary) -> tuple[int, int]:
        options = acl.one_option(acl.MAGIC_OPTION, binary.magic)
        handle = self.acl.get("aclrtBinaryLoadFromData", binary.code, len(binary.code), options)
        try:
            return handle, self.acl.get("aclrtBinaryGetFunction", handle, binary.name.encode())
        except AclError:
            with contextlib.suppress(AclError):
                self.acl.call("aclrtBinaryUnLoad", handle)
            raise


def _chip_of(soc_name: str) -> Chip:
    family = next((name for prefix, name in _FAMILIES.items() if soc_name.startswith(prefix)), None)
    if family is None:
        known = "Atlas A2 and A3, Ascend 950 and Ascend310P"
        raise CardError(f"the card is {soc_name or 'unnamed'}, and Jumar drives only {known}. {SIMULATE_INSTEAD}")
    return CHIPS.get(soc_name) or CHIPS[family]
