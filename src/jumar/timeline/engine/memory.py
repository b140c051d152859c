"""Global memory: a copy engine's requests, the L2 cache, and the two bandwidths that all cores share.

A copy goes a slice at a time, and slices of all cores are served in the order of time. L2 starts empty, replaces its
oldest line, and writes a dirty one back when it does.
"""

from __future__ import annotations

from jumar import ir
from jumar.chips import CoreKind
from jumar.ir import Ref, Value, f64, i64, u8, u32
from jumar.isa.footprint import Use
from jumar.sim.registry import ID_SHIFT
from jumar.sim.runtime import prefetch
from jumar.timeline.engine import state
from jumar.timeline.engine.state import LANES, LINE, LINE_BYTES, LINE_ENTRIES, OPERATION, TRANSFER, entry

SECTOR_BYTES = 128
FULL_COPY_BYTES = 16 << 10
"""From this size on, a copy reaches the best bandwidth."""
_SLICE_BYTES = 16 << 10
_WHOLE_LINE = 0b1111
_IN_FLIGHT = 0x80
"""As a line's sectors: it is on its way past L2, until the nanosecond in its stamp."""
_SPREAD = int(LINE_ENTRIES * 0.6180339887)
_TALLY = ir.struct("Tally", nbytes=i64, traffic=i64, hits=i64, misses=i64, crowded=i64, fetched=i64, written=i64)


def _ordinal(model: Ref, address: Value) -> Value:
    """Allocations count in the order of first use, since their numbers depend on what the process did before."""
    number, ordinal = address >> ID_SHIFT, ir.variable(0, i64)
    room = model.allocations.type.length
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
        slot = entry(u8, model.evictions, model.next_eviction)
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
        dirty = entry(u8, model.evictions, ir.select(position < 0, position + model.l2_lines, position))
        dirty.set(dirty.get() | sectors)
    return missing


def _is_crowded(model: Ref, lane: Ref, line: Ref, is_same: Value) -> Value:
    """Whether another core is fetching this line too. Each then slows the other."""
    own, now = (lane.index // LANES).to(u8), (lane.clock // 1000).to(u32)
    meets = is_same & (line.sectors == _IN_FLIGHT) & (line.owner != own) & (line.stamp >= now)
    with ir.if_(meets):
        state.lane_at(model, line.owner.to(i64) * LANES + lane.index % LANES).is_crowded = True
    line.sectors, line.owner = _IN_FLIGHT, own
    line.stamp = now + (model.latency.to(f64) + model.crowded * (_SLICE_BYTES // SECTOR_BYTES)).to(u32) // 1000
    return meets | lane.is_crowded


def _request(
    model: Ref, lane: Ref, tally: Ref, transfer: Ref, key: tuple[Value, Value], span: tuple[Value, ...]
) -> None:
    """The bytes from `first` to `last` of one line. Unless they are aligned, each sector is a request of its own."""
    (index, tag), (first, last, is_aligned) = key, span
    line = entry(LINE, model.lines, index)
    prefetch(state.pointer(line) + 128)
    sectors = ((ir.const(2, i64) << last // SECTOR_BYTES) - (ir.const(1, i64) << first // SECTOR_BYTES)).to(u8)
    is_same, nbytes, use = line.tag == tag, _bytes_of(sectors), transfer.use
    age = (model.fills.to(u32) - line.stamp).to(i64)
    is_cached = is_same & (line.sectors != _IN_FLIGHT) & (age <= model.l2_lines)
    requests, slow = ir.select(is_aligned, 1, nbytes // SECTOR_BYTES), ir.variable(0, i64)
    line.tag = tag
    tally.traffic += nbytes
    with ir.if_(transfer.past_l2 & ~is_cached):
        tally.fetched += ir.select(use == Use.WRITE, 0, nbytes)
        tally.written += ir.select(use == Use.READ, 0, nbytes)
        crowded = _is_crowded(model, lane, line, is_same)
        tally.crowded += ir.select(crowded, requests, 0)
        tally.misses += ir.select(crowded, 0, requests)
    with ir.else_():
        slow.set(ir.minimum(requests, _bytes_of(_through_cache(model, tally, line, is_cached, sectors, use)) >> 7))
        tally.misses += slow.get()
        tally.hits += requests - slow.get()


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
        first, number = address & LINE_BYTES - 1, address >> 9
        nbytes = ir.minimum(run - offset.get(), LINE_BYTES - first)
        key = number + ordinal * _SPREAD & LINE_ENTRIES - 1, (ordinal + (number >> 23) * 64).to(u8) | 0x80
        _request(model, lane, tally, transfer, key, (first, first + nbytes - 1, is_aligned))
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


def move_slice(model: Ref, lane: Ref) -> None:
    """Advance `lane.clock` over the next slice of its operation's transfers."""
    operation, tally = Ref(OPERATION, lane.first), ir.declare(_TALLY)
    cost = state.cost_on(model, lane, operation)
    with ir.while_(lambda: (operation.transfers != 0) & (tally.traffic < _SLICE_BYTES)):
        transfer = Ref(TRANSFER, operation.transfers)
        with ir.if_(_walk(model, lane, tally, transfer, cost)):
            operation.transfers = transfer.next
            state.release(model, transfer)
    lane.is_crowded = False
    is_cube = lane.kind == CoreKind.AIC
    requests = tally.hits.to(f64) * model.hit + tally.misses.to(f64) * model.miss
    requests *= ir.select(is_cube, 1.0, model.vector_request_cost)
    requests += tally.crowded.to(f64) * ir.select(is_cube, model.crowded, model.vector_crowded)
    start, traffic = lane.clock, tally.traffic.to(f64)
    own_pace = start + ir.maximum(requests, traffic * model.port_byte).to(i64)
    outside = tally.fetched.to(f64) * model.gm_read + tally.written.to(f64) * model.gm_write
    shortfall = ir.select(operation.transfers == 0, ir.maximum(FULL_COPY_BYTES - lane.moved - tally.nbytes, 0), 0)
    outside *= 1 + shortfall.to(f64) * (model.short_copy_cost / FULL_COPY_BYTES)
    shared = (
        _served(model.part("l2_free"), start, traffic * model.l2_byte),
        _served(model.part("gm_free"), start, outside),
    )
    lane.clock = ir.maximum(own_pace, ir.maximum(*shared))
    lane.moved += tally.nbytes
    model.gm_read_bytes += tally.fetched
    model.gm_written_bytes += tally.written
    cost.requests += tally.hits + tally.misses + tally.crowded
    cost.crowded_requests += tally.crowded
