"""TIR's operators and mathematical functions, on scalars or on any number of lanes."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from jumar import ir
from jumar.ir import DType, Value
from jumar.isa.builtins.functions import CONVERT, FUNCTIONS, is_coded
from jumar.isa.builtins.operands import RawPointer
from jumar.isa.records import NotSimulated
from jumar.tile import tir
from jumar.tile.importer import Handler, Importer, choose
from jumar.tile.tir import Node

_WIDENING_OPERATORS = ("Add", "Sub", "Mul", "Div", "Mod", "FloorDiv", "FloorMod")
_WIDENING_CALLS = ("tirx.shift_left", "tirx.shift_right", *(f"tirx.bitwise_{op}" for op in ("and", "or", "xor", "not")))


def cast(value: Value, source: DType, target: DType) -> Value:
    """C++'s conversion. Into an 8-bit float it saturates, and keeps a NaN."""
    if source is target:
        return value
    if 4 in (source.bits, target.bits):
        raise NotSimulated(f"a cast from {source} to {target} needs T.simd.vcvt")
    if is_coded(source) or is_coded(target):
        return CONVERT(value, source, target, saturate=True)
    return value != 0 if target is ir.bool_ else value.to(target)


def _number(importer: Importer, node: Node) -> Value:
    """An operand as C++ sees it: an 8-bit float is a float, and sums of short integers are not cut short."""
    dtype = tir.dtype_of(node)
    is_short = dtype.is_integer and dtype.bits in (8, 16) and tir.lanes_of(node) == 1
    if is_short and tir.kind(node) in _WIDENING_OPERATORS:
        return _BINARY[tir.kind(node)](_number(importer, node.a), _number(importer, node.b))
    if is_short and tir.is_call(node, *_WIDENING_CALLS):
        return _FUNCTIONS[tir.operation(node).removeprefix("tirx.")](*(_number(importer, arg) for arg in node.args))
    value = importer.expr(node)
    if isinstance(value, RawPointer):
        return value.address.to(ir.u64)
    return value.to(ir.i32) if is_short else cast(value, dtype, ir.f32) if is_coded(dtype) else value


def _constant(number: float, node: Node) -> Value:
    dtype = tir.dtype_of(node)
    return cast(ir.const(number, ir.f32), ir.f32, dtype) if is_coded(dtype) else ir.const(number, tir.type_of(node))


def _operator(importer: Importer, node: Node) -> Value:
    result = _BINARY[tir.kind(node)](_number(importer, node.a), _number(importer, node.b))
    return cast(result, result.dtype, tir.dtype_of(node))


def _binary(op: str) -> Callable[[Value, Value], Value]:
    return lambda a, b: ir.binary(op, a, b)


def _power_of_two(value: Value) -> int | None:
    known = value.value if isinstance(value, ir.Const) else None
    return known if isinstance(known, int) and known > 0 and known.bit_count() == 1 else None


def floor_div(a: Value, b: Value) -> Value:
    if a.dtype.is_float:
        return _FUNCTIONS["floor"](a / b)
    if divisor := _power_of_two(b):
        return a >> divisor.bit_length() - 1
    if _is_positive(b):
        return a // b + _sign_of(a % b)
    return a // b - _rounds_up(a % b, b).to(a.dtype)


def floor_mod(a: Value, b: Value) -> Value:
    if a.dtype.is_float:
        return a - floor_div(a, b) * b
    if divisor := _power_of_two(b):
        return a & divisor - 1
    rest = a % b
    if _is_positive(b):
        return rest + (_sign_of(rest) & b)
    return ir.select(_rounds_up(rest, b), rest + b, rest)


def _is_positive(value: Value) -> bool:
    return isinstance(value, ir.Const) and isinstance(value.value, int) and value.value > 0


def _sign_of(value: Value) -> Value | int:
    """-1 if it is negative, and otherwise 0."""
    return value >> value.dtype.bits - 1 if value.dtype.is_signed else 0


def _rounds_up(rest: Value, divisor: Value) -> Value:
    return (rest != 0) & ((rest ^ divisor) < 0)


