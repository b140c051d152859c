"""Our ACL. A function here takes the C function's arguments as integers, and raises `AclError` to return an error."""

from __future__ import annotations

import json
import os
import struct
import time
from collections.abc import Callable
from enum import IntEnum
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from jumar.cpp.host.api.declarations import Declaration, declared
from jumar.cpp.host.api.memory import is_on_device
from jumar.cpp.host.api.session import DEVICE_COUNT, Context, Event, Graph, Session, Stream
from jumar.cpp.host.api.status import AclError, Status

TEXT_BYTES = 4096
"""A function that returns a text gets one more argument: the address of a buffer of this size."""
_SYNC_BYTES = 32
_Body = TypeVar("_Body", bound=Callable[..., Any])


class Function(NamedTuple):
    declaration: Declaration
    body: Callable[..., str | int | None]


FUNCTIONS: dict[str, Function] = {}


class MemcpyKind(IntEnum):
    HOST_TO_HOST = 0
    HOST_TO_DEVICE = 1
    DEVICE_TO_HOST = 2
    DEVICE_TO_DEVICE = 3
    DEFAULT = 4
    HOST_TO_BUF_TO_DEVICE = 5
    INNER_DEVICE_TO_DEVICE = 6
    INTER_DEVICE_TO_DEVICE = 7


class DeviceAttribute(IntEnum):
    AICORE_CORE_NUM = 101
    CUBE_CORE_NUM = 102
    VECTOR_CORE_NUM = 201
    UBUF_PER_VECTOR_CORE = 204
    TOTAL_GLOBAL_MEM_SIZE = 301
    L2_CACHE_SIZE = 302


def serves(*texts: str) -> Callable[[_Body], _Body]:
    """Each text declares a C function. One that names no result returns an `aclError`."""

    def register(body: _Body) -> _Body:
        for text in texts:
            declaration = declared(text if " " in text.partition("(")[0] else f"aclError {text}")
            FUNCTIONS[declaration.name] = Function(declaration, body)
        return body

    return register


def _given(**pointers: int) -> None:
    for name, pointer in pointers.items():
        if not pointer:
            raise AclError(Status.INVALID_PARAM, f"{name} is null")


def _answer(session: Session, pointer: int, number: int, nbytes: int = 8) -> None:
    _given(**{"the pointer for the result": pointer})
    session.host.store(pointer, number, nbytes)


# Starting and ending


@serves("aclInit(const char* configPath)")
def initialize(session: Session, config: int) -> None:
    if session.is_initialized:
        raise AclError(Status.REPEAT_INITIALIZE, "ACL has been initialised already")
    if config and (path := session.host.text(config)) and not os.path.isfile(path):
        raise AclError(Status.INVALID_FILE, f"there is no file {path!r}")
    session.is_initialized, session.is_finalized = True, False


@serves("aclFinalize(void)")
def finalize(session: Session) -> None:
    if session.is_finalized:
        raise AclError(Status.REPEAT_FINALIZE, "ACL has been finalised already")
    session.is_initialized, session.is_finalized = False, True


@serves("const char* aclGetRecentErrMsg(void)")
def recent_message(session: Session) -> str:
    message, session.thread.last_message = session.thread.last_message, ""
    return message


@serves("aclrtPeekAtLastError(aclrtLastErrLevel level)")
def peek_at_last_error(session: Session, level: int) -> int:
    return session.thread.last_status


@serves("aclrtGetLastError(aclrtLastErrLevel level)")
def take_last_error(session: Session, level: int) -> int:
    status, session.thread.last_status = session.thread.last_status, Status.NONE
    return status


# Devices and contexts


def _check_device(device: int) -> None:
    if not 0 <= device < DEVICE_COUNT:
        raise AclError(Status.RT_INVALID_DEVICEID, f"there is no device {device}; the simulated one is device 0")


@serves("aclrtSetDevice(int32_t deviceId)")
def set_device(session: Session, device: int) -> None:
    _check_device(device)
    session.use_device()


@serves("aclrtResetDevice(int32_t deviceId)")
def reset_device(session: Session, device: int) -> None:
    _check_device(device)
    session.device_users = max(session.device_users - 1, 0)
    if not session.device_users:
        session.objects.pop(session.default_context, None)


