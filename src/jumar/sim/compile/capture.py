"""Splits a routine's arguments into run-time values and the constant shape that selects the routine."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from typing import Any

from jumar import ir
from jumar.ir import Ref, Value

_VALUE, _REF, _CONSTANT, _RECORD, _SEQUENCE, _MAPPING = range(6)
_TYPES = (ir.DType, ir.VectorType, ir.Pointer, ir.ArrayType, ir.StructType)


def flatten(item: Any, values: list[Value]) -> Any:
    """Append the run-time values inside `item` to `values`, and return its shape. A reference goes by address."""
    if isinstance(item, Value):
        values.append(item)
        return _VALUE, item.type
    if isinstance(item, Ref):
        values.append(ir.address_of(item))
        return _REF, item.type
    before = len(values)
    if isinstance(item, tuple | list):
        return _SEQUENCE, type(item), tuple(flatten(part, values) for part in item)
    if isinstance(item, dict):
        return _MAPPING, tuple((key, flatten(part, values)) for key, part in item.items())
    if is_dataclass(item) and not isinstance(item, (type, *_TYPES)):
        parts = tuple((member.name, flatten(getattr(item, member.name), values)) for member in fields(item))
        # A constant that is compared by value keeps its identity, so that `is` still works on it.
        if len(values) > before or not _compares_by_value(item):
            return _RECORD, type(item), parts
    return _CONSTANT, type(item), item


def _compares_by_value(item: Any) -> bool:
    if type(item).__hash__ is object.__hash__:
        return False
    try:
        hash(item)
    except TypeError:
        return False
    return True


def rebuild(shape: Any, values: Iterator[Value]) -> Any:
    """The inverse of `flatten`, over other values."""
    tag = shape[0]
    if tag == _VALUE:
        return next(values)
    if tag == _REF:
        return Ref(shape[1], next(values))
    if tag == _CONSTANT:
        return shape[2]
    if tag == _MAPPING:
        return {key: rebuild(part, values) for key, part in shape[1]}
    if tag == _SEQUENCE:
        parts = [rebuild(part, values) for part in shape[2]]
        return shape[1](*parts) if hasattr(shape[1], "_fields") else shape[1](parts)
    record = object.__new__(shape[1])
    for name, part in shape[2]:
        object.__setattr__(record, name, rebuild(part, values))
    return record
