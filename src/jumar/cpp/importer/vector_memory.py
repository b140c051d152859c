"""Loads and stores inside a vector function.

The function is queued on the vector pipe while the scalar unit goes on. So what it only reads of the scalar unit's
variables, it gets by value.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from jumar import ir
from jumar.cpp.importer.arithmetic import dtype_of
from jumar.cpp.importer.memory import GLOBAL, UNDEFINED, Accesses, Origin, Pointer
from jumar.cpp.importer.uses import Use
from jumar.cpp.llvm.model import REGISTER, Scalar, Sequence, Type
from jumar.cpp.spaces import MEMORY_OF_SPACE, tag_of
from jumar.ir import Memory, Value, nodes
from jumar.isa.records import Refusal

_WIDEST_UNIT = 4
"""Of a thread's copy or fill. Narrower units would give its arrays a slower layout."""
_MOST_UNROLLED = 16
_MOST_LANES = 8


@dataclass(frozen=True)
class Variable:
    """One that is in memory, and what a vector function does with it."""

    pointer: Pointer
    use: Use
    is_set_outside: bool = True
    is_global: bool = False
    is_constant: bool = False

    @property
    def may_change(self) -> bool:
        return self.pointer.is_private and not self.is_constant and bool(self.use & (Use.WRITE | Use.ESCAPE))


class RegisterAccesses(Accesses):
    writes_global = False

    def __init__(self, outer: Accesses, variables: Collection[Variable]) -> None:
        super().__init__(outer.undefined_word, outer.tagged)
        self.scalar_code: ir.Block = ir.current_block()
        self._outer, self._changed = outer, {each.pointer.origin for each in variables if each.may_change}
        self._given: dict[tuple[int, Scalar], Value] = {}

    def store(self, pointer: Pointer, type_: Scalar, alignment: int, value: Value) -> None:
        if pointer.origin is GLOBAL and not self.writes_global:
            raise Refusal("a SIMD function cannot write to global memory", "write to UB, and copy that out afterwards")
        super().store(pointer, type_, alignment, value)

    def _is_given(self, pointer: Pointer) -> bool:
        return pointer.is_private and pointer.origin not in self._changed and isinstance(pointer.address, ir.Const)

    def _moves_whole(self, *pointers: Pointer) -> bool:
        return all(each.origin is UNDEFINED or (each.is_private and not self._is_given(each)) for each in pointers)

    def load(self, pointer: Pointer, type_: Scalar, alignment: int) -> Value:
        return (
            self._from_outside(pointer, type_)
            if type_ != REGISTER and self._is_given(pointer)
            else super().load(pointer, type_, alignment)
        )

    def _from_outside(self, pointer: Pointer, type_: Scalar) -> Value:
        assert isinstance(pointer.address, ir.Const)
        if (key := (pointer.address.value, type_)) not in self._given:
            with ir.into(self.scalar_code):
                self._given[key] = self._outer.load(pointer, type_, type_.size)
        return self._given[key]

    def copy(
        self, target: Pointer, source: Pointer, nbytes: Value, alignment: int = 1, may_overlap: bool = True
    ) -> None:
        if self._moves_whole(target, source):
            return super().copy(target, source, nbytes)
        unit = _unit(nbytes, alignment)
        is_given = self._is_given(source)  # a loop cannot index what is given by value

        def move(offset: Value | int) -> None:
            self.store(_at(target, offset), unit, unit.size, self.load(_at(source, offset), unit, unit.size))

        _each_unit(nbytes, unit.size, move, target.address > source.address if may_overlap else None, is_given)

    def fill(self, pointer: Pointer, byte: Value, nbytes: Value, alignment: int = 1) -> None:
        if self._moves_whole(pointer):
            return super().fill(pointer, byte, nbytes)
        unit = _unit(nbytes, alignment)
        word = byte.to(ir.unsigned(unit.bits)) * int.from_bytes(b"\1" * unit.size)
        _each_unit(nbytes, unit.size, lambda offset: self.store(_at(pointer, offset), unit, unit.size, word))


