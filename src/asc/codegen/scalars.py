"""Python's operators and built-in functions, on values that may only be known when the kernel runs."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Iterator, Sized
from functools import partial, reduce
from itertools import islice
from typing import Any

import numpy as np

from asc.codegen.errors import Mistake, Unsupported
from asc.codegen.slots import holds, joined
from asc.language.basic.debug import device_print
from asc.language.core.array import Array
from asc.language.core.ir_value import describe, known, ref_of, unwrap
from asc.language.core.ops import ceildiv, number
from asc.language.core.range import range as kernel_range
from asc.language.core.tracing import RuntimeLoop
from jumar import ir
from jumar.ir import Value

_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.MatMult: operator.matmul,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Is: operator.is_,
    ast.IsNot: operator.is_not,
}
_BITWISE = (ast.BitAnd, ast.BitOr, ast.BitXor)
_MAX_CONSTANT_BITS = 4096
_MAX_POWER = 16
_MAX_ITEMS = 1 << 16
_TENSOR_HINT = "read an element with get_value(i), and compute on tensors with calls such as asc.add"


def truth(value: Any) -> Value | bool:
    if isinstance(value, ir.Const):
        return bool(value.value)
    if isinstance(value, Value):
        return value if value.type is ir.bool_ else _computable(value) != 0
    if isinstance(value, RuntimeLoop):
        return value.test()
    if ref_of(value) is not None:
        raise Mistake(f"{describe(value)} is not a condition", f"test it with 'is not None', or {_TENSOR_HINT}")
    return bool(value)


def _computable(value: Any) -> Any:
    if isinstance(value, int | float | np.generic):
        return unwrap(value)
    if not isinstance(value, Value):
        raise TypeError(f"a run-time number cannot be combined with {describe(value)}")
    if isinstance(value.type, ir.DType) and value.type.is_float and value.type.bits <= 8:
        raise Mistake(f"the scalar unit cannot compute with {value.type}", "use asc.cast on a tensor")
    return value


def _is_pointer(value: Any) -> bool:
    return isinstance(value, Value) and isinstance(value.type, ir.Pointer)


def _is_float(value: Any) -> bool:
    return isinstance(value, float) or (isinstance(value, Value) and not _is_pointer(value) and value.dtype.is_float)


def _counted(value: Any) -> Any:
    """A truth value as the 0 or 1 that it is in arithmetic."""
    return value.to(ir.i32) if isinstance(value, Value) and value.type is ir.bool_ else value


def _uncut(constant: Any, other: Any) -> Any:
    """A constant takes the other operand's type, unless that would change it."""
    if isinstance(constant, Value) or not isinstance(other, Value) or not isinstance(other.type, ir.DType):
        return constant
    if holds(other.dtype, constant):
        return constant
    if other.dtype.is_float or isinstance(constant, float):
        return ir.const(constant, ir.f32)
    return ir.const(constant, ir.i64) if constant < 0 and other.dtype is ir.u32 else ir.as_value(constant)


def _mask(constant: Any, other: Any) -> Any:
    """In a bitwise operation a negative constant, such as `~7`, is bits of the other operand's type."""
    return _uncut(constant, other) if isinstance(constant, int) and constant >= 0 else constant


def _check_constant_size(op: ast.AST, left: Any, right: Any) -> None:
    if isinstance(left, int) and isinstance(right, int):
        of_power = (left.bit_length() - 1) * right if isinstance(op, ast.Pow) else 0
        of_shift = right if isinstance(op, ast.LShift) else 0
        if max(of_power, of_shift, left.bit_length(), right.bit_length()) > _MAX_CONSTANT_BITS:
            raise OverflowError(f"this constant would have over {_MAX_CONSTANT_BITS} bits")
    elif max(_length_of(op, left, right), _length_of(op, right, left)) > _MAX_ITEMS:
        raise OverflowError(f"a list in a kernel holds at most {_MAX_ITEMS} items")


def _length_of(op: ast.AST, items: Any, other: Any) -> int:
    """How long `items * other` or `items + other` would be, or 0 if that is no sequence."""
    if isinstance(items, list | tuple | str) and isinstance(op, ast.Mult) and isinstance(other, int):
        return len(items) * other
    if isinstance(items, list | tuple) and isinstance(op, ast.Add) and isinstance(other, list | tuple):
        return len(items) + len(other)
    return 0


