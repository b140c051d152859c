"""An `OpDef`: what an operator takes, and whether a call's dtypes and attributes are among that."""

from __future__ import annotations

import numbers
from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from jumar import ir
from jumar.arguments import number_problem
from jumar.cpp.host.api.graph import ELEMENTS, DataType, Format
from jumar.errors import CompileError, bad_argument

ND: int = Format["ND"]
Settings = dict[str, list[Any]]
"""The methods that were called on a part of the OpDef, with their arguments."""


class Presence(IntEnum):
    """`ops::Option`."""

    IGNORE = 0
    OPTIONAL = 1
    REQUIRED = 2
    DYNAMIC = 3
    VIRTUAL = 4


class Follows(IntEnum):
    """`ops::FollowType`."""

    ALL = 0
    DTYPE = 1
    FORMAT = 2
    SHAPE = 3


class Form(NamedTuple):
    dtype: int
    format: int


def dtype_name(dtype: int) -> str:
    return (
        ELEMENTS[dtype].name if dtype in ELEMENTS else DataType(dtype).name.lower() if dtype in set(DataType) else "?"
    )


class Operand:
    """An input or an output."""

    def __init__(self, role: str, name: str, settings: Settings) -> None:
        self.role, self.name, self._settings = role, name, settings
        (presence,) = settings.get("ParamType", [Presence.REQUIRED])
        self.is_list = presence == Presence.DYNAMIC
        self.is_optional = presence not in (Presence.REQUIRED, Presence.DYNAMIC)
        self.needs_value = "ValueDepend" in settings
        self.takes_numbers = bool({"ValueDepend", "Scalar", "ScalarList"} & settings.keys())
        self.may_be_copied = "AutoContiguous" in settings
        self.has_computed_shape = "OutputShapeDependOnCompute" in settings
        self.initial_values: list[float] = settings.get("InitValue", [[]])[0]
        self.leader, self.follows = settings.get("Follow", ["", None])
        self.dtypes = list(dict.fromkeys(settings.get("DataType", settings.get("DataTypeList", [[]]))[0]))
        self.source: int | None = None
        """For an output with an input's name, the index of that input, which it updates in place."""

    def __str__(self) -> str:
        return f"{self.role} '{self.name}'"

    def columns(self) -> int:
        return max(len(self._settings.get(method, [[]])[0]) for method in ("DataType", "Format"))

    def choices(self, method: str, column: int) -> list[int]:
        """`DataType` and `Format` give one for each column of the OpDef's table. Their lists go with every column."""
        if method in self._settings:
            values = self._settings[method][0]
            return values[column : column + 1] if len(values) > 1 else values
        return self._settings.get(f"{method}List", [[ND] if method == "Format" else []])[0]


_KINDS = {
    "Bool": "a bool", "Int": "an integer", "Float": "a number", "String": "a string", "ListBool": "a list of bools",
    "ListInt": "a list of integers", "ListFloat": "a list of numbers", "ListListInt": "a list of lists of integers",
}  # fmt: skip

_USUAL: dict[str, Any] = {"Bool": bool, "Int": int, "Float": float}


class Attribute:
    def __init__(self, name: str, settings: Settings) -> None:
        self.name, self.kind = name, next((kind for kind in _KINDS if kind in settings), "Int")
        self.is_required = settings.get("AttrType", [Presence.REQUIRED]) != [Presence.OPTIONAL]
        (default,) = settings.get(self.kind) or [None]
        self.default = None if default is None else self.checked(default)

    def checked(self, value: Any, kind: str = "") -> Any:
        """As plain Python values."""
        kind = kind or self.kind
        if type(value) is _USUAL.get(kind) and abs(value) < 1 << 63:
            return value
        value = value.tolist() if isinstance(value, np.generic | np.ndarray) else value
        if kind.startswith("List") and isinstance(value, list | tuple):
            return [self.checked(each, kind.removeprefix("List")) for each in value]
        if kind == "String" and isinstance(value, str) and "\0" not in value:
            return value
        if kind == "Bool" and isinstance(value, int) and value in (0, 1):
            return bool(value)
        if (kind == "Int" and isinstance(value, int)) or (kind == "Float" and isinstance(value, numbers.Real)):
            if problem := number_problem(value, ir.i64 if kind == "Int" else ir.f32):
                raise bad_argument(OverflowError(f"attribute '{self.name}' {problem}"))
            return int(value) if isinstance(value, int) and kind == "Int" else float(value)
        given = repr(value) if isinstance(value, str | int | float) else type(value).__name__
        raise bad_argument(TypeError(f"attribute '{self.name}' takes {_KINDS[self.kind]}, not {given}"))


