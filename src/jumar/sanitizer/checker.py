"""The observer that takes each launch from its events to its findings."""

from __future__ import annotations

from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

import numpy as np

from jumar.chips import Pipe
from jumar.errors import Finding, Related
from jumar.isa.footprint import Use
from jumar.isa.machine import STICKY
from jumar.isa.records import Trait
from jumar.library.wording import Spelt, worded_for
from jumar.sanitizer import conflicts, outputs
from jumar.sanitizer.detector import Detector
from jumar.sanitizer.native.state import SERVERS
from jumar.sanitizer.report import Report
from jumar.sanitizer.turns import Turns
from jumar.sim import registry
from jumar.sim.events import EVENT_DTYPE, Kind
from jumar.sim.layout import CORES_PER_BLOCK
from jumar.sim.run.launch import Launch
from jumar.sim.run.observers import Observer, Watch

if TYPE_CHECKING:
    from jumar.hccl.traffic import Iteration

_UNWRITTEN_READS = 3
"""How many reads of unwritten memory an `uninitialized` finding points to."""


class Checker(Observer):
    is_checking = True

    def __init__(self, report: Report) -> None:
        self.report, self.detector, self.turns = report, Detector(), Turns()

    def begin(self, launch: Launch) -> Watch:
        return _CheckedLaunch(launch, self.detector, self.turns, self.report)

    def refused(self, finding: Finding) -> None:
        self.report.add(finding, is_fault=True)

    def note(self, finding: Finding) -> None:
        self.report.add(finding)


class _CheckedLaunch(Watch):
    def __init__(self, launch: Launch, detector: Detector, turns: Turns, report: Report) -> None:
        self.launch, self.detector, self.turns, self.report = launch, detector, turns, report
        self.servers: dict[int, int] = {}
        self.unwritten_reads: list[Related] = []
        self.cause = ""
        outputs.attach_shadows(launch)
        self.run = detector.open(launch)
        self.may_lag = not self.run.state["may_be_polled"]
        report.launches += 1

    def turn(self) -> AbstractContextManager[None]:
        return self.turns.take(is_exclusive=self.run.polls.has_wait_loops)

    def consume(self, events: np.ndarray) -> None:
        self.detector.replay(self.run, events)

    def note(self, finding: Finding) -> None:
        if finding.kind == "uninitialized":
            # Taints do not say where they come from, so these are the candidates.
            finding.related += tuple(self.unwritten_reads)
            # A pipe that a wrong flag let run early reads what is not yet written.
            finding.hint = self.cause if isinstance(self.cause, Spelt) else finding.hint
        self.report.add(finding)

    def fault(self, finding: Finding) -> None:
        self.cause = finding.hint
        self.report.add(finding, is_fault=True)

    def transfer(self, iteration: Iteration) -> None:
        """To the detector, a collective server is one more block, which runs an iteration as one instruction."""
        server = self.launch.blocks + self.servers.setdefault(iteration.ticket.channel, len(self.servers) % SERVERS)
        rows: list[tuple[Any, ...]] = [(Kind.ISSUE, 0, 0, 0, 0)]
        rows += [(Kind.ACQUIRE, 0, *ticket, 0) for ticket in (iteration.ticket, *iteration.after)]
        for use, spans in ((Use.READ, iteration.reads), (Use.WRITE, iteration.writes)):
            rows += [(Kind.ACCESS, use, span.address, span.host, span.nbytes) for span in spans if span.nbytes]
        rows.append((Kind.SIGNAL, 0, *iteration.ticket, STICKY))
        events = np.zeros(len(rows), EVENT_DTYPE)
        events[["kind", "use", "address", "host", "nbytes"]] = rows
        events["pipe"], events["core"], events["site"] = Pipe.MTE3, server * CORES_PER_BLOCK, iteration.site
        events["counts"], events["flags"][0] = 1, Trait.IN_ORDER
        self.detector.replay(self.run, events)
        for span in iteration.writes:
            if allocation := registry.find(span.host):
                allocation.mark_written(span.host - allocation.host_address, (), (), span.nbytes)

    def end(self, completed: bool) -> None:
        try:
            met = self.detector.conflicts(self.run)
            findings = conflicts.findings_of(self.launch, self.run, met, self.detector.runs, self.cause)
            self.unwritten_reads = conflicts.fresh_reads(self.launch, self.run, met)[:_UNWRITTEN_READS]
            if completed:
                findings += outputs.unwritten_outputs(self.launch, self.run, self.detector)
        finally:
            self.detector.close(self.run)
        for finding in findings:
            self.report.add(worded_for(self.launch.kernel, finding))
