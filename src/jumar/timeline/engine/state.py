"""The model's state in host memory. Times are whole picoseconds, so that no sum depends on its order."""

from __future__ import annotations

from enum import IntEnum
from typing import Annotated, Any

from jumar import ir
from jumar.chips import CoreKind, Pipe
from jumar.ir import (
    ArrayType,
    Memory,
    Ref,
    StructType,
    Value,
    array_pointer,
    bool_,
    f64,
    host_address,
    i32,
    i64,
    pointer,
    struct,
    u8,
    u32,
)
from jumar.sim.events import EVENT
from jumar.sim.layout import CORES_PER_BLOCK, MAX_SLOTS
from jumar.sim.native.host import prefetch
from jumar.sim.native.routines import Library
from jumar.timeline.rates import QUEUE_DEPTH

routine = Library("timeline").routine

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
MAPPED_OPERANDS = 4
MAX_OPERANDS = 4
MAX_STEPS = 1 << 21
SAMPLE_EVENTS = 1 << 14
RECENT_RANGES = 32
AUTO_SYNCED_PIPES = (Pipe.V, Pipe.MTE2, Pipe.MTE3)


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


_TO_OPERATION, _TO_TRANSFER = pointer(lambda: OPERATION), pointer(lambda: TRANSFER)
_TO_TICKET, _TO_LANE, _TO_CHUNK = pointer(lambda: TICKET), pointer(lambda: LANE), pointer(lambda: _CHUNK)

# Operations, transfers and tickets are nodes of one size, which `new_node` hands out.
OPERATION: StructType = struct(
    "Operation",
    next=_TO_OPERATION, next_deferred=_TO_OPERATION, lead=i64, duration=i64, issued=i64,
    wait=_TO_TICKET, post=_TO_TICKET, transfers=_TO_TRANSFER, site=i32, needed=i32, cause=i32, ordinal=i32,
    pipe=u8, barrier=u8, is_known=bool_, distances=ArrayType(u8, len(AUTO_SYNCED_PIPES)),
)  # fmt: skip
"""`lead` is the scalar unit's time up to its issue, and `cause` the path to that. It waits for `needed` signals of the
ticket `wait`. `ordinal` is its place among those of its core and pipe. A scalar access that auto-sync holds back has
`distances`: how many operations ago each pipe got the one that it waits for."""
TRANSFER: StructType = struct(
    "Transfer",
    next=_TO_TRANSFER, address=i64, run=i64, row=i64, offset=i64, strides=ArrayType(i64, 3), counts=ArrayType(i32, 3),
    use=u8, past_l2=bool_,
)  # fmt: skip
"""Runs of bytes in global memory; `row` and `offset` say how far it has got."""
TICKET: StructType = struct(
    "Ticket",
    next=_TO_TICKET, channel=i64, number=i64, time=i64, sleepers=_TO_LANE, link_time=i64,
    seen=i32, fired=i32, waits_left=i32, users=i32, source=i32, site=i32, cause=i32,
)  # fmt: skip
"""`seen` counts its signals among the events, and `fired` those that have a time."""

OPERAND = struct("Operand", address=i64, block_stride=i64, repeat_stride=i64, blocks=i64, repeats=i64, use=i64)
_RANGES = ArrayType(i32, RECENT_RANGES)
_RECENT = struct("Recent", lows=_RANGES, highs=_RANGES, uses=_RANGES, pipes=_RANGES, ordinals=_RANGES, count=i32)
"""The latest ranges of UB that a core's pipes were given."""
STREAM = struct(
    "Stream",
    first=_TO_OPERATION, last=_TO_OPERATION, current=_TO_OPERATION, last_transfer=_TO_TRANSFER,
    turns=i64, next_node=i64, conflict_cycles=i64,
    work=i32, operand_count=i32, misses=i32, traits=i32, is_stuck=bool_,
    first_deferred=ArrayType(_TO_OPERATION, LANES), last_deferred=ArrayType(_TO_OPERATION, LANES),
    operands=ArrayType(OPERAND, MAX_OPERANDS), cached_lines=ArrayType(i64, 16),
    issued=ArrayType(i32, LANES), recent=_RECENT,
)  # fmt: skip
"""One core of one block: the operations that its scalar unit has yet to issue, and the one being described.
While it `is_stuck`, no more will come before some other core has got further."""