@dataclass(eq=False)
class Definition:
    name: str
    number: int
    """Among the operators of its host process."""
    inputs: list[Operand]
    outputs: list[Operand]
    attributes: list[Attribute]
    groups: list[int]
    """The attributes that name groups of ranks."""
    infers_shapes: bool
    kernel_file: str
    kernel_name: str

    def __post_init__(self) -> None:
        self.operands = self.inputs + self.outputs
        self._names = [each.name for each in self.attributes]
        self.forms = cache(self._forms)

    def attribute_values(self, given: Mapping[str, Any]) -> list[Any]:
        if unknown := given.keys() - self._names:
            known = f"its attributes are {', '.join(self._names)}" if self._names else "it has none"
            raise bad_argument(TypeError(f"{self.name} has no attribute '{min(unknown)}'; {known}"))
        values = []
        for each in self.attributes:
            value = given.get(each.name)
            if value is None and each.default is None and each.is_required:
                raise bad_argument(TypeError(f"{self.name} needs the attribute '{each.name}', {_KINDS[each.kind]}"))
            values.append(each.default if value is None else each.checked(value))
        return values

    def _forms(
        self, dtypes: tuple[int | None, ...], named: tuple[tuple[str, int], ...]
    ) -> tuple[int, tuple[Form, ...]]:
        """The first column of the OpDef's table that has these dtypes, and what it gives each operand.

        None stands for any dtype. A column in which tensors are plain is preferred to one with other formats.
        """
        formats = dict(named)
        columns = list(range(max(1, *(each.columns() for each in self.operands))))
        places = {each.name: index for index, each in enumerate(self.inputs)}
        reasons: list[str] = []

        def allowed(operand: Operand, method: str, column: int) -> list[int]:
            what = Follows.DTYPE if method == "DataType" else Follows.FORMAT
            if operand.leader not in places or operand.follows not in (Follows.ALL, what):
                return operand.choices(method, column)
            fixed = dtypes[places[operand.leader]] if method == "DataType" else formats.get(operand.leader)
            return self.inputs[places[operand.leader]].choices(method, column) if fixed is None else [fixed]

        def narrow(operand: Operand, method: str, given: int | None) -> None:
            if given is None:
                return
            noun, spelt = ("dtype", dtype_name) if method == "DataType" else ("format", lambda each: Format(each).name)
            kept = [column for column in columns if given in allowed(operand, method, column)]
            if not kept:
                takes = dict.fromkeys(spelt(each) for column in columns for each in allowed(operand, method, column))
                context = f" when {' and '.join(reasons)}" if reasons else ""
                message = f"{operand} has {noun} {spelt(given)}, but {self.name} takes {' or '.join(takes)}{context}"
                raise bad_argument(TypeError(message))
            if kept != columns:
                reasons.append(f"{operand.name} is {spelt(given)}")
            columns[:] = kept

        for operand, dtype in zip(self.operands, dtypes, strict=True):
            narrow(operand, "DataType", dtype)
            narrow(operand, "Format", formats.get(operand.name))
        column = min(columns, key=lambda at: sum(ND not in allowed(each, "Format", at) for each in self.operands))
        chosen = []
        for operand, dtype in zip(self.operands, dtypes, strict=True):
            layouts = allowed(operand, "Format", column) or [ND]
            usual = (*allowed(operand, "DataType", column), DataType["UNDEFINED"])[0]
            layout = formats.get(operand.name, ND if ND in layouts else layouts[0])
            chosen.append(Form(usual if dtype is None else dtype, layout))
        return column, tuple(chosen)


def configs_of(described: list[Any]) -> list[str]:
    """The families of chips that an operator is for."""
    return [config[0][0] for config in described[3]]


def definition_of(described: list[Any], number: int, config: str) -> Definition:
    """From what `native/declarations.cpp` writes. A chip's config may say other things of an input or an output."""
    name, common, attributes, configs, groups, value_inputs, has_tiling, infers_shapes = described
    if not has_tiling:
        raise CompileError(f"{name} has no tiling function: give it one with AICore().SetTiling or IMPL_OP_OPTILING")
    own: Any = next((each for each in configs if each[0][0] == config), [["", []], [], []])
    inputs, outputs = (
        [Operand(role, part, dict(calls) | dict(dict(own[side]).get(part, ()))) for part, calls in common[side]]
        for side, role in ((1, "input"), (2, "output"))
    )
    for index, operand in enumerate(inputs):
        operand.needs_value |= index in value_inputs
    places = {each.name: index for index, each in enumerate(inputs)}
    for output in outputs:
        output.source = places.get(output.name)
        if output.has_computed_shape:
            raise NotImplementedError(f"{output} has OutputShapeDependOnCompute, which is missing from Jumar")
    known = [Attribute(part, dict(calls)) for part, calls in attributes]
    texts = {each.name: index for index, each in enumerate(known) if each.kind == "String"}
    if wrong := [group for group in groups if group not in texts]:
        raise CompileError(f"HcclGroup names {wrong[0]!r}, which is no String attribute of {name}")
    file, function = (dict(own[0][1]).get(key, [""])[0] for key in ("opFile.value", "opInterface.value"))
    return Definition(
        name, number, inputs, outputs, known, [texts[each] for each in groups], bool(infers_shapes), file, function
    )
