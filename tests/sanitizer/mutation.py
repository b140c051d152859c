"""Takes each synchronisation out of a program in turn, and asks the brute-force model about those that go unnoticed.

One kind of mutant loses a call. The other keeps its calls, but the waits and barriers of one line order nothing: that
also reaches those inside queues and library calls, and those whose loss would simply hang the kernel.

A loop's register accesses share events. So each mutant can also be run with an event for every access: it must then
have the same findings, and the model is asked about those events.

`python -m tests.sanitizer.mutation [NAME ...]` runs it on every example and operator, which takes minutes.
"""

import contextlib
import sys
import warnings
from collections import Counter, defaultdict
from dataclasses import replace
from functools import partial
from importlib import import_module
from itertools import product
from operator import mul
from unittest import mock

import numpy as np
import torch

import jumar
from jumar import ir, ops, settings
from jumar.chips import Pipe
from jumar.isa.footprint import Use
from jumar.isa.machine import Channels
from jumar.isa.records import Trait
from jumar.ops.suite.catalog import CATALOG
from jumar.ops.suite.inputs import moved
from jumar.sanitizer.detector import Detector
from jumar.sim.events import ALL_PIPES, Kind
from jumar.sim.program import Program
from jumar.sim.run import observers
from tests.sanitizer.pipe_model import Machine, Op, add_auto_sync

SYNC_WORDS = (
    "flag", "barrier", "mem_bar", "sync_all", "enque", "free_tensor", "get_buf", "rls_buf", "Hccl.wait", "Hccl.commit"
)  # fmt: skip
USES = {Use.READ: "reads", Use.WRITE: "writes", Use.UPDATE: "writes", Use.ATOMIC: "atomics"}
PAGE = 4096
SMALL_MMAD_BYTES = 10 * 1024