def binary(op: ast.AST, left: Any, right: Any) -> Any:
    apply = _OPERATORS[type(op)]
    if not isinstance(op, ast.Is | ast.IsNot) and not (left is None or right is None):
        if ref_of(left) is not None or ref_of(right) is not None:
            raise Mistake(f"no operator takes {describe(left)} and {describe(right)}", _TENSOR_HINT)
    if isinstance(op, ast.Is | ast.IsNot) or not (isinstance(left, Value) or isinstance(right, Value)):
        _check_constant_size(op, left, right)
        return apply(left, right)
    if isinstance(op, ast.Eq | ast.NotEq) and (left is None or right is None):
        return isinstance(op, ast.NotEq)
    left, right = _computable(left), _computable(right)
    if _is_pointer(left) or _is_pointer(right):
        return _address_arithmetic(op, left, right)
    if isinstance(op, _BITWISE):
        return apply(_mask(left, right), _mask(right, left))
    left, right = _counted(left), _counted(right)
    if isinstance(op, ast.Pow):
        return _power(left, right)
    if isinstance(op, ast.Div | ast.FloorDiv | ast.Mod):
        if _is_float(left) or _is_float(right):
            return _float_division(op, _uncut(left, right), _uncut(right, left))
        if not isinstance(divisor := known(right), Value) and divisor == 0:
            raise ZeroDivisionError("integer division by zero")
    if isinstance(op, ast.LShift | ast.RShift):
        return apply(*_shift_operands(left, right))
    return apply(_uncut(left, right), _uncut(right, left))


def _shift_operands(value: Any, count: Any) -> tuple[Any, Any]:
    if not isinstance(value, Value):
        value = ir.coerce(value, ir.common_type(ir.as_value(value), count))
    if isinstance(count, int) and not 0 <= count < value.dtype.bits:
        hint = "widen it first, with value.cast(asc.int64)"
        raise Mistake(f"{value.dtype} can be shifted by 0 to {value.dtype.bits - 1} bits, not {count}", hint)
    return value, count


def _address_arithmetic(op: ast.AST, left: Any, right: Any) -> Value:
    if not (_is_float(left) or _is_float(right)):
        if isinstance(op, ast.cmpop):
            return _OPERATORS[type(op)](left, right)
        if isinstance(op, ast.Add | ast.Sub) and not _is_pointer(right):
            return _OPERATORS[type(op)](left, _counted(right))
        if isinstance(op, ast.Add) and not _is_pointer(left):
            return right + _counted(left)
    hint = "to read an element, bind a GlobalTensor with set_global_buffer and call get_value"
    raise Mistake("a GlobalAddress can only be moved by an integer, or compared", hint)


def _power(base: Any, exponent: Any) -> Value:
    if isinstance(base, int) and base == 2 and not _is_float(exponent):
        return binary(ast.LShift(), 1, exponent)
    if not isinstance(exponent, int) or not 0 <= exponent <= _MAX_POWER:
        raise Unsupported(f"'**' at run time needs a constant exponent from 0 to {_MAX_POWER}, or a base of 2")
    return reduce(operator.mul, [base] * exponent) if exponent else ir.const(1, base.type)


def _float_division(op: ast.AST, left: Any, right: Any) -> Value:
    if isinstance(op, ast.Mod):
        raise Unsupported("the scalar unit has no '%' for floats", "write a - (a // b) * b")
    quotient = left / right
    if isinstance(op, ast.Div):
        return quotient
    whole = quotient.to(ir.i64).to(quotient.dtype)
    return ir.select(abs(quotient) < 2.0**53, ir.select(whole > quotient, whole - 1, whole), quotient)


def unary(op: ast.unaryop, value: Any) -> Any:
    if isinstance(op, ast.Not):
        is_true = truth(value)
        return ~is_true if isinstance(is_true, Value) else not is_true
    if isinstance(value, Value):
        if _is_pointer(value) or (isinstance(op, ast.Invert) and _is_float(value)):
            raise TypeError(f"this operator does not take {describe(value)}")
        value = _counted(_computable(value))
        if isinstance(op, ast.UAdd):
            return value
    return -value if isinstance(op, ast.USub) else ~value if isinstance(op, ast.Invert) else +value


def select(condition: Value, then: Any, otherwise: Any) -> Value:
    if all(isinstance(value, bool) or getattr(value, "type", None) is ir.bool_ for value in (then, otherwise)):
        if otherwise is False or then is True:
            return condition & then if otherwise is False else condition | otherwise
    type_ = joined(ir.as_value(then).type, otherwise)
    if isinstance(otherwise, Value) and not isinstance(then, Value):
        type_ = joined(otherwise.type, then)
    assert isinstance(type_, ir.DType)
    return ir.select(condition, ir.coerce(then, type_), ir.coerce(otherwise, type_))


