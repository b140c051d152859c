"""C++ for types, constants and pure operations, with the IR's meaning where C++'s own would differ."""

from __future__ import annotations

import math
from collections.abc import Sequence
from enum import Enum, IntEnum
from typing import Any, NamedTuple

import numpy as np

from jumar import ir
from jumar.ascendc.names import string_literal
from jumar.ir import Const, DType, Memory, Pointer, nodes
from jumar.isa.builtins.operands import QUALIFIERS
from jumar.isa.enums import cpp_member
from jumar.isa.simd.builtins.spelling import register_type
from jumar.isa.simd.registers import REGISTER_BYTES


class Binding(IntEnum):
    """C++'s precedence, loosest first."""

    CHOICE = 0
    OR = 1
    AND = 2
    BITS = 3
    COMPARE = 4
    SHIFT = 5
    SUM = 6
    PRODUCT = 7
    PREFIX = 8
    ATOM = 9


class Expression(NamedTuple):
    text: str
    binding: Binding = Binding.ATOM
    is_exact: bool = True
    """It has the IR's type. What a vendor's function returns may be wider."""

    def within(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


_INFIX = {
    "add": ("+", Binding.SUM),
    "offset": ("+", Binding.SUM),
    "sub": ("-", Binding.SUM),
    "mul": ("*", Binding.PRODUCT),
    "div": ("/", Binding.PRODUCT),
    "rem": ("%", Binding.PRODUCT),
    "shl": ("<<", Binding.SHIFT),
    "shr": (">>", Binding.SHIFT),
    "and": ("&", Binding.BITS),
    "or": ("|", Binding.BITS),
    "xor": ("^", Binding.BITS),
    **{
        op: (sign, Binding.COMPARE)
        for op, sign in {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}.items()
    },
}
_LOGICAL = {"and": ("&&", Binding.AND), "or": ("||", Binding.OR), "xor": ("!=", Binding.COMPARE)}
_OF_THREADS = {"popcount": "__popc", "clz": "__clz"}
REPEATS_OPERANDS = ("min", "max", "abs")
"""The operations whose C++ names each operand twice."""


def scalar_type(type_: ir.Type) -> str:
    if isinstance(type_, Pointer):
        return f"__gm__ {type_.dtype.cpp if type_.dtype else 'uint8_t'}*"
    if isinstance(type_, ir.VectorType) and type_.size == REGISTER_BYTES:
        return register_type(type_.dtype)
    if not isinstance(type_, DType):
        raise NotImplementedError(f"Ascend C has no scalar of type {type_}")
    return type_.cpp


def cast(operand: Expression, type_: ir.Type) -> Expression:
    return Expression(f"static_cast<{scalar_type(type_)}>({operand.text})")


def pointer(memory: Memory, dtype: DType, address: Expression) -> Expression:
    qualifier = next((word for word, each in QUALIFIERS.items() if each is memory), "__gm__")
    return Expression(f"reinterpret_cast<{qualifier} {dtype.cpp}*>({address.text})")


def _number(value: float, dtype: DType) -> Expression:
    if dtype is ir.bool_:
        return Expression("true" if value else "false")
    if dtype.is_float:
        text = _float_literal(value, dtype)
    elif value == dtype.min and dtype.is_signed and dtype.bits >= 32:
        return Expression(f"(-{dtype.max} - 1)")
    else:
        text = f"{value}u" if dtype is ir.u32 or value > ir.i64.max else str(value)
    return Expression(text, Binding.PREFIX if text[0] == "-" else Binding.ATOM)


def _float_literal(value: float, dtype: DType) -> str:
    with np.errstate(over="ignore"):
        rounded = float(np.array(value, dtype.name if dtype in (ir.f64, ir.f16) else "float32"))
    if math.isnan(rounded):
        return '__builtin_nanf("")'
    if math.isinf(rounded):
        return "__builtin_inff()" if rounded > 0 else "-__builtin_inff()"
    return repr(value) if dtype is ir.f64 else f"{np.float32(rounded)!s}f"


def literal(constant: Const, is_typed: bool = True) -> Expression:
    """Leave out the type where the context converts it anyway."""
    type_ = constant.type
    if isinstance(type_, Pointer):
        return Expression(f"reinterpret_cast<{scalar_type(type_)}>({constant.value}ull)")
    if constant.lanes:
        if constant.value:
            raise NotImplementedError("Ascend C has no constant vector but a register of zeros")
        return Expression(f"{scalar_type(type_)}{{}}")
    plain = _number(constant.value, constant.dtype)
    if type_ in (ir.bool_, ir.i32, ir.u32, ir.f32, ir.f64) or (not is_typed and constant.dtype.is_integer):
        return plain
    return convert(plain, ir.f32, type_) if constant.dtype.is_float else cast(plain, type_)


def constant(value: Any) -> Expression:
    """A Python constant among a call's arguments."""
    if isinstance(value, Enum):
        return Expression(cpp_member(value))
    if isinstance(value, str):
        return Expression(string_literal(value))
    if isinstance(value, int | float):
        return literal(ir.as_value(value), is_typed=False)  # type: ignore[arg-type]
    return Expression(value.cpp)


def convert(operand: Expression, source: ir.Type, target: ir.Type) -> Expression:
    """The scalar unit reaches half and bfloat16 only from float, and an unsigned integer only from a signed one."""
    if source == target:
        return operand
    assert isinstance(source, DType) and isinstance(target, DType)
    if source is ir.bf16:
        return convert(Expression(f"AscendC::Cast({operand.text})"), ir.f32, target)
    if target is ir.bf16:
        return Expression(f"AscendC::Cast({convert(operand, source, ir.f32).text})")
    if ir.f16 in (source, target) and ir.f32 not in (source, target):
        return convert(convert(operand, source, ir.f32), ir.f32, target)
    if source.is_float != target.is_float and any(side.kind == "uint" and side.bits < 64 for side in (source, target)):
        operand = cast(operand, ir.i64)
    return cast(operand, target)


def _infix(left: Expression, sign: str, binding: Binding, right: Expression) -> Expression:
    # Where C++'s precedence surprises, or a compiler warns, the operands get parentheses anyway.
    least = {Binding.BITS: Binding.PRODUCT, Binding.SHIFT: Binding.PRODUCT, Binding.COMPARE: Binding.SUM}.get(binding)
    if binding is Binding.OR and Binding.AND in (left.binding, right.binding):
        least = Binding.BITS
    return Expression(f"{left.within(least or binding)} {sign} {right.within(least or binding + 1)}", binding)


def _choice(condition: Expression, then: Expression, otherwise: Expression) -> Expression:
    parts = (part.within(Binding.OR) for part in (condition, then, otherwise))
    return Expression("{} ? {} : {}".format(*parts), Binding.CHOICE)


def _operation(op: str, operands: Sequence[Expression], type_: ir.Type) -> Expression:
    first = operands[0]
    if op in _INFIX:
        return _infix(first, *(_LOGICAL.get(op) if type_ is ir.bool_ else None) or _INFIX[op], operands[1])
    if op in ("min", "max"):
        return _choice(_infix(first, "<" if op == "min" else ">", Binding.COMPARE, operands[1]), *operands)
    if op == "abs":
        zero = Expression("0")
        return _choice(_infix(first, "<=", Binding.COMPARE, zero), _infix(zero, "-", Binding.SUM, first), first)
    if op in ("neg", "not"):
        sign = "-" if op == "neg" else "!" if type_ is ir.bool_ else "~"
        return Expression(sign + first.within(Binding.ATOM), Binding.PREFIX)
    if op in _OF_THREADS:
        return Expression(f"static_cast<{scalar_type(type_)}>({_OF_THREADS[op]}({first.text}))")
    raise NotImplementedError(f"Ascend C has no scalar operation '{op}'")


def compute(node: nodes.Compute, operands: list[Expression]) -> Expression:
    op, args, result = node.op, node.args, node.result.type
    operands = [part if part.is_exact else cast(part, arg.type) for part, arg in zip(operands, args, strict=True)]
    if op == "copy":
        return operands[0]
    if op == "convert":
        return convert(operands[0], args[0].type, result)
    if op == "bitcast":
        if isinstance(result, Pointer) or isinstance(args[0].type, Pointer):
            return Expression(f"reinterpret_cast<{scalar_type(result)}>({operands[0].text})")
        return Expression(f"__builtin_bit_cast({scalar_type(result)}, {operands[0].text})")
    if op == "select":
        return _choice(*operands)
    type_ = args[0].type
    if isinstance(type_, ir.VectorType):
        raise NotImplementedError(f"Ascend C has no operation '{op}' on {type_}")
    if len(args) == 2 and op != "shl" and isinstance(args[1], Const) and not isinstance(args[0], Const):
        operands[1] = literal(args[1], is_typed=op in REPEATS_OPERANDS)
    if type_ in (ir.f16, ir.bf16):
        # One operation in float, rounded again, is exactly the narrow operation.
        wide = _operation(op, [convert(operand, type_, ir.f32) for operand in operands], ir.f32)
        return wide if result is ir.bool_ else convert(wide, ir.f32, result)
    computed = _operation(op, operands, type_)
    is_promoted = isinstance(result, DType) and result.is_integer and result.bits < 32
    return cast(computed, result) if is_promoted else computed
