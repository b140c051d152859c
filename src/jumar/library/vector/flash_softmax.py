"""SoftmaxFlashV2: FlashAttention-2's online softmax, which carries each row's maximum and sum from tile to tile."""

from __future__ import annotations

from dataclasses import dataclass, replace

from jumar import ir
from jumar.chips import BLOCK_BYTES, Pipe
from jumar.ir import Ref, Value
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine
from jumar.isa.operands import FLAG, UB, UB_OBJECT, ByteTensor, Static, Struct
from jumar.isa.records import Refusal, api
from jumar.isa.reduce.folds import Fold
from jumar.isa.reorder.copy import copying
from jumar.isa.signatures import Signature, TypeOf
from jumar.isa.tensor.types import place_of
from jumar.isa.vector.arithmetic import ADD, EXP, MAX, MUL, SUB
from jumar.isa.vector.casts import CAST, RoundMode
from jumar.isa.vector.engine import issue_counted
from jumar.isa.vector.support import FLOATS_EVERYWHERE, expect_dtype, lanes_per_block
from jumar.library.tiling.structs import SOFTMAX_TILING
from jumar.library.vector.rows import (
    PER_BLOCK,
    Rows,
    apply_to_rows,
    map_rows,
    reduce_repeats,
    reduce_rows,
    spread_to_blocks,
)
from jumar.library.vector.scratch import bytes_in, ordered_pieces, require_scratch, restore_mask, scratch_of
from jumar.library.vector.softmax import (
    CONFIG,
    DEFAULT_CONFIG,
    SOFTMAX_SHAPE_INFO,
    Shape,
    SoftmaxConfig,
    SoftmaxMode,
    check_shape,
    given_shape,
)

# Between the reductions, their strip of the scratch holds this many vectors of one number a row.
_SPARE_VECTORS = 4


@dataclass(frozen=True, eq=False)
class _Statistic:
    """A tensor with one number for each row, which is packed or fills a block."""

    place: Place
    is_packed: bool

    def from_row(self, row: Value) -> _Statistic:
        return replace(self, place=self.place[row] if self.is_packed else self.place.at(row * BLOCK_BYTES))

    def read(self, m: Machine, rows: Value, into: Place, spare: Place) -> Place:
        """The numbers as packed float32: in `into`, unless the tensor already has them so."""
        numbers = self.place
        if not self.is_packed:
            numbers = into if numbers.dtype is ir.f32 else spare.as_type(numbers.dtype)
            reduce_repeats(m, Fold.MAX, numbers, self.place, lanes=1, repeats=rows, stride=1)
            m.barrier(Pipe.V)
        if numbers.dtype is ir.f32:
            return numbers
        CAST.step(m, rows, into, numbers, RoundMode.CAST_NONE)
        return into

    def write(self, m: Machine, rows: Value, numbers: Place, spare: Place, then_wait: bool = True) -> None:
        if self.place.dtype is not ir.f32:
            narrow = spare.as_type(self.place.dtype)
            CAST.step(m, rows, narrow, numbers, RoundMode.CAST_NONE)
            numbers = narrow
        if self.is_packed:
            issue_counted(m, copying(self.place, numbers), rows)
        else:
            spread_to_blocks(m, self.place, numbers, rows, then_wait=False)
        if then_wait:
            m.barrier(Pipe.V)


def _strip_floats(rows: Rows) -> int:
    return max(rows.strip_width, _SPARE_VECTORS * PER_BLOCK)


def _step(m: Machine, dst: Rows, src: Rows, columns: Value, state: dict[str, _Statistic], scratch: Place) -> None:
    """One piece of the rows. The new state is written last, since it may replace the old."""
    rows, is_update = src.count, "in_max" in state
    maxima, strip = scratch, scratch[rows * PER_BLOCK]
    sums, factors, carried, spare = (strip[rows * PER_BLOCK * number] for number in range(_SPARE_VECTORS))
    work = dst
    if dst.place.dtype is not ir.f32:
        work = Rows(strip[rows * _strip_floats(src)], rows, src.width, None if src.height is None else rows)
        map_rows(m, CAST, work, src, RoundMode.CAST_NONE)
        src = work

    reduce_rows(m, Fold.MAX, maxima, src, columns, strip)
    if is_update:
        if "tile_max" in state:
            state["tile_max"].write(m, rows, maxima, spare)
        MAX.step(m, rows, maxima, state["in_max"].read(m, rows, factors, spare), maxima)
    spread_to_blocks(m, strip, maxima, rows)
    apply_to_rows(m, SUB, work, src, strip)
    map_rows(m, EXP, work, work)
    if work is not dst:
        map_rows(m, CAST, dst, work, RoundMode.CAST_NONE)

    reduce_rows(m, Fold.SUM, sums, work, columns, strip)
    if is_update:
        SUB.step(m, rows, factors, state["in_max"].read(m, rows, factors, spare), maxima)
        EXP.step(m, rows, factors, factors)
        MUL.step(m, rows, carried, factors, state["in_sum"].read(m, rows, carried, spare))
        ADD.step(m, rows, sums, carried, sums)
        state["exp_max"].write(m, rows, factors, spare)
    state["max"].write(m, rows, maxima, spare)
    state["sum"].write(m, rows, sums, spare, then_wait=False)


