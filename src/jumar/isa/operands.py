"""The kinds of operand that a call takes.

`accepts` picks among overloads by shape alone, as C++ would. `problem` holds what the chip demands, and is only
asked when the kernel is launched or emitted. An argument is an IR value, a reference or a Python constant.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from jumar import ir
from jumar.ir import ArrayType, DType, Field, Memory, Pointer, Ref, StructType, Value
from jumar.isa.footprint import Place
from jumar.isa.tensor.types import GlobalTensorType, LocalTensorType, TensorType, place_of, positions_in

if TYPE_CHECKING:
    from jumar.isa.machine import Machine


class Operand:
    def accepts(self, arg: Any) -> bool:
        raise NotImplementedError

    def describe(self) -> str:
        raise NotImplementedError

    def prepare(self, arg: Any, others: Mapping[str, Any]) -> Any:
        """The argument as the IR keeps it."""
        return arg

    def problem(self, arg: Any) -> str | None:
        return None

    def for_body(self, arg: Any, m: Machine) -> Any:
        """The argument as the record's body gets it."""
        return arg


def _is_number(arg: Any) -> bool:
    return isinstance(arg.type, DType) if isinstance(arg, Value) else isinstance(arg, int | float)


@dataclass(frozen=True)
class Scalar(Operand):
    """A number. `dtype` is its C type, the name of the tensor whose dtype it has, or None for any.

    An integer reaches the body as an int64 that has not been cut to its C type, so that the body's range check sees
    what the user wrote.
    """

    dtype: DType | str | None = None

    def _is_index(self) -> bool:
        return isinstance(self.dtype, DType) and self.dtype.is_integer

    def accepts(self, arg: Any) -> bool:
        if isinstance(self.dtype, str) and ADDRESS.accepts(arg):
            return True  # an address that goes into a table
        is_float = isinstance(arg, float) or (isinstance(arg, Value) and _is_number(arg) and arg.dtype.is_float)
        return _is_number(arg) and not (is_float and self._is_index())

    def describe(self) -> str:
        return "an integer" if self._is_index() else "a number"

    def prepare(self, arg: Any, others: Mapping[str, Any]) -> Value:
        if self.dtype is None or self._is_index():
            return ir.as_value(arg)
        return ir.coerce(arg, others[self.dtype].type.dtype if isinstance(self.dtype, str) else self.dtype)

    def for_body(self, arg: Value, m: Machine) -> Value:
        return arg.to(ir.i64) if self._is_index() else arg


@dataclass(frozen=True)
class Static(Operand):
    """A Python constant of this class, such as an enum member: a template argument in C++."""

    cls: Any

    def accepts(self, arg: Any) -> bool:
        return isinstance(arg, self.cls) and not (self.cls is DType and arg.is_void())

    def describe(self) -> str:
        if self.cls is DType:
            return "a dtype such as asc.float32"
        return f"a constant {getattr(self.cls, '__name__', self.cls)}"


@dataclass(frozen=True)
class Tensor(Operand):
    """A local or a global tensor, which the body gets as a `Place`. `memories` are those that the chip allows."""

    cls: type[TensorType] = TensorType
    memories: tuple[Memory, ...] = ()

    def accepts(self, arg: Any) -> bool:
        return isinstance(arg, Ref) and isinstance(arg.type, self.cls)

    def describe(self) -> str:
        return {LocalTensorType: "a LocalTensor", GlobalTensorType: "a GlobalTensor"}.get(self.cls, "a tensor")

    def problem(self, arg: Ref) -> str | None:
        if arg.type.dtype is None:
            return "was never bound to memory"
        if self.memories and arg.type.memory not in self.memories:
            allowed = "/".join(position.name for memory in self.memories for position in positions_in(memory))
            return f"is at {arg.type.position.name}, but must be at {allowed}"
        return None

    def for_body(self, arg: Ref, m: Machine) -> Place | Ref:
        return place_of(arg, with_owner=m.is_checking)


@dataclass(frozen=True)
class TensorObject(Tensor):
    """A tensor that the body gets as a reference, to read or change the tensor itself."""

    def for_body(self, arg: Ref, m: Machine) -> Ref:
        return arg


@dataclass(frozen=True)
class Address(Operand):
    """A `GlobalAddress`."""

    def accepts(self, arg: Any) -> bool:
        return isinstance(arg, Value) and isinstance(arg.type, Pointer)

    def describe(self) -> str:
        return "a GlobalAddress"


@dataclass(frozen=True)
class Struct(Operand):
    """A parameter struct or an object, which the body gets as a `Ref`.

    `type` is the struct, its name where it has template arguments, or a subclass of `StructType`.
    """

    type: StructType | str | Any

    def accepts(self, arg: Any) -> bool:
        if not (isinstance(arg, Ref) and isinstance(arg.type, StructType)):
            return False
        if isinstance(self.type, StructType | str):
            return bool(arg.type.name == getattr(self.type, "name", self.type))
        return isinstance(arg.type, self.type)

    def describe(self) -> str:
        if isinstance(self.type, type):
            return f"a {getattr(self.type, 'title', self.type.__name__.removesuffix('Type'))}"
        return f"a {getattr(self.type, 'name', self.type)}"


@dataclass(frozen=True)
class Several(Operand):
    """A list or an `asc.array`, which the body gets as a tuple, and C++ as an array."""

    item: Operand

    def accepts(self, arg: Any) -> bool:
        if isinstance(arg, Ref):
            return isinstance(arg.type, ArrayType) and isinstance(self.item, Scalar)
        return isinstance(arg, list | tuple) and all(map(self.item.accepts, arg))

    def describe(self) -> str:
        return f"a list, each item {self.item.describe()}"

    def prepare(self, arg: Any, others: Mapping[str, Any]) -> Any:
        return arg if isinstance(arg, Ref) else tuple(self.item.prepare(item, others) for item in arg)

    def problem(self, arg: Any) -> str | None:
        return None if isinstance(arg, Ref) else next(filter(None, map(self.item.problem, arg)), None)

    def for_body(self, arg: Any, m: Machine) -> tuple[Any, ...]:
        items = [arg[index] for index in range(arg.type.length)] if isinstance(arg, Ref) else arg
        return tuple(self.item.for_body(item, m) for item in items)


def vendor_struct(name: str, *fields: Field) -> StructType:
    """One of Ascend C's parameter structs, with the fields in its constructor's order."""
    return StructType(name, fields, f"AscendC::{name}")


def local(*memories: Memory) -> Tensor:
    return Tensor(LocalTensorType, memories)


UB = local(Memory.UB)
GM = Tensor(GlobalTensorType)
TENSOR_OBJECT = TensorObject()
UB_OBJECT = TensorObject(LocalTensorType, (Memory.UB,))
GM_OBJECT = TensorObject(GlobalTensorType)
ADDRESS = Address()
INT = Scalar(ir.i32)
UINT64 = Scalar(ir.u64)
FLAG = Static(bool)
