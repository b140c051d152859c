"""Where a debugged kernel can stop, and the state that its code shares with the debugger."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum

from jumar import ir
from jumar.ir import ArrayType, Ref, Value, i64, nodes
from jumar.isa.machine import Register

MAX_WATCHED = 8


@dataclass(frozen=True)
class Slot:
    """Where a core keeps something for the debugger, as an offset in its own part of `CONTROL.values`."""

    offset: int
    type: ir.Type
    is_address: bool = False
    """The slot holds the host address of a variable of this type."""
    is_per_thread: bool = False
    """It holds one for each thread of a warp."""


@dataclass(frozen=True, eq=False)
class Statement:
    number: int
    mark: nodes.Mark
    slots: dict[Value | Ref, Slot | list[Slot]]
    """Of what the mark's variables are made of. A vector function keeps an array element by element."""
    depth: int
    """How many calls lead to it, plus 1."""
    is_in_function: bool
    """It is in a vector function."""
    is_resumed: bool
    """It goes on here after a call. That brings its names back for a fault, and never halts."""


@dataclass(frozen=True)
class Table:
    statements: list[Statement]
    value_bytes: int
    """What the slots of one core take."""


class Halt(IntEnum):
    NONE = 0
    AT_STATEMENT = 1
    AFTER_WRITE = 2


_LEVEL = ir.struct("Level", statement=i64, halt=i64, threads=i64)
"""`statement` is 1 + the number of the last that began, and `threads` has a bit for each of the warp's that run it."""
PROGRESS = Register(
    "debugged core",
    ir.struct("Progress", levels=ArrayType(_LEVEL, 2), step_depth=i64, values=i64, written=i64, written_at=i64),
)
"""Level 0 is the scalar unit. Level 1 is inside an instruction, which can run while the scalar unit is halted.

A statement of at most `step_depth` halts the core. `written` has a bit for each watched range that the running
instruction has written, at the site `written_at`."""
CONTROL = Register(
    "debugged launch",
    ir.struct("Control", armed=i64, values=i64, watched_count=i64, watched=ArrayType(ArrayType(i64, 2), MAX_WATCHED)),
    "launch",
)
"""`armed` points to a byte for each statement, which makes it halt every core. `watched` has ranges of host memory."""