@serves("aclrtResetDeviceForce(int32_t deviceId)")
def force_reset(session: Session, device: int) -> None:
    _check_device(device)
    session.device_users = 0
    reset_device(session, device)


@serves("aclrtGetDevice(int32_t* deviceId)")
def get_device(session: Session, result: int) -> None:
    session.context()
    _answer(session, result, 0, 4)


@serves("aclrtGetDeviceCount(uint32_t* count)")
def count_devices(session: Session, result: int) -> None:
    _answer(session, result, DEVICE_COUNT, 4)


@serves("aclrtGetRunMode(aclrtRunMode* runMode)")
def get_run_mode(session: Session, result: int) -> None:
    _answer(session, result, 1, 4)  # ACL_HOST


@serves("const char* aclrtGetSocName(void)")
def get_chip_name(session: Session) -> str:
    return session.chip.part


@serves("aclrtGetDeviceInfo(uint32_t deviceId, aclrtDevAttr attr, int64_t* value)")
def get_attribute(session: Session, device: int, attribute: int, result: int) -> None:
    _check_device(device)
    chip = session.chip
    figures: dict[int, int] = {
        DeviceAttribute.AICORE_CORE_NUM: chip.cube_cores,
        DeviceAttribute.CUBE_CORE_NUM: chip.cube_cores,
        DeviceAttribute.VECTOR_CORE_NUM: chip.vector_units,
        DeviceAttribute.UBUF_PER_VECTOR_CORE: chip.memory_bytes["UB"],
        DeviceAttribute.TOTAL_GLOBAL_MEM_SIZE: chip.gm_bytes,
        DeviceAttribute.L2_CACHE_SIZE: chip.l2_bytes,
    }
    if attribute not in figures:
        raise AclError(Status.RT_FEATURE_NOT_SUPPORT, f"Jumar does not have the device attribute {attribute}")
    _answer(session, result, figures[attribute])


@serves("aclGetDeviceCapability(uint32_t deviceId, aclDeviceInfo deviceInfo, int64_t* value)")
def get_capability(session: Session, device: int, capability: int, result: int) -> None:
    attributes = DeviceAttribute.AICORE_CORE_NUM, DeviceAttribute.VECTOR_CORE_NUM, DeviceAttribute.L2_CACHE_SIZE
    if not 0 <= capability < len(attributes):
        raise AclError(Status.INVALID_PARAM, f"{capability} is no aclDeviceInfo")
    get_attribute(session, device, attributes[capability], result)


@serves("aclrtGetDeviceResLimit(int32_t deviceId, aclrtDevResLimitType type, uint32_t* value)")
def get_core_limit(session: Session, device: int, kind: int, result: int) -> None:
    _check_device(device)
    _answer(session, result, session.chip.vector_units if kind else session.chip.cube_cores, 4)


@serves("aclrtGetResInCurrentThread(aclrtDevResLimitType type, uint32_t* value)")
def get_threads_core_limit(session: Session, kind: int, result: int) -> None:
    get_core_limit(session, 0, kind, result)


@serves("aclrtGetHardwareSyncAddr(void** addr)", "int32_t rtGetC2cCtrlAddr(uint64_t* addr, uint32_t* len)")
def get_sync_address(session: Session, result: int, length: int = 0) -> None:
    """Kernels only hand it on to the hardware, whose flags the simulator keeps by itself."""
    session.context()
    session.sync_address = session.sync_address or session.device.allocate(_SYNC_BYTES, session.chip.gm_bytes)
    _answer(session, result, session.sync_address)
    if length:
        _answer(session, length, _SYNC_BYTES, 4)


@serves("aclrtCreateContext(aclrtContext* context, int32_t deviceId)")
def create_context(session: Session, result: int, device: int) -> None:
    _check_device(device)
    _answer(session, result, handle := session.add(Context()))
    session.thread.context = handle


@serves("aclrtDestroyContext(aclrtContext context)")
def destroy_context(session: Session, handle: int) -> None:
    session.find(handle, Context)
    if handle == session.default_context:
        raise AclError(Status.RT_PARAM_INVALID, "this context is the device's own, which aclrtResetDevice destroys")
    del session.objects[handle]
    if session.thread.context == handle:
        session.thread.context = session.default_context


