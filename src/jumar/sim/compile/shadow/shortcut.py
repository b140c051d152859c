"""Runs a meaning without its shadow, when all that it uses is defined."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from jumar import ir
from jumar.ir import Memory, Value, nodes, u64
from jumar.isa.footprint import Access, Use
from jumar.isa.records import Instruction
from jumar.sim.compile.emitter import Emitter
from jumar.sim.compile.reach import reach_of
from jumar.sim.compile.shadow import summary
from jumar.sim.native import addressing

UNTRACKED = "<untracked>"
"""The name of a scope that the rewriting leaves as it is."""
_BLOCK = u64[4]


@contextmanager
def _each_run(access: Access) -> Iterator[Value]:
    with ir.if_(access.when), ExitStack() as loops:
        yield sum((loops.enter_context(ir.loop(count)) * stride for count, stride in access.dims), access.place.address)


def _runs_are_defined(access: Access) -> Value:
    seen = ir.variable(0, _BLOCK)
    with _each_run(access) as start, ir.loop(0, access.nbytes, _BLOCK.size) as offset:
        load = nodes.Load(Value(_BLOCK), access.place.memory, start + offset, shadow=True)
        seen.set(seen.get() | ir.emit(load).result)
    return ir.reduce("or", seen.get()) == 0


def _span_is_defined(m: Emitter, access: Access) -> Value:
    """With the gaps between its runs."""
    place, reach = access.place, reach_of(replace(access, mask=None))
    if place.memory is Memory.GM:
        return addressing.allocation_at(m.core, place.address).shadow == 0
    nbytes = ir.select(reach.present, reach.high - reach.low, 0)
    return summary.is_defined(m, place.memory, place.address + reach.low, nbytes)


def _can_skip_shadow(instruction: Instruction, footprint: Sequence[Access]) -> bool:
    return (instruction.is_self_contained or instruction.is_costly) and all(
        summary.covers(access.place.memory) or (access.place.memory is Memory.GM and access.use is Use.READ)
        for access in footprint
    )


def run_meaning(m: Emitter, instruction: Instruction, footprint: Sequence[Access], has_defined_operands: Value) -> None:
    """Only a costly instruction is worth a look at each run of what it reads, and a write to the shadow."""
    if not _can_skip_shadow(instruction, footprint):
        return instruction.meaning(m)
    overwritten = [access for access in footprint if instruction.is_costly and access.use is Use.WRITE]
    with ir.scope() as done:
        with ir.scope(UNTRACKED) as slowly, ir.if_(has_defined_operands):
            for access in footprint:
                if access not in overwritten:
                    with ir.if_(~_span_is_defined(m, access)):
                        with ir.if_(~_runs_are_defined(access) if instruction.is_costly else True):
                            ir.leave(slowly)
            instruction.meaning(m)
            for access in overwritten:
                with _each_run(access) as start:
                    summary.define(m, access.place.memory, start, access.nbytes)
            ir.leave(done)
        instruction.meaning(m)
