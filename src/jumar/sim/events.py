"""The events that an observed launch reports, in one order that agrees with every wait.

An instruction is an ISSUE, then its ACCESS, SIGNAL, ACQUIRE and BARRIER events, then a RETIRE if it is timed. One
that has to queue behind its pipe is a DEFER where the scalar unit issued it, and the rest when it runs. Events of
different blocks interleave.
"""

from __future__ import annotations

from enum import IntEnum
from typing import Annotated, Any

import numpy as np

from jumar import ir
from jumar.ir import ArrayType, i32, i64, u8

CAPACITY = 1 << 13
"""Events between two visits to Python. They stay in the processor's cache."""
TURN_EVENTS = 1 << 12
"""Room for the events of one turn, while a checked launch runs in rounds."""
ALONE_AND_CHECKED = 2
"""A value of a launch's `is_alone`: its cores take the same turns in every run, for the sanitizer."""
ALL_PIPES = -1
DIMS = 3
COMPARED_BYTES = 64
IN_UNISON = 1 << 7
"""Added to the number of a warp whose stores all write the same value."""
SIGNALLING = 1 << 8
"""Added to the number of a warp whose next access may give or take a signal."""
RELEASE = 1


class Kind(IntEnum):
    START = 0
    FINISH = 1
    """The core's scalar unit has ended, and its pipes are empty."""
    ISSUE = 2
    """`flags` holds the traits, and `use` is 1 if it was deferred."""
    DEFER = 3
    ACCESS = 4
    """For GM, `host` is the host address that `address` stands for. `flags` is the element size if it has a mask."""
    SIGNAL = 5
    """`address` is the channel, `host` the ticket, and `nbytes` how many waits will take it, or STICKY."""
    ACQUIRE = 6
    BARRIER = 7
    """`address` is the pipe, or ALL_PIPES."""
    RETIRE = 8
    """`address`, `host` and `nbytes` are the cycles of each `Unit`, in thousandths. For a vector function,
    `counts[0]` is how often a barrier restarted the units."""
    WARP = 9
    """The instruction's next accesses are made by the warp in `address`. Only under the sanitizer."""
    FENCE = 10
    """The instruction's warps meet. With the `address` RELEASE, one runs a fence. Only under the sanitizer."""
    CHANGED = 11
    """The instruction has written global memory. `mask[0]` has a bit for each of the first `COMPARED_BYTES`, which is
    clear if that byte kept its value. Only under the sanitizer."""
    SPENT = 12
    """One line of a vector function took `address` thousandths of a cycle, and restarted the units `counts[0]`
    times. Only if timed, and in the first block."""
    GAP = 13
    """The next `address` places hold no events. Only a watch that `may_lag` in a checked launch meets one."""


EVENT = ir.struct(
    "Event",
    kind=u8, pipe=u8, memory=u8, use=u8, flags=i32, core=i32, site=i32,
    address=i64, host=i64, nbytes=i64,
    counts=ArrayType(i32, DIMS), work=i32, strides=ArrayType(i64, DIMS), mask=ArrayType(ir.u64, 2),
    operand=i64, clears=i64,
)  # fmt: skip
"""`core` is 3 * block, plus 1 or 2 for a vector core. Dimensions run outermost first; unused ones have a count of 1.
`work` is the low half of the core's own. An access also has the address of its `operand`'s name, and under the
sanitizer, whether it `clears`."""
EventRef = Annotated[ir.Ref, EVENT]
EventsRef = Annotated[ir.Pointee, ir.array_pointer(EVENT)]


def numpy_type(type_: Any) -> np.dtype:
    """The same layout, for Python to read and write."""
    if isinstance(type_, ir.HostPointer):
        return np.dtype(np.int64)
    if isinstance(type_, ir.StructType):
        return np.dtype([(member.name, numpy_type(member.type)) for member in type_.fields], align=True)
    return np.dtype((numpy_type(type_.element), (type_.length,)) if isinstance(type_, ArrayType) else type_.name)


EVENT_DTYPE = numpy_type(EVENT)
