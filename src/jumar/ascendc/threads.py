"""Rewrites a kernel's SIMT functions in what the vendor's compiler has for threads."""

from __future__ import annotations

from dataclasses import replace
from functools import partial, reduce
from typing import Any

from jumar import ir
from jumar.ascendc.lanes import without_vectors
from jumar.ir import Block, Memory, Value, Var, nodes
from jumar.isa.builtins.functions import FUNCTIONS
from jumar.isa.simt import threads
from jumar.isa.simt.conversions import CONVERSIONS, ROUND, RoundingSaturation
from jumar.isa.simt.lanes import WARP

ATOMICS = {
    **{op: f"atomic{op.title()}" for op in ("add", "max", "min", "and", "or")},
    "xor": "atomicXOr",
    "exchange": "atomicExch",
    "cas": "atomicCAS",
    "load": "atomicOr",
}
_LIBRARY = {
    **{op: op for op in ("sqrt", "floor", "ceil", "trunc", "copysign", "fma")},
    "rint": "nearbyint",
    "rem": "fmod",
}
"""The operations on floats that are functions in C++."""
_MOVES = ("copy", "bitcast", "select")


def with_plain_threads(kernel: ir.Kernel) -> ir.Kernel:
    def visit(node: ir.Node) -> None:
        if isinstance(node, nodes.VectorFunction) and node.threads:
            body = ir.rewrite(without_vectors(_Expansion().of(node.body)), _spell_floats)
            ir.current_block().append(replace(node, body=body))
        else:
            ir.keep(node, visit)

    has_threads = any(isinstance(node, nodes.VectorFunction) and node.threads for node in ir.walk(kernel.body))
    return replace(kernel, body=ir.rewrite(kernel.body, visit)) if has_threads else kernel


class _Expansion:
    """Of the routines that are TileLang's own, and not the compiler's."""

    def __init__(self) -> None:
        self._fields: dict[Var, dict[str, Value]] = {}

    def of(self, block: Block) -> Block:
        return ir.rewrite(block, self._visit)

    def _visit(self, node: ir.Node) -> None:
        match node:
            case nodes.Call(result=Value() as result) if node.api is threads.ALL_REDUCE:
                ir.define(result, _all_reduced(**node.args))
            case nodes.Call() if node.api.pure and node.api.signature is None:
                with ir.into([]) as body:
                    given = node.api.body(None, **node.args)
                ir.current_block().extend(self.of(body))
                if isinstance(node.result, Var):
                    self._fields[node.result] = dict(zip((f.name for f in node.result.type.fields), given, strict=True))
                elif node.result is not None:
                    ir.define(node.result, given)
            case nodes.Read() if node.ref.root in self._fields:
                ir.define(node.result, self._fields[node.ref.root][str(node.ref.path[0])])  # type: ignore[index]
            case nodes.Invoke(result=Value() as result, target=str(name)):
                ir.define(result, FUNCTIONS[name](*(each.to(ir.f32) for each in node.args)).to(result.dtype))
            case _:
                ir.keep(node, self._visit)


def _all_reduced(op: str, groups: threads.Groups, value: Value, workspace: Value) -> Value:
    """It adds in the order in which the simulator does."""
    fold = FUNCTIONS[f"f{op}"] if value.dtype.is_float and op != "add" else partial(ir.binary, op)
    distance = min(groups.threads, WARP) // 2
    while groups.is_tree and distance >= groups.scale:
        value = fold(value, threads.SHUFFLES["shfl_xor"](value, distance, WARP)).to(value.dtype)
        distance //= 2
    if groups.is_within_warp:
        return value
    along = [(threads.THREAD_INDEX(axis), threads.THREAD_COUNT(axis)) for axis in (2, 1, 0)]
    thread = reduce(lambda outer, each: outer * each[1] + each[0], along[1:], along[0][0]).to(ir.i64) - groups.first
    first, size = thread // groups.threads * groups.threads + thread % groups.threads % groups.scale, value.dtype.size
    threads.BARRIER()
    ir.store(Memory.UB, workspace + thread * size, value)
    threads.BARRIER()
    places = range(0, groups.threads, WARP if groups.is_tree else groups.scale)
    parts = [ir.load(Memory.UB, workspace + (first + place) * size, value.dtype) for place in places]
    threads.BARRIER()
    while groups.is_tree and (half := len(parts) // 2):
        parts = list(map(fold, parts[:half], parts[half:]))
    return reduce(fold, parts)


def _spell_floats(node: ir.Node) -> None:
    """Threads lack the scalar unit's `Cast`, by which it reaches bfloat16, and have C's library instead."""
    match node:
        case nodes.Compute() if node.op not in _MOVES and any(
            each.type is ir.bf16 for each in (node.result, *node.args)
        ):
            args = tuple(_converted(each, ir.f32) if each.type is ir.bf16 else each for each in node.args)
            wide = Value(ir.f32 if node.result.type is ir.bf16 else node.result.type)
            _spell_floats(replace(node, result=wide, args=args))
            ir.define(node.result, _converted(wide, node.result.dtype))
        case nodes.Compute() if node.op in _LIBRARY and node.result.dtype.is_float:
            ir.define(node.result, FUNCTIONS[_LIBRARY[node.op]](*node.args))
        case _:
            ir.keep(replace(node, **{name: _without_literal(part) for name, part in vars(node).items()}), _spell_floats)


def _without_literal(part: Any) -> Any:
    if isinstance(part, ir.Const) and part.type is ir.bf16:
        return _converted(ir.const(part.value, ir.f32), ir.bf16)
    if isinstance(part, dict):
        return {name: _without_literal(each) for name, each in part.items()}
    return tuple(map(_without_literal, part)) if type(part) is tuple else part


def _converted(value: Value, dtype: ir.DType) -> Value:
    if value.dtype is dtype:
        return value
    if isinstance(value, ir.Const) and value.dtype is ir.bf16:
        return ir.const(value.value, dtype)
    return CONVERSIONS[dtype](ROUND.R, RoundingSaturation.RS_DISABLE_VALUE, value)
