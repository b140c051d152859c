"""The operands of built-ins, and how one is declared."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from jumar import ir
from jumar.chips import Arch
from jumar.ir import DType, Extent, Memory, Number, Value
from jumar.isa.footprint import Place, bytes_of
from jumar.isa.machine import Machine
from jumar.isa.operands import Operand, Scalar
from jumar.isa.records import Api, NotSimulated
from jumar.isa.signatures import Signature, Verbatim, builtin
from jumar.isa.vector.casts import RoundMode

U8, U16, U32, U64 = map(Scalar, (ir.u8, ir.u16, ir.u32, ir.u64))
I16, I32, I64, BOOL = map(Scalar, (ir.i16, ir.i32, ir.i64, ir.bool_))
ROUNDINGS = {
    "": RoundMode.CAST_NONE,
    "r": RoundMode.CAST_RINT,
    "f": RoundMode.CAST_FLOOR,
    "c": RoundMode.CAST_CEIL,
    "a": RoundMode.CAST_ROUND,
    "z": RoundMode.CAST_TRUNC,
    "o": RoundMode.CAST_ODD,
}
"""By the letter that ends the name of a conversion."""
QUALIFIERS = {
    "__ubuf__": Memory.UB,
    "__cbuf__": Memory.L1,
    "__ca__": Memory.L0A,
    "__cb__": Memory.L0B,
    "__cc__": Memory.L0C,
    "__biasbuf__": Memory.BT,
    "__fbuf__": Memory.FB,
    "__ssbuf__": Memory.SSBUF,
}
"""What C++ writes before a pointer into each local memory."""


def short_name(dtype: DType) -> str:
    """As it stands in the name of a built-in, such as `s8` or `bf16`."""
    return "bf16" if dtype is ir.bf16 else f"{'f' if dtype.is_float else 's' if dtype.is_signed else 'u'}{dtype.bits}"


def field_of(word: Value, first: int, bits: int = 1) -> Value:
    """Of a register's word."""
    return word >> first & (1 << bits) - 1


class RawPointer(NamedTuple):
    """A pointer argument. `address` is an int64, and `extent` the buffer that it points into, if that is known."""

    memory: Memory
    dtype: DType
    address: Value
    extent: Extent | None = None
    bounds: tuple[Value, Value] | None = None
    """The buffer's start and end, where those are only known at run time."""

    @property
    def label(self) -> str:
        return self.extent.name if self.extent else ""

    @property
    def type(self) -> ir.Pointer:
        return ir.Pointer(self.dtype)

    @property
    def place(self) -> Place:
        extent = self.extent
        if self.bounds:
            return Place(self.memory, self.dtype, self.address, self.bounds[1], self.bounds[0])
        if extent is None or extent.start is None or extent.nbytes is None:
            return Place(self.memory, self.dtype, self.address)
        start, end = (ir.const(bound, ir.i64) for bound in (extent.start, extent.start + extent.nbytes))
        return Place(self.memory, self.dtype, self.address, end, start)

    def at(self, nbytes: Number) -> RawPointer:
        return self._replace(address=self.address + nbytes)

    def plus(self, elements: Number) -> RawPointer:
        return self.at(bytes_of(self.dtype, elements))

    def as_type(self, dtype: DType) -> RawPointer:
        return self._replace(dtype=dtype)


@dataclass(frozen=True)
class PointerTo(Operand):
    """A `RawPointer` into one of these memories, which the body gets as a `Place`.

    `dtype` is its C type. With None, C++ has an overload for each element type.
    """

    memories: tuple[Memory, ...]
    dtype: DType | None = None

    def accepts(self, arg: Any) -> bool:
        return isinstance(arg, RawPointer)

    def describe(self) -> str:
        return "a pointer into " + " or ".join(memory.name for memory in self.memories)

    def prepare(self, arg: RawPointer, others: Mapping[str, Any]) -> RawPointer:
        return arg._replace(dtype=self.dtype or arg.dtype, address=ir.coerce(arg.address, ir.i64))

    def problem(self, arg: RawPointer) -> str | None:
        return None if arg.memory in self.memories else f"points into {arg.memory.name}, but must be {self.describe()}"

    def for_body(self, arg: RawPointer, m: Machine) -> Place:
        return arg.place


def pointer(*memories: Memory, dtype: DType | None = None) -> PointerTo:
    return PointerTo(memories, dtype)


@dataclass(frozen=True)
class Constant(Scalar):
    """A C parameter that selects what is compiled, so the body gets it as a Python number."""

    def for_body(self, arg: Value, m: Machine) -> Any:
        if not isinstance(arg, ir.Const):
            raise NotSimulated("this call has a mode that is only simulated when it is a constant")
        return arg.value


@dataclass(frozen=True)
class Folded(Scalar):
    """One that the body gets as a Python number if it is a constant, so that less is compiled."""

    def for_body(self, arg: Value, m: Machine) -> Any:
        return arg.value if isinstance(arg, ir.Const) else super().for_body(arg, m)


@dataclass(frozen=True)
class Ignored(Scalar):
    """A parameter that changes no result. It may be left out."""

    def for_body(self, arg: Value, m: Machine) -> Any:
        return None


@dataclass(frozen=True)
class Off(Ignored):
    """The switch of a feature that is not simulated. It may be left out."""

    def problem(self, arg: Value) -> str | None:
        return None if isinstance(arg, ir.Const) and not arg.value else "is only simulated when it is 0"

    def can_drop(self, arg: Value | None) -> bool:
        return arg is None or self.problem(arg) is None


@dataclass(frozen=True, eq=False)
class Tag(Operand):
    """One of the compiler's named constants, such as `PART_ODD`. The body gets what `meanings` has for that name."""

    meanings: Mapping[str, Any]

    def accepts(self, arg: Any) -> bool:
        return isinstance(arg, str)

    def describe(self) -> str:
        return "one of " + ", ".join(self.meanings)

    def problem(self, arg: str) -> str | None:
        return None if arg in self.meanings else f"is {arg}, but must be {self.describe()}"

    def for_body(self, arg: str, m: Machine) -> Any:
        return self.meanings[arg]


def built_in(
    signature: Signature | str, operands: Mapping[str, Operand], **options: Any
) -> Callable[[Callable[..., Any]], Api]:
    """Make a record of the decorated body, which takes what is `Ignored` as `**ignored`. By default it is the 950's."""
    spelling = builtin(signature) if isinstance(signature, str) else signature
    defaults = {name: 0 for name, operand in operands.items() if isinstance(operand, Ignored)}
    options = {"chips": (Arch.A950,), **options, "defaults": defaults | options.get("defaults", {})}
    return lambda body: Api(spelling.name, spelling, operands, body, **options)


def unspelt(
    name: str, operands: Mapping[str, Operand], text: Any = None, **options: Any
) -> Callable[[Callable[..., Any]], Api]:
    """The same for what is no call of the vendor's. The emitter writes it as `text`, and with none leaves it out."""
    return lambda body: Api(name, text and Verbatim(text), operands, body, **{"chips": (Arch.A950,), **options})
