"""The model's state in host memory. Times are whole picoseconds, so that no sum depends on its order."""

from __future__ import annotations

from collections.abc import Callable
from enum import IntEnum
from functools import cache, wraps
from typing import Any

from jumar import ir
from jumar.chips import CoreKind, Pipe
from jumar.ir import ArrayType, Memory, Ref, Value, bool_, f64, i32, i64, struct, u8, u32
from jumar.sim.layout import CORES_PER_BLOCK, MAX_SLOTS
from jumar.sim.native.runtime import function_of, prefetch
from jumar.timeline.rates import QUEUE_DEPTH

LINK = len(Pipe)
"""After a core's pipes comes the lane of the collectives that it commits."""
LANES = LINK + 1
ALL_LANES = MAX_SLOTS * CORES_PER_BLOCK * LANES
CHUNK_BYTES = 2048
TICKET_BUCKETS = 1 << 12
LINE_BYTES = 512
LINE_ENTRIES = 1 << 23
NUMBERED_ALLOCATIONS = 64
MAPPED_MEMORIES = (Memory.UB, Memory.L1, Memory.L0A, Memory.L0B, Memory.L0C)
MAP_CELLS = 512
MAX_OPERANDS = 4


class Blocked(IntEnum):
    NO = 0
    """It is running, or about to."""
    EMPTY = 1
    TICKET = 2
    MEMORY = 3
    PIPES = 4
    """A scalar unit, until its pipes have room or are drained."""
    ENDED = 5
    TURN = 6
    """A scalar unit that has run far ahead, until the others have reached its time."""


class Barrier(IntEnum):
    NONE = 0
    OWN = 1
    ALL = 2
    FINISH = 3


# Operations, transfers and tickets are nodes of one size, linked through their first field.
OPERATION = struct(
    "Operation",
    next=i64, next_deferred=i64, lead=i64, duration=i64, issued=i64, wait=i64, post=i64, transfers=i64,
    site=i32, needed=i32, pipe=u8, barrier=u8, is_known=bool_,
)  # fmt: skip
"""`lead` is the scalar unit's time up to its issue. It waits for `needed` signals of the ticket `wait`."""
TRANSFER = struct(
    "Transfer",
    next=i64, address=i64, run=i64, row=i64, offset=i64, strides=ArrayType(i64, 3), counts=ArrayType(i32, 3),
    use=u8, past_l2=bool_,
)  # fmt: skip
"""Runs of bytes in global memory; `row` and `offset` say how far it has got."""
TICKET = struct(
    "Ticket",
    next=i64, channel=i64, number=i64, time=i64, sleepers=i64, link_time=i64,
    seen=i32, fired=i32, waits_left=i32, users=i32, source=i32, site=i32,
)  # fmt: skip
"""`seen` counts its signals among the events, and `fired` those that have a time."""

OPERAND = struct("Operand", address=i64, block_stride=i64, repeat_stride=i64, blocks=i64, repeats=i64, use=i64)
STREAM = struct(
    "Stream",
    first=i64, last=i64, current=i64, last_transfer=i64, turns=i64, next_node=i64, conflict_cycles=i64,
    work=i32, operand_count=i32, misses=i32, traits=i32, is_stuck=bool_,
    first_deferred=ArrayType(i64, LANES), last_deferred=ArrayType(i64, LANES),
    operands=ArrayType(OPERAND, MAX_OPERANDS), cached_lines=ArrayType(i64, 16),
)  # fmt: skip
"""One core of one block: the operations that its scalar unit has yet to issue, and the one being described.
While it `is_stuck`, no more will come before some other core has got further."""

LANE = struct(
    "Lane",
    index=i64, core=i64, kind=i64, blocked=i64, next_awake=i64, first=i64, last=i64,
    free=i64, done=i64, start=i64, clock=i64, last_duration=i64, moved=i64, busy=i64,
    issued=i64, started=i64, spare=i64, needed=i64, run_length=i64,
    is_crowded=bool_, starts=ArrayType(i64, QUEUE_DEPTH),
)  # fmt: skip
"""One pipe of one physical core. Its next operation can start at `free`, and all before are complete at `done`.
`run_length` counts what a scalar unit has issued since its core was last taken in the order of time."""

