"""SoftMax along the last axis. It computes in float32, a number of rows at a time."""

from __future__ import annotations

import math
from dataclasses import dataclass
from enum import IntEnum
from numbers import Integral
from typing import Any, NamedTuple

from jumar import ir
from jumar.chips import BLOCK_BYTES, REPEAT_BYTES, Pipe
from jumar.ir import DType, Field, Ref, Value
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine
from jumar.isa.operands import FLAG, UB, UB_OBJECT, UINT32, Scalar, Static, Struct
from jumar.isa.records import Api, NotSimulated, api
from jumar.isa.reduce.folds import Fold
from jumar.isa.scalar import memory as scalar_memory
from jumar.isa.scalar.language import MemberwiseStruct
from jumar.isa.signatures import Fixed, Packed, Signature, TypeOf
from jumar.isa.sync.flags import order
from jumar.isa.tensor.shape_info import shape_info_of
from jumar.isa.tensor.types import place_of
from jumar.isa.vector.arithmetic import DIV, DUPLICATE, EXP, LN, MULS, SUB
from jumar.isa.vector.casts import CAST, RoundMode
from jumar.isa.vector.support import FLOATS_EVERYWHERE, expect_dtype, lanes_per_block
from jumar.library.tiling.structs import LOG_SOFTMAX_TILING, SOFTMAX_TILING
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
from jumar.library.vector.scratch import bytes_in, ordered_pieces, require_scratch, restore_mask, scratch_of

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


def statistic(
    m: Machine, fold: Fold, out: Place | None, rows: Rows, columns: Value, packed: Place, strip: Place
) -> Place:
    """Write each row's maximum or sum to a block of `out`, and give the same blocks as float32."""
    reduce_rows(m, fold, packed, rows, columns, strip)
    return _as_blocks(m, out, rows.count, packed, strip)


def _as_blocks(m: Machine, out: Place | None, count: Value, packed: Place, strip: Place) -> Place:
    if out is None or out.dtype is ir.f32:
        spread_to_blocks(m, out or strip, packed, count)
        return out or strip
    narrow = strip.as_type(out.dtype)
    CAST.step(m, count, narrow, packed, RoundMode.CAST_NONE)
    spread_to_blocks(m, out, narrow, count)
    spread_to_blocks(m, strip, packed, count)
    return strip


def _normalize(
    m: Machine,
    dst: Rows,
    sums: Place | None,
    maxima: Place | None,
    src: Rows,
    columns: Value,
    scratch: Place,
    is_log: bool,
) -> None:
    packed, strip = scratch, scratch[src.count * PER_BLOCK]
    work = dst
    if dst.place.dtype is not ir.f32:
        height = None if src.height is None else src.count
        work = Rows(strip[src.count * src.strip_width], src.count, src.width, height)
        map_rows(m, CAST, work, src, RoundMode.CAST_NONE)
        src = work
    apply_to_rows(m, SUB, work, src, statistic(m, Fold.MAX, maxima, src, columns, packed, strip))
    map_rows(m, EXP, work, work)
    totals = statistic(m, Fold.SUM, sums, work, columns, packed, strip)
    apply_to_rows(m, DIV, work, work, totals, then_wait=is_log or work is not dst)
    if is_log:
        # The vendor's LogSoftMax takes the logarithm to base 10.
        map_rows(m, LN, work, work)
        map_rows(m, MULS, work, work, ir.const(1 / math.log(10), ir.f32))
    if work is not dst:
        map_rows(m, CAST, dst, work, RoundMode.CAST_NONE, then_wait=False)


