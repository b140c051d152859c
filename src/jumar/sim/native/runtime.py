"""The native routines that every kernel shares: suspension, stalled pipes, and the slow side of each check."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from jumar import ir
from jumar.chips import Pipe
from jumar.ir import Memory, Ref, Value, i64
from jumar.sim import layout, registry
from jumar.sim.layout import CORE, LAUNCH, State
from jumar.sim.native import addressing, fibers

HOST = Memory.HOST
TIME_SLICE = 1 << 15
"""Ticks for which a core keeps its thread. A loop iteration is one tick."""
INSTRUCTION_TICKS = 32
_ENTRY_WORDS = 3
"""Before a queued instruction's operands: its routine, its site and their count."""
_POISON_STEP = 2048
_STREAMS = 4
_LINE = i64[8]


def launch_of(core: Ref) -> Ref:
    return Ref(LAUNCH, core.launch)


def atomic(op: str, ref: Ref, value: Value | int = 0, expected: int | None = None) -> Value:
    return ir.atomic(op, HOST, ir.address_of(ref), ir.coerce(value, ref.type), expected)


def prefetch(address: Value, for_writing: bool = False) -> None:
    """Have the processor load this line of host memory. Any address will do: it never faults."""
    ir.invoke("prefetch", address, ir.const(int(for_writing), ir.i32))


def yield_thread() -> None:
    ir.invoke("sched_yield", returns=ir.i32)


def _lock(word: Ref) -> None:
    # Ranks can outnumber the host's cores, and the holder may be waiting for this one.
    with ir.while_(lambda: atomic("exchange", word, 1) != 0):
        yield_thread()


def _unlock(word: Ref) -> None:
    atomic("exchange", word, 0)


def _memory_lock(core: Ref) -> Ref:
    return Ref(i64, launch_of(core).memory_lock)


@contextmanager
def exclusively(core: Ref) -> Iterator[None]:
    """No other core of any rank runs such a block meanwhile. It may report, but not wait, touch, poll or fault."""
    _lock(_memory_lock(core))
    core.has_memory_lock = True
    yield
    core.has_memory_lock = False
    _unlock(_memory_lock(core))


def call(name: str, core: Ref, *args: Value | int) -> None:
    ir.invoke(f"jumar_{name}", ir.address_of(core), *(ir.coerce(arg, i64) for arg in args))


def suspend(core: Ref, state: State) -> None:
    core.state = state
    fibers.switch(core.part("stack_pointer"), core.scheduler, core.launch)


def preempt(core: Ref, may_drain: Value) -> None:
    suspend(core, State.RUNNABLE)
    core.deadline = core.work + TIME_SLICE
    with ir.if_((may_drain != 0) & (core.pipe == Pipe.S)):
        call("drain", core)


def fault(core: Ref, message: Value) -> None:
    """The values are already in the core's note. The core is never resumed."""
    core.note.message, core.note.site = message, core.site
    suspend(core, State.FAULTED)


def report(core: Ref, message: Value) -> None:
    """The values are already in the core's note. While the table of notes is full, Python empties it."""
    note = core.note
    note.message, note.site, note.core = message, core.site, core.id
    with ir.while_(lambda: ~_keep(launch_of(core), note)):
        # Python only gets its turn once every thread has come back, so none may be left waiting for the lock.
        with ir.if_(core.has_memory_lock):
            _unlock(_memory_lock(core))
        suspend(core, State.REPORTING)
        with ir.if_(core.has_memory_lock):
            _lock(_memory_lock(core))


def _keep(launch: Ref, note: Ref) -> Value:
    """One note per site and message: the lowest core's first, whichever thread got there. Tells whether it fitted."""
    _lock(launch.part("note_lock"))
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
    _unlock(launch.part("note_lock"))
    return fits


def reach_local(core: Ref, message: Value, window: Value, capacity: Value, legal: Value) -> None:
    """An access passed the watermark. Memory is poisoned as it is first reached, so a small kernel starts at once."""
    high = core.note.values[2]
    with ir.if_((legal == 0) | (high > capacity)):
        call("fault", core, message)
    watermark = Ref(i64, window + layout.WATERMARK)
    old, new = watermark.get(), ir.minimum((high + _POISON_STEP - 1) & -_POISON_STEP, capacity)
    ir.fill(HOST, window + old, layout.POISON, new - old)
    with ir.if_(launch_of(core).arena_stride > layout.ARENA_BYTES):
        ir.fill(HOST, window + old + layout.ARENA_BYTES, registry.UNWRITTEN, new - old)
    watermark.set(new)


