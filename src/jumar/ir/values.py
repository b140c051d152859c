"""Values, variables and references. Their operators append to the block that is being built."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from jumar.ir.types import (
    ArrayType,
    DType,
    HostPointer,
    HostType,
    Items,
    StructType,
    Type,
    ValueType,
    VectorType,
    i64,
    u64,
)


def _binary(op: str, reflected: bool = False) -> Any:
    def method(self: Value, other: Any) -> Value:
        if not isinstance(other, Value | int | float):
            return NotImplemented
        return ops.binary(op, other, self) if reflected else ops.binary(op, self, other)

    return method


class Value:
    """A scalar, a vector or a pointer, computed once.

    A Python number takes the other operand's type, a scalar meets a vector in every lane, and the narrower of
    two types widens. Integers wrap, `//` and `%` truncate as in C, and `>>` follows the sign.
    """

    __slots__ = ("name", "type")
    __array_ufunc__ = None

    def __init__(self, type_: ValueType, name: str = "") -> None:
        self.type = type_
        self.name = name

    @property
    def dtype(self) -> DType:
        """The type of one lane; for a pointer, of what it points to."""
        type_ = self.type
        if isinstance(type_, DType):
            return type_
        if type_.dtype is None:
            raise TypeError("this address has no element type")
        return type_.dtype

    @property
    def lanes(self) -> int:
        """0 for a scalar."""
        return self.type.lanes if isinstance(self.type, VectorType) else 0

    def to(self, dtype: DType) -> Value:
        """Convert each lane: floats round to nearest even, and truncate and saturate into integers."""
        return ops.convert(self, dtype)

    def view(self, type_: ValueType) -> Value:
        """The same bits as another type. A vector viewed as a dtype gets as many lanes as fit."""
        return ops.bitcast(self, type_)

    def __getitem__(self, lane: int | slice | Value) -> Value:
        if isinstance(lane, slice):
            return ops.shuffle(self, range(self.lanes)[lane])
        return ops.extract(self, lane)

    __add__, __radd__ = _binary("add"), _binary("add", True)
    __sub__, __rsub__ = _binary("sub"), _binary("sub", True)
    __mul__, __rmul__ = _binary("mul"), _binary("mul", True)
    __truediv__, __rtruediv__ = _binary("div"), _binary("div", True)
    __floordiv__, __rfloordiv__ = _binary("div"), _binary("div", True)
    __mod__, __rmod__ = _binary("rem"), _binary("rem", True)
    __and__, __rand__ = _binary("and"), _binary("and", True)
    __or__, __ror__ = _binary("or"), _binary("or", True)
    __xor__, __rxor__ = _binary("xor"), _binary("xor", True)
    __lshift__, __rlshift__ = _binary("shl"), _binary("shl", True)
    __rshift__, __rrshift__ = _binary("shr"), _binary("shr", True)
    __lt__, __le__, __gt__, __ge__ = _binary("lt"), _binary("le"), _binary("gt"), _binary("ge")
    __eq__: Any = _binary("eq")
    __ne__: Any = _binary("ne")
    __hash__ = object.__hash__
    __iter__ = None

    def __neg__(self) -> Value:
        return ops.unary("neg", self)

    def __invert__(self) -> Value:
        return ops.unary("not", self)

    def __abs__(self) -> Value:
        return ops.unary("abs", self)

    def __bool__(self) -> bool:
        raise TypeError("this value is only known when the kernel runs, so Python cannot branch on it")

    def __repr__(self) -> str:
        return f"<{self.type} {self.name}>" if self.name else f"<{self.type}>"


Number = Value | int
"""An integer that may only be known when the kernel runs."""


class Const(Value):
    """`value` is a number, for a vector the same in every lane, or a tuple with one per lane."""

    __slots__ = ("value",)

    def __init__(self, type_: ValueType, value: Any) -> None:
        super().__init__(type_)
        self.value = value

    def __repr__(self) -> str:
        return f"<{self.type} = {self.value}>"


class Symbol(Value):
    """The host address of something constant: a function, a linked name, or a table of bytes."""

    __slots__ = ("target",)

    def __init__(self, target: Any) -> None:
        super().__init__(u64)
        self.target = target


class Ref:
    """A place that holds a value, a struct or an array: a variable, a part of one, or host memory.

    `ref.count` and `ref[i]` read a scalar or vector part and refer to a larger one; assigning to them writes.
    An index beyond an array reaches its last element, never other memory.
    """

    __slots__ = ("path", "root", "root_type", "type")
    type: Any
    root: Var | Value
    root_type: Any
    path: tuple[str | Value, ...]

    def __init__(
        self, type_: HostType, root: Var | Value, path: tuple[str | Value, ...] = (), root_type: Any = None
    ) -> None:
        object.__setattr__(self, "type", type_)
        object.__setattr__(self, "root", root)
        object.__setattr__(self, "root_type", root_type or type_)
        object.__setattr__(self, "path", path)

    def part(self, key: str | int | Value) -> Ref:
        """The field or element, unread."""
        if isinstance(key, str):
            type_, path = self.type.member(key).type, (*self.path, key)
        else:
            type_, path = self.type.element, (*self.path, ops.as_value(key))
        if isinstance(type_, HostPointer):
            length = (lambda: Ref.part(self, type_.counted_by).get()) if type_.counted_by else None
            return PointerRef(type_, self.root, path, self.root_type, length)
        return Ref(type_, self.root, path, self.root_type)

    @property
    def is_in_host_memory(self) -> bool:
        """It starts at an address, and not at a variable."""
        return not isinstance(self.root, Var)

    def get(self) -> Value:
        return builder.read(self)

    def set(self, source: Any) -> None:
        builder.assign(self, source)

    def _resolved(self) -> Any:
        return self if isinstance(self.type, StructType | ArrayType) else self.get()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or not (isinstance(self.type, StructType) and self.type.has(name)):
            raise AttributeError(f"{self.type} has no field {name!r}")
        return self.part(name)._resolved()

    def __setattr__(self, name: str, source: Any) -> None:
        self.part(name).set(source)

    def __getitem__(self, index: int | Value) -> Any:
        return self.part(index)._resolved()

    def __setitem__(self, index: int | Value, source: Any) -> None:
        self.part(index).set(source)

    __iter__ = None


class Var(Ref):
    """A variable. `label` is the user's name for it."""

    __slots__ = ("label",)
    label: str

    def __init__(self, type_: Type, label: str = "") -> None:
        super().__init__(type_, self)
        self.relabel(label)

    def relabel(self, label: str) -> None:
        object.__setattr__(self, "label", label)

    def retype(self, type_: StructType) -> None:
        """For an object whose type a later call settles, such as a tensor that is bound after it is made."""
        object.__setattr__(self, "root_type", type_)
        object.__setattr__(self, "type", type_)

    def __repr__(self) -> str:
        return f"<variable {self.type} {self.label}>"


