"""Where C++ meets the records. Each overload in our headers ends in one call of an undefined function:

    jumar_call("the record's id", the overload's number, words...)

A word is one scalar. A tensor or a struct goes as its fields, and a template argument as a constant. What the call
gives or changes comes back through `jumar::result<T>(call, index)`. Both sides of this agreement are here: for each
kind of operand, the words that C++ writes and how the importer reads them.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import astuple, dataclass, fields, is_dataclass, replace
from enum import Enum
from functools import cache
from typing import Any, Protocol

from jumar import ir
from jumar.ascendc.structs import member_name
from jumar.cpp import objects
from jumar.cpp.spaces import QUALIFIERS
from jumar.ir import ArrayType, DType, Ref, StructType, Value
from jumar.isa import operands
from jumar.isa.builtins import operands as builtins
from jumar.isa.enums import cpp_enum, renumbered
from jumar.isa.records import NotSimulated
from jumar.isa.tensor.types import GlobalTensorType, LocalTensorType, TensorType, TPosition, global_tensor, local_tensor
from jumar.library.collectives import client
from jumar.library.matmul.registration import MOST_MATMULS

DTYPES = tuple(ir.DTYPES.values())
"""A dtype crosses as its index here. One that is none of them is -1."""


class Words(Protocol):
    """The words of one call, as the importer hands them out in order."""

    def number(self, dtype: DType, name: str = "") -> Value:
        """`name` is what a finding calls it, if it was cut to fit."""

    def pointer(self) -> tuple[Any, ...]:
        """An address, and as much as is known of its buffer: the last fields of a `RawPointer`."""

    def register(self) -> Value:
        """The bytes of one of the 950's registers."""

    def constant(self) -> int: ...

    def string(self) -> str: ...

    def object(self) -> Ref:
        """Two words: the object's type and its handle."""

    def copy_into(self, array: Ref) -> None:
        """Two words: a pointer, and how many elements to load from it."""


def read_dtype(words: Words) -> DType:
    code = words.constant()
    if not 0 <= code < len(DTYPES):
        raise NotSimulated("this call was given an element type that the chip does not have")
    return DTYPES[code]


@cache
def parameter_type(name: str) -> DType:
    """Stands for a template's type parameter, where the headers need a type that depends on one."""
    return DType(name, "float", 32, name)


def leaves(type_: ir.Type, path: str) -> Iterator[tuple[str, ir.Type]]:
    """The C++ expression and the type of each scalar in the object at `path`."""
    if isinstance(type_, StructType):
        for member in type_.fields:
            inner = f"jumar_{member.name}" if isinstance(type_, TensorType) else member_name(member)
            yield from leaves(member.type, f"{path}.{inner}")
    elif isinstance(type_, ArrayType):
        for index in range(type_.length):
            yield from leaves(type_.element, f"{path}[{index}]")
    else:
        yield path, type_


def values_in(thing: Ref | Value) -> Iterator[Value]:
    """What `leaves` names, of a result or of an argument after the call."""
    if isinstance(thing, Value):
        yield thing
    elif isinstance(thing.type, StructType | ArrayType):
        type_: Any = thing.type
        for key in range(type_.length) if isinstance(type_, ArrayType) else (member.name for member in type_.fields):
            is_known = key == "position" and isinstance(type_, LocalTensorType) and not type_.is_open
            yield from [ir.const(type_.position, ir.i32)] if is_known else values_in(thing.part(key))
    else:
        yield thing.get()


def _as_ours(given: Any, enum: type[Enum] | None) -> Any:
    """A member that only C++ has becomes -1, which the record refuses."""
    if not (enum and (numbers := renumbered(enum))):
        return given
    ours: Value = ir.const(-1, given.dtype)
    for in_cpp, number in numbers.items():
        ours = ir.select(given == in_cpp, number, ours)
    return ours


def _read_fields(words: Words, type_: ir.Type, name: str) -> Any:
    if isinstance(type_, StructType):
        owner = "" if type_.opaque else f"{type_.name}::"
        return tuple(
            _as_ours(_read_fields(words, f.type, owner and owner + member_name(f)), f.enum) for f in type_.fields
        )
    if isinstance(type_, ArrayType):
        return tuple(_read_fields(words, type_.element, name) for _ in range(type_.length))
    return ir.coerce(words.number(ir.u64), type_) if isinstance(type_, ir.Pointer) else words.number(type_, name)  # type: ignore[arg-type]


def _word(path: str, type_: ir.Type) -> str:
    """A type that depends on a template's argument may be one of the small classes, which hold only bits."""
    if type_ is ir.i64:  # C++ may declare it narrower and unsigned
        return f"static_cast<int64_t>({path})"
    return f"jumar::word({path})" if isinstance(type_, DType) and type_ not in DTYPES else path


