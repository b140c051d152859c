"""Keeps the state of queues, Matmuls and other such objects, in one table for each type.

C++ holds only a handle, so a wild store can at worst spoil that, which the next call reports.
"""

from __future__ import annotations

from dataclasses import dataclass

from jumar import ir
from jumar.cpp.importer.values import Values
from jumar.ir import ArrayType, Ref, StructType, Value, Var
from jumar.isa.scalar.printing import FAIL

MAX_MADE_IN_LOOPS = 64
"""Of one type, at a time, such as the queues of an array."""
_MARK = 0x4A00_0000
_ROW_BITS = 12


@dataclass(eq=False)
class _Table:
    first_handle: int
    fixed: int
    """The first rows, each of which belongs to one place in the code. The others are handed out as the kernel runs."""
    rows: Var
    is_taken: Var
    used: int = 0


class Handles:
    def __init__(self, values: Values, fixed: dict[StructType, int], made_in_loops: set[StructType]) -> None:
        self._tables: dict[StructType, _Table] = {}
        for type_ in {**fixed, **dict.fromkeys(made_in_loops)}:
            count, spare = fixed.get(type_, 0), MAX_MADE_IN_LOOPS * (type_ in made_in_loops)
            rows, is_taken = (values.variable(ArrayType(each, count + spare)) for each in (type_, ir.bool_))
            self._tables[type_] = _Table(_MARK + (len(self._tables) << _ROW_BITS), count, rows, is_taken)

    def create(self, type_: StructType, is_fixed: bool, initial: Ref | None) -> Value:
        table = self._tables[type_]
        if is_fixed:
            row: Value = ir.const(table.used, ir.i32)
            table.used += 1
        else:
            free = ir.variable(table.fixed, ir.i32)
            with ir.while_(lambda: (free.get() < table.rows.type.length - 1) & table.is_taken[free.get()]):
                free.set(free.get() + 1)
            row = free.get()
            with ir.if_(table.is_taken[row]):
                FAIL(f"more than {MAX_MADE_IN_LOOPS} objects of the class {type_.name} are alive in arrays")
            table.is_taken[row] = True
        table.rows.part(row).set(ir.declare(type_) if initial is None else initial)
        return row + table.first_handle

    def release(self, type_: StructType, handle: Value) -> None:
        table = self._tables.get(type_)
        if table is not None and table.fixed < table.rows.type.length and not isinstance(handle, ir.Const):
            table.is_taken[self._row(type_, handle)] = False

    def state(self, type_: StructType, handle: Value) -> Ref:
        row = self._row(type_, handle)
        return self._tables[type_].rows.part(row) if type_ in self._tables else ir.declare(type_)

    def _row(self, type_: StructType, handle: Value) -> Value:
        table = self._tables.get(type_)
        row = handle - (table.first_handle if table else 0)
        is_wrong = row.to(ir.u32) >= (table.rows.type.length if table else 0)
        if not isinstance(is_wrong, ir.Const) or is_wrong.value:
            with ir.if_(is_wrong, unlikely=True):
                FAIL(f"this {type_.name} was never constructed, or a stray store has overwritten it")
        return row