def _extreme(op: str) -> Callable[[Value, Value], Value]:
    return lambda a, b: FUNCTIONS[f"f{op}"](a, b) if a.dtype.is_float else ir.binary(op, a, b)


def _choice(importer: Importer, condition: Node, then: Node, otherwise: Node) -> Value:
    return choose(importer.expr(condition), lambda: importer.expr(then), lambda: importer.expr(otherwise))


def _and(importer: Importer, node: Node) -> Value:
    return choose(importer.expr(node.a), lambda: importer.expr(node.b), lambda: ir.as_value(False))


def _or(importer: Importer, node: Node) -> Value:
    return choose(importer.expr(node.a), lambda: ir.as_value(True), lambda: importer.expr(node.b))


def _cast(importer: Importer, node: Node) -> Any:
    if tir.is_handle(node) or tir.is_handle(node.value):
        return _reinterpreted(importer, node.value, node)
    source, target = tir.dtype_of(node.value), tir.dtype_of(node)
    if source.is_integer and source.bits > 4:
        value = _number(importer, node.value)
        return cast(value, value.dtype, target)
    return cast(importer.expr(node.value), source, target)


def _reinterpreted(importer: Importer, source: Node, target: Node) -> Any:
    value = importer.expr(source)
    if tir.is_handle(target):
        return value if tir.is_handle(source) else importer.pointer_to(value.to(ir.i64))
    if isinstance(value, RawPointer):
        return value.address.to(tir.dtype_of(target))
    return value.view(tir.type_of(target))


_BINARY: dict[str, Callable[[Value, Value], Value]] = {
    **{name: _binary(name.lower()) for name in ("Add", "Sub", "Mul", "Div", "EQ", "NE", "LT", "LE", "GT", "GE")},
    "Mod": lambda a, b: FUNCTIONS["fmod"](a, b) if a.dtype.is_float else a % b,
    "FloorDiv": floor_div,
    "FloorMod": floor_mod,
    "Min": _extreme("min"),
    "Max": _extreme("max"),
}
_OPERATORS: dict[str, Handler] = {
    "IntImm": lambda importer, node: ir.const(node.value, tir.type_of(node)),
    "FloatImm": lambda importer, node: _constant(node.value, node),
    "Cast": _cast,
    **dict.fromkeys(_BINARY, _operator),
    "And": _and,
    "Or": _or,
    "Not": lambda importer, node: ~importer.expr(node.a),
    "Select": lambda importer, node: _choice(importer, node.condition, node.true_value, node.false_value),
}


def _unary(op: str) -> Callable[[Value], Value]:
    return lambda x: ir.unary(op, x)


_FUNCTIONS: dict[str, Callable[..., Value]] = {
    **FUNCTIONS,
    "fabs": abs,
    "popcount": _unary("popcount"),
    "clz": _unary("clz"),
    "bitwise_and": _binary("and"),
    "bitwise_or": _binary("or"),
    "bitwise_xor": _binary("xor"),
    "bitwise_not": _unary("not"),
    "shift_left": _binary("shl"),
    "shift_right": _binary("shr"),
    "likely": lambda x: x,
}


def _function(function: Callable[..., Value]) -> Handler:
    def handler(importer: Importer, call: Node) -> Value:
        result = function(*(_number(importer, arg) for arg in call.args))
        return cast(result, result.dtype, tir.dtype_of(call))

    return handler


def _infinity(importer: Importer, call: Node) -> Value:
    """The generated code makes it from its bits, which takes an operation."""
    value = _constant(math.inf, call)
    return value.view(ir.unsigned(value.dtype.bits)).view(value.type)


def _large_constant(importer: Importer, call: Node) -> Value:
    low, high = (int(arg) for arg in call.args)
    return ir.const(high << 32 | low, tir.type_of(call))


OPERATIONS: dict[str, Handler] = {
    **_OPERATORS,
    **{f"tirx.{name}": _function(function) for name, function in _FUNCTIONS.items()},
    "tirx.if_then_else": lambda importer, call: _choice(importer, *call.args),
    "tirx.reinterpret": lambda importer, call: _reinterpreted(importer, call.args[0], call),
    "tirx.large_uint_imm": _large_constant,
    "tl.infinity": _infinity,
}
