"""Gives each operation its time.

A lane runs ahead on its own until it needs a ticket, its scalar unit or global memory. Only global memory and the
start of a block are taken in the order of time, and now and then a core that needs neither. When an operation has not
arrived yet, everything pauses and later resumes at that very point, so the result does not depend on how the events
were batched. Only a core that is stuck, waiting for another's signal, is parked while the rest go on.
"""

from __future__ import annotations

from jumar import ir
from jumar.chips import Pipe
from jumar.ir import Ref, Value, i64
from jumar.isa.machine import Channels
from jumar.sim.layout import CORES_PER_BLOCK
from jumar.timeline.engine import memory, paths, state
from jumar.timeline.engine.state import (
    AUTO_SYNCED_PIPES,
    LANES,
    LINK,
    Barrier,
    Blocked,
    LaneRef,
    ModelRef,
    lane_at,
    routine,
    sibling,
    stream_of,
    wake,
)
from jumar.timeline.rates import QUEUE_DEPTH

NO_SOURCE = -1
_SLOT_LANES = CORES_PER_BLOCK * LANES
_LONGEST_RUN = 4096
"""While one core runs ahead, the operations of the others pile up."""
_PAUSE, _GO_ON, _STOP = range(3)


def _result(code: int) -> Value:
    return ir.const(code, i64)


def _block(lane: Ref, reason: Blocked) -> None:
    lane.blocked = reason
    ir.return_(_result(_STOP))


def _trace(model: Ref, lane: Ref, operation: Ref, start: Value, end: Value, ticket: Ref | None = None) -> None:
    with ir.if_(lane.index < model.traced_lanes):
        with ir.if_(model.span_count < model.span_room):
            span = model.spans[model.span_count]
            model.span_count += 1
            span.start, span.end, span.lane, span.core = start, end, lane.index, lane.core
            span.site, span.nbytes, span.source = operation.site, lane.moved, NO_SOURCE
            if ticket is not None:
                span.source, span.source_time, span.source_site = ticket.source, ticket.time, ticket.site
        with ir.else_():
            model.cut = ir.minimum(model.cut, start)


def _work(model: Ref, lane: Ref, operation: Ref, start: Value, end: Value) -> None:
    """Latencies overlap, so only what extends past the earlier work counts as busy."""
    paths.extend(
        model, lane.part("cause"), state.cost_number(operation.site, lane.kind, lane.index & LANES - 1), start, end
    )
    paths.assign(model, lane.part("done_cause"), lane.cause)
    start = ir.maximum(start, lane.done)
    end = ir.maximum(start, end)
    cost = state.cost_on(model, lane, operation)
    cost.busy += end - start
    cost.count += 1
    cost.nbytes += lane.moved
    lane.busy += end - start
    lane.done = end
    _trace(model, lane, operation, start, end)
    lane.moved = 0


def _drained(lane: Ref) -> tuple[Value, Value]:
    """When all that a lane has begun is complete, and the path to that."""
    return ir.maximum(lane.free, lane.done), ir.select(lane.done > lane.free, lane.done_cause, lane.cause)


def _delay(model: Ref, lane: Ref, time: Value, path: Value) -> None:
    """The lane's next operation starts no sooner than this."""
    with ir.if_(time > lane.free):
        lane.free = time
        paths.assign(model, lane.part("cause"), path)


def _note_end(model: Ref, time: Value, path: Value) -> None:
    with ir.if_(time > model.end):
        model.end = time
        paths.assign(model, model.part("end_path"), path)


def _leave_ticket(model: Ref, ticket: Ref) -> None:
    ir.assert_(lambda: ticket.users > 0, "a ticket is left no more often than it is used")
    ticket.users -= 1
    with ir.if_(ticket.users == 0):
        paths.drop(model, ticket.cause)
        state.release(model, ticket)


def _is_of(ticket: Ref, family: Channels) -> Value:
    return ticket.channel >> 56 == family


