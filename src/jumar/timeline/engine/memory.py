"""Global memory: a copy engine's requests, the L2 cache, and the bandwidths that all cores share.

A copy goes a slice at a time, and slices of all cores are served in the order of time. L2 starts empty, replaces its
oldest line, and writes a dirty one back when it does.
"""

from __future__ import annotations

from typing import NamedTuple

from jumar import ir
from jumar.ir import Ref, Value, f64, i64, u8, u32
from jumar.isa.footprint import Use
from jumar.sim.native.host import prefetch
from jumar.sim.registry import ID_SHIFT
from jumar.timeline.engine import state
from jumar.timeline.engine.state import (
    LANES,
    LINE_BYTES,
    LINE_ENTRIES,
)

SECTOR_BYTES = 128
FULL_COPY_BYTES = 16 << 10
"""From this size on, a copy reaches the best bandwidth."""
_SLICE_BYTES = 16 << 10
_WHOLE_LINE = 0b1111
_IN_FLIGHT = 0x80
"""As a line's sectors: it is on its way past L2, until the nanosecond in its stamp."""
_USED_TAG = 0x80
"""Set in every tag, so that an untouched entry matches no line."""
_LINE_SHIFT = LINE_BYTES.bit_length() - 1
_ENTRY_BITS = LINE_ENTRIES.bit_length() - 1
_SPREAD = int(LINE_ENTRIES * 0.6180339887)
"""Allocations start the golden ratio of the table apart, so that their lines seldom share an entry."""
_TALLY = ir.struct(
    "Tally", nbytes=i64, traffic=i64, hits=i64, misses=i64, crowded=i64, fetched=i64, written=i64,
    direct_bytes=i64, direct_requests=i64,
)  # fmt: skip
"""Of one slice. `fetched` and `written` reach global memory, and the `direct` ones among them go past L2."""


class _Piece(NamedTuple):
    """The part of a row that lies in one line. Unless the row is aligned, each sector is a request of its own."""

    line: Ref
    tag: Value
    sectors: Value
    is_aligned: Value


def _ordinal(model: Ref, address: Value) -> Value:
    """Allocations count in the order of first use, since their numbers depend on what the process did before."""
    number, ordinal = address >> ID_SHIFT, ir.variable(0, i64)
    room = state.NUMBERED_ALLOCATIONS
    with ir.while_(lambda: (ordinal.get() < model.allocation_count) & (model.allocations[ordinal.get()] != number)):
        ordinal.set(ordinal.get() + 1)
    with ir.if_((ordinal.get() == model.allocation_count) & (ordinal.get() < room)):
        model.allocations[ordinal.get()] = number
        model.allocation_count += 1
    return ir.select(ordinal.get() < room, ordinal.get(), room + number % room)


def _bytes_of(sectors: Value) -> Value:
    return ir.unary("popcount", sectors).to(i64) * SECTOR_BYTES


def _through_cache(model: Ref, tally: Ref, line: Ref, is_cached: Value, sectors: Value, use: Value) -> Value:
    """The sectors that had to be fetched."""
    with ir.if_(~is_cached):
        slot = model.evictions.part(model.next_eviction)
        tally.written += _bytes_of(slot.get())
        slot.set(0)
        line.stamp, line.sectors = model.fills, 0
        model.fills += 1
        model.next_eviction = ir.select(model.next_eviction + 1 == model.l2_lines, 0, model.next_eviction + 1)
    missing = ir.select(use == Use.WRITE, 0, sectors & ~line.sectors)
    fetched = ir.select(missing == 0, missing, _WHOLE_LINE & ~line.sectors)
    line.sectors |= sectors | fetched
    tally.fetched += _bytes_of(fetched)
    with ir.if_(use != Use.READ):
        position = model.next_eviction - (model.fills.to(u32) - line.stamp).to(i64)
        dirty = model.evictions.part(ir.select(position < 0, position + model.l2_lines, position))
        dirty.set(dirty.get() | sectors)
    return missing


