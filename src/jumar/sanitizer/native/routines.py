"""Declares native routines, and links them as one module."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from jumar import ir
from jumar.ir import Memory, Ref, StructType, Value, i64
from jumar.sim.compile.llvm import jit

_ROUTINES: list[Routine] = []


class Routine:
    """Calling it appends a call to the IR; `run` calls it from Python. A struct is passed by its address."""

    def __init__(self, body: Callable[..., Any], types: tuple[Any, ...], returns: ir.DType | None) -> None:
        self.body, self.types, self.returns = body, types, returns
        self.symbol = f"sanitizer_{body.__name__}"

    def __call__(self, *args: Any) -> Any:
        words = (address(arg) if isinstance(arg, Ref) else ir.coerce(arg, i64) for arg in args)
        return ir.invoke(self.symbol, *words, returns=self.returns)

    def run(self, *args: int) -> None:
        _entry(self)(*args)

    def function(self) -> ir.Function:
        params = tuple(Value(i64) for _ in self.types)
        args = (
            Ref(t, param) if isinstance(t, StructType) else param for t, param in zip(self.types, params, strict=True)
        )
        with ir.into([]) as block:
            result = self.body(*args)
            if self.returns is not None:
                ir.return_(ir.coerce(result, self.returns))
        return ir.Function(self.symbol, params, block, self.returns)


def routine(*types: Any, returns: ir.DType | None = None) -> Callable[[Callable[..., Any]], Routine]:
    def declare(body: Callable[..., Any]) -> Routine:
        _ROUTINES.append(Routine(body, types, returns))
        return _ROUTINES[-1]

    return declare


@cache
def _link() -> None:
    linker = jit.linker()
    linker.load(linker.compiler.library("sanitizer", {declared.symbol: declared.function() for declared in _ROUTINES}))


@cache
def _entry(declared: Routine) -> Callable[..., int]:
    with jit.lock:
        _link()
        return jit.linker().entry(declared.symbol, len(declared.types))


def address(ref: Ref) -> Value:
    return ir.address_of(ref).to(i64)


def word(at: Value) -> Ref:
    return Ref(i64, at)


def allocate(nbytes: Value | int) -> Value:
    return ir.invoke("malloc", ir.coerce(nbytes, i64), returns=i64)


def allocate_zeros(nbytes: Value | int) -> Value:
    return ir.invoke("calloc", ir.const(1, i64), ir.coerce(nbytes, i64), returns=i64)


def reallocate(at: Value, nbytes: Value) -> Value:
    return ir.invoke("realloc", at, nbytes, returns=i64)


def free(at: Value) -> None:
    ir.invoke("free", at)


def same_bytes(left: Ref, right: Ref) -> Value:
    one, other = (ir.load(Memory.HOST, address(ref), i64[ref.type.size // 8]) for ref in (left, right))
    return ir.reduce("and", one == other)


@contextmanager
def each_link(type_: StructType, first: Value) -> Iterator[Ref]:
    """The items of a list that is linked by `next`. The body may free its item."""
    cursor = ir.variable(first)
    with ir.while_(lambda: cursor.get() != 0):
        item = Ref(type_, cursor.get())
        cursor.set(item.next)
        yield item
