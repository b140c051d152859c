"""Pure operations, with their typing rules and constant folding.

Every operation is total: division by zero gives 0, and a shift count is taken modulo the width. Floats follow
IEEE 754, with one rounding per operation and no fusing.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from jumar.ir import builder, nodes
from jumar.ir.types import DType, Pointer, ValueType, VectorType, bool_, f32, i32, i64, u64
from jumar.ir.values import Const, Value

ARITHMETIC = ("add", "sub", "mul", "div", "rem", "min", "max", "add_sat", "sub_sat", "copysign")
BITWISE = ("and", "or", "xor", "shl", "shr")
COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
UNARY = ("neg", "not", "abs", "sqrt", "floor", "ceil", "trunc", "rint", "popcount", "clz", "ctz")
OTHER = ("copy", "convert", "bitcast", "select", "fma", "splat", "shuffle", "extract", "insert", "reduce", "offset")
OPERATIONS = frozenset(ARITHMETIC + BITWISE + COMPARISONS + UNARY + OTHER)

Operand = Value | int | float


def _truncating_div(a: int, b: int) -> int:
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


_FOLD: dict[str, Callable[[int, int], int]] = {
    **{name: getattr(operator, name) for name in ("add", "sub", "mul", "xor", *COMPARISONS)},
    "and": operator.and_,
    "or": operator.or_,
    "shl": operator.lshift,
    "shr": operator.rshift,
    "min": min,
    "max": max,
    "div": _truncating_div,
    "rem": lambda a, b: a - b * _truncating_div(a, b),
}
_RIGHT_IDENTITY = {"add": 0, "sub": 0, "or": 0, "xor": 0, "shl": 0, "shr": 0, "mul": 1, "div": 1}


def _compute(type_: ValueType, op: str, *args: Value, detail: Any = None) -> Value:
    return builder.emit(nodes.Compute(Value(type_), op, args, detail)).result


def _shaped(dtype: DType, lanes: int) -> ValueType:
    return dtype[lanes] if lanes else dtype


def _lane_type(type_: ValueType) -> DType:
    if isinstance(type_, Pointer):
        return u64
    return type_.dtype if isinstance(type_, VectorType) else type_


def _require_numeric(dtype: DType) -> None:
    if dtype.bits < 16 and dtype.is_float:
        raise TypeError(f"a scalar of {dtype} can only be moved or be 0; cast a tensor, or reinterpret it as uint8")


def const(value: Any, type_: ValueType) -> Const:
    """A number, or one number per lane. Integers wrap."""
    dtype = _lane_type(type_)
    if type(value) is int and dtype.is_integer:
        return Const(type_, dtype.wrap(value))

    def normal(number: Any) -> Any:
        if dtype is bool_:
            return bool(number)
        if number:
            _require_numeric(dtype)
        return float(number) if dtype.is_float else dtype.wrap(int(number))

    if isinstance(value, Iterable) and not isinstance(value, int):
        lanes = tuple(map(normal, value))
        if not dtype.is_float and len(set(lanes)) == 1:
            return Const(dtype[len(lanes)], lanes[0])
        return Const(dtype[len(lanes)], lanes)
    return Const(type_, normal(value))


def iota(dtype: DType, lanes: int) -> Const:
    return const(range(lanes), dtype)


def as_value(operand: Operand) -> Value:
    """A Python int is an int32 if it fits, and a float is a float32."""
    if isinstance(operand, Value):
        return operand
    if isinstance(operand, bool):
        return Const(bool_, operand)
    if isinstance(operand, int):
        return const(operand, next((dtype for dtype in (i32, i64) if dtype.min <= operand <= dtype.max), u64))
    if isinstance(operand, float):
        return const(operand, f32)
    raise TypeError(f"expected a number, not {type(operand).__name__}")


def coerce(operand: Operand, type_: ValueType) -> Value:
    """Convert, and spread a scalar over the lanes, as far as `type_` needs."""
    if not isinstance(operand, Value):
        return const(operand, type_)
    if operand.type == type_:
        return operand
    if isinstance(type_, Pointer):
        return _compute(type_, "bitcast", operand if isinstance(operand.type, Pointer) else operand.to(u64))
    operand = convert(operand, _lane_type(type_))
    if isinstance(type_, VectorType) and not operand.lanes:
        operand = splat(operand, type_.lanes)
    if operand.type != type_:
        raise TypeError(f"cannot use {operand.type} as {type_}")
    return operand


def _known(value: Value) -> Any:
    """The integer in every lane of a constant, or None."""
    return value.value if isinstance(value, Const) and isinstance(value.value, int) else None


def convert(value: Value, dtype: DType) -> Value:
    if isinstance(value.type, Pointer):
        value = _compute(u64, "bitcast", value)
    if value.dtype is dtype:
        return value
    type_ = _shaped(dtype, value.lanes)
    if isinstance(value, Const) and not value.dtype.is_float:
        return const(value.value, type_)
    _require_numeric(value.dtype)
    _require_numeric(dtype)
    return _compute(type_, "convert", value)


def bitcast(value: Value, type_: ValueType) -> Value:
    if isinstance(type_, DType) and value.lanes and (value.type.bits > type_.bits or value.dtype.bits == type_.bits):
        type_ = type_[value.type.bits // type_.bits]
    if value.type == type_:
        return value
    if value.type.bits != type_.bits:
        raise TypeError(f"cannot view {value.type} as {type_}: their sizes differ")
    if _known(value) is not None and _lane_type(type_).is_integer and _lane_type(type_).bits == value.dtype.bits:
        return const(_known(value), type_)
    return _compute(type_, "bitcast", value)


def common_type(*operands: Operand) -> ValueType:
    values = [operand for operand in operands if isinstance(operand, Value)]
    first = values[0].type if values else None
    if isinstance(first, DType) and all(_has_type(operand, first) for operand in operands):
        return first
    dtypes = [_lane_type(value.type) for value in values]
    if not any(dtype.is_float for dtype in dtypes):
        for number in operands:
            if isinstance(number, float):
                dtypes.append(f32)
            elif not isinstance(number, Value) and not any(_holds(dtype, number) for dtype in dtypes):
                dtypes.append(as_value(number).dtype)
    widest = max(dtypes, key=lambda dtype: (dtype.is_float, dtype.bits, dtype.kind == "uint"))
    if widest.is_float and any(d.is_float and d.bits == widest.bits and d is not widest for d in dtypes):
        widest = f32
    return _shaped(widest, max((value.lanes for value in values), default=0))


def _has_type(operand: Operand, dtype: DType) -> bool:
    if isinstance(operand, Value):
        return operand.type is dtype
    return isinstance(operand, int) and _holds(dtype, operand)


def _holds(dtype: DType, number: int) -> bool:
    # A bit pattern such as 0x80000000 or ~7 fits either signedness.
    return isinstance(number, bool) if dtype is bool_ else -(1 << dtype.bits - 1) <= number < 1 << dtype.bits


def binary(op: str, left: Operand, right: Operand) -> Value:
    if op in ("add", "sub") and isinstance(left, Value) and isinstance(left.type, Pointer):
        if not (isinstance(right, Value) and isinstance(right.type, Pointer)):
            elements = right if op == "add" else -coerce(right, i64)
            return _compute(left.type, "offset", left, coerce(elements, i64) if op == "sub" else as_value(elements))
    if op == "add" and isinstance(right, Value) and isinstance(right.type, Pointer):
        if not (isinstance(left, Value) and isinstance(left.type, Pointer)):
            return binary(op, right, left)
    type_ = common_type(left, right)
    if op in ("shl", "shr") and isinstance(left, Value):
        type_ = _shaped(_lane_type(left.type), type_.lanes if isinstance(type_, VectorType) else 0)
    a, b = coerce(left, type_), coerce(right, type_)
    if a.dtype.is_float and op in BITWISE:
        raise TypeError(f"'{op}' needs integers, not {a.dtype}")
    result_type = _shaped(bool_, a.lanes) if op in COMPARISONS else type_
    folded = _fold(op, a, b, result_type)
    return _compute(result_type, op, a, b) if folded is None else folded


def _fold(op: str, a: Value, b: Value, type_: ValueType) -> Value | None:
    x, y = _known(a), _known(b)
    if x is None and y is None:
        return None
    if x is not None and y is not None and op in _FOLD and (y or op not in ("div", "rem")):
        return const(_FOLD[op](x, y % a.dtype.bits if op in ("shl", "shr") else y), type_)
    if y is not None and _RIGHT_IDENTITY.get(op) == y:
        return a
    if x is not None and op in ("add", "or", "xor", "mul") and _RIGHT_IDENTITY[op] == x:
        return b
    for known, constant, other in ((x, a, b), (y, b, a)):
        if known == 0 and op in ("mul", "and"):
            return constant
        if known is True and op in ("and", "or"):
            return other if op == "and" else constant
    return None


def unary(op: str, value: Value) -> Value:
    """`clz` and `ctz` of 0 give the width; `rint` rounds to nearest even."""
    known = _known(value)
    if known is not None and op in ("neg", "not"):
        return const(-known if op == "neg" else (not known if value.dtype is bool_ else ~known), value.type)
    return _compute(value.type, op, value)


def minimum(a: Operand, b: Operand) -> Value:
    """For floats, `a if a < b else b`: a NaN on either side gives `b`."""
    return binary("min", a, b)


def maximum(a: Operand, b: Operand) -> Value:
    """For floats, `a if a > b else b`: a NaN on either side gives `b`."""
    return binary("max", a, b)


def clamp(value: Operand, low: Operand, high: Operand) -> Value:
    """A NaN stays a NaN."""
    return minimum(high, maximum(low, value))


def ceil_div(value: Operand, divisor: Operand) -> Value:
    """Of an integer that is not negative."""
    return binary("div", binary("add", value, divisor - 1), divisor)


def round_up(value: Operand, multiple: Operand) -> Value:
    return ceil_div(value, multiple) * multiple


def fma(a: Operand, b: Operand, c: Operand) -> Value:
    """`a * b + c` with one rounding, on any host; slow on one with no such instruction."""
    type_ = common_type(a, b, c)
    return _compute(type_, "fma", *(coerce(operand, type_) for operand in (a, b, c)))


def select(condition: Value | bool, then: Operand, otherwise: Operand) -> Value:
    condition = as_value(condition).to(bool_)
    pointers = [v.type for v in (then, otherwise) if isinstance(v, Value) and isinstance(v.type, Pointer)]
    type_ = pointers[0] if pointers else common_type(then, otherwise)
    if condition.lanes:
        type_ = _lane_type(type_)[condition.lanes]
    if _known(condition) is not None:
        return coerce(then if _known(condition) else otherwise, type_)
    return _compute(type_, "select", condition, coerce(then, type_), coerce(otherwise, type_))


def splat(scalar: Value, lanes: int) -> Value:
    if isinstance(scalar, Const):
        return Const(scalar.dtype[lanes], scalar.value)
    return _compute(scalar.dtype[lanes], "splat", scalar)


def shuffle(vector: Value, lanes: Iterable[int], second: Value | None = None) -> Value:
    """Pick lanes by constant indices. Those of `second` are numbered on from the first vector's."""
    picked = tuple(lanes)
    if picked == tuple(range(vector.lanes)):
        return vector
    if second is None and isinstance(vector, Const):
        known = vector.value
        lanes_of = [known[lane] for lane in picked] if isinstance(known, tuple) else known
        return const(lanes_of, vector.dtype[len(picked)])
    args = (vector,) if second is None else (vector, coerce(second, vector.type))
    return _compute(vector.dtype[len(picked)], "shuffle", *args, detail=picked)


def concat(vectors: Sequence[Value]) -> Value:
    """Join a power of two of vectors of one type."""
    if len(vectors) == 1:
        return vectors[0]
    low, high = concat(vectors[: len(vectors) // 2]), concat(vectors[len(vectors) // 2 :])
    return shuffle(low, range(2 * low.lanes), high)


def extract(vector: Value, lane: Value | int) -> Value:
    return _compute(vector.dtype, "extract", vector, coerce(lane, i32))


def insert(vector: Value, lane: Value | int, scalar: Operand) -> Value:
    return _compute(vector.type, "insert", vector, coerce(scalar, vector.dtype), coerce(lane, i32))


def reduce(op: str, vector: Value) -> Value:
    """Fold integer or bool lanes with add, min, max, and, or or xor. Floats need an order: use shuffles."""
    if vector.dtype.is_float:
        raise TypeError("reduce floats with shuffles, in the order that the chip uses")
    if _known(vector) is not None and op in ("min", "max", "and", "or"):
        return const(_known(vector), vector.dtype)
    return _compute(vector.dtype, "reduce", vector, detail=op)