def _is_crowded(model: Ref, lane: Ref, line: Ref, is_same: Value) -> Value:
    """Whether another core is fetching this line too, so that they take turns."""
    own, now = (lane.index // LANES).to(u8), (lane.clock // 1000).to(u32)
    meets = is_same & (line.sectors == _IN_FLIGHT) & (line.owner != own) & (line.stamp >= now)
    with ir.if_(meets):
        state.lane_at(model, line.owner.to(i64) * LANES + lane.index % LANES).is_crowded = True
    line.sectors, line.owner = _IN_FLIGHT, own
    line.stamp = now + (model.miss_latency.to(f64) + model.miss * (_SLICE_BYTES // SECTOR_BYTES)).to(u32) // 1000
    return meets | lane.is_crowded


def _line_of(model: Ref, ordinal: Value, address: Value) -> tuple[Ref, Value]:
    """Its entry in the table, and the tag that tells it from the other lines with that entry."""
    number = address >> _LINE_SHIFT
    line = model.lines[number + ordinal * _SPREAD & LINE_ENTRIES - 1]
    prefetch(ir.host_address(line) + 128)
    return line, (ordinal + (number >> _ENTRY_BITS) * state.NUMBERED_ALLOCATIONS).to(u8) | _USED_TAG


def _sectors_of(first: Value, nbytes: Value) -> Value:
    last = first + nbytes - 1
    return ((ir.const(2, i64) << last // SECTOR_BYTES) - (ir.const(1, i64) << first // SECTOR_BYTES)).to(u8)


def _request(model: Ref, lane: Ref, tally: Ref, transfer: Ref, piece: _Piece) -> None:
    line, use, nbytes = piece.line, transfer.use, _bytes_of(piece.sectors)
    is_same, age = line.tag == piece.tag, (model.fills.to(u32) - line.stamp).to(i64)
    is_cached = is_same & (line.sectors != _IN_FLIGHT) & (age <= model.l2_lines)
    requests = ir.select(piece.is_aligned, 1, nbytes // SECTOR_BYTES)
    line.tag = piece.tag
    tally.traffic += nbytes
    with ir.if_(transfer.past_l2 & ~is_cached):
        tally.fetched += ir.select(use == Use.WRITE, 0, nbytes)
        tally.written += ir.select(use == Use.READ, 0, nbytes)
        tally.crowded += ir.select(_is_crowded(model, lane, line, is_same), requests, 0)
        tally.misses += requests
        tally.direct_bytes += nbytes
        tally.direct_requests += requests
    with ir.else_():
        missing = _through_cache(model, tally, line, is_cached, piece.sectors, use)
        misses = ir.minimum(requests, ir.unary("popcount", missing).to(i64))
        tally.misses += misses
        tally.hits += requests - misses


def _walk(model: Ref, lane: Ref, tally: Ref, transfer: Ref, cost: Ref) -> Value:
    """Go on through the rows of the innermost dimension while the slice lasts. Tells whether the transfer is over."""
    counts, strides = [transfer.counts[d].to(i64) for d in range(3)], [transfer.strides[d] for d in range(3)]
    outer, ordinal, before = transfer.row // counts[2], _ordinal(model, transfer.address), tally.nbytes
    origin = (transfer.address & (1 << ID_SHIFT) - 1) + outer // counts[1] * strides[0] + outer % counts[1] * strides[1]
    origin -= outer * counts[2] * strides[2]
    row, offset, stop = ir.variable(transfer.row), ir.variable(transfer.offset), (outer + 1) * counts[2]
    split, run = ir.variable(0, i64), transfer.run
    with ir.while_(lambda: (row.get() < stop) & (tally.traffic < _SLICE_BYTES)):
        start = origin + row.get() * strides[2]
        address, is_aligned = start + offset.get(), (start & SECTOR_BYTES - 1) == 0
        first = address & LINE_BYTES - 1
        nbytes = ir.minimum(run - offset.get(), LINE_BYTES - first)
        piece = _Piece(*_line_of(model, ordinal, address), _sectors_of(first, nbytes), is_aligned)
        _request(model, lane, tally, transfer, piece)
        tally.nbytes += nbytes
        split.set(split.get() + ir.select(is_aligned | (run <= SECTOR_BYTES), 0, nbytes))
        is_row_done = offset.get() + nbytes == run
        offset.set(ir.select(is_row_done, 0, offset.get() + nbytes))
        row.set(row.get() + is_row_done.to(i64))
    transfer.row, transfer.offset = row.get(), offset.get()
    cost.split_bytes += split.get()
    model.read_bytes += ir.select(transfer.use == Use.READ, tally.nbytes - before, 0)
    model.written_bytes += ir.select(transfer.use == Use.READ, 0, tally.nbytes - before)
    return row.get() == counts[0] * counts[1] * counts[2]


def _served(free: Ref, start: Value, duration: Value) -> Value:
    """When a shared resource has done this too."""
    with ir.if_(duration > 0):
        free.set(ir.maximum(free.get(), start) + duration.to(i64))
    return ir.select(duration > 0, free.get(), start)


def _gm_time(model: Ref, tally: Ref, copy_bytes: Value) -> Value:
    """Global memory is at its best for a long copy in full requests.

    L2 asks for whole lines however short the rows are, so only what goes past it can be short of a full request.
    """
    length = copy_bytes.to(f64) / FULL_COPY_BYTES
    request_bytes = tally.direct_bytes.to(f64) / ir.maximum(tally.direct_requests, 1).to(f64)
    shortfall = ir.select(tally.direct_requests > 0, 1 - request_bytes / model.full_request_bytes, 0.0)
    extra = ir.maximum(ir.maximum((1 - length) * model.short_copy_cost, shortfall * model.short_request_cost), 0)
    return (tally.fetched.to(f64) * model.gm_read + tally.written.to(f64) * model.gm_write) * (1 + extra)


def move_slice(model: Ref, lane: Ref) -> Value:
    """Advance `lane.clock` over the next slice of its operation's transfers, and give the latency of its data."""
    operation, tally = lane.first, ir.declare(_TALLY)
    cost = state.cost_on(model, lane, operation)
    with ir.while_(lambda: (operation.transfers != 0) & (tally.traffic < _SLICE_BYTES)):
        transfer = operation.transfers
        with ir.if_(_walk(model, lane, tally, transfer, cost)):
            operation.transfers = transfer.next
            state.release(model, transfer)
    lane.is_crowded = False
    lane.moved += tally.nbytes
    start, traffic = lane.clock, tally.traffic.to(f64)
    requests = tally.hits.to(f64) * model.hit + tally.misses.to(f64) * model.miss
    own_pace = start + ir.maximum(requests, traffic * model.port_byte).to(i64)
    copy_bytes = ir.select(operation.transfers == 0, lane.moved, FULL_COPY_BYTES)
    through_l2 = _served(model.part("l2_free"), start, traffic * model.l2_byte)
    gm_time = _gm_time(model, tally, copy_bytes)
    through_gm = _served(model.part("gm_free"), start, gm_time)
    model.gm_busy += gm_time.to(i64)
    model.l2_busy += (traffic * model.l2_byte).to(i64)
    after_turns = _served(model.part("turns_free"), start, tally.crowded.to(f64) * model.turn[lane.kind])
    unhindered = ir.maximum(own_pace, ir.maximum(through_l2, through_gm))
    lane.clock = ir.maximum(unhindered, after_turns)
    model.gm_read_bytes += tally.fetched
    model.gm_written_bytes += tally.written
    cost.requests += tally.hits + tally.misses
    cost.crowded_requests += ir.select(after_turns > unhindered, tally.crowded, 0)
    return ir.select(tally.misses > 0, model.miss_latency, model.hit_latency)
