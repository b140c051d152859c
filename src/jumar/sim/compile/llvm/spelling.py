"""How types, constants and pure operations are written in LLVM's text."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from functools import cache
from typing import Any, Protocol

from jumar.ir import Const, DType, Pointer, ValueType, VectorType, bool_, f16, f32, f64, float_bytes, nodes


@cache
def type_name(type_: ValueType) -> str:
    """Floats narrower than 32 bits are kept as integers."""
    if isinstance(type_, VectorType):
        return f"<{type_.lanes} x {type_name(type_.dtype)}>"
    return "float" if type_ is f32 else "double" if type_ is f64 else f"i{type_.bits}"


def suffix(type_: ValueType) -> str:
    """The part of an intrinsic's name that stands for a type."""
    if isinstance(type_, VectorType):
        return f"v{type_.lanes}{suffix(type_.dtype)}"
    return f"{'f' if type_ in (f32, f64) else 'i'}{type_.bits}"


def _number(number: Any, dtype: DType | Pointer) -> str:
    if dtype is bool_:
        return "true" if number else "false"
    if isinstance(dtype, Pointer) or not dtype.is_float:
        return str(number - (1 << dtype.bits) if number >> dtype.bits - 1 > 0 else number)
    if dtype.bits == 16:
        return str(int.from_bytes(float_bytes(number, dtype), "little", signed=True))
    if dtype.bits < 16:
        return "0"
    exact = struct.unpack("<f", float_bytes(number, f32))[0] if dtype is f32 else number
    return "0x" + struct.pack(">d", exact).hex()


def constant(value: Const) -> str:
    type_ = value.type
    if not isinstance(type_, VectorType):
        return _number(value.value, type_)
    lane = type_name(type_.dtype)
    if not isinstance(value.value, tuple):
        return f"splat ({lane} {_number(value.value, type_.dtype)})"
    return "<" + ", ".join(f"{lane} {_number(number, type_.dtype)}" for number in value.value) + ">"


class Output(Protocol):
    def temporary(self, text: str) -> str: ...

    def intrinsic(self, name: str, returns: str, *args: str) -> str: ...


# For float, signed and unsigned operands.
_INSTRUCTIONS = {
    "add": ("fadd", "add", "add"),
    "sub": ("fsub", "sub", "sub"),
    "mul": ("fmul", "mul", "mul"),
    "div": ("fdiv", "sdiv", "udiv"),
    "rem": ("frem", "srem", "urem"),
    "and": ("", "and", "and"),
    "or": ("", "or", "or"),
    "xor": ("", "xor", "xor"),
    "shl": ("", "shl", "shl"),
    "shr": ("", "ashr", "lshr"),
    "eq": ("fcmp oeq", "icmp eq", "icmp eq"),
    "ne": ("fcmp une", "icmp ne", "icmp ne"),
    **{op: (f"fcmp o{op}", f"icmp s{op}", f"icmp u{op}") for op in ("lt", "le", "gt", "ge")},
}
_INTRINSICS = {
    "min": ("", "smin", "umin"),
    "max": ("", "smax", "umax"),
    "add_sat": ("", "sadd.sat", "uadd.sat"),
    "sub_sat": ("", "ssub.sat", "usub.sat"),
    "abs": ("fabs", "abs", ""),
    "popcount": ("", "ctpop", "ctpop"),
    "clz": ("", "ctlz", "ctlz"),
    "ctz": ("", "cttz", "cttz"),
    **{op: (op, "", "") for op in ("sqrt", "floor", "ceil", "trunc", "rint", "fma", "copysign")},
}


def _lanes_mask(lanes: Sequence[int]) -> str:
    return f"<{len(lanes)} x i32> <" + ", ".join(f"i32 {lane}" for lane in lanes) + ">"


