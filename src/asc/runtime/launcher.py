"""Runs a compiled kernel. What the chip refuses is found from here on, never while tracing."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from asc.lib import runtime as rt
from asc.runtime.arguments import MockTensor, MockValue
from asc.runtime.compiler import CompiledKernel
from jumar import ir, settings

MAX_BLOCKS = 65535


class LaunchOptions(NamedTuple):
    """What `kernel[core_num, stream]` gives."""

    core_num: int = 0
    stream: Any = None


class Launcher:
    def __init__(self, options: LaunchOptions) -> None:
        self.options = options

    def run(self, compiled: CompiledKernel, arguments: Sequence[Any]) -> None:
        if os.environ.get("DRY_RUN"):
            return
        from jumar.sim.buffers import buffer_of

        values = []
        for param, argument in zip(compiled.kernel.params, arguments, strict=True):
            if isinstance(argument, MockTensor | MockValue):
                assert isinstance(param, ir.Value)
                raise TypeError(f"argument '{param.name}' is a mock, which cannot be launched; use kernel.compile(...)")
            if isinstance(param, ir.Var):
                values.append(argument.pack())
            elif isinstance(param.type, ir.Pointer):
                values.append(buffer_of(param.name, argument))
            else:
                values.append(argument.item() if isinstance(argument, np.generic) else argument)
        if rt.is_model():
            self._program(compiled).launch(self.options.core_num, values)
        else:
            rt.card_backend().launch(compiled, self.options, arguments)

    @staticmethod
    def _program(compiled: CompiledKernel) -> Any:
        chip = settings.chip(settings.ASC_CHIP)
        if chip.name not in compiled.programs:
            from jumar.sim.program import Program

            compiled.programs[chip.name] = Program(compiled.kernel, chip)
        return compiled.programs[chip.name]