LINE = struct("Line", stamp=u32, tag=u8, sectors=u8, owner=u8)
SPAN = struct(
    "Span",
    start=i64, end=i64, nbytes=i64, source_time=i64, lane=i32, core=i32, site=i32,
    source=i32, source_site=i32,
)  # fmt: skip
"""Work, or with a `source` lane, a wait for that lane."""
COST = struct(
    "Cost",
    busy=i64, stall=i64, count=i64, nbytes=i64, requests=i64, split_bytes=i64, crowded_requests=i64, conflict=i64,
)  # fmt: skip
"""Of one site on one pipe of one kind of core. `split_bytes` move in short requests because they are not aligned, and
`crowded_requests` were held up by their turns at a line."""
LANDING = struct("Landing", address=i64, count=i64, moves=i64)
"""Where a site's copies put their data in the first block, and how often that changed."""

SETTINGS = struct(
    "Settings",
    cycle=f64, gm_read=f64, gm_write=f64, l2_byte=f64, port_byte=f64, hit=f64, miss=f64,
    turn=ArrayType(f64, len(CoreKind)), short_copy_cost=f64, full_request_bytes=f64,
    hit_latency=i64, miss_latency=i64, instruction_start=i64, cube_start=i64, issue=i64, scalar_access=i64,
    block_start=i64, is_950=i64, l2_lines=i64, blocks=i64, slots=i64, first_core=i64, last_core=i64,
    traced_lanes=i64, span_room=i64, cell_bytes=ArrayType(i64, len(MAPPED_MEMORIES)),
    streams=i64, lanes=i64, lines=i64, evictions=i64, spans=i64, costs=i64, landings=i64, maps=i64,
)  # fmt: skip
_PROGRESS = struct(
    "Progress",
    is_closed=i64, free_chunks=i64, fresh_chunk=i64, chunks_end=i64, awake=i64, running=i64, next_block=i64,
    opened_slots=i64, heap_size=i64, gm_free=i64, l2_free=i64, turns_free=i64, link_free=i64,
    received=i64, dispatched=i64, parked=i64, fills=i64, next_eviction=i64, end=i64, span_count=i64, cut=i64,
    read_bytes=i64, written_bytes=i64, gm_read_bytes=i64, gm_written_bytes=i64, cube_time=i64, vector_time=i64,
    allocation_count=i64, allocations=ArrayType(i64, NUMBERED_ALLOCATIONS),
    cores_left=ArrayType(i64, MAX_SLOTS), slot_ends=ArrayType(i64, MAX_SLOTS),
    heap=ArrayType(i64, ALL_LANES), buckets=ArrayType(i64, TICKET_BUCKETS),
)  # fmt: skip
MODEL = ir.StructType("Model", SETTINGS.fields + _PROGRESS.fields, opaque=True)

_CHUNK = struct("Chunk", next=i64, unreleased=i64, successor=i64)
"""`successor` is only a hint, for prefetching: the chunk that its stream took next."""
_NODE_BYTES = max(node.size for node in (OPERATION, TRANSFER, TICKET))
assert _CHUNK.size <= CHUNK_BYTES % _NODE_BYTES
_LANE_BITS = 11


def routine(body: Callable[..., Value | None]) -> Callable[..., Any]:
    """Compile `body(model, *int64s)` once, out of line."""
    function = cache(lambda: function_of(body, MODEL))

    @wraps(body)
    def call(model: Ref, *args: Any) -> Any:
        return ir.invoke(function(), ir.address_of(model), *args)

    return call


def pointer(ref: Ref) -> Value:
    return ir.address_of(ref).to(i64)


def entry(type_: ir.Type, table: Value, index: Value | int) -> Ref:
    return Ref(type_, table + ir.coerce(index, i64) * type_.size)


def lane_at(model: Ref, index: Value | int) -> Ref:
    return entry(LANE, model.lanes, index)


def cost_of(model: Ref, site: Value, kind: Value | int, pipe: Value | int) -> Ref:
    return entry(COST, model.costs, (site.to(i64) * len(CoreKind) + kind) * LANES + pipe)


