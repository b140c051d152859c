"""Reads the C and C++ declarations from which the headers are written and a request's words are understood."""

from __future__ import annotations

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Parameter:
    text: str
    name: str
    type: str
    """Without `const` and `&`."""
    is_output: bool
    """A reference through which the function may write."""


@dataclass(frozen=True)
class Declaration:
    result: str
    name: str
    parameters: tuple[Parameter, ...]
    is_const: bool

    @property
    def heading(self) -> str:
        parameters = ", ".join(parameter.text for parameter in self.parameters)
        return f"{self.result} {self.name}({parameters}){' const' if self.is_const else ''}".strip()


def declared(text: str) -> Declaration:
    found = re.fullmatch(r"(.*?) ?(\w+)\((.*)\)( const)?", " ".join(text.split()))
    assert found, text
    parameters = tuple(_parameter(each.strip()) for each in found[3].split(",") if each.strip() not in ("", "void"))
    return Declaration(found[1], found[2], parameters, bool(found[4]))


def _parameter(text: str) -> Parameter:
    type_, _, name = text.partition(" = ")[0].rpartition(" ")
    is_output = type_.endswith("&") and not type_.startswith("const ")
    return Parameter(text, name, type_.removeprefix("const ").removesuffix("&"), is_output)
