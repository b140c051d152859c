"""Streams and events. Work is done when its call returns, so there is never anything to wait for."""

from __future__ import annotations

import itertools
import math
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from jumar.npu.cards import Device, check_device
from jumar.npu.memory import NPU

__all__ = [
    *("Event", "ExternalEvent", "Stream", "StreamContext", "SyncLaunchStream"),
    *("current_stream", "default_stream", "set_stream", "stream"),
]

_handles = itertools.count()
_thread = threading.local()


class Stream:
    device = NPU
    device_index = 0

    def __init__(self, device: Device = None, priority: int = 0) -> None:
        check_device(device)
        self.priority = priority
        self._core_limits: dict[str, int] = {}
        self.npu_stream = self.stream_id = next(_handles)

    def __repr__(self) -> str:
        return f"<torch.npu.Stream device={self.device} npu_stream={self.npu_stream:#x}>"

    def __enter__(self) -> Stream:
        vars(_thread).setdefault("outer", []).append(current_stream())
        set_stream(self)
        return self

    def __exit__(self, *exception: object) -> None:
        set_stream(_thread.outer.pop())

    def query(self) -> bool:
        return True

    def synchronize(self) -> None:
        pass

    def wait_event(self, event: Event) -> None:
        pass

    def wait_stream(self, stream: Stream) -> None:
        pass

    def record_event(self, event: Event | None = None) -> Event:
        event = event or Event()
        event.record(self)
        return event


class Event:
    device = NPU

    def __init__(self, enable_timing: bool = False, blocking: bool = False, interprocess: bool = False) -> None:
        self._timed = enable_timing
        self._recorded = False

    def record(self, stream: Stream | None = None) -> None:
        self._recorded = True

    def query(self) -> bool:
        return True

    def synchronize(self) -> None:
        pass

    def wait(self, stream: Stream | None = None) -> None:
        pass

    def elapsed_time(self, end_event: Event) -> float:
        """NaN: the script goes on, and nothing computed from it can be mistaken for the card's speed."""
        if not (self._timed and end_event._timed):
            raise RuntimeError("both events must be created with enable_timing=True")
        if not (self._recorded and end_event._recorded):
            raise RuntimeError("both events must be recorded before elapsed_time")
        warnings.warn(
            "elapsed_time is NaN on the simulated npu, since the host's time says nothing about the card's; "
            "`jumar profile` estimates each launch",
            RuntimeWarning,
            stacklevel=2,
        )
        return math.nan


class ExternalEvent(Event):
    def reset(self, stream: Stream | None = None) -> None:
        self._recorded = False


_default = Stream()


def default_stream(device: Device = None) -> Stream:
    check_device(device)
    return _default


def current_stream(device: Device = None) -> Stream:
    return getattr(_thread, "stream", default_stream(device))


def set_stream(stream: Stream) -> None:
    _thread.stream = stream


@contextmanager
def stream(stream: Stream | None) -> Iterator[None]:
    with stream or current_stream():
        yield


StreamContext = stream
SyncLaunchStream = Stream