def cost_on(model: Ref, lane: Ref, operation: Ref) -> Ref:
    return cost_of(model, operation.site, lane.kind, lane.index & LANES - 1)


def new_node(model: Ref, stream: Ref, type_: ir.StructType) -> Ref:
    """Zeroed. A stream's nodes follow each other in chunks, which keeps them in the processor's cache."""
    with ir.if_((stream.next_node & CHUNK_BYTES - 1) == 0, unlikely=True):
        chunk = ir.variable(model.free_chunks)
        with ir.if_(chunk.get() != 0):
            model.free_chunks = Ref(_CHUNK, chunk.get()).next
        with ir.else_():
            chunk.set(model.fresh_chunk)
            model.fresh_chunk += CHUNK_BYTES
        with ir.if_(stream.next_node != 0):
            Ref(_CHUNK, stream.next_node - CHUNK_BYTES).successor = chunk.get()
        ir.fill(Memory.HOST, chunk.get(), 0, CHUNK_BYTES)
        Ref(_CHUNK, chunk.get()).unreleased = CHUNK_BYTES // _NODE_BYTES
        stream.next_node = chunk.get() + CHUNK_BYTES % _NODE_BYTES
    node = stream.next_node
    stream.next_node = node + _NODE_BYTES
    prefetch(model.free_chunks + (node & CHUNK_BYTES - 1), for_writing=True)
    return Ref(type_, node)


def prefetch_after(node: Value) -> None:
    """The same place in the stream's next chunk, which left the cache while the other blocks caught up."""
    ahead = Ref(_CHUNK, node & -CHUNK_BYTES).successor + (node & CHUNK_BYTES - 1)
    for offset in (-64, 0, 64):
        prefetch(ahead + offset, for_writing=True)


def _release(model: Ref, node: Value, count: Value | int) -> None:
    chunk = Ref(_CHUNK, node & -CHUNK_BYTES)
    chunk.unreleased -= count
    with ir.if_(chunk.unreleased == 0):
        chunk.next, model.free_chunks = model.free_chunks, pointer(chunk)


def release(model: Ref, node: Ref) -> None:
    _release(model, pointer(node), 1)


def release_unused(model: Ref, stream: Ref) -> None:
    """The rest of an ended stream's chunk."""
    unused = (-stream.next_node & CHUNK_BYTES - 1) // _NODE_BYTES
    with ir.if_(unused > 0):
        _release(model, stream.next_node, unused)


def append(first: Ref, last: Ref, node: Ref, link: str = "next") -> None:
    with ir.if_(first.get() == 0):
        first.set(pointer(node))
    with ir.else_():
        Ref(node.type, last.get()).part(link).set(pointer(node))
    last.set(pointer(node))


def wake(model: Ref, lane: Ref) -> None:
    lane.blocked, lane.next_awake = Blocked.NO, model.awake
    model.awake = pointer(lane)


def schedule(model: Ref, time: Value, lane: Value) -> None:
    """Put a lane on the heap of those that go on strictly in the order of time."""
    key, hole = time << _LANE_BITS | lane, ir.variable(model.heap_size)
    model.heap_size += 1
    with ir.while_(lambda: (hole.get() > 0) & (model.heap[ir.maximum(hole.get() - 1, 0) >> 1] > key)):
        parent = hole.get() - 1 >> 1
        model.heap[hole.get()] = model.heap[parent]
        hole.set(parent)
    model.heap[hole.get()] = key


def earliest(model: Ref) -> tuple[Value, Value]:
    """Take the first time and its lane off the heap."""
    first, size = model.heap[0], model.heap_size - 1
    key, hole = model.heap[size], ir.variable(0, i64)
    model.heap_size = size
    with ir.while_(lambda: hole.get() * 2 + 1 < size):
        left = hole.get() * 2 + 1
        child = left + ((left + 1 < size) & (model.heap[left + 1] < model.heap[left])).to(i64)
        with ir.if_(model.heap[child] >= key):
            ir.break_()
        model.heap[hole.get()] = model.heap[child]
        hole.set(child)
    model.heap[hole.get()] = key
    return first >> _LANE_BITS, first & (1 << _LANE_BITS) - 1
