"""Finds float atomic adds in no order. To a race detector of its own they are plain writes, and the only ones."""

from __future__ import annotations

import numpy as np

from jumar import ir
from jumar.ir import Location, Memory, nodes
from jumar.ir.usage import statements_of
from jumar.isa.footprint import Use
from jumar.sanitizer.detector import Detector
from jumar.sanitizer.native.state import Problem
from jumar.sim.events import Kind
from jumar.sim.layout import CORES_PER_BLOCK
from jumar.sim.run.launch import Launch
from jumar.sim.run.observers import Watch
from jumar.sim.sites import Site, related_at


def _dtypes_in(call: nodes.Call) -> list[ir.DType]:
    types = (getattr(arg, "type", None) for arg in call.args.values())
    return [dtype for type_ in types if isinstance(dtype := getattr(type_, "dtype", None), ir.DType)]


def adding_sites(launch: Launch) -> np.ndarray:
    """For each site, whether an atomic access there adds floats. Maxima, minima and integers need no order."""
    statements = list(statements_of(launch.kernel))
    calls = [node for node in statements if isinstance(node, nodes.Call)]
    atomics = (node for node in statements if isinstance(node, nodes.Atomic))
    lines: set[Location] = {node.location for node in atomics if node.op == "add" and node.value.dtype.is_float}
    setters = [call for call in calls if call.api.name.startswith("set_atomic")]
    dtypes = [call.args["dtype"].is_float if "dtype" in call.args else "f" in call.api.name for call in setters]
    copies_add = any(call.api.name in ("set_atomic_add", "set_atomic_type") for call in setters) and any(dtypes)
    library_adds = any("atomic" in name for call in calls for name in call.args)

    def adds(site: Site) -> bool:
        if site.call is None:
            return site.location in lines
        name, dtypes = site.call.api.name, _dtypes_in(site.call)
        if "atomic" in name:
            return name.endswith(("add", "sub")) and any(dtype.is_float for dtype in dtypes)
        is_typed = bool(dtypes) and dtypes[0] not in (ir.u8, ir.i8)
        return (copies_add or library_adds) and (dtypes[0].is_float if is_typed else True)

    return np.array([adds(site) for site in launch.sites], bool)


class UnorderedAdds(Watch):
    def __init__(self, launch: Launch, sites: np.ndarray) -> None:
        self._launch, self._sites, self._detector = launch, sites, Detector()
        self._run = self._detector.open(launch)

    def consume(self, events: np.ndarray) -> None:
        is_access = events["kind"] == Kind.ACCESS
        adds = is_access & (events["use"] == Use.ATOMIC) & self._sites[events["site"]]
        kept = adds | ~is_access & (events["kind"] != Kind.CHANGED)
        writes = events[kept]
        writes["use"][adds[kept]] = Use.WRITE
        self._detector.replay(self._run, writes)

    def end(self, completed: bool) -> None:
        try:
            conflicts = self._detector.conflicts(self._run)
        finally:
            self._detector.close(self._run)
        for conflict in conflicts[conflicts["problem"] == Problem.RACE][:1]:
            self._report(conflict)

    def _report(self, conflict: np.void) -> None:
        launch, old, new = self._launch, conflict["old"], conflict["new"]
        first, second = (
            int(each["block"] - self._run.first_block) * CORES_PER_BLOCK + int(each["core"]) for each in (old, new)
        )
        host, target = int(conflict["origin"] + conflict["low"]), "one element"
        for buffer in launch.buffers if conflict["memory"] == Memory.GM else ():
            if buffer.address <= host < buffer.address + buffer.nbytes:
                target = f"byte {host - buffer.address} of '{buffer.name}'"
        who = "by this core" if first == second else f"by {launch.core_name(first)} and {launch.core_name(second)}"
        message = f"nothing orders the float atomic adds to {target} {who}, so their sum may differ from run to run"
        hint = "put a barrier between them" if first == second else "add in a fixed order, if the bits must repeat"
        finding = launch.finding("numeric", "warning", message, hint, int(new["site"]), second)
        if (other := launch.location_of(int(old["site"]))).line != finding.line:
            finding.related += (related_at(other, "the other add"),)
        launch.note(finding)