@serves("aclrtSetCurrentContext(aclrtContext context)")
def set_context(session: Session, handle: int) -> None:
    session.find(handle, Context)
    session.thread.context = handle


@serves("aclrtGetCurrentContext(aclrtContext* context)")
def get_context(session: Session, result: int) -> None:
    session.context()
    _answer(session, result, session.thread.context)


# Streams and events


@serves(
    "aclrtCreateStream(aclrtStream* stream)",
    "aclrtCreateStreamWithConfig(aclrtStream* stream, uint32_t priority, uint32_t flag)",
)
def create_stream(session: Session, result: int, *options: int) -> None:
    session.context()
    _answer(session, result, session.add(Stream()))


@serves("aclrtDestroyStream(aclrtStream stream)", "aclrtDestroyStreamForce(aclrtStream stream)")
def destroy_stream(session: Session, handle: int) -> None:
    session.find(handle, Stream)
    del session.objects[handle]


@serves(
    "aclrtSynchronizeStream(aclrtStream stream)",
    "aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t timeout)",
)
def synchronize_stream(session: Session, handle: int, timeout: int = -1) -> None:
    session.stream(handle).synchronize()


@serves("aclrtSynchronizeDevice(void)", "aclrtSynchronizeDeviceWithTimeout(int32_t timeout)")
def synchronize_device(session: Session, timeout: int = -1) -> None:
    session.context()
    for stream in session.streams():
        stream.synchronize()


@serves("aclrtStreamQuery(aclrtStream stream, aclrtStreamStatus* status)")
def query_stream(session: Session, handle: int, result: int) -> None:
    session.stream(handle)
    _answer(session, result, 0, 4)  # ACL_STREAM_STATUS_COMPLETE


@serves(
    "aclrtCreateEvent(aclrtEvent* event)",
    "aclrtCreateEventWithFlag(aclrtEvent* event, uint32_t flag)",
    "aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t flag)",
)
def create_event(session: Session, result: int, flag: int = 0) -> None:
    session.context()
    _answer(session, result, session.add(Event()))


@serves("aclrtDestroyEvent(aclrtEvent event)")
def destroy_event(session: Session, handle: int) -> None:
    session.find(handle, Event)
    del session.objects[handle]


@serves("aclrtRecordEvent(aclrtEvent event, aclrtStream stream)")
def record_event(session: Session, handle: int, stream: int) -> None:
    event = session.find(handle, Event)
    event.stream, event.seconds = session.stream(stream), time.perf_counter()


@serves("aclrtResetEvent(aclrtEvent event, aclrtStream stream)")
def reset_event(session: Session, handle: int, stream: int) -> None:
    session.stream(stream)
    session.find(handle, Event).stream = None


@serves("aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event)")
def wait_for_event(session: Session, stream: int, handle: int) -> None:
    waiting, recorded = session.stream(stream), session.find(handle, Event).stream
    if recorded is not None:
        waiting.capture = waiting.capture or recorded.capture  # It joins the graph.


@serves(
    "aclrtSynchronizeEvent(aclrtEvent event)", "aclrtSynchronizeEventWithTimeout(aclrtEvent event, int32_t timeout)"
)
def synchronize_event(session: Session, handle: int, timeout: int = -1) -> None:
    if (stream := session.find(handle, Event).stream) is not None:
        stream.synchronize()


@serves("aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus* status)")
def query_event(session: Session, handle: int, result: int) -> None:
    session.find(handle, Event)
    _answer(session, result, 1, 4)  # ACL_EVENT_RECORDED_STATUS_COMPLETE


@serves("aclrtEventElapsedTime(float* ms, aclrtEvent startEvent, aclrtEvent endEvent)")
def elapsed_time(session: Session, result: int, start: int, end: int) -> None:
    """On the host's clock, so it says nothing about the card."""
    _given(ms=result)
    first, last = session.find(start, Event), session.find(end, Event)
    if first.stream is None or last.stream is None:
        raise AclError(Status.RT_EVENT_TIMESTAMP_INVALID, "both events must have been recorded")
    session.host.write(result, struct.pack("f", 1e3 * (last.seconds - first.seconds)))


