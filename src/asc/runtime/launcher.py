"""Runs a compiled kernel. What the chip refuses is found from here on, never while tracing."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from asc.lib import runtime as rt
from asc.runtime.arguments import Mock
from asc.runtime.compiler import CompiledKernel
from asc.runtime.config import Platform
from jumar import ir, locks, settings
from jumar.chips import Chip, chip_named
from jumar.errors import KernelError, bad_argument
from jumar.isa.scalar.language import INLINE


class LaunchOptions(NamedTuple):
    """What `kernel[core_num, stream]` gives."""

    core_num: int = 0
    stream: Any = None


class PlatformInfo(NamedTuple):
    """The bytes of a core's memories."""

    ub_size: int
    l1_size: int
    l0a_size: int
    l0b_size: int
    l0c_size: int
    bt_size: int


def get_platform_info(platform: Platform) -> PlatformInfo:
    sizes = chip_named(platform.value).memory_bytes
    return PlatformInfo(*(sizes[name.removesuffix("_size").upper()] for name in PlatformInfo._fields))


class Launcher:
    def __init__(self, options: LaunchOptions) -> None:
        self.options = options

    def run(self, compiled: CompiledKernel, arguments: Sequence[Any]) -> None:
        if rt.is_model():
            self.simulate(compiled, arguments)
        else:
            self.run_on_card(compiled, arguments)

    def run_on_card(self, compiled: CompiledKernel, arguments: Sequence[Any]) -> None:
        from asc.runtime.card import checked_card
        from jumar.device import CardKernel

        card = checked_card()
        for param, argument in zip(_given_params(compiled.kernel), arguments, strict=True):
            if isinstance(argument, Mock):
                raise _mock_error(param)
        kernel = compiled.programs.get(card)
        if kernel is None:
            kernel = compiled.programs[card] = CardKernel(compiled.kernel, compiled.options, card)
            compiled.dump_file("binary.o", kernel.binary.code)
        if not os.environ.get("DRY_RUN"):
            kernel.launch(self.options.core_num, self.options.stream, arguments)

    def simulate(self, compiled: CompiledKernel, arguments: Sequence[Any]) -> None:
        chip = settings.chip(settings.ASC_CHIP)
        key = chip.name, settings.via_source()
        simulation = compiled.programs.get(key)
        if simulation is None:
            kind = _SimulatedSource if settings.via_source() or _has_inline_code(compiled.kernel) else _Simulation
            simulation = compiled.programs[key] = kind(compiled, chip)
        if compiled.kernel.options["has_breakpoint"] and os.environ.get("PYTHONBREAKPOINT") != "0":
            from jumar.debugger.session import attached

            with attached():
                simulation.launch(self.options.core_num, arguments)
        else:
            simulation.launch(self.options.core_num, arguments)


def _given_params(kernel: ir.Kernel) -> tuple[ir.Value | ir.Var, ...]:
    """Those that the caller passes. The contexts of the kernel's HCCL groups come before them."""
    return kernel.params[len(kernel.options["hccl_groups"]) :]


def _has_inline_code(kernel: ir.Kernel) -> bool:
    return any(isinstance(node, ir.nodes.Call) and node.api is INLINE for node in ir.walk(kernel.body))


def _mock_error(param: ir.Value | ir.Var) -> TypeError:
    message = f"argument '{param.name}' is a mock, which cannot be launched; use kernel.compile(...)"
    return bad_argument(TypeError(message))


class _Simulation:
    """A kernel on the simulator, which is only imported when one is launched."""

    @locks.compiling
    def __init__(self, compiled: CompiledKernel, chip: Chip) -> None:
        from jumar.sim.program import Program
        from jumar.sim.run.buffers import buffer_of

        self.kernel = kernel = compiled.kernel
        self.program = Program(self._to_run(compiled, chip), chip)
        self.buffer_of = buffer_of
        self.groups = kernel.options["hccl_groups"]
        self.params = _given_params(kernel)

    def _to_run(self, compiled: CompiledKernel, chip: Chip) -> ir.Kernel:
        return compiled.kernel

    def _values(self, arguments: Sequence[Any]) -> list[Any]:
        return [
            argument if type(argument) is int else self._value(param, argument)
            for param, argument in zip(self.params, arguments, strict=True)
        ]

    def launch(self, blocks: int, arguments: Sequence[Any]) -> None:
        values = self._values(arguments)
        if self.groups:
            from jumar.hccl.launching import launch

            launch(self.program, blocks, values, self.groups)
        else:
            self.program.launch(blocks, values)

    def _value(self, param: ir.Value | ir.Var, argument: Any) -> Any:
        if isinstance(param, ir.Var):
            return argument.pack()
        if isinstance(argument, Mock):
            raise _mock_error(param)
        if isinstance(param.type, ir.Pointer):
            return self.buffer_of(param.name, argument)
        return argument.item() if isinstance(argument, np.generic) else argument


class _SimulatedSource(_Simulation):
    """A kernel that goes through its Ascend C and the C++ front end."""

    def __init__(self, compiled: CompiledKernel, chip: Chip) -> None:
        from jumar.cpp.emitted import chip_for

        super().__init__(compiled, chip_for(chip))

    def _to_run(self, compiled: CompiledKernel, chip: Chip) -> ir.Kernel:
        from jumar.cpp.emitted import through_source
        from jumar.sim.run import observers

        try:
            return through_source(compiled.kernel, chip, compiled.options.bisheng_options or ())
        except KernelError as error:
            for observer in observers.active:
                observer.refused(error.finding)
            raise

    def _values(self, arguments: Sequence[Any]) -> list[Any]:
        from jumar.cpp.emitted import arguments_for

        return arguments_for(self.kernel, super()._values(arguments))
