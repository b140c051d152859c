"""Typed host memory for native routines, from the C library's allocator."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from jumar import ir
from jumar.ir import HostType, Items, Number, Pointee, Ref, i64


def _allocate(type_: HostType, nbytes: Number, zeroed: bool = False) -> Pointee:
    size = ir.coerce(nbytes, i64)
    if zeroed:
        return ir.pointee(type_, ir.invoke("calloc", ir.const(1, i64), size, returns=i64), may_be_null=True)
    return ir.pointee(type_, ir.invoke("malloc", size, returns=i64), may_be_null=True)


def new(type_: HostType, zeroed: bool = False) -> Pointee:
    return _allocate(type_, type_.size, zeroed)


def new_array(element: HostType, count: Number, zeroed: bool = False) -> Pointee:
    return _allocate(Items(element), count * element.size, zeroed)


def new_with_tail(head: HostType, element: HostType, count: Number) -> Pointee:
    """A `head` that is followed by an array, which `tail_of` finds."""
    return _allocate(head, head.size + count * element.size)


def tail_of(head: Ref, element: HostType) -> Pointee:
    return ir.pointee(Items(element), ir.host_address(head) + head.type.size)


def resized(array: Ref, count: Number) -> Pointee:
    nbytes = ir.coerce(count * array.type.element.size, i64)
    return ir.pointee(array.type, ir.invoke("realloc", ir.host_address(array), nbytes, returns=i64), may_be_null=True)


def delete(allocated: Ref) -> None:
    """It may be null."""
    if not isinstance(allocated, Pointee):
        raise TypeError(f"this {allocated.type} is a variable or a part of something else, so it cannot be deleted")
    ir.invoke("free", ir.host_address(allocated))


@contextmanager
def each_link(first: Ref) -> Iterator[Pointee]:
    """The items of a list that is linked by `next`. The body may delete its item."""
    cursor = ir.pointer_variable(first)
    with ir.while_(lambda: cursor.get() != 0):
        item = cursor.get()
        cursor.set(item.next)
        yield item