def _post(model: Ref, lane: Ref, operation: Ref) -> None:
    ticket, source = operation.post, ir.variable(lane.index)
    time, path = map(ir.variable, _drained(lane))
    with ir.if_(_is_of(ticket, Channels.UNIT_FLAG)):
        # The fixpipe follows the last product fractal by fractal, and the next product follows the fixpipe.
        time.set(ir.maximum(lane.free - sibling(lane, Pipe.M).last_duration, 0))
    with ir.if_(_is_of(ticket, Channels.COLLECTIVE) & (ticket.fired == 0)):
        link, start = sibling(lane, LINK), ir.maximum(time.get(), model.link_free)
        model.link_free = start + ir.maximum(ticket.link_time, 0)
        paths.assign(model, link.part("cause"), path.get())
        with ir.if_(start > time.get()):
            paths.extend(
                model, link.part("cause"), state.cost_number(operation.site, lane.kind, LINK), time.get(), start
            )
        _work(model, link, operation, start, model.link_free)
        _note_end(model, model.link_free, link.cause)
        time.set(model.link_free)
        path.set(link.cause)
        source.set(link.index)
    with ir.if_(time.get() >= ticket.time):
        ticket.time, ticket.source, ticket.site = time.get(), source.get(), operation.site
        paths.assign(model, ticket.part("cause"), path.get())
    ticket.fired += 1
    with ir.if_(ticket.sleepers != 0):
        with ir.if_(ticket.fired >= ticket.sleepers.needed):
            with ir.while_(lambda: ticket.sleepers != 0):
                sleeper = ticket.sleepers
                ticket.sleepers = sleeper.next_awake
                wake(model, sleeper)
    _leave_ticket(model, ticket)


def _wait(model: Ref, lane: Ref, operation: Ref) -> None:
    ticket = operation.wait
    with ir.if_(ticket.fired < operation.needed):
        lane.needed, lane.next_awake = operation.needed, ticket.sleepers
        with ir.if_(ticket.sleepers != 0):
            lane.needed = ir.minimum(lane.needed, ticket.sleepers.needed)
        ticket.sleepers = lane
        _block(lane, Blocked.TICKET)
    idle = ir.maximum(lane.free, lane.done)
    state.cost_on(model, lane, operation).stall += ir.maximum(ticket.time - idle, 0)
    end = ir.maximum(lane.free, ticket.time)
    _trace(model, lane, operation, ir.minimum(idle, end), end, ticket)
    _delay(model, lane, ticket.time, ticket.cause)
    _leave_ticket(model, ticket)


@routine
def _complete(model: ModelRef, lane: LaneRef, latency: Value) -> None:
    """The lane's first operation, which began at `lane.start`, has had all that it needs by `lane.clock`."""
    operation = lane.first
    with ir.if_(operation.duration > 0):
        lane.free, lane.last_duration = ir.maximum(lane.clock, lane.start + operation.duration), operation.duration
        _work(model, lane, operation, lane.start, lane.free + latency)
    with ir.if_(operation.post != 0):
        _post(model, lane, operation)
    with ir.if_(operation.pipe != Pipe.S):
        slot, (end, path) = lane.started - 1 & QUEUE_DEPTH - 1, _drained(lane)
        lane.ends[slot] = end
        paths.assign(model, lane.paths.part(slot), path)
    paths.drop(model, operation.cause)
    lane.first = operation.next
    state.release(model, operation)


def _end_core(model: Ref, lane: Ref) -> None:
    slot = lane.index // _SLOT_LANES
    _note_end(model, lane.free, lane.cause)
    with ir.if_(lane.free > model.slot_ends[slot]):
        model.slot_ends[slot] = lane.free
        paths.assign(model, model.slot_paths.part(slot), lane.cause)
    model.cores_left[slot] -= 1
    with ir.if_(model.cores_left[slot] == 0):
        ended, restart = model.slot_ends[slot], state.cost_number(ir.const(0, i64), lane.kind, LINK)
        paths.extend(model, model.slot_paths.part(slot), restart, ended, ended + model.block_start)
        state.schedule(model, ended + model.block_start, slot * _SLOT_LANES + LINK)


def _hold_until(model: Ref, lane: Ref, operation: Ref, time: Value, path: Value) -> None:
    state.cost_on(model, lane, operation).stall += ir.maximum(time - lane.free, 0)
    _delay(model, lane, time, path)


