"""Fields that the vendor's struct declares in another way than our record holds them."""

from __future__ import annotations

from dataclasses import dataclass, replace

from jumar.ir import Field


@dataclass(frozen=True)
class DeclaredField(Field):
    """Ours may be wider, so that a range check sees what a Python kernel wrote, and may have pyasc's default."""

    cpp_type: str = ""
    cpp_default: int | None = None
    second_name: str = ""
    ends_constructor: bool = False
    """One of the vendor's constructors takes the fields up to this one, and no more."""


def ending_constructor(member: Field) -> Field:
    return replace(DeclaredField(**vars(member)), ends_constructor=True)
