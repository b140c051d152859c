"""Sums, means and extremes along one axis of a matrix, and running sums."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from jumar import ir
from jumar.chips import BLOCK_BYTES, Pipe
from jumar.ir import Field, Ref, Value
from jumar.isa.footprint import Access, Place, Use
from jumar.isa.machine import Machine
from jumar.isa.operands import FLAG, UB, UINT32, Scalar, Several, Static, Struct, vendor_struct
from jumar.isa.records import Api, Instruction, api
from jumar.isa.reduce.folds import Fold
from jumar.isa.reorder.copy import copying
from jumar.isa.signatures import Fixed, Packed, Signature, TypeOf
from jumar.isa.vector import operations
from jumar.isa.vector.arithmetic import MAX, MIN, MULS
from jumar.isa.vector.engine import issue_counted
from jumar.isa.vector.mask import MAX_COUNT, Mask, lanes_of, leave_mask
from jumar.isa.vector.support import BLOCKS_PER_REPEAT, FLOATS_EVERYWHERE, expect_dtype, lanes_per_block
from jumar.library.vector.rows import reduce_repeats
from jumar.library.vector.scratch import require_scratch, restore_mask, scratch_of

SUM_PARAMS = vendor_struct("SumParams", Field("outter", ir.u32, 1), Field("inner", ir.u32, 0), Field("n", ir.u32, 0))
CUMSUM_INFO = vendor_struct("CumSumInfo", Field("outter", ir.u32, 0), Field("inner", ir.u32, 0))


class ReducePattern(IntEnum):
    """The axes of a matrix: R is reduced, and A stays."""

    AR = 0
    RA = 1

    @property
    def cpp(self) -> str:
        return f"AscendC::Pattern::Reduce::{self.name}"

    def lengths(self, rows: Value, count: Value) -> tuple[Value, Value]:
        """Of the axis that stays, and of the other."""
        return (rows, count) if self is ReducePattern.AR else (count, rows)


def _check_matrix(m: Machine, src: Place, rows: Value, width: Value) -> None:
    m.in_range("the number of rows", rows, 1, MAX_COUNT)
    m.in_range("the length of a row", width, 1, MAX_COUNT // rows)
    message = f"a row has {{}} elements, but must be padded to a multiple of {lanes_per_block(src.dtype)}"
    m.require(width % lanes_per_block(src.dtype) == 0, "invalid-argument", message, width)


def _fold_repeats(m: Machine, fold: Fold, dst: Place, src: Place, count: Value) -> Value:
    """One number for each repeat of `count` elements, the last of which may be partial. Gives how many."""
    lanes = lanes_of(src.dtype)
    whole, rest = count // lanes, count % lanes
    reduce_repeats(m, fold, dst, src, lanes, whole)
    with ir.if_(rest > 0):
        m.barrier(Pipe.V)
        reduce_repeats(m, fold, dst[whole], src[whole * lanes], rest, 1)
    m.barrier(Pipe.V)
    return whole + (rest > 0).to(ir.i64)


def _fold_rows(
    m: Machine, fold: Fold, dst: Place, src: Place, rows: Value, width: Value, count: Value, scratch: Place | None
) -> None:
    """The first `count` elements of each row, with no barrier after the last.

    With no scratch, a long row's partial results overwrite it.
    """
    lanes = lanes_of(src.dtype)
    with ir.if_(count <= lanes):
        reduce_repeats(m, fold, dst, src, count, rows, width // lanes_per_block(src.dtype))
    with ir.else_():
        if scratch is not None:
            require_scratch(m, "a reduction of rows this long", scratch, src.bytes_of((count + lanes - 1) // lanes))
        with ir.loop(rows) as row:
            partial = src[row * width] if scratch is None else scratch.as_type(src.dtype)
            left = ir.variable(_fold_repeats(m, fold, partial, src[row * width], count))
            with ir.while_(lambda: left.get() > lanes):
                left.set(_fold_repeats(m, fold, partial, partial, left.get()))
            reduce_repeats(m, fold, dst[row], partial, left.get(), 1)
            with ir.if_(row + 1 < rows):
                m.barrier(Pipe.V)


@dataclass(frozen=True, eq=False)
class _SumColumns(Instruction):
    """Stands for the vendor's passes, each of which adds the lower rows to those a power of two above them."""

    dst: Place
    src: Place
    rows: Value
    width: Value
    count: Value
    pipe = Pipe.V

    def footprint(self, m: Machine) -> Iterator[Access]:
        lines, nbytes = ((self.rows, self.src.bytes_of(self.width)),), self.src.bytes_of(self.count)
        yield Access(self.src, Use.READ, nbytes, lines, align=BLOCK_BYTES, name="src")
        yield Access(self.dst, Use.WRITE, nbytes, align=BLOCK_BYTES, name="dst")

    def meaning(self, m: Machine) -> None:
        """The same tree, leaf by leaf. The rows come in the order of their reversed bits."""
        levels = 64 - ir.unary("clz", self.rows - 1)
        stack = ir.declare(ir.ArrayType(ir.f32, 32))
        with ir.loop(self.count) as column:
            row, total = ir.variable(0, ir.i64), ir.variable(ir.const(0.0, ir.f32))
            with ir.loop(ir.const(1, ir.i64) << levels) as leaf:
                element = self.src[ir.minimum(row.get(), self.rows - 1) * self.width + column].load()
                total.set(ir.select(row.get() < self.rows, element, 0.0))
                level = ir.variable(0, ir.i64)
                with ir.while_(lambda: leaf >> level.get() & 1 != 0):
                    total.set(stack[level.get()] + total.get())
                    row.set(row.get() ^ ir.const(1, ir.i64) << levels - 1 - level.get())
                    level.set(level.get() + 1)
                stack[level.get()] = total.get()
                row.set(row.get() | ir.const(1, ir.i64) << ir.maximum(levels - 1 - level.get(), 0))
            self.dst[column].store(total.get() + 0.0)

    def cost(self, m: Machine) -> Value:
        return (self.rows * ir.ceil_div(self.count, lanes_of(ir.f32))).to(ir.f32)


