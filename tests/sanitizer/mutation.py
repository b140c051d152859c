"""Takes each synchronisation out of a program in turn, and asks the brute-force model about those that go unnoticed.

One kind of mutant loses a call. The other keeps its calls, but the waits and barriers of one line order nothing: that
also reaches those inside queues and library calls, and those whose loss would simply hang the kernel.

`python -m tests.sanitizer.mutation [OPERATOR ...]` runs it on the operator library, which takes minutes.
"""

import contextlib
import warnings
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import product
from unittest import mock

import numpy as np

import jumar
from jumar import ir
from jumar.chips import Pipe
from jumar.isa.footprint import Use
from jumar.isa.machine import Channels
from jumar.isa.records import Trait
from jumar.sanitizer.detector import Detector
from jumar.sim import observers
from jumar.sim.events import ALL_PIPES, Kind
from jumar.sim.program import Program
from tests.sanitizer.pipe_model import Machine, Op, add_auto_sync

SYNC_WORDS = ("flag", "barrier", "sync_all", "enque", "free_tensor", "_buf", "Hccl.wait", "Hccl.commit")
USES = {Use.READ: "reads", Use.WRITE: "writes", Use.UPDATE: "writes", Use.ATOMIC: "atomics"}
SMALL_MMAD_BYTES = 10 * 1024


def bytes_of(event, start):
    """As the bits of an integer."""
    nbytes, size, (*outer, inner) = int(event["nbytes"]), int(event["flags"]), event["counts"].tolist()
    *strides, stride = event["strides"].tolist()
    offsets = (np.arange(inner)[:, None] * stride + np.arange(nbytes)).ravel()
    if size:
        enabled = np.unpackbits(event["mask"].view(np.uint8), bitorder="little").repeat(size)
        offsets = offsets[: len(enabled)][enabled[: len(offsets)] != 0]
    offsets = np.concatenate([offsets + i * strides[0] + j * strides[1] for i, j in product(*map(range, outer))])
    low = int(offsets.min())
    marks = np.zeros(int(offsets.max()) - low + 1, bool)
    marks[offsets - low] = True
    return int.from_bytes(np.packbits(marks, bitorder="little").tobytes(), "little") << start + low


