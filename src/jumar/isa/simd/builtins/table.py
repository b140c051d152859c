"""The operands of register instructions, and the table that a family of them is declared in."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from jumar import ir
from jumar.chips import Pipe
from jumar.ir import Value
from jumar.isa.builtins.operands import Tag, built_in, unspelt
from jumar.isa.machine import Machine
from jumar.isa.operands import Operand
from jumar.isa.records import Api, Arguments, Context, Refusal
from jumar.isa.signatures import Out, builtin
from jumar.isa.simd.registers import PREDICATE, REGISTER_BYTES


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


REGISTER, MASK = Vector(), Predicate()
TWO: dict[str, Operand] = {"src0": REGISTER, "src1": Vector("src0")}
TWO_MASKS: dict[str, Operand] = {"src0": MASK, "src1": MASK}
MODE = Tag({"MODE_ZEROING": False, "MODE_MERGING": True})
HALF = Tag({"LOWER": False, "HIGHER": True})
IN_REGISTERS: dict[str, Any] = {"pipe": Pipe.V, "inline": True, "runs_in": Context.SIMD}

Body = Callable[..., Any]
"""It takes the machine, and the operands in their order."""


class Table(dict[str, Api]):
    """Records by name. An overload that needs a key of its own has a word after its name."""

    def add(self, key: str, body: Body, options: Mapping[str, Any] | None = None, /, **operands: Operand) -> None:
        name, options = key.split()[0], {**IN_REGISTERS, **(options or {})}
        signature = options.pop("signature", builtin(name))
        if "dst" in operands:
            signature, options["result"] = replace(signature, by_reference=("dst",)), lambda args: args["dst"].type
        self[key] = built_in(signature, operands, **options)(_positional(name, body, operands))

    def add_pair(
        self, key: str, body: Body, types: Callable[[Arguments], tuple[Any, Any]], **operands: Operand
    ) -> None:
        signature = builtin(key.split()[0], parameters=(Out("first"), Out("second"), *operands))
        self.add(key, body, {"result": lambda args: _results(*types(args)), "signature": signature}, **operands)

    def add_routine(self, like: Api, body: Body) -> None:
        """A library's own form of an instruction."""
        declare = unspelt(like.name, like.operands, result=like.result, **IN_REGISTERS)
        self[like.name] = declare(_positional(like.name, body, like.operands))


def like_sources(args: Arguments) -> tuple[Any, Any]:
    return args["src0"].type, args["src0"].type


def replacing(function: Callable[..., Value]) -> Body:
    """For an instruction whose result does not depend on what `dst` held."""
    return lambda m, dst, *operands: function(m, *operands)


@cache
def _results(first: ir.Type, second: ir.Type) -> ir.StructType:
    return ir.struct("Results", first=first, second=second)


def _positional(name: str, body: Body, operands: Mapping[str, Operand]) -> Callable[..., Any]:
    pairs = [(each, operand.like) for each, operand in operands.items() if isinstance(operand, Vector) and operand.like]

    def run(m: Machine, **args: Any) -> Any:
        for each, first in pairs:
            if args[each].type != args[first].type:
                raise Refusal(f"{name} takes registers of one dtype, not {args[first].dtype} and {args[each].dtype}")
        return body(m, *args.values())

    return run
