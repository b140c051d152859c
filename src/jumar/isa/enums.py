"""How an enum is declared in C++."""

from __future__ import annotations

from enum import Enum
from typing import NamedTuple


class CppEnum(NamedTuple):
    name: str
    """With its namespace."""
    is_scoped: bool
    """If not, its members are also known by their names alone."""
    values: dict[str, int]


def cpp_member(member: Enum) -> str:
    return getattr(member, "cpp", None) or f"AscendC::{type(member).__name__}::{member.name}"


def cpp_enum(cls: type[Enum]) -> CppEnum:
    """One whose members are written without its name gives that name as their `cpp_type`."""
    first = next(iter(cls))
    unscoped = getattr(first, "cpp_type", "")
    values = {cpp_member(member).rpartition("::")[2]: member.value for member in cls}
    return CppEnum(unscoped or cpp_member(first).rpartition("::")[0], not unscoped, values)
