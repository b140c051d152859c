"""What a kernel's names hold when it runs: scalars, addresses, and objects that live in a variable."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

import numpy as np

from asc.language.core.constexpr import ConstExpr
from jumar import ir

__all__ = ["GlobalAddress"]

PlainValue = ir.Value
RuntimeBool = ir.Value | bool
RuntimeInt = ir.Value | int
RuntimeFloat = ir.Value | float
RuntimeNumeric = ir.Value | int | float

if TYPE_CHECKING:
    GlobalAddress = ir.Value
else:

    class _Pointers(type):
        def __instancecheck__(cls, instance):
            return isinstance(instance, ir.Value) and isinstance(instance.type, ir.Pointer)

    class GlobalAddress(metaclass=_Pointers):
        """An array argument as the kernel sees it. It has a `dtype`, and `address + n` moves on by n elements."""


class Object:
    """A tensor, a queue or a struct: a Python face for the IR's reference in `ref`."""

    ref: ir.Ref

    @classmethod
    def from_ref(cls, ref: ir.Ref) -> Self:
        made = object.__new__(cls)
        object.__setattr__(made, "ref", ref)
        return made

    def as_operand(self) -> ir.Ref:
        return self.ref


CLASSES: dict[str, type[Object]] = {}
"""The class that stands for each struct of the IR, by the struct's name. Whoever returns one imports its class."""


def ref_of(thing: Any) -> ir.Ref | None:
    if isinstance(thing, ir.Ref | ir.Value | int | float | type):
        return thing if isinstance(thing, ir.Ref) else None
    ref = getattr(thing, "ref", None)
    return ref if isinstance(ref, ir.Ref) else None


def known(value: Any) -> Any:
    """The Python number of a typed constant. Anything else stays as it is."""
    return value.value if isinstance(value, ir.Const) else value


def unwrap(argument: Any) -> Any:
    """An argument as the records take it."""
    argument = ConstExpr.unwrap(argument)
    if isinstance(argument, Object):
        return argument.as_operand()
    if isinstance(argument, np.generic):
        return argument.item()
    if isinstance(argument, int) and not ir.i64.min <= argument <= ir.u64.max:
        raise OverflowError("this constant does not fit 64 bits")
    if isinstance(argument, list | tuple):
        return tuple(map(unwrap, argument))
    ref = ref_of(argument)
    return argument if ref is None else ref


def wrap(result: Any) -> Any:
    """A call's result as the user gets it."""
    if isinstance(result, ir.Ref) and isinstance(result.type, ir.StructType) and result.type.name in CLASSES:
        return CLASSES[result.type.name].from_ref(result)
    return result


def describe(thing: Any) -> str:
    """What something is, in the user's terms."""
    if isinstance(thing, ir.Value):
        return "a GlobalAddress" if isinstance(thing.type, ir.Pointer) else f"a run-time {thing.type}"
    ref = ref_of(thing)
    if ref is not None:
        dtype = getattr(ref.type, "dtype", None)
        return f"a {getattr(ref.type, 'name', 'array')}" + (f" of {dtype}" if dtype else "")
    if isinstance(thing, list | tuple):
        objects = (f", with {describe(item)}" for item in thing if ref_of(item) is not None)
        return f"a list of {len(thing)}{next(objects, '')}"
    if isinstance(thing, type):
        return f"the class {thing.__name__}"
    if thing is None or isinstance(thing, int | float | str | ir.DType):
        return f"{thing!r:.40}"
    return f"a {type(thing).__name__}"
