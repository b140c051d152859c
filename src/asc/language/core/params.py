"""The base of the vendor's parameter structs."""

from __future__ import annotations

import inspect
from collections.abc import Mapping, Sequence
from enum import Enum
from typing import Any, ClassVar

from asc.language.core.dispatch import bind, match_keyword
from asc.language.core.ir_value import CLASSES, Object, describe, unwrap, wrap
from asc.language.core.tracing import require_kernel
from jumar import ir
from jumar.isa.scalar.language import FITS_FIELD


def field_value(owner: str, name: str, type_: ir.Type, given: Any) -> Any:
    """`given` as an initialiser of a field. An integer that the field would cut is reported when the kernel runs."""
    value = unwrap(given)
    if isinstance(value, Enum):
        value = value.value
    if isinstance(type_, ir.ArrayType):
        if isinstance(value, ir.Ref) and isinstance(value.type, ir.ArrayType):
            value = tuple(value[index] for index in range(value.type.length))
        if not isinstance(value, tuple) or len(value) > type_.length:
            raise TypeError(f"{owner}: '{name}' must be a list of at most {type_.length}, not {describe(given)}")
        return tuple(field_value(owner, name, type_.element, item) for item in value)
    if isinstance(type_, ir.StructType):
        if not (isinstance(value, ir.Ref) and getattr(value.type, "name", None) == type_.name):
            raise TypeError(f"{owner}: '{name}' must be a {type_.name}, not {describe(given)}")
        return value
    if not isinstance(value, ir.Value | int | float):
        raise TypeError(f"{owner}: '{name}' must be a number, not {describe(given)}")
    if isinstance(type_, ir.DType) and type_.is_integer:
        if isinstance(value, float) and not value.is_integer():
            raise TypeError(f"{owner}: '{name}' must be an integer, not {value}")
        if _may_be_cut(value, type_):
            FITS_FIELD(f"{owner}.{name}", value if isinstance(value, ir.Value) else int(value), type_)
    return value


def _may_be_cut(value: ir.Value | int | float, dtype: ir.DType) -> bool:
    if isinstance(value, ir.Value):
        return isinstance(value.type, ir.DType) and value.dtype.is_integer and dtype.bits < value.dtype.bits
    return dtype.bits < 64 and not dtype.min <= value <= dtype.max


class _FieldSignature:
    """Shows a struct's fields to `help` and `inspect.signature`, and costs nothing until they ask."""

    def __get__(self, instance: Params | None, cls: type[Params]) -> inspect.Signature | None:
        _, *own = inspect.signature(cls.__init__).parameters.values()
        if not any(parameter.kind is parameter.VAR_POSITIONAL for parameter in own):
            return None
        leading = [parameter for parameter in own if parameter.kind is parameter.POSITIONAL_OR_KEYWORD]
        keywords = [parameter for parameter in own if parameter.kind is parameter.KEYWORD_ONLY]
        return inspect.Signature([*leading, *map(_parameter, cls._fields()), *keywords])


def _parameter(member: ir.Field) -> inspect.Parameter:
    default = bool(member.default) if member.type is ir.bool_ else member.default
    shown = default if isinstance(member.type, ir.DType) else None
    return inspect.Parameter(member.name, inspect.Parameter.POSITIONAL_OR_KEYWORD, default=shown)


class Params(Object):
    """A parameter struct. Its constructor takes the fields in order, or in the order of `order=(...)`.

    One whose type depends on its arguments leaves `struct=` out, and calls `declare` from its own constructor. It
    overrides `_fields` too.
    """

    __signature__ = _FieldSignature()
    _struct: ClassVar[ir.StructType]
    _order: ClassVar[Sequence[str]] = ()

    def __init_subclass__(cls, struct: ir.StructType | None = None, order: Sequence[str] = ()) -> None:
        if struct is not None:
            cls._struct = struct
            cls._order = (*order, *(member.name for member in struct.fields if member.name not in order))
            CLASSES.setdefault(struct.name, cls)

    @classmethod
    def _fields(cls) -> Sequence[ir.Field]:
        """In the constructor's order."""
        return [cls._struct.member(name) for name in cls._order]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self.declare(self._struct, self.bind(self._order, args, kwargs))

    def bind(self, names: Sequence[str], args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> dict[str, Any]:
        try:
            return bind(names, args, kwargs)
        except TypeError as error:
            raise TypeError(f"{type(self).__name__}({', '.join(names)}): {error}") from None

    def declare(self, struct: ir.StructType, given: Mapping[str, Any]) -> None:
        """Make the variable. A field that is left out, or is None, has its default."""
        owner = type(self).__name__
        require_kernel(owner)
        fields = {
            name: field_value(owner, name, struct.member(name).type, value)
            for name, value in given.items()
            if value is not None
        }
        self.ref = ir.declare(struct, fields)

    def _part(self, name: str) -> tuple[str, ir.Ref]:
        names = [member.name for member in self.ref.type.fields]
        found = match_keyword(name, names)
        if found not in names:
            raise AttributeError(f"{type(self).__name__} has no field '{name}'; its fields are {', '.join(names)}")
        return found, self.ref.part(found)

    def __getattr__(self, name: str) -> Any:
        if name == "ref" or name.startswith("_"):
            raise AttributeError(name)
        return part_value(self._part(name)[1])

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "ref" or name.startswith("_"):
            object.__setattr__(self, name, value)
        else:
            found, part = self._part(name)
            set_part(part, field_value(type(self).__name__, found, part.type, value))


def part_value(part: ir.Ref) -> Any:
    """A field as the user gets it."""
    if isinstance(part.type, ir.ArrayType):
        return CLASSES["array"].from_ref(part)
    return wrap(part) if isinstance(part.type, ir.StructType) else part.get()


def set_part(part: ir.Ref, value: Any) -> None:
    if isinstance(part.type, ir.ArrayType):
        for index in range(part.type.length):
            set_part(part.part(index), value[index] if index < len(value) else 0)
    else:
        part.set(value)
