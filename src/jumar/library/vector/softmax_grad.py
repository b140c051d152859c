"""The gradient of a softmax along the last axis. It computes in float32, a number of rows at a time."""

from __future__ import annotations

from jumar import ir
from jumar.chips import BLOCK_BYTES, Pipe
from jumar.ir import Ref, Value
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine
from jumar.isa.operands import FLAG, UB, UB_OBJECT, Scalar, Struct
from jumar.isa.records import NotSimulated, api
from jumar.isa.reduce.folds import Fold
from jumar.isa.signatures import Signature, TypeOf
from jumar.isa.sync.flags import order
from jumar.isa.tensor.types import place_of
from jumar.isa.vector.arithmetic import MUL, SUB
from jumar.isa.vector.casts import CAST, RoundMode
from jumar.isa.vector.mask import Mask, leave_mask
from jumar.isa.vector.support import FLOATS_EVERYWHERE, expect_dtype
from jumar.library.tiling.structs import SOFTMAX_TILING
from jumar.library.vector.rows import (
    PER_BLOCK,
    PER_REPEAT,
    Rows,
    apply_to_rows,
    reduce_rows,
    spread_to_blocks,
    sum_rows_by_blocks,
)
from jumar.library.vector.scratch import bytes_in, ordered_pieces, require_scratch, restore_mask, scratch_of
from jumar.library.vector.softmax import SOFTMAX_SHAPE_INFO, check_shape, given_shape


def _piece(m: Machine, dst: Place, grad: Place, src: Rows, columns: Value, scratch: Place, is_front: bool) -> None:
    rows, elements, output = src.count, src.count * src.width, src.place
    strip = scratch[rows * PER_BLOCK]
    work = Rows(strip[rows * PER_REPEAT], rows, src.width)
    if dst.dtype is not ir.f32:
        CAST.step(m, elements, work.place[elements], grad, RoundMode.CAST_NONE)
        CAST.step(m, elements, work.place[2 * elements], output, RoundMode.CAST_NONE)
        grad, output = work.place[elements], work.place[2 * elements]
    MUL.step(m, elements, work.place, grad, output)
    if m.chip.is_950:
        reduce_rows(m, Fold.SUM, scratch, work, columns, strip)
    else:
        sum_rows_by_blocks(m, scratch, work, columns, strip)
        # The vendor's scalar unit spreads the sums, or those that are no whole group of a block broadcast.
        with ir.if_((rows % PER_BLOCK != 0) | (not is_front)):
            order(m, Pipe.V, Pipe.S)
    if is_front:
        if dst.dtype is not ir.f32:
            CAST.step(m, rows, strip.as_type(dst.dtype), scratch, RoundMode.CAST_NONE)
        spread_to_blocks(m, dst, scratch if dst.dtype is ir.f32 else strip.as_type(dst.dtype), rows, then_wait=False)
        return
    spread_to_blocks(m, strip, scratch, rows)
    apply_to_rows(m, SUB, work, Rows(grad, rows, src.width), strip)
    if dst.dtype is ir.f32:
        MUL.over(m, elements, dst, work.place, output)
    else:
        MUL.step(m, elements, work.place, work.place, output)
        CAST.over(m, elements, dst, work.place, RoundMode.CAST_NONE)


def _gradient(
    m: Machine,
    dst: Place,
    grad: Place,
    src: Ref,
    tiling: Ref,
    temp: Place | None,
    info: Ref | None,
    is_nz: bool,
    is_front: bool,
    is_basic_block: bool = False,
) -> None:
    """The rows of a piece are as many as the scratch holds, or as a tiling for this shape says."""
    if is_nz:
        raise NotSimulated("the gradient of a softmax is simulated in the ND format only")
    source = place_of(src, m.is_checking)
    expect_dtype(dst.dtype, grad=grad, src=source)
    _, width, count, columns = shape = given_shape(m, src, info)
    check_shape(m, shape, dst.dtype, False, False)
    scratch = scratch_of(m, temp).as_type(ir.f32)
    row_bytes = scratch.bytes_of(PER_BLOCK + PER_REPEAT + width * (1 if dst.dtype is ir.f32 else 3))
    require_scratch(m, "softmax_grad", scratch, row_bytes)
    split, tiled = bytes_in(scratch) // row_bytes, tiling.split_m.to(ir.i64)
    split = ir.select((tiling.src_m.to(ir.i64) == count) & (tiled > 0), ir.minimum(split, tiled), split)
    # The vendor ends with a barrier only where its last step is the reduction.
    then_wait = m.chip.is_950 or (is_front and dst.dtype is ir.f32 and not is_basic_block)
    with ordered_pieces(m, count, split, then_wait) as (first, rows):
        target = dst.at(first * BLOCK_BYTES) if is_front else dst[first * width]
        _piece(m, target, grad[first * width], Rows(source[first * width], rows, width), columns, scratch, is_front)
    restore_mask(m)
    if is_front and dst.dtype is ir.f32 and not m.chip.is_950:
        with ir.if_(((count - 1) % split + 1) % PER_BLOCK != 0):
            leave_mask(m, Mask.leading(PER_BLOCK))


_TENSORS = {"dst": UB, "grad": UB, "src": UB_OBJECT, "tiling": Struct(SOFTMAX_TILING)}
_REST = {"shape_info": Struct(SOFTMAX_SHAPE_INFO), "temp_buffer": UB, "data_format_nz": FLAG}
_FIRST = ("dst", "grad", "src", "temp_buffer", "tiling")


@api(
    "softmax_grad",
    Signature(
        "SoftmaxGrad", (TypeOf("dst"), "reuse_source", "data_format_nz"), parameters=(*_FIRST, "is_front", "shape_info")
    ),
    {**_TENSORS, "is_front": Scalar(ir.bool_), **_REST, "reuse_source": FLAG},
    pipe=Pipe.V,
    dtypes=FLOATS_EVERYWHERE,
)
def SOFTMAX_GRAD(
    m: Machine,
    dst: Place,
    grad: Place,
    src: Ref,
    tiling: Ref,
    is_front: Value | bool = False,
    shape_info: Ref | None = None,
    temp_buffer: Place | None = None,
    data_format_nz: bool = False,
    reuse_source: bool = False,
) -> None:
    with ir.if_(ir.as_value(is_front)):
        _gradient(m, dst, grad, src, tiling, temp_buffer, shape_info, data_format_nz, is_front=True)
    with ir.else_():
        _gradient(m, dst, grad, src, tiling, temp_buffer, shape_info, data_format_nz, is_front=False)


@api(
    "softmax_grad_front",
    Signature("SoftmaxGradFront", (TypeOf("dst"), "basic_block", "data_format_nz"), parameters=(*_FIRST, "shape_info")),
    {**_TENSORS, **_REST, "basic_block": FLAG},
    pipe=Pipe.V,
    dtypes=FLOATS_EVERYWHERE,
)
def SOFTMAX_GRAD_FRONT(
    m: Machine,
    dst: Place,
    grad: Place,
    src: Ref,
    tiling: Ref,
    shape_info: Ref | None = None,
    temp_buffer: Place | None = None,
    data_format_nz: bool = False,
    basic_block: bool = False,
) -> None:
    _gradient(m, dst, grad, src, tiling, temp_buffer, shape_info, data_format_nz, True, basic_block)
