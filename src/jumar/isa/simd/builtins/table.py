"""The operands of register instructions, and the table that a family of them is declared in."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from jumar import ir
from jumar.chips import Pipe
from jumar.ir import DType, Memory, Number, Value
from jumar.isa.builtins.operands import Tag, built_in, pointer
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine
from jumar.isa.operands import Operand, Static
from jumar.isa.records import Api, Arguments, Context, Refusal
from jumar.isa.signatures import Out, Signature, builtin
from jumar.isa.simd.registers import PREDICATE, REGISTER_BYTES, register_of


@dataclass(frozen=True)
class Vector(Operand):
    """A register. `like` names an earlier operand whose dtype it must have."""

    like: str = ""

    def accepts(self, arg: Any) -> bool:
        return isinstance(arg, Value) and arg.type.size == REGISTER_BYTES

    def describe(self) -> str:
        return f"a register of {REGISTER_BYTES} bytes"

    def problem(self, arg: Any) -> str | None:
        return None if self.accepts(arg) else f"must be {self.describe()}"


@dataclass(frozen=True)
class Predicate(Vector):
    def accepts(self, arg: Any) -> bool:
        return isinstance(arg, Value) and arg.type == PREDICATE

    def describe(self) -> str:
        return "a predicate"


@dataclass(frozen=True)
class Alignment(Predicate):
    def describe(self) -> str:
        return "an alignment register"


@dataclass(frozen=True)
class ElementOf(Static):
    """The dtype of a register operand, which C++ deduces. The register cannot tell it: it holds 4-bit ones as bytes."""

    cls: Any = DType
    register: str = ""


REGISTER, MASK, ALIGN = Vector(), Predicate(), Alignment()
UB = pointer(Memory.UB)
TWO: dict[str, Operand] = {"src0": REGISTER, "src1": Vector("src0")}
TWO_MASKS: dict[str, Operand] = {"src0": MASK, "src1": MASK}
MODE = Tag({"MODE_ZEROING": False, "MODE_MERGING": True, "MODE_UNKNOWN": False})
PART = Tag({"PART_EVEN": 0, "PART_ODD": 1})
HALF = Tag({"LOWER": False, "HIGHER": True})
MASK_WORDS = ("mask_low", "mask_high")
"""Operands that no caller gives. They are the scalar unit's mask register, as it was when the function was issued."""
IN_REGISTERS: dict[str, Any] = {"pipe": Pipe.V, "inline": True, "runs_in": Context.SIMD}

Body = Callable[..., Any]
"""It takes the machine, and the operands in their order."""


class Table(dict[str, Api]):
    """Records by name. An overload that needs a key of its own has a word after its name."""

    def add(self, key: str, body: Body, options: Mapping[str, Any] | None = None, /, **operands: Operand) -> None:
        name, options = key.split()[0], {**IN_REGISTERS, **(options or {})}
        signature = options.pop("signature", builtin(name))
        if written := tuple(each for each in ("dst", "align") if each in operands):
            signature = replace(signature, by_reference=written)
            options["result"] = lambda args: _results(*(args[each].type for each in written))
        if "mode" in operands:
            options["defaults"] = {"mode": "MODE_ZEROING", **options.get("defaults", {})}
        self[key] = built_in(signature, operands, **options)(_positional(name, body, operands))

    def add_pair(
        self, key: str, body: Body, types: Callable[[Arguments], tuple[Any, Any]], **operands: Operand
    ) -> None:
        signature = builtin(key.split()[0], parameters=(Out("first"), Out("second"), *operands))
        self.add(key, body, {"result": lambda args: _results(*types(args)), "signature": signature}, **operands)

    def add_routine(self, name: str, like: Api, body: Body) -> None:
        """A library's own form of an instruction."""
        self.add(name, body, {"signature": Signature(name, namespace="jumar")}, **like.operands)


def element_at(base: Place, index: Number) -> Place:
    """A pointer to 4-bit elements counts pairs of them."""
    return base.as_type(register_of(base.dtype).dtype)[index]


def like_sources(args: Arguments) -> tuple[Any, Any]:
    return args["src0"].type, args["src0"].type


def replacing(function: Callable[..., Value]) -> Body:
    """For an instruction whose result does not depend on what `dst` held."""
    return lambda m, dst, *operands: function(m, *operands)


@cache
def _results(first: ir.Type, second: ir.Type | None = None) -> ir.Type:
    return first if second is None else ir.struct("Results", first=first, second=second)


def _positional(name: str, body: Body, operands: Mapping[str, Operand]) -> Callable[..., Any]:
    pairs = [(each, operand.like) for each, operand in operands.items() if isinstance(operand, Vector) and operand.like]

    def run(m: Machine, **args: Any) -> Any:
        for each, first in pairs:
            if args[each].type != args[first].type:
                raise Refusal(f"{name} takes registers of one dtype, not {args[first].dtype} and {args[each].dtype}")
        return body(m, *args.values())

    return run