class Trace(observers.Watch):
    """The instructions of one launch, as the model's ops."""

    def __init__(self, launch, is_muted):
        self.launch, self.is_muted, self.events, self.transfers = launch, is_muted, [], []

    def consume(self, events):
        self.events.append(events[~self.is_muted(self.launch, events)])

    def collective(self, iteration):
        self.transfers.append(iteration)

    def _locate(self, address):
        buffer, offset = self.launch.resolve(address)
        return buffer.address, offset

    def _access(self, op, event):
        memory, address, core = ir.Memory(event["memory"]), int(event["address"]), int(event["core"])
        if memory is ir.Memory.GM:
            key, address = self._locate(address)
            op.is_instant = op.pipe == "S" and event["use"] == Use.READ
        elif memory is ir.Memory.PAIR_UB:
            key, address = (ir.Memory.UB, core + 1 + address // ir.PAIR_STRIDE), address % ir.PAIR_STRIDE
        else:
            key = memory, core if memory is ir.Memory.UB else core // 3
        touched = getattr(op, "atomics" if event["clears"] else USES[event["use"]])
        touched[key] = touched.get(key, 0) | bytes_of(event, address)
        op.blocks_pipe |= op.pipe == "M" and memory is ir.Memory.L0C and event["nbytes"] >= SMALL_MMAD_BYTES

    def _server_ops(self):
        for iteration in self.transfers:
            op = Op(("server", iteration.ticket.channel), "MTE3", drains="MTE3", waits=[tuple(iteration.ticket)])
            op.sets.append(("done", *iteration.ticket))
            op.waits += [("done", *ticket) for ticket in iteration.after]
            for spans, touched in ((iteration.reads, op.reads), (iteration.writes, op.writes)):
                for span in spans:
                    key, offset = self._locate(span.address)
                    touched[key] = touched.get(key, 0) | (1 << span.nbytes) - 1 << offset
            yield op

    def model(self):
        ops, queued, running = [], defaultdict(list), {}
        for event in np.concatenate(self.events):
            kind, core, pipe = event["kind"], int(event["core"]), Pipe(event["pipe"]).name
            channel = int(event["address"]), int(event["host"])
            is_collective = kind in (Kind.SIGNAL, Kind.ACQUIRE) and channel[0] >> 56 == Channels.COLLECTIVE
            if kind == Kind.ISSUE and event["use"]:
                running[core] = queued[core, pipe].pop(0)
            elif kind in (Kind.ISSUE, Kind.DEFER) or is_collective:
                ops.append(Op(core, pipe))
                running[core] = ops[-1]
                queued[core, pipe] += [ops[-1]] * (kind == Kind.DEFER)
            if kind == Kind.ISSUE:
                running[core].tag = Trait(int(event["flags"]))
            elif kind == Kind.ACCESS and not running[core].tag & (Trait.SYNC | Trait.FLUSH):
                self._access(running[core], event)
            elif kind == Kind.SIGNAL:
                running[core].sets.append(channel)
            elif kind == Kind.ACQUIRE:
                running[core].waits.append(("done", *channel) if is_collective else channel)
            elif kind == Kind.BARRIER:
                running[core].drains = "ALL" if event["address"] == ALL_PIPES else pipe
        kernel = self.launch.kernel
        if kernel.auto_sync:
            add_auto_sync(ops, lambda op: op.core % 3 and op.tag and op.tag & Trait.AUTO_SYNCED)
        return Machine(
            [*ops, *self._server_ops()], {"S", "V"} if kernel.auto_sync or self.launch.chip.is_950 else {"S"}
        )


class Tracer(observers.Observer):
    def __init__(self, is_muted):
        self.is_muted, self.traces = is_muted, []

    def begin(self, launch):
        self.traces.append(Trace(launch, self.is_muted))
        return self.traces[-1]


def is_wait(events):
    return np.isin(events["kind"], (Kind.ACQUIRE, Kind.BARRIER))


def judge(run, dropped=None, muted=None):
    """`dropped` is a call, and `muted` a site's call. Gives what became of the mutant, and the traces."""
    launch, replay, mutants = Program.launch, Detector.replay, {}

    def is_muted(owner, events):
        sites = [index for index, site in enumerate(owner.sites) if muted is not None and site.call is muted]
        return is_wait(events) & np.isin(events["site"], sites) & (events["core"] < 3 * owner.blocks)

    def without_call(node):
        if node is not dropped:
            ir.keep(node, without_call)
        elif node.result is not None:
            ir.define(node.result, ir.const(0, node.result.type))

    def launch_mutant(program, *args):
        if any(node is dropped for node in ir.walk(program.kernel.body)) and program not in mutants:
            kernel = replace(program.kernel, body=ir.rewrite(program.kernel.body, without_call))
            mutants.setdefault(program, Program(kernel, program.chip))
        launch(mutants.get(program, program), *args)

    def replay_mutant(detector, owner, events):
        replay(detector, owner, events[~is_muted(owner, events)])

    tracer = Tracer(is_muted)
    with mock.patch.object(Program, "launch", launch_mutant), mock.patch.object(Detector, "replay", replay_mutant):
        with jumar.check() as report, observers.observing(tracer), warnings.catch_warnings(action="ignore"):
            with contextlib.suppress(jumar.KernelError) if dropped else contextlib.nullcontext():
                run()
    if report.errors or any(finding.kind == "race" for finding in report.findings):
        return "flagged", report, tracer.traces
    is_racy = any(next(trace.model().races(), None) for trace in tracer.traces)
    return "missed" if is_racy else "safe", report, tracer.traces


def verdicts_of(run):
    """`run` launches small kernels, and does not look at their results."""
    verdict, report, traces = judge(run)
    assert verdict == "safe", f"{verdict}: {report}"
    calls, waits = {}, {}
    for trace in traces:
        events = np.concatenate(trace.events)
        waits |= dict.fromkeys(trace.launch.sites[site].call for site in np.unique(events["site"][is_wait(events)]))
        for node in ir.walk(trace.launch.kernel.body):
            if isinstance(node, ir.nodes.Call) and any(word in node.api.name for word in SYNC_WORDS):
                calls[node] = None
    mutants = [{"dropped": call} for call in calls if "init_buf" not in call.api.name]
    mutants += [{"muted": call} for call in waits if call is not None]
    verdicts = Counter()
    for mutant in mutants:
        verdict = judge(run, **mutant)[0]
        [(how, call)] = mutant.items()
        assert verdict != "missed", f"{call.api.name} at {call.location} was {how}, and nothing was found"
        verdicts[verdict] += 1
    return verdicts


def operator_run(name, case):
    from jumar import ops
    from jumar.ops.suite.catalog import CATALOG
    from jumar.ops.suite.inputs import moved

    def run():
        args, kwargs = moved(CATALOG[name].cases[case].arguments(), "npu")
        getattr(ops, name)(*args, **kwargs)

    return run