@dataclass(frozen=True)
class Crossing:
    """How one operand crosses, in one overload. `element` is the name of its type parameter, if it has one."""

    name: str
    operand: Any
    element: str = ""

    @property
    def cpp_type(self) -> str:
        raise NotImplementedError

    def declaration(self, name: str, is_changed: bool) -> str:
        return f"{self.cpp_type} {name}"

    def words(self, path: str) -> list[str]:
        return [path]

    def read(self, words: Words, earlier: dict[str, Any]) -> Any:
        raise NotImplementedError

    def sample(self) -> Any:
        """Stands for the argument, where the headers ask what type of result it gives."""
        return None

    def state(self) -> ir.Type | None:
        """What comes back, if the call changes the argument."""
        return None

    @property
    def template(self) -> list[str]:
        """The template parameters that C++ deduces from the argument."""
        return [f"typename {self.element}"] if self.element else []

    @property
    def _dtype_word(self) -> list[str]:
        return [f"jumar::code<{self.element}>"] if self.element else []


class Number(Crossing):
    @property
    def cpp_type(self) -> str:
        dtype = self.operand.dtype
        return f"jumar::Same<T_{dtype}>" if isinstance(dtype, str) else self.element or dtype.cpp

    def words(self, path: str) -> list[str]:
        return [path] if isinstance(self.operand.dtype, DType) else [*self._dtype_word, f"jumar::word({path})"]

    def read(self, words: Words, earlier: dict[str, Any]) -> Value:
        dtype = read_dtype(words) if self.element else self.operand.dtype
        # A tensor's element is narrowed on purpose all the time, unlike a count or a stride.
        is_data = not isinstance(self.operand.dtype, DType)
        return words.number(
            earlier[dtype].type.dtype if isinstance(dtype, str) else dtype, "" if is_data else self.name
        )

    def sample(self) -> Value:
        return Value(parameter_type(self.element) if self.element else ir.i32)


class ElementType(Crossing):
    """A dtype that is a template argument by itself."""

    def words(self, path: str) -> list[str]:
        return self._dtype_word

    def read(self, words: Words, earlier: dict[str, Any]) -> DType:
        return read_dtype(words)

    def sample(self) -> DType:
        return parameter_type(self.element)


class Constant(Crossing):
    """An enum, a bool, an int or a string."""

    @property
    def cpp_type(self) -> str:
        cls = self.operand.cls
        return {bool: "bool", int: "int64_t", str: "const char*"}.get(cls) or cpp_enum(cls).name

    def words(self, path: str) -> list[str]:
        return [path if self.operand.cls is str else f"static_cast<int64_t>({path})"]

    def read(self, words: Words, earlier: dict[str, Any]) -> Any:
        cls = self.operand.cls
        if cls is str:
            return words.string()
        if isinstance(self.operand, operands.Choice):
            return words.number(ir.i64)
        try:
            return cls(number := words.constant())
        except ValueError:
            raise NotSimulated(f"{self.name} is {number}, which is no {cls.__name__} that Jumar has") from None

    def sample(self) -> Any:
        return next(iter(self.operand.cls)) if issubclass(self.operand.cls, Enum) else self.operand.cls()


class Config(Crossing):
    """A constant struct that is a template argument, which the record takes as a dataclass."""

    def words(self, path: str) -> list[str]:
        return [f"static_cast<int64_t>({path}.{member.name})" for member in fields(self.operand.cls)]

    def read(self, words: Words, earlier: dict[str, Any]) -> Any:
        return self.operand.cls(*(type(usual)(words.constant()) for usual in astuple(self.operand.cls())))


class Address(Crossing):
    @property
    def cpp_type(self) -> str:
        return f"const {self.element}*" if self.element else "const volatile void*"

    def words(self, path: str) -> list[str]:
        return [*self._dtype_word, path]

    def read(self, words: Words, earlier: dict[str, Any]) -> Value:
        dtype = read_dtype(words) if self.element else self.operand.dtype or ir.u8
        return ir.coerce(words.number(ir.u64), ir.Pointer(dtype))

    def sample(self) -> Value:
        return Value(ir.Pointer(parameter_type(self.element or "uint8_t")))


