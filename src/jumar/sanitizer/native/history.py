"""The ordering rules: how an access changes the access history of some bytes, and which conflicts it meets."""

from __future__ import annotations

from jumar import ir
from jumar.chips import Pipe
from jumar.ir import Pointee, Ref, Value, i64
from jumar.sanitizer.native import clocks
from jumar.sanitizer.native.state import (
    BLOCK_LANE,
    CONFLICT_CHAINS,
    FLUSHED,
    HISTORY,
    ISSUED,
    LANES_PER_CORE,
    RECENT,
    RECORD,
    SEEN,
    DetectorRef,
    HistoryRef,
    Mark,
    Problem,
    RecordRef,
    Role,
    routine,
)
from jumar.sim.events import IN_UNISON
from jumar.sim.layout import CORES_PER_BLOCK
from jumar.sim.native import heap
from jumar.sim.native.routines import Bool

MAX_RECORDS = 512
"""More unordered readers than any chip has pipes to read with. Beyond that, the latest stands in for the last one."""
_FIRST_CONFLICTS = 16


def records_of(history: Ref) -> Pointee:
    return heap.tail_of(history, RECORD)


def retain(history: Ref, count: Value | int = 1) -> None:
    history.references += count


def release(history: Ref, count: Value | int = 1) -> None:
    left = history.references - count
    ir.assert_(lambda: left >= 0, "a history is released no more often than it is retained")
    history.references = left
    with ir.if_(left == 0, unlikely=True):
        heap.delete(history)


