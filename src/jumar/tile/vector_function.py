"""A `T.SimdVF` or `T.SimtVF` block: one instruction of the vector pipe, whose meaning is the block's body."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from jumar import ir
from jumar.chips import Pipe
from jumar.ir import Location, Value, ValueType
from jumar.isa.footprint import Access, Place, Use
from jumar.isa.machine import Machine, Unit
from jumar.isa.records import Instruction, NotSimulated, Trait
from jumar.tile import tir
from jumar.tile.importer import Handler, Importer
from jumar.tile.storage import Extent, Origin, Variables, declare_variables
from jumar.tile.tir import Node

_SHORT_LOOP = 4096
"""A loop of no more iterations need not look out for Ctrl-C."""


class VectorImporter(Importer):
    """Imports the body of a `T.SimdVF`. It runs inside an instruction's meaning, so handlers may use `m`."""

    region = "T.SimdVF"
    traits = Trait.LATE_STORES

    def __init__(self, m: Machine, origin: Origin, operations: Mapping[str, Handler]) -> None:
        super().__init__(origin, operations)
        self.m = m

    def run(self, body: Node) -> None:
        self.statement(body)

    def call(self, function: Callable[..., Any], *args: Any, result: ValueType | None = None) -> Any:
        self.m.locate(ir.current_location())
        return function(self.m, *args)

    def place_in(self, base: Place, typed: Node, index: Value, extent: Extent) -> Place:
        self.m.locate(replace(ir.current_location(), note=f"buffer {extent.name}"))
        return super().place_in(base, typed, index, extent)

    def read(self, place: Place, node: Node) -> Value:
        self.m.touch(Access(place, Use.READ, tir.bytes_of(node), align=place.dtype.size, name=str(node.buffer.name)))
        self.m.spend(1, Unit.LOAD)
        return place.load(tir.type_of(node))

    def write(self, place: Place, value: Value, node: Node) -> None:
        self.m.touch(Access(place, Use.WRITE, value.type.size, align=place.dtype.size, name=str(node.buffer.name)))
        self.m.spend(1, Unit.STORE)
        place.store(value)

    def iteration(self, loop: Node) -> None:
        if tir.kind(loop) == "While" or tir.kind(loop.extent) != "IntImm" or int(loop.extent) > _SHORT_LOOP:
            self.m.poll()
        super().iteration(loop)


@dataclass(frozen=True)
class Body:
    """A block's statements, and how to import them."""

    identity: int
    traits: Trait
    node: Node = field(compare=False, repr=False)
    location: Location = field(compare=False, repr=False)
    captured: tuple[tuple[int, bool], ...] = field(compare=False, repr=False)
    """The key of each captured variable, and whether it is a `local.var`."""
    make_importer: Callable[[Machine], VectorImporter] = field(compare=False, repr=False)


@dataclass(frozen=True, eq=False)
class VectorFunction(Instruction):
    body: Body
    captures: tuple[Value | Place, ...]
    pipe = Pipe.V
    runs_user_code = True

    @property
    def traits(self) -> Trait:
        return self.body.traits | Trait.REGISTER_ACCESSES

    def meaning(self, m: Machine) -> None:
        importer = self.body.make_importer(m)
        for (key, is_variable), value in zip(self.body.captured, self.captures, strict=True):
            importer.values[key] = _copy_of(value) if is_variable else value
        with ir.at(self.body.location):
            importer.run(self.body.node)


def _copy_of(value: Any) -> Variables:
    variables = declare_variables(value.type, 1, "")
    variables.ref.set(value)
    return variables


def issue_vector_function(
    outer: Importer, node: Node, cls: type[VectorImporter], operations: Mapping[str, Handler]
) -> None:
    """Issue `node` with what it uses of the scalar unit's values, which it gets by value."""
    captured, captures = [], []
    for variable in tir.free_variables(node):
        value = outer.values.get(tir.key(variable))
        if isinstance(value, Variables) and value.length > 1:
            raise NotSimulated(f"the local array {variable.name} cannot be used inside {cls.region}")
        if value is not None:
            captured.append((tir.key(variable), isinstance(value, Variables)))
            captures.append(value.ref.get() if isinstance(value, Variables) else value)
    body = Body(
        tir.key(node),
        cls.traits,
        node,
        ir.current_location(),
        tuple(captured),
        lambda m: cls(m, outer.origin, operations),
    )
    outer.call(_issue, body, tuple(captures))


def _issue(m: Machine, body: Body, captures: tuple[Value | Place, ...]) -> None:
    m.issue(VectorFunction(body, captures))
