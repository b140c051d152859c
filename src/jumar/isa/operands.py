"""The kinds of operand that a call takes.

`accepts` picks among overloads by shape alone, as C++ would. `problem` holds what the chip demands, and is only
asked when the kernel is launched or emitted. An argument is an IR value, a reference or a Python constant.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from operator import and_
from typing import Any

from jumar import ir
from jumar.chips import Chip
from jumar.ir import ArrayType, DType, Field, Memory, Pointer, Ref, StructType, Value
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine
from jumar.isa.tensor.types import (
    MEMORY_OF,
    GlobalTensorType,
    LocalTensorType,
    TensorType,
    TPosition,
    local_tensor,
    memory_at,
    place_of,
    positions_in,
)


class Operand:
    def accepts(self, arg: Any) -> bool:
        raise NotImplementedError

    def describe(self) -> str:
        raise NotImplementedError

    @property
    def label(self) -> str:
        """A word for what it takes, which tells overloads apart in a record's id."""
        return type(self).__name__.strip("_")

    def prepare(self, arg: Any, others: Mapping[str, Any]) -> Any:
        """The argument as the IR keeps it."""
        return arg

    def problem(self, arg: Any) -> str | None:
        return None

    def can_drop(self, arg: Any) -> bool:
        """Whether the call would do the same if this argument were left out."""
        return False

    def for_body(self, arg: Any, m: Machine) -> Any:
        """The argument as the record's body gets it."""
        return arg

    def is_open(self, arg: Any) -> bool:
        """Whether the body needs something of it as a constant, which this argument only has at run time."""
        return False

    def possibilities(self, arg: Any, chip: Chip) -> Iterator[tuple[Value, Any]]:
        """Of an open argument: each condition, and the argument that stands for it under that condition."""
        raise NotImplementedError

    def reject(self, m: Machine, name: str, arg: Any) -> None:
        """Fault, since an open argument is none of its possibilities."""
        raise NotImplementedError


def _is_number(arg: Any) -> bool:
    return isinstance(arg.type, DType) if isinstance(arg, Value) else isinstance(arg, int | float)


@dataclass(frozen=True)
class Scalar(Operand):
    """A number. `dtype` is its C type, the name of the tensor whose dtype it has, or None for any.

    An integer reaches the body as an int64 that has not been cut to its C type, so that the body's range check sees
    what the user wrote.
    """

    dtype: DType | str | None = None

    @property
    def label(self) -> str:
        return self.dtype.name if isinstance(self.dtype, DType) else "number"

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

    @property
    def label(self) -> str:
        return str(getattr(self.cls, "__name__", "constant"))

    def accepts(self, arg: Any) -> bool:
        return isinstance(arg, self.cls) and not (self.cls is DType and arg.is_void())

    def describe(self) -> str:
        if self.cls is DType:
            return "a dtype such as asc.float32"
        return f"a constant {getattr(self.cls, '__name__', self.cls)}"

    def prepare(self, arg: Any, others: Mapping[str, Any]) -> Any:
        if isinstance(arg, Value | Ref):
            raise TypeError(f"a run-time value was given for {self.describe()}")
        return arg


@dataclass(frozen=True)
class Choice(Static):
    """An enum's member or a bool that C++ passes at run time. The body always gets a constant.

    A constant argument is folded. For any other, the call switches over the members.
    """

    @property
    def members(self) -> dict[int, Any]:
        return {0: False, 1: True} if self.cls is bool else {member.value: member for member in self.cls}

    def accepts(self, arg: Any) -> bool:
        return super().accepts(arg) or (isinstance(arg, Value) and _is_number(arg) and not arg.dtype.is_float)

    def describe(self) -> str:
        return f"a {self.cls.__name__}"

    def prepare(self, arg: Any, others: Mapping[str, Any]) -> Any:
        if isinstance(arg, Value) and self.cls is bool:
            arg = arg.to(ir.bool_)
        return self.members.get(arg.value, arg) if isinstance(arg, ir.Const) else arg

    def is_open(self, arg: Any) -> bool:
        return isinstance(arg, Value)

    def possibilities(self, arg: Value, chip: Chip) -> Iterator[tuple[Value, Any]]:
        return ((arg.to(ir.i64) == number, member) for number, member in self.members.items())

    def reject(self, m: Machine, name: str, arg: Value) -> None:
        m.require(False, "invalid-argument", f"{name} is {{}}, which is no {self.cls.__name__}", arg)