LANE: StructType = struct(
    "Lane",
    index=i64, core=i64, kind=i64, blocked=i64, next_awake=_TO_LANE, first=_TO_OPERATION, last=_TO_OPERATION,
    free=i64, done=i64, start=i64, clock=i64, last_duration=i64, moved=i64, busy=i64,
    issued=i64, started=i64, spare=i64, needed=i64, run_length=i64,
    cause=i32, done_cause=i32, is_crowded=bool_,
    starts=ArrayType(i64, QUEUE_DEPTH), ends=ArrayType(i64, QUEUE_DEPTH), paths=ArrayType(i32, QUEUE_DEPTH),
)  # fmt: skip
"""One pipe of one physical core. Its next operation can start at `free`, and all before are complete at `done`.
`cause` and `done_cause` are the paths to those two times. `starts`, `ends` and `paths` are of its latest operations.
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
    critical=i64, next_critical=i64, inner_cycles=i64, function=i64,
)  # fmt: skip
"""Of one site on one pipe of one kind of core. `split_bytes` move in short requests because they are not aligned, and
`crowded_requests` were held up by their turns at a line. `critical` is its time on the critical path. A site inside
a vector function has `inner_cycles` in the first block, and the site of that `function`."""
STEP = struct("Step", start=i64, end=i64, before=i32, cost=i32, users=i32, length=i32)
"""Work on a path; see `paths`. `cost` is an index of the costs."""
MAPPED = struct("Mapped", operand=i64, low=i64, high=i64)
"""The bytes of a local memory that one operand of a site spans. `operand` is the address of its name."""
LANDING = struct("Landing", address=i64, count=i64, moves=i64)
"""Where a site's copies put their data in the first block, and how often that changed."""

SETTINGS = struct(
    "Settings",
    cycle=f64, gm_read=f64, gm_write=f64, l2_byte=f64, port_byte=f64, hit=f64, miss=f64,
    turn=ArrayType(f64, len(CoreKind)), short_copy_cost=f64, short_request_cost=f64, full_request_bytes=f64,
    hit_latency=i64, miss_latency=i64, instruction_start=i64, cube_start=i64, issue=i64,
    scalar_access=i64, block_start=i64, is_950=i64, auto_sync=i64, l2_lines=i64, blocks=i64, slots=i64,
    first_core=i64, last_core=i64, traced_lanes=i64, span_room=i64, cell_bytes=ArrayType(i64, len(MAPPED_MEMORIES)),
    streams=array_pointer(STREAM), lanes=array_pointer(LANE), lines=array_pointer(LINE),
    evictions=array_pointer(u8, counted_by="l2_lines"), spans=array_pointer(SPAN, counted_by="span_room"),
    costs=array_pointer(COST), landings=array_pointer(LANDING), maps=array_pointer(ArrayType(u8, MAP_CELLS)),
    mapped=array_pointer(MAPPED), steps=array_pointer(STEP), sample=array_pointer(EVENT),
)  # fmt: skip
_PROGRESS = struct(
    "Progress",
    is_closed=i64, free_chunks=_TO_CHUNK, fresh_chunk=i64, chunks_end=i64, awake=_TO_LANE, running=_TO_LANE,
    next_block=i64, opened_slots=i64, heap_size=i64, gm_free=i64, l2_free=i64, turns_free=i64, link_free=i64,
    received=i64, dispatched=i64, parked=_TO_LANE, fills=i64, next_eviction=i64,
    end=i64, end_path=i32, span_count=i64, cut=i64, free_steps=i64, used_steps=i64, sample_count=i64,
    gm_busy=i64, l2_busy=i64,
    read_bytes=i64, written_bytes=i64, gm_read_bytes=i64, gm_written_bytes=i64, cube_time=i64, vector_time=i64,
    allocation_count=i64, allocations=ArrayType(i64, NUMBERED_ALLOCATIONS),
    cores_left=ArrayType(i64, MAX_SLOTS), slot_ends=ArrayType(i64, MAX_SLOTS), slot_paths=ArrayType(i32, MAX_SLOTS),
    heap=ArrayType(i64, ALL_LANES), buckets=ArrayType(_TO_TICKET, TICKET_BUCKETS),
)  # fmt: skip
MODEL = ir.StructType("Model", SETTINGS.fields + _PROGRESS.fields, opaque=True)
ModelRef = Annotated[Ref, MODEL]
StreamRef = Annotated[Ref, STREAM]
LaneRef = Annotated[Ref, LANE]
OperationRef = Annotated[Ref, OPERATION]

_CHUNK: StructType = struct("Chunk", next=_TO_CHUNK, unreleased=i64, successor=_TO_CHUNK)
"""`successor` is only a hint, for prefetching: the chunk that its stream took next."""
_NODE_BYTES = max(node.size for node in (OPERATION, TRANSFER, TICKET))
assert _CHUNK.size <= CHUNK_BYTES % _NODE_BYTES
_LANE_BITS = 11