def index_type(bounds: list[Value]) -> ir.DType:
    """A loop counts in int32, unless a bound needs more."""
    return ir.i32 if all(bound.dtype.bits < 32 or bound.dtype is ir.i32 for bound in bounds) else ir.i64


def _fold_truths(items: Any, decisive: bool) -> Value | bool:
    truths = [truth(item) for item in items]
    if any(each is decisive for each in truths):
        return decisive
    unknown = [each for each in truths if isinstance(each, Value)]
    return reduce(operator.or_ if decisive else operator.and_, unknown) if unknown else not decisive


def contains(container: Any, item: Any) -> Value | bool:
    if isinstance(container, Array) or is_runtime(item) or is_runtime(container):
        return _fold_truths((binary(ast.Eq(), item, member) for member in bounded(container)), True)
    return item in container


def unrolled(iterable: Any) -> Iterator[Any]:
    """The items one at a time, so that each shows what the code before it has changed."""
    if isinstance(iterable, Value) or getattr(iterable, "__iter__", True) is None:
        raise Mistake(f"{describe(iterable)} cannot be iterated or unpacked", "loop over range(n) and index it")
    if isinstance(iterable, Sized):
        _check_count(iterable)
    return iter(iterable)


def bounded(iterable: Any) -> list[Any]:
    """All the items at once."""
    items = list(islice(unrolled(iterable), _MAX_ITEMS + 1))
    _check_count(items)
    return items


def _check_count(items: Sized) -> None:
    if len(items) > _MAX_ITEMS:
        hint = "write a for loop over range(), which stays a loop"
        raise Mistake(f"at most {_MAX_ITEMS} items can be unrolled", hint)


def is_runtime(value: Any) -> bool:
    """Whether it is a run-time value, or has one among its items."""
    return any(map(is_runtime, value)) if isinstance(value, list | tuple | set) else isinstance(value, Value)


def dict_key(key: Any) -> Any:
    """Python would look a run-time value up by its identity, and never find the number that it stands for."""
    if is_runtime(key := known(key)):
        raise Mistake("a dict's key must be a constant", "index a list or an asc.array, or use if and elif")
    return key


def _extreme(python: Callable[..., Any], pick: Callable[[Any, Any], Value], *args: Any, **kwargs: Any) -> Any:
    items = bounded(args[0]) if len(args) == 1 else args
    if kwargs or not is_runtime(items):
        return python(items, **kwargs)
    # With the later item first, a NaN behaves as in Python.
    return reduce(lambda a, b: pick(_uncut(b, a), _uncut(a, b)), [_counted(_computable(item)) for item in items])


def _range(*bounds: Any) -> range | kernel_range:
    loop = kernel_range(*bounds)
    return loop if is_runtime(bounds) else loop.constant()


def _int(value: Any = 0, *args: Any, **kwargs: Any) -> Any:
    if not isinstance(value, Value):
        return int(value, *args, **kwargs)
    if _is_pointer(value):
        return value.to(ir.u64)
    return value if value.dtype.is_integer else value.to(ir.i64 if value.dtype is ir.f64 else ir.i32)


def _float(value: Any = 0.0) -> Any:
    if not isinstance(value, Value):
        return float(value)
    return value if value.type is ir.f64 else value.to(ir.f32)


def _pow(base: Any, exp: Any, mod: Any = None) -> Any:
    return binary(ast.Pow(), base, exp) if mod is None else pow(base, exp, mod)


def _sum(items: Any, start: Any = 0) -> Any:
    return reduce(partial(binary, ast.Add()), bounded(items), start)


BUILTINS: dict[Any, Callable[..., Any]] = {
    range: _range,
    min: partial(_extreme, min, ir.minimum),
    max: partial(_extreme, max, ir.maximum),
    int: _int,
    float: _float,
    bool: lambda value=False: truth(value),
    divmod: lambda a, b: (binary(ast.FloorDiv(), a, b), binary(ast.Mod(), a, b)),
    pow: _pow,
    sum: _sum,
    any: lambda items: _fold_truths(bounded(items), True),
    all: lambda items: _fold_truths(bounded(items), False),
    list: lambda items=(): bounded(items),
    tuple: lambda items=(): tuple(bounded(items)),
    print: device_print,
}
"""What a kernel calls in place of these."""

NUMBER_METHODS: dict[str, Callable[..., Any]] = {
    "cast": number,
    "to": number,
    "ceildiv": ceildiv,
    "max": BUILTINS[max],
    "min": BUILTINS[min],
    "logical_not": lambda a: unary(ast.Not(), a),
    "logical_and": lambda a, b: _fold_truths((a, b), False),
    "logical_or": lambda a, b: _fold_truths((a, b), True),
}
