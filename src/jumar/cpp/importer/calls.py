"""The calls that inlining leaves: of records, of LLVM's intrinsics, and of a few functions of the C library."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol

from jumar import ir
from jumar.chips import LIBRARY_WORKSPACE_BYTES, KernelType
from jumar.cpp import objects
from jumar.cpp.importer import arithmetic
from jumar.cpp.importer.handles import Handles
from jumar.cpp.importer.locations import Locations
from jumar.cpp.importer.memory import GLOBAL, Accesses, Pointer
from jumar.cpp.importer.provenance import Provenance
from jumar.cpp.importer.structure import Structure
from jumar.cpp.importer.values import Held, Values
from jumar.cpp.llvm.model import POINTER, REGISTER, VOID, Function, Instruction, Operand, Scalar
from jumar.cpp.llvm.reader import Module
from jumar.cpp.overloads import overloads_of
from jumar.cpp.spaces import PORT_SPACE
from jumar.ir import DType, Ref, StructType, Value
from jumar.isa.builtins import internal, scalar
from jumar.isa.builtins.operands import RawPointer
from jumar.isa.records import NotSimulated, Refusal
from jumar.isa.scalar import printing
from jumar.isa.scalar.language import CUT
from jumar.isa.scalar.system import SET_SYS_WORKSPACE
from jumar.isa.simd.builtins.printing import DUMP_TENSOR as DUMP_IN_REGISTERS
from jumar.isa.tensor.methods import LOCAL_ADDRESS
from jumar.library import catalogue
from jumar.library.buffers.pools import TPIPE

PORT = Scalar(64, space=PORT_SPACE)
_IGNORED = ("@llvm.lifetime.", "@llvm.invariant.", "@llvm.prefetch", "@llvm.stack", "@llvm.donothing", "@__cxa_atexit")
_INTRINSIC = re.compile(r"@llvm\.(.*?)(?:\.(?:[ifp]|bf)\d+)*")
_OURS = re.compile(r"@(?:jumar_|_ZN5jumar6)(call|type|create|release|kernel_type|result|port)(?:I.*)?")
_ALLOCATION = re.compile(r"@(_Zn[wa]m.*|_Zd[la]Pv.*|malloc|calloc|realloc|free)")
_LIBM = {"fabs": "fabs", "fmin": "minnum", "fmax": "maxnum", "abs": "abs", "labs": "abs", "llabs": "abs"}
_IN_VECTOR_FUNCTIONS = {printing.DUMP_TENSOR.id: DUMP_IN_REGISTERS, internal.DUMP.id: internal.DUMP_IN_REGISTERS}


class Operands(Protocol):
    def held(self, operand: Operand) -> Held: ...

    def number(self, operand: Operand) -> Value: ...


def _ours(instruction: Instruction | None) -> str:
    found = instruction and instruction.op == "call" and _OURS.fullmatch(str(instruction.detail))
    return found[1] if found else ""


@dataclass(eq=False)
class Calls:
    operands: Operands
    module: Module
    function: Function
    structure: Structure
    values: Values
    accesses: Accesses
    locations: Locations
    kernel_type: KernelType | None = None
    """What `KERNEL_TASK_TYPE_DEFAULT` has named."""

    def __post_init__(self) -> None:
        self._types: dict[tuple[Any, ...], StructType] = {}
        self._in_loops = self._objects_that_need_rows()
        made = [each for each in self.function.definitions.values() if _ours(each) == "create"]
        fixed = Counter(self.type_at(each.operands[0]) for each in made if each not in self._in_loops)
        self.handles = Handles(self.values, fixed, {self.type_at(each.operands[0]) for each in self._in_loops})

    def _objects_that_need_rows(self) -> set[Instruction]:
        """Those that a loop makes and keeps, so that several from one place can be alive together."""
        blocks = list(zip(self.structure.blocks, self.structure.loop_of, strict=True))
        kept = {
            operand.value
            for block, _ in blocks
            for each in block.instructions
            if each.op in ("store", "phi", "select", "insertvalue", "zext", "sext")
            for operand in each.operands
            if isinstance(operand.value, str)
        }
        looping = (each for block, loop in blocks if loop is not None for each in block.instructions)
        return {each for each in looping if _ours(each) == "create" and each.result in kept}

    @cached_property
    def widest_shifts(self) -> dict[Any, int]:
        """How far each value is shifted right. One whose high part is taken out too holds several numbers."""
        shifts = (each.operands for each in self.function.definitions.values() if each.op in ("lshr", "ashr"))
        constant = [(value.value, count.value) for value, count in shifts if isinstance(count.value, int)]
        return dict(sorted(constant, key=lambda pair: pair[1]))

    def type_at(self, operand: Operand) -> StructType:
        """Of an object, from the call of `jumar_type` that this operand is the result of."""
        kind, *constants = self.function.definitions[operand.value].operands
        key: tuple[Any, ...] = (self.module.string_named(kind.value), *(constant.value for constant in constants))
        if key not in self._types:
            self._types[key] = objects.type_of(*key)
        return self._types[key]

    def translate(self, call: Instruction) -> Held:
        name = call.detail
        if ours := _ours(call):
            return getattr(self, f"_{ours}")(call, *call.operands)
        if not (isinstance(name, str) and name[0] == "@"):
            raise NotSimulated("a kernel cannot make a virtual call, or call through a pointer to a function")
        if name.startswith(_IGNORED):
            return None if call.type == VOID else ir.const(0, ir.i64)
        if name.startswith("@llvm.var.annotation"):
            return self._annotated(*call.operands[:2])
        if name == "@__ubsan_handle_implicit_conversion":
            return self._conversion(*call.operands)
        if name == "@clock":
            return scalar.CYCLE()
        if name in ("@llvm.trap", "@abort", "@__assert_fail"):
            return self._fail(*call.operands[:1])
        if name in ("@printf", "@jumar_print"):
            return self._printf(*call.operands, is_strict=name == "@printf")
        intrinsic = found[1] if (found := _INTRINSIC.fullmatch(name)) else _LIBM.get(name[1:].removesuffix("f"), "")
        if intrinsic.startswith("mem") or name in ("@memcpy", "@memmove", "@memset"):
            return self._bytes(name, *call.operands)
        if intrinsic == "threadlocal.address":
            return self.operands.held(call.operands[0])
        if intrinsic in arithmetic.INTRINSICS:
            return arithmetic.INTRINSICS[intrinsic](*map(self.operands.number, call.operands))
        raise self._unknown(name)

    def _unknown(self, name: str) -> Refusal:
        if self.module.defines_function(name):
            function = self.module.function(name)
            title = self.module.debug.node(function.subprogram).get("name", name[1:])
            calls = (str(each.detail) for block in function.blocks.values() for each in block.instructions)
            if any(callee.startswith("@llvm.va_start") for callee in calls):
                return NotSimulated(f"{title} takes a variable number of arguments, which a kernel's functions cannot")
            return Refusal(f"{title} calls itself, and a kernel cannot hold recursion", "write it as a loop")
        if _ALLOCATION.fullmatch(name):
            return Refusal("a kernel has no heap, so it cannot use new, malloc or a container", "use an array")
        title = _readable(name[1:].strip('"').removeprefix("llvm."))
        return NotSimulated(
            f"the kernel calls {title}, which this file does not define and the simulator does not have"
        )

    def _bytes(self, name: str, target: Operand, source: Operand, count: Operand, *aligned: Operand) -> Pointer:
        pointer, nbytes = self.operands.held(target), self.operands.number(count).to(ir.i64)
        alignment = aligned[0].value if aligned else 1
        if "set" in name:
            self.accesses.fill(pointer, self.operands.number(source).to(ir.u8), nbytes, alignment)
        else:
            self.accesses.copy(pointer, self.operands.held(source), nbytes, alignment, "move" in name)
        return pointer

    def _annotated(self, variable: Operand, annotation: Operand) -> None:
        """The vendor's compiler makes a parameter with `__kfc_workspace__` the system workspace.

        The toolkit's library keeps messages there, so under its headers the kernel gets the part that follows.
        """
        note = self.module.string_named(annotation.value)
        if note in ("jumar.workspace", "jumar.shared_workspace"):
            parameter = self.operands.held(variable)
            address = self.accesses.load(parameter, POINTER, POINTER.alignment)
            SET_SYS_WORKSPACE(ir.coerce(address, ir.Pointer(ir.u8)))
            if note == "jumar.shared_workspace":
                self.accesses.store(parameter, POINTER, POINTER.alignment, address + LIBRARY_WORKSPACE_BYTES)

    def _fail(self, condition: Operand | None = None) -> None:
        text = condition and self.module.string_named(condition.value)
        printing.FAIL(f"assertion failed: {text}" if text else "the kernel called trap()")

    def _printf(self, template: Operand, *given: Operand, is_strict: bool) -> Value:
        if (text := self.module.string_named(template.value)) is None:
            raise NotSimulated("printf needs a string literal as its format")
        values = [
            string if (string := self.module.string_named(each.value)) is not None else self.operands.number(each)
            for each in given
        ]
        text, numbers = printing.with_strings(text if is_strict else printing.fitted(text, values), values)
        (printing.PRINTF if self.accesses.scalar_code is None else scalar.PRINTF)(text, tuple(numbers))
        return ir.const(0, ir.i32)

    def _conversion(self, table: Operand, before: Operand, after: Operand) -> None:
        """clang's sanitizer tells of a constant that was cut. It folds that, so no truncation is left to look for."""
        if isinstance(before.value, int) and isinstance(after.value, int):
            (source, is_signed), (target, _) = (self._integer_type(each) for each in self._fields(table)[1:3])
            wide = (ir.signed if is_signed else ir.unsigned)(source).wrap(before.value)
            CUT("a constant", ir.const(wide, ir.i64), ir.const(after.value, ir.i64), target)

    def _fields(self, table: Operand) -> tuple[Operand, ...]:
        return self.module.global_named(table.value).initial.value  # type: ignore[union-attr]

    def _integer_type(self, description: Operand) -> tuple[int, int]:
        """Its bits and whether it is signed, from the sanitizer's tables."""
        word = self._fields(description)[1].value
        return 1 << (word >> 1), word & 1

    def _type(self, call: Instruction, *constants: Operand) -> Value:
        return ir.const(0, ir.i32)

    def _port(self, call: Instruction) -> None:
        """It stands for nothing until a register is stored through it."""

    def _kernel_type(self, call: Instruction, name: Operand) -> None:
        self.kernel_type = KernelType[str(self.module.string_named(name.value))]

    def _create(self, call: Instruction, type_: Operand, original: Operand) -> Value:
        """`original` is the handle of the object that this one is a copy of, or 0."""
        initial = None if original.value == 0 else self.object(type_, original)
        return self.handles.create(self.type_at(type_), call not in self._in_loops, initial)

    def _release(self, call: Instruction, type_: Operand, handle: Operand) -> None:
        self.handles.release(self.type_at(type_), self.operands.number(handle))

    def object(self, type_: Operand, handle: Operand) -> Ref:
        if self.type_at(type_) is TPIPE:  # its state is the core's
            return ir.declare(TPIPE)
        return self.handles.state(self.type_at(type_), self.operands.number(handle))

    @cached_property
    def _provenance(self) -> Provenance:
        return Provenance(self.function, lambda name: name[0] == "@" or self._address_call(name) is not None)

    def _address_call(self, name: str) -> Instruction | None:
        """The call of a local tensor's `GetPhyAddr` that gave this result."""
        if _ours(result := self.function.definitions.get(name)) != "result":
            return None
        call = self.function.definitions.get(result.operands[0].value)  # type: ignore[union-attr]
        return call if call and self.module.string_named(call.operands[0].value) == LOCAL_ADDRESS.id else None

    def buffer_of(self, pointer: Operand) -> tuple[ir.Extent | None, tuple[Value, ...] | None]:
        """The static array or the tensor that it came from, and a tensor's bounds."""
        if (source := self._provenance.source_of(pointer.value)) is None:
            return None, None
        if (call := self._address_call(source)) is None:
            return self.operands.held(Operand(pointer.type, source)).array, None
        _record, _overload, _dtype, _address, start, end, *_ = call.operands
        name, _ = self.locations.names_at(call.location, LOCAL_ADDRESS.cpp_name)
        return ir.Extent(name), (self.operands.number(start), self.operands.number(end))

    def _call(self, call: Instruction, name: Operand, number: Operand, *words: Operand) -> tuple[Value, ...]:
        api = catalogue.record(str(self.module.string_named(name.value)))
        if api is internal.NOTE_TENSOR and self.accesses.scalar_code is not None:
            return ()
        overload = overloads_of(api)[number.value]
        args = overload.read(_Words(self, iter(words)))
        receiver, names = self.locations.names_at(call.location, api.cpp_name)
        for operand, label in overload.labelled(receiver, names):
            if isinstance(argument := args.get(operand), ir.Var):
                argument.relabel(label)
            elif isinstance(argument, RawPointer) and argument.extent is None:
                args[operand] = argument._replace(extent=ir.Extent(label))
        if self.accesses.scalar_code is not None:
            api = _IN_VECTOR_FUNCTIONS.get(api.id, api)
        result = api(**args)
        self.locations.entitle(ir.current_block()[-1], call.location)
        return tuple(overload.given_back(args, result))

    def _result(self, call: Instruction, outputs: Operand, index: Operand) -> Held:
        value, type_ = self.operands.held(outputs)[index.value], call.type
        assert isinstance(type_, Scalar)
        if type_ == PORT:
            return value.view(arithmetic.dtype_of(REGISTER))
        if type_.space is not None:
            return Pointer(value.to(ir.i64), type_.space, None if type_.space else GLOBAL)
        dtype = arithmetic.dtype_of(type_)
        return value.view(dtype) if value.dtype.is_float and not dtype.is_float else value.to(dtype)