def lane_at(model: Ref, index: Value | int) -> Ref:
    ir.assert_(lambda: (index >= 0) & (index < model.slots * CORES_PER_BLOCK * LANES), "the lane exists")
    return model.lanes[index]


def sibling(lane: Ref, pipe: Value | int) -> Ref:
    """The lane of another pipe of the same core."""
    return ir.pointee(ir.Items(LANE), host_address(lane))[pipe - (lane.index & LANES - 1)]


def stream_of(model: Ref, core: Value) -> Ref:
    ir.assert_(lambda: (core >= 0) & (core < model.blocks * CORES_PER_BLOCK), "the core belongs to the launch")
    return model.streams[core]


def cost_number(site: Value, kind: Value | int, pipe: Value | int) -> Value:
    return (site.to(i64) * len(CoreKind) + kind) * LANES + pipe


def cost_of(model: Ref, site: Value, kind: Value | int, pipe: Value | int) -> Ref:
    return model.costs[cost_number(site, kind, pipe)]


def cost_on(model: Ref, lane: Ref, operation: Ref) -> Ref:
    return cost_of(model, operation.site, lane.kind, lane.index & LANES - 1)


def _chunk_at(address: Value) -> Ref:
    return ir.pointee(_CHUNK, address)


def new_node(model: Ref, stream: Ref, type_: StructType) -> Ref:
    """Zeroed. A stream's nodes follow each other in chunks, which keeps them in the processor's cache."""
    with ir.if_((stream.next_node & CHUNK_BYTES - 1) == 0, unlikely=True):
        taken = ir.pointer_variable(model.free_chunks)
        with ir.if_(taken.get() != 0):
            model.free_chunks = taken.get().next
        with ir.else_():
            taken.set(_chunk_at(model.fresh_chunk))
            model.fresh_chunk += CHUNK_BYTES
            ir.assert_(lambda: model.fresh_chunk <= model.chunks_end, "the slab has room for another chunk")
        chunk = taken.get()
        with ir.if_(stream.next_node != 0):
            _chunk_at(stream.next_node - CHUNK_BYTES).successor = chunk
        ir.fill(Memory.HOST, host_address(chunk), 0, CHUNK_BYTES)
        chunk.unreleased = CHUNK_BYTES // _NODE_BYTES
        stream.next_node = host_address(chunk) + CHUNK_BYTES % _NODE_BYTES
    node = stream.next_node
    stream.next_node = node + _NODE_BYTES
    prefetch(host_address(model.free_chunks) + (node & CHUNK_BYTES - 1), for_writing=True)
    return ir.pointee(type_, node)


def prefetch_after(node: Ref) -> None:
    """The same place in the stream's next chunk, which left the cache while the other blocks caught up."""
    address = host_address(node)
    ahead = host_address(_chunk_at(address & -CHUNK_BYTES).successor) + (address & CHUNK_BYTES - 1)
    for offset in (-64, 0, 64):
        prefetch(ahead + offset, for_writing=True)


def _release(model: Ref, address: Value, count: Value | int) -> None:
    chunk = _chunk_at(address & -CHUNK_BYTES)
    ir.assert_(lambda: chunk.unreleased >= count, "a node is released only once")
    chunk.unreleased -= count
    with ir.if_(chunk.unreleased == 0):
        chunk.next, model.free_chunks = model.free_chunks, chunk


def release(model: Ref, node: Ref) -> None:
    _release(model, host_address(node), 1)


def release_unused(model: Ref, stream: Ref) -> None:
    """The rest of an ended stream's chunk."""
    unused = (-stream.next_node & CHUNK_BYTES - 1) // _NODE_BYTES
    with ir.if_(unused > 0):
        _release(model, stream.next_node, unused)


def append(first: Any, last: Any, node: Ref, link: str = "next") -> None:
    with ir.if_(first.get() == 0):
        first.set(node)
    with ir.else_():
        last.get().part(link).set(node)
    last.set(node)


def wake(model: Ref, lane: Ref) -> None:
    lane.blocked, lane.next_awake = Blocked.NO, model.awake
    model.awake = lane


def schedule(model: Ref, time: Value, lane: Value) -> None:
    """Put a lane on the heap of those that go on strictly in the order of time."""
    key, hole = time << _LANE_BITS | lane, ir.variable(model.heap_size)
    ir.assert_(lambda: model.heap_size < ALL_LANES, "the heap has room")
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
