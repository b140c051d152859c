"""Builds statements into the current block. Each thread has its own."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeVar

from jumar.ir import nodes, ops
from jumar.ir.nodes import NOWHERE, Block, Function, Location, Node
from jumar.ir.types import (
    ArrayType,
    DType,
    HostPointer,
    HostType,
    Items,
    Memory,
    StructType,
    Type,
    ValueType,
    bool_,
    i64,
    u8,
    u64,
)
from jumar.ir.values import Const, Number, Pointee, PointerRef, Ref, Value, Var

N = TypeVar("N", bound=Node)


class _State(threading.local):
    block: Block | None = None
    location: Location = NOWHERE
    on_failure: Callable[[str], None] | None = None


_state = _State()


def current_block() -> Block:
    if _state.block is None:
        raise RuntimeError("this can only be used inside a kernel")
    return _state.block


def current_location() -> Location:
    return _state.location


def emit(node: N) -> N:
    node.location = _state.location
    current_block().append(node)
    return node


@contextmanager
def into(block: Block | None) -> Iterator[Block]:
    """Append to `block`; None steps out of building altogether."""
    outer, _state.block = _state.block, block
    try:
        yield block if block is not None else []
    finally:
        _state.block = outer


@contextmanager
def at(location: Location) -> Iterator[None]:
    outer, _state.location = _state.location, location
    try:
        yield
    finally:
        _state.location = outer


@contextmanager
def asserting(on_failure: Callable[[str], None] | None) -> Iterator[None]:
    """Build assertions, whose failing branch `on_failure(claim)` fills. With None, leave them out."""
    outer, _state.on_failure = _state.on_failure, on_failure
    try:
        yield
    finally:
        _state.on_failure = outer


def assert_(holds: Callable[[], Value], claim: str) -> None:
    """State an invariant of a native routine. Outside `asserting`, not even the condition is built."""
    if (on_failure := _state.on_failure) is not None:
        with if_(~holds(), unlikely=True):
            on_failure(claim)


def declare(type_: Type, initial: Any = None, label: str = "") -> Var:
    """A new variable. A struct takes a sequence or a dict of its fields; what is left out has its default."""
    var = Var(type_, label)
    emit(nodes.Declare(var, None if initial is None else _initializer(type_, initial)))
    return var


def _initializer(type_: HostType, initial: Any) -> Any:
    if isinstance(type_, HostPointer):
        return as_pointer(initial, type_)
    if isinstance(initial, Ref):
        return initial
    if isinstance(type_, StructType):
        names = [member.name for member in type_.fields]
        given = initial if isinstance(initial, dict) else dict(zip(names, initial or (), strict=False))
        return tuple(_initializer(member.type, given.get(member.name, member.default)) for member in type_.fields)
    if isinstance(type_, ArrayType):
        items = list(initial) if isinstance(initial, Sequence) else [initial] * type_.length
        return tuple(_initializer(type_.element, item) for item in items + [0] * (type_.length - len(items)))
    assert not isinstance(type_, Items)
    return ops.coerce(initial, type_)


def defaults_of(type_: Type) -> Any:
    """What a variable starts as when `Declare.initial` is None, in the form of an initialiser."""
    return _initializer(type_, 0)


def variable(initial: Value | int, type_: ValueType | None = None, label: str = "") -> Var:
    return declare(type_ or ops.as_value(initial).type, initial, label)


def read(ref: Ref) -> Value:
    return emit(nodes.Read(Value(ref.type), ref)).result


def assign(ref: Ref, source: Any) -> None:
    if not isinstance(ref.type, StructType | ArrayType):
        source = ops.coerce(source, ref.type)
    elif not isinstance(source, Ref):
        source = declare(ref.type, source)
    elif source.type.size != ref.type.size:
        raise TypeError(f"cannot assign {source.type} to {ref.type}")
    emit(nodes.Assign(ref, source))


def address_of(ref: Ref) -> Value:
    return emit(nodes.AddressOf(Value(u64), ref)).result


def host_address(ref: Ref) -> Value:
    """As an int64, for arithmetic on it."""
    return ref.root if isinstance(ref, Pointee) else address_of(ref).to(i64)


def pointee(
    type_: HostType, address: Value, may_be_null: bool = False, length: Callable[[], Value] | None = None
) -> Any:
    """The object at a host address. This is the only cast: it is for allocators and for tagged words."""
    if isinstance(type_, HostPointer):
        return PointerRef(type_, address.to(i64))
    return Pointee(type_, address.to(i64), may_be_null, length)


def _pointer_to(ref: Ref) -> HostPointer:
    return HostPointer(ref.pointer_type if isinstance(ref, PointerRef) else ref.type)


def _can_point(wanted: HostType, given: HostType) -> bool:
    if isinstance(wanted, HostPointer) and isinstance(given, HostPointer):
        return _can_point(wanted.target, given.target)
    if isinstance(wanted, Items) and isinstance(given, Items | ArrayType):
        return _can_point(wanted.element, given.element)
    return wanted is given or wanted == given


def as_pointer(source: Any, type_: HostPointer) -> Value:
    """The int64 that a pointer of this type holds for a reference, or for 0."""
    if type(source) is int and source == 0:
        return ops.const(0, i64)
    if not (isinstance(source, Ref) and _can_point(type_, _pointer_to(source))):
        raise TypeError(f"expected a {type_}, not {f'a {_pointer_to(source)}' if isinstance(source, Ref) else source}")
    return host_address(source)


def pointer_variable(initial: Ref) -> PointerRef:
    """A variable that points to `initial`, and later to others of its type."""
    return PointerRef(_pointer_to(initial), variable(host_address(initial)))


def select_pointer(condition: Value, then: Ref, otherwise: Ref | int) -> Any:
    type_ = _pointer_to(then)
    return pointee(type_.target, ops.select(condition, host_address(then), as_pointer(otherwise, type_)), True)


def _address(address: Number) -> Value:
    return ops.as_value(address).to(i64)


def _mask(mask: Value | None) -> Value | None:
    return None if isinstance(mask, Const) and mask.value is True else mask


def load(memory: Memory, address: Number, type_: ValueType, mask: Value | None = None) -> Value:
    return emit(nodes.Load(Value(type_), memory, _address(address), _mask(mask))).result


def store(memory: Memory, address: Number, value: Value, mask: Value | None = None) -> None:
    emit(nodes.Store(memory, _address(address), value, _mask(mask)))


def copy(memory: Memory, address: Number, source_memory: Memory, source: Number, nbytes: Number) -> None:
    """Move bytes; the two ranges may overlap."""
    emit(nodes.Copy(memory, _address(address), source_memory, _address(source), ops.coerce(nbytes, i64)))


def fill(memory: Memory, address: Number, byte: Number, nbytes: Number) -> None:
    emit(nodes.Fill(memory, _address(address), ops.coerce(byte, u8), ops.coerce(nbytes, i64)))


def atomic(op: str, memory: Memory, address: Number, value: Value, expected: Number | None = None) -> Value:
    wanted = None if expected is None else ops.coerce(expected, value.type)
    return emit(nodes.Atomic(Value(value.type), op, memory, _address(address), value, wanted)).result


def invoke(target: Function | str | Value, *args: Any, returns: ValueType | None = None) -> Any:
    if isinstance(target, Function):
        returns = target.returns
        values = tuple(ops.coerce(arg, param.type) for arg, param in zip(args, target.params, strict=True))
    else:
        values = tuple(ops.as_value(arg) for arg in args)
    return emit(nodes.Invoke(Value(returns) if returns else None, target, values)).result


@contextmanager
def if_(condition: Value | bool, unlikely: bool = False) -> Iterator[None]:
    node = nodes.If(ops.coerce(condition, bool_), [], [], unlikely)
    with into(emit(node).then):
        yield


@contextmanager
def else_() -> Iterator[None]:
    """The other branch of the `if_` that has just ended."""
    node = current_block()[-1]
    if not isinstance(node, nodes.If):
        raise RuntimeError("else_() must directly follow an if_()")
    with into(node.otherwise):
        yield


@contextmanager
def loop(first: Number, stop: Number | None = None, step: Number = 1, dtype: DType = i64) -> Iterator[Value]:
    """`with loop(n) as i`, with the arguments of `range`."""
    bounds = (0, first, step) if stop is None else (first, stop, step)
    start, end, stride = (ops.coerce(bound, dtype) for bound in bounds)
    node = emit(nodes.For(Value(dtype), start, end, stride, []))
    with into(node.body):
        yield node.index


@contextmanager
def while_(test: Callable[[], Value | bool] = lambda: True) -> Iterator[None]:
    with into([]) as header:
        condition = ops.coerce(test(), bool_)
    with into(emit(nodes.While(header, condition, [])).body):
        yield


@contextmanager
def scope(name: str = "") -> Iterator[object]:
    """A block that `leave(label)` ends early."""
    node = emit(nodes.Scope(name, []))
    with into(node.body):
        yield node.label


def leave(label: object) -> None:
    emit(nodes.Leave(label))


def break_() -> None:
    emit(nodes.Break())


def continue_() -> None:
    emit(nodes.Continue())


def return_(value: Value | None = None) -> None:
    emit(nodes.Return(value))


def rewrite(block: Block, visit: Callable[[Node], None]) -> Block:
    """A new block, built by calling `visit` on each statement. It calls `keep` on those that it wants to stay."""
    with into([]) as rewritten:
        for node in block:
            with at(node.location):
                visit(node)
    return rewritten


def keep(node: Node, visit: Callable[[Node], None]) -> Node:
    """Append `node`, with the blocks inside it rewritten by `visit`. The original is not changed."""
    if isinstance(node, nodes.If):
        node = replace(node, then=rewrite(node.then, visit), otherwise=rewrite(node.otherwise, visit))
    elif isinstance(node, nodes.While):
        node = replace(node, test=rewrite(node.test, visit), body=rewrite(node.body, visit))
    elif isinstance(node, nodes.For | nodes.Scope | nodes.VectorFunction):
        node = replace(node, body=rewrite(node.body, visit))
    current_block().append(node)
    return node


def define(result: Value, value: Value) -> None:
    """Give the result of a statement that is being replaced its new definition."""
    emit(nodes.Compute(result, "copy", (ops.coerce(value, result.type),)))
