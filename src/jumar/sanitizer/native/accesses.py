"""Turns an ACCESS event into runs of bytes in one memory's history."""

from __future__ import annotations

from jumar import ir
from jumar.chips import Pipe
from jumar.ir import Memory, Ref, Value, i64, u64
from jumar.isa.footprint import Use
from jumar.isa.records import Trait
from jumar.isa.scalar.memory import CACHE_LINE
from jumar.sanitizer.native import cores, polling, signals, trees
from jumar.sanitizer.native.polling import Reading
from jumar.sanitizer.native.state import (
    FLUSHED,
    ISSUED,
    BlockRef,
    CoreRef,
    DetectorRef,
    LaunchRef,
    Mark,
    Role,
    SiteFlag,
    SlotRef,
    routine,
)
from jumar.sim.events import DIMS, SIGNALLING, EventRef
from jumar.sim.layout import MAX_ALLOCATIONS
from jumar.sim.native.addressing import offset_in_allocation
from jumar.sim.registry import ID_SHIFT

_SMALL_MMAD_BYTES = 10 * 16 * 16 * 4
"""Results of fewer than ten fractals are not ready when the next multiply starts."""
_IN_SSBUF = 1 << 55
"""Above every host address."""


def _shifted_down(low: Value, high: Value, count: Value) -> Value:
    """The low word of a mask of 128 bits, after a shift by less than 128."""
    return ir.select(count < 64, low >> count | high << 1 << 63 - count, high >> count)


