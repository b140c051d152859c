"""Unit flags: a bit for each fractal of L0C, by which `mmad` and `fixpipe` take turns with no event between them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from jumar import ir
from jumar.chips import CoreKind, Pipe
from jumar.ir import Value
from jumar.isa.cube.fractals import ONE_MATRIX, RESULT_ROW, ROWS, Batch, index, widen_fields
from jumar.isa.footprint import Place
from jumar.isa.machine import Channels, Machine, Number, Register
from jumar.isa.records import Instruction

KEEP, HAND_OVER = 2, 3
_RESULT_FRACTAL = ROWS * RESULT_ROW
_FRACTALS = 256

# A mark is the number of the hand-over that last changed the fractal, doubled, plus 1 if its result is ready.
_STATE = Register(
    "unit flags",
    ir.struct("UnitFlags", marks=ir.ArrayType(ir.u32, _FRACTALS), handed=ir.u32, seen=ir.ArrayType(ir.u32, 2)),
)


@dataclass(frozen=True, eq=False)
class Region:
    """`rows` x `cols` results from `place`, in an Nz matrix of `pitch_rows` rows."""

    place: Place
    rows: Number
    cols: Number
    pitch_rows: Number

    def __post_init__(self) -> None:
        widen_fields(self, "rows", "cols", "pitch_rows")

    @contextmanager
    def each_fractal(self, batch: Batch) -> Iterator[Value]:
        row_bytes = ROWS * self.place.dtype.size
        with ir.loop(batch.count) as matrix, ir.loop(ir.minimum(ir.ceil_div(self.cols, ROWS), _FRACTALS)) as column:
            start = self.place.address + matrix * batch.src_pitch + column * self.pitch_rows * row_bytes
            stop = ir.minimum(ir.ceil_div(start + self.rows * row_bytes, _RESULT_FRACTAL), _FRACTALS)
            with ir.loop(ir.maximum(start // _RESULT_FRACTAL, 0), stop) as fractal:
                yield fractal


@dataclass(frozen=True, eq=False)
class _Turn(Instruction):
    region: Region
    batch: Batch
    reads: Value
    """1 for the fixpipe and 0 for the cube, at run time so that both share their routines."""
    core = CoreKind.AIC

    @property
    def pipe(self) -> Value:
        return ir.select(self.reads != 0, ir.const(Pipe.FIX, ir.i64), Pipe.M)

    def channel(self, m: Machine) -> Value:
        return Channels.UNIT_FLAG.numbered(0, m.core.id)


class AwaitTurn(_Turn):
    def ready(self, m: Machine) -> Value:
        marks = m.register(_STATE).marks
        ready = ir.variable(True)
        with self.region.each_fractal(self.batch) as fractal:
            ready.set(ready.get() & ((marks[fractal] & 1) == self.reads))
        return ready.get()

    def waiting_for(self, m: Machine) -> tuple[Any, ...]:
        region = self.region
        message = "{:|a fixpipe with unit_flag=3 to release|an mmad with unit_flag=3 to finish}"
        message += " all of the {} x {} results at byte {} of L0C"
        return message, self.reads, region.rows, region.cols, region.place.address

    def meaning(self, m: Machine) -> None:
        if not (m.is_checking or m.is_timing):
            return
        state = m.register(_STATE)
        latest = ir.variable(0, ir.u32)
        with self.region.each_fractal(self.batch) as fractal:
            latest.set(ir.maximum(latest.get(), state.marks[fractal] >> 1))
        with ir.if_(latest.get() > state.seen[self.reads]):
            state.seen[self.reads] = latest.get()
            m.acquire(self.channel(m), latest.get())


class HandOver(_Turn):
    def meaning(self, m: Machine) -> None:
        state = m.register(_STATE)
        state.handed += 1
        mark = state.handed * 2 + (1 - self.reads)
        with self.region.each_fractal(self.batch) as fractal:
            state.marks[fractal] = mark
        m.signal(self.channel(m), state.handed)


@dataclass(frozen=True, eq=False)
class ClearUnitFlags(Instruction):
    """Gives every fractal back to the cube."""

    pipe = Pipe.FIX

    def meaning(self, m: Machine) -> None:
        marks = m.register(_STATE).marks
        with ir.loop(_FRACTALS) as fractal:
            marks[fractal] = marks[fractal] >> 1 << 1


@contextmanager
def in_turn(m: Machine, pipe: Pipe, region: Region, unit_flag: Number, batch: Batch = ONE_MATRIX) -> Iterator[None]:
    """What is issued within, on the cube's pipe or the fixpipe, works on this region under its `unit_flag`."""
    flag = index(unit_flag)
    if isinstance(flag, ir.Const) and flag.value == 0:
        yield
        return
    legal = (flag == 0) | (flag == KEEP) | (flag == HAND_OVER)
    m.require(legal, "invalid-argument", "unit_flag is {}, but must be 0, 2 or 3", flag)
    with ir.if_(flag != 0):
        m.issue(AwaitTurn(region, batch, ir.const(pipe is Pipe.FIX, ir.u32)))
    yield
    with ir.if_(flag == HAND_OVER):
        m.issue(HandOver(region, batch, ir.const(pipe is Pipe.FIX, ir.u32)))
