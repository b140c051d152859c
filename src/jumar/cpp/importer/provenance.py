"""Finds the buffer that a pointer came from, so that `check` can hold a register's load or store to its bounds."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

from jumar.cpp.llvm.model import Function, Instruction, Special

_KEEPING = ("getelementptr", "addrspacecast", "inttoptr", "ptrtoint", "freeze", "trunc", "zext", "sext")


class Provenance:
    """A source is an LLVM value that `is_source` takes: the name of a result or of a global variable."""

    def __init__(self, function: Function, is_source: Callable[[str], bool]) -> None:
        self._definitions, self._is_source = function.definitions, cache(is_source)
        self.source_of = cache(self._source_of)

    def _source_of(self, value: Any) -> str | None:
        """The one that it comes from on every path."""
        ends = self._ends(value, self._surely_from)
        return ends.pop() if len(ends) == 1 and self._are_sources(ends) else None

    def _are_sources(self, values: set[Any]) -> bool:
        return any(isinstance(each, str) and self._is_source(each) for each in values)

    def _ends(self, start: Any, inputs: Callable[[Instruction], list[Any]]) -> set[Any]:
        """Where the ways back from a value end."""
        ends, seen, waiting = set(), set(), [start]
        while waiting:
            if (value := waiting.pop()) in seen or value is Special.UNDEFINED:
                continue
            seen.add(value)
            definition = self._definitions.get(value) if isinstance(value, str) else value
            earlier = inputs(definition) if isinstance(definition, Instruction) else []
            waiting += earlier
            ends |= set() if earlier else {value}
        return ends

    def _surely_from(self, instruction: Instruction) -> list[Any]:
        """A sum is from the one side that is an address. A difference of two addresses is none."""
        inputs = _perhaps_from(instruction)
        if instruction.op not in ("add", "sub"):
            return inputs
        addresses = [each for each in inputs if self._are_sources(self._ends(each, _perhaps_from))]
        return addresses if len(addresses) == 1 and (instruction.op == "add" or addresses == inputs[:1]) else []


def _perhaps_from(instruction: Instruction) -> list[Any]:
    values = [operand.value for operand in instruction.operands]
    if instruction.op in _KEEPING:
        return values[:1]
    return values[1:] if instruction.op == "select" else values if instruction.op in ("phi", "add", "sub") else []
