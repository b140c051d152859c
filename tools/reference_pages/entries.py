"""What the reference lists: each name of `asc` with its records, and the records that only C++ reaches."""

from __future__ import annotations

import dataclasses
import inspect
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, EnumType
from pathlib import Path
from typing import Any

import asc
from asc._overloads import forms_of, overloads_of, parameters_of
from asc.language.core.params import Params
from asc.language.core.struct import Struct
from jumar.isa.catalogue import records_in
from jumar.isa.records import Api
from jumar.library import catalogue
from reference_pages import cpp

_BUILT_INS = ("jumar.isa.builtins", "jumar.isa.simd", "jumar.isa.simt")
_NOT_FOR_USERS = ("as_operand", "unwrap", "constant", "settings")
_TYPE_NAMES = {"RuntimeInt": "int", "RuntimeNumeric": "int | float", "RuntimeBool": "bool", "DType": "DataType"}


@dataclass
class Entry:
    name: str
    home: str
    """The module that defines it, which decides its page."""
    text: str
    python: list[str] = field(default_factory=list)
    records: list[Api] = field(default_factory=list)
    declared_by_hand: list[str] = field(default_factory=list)

    @property
    def cpp(self) -> list[str]:
        if self.name[0].isupper() and self.declared_by_hand:
            return self.declared_by_hand
        declarations = [text for record in self.records for text in cpp.of_record(record)]
        return list(dict.fromkeys(declarations or self.declared_by_hand))


def entries() -> list[Entry]:
    built_ins = set(records_in(name for name in catalogue.MODULES if name.startswith(_BUILT_INS)))
    found = [*_entries_of(asc, "asc."), *_entries_of(asc.adv, "asc.adv.")]
    # A function that looks at its arguments first does not say which records it calls. Those have its name.
    taken = {record for entry in found for record in entry.records} | built_ins
    for entry in found:
        names = (entry.name, entry.name.rpartition(".")[2] if "Tensor." in entry.name else "")
        more = [record for record in catalogue.records() if record.name in names and record not in taken]
        if more and not entry.records and "*args" in entry.python[0]:
            call = entry.python[0].partition("(")[0]
            entry.python = [f"{call}({', '.join(parameters_of(record, ()))})" for record in more]
        entry.records += more
    return [*found, *_only_in_cpp({record for entry in found for record in entry.records})]


def _entries_of(package: Any, prefix: str) -> Iterator[Entry]:
    for name in package.__all__:
        thing = getattr(package, name)
        if isinstance(thing, EnumType):
            yield Entry(name, "enums", " ".join(f"`{member}`" for member in thing.__members__))
        elif isinstance(thing, type):
            yield from _class_and_methods(thing, prefix)
        elif inspect.isfunction(thing):
            entry = _function(name, thing, thing.__module__, prefix)
            entry.declared_by_hand = cpp.function(name)
            yield entry


def _function(name: str, function: Any, home: str, prefix: str) -> Entry:
    has_forms = function.__code__.co_flags & inspect.CO_VARARGS
    texts = overloads_of(function) if has_forms else []
    calls = ["(" + text.partition("(")[2] for text in texts] or [_signature(function)]
    python = [prefix + name + re.sub(r"\(self\b(, )?", "(", call) for call in calls]
    return Entry(name, home, _docstring(function), python, list(forms_of(function)[0]))


def _class_and_methods(cls: type, prefix: str) -> Iterator[Entry]:
    name, is_tiling = cls.__name__, issubclass(cls, Struct)
    is_data = is_tiling or issubclass(cls, Params) or dataclasses.is_dataclass(cls) or not _methods(cls)
    declared = cpp.struct(name, is_data)
    yield Entry(name, cls.__module__, _docstring(cls), [prefix + name + _signature(cls)], declared_by_hand=declared)
    if not (is_tiling or issubclass(cls, Params)):
        for method, function in _methods(cls).items():
            yield _function(f"{name}.{method}", function, cls.__module__, "")


def _methods(cls: type) -> dict[str, Any]:
    """Without those that it inherits from another class that the reference lists."""
    listed = [base for base in cls.__mro__[1:] if base.__name__ in asc.__all__]
    return {
        name: function
        for name, function in inspect.getmembers(cls, inspect.isfunction)
        if name[0] != "_" and name not in _NOT_FOR_USERS
        if not any(getattr(base, name, None) is function for base in listed)
    }


class _Text(str):
    __repr__ = str.__str__


def _signature(thing: Any) -> str:
    signature = inspect.signature(thing)

    def shown(annotation: Any) -> Any:
        if annotation in (signature.empty, "Any", "None", None):
            return signature.empty
        text = annotation if isinstance(annotation, str) else inspect.formatannotation(annotation)
        for private, public in _TYPE_NAMES.items():
            text = re.sub(rf"\b{private}\b", public, text)
        return _Text(re.sub(r"\b(\w+\.)+", "", text))

    def default(value: Any) -> Any:
        if isinstance(value, Enum):
            return _Text(f"{type(value).__name__}.{value.name}")
        is_plain = value is signature.empty or isinstance(value, int | float | str | tuple | None)
        return value if is_plain else _Text("...")

    parameters = signature.parameters.values()
    parameters = [each.replace(annotation=shown(each.annotation), default=default(each.default)) for each in parameters]
    returned = signature.empty if isinstance(thing, type) else shown(signature.return_annotation)
    return str(inspect.Signature(parameters, return_annotation=returned))


def _docstring(thing: Any) -> str:
    text = inspect.cleandoc(str(thing.__doc__ or ""))
    # A dataclass that has no docstring gets its signature as one.
    return "" if text.startswith(f"{thing.__name__}(") else text


def _is_public(record: Api) -> bool:
    """Not those that only our own headers and emitter call."""
    is_ours = record.cpp_name.startswith("jumar_") or getattr(record.signature, "namespace", "") == "jumar"
    return bool(record.cpp_name) and not is_ours and record.name != "hccl_groups"


def _only_in_cpp(taken: set[Api]) -> Iterator[Entry]:
    """The records that one pattern of lines.toml matches share an entry."""
    sections = tomllib.loads(Path(__file__).with_name("lines.toml").read_text("utf-8"))
    found: dict[tuple[str, str], Entry] = {}
    for module in catalogue.MODULES:
        section = next((name for name in sections if module.startswith(name)), "")
        lines = sections.get(section, {})
        for record in records_in([module]):
            if record not in taken and _is_public(record):
                taken.add(record)
                pattern = next((each for each in lines if re.fullmatch(each, record.name)), record.name)
                entry = found.setdefault((section, pattern), Entry("", module, lines.get(pattern, "")))
                entry.records.append(record)
    for entry in found.values():
        names = list(dict.fromkeys(record.cpp_name for record in entry.records))
        entry.name = ", ".join(names) if len(names) <= 6 else f"{', '.join(names[:3])} and {len(names) - 3} more"
        yield entry
