"""What a piece of code does with each variable that is in memory."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from enum import Flag, auto
from typing import Any

from jumar.cpp.llvm.model import BasicBlock, Function, Instruction


class Use(Flag):
    READ = auto()
    WRITE = auto()
    ESCAPE = auto()
    """Its address goes where it can no longer be followed."""


_DERIVING = ("getelementptr", "addrspacecast")


def uses_in(blocks: Iterable[BasicBlock], function: Function) -> dict[str, Use]:
    """By the name of each pointer that is not derived from another."""

    def root_of(value: Any) -> Any:
        definition = function.definitions.get(value) if isinstance(value, str) else value
        if isinstance(definition, Instruction) and definition.op in _DERIVING:
            return root_of(definition.operands[0].value)
        return value

    uses: defaultdict[str, Use] = defaultdict(lambda: Use(0))
    for instruction in (each for block in blocks for each in block.instructions):
        for position, operand in enumerate(instruction.operands):
            if getattr(operand.type, "space", None) is not None and (use := _use_of(instruction, position)):
                if isinstance(root := root_of(operand.value), str):
                    uses[root] |= use
    return uses


def _use_of(instruction: Instruction, position: int) -> Use | None:
    match instruction.op:
        case "load":
            return Use.READ
        case "store":
            return Use.WRITE if position else Use.ESCAPE
        case "call" if str(instruction.detail).startswith(("@llvm.mem", "@mem")):
            return Use.READ if position else Use.WRITE
        case "call":
            return None if str(instruction.detail).startswith("@llvm.") else Use.READ | Use.WRITE
    return None if instruction.op in (*_DERIVING, "icmp") else Use.ESCAPE