def _softmax(
    m: Machine,
    dst: Place,
    src: Ref,
    tiling: Ref,
    sum: Place | None = None,
    max: Place | None = None,
    temp_buffer: Place | None = None,
    reuse_source: bool = False,
    basic_block: bool = False,
    data_format_nz: bool = False,
    shape_info: Ref | None = None,
    config: SoftmaxConfig = DEFAULT_CONFIG,
    is_log: bool = False,
) -> None:
    if config != DEFAULT_CONFIG:
        raise NotSimulated("softmax is simulated with the default SoftmaxConfig only")
    source = place_of(src, m.is_checking)
    expect_dtype(dst.dtype, src=source)
    if sum is not None and max is not None:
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
    then_wait = data_format_nz or (basic_block and dst.dtype is ir.f32)
    with ordered_pieces(m, count, split, then_wait) as (first, rows):
        sums, maxima = (each and each.at(first * BLOCK_BYTES) for each in (sum, max))
        _normalize(m, targets.part(first, rows), sums, maxima, sources.part(first, rows), columns, scratch, is_log)
    restore_mask(m)


def _log_softmax(m: Machine, **arguments: Any) -> None:
    _softmax(m, **arguments, is_log=True)


def _form(name: str, cpp: str, tensors: tuple[str, ...], switches: tuple[str, ...], is_log: bool = False) -> Api:
    operands = {
        **dict.fromkeys(tensors, UB),
        "src": UB_OBJECT,
        "tiling": Struct(LOG_SOFTMAX_TILING if is_log else SOFTMAX_TILING),
        "temp_buffer": UB,
        **dict.fromkeys(switches, FLAG),
        "shape_info": Struct(SOFTMAX_SHAPE_INFO),
    }
    defaults: dict[str, Any] = {"shape_info": None, **dict.fromkeys(switches, False)}
    template: tuple[Any, ...] = (TypeOf("dst"), *switches)
    if not is_log:
        operands["config"], template = Static(SoftmaxConfig), (*template, CONFIG)
        defaults |= {"temp_buffer": None, "config": DEFAULT_CONFIG}
    signature = Signature(cpp, template, parameters=(*tensors, "src", "temp_buffer", "tiling", "shape_info"))
    body = _log_softmax if is_log else _softmax
    return Api(name, signature, operands, body, defaults, pipe=Pipe.V, dtypes=FLOATS_EVERYWHERE)


SOFTMAX = _form("softmax", "SoftMax", ("dst", "sum", "max"), ("reuse_source", "basic_block", "data_format_nz"))
SOFTMAX_ALONE = _form("softmax", "SoftMax", ("dst",), ("reuse_source", "basic_block"))
LOG_SOFTMAX = _form("log_softmax", "LogSoftMax", ("dst", "sum", "max"), ("reuse_source", "data_format_nz"), True)


@api(
    "adjust_softmax_res",
    Signature("AdjustSoftMaxRes", (TypeOf("dst"), TypeOf("max"), Fixed(False))),
    {"dst": UB, "max": UB, "bits": UINT32, "value": Scalar("dst"), "shape_info": Struct(SOFTMAX_SHAPE_INFO)},
    result=ir.bool_,
    pipe=Pipe.V,
    dtypes=FLOATS_EVERYWHERE,
)
def ADJUST(m: Machine, dst: Place, max: Place, bits: Value, value: Value, shape_info: Ref) -> Value:
    rows, width = shape_info.src_m.to(ir.i64), shape_info.src_k.to(ir.i64)
    m.in_range("the shape's rows", rows, 0, m.chip.memory_bytes["UB"] // BLOCK_BYTES)
    maxima, has_changed = max.as_type(ir.unsigned(max.dtype.bits)), ir.variable(False)
    order(m, Pipe.V, Pipe.S)
    with ir.loop(rows) as row:
        with ir.if_(scalar_memory.read(m, maxima.at(row * BLOCK_BYTES)) == bits.to(maxima.dtype)):
            DUPLICATE.over(m, width, dst[row * width], value)
            has_changed.set(True)
    if m.chip.is_950:
        order(m, Pipe.V, Pipe.S)  # There a register function finds the answer.
    restore_mask(m)
    return has_changed.get()
