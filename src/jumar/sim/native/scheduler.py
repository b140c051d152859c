"""The native loop of one host thread: it starts blocks and resumes their cores.

A slot is a physical AI Core, with an arena. A thread holds a slot while it runs the block there, so a block's cores
never run at the same moment. A thread keeps its slot from one block to the next, whose memories are then in cache.
"""

from __future__ import annotations

from functools import cache

from jumar import ir
from jumar.chips import CoreKind, Pipe
from jumar.ir import Memory, Ref, Value, i64
from jumar.sim import events, layout
from jumar.sim.layout import CORE_STRIDE, LaunchRef, Occupancy, Outcome, State
from jumar.sim.native import fibers, runtime
from jumar.sim.native.host import atomic, yield_thread
from jumar.sim.native.routines import Library, Routine
from jumar.sim.native.runtime import HOST

_ROUNDS = 64
"""How often a block's cores may hand over to each other before the thread looks at the clock."""


def now(launch: Ref) -> Value:
    time = ir.declare(ir.struct("timespec", seconds=i64, nanoseconds=i64))
    ir.invoke("clock_gettime", launch.clock.to(ir.i32), ir.address_of(time), returns=ir.i32)
    return time.seconds * 1_000_000_000 + time.nanoseconds


def _core_range(launch: Ref) -> tuple[Value, Value]:
    return 1 - launch.cube_cores, 1 + launch.vector_cores


def arena_of(launch: Ref, index: Value) -> Value:
    return launch.arenas + (index + launch.slots[index].arena_shift) * launch.arena_stride


def start_block(is_arm: bool, launch: Ref, arena: Value, block: Value) -> None:
    ir.fill(HOST, arena + layout.BLOCK_REGISTERS, 0, launch.block_register_bytes)
    for window in layout.WINDOWS.values():
        if not window.per_core:
            layout.watermark_of(arena + window.offset).set(0)
    with ir.loop(*_core_range(launch)) as index:
        core = layout.core_in(arena, index)
        address = ir.host_address(core)
        ir.fill(HOST, address, 0, layout.CORE_HEAD.size)
        layout.watermark_of(address + layout.WINDOWS[Memory.UB].offset).set(0)
        for name in ("blocks", "cube_cores", "vector_cores", "rank", "has_sync_hardware", "auto_sync"):
            core.part(name).set(launch.part(name).get())
        core.kind = ir.select(index == 0, ir.const(CoreKind.AIC, i64), CoreKind.AIV)
        core.block, core.sub_block, core.id = block, ir.maximum(index - 1, 0), block * layout.CORES_PER_BLOCK + index
        core.launch, core.arena, core.table = launch, arena, launch.table
        core.allocations, core.allocation_count = launch.allocations, launch.allocation_count
        core.handler, core.deadline, core.state = 0, runtime.TIME_SLICE, State.RUNNABLE
        core.waits[Pipe.S].message = 0
        core.stack_pointer = fibers.new_stack(is_arm, address + CORE_STRIDE, runtime.core_main.address)


def run_block(launch: Ref, slot: Ref, arena: Value, epoch: Value, event_counter: Ref, event_limit: Value | int) -> None:
    """Resume the block's cores in turn, until they end, all wait, or their time is up."""
    advanced, moved, running, interrupted = (ir.variable(False) for _ in range(4))
    with ir.loop(_ROUNDS):
        (first, stop), resumed, slot.reporting = _core_range(launch), slot.reporting - 1, 0
        moved.set(resumed > first)
        running.set(resumed > first)
        with ir.loop(ir.maximum(first, resumed), stop) as index:
            core = layout.core_in(arena, index)
            with ir.if_(core.is_held & (core.state != State.DONE) & (core.state != State.REPORTING), unlikely=True):
                running.set(True)
                ir.continue_()
            with ir.if_((core.state != State.DONE) & (slot.occupancy != Occupancy.FAULTED)):
                steps = core.work + core.attempts
                core.event_counter, core.event_limit = ir.address_of(event_counter), event_limit
                fibers.switch(core.part("scheduler"), core.stack_pointer, core)
                state = core.state
                moved.set(moved.get() | (core.work + core.attempts != steps) | (state != State.WAITING))
                running.set(running.get() | (state != State.DONE))
                interrupted.set(interrupted.get() | (state == State.RUNNABLE) | (state >= State.CALLING_HOST))
                with ir.if_(state == State.CALLING_HOST):
                    atomic("exchange", launch.part("calls"), 1)
                with ir.if_(state > State.CALLING_HOST):
                    atomic("exchange", launch.part("attention"), 1)
                with ir.if_(state == State.FAULTED):
                    slot.occupancy = Occupancy.FAULTED
                    atomic("add", launch.part("faults"), 1)
                with ir.if_(state == State.REPORTING):
                    slot.reporting = index + 1
                    ir.break_()
        advanced.set(advanced.get() | moved.get())
        with ir.if_(interrupted.get() | ~moved.get() | ~running.get()):
            ir.break_()
    slot.stuck_at = epoch
    with ir.if_(~running.get()):
        slot.occupancy = Occupancy.FREE
        atomic("add", launch.part("finished"), 1)
    with ir.if_(advanced.get()):
        atomic("add", launch.part("epoch"), 1)