def compute(out: Output, node: nodes.Compute, names: list[str]) -> str:
    """Write the operation on the operands `names`, and return the name of its result."""
    op, first = node.op, node.args[0]
    types = [type_name(arg.type) for arg in node.args]
    typed = [f"{type_} {name}" for type_, name in zip(types, names, strict=True)]
    result = type_name(node.result.type)
    match op:
        case "copy" | "bitcast":
            return names[0] if types[0] == result else out.temporary(f"bitcast {typed[0]} to {result}")
        case "select":
            return out.temporary("select " + ", ".join(typed))
        case "splat":
            one = out.temporary(f"insertelement {result} poison, {typed[0]}, i32 0")
            lanes = f"<{node.result.lanes} x i32> zeroinitializer"
            return out.temporary(f"shufflevector {result} {one}, {result} poison, {lanes}")
        case "shuffle":
            second = typed[1] if len(typed) > 1 else f"{types[0]} zeroinitializer"
            return out.temporary(f"shufflevector {typed[0]}, {second}, {_lanes_mask(node.detail)}")
        case "extract" | "insert":
            lane = out.temporary(f"urem {typed[-1]}, {first.lanes}")
            return out.temporary(f"{op}element {', '.join(typed[:-1])}, i32 {lane}")
        case "convert" | "raw_convert":
            return _convert(out, node, typed[0], names[0])
    dtype = first.dtype
    column = 0 if dtype.is_float else 1 if dtype.is_signed else 2
    if op == "reduce":
        name = _INTRINSICS[node.detail][column] if node.detail in ("min", "max") else node.detail
        return out.intrinsic(f"vector.reduce.{name}.{suffix(first.type)}", result, typed[0])
    if op == "neg":
        return out.temporary(f"fneg {typed[0]}" if dtype.is_float else f"sub {result} zeroinitializer, {names[0]}")
    if op == "not":
        return out.temporary(f"xor {typed[0]}, {constant(Const(first.type, -1))}")
    if op in ("min", "max") and dtype.is_float:
        picks = out.temporary(f"fcmp {'olt' if op == 'min' else 'ogt'} {typed[0]}, {names[1]}")
        return out.temporary(
            f"select {type_name(bool_[first.lanes] if first.lanes else bool_)} {picks}, {', '.join(typed)}"
        )
    if op in ("shl", "shr"):
        names[1] = out.temporary(f"and {typed[1]}, {constant(Const(first.type, dtype.bits - 1))}")
    if op in _INSTRUCTIONS:
        return out.temporary(f"{_INSTRUCTIONS[op][column]} {typed[0]}, {names[1]}")
    name = _INTRINSICS[op][column]
    if not name:
        if op in ("abs", "floor", "ceil", "trunc", "rint"):
            return names[0]
        raise TypeError(f"'{op}' is not defined on {dtype}")
    defined_everywhere = ["i1 false"] if name in ("abs", "ctlz", "cttz") else []
    return out.intrinsic(f"{name}.{suffix(first.type)}", result, *typed, *defined_everywhere)


def _convert(out: Output, node: nodes.Compute, typed: str, name: str) -> str:
    source, target = node.args[0].dtype, node.result.dtype
    result = type_name(node.result.type)
    half = f"<{node.result.lanes} x half>" if node.result.lanes else "half"
    if source is f16:
        return out.temporary(f"fpext {half} {out.temporary(f'bitcast {typed} to {half}')} to {result}")
    if target is f16:
        return out.temporary(f"bitcast {half} {out.temporary(f'fptrunc {typed} to {half}')} to {result}")
    if target is bool_:
        return out.temporary(f"{'fcmp une' if source.is_float else 'icmp ne'} {typed}, zeroinitializer")
    if source.is_float and target.is_float:
        instruction = "fpext" if target.bits > source.bits else "fptrunc"
    elif source.is_float:
        instruction = "fptosi" if target.is_signed else "fptoui"
    elif target.is_float:
        instruction = "sitofp" if source.is_signed else "uitofp"
    elif target.bits == source.bits:
        return name
    else:
        instruction = "trunc" if target.bits < source.bits else "sext" if source.is_signed else "zext"
    return out.temporary(f"{instruction} {typed} to {result}")
