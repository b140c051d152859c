"""What a kernel shows of each operation that may make or carry a NaN, an infinity or a saturated value."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum

from jumar import ir
from jumar.ir import ArrayType, DType, Memory, i64, u8
from jumar.isa.machine import Register
from jumar.sim.events import DIMS
from jumar.sim.layout import WINDOWS

MAX_ACCESSES = 288
"""Of one operation. A warp may make one for each of its lanes."""
MAX_SCALARS = 4
VALUE_BYTES = 16 << 10
DTYPES = tuple(ir.DTYPES.values())
OVERWRITTEN = (Memory.UB, Memory.L0C)
"""The memories in which an instruction can write over its own operands."""
_LARGEST = {
    ir.f16: 65504.0,
    ir.bf16: 3.3895313892515355e38,
    ir.f32: 3.4028234663852886e38,
    ir.f64: 1.7976931348623157e308,
}
_LARGEST |= {ir.e4m3: 448.0, ir.e5m2: 57344.0}


def range_of(dtype: DType) -> tuple[float, float] | None:
    """The least and the greatest finite number. None for the types whose values are not followed."""
    if dtype.is_float:
        return (-_LARGEST[dtype], _LARGEST[dtype]) if dtype in _LARGEST else None
    return (float(dtype.min), float(dtype.max)) if dtype.is_integer and dtype.bits >= 8 else None


def narrows(source: DType, target: DType) -> bool:
    """Whether a cast from one to the other can saturate."""
    wide, narrow = range_of(source), range_of(target)
    return bool(wide and narrow and (wide[0] < narrow[0] or wide[1] > narrow[1] or (source.is_float > target.is_float)))


@dataclass(frozen=True, eq=False)
class Operation:
    """One on scalars, on registers, or in the threads of a warp."""

    number: int
    name: str
    title: str
    """What the user called it, if that is known."""
    operands: tuple[str, ...]
    has_result: bool
    has_accesses: bool
    in_threads: bool


class Request(IntEnum):
    """What a core has stopped to show. A greater number is `VALUES` plus that of an `Operation`."""

    NONE = 0
    MOVE = 1
    LANEWISE = 2
    INSTRUCTION = 3
    VALUES = 4


class Following(IntEnum):
    """Which operations of a block are shown, beyond those that may make such a value."""

    NONE = 0
    NOT_FINITE = 1
    """Those that give a NaN or an infinity, and those that do not compute floats."""
    ALL = 2


ACCESS = ir.struct(
    "ShownAccess",
    memory=i64, dtype=i64, use=i64, address=i64, nbytes=i64, counts=ArrayType(i64, DIMS), strides=ArrayType(i64, DIMS),
    has_mask=i64, mask=ArrayType(i64, 2), name=i64,
)  # fmt: skip
ACCESSES = ir.struct("ShownAccesses", count=i64, items=ArrayType(ACCESS, MAX_ACCESSES))
VALUE = ir.struct("ShownValue", dtype=i64, lanes=i64, offset=i64)
SHOWN = ir.struct(
    "Shown",
    request=i64, accesses=ArrayType(ACCESSES, 2), value_count=i64, values=ArrayType(VALUE, 2 * MAX_SCALARS),
    data=ArrayType(u8, VALUE_BYTES), before=ArrayType(ArrayType(u8, WINDOWS[Memory.UB].size), len(OVERWRITTEN)),
)  # fmt: skip
"""Each resident core has one. `accesses` are those of the scalar unit, and those of the other pipes. `values` are the
operands that are in no memory, and last the result, with their lanes in `data`. `before` has what was read, at its own
address."""
CONTROL = Register("numerics", ir.struct("Numerics", shown=i64, is_done=i64, caller=i64), "launch")
"""`shown` is the address of the first `SHOWN`. `caller` is 1 + the place of the core that has a request."""
FOLLOWING = Register("followed values", ir.struct("Following", which=i64), "block")