@routine
def visit_masked(detector: DetectorRef, event: EventRef, slot: SlotRef, bits: Value, start: Value) -> None:
    """One sweep of the innermost dimension, a run of enabled elements at a time."""
    size, stride = event.flags.to(i64), event.strides[DIMS - 1]
    total = ir.minimum(event.nbytes * event.counts[DIMS - 1] // size, 128)
    per_run = ir.select(stride == event.nbytes, total, event.nbytes // size)
    element = ir.variable(0, i64)
    with ir.while_(lambda: element.get() < total):
        first = element.get()
        enabled = _shifted_down(event.mask[0], event.mask[1], first.to(u64))
        with ir.if_((enabled & 1) == 0):
            element.set(first + ir.unary("ctz", enabled).to(i64))
            ir.continue_()
        within = first % per_run
        length = ir.minimum(ir.unary("ctz", ~enabled).to(i64), ir.minimum(per_run - within, total - first))
        low = start + first // per_run * stride + within * size
        trees.visit(detector, slot, bits, low, low + length * size)
        element.set(first + length)


def _is_unmasked(event: Ref) -> Value:
    low, high = (ir.unary("ctz", ~event.mask[index]).to(i64) for index in range(2))
    leading = ir.select(low == 64, low + high, low)
    return (event.flags == 0) | (leading * event.flags >= event.nbytes * event.counts[DIMS - 1])


@routine
def visit_runs(detector: DetectorRef, event: EventRef, tree: SlotRef, tree_bits: Value, start: Value) -> None:
    is_plain, nbytes = _is_unmasked(event), event.nbytes
    strides = [event.strides[index] for index in range(DIMS)]
    counts = [ir.select(stride == 0, 1, event.counts[index].to(i64)) for index, stride in enumerate(strides)]
    for index in [*reversed(range(DIMS))] * 2:
        adjoins = is_plain & (strides[index] == nbytes)
        nbytes, counts[index] = ir.select(adjoins, nbytes * counts[index], nbytes), ir.select(adjoins, 1, counts[index])
    low, high = start, start + nbytes
    for count, stride in zip(counts, strides, strict=True):
        low, high = low + ir.minimum((count - 1) * stride, 0), high + ir.maximum((count - 1) * stride, 0)
    # A mask can switch off blocks that lie outside the memory.
    slot, bits = trees.narrowed(
        detector, tree, tree_bits, ir.maximum(low, 0), ir.minimum(high, ir.const(1, i64) << tree_bits)
    )
    with ir.loop(counts[0]) as outer, ir.loop(counts[1]) as middle:
        sweep = start + outer * strides[0] + middle * strides[1]
        with ir.if_(is_plain), ir.loop(counts[2]) as inner:
            trees.visit(detector, slot, bits, sweep + inner * strides[2], sweep + inner * strides[2] + nbytes)
        with ir.else_():
            visit_masked(detector, event, slot, bits, sweep)


def _signals(core: Ref, event: Ref) -> Value:
    """Whether it is a thread's, and may give or take a signal."""
    return (event.pipe == Pipe.V) & (core.warp & SIGNALLING != 0)


def _describe(detector: Ref, launch: Ref, block: Ref, core: Ref, event: Ref) -> None:
    access, pipe, use = detector.access, event.pipe, event.use
    is_scalar, is_global = pipe == Pipe.S, event.memory == Memory.GM
    is_uncached = (core.traits & Trait.UNCACHED) != 0
    is_cached = is_scalar & is_global & ~is_uncached
    is_polled = is_scalar & (is_global & is_uncached | (event.memory == Memory.SSBUF)) | _signals(core, event)
    is_synced = ((core.traits & Trait.AUTO_SYNCED) != 0) & (launch.auto_sync != 0) & (core.index != 0)
    role = ir.select(
        use == Use.READ, ir.const(Role.READ, i64), ir.select(use == Use.ATOMIC, int(Role.ATOMIC), int(Role.WRITE))
    )
    lane = ir.select(is_scalar & is_global & (use == Use.READ), ISSUED, ir.select(is_cached, FLUSHED, pipe))
    clock = core.clocks[pipe]
    access.operand, access.launch, access.block, access.site = event.operand, launch, block.number, event.site
    access.epoch, access.lane, access.pipe, access.core = core.counts[pipe], cores.lane(core, lane), pipe, core.index
    access.order = ir.select(is_scalar, 2 * access.epoch, 2 * clock.times[cores.lane(core, ISSUED)] + 1)
    access.role, access.warp = role, ir.select(is_scalar, 0, core.warp)
    marks = (
        (is_synced, Mark.AUTO_SYNCED),
        (is_cached, Mark.CACHED),
        (is_polled, Mark.POLLED),
        (event.clears != 0, Mark.CLEARS),
        ((core.traits & Trait.LATE_STORES) != 0, Mark.LATE),
    )
    access.marks = sum(applies.to(i64) * int(mark) for applies, mark in marks)
    access.entry, detector.reading = 0, Reading.ORDINARY
    detector.serial += 1
    detector.reads_local = ~is_global & ((use & Use.READ) != 0)
    detector.memory, detector.origin, detector.core, detector.clock = event.memory, 0, core, clock


def _origin_of(launch: Ref, event: Ref) -> Value:
    number = event.address >> ID_SHIFT
    return ir.select(number < MAX_ALLOCATIONS, launch.origins[number], event.host - offset_in_allocation(event.address))


def _in_global_memory(detector: Ref, core: Ref, event: Ref) -> None:
    access, origin = detector.access, detector.origin
    memory, start = signals.memory_at(detector, origin), event.host - origin
    tree, line = memory.tree, start - (event.address & CACHE_LINE - 1)
    with ir.if_((core.traits & Trait.FLUSH) != 0, unlikely=True):
        access.role, core.unsettled = Role.FLUSH, 0
    with ir.else_():
        memory.roles |= access.role.to(i64) | (event.use == Use.UPDATE)
        visit_runs(detector, event, tree, trees.GLOBAL_BITS, start)
    with ir.if_(((access.marks & Mark.CACHED) != 0) & (access.role != Role.READ), unlikely=True):
        access.role = ir.select(access.role == Role.FLUSH, access.role, Role.LINE)
        detector.serial += 1
        trees.visit(detector, tree, trees.GLOBAL_BITS, ir.maximum(line, 0), line + CACHE_LINE)


def _in_local_memory(detector: Ref, block: Ref, core: Ref, event: Ref) -> None:
    is_pair = event.memory == Memory.PAIR_UB
    owner = block.cores[ir.select(is_pair, 1 + (event.address >= ir.PAIR_STRIDE).to(i64), core.index)]
    is_ub = is_pair | (event.memory == Memory.UB)
    tree = ir.select_pointer(is_ub, owner.ub, block.trees[event.memory])
    visit_runs(detector, event, tree, trees.LOCAL_BITS, event.address & ~ir.PAIR_STRIDE)
    with ir.if_((event.pipe == Pipe.M) & (event.memory == Memory.L0C) & (event.nbytes >= _SMALL_MMAD_BYTES)):
        core.clocks[Pipe.M].times[cores.lane(core, Pipe.M)] = core.counts[Pipe.M]


@routine
def prepare_polling(
    detector: DetectorRef, launch: LaunchRef, block: BlockRef, core: CoreRef, event: EventRef, start: Value
) -> None:
    """Decide whether the access may be a poll, or the store that one waits for. `start` is its place in its tree."""
    access, site = detector.access, launch.sites[event.site]
    is_global, is_scalar, is_read = event.memory == Memory.GM, event.pipe == Pipe.S, event.use == Use.READ
    is_shared, is_repeated = is_global | (event.memory == Memory.SSBUF), site.flags & SiteFlag.REPEATED != 0
    with ir.if_((core.traits & Trait.FLUSH) != 0):
        ir.return_()
    with ir.if_(is_read & (site.flags & SiteFlag.BRANCHES == 0) & ~_signals(core, event)):
        access.marks &= 0xFF ^ Mark.POLLED
    is_polled = access.marks & Mark.POLLED != 0
    with ir.if_(is_shared & is_scalar & (event.use != Use.WRITE) & (is_polled | (site.flags & SiteFlag.DECIDES != 0))):
        detector.reading = Reading.POLL
    with ir.if_(is_repeated & ~is_shared & (event.use != Use.WRITE)):
        detector.reading = Reading.LOCAL
    with ir.if_(_signals(core, event) & (event.use != Use.WRITE)):
        detector.reading = Reading.POLL
    with ir.if_(is_repeated & (event.pipe == Pipe.MTE2)):
        polling.note_copy(core, event, start)
        detector.reading = ir.select(is_global & is_read, ir.const(Reading.FETCH, i64), Reading.ORDINARY)
    with ir.if_(is_global & (access.role == Role.WRITE) & (launch.feeds_width != 0)):
        site.flags |= SiteFlag.STORES
    with ir.if_(~is_read & (is_polled | is_global & (event.pipe != Pipe.V) & (launch.may_be_polled != 0))):
        host = ir.select(is_global, event.host, _IN_SSBUF | block.number << trees.LOCAL_BITS | event.address)
        access.entry = polling.entry_for(detector, host, start, event.nbytes)


@routine
def access(detector: DetectorRef, launch: LaunchRef, block: BlockRef, core: CoreRef, event: EventRef) -> None:
    with ir.if_((core.traits & Trait.SYNC) != 0):
        ir.return_()
    _describe(detector, launch, block, core, event)
    is_global = event.memory == Memory.GM
    with ir.if_(is_global):
        detector.origin = _origin_of(launch, event)
    with ir.if_((detector.access.marks & Mark.POLLED) | launch.may_be_polled != 0, unlikely=True):
        start = ir.select(is_global, event.host - detector.origin, event.address)
        prepare_polling(detector, launch, block, core, event, start)
    with ir.if_(is_global):
        _in_global_memory(detector, core, event)
    with ir.else_():
        _in_local_memory(detector, block, core, event)
    with ir.if_(detector.access.entry != 0, unlikely=True):
        cores.publish_store(detector, core, detector.access.entry)
