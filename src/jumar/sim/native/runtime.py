"""The native routines that every kernel shares: suspension, stalled pipes, and the slow side of each check."""

from __future__ import annotations

from collections.abc import Callable

from jumar import ir
from jumar.chips import Pipe
from jumar.ir import Memory, Ref, Value, i64
from jumar.isa.machine import POISON
from jumar.sim import layout, registry
from jumar.sim.layout import CoreRef, State
from jumar.sim.native import access_log, addressing, fibers, memory_locks, streaming
from jumar.sim.native.host import lock, unlock
from jumar.sim.native.routines import Bool, Library

HOST = Memory.HOST
TIME_SLICE = 1 << 15
"""Ticks for which a core keeps its thread. A loop iteration is one tick."""
INSTRUCTION_TICKS = 32
_ENTRY_WORDS = 3
"""Before a queued instruction's operands: its routine, its site and their count."""
_POISON_STEP = 2048

RUNTIME = Library("runtime", is_hot=False, needs=(addressing.BOUNCING, streaming.STREAMING))


def suspend(core: Ref, state: State) -> None:
    core.state, core.open_count = state, 0
    fibers.switch(core.part("stack_pointer"), core.scheduler, core)


@RUNTIME.routine
def preempt(core: CoreRef, may_drain: Value) -> None:
    suspend(core, State.RUNNABLE)
    core.deadline = core.work + TIME_SLICE
    with ir.if_((may_drain != 0) & (core.pipe == Pipe.S)):
        drain(core)


@RUNTIME.routine
def fault(core: CoreRef, message: Value) -> None:
    """The values are already in the core's note. The core is never resumed."""
    core.note.message, core.note.site = message, core.site
    access_log.settle_singly(core)
    suspend(core, State.FAULTED)


@RUNTIME.routine
def report(core: CoreRef, message: Value) -> None:
    """The values are already in the core's note. While the table of notes is full, Python empties it."""
    note = core.note
    note.message, note.site, note.core = message, core.site, core.id
    with ir.while_(lambda: ~_keep(core.launch, note)):
        # Python only gets its turn once every thread has come back, so none may be left waiting for the lock.
        had_lock = core.has_memory_lock
        with ir.if_(had_lock):
            memory_locks.release(core)
        suspend(core, State.REPORTING)
        with ir.if_(had_lock):
            memory_locks.take_again(core)


def _keep(launch: Ref, note: Ref) -> Value:
    """One note per site and message: the lowest core's first, whichever thread got there. Tells whether it fitted."""
    lock(launch.part("note_lock"))
    index = ir.variable(0, i64)
    with ir.while_(lambda: index.get() < launch.note_count):
        other = launch.notes[index.get()]
        with ir.if_((other.message == note.message) & (other.site == note.site)):
            ir.break_()
        index.set(index.get() + 1)
    kept, is_new = launch.notes[index.get()], index.get() == launch.note_count
    fits = index.get() < layout.MAX_NOTES
    with ir.if_(fits):
        count = ir.select(is_new, 0, kept.count) + 1
        with ir.if_(is_new | (note.core < kept.core)):
            kept.set(note)
        kept.count = count
        launch.note_count += is_new
    unlock(launch.part("note_lock"))
    return fits


@RUNTIME.routine
def reach_local(core: CoreRef, message: Value, window: Value, capacity: Value, legal: Value) -> None:
    """An access passed the watermark. Memory is poisoned as it is first reached, so a small kernel starts at once."""
    high = core.note.values[2]
    with ir.if_((legal == 0) | (high > capacity)):
        fault(core, message)
    watermark = layout.watermark_of(window)
    old, new = watermark.get(), ir.minimum((high + _POISON_STEP - 1) & -_POISON_STEP, capacity)
    ir.fill(HOST, window + old, POISON, new - old)
    with ir.if_(core.launch.arena_stride > layout.ARENA_BYTES):
        ir.fill(HOST, window + old + layout.ARENA_BYTES, registry.UNWRITTEN, new - old)
        layout.mark_summary(core.arena, window + old, window + new)
    watermark.set(new)


@RUNTIME.routine
def reach_global(core: CoreRef, message: Value, writing: Value, aligned: Value) -> None:
    """An access left its allocation: the card tolerates a little, past the end."""
    address, low, high = (core.note.values[index] for index in range(3))
    allocation = addressing.allocation_at(core, address)
    refused = (writing != 0) & ((allocation.flags & layout.READ_ONLY) != 0)
    wild = (allocation.host == 0) | (low < 0) | (high > allocation.nbytes + layout.OVERRUN_TOLERANCE)
    with ir.if_(refused | wild | (aligned == 0)):
        fault(core, message)
    report(core, message)


