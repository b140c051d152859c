"""What the language itself needs beside the vendor's calls: its checks, the chip's constants, and verbatim code."""

from __future__ import annotations

import re
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from jumar import ir
from jumar.chips import BLOCK_BYTES, MESSAGE_BYTES
from jumar.ir import DType, Ref, Value
from jumar.isa.machine import Machine
from jumar.isa.operands import INT, Operand, Several, Static
from jumar.isa.records import A2_A3, Arguments, Context, NotSimulated, Refusal, api
from jumar.isa.signatures import Verbatim

_ANYWHERE: dict[str, Any] = {"inline": True, "runs_in": Context.ANY}


@dataclass(frozen=True)
class MemberwiseStruct(ir.StructType):
    """A vendor's struct with no constructor for its fields: those that differ from their defaults are assigned."""


class Property(Enum):
    """A constant of the vendor's headers."""

    DEFAULT_C0_SIZE = auto()
    ONE_BLK_SIZE = auto()
    TOTAL_L0C_SIZE = auto()
    TOTAL_L1_SIZE = auto()
    TOTAL_UB_SIZE = auto()

    @property
    def cpp(self) -> str:
        return f"AscendC::{self.name}"


@api("property", Verbatim("{prop}"), {"prop": Static(Property)}, result=ir.i32, pure=True, inline=True)
def PROPERTY(m: Machine, prop: Property) -> Value:
    sizes = m.chip.memory_bytes
    values = {
        Property.DEFAULT_C0_SIZE: BLOCK_BYTES,
        Property.ONE_BLK_SIZE: BLOCK_BYTES,
        Property.TOTAL_L0C_SIZE: sizes["L0C"],
        # The vendor's total leaves out the end of L1, where a mixed kernel keeps its messages.
        Property.TOTAL_L1_SIZE: sizes["L1"] - (MESSAGE_BYTES if m.chip.arch in A2_A3 else 0),
        Property.TOTAL_UB_SIZE: sizes["UB"],
    }
    return ir.const(values[prop], ir.i32)


@api("field check", None, {"field": Static(str), "value": INT, "dtype": Static(DType)}, inline=True)
def FITS_FIELD(m: Machine, field: str, value: Value, dtype: DType) -> None:
    name = field.replace("{", "{{").replace("}", "}}")
    m.in_range(name, value, dtype.min, dtype.max, hint=f"the field is {dtype}, and the card would drop the high bits")


@api("constant check", None, {"message": Static(str)}, inline=True)
def REFUSE(m: Machine, message: str) -> None:
    """For what tracing lets pass, as pyasc's does."""
    raise Refusal(message)


@api("array index", None, {"index": INT, "length": INT}, inline=True)
def IN_ARRAY(m: Machine, index: Value, length: Value) -> None:
    m.require((index >= 0) & (index < length), "out-of-bounds", "index {} is outside an array of {}", index, length)


@api("variable access", None, {"offset": INT, "nbytes": INT, "size": INT}, **_ANYWHERE)
def IN_OBJECT(m: Machine, offset: Value, nbytes: Value, size: Value) -> None:
    inside = (offset >= 0) & (nbytes >= 0) & (nbytes <= size) & (offset <= size - nbytes)
    message = "this line reaches bytes {} to {} of a variable that has {}"
    m.require(inside, "out-of-bounds", message, offset, offset + nbytes, size, hint="check the index")


@api("conversion check", None, {"what": Static(str), "wide": INT, "kept": INT, "bits": Static(int)}, **_ANYWHERE)
def CUT(m: Machine, what: str, wide: Value, kept: Value, bits: int) -> None:
    """C++ has narrowed an integer to `bits`. A negative number whose bits all fit is taken as meant."""
    if m.is_checking:
        fits = (wide >= -(1 << bits - 1)) & (wide < 1 << bits)
        message = f"{what} is {{}}, which is cut to {{}} on its way into {bits} bits"
        m.advise(fits, "invalid-argument", message, wide, kept, hint="split the work, or use a form with a wider type")


@api("automatic tensor", None, {"nbytes": INT, "allocated": INT}, inline=True)
def FITS_BUFFER(m: Machine, nbytes: Value, allocated: Value) -> None:
    message = "this LocalTensorAuto now needs {} bytes, but its buffer has the {} that it first asked for"
    m.require(nbytes <= allocated, "capacity", message, nbytes, allocated, hint="give it its largest size every time")


@dataclass(frozen=True)
class _Anything(Operand):
    def accepts(self, arg: Any) -> bool:
        return isinstance(arg, Value | Ref | int | float)

    def describe(self) -> str:
        return "a number, an address or an object"


def _verbatim(args: Arguments) -> str:
    def placeholder(match: re.Match[str]) -> str:
        return f"{{args.{int(match[1])}}}" if int(match[1]) < len(args["args"]) else match[0]

    code = args["code"].replace("{", "{{").replace("}", "}}")
    return re.sub(r"\$([0-9]+)", placeholder, code) + "\n" if code else ""


@api("inline", Verbatim(_verbatim), {"code": Static(str), "args": Several(_Anything())})
def INLINE(m: Machine, code: str, args: tuple[Any, ...]) -> None:
    raise NotSimulated("asc.inline holds Ascend C, which runs only by way of the kernel's source")
