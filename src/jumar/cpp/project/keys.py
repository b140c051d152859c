"""Unpacks a templated tiling key into the arguments of the kernel's template."""

from __future__ import annotations

from typing import Any, NamedTuple

from jumar.chips import KernelType
from jumar.cpp.host.api.graph import ELEMENTS

_LIKE_AN_OPERAND = 100_000_000
"""From here up, a value stands for all the dtypes or formats of an input or an output."""


class Field(NamedTuple):
    kind: str
    name: str
    bits: int
    values: list[int]

    def admits(self, value: int) -> bool:
        return value in self.values or (self.kind != "listed" and max(self.values, default=0) >= _LIKE_AN_OPERAND)


class Instance(NamedTuple):
    arguments: list[str]
    kernel_type: KernelType | None
    tiling_struct: str


class NoInstance(Exception):
    """Says why a key stands for none of the instances that the build would make."""


class KeyLayout:
    """What ASCENDC_TPL_ARGS_DECL and ASCENDC_TPL_SEL say."""

    def __init__(self, name: str, file: str, fields: list[Any], selections: list[Any]) -> None:
        self.name, self.file = name, file
        self._fields = [Field(*each) for each in fields]
        self._selections = [[Field(*each) for each in selection] for selection in selections]

    def instance(self, key: int) -> Instance:
        values = self._values(key)
        fitting = (
            selection
            for selection in self._selections or [[]]
            if all(each.admits(values[each.name]) for each in selection if each.name in values)
        )
        if (selection := next(fitting, None)) is None:
            spelt = ", ".join(f"{name}={value}" for name, value in values.items())
            raise NoInstance(f"it stands for {spelt}, and no ASCENDC_TPL_ARGS_SEL has these together")
        types = [values.get(each.name, each.values[0]) for each in selection if each.kind == "kernel type"]
        arguments = [
            ELEMENTS[value].cpp if field.kind == "dtype" and value in ELEMENTS else str(value)
            for field, value in zip(self._fields, values.values(), strict=True)
        ]
        kernel_type = next((each for each in KernelType if each.value in types), None)
        return Instance(arguments, kernel_type, next((each.name for each in selection if each.kind == "struct"), ""))

    def _values(self, key: int) -> dict[str, int]:
        values = {}
        for field in self._fields:
            key, code = divmod(key, 1 << field.bits)
            is_listed = field.kind == "listed"
            if not (code < len(field.values) if is_listed else field.admits(code)):
                raise NoInstance(f"it gives {field.name} a value other than those declared, {field.values}")
            values[field.name] = field.values[code] if is_listed else code
        if key:
            raise NoInstance("it has more bits than ASCENDC_TPL_ARGS_DECL declares")
        return values
