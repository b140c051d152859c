"""The types that each kind of statement takes and gives. The verifier holds every statement to them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import singledispatch
from typing import Any

from jumar.ir import nodes, ops
from jumar.ir.nodes import Function, Node
from jumar.ir.types import ArrayType, DType, HostPointer, HostType, Pointer, StructType, Type, bool_, i32, i64, u8
from jumar.ir.values import Ref, Value, Var

Rule = tuple[bool, str]
"""Whether a statement keeps a rule, and the rule. A later rule may count on the earlier ones."""

ATOMICS = ("add", "max", "min", "and", "or", "xor", "exchange", "cas", "load")
REDUCTIONS = ("add", "min", "max", "and", "or", "xor")
_ARITY = {
    **dict.fromkeys((*ops.UNARY, "copy", "convert", "bitcast", "splat", "reduce"), (1,)),
    **dict.fromkeys((*ops.ARITHMETIC, *ops.BITWISE, *ops.COMPARISONS, "extract", "offset"), (2,)),
    **dict.fromkeys(("select", "fma", "insert"), (3,)),
    "shuffle": (1, 2),
}


def _like(value: Value, dtype: DType) -> Type:
    return dtype[value.lanes] if value.lanes else dtype


def _is_integer(value: Value) -> bool:
    return isinstance(value.type, DType) and value.type.is_integer


def can_assign(target: HostType, source: HostType) -> bool:
    if isinstance(target, HostPointer):
        return source is i64 or source is target
    if isinstance(target, StructType) and isinstance(source, StructType):
        return target.accepts(source)
    if isinstance(target, ArrayType) and isinstance(source, ArrayType):
        return target.length == source.length and can_assign(target.element, source.element)
    return target == source


@singledispatch
def rules_of(node: Node) -> Iterator[Rule]:
    yield from ()


@rules_of.register
def _compute(node: nodes.Compute) -> Iterator[Rule]:
    op, args, result = node.op, node.args, node.result
    yield op in ops.OPERATIONS, "its operation exists"
    yield len(args) in _ARITY[op], "it has its operation's number of operands"
    first = args[0]
    match op:
        case "convert":
            yield result.lanes == first.lanes and not isinstance(first.type, Pointer), "a conversion keeps the lanes"
        case "bitcast":
            yield result.type.bits == first.type.bits, "a bitcast keeps the size"
        case "select":
            yield first.type in (bool_, _like(result, bool_)), "a choice is made by one bool, or one for each lane"
            yield args[1].type == args[2].type == result.type, "both choices have the result's type"
        case "splat":
            yield bool(result.lanes) and first.type == result.dtype, "a splat spreads a scalar of its lanes' type"
        case "shuffle":
            yield args[-1].type == first.type and bool(first.lanes), "a shuffle takes vectors of one type"
            yield result.type == first.dtype[len(node.detail)], "a shuffle gives a lane for each index"
            yield all(0 <= lane < 2 * first.lanes for lane in node.detail), "a shuffle picks lanes that exist"
        case "extract":
            yield bool(first.lanes) and (result.type, args[1].type) == (first.dtype, i32), "it gives one lane"
        case "insert":
            yield (result.type, args[1].type, args[2].type) == (first.type, first.dtype, i32), "it replaces one lane"
        case "reduce":
            yield node.detail in REDUCTIONS and not first.dtype.is_float, "a reduction does not depend on order"
            yield bool(first.lanes) and result.type == first.dtype, "a reduction gives one lane"
        case "offset":
            yield isinstance(first.type, Pointer) and result.type == first.type, "an offset keeps a pointer's type"
            yield _is_integer(args[1]) or args[1].type is bool_, "an offset is an integer"
        case _:
            yield all(arg.type == first.type for arg in args), "its operands have one type"
            yield result.type == (_like(first, bool_) if op in ops.COMPARISONS else first.type), "its result fits them"
            yield op not in ops.BITWISE or not first.dtype.is_float, "bits are those of integers"


def _access(address: Value, value: Value, mask: Value | None) -> Iterator[Rule]:
    yield address.type in (i64, _like(value, i64)), "an address is an int64, or one for each lane"
    yield mask is None or (bool(value.lanes) and mask.type in (bool_, _like(value, bool_))), "a mask covers the lanes"


@rules_of.register
def _load(node: nodes.Load) -> Iterator[Rule]:
    return _access(node.address, node.result, node.mask)


@rules_of.register
def _store(node: nodes.Store) -> Iterator[Rule]:
    return _access(node.address, node.value, node.mask)


@rules_of.register
def _copy(node: nodes.Copy) -> Iterator[Rule]:
    yield node.address.type is node.source.type is node.nbytes.type is i64, "addresses and sizes are int64s"


@rules_of.register
def _fill(node: nodes.Fill) -> Iterator[Rule]:
    yield node.address.type is node.nbytes.type is i64, "addresses and sizes are int64s"
    yield node.byte.type is u8, "it fills with one byte"


@rules_of.register
def _atomic(node: nodes.Atomic) -> Iterator[Rule]:
    yield node.op in ATOMICS, "its operation exists"
    yield node.address.type is i64 and not node.value.lanes, "an atomic works on one scalar"
    yield node.result.type == node.value.type, "an atomic gives its operand's type"
    expected = None if node.expected is None else node.expected.type
    yield expected == (node.value.type if node.op == "cas" else None), "only a compare-and-swap expects a value"


def _initializes(type_: HostType, initial: Any) -> bool:
    if not isinstance(initial, tuple):
        return isinstance(initial, Value | Ref) and can_assign(type_, initial.type)
    if isinstance(type_, ArrayType):
        return len(initial) == type_.length and all(_initializes(type_.element, item) for item in initial)
    parts = [member.type for member in type_.fields] if isinstance(type_, StructType) else []
    return len(initial) == len(parts) and all(map(_initializes, parts, initial))


@rules_of.register
def _declare(node: nodes.Declare) -> Iterator[Rule]:
    yield node.initial is None or _initializes(node.var.type, node.initial), "a variable starts with its own type"


def _reference(ref: Ref) -> Iterator[Rule]:
    yield all(isinstance(key, str) or _is_integer(key) or key.type is bool_ for key in ref.path), "indices are integers"


@rules_of.register
def _read(node: nodes.Read) -> Iterator[Rule]:
    yield from _reference(node.ref)
    yield node.result.type == node.ref.type, "a read gives the type that is stored"


@rules_of.register
def _assign(node: nodes.Assign) -> Iterator[Rule]:
    yield from _reference(node.ref)
    yield can_assign(node.ref.type, node.source.type), "a variable is assigned only what its type can hold"


@rules_of.register
def _if(node: nodes.If) -> Iterator[Rule]:
    yield node.condition.type is bool_, "a condition is one bool"


@rules_of.register
def _for(node: nodes.For) -> Iterator[Rule]:
    same = all(bound.type is node.index.type for bound in (node.start, node.stop, node.step))
    yield same and _is_integer(node.index), "a loop's index and bounds have one integer type"


@rules_of.register
def _vector_function(node: nodes.VectorFunction) -> Iterator[Rule]:
    yield len(node.threads) <= 3 and all(map(_is_integer, node.threads)), "threads are counted in up to 3 dimensions"


@rules_of.register
def _call(node: nodes.Call) -> Iterator[Rule]:
    yield node.args.keys() == node.api.operands.keys(), "a call has an argument for each of its record's operands"
    is_object = node.result is not None and isinstance(node.result.type, StructType | ArrayType)
    yield is_object == isinstance(node.result, Var), "a call gives an object as a variable, and a number as a value"


@rules_of.register
def _invoke(node: nodes.Invoke) -> Iterator[Rule]:
    if isinstance(callee := node.target, Function):
        wanted, given = ([value.type for value in values] for values in (callee.params, node.args))
        yield given == wanted, "arguments have the types of the parameters"
        yield node.result is None or node.result.type == callee.returns, "it gives what the function returns"
