"""Small arrays on the scalar unit's stack."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from asc.language.core.dtype import require_dtype
from asc.language.core.ir_value import CLASSES, Object, RuntimeInt, RuntimeNumeric, describe, unwrap
from asc.language.core.params import field_value, part_value
from asc.language.core.tracing import require_kernel
from jumar import ir
from jumar.isa.operands import INT
from jumar.isa.scalar.language import IN_ARRAY

__all__ = ["array"]

MAX_ARRAY_BYTES = 32 * 1024
"""The scalar unit's whole stack."""


def check_index(index: RuntimeInt, length: int) -> None:
    """A constant index may count from the end; a run-time one is checked when the kernel runs."""
    if not INT.accepts(index):
        raise TypeError(f"an index must be an integer, not {describe(index)}")
    if isinstance(index, ir.Value):
        IN_ARRAY(index, length)
    elif not -length <= index < length:
        raise IndexError(f"index {index} is outside an array of {length}")


class Array(Object):
    @property
    def dtype(self) -> ir.DType:
        return self.ref.type.element

    def __len__(self) -> int:
        return self.ref.type.length

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(len(self)))

    def _element(self, index: RuntimeInt) -> ir.Ref:
        check_index(index := unwrap(index), len(self))
        return self.ref.part(index if isinstance(index, ir.Value) else index % len(self))

    def __getitem__(self, index: RuntimeInt) -> Any:
        return part_value(self._element(index))

    def __setitem__(self, index: RuntimeInt, value: RuntimeNumeric) -> None:
        self._element(index).set(_item(self.dtype, value))


CLASSES["array"] = Array


def _item(type_: ir.Type, value: Any) -> Any:
    return value if isinstance(value, ir.Value) else field_value("array", "item", type_, value)


def array(
    dtype: ir.DType, length_or_values: int | Sequence[RuntimeNumeric], fill_value: RuntimeNumeric | None = None
) -> Array:
    """An array of these values, or of a constant length filled with `fill_value`, which is 0 if left out."""
    require_kernel("array")
    require_dtype("an array's dtype", dtype)
    contents = unwrap(length_or_values)
    if not isinstance(contents, int | tuple):
        raise TypeError(f"array needs a constant length or a list of values, not {describe(contents)}")
    length = contents if isinstance(contents, int) else len(contents)
    if not 0 < length * dtype.size <= MAX_ARRAY_BYTES:
        raise ValueError(f"an array of {dtype} holds from 1 to {MAX_ARRAY_BYTES // dtype.size} items, not {length}")
    if isinstance(contents, tuple):
        if fill_value is not None:
            raise TypeError("give an array either its values or a fill_value, not both")
        return Array.from_ref(ir.declare(ir.ArrayType(dtype, length), [_item(dtype, item) for item in contents]))
    made = ir.declare(ir.ArrayType(dtype, length))
    if fill_value is not None:
        fill = ir.coerce(_item(dtype, fill_value), dtype)
        with ir.loop(length, dtype=ir.i32) as index:
            made[index] = fill
    return Array.from_ref(made)
