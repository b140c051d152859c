"""Rewrites a thread's short vectors as separate numbers, and its private memory as arrays, which C++ has."""

from __future__ import annotations

from dataclasses import replace
from functools import reduce
from itertools import repeat
from operator import or_
from typing import Any

from jumar import ir
from jumar.ir import ArrayType, Block, DType, Extent, Memory, Ref, Value, Var, nodes

Access = nodes.Load | nodes.Store


def without_vectors(body: Block) -> Block:
    return _Lanes(body).rewritten()


def _dtype_of(access: Access) -> DType:
    return (access.result if isinstance(access, nodes.Load) else access.value).dtype


def _regrouped(parts: list[Value], dtype: DType) -> list[Value]:
    """The same bits, lowest first, in numbers of another type."""
    if (source := parts[0].dtype).bits == dtype.bits:
        return [part.view(dtype) for part in parts]
    words, unsigned = [part.view(ir.unsigned(source.bits)) for part in parts], ir.unsigned(dtype.bits)
    if source.bits > dtype.bits:
        return [
            (word >> shift).to(unsigned).view(dtype) for word in words for shift in range(0, source.bits, dtype.bits)
        ]
    count = dtype.bits // source.bits
    placed = [word.to(unsigned) << index % count * source.bits for index, word in enumerate(words)]
    return [reduce(or_, placed[at : at + count]).view(dtype) for at in range(0, len(placed), count)]


class _Lanes:
    def __init__(self, body: Block) -> None:
        self._body = body
        self._lanes: dict[Value, list[Value]] = {}
        self._variables: dict[Var, list[Var]] = {}
        self._arrays: dict[Extent | None, Var] = {}

    def rewritten(self) -> Block:
        dtypes: dict[Extent | None, set[DType]] = {}
        for node in ir.walk(self._body):
            if isinstance(node, Access) and node.memory is Memory.PRIVATE:
                dtypes.setdefault(node.extent, set()).add(_dtype_of(node))
        with ir.into([]) as declarations:
            for extent, used in dtypes.items():
                if extent is None or extent.nbytes is None:
                    raise NotImplementedError("Ascend C has no private memory outside a variable")
                element = used.pop() if len(used) == 1 else ir.unsigned(8 * min(each.size for each in used))
                self._arrays[extent] = ir.declare(ArrayType(element, extent.nbytes // element.size))
                self._arrays[extent].relabel(extent.name)
        return declarations + ir.rewrite(self._body, self._visit)

    def _of(self, value: Value) -> list[Value]:
        if not (value.lanes and isinstance(value, ir.Const)):
            return self._lanes[value] if value.lanes else [value]
        numbers = value.value if isinstance(value.value, tuple) else repeat(value.value, value.lanes)
        return [ir.const(number, value.dtype) for number in numbers]

    def _columns(self, *values: Value) -> list[tuple[Value, ...]]:
        """Each lane's operands. A number serves them all."""
        lanes = max(value.lanes or 1 for value in values)
        return list(zip(*(self._of(value) if value.lanes else [value] * lanes for value in values), strict=True))

    def _define(self, result: Value, parts: list[Value]) -> None:
        if result.lanes:
            self._lanes[result] = parts
        else:
            ir.define(result, *parts)

    def _visit(self, node: ir.Node) -> None:
        match node:
            case nodes.Compute() if any(value.lanes for value in (node.result, *node.args)):
                self._define(node.result, self._computed(node))
            case nodes.Load() if node.result.lanes or node.memory is Memory.PRIVATE:
                self._define(node.result, [self._load(node, each) for each in self._addresses(node, node.result)])
            case nodes.Store() if node.value.lanes or node.memory is Memory.PRIVATE:
                for address, value in zip(self._addresses(node, node.value), self._of(node.value), strict=True):
                    self._store(node, address, value)
            case nodes.Declare(var=Var(type=ir.VectorType() as type_)):
                initial = self._source(ir.const(0, type_) if node.initial is None else node.initial)
                self._variables[node.var] = [ir.variable(each) for each in initial]
            case nodes.Read() if node.result.lanes:
                self._define(node.result, self._source(node.ref))
            case nodes.Assign() if node.ref.root in self._variables:
                for variable, value in zip(self._variables[node.ref.root], self._source(node.source), strict=True):  # type: ignore[index]
                    variable.set(value)
            case nodes.Call() if vectors := {k: v for k, v in node.args.items() if isinstance(v, Value) and v.lanes}:
                assert isinstance(node.result, Value)
                calls = (node.args | dict(zip(vectors, each, strict=True)) for each in self._columns(*vectors.values()))
                self._define(node.result, [node.api(**args) for args in calls])
            case _:
                ir.keep(node, self._visit)

    def _source(self, source: Any) -> list[Value]:
        return [each.get() for each in self._variables[source.root]] if isinstance(source, Ref) else self._of(source)  # type: ignore[index]

    def _computed(self, node: nodes.Compute) -> list[Value]:
        first = self._of(node.args[0])
        match node.op:
            case "splat":
                return first * node.result.lanes
            case "bitcast":
                return _regrouped(first, node.result.dtype)
            case "shuffle":
                lanes = [lane for vector in node.args for lane in self._of(vector)]
                return [lanes[lane] for lane in node.detail]
            case "insert":
                return [ir.select(node.args[2] == lane, node.args[1], old) for lane, old in enumerate(first)]
            case "extract":
                choices = enumerate(first[1:], 1)
                return [reduce(lambda rest, each: ir.select(node.args[1] == each[0], each[1], rest), choices, first[0])]
            case "reduce":
                return [reduce(lambda left, right: ir.binary(node.detail, left, right), first)]
        steps = [replace(node, result=Value(node.result.dtype), args=args) for args in self._columns(*node.args)]
        return [ir.emit(step).result for step in steps]

    def _addresses(self, access: Access, value: Value) -> list[Value]:
        if access.mask is not None:
            raise NotImplementedError("Ascend C has no masked access for a thread")
        run = (value.lanes or 1) // (access.address.lanes or 1)
        return [start + lane * value.dtype.size for start in self._of(access.address) for lane in range(run)]

    def _elements(self, access: Access, address: Value) -> list[Ref]:
        assert access.extent is not None
        array = self._arrays[access.extent]
        size = array.type.element.size
        first = address - (access.extent.start or 0) >> size.bit_length() - 1
        return [array.part(first + index) for index in range(_dtype_of(access).size // size)]

    def _load(self, load: nodes.Load, address: Value) -> Value:
        if load.memory is not Memory.PRIVATE:
            return ir.load(load.memory, address, load.result.dtype)
        return _regrouped([each.get() for each in self._elements(load, address)], load.result.dtype)[0]

    def _store(self, store: nodes.Store, address: Value, value: Value) -> None:
        if store.memory is not Memory.PRIVATE:
            return ir.store(store.memory, address, value)
        elements = self._elements(store, address)
        for element, part in zip(elements, _regrouped([value], elements[0].type), strict=True):
            element.set(part)
