"""Long copies between global memory, which is seldom in the host's caches, and a core's memories, which are."""

from __future__ import annotations

from jumar import ir
from jumar.ir import Memory, Value, i64
from jumar.isa.machine import Host
from jumar.sim.native import host
from jumar.sim.native.routines import Library

HOST = Memory.HOST
STREAMING = Library("streaming")
_LEAST_STREAM_BYTES = 2048
_LEAST_FENCED_BYTES = 4096
_CACHE_BYTES = 32 << 20
"""An array of this size will have left the host's caches before it is read again."""
_LINE, _STEP_BYTES = i64[8], 256
_AHEAD_BYTES = 4096


def read(processor: Host, target: Value, source: Value, nbytes: Value) -> None:
    if processor.streams > 1:
        _in_streams(target, source, nbytes, ir.const(processor.streams, i64))
    else:
        _fetching_ahead(target, source, nbytes)


def write(processor: Host, target: Value, source: Value, nbytes: Value, array_bytes: Value) -> None:
    if processor.gains_past_cache:
        with ir.if_((array_bytes >= _CACHE_BYTES) & (nbytes >= _LEAST_FENCED_BYTES)):
            _past_cache(target, source, nbytes)
        with ir.else_():
            ir.copy(HOST, target, HOST, source, nbytes)
    elif processor.streams > 1:
        _in_streams(target, source, nbytes, ir.const(processor.streams, i64))
    else:
        ir.copy(HOST, target, HOST, source, nbytes)


def _step(target: Value, source: Value) -> None:
    for line in range(0, _STEP_BYTES, _LINE.size):
        ir.store(HOST, target + line, ir.load(HOST, source + line, _LINE))


@STREAMING.routine
def _in_streams(target: Value, source: Value, nbytes: Value, most: Value) -> None:
    """The processor prefetches within a page, so several pages at once keep more lines in flight."""
    streams, done = ir.minimum(nbytes // _LEAST_STREAM_BYTES, most), ir.variable(0, i64)
    with ir.if_(streams > 1):
        part = nbytes // streams & -_STEP_BYTES
        done.set(part * streams)
        with ir.loop(0, part, _STEP_BYTES) as offset, ir.loop(streams) as stream:
            _step(target + (stream * part + offset), source + (stream * part + offset))
    ir.copy(HOST, target + done.get(), HOST, source + done.get(), nbytes - done.get())


@STREAMING.routine
def _fetching_ahead(target: Value, source: Value, nbytes: Value) -> None:
    paced = ir.maximum(nbytes - _AHEAD_BYTES, 0) & -_STEP_BYTES
    with ir.if_(paced > 0):
        with ir.loop(0, _AHEAD_BYTES, _LINE.size) as offset:
            host.prefetch(source + offset)
        with ir.loop(0, paced, _STEP_BYTES) as offset:
            for line in range(0, _STEP_BYTES, _LINE.size):
                host.prefetch(source + offset + (_AHEAD_BYTES + line))
            _step(target + offset, source + offset)
    ir.copy(HOST, target + paced, HOST, source + paced, nbytes - paced)


@STREAMING.routine
def _past_cache(target: Value, source: Value, nbytes: Value) -> None:
    """A plain store first reads its line from memory, and these do not."""
    start = -target & _LINE.size - 1
    end = start + (nbytes - start & -_LINE.size)
    ir.copy(HOST, target, HOST, source, start)
    with ir.loop(start, end, _LINE.size) as offset:
        host.store_past_cache(target + offset, ir.load(HOST, source + offset, _LINE))
    host.order_stores()
    ir.copy(HOST, target + end, HOST, source + end, nbytes - end)
