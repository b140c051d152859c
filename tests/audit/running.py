"""Compiles cases under one set of headers, and runs them from the same state."""

import io
import itertools
import os
import re
import warnings
import zlib
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np

from jumar import ir
from jumar.chips import CoreKind, KernelType
from jumar.cpp.clang import Unit
from jumar.cpp.compiled import device_code
from jumar.cpp.importer.kernel import import_kernel
from jumar.cpp.rewriting import rewritten
from jumar.errors import CompileError, KernelError
from jumar.ir import Memory, nodes
from jumar.isa import catalogue as isa
from jumar.isa.machine import Register
from jumar.isa.operands import INT
from jumar.isa.records import api
from jumar.isa.vector.mask import write_mask
from jumar.library import catalogue
from jumar.sim import events, layout
from jumar.sim.program import Program
from jumar.sim.run import observers
from jumar.sim.run.buffers import buffer_of, host_bytes
from tests.audit import memories
from tests.audit.order import END, START, order_of

MODES = (
    "vector_mask", "changed control bits", "atomic mode", "store atomic", "compare_mask", "deq_scale", "pad value",
    "HF32 mode", "padding value", "L1 boundary", "fixpipe", "feature maps", "img2col repeat", "loop modes",
)  # fmt: skip
"""The registers that outlive a call and change what later ones do."""
_FOR_FINDINGS = r"\.(site|routine|has_scales|row_step)$|pad value\.(?!bits)|padding value\.bits"
"""Fields that the simulator keeps for itself."""
_KERNEL_TYPES = {"vector": KernelType.MIX_AIV_1_0, "cube": KernelType.MIX_AIC_1_0, "mix": KernelType.MIX_AIC_1_2}
_MARKS = {-7001: START, -7002: END}
"""Both sets of headers have `icache_preload`. With these lengths it stands for the start and the end of a case."""
_WORKSPACE = np.zeros(32 << 20, np.uint8)


@dataclass
class Outcome:
    fault: str = ""
    memories: dict = field(default_factory=dict)
    """By memory and core. The cores of a block share all but UB."""
    modes: dict = field(default_factory=dict)
    order: set = field(default_factory=set)
    drawn: list = field(default_factory=list)
    kept: list = field(default_factory=list)
    records: set = field(default_factory=set)
    """Those that were reached."""


@cache
def _registers():
    catalogue.records()
    modules = (__import__(name, fromlist=["_"]) for name in (*isa.MODULES, "jumar.isa.control", "jumar.isa.copy.dma"))
    found = {each.name: each for module in modules for each in vars(module).values() if isinstance(each, Register)}
    return [found[name] for name in MODES]


def _fields(type_, name, offset=0):
    if isinstance(type_, ir.StructType):
        for member in (each for each in type_.fields if not re.search(_FOR_FINDINGS, f"{name}.{each.name}")):
            yield from _fields(member.type, f"{name}.{member.name}", offset + type_.offset_of(member.name))
    elif isinstance(type_, ir.ArrayType) and isinstance(type_.element, ir.StructType):
        for index in range(type_.length):
            yield from _fields(type_.element, f"{name}.{index}", offset + index * type_.element.size)
    else:
        yield name, offset, type_.size


class _Run(observers.Observer, observers.Watch):
    is_timing = True

    def __init__(self, contents):
        self.contents, self.outcome, self.events, self.windows = contents, Outcome(), [], {}

    def begin(self, launch):
        return self

    def consume(self, batch):
        kinds = events.Kind.ACCESS, events.Kind.SIGNAL, events.Kind.ACQUIRE, events.Kind.BARRIER
        self.events += batch[np.isin(batch["kind"], kinds)][["kind", "core", "pipe", "address", "host"]].tolist()

    def fill(self, context):
        first = context.block * layout.CORES_PER_BLOCK
        for memory, content in self.contents.items():
            for core in () if memory is Memory.GM else (1, 2) if memory is Memory.UB else (0,):
                start = context.arena + core * layout.CORE_STRIDE + layout.WINDOWS[memory].offset
                if (memory, first + core) not in self.windows:
                    self.windows[memory, first + core] = window = host_bytes(start, len(content))
                    window[:] = content
                    host_bytes(start + layout.WATERMARK, 8).view(np.int64)[0] = len(content)

    def read_modes(self, context):
        # A cube core has no use for the mask, and the 950's library keeps two of A2's registers in variables.
        unused = ["vector_mask"] * (context.kind is CoreKind.AIC)
        unused += ["compare_mask", "deq_scale"] * context.launch.chip.is_950
        for register in (each for each in _registers() if each.name not in unused):
            start = context.address + layout.registers.placed(register)
            for name, offset, size in _fields(register.type, register.name):
                self.outcome.modes[name, context.id] = int.from_bytes(host_bytes(start + offset, size), "little")

    def end(self, completed):
        self.outcome.memories = {key: window.copy() for key, window in self.windows.items()}


def _started(context):
    observers.active[-1].fill(context)


def _ended(context):
    observers.active[-1].read_modes(context)


def _reached(context, number):
    observers.active[-1].outcome.records.add(number)


@api("start of a case", None, {"low": INT, "high": INT})
def _START(m, low, high):
    for register in _registers():
        m.register(register)
    write_mask(m, (low, high))
    m.settle()
    m.host_call(_started)
    m.signal(START, 0)


@api("end of a case", None, {})
def _END(m):
    m.settle()
    m.signal(END, 0)
    m.host_call(_ended)


@api("reached", None, {"number": INT})
def _REACHED(m, number):
    m.host_call(_reached, number)