# Graphs


@serves("aclmdlRICaptureBegin(aclrtStream stream, aclmdlRICaptureMode mode)")
def begin_capture(session: Session, handle: int, mode: int) -> None:
    if (stream := session.find(handle, Stream)).capture is not None:
        raise AclError(Status.RT_STREAM_CAPTURED, "the stream is being captured already")
    stream.capture = Graph()


@serves("aclmdlRICaptureEnd(aclrtStream stream, aclmdlRI* modelRI)")
def end_capture(session: Session, handle: int, result: int) -> None:
    if (graph := session.find(handle, Stream).capture) is None:
        raise AclError(Status.RT_STREAM_NOT_CAPTURED, "the stream is not being captured")
    for stream in session.streams():
        stream.capture = None if stream.capture is graph else stream.capture
    _answer(session, result, session.add(graph))


@serves("aclmdlRIExecuteAsync(aclmdlRI modelRI, aclrtStream stream)")
def execute_graph(session: Session, handle: int, stream: int) -> None:
    for task in session.find(handle, Graph).tasks:
        session.stream(stream).submit(*task)


@serves("aclmdlRIDebugJsonPrint(aclmdlRI modelRI, const char* path, uint32_t flags)")
def describe_graph(session: Session, handle: int, path: int, flags: int) -> None:
    """Only the names of its tasks, in their order."""
    tasks = [{"name": name} for name, _ in session.find(handle, Graph).tasks]
    try:
        Path(session.host.text(path)).write_text(json.dumps(tasks), encoding="utf-8")
    except OSError as error:
        raise AclError(Status.INVALID_FILE, str(error)) from None


@serves("aclmdlRIDestroy(aclmdlRI modelRI)")
def destroy_graph(session: Session, handle: int) -> None:
    session.find(handle, Graph)
    del session.objects[handle]


# Memory


def _check_allocation(session: Session, result: int, size: int) -> None:
    _given(**{"the pointer for the result": result})
    if not size:
        raise AclError(Status.INVALID_PARAM, "size is 0")
    session.context()


@serves(
    "aclrtMalloc(void** devPtr, size_t size, aclrtMemMallocPolicy policy)",
    "aclrtMallocAlign32(void** devPtr, size_t size, aclrtMemMallocPolicy policy)",
    "aclrtMallocCached(void** devPtr, size_t size, aclrtMemMallocPolicy policy)",
)
def allocate(session: Session, result: int, size: int, policy: int) -> None:
    _check_allocation(session, result, size)
    _answer(session, result, session.device.allocate(size, session.chip.gm_bytes))


@serves("aclrtFree(void* devPtr)")
def free(session: Session, address: int) -> None:
    _given(devPtr=address)
    session.device.free(address)


@serves("aclrtMallocHost(void** hostPtr, size_t size)")
def allocate_on_host(session: Session, result: int, size: int) -> None:
    _check_allocation(session, result, size)
    if size < 0 or not (address := session.host.allocate(size)):
        raise AclError(Status.RT_MEMORY_ALLOCATION, f"the host cannot spare {size % (1 << 64)} bytes")
    session.host_blocks[address] = size
    _answer(session, result, address)


@serves("aclrtFreeHost(void* hostPtr)")
def free_on_host(session: Session, address: int) -> None:
    _given(hostPtr=address)
    if session.host_blocks.pop(address, None) is None:
        raise AclError(Status.RT_PARAM_INVALID, f"{address:#x} is not from aclrtMallocHost, or has been freed already")
    session.host.free(address)


@serves("aclrtGetMemInfo(aclrtMemAttr attr, size_t* free, size_t* total)")
def get_memory_info(session: Session, kind: int, free: int, total: int) -> None:
    session.context()
    _answer(session, free, session.chip.gm_bytes - session.device.used_bytes)
    _answer(session, total, session.chip.gm_bytes)


def _check_count(count: int, most: int, name: str) -> None:
    if count < 0 or 0 <= most < count:
        raise AclError(Status.INVALID_PARAM, f"{count % (1 << 64)} bytes are more than {name}, which is {most}")


