"""Holds footprints to meanings: no byte outside a call's writes changes, and none outside its reads has any effect.

`python -m tests.fuzz.footprints FIRST COUNT` tries that many random calls.
"""

import contextlib
import io
import os
import sys
import warnings

import numpy as np

import jumar
from asc.codegen.errors import CodegenError
from jumar.ir import Memory
from jumar.isa.footprint import Use
from jumar.sim import events, layout
from jumar.sim.run import observers, services
from tests.fuzz.campaign import kernel_of
from tests.fuzz.kernels import KNOBS, Writer, number

UB_BYTES = 184 * 1024
LAUNCHES = 6
PRELUDE = f"""import asc

@asc.jit(kernel_type=asc.runtime.config.KernelType.MIX_AIV_1_0)
def kernel(numbers, x, y, initial):
    knobs, source, target, contents = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    knobs.set_global_buffer(numbers)
    source.set_global_buffer(x)
    target.set_global_buffer(y)
    contents.set_global_buffer(initial)
    pipe = asc.TPipe()
    pipe.init_buffer(asc.TBuf(), 1 << 17)
    asc.data_copy(asc.LocalTensor(asc.uint8, asc.TPosition.VECIN, 0, {UB_BYTES}), contents, {UB_BYTES})
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
"""


def offsets_of(access):
    """Each byte of an access, from its address."""
    (*outer, inner), (*pitches, pitch) = access["counts"].tolist(), access["strides"].tolist()
    row = (np.arange(inner)[:, None] * pitch + np.arange(access["nbytes"])).ravel()
    if access["flags"]:
        lanes = np.repeat(np.unpackbits(access["mask"].view(np.uint8), bitorder="little"), access["flags"])
        row = row[: len(lanes)][lanes[: len(row)] == 1]
    for count, stride in zip(outer, pitches, strict=True):
        row = np.unique(np.arange(count)[:, None] * stride + row)
    return row


class Footprints(observers.Observer, observers.Watch):
    is_timing = True

    def begin(self, launch):
        self.launch, self.accesses = launch, []
        return self

    def consume(self, batch):
        self.accesses.extend(batch[(batch["kind"] == events.Kind.ACCESS) & (batch["memory"] == Memory.UB)].copy())

    def end(self, completed):
        start = self.launch.workspace.state.arenas + layout.WINDOWS[Memory.PAIR_UB].offset
        self.ub = services.host_bytes(start, UB_BYTES).copy()

    def bytes_with(self, use):
        marked = np.zeros(1 << 18, bool)
        for access in self.accesses[1:]:
            if access["use"] & use:
                marked[access["address"] + offsets_of(access)] = True
        return marked[:UB_BYTES]


def observed(kernel, numbers, initial):
    footprints, x, y = Footprints(), np.resize(np.arange(251, dtype=np.uint8), 1 << 16), np.zeros(1 << 16, np.uint8)
    with observers.observing(footprints):
        kernel[1](numbers, x, y, initial)
    return footprints, y


def judge(call, writer, seed):
    """How many launches had a footprint to judge, on the chip that is set."""
    kernel, generator, judged = kernel_of(f"{PRELUDE}    {call}\n", f"<kernel {seed}>"), np.random.default_rng(seed), 0
    for launch in range(LAUNCHES):
        numbers = np.array([number(writer.rng, 0) for _ in range(KNOBS)], np.int64)
        initial, other = generator.integers(0, 256, (2, UB_BYTES), np.uint8)
        if launch % 2:
            initial.view(np.uint32)[:] &= 0x3E0  # small, aligned offsets for the calls that read them from UB
        try:
            first, result = observed(kernel, numbers, initial)
        except (jumar.KernelError, CodegenError) as error:
            if getattr(error, "core", ""):
                continue
            break
        read, written, where = (
            first.bytes_with(Use.READ),
            first.bytes_with(Use.WRITE),
            f"{os.environ['JUMAR_CHIP']} {numbers} {call}",
        )
        stray = np.flatnonzero((first.ub != initial) & ~written)
        assert not stray.size, f"byte {stray[0]} changed outside the footprint: {where}"
        changed = np.where(read, initial, other)
        second, again = observed(kernel, numbers, changed)
        # A byte that is declared as written may also be left alone, such as arbitrary padding.
        differs = np.flatnonzero(written & (first.ub != second.ub) & ((first.ub != initial) | (second.ub != changed)))
        assert not differs.size and (result == again).all(), f"an unread byte reached bytes {differs[:4]}: {where}"
        judged += read.any() or written.any()
    return judged


def run_one(seed):
    writer = Writer(seed)
    call, os.environ["JUMAR_CHIP"] = writer.call(), writer.chip
    return judge(call, writer, seed)


def main(first, count):
    warnings.simplefilter("ignore", jumar.KernelWarning)
    judged = failures = 0
    for seed in range(first, first + count):
        try:
            with contextlib.redirect_stdout(io.StringIO()):
                judged += run_one(seed)
        except AssertionError as error:
            failures += 1
            print(f"seed {seed}: {error}", flush=True)
    print(f"{count} calls, {failures} failures, launches judged: {judged}")
    return failures > 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