@dataclass(frozen=True, eq=False)
class _FoldPacked(Instruction):
    """Stands for the 950's register code for rows that do not fill whole blocks, and follow each other with no gap."""

    fold: Fold
    pattern: ReducePattern
    dst: Place
    src: Place
    rows: Value
    count: Value
    pipe = Pipe.V

    def footprint(self, m: Machine) -> Iterator[Access]:
        kept, reduced = self.pattern.lengths(self.rows, self.count)
        yield Access(self.src, Use.READ, self.src.bytes_of(kept * reduced), align=BLOCK_BYTES, name="src")
        yield Access(self.dst, Use.WRITE, self.dst.bytes_of(kept), align=BLOCK_BYTES, name="dst")

    def meaning(self, m: Machine) -> None:
        kept, reduced = self.pattern.lengths(self.rows, self.count)
        across, along = (self.count, 1) if self.pattern is ReducePattern.AR else (1, self.count)
        with ir.loop(kept) as line:
            first = self.src[line * across]
            # The card adds in a tree, which loses less than a running sum of float32 would.
            total = ir.variable(first.load().to(ir.f64) if self.fold is Fold.SUM else first.load())
            combine = {Fold.SUM: operator.add, Fold.MAX: operations.maximum, Fold.MIN: operations.minimum}[self.fold]
            with ir.loop(1, reduced) as index:
                total.set(combine(total.get(), first[index * along].load().to(total.get().dtype)))
            self.dst[line].store(total.get().to(self.dst.dtype))

    def cost(self, m: Machine) -> Value:
        return (self.rows * ir.ceil_div(self.count, lanes_of(self.src.dtype))).to(ir.f32)


def _fold_columns(m: Machine, fold: Fold, dst: Place, src: Place, rows: Value, width: Value, count: Value) -> None:
    if fold is Fold.SUM:
        m.issue(_SumColumns(dst, src, rows, width, count))
        return m.barrier(Pipe.V)
    issue_counted(m, copying(dst, src), count)
    m.barrier(Pipe.V)
    with ir.loop(1, rows) as row:
        (MAX if fold is Fold.MAX else MIN).step(m, count, dst, dst, src[row * width])


