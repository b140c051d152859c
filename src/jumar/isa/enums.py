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
    """One whose members are written without its name gives that name as their `cpp_type`.

    One that C++ numbers in another way gives all of C++'s members as their `cpp_values`.
    """
    first = next(iter(cls))
    unscoped = getattr(first, "cpp_type", "")
    values = {cpp_member(member).rpartition("::")[2]: member.value for member in cls}
    values = getattr(first, "cpp_values", values)
    return CppEnum(unscoped or cpp_member(first).rpartition("::")[0], not unscoped, values)


def renumbered(cls: type[Enum]) -> dict[int, int]:
    """Our number for each of C++'s that we have. It is empty if the two agree."""
    values = getattr(next(iter(cls)), "cpp_values", {})
    return {values[member.name]: member.value for member in cls} if values else {}