class ThreadAccesses(RegisterAccesses):
    """Each access names the array that it is in. A pointer of unknown origin may lead to any that has escaped."""

    writes_global = True

    def __init__(self, outer: Accesses, variables: Collection[Variable]) -> None:
        super().__init__(outer, variables)
        escaped = [each.pointer.origin for each in variables if each.pointer.origin and each.use & Use.ESCAPE]
        self._escaped = [origin for origin in escaped if origin.memory is Memory.PRIVATE]
        self._reaches_ub = Memory.UB in (*outer.tagged, *(origin.memory for origin in escaped))
        self.aligns_private = True

    def _moves_whole(self, *pointers: Pointer) -> bool:
        return False

    def takes_whole(self, pointer: Pointer, type_: Type, alignment: int) -> bool:
        """Whether a short vector moves as one, so that adjacent threads make one access of adjacent bytes."""
        if not (isinstance(type_, Sequence) and type_.is_vector and isinstance(element := type_.element, Scalar)):
            return False
        is_plain = element.space is None and 8 <= element.bits <= 8 * alignment and 2 <= type_.length <= _MOST_LANES
        return is_plain and not pointer.is_private and pointer.origin is not UNDEFINED

    def load_vector(self, pointer: Pointer, type_: Sequence) -> Value:
        lanes = ir.declare(dtype_of(type_.element)[type_.length])
        self.in_each_memory(pointer, type_.size, lambda memory, at: lanes.set(ir.load(memory, at, lanes.type)))
        return lanes.get()

    def store_vector(self, pointer: Pointer, lanes: Value) -> None:
        self.in_each_memory(pointer, lanes.type.size, lambda memory, at: ir.store(memory, at, lanes))

    def copy(
        self, target: Pointer, source: Pointer, nbytes: Value, alignment: int = 1, may_overlap: bool = True
    ) -> None:
        unit = _unit(nbytes, alignment)
        type_ = Sequence(unit, nbytes.value // unit.size if isinstance(nbytes, ir.Const) else 0, is_vector=True)
        if all(self.takes_whole(each, type_, alignment) for each in (target, source)):
            return self.store_vector(target, self.load_vector(source, type_))
        super().copy(target, source, nbytes, alignment, may_overlap)

    def take_copies(self, variables: Collection[Variable], is_whole_kernel: bool) -> None:
        """Give each thread its own copy of those of the scalar unit's variables that it may change."""
        for variable in (each for each in variables if each.may_change and each.is_set_outside):
            origin = variable.pointer.origin
            assert origin is not None and origin.size is not None
            if variable.is_global:
                raise Refusal(f"threads cannot change the global variable {origin.name}", "keep it in UB or GM")
            if variable.use & Use.WRITE and not is_whole_kernel:
                message = f"threads cannot change {origin.name or 'a variable'}, which is on the scalar unit's stack"
                raise Refusal(message, "a SIMT function's pointers must lead to UB or GM")
            unit = _unit(ir.as_value(origin.size), _WIDEST_UNIT)
            for offset in range(0, origin.size, unit.size):
                part = _at(variable.pointer, offset)
                self.store(part, unit, unit.size, self._from_outside(part, unit))

    def in_each_memory(self, pointer: Pointer, nbytes: Value | int, access: Callable[[Memory, Value], None]) -> None:
        address, origin = pointer.address, pointer.origin
        if pointer.space in MEMORY_OF_SPACE:
            _within(pointer.array, access, MEMORY_OF_SPACE[pointer.space], address)
        elif origin is None and not pointer.space:
            self._anywhere(address, [*self._escaped, *[Origin(Memory.UB)] * self._reaches_ub], access)
        elif origin is None or origin.memory is Memory.GM:
            super().in_each_memory(pointer, nbytes, access)
        else:
            extent = pointer.array if origin.size is None else ir.Extent(origin.name, origin.start, origin.size)
            _within(extent, access, origin.memory, address - tag_of(origin.memory))

    def _anywhere(self, address: Value, origins: list[Origin], access: Callable[[Memory, Value], None]) -> None:
        if not origins:
            return access(Memory.GM, address)
        origin, *others = origins
        offset = address - (tag_of(origin.memory) + origin.start)
        # An address that is a little outside UB still counts as its own.
        with ir.if_(abs(offset) < 1 << 36 if origin.size is None else offset.to(ir.u64) < origin.size):
            self.in_each_memory(Pointer(address, 0, origin), 0, access)
        with ir.else_():
            self._anywhere(address, others, access)


def _within(extent: ir.Extent | None, access: Callable[[Memory, Value], None], memory: Memory, address: Value) -> None:
    block = ir.current_block()
    first = len(block)
    access(memory, address)
    for node in block[first:]:
        if isinstance(node, nodes.Load | nodes.Store | nodes.Atomic):
            node.extent = extent


def _at(pointer: Pointer, offset: Value | int) -> Pointer:
    return replace(pointer, address=pointer.address + offset)


def _unit(nbytes: Value, alignment: int) -> Scalar:
    whole = nbytes.value & -nbytes.value or 1 if isinstance(nbytes, ir.Const) else 1
    return Scalar(8 * min(whole, alignment, _WIDEST_UNIT))


def _each_unit(
    nbytes: Value,
    size: int,
    action: Callable[[Value | int], None],
    backwards: Value | None = None,
    unrolls: bool = False,
) -> None:
    if isinstance(nbytes, ir.Const) and (unrolls or (backwards is None and nbytes.value <= size * _MOST_UNROLLED)):
        for offset in range(0, min(nbytes.value, ir.PRIVATE_BYTES), size):
            action(offset)
        return
    with ir.loop(0, nbytes, size) as step:
        action(step if backwards is None else ir.select(backwards, nbytes - size - step, step))