@api(
    "sum",
    Signature(
        "Sum",
        (TypeOf("dst"), Fixed(-1), "is_reuse_source", Fixed(False)),
        parameters=("dst", "src", "temp_buffer", "params"),
    ),
    {"dst": UB, "src": UB, "params": Struct(SUM_PARAMS), "temp_buffer": UB, "is_reuse_source": FLAG},
    pipe=Pipe.V,
    dtypes=FLOATS_EVERYWHERE,
)
def SUM(
    m: Machine, dst: Place, src: Place, params: Ref, temp_buffer: Place | None = None, is_reuse_source: bool = False
) -> None:
    expect_dtype(dst.dtype, src=src)
    rows, width, count = (each.to(ir.i64) for each in (params.outter, params.inner, params.n))
    _check_matrix(m, src, rows, width)
    m.in_range("n", count, 1, width)
    _fold_rows(m, Fold.SUM, dst, src, rows, width, count, scratch_of(m, temp_buffer))
    restore_mask(m)
    lanes = lanes_of(src.dtype)
    with ir.if_(count > lanes):
        m.barrier(Pipe.V)
    if not m.chip.is_950:
        with ir.if_(count > lanes):
            # The vendor leaves counter mode with the count of its last pass in the register.
            last = ir.ceil_div(count, ir.select(count > lanes * lanes, lanes * lanes, lanes))
            leave_mask(m, Mask(last.to(ir.u64), ir.const(0, ir.u64)))


def _barriers_of_rows(m: Machine, fold: Fold, dtype: ir.DType, rows: Value, count: Value) -> tuple[Value, Value]:
    """Whether the vendor's sequence for rows of this shape has barriers only inside, and whether it ends with one."""
    if fold is Fold.SUM or m.chip.is_950:
        return ir.as_value(False), ir.as_value(True)
    block = lanes_per_block(dtype)
    is_even = (rows % BLOCKS_PER_REPEAT == 0) | (rows < BLOCKS_PER_REPEAT)
    is_at_end = (count < block) & is_even | (count >= lanes_of(dtype)) & (dtype is ir.f16)
    return (count != block) & ~is_at_end, is_at_end


def _along_axis(name: str, fold: Fold, is_mean: bool = False) -> Api:
    def body(
        m: Machine,
        dst: Place,
        src: Place,
        src_shape: tuple[Value, ...],
        pattern: ReducePattern,
        src_inner_pad: Value | bool = True,
        temp_buffer: Place | None = None,
        is_reuse_source: bool = False,
    ) -> None:
        expect_dtype(dst.dtype, src=src)
        rows, count = src_shape[0], src_shape[-1]
        m.require(len(src_shape) == 2, "invalid-argument", "src_shape must have two lengths")
        width = ir.round_up(count, lanes_per_block(src.dtype))
        # The 950 ignores `src_inner_pad`: its rows are never padded.
        is_packed = (width != count) & m.chip.is_950
        _check_matrix(m, src, rows, ir.select(ir.as_value(src_inner_pad) | m.chip.is_950, width, count))
        with ir.if_(is_packed):
            m.barrier(Pipe.V)
            m.issue(_FoldPacked(fold, pattern, dst, src, rows, count))
            m.barrier(Pipe.V)
        with ir.else_():
            if pattern is ReducePattern.AR:
                scratch = None if is_reuse_source else scratch_of(m, temp_buffer)
                is_inside, is_at_end = _barriers_of_rows(m, fold, src.dtype, rows, count)
                with ir.if_(is_inside & (count <= lanes_of(src.dtype))):  # Short rows take us one instruction.
                    m.barrier(Pipe.V)
                _fold_rows(m, fold, dst, src, rows, width, count, scratch)
                with ir.if_(is_at_end):
                    m.barrier(Pipe.V)
            else:
                _fold_columns(m, fold, dst, src, rows, width, count)
        if is_mean:
            kept, reduced = pattern.lengths(rows, count)
            MULS.step(m, kept, dst, dst, (1.0 / reduced.to(ir.f32)).to(dst.dtype))
        restore_mask(m)

    signature = Signature(
        f"Reduce{name.title()}",
        (TypeOf("dst"), "pattern", "is_reuse_source"),
        parameters=("dst", "src", "temp_buffer", "src_shape", "src_inner_pad"),
    )
    operands = {
        "dst": UB,
        "src": UB,
        "src_shape": Several(UINT32, 2),
        "pattern": Static(ReducePattern),
        "src_inner_pad": Scalar(ir.bool_),
        "temp_buffer": UB,
        "is_reuse_source": FLAG,
    }
    dtypes = dict.fromkeys(FLOATS_EVERYWHERE, (ir.f32,)) if fold is Fold.SUM else FLOATS_EVERYWHERE
    return api(f"reduce_{name}", signature, operands, pipe=Pipe.V, dtypes=dtypes)(body)