@api(
    "softmax_flash_v2",
    Signature(
        "SoftmaxFlashV2",
        (TypeOf("dst"), "is_update", "reuse_source", "basic_block", "data_format_nz", CONFIG),
        parameters=(
            *("dst", "tile_max", "sum", "max", "src", "exp_max", "in_sum", "in_max"),
            *("temp_buffer", "tiling", "shape_info"),
        ),
    ),
    {
        **dict.fromkeys(("dst", "sum", "max"), UB),
        "src": UB_OBJECT,
        **dict.fromkeys(("exp_max", "in_sum", "in_max"), UB),
        "tiling": Struct(SOFTMAX_TILING),
        "shape_info": Struct(SOFTMAX_SHAPE_INFO),
        "temp_buffer": ByteTensor(UB.cls, UB.memories),
        "tile_max": UB,
        **dict.fromkeys(("is_update", "reuse_source", "basic_block", "data_format_nz"), FLAG),
        "config": Static(SoftmaxConfig),
    },
    pipe=Pipe.V,
    dtypes=FLOATS_EVERYWHERE,
)
def SOFTMAX_FLASH_V2(
    m: Machine,
    dst: Place,
    sum: Place,
    max: Place,
    src: Ref,
    exp_max: Place,
    in_sum: Place,
    in_max: Place,
    tiling: Ref,
    shape_info: Ref | None = None,
    temp_buffer: Place | None = None,
    tile_max: Place | None = None,
    is_update: bool = False,
    reuse_source: bool = False,
    basic_block: bool = False,
    data_format_nz: bool = False,
    config: SoftmaxConfig = DEFAULT_CONFIG,
) -> None:
    source = place_of(src, m.is_checking)
    expect_dtype(dst.dtype, src=source, exp_max=exp_max)
    expect_dtype(ir.f32 if sum.dtype is ir.f32 else dst.dtype, sum=sum, max=max, in_sum=in_sum, in_max=in_max)
    tensors = {"sum": sum, "max": max} | ({"exp_max": exp_max, "in_sum": in_sum, "in_max": in_max} if is_update else {})
    if tile_max is not None:
        expect_dtype(dst.dtype, sum=sum, out_reduce_max=tile_max)
        if config.mode is SoftmaxMode.SOFTMAX_NORMAL:
            message = "softmax_flash_v2 with out_reduce_max does nothing unless its mode is SOFTMAX_OUTPUT_WITHOUT_BRC"
            m.report(True, "invalid-argument", "warning", message, hint="pass a SoftmaxConfig with that mode")
            return
        if shape_info is None:
            raise Refusal("softmax_flash_v2 with out_reduce_max needs softmax_shape_info")
        tensors["tile_max"] = tile_max
    is_nz = data_format_nz and tile_max is None
    is_packed = config.mode is SoftmaxMode.SOFTMAX_OUTPUT_WITHOUT_BRC and not is_nz

    tiled_height, tiled_width = tiling.src_m.to(ir.i64), tiling.src_k.to(ir.i64)
    trusts_tiling = not is_nz and (tile_max is not None or not config.check_tiling)
    has_constant_shape = config.src_m and config.src_k and not (is_nz or is_packed)
    if trusts_tiling and has_constant_shape:
        shape = Shape(tiled_height, tiled_width, tiled_height, ir.const(config.src_k, ir.i64))
    else:
        shape = given_shape(m, src, shape_info)
        if trusts_tiling:
            shape = Shape(tiled_height, tiled_width, tiled_height, shape.columns)
        if has_constant_shape:
            shape = shape._replace(columns=ir.const(config.src_k, ir.i64))
    check_shape(m, shape, dst.dtype, basic_block, is_nz)
    height, width = shape.height, shape.width
    # In ND the vendor computes the padding rows too.
    count = shape.rows if is_nz else height

    targets, sources = (Rows(place, count, width, height if is_nz else None) for place in (dst, source))
    scratch = scratch_of(m, temp_buffer).as_type(ir.f32)
    row_bytes = scratch.bytes_of(PER_BLOCK + _strip_floats(sources) + (0 if dst.dtype is ir.f32 else width))
    fitting = ir.maximum(bytes_in(scratch) // row_bytes, 1)
    if is_packed:
        # Each piece of a packed tensor has to start on a block.
        unit = lanes_per_block(dst.dtype)
        fitting = ir.select(fitting >= count, fitting, ir.maximum(fitting // unit, 1) * unit)
    is_tiled = (tiled_height == height) & (tiled_width == width) & (not is_nz)
    split = ir.select(is_tiled, tiling.split_m.to(ir.i64), fitting)
    m.in_range("the tiling's split_m", split, 1, ir.i32.max, hint="an empty SoftmaxTiling() is worked out by the call")
    require_scratch(m, "softmax_flash_v2", scratch, ir.minimum(split, count) * row_bytes)
    with ordered_pieces(m, count, split, then_wait=is_nz) as (first, rows):
        state = {name: _Statistic(place, is_packed).from_row(first) for name, place in tensors.items()}
        _step(m, targets.part(first, rows), sources.part(first, rows), shape.columns, state, scratch)
    restore_mask(m)
