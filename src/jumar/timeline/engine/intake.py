"""Turns events into one list of operations per core, which no longer depends on how the host ran the blocks."""

from __future__ import annotations

from typing import Annotated

from jumar import ir
from jumar.chips import CoreKind, Pipe
from jumar.ir import Memory, Ref, Value, f64, i32, i64, u8, u64
from jumar.isa.footprint import Use
from jumar.isa.machine import STICKY
from jumar.isa.records import Trait
from jumar.sim.events import ALL_PIPES, DIMS, EventRef, Kind
from jumar.sim.layout import CORES_PER_BLOCK
from jumar.sim.native.host import prefetch
from jumar.sim.native.runtime import INSTRUCTION_TICKS
from jumar.timeline.engine import auto_sync, banks, first_block, state
from jumar.timeline.engine.state import (
    OPERATION,
    TICKET,
    TRANSFER,
    Barrier,
    ModelRef,
    OperationRef,
    StreamRef,
    routine,
    stream_of,
)

LINK_EVENT = 255
"""A kind of event of the timeline's own: the collective with this ticket holds the link for `nbytes` picoseconds."""
_CACHE_LINE_SHIFT = 6
_MIXER = 0x9E3779B97F4A7C15


def _bucket(model: Ref, channel: Value, number: Value) -> Ref:
    mixed = ((channel.to(u64) ^ channel.to(u64) >> 29) * _MIXER + number.to(u64)) * _MIXER
    return model.buckets.part((mixed >> 40).to(i64) & state.TICKET_BUCKETS - 1)


@routine
def _link_to_ticket(model: ModelRef, channel: Value, number: Value) -> Annotated[Ref, ir.pointer(TICKET)]:
    """The place that points to an open ticket. It holds null if there is none."""
    link = ir.pointer_variable(_bucket(model, channel, number))
    with ir.while_(lambda: link.get().get() != 0):
        ticket = link.get().get()
        with ir.if_((ticket.channel == channel) & (ticket.number == number)):
            ir.break_()
        link.set(ticket.part("next"))
    return link.get()


def _signal(model: Ref, stream: Ref, operation: Ref, event: Ref) -> None:
    link = _link_to_ticket(model, event.address, event.host)
    with ir.if_(link.get() == 0):
        new = state.new_node(model, stream, TICKET)
        new.channel, new.number, new.users, new.link_time = event.address, event.host, 1, -1
        new.waits_left = ir.select(event.nbytes == STICKY, -1, event.nbytes)
        link.set(new)
    ticket = link.get()
    ticket.seen += 1
    ticket.users += 1
    operation.post = ticket


def _acquire(model: Ref, operation: Ref, event: Ref) -> None:
    link = _link_to_ticket(model, event.address, event.host)
    with ir.if_(link.get() != 0):
        ticket = link.get()
        operation.wait, operation.needed = ticket, ticket.seen
        ticket.waits_left -= ticket.waits_left > 0
        with ir.if_(ticket.waits_left == 0):
            link.set(ticket.next)
        with ir.else_():
            ticket.users += 1


@routine
def _new_operation(model: ModelRef, stream: StreamRef, event: EventRef) -> OperationRef:
    """A new operation, at the end of the scalar unit's program."""
    operation = state.new_node(model, stream, OPERATION)
    operation.pipe, operation.site, operation.lead = event.pipe, event.site, (stream.turns + 1) * model.issue
    stream.turns, operation.ordinal = 0, stream.issued[event.pipe]
    stream.issued[event.pipe] += 1
    model.received += 1
    state.append(stream.part("first"), stream.part("last"), operation)
    return operation


def _count_turns(stream: Ref, event: Ref, own_ticks: int) -> None:
    """The loop iterations since the last instruction."""
    stream.turns += ir.maximum(event.work - stream.work - own_ticks, 0)
    stream.work = event.work