def _completed(lane: Ref) -> Value:
    return lane.started - (lane.blocked == Blocked.MEMORY).to(i64)


def _wait_for_auto_sync(model: Ref, lane: Ref, operation: Ref) -> None:
    for slot, pipe in enumerate(AUTO_SYNCED_PIPES):
        with ir.if_(operation.distances[slot] != 0, unlikely=True):
            other = sibling(lane, pipe)
            awaited = other.issued - operation.distances[slot]
            with ir.if_(awaited >= _completed(other)):
                _block(lane, Blocked.PIPES)
            awaited &= QUEUE_DEPTH - 1
            _hold_until(model, lane, operation, other.ends[awaited], other.paths[awaited])


def _is_unknown(model: Ref, operation: Ref) -> Value:
    unknown = ir.variable(~operation.is_known)
    with ir.if_(operation.post != 0):
        ticket = operation.post
        unknown.set(unknown.get() | (_is_of(ticket, Channels.COLLECTIVE) & (ticket.link_time < 0)))
    return unknown.get() & (model.is_closed == 0)


@routine
def _execute(model: ModelRef, lane: LaneRef) -> Value:
    """Run the lane's first operation."""
    operation = lane.first
    with ir.if_(_is_unknown(model, operation)):
        ir.return_(_result(_PAUSE))
    _delay(model, lane, operation.issued, operation.cause)
    with ir.if_(operation.wait != 0):
        _wait(model, lane, operation)
    with ir.if_(operation.barrier == Barrier.OWN):
        _delay(model, lane, lane.done, lane.done_cause)
    lane.start = lane.clock = lane.starts[lane.started & QUEUE_DEPTH - 1] = lane.free
    lane.started += 1
    with ir.if_(operation.transfers != 0):
        state.schedule(model, lane.clock, lane.index)
        _block(lane, Blocked.MEMORY)
    _complete(model, lane, 0)
    return _result(_GO_ON)


def _dispatch(model: Ref, lane: Ref, stream: Ref, operation: Ref) -> None:
    """Hand an operation to its pipe, once that pipe's queue has room."""
    pipe = sibling(lane, operation.pipe.to(i64))
    with ir.if_(pipe.issued - pipe.started >= QUEUE_DEPTH + pipe.spare):
        _block(lane, Blocked.PIPES)
    with ir.if_(operation.pipe != Pipe.S):
        oldest = ir.minimum(pipe.issued - QUEUE_DEPTH, pipe.started - 1)
        path = ir.select(oldest < _completed(pipe), pipe.paths[oldest & QUEUE_DEPTH - 1], pipe.cause)
        _delay(model, lane, ir.select(oldest < 0, 0, pipe.starts[oldest & QUEUE_DEPTH - 1]), path)
    with ir.else_():
        _wait_for_auto_sync(model, lane, operation)
    with ir.if_(operation.barrier >= Barrier.ALL):
        with ir.loop(1, len(Pipe)) as index, ir.if_(sibling(lane, index).first != 0):
            _block(lane, Blocked.PIPES)
        with ir.loop(1, len(Pipe)) as index:
            _hold_until(model, lane, operation, *_drained(sibling(lane, index)))
    model.dispatched += 1
    lane.run_length += 1
    lane.free += operation.lead
    lane.busy += operation.lead
    state.cost_on(model, lane, operation).busy += operation.lead
    stream.first, operation.next, operation.issued = operation.next, 0, lane.free
    with ir.if_(operation.barrier == Barrier.FINISH):
        state.release(model, operation)
        _end_core(model, lane)
        _block(lane, Blocked.ENDED)
    paths.assign(model, operation.part("cause"), lane.cause)
    state.append(pipe.part("first"), pipe.part("last"), operation)
    pipe.issued += 1
    with ir.if_(pipe.blocked == Blocked.EMPTY):
        wake(model, pipe)


