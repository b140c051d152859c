"""The two places where host code may run. `building/native/requests.c` is the other end of both."""

from __future__ import annotations

import ctypes
import os
import socket
import struct
from enum import IntEnum
from typing import NamedTuple

from jumar.cpp.host.api.memory import HostMemory, is_on_device
from jumar.cpp.host.api.status import AclError, Status
from jumar.sim.run.buffers import host_bytes

REQUEST = struct.Struct("96sqq16q")
_ORDER = struct.Struct("qqq")
_MAX_FRAMES = 64
_HOST_ALIGNMENT = 64


class _Order(IntEnum):
    RETURN = 0
    READ = 1
    WRITE = 2
    MEASURE_TEXT = 3
    ALLOCATE = 4
    FREE = 5
    TRACE = 6


class Request(NamedTuple):
    name: str
    thread: int
    words: list[int]

    @classmethod
    def unpacked(cls, data: bytes | bytearray) -> Request:
        name, thread, count, *words = REQUEST.unpack(data)
        return cls(name.rstrip(b"\0").decode(), thread, words[:count])


def _bad_address(address: int, nbytes: int, use: str) -> AclError:
    return AclError(Status.RT_PARAM_INVALID, f"the host has no {nbytes} bytes at {address:#x} that can be {use}")


class Process(HostMemory):
    def frames(self) -> list[int]:
        """The code addresses on the stack of the thread that is being served, innermost first."""
        return []


class OtherProcess(Process):
    """It does as it is told while it waits for a result. Once it has ended, each method raises `ConnectionError`."""

    def __init__(self, channel: socket.socket) -> None:
        self._channel = channel

    def next_request(self) -> Request:
        return Request.unpacked(self._receive(REQUEST.size))

    def reply(self, result: int) -> None:
        self._order(_Order.RETURN, result)

    def read_into(self, address: int, target: memoryview) -> None:
        self._order(_Order.READ, address, len(target))
        self._receive_into(target)
        if not self._answer():
            raise _bad_address(address, len(target), "read")

    def write(self, address: int, data: bytes | memoryview) -> None:
        self._order(_Order.WRITE, address, len(data))
        self._channel.sendall(data)
        if not self._answer():
            raise _bad_address(address, len(data), "written")

    def text(self, address: int) -> str:
        self.read(address, 1)
        self._order(_Order.MEASURE_TEXT, address)
        return os.fsdecode(bytes(self.read(address, self._answer())))

    def allocate(self, nbytes: int) -> int:
        self._order(_Order.ALLOCATE, 0, nbytes)
        return self._answer()

    def free(self, address: int) -> None:
        self._order(_Order.FREE, address)
        self._answer()

    def frames(self) -> list[int]:
        self._order(_Order.TRACE)
        frames = memoryview(self._receive(8 * _MAX_FRAMES)).cast("Q").tolist()
        self._answer()
        return [frame for frame in frames if frame]

    def _order(self, order: _Order, address: int = 0, nbytes: int = 0) -> None:
        self._channel.sendall(_ORDER.pack(order, address, nbytes))

    def _answer(self) -> int:
        return int.from_bytes(self._receive(8), "little")

    def _receive(self, nbytes: int) -> bytearray:
        self._receive_into(memoryview(data := bytearray(nbytes)))
        return data

    def _receive_into(self, target: memoryview) -> None:
        while len(target):
            if not (count := self._channel.recv_into(target)):
                raise ConnectionError("the program has ended")
            target = target[count:]


class ThisProcess(Process):
    """For a library that Python has loaded."""

    def __init__(self) -> None:
        self._libc = ctypes.CDLL(None)

    def read_into(self, address: int, target: memoryview) -> None:
        target[:] = self._view(address, len(target), "read")

    def write(self, address: int, data: bytes | memoryview) -> None:
        self._view(address, len(data), "written")[:] = data

    def text(self, address: int) -> str:
        self._view(address, 1, "read")
        return os.fsdecode(ctypes.string_at(address))

    def allocate(self, nbytes: int) -> int:
        address = ctypes.c_void_p()
        self._libc.posix_memalign(ctypes.byref(address), ctypes.c_size_t(_HOST_ALIGNMENT), ctypes.c_size_t(nbytes))
        return address.value or 0

    def free(self, address: int) -> None:
        self._libc.free(ctypes.c_void_p(address))

    def _view(self, address: int, nbytes: int, use: str) -> memoryview:
        if address <= 0 or is_on_device(address):
            raise _bad_address(address, nbytes, use)
        return host_bytes(address, nbytes).data
