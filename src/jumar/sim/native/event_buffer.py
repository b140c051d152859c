"""How a core takes its place in the launch's buffer of events."""

from __future__ import annotations

from jumar import ir
from jumar.ir import Ref, Value, i64
from jumar.sim.events import ALONE_AND_CHECKED, EVENT, Kind
from jumar.sim.layout import State
from jumar.sim.native import host, runtime

_HEADROOM = 32
"""A checked launch starts an instruction only with room for this many events, so that it does not stop between
reporting an access and making it. Another rank could write the bytes meanwhile."""


def reserve(core: Ref, kind: Value) -> Ref:
    """A new event, with its common fields set. While the buffer is full, Python empties it."""
    launch, index = core.launch, ir.variable(0, i64)
    with ir.while_():
        with ir.if_(launch.is_alone != 0):
            counter = ir.pointee(i64, core.event_counter)
            index.set(counter.get())
            with ir.if_(index.get() >= core.event_limit - _HEADROOM, unlikely=True):
                with ir.if_((kind == Kind.ISSUE) & (launch.is_alone == ALONE_AND_CHECKED)):
                    runtime.suspend(core, State.REPORTING)
                    ir.continue_()
            counter.set(index.get() + 1)
        with ir.else_():
            index.set(host.atomic("add", launch.part("event_count"), 1))
        with ir.if_(index.get() < core.event_limit):
            ir.break_()
        runtime.suspend(core, State.REPORTING)
    event: Ref = launch.events[index.get()]
    for ahead in (8 * EVENT.size, 8 * EVENT.size + 64):
        host.prefetch(ir.host_address(event) + ahead, for_writing=True)
    event.kind, event.pipe, event.core, event.site, event.work = kind, core.pipe, core.id, core.site, core.work
    return event