def _same_bytes(left: Ref, right: Ref) -> Value:
    one, other = (ir.load(ir.Memory.HOST, ir.host_address(ref), i64[ref.type.size // 8]) for ref in (left, right))
    return ir.reduce("and", one == other)


def _has(record: Ref, mark: Mark) -> Value:
    return (record.marks & mark) != 0


def _line_of(record: Ref) -> Value:
    return record.launch.lines[record.site]


def _count(detector: Ref, conflict: Ref, index: Value) -> None:
    core, bit = detector.core, ir.const(1, i64) << (index & 63)
    conflict.count += (core.counted & bit == 0) | (conflict.count == 0)
    core.counted |= bit


@routine
def note(detector: DetectorRef, problem: Value, old: RecordRef) -> None:
    """Keep one conflict for each pair of lines, and count the instructions that meet it."""
    new = detector.access
    launch = new.launch
    with ir.if_(launch.conflict_count == launch.conflict_room, unlikely=True):
        launch.conflict_room = 2 * launch.conflict_room + _FIRST_CONFLICTS
        launch.conflicts = heap.resized(launch.conflicts, launch.conflict_room)
    new_line, old_line = _line_of(new), _line_of(old)
    link = ir.pointer_variable(launch.chains.part((new_line * 30 + old_line) & CONFLICT_CHAINS - 1))
    with ir.while_(lambda: link.get().get() != 0):
        index = link.get().get() - 1
        kept = launch.conflicts[index]
        same_lines = (_line_of(kept.new) == new_line) & (_line_of(kept.old) == old_line)
        same_lines &= kept.old.launch == old.launch
        same_pipes = (kept.old.pipe == old.pipe) & (kept.new.pipe == new.pipe)
        with ir.if_(same_lines & same_pipes & (kept.problem == problem)):
            _count(detector, kept, index)
            ir.return_()
        link.set(kept.part("next"))
    kept = launch.conflicts[launch.conflict_count]
    kept.next, kept.problem, kept.count, kept.new, kept.old = 0, problem, 0, new, old
    kept.memory, kept.origin, kept.low, kept.high, kept.nbytes = detector.memory, detector.origin, i64.max, 0, 0
    _count(detector, kept, launch.conflict_count)
    launch.conflict_count += 1
    link.get().set(launch.conflict_count)


def note_set(detector: Ref, launch: Ref, core: Ref, event: Ref, problem: Problem) -> None:
    """A problem with the set of a flag. The conflict's `origin` is the number of its channel."""
    new, block = detector.access, core.clocks[event.pipe].times[BLOCK_LANE]
    new.launch, new.block, new.core, new.site, new.pipe = launch, block, core.index, event.site, event.pipe
    detector.origin, detector.core = event.address & 0xFFFFFFFF, core
    note(detector, problem, new)


def note_flush(launch: Ref, block: Value, core: Value, order: Value) -> None:
    index = (block - launch.first_block) * CORES_PER_BLOCK + core
    launch.flushes[index] = order


@routine
def was_seen(detector: DetectorRef, store: RecordRef) -> Bool:
    """A poll that sees a copy's bytes knows that it has landed, but not that earlier copies on its pipe have."""
    latest = clocks.time_of(detector.clock, store.block, store.core * LANES_PER_CORE + SEEN)
    return (store.entry.is_seen != 0) & (latest >= store.order)


@routine
def has_ended(detector: DetectorRef, old: RecordRef) -> Bool:
    """Whether the launch of an access is known to be over: on the host, or since its rank went on to another."""
    earlier, launch = old.launch, detector.access.launch
    latest = clocks.time_elsewhere(detector.clock, earlier.rank, 0)
    return (earlier.ended < launch.began) | (earlier.ended < latest)


def _is_sibling(old: Ref, new: Ref) -> Value:
    return (old.block == new.block) & (old.core == new.core)


def _is_other_warp(detector: Ref, old: Ref) -> Value:
    """Or the same one, if the access may overtake `old`. A signal can order two warps before they meet."""
    new = detector.access
    is_recent = (old.epoch >= detector.core.step) & (old.epoch > detector.clock.times[new.lane])
    same_step = _is_sibling(old, new) & (old.lane == new.lane) & is_recent
    differs = ((old.warp ^ new.warp) & ~IN_UNISON != 0) & (old.warp & new.warp & IN_UNISON == 0)
    overtakes = _has(old, Mark.LATE) & (old.role == Role.WRITE) & (new.role == Role.READ)
    return same_step & (overtakes | differs & (old.warp != 0) & (new.warp != 0))


def _precedes(detector: Ref, old: Ref) -> Value:
    new = detector.access
    in_order = (new.launch.in_order >> new.pipe & 1) != 0
    same_pipe = _is_sibling(old, new) & (old.pipe == new.pipe)
    result = ir.variable(~_is_other_warp(detector, old))
    with ir.if_(~(same_pipe & (in_order | (old.epoch == new.epoch)))):
        result.set(clocks.time_of(detector.clock, old.block, old.lane) >= old.epoch)
    with ir.if_(~result.get() & (old.entry != 0), unlikely=True):
        result.set(was_seen(detector, old))
    with ir.if_(~result.get() & (old.launch != new.launch), unlikely=True):
        result.set(has_ended(detector, old))
    return result.get()


def _clashes(old: Ref, new: Ref) -> Value:
    roles = old.role | new.role
    stores = ((roles & Role.READ) == 0) & ((roles == Role.LINE) | ((old.marks & new.marks & Mark.CACHED) == 0))
    is_protocol = ((old.marks & new.marks & Mark.POLLED) != 0) & (roles != Role.WRITE)
    plain = (roles != Role.READ) & (roles != Role.ATOMIC) & ~is_protocol & ((old.marks & new.marks & Mark.CLEARS) == 0)
    return ir.select((roles & Role.LINE) != 0, stores, plain)


@routine
def judge(detector: DetectorRef, old: RecordRef) -> Bool:
    """Two accesses clash, and nothing in the kernel orders them. Tells whether that stands as a conflict."""
    new, clock = detector.access, detector.clock
    is_dirty = _has(old, Mark.CACHED) & (old.role != Role.READ)
    with ir.if_(_is_sibling(old, new) & _has(old, Mark.AUTO_SYNCED) & ~is_dirty):
        clock.times[old.lane] = old.epoch
        ir.return_(ir.as_value(False))
    with ir.if_(_is_sibling(old, new) & _has(new, Mark.AUTO_SYNCED)):
        clocks.join(detector, clock, detector.core.clocks[old.pipe])
        clock.times[old.lane] = ir.maximum(clock.times[old.lane], old.epoch)
        ir.return_(ir.as_value(False))
    was_issued = clocks.time_of(clock, old.block, old.core * LANES_PER_CORE + ISSUED) >= old.epoch
    problem = ir.select(is_dirty & was_issued, ir.const(Problem.UNFLUSHED, i64), Problem.RACE)
    note(detector, ir.select(((old.role | new.role) & Role.LINE) != 0, Problem.SHARED_LINE, problem), old)
    return ir.as_value(True)


def _written_back(new: Ref, kept: Ref) -> None:
    """A line that is flushed alone is visible to whatever its core issues afterwards."""
    with ir.if_(_is_sibling(kept, new) & (kept.lane == new.core * LANES_PER_CORE + FLUSHED)):
        kept.lane, kept.epoch = new.core * LANES_PER_CORE + ISSUED, new.epoch
        note_flush(new.launch, new.block, new.core, new.order)


def _is_cached_load(record: Ref) -> Value:
    return _has(record, Mark.CACHED) & ((record.role & (Role.READ | Role.STALE)) != 0)


def _goes_through_cache(old: Ref, new: Ref) -> Value:
    return _is_sibling(old, new) & _has(new, Mark.CACHED)


def _stays_stale(detector: Ref, old: Ref) -> Value:
    new = detector.access
    is_met = _goes_through_cache(old, new) & (new.role != Role.LINE)
    was_dropped = detector.clock.times[new.core * LANES_PER_CORE + FLUSHED] >= old.epoch
    with ir.if_(is_met & (new.role == Role.READ) & ~was_dropped):
        note(detector, Problem.STALE_LOAD, old)
    return ~is_met


def _meet_stand_in(detector: Ref, old: Ref, is_clean: Ref) -> None:
    with ir.if_(_clashes(old, detector.access) & ~has_ended(detector, old)):
        note(detector, Problem.UNCHECKED, old)
        is_clean.set(False)


def _carry_over(detector: Ref, old: Ref, kept: Ref, count: Ref, is_clean: Ref, stands_in: Ref) -> None:
    """One turn of the loop over a history: judge `old`, and if it still matters, copy it to `kept` and count it."""
    new = detector.access
    with ir.if_(new.role == Role.FLUSH, unlikely=True):
        kept.set(old)
        _written_back(new, kept)
        # The line leaves the cache, but the load can still race with a later store.
        is_dropped = _is_sibling(old, new) & _is_cached_load(old)
        kept.marks &= ir.select(is_dropped, ir.const(0xFF ^ Mark.CACHED, ir.u8), 0xFF)
        count.set(count.get() + ~(is_dropped & (old.role == Role.STALE)))
        ir.continue_()
    with ir.if_(old.role == Role.STALE, unlikely=True):
        kept.set(old)
        count.set(count.get() + _stays_stale(detector, old))
        ir.continue_()
    is_ordered = _precedes(detector, old)
    with ir.if_(~is_ordered & _clashes(old, new), unlikely=True):
        is_clean.set(~judge(detector, old) & is_clean.get())
    same_lane = (old.block == new.block) & (old.lane == new.lane) & ~_is_other_warp(detector, old)
    overwritten = (new.role == Role.WRITE) & (old.role != Role.LINE)
    superseded = (old.role == new.role) & (is_ordered | same_lane)
    with ir.if_(_has(old, Mark.STANDS_IN), unlikely=True):
        _meet_stand_in(detector, old, is_clean)
        stands_in.set(stands_in.get() | superseded & ~overwritten & ~has_ended(detector, old))
    with ir.if_(~(overwritten | superseded)):
        kept.set(old)
        count.set(count.get() + 1)
    with ir.else_(), ir.if_(_is_cached_load(old) & overwritten & is_ordered & ~_goes_through_cache(old, new)):
        kept.set(old)
        kept.role = Role.STALE
        count.set(count.get() + 1)


def _shared(detector: Ref, made: Ref) -> Ref:
    """Bytes whose histories become the same get one again. Otherwise a memory could only ever split further."""
    is_same = ir.variable(False)
    with ir.if_(detector.last_made_in == detector.serial):
        last = detector.last_made
        is_same.set(last.count == made.count)
        with ir.loop(ir.select(is_same.get(), made.count, 0)) as index:
            is_same.set(is_same.get() & _same_bytes(records_of(last)[index], records_of(made)[index]))
    with ir.if_(is_same.get()):
        heap.delete(made)
    with ir.else_():
        detector.last_made, detector.last_made_in = made, detector.serial
    return ir.pointer_variable(detector.last_made).get()


@routine
def follow(detector: DetectorRef, history: HistoryRef) -> None:
    """Set `history.following` to the history that its bytes have after the current access."""
    new, launch = detector.access, detector.access.launch
    history.serial, history.first_conflict, history.last_conflict = detector.serial, 0, 0
    # A loop of small accesses takes the same step again and again. Sharing its result lets the bytes merge again.
    step = detector.recent[(new.site * 2 + (new.role == Role.LINE)) & RECENT - 1]
    with ir.if_((step.before == history) & _same_bytes(step.access, new)):
        history.following = step.after
        after = step.after
        after.serial, after.following, after.last_conflict = detector.serial, step.after, 0
        ir.return_()
    result = heap.new_with_tail(HISTORY, RECORD, history.count + 1)
    count, is_clean, stands_in = ir.variable(0, i64), ir.variable(True), ir.variable(False)
    history.first_conflict = launch.conflict_count
    with ir.if_((history == detector.empty) & (detector.reads_local != 0), unlikely=True):
        note(detector, Problem.FRESH_READ, new)
    with ir.loop(history.count) as index:
        old, kept = records_of(history)[index], records_of(result)[count.get()]
        _carry_over(detector, old, kept, count, is_clean, stands_in)
    with ir.if_(new.role != Role.FLUSH):
        latest = records_of(result)[ir.minimum(count.get(), MAX_RECORDS - 1)]
        latest.set(new)
        with ir.if_(stands_in.get() | (count.get() == MAX_RECORDS), unlikely=True):
            latest.marks |= Mark.STANDS_IN
        count.set(ir.minimum(count.get() + 1, MAX_RECORDS))
    result.set((0, count.get(), detector.serial, result))
    shared = _shared(detector, result)
    history.following, history.last_conflict = shared, launch.conflict_count
    with ir.if_(is_clean.get() & ((new.pipe == Pipe.S) | (new.pipe == Pipe.V))):
        retain(shared)
        retain(history)
        forget(step)
        step.access, step.before, step.after = new, history, shared


def forget(step: Ref) -> None:
    with ir.if_(step.before != 0):
        release(step.before)
        release(step.after)
        step.before = 0
