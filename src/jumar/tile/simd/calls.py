"""One `tl.simd.*` call, as its binding sees it: typed operands, and the register that it merges into."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from jumar.ir import DType, Memory, Value
from jumar.isa.footprint import Place
from jumar.isa.records import Refusal
from jumar.isa.simd.arithmetic import broadcast
from jumar.isa.simd.registers import PREDICATE, REGISTER_BYTES, register_of
from jumar.tile import tir
from jumar.tile.storage import Slot
from jumar.tile.tir import Node

if TYPE_CHECKING:
    from jumar.tile.importer import Handler
    from jumar.tile.vector_function import VectorImporter

T = TypeVar("T")

PREFIX = "tl.simd."


class Call:
    """A call that writes a register in place has that register's address first; `operands` leaves it out."""

    def __init__(self, importer: VectorImporter, node: Node) -> None:
        self.importer = importer
        self.node = node
        self.name = tir.operation(node).removeprefix(PREFIX)
        self.operands = list(node.args)
        self.destination: Slot | None = None
        self._typed = node
        if self.operands and _is_register_address(self.operands[0]):
            address = self.operands.pop(0)
            self.destination = importer.expr(address)
            self._typed = address.args[0]

    @property
    def dtype(self) -> DType:
        """Of the result's lanes."""
        return tir.dtype_of(self._typed)

    @property
    def flags(self) -> list[str]:
        return [str(operand.value) for operand in self.operands if tir.kind(operand) == "StringImm"]

    def accumulator(self) -> Value:
        if self.destination is None:
            raise Refusal(f"{self.name} needs a register from T.simd.alloc_var or T.simd.alloc_local to write")
        return self.destination.get(register_of(self.dtype))

    def old(self) -> Value | None:
        """What inactive lanes keep; None if they become zero."""
        return self.accumulator() if "MODE_MERGING" in self.flags else None

    def dtype_of(self, position: int) -> DType:
        return tir.dtype_of(self.operands[position])

    def value(self, position: int) -> Any:
        return self.importer.expr(self.operands[position])

    def register(self, position: int) -> Value:
        value = self.value(position)
        if not (isinstance(value, Value) and value.type.size == REGISTER_BYTES):
            raise Refusal(f"{self.name} takes a register of 256 bytes here, not {self.operands[position].dtype}")
        return value.view(register_of(self.dtype_of(position)))

    def like(self, position: int, first: Value) -> Value:
        """A register that must have the dtype of the first."""
        register = self.register(position)
        if register.type != first.type:
            raise Refusal(f"{self.name} takes registers of one dtype, not {first.dtype} and {register.dtype}")
        return register

    def predicate(self, position: int) -> Value:
        if str(self.operands[position].dtype) != "boolx256":
            raise Refusal(f"{self.name} takes a predicate here, not {self.operands[position].dtype}")
        return self.value(position).view(PREDICATE)

    def scalar(self, position: int) -> Value:
        if tir.lanes_of(self.operands[position]) > 1:
            raise Refusal(f"{self.name} takes a scalar here, not {self.operands[position].dtype}")
        return self.value(position)

    def broadcast(self, position: int, dtype: DType) -> Value:
        return broadcast(self.scalar(position), self.dtype_of(position), dtype)

    def place(self, position: int) -> Place:
        place = self.value(position)
        if not (isinstance(place, Place) and place.memory is Memory.UB):
            raise Refusal(f"{self.name} reaches only UB", "copy the data to a T.alloc_shared buffer first")
        return place

    def constant(self, position: int) -> Any:
        if tir.kind(self.operands[position]) not in ("IntImm", "StringImm"):
            raise Refusal(f"{self.name} takes a constant here, not {self.operands[position]}")
        return self.operands[position].value

    def choice(self, position: int, choices: Mapping[Any, T]) -> T:
        chosen = self.constant(position)
        if chosen not in choices:
            raise Refusal(f"{self.name} does not have {chosen}; it has {', '.join(map(str, choices))}")
        return choices[chosen]

    def run(self, instruction: Callable[..., Any], *operands: Any, **options: Any) -> Any:
        return self.importer.call(partial(instruction, **options), *operands)


Binding = Callable[[Call], Any]


def _is_register_address(node: Node) -> bool:
    is_address = tir.is_call(node, tir.ACCESS_PTR, "tirx.address_of")
    return is_address and tir.bytes_of(node.args[0]) == REGISTER_BYTES


def _handle(binding: Binding, importer: VectorImporter, node: Node) -> Any:
    call = Call(importer, node)
    result = binding(call)
    if call.destination is not None:
        call.destination.set(result)
        return None
    return result.view(tir.type_of(node)) if isinstance(result, Value) else result


def handlers(bindings: Mapping[str, Binding]) -> dict[str, Handler]:
    return {name: partial(_handle, binding) for name, binding in bindings.items()}