def _run(core: Ref, routine: Value, operands: Value) -> Value:
    return ir.invoke(routine, ir.address_of(core), operands, returns=ir.bool_)


@RUNTIME.routine
def drain(core: CoreRef) -> None:
    """Run what the stalled pipes can now run, until none gets further."""
    site, moved = core.site, ir.variable(True)
    with ir.while_(lambda: moved.get() & (core.stalled != 0)):
        moved.set(False)
        with ir.loop(1, len(Pipe)) as pipe:
            queue, words = core.queues[pipe], core.queued[pipe]
            with ir.while_(lambda: queue.head < queue.tail):
                head = queue.head
                core.site, core.deferred = words[head + 1], 1
                with ir.if_(~_run(core, words[head], ir.address_of(words.part(head + _ENTRY_WORDS)))):
                    ir.break_()
                queue.head = head + _ENTRY_WORDS + words[head + 2]
                moved.set(True)
            with ir.if_(queue.head == queue.tail):
                queue.head = queue.tail = 0
                core.stalled &= ~(ir.const(1, i64) << pipe)
    core.site, core.deferred = site, 0


def _wait_until(core: Ref, done: Callable[[], Value]) -> None:
    with ir.while_():
        drain(core)
        with ir.if_(done()):
            ir.break_()
        suspend(core, State.WAITING)
    core.waits[Pipe.S].message = 0
    core.attempts += 1


@RUNTIME.routine
def settle(core: CoreRef, pipes: Value) -> None:
    """Hold the scalar unit until these pipes, one bit each, have nothing queued."""
    core.attempts += 1
    core.waits[Pipe.S].message = 0
    _wait_until(core, lambda: (core.stalled & pipes) == 0)


@RUNTIME.routine
def issue(core: CoreRef, pipe: Value, routine: Value, operands: Value, count: Value) -> Bool:
    """The unusual path of an instruction: it has to wait, or some pipe does. Tells whether it was queued."""
    core.attempts += 1
    queue, words, queued = core.queues[pipe], core.queued[pipe], ir.variable(False)
    with ir.if_(pipe == Pipe.S):
        _wait_until(core, lambda: _run(core, routine, operands))
    with ir.else_():
        with ir.if_(queue.tail == 0):
            queued.set(~_run(core, routine, operands))
        with ir.else_():
            queued.set(True)
    with ir.if_(queued.get()):
        size = count + _ENTRY_WORDS
        with ir.if_(queue.tail + size >= layout.QUEUE_WORDS, unlikely=True):
            core.waits[Pipe.S].message = 0
            _wait_until(core, lambda: queue.tail - queue.head + size < layout.QUEUE_WORDS)
            start = ir.address_of(words)
            ir.copy(HOST, start, HOST, start + queue.head * 8, (queue.tail - queue.head) * 8)
            queue.tail, queue.head = queue.tail - queue.head, 0
        tail = queue.tail
        ir.assert_(lambda: tail + size <= layout.QUEUE_WORDS, "an instruction fits in its pipe's queue")
        words[tail], words[tail + 1], words[tail + 2] = routine, core.site, count
        ir.copy(HOST, ir.address_of(words.part(tail + _ENTRY_WORDS)), HOST, operands, count * 8)
        queue.tail = tail + size
        core.stalled |= ir.const(1, i64) << pipe
    with ir.else_():
        drain(core)
    return queued.get()


@RUNTIME.routine
def call_host(core: CoreRef, handler: Value, count: Value) -> None:
    """Python clears `handler` once it has replied. Meanwhile the stalled pipes go on."""
    core.handler, core.request_count = handler, count
    core.attempts += 1
    suspend(core, State.CALLING_HOST)
    with ir.while_(lambda: core.handler != 0):
        with ir.if_(core.pipe == Pipe.S):
            drain(core)
        suspend(core, State.WAITING)
    core.attempts += 1


@RUNTIME.routine
def core_main(core: CoreRef) -> None:
    ir.invoke(core.launch.entry, ir.address_of(core))
    end(core)


@RUNTIME.routine
def end(core: CoreRef) -> None:
    ir.invoke(core.launch.exit, ir.address_of(core))
    core.attempts += 1
    suspend(core, State.DONE)
