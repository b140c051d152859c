"""Structs that the host fills and a kernel receives, such as tilings."""

from __future__ import annotations

import ctypes
import inspect
from collections.abc import Mapping
from enum import Enum
from typing import Any, ClassVar, Self

import numpy as np

from asc.language.core.dtype import require_dtype
from asc.language.core.ir_value import Object, describe
from asc.language.core.params import field_value, part_value, set_part
from asc.language.core.tracing import in_kernel
from jumar import ir
from jumar.isa.scalar.language import MemberwiseStruct

_REQUIRED: Any = object()


class BaseField:
    """A member of a `Struct`. `name` is its name in Ascend C."""

    attribute: str
    enum: type[Enum] | None = None

    def __init__(self, type_: ir.Type, default: Any, name: str | None) -> None:
        self.type = type_
        self.default = default
        self.name = name

    def __set_name__(self, owner: type, attribute: str) -> None:
        self.attribute = attribute

    def __get__(self, struct: Struct | None, owner: type) -> Any:
        if struct is None:
            return self
        if struct.ref is None:
            return self.load(struct._bytes_of(self))
        return self.view(struct.ref.part(self.attribute))

    def __set__(self, struct: Struct, value: Any) -> None:
        owner = type(struct).__name__
        if struct.ref is not None:
            set_part(struct.ref.part(self.attribute), field_value(owner, self.attribute, self.type, value))
        elif in_kernel():
            raise TypeError(f"this {owner} is a constant of the host; pass it as an argument to change its fields")
        else:
            self.store(struct._bytes_of(self), value, f"{owner}.{self.attribute}")

    def view(self, part: ir.Ref) -> Any:
        return part_value(part)

    def load(self, memory: memoryview) -> Any:
        raise NotImplementedError

    def store(self, memory: memoryview, value: Any, name: str) -> None:
        raise NotImplementedError


class Field(BaseField):
    """A number, or with `length` an array of numbers. One with no default must be given to the constructor."""

    def __init__(
        self,
        dtype: ir.DType,
        default: Any = _REQUIRED,
        name: str | None = None,
        enum: type[Enum] | str | None = None,
        length: int | None = None,
    ) -> None:
        self.dtype = require_dtype("a field's dtype", dtype)
        if dtype.bits < 8 or dtype is ir.hif8:
            raise TypeError(f"a field cannot be {dtype}; keep its bits in a uint8")
        if length is not None and not (isinstance(length, int | np.integer) and length > 0):
            raise ValueError(f"a field's length must be a positive integer, not {length!r}")
        self.length = length
        self.enum = None if isinstance(enum, str) else enum
        super().__init__(dtype if length is None else ir.ArrayType(dtype, length), default, name)

    def _numbers(self, memory: memoryview) -> np.ndarray:
        if self.dtype.is_float and not hasattr(np, self.dtype.name):
            import ml_dtypes

            return np.frombuffer(memory, getattr(ml_dtypes, self.dtype.name))
        return np.frombuffer(memory, self.dtype.name)

    def load(self, memory: memoryview) -> Any:
        numbers = self._numbers(memory)
        return numbers if self.length else numbers.item()

    def store(self, memory: memoryview, value: Any, name: str) -> None:
        several = self.length and isinstance(value, list | tuple | bytes | np.ndarray)
        items = [self._checked(item, name) for item in (value if several else [value] * (self.length or 1))]
        if len(items) > (self.length or 1):
            raise ValueError(f"{name} holds {self.length} items, not {len(items)}")
        self._numbers(memory)[:] = items + [0] * ((self.length or 1) - len(items))

    def _checked(self, value: Any, name: str) -> int | float:
        number = value.value if isinstance(value, Enum) else value.item() if isinstance(value, np.generic) else value
        if not isinstance(number, int | float if self.dtype.is_float else int):
            raise TypeError(f"{name} is {self.dtype}, so it cannot hold {describe(value)}")
        if not self.dtype.is_float and not self.dtype.min <= number <= self.dtype.max:
            raise OverflowError(f"{name} is {self.dtype}, from {self.dtype.min} to {self.dtype.max}, not {number}")
        return number


class StructField(BaseField):
    """A struct inside another. Reading it gives a view, so `outer.inner.size = 4` changes `outer`."""

    def __init__(self, struct_cls: type[Struct], default: Struct | None = None, name: str | None = None) -> None:
        if not (isinstance(struct_cls, type) and issubclass(struct_cls, Struct) and struct_cls.struct_fields):
            raise TypeError(f"StructField takes a subclass of Struct, not {describe(struct_cls)}")
        self.struct_cls = struct_cls
        super().__init__(struct_cls.ir_type, default, name)

    def view(self, part: ir.Ref) -> Struct:
        return self.struct_cls.from_ref(part)

    def load(self, memory: memoryview) -> Struct:
        return self.struct_cls._over(memory)

    def store(self, memory: memoryview, value: Any, name: str) -> None:
        value = self.struct_cls() if value is None else value
        if not isinstance(value, self.struct_cls):
            raise TypeError(f"{name} must be a {self.struct_cls.__name__}, not {describe(value)}")
        memory[:] = value.pack()[: len(memory)]


