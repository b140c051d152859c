"""Runs a costly meaning without its shadow, when all that it reads is defined."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from jumar import ir
from jumar.ir import Value, i64, nodes, u64
from jumar.isa.footprint import Access, Use

UNTRACKED = "<untracked>"
"""The name of a scope that the rewriting leaves as it is."""
_BLOCK = u64[4]


@contextmanager
def _each_run(access: Access) -> Iterator[Value]:
    with ir.if_(access.when), ExitStack() as loops:
        yield sum((loops.enter_context(ir.loop(count)) * stride for count, stride in access.dims), access.place.address)


def _are_defined(reads: Sequence[Access]) -> Value:
    seen = ir.variable(0, _BLOCK)
    for access in reads:
        with _each_run(access) as start, ir.loop(0, access.nbytes, _BLOCK.size) as offset:
            load = nodes.Load(Value(_BLOCK), access.place.memory, start + offset, shadow=True)
            seen.set(seen.get() | ir.emit(load).result)
    return ir.reduce("or", seen.get()) == 0


def run_quickly(meaning: Callable[[], None], footprint: Sequence[Access]) -> None:
    """The footprint has no masks, and the meaning touches nothing else."""
    with ir.scope() as done:
        with ir.scope(UNTRACKED), ir.if_(_are_defined([access for access in footprint if access.use & Use.READ])):
            meaning()
            for access in footprint:
                if access.use is Use.WRITE:
                    with _each_run(access) as start:
                        zero, nbytes = ir.const(0, ir.u8), ir.coerce(access.nbytes, i64)
                        ir.emit(nodes.Fill(access.place.memory, start, zero, nbytes, shadow=True))
            ir.leave(done)
        meaning()