class _Words:
    def __init__(self, calls: Calls, words: Iterator[Operand]) -> None:
        self._calls, self._words = calls, words

    def number(self, dtype: DType, name: str = "") -> Value:
        word = next(self._words)
        value = self._calls.operands.number(word)
        if name and dtype.is_integer:
            self._check_cut(word, dtype, name)
        if value.dtype.is_float or not dtype.is_float:
            # C widens a float to a double on its way into a call like ours.
            return ir.const(value.value, dtype) if isinstance(value, ir.Const) else value.to(dtype)
        return ir.const(0, dtype) if dtype.bits < 8 else value.to(ir.u8).view(dtype)

    def _check_cut(self, word: Operand, dtype: DType, name: str) -> None:
        definitions = self._calls.function.definitions
        source = definitions.get(word.value) if isinstance(word.value, str) else None
        if source is not None and source.op in ("zext", "sext"):
            source = definitions.get(source.operands[0].value)
        bits = getattr(source and source.type, "bits", 0)
        # A record's field may be wider than the member of the vendor's struct.
        if (
            source is not None
            and source.op == "trunc"
            and (dtype.bits if "::" not in name else 8) <= bits <= dtype.bits
        ):
            wide = source.operands[0]
            shifted = definitions.get(wide.value) if isinstance(wide.value, str) else None
            # LLVM also truncates to take a member out of a word that holds a whole small struct.
            is_member = re.search(r"sroa|extract|coerce", source.result) or (shifted and shifted.op == "lshr")
            if not is_member and self._calls.widest_shifts.get(wide.value, 0) < bits:
                CUT(name, self._calls.operands.number(wide), self._calls.operands.number(word).to(dtype), bits)

    def pointer(self) -> tuple[Any, ...]:
        held = self._calls.operands.held(word := next(self._words))
        assert isinstance(held, Pointer)
        if held.array is None and self._calls.accesses.scalar_code is not None:
            return held.address, *self._calls.buffer_of(word)
        return held.address, held.array

    def register(self) -> Value:
        return self._calls.operands.number(next(self._words))

    def constant(self) -> int:
        value = self._calls.operands.number(next(self._words))
        if not isinstance(value, ir.Const):
            raise NotSimulated("this call needs a constant where it was given a run-time value")
        return int(value.value)

    def string(self) -> str:
        if (text := self._calls.module.string_named(next(self._words).value)) is None:
            raise NotSimulated("this call needs a string literal")
        return text

    def object(self) -> Ref:
        return self._calls.object(next(self._words), next(self._words))

    def copy_into(self, array: Ref) -> None:
        start, count = self._calls.operands.held(next(self._words)), self.number(ir.u64)
        dtype = array.type.element
        with ir.loop(ir.minimum(count, array.type.length).to(ir.i64)) as index:
            element = replace(start, address=start.address + index * dtype.size)
            array[index] = self._calls.accesses.load(element, Scalar(dtype.bits), dtype.size).to(dtype)


def _readable(symbol: str) -> str:
    """The name in a mangled symbol, without its types."""
    parts, rest = [], re.sub(r"^_ZN?K?L?(St)?", "", symbol)
    while symbol.startswith("_Z") and (length := re.match(r"\d+", rest)):
        end = length.end() + int(length[0])
        parts.append(rest[length.end() : end])
        rest = rest[end:] if symbol.startswith("_ZN") else ""
    return "::".join(parts) or symbol