def reach_global(core: Ref, message: Value, writing: Value, aligned: Value) -> None:
    """An access left its allocation: the card tolerates a little, past the end."""
    address, low, high = (core.note.values[index] for index in range(3))
    allocation = addressing.allocation_at(core, address)
    refused = (writing != 0) & ((allocation.flags & layout.READ_ONLY) != 0)
    wild = (allocation.host == 0) | (low < 0) | (high > allocation.nbytes + layout.OVERRUN_TOLERANCE)
    with ir.if_(refused | wild | (aligned == 0)):
        call("fault", core, message)
    call("report", core, message)


def _run(core: Ref, routine: Value, operands: Value) -> Value:
    return ir.invoke(routine, ir.address_of(core), operands, returns=ir.bool_)


def drain(core: Ref) -> None:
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
        call("drain", core)
        with ir.if_(done()):
            ir.break_()
        suspend(core, State.WAITING)
    core.waits[Pipe.S].message = 0
    core.attempts += 1


def settle(core: Ref, pipes: Value) -> None:
    """Hold the scalar unit until these pipes, one bit each, have nothing queued."""
    core.attempts += 1
    core.waits[Pipe.S].message = 0
    _wait_until(core, lambda: (core.stalled & pipes) == 0)


def issue(core: Ref, pipe: Value, routine: Value, operands: Value, count: Value) -> Value:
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
        words[tail], words[tail + 1], words[tail + 2] = routine, core.site, count
        ir.copy(HOST, ir.address_of(words.part(tail + _ENTRY_WORDS)), HOST, operands, count * 8)
        queue.tail = tail + size
        core.stalled |= ir.const(1, i64) << pipe
    with ir.else_():
        call("drain", core)
    return queued.get()


def call_host(core: Ref, handler: Value, count: Value) -> None:
    """Python clears `handler` once it has replied. Meanwhile the stalled pipes go on."""
    core.handler, core.request_count = handler, count
    core.attempts += 1
    suspend(core, State.CALLING_HOST)
    with ir.while_(lambda: core.handler != 0):
        with ir.if_(core.pipe == Pipe.S):
            call("drain", core)
        suspend(core, State.WAITING)
    core.attempts += 1


def core_main(core: Ref) -> None:
    ir.invoke(launch_of(core).entry, ir.address_of(core))
    call("end", core)


def end(core: Ref) -> None:
    ir.invoke(launch_of(core).exit, ir.address_of(core))
    core.attempts += 1
    suspend(core, State.DONE)


def bounce(core: Ref, address: Value, nbytes: Value, shadow: Value) -> None:
    addressing.bounce(core, address, nbytes, shadow, commit=False)


def commit(core: Ref, address: Value, nbytes: Value, shadow: Value) -> None:
    addressing.bounce(core, address, nbytes, shadow, commit=True)


def begin_atomic(core: Ref, address: Value, nbytes: Value) -> None:
    _lock(_memory_lock(core))
    call("bounce", core, address, nbytes, 0)


def end_atomic(core: Ref, address: Value, nbytes: Value) -> None:
    call("commit", core, address, nbytes, 0)
    _unlock(_memory_lock(core))


def fetch(core: Ref, target: Value, source: Value, nbytes: Value) -> None:
    """Copy from global memory. The processor prefetches within a page, so several streams keep more lines in flight."""
    part = ir.select(nbytes >= _STREAMS * 2048, nbytes // _STREAMS & -_LINE.size, 0)
    with ir.loop(0, part, _LINE.size) as offset:
        for stream in range(_STREAMS):
            ir.store(HOST, target + stream * part + offset, ir.load(HOST, source + stream * part + offset, _LINE))
    done = part * _STREAMS
    ir.copy(HOST, target + done, HOST, source + done, nbytes - done)


def function_of(body: Callable[..., Value | None], first: ir.StructType = CORE) -> ir.Function:
    """A function of a struct's address and some int64s, as many as `body` takes."""
    params = tuple(Value(i64) for _ in range(body.__code__.co_argcount))
    with ir.into([]) as block:
        result = body(Ref(first, params[0]), *params[1:])
        ir.return_(result)
    return ir.Function(body.__name__, params, block, None if result is None else result.type)


ROUTINES: tuple[Callable[..., Value | None], ...] = (
    preempt,
    fault,
    report,
    reach_local,
    reach_global,
    drain,
    settle,
    issue,
    call_host,
    core_main,
    end,
    bounce,
    commit,
    begin_atomic,
    end_atomic,
)