class Fields(Crossing):
    """A struct, which crosses by value."""

    def type_with(self, dtype: DType | None) -> StructType:
        declared = self.operand.type
        return declared.of(dtype) if self.element else declared

    def state(self) -> StructType:
        return self.type_with(parameter_type(self.element))

    @property
    def cpp_type(self) -> str:
        return self.state().cpp

    def declaration(self, name: str, is_changed: bool) -> str:
        return f"{'' if is_changed else 'const '}{self.cpp_type}& {name}"

    def words(self, path: str) -> list[str]:
        return [*self._dtype_word, *(_word(*leaf) for leaf in leaves(self.state(), path))]

    def read(self, words: Words, earlier: dict[str, Any]) -> Ref:
        type_ = self.type_with(read_dtype(words) if self.element else None)
        return ir.declare(type_, _read_fields(words, type_, self.name))

    def sample(self) -> Ref:
        return ir.Var(self.state())


class GlobalTensor(Fields):
    def type_with(self, dtype: DType | None) -> StructType:
        return global_tensor(dtype)


class LocalTensor(Fields):
    def type_with(self, dtype: DType | None) -> StructType:
        return local_tensor(dtype, None)

    def read(self, words: Words, earlier: dict[str, Any]) -> Ref:
        """Its position is part of its type wherever that is known."""
        dtype = read_dtype(words)
        given = _read_fields(words, self.type_with(dtype), self.name)
        position = given[-1].value if isinstance(given[-1], ir.Const) else -1
        is_known = position in range(TPosition.MAX) and not isinstance(self.operand, operands.NewTensor)
        return ir.declare(local_tensor(dtype, TPosition(position) if is_known else None), given)


class ByteTensor(LocalTensor):
    @property
    def template(self) -> list[str]:
        return []


class RawPointer(Crossing):
    """A built-in's pointer into one memory."""

    @property
    def cpp_type(self) -> str:
        (memory,) = self.operand.memories
        qualifier = next((word for word, each in QUALIFIERS.items() if each is memory), "")
        return f"const {qualifier} {self.element or 'void'}*"

    def words(self, path: str) -> list[str]:
        return [*self._dtype_word, path]

    def read(self, words: Words, earlier: dict[str, Any]) -> builtins.RawPointer:
        dtype = read_dtype(words) if self.element else self.operand.dtype
        return builtins.RawPointer(self.operand.memories[0], dtype, *words.pointer())

    def sample(self) -> builtins.RawPointer:
        return builtins.RawPointer(self.operand.memories[0], parameter_type(self.element), Value(ir.i64))


class Object(Crossing):
    """A queue, a Matmul or the like. Its state stays on our side, out of reach of a wild pointer."""

    @property
    def kind(self) -> objects.Kind:
        return objects.kinds_of(self.operand)[0]

    @property
    def cpp_type(self) -> str:
        return self.kind.parameter.replace("#", self.name)

    @property
    def template(self) -> list[str]:
        return [parameter.replace("#", self.name) for parameter in self.kind.template]

    def declaration(self, name: str, is_changed: bool) -> str:
        return f"const {self.cpp_type}& {name}"

    def words(self, path: str) -> list[str]:
        return [f"{path}.jumar_type()", f"{path}.jumar_handle"]

    def read(self, words: Words, earlier: dict[str, Any]) -> Ref:
        return words.object()

    def sample(self) -> Ref:
        return ir.Var(self.kind.sample)


@dataclass(frozen=True)
class Objects(Crossing):
    """A list of objects, which are as many parameters, each of a type of its own."""

    count: int = 1

    def _names(self, stem: str) -> list[str]:
        return [f"{stem}{index}" for index in range(self.count)]

    @property
    def template(self) -> list[str]:
        return self._names(f"typename {self.name.title()}")

    def declaration(self, name: str, is_changed: bool) -> str:
        return ", ".join(f"const {self.name.title()}{index}& {name}{index}" for index in range(self.count))

    def words(self, path: str) -> list[str]:
        return [word for name in self._names(path) for word in Object(name, self.operand.item).words(name)]

    def read(self, words: Words, earlier: dict[str, Any]) -> tuple[Ref, ...]:
        return tuple(words.object() for _ in range(self.count))


class Untyped(Crossing):
    """A `void*`. What it points to is copied, since it may lie on the stack or in global memory."""

    @property
    def cpp_type(self) -> str:
        return "const void*"


class HcclTiling(Untyped):
    def words(self, path: str) -> list[str]:
        pointer = path.strip("(*)")
        return [pointer, f"jumar::hccl_tiling_bytes({pointer})"]

    def read(self, words: Words, earlier: dict[str, Any]) -> Ref:
        tiling = ir.declare(client.COPIED_TILING)
        words.copy_into(tiling.part("head").part("reserved"))
        return tiling


class RankTable(Untyped):
    def words(self, path: str) -> list[str]:
        return [path, "GetRankDim()"]

    def read(self, words: Words, earlier: dict[str, Any]) -> Ref:
        table = ir.declare(ArrayType(ir.u64, client.MAX_COPIED_RANKS))
        words.copy_into(table)
        return table


