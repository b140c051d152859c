"""RmsNorm along the last axis, in the vendor's steps and with its layout of the scratch."""

from __future__ import annotations

from jumar import ir
from jumar.chips import BLOCK_BYTES, Pipe
from jumar.ir import Ref, Value
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine
from jumar.isa.operands import FLAG, UB, Scalar, Struct
from jumar.isa.records import api
from jumar.isa.reduce.folds import Fold
from jumar.isa.scalar import memory as scalar_memory
from jumar.isa.signatures import Signature, TypeOf
from jumar.isa.sync import flags
from jumar.isa.vector.a950 import with_element
from jumar.isa.vector.arithmetic import ADDS, EXP, LN, MUL, MULS
from jumar.isa.vector.casts import CAST, RoundMode
from jumar.isa.vector.engine import issue_counted
from jumar.isa.vector.mask import counted_runs
from jumar.isa.vector.support import FLOATS_EVERYWHERE, expect_dtype
from jumar.library.tiling.structs import RMS_NORM_TILING
from jumar.library.vector.rows import PER_BLOCK, PER_REPEAT, Rows, check_basic_block, fold_strips, reduce_repeats
from jumar.library.vector.scratch import pieces, require_scratch, restore_mask, scratch_of

_HINT = "asc.lib.host.get_rms_norm_tiling_info makes a tiling"


def _sum_row(m: Machine, dst: Place, row: Place, columns: Value) -> None:
    """A tree over the row, each level of which replaces the row's first elements."""
    left = ir.variable(columns)
    with ir.while_(lambda: left.get() > PER_REPEAT):
        with counted_runs(PER_REPEAT, left.get()) as run:
            reduce_repeats(m, Fold.SUM, row[run.first], row[run.first * PER_REPEAT], run.mask.extent(), run.repeats)
            m.barrier(Pipe.V)
        left.set(ir.ceil_div(left.get(), PER_REPEAT))
    reduce_repeats(m, Fold.SUM, dst, row, left.get(), 1)


def _sum_rows(m: Machine, dst: Place, squares: Rows, columns: Value, basic_block: bool) -> None:
    if basic_block:
        fold_strips(m, Fold.SUM, squares, squares, PER_REPEAT, squares.width)
        reduce_repeats(m, Fold.SUM, dst, squares.place, PER_REPEAT, squares.count, squares.strides[1])
    else:
        with ir.loop(squares.count) as row:
            _sum_row(m, dst[row], squares.place[row * squares.width], columns)
    m.barrier(Pipe.V)


def _scale_rows(m: Machine, dst: Rows, src: Place, factors: Place) -> None:
    """Before the 950, the scalar unit reads each row's factor."""
    if m.chip.is_950:
        with ir.loop(dst.count) as row:
            work = MULS.plan(m, dst.place[row * dst.width], src[row * dst.width], 0)
            issue_counted(m, with_element(work, "the row's factor", factors[row]), dst.width)
        return
    flags.order(m, Pipe.V, Pipe.S)
    with ir.loop(dst.count) as row:
        MULS.over(m, dst.width, dst.place[row * dst.width], src[row * dst.width], scalar_memory.read(m, factors[row]))
    flags.order(m, Pipe.S, Pipe.V)
    m.barrier(Pipe.V)


@api(
    "rmsnorm",
    Signature(
        "RmsNorm",
        (TypeOf("dst"), "basic_block"),
        parameters=("dst", "src", "gamma", "temp_buffer", "epsilon", "tiling"),
    ),
    {
        "dst": UB,
        "src": UB,
        "gamma": UB,
        "epsilon": Scalar("src"),
        "tiling": Struct(RMS_NORM_TILING),
        "temp_buffer": UB,
        "basic_block": FLAG,
    },
    pipe=Pipe.V,
    dtypes=FLOATS_EVERYWHERE,
)
def RMSNORM(
    m: Machine,
    dst: Place,
    src: Place,
    gamma: Place,
    epsilon: Value,
    tiling: Ref,
    temp_buffer: Place | None = None,
    basic_block: bool = False,
) -> None:
    expect_dtype(dst.dtype, src=src, gamma=gamma)
    width, columns, split = (n.to(ir.i64) for n in (tiling.h_length, tiling.original_h_length, tiling.main_bs_length))
    m.in_range("the tiling's main_bs_length", split, 1, ir.u16.max, hint=_HINT)
    m.in_range("the tiling's original_h_length", columns, 1, width, hint=_HINT)
    message = "the tiling's h_length is {}, but must make a multiple of 32 bytes"
    m.require(dst.bytes_of(width) % BLOCK_BYTES == 0, "invalid-argument", message, width, hint=_HINT)
    count = tiling.loop_round.to(ir.i64) * split + tiling.tail_bs_length.to(ir.i64)
    if basic_block:
        check_basic_block(m, count, width)

    is_narrow = dst.dtype is not ir.f32
    factors = scratch_of(m, temp_buffer).as_type(ir.f32)
    work = factors[ir.round_up(split, PER_BLOCK)]
    wide = work[split * width]
    require_scratch(m, "rmsnorm", factors, wide[split * width * is_narrow].address - factors.address)
    with pieces(count, split) as (first, rows):
        elements, values = rows * width, src[first * width]
        if is_narrow:
            CAST.step(m, elements, wide, values, RoundMode.CAST_NONE)
            values = wide
        MUL.step(m, elements, work, values, values)
        _sum_rows(m, factors, Rows(work, rows, width), columns, basic_block and not m.chip.is_950)
        MULS.step(m, rows, factors, factors, tiling.reciprocal_of_h_length)
        ADDS.step(m, rows, factors, factors, epsilon.to(ir.f32))
        # The vendor takes the inverse square root through the logarithm.
        LN.step(m, rows, factors, factors)
        MULS.step(m, rows, factors, factors, -0.5)
        EXP.step(m, rows, factors, factors)
        _scale_rows(m, Rows(work, rows, width), values, factors)
        if is_narrow:
            CAST.step(m, width, wide, gamma, RoundMode.CAST_NONE)
        product, weights = (work, wide) if is_narrow else (dst[first * width], gamma)
        with ir.loop(0, elements, width) as start:
            MUL.over(m, width, product[start], work[start], weights)
        m.barrier(Pipe.V)
        if is_narrow:
            CAST.step(m, elements, dst[first * width], work, RoundMode.CAST_NONE)
    restore_mask(m)