REDUCE_SUM = _along_axis("sum", Fold.SUM)
REDUCE_MEAN = _along_axis("mean", Fold.SUM, is_mean=True)
REDUCE_MAX = _along_axis("max", Fold.MAX)
REDUCE_MIN = _along_axis("min", Fold.MIN)


class CumSumAlgorithm(IntEnum):
    """Only the 950's library looks at it."""

    CUMSUM_ALGORITHM_LINEBYLINE = 0
    CUMSUM_ALGORITHM_SKLANSKY = 1


@dataclass(frozen=True)
class CumSumConfig:
    """The axis along which `cumsum` runs, and whether it also writes out its last row."""

    is_last_axis: bool = True
    is_reuse_source: bool = False
    output_last_row: bool = False
    algorithm: CumSumAlgorithm = CumSumAlgorithm.CUMSUM_ALGORITHM_LINEBYLINE


@dataclass(frozen=True, eq=False)
class RunningSums(Instruction):
    """Stands for the vendor's transposes and additions, which sum in float32, one element after another."""

    dst: Place
    src: Place
    lines: Value
    line_stride: Value
    length: Value
    stride: Value
    pipe = Pipe.V

    def footprint(self, m: Machine) -> Iterator[Access]:
        nbytes = self.src.bytes_of(self.lines * self.length)
        yield Access(self.src, Use.READ, nbytes, align=BLOCK_BYTES, name="src")
        yield Access(self.dst, Use.WRITE, nbytes, align=BLOCK_BYTES, name="dst")

    def meaning(self, m: Machine) -> None:
        with ir.loop(self.lines) as line:
            total = ir.variable(0, ir.f32)
            with ir.loop(self.length) as step:
                index = line * self.line_stride + step * self.stride
                total.set(total.get() + self.src[index].load().to(ir.f32))
                self.dst[index].store(total.get().to(self.dst.dtype))

    def cost(self, m: Machine) -> Value:
        return (self.length * (self.lines // lanes_of(ir.f32) + 1)).to(ir.f32)


_LAST_ROW_TOO = CumSumConfig(output_last_row=True)
_CUMSUM_CONFIG = Packed(
    "CumSumConfig",
    {
        "isLastAxis": "config.is_last_axis",
        "isReuseSource": "config.is_reuse_source",
        "outputLastRow": "config.output_last_row",
        "algorithm": "config.algorithm",
    },
    default="AscendC::defaultCumSumConfig",
)


@api(
    "cumsum",
    Signature(
        "CumSum",
        (TypeOf("dst"), _CUMSUM_CONFIG),
        parameters=("dst", "last_row", "src", "temp_buffer", "info"),
        by_reference=("dst", "last_row", "temp_buffer"),
    ),
    {
        "dst": UB,
        "last_row": UB,
        "src": UB,
        "info": Struct(CUMSUM_INFO),
        "temp_buffer": UB,
        "config": Static(CumSumConfig),
    },
    pipe=Pipe.V,
    dtypes=FLOATS_EVERYWHERE,
)
def CUMSUM(
    m: Machine,
    dst: Place,
    last_row: Place,
    src: Place,
    info: Ref,
    temp_buffer: Place | None = None,
    config: CumSumConfig = _LAST_ROW_TOO,
) -> None:
    expect_dtype(dst.dtype, src=src, last_row=last_row)
    rows, width, one = info.outter.to(ir.i64), info.inner.to(ir.i64), ir.const(1, ir.i64)
    _check_matrix(m, src, rows, width)
    m.issue(RunningSums(dst, src, *((rows, width, width, one) if config.is_last_axis else (width, one, rows, width))))
    m.barrier(Pipe.V)
    if config.output_last_row:
        issue_counted(m, copying(last_row, dst[(rows - 1) * width]), width)
        m.barrier(Pipe.V)
    restore_mask(m)