def _instrumented(block, params, groups):
    """Put the marks in, and have each block of the case tell when it has run. `groups` gets the records of each."""
    ids = set()
    for index, node in enumerate(block):
        if isinstance(node, nodes.VectorFunction):
            ids |= {inner.api.id for inner in ir.walk(node.body) if isinstance(inner, nodes.Call)}
            continue
        for inner in nodes.blocks_of(node):
            _instrumented(inner, params, groups)
        if isinstance(node, nodes.Call):
            mark = _MARKS.get(getattr(node.args.get("pre_fetch_len"), "value", None))
            if mark:
                mask = dict(zip(("low", "high"), params[-2:], strict=True))
                block[index].api, block[index].args = (_START, mask) if mark == START else (_END, {})
            else:
                ids.add(node.api.id)
    if ids:
        with ir.into([]) as report:
            _REACHED(len(groups))
        block[:0] = report
        groups.append(ids)


def _source(case, number):
    draws = itertools.count()
    outside, _, code = case.code.rpartition("//--\n")
    code = re.sub(r"\bR\(", lambda _: f"draw(numbers, {next(draws)}, ", code)
    code = re.sub(r"\bgm<([\w:]+)>\(", r"global<\1>(memory, ", code)
    includes = "".join(re.findall(r"^#include.*\n", outside, re.MULTILINE))
    pointers = "__gm__ uint64_t* numbers, __gm__ uint8_t* memory, __gm__ uint8_t* workspace"
    pipe = "" if case.pipe else "TPipe pipe;"
    if pipe and case.core != "cube" and "InitBuffer" not in code:
        # Scratch that a call takes by itself then lies above the tensors.
        pipe += "TBuf<TPosition::VECCALC> tensors; pipe.InitBuffer(tensors, 11 * SLOT);"
    return (
        f'{includes}#line 1 "/case{number}.cpp"\nnamespace of_case{number} {{\n{outside.replace(includes, "")}'
        f'extern "C" __global__ __aicore__ void case{number}({pointers}, uint64_t, uint64_t) {{\n'
        f"{pipe} icache_preload(-7001);\n{{\n{code}\n}}\nicache_preload(-7002);\n}}}}\n"
    )


def compiled(cases, chip, toolkit):
    """A `Runner` for each case, or what its compilation said. The cases are for one kind of core."""
    results, left = {}, dict(enumerate(cases))
    while left:
        cores = {"vector": [CoreKind.AIV], "cube": [CoreKind.AIC], "mix": list(CoreKind)}[cases[0].core]
        text = "#define WITH_MATMUL\n" * any("Matmul" in case.code for case in left.values())
        text += Path(__file__).with_name("prelude.h").read_text() + "".join(_source(left[n], n) for n in left)
        unit = Unit(os.devnull, chip.arch, ("-ferror-limit=0",), False, rewritten(text.encode()).decode(), toolkit)
        try:
            codes = {core: device_code(unit, core) for core in cores}
        except CompileError as error:
            blamed = _blamed(str(error)) or dict.fromkeys(left, str(error)[:300])
            results |= {left.pop(number): message for number, message in blamed.items()}
        else:
            results |= {case: Runner(case, f"@case{number}", codes, chip) for number, case in left.items()}
            break
    return results


def _blamed(errors):
    """The first error of each case that has one."""
    blamed = {}
    for error in re.split(r"^(?=\S.* error: )", errors, flags=re.MULTILINE):
        if (case := re.search(r"/case(\d+)\.cpp", error)) and (said := re.search(r"error: (.*)", error)):
            blamed.setdefault(int(case[1]), said[1][:300])
    return blamed


class Runner:
    def __init__(self, case, symbol, codes, chip):
        self.case, self.symbol, self.codes, self.chip, self.program, self.groups = case, symbol, codes, chip, None, []

    def _program(self):
        def code_for(core):
            return self.codes.get(core) or next(iter(self.codes.values()))

        place, kind = ir.Location(self.case.name, 1), _KERNEL_TYPES[self.case.core]
        kernel = import_kernel(code_for, self.symbol, "case", place, kind).kernel
        _instrumented(kernel.body, kernel.params, self.groups)
        return Program(kernel, self.chip.with_reserved_ub((), code_for(CoreKind.AIV).has_vendor_library))

    def run(self, number, contents):
        """From these memories, with the random numbers and the mask of this run."""
        rng = np.random.default_rng([number, zlib.crc32(self.case.name.encode())])
        numbers, memory = np.zeros(192, np.uint64), contents[Memory.GM].copy()
        numbers[:64] = rng.integers(0, 1 << 64, 64, np.uint64)
        mask = rng.integers(0, 1 << 64, 2, np.uint64).tolist() if number % 2 else [(1 << 64) - 1] * 2
        if re.search("workspace|SERVE", self.case.code):
            _WORKSPACE[:] = 0
        buffers = map(buffer_of, ("numbers", "memory", "workspace"), (numbers, memory, _WORKSPACE))
        run = _Run(contents)
        outcome = run.outcome
        try:
            with warnings.catch_warnings(action="ignore"), redirect_stdout(io.StringIO()), observers.observing(run):
                self.program = self.program or self._program()
                self.program.launch(int(self.case.blocks), [*buffers, *mask])
        except KernelError as error:
            outcome.fault = f"{error.kind}: {error.message}"
        outcome.memories[Memory.GM, 0], outcome.order = memory, order_of(run.events)
        outcome.drawn = numbers[64 : 64 + len(re.findall(r"\bR\(", self.case.code))].view(np.int64).tolist()
        outcome.kept = numbers[128:].tolist()
        outcome.records = set().union(*(self.groups[each] for each in outcome.records))
        return outcome


def outcomes(runners, runs):
    """For each run, the memories before it and what each runner made of them."""
    for number in range(runs):
        contents = memories.initial(runners[0].case, runners[0].chip, number)
        yield contents, *(runner.run(number, contents) for runner in runners)
