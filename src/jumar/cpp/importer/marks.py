"""Imports a function for the debugger, with the lines and the variables that `llvm.variables` has kept in it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

from jumar import ir
from jumar.cpp.importer.function import FunctionImporter
from jumar.cpp.importer.images import Decoder, Image, image_of, members_of, size_of, target_type
from jumar.cpp.importer.memory import Pointer
from jumar.cpp.importer.values import Held, numbers_in
from jumar.cpp.llvm.debug_info import DebugInfo, Fields
from jumar.cpp.llvm.model import Instruction, Operand
from jumar.cpp.llvm.variables import LINE, OBJECT, OBJECT_SHIFT, OBJECT_TAG, PIECE, Piece, scopes_of
from jumar.cpp.parameters import bare, number_type
from jumar.ir import Memory, Value, nodes
from jumar.ir.marks import Shown, leaves_of
from jumar.ir.usage import result_of
from jumar.isa.records import Refusal

_CONSTANT = re.compile(r"!DIGlobalVariableExpression\(var: (!\d+), expr: !DIExpression\(DW_OP_const[us], (-?\d+),")


@dataclass(eq=False)
class _Variable:
    """One of an inlined call, or an object on the stack. Its dicts fill as the import goes on."""

    debug: DebugInfo
    node: Fields
    pieces: dict[tuple[int, Any, int], Any] = field(default_factory=dict)
    targets: dict[int, Shown] = field(default_factory=dict)
    """The images of the objects that it lies in or points into."""
    homes: dict[int, int] = field(default_factory=dict)
    """For the offset of each piece that lies in such an object, its address."""
    lost: set[int] = field(default_factory=set)

    @cached_property
    def type(self) -> Fields:
        return bare(self.debug, self.node.get("type", ""))

    @cached_property
    def image(self) -> Shown:
        return Shown(lambda core, pieces: image_of(core, size_of(self.type), pieces), (self.pieces,))

    @cached_property
    def names(self) -> dict[str, Shown]:
        """Its own, and for `this` those of its members."""
        whole = Shown(self._value, (self.image, self.targets))
        members = members_of(self.debug, target_type(self.debug, self.type)) if self.node["name"] == "this" else ()
        return {self.node["name"]: whole} | {
            each["name"]: Shown(partial(_member, each["name"]), (whole,)) for each, _ in members
        }

    def _value(self, core: Any, image: Image, objects: dict[int, Image]) -> Any:
        if home := self.homes.get(0):
            number, offset = divmod(home - OBJECT_TAG, 1 << OBJECT_SHIFT)
            image = objects[number].part(offset, size_of(self.type))
        return Decoder(core, self.debug, objects).value(image, self.type)


def _member(name: str, core: Any, whole: Any) -> Any:
    return getattr(whole, "__dict__", {}).get(name, whole)


class MarkingImporter(FunctionImporter):
    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self._debug = self.module.debug
        self._variables: defaultdict[str, dict[str, _Variable]] = defaultdict(dict)
        """By where their function was inlined, and then by their node."""
        self._objects: dict[int, _Variable] = {}
        self._globals = dict(self._global_constants())

    def _global_constants(self) -> Iterator[tuple[str, Shown]]:
        for name, number in self._debug.findall(_CONSTANT):
            node = self._debug.node(name)
            if self.locations.is_users(self._debug.file_of(name)) and (dtype := self._dtype_of(node)) is not None:
                yield node["name"], Shown(_from_bits, (int(number), dtype))

    def _dtype_of(self, node: Fields) -> ir.DType | None:
        return number_type(bare(self._debug, node.get("type", "")))

    def _call(self, call: Instruction, *arguments: Operand) -> Held:
        if call.detail == LINE:
            return self._line(self._debug.node(call.location))
        if call.detail == PIECE:
            number, piece, offset, nbytes = (word.value for word in arguments[:-1])
            return self._piece(self._debug.node(call.location), number, piece, offset, nbytes, arguments[-1])
        return super()._call(call, *arguments)

    def _vector_function(self, instruction: Instruction, *counts: Operand) -> None:
        super()._vector_function(instruction, *counts)
        function, declarations = self._vector_functions[-1]
        own = {result_of(node) for node in declarations}
        for mark in (node for node in ir.walk(function.body) if isinstance(node, nodes.Mark)):
            mark.uses = [leaf for leaf in leaves_of(mark.variables) if isinstance(leaf, ir.Var) and leaf in own]

    def _line(self, location: Fields) -> None:
        scopes = list(scopes_of(self._debug, location["scope"]))
        variables = self._variables[location.get("inlinedAt", "")].values()
        declared = [each for each in variables if each.node["scope"] in scopes and "name" in each.node]
        names = {**self._globals, **self._template_arguments(scopes[-1])}
        # Inner ones hide outer ones, and all hide the members.
        for each in sorted(declared, key=lambda each: (each.node["name"] != "this", -scopes.index(each.node["scope"]))):
            names |= each.names
        ir.emit(nodes.Mark(names))

    def _template_arguments(self, function: str) -> dict[str, Any]:
        owners = self._debug.node(self._debug.node(function).get("scope", "")), self._debug.node(function)
        parameters = (
            self._debug.node(each) for owner in owners for each in self._debug.items(owner.get("templateParams", ""))
        )
        words = (
            (each["name"], each["value"].rpartition(" ")[2]) for each in parameters if {"name", "value"} <= each.keys()
        )
        return {
            name: word == "true" if word.isalpha() else int(word)
            for name, word in words
            if re.fullmatch(r"-?\d+|true|false", word)
        }

    def _object(self, number: int) -> _Variable:
        return self._objects.setdefault(number, _Variable(self._debug, {}))

    def _piece(self, location: Fields, number: int, piece: int, offset: int, nbytes: int, operand: Operand) -> None:
        node = self._debug.node(f"!{number}")
        if node.get("name", "").startswith(OBJECT):
            variable = self._object(int(node["name"].removeprefix(OBJECT)))
            variable.node = node
        else:
            known = self._variables[location.get("inlinedAt", "")]
            variable = known.setdefault(f"!{number}", _Variable(self._debug, node))
        if isinstance(operand.value, int) and operand.value >> 56 == OBJECT_TAG >> 56:
            target = (operand.value - OBJECT_TAG) >> OBJECT_SHIFT
            variable.targets[target] = self._object(target).image
            if piece == Piece.ADDRESS:
                variable.homes[offset] = operand.value
                return
        try:
            held = None if piece == Piece.LOST else self.held(operand)
        except (KeyError, Refusal):  # a record may name a value that does not reach it
            held = None
        if held is None or offset in variable.lost:
            variable.lost.add(offset)
            for key in [key for key in variable.pieces if key[0] == offset]:
                del variable.pieces[key]
        elif piece == Piece.VALUE:
            self._assign(variable, offset, held)
        elif (
            isinstance(held, Pointer)
            and held.origin
            and held.origin.memory is Memory.PRIVATE
            and not self.thread_calls.counts
        ):
            variable.pieces[offset, nbytes or size_of(variable.type), 0] = held.origin.start

    def _assign(self, variable: _Variable, offset: int, held: Held) -> None:
        for value in numbers_in(held):
            if not isinstance(value, Value):
                return
            key = offset, value.type, held.space if isinstance(held, Pointer) else 0
            if key not in variable.pieces:
                variable.pieces[key] = self.values.variable(value.type)
            variable.pieces[key].set(value)
            offset += value.type.size


def _from_bits(core: Any, bits: int, dtype: ir.DType) -> Any:
    return core.numbers(core.bytes_of(ir.u64.wrap(bits), ir.u64).data, dtype)[0, 0].item()