class _FieldSignature:
    """Shows a struct's fields to `help` and `inspect.signature`, unless its class has a constructor of its own."""

    def __get__(self, instance: Struct | None, cls: type[Struct]) -> inspect.Signature | None:
        if cls.__init__ is not Struct.__init__ or not cls.struct_fields:
            return None
        defaults = {name: member.default for name, member in cls.struct_fields.items()}
        kind, empty = inspect.Parameter.KEYWORD_ONLY, inspect.Parameter.empty
        return inspect.Signature(
            [
                inspect.Parameter(name, kind, default=empty if given is _REQUIRED else given)
                for name, given in defaults.items()
            ]
        )


class Struct(Object):
    """Subclass it with `Field`s. A kernel gets its own copy of a struct argument, and can also make one.

    `class T(Struct, pack=8, cpp="")`: `cpp` names the type if the vendor's headers already define it.
    """

    __signature__ = _FieldSignature()
    ir_type: ClassVar[ir.StructType]
    struct_fields: ClassVar[Mapping[str, BaseField]] = {}
    ref: Any = None
    _memory: memoryview

    def __init_subclass__(cls, pack: int = 8, cpp: str = "") -> None:
        own = {name: member for name, member in vars(cls).items() if isinstance(member, BaseField)}
        cls.struct_fields = {**cls.struct_fields, **own}
        if not cls.struct_fields:
            raise TypeError(f"struct {cls.__name__} needs at least one Field")
        if taken := [name for name in own if hasattr(Struct, name)]:
            raise TypeError(f"struct {cls.__name__} cannot have a field named '{taken[0]}'; Struct uses that name")
        if shared := [name for name, member in cls.struct_fields.items() if member.attribute != name]:
            raise TypeError(f"'{shared[0]}' of struct {cls.__name__} shares its Field with another name; make one each")
        if pack not in (1, 2, 4, 8, 16):
            raise ValueError(f"pack is 1, 2, 4, 8 or 16, not {pack!r}")
        if own:
            members = (ir.Field(name, f.type, 0, f.name or "", f.enum) for name, f in cls.struct_fields.items())
            cls.ir_type = (MemberwiseStruct if cpp else ir.StructType)(cls.__name__, tuple(members), cpp, pack=pack)

    def __init__(self, **fields: Any) -> None:
        owner = type(self).__name__
        for name in fields:
            self._field(name)
        values = {name: fields.get(name, member.default) for name, member in self.struct_fields.items()}
        if in_kernel():
            self.ref = self._declare({name: value for name, value in values.items() if value is not _REQUIRED})
            return
        if missing := [name for name, value in values.items() if value is _REQUIRED]:
            raise TypeError(f"{owner} needs a value for {', '.join(missing)}")
        self._memory = memoryview(bytearray(self.ir_type.size))
        for name, value in values.items():
            setattr(self, name, value)

    @classmethod
    def _over(cls, memory: memoryview) -> Self:
        made = object.__new__(cls)
        made._memory = memory
        return made

    @classmethod
    def _field(cls, name: str) -> BaseField:
        if name not in cls.struct_fields:
            raise AttributeError(f"{cls.__name__} has no field '{name}'; its fields are {', '.join(cls.struct_fields)}")
        return cls.struct_fields[name]

    @classmethod
    def _declare(cls, values: dict[str, Any]) -> ir.Ref:
        initial = {}
        for name, value in values.items():
            member = cls.struct_fields[name]
            if isinstance(member, StructField) and value is None:
                value = member.struct_cls()
            elif isinstance(member, Field) and member.length and isinstance(value, int | float | np.ndarray):
                value = np.broadcast_to(value, member.length).tolist()
            initial[name] = field_value(cls.__name__, name, member.type, value)
        return ir.declare(cls.ir_type, initial)

    def _bytes_of(self, member: BaseField) -> memoryview:
        offset = self.ir_type.offset_of(member.attribute)
        return self._memory[offset : offset + member.type.size]

    @classmethod
    def offset_of(cls, name: str) -> int:
        """The field's offset in bytes."""
        return cls.ir_type.offset_of(cls._field(name).attribute)

    def as_operand(self) -> ir.Ref:
        if self.ref is None:
            return self._declare({name: getattr(self, name) for name in self.struct_fields})
        return self.ref

    def pack(self) -> bytes:
        """The bytes that the kernel receives."""
        return bytes(self._memory)

    def addressof(self) -> int:
        return ctypes.addressof(ctypes.c_char.from_buffer(self._memory))

    def __setattr__(self, name: str, value: Any) -> None:
        if not name.startswith("_") and not hasattr(type(self), name):
            self._field(name)
        super().__setattr__(name, value)

    def __reduce__(self) -> tuple[Any, ...]:
        return (type(self).from_ref, (self.ref,)) if self.ref is not None else (_unpack, (type(self), self.pack()))

    def __repr__(self) -> str:
        shown = () if self.ref is not None else (f"{name}={getattr(self, name)!r}" for name in self.struct_fields)
        return f"{type(self).__name__}({', '.join(shown)})"


def _unpack(cls: type[Struct], packed: bytes) -> Struct:
    return cls._over(memoryview(bytearray(packed)))