def _check_on_host(session: Session, name: str, address: int, count: int) -> None:
    """Only the size of what `aclrtMallocHost` gave is known."""
    if count > session.host_blocks.get(address, count):
        raise AclError(Status.RT_PARAM_INVALID, f"{name} has {session.host_blocks[address]} bytes, not {count}")


def _check_direction(dst: int, src: int, kind: int) -> None:
    if not 0 <= kind < len(MemcpyKind):
        raise AclError(Status.INVALID_PARAM, f"{kind} is no aclrtMemcpyKind")
    if kind != MemcpyKind.DEFAULT:
        name = MemcpyKind(kind).name
        for end, address, on_host in (("src", src, name.startswith("HOST")), ("dst", dst, name.endswith("HOST"))):
            if is_on_device(address) == on_host:
                place = "device" if on_host else "host"
                raise AclError(Status.RT_PARAM_INVALID, f"the kind is ACL_MEMCPY_{name}, but {end} is on the {place}")


def _copy(session: Session, dst: int, src: int, count: int) -> None:
    _check_on_host(session, "dst", dst, count)
    _check_on_host(session, "src", src, count)
    source = session.device.span("src", src, count).view if is_on_device(src) else None
    if not is_on_device(dst):
        session.host.write(dst, memoryview(session.host.read(src, count)) if source is None else source)
        return
    target = session.device.span("dst", dst, count)
    if source is None:
        session.host.read_into(src, target.view)
    else:
        target.view[:] = source
    target.mark_written()


_COPY = "void* dst, size_t destMax, const void* src, size_t count, aclrtMemcpyKind kind"
_COPY_2D = "void* dst, size_t dpitch, const void* src, size_t spitch, size_t width, size_t height, aclrtMemcpyKind kind"
_FILL = "void* devPtr, size_t maxCount, int32_t value, size_t count"


@serves(f"aclrtMemcpy({_COPY})", f"aclrtMemcpyAsync({_COPY}, aclrtStream stream)")
def copy(session: Session, dst: int, most: int, src: int, count: int, kind: int, stream: int = 0) -> None:
    if count:
        _given(dst=dst, src=src)
        _check_count(count, most, "destMax")
        _check_direction(dst, src, kind)
        session.stream(stream).submit("copy", lambda _: _copy(session, dst, src, count))


@serves(f"aclrtMemcpy2d({_COPY_2D})", f"aclrtMemcpy2dAsync({_COPY_2D}, aclrtStream stream)")
def copy_rows(
    session: Session, dst: int, dpitch: int, src: int, spitch: int, width: int, height: int, kind: int, stream: int = 0
) -> None:
    _given(dst=dst, src=src)
    if min(dpitch, spitch, width, height) < 0 or width > min(dpitch, spitch):
        raise AclError(Status.INVALID_PARAM, f"rows of {width} bytes do not fit pitches of {dpitch} and {spitch}")
    _check_direction(dst, src, kind)

    def work(_: Stream) -> None:
        for name, address, pitch in (("dst", dst, dpitch), ("src", src, spitch)):
            check = session.device.span if is_on_device(address) else partial(_check_on_host, session)
            check(name, address, (height - 1) * pitch + width)
        for row in range(height):
            _copy(session, dst + row * dpitch, src + row * spitch, width)

    if width and height:
        session.stream(stream).submit("copy", work)


@serves(f"aclrtMemset({_FILL})", f"aclrtMemsetAsync({_FILL}, aclrtStream stream)")
def fill(session: Session, address: int, most: int, value: int, count: int, stream: int = 0) -> None:
    if count:
        _given(devPtr=address)
        _check_count(count, most, "maxCount")
        session.stream(stream).submit("fill", lambda _: _fill(session, address, value, count))


def _fill(session: Session, address: int, value: int, count: int) -> None:
    if is_on_device(address):
        target = session.device.span("devPtr", address, count)
        np.frombuffer(target.view, np.uint8).fill(value & 0xFF)
        target.mark_written()
    else:
        _check_on_host(session, "devPtr", address, count)
        session.host.write(address, bytes([value & 0xFF]) * count)