@routine
def _advance(model: ModelRef, lane: LaneRef) -> Value:
    with ir.while_():
        with ir.while_(lambda: lane.first != 0):
            outcome = _execute(model, lane)
            with ir.if_(outcome != _GO_ON):
                ir.return_(outcome)
        with ir.if_((lane.index & LANES - 1) != Pipe.S):
            _block(lane, Blocked.EMPTY)
        with ir.if_(lane.run_length >= _LONGEST_RUN, unlikely=True):
            state.schedule(model, lane.free, lane.index)
            _block(lane, Blocked.TURN)
        stream = stream_of(model, lane.core)
        with ir.if_(stream.first == 0):
            with ir.if_(model.is_closed != 0):
                _block(lane, Blocked.ENDED)
            ir.return_(_result(_PAUSE))
        operation = stream.first
        with ir.if_((stream.current == stream.first) & (model.is_closed == 0)):
            ir.return_(_result(_PAUSE))
        state.prefetch_after(stream.first)
        _dispatch(model, lane, stream, operation)
    return _result(_STOP)


def _start_block(model: Ref, slot: Value, time: Value) -> None:
    model.cores_left[slot] = model.last_core - model.first_core + 1
    with ir.loop(model.first_core, model.last_core + 1) as core, ir.loop(LANES) as pipe:
        index = slot * _SLOT_LANES + core * LANES + pipe
        lane = lane_at(model, index)
        lane.index, lane.core, lane.blocked = index, model.next_block * CORES_PER_BLOCK + core, Blocked.EMPTY
        lane.kind = core != 0
        with ir.if_(pipe == Pipe.S):
            lane.free, lane.run_length = time, 0
            paths.assign(model, lane.part("cause"), model.slot_paths[slot])
            wake(model, lane)
    model.next_block += 1


def _move_slice(model: Ref, lane: Ref) -> None:
    latency = memory.move_slice(model, lane)
    with ir.if_(lane.first.transfers != 0):
        state.schedule(model, lane.clock, lane.index)
    with ir.else_():
        _complete(model, lane, latency)
        wake(model, lane)


def _serve_earliest(model: Ref) -> None:
    time, index = state.earliest(model)
    lane = lane_at(model, index)
    with ir.if_((index & LANES - 1) == LINK):
        with ir.if_(model.next_block < model.blocks):
            _start_block(model, index // _SLOT_LANES, time)
    with ir.else_():
        sibling(lane, Pipe.S).run_length = 0
        with ir.if_(lane.blocked == Blocked.TURN):
            wake(model, lane)
        with ir.else_():
            _move_slice(model, lane)


def _deepen_queues(model: Ref) -> Value:
    """The simulator's queues are deeper than the model's, so a kernel that ran may need more room here."""
    found = ir.variable(False)
    with ir.loop(0, model.slots * _SLOT_LANES, LANES) as index:
        lane = lane_at(model, index)
        with ir.if_(lane.blocked == Blocked.PIPES):
            operation = stream_of(model, lane.core).first
            with ir.if_(operation.pipe != Pipe.S):
                sibling(lane, operation.pipe.to(i64)).spare += QUEUE_DEPTH
                wake(model, lane)
                found.set(True)
    return found.get()


def run(model: Ref) -> None:
    """Go on until an operation is missing, or the launch is over."""
    with ir.while_(lambda: model.opened_slots < model.slots):
        state.schedule(model, ir.const(0, i64), model.opened_slots * _SLOT_LANES + LINK)
        model.opened_slots += 1
    with ir.while_(lambda: model.parked != 0):
        parked = model.parked
        model.parked = parked.next_awake
        wake(model, parked)
    with ir.while_():
        with ir.if_(model.running != 0):
            lane = model.running
            with ir.if_(_advance(model, model.running) == _PAUSE):
                with ir.if_(~stream_of(model, lane.core).is_stuck):
                    ir.return_()
                lane.next_awake, model.parked = model.parked, lane
            scalar, model.running = sibling(lane, Pipe.S), 0
            with ir.if_((scalar.blocked == Blocked.PIPES) & (scalar.index != lane.index)):
                wake(model, scalar)
        with ir.if_(model.awake != 0):
            model.running = model.awake
            model.awake = model.awake.next_awake
            ir.continue_()
        with ir.if_(model.heap_size > 0):
            _serve_earliest(model)
            ir.continue_()
        with ir.if_(model.parked != 0):
            ir.break_()
        with ir.if_(~_deepen_queues(model)):
            ir.break_()
