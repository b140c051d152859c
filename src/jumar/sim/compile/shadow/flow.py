"""Finds the values of a function that could be undefined, so that all the others cost nothing."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

from jumar import ir
from jumar.ir import ArrayType, Function, Memory, Ref, StructType, Symbol, Value, Var, nodes

PACKET = "Operands"
"""The struct that carries an instruction's operands to its routine."""
PACKET_BITS = 64


@dataclass(frozen=True)
class Inputs:
    """The places of the parameters, and of the packet's fields, that could be undefined."""

    params: tuple[int, ...] = ()
    fields: tuple[int, ...] = ()


def is_packet(type_: Any) -> bool:
    return isinstance(type_, StructType) and type_.opaque and type_.name == PACKET


def shadow_fields(operands: Sequence[Value], is_exact: bool) -> dict[str, ir.Type]:
    """Of a packet. `undefined` has a bit for each operand, and with `is_exact` an integer also has its whole shadow.

    The user's code needs that, since C++ passes a struct and its padding as one integer.
    """
    exact = {
        f"shadow{index}": ir.unsigned(value.dtype.bits)
        for index, value in enumerate(operands[:PACKET_BITS])
        if is_exact and value.dtype.is_integer and not value.lanes
    }
    return {"undefined": ir.u64, **exact}


def shadow_in(packet: Ref, index: int) -> Ref | None:
    name = f"shadow{index}"
    return packet.part(name) if any(member.name == name for member in packet.type.fields) else None


def field_number(ref: Ref) -> int | None:
    """Which operand of a packet this is."""
    is_operand = is_packet(ref.root_type) and ref.path and str(ref.path[0]).startswith("operand")
    return int(str(ref.path[0]).removeprefix("operand")) if is_operand else None


def leaves(initial: Any) -> Iterator[Value | Ref]:
    if isinstance(initial, tuple):
        for part in initial:
            yield from leaves(part)
    elif initial is not None:
        yield initial


def _is_plain(type_: ir.Type) -> bool:
    return _is_plain(type_.element) if isinstance(type_, ArrayType) else not isinstance(type_, StructType)


class Flow:
    """A taint analysis: `tainted` has the values and variables that could be undefined.

    It leaves out structs, and variables whose address is taken.
    """

    def __init__(self, function: Function, inputs: Inputs) -> None:
        self.inputs = inputs
        self.tainted: set[Value | Var] = {function.params[index] for index in inputs.params}
        self.returns_taint = False
        self._in_tables: set[Value] = set()
        statements = list(ir.walk(function.body))
        self._escaped = {node.ref.root for node in statements if isinstance(node, nodes.AddressOf)}
        known = -1
        while known != len(self.tainted):
            known = len(self.tainted)
            for node in statements:
                self._follow(node)

    def is_tainted(self, item: Value | Ref) -> bool:
        if isinstance(item, Value):
            return item in self.tainted
        return (isinstance(item.root, Var) and item.root in self.tainted) or field_number(item) in self.inputs.fields

    def is_table(self, memory: Memory, address: Value) -> bool:
        """Constants, which have no shadow."""
        is_start = isinstance(address, Symbol) and isinstance(address.target, bytes)
        return memory is Memory.HOST and (is_start or address in self._in_tables)

    def inputs_of(self, call: nodes.Invoke) -> Inputs:
        return Inputs(tuple(index for index, arg in enumerate(call.args) if arg in self.tainted))

    def _follow(self, node: ir.Node) -> None:
        if isinstance(node, nodes.Compute):
            if any(self.is_table(Memory.HOST, arg) for arg in node.args):
                self._in_tables.add(node.result)
            if not self.tainted.isdisjoint(node.args):
                self.tainted.add(node.result)
        elif isinstance(node, nodes.Load):
            if not self.is_table(node.memory, node.address) or node.address in self.tainted:
                self.tainted.add(node.result)
        elif (isinstance(node, nodes.Atomic) and node.memory not in (Memory.HOST, Memory.GM)) or (
            isinstance(node, nodes.Read) and self.is_tainted(node.ref)
        ):
            self.tainted.add(node.result)
        elif isinstance(node, nodes.Declare):
            self._assign(node.var, node.initial)
        elif isinstance(node, nodes.Assign):
            self._assign(node.ref.root, node.source)
        elif isinstance(node, nodes.Return):
            self.returns_taint |= node.value in self.tainted
        elif isinstance(node, nodes.Invoke) and isinstance(node.target, Function) and node.result is not None:
            if flow_of(node.target, self.inputs_of(node)).returns_taint:
                self.tainted.add(node.result)

    def _assign(self, target: Var | Value, source: Any) -> None:
        if isinstance(target, Var) and _is_plain(target.type) and target not in self._escaped:
            if any(map(self.is_tainted, leaves(source))):
                self.tainted.add(target)


_flows: WeakKeyDictionary[Function, dict[Inputs, Flow]] = WeakKeyDictionary()


def flow_of(function: Function, inputs: Inputs) -> Flow:
    known = _flows.setdefault(function, {})
    if inputs not in known:
        known[inputs] = Flow(function, inputs)
    return known[inputs]
