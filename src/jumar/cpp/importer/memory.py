"""Loads and stores through C++ pointers.

A pointer to a local memory has that memory's address space. Any other is to global memory or to the stack, and its
top bits tell which: an address in global memory names its allocation there, and the stack has a tag that none has.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from jumar import ir
from jumar.cpp.importer import arithmetic
from jumar.cpp.llvm.model import REGISTER, Scalar
from jumar.cpp.spaces import MEMORY_OF_SPACE, TAG_SHIFT, tag_of
from jumar.ir import Memory, Value, i64
from jumar.isa.records import NotSimulated
from jumar.isa.scalar.language import IN_OBJECT


@dataclass(frozen=True)
class Origin:
    """What is known of a pointer from the way that it was made. `size` is that of the variable it points into."""

    memory: Memory
    start: int = 0
    size: int | None = None
    name: str = field(default="", compare=False)


GLOBAL = Origin(Memory.GM)
UNDEFINED = Origin(Memory.HOST)
"""Of what stands in for uninitialised data."""


@dataclass(frozen=True, eq=False)
class Pointer:
    address: Value
    space: int = 0
    origin: Origin | None = None
    array: ir.Extent | None = None
    """The static array of a local memory that it points into, if that is known."""

    @property
    def is_private(self) -> bool:
        return self.origin is not None and self.origin.memory is Memory.PRIVATE


def in_space(pointer: Pointer, space: int) -> Pointer:
    address, array = pointer.address, pointer.array
    if pointer.space and not space:
        memory = MEMORY_OF_SPACE[pointer.space]
        return Pointer(address + tag_of(memory), 0, Origin(memory), array)
    if space in MEMORY_OF_SPACE and pointer.origin == Origin(MEMORY_OF_SPACE[space]):
        return Pointer(address - tag_of(MEMORY_OF_SPACE[space]), space, array=array)
    return Pointer(address if pointer.space else address & (1 << TAG_SHIFT) - 1, space)


class Accesses:
    """`undefined` is where the stack has a word that nothing writes. `tagged` are the memories, beside global memory,
    that a plain pointer may lead to."""

    def __init__(self, undefined: int, tagged: list[Memory]) -> None:
        self.undefined_word, self.tagged = undefined, tagged
        self.aligns_private = False
        """Whether an access to private memory must be aligned, as any other must."""
        self.scalar_code: ir.Block | None = None
        """Inside a vector function, the code that runs just before it."""

    def undefined(self, dtype: ir.DType | ir.VectorType) -> Value:
        if isinstance(dtype, ir.VectorType):
            return ir.splat(self.undefined(dtype.dtype), dtype.lanes)
        with ir.into(ir.current_block() if self.scalar_code is None else self.scalar_code):
            return ir.load(Memory.PRIVATE, self.undefined_word, ir.i8 if dtype is ir.bool_ else dtype).to(dtype)

    def in_each_memory(self, pointer: Pointer, nbytes: Value | int, access: Callable[[Memory, Value], None]) -> None:
        address, origin = pointer.address, pointer.origin
        if pointer.space:
            if pointer.space not in MEMORY_OF_SPACE:
                raise NotSimulated(f"address space {pointer.space} is no memory of the chip")
            if (array := pointer.array) and array.start is not None and array.nbytes is not None:
                _require_inside(address - array.start, nbytes, array.nbytes)
            return access(MEMORY_OF_SPACE[pointer.space], address)
        if origin is None:
            with ir.scope() as done:
                for memory in self.tagged:
                    # An address just before the memory's start still counts as its own.
                    with ir.if_((address + (1 << TAG_SHIFT - 1)) >> TAG_SHIFT == tag_of(memory) >> TAG_SHIFT):
                        access(memory, address - tag_of(memory))
                        ir.leave(done)
                access(Memory.GM, address)
            return
        if origin.memory is Memory.GM:
            return access(Memory.GM, address)
        offset = address - tag_of(origin.memory)
        if origin.size is not None:
            _require_inside(offset - origin.start, nbytes, origin.size)
        access(origin.memory, offset)

    def load(self, pointer: Pointer, type_: Scalar, alignment: int) -> Value:
        dtype = arithmetic.dtype_of(type_)
        if pointer.origin is UNDEFINED:
            return self.undefined(dtype)
        pieces, loaded = self._pieces(type_, alignment, pointer), []

        def access(memory: Memory, address: Value) -> None:
            loaded.append(_joined([ir.load(memory, address + at, piece) for at, piece in pieces], type_))
            if result is not None:
                result.set(loaded[-1])

        result = ir.declare(dtype) if pointer.origin is None and not pointer.space else None
        self.in_each_memory(pointer, _stored_bytes(type_), access)
        return loaded[0] if result is None else result.get()

    def store(self, pointer: Pointer, type_: Scalar, alignment: int, value: Value) -> None:
        pieces = self._pieces(type_, alignment, pointer)
        if value.dtype.is_float and len(pieces) > 1:
            value = value.view(ir.signed(type_.bits))

        def access(memory: Memory, address: Value) -> None:
            for at, piece in pieces:
                ir.store(memory, address + at, value if value.lanes else (value >> 8 * at if at else value).to(piece))

        self.in_each_memory(pointer, _stored_bytes(type_), access)

    def _pieces(self, type_: Scalar, alignment: int, pointer: Pointer) -> list[tuple[int, ir.DType]]:
        return _pieces(type_, _stored_bytes(type_) if pointer.is_private and not self.aligns_private else alignment)

    def atomic(self, op: str, pointer: Pointer, value: Value, expected: Value | None) -> Value:
        old = ir.declare(value.type)

        def access(memory: Memory, address: Value) -> None:
            old.set(ir.atomic(op, memory, address, value, expected))

        self.in_each_memory(pointer, value.type.size, access)
        return old.get()

    def fill(self, pointer: Pointer, byte: Value, nbytes: Value, alignment: int = 1) -> None:
        self.in_each_memory(pointer, nbytes, lambda memory, address: ir.fill(memory, address, byte, nbytes))

    def copy(
        self, target: Pointer, source: Pointer, nbytes: Value, alignment: int = 1, may_overlap: bool = True
    ) -> None:
        if source.origin is UNDEFINED:
            return self.fill(target, self.undefined(ir.u8), nbytes)

        def into(memory: Memory, address: Value) -> None:
            self.in_each_memory(source, nbytes, lambda other, start: ir.copy(memory, address, other, start, nbytes))

        self.in_each_memory(target, nbytes, into)


def _require_inside(offset: Value, nbytes: Value | int, size: int) -> None:
    count = ir.coerce(nbytes, i64)
    if not (isinstance(offset, ir.Const) and isinstance(count, ir.Const) and 0 <= offset.value <= size - count.value):
        IN_OBJECT(offset, count, size)


def _stored_bytes(type_: Scalar) -> int:
    return (type_.bits + 7) // 8


def _pieces(type_: Scalar, alignment: int) -> list[tuple[int, ir.DType]]:
    """The offset and the dtype of each access. A packed struct's member takes several, as it does on the card."""
    nbytes, dtype = _stored_bytes(type_), arithmetic.dtype_of(type_)
    size = min(alignment if alignment < nbytes else nbytes, nbytes & -nbytes)
    if type_ == REGISTER or (size == type_.size and dtype is not ir.bool_):
        return [(0, dtype)]
    return [(at, ir.unsigned(8 * size)) for at in range(0, nbytes, size)]


def _joined(parts: list[Value], type_: Scalar) -> Value:
    dtype = arithmetic.dtype_of(type_)
    if len(parts) == 1:
        return parts[0] if type_ == REGISTER else parts[0].to(dtype)
    bits = ir.const(0, ir.signed(dtype.bits))
    for index, part in enumerate(parts):
        bits |= part.to(bits.dtype) << index * part.dtype.bits
    return arithmetic.wrapped(bits, type_).view(dtype)