class PointerRef(Ref):
    """A place that holds a host pointer. Reading it gives what it points to; it is assigned a reference, or 0."""

    __slots__ = ("_length", "pointer_type")
    pointer_type: HostPointer
    _length: Callable[[], Value] | None

    def __init__(
        self,
        type_: HostPointer,
        root: Var | Value,
        path: tuple[str | Value, ...] = (),
        root_type: Any = None,
        length: Callable[[], Value] | None = None,
    ) -> None:
        super().__init__(i64, root, path, root_type)
        object.__setattr__(self, "pointer_type", type_)
        object.__setattr__(self, "_length", length)

    def get(self) -> Any:
        return builder.pointee(self.pointer_type.target, builder.read(self), True, self._length)

    def set(self, source: Any) -> None:
        builder.assign(self, builder.as_pointer(source, self.pointer_type))


class Pointee(Ref):
    """What a host pointer points to. `==` and `!=` compare its address with another's, or with 0 for null."""

    __slots__ = ("_length", "_may_be_null")
    root: Value
    _may_be_null: bool
    _length: Callable[[], Value] | None

    def __init__(self, type_: HostType, address: Value, may_be_null: bool, length: Callable[[], Value] | None) -> None:
        super().__init__(type_, address)
        object.__setattr__(self, "_may_be_null", may_be_null)
        object.__setattr__(self, "_length", length)

    def _assert_not_null(self) -> None:
        if self._may_be_null:
            builder.assert_(lambda: self.root != 0, f"a {HostPointer(self.type)} is not null")

    def part(self, key: str | int | Value) -> Ref:
        self._assert_not_null()
        if isinstance(key, str) or not isinstance(self.type, Items):
            return super().part(key)
        index, length = ops.coerce(key, i64), self._length
        if length is not None:
            builder.assert_(lambda: (index >= 0) & (index < length()), "an index is within its array")
        element: Ref = builder.pointee(self.type.element, self.root + index * self.type.element.size)
        return element

    def get(self) -> Value:
        self._assert_not_null()
        return super().get()

    def set(self, source: Any) -> None:
        self._assert_not_null()
        super().set(source)

    def __eq__(self, other: object) -> Any:
        return self.root == builder.as_pointer(other, HostPointer(self.type))

    def __ne__(self, other: object) -> Any:
        return self.root != builder.as_pointer(other, HostPointer(self.type))

    __hash__ = object.__hash__


from jumar.ir import builder, ops  # noqa: E402  (the operators above need them, and they need these classes)
