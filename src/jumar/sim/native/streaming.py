"""Long copies between global memory, which is seldom in the host's caches, and a core's memories, which are."""

from __future__ import annotations

from jumar import ir
from jumar.ir import Memory, Value, i64
from jumar.isa.machine import Host
from jumar.sim.native import host
from jumar.sim.native.routines import Library

HOST = Memory.HOST
STREAMING = Library("streaming")
_MOST_STREAMS, _LEAST_STREAM_BYTES = 8, 2048
_LINE, _STEP_BYTES = i64[8], 256
_AHEAD_BYTES = 4096


def copy(processor: Host, target: Value, source: Value, nbytes: Value, is_from_global: bool) -> None:
    if processor.gains_from_streams:
        _in_streams(target, source, nbytes)
    elif is_from_global:
        _fetching_ahead(target, source, nbytes)
    else:
        ir.copy(HOST, target, HOST, source, nbytes)


def _step(target: Value, source: Value) -> None:
    for line in range(0, _STEP_BYTES, _LINE.size):
        ir.store(HOST, target + line, ir.load(HOST, source + line, _LINE))


@STREAMING.routine
def _in_streams(target: Value, source: Value, nbytes: Value) -> None:
    """The processor prefetches within a page, so several pages at once keep more lines in flight."""
    streams, done = ir.minimum(nbytes // _LEAST_STREAM_BYTES, _MOST_STREAMS), ir.variable(0, i64)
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
