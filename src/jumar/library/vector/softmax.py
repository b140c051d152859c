"""SoftMax along the last axis. It computes in float32, a number of rows at a time."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum
from numbers import Integral
from typing import NamedTuple

from jumar import ir
from jumar.chips import BLOCK_BYTES, REPEAT_BYTES, Pipe
from jumar.ir import DType, Field, Ref, Value
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine
from jumar.isa.operands import FLAG, UB, UB_OBJECT, Static, Struct
from jumar.isa.records import NotSimulated, api
from jumar.isa.reduce.folds import Fold
from jumar.isa.scalar.language import MemberwiseStruct
from jumar.isa.signatures import Packed, Signature, TypeOf
from jumar.isa.tensor.shape_info import shape_info_of
from jumar.isa.tensor.types import place_of
from jumar.isa.vector.arithmetic import DIV, EXP, SUB
from jumar.isa.vector.casts import CAST, RoundMode
from jumar.isa.vector.support import FLOATS_EVERYWHERE, expect_dtype, lanes_per_block
from jumar.library.tiling.structs import SOFTMAX_TILING
from jumar.library.vector.rows import (
    NZ_STRIP,
    PER_BLOCK,
    Rows,
    apply_to_rows,
    check_basic_block,
    map_rows,
    reduce_rows,
    spread_to_blocks,
)
from jumar.library.vector.scratch import bytes_in, pieces, require_scratch, restore_mask, scratch_of

_MAX_ELEMENTS = 1 << 31

SOFTMAX_SHAPE_INFO = MemberwiseStruct(
    "SoftMaxShapeInfo",
    (
        Field("src_m", ir.u32, 0, "srcM"),
        Field("src_k", ir.u32, 0, "srcK"),
        Field("ori_src_m", ir.u32, 0, "oriSrcM"),
        Field("ori_src_k", ir.u32, 0, "oriSrcK"),
    ),
    "AscendC::SoftMaxShapeInfo",
)


class SoftmaxMode(IntEnum):
    SOFTMAX_NORMAL = 0
    """Each row's maximum, sum and factor fills a block."""
    SOFTMAX_OUTPUT_WITHOUT_BRC = 1
    """They are packed, one element a row."""


@dataclass(frozen=True)
class SoftmaxConfig:
    """What a softmax knows at compile time. Without `check_tiling`, the tiling gives the padded shape."""

    check_tiling: bool = True
    src_m: int = 0
    src_k: int = 0
    """The shape without its padding, or zeros where only the call knows it."""
    mode: SoftmaxMode = SoftmaxMode.SOFTMAX_NORMAL

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not isinstance(value, Integral) or not 0 <= int(value) <= ir.u32.max:
                raise TypeError(f"SoftmaxConfig: '{name}' is a template argument, so it must be a constant from 0 up")
            object.__setattr__(self, name, type(getattr(SoftmaxConfig, name))(value))


DEFAULT_CONFIG = SoftmaxConfig()
CONFIG = Packed(
    "SoftmaxConfig",
    {
        "isCheckTiling": "config.check_tiling",
        "oriSrcM": "config.src_m",
        "oriSrcK": "config.src_k",
        "mode": "config.mode",
    },
)


class Shape(NamedTuple):
    """A padded matrix, and the rows and columns of it that count."""

    height: Value
    width: Value
    rows: Value
    columns: Value


def _as_matrix(m: Machine, dims: Value, shape: Ref) -> tuple[Value, Value]:
    hint = "call src.set_shape_info(asc.ShapeInfo([rows, width])) first"
    m.require(dims > 0, "invalid-argument", "softmax takes its shape from src, which has none", hint=hint)
    last = dims.to(ir.i64) - 1
    rows = ir.variable(1, ir.i64)
    with ir.loop(last) as axis:
        rows.set(ir.minimum(rows.get() * shape[axis].to(ir.i64), _MAX_ELEMENTS))
    return rows.get(), shape[last].to(ir.i64)


def _shape_of(m: Machine, src: Ref) -> Shape:
    info = shape_info_of(m, src)
    padded = _as_matrix(m, info.shape_dim, info.shape)
    return Shape(*padded, *_as_matrix(m, info.original_shape_dim, info.original_shape))


def given_shape(m: Machine, src: Ref, shape_info: Ref | None) -> Shape:
    """That of `shape_info`, or of the source where that is missing or empty."""
    if shape_info is None:
        return _shape_of(m, src)
    lengths = [ir.variable(getattr(shape_info, field.name).to(ir.i64)) for field in SOFTMAX_SHAPE_INFO.fields]
    with ir.if_((shape_info.src_m == 0) | (shape_info.src_k == 0)):
        for length, own in zip(lengths, _shape_of(m, src), strict=True):
            length.set(own)
    return Shape(*(length.get() for length in lengths))


