"""A kernel, compiled for one chip and ready to launch."""

from __future__ import annotations

import struct
import time
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from jumar import ir, settings
from jumar.chips import MAX_BLOCKS, Chip, KernelType
from jumar.errors import Finding, KernelError, KernelWarning
from jumar.ir import Kernel
from jumar.ir.verifier import verify
from jumar.sim import layout, registry, stages
from jumar.sim.compile import libraries
from jumar.sim.compile.llvm import jit
from jumar.sim.compile.llvm.target import native
from jumar.sim.compile.lowering import Lowering, argument_layout
from jumar.sim.compile.machine import Simulator
from jumar.sim.compile.probes import Probe, ProbedSimulator
from jumar.sim.executable import Executable, Mode
from jumar.sim.layout import LAUNCH, Outcome
from jumar.sim.native import own_bytes, sharing
from jumar.sim.run import observers, workspace
from jumar.sim.run.buffers import Buffer
from jumar.sim.run.driver import Driver
from jumar.sim.run.launch import Launch
from jumar.sim.sites import Site, finding_at

_ALONE_NS = 30_000
"""A launch that ends within this time is not worth waking another thread for."""
_MOST_OPTIMISED_BRANCHES = 2000
"""Scalar code with more is a template library's, inlined. It would take far longer to optimise than it ever runs."""
_PLAIN = Mode()
_SETTINGS = struct.Struct(f"{len(layout.KERNEL_SETTINGS.fields + layout.LAUNCH_SETTINGS.fields)}q").pack_into
_ALLOCATION = struct.Struct(f"{len(layout.ALLOCATION.fields)}q").pack_into
_ALLOCATION_BYTES = layout.ALLOCATION.size
_ALLOCATIONS, _ARGUMENTS = LAUNCH.offset_of("allocations"), LAUNCH.offset_of("arguments")
_CODES = {
    ir.bool_: "?", ir.i8: "b", ir.u8: "B", ir.i16: "h", ir.u16: "H", ir.i32: "i", ir.u32: "I", ir.i64: "q", ir.u64: "Q",
    ir.f16: "e", ir.f32: "f", ir.f64: "d",
}  # fmt: skip


def check_legality(kernel: Kernel, chip: Chip) -> None:
    """Raise a `KernelError` for what the chip refuses, without compiling anything."""
    with jit.lock:
        Lowering(kernel, Simulator(chip, native().host, _PLAIN, kernel.location), legality_only=True).functions()


def _instrumented(kernel: Kernel, mode: Mode) -> tuple[Kernel, list[Probe]]:
    probes: list[Probe] = []
    if mode.debugging:
        from jumar.sim.compile import debugging

        kernel = debugging.with_statements(kernel)
        probes.append(debugging.Watchpoints())
    if mode.numerics:
        from jumar.sim.compile import numerics

        kernel = numerics.with_operations(kernel)
        probes.append(numerics.Instructions())
    return kernel, probes


def lower(
    kernel: Kernel, chip: Chip, mode: Mode, compiler: jit.Compiler, probes: Sequence[Probe] = ()
) -> tuple[list[jit.Unit], list[Site]]:
    """The LLVM of a kernel's entry and exit."""
    machine = ProbedSimulator(chip, compiler.target.host, mode, kernel.location)
    machine.probes = probes
    lowering = Lowering(kernel, machine)
    units = [compiler.unit_of(function) for function in lowering.functions()]
    if units[0].branches > _MOST_OPTIMISED_BRANCHES:
        units[0] = replace(units[0], is_hot=False)
    if stages.is_dumping():
        stages.dump(kernel.name, "ll", "\n\n".join(dict.fromkeys(_texts(units))))
    if units[0].frame_bytes > layout.FRAME_BYTES:
        message = f"its arrays and structs take {units[0].frame_bytes} bytes of stack, and {layout.FRAME_BYTES} fit"
        hint = "keep large data in tensors"
        raise KernelError(finding_at(kernel.location, kernel.name, "capacity", "error", message, hint))
    return units, machine.sites


def _texts(units: Sequence[jit.Unit]) -> Iterator[str]:
    for unit in units:
        yield unit.text
        yield from _texts(unit.needs)


def _fitted_to(chip: Chip, kernel: Kernel) -> Kernel:
    """A front end picks the kernel's type before the chip is known. Where one core does all work, it has no partner."""
    kind = kernel.kernel_type
    if chip.has_unified_cores and kind.cube_cores and kind.vector_cores:
        return replace(kernel, kernel_type=KernelType.MIX_AIC_1_0)
    return kernel


def _compile(kernel: Kernel, chip: Chip, mode: Mode) -> Executable:
    linker, kind = jit.linker(), kernel.kernel_type
    kernel, probes = _instrumented(kernel, mode)
    (entry, exit_), sites = lower(kernel, chip, mode, linker.compiler, probes)
    work = libraries.native_work()
    if mode.checking:
        libraries.load(own_bytes.OWNING)
        libraries.load(sharing.SHARING)
    image = linker.link([entry, exit_])
    fixed = {
        "entry": image.addresses[entry.symbol],
        "exit": image.addresses[exit_.symbol],
        "cube_cores": kind.cube_cores,
        "vector_cores": kind.vector_cores,
        "has_sync_hardware": kind.has_sync_hardware,
        "auto_sync": kernel.auto_sync,
        "block_register_bytes": layout.registers.used["block"],
        "launch_register_bytes": layout.registers.used["launch"],
    }
    values = tuple(fixed[member.name] for member in layout.KERNEL_SETTINGS.fields)
    in_rounds = libraries.native_rounds() if mode == Mode(checking=True) else None
    return Executable(kernel, chip, mode, sites, values, work, in_rounds, image)


