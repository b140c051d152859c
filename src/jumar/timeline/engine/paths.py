"""The critical path: the chain of work that ends last, in which each step waited for the one before.

Every time in the model has a *path* that says why it is no earlier. A path is the number of its last step, and paths
share their earlier steps. A long one is condensed to one step for each line and pipe, so memory stays bounded.
Time on a path that no step covers is the scalar unit's, issuing instructions.
"""

from __future__ import annotations

from jumar import ir
from jumar.chips import CoreKind, Pipe
from jumar.ir import Ref, Value, i32, i64
from jumar.timeline.engine.state import LANES, MAX_STEPS, ModelRef, routine

_SPARE_STEPS = 128
"""A condensed path may grow by its own length and by this many."""


@routine
def _free(model: ModelRef, path: Value) -> None:
    number = ir.variable(path)
    with ir.while_(lambda: (number.get() != 0) & (model.steps[number.get()].users == 0)):
        step = model.steps[number.get()]
        before = step.before.to(i64)
        step.before, model.free_steps = model.free_steps, number.get()
        model.steps[before].users -= 1
        number.set(before)


def drop(model: Ref, path: Value) -> None:
    step = model.steps[path]
    step.users -= 1
    with ir.if_(step.users == 0):
        _free(model, path.to(i64))


def assign(model: Ref, place: Ref, path: Value) -> None:
    """`place` gives up its path for this one."""
    old = place.get()
    model.steps[path].users += 1
    place.set(path)
    drop(model, old)


@routine
def _append(model: ModelRef, path: Value, cost: Value, start: Value, end: Value) -> Value:
    """The new path takes over the caller's use of the old. With no step left, the time counts as issue."""
    number = ir.variable(model.free_steps)
    with ir.if_(number.get() != 0):
        model.free_steps = model.steps[number.get()].before
    with ir.else_():
        with ir.if_(model.used_steps + 1 == MAX_STEPS):
            ir.return_(path)
        model.used_steps += 1
        number.set(model.used_steps)
    step = model.steps[number.get()]
    step.before, step.cost, step.start, step.end, step.users = path, cost, start, end, 1
    step.length = model.steps[path].length + 1
    return number.get()


def _charge(model: Ref, listed: Ref, number: Value, time: Value) -> None:
    with ir.if_(time > 0):
        cost = model.costs[number]
        with ir.if_(cost.critical == 0):
            cost.next_critical = listed.get()
            listed.set(number + 1)
        cost.critical += time


def _issue_beside(cost: Value) -> Value:
    """The cost that stands for all the issuing of the same kind of core: that of site 0 on the scalar pipe."""
    return cost // LANES % len(CoreKind) * LANES + Pipe.S


@routine
def tally(model: ModelRef, path: Value, until: Value) -> Value:
    """Share the time up to `until` among the costs' `critical`. Gives the head of a list of those costs."""
    number, time, listed = ir.variable(path), ir.variable(until), ir.variable(0, i64)
    issue = ir.variable(model.first_core * LANES + Pipe.S)
    with ir.while_(lambda: number.get() != 0):
        step = model.steps[number.get()]
        issue.set(_issue_beside(step.cost.to(i64)))
        _charge(model, listed, issue.get(), time.get() - step.end)
        _charge(model, listed, step.cost.to(i64), ir.minimum(time.get(), step.end) - step.start)
        time.set(ir.minimum(time.get(), step.start))
        number.set(step.before)
    _charge(model, listed, issue.get(), time.get())
    return listed.get()


@routine
def _condensed(model: ModelRef, path: Value, until: Value) -> Value:
    listed, short, time = ir.variable(tally(model, path, until)), ir.variable(0, i64), ir.variable(0, i64)
    drop(model, path)
    with ir.while_(lambda: listed.get() != 0):
        cost = model.costs[listed.get() - 1]
        short.set(_append(model, short.get(), listed.get() - 1, time.get(), time.get() + cost.critical))
        time.set(time.get() + cost.critical)
        cost.critical = 0
        listed.set(cost.next_critical)
    last = model.steps[short.get()]
    last.length = -last.length
    return short.get()


def extend(model: Ref, place: Ref, cost: Value, start: Value, end: Value) -> None:
    """Add a step to the path in `place`."""
    with ir.if_(model.steps[place.get()].length > _SPARE_STEPS, unlikely=True):
        place.set(_condensed(model, place.get().to(i64), start).to(i32))
    place.set(_append(model, place.get().to(i64), cost, start, end).to(i32))
