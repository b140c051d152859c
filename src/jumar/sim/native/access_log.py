"""Under the sanitizer, a register function only notes its accesses to UB, and has them recorded in batches.

A call for each access would make the function save all its vector registers. A batch also shows a loop whole, so the
accesses of each statement can be recorded as one. The log is settled before anything else is recorded.
"""

from __future__ import annotations

from typing import Annotated

from jumar import ir
from jumar.ir import ArrayType, Ref, Value, i64
from jumar.sim.layout import LOGGED_ACCESS, LOGGED_ACCESSES, CoreRef
from jumar.sim.native.routines import Bool, Library

LOGGING = Library("logging")
_MOST_RUNS = 32
_RUN = ir.struct("Run", access=LOGGED_ACCESS, leader=i64)
"""Accesses of one statement that follow each other in UB. Its `leader` is the latest earlier run from the same
address, or itself. It never passes its leader, so each byte sees the runs in their order."""
_RUNS = ArrayType(_RUN, _MOST_RUNS)
_RunsRef = Annotated[Ref, _RUNS]


def append(core: Ref, recorder: Value, statement: Value, address: Value, nbytes: Value) -> None:
    """`recorder` is the address of a routine that takes the core, the address, the bytes and the statement."""
    count = core.log_count
    core.log[count & LOGGED_ACCESSES - 1] = recorder, address, address + nbytes, statement << 32 | core.site
    core.log_count = count + 1
    with ir.if_(count == LOGGED_ACCESSES - 1, unlikely=True):
        _settle(core)


def settle(core: Ref) -> None:
    with ir.if_(core.log_count != 0):
        _settle(core)


def _record(core: Ref, access: Ref) -> None:
    site, core.site = core.site, access.origin & 0xFFFFFFFF
    ir.invoke(access.recorder, ir.host_address(core), access.low, access.high - access.low, access.origin >> 32)
    core.site = site


def settle_singly(core: Ref) -> None:
    """This needs none of the library's routines."""
    count, core.log_count = core.log_count, 0
    with ir.loop(count) as index:
        _record(core, core.log[index])


@LOGGING.routine
def _are_in_order(runs: _RunsRef, count: Value) -> Bool:
    """Runs that share bytes have a known order only if one leads the other."""
    with ir.loop(1, count) as later, ir.loop(later) as earlier:
        one, other = runs[earlier].access, runs[later].access
        with ir.if_((one.low < other.high) & (other.low < one.high) & (one.low != other.low)):
            ir.return_(ir.as_value(False))
    return ir.as_value(True)


def _gather(core: Ref, first: Value, stop: Value, runs: Ref) -> tuple[Value, Value]:
    """Join the log's accesses into runs, until one does not fit. Gives its index, and the number of runs."""
    index, count, turn = ir.variable(first), ir.variable(0, i64), ir.variable(0, i64)
    with ir.while_(lambda: index.get() < stop):
        access = ir.pointer_variable(core.log[index.get()]).get()
        # A loop's statements take turns, so only the run after the last one is tried.
        run = ir.pointer_variable(runs[turn.get()]).get()
        with ir.if_((count.get() > 0) & (run.access.origin == access.origin)):
            is_led = (run.leader == turn.get()) | (access.high <= runs[run.leader].access.high)
            with ir.if_((run.access.high != access.low) | ~is_led):
                ir.break_()
            run.access.high = access.high
            turn.set(ir.select(turn.get() + 1 == count.get(), 0, turn.get() + 1))
        with ir.else_():
            with ir.if_((index.get() - first > count.get()) | (count.get() == _MOST_RUNS)):
                ir.break_()
            leader, loop_start = ir.variable(count.get()), ir.variable(0, i64)
            with ir.loop(count.get()) as earlier:
                leader.set(ir.select(runs[earlier].access.low == access.low, earlier, leader.get()))
                loop_start.set(ir.select(runs[earlier].access.origin == access.origin, earlier, loop_start.get()))
            with ir.if_(loop_start.get() > 0):  # what came before the loop is a batch of its own
                index.set(first + loop_start.get())
                count.set(loop_start.get())
                ir.break_()
            with ir.if_((leader.get() < count.get()) & (access.high > runs[leader.get()].access.high)):
                ir.break_()
            runs[count.get()].access, runs[count.get()].leader = access, leader.get()
            count.set(count.get() + 1)
        index.set(index.get() + 1)
    return index.get(), count.get()


@LOGGING.routine
def _settle(core: CoreRef) -> None:
    stop, core.log_count = core.log_count, 0
    first, runs = ir.variable(0, i64), ir.declare(_RUNS)
    with ir.while_(lambda: first.get() < stop):
        end, count = _gather(core, first.get(), stop, runs)
        with ir.if_((end - first.get() > count) & _are_in_order(runs, count)), ir.loop(count) as index:
            _record(core, runs[index].access)
        with ir.else_(), ir.loop(first.get(), end) as index:
            _record(core, core.log[index])
        first.set(end)
