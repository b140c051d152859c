"""The IR value that stands for each LLVM value. An aggregate or a vector is a tuple of its parts."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from jumar import ir
from jumar.cpp.importer.arithmetic import dtype_of
from jumar.cpp.importer.memory import Pointer
from jumar.cpp.llvm.model import Scalar, Type, parts_of
from jumar.ir import Value, Var, nodes
from jumar.isa.records import Refusal

Held = Any
"""A `Value`, a `Pointer`, a tuple of them, or what a call of a record gave."""


def numbers_in(held: Held) -> Iterator[Value]:
    if isinstance(held, tuple):
        for part in held:
            yield from numbers_in(part)
    else:
        yield held.address if isinstance(held, Pointer) else held


def dtypes_in(type_: Type) -> Iterator[ir.DType]:
    if isinstance(type_, Scalar):
        yield dtype_of(type_)
    else:
        for _, part in parts_of(type_):
            yield from dtypes_in(part)


def assembled(type_: Type, numbers: Iterator[Value]) -> Held:
    if not isinstance(type_, Scalar):
        return tuple(assembled(part, numbers) for _, part in parts_of(type_))
    return next(numbers) if type_.space is None else Pointer(next(numbers), type_.space)


@dataclass(eq=False)
class _Definition:
    held: Held
    block: ir.Block
    position: int
    declarations: ir.Block
    """Of the kernel, or of the vector function that it is in."""
    variables: dict[Value, Var] | None = None


class Values:
    """In LLVM a value is visible in every block that its own dominates, and in our IR only in the blocks inside its
    own. One that is used elsewhere passes through a variable."""

    def __init__(self) -> None:
        self.declarations: ir.Block = []
        """Of those variables. They go before the function's code."""
        self._kernel_declarations = self.declarations
        self._definitions: dict[str, _Definition] = {}
        self._open: set[int] = set()
        self._escaped: list[_Definition] = []

    @contextmanager
    def inside(self, block: ir.Block) -> Iterator[None]:
        self._open.add(id(block))
        with ir.into(block):
            yield
        self._open.remove(id(block))

    @contextmanager
    def vector_function(self, declarations: ir.Block) -> Iterator[None]:
        """Its variables are its own."""
        self.declarations = declarations
        yield
        self.declarations = self._kernel_declarations

    def variable(self, type_: ir.Type) -> Var:
        with ir.into(self.declarations):
            return ir.declare(type_)

    def define(self, name: str, held: Held) -> None:
        block = ir.current_block()
        self._definitions[name] = _Definition(held, block, len(block), self.declarations)

    def is_own(self, name: str) -> bool:
        """Whether it was defined in this vector function, or like this code outside any."""
        return self._definitions[name].declarations is self.declarations

    def __getitem__(self, name: str) -> Held:
        definition = self._definitions[name]
        if id(definition.block) in self._open:
            return definition.held
        if (
            definition.declarations is not self.declarations
            and definition.declarations is not self._kernel_declarations
        ):
            message = "this line uses a variable that a vector function has changed, and that change ends with it"
            raise Refusal(message, "give the function a variable of its own, and pass results through UB")
        if definition.variables is None:
            definition.variables = {}
            self._escaped.append(definition)
        with ir.into(definition.declarations):
            for value in numbers_in(definition.held):
                if isinstance(value, Value) and not isinstance(value, ir.Const) and value not in definition.variables:
                    definition.variables[value] = ir.declare(value.type)
        return self._reloaded(definition.held, definition.variables)

    def _reloaded(self, held: Held, variables: dict[Value, Var]) -> Held:
        if isinstance(held, tuple):
            return tuple(self._reloaded(part, variables) for part in held)
        if isinstance(held, Pointer):
            return replace(held, address=self._reloaded(held.address, variables))
        if not isinstance(held, Value) or isinstance(held, ir.Const):
            return held
        return variables[held].get()

    def finish(self) -> None:
        """Store each value that escaped, just after its definition."""
        stores: dict[int, tuple[ir.Block, dict[int, ir.Block]]] = {}
        for definition in self._escaped:
            at = stores.setdefault(id(definition.block), (definition.block, {}))[1].setdefault(definition.position, [])
            at += (nodes.Assign(variable, value) for value, variable in (definition.variables or {}).items())
        for block, inserted in stores.values():
            merged = inserted.get(0, [])
            for position, node in enumerate(block, 1):
                merged += (node, *inserted.get(position, ()))
            block[:] = merged