class Slices(Crossing):
    """An array that the call fills. `Hccl::Iterate` passes one of its own, which is long enough."""

    def state(self) -> ArrayType:
        return ArrayType(ir.u16, client.MAX_COPIED_SLICES)

    def declaration(self, name: str, is_changed: bool) -> str:
        return f"uint16_t (&{name})[{self.state().length}]"

    def words(self, path: str) -> list[str]:
        return []

    def read(self, words: Words, earlier: dict[str, Any]) -> Ref:
        return ir.declare(self.state())


@dataclass(frozen=True)
class Array(Crossing):
    """A C array of a fixed length."""

    item: Any = None

    @property
    def cpp_type(self) -> str:
        return self.item.cpp_type

    def declaration(self, name: str, is_changed: bool) -> str:
        return f"const {self.cpp_type} {name}[]"

    def words(self, path: str) -> list[str]:
        used = self.operand.used
        indices = (f"{index} < {used}_ ? {index} : 0" if used else index for index in range(self.operand.length))
        return [word for index in indices for word in self.item.words(f"{path}[{index}]")]

    def read(self, words: Words, earlier: dict[str, Any]) -> tuple[Any, ...]:
        return tuple(self.item.read(words, earlier) for _ in range(self.operand.length))

    def sample(self) -> tuple[Any, ...]:
        return (self.item.sample(),)


class CountedArray(Array):
    """A C array whose length is another argument. Its first item stands in for those past its end."""

    def words(self, path: str) -> list[str]:
        count, indices = f"{self.operand.count}_", range(self.operand.most)
        return [word for index in indices for word in self.item.words(f"{path}[{index} < {count} ? {index} : 0]")]

    def read(self, words: Words, earlier: dict[str, Any]) -> tuple[Any, ...]:
        return tuple(self.item.read(words, earlier) for _ in range(self.operand.most))


class FilledArray(Array):
    """A C array of numbers that the call may change."""

    def declaration(self, name: str, is_changed: bool) -> str:
        return f"{self.cpp_type} {name}[]"

    def state(self) -> ArrayType:
        return ArrayType(self.operand.item.dtype, self.operand.length)

    def read(self, words: Words, earlier: dict[str, Any]) -> Any:
        return ir.declare(self.state(), super().read(words, earlier))


def crossings_of(name: str, operand: operands.Operand) -> list[Crossing]:
    """One for each C++ type that the operand can have, and none if the headers cannot declare it."""
    element = f"T_{name}"
    match operand:
        case operands.Scalar():
            return [Number(name, operand, "" if operand.dtype else element)]
        case operands.Static() if is_dataclass(operand.cls) and operand.cls is not DType:
            return [Config(name, operand)]
        case operands.Static():
            return [ElementType(name, operand, element) if operand.cls is DType else Constant(name, operand)]
        case operands.ByteTensor():
            return [ByteTensor(name, operand, "uint8_t")]
        case operands.Tensor():
            kinds = ((LocalTensorType, LocalTensor), (GlobalTensorType, GlobalTensor))
            return [crossing(name, operand, element) for cls, crossing in kinds if issubclass(cls, operand.cls)]
        case builtins.PointerTo():
            each_memory = (replace(operand, memories=(memory,)) for memory in operand.memories)
            return [RawPointer(name, each, "" if operand.dtype else element) for each in each_memory]
        case operands.Address():
            return [Address(name, operand, element if isinstance(operand, operands.TypedAddress) else "")]
        case operands.StructVariants():
            return [Fields(name, operands.Struct(variant)) for variant in operand.variants]
        case operands.Struct() if objects.kinds_of(operand):
            return [Object(name, operand)]
        case operands.Struct() if isinstance(operand.type, StructType | operands.StructTemplate):
            return [Fields(name, operand, "" if isinstance(operand.type, StructType) else element)]
        case client.WholeTiling():
            return [HcclTiling(name, operand)]
        case client.RankTable():
            return [RankTable(name, operand)]
        case client.SliceArray():
            return [Slices(name, operand)]
        case operands.Several(item=operands.Struct() as item) if objects.kinds_of(item):
            return [Objects(name, operand, count=count + 1) for count in range(MOST_MATMULS)]
        case operands.Counted():
            return [CountedArray(name, operand, item.element, item) for item in crossings_of(name, operand.item)]
        case operands.Filled():
            return [FilledArray(name, operand, "", item) for item in crossings_of(name, operand.item)]
        case operands.Several() if operand.length:
            return [Array(name, operand, item.element, item) for item in crossings_of(name, operand.item)]
    return []