def _begin(model: Ref, stream: Ref, event: Ref) -> None:
    _count_turns(stream, event, INSTRUCTION_TICKS)
    waiting, stream.current = stream.first_deferred.part(event.pipe), 0
    with ir.while_(lambda: (waiting.get() != 0) & (stream.current == 0)):
        deferred = waiting.get()
        waiting.set(deferred.next_deferred)
        # One that is meant for the other kind of core leaves the queue without an event.
        deferred.is_known = (event.use == 0) | (deferred.site != event.site)
        stream.current = ir.select_pointer(~deferred.is_known, deferred, 0)
    with ir.if_(stream.current == 0):
        stream.current = _new_operation(model, stream, event)
    stream.operand_count, stream.misses, stream.traits = 0, 0, event.flags


def _has(stream: Ref, trait: Trait) -> Value:
    """Of the instruction that the core's events are describing."""
    return (stream.traits & trait) != 0


def _transfer(model: Ref, stream: Ref, operation: Ref, event: Ref) -> None:
    is_one_run = (event.counts[0] == 1) & (event.counts[1] == 1) & (event.counts[2] == 1)
    with ir.scope() as done:
        with ir.if_((operation.transfers != 0) & is_one_run):
            last = stream.last_transfer
            offset = event.address - last.address
            with ir.if_((last.use == event.use) & (last.counts[2] == 1) & (offset >= 0) & (offset <= last.run)):
                last.run = ir.maximum(last.run, offset + event.nbytes)
                ir.leave(done)
        transfer = state.new_node(model, stream, TRANSFER)
        transfer.address, transfer.run, transfer.use = event.address, event.nbytes, event.use
        transfer.past_l2 = (event.mask[0] & ir.select(event.use == Use.READ, ir.const(Use.READ, u64), Use.WRITE)) != 0
        transfer.counts, transfer.strides = event.counts, event.strides
        with ir.loop(DIMS), ir.if_((transfer.counts[2] == 1) | (transfer.strides[2] == transfer.run)):
            transfer.run *= transfer.counts[2]
            for table, unused in ((transfer.counts, 1), (transfer.strides, 0)):
                table[2], table[1], table[0] = table[1], table[0], unused
        state.append(operation.part("transfers"), stream.part("last_transfer"), transfer)


def _scalar_access(stream: Ref, event: Ref) -> None:
    line = event.address >> _CACHE_LINE_SHIFT
    kept = stream.cached_lines.part((line.to(u64) * _MIXER >> 60).to(i64))
    stream.misses += (event.memory == Memory.GM) & ((kept.get() != line) | _has(stream, Trait.UNCACHED))
    with ir.if_(event.memory == Memory.GM):
        kept.set(line)
    stream.operand_count = 1


def _access(model: Ref, stream: Ref, operation: Ref, event: Ref) -> None:
    is_synced = (model.auto_sync != 0) & (event.memory == Memory.UB)
    with ir.if_(operation.pipe == Pipe.S):
        _scalar_access(stream, event)
        with ir.if_(is_synced & _has(stream, Trait.AUTO_SYNCED)):
            auto_sync.wait_for_conflicts(model, stream, operation, event)
    with ir.else_():
        with ir.if_(is_synced & ~_has(stream, Trait.REGISTER_ACCESSES)):
            auto_sync.note_range(stream, operation, event.use, *first_block.range_of(event))
        with ir.if_(event.memory == Memory.GM):
            _transfer(model, stream, operation, event)
        with ir.if_(_has(stream, Trait.ELEMENTWISE)):
            banks.note_operand(stream, event)
        with ir.if_(_has(stream, Trait.REGISTER_ACCESSES)):
            banks.note_register(stream, event)
    with ir.if_((event.core < CORES_PER_BLOCK) & (event.memory != Memory.GM)):
        first_block.mark(model, event)


def _restart_time(model: Ref, event: Ref) -> Value:
    """The vendor gives no cost for a barrier in a register function, so each is taken to be a new start."""
    return event.counts[0].to(i64) * model.instruction_start