def _claim_block(is_arm: bool, launch: Ref, slot: Ref, arena: Value) -> None:
    """Start the next block in a free slot, unless some core has faulted."""
    may_start = (launch.block_limit == 0) | (atomic("load", launch.part("next_block")) < launch.block_limit)
    with ir.if_((slot.occupancy == Occupancy.FREE) & may_start & (atomic("load", launch.part("faults")) == 0)):
        block = atomic("add", launch.part("next_block"), 1)
        with ir.if_(block < launch.blocks):
            slot.occupancy, slot.stuck_at = Occupancy.RUNNING, -1
            start_block(is_arm, launch, arena, block)


def _run_next(is_arm: bool, launch: Ref, cursor: Ref, epoch: Value) -> tuple[Ref, Ref, Ref]:
    """Run the first block, from the slot `cursor` on, that could move.

    Tells whether one ran, whether another thread held a slot, and whether any block was alive.
    """
    ran, busy, alive = (ir.variable(False) for _ in range(3))
    with ir.loop(launch.slot_count) as step:
        index = (cursor.get() + step).to(ir.u32) % launch.slot_count.to(ir.u32)
        slot, arena = launch.slots[index], arena_of(launch, index)
        with ir.if_(atomic("exchange", slot.part("lock"), 1) != 0):
            busy.set(True)
            ir.continue_()
        _claim_block(is_arm, launch, slot, arena)
        with ir.if_(slot.occupancy == Occupancy.RUNNING):
            alive.set(True)
            with ir.if_(slot.stuck_at != epoch):
                run_block(launch, slot, arena, epoch, launch.part("event_count"), events.CAPACITY)
                ran.set(True)
                cursor.set(index + (slot.occupancy != Occupancy.FREE))
                with ir.if_(launch.is_alone == events.ALONE_AND_CHECKED):
                    launch.cursor = cursor.get()
                with ir.if_(slot.reporting != 0):
                    launch.cursor = index
        atomic("exchange", slot.part("lock"), 0)
        with ir.if_(ran.get()):
            ir.break_()
    return ran, busy, alive


@cache
def work_routine(is_arm: bool) -> Routine:
    library = Library("scheduler", is_hot=False, needs=(runtime.RUNTIME,))

    @library.routine
    def work(launch: LaunchRef, first_slot: Value, nanoseconds: Value) -> Value:
        """Run blocks for about this long. A negative `first_slot` also starts the launch."""
        with ir.if_(first_slot < 0):
            ir.fill(HOST, ir.address_of(launch.part("next_block")), 0, layout.LAUNCH_PROGRESS.size)
            ir.fill(HOST, ir.address_of(launch.slots), 0, launch.slot_count * layout.SLOT.size)
            ir.fill(HOST, ir.address_of(launch.registers), 0, launch.launch_register_bytes)
        deadline, cursor = now(launch) + nanoseconds, ir.variable(ir.maximum(first_slot, 0))
        with ir.while_(lambda: atomic("load", launch.part("finished")) < launch.blocks):
            with ir.if_((atomic("load", launch.part("attention")) != 0) | (now(launch) > deadline)):
                ir.return_(ir.const(Outcome.PAUSED, i64))
            epoch = atomic("load", launch.part("epoch"))
            ran, busy, alive = _run_next(is_arm, launch, cursor, epoch)
            with ir.if_(~ran.get() & (atomic("load", launch.part("epoch")) == epoch)):
                with ir.if_(~busy.get()):
                    ir.return_(ir.const(Outcome.STALLED, i64))
                with ir.if_(~alive.get()):
                    ir.return_(ir.const(Outcome.IDLE, i64))
                yield_thread()
        return ir.const(Outcome.FINISHED, i64)

    return work