@dataclass(frozen=True)
class Tensor(Operand):
    """A local or a global tensor, which the body gets as a `Place`. `memories` are those that the chip allows."""

    cls: type[TensorType] = TensorType
    memories: tuple[Memory, ...] = ()

    @property
    def label(self) -> str:
        return "|".join(memory.name for memory in self.memories) or self.cls.__name__.removesuffix("Type")

    def accepts(self, arg: Any) -> bool:
        return isinstance(arg, Ref) and isinstance(arg.type, self.cls)

    def describe(self) -> str:
        return {LocalTensorType: "a LocalTensor", GlobalTensorType: "a GlobalTensor"}.get(self.cls, "a tensor")

    def problem(self, arg: Ref) -> str | None:
        if arg.type.dtype is None:
            return "was never bound to memory"
        if self.memories and arg.type.memory not in self.memories:
            return f"is at {arg.type.position.name}, but must be at {self._allowed}"
        return None

    @property
    def _allowed(self) -> str:
        return "/".join(position.name for memory in self.memories for position in positions_in(memory))

    def is_open(self, arg: Ref) -> bool:
        return isinstance(arg.type, LocalTensorType) and arg.type.is_open

    def possibilities(self, arg: Ref, chip: Chip) -> Iterator[tuple[Value, Ref]]:
        for memory in self.memories or dict.fromkeys(MEMORY_OF.values()):
            if memory.name in chip.memory_bytes:
                here = sum(1 << position for position in TPosition if memory_at(chip, position) is memory)
                there = Ref(local_tensor(arg.type.dtype, positions_in(memory)[0]), arg.root, arg.path, arg.root_type)
                yield (here >> ir.minimum(arg.position.to(ir.u32), TPosition.MAX) & 1) != 0, there

    def reject(self, m: Machine, name: str, arg: Ref) -> None:
        subject, position = f"{{operand:{name}}}", ir.minimum(arg.position.to(ir.u32), TPosition.MAX)
        message, hint = f"{subject} is a tensor that was never bound to memory", "take it from a queue or a TBuf first"
        m.require(position != TPosition.MAX, "invalid-argument", message, hint=hint)
        names, allowed = "|".join(TPosition.__members__), self._allowed or "a position of this chip"
        m.require(False, "invalid-argument", f"{subject} is at {{:|{names}}}, but must be at {allowed}", position)

    def for_body(self, arg: Ref, m: Machine) -> Place | Ref:
        return place_of(arg, with_owner=m.is_checking)


@dataclass(frozen=True)
class ByteTensor(Tensor):
    """One that C++ declares to hold `uint8_t`, which tells two overloads apart."""


@dataclass(frozen=True)
class TensorObject(Tensor):
    """A tensor that the body gets as a reference, to read or change the tensor itself."""

    def for_body(self, arg: Ref, m: Machine) -> Ref:
        return arg


@dataclass(frozen=True)
class NewTensor(TensorObject):
    """A tensor that the call gives its memory to, so that its position before does not matter."""

    def is_open(self, arg: Ref) -> bool:
        return False


@dataclass(frozen=True)
class Address(Operand):
    """A `GlobalAddress`. `dtype` is what C++ declares it to point to, or None if that is `void` or any type."""

    dtype: DType | None = None

    def accepts(self, arg: Any) -> bool:
        return isinstance(arg, Value) and isinstance(arg.type, Pointer)

    def describe(self) -> str:
        return "a GlobalAddress"


