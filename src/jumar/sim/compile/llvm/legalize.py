"""Rewrites the operations that LLVM lacks, or would turn into a library call per lane, in terms of simpler ones."""

from __future__ import annotations

from jumar import ir
from jumar.ir import DType, Memory, Value, bf16, f16, f32, i32, nodes, u16, u32
from jumar.sim.compile.llvm.target import Target
from jumar.sim.native.addressing import advance

_MOVES = frozenset(("copy", "bitcast", "select", "splat", "shuffle", "extract", "insert", "raw_convert"))
_HALVES = (f16, bf16)


def needs_rewriting(node: nodes.Compute) -> bool:
    if node.op in _MOVES:
        return False
    if node.op == "offset":
        return True
    source, result = node.args[0].dtype, node.result.dtype
    if any(dtype.is_float and dtype.bits < 32 for dtype in (source, result)):
        return True
    if node.op == "convert":
        return source.is_float and result.is_integer
    return node.op in ("div", "rem") and source.is_integer and not _is_safe_divisor(node)


def _is_safe_divisor(node: nodes.Compute) -> bool:
    divisor = node.args[1]
    return node.detail == "safe" or (
        isinstance(divisor, ir.Const) and isinstance(divisor.value, int) and divisor.value > 0
    )


def _like(value: Value, dtype: DType) -> ir.ValueType:
    return dtype[value.lanes] if value.lanes else dtype


def _raw(op: str, type_: ir.ValueType, *args: Value, detail: str | None = None) -> Value:
    return ir.emit(nodes.Compute(Value(type_), op, args, detail)).result


def rewritten(node: nodes.Compute, target: Target) -> Value:
    if node.op == "offset":
        return advance(*node.args)
    source, result = node.args[0].dtype, node.result.dtype
    for dtype in (source, result):
        if dtype.is_float and dtype.bits < 16:
            raise TypeError(f"{dtype} has no arithmetic; convert it with jumar.isa.numerics")
    if source in _HALVES and node.op in ("neg", "abs"):
        bits = node.args[0].view(u16)
        return (bits ^ 0x8000 if node.op == "neg" else bits & 0x7FFF).view(source)
    if source in _HALVES or result in _HALVES:
        args = [_widen(arg, target) if arg.dtype in _HALVES else arg for arg in node.args]
        wide = f32 if result in _HALVES else result
        value = args[0].to(wide) if node.op == "convert" else _raw(node.op, _like(node.result, wide), *args)
        return _narrow(value, result, target) if result in _HALVES else value
    if node.op == "convert":
        return _float_to_integer(node.args[0], result)
    return _divide(node.op, *node.args)


def _divide(op: str, dividend: Value, divisor: Value) -> Value:
    """The two cases that trap on x86: a divisor of 0, and the least integer over -1."""
    negates = (divisor == -1) if divisor.dtype.is_signed else ir.const(False, ir.bool_)
    result = _raw(op, dividend.type, dividend, ir.select((divisor == 0) | negates, 1, divisor), detail="safe")
    return result if op == "rem" else ir.select(divisor == 0, 0, ir.select(negates, -dividend, result))


def _float_to_integer(value: Value, dtype: DType) -> Value:
    through = dtype if dtype.bits >= 32 else i32
    number = _raw("raw_convert", _like(value, through), ir.maximum(value, float(dtype.min)))
    number = ir.select(value >= float(dtype.max + 1), dtype.max, number)
    return (ir.select(value == value, number, 0) if dtype.is_signed else number).to(dtype)


def _widen(value: Value, target: Target) -> Value:
    if value.dtype is f16 and target.converts_halves:
        return _raw("raw_convert", _like(value, f32), value)
    bits = value.view(u16).to(u32)
    if value.dtype is bf16:
        return (bits << 16).view(f32)
    magnitude = bits & 0x7FFF
    finite = ((magnitude << 13).view(f32) * 2.0**112).view(u32)
    special = magnitude << 13 | ir.select(magnitude > 0x7C00, ir.const(0x7FC00000, u32), 0x7F800000)
    return (ir.select(magnitude >= 0x7C00, special, finite) | (bits & 0x8000) << 16).view(f32)


def _narrow(value: Value, dtype: DType, target: Target) -> Value:
    if dtype is f16 and target.converts_halves:
        return _raw("raw_convert", _like(value, f16), value)
    bits = value.view(u32)
    if dtype is bf16:
        rounded = ir.select(value != value, bits | 0x400000, bits + 0x7FFF + (bits >> 16 & 1))
        return (rounded >> 16).to(u16).view(bf16)
    magnitude = bits & 0x7FFFFFFF
    normal = (magnitude - (112 << 23) + 0xFFF + (magnitude >> 13 & 1)) >> 13
    # Adding 0.5 lets the float adder round to the subnormals' fixed spacing.
    subnormal = (magnitude.view(f32) + 0.5).view(u32) - 0x3F000000
    result = ir.select(magnitude < 113 << 23, subnormal, ir.minimum(normal, 0x7C00))
    result = ir.select(magnitude > 0x7F800000, magnitude >> 13 & 0x3FF | 0x7E00, result)
    return (result | bits >> 16 & 0x8000).to(u16).view(f16)


def float_atomic(node: nodes.Atomic) -> Value:
    """A compare-and-swap loop on the float's bits."""
    dtype = node.value.dtype
    word = ir.unsigned(dtype.bits)
    if node.op in ("load", "exchange", "cas"):
        expected = None if node.expected is None else node.expected.view(word)
        return ir.atomic(node.op, Memory.HOST, node.address, node.value.view(word), expected).view(dtype)
    seen = ir.variable(ir.atomic("load", Memory.HOST, node.address, ir.const(0, word)))
    with ir.while_():
        old = seen.get()
        new = ir.binary(node.op, old.view(dtype), node.value).view(word)
        seen.set(ir.atomic("cas", Memory.HOST, node.address, new, old))
        with ir.if_(seen.get() == old):
            ir.break_()
    return seen.get().view(dtype)