def check_shape(m: Machine, shape: Shape, dtype: DType, basic_block: bool, is_nz: bool) -> None:
    multiple = NZ_STRIP if is_nz else lanes_per_block(dtype)
    message = f"the last axis has {{}} elements, but must be padded to a multiple of {multiple}"
    m.require(shape.width % multiple == 0, "invalid-argument", message, shape.width)
    m.in_range("the original last axis", shape.columns, 1, shape.width)
    m.in_range("the number of original rows", shape.rows, 0, shape.height)
    if basic_block and not is_nz:
        check_basic_block(m, shape.height, shape.width)
        message = f"the vendor documents basic_block for rows of {REPEAT_BYTES} bytes or more, not {{}}"
        m.advise(shape.width * dtype.size >= REPEAT_BYTES, "invalid-argument", message, shape.width * dtype.size)


def _statistic(m: Machine, fold: Fold, out: Place, rows: Rows, columns: Value, packed: Place, strip: Place) -> Place:
    """Write each row's maximum or sum to a block of `out`, and give the same blocks as float32."""
    reduce_rows(m, fold, packed, rows, columns, strip)
    if out.dtype is ir.f32:
        spread_to_blocks(m, out, packed, rows.count)
        return out
    narrow = strip.as_type(out.dtype)
    CAST.step(m, rows.count, narrow, packed, RoundMode.CAST_NONE)
    spread_to_blocks(m, out, narrow, rows.count)
    spread_to_blocks(m, strip, packed, rows.count)
    return strip


def _normalize(m: Machine, dst: Rows, sums: Place, maxima: Place, src: Rows, columns: Value, scratch: Place) -> None:
    packed, strip = scratch, scratch[src.count * PER_BLOCK]
    work = dst
    if dst.place.dtype is not ir.f32:
        height = None if src.height is None else src.count
        work = Rows(strip[src.count * src.strip_width], src.count, src.width, height)
        map_rows(m, CAST, work, src, RoundMode.CAST_NONE)
        src = work
    apply_to_rows(m, SUB, work, src, _statistic(m, Fold.MAX, maxima, src, columns, packed, strip))
    map_rows(m, EXP, work, work)
    apply_to_rows(m, DIV, work, work, _statistic(m, Fold.SUM, sums, work, columns, packed, strip))
    if work is not dst:
        map_rows(m, CAST, dst, work, RoundMode.CAST_NONE)


@api(
    "softmax",
    Signature(
        "SoftMax",
        (TypeOf("dst"), "reuse_source", "basic_block", "data_format_nz", CONFIG),
        parameters=("dst", "sum", "max", "src", "temp_buffer", "tiling", "shape_info"),
    ),
    {
        "dst": UB,
        "sum": UB,
        "max": UB,
        "src": UB_OBJECT,
        "tiling": Struct(SOFTMAX_TILING),
        "temp_buffer": UB,
        **dict.fromkeys(("reuse_source", "basic_block", "data_format_nz"), FLAG),
        "shape_info": Struct(SOFTMAX_SHAPE_INFO),
        "config": Static(SoftmaxConfig),
    },
    pipe=Pipe.V,
    dtypes=FLOATS_EVERYWHERE,
)
def SOFTMAX(
    m: Machine,
    dst: Place,
    sum: Place,
    max: Place,
    src: Ref,
    tiling: Ref,
    temp_buffer: Place | None = None,
    reuse_source: bool = False,
    basic_block: bool = False,
    data_format_nz: bool = False,
    shape_info: Ref | None = None,
    config: SoftmaxConfig = DEFAULT_CONFIG,
) -> None:
    if config != DEFAULT_CONFIG:
        raise NotSimulated("softmax is simulated with the default SoftmaxConfig only")
    source = place_of(src, m.is_checking)
    expect_dtype(dst.dtype, src=source)
    expect_dtype(ir.f32 if sum.dtype is ir.f32 else dst.dtype, sum=sum, max=max)
    height, width, count, columns = shape = given_shape(m, src, shape_info)
    check_shape(m, shape, dst.dtype, basic_block, data_format_nz)

    targets, sources = (Rows(place, count, width, height if data_format_nz else None) for place in (dst, source))
    scratch = scratch_of(m, temp_buffer).as_type(ir.f32)
    row_bytes = scratch.bytes_of(PER_BLOCK + sources.strip_width + (0 if dst.dtype is ir.f32 else width))
    # As on the card, a tiling for another shape is replaced by one that fills the scratch.
    is_tiled = (tiling.src_m.to(ir.i64) == height) & (tiling.src_k.to(ir.i64) == width)
    split = ir.select(is_tiled, tiling.split_m.to(ir.i64), ir.maximum(bytes_in(scratch) // row_bytes, 1))
    m.in_range("the tiling's split_m", split, 1, ir.i32.max, hint="asc.lib.host.softmax_tiling_func makes a tiling")
    require_scratch(m, "softmax", scratch, ir.minimum(split, count) * row_bytes)
    with pieces(count, split) as (first, rows):
        sums, maxima = sum.at(first * BLOCK_BYTES), max.at(first * BLOCK_BYTES)
        _normalize(m, targets.part(first, rows), sums, maxima, sources.part(first, rows), columns, scratch)
    restore_mask(m)
