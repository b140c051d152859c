"""Which bits of a pure operation's result are undefined, given those of its operands."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import Any

from jumar import ir
from jumar.ir import ArrayType, Const, Value, bool_, nodes


@dataclass(frozen=True, eq=False)
class Taint:
    """A lane is undefined if it is not zero in any of the `sources`. An `exact` taint has one, with a bit per bit.

    Arithmetic only gathers sources, so a polynomial of one operand costs nothing. None is the taint of a defined value.
    """

    sources: tuple[Value, ...]
    exact: bool = False


def exactly(bits: Value) -> Taint:
    return Taint((bits,), True)


def shadow_type(type_: Any) -> Any:
    if isinstance(type_, ArrayType):
        return ArrayType(shadow_type(type_.element), type_.length)
    if isinstance(type_, ir.VectorType):
        return shadow_type(type_.dtype)[type_.lanes]
    return type_ if type_ is bool_ else ir.unsigned(type_.bits)


def gathered(*taints: Taint | None) -> Taint | None:
    sources = dict.fromkeys(source for taint in taints if taint for source in taint.sources)
    return Taint(tuple(sources)) if sources else None


def lanes_of(taint: Taint) -> Value:
    """Whether each lane is undefined."""
    return reduce(or_, (source if source.dtype is bool_ else source != 0 for source in taint.sources))


def any_of(taint: Taint) -> Value:
    lanes = lanes_of(taint)
    return ir.reduce("or", lanes) if lanes.lanes else lanes


def bits_of(taint: Taint | None, type_: ir.ValueType) -> Value:
    """The shadow of a value of this type."""
    wanted = shadow_type(type_)
    if taint is None:
        return ir.const(0, wanted)
    if all(source.type == wanted for source in taint.sources):
        return reduce(or_, taint.sources)
    ones = ir.const(-1, wanted)
    lanes = ir.coerce(lanes_of(taint), bool_[ones.lanes] if ones.lanes else bool_)
    return lanes if ones.dtype is bool_ else ir.select(lanes, ones, ir.const(0, wanted))


def _is_within(taint: Taint | None, other: Taint | None) -> bool:
    return taint is None or (other is not None and set(taint.sources) <= set(other.sources))


def _raw(value: Value) -> Value:
    return value.view(shadow_type(value.type))


def _select(node: nodes.Compute, condition: Taint | None, then: Taint | None, otherwise: Taint | None) -> Taint | None:
    if _is_within(then, gathered(condition, otherwise) if otherwise else condition) and _is_within(
        otherwise, gathered(condition, then) if then else condition
    ):
        return gathered(condition, then, otherwise) if condition or not (then and then.exact) else then
    chosen = exactly(ir.select(node.args[0], *(bits_of(side, node.result.type) for side in (then, otherwise))))
    return gathered(condition, chosen) if condition else chosen


def _logic(node: nodes.Compute, left: Taint | None, right: Taint | None) -> Taint | None:
    """A defined 0 decides an `and`, and a defined 1 an `or`: that is how masks remove lanes."""
    is_uniform = any(isinstance(arg, Const) and not isinstance(arg.value, tuple) for arg in node.args)
    is_rough = not any(taint and taint.exact for taint in (left, right))
    if is_rough and (is_uniform or (_is_within(left, right) and _is_within(right, left))):
        return gathered(left, right)
    a, b = (_raw(arg) if node.op == "and" else ~_raw(arg) for arg in node.args)
    in_a, in_b = (bits_of(taint, node.result.type) for taint in (left, right))
    return exactly(in_a & in_b | in_a & b | in_b & a)


def _product(node: nodes.Compute, left: Taint | None, right: Taint | None) -> Taint | None:
    """A defined 0 decides a product of integers. Not of floats, where the other factor could be a NaN."""
    if _is_within(left, right) and _is_within(right, left):
        return gathered(left, right)
    a, b = (arg != 0 for arg in node.args)
    in_a, in_b = (lanes_of(taint) if taint else ir.const(False, a.type) for taint in (left, right))
    return Taint((in_a & in_b | in_a & b | in_b & a,))


def _moved(node: nodes.Compute, taints: Sequence[Taint | None]) -> Taint | None:
    """The same move of lanes, on the shadow. The last operand of an `extract` or `insert` is a lane's number."""
    data = len(node.args) - (node.op in ("extract", "insert"))
    shadows = (bits_of(taint, arg.type) for taint, arg in zip(taints[:data], node.args, strict=False))
    result = Value(shadow_type(node.result.type))
    ir.emit(nodes.Compute(result, node.op, (*shadows, *node.args[data:]), node.detail))
    return gathered(exactly(result), *taints[data:]) if any(taints[data:]) else exactly(result)


def of_result(node: nodes.Compute, taints: Sequence[Taint | None]) -> Taint | None:
    op, first, operand, result = node.op, taints[0], node.args[0], node.result
    if not any(taints):
        return None
    if op == "select":
        return _select(node, *taints)
    if op in ("and", "or"):
        return _logic(node, *taints)
    if op == "mul" and result.dtype.is_integer and not any(isinstance(arg, Const) for arg in node.args):
        return _product(node, *taints)
    if op in ("splat", "shuffle", "extract", "insert"):
        return _moved(node, taints)
    if op in ("copy", "not") or (op == "bitcast" and operand.lanes == result.lanes):
        return first
    if op == "bitcast":
        return exactly(bits_of(first, operand.type).view(shadow_type(result.type)))
    if first is None:
        return gathered(*taints)
    if op == "reduce":
        return Taint((any_of(first),))
    if first.exact and not any(taints[1:]):
        if op == "xor":
            return first
        if op in ("shl", "shr"):
            return exactly(_raw(ir.binary(op, first.sources[0].view(operand.type), node.args[1])))
        if op == "convert" and operand.dtype.is_integer and result.dtype.is_integer:
            return exactly(_raw(first.sources[0].view(operand.type).to(result.dtype)))
    return gathered(*taints)