def _retire(model: Ref, stream: Ref, operation: Ref, event: Ref) -> None:
    thousandths = ir.maximum(event.address, ir.maximum(event.host, event.nbytes))
    duration = ir.variable((thousandths.to(f64) * model.cycle * 0.001).to(i64))
    with ir.if_((operation.pipe == Pipe.V) & (duration.get() > 0)):
        model.vector_time += duration.get()
        with ir.if_(_has(stream, Trait.REGISTER_ACCESSES)):
            # Most of a vector function's accesses have no event, so it is taken to write all of UB.
            auto_sync.note_range(stream, operation, Use.UPDATE, 0, i32.max)
            duration.set(duration.get() + _restart_time(model, event))
        lost = state.cost_of(model, operation.site, CoreKind.AIV, Pipe.V).part("conflict")
        with ir.if_(_has(stream, Trait.ELEMENTWISE)):
            duration.set(banks.with_conflicts(model, stream, duration.get(), lost))
        strided, stream.conflict_cycles = (stream.conflict_cycles.to(f64) * model.cycle).to(i64), 0
        lost.set(lost.get() + strided)
        duration.set(duration.get() + strided + model.instruction_start)
    with ir.if_((operation.pipe == Pipe.M) & (duration.get() > 0)):
        model.cube_time += duration.get()
        duration.set(duration.get() + model.cube_start)
    with ir.if_((operation.pipe == Pipe.S) & (stream.operand_count > 0)):
        duration.set(model.scalar_access + stream.misses * model.miss_latency)
    with ir.if_(operation.transfers != 0):
        duration.set(ir.maximum(duration.get(), model.instruction_start))
    operation.duration, operation.is_known = duration.get(), True
    stream.current, stream.work = 0, event.work


def _order(model: Ref, stream: Ref, event: Ref) -> None:
    """The host's handlers signal and acquire outside any instruction."""
    operation = ir.pointer_variable(stream.current)
    with ir.if_(operation.get() == 0):
        alone = _new_operation(model, stream, event)
        alone.is_known = True
        operation.set(alone)
    with ir.if_(event.kind == Kind.SIGNAL):
        _signal(model, stream, operation.get(), event)
    with ir.else_():
        _acquire(model, operation.get(), event)


def take_in(model: Ref, events: Ref, count: Value) -> None:
    with ir.loop(count) as index:
        event = events[index]
        prefetch(ir.host_address(events[index + 16]))
        stream, kind = stream_of(model, event.core), event.kind
        operation = stream.current
        with ir.if_((event.core < CORES_PER_BLOCK) & (model.sample_count < state.SAMPLE_EVENTS)):
            first_block.keep(model, event, _has(stream, Trait.REGISTER_ACCESSES).to(i64))
        with ir.if_((kind == Kind.ACCESS) & (stream.current != 0)):
            _access(model, stream, operation, event)
            ir.continue_()
        with ir.if_(kind == Kind.ISSUE):
            _begin(model, stream, event)
            ir.continue_()
        with ir.if_((kind == Kind.RETIRE) & (stream.current != 0)):
            _retire(model, stream, operation, event)
            ir.continue_()
        with ir.if_((kind == Kind.SIGNAL) | (kind == Kind.ACQUIRE)):
            _order(model, stream, event)
        with ir.if_(kind == Kind.DEFER):
            _count_turns(stream, event, 0)
            queue = stream.first_deferred.part(event.pipe), stream.last_deferred.part(event.pipe)
            state.append(*queue, _new_operation(model, stream, event), "next_deferred")
        with ir.if_((kind == Kind.BARRIER) & (stream.current != 0)):
            operation.barrier = ir.select(event.address == ALL_PIPES, ir.const(Barrier.ALL, u8), Barrier.OWN)
        with ir.if_(kind == Kind.FINISH):
            _count_turns(stream, event, 0)
            last = _new_operation(model, stream, event)
            last.pipe, last.barrier, last.is_known = Pipe.S, Barrier.FINISH, True
            state.release_unused(model, stream)
        with ir.if_((kind == Kind.SPENT) & (stream.current != 0)):
            cost = state.cost_of(model, event.site, CoreKind.AIV, Pipe.V)
            restarts = (_restart_time(model, event).to(f64) * 1000.0 / model.cycle).to(i64)
            cost.inner_cycles, cost.function = cost.inner_cycles + event.address + restarts, operation.site
        with ir.if_(kind == LINK_EVENT):
            ticket = _link_to_ticket(model, event.address, event.host).get()
            with ir.if_(ticket != 0):
                ticket.link_time = event.nbytes