def add_run(touched, memory, start, nbytes):
    for page in range(start // PAGE, (start + nbytes - 1) // PAGE + 1):
        low, high = max(start - page * PAGE, 0), min(start + nbytes - page * PAGE, PAGE)
        touched[memory, page] = touched.get((memory, page), 0) | (1 << high) - (1 << low)


def runs_of(event):
    nbytes, size, counts, strides = (event[name].tolist() for name in ("nbytes", "flags", "counts", "strides"))
    mask = int.from_bytes(event["mask"].tobytes(), "little")
    for index in product(*map(range, counts)):
        start = sum(map(mul, index, strides))
        if not size:
            yield start, nbytes
        for element in range(nbytes // size if size else 0):
            if mask >> index[-1] * (nbytes // size) + element & 1:
                yield start + element * size, size


def sample_of(events):
    """Where blocks do not wait for each other, the first and the last stand for all."""
    blocks, is_signal = events["core"] // 3, events["kind"] == Kind.SIGNAL
    channels = np.unique(np.stack([events["address"][is_signal], blocks[is_signal]]), axis=1)[0]
    return events if len(set(channels)) < len(channels) else events[(blocks == 0) | (blocks == blocks.max())]


class Trace(observers.Watch):
    """The instructions of one launch, as the model's ops."""

    def __init__(self, launch, is_muted):
        self.launch, self.is_muted, self.events, self.transfers = launch, is_muted, [], []

    def consume(self, events):
        self.events.append(events[~self.is_muted(self.launch, events)])

    def collective(self, iteration):
        self.transfers.append(iteration)

    def _access(self, op, event):
        memory, address, core = ir.Memory(event["memory"]), int(event["address"]), int(event["core"])
        if memory is ir.Memory.GM:
            key, address = memory, int(event["host"])
            op.is_instant = op.pipe == "S" and event["use"] == Use.READ
        elif memory is ir.Memory.PAIR_UB:
            key, address = (ir.Memory.UB, core + 1 + address // ir.PAIR_STRIDE), address % ir.PAIR_STRIDE
        else:
            key = memory, core if memory is ir.Memory.UB else core // 3
        touched = getattr(op, "atomics" if event["clears"] else USES[event["use"]])
        for start, nbytes in runs_of(event):
            add_run(touched, key, address + start, nbytes)
        op.blocks_pipe |= op.pipe == "M" and memory is ir.Memory.L0C and event["nbytes"] >= SMALL_MMAD_BYTES

    def _server_ops(self):
        for iteration in self.transfers:
            op = Op(("server", iteration.ticket.channel), "MTE3", drains="MTE3", waits=[tuple(iteration.ticket)])
            op.sets.append(("done", *iteration.ticket))
            op.waits += [("done", *ticket) for ticket in iteration.after]
            for spans, touched in ((iteration.reads, op.reads), (iteration.writes, op.writes)):
                for span in spans:
                    add_run(touched, ir.Memory.GM, span.host, span.nbytes)
            yield op

    def model(self):
        program, queued, running = [], defaultdict(list), {}
        for event in sample_of(np.concatenate(self.events)):
            kind, core, pipe = event["kind"], int(event["core"]), Pipe(event["pipe"]).name
            channel = int(event["address"]), int(event["host"])
            is_collective = kind in (Kind.SIGNAL, Kind.ACQUIRE) and channel[0] >> 56 == Channels.COLLECTIVE
            if kind == Kind.ISSUE and event["use"]:
                running[core] = queued[core, pipe].pop(0)
            elif kind in (Kind.ISSUE, Kind.DEFER) or is_collective:
                program.append(Op(core, pipe))
                running[core] = program[-1]
                queued[core, pipe] += [program[-1]] * int(kind == Kind.DEFER)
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
            add_auto_sync(program, lambda op: op.core % 3 and op.tag and op.tag & Trait.AUTO_SYNCED)
        return Machine(
            [*program, *self._server_ops()], {"S", "V"} if kernel.auto_sync or self.launch.chip.is_950 else {"S"}
        )


class Tracer(observers.Observer):
    def __init__(self, is_muted, singly=False):
        """With `singly`, it asks for what the timeline gets: an event for every access."""
        self.is_muted, self.traces, self.is_timing = is_muted, [], singly

    def begin(self, launch):
        self.traces.append(Trace(launch, self.is_muted))
        return self.traces[-1]


def name_of(node):
    """Ranks may each trace the kernel for themselves, so a call is known by its line."""
    if isinstance(node, ir.nodes.Call):
        return node.api.name, node.location, str([arg for arg in node.args.values() if not isinstance(arg, ir.Ref)])
    return None


def is_wait(events):
    return np.isin(events["kind"], (Kind.ACQUIRE, Kind.BARRIER))


def gist_of(findings):
    """All but their order on one line and the bytes that they quote, which follow the events that first met them."""
    return sorted(
        (each.kind, each.severity, each.line, each.core, each.count, each.hint, [other.line for other in each.related])
        for each in findings
    )


def run_mutant(run, dropped, muted, singly):
    launch, replay, mutants = Program.launch, Detector.replay, {}

    def is_muted(owner, events):
        sites = [index for index, site in enumerate(owner.sites) if muted and name_of(site.call) == muted]
        return is_wait(events) & np.isin(events["site"], sites) & (events["core"] < 3 * owner.blocks)

    def without_call(node):
        if not dropped or name_of(node) != dropped:
            ir.keep(node, without_call)
        elif node.result is not None:
            ir.define(node.result, ir.const(0, node.result.type))

    def launch_mutant(program, *args):
        if dropped and dropped in map(name_of, ir.walk(program.kernel.body)) and program not in mutants:
            kernel = replace(program.kernel, body=ir.rewrite(program.kernel.body, without_call))
            mutants.setdefault(program, Program(kernel, program.chip))
        launch(mutants.get(program, program), *args)

    def replay_mutant(detector, owner, events):
        replay(detector, owner, events[~is_muted(owner, events)])

    tracer = Tracer(is_muted, singly)
    with mock.patch.object(Program, "launch", launch_mutant), mock.patch.object(Detector, "replay", replay_mutant):
        with jumar.check() as report, observers.observing(tracer), warnings.catch_warnings(action="ignore"):
            with contextlib.suppress(jumar.KernelError) if dropped else contextlib.nullcontext():
                run()
    return report, tracer.traces


def judge(run, compares, dropped=None, muted=None):
    """`dropped` and `muted` name a call. Gives what became of the mutant, and the traces."""
    report, traces = run_mutant(run, dropped, muted, singly=False)
    if compares:
        expected, traces = run_mutant(run, dropped, muted, singly=True)
        assert gist_of(report.findings) == gist_of(expected.findings), (dropped, muted)
    if report.errors or any(finding.kind == "race" for finding in report.findings):
        return "flagged", report, traces
    is_racy = any(next(trace.model().races(), None) for trace in traces)
    return "missed" if is_racy else "safe", report, traces


def outcomes_of(run, compares):
    """`run` launches small kernels, and does not look at their results."""
    outcome, report, traces = judge(run, compares)
    assert outcome == "safe", f"{outcome}: {report}"
    calls, waits = {}, {}
    for trace in traces:
        events = np.concatenate(trace.events)
        waits |= dict.fromkeys(
            name_of(trace.launch.sites[site].call) for site in np.unique(events["site"][is_wait(events)])
        )
        for node in ir.walk(trace.launch.kernel.body):
            if isinstance(node, ir.nodes.Call) and any(word in node.api.name for word in SYNC_WORDS):
                calls[name_of(node)] = None
    mutants = [{"dropped": call} for call in calls]
    mutants += [{"muted": call} for call in waits if call is not None]
    outcomes = Counter()
    for mutant in mutants:
        outcome = judge(run, compares, **mutant)[0]
        assert outcome != "missed", mutant
        outcomes[outcome] += 1
    return outcomes


def halves(*shape):
    return np.ones(shape, np.float16)


def unverified(example):
    with mock.patch.multiple(np.testing, assert_array_equal=mock.DEFAULT, assert_allclose=mock.DEFAULT):
        example.main()


EXAMPLES = {
    "add": lambda example: example.add(*np.ones((3, 1280), np.float32), tile=128, cores=2),
    "swiglu": lambda example: example.swiglu(halves(3, 2 * 4100), halves(3, 4100)),
    "softmax": lambda example: example.softmax(halves(3, 64), halves(3, 64)),
    "conv2d": lambda example: example.conv2d(halves(1, 40, 6, 6), halves(16, 40, 3, 3)),
    "matmul_basic": lambda example: example.matmul(halves(200, 300), halves(300, 16), blocks=1),
    "matmul_activation": lambda example: example.dense_silu(halves(32, 64), halves(64, 32), np.ones(32, np.float32)),
    "hccl_reduce_scatter": unverified,
    "hccl_two_groups": unverified,
    "hccl_expert_dispatch": unverified,
    "hccl_all_gather_matmul": unverified,
    "hccl_matmul_all_reduce": unverified,
    "tile_softmax": lambda example: example.softmax(1024)(torch.ones(200, 1024, device="npu")),
    "tile_linear_relu": lambda example: example.linear_relu(256, 384, 512)(
        *(torch.ones(rows, 512, device="npu", dtype=torch.bfloat16) for rows in (256, 384)),
        torch.ones(384, device="npu"),
    ),
}


def run_of(name):
    """An example at a small size, or an operator on its first test case."""
    if name in EXAMPLES:
        return partial(EXAMPLES[name], import_module(f"examples.{name}"))
    arguments = next(iter(CATALOG[name].cases.values())).arguments()

    def run():
        args, kwargs = moved(arguments, "npu")
        getattr(ops, name)(*args, **kwargs)

    return run


def outcomes_for(name, compares=False):
    chip = "Ascend910B1" if name in EXAMPLES and not name.startswith("tile_") else "Ascend950PR"
    with mock.patch.object(settings.choices, "script_chip", chip):
        return outcomes_of(run_of(name), compares)


if __name__ == "__main__":
    jumar.activate()
    for name in sys.argv[1:] or [*EXAMPLES, *CATALOG]:
        print(name, dict(outcomes_for(name, compares=True)), flush=True)
