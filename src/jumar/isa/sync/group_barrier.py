"""GroupBarrier: one group of vector cores waits until all of another have arrived.

Each core of a group has a line of the workspace, which starts zeroed. A line holds two counters, of arrivals and of
finished waits. A core adds one to the same counter in every line, and polls only its own line.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from jumar import ir
from jumar.chips import CoreKind, Pipe
from jumar.ir import Field, Memory, Ref, StructType, Value, i32, i64, u32
from jumar.isa.copy.atomics import Combine, set_mode
from jumar.isa.footprint import Access, Place, Use
from jumar.isa.machine import STICKY, Machine
from jumar.isa.operands import UINT32, Address, Struct
from jumar.isa.records import SINCE_A2, Trait, api
from jumar.isa.signatures import Signature, method
from jumar.isa.sync import flags
from jumar.isa.sync.memory import AwaitSlot, OnSlot

_LINE_BYTES = 512
_ARRIVALS, _WAITS = 0, 64
"""Where each counter is in a line."""
_MOST_CORES = 50

BARRIER = StructType(
    "GroupBarrier",
    (
        Field("workspace", i64),
        Field("arrive_size", u32),
        Field("wait_size", u32),
        Field("round", u32),
        Field("has_arrived", ir.bool_),
    ),
    "AscendC::GroupBarrier<AscendC::PipeMode::MTE3_MODE>",
    opaque=True,
)
_SELF = {"self": Struct(BARRIER)}


class _Count(OnSlot):
    """An atomic copy makes it, so it follows what the core has already given to MTE3."""

    pipe = Pipe.MTE3
    traits = Trait.SYNC | Trait.UNCACHED

    def footprint(self, m: Machine) -> Iterator[Access]:
        yield Access(self.slot, Use.WRITE, 4, align=4, name="workspace")

    def meaning(self, m: Machine) -> None:
        def count() -> Value:
            return ir.atomic("add", Memory.GM, self.slot.address, self.value) + self.value

        m.signal(self.channel(), count, STICKY)


@dataclass(frozen=True, eq=False)
class _AwaitCount(AwaitSlot):
    def waiting_for(self, m: Machine) -> tuple[Any, ...]:
        return f"a GroupBarrier's count of {self.purpose} to reach {{}} (it is {{}})", self.value, self.word()


def _lines(barrier: Ref) -> Value:
    return ir.maximum(barrier.arrive_size, barrier.wait_size).to(i64)


def _counter(barrier: Ref, line: Value, offset: int) -> Place:
    return Place(Memory.GM, i32, barrier.workspace + line * _LINE_BYTES + offset)


def _count(m: Machine, barrier: Ref, offset: int) -> None:
    flags.order(m, Pipe.S, Pipe.MTE3)
    with ir.loop(ir.minimum(_lines(barrier), _MOST_CORES)) as line:
        m.issue(_Count(_counter(barrier, line, offset), ir.const(1, i32)))
    set_mode(m, Combine.NONE, i32)


def _await(m: Machine, counter: Place, rounds: Value, cores: Value, what: str) -> None:
    """One wait for each core of the last round, since the waiter goes on after all of them."""
    with ir.loop(ir.minimum(cores.to(i64), _MOST_CORES)) as core:
        count = ((rounds - 1) * cores + core + 1).to(i32)
        m.issue(_AwaitCount(counter, count, core, what, at_least=True))


@api(
    "GroupBarrier",
    Signature("GroupBarrier<AscendC::PipeMode::MTE3_MODE>"),
    {"workspace": Address(ir.u8), "arrive_size": UINT32, "wait_size": UINT32},
    result=BARRIER,
    chips=SINCE_A2,
)
def MAKE(m: Machine, workspace: Value, arrive_size: Value, wait_size: Value) -> dict[str, Any]:
    m.in_range("arrive_size", arrive_size, 1, _MOST_CORES)
    m.in_range("wait_size", wait_size, 1, _MOST_CORES)
    return {"workspace": workspace.to(i64), "arrive_size": arrive_size, "wait_size": wait_size}


@api("GroupBarrier.arrive", method("Arrive", changes=("self",)), {**_SELF, "index": UINT32}, chips=SINCE_A2)
def ARRIVE(m: Machine, self: Ref, index: Value) -> None:
    with m.only_on(CoreKind.AIV):
        m.in_range("index", index, 0, self.arrive_size.to(i64) - 1)
        with ir.if_(self.round > 0):
            _await(m, _counter(self, index, _WAITS), self.round, self.wait_size, "finished waits")
        _count(m, self, _ARRIVALS)
        self.round, self.has_arrived = self.round + 1, True


@api("GroupBarrier.wait", method("Wait", changes=("self",)), {**_SELF, "index": UINT32}, chips=SINCE_A2)
def WAIT(m: Machine, self: Ref, index: Value) -> None:
    with m.only_on(CoreKind.AIV):
        m.in_range("index", index, 0, self.wait_size.to(i64) - 1)
        self.round, self.has_arrived = ir.select(self.has_arrived, self.round, self.round + 1), False
        _await(m, _counter(self, index, _ARRIVALS), self.round, self.arrive_size, "arrivals")
        _count(m, self, _WAITS)


@api("GroupBarrier.get_workspace_len", method("GetWorkspaceLen"), _SELF, result=ir.u64, chips=SINCE_A2)
def WORKSPACE_BYTES(m: Machine, self: Ref) -> Value:
    return _lines(self) * _LINE_BYTES
