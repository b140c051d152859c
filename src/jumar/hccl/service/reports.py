"""What the server tells the user and the observers, on the launching thread.

The launch hands its events over before it answers any core, so one that is added here takes its right place.
"""

from __future__ import annotations

import ctypes
from collections.abc import Sequence

import numpy as np

from jumar.chips import Pipe
from jumar.errors import Finding, Related
from jumar.hccl.traffic import Ticket
from jumar.isa.machine import STICKY
from jumar.sim import events, layout
from jumar.sim.run.services import Context

_WORK = layout.CORE.offset_of("work")


def finding_at(core: Context, message: str = "", hint: str = "", *related: Related) -> Finding:
    finding = core.launch.finding("collective", "error", message, hint, core.site, core.id)
    finding.related += related
    return finding


def line_of(core: Context, note: str) -> Related:
    return Related(core.location.file, core.location.line, note)


def warn(core: Context, message: str, hint: str = "") -> None:
    core.launch.note(core.launch.finding("collective", "warning", message, hint, core.site, core.id))


def order(core: Context, kind: events.Kind, tickets: Sequence[Ticket]) -> None:
    """A SIGNAL or an ACQUIRE of each ticket, on the core's scalar pipe."""
    batch = np.zeros(len(tickets), events.EVENT_DTYPE)
    batch["kind"], batch["pipe"], batch["core"], batch["site"] = kind, Pipe.S, core.id, core.site
    batch["address"], batch["host"] = [ticket.channel for ticket in tickets], [ticket.number for ticket in tickets]
    batch["nbytes"] = STICKY
    batch["work"] = np.int64(ctypes.c_int64.from_address(core.address + _WORK).value).astype(np.int32)
    for watch in core.launch.watches:
        watch.consume(batch)
