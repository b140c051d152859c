"""The calls that only threads make: of their indices, of atomics, and of C's mathematical functions."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from math import prod

from jumar import ir
from jumar.cpp import seam
from jumar.cpp.importer.calls import Calls
from jumar.cpp.importer.memory import Pointer
from jumar.cpp.importer.values import Held
from jumar.cpp.llvm.annotations import BOUND
from jumar.cpp.llvm.model import VOID, Instruction, Operand, Scalar, Struct
from jumar.cpp.spaces import SPACE_OF
from jumar.ir import Value
from jumar.isa.builtins import scalar
from jumar.isa.builtins.functions import FUNCTIONS
from jumar.isa.records import Api, Refusal
from jumar.isa.simt import special, threads

_MATH: dict[str, tuple[Api, ...]] = {name: (api,) for name, api in (FUNCTIONS | special.FUNCTIONS).items()}
_MATH |= {"sincos": (FUNCTIONS["sin"], FUNCTIONS["cos"]), **special.OF_TWO_RESULTS}
_NAME = re.compile(r"@(?:llvm\.)?(\w+)(?:\.[a-z]+\d+)*")
_SINGLE_INSTRUCTIONS = ("sqrt", "floor", "ceil", "trunc", "round", "nearbyint", "fma", "copysign", "fmin", "fmax")
"""The scalar unit has these too."""


@dataclass(eq=False)
class ThreadCalls:
    calls: Calls
    grid: tuple[Value, ...] = ()
    """Of a pure SIMT kernel: its blocks along x and y. The rest of them are along z."""
    counts: tuple[Value, ...] = ()
    """Inside a SIMT function, its threads along each dimension."""

    def takes(self, call: Instruction) -> bool:
        if call.detail in ("@jumar_index", "@jumar_atomic", BOUND):
            return True
        return bool(self.counts and (self._math(call) or self._flushes_cache(call)))

    def _flushes_cache(self, call: Instruction) -> bool:
        if call.detail != "@jumar_call":
            return False
        return self.calls.module.string_named(call.operands[0].value) == scalar.CLEAN_AND_INVALID.id

    def translate(self, call: Instruction) -> Held:
        if self._flushes_cache(call):  # the threads' cache is not simulated
            return None
        if call.detail == "@jumar_atomic":
            return self._atomic(*call.operands)
        if call.detail == BOUND:
            return self._bound(call.operands[0].value)
        if call.detail == "@jumar_index":
            name, axis = call.operands
            return self._index(str(self.calls.module.string_named(name.value)), axis.value).to(ir.i32)
        return self._compute(call)

    def check_access(self, pointer: Operand, nbytes: int) -> None:
        """Of a thread's load or store, if its pointer came from a tensor."""
        if self.counts and getattr(pointer.type, "space", 0) == SPACE_OF[ir.Memory.UB]:
            extent, bounds = self.calls.buffer_of(pointer)
            if extent and bounds:
                threads.IN_TENSOR(self.calls.operands.number(pointer), nbytes, *bounds, extent.name)

    def _bound(self, most: int) -> None:
        if not self.counts:
            raise Refusal("a __simt_vf__ function cannot be called like any other", "start it with asc_vf_call")
        with ir.into(self._scalar_code):
            threads.WITHIN_BOUND(prod(count.to(ir.i64) for count in self.counts), most)

    @property
    def _scalar_code(self) -> ir.Block:
        assert self.calls.accesses.scalar_code is not None
        return self.calls.accesses.scalar_code

    def _index(self, name: str, axis: int) -> Value:
        if not self.counts:
            hint = "use it in a __simt_vf__ function, or compile a kernel that is all threads with --enable-simt"
            raise Refusal(f"{name} has a value only in a SIMT function", hint)
        if name == "threadIdx":
            return threads.THREAD_INDEX(axis)
        if name == "laneid":
            return threads.LANE_INDEX()
        if name == "blockDim":
            return self.counts[axis]
        with ir.into(self._scalar_code):
            return self._block_index(axis) if name == "blockIdx" else self._block_counts()[axis]

    def _block_counts(self) -> tuple[Value, ...]:
        blocks, one = scalar.BLOCK_COUNT() * scalar.SUB_BLOCK_COUNT(), ir.const(1, ir.i64)
        return (*self.grid, blocks // prod(self.grid)) if self.grid else (blocks, one, one)

    def _block_index(self, axis: int) -> Value:
        block = scalar.BLOCK_INDEX() * scalar.SUB_BLOCK_COUNT() + scalar.SUB_BLOCK_INDEX()
        if not self.grid:
            return block if axis == 0 else ir.const(0, ir.i64)
        counts = self._block_counts()
        return block // prod(counts[:axis]) % counts[axis]

    def _atomic(self, op: Operand, code: Operand, address: Operand, *numbers: Operand) -> tuple[Value]:
        operands = self.calls.operands
        name, dtype = str(self.calls.module.string_named(op.value)), seam.DTYPES[code.value]
        value, expected = (operands.number(each).to(dtype) for each in numbers)
        return (self.calls.accesses.atomic(name, operands.held(address), value, expected if name == "cas" else None),)

    def _math(self, call: Instruction) -> tuple[Api, ...]:
        found = _NAME.fullmatch(str(call.detail))
        names = (found[1], found[1].removesuffix("f")) if found else ()
        # `erf` and `modf` end in an f of their own.
        name = next((name for name in names if name in _MATH), "")
        is_ours = name and name not in _SINGLE_INSTRUCTIONS and not self.calls.module.defines_function(call.detail)
        return _MATH[name] if is_ours else ()

    def _compute(self, call: Instruction) -> Held:
        """Further results go through the pointers among the arguments, or into a struct."""
        given = [self.calls.operands.held(each) for each in call.operands]
        numbers = [each for each in given if not isinstance(each, Pointer)]
        results: Iterator[Value] = (api(*numbers) for api in self._math(call))
        if isinstance(call.type, Struct) and call.type != VOID:
            return tuple(results)
        first = next(results) if isinstance(call.type, Scalar) else None
        for pointer, value in zip((each for each in given if isinstance(each, Pointer)), results, strict=True):
            type_ = Scalar(value.dtype.bits, value.dtype if value.dtype.is_float else None)
            self.calls.accesses.store(pointer, type_, type_.size, value)
        is_integer = isinstance(call.type, Scalar) and call.type.float_type is None
        return first.to(ir.signed(call.type.size * 8)) if first is not None and is_integer else first
