"""What ACL knows about one program: its devices, contexts, streams, events and memory."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from jumar import settings
from jumar.chips import Chip
from jumar.cpp.host.api.memory import DeviceMemory, HostMemory
from jumar.cpp.host.api.status import AclError, Status

DEVICE_COUNT = 1
_Handled = TypeVar("_Handled")


@dataclass(eq=False)
class Graph:
    """Work that was captured to be done later, with a name for each piece. It is given the stream that it runs on."""

    tasks: list[tuple[str, Callable[[Stream], None]]] = field(default_factory=list)


@dataclass(eq=False)
class Stream:
    """Work is done as it is submitted, so all that a stream holds is a fault that nobody has waited for yet."""

    fault: AclError | None = None
    capture: Graph | None = None

    def submit(self, name: str, work: Callable[[Stream], None]) -> None:
        if self.capture is None:
            work(self)
        else:
            self.capture.tasks.append((name, work))

    def synchronize(self) -> None:
        if self.capture is not None:
            raise AclError(Status.RT_STREAM_CAPTURED, "the stream is being captured, so its work has not begun")
        fault, self.fault = self.fault, None
        if fault is not None:
            raise fault


@dataclass(eq=False)
class Context:
    default_stream: Stream = field(default_factory=Stream)


@dataclass(eq=False)
class Event:
    stream: Stream | None = None
    seconds: float = 0.0
    """When it was last recorded."""


@dataclass(eq=False)
class Thread:
    context: int = 0
    last_status: Status = Status.NONE
    last_message: str = ""


class Session:
    def __init__(self, host: HostMemory) -> None:
        self.host, self.device = host, DeviceMemory()
        self.default_chip = settings.ASC_CHIP
        self.is_initialized = self.is_finalized = False
        self.shares_device = False
        """With PyTorch, which has chosen the device and has streams of its own."""
        self.device_users = self.default_context = self.sync_address = 0
        self.host_blocks: dict[int, int] = {}
        """The size of each from `aclrtMallocHost`."""
        self.objects: dict[int, Any] = {}
        self.tilers: dict[int, Any] = {}
        """By their addresses in the program."""
        self.threads: defaultdict[int, Thread] = defaultdict(Thread)
        self.thread = Thread()
        """The one whose request is being served."""
        self._handles = itertools.count(0x1000, 0x10)

    @property
    def chip(self) -> Chip:
        return settings.peek_chip(self.default_chip)

    def add(self, made: object) -> int:
        """Gives its handle. None is used twice, so a stale one is noticed."""
        self.objects[handle := next(self._handles)] = made
        return handle

    def find(self, handle: int, kind: type[_Handled]) -> _Handled:
        if isinstance(found := self.objects.get(handle), kind):
            return found
        noun = kind.__name__.lower()
        if not handle:
            raise AclError(Status.INVALID_PARAM, f"the {noun} is null")
        status = {"stream": Status.RT_STREAM_CONTEXT, "context": Status.RT_CONTEXT_NULL}.get(noun)
        raise AclError(status or Status.RT_INVALID_HANDLE, f"{handle:#x} is no {noun}, or one that has been destroyed")

    def use_device(self) -> None:
        if self.default_context not in self.objects:
            self.default_context = self.add(Context())
        self.device_users += 1
        self.thread.context = self.default_context

    def context(self) -> Context:
        if self.thread.context not in self.objects:
            if not self.shares_device:
                raise AclError(Status.RT_CONTEXT_NULL, "this thread has no device; call aclrtSetDevice first")
            self.use_device()
        return self.find(self.thread.context, Context)

    def stream(self, handle: int) -> Stream:
        context = self.context()
        if not handle or (self.shares_device and handle not in self.objects):
            return context.default_stream
        return self.find(handle, Stream)

    def streams(self) -> list[Stream]:
        found = (getattr(each, "default_stream", each) for each in self.objects.values())
        return [each for each in found if isinstance(each, Stream)]
