"""Translates the instructions of one inlined function."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, reduce
from operator import or_
from typing import Any, TypeVar

from jumar import ir
from jumar.cpp.importer import arithmetic, assembly, memory, storage
from jumar.cpp.importer.calls import PORT, Calls
from jumar.cpp.importer.control import ControlFlow
from jumar.cpp.importer.iterations import with_counters
from jumar.cpp.importer.locations import Locations
from jumar.cpp.importer.memory import GLOBAL, Accesses, Pointer
from jumar.cpp.importer.regions import as_threads, outlined
from jumar.cpp.importer.structure import Structure
from jumar.cpp.importer.threads import ThreadCalls
from jumar.cpp.importer.tidying import tidied, unpack_arguments
from jumar.cpp.importer.used_lanes import mark_loads
from jumar.cpp.importer.uses import Use, uses_in
from jumar.cpp.importer.values import Held, Values, assembled, dtypes_in, numbers_in
from jumar.cpp.importer.vector_memory import RegisterAccesses, ThreadAccesses, Variable
from jumar.cpp.llvm.annotations import ENTER, LEAVE
from jumar.cpp.llvm.model import (
    POINTER,
    REGISTER,
    BasicBlock,
    Function,
    Instruction,
    Operand,
    Scalar,
    Sequence,
    Special,
    Type,
    parts_of,
)
from jumar.cpp.llvm.reader import BINARY, CASTS, Module
from jumar.cpp.spaces import MEMORY_OF_SPACE
from jumar.ir import Location, Memory, Value, Var, i64, nodes
from jumar.isa.builtins.internal import PRINT_BUFFER
from jumar.isa.builtins.scalar import BLOCK_INDEX
from jumar.isa.records import NotSimulated, Refusal
from jumar.isa.scalar.printing import FAIL
from jumar.isa.scalar.system import GET_BLOCK_NUM

T = TypeVar("T")

_REGISTERS = {"@block_idx": BLOCK_INDEX, "@block_num": GET_BLOCK_NUM, "@g_sysPrintFifoSpace": PRINT_BUFFER}
"""The variables that the compiler or the runtime sets."""
_LANEWISE = (BINARY | CASTS | {"icmp", "fcmp", "fneg", "select"}) - {"bitcast"}
_NOT_SIMULATED = {
    "va_arg": "a function with a variable number of arguments",
    "atomicrmw": "a C++ atomic",
    "cmpxchg": "a C++ atomic",
    "fence": "a C++ memory fence",
    "indirectbr": "a computed goto",
    "callbr": "inline assembly",
    "invoke": "an exception",
}


class RefusedAt(Exception):
    def __init__(self, refusal: Refusal, location: Location) -> None:
        self.refusal, self.location = refusal, location


class FunctionImporter:
    """`threads` are those of a pure SIMT kernel, along each dimension."""

    def __init__(
        self,
        module: Module,
        function: Function,
        globals_: storage.Globals,
        locations: Locations,
        threads: tuple[int, ...] = (),
    ) -> None:
        self.module, self.function, self.globals, self.locations = module, function, globals_, locations
        self.values = Values()
        self.structure = Structure(function.blocks)
        self._blocks = as_threads(function.blocks, threads) if threads else outlined(function.blocks)
        instructions = (each for block in self._blocks.values() for each in block.instructions)
        functions = [each for each in instructions if each.op == "vector_function"]
        self.has_threads = any(each.operands for each in functions)
        inner = (block for each in functions for block in each.detail.values())
        # A vector function may run when the scalar unit has long gone on, so its variables share no bytes.
        lasting = uses_in(inner, function)
        self._offsets, self.stack_end = storage.stack_offsets(self.structure, globals_.stack_start, lasting)
        casts = (each for each in function.definitions.values() if each.op == "addrspacecast")
        spaces = {getattr(each.operands[0].type, "space", 0) for each in casts}
        escaped = [memory for space, memory in MEMORY_OF_SPACE.items() if space in spaces]
        self.accesses = Accesses(globals_.undefined_word, [Memory.PRIVATE, *escaped])
        self.calls = Calls(self, module, function, self.structure, self.values, self.accesses, locations)
        self._phis: dict[str, list[Var]] = {}
        self._vector_functions: list[tuple[nodes.VectorFunction, ir.Block]] = []
        self.thread_calls = ThreadCalls(self.calls)

    def reserve(self, nbytes: int) -> Pointer:
        """More of the stack, for as long as the kernel runs."""
        start, self.stack_end = self.stack_end + -self.stack_end % 8, self.stack_end + -self.stack_end % 8 + nbytes
        return storage.on_stack(start, nbytes)

    def body(self, arguments: dict[str, Held]) -> ir.Block:
        code: ir.Block = []
        with self.values.inside(code):
            for name, held in arguments.items():
                self.values.define(name, held)
            structure = self.structure if self._blocks is self.function.blocks else Structure(self._blocks)
            ControlFlow(structure, self.values, self).build()
        self.values.finish()
        for function, declarations in self._vector_functions:
            function.body = tidied(function.body, declarations)
            if not function.threads:
                mark_loads(function.body)
        if self._vector_functions:
            unpack_arguments(code)
        return self.values.declarations + code

    def location_of(self, instruction: Instruction) -> Location:
        return self.locations.at(instruction.location)

    def _at(self, instruction: Instruction, action: Callable[[Any], T], subject: Any) -> T:
        location = self.location_of(instruction)
        try:
            with ir.at(location):
                return action(subject)
        except Refusal as refusal:
            raise RefusedAt(refusal, location) from None

    def statements(self, block: BasicBlock) -> None:
        for instruction in block.instructions:
            held = self._at(instruction, self.translate, instruction)
            if instruction.result:
                self.values.define(instruction.result, held)

    def conditions(self, branch: Instruction) -> list[tuple[Value | None, str]]:
        labels = branch.detail
        if not branch.operands:
            return [(None, labels[0])]
        chosen = self._at(branch, self.number, branch.operands[0])
        if branch.op == "br":
            return [(chosen, labels[0]), (None, labels[1])]
        cases: dict[str, list[Value]] = {}
        for case, label in zip(branch.operands[1:], labels[1:], strict=True):
            cases.setdefault(label, []).append(chosen == self.number(case))
        return [*((reduce(or_, tests), label) for label, tests in cases.items()), (None, labels[0])]

    def _variables_of(self, phi: Instruction) -> list[Var]:
        if phi.result not in self._phis:
            self._phis[phi.result] = [self.values.variable(dtype) for dtype in dtypes_in(phi.type)]
        return self._phis[phi.result]

    def edge(self, source: BasicBlock, target: BasicBlock) -> None:
        for phi in target.instructions:
            if phi.op != "phi":
                break
            incoming = self._at(source.instructions[-1], self.held, phi.operands[phi.detail.index(source.label)])
            for variable, value in zip(self._variables_of(phi), numbers_in(incoming), strict=True):
                variable.set(value)

    def held(self, operand: Operand) -> Held:
        type_, value = operand
        if type_ == REGISTER and isinstance(value, str) and not self.values.is_own(value):
            value = Special.UNDEFINED  # No register keeps its lanes from one vector function to the next.
        if isinstance(value, str):
            return self.values[value] if value[0] == "%" else self.globals.pointer_to(self.module, value)
        if isinstance(value, Value | Pointer):
            return value
        if isinstance(value, Instruction):
            return self.translate(value)
        if isinstance(value, tuple):
            return tuple(map(self.held, value))
        if isinstance(value, bytes):
            return tuple(ir.const(byte, ir.i8) for byte in value)
        if value is Special.UNDEFINED:
            return assembled(type_, map(self.accesses.undefined, dtypes_in(type_)))
        return assembled(type_, (ir.const(0 if value is Special.ZERO else value, dtype) for dtype in dtypes_in(type_)))

    def number(self, operand: Operand) -> Value:
        held = self.held(operand)
        if isinstance(held, tuple):
            raise NotSimulated("the scalar unit has no arithmetic on vector types")
        return held.address if isinstance(held, Pointer) else held

    def translate(self, instruction: Instruction) -> Held:
        op, operands = instruction.op, instruction.operands
        if op in _LANEWISE and _is_lanewise(instruction):
            return tuple(map(self.translate, self._lanes_of(instruction)))
        if op in BINARY:
            return arithmetic.binary(op, instruction.type, *map(self.number, operands))
        if op in CASTS:
            return self._cast(instruction)
        if op in ("br", "switch", "ret", "nothing"):
            return None
        if op in ("load", "store") and self.locations.is_auto_synced(instruction.location):
            return self._auto_synced(instruction)
        if handler := getattr(self, f"_{op}", None):
            return handler(instruction, *operands)
        raise NotSimulated(f"a kernel cannot hold {_NOT_SIMULATED.get(op, f'the LLVM instruction {op}')}")

    def _auto_synced(self, access: Instruction) -> Held:
        block = ir.current_block()
        start = len(block)
        held: Held = getattr(self, f"_{access.op}")(access, *access.operands)
        for node in ir.walk(block[start:]):
            if isinstance(node, nodes.Load | nodes.Store):
                node.auto_synced = True
        return held

    def _lanes_of(self, instruction: Instruction) -> Iterator[Instruction]:
        """The same operation on each lane of short vectors, such as `float2`."""
        type_ = getattr(instruction.type, "element", instruction.type)
        columns = ([Operand(each.type.element, lane) for lane in self.held(each)] for each in instruction.operands)  # type: ignore[union-attr]
        return (replace(instruction, type=type_, operands=list(lanes)) for lanes in zip(*columns, strict=True))

    def _cast(self, cast: Instruction) -> Held:
        (operand,), target = cast.operands, cast.type
        source = operand.type
        if not (isinstance(source, Scalar) and isinstance(target, Scalar)):
            return _reinterpreted(self.held(operand), target)
        if cast.op == "addrspacecast":
            return memory.in_space(self.held(operand), target.space or 0)
        value = arithmetic.cast(cast.op, source, target, self.number(operand))
        return value if target.space is None else Pointer(value, target.space)

    def _icmp(self, compare: Instruction, left: Operand, right: Operand) -> Value:
        return arithmetic.compare_integers(compare.detail, left.type, self.number(left), self.number(right))

    def _fcmp(self, compare: Instruction, left: Operand, right: Operand) -> Value:
        return arithmetic.compare_floats(compare.detail, self.number(left), self.number(right))

    def _fneg(self, instruction: Instruction, operand: Operand) -> Value:
        return -self.number(operand)

    def _freeze(self, instruction: Instruction, operand: Operand) -> Held:
        return self.held(operand)

    def _select(self, select: Instruction, condition: Operand, *choices: Operand) -> Held:
        chosen, (then, otherwise) = self.number(condition), (numbers_in(self.held(each)) for each in choices)
        return assembled(select.type, (ir.select(chosen, *pair) for pair in zip(then, otherwise, strict=True)))

    def _phi(self, phi: Instruction, *incoming: Operand) -> Held:
        return assembled(phi.type, (variable.get() for variable in self._variables_of(phi)))

    def _alloca(self, alloca: Instruction, length: Operand | None = None) -> Pointer:
        if length is not None:
            raise Refusal("an array on the stack must have a constant length")
        return storage.on_stack(self._offsets[alloca.result], alloca.detail.size, alloca.result[1:].partition(".")[0])

    def _getelementptr(self, instruction: Instruction, base: Operand, *indices: Operand) -> Pointer:
        pointer = self.held(base)
        steps = [each.value if isinstance(each.value, int) else self.number(each).to(i64) for each in indices]
        return replace(pointer, address=sum(storage.steps_of(instruction.detail, steps), pointer.address))

    def _scalars_at(self, pointer: Pointer, type_: Type, alignment: int) -> Iterator[tuple[Pointer, Scalar, int]]:
        if isinstance(type_, Scalar):
            yield pointer, type_, alignment
            return
        for offset, part in parts_of(type_):
            there = replace(pointer, address=pointer.address + offset)
            yield from self._scalars_at(there, part, min(alignment, offset & -offset or alignment))

    def load(self, pointer: Pointer, type_: Type, alignment: int) -> Held:
        if isinstance(self.accesses, ThreadAccesses) and self.accesses.takes_whole(pointer, type_, alignment):
            assert isinstance(type_, Sequence)
            lanes = self.accesses.load_vector(pointer, type_)
            return tuple(lanes[lane] for lane in range(type_.length))
        return assembled(type_, (self.accesses.load(*each) for each in self._scalars_at(pointer, type_, alignment)))

    def _load(self, load: Instruction, pointer: Operand) -> Held:
        if isinstance(pointer.value, str) and pointer.value in _REGISTERS:
            value = _REGISTERS[pointer.value]().to(arithmetic.dtype_of(load.type))
            return Pointer(value, 0, GLOBAL) if load.type == POINTER else value
        if pointer.type == PORT:
            return self.held(pointer)
        self.thread_calls.check_access(pointer, load.type.size)
        return self.load(self.held(pointer), load.type, load.detail)

    def _store(self, store: Instruction, stored: Operand, pointer: Operand) -> None:
        if pointer.type == PORT:
            return self.values.define(pointer.value, self.held(stored))
        self.thread_calls.check_access(pointer, stored.type.size)
        target, values = self.held(pointer), list(numbers_in(self.held(stored)))
        if isinstance(self.accesses, ThreadAccesses) and self.accesses.takes_whole(target, stored.type, store.detail):
            lanes = ir.splat(values[0], len(values))
            for lane, value in enumerate(values[1:], 1):
                lanes = ir.insert(lanes, lane, value)
            return self.accesses.store_vector(target, lanes)
        for scalar, value in zip(self._scalars_at(target, stored.type, store.detail), values, strict=True):
            self.accesses.store(*scalar, value)

    def _extractvalue(self, extract: Instruction, aggregate: Operand) -> Held:
        return reduce(tuple.__getitem__, extract.detail, self.held(aggregate))

    def _insertvalue(self, insert: Instruction, aggregate: Operand, part: Operand) -> Held:
        return _with_part(self.held(aggregate), insert.detail, self.held(part))

    def _extractelement(self, extract: Instruction, vector: Operand, index: Operand) -> Held:
        return self.held(vector)[_lane(index)]

    def _insertelement(self, insert: Instruction, vector: Operand, part: Operand, index: Operand) -> Held:
        return _with_part(self.held(vector), [_lane(index)], self.held(part))

    def _shufflevector(self, shuffle: Instruction, first: Operand, second: Operand, picks: Operand) -> Held:
        lanes = self.held(first) + self.held(second)
        return tuple(lanes[getattr(pick, "value", 0)] for pick in self.held(picks))

    def _call(self, call: Instruction, *arguments: Operand) -> Held:
        if call.detail not in (ENTER, LEAVE):
            return (self.thread_calls if self.thread_calls.takes(call) else self.calls).translate(call)
        if call.detail == ENTER and (self.thread_calls.counts or arguments[1:]):
            raise Refusal("a vector function cannot start another, unless both work on registers")
        return None

    def _vector_function(self, instruction: Instruction, *counts: Operand) -> None:
        threads = tuple(self.number(count).to(ir.u32) for count in counts)
        outer, variables = self.accesses, list(self._variables_in(instruction.detail))
        inner = (ThreadAccesses if threads else RegisterAccesses)(outer, variables)
        self.accesses = self.calls.accesses = inner
        self.thread_calls.counts = threads
        declarations: ir.Block = []
        code: ir.Block = []
        with self.values.vector_function(declarations), self.values.inside(code):
            if isinstance(inner, ThreadAccesses):
                inner.take_copies(variables, is_whole_kernel=bool(self.thread_calls.grid))
            ControlFlow(Structure(with_counters(instruction.detail)), self.values, self).build()
        self._vector_functions.append((ir.emit(nodes.VectorFunction(code, threads)), declarations))
        self.accesses = self.calls.accesses = outer
        self.thread_calls.counts = ()

    def _variables_in(self, blocks: dict[str, BasicBlock]) -> Iterator[Variable]:
        for name, use in uses_in(blocks.values(), self.function).items():
            if name[0] == "@":
                if (pointer := self.globals.placed(self.module, name)) is not None:
                    is_constant = getattr(self.module.global_named(name), "is_constant", False)
                    yield Variable(pointer, use, is_global=True, is_constant=is_constant)
            elif (definition := self.function.definitions.get(name)) is None:
                yield Variable(self.values[name], use)
            elif definition.op == "alloca":
                yield Variable(self._alloca(definition), use, is_set_outside=name in self._used_outside)

    @cached_property
    def _used_outside(self) -> dict[str, Use]:
        return uses_in(self._blocks.values(), self.function)

    def _asm(self, instruction: Instruction) -> Held:
        result = assembly.result_of(instruction.detail)
        if not isinstance(instruction.type, Scalar):
            return None
        dtype = arithmetic.dtype_of(instruction.type)
        return self.accesses.undefined(dtype) if result is None else result.to(dtype)

    def _unreachable(self, instruction: Instruction) -> None:
        FAIL("the kernel went on where C++ says that it cannot")


def _is_lanewise(instruction: Instruction) -> bool:
    return all(isinstance(operand.type, Sequence) for operand in instruction.operands)


def _lane(index: Operand) -> int:
    if not isinstance(index.value, int):
        raise NotSimulated("the scalar unit cannot pick a lane of a vector type at run time")
    return index.value


def _with_part(aggregate: tuple[Any, ...], path: list[int], part: Held) -> Held:
    index, *rest = path
    return (*aggregate[:index], _with_part(aggregate[index], rest, part) if rest else part, *aggregate[index + 1 :])


def _reinterpreted(held: Held, target: Type) -> Held:
    """A small vector as a number, or the reverse. They are how the host's calling convention passes small structs."""
    words, position = [ir.const(0, ir.u64)] * -(-target.size // 8), 0
    for value in numbers_in(held):
        words[position // 64] |= value.view(ir.unsigned(value.dtype.bits)).to(ir.u64) << position % 64
        position += value.dtype.bits
    places = ((dtype, *divmod(lane * dtype.bits, 64)) for lane, dtype in enumerate(dtypes_in(target)))
    return assembled(
        target, ((words[word] >> shift).to(ir.unsigned(dtype.bits)).view(dtype) for dtype, word, shift in places)
    )
