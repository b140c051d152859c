"""One `tl.simd.*` call, as its binding sees it: typed operands, and the register that it merges into."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeVar

from jumar import ir
from jumar.ir import DType, Memory, Value
from jumar.isa.builtins.functions import CONVERT, is_coded
from jumar.isa.builtins.operands import PointerTo, RawPointer, Tag
from jumar.isa.operands import Operand, Scalar
from jumar.isa.records import Api, Refusal
from jumar.isa.simd.builtins.table import Predicate, Vector
from jumar.isa.simd.registers import PREDICATE, REGISTER_BYTES, register_of
from jumar.tile import tir
from jumar.tile.importer import Handler, Importer
from jumar.tile.storage import Slot
from jumar.tile.tir import Node

T = TypeVar("T")

PREFIX = "tl.simd."


class Call:
    """A call that writes a register in place has that register's address first; `operands` leaves it out."""

    def __init__(self, importer: Importer, node: Node) -> None:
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

    @property
    def mode(self) -> str:
        return "MODE_MERGING" if "MODE_MERGING" in self.flags else "MODE_ZEROING"

    def dst(self, is_read: bool = False) -> Value:
        """What the written register holds, as far as the instruction can tell."""
        if not (is_read or self.mode == "MODE_MERGING"):
            return ir.const(0, register_of(self.dtype))
        if self.destination is None:
            raise Refusal(f"{self.name} needs a register from T.simd.alloc_var or T.simd.alloc_local to write")
        return self.destination.get(register_of(self.dtype))

    def dtype_of(self, position: int) -> DType:
        return tir.dtype_of(self.operands[position])

    def value(self, position: int) -> Any:
        return self.importer.expr(self.operands[position])

    def register(self, position: int) -> Value:
        value = self.value(position)
        if not (isinstance(value, Value) and value.type.size == REGISTER_BYTES):
            raise Refusal(f"{self.name} takes a register of 256 bytes here, not {self.operands[position].dtype}")
        return value.view(register_of(self.dtype_of(position)))

    def predicate(self, position: int) -> Value:
        if str(self.operands[position].dtype) != "boolx256":
            raise Refusal(f"{self.name} takes a predicate here, not {self.operands[position].dtype}")
        return self.value(position).view(PREDICATE)

    def scalar(self, position: int) -> Value:
        if tir.lanes_of(self.operands[position]) > 1:
            raise Refusal(f"{self.name} takes a scalar here, not {self.operands[position].dtype}")
        return self.value(position)

    def element(self, position: int, dtype: DType) -> Value:
        """A scalar for every lane, converted as C++ converts an argument."""
        value, source = self.scalar(position), self.dtype_of(position)
        if source is not dtype:
            is_plain = not (dtype.is_float or is_coded(source))
            value = value.to(dtype) if is_plain else CONVERT(value, source, dtype, saturate=False)
        return value.view(ir.u8) * 0x11 if dtype.bits == 4 else value.view(register_of(dtype).dtype)

    def pointer(self, position: int) -> RawPointer:
        pointer = self.value(position)
        if not (isinstance(pointer, RawPointer) and pointer.memory is Memory.UB):
            raise Refusal(f"{self.name} reaches only UB", "copy the data to a T.alloc_shared buffer first")
        return pointer

    def constant(self, position: int) -> Any:
        if tir.kind(self.operands[position]) not in ("IntImm", "StringImm"):
            raise Refusal(f"{self.name} takes a constant here, not {self.operands[position]}")
        return self.operands[position].value

    def choice(self, position: int, choices: Mapping[Any, T]) -> T:
        chosen = self.constant(position)
        if chosen not in choices:
            raise Refusal(f"{self.name} does not have {chosen}; it has {', '.join(map(str, choices))}")
        return choices[chosen]

    def in_order(self, record: Api, **given: Any) -> Any:
        """Call a record. Apart from `given`, `dst` and `mode`, its operands are this call's in the same order."""
        if "dst" in record.operands and "dst" not in given:
            given["dst"] = self.dst()
        if "mode" in record.operands:
            given["mode"] = self.mode
        rest = [(name, operand) for name, operand in record.operands.items() if name not in given]
        for position, (name, operand) in enumerate(rest[: len(self.operands)]):
            given[name] = self._argument(position, operand)
        return record(**given)

    def _argument(self, position: int, operand: Operand) -> Any:
        match operand:
            case Predicate():
                return self.predicate(position)
            case Vector():
                return self.register(position)
            case PointerTo():
                return self.pointer(position)
            case Tag():
                return self.choice(position, {name: name for name in operand.meanings})
            case Scalar(dtype=str(like)):
                return self.element(position, self.dtype if like == "dst" else self.dtype_of(0))
        return self.scalar(position)


Binding = Callable[[Call], Any]


def _is_register_address(node: Node) -> bool:
    is_address = tir.is_call(node, tir.ACCESS_PTR, "tirx.address_of")
    return is_address and tir.bytes_of(node.args[0]) == REGISTER_BYTES


def _handle(binding: Binding, importer: Importer, node: Node) -> Any:
    call = Call(importer, node)
    result = binding(call)
    if isinstance(result, ir.Var):
        return [result.first, result.second]
    if call.destination is not None:
        call.destination.set(result)
        return None
    return result.view(tir.type_of(node)) if isinstance(result, Value) else result


def handlers(bindings: Mapping[str, Binding]) -> dict[str, Handler]:
    return {name: partial(_handle, binding) for name, binding in bindings.items()}