class Program:
    def __init__(self, kernel: Kernel, chip: Chip) -> None:
        with jit.lock:
            verify(kernel)
        kernel = _fitted_to(chip, kernel)
        self.kernel, self.chip = kernel, chip
        self._resident = min(chip.resident_blocks(kernel.kernel_type), layout.MAX_SLOTS)
        self._executables: dict[Mode, Executable] = {}
        self._warned: set[tuple[str, int, str]] = set()
        self._is_long = False
        """Whether the last launch took so long that the next had better start on all threads."""
        self._pointers = [index for index, param in enumerate(kernel.params) if isinstance(param.type, ir.Pointer)]
        self._bfloats = [index for index, param in enumerate(kernel.params) if param.type is ir.bf16]
        if argument_layout(kernel).size > layout.MAX_ARGUMENT_BYTES or len(self._pointers) >= layout.MAX_ALLOCATIONS:
            limits = f"{layout.MAX_ARGUMENT_BYTES} bytes or {layout.MAX_ALLOCATIONS - 1} tensors"
            raise ValueError(f"kernel {kernel.name} has more than {limits} of arguments")
        self._pack = struct.Struct("=" + "".join(_format_of(param.type) for param in kernel.params)).pack_into
        self._executable(Mode.serving(observers.active[:]))

    def _executable(self, mode: Mode) -> Executable:
        with jit.lock:
            if mode not in self._executables:
                try:
                    self._executables[mode] = _compile(self.kernel, self.chip, mode)
                except KernelError as error:
                    for observer in observers.active:
                        observer.refused(error.finding)
                    raise error.with_traceback(None) from None
            return self._executables[mode]

    def warn(self, finding: Finding) -> None:
        """Once per line."""
        key = finding.file, finding.line, finding.kind
        if key not in self._warned:
            hint = f" ({finding.hint})" if finding.hint else ""
            text = f"{finding.kind} in kernel {finding.kernel}, core {finding.core}: {finding.message}{hint}"
            warnings.warn_explicit(text, KernelWarning, finding.file, finding.line)
            self._warned.add(key)

    def launch(self, blocks: int, arguments: Sequence[Any]) -> None:
        """An argument is a `Buffer`, a global address or None for a pointer, a number, or a struct's bytes."""
        if not 1 <= blocks <= MAX_BLOCKS:
            raise ValueError(f"kernel {self.kernel.name} was launched on {blocks} blocks; use 1 to {MAX_BLOCKS}")
        watching = observers.active[:]
        mode = Mode.serving(watching) if watching else _PLAIN
        executable = self._executables.get(mode) or self._executable(mode)
        rank = settings.thread.rank
        slots = min(blocks, self._resident)
        space = workspace.take(slots, mode.checking)
        header, values, buffers = space.header, list(arguments), []
        for index in self._pointers:
            buffer = values[index]
            if not isinstance(buffer, Buffer):
                values[index] = buffer or 0
                continue
            buffers.append(buffer)
            row = _ALLOCATIONS + _ALLOCATION_BYTES * len(buffers)
            if buffer.allocation is not None and buffer.allocation.nbytes == buffer.nbytes:
                # A whole device tensor keeps the address that the host knows it by. A view gets bounds of its own.
                _ALLOCATION(header, row, 0, 0, 0, 0)
                values[index] = buffer.allocation.address
            else:
                _ALLOCATION(header, row, buffer.address or 1, buffer.nbytes, 0, not buffer.writable)
                values[index] = (len(buffers) << registry.ID_SHIFT) + registry.ORIGIN
            if buffer.allocation and not (buffer.allocation.written or any(each.is_checking for each in watching)):
                buffer.mark_written()  # nobody follows its bytes through this launch
        for index in self._bfloats:
            values[index] = int.from_bytes(ir.float_bytes(values[index], ir.bf16), "little")
        self._pack(header, _ARGUMENTS, *values)
        _SETTINGS(header, 0, *executable.settings, blocks, slots, rank, len(buffers) + 1)
        started = not (watching or self._is_long)
        if not started or executable.work(space.address, -1, _ALONE_NS) != Outcome.FINISHED or space.state.note_count:
            began = time.perf_counter_ns()
            Driver(Launch(executable, space, blocks, buffers, rank, self.warn)).run(watching, started)
            self._is_long = time.perf_counter_ns() - began > 10 * _ALONE_NS
        workspace.give_back(space)


def _format_of(type_: ir.Type) -> str:
    if isinstance(type_, ir.Pointer):
        return "Q"
    code = "H" if type_ is ir.bf16 else _CODES[type_] if isinstance(type_, ir.DType) else f"{type_.size}s"
    return f"{code}{-type_.size % 8}x"
