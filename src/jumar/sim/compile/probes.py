"""A machine that lets the debugger and the check of numerics add code to every access and instruction."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

from jumar import ir
from jumar.ir import Value
from jumar.isa.footprint import Access
from jumar.isa.machine import Instruction, Machine
from jumar.isa.operands import Operand
from jumar.sim.compile.machine import Simulator
from jumar.sim.layout import CORES_PER_BLOCK


class Probe:
    def touch(self, m: Machine, access: Access) -> None:
        """The access has not been made yet. One of a footprint has not been checked yet, either."""
        raise NotImplementedError

    def executing(self, m: Machine, instruction: Instruction) -> AbstractContextManager[None]:
        raise NotImplementedError


class ProbedSimulator(Simulator):
    probes: Sequence[Probe] = ()

    def touch(self, access: Access) -> None:
        super().touch(access)
        for probe in self.probes:
            probe.touch(self, access)

    def execute(self, instruction: Instruction, has_defined_operands: Value | bool = True) -> None:
        with ExitStack() as probing:
            for probe in self.probes:
                probing.enter_context(probe.executing(self, instruction))
                for access in instruction.footprint(self):
                    probe.touch(self, access)
            super().execute(instruction, has_defined_operands)


@dataclass(frozen=True)
class _Anything(Operand):
    def accepts(self, arg: Any) -> bool:
        return True

    def describe(self) -> str:
        return "anything"


ANYTHING = _Anything()


def resident_number(m: Machine) -> Value:
    """The running core's place among those of all the launch's slots."""
    core, launch = m.core, m.core.launch
    return (core.arena - launch.arenas) // launch.arena_stride * CORES_PER_BLOCK + core.id % CORES_PER_BLOCK


@contextmanager
def each_run(access: Access) -> Iterator[tuple[Value, Value]]:
    """The address of each run, and its number in the innermost dimension."""
    with ir.if_(access.when), ExitStack() as loops:
        address = access.place.address
        index: Value = ir.const(0, ir.i64)
        for count, stride in access.dims:
            index = loops.enter_context(ir.loop(count))
            address += index * stride
        yield address, index