@dataclass(frozen=True)
class TypedAddress(Address):
    """One whose element type matters to the call."""


@dataclass(frozen=True)
class StructTemplate:
    """A vendor's struct with one template parameter, a dtype."""

    name: str
    of: Callable[[DType], StructType]


@dataclass(frozen=True)
class Struct(Operand):
    """A parameter struct or an object, which the body gets as a `Ref`.

    `type` is the struct or its template. For an object, it is the name or the subclass of `StructType` that it has.
    """

    type: StructType | StructTemplate | str | Any

    @property
    def label(self) -> str:
        return self.describe().removeprefix("a ")

    def accepts(self, arg: Any) -> bool:
        if not (isinstance(arg, Ref) and isinstance(arg.type, StructType)):
            return False
        if isinstance(self.type, StructType | StructTemplate | str):
            return bool(arg.type.name == getattr(self.type, "name", self.type))
        return isinstance(arg.type, self.type)

    def describe(self) -> str:
        if isinstance(self.type, type):
            return f"a {getattr(self.type, 'title', self.type.__name__.removesuffix('Type'))}"
        return f"a {getattr(self.type, 'name', self.type)}"


@dataclass(frozen=True)
class StructVariants(Struct):
    """A vendor's struct template whose instances have different fields. `type` is its name."""

    variants: tuple[StructType, ...] = ()


@dataclass(frozen=True)
class Several(Operand):
    """A list or an `asc.array`, which the body gets as a tuple, and C++ as an array."""

    item: Operand
    length: int = 0
    """Of the C array, where that is fixed."""
    used: str = ""
    """The template operand that gives the C array's length, which is then at most `length`."""

    @property
    def label(self) -> str:
        return f"{self.item.label}[]"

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

    def is_open(self, arg: Any) -> bool:
        return isinstance(arg, tuple) and any(map(self.item.is_open, arg))

    def possibilities(self, arg: tuple[Any, ...], chip: Chip) -> Iterator[tuple[Value, Any]]:
        """The open items must all turn out alike."""
        open_items = [item for item in arg if self.item.is_open(item)]
        for cases in zip(*(self.item.possibilities(item, chip) for item in open_items), strict=True):
            settled = {item: case[1] for item, case in zip(open_items, cases, strict=True)}
            yield reduce(and_, (case[0] for case in cases)), tuple(settled.get(item, item) for item in arg)

    def reject(self, m: Machine, name: str, arg: tuple[Any, ...]) -> None:
        m.require(False, "invalid-argument", f"the items of {name} are not all where this call takes them")


@dataclass(frozen=True)
class Counted(Several):
    """A list of which the call uses as many items as the operand `count` says, and at most `most`."""

    count: str = ""
    most: int = 0


@dataclass(frozen=True)
class Filled(Several):
    """An array that the call fills, which the body gets as a reference."""

    def for_body(self, arg: Any, m: Machine) -> Any:
        return arg


def vendor_struct(name: str, *fields: Field) -> StructType:
    """One of Ascend C's parameter structs, with the fields in its constructor's order."""
    return StructType(name, fields, f"AscendC::{name}")


def local(*memories: Memory) -> Tensor:
    return Tensor(LocalTensorType, memories)


UB = local(Memory.UB)
GM = Tensor(GlobalTensorType)
TENSOR_OBJECT = TensorObject()
UB_OBJECT = TensorObject(LocalTensorType, (Memory.UB,))
NEW_TENSOR = NewTensor(LocalTensorType)
GM_OBJECT = TensorObject(GlobalTensorType)
ADDRESS = Address()
INT = Scalar(ir.i32)
INT64 = Scalar(ir.i64)
UINT8 = Scalar(ir.u8)
UINT16 = Scalar(ir.u16)
UINT32 = Scalar(ir.u32)
UINT64 = Scalar(ir.u64)
FLAG = Static(bool)
