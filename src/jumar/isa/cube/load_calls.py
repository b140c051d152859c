"""The calls that load whole fractals, or fill them with a constant."""

from __future__ import annotations

from typing import Any

from jumar import ir
from jumar.chips import BLOCK_BYTES, Arch, Pipe
from jumar.ir import DType, Memory, Ref, Value
from jumar.isa import numerics
from jumar.isa.cube import params as structs
from jumar.isa.cube.fractals import FRACTAL, ROWS, Tiled, c0, square
from jumar.isa.cube.loads import (
    INDEX_FRACTAL,
    MAX_FILL,
    MAX_STEP,
    Fill,
    FractalLoad,
    IndexLoad,
    Pair,
    ScaleLoad,
    grid_load,
    scales_of,
    word_of,
)
from jumar.isa.cube.params import in_ranges
from jumar.isa.cube.support import (
    B8,
    B16,
    B32,
    FLOAT16S,
    FP4,
    FP8,
    L0,
    LIKE_A2,
    MIXABLE_FP8,
    WITH_FIXPIPE,
    move,
    on,
    same_dtype,
)
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine, Number
from jumar.isa.operands import GM, Operand, Struct, StructTemplate, local
from jumar.isa.records import A2_A3, Api, NotSimulated, Refusal, api
from jumar.isa.signatures import Signature, types_of

Grid = tuple[Place, Place, tuple[Value, Value], tuple[Value, Value], Value, Value]
"""The operands of `load_grid`."""

_LOAD = Signature("LoadData")
_DTYPES_2D = {
    **on((Arch.A950, Arch.EDGE), *B8, *B16, *B32),
    **on(A2_A3, ir.i4, *B8, *B16, *B32),
    Arch.INFERENCE: (ir.i4, *B8, ir.f16, ir.i16, ir.u16),
    Arch.TRAINING: (*B8, ir.f16, ir.i16, ir.u16),
}
_DTYPES_950 = on((Arch.A950,), *B8, *FP4, *FP8, *FLOAT16S, *B32)


def _load_2d_as_v2(
    m: Machine, dst: Place, src: Place, start: Value, times: Value, stride: Value, gap: Value, turns: Value
) -> None:
    """The 950's header makes columns of the repeats, so the start counts strides. From GM a column is a stride high."""
    zero, one = ir.const(0, ir.i64), ir.const(1, ir.i64)
    grid = dst, src, (zero, start), (stride if src.memory is Memory.GM else one, times), stride, gap + 1
    if (src.memory, dst.memory, src.dtype.bits) != (Memory.L1, Memory.L0B, 16):
        return _load_either_way(m, grid, turns)
    with ir.if_(turns):
        # Here it loads one fractal after another, and counts them from 0.
        message = f"start_index has no effect on a transposing load to B2 on {m.chip.name}"
        m.report(start * stride != 0, "invalid-argument", "warning", message, hint="slice the source instead")
        m.issue(FractalLoad(dst, src, (1, times), (0, stride * FRACTAL), (0, (gap + 1) * FRACTAL), transposed=True))
    with ir.else_():
        load_grid(m, *grid, transposed=False)


def _load_2d(m: Machine, dst: Place, src: Place, params: Ref) -> None:
    same_dtype("load_data", dst, src)
    start, times, stride, gap, backwards = in_ranges(
        m, params, start_index=65535, repeat_times=255, src_stride=65535, dst_gap=65535, addr_mode=1
    )
    if m.chip.is_950:
        m.report(backwards == 1, "invalid-argument", "warning", f"addr_mode has no effect on {m.chip.name}")
        return _load_2d_as_v2(m, dst, src, start, times, stride, gap, params.if_transpose)
    if dst.memory is Memory.L1:
        step = ir.select(backwards == 1, -stride, stride)
    else:
        step = stride
        m.report(backwards == 1, "invalid-argument", "warning", "addr_mode has no effect on a load to A2/B2")
    grid = dst, src.at(start * FRACTAL), (1, times), (0, step * FRACTAL), (0, (gap + 1) * FRACTAL)
    with ir.if_(params.if_transpose):
        if src.memory is Memory.L1 and src.dtype.bits == 16:
            m.issue(FractalLoad(*grid, transposed=True))
        else:
            message = "if_transpose needs 16-bit elements that come from A1/B1"
            m.require(False, "invalid-argument", message, hint="load_data_with_transpose turns the other widths")
    with ir.else_():
        m.issue(FractalLoad(*grid))


def load_grid(
    m: Machine,
    dst: Place,
    src: Place,
    start: tuple[Value, Value],
    counts: tuple[Value, Value],
    src_stride: Value,
    dst_stride: Value,
    transposed: bool,
) -> None:
    """The 950's load of (row, column) `counts` fractals. The strides lead to the next column, in fractals."""
    for name, count in zip(("m_step", "k_step"), counts, strict=True):
        m.in_range(name, count, 0, MAX_STEP)
    if transposed:
        side = square(src.dtype)
        for name, count, unit in zip(("m_step", "k_step"), counts, (side // ROWS, side // c0(src.dtype)), strict=True):
            message = f"{name} is {{}}, but must be a multiple of {unit} to transpose {src.dtype}"
            m.require(count % unit == 0, "invalid-argument", message, count)
    first = src.at((start[1] * abs(src_stride) + start[0]) * FRACTAL)
    m.issue(grid_load(Tiled(dst, FRACTAL, dst_stride * FRACTAL), first, counts, src_stride * FRACTAL, transposed))


def _load_2d_v2(m: Machine, dst: Place, src: Place, params: Ref) -> None:
    same_dtype("load_data", dst, src)
    top, left, dst_stride = in_ranges(
        m, params, m_start_position=ir.i32.max, k_start_position=ir.i32.max, dst_stride=65535
    )
    rows, columns, src_stride = (field.to(ir.i64) for field in (params.m_step, params.k_step, params.src_stride))
    _load_either_way(m, (dst, src, (top, left), (rows, columns), src_stride, dst_stride), params.if_transpose)


def _load_either_way(m: Machine, grid: Grid, turns: Value) -> None:
    if grid[1].memory is Memory.GM:
        message = "if_transpose has no effect on a load from global memory"
        m.report(turns, "invalid-argument", "warning", message)
        load_grid(m, *grid, transposed=False)
        return
    with ir.if_(turns):
        load_grid(m, *grid, transposed=True)
    with ir.else_():
        load_grid(m, *grid, transposed=False)


def load_scales(
    m: Machine, dst: Place, src: Place, start: Pair, counts: Pair, src_stride: Number, dst_stride: Number
) -> None:
    """Block scales, in (groups of 16 rows, pairs of scales). The strides lead to the next group, in pairs."""
    m.in_range("the groups of 16 rows", counts[0], 0, MAX_STEP)
    m.in_range("the pairs of scales", counts[1], 0, MAX_STEP)
    first = src.at((start[0] * src_stride + start[1]) * BLOCK_BYTES).as_type(ir.e8m0)
    m.issue(ScaleLoad(dst, first, *counts, src_stride * BLOCK_BYTES, dst_stride * BLOCK_BYTES))


def _load_with_scales(m: Machine, dst: Place, src: Place, src_mx: Place, params: Ref, mx_params: Ref) -> None:
    if src_mx.dtype is not ir.e8m0:
        raise Refusal(f"load_data: src_mx holds {src_mx.dtype}, but must hold {ir.e8m0}")
    _load_2d_v2(m, dst, src, params)
    top, left, groups, pairs, *strides = in_ranges(
        m, mx_params, **{member.name: 65535 for member in structs.LOAD_SCALES.fields}
    )
    load_scales(m, scales_of(dst), src_mx, (top, left), (groups, pairs), *strides)


def _operands(struct: ir.StructType, src: Operand | None = None) -> dict[str, Operand]:
    return {"dst": local(), "src": src or local(), "params": Struct(struct)}


_FROM_L1 = "load_data", "a 2D load", _LOAD
_FROM_GM = "load_data", "a 2D load from global memory", _LOAD
_GM_PATH: dict[str, Any] = {"pipe": Pipe.MTE2, "sources": (Memory.GM,)}

LOAD_2D_FORMS: list[Api] = [
    move(*_FROM_L1, _operands(structs.LOAD_2D), pipe=Pipe.MTE1, dtypes=_DTYPES_2D)(_load_2d),
    move(
        *_FROM_GM,
        _operands(structs.LOAD_2D, GM),
        dtypes=_DTYPES_2D,
        targets=(Memory.L1, *L0),
        other_targets={Arch.A950: (Memory.L1,)},
        **_GM_PATH,
    )(_load_2d),
    move(*_FROM_L1, _operands(structs.LOAD_2D_V2), pipe=Pipe.MTE1, dtypes=_DTYPES_950)(_load_2d_v2),
    move(*_FROM_GM, _operands(structs.LOAD_2D_V2, GM), dtypes=_DTYPES_950, targets=(Memory.L1,), **_GM_PATH)(
        _load_2d_v2
    ),
    move(
        "load_data",
        "a 2D load with block scales",
        Signature("LoadData", types_of("src", "dst")),
        {
            "dst": local(),
            "src": local(),
            "src_mx": local(Memory.L1),
            "params": Struct(structs.LOAD_2D_V2),
            "mx_params": Struct(structs.LOAD_SCALES),
        },
        pipe=Pipe.MTE1,
        dtypes=on((Arch.A950,), *FP4, *MIXABLE_FP8),
    )(_load_with_scales),
]


def _load_squares(m: Machine, dst: Place, src: Place, params: Ref, unit: int, src_gap: Number) -> None:
    """`unit` is the bytes in which the source's start and stride are counted."""
    same_dtype("load_data_with_transpose", dst, src)
    if dst.dtype.bits == 4 and dst.memory is not Memory.L0B:
        raise Refusal("load_data_with_transpose takes 4-bit elements only to B2")
    start, times, stride, gap, inner_gap, backwards = in_ranges(
        m, params, start_index=65535, repeat_times=255, src_stride=65535, dst_gap=65535, dst_frac_gap=65535, addr_mode=1
    )
    steps = (0, ir.select(backwards == 1, -stride, stride) * unit), (0, (gap + 1) * FRACTAL)
    inner = (src_gap + 1) * FRACTAL, (inner_gap + 1) * FRACTAL
    m.issue(FractalLoad(dst, src.at(start * unit), (1, times), *steps, True, *inner))


_TRANSPOSE = "load_data_with_transpose", "a transposing load", Signature("LoadDataWithTranspose")


@move(
    *_TRANSPOSE,
    _operands(structs.LOAD_TRANSPOSE),
    pipe=Pipe.MTE1,
    dtypes=on(LIKE_A2, ir.i4, *B8, *FLOAT16S, *B32) | on((Arch.A950,), *B8, *FLOAT16S, *B32),
    other_targets={Arch.A950: (Memory.L0B,)},
)
def LOAD_WITH_TRANSPOSE(m: Machine, dst: Place, src: Place, params: Ref) -> None:
    _load_squares(m, dst, src, params, square(src.dtype) ** 2 * src.dtype.bits // 8, 0)


@move(
    *_TRANSPOSE,
    _operands(structs.LOAD_TRANSPOSE_V2),
    pipe=Pipe.MTE1,
    dtypes=on((Arch.A950,), *B8, *FLOAT16S, *B32),
    targets=(Memory.L0B,),
)
def LOAD_WITH_TRANSPOSE_V2(m: Machine, dst: Place, src: Place, params: Ref) -> None:
    if src.dtype.bits == 32:
        message = "LoadData2dTransposeParamsV2 with 32-bit elements is not simulated: its layout is not published"
        raise NotSimulated(message, "use load_data with LoadData2DParamsV2 and if_transpose=True")
    _load_squares(m, dst, src, params, FRACTAL, *in_ranges(m, params, src_frac_gap=65535))


@move(
    "load_data_with_sparse",
    "a sparse load",
    Signature("LoadDataWithSparse"),
    {"dst": local(), "src": local(), "idx": local(Memory.L1), "load_data_params": Struct(structs.LOAD_2D)},
    pipe=Pipe.MTE1,
    dtypes=on(A2_A3, ir.i8),
    targets=(Memory.L0B,),
)
def LOAD_WITH_SPARSE(m: Machine, dst: Place, src: Place, idx: Place, load_data_params: Ref) -> None:
    same_dtype("load_data_with_sparse", dst, src)
    if idx.dtype is not ir.u8:
        raise Refusal(f"load_data_with_sparse: idx holds {idx.dtype}, but must hold uint8")
    start, times = in_ranges(m, load_data_params, start_index=65535, repeat_times=255)
    m.issue(FractalLoad(dst, src.at(start * FRACTAL), (1, times), (0, FRACTAL), (0, FRACTAL)))
    m.issue(IndexLoad(dst, idx.at(start * INDEX_FRACTAL), (1, times), 0))


def as_element(m: Machine, name: str, value: Value, dtype: DType) -> Value:
    """The 32-bit word that repeats a number, converted to `dtype` as a C++ cast would."""
    if dtype.is_integer:
        m.in_range(
            name, value.to(ir.i64), -(1 << dtype.bits - 1), (1 << dtype.bits) - 1, hint=f"the tensor holds {dtype}"
        )
    if dtype.bits < 8:
        return (value.to(ir.i32).view(ir.u32) & 15) * 0x11111111
    if dtype.is_float:
        return word_of(numerics.convert(value, value.dtype, dtype))
    return word_of(value.to(ir.i64).to(dtype))


@api(
    "init_const_value",
    Signature(
        "InitConstValue",
        parameters=(
            "dst",
            structs.retyped(
                "InitConstValueParams", "init_const_value_params", "repeat_times block_num dst_gap init_value"
            ),
        ),
    ),
    {
        "dst": local(Memory.L1, *L0),
        "init_const_value_params": Struct(StructTemplate("InitConstValueParams", structs.init_const_value_params)),
    },
    pipe=Pipe.MTE2,
    dtypes=on(WITH_FIXPIPE, *B16, *B32) | {Arch.INFERENCE: (ir.f16, ir.i16, ir.u16), Arch.TRAINING: (ir.f16,)},
)
def INIT_CONST_VALUE(m: Machine, dst: Place, init_const_value_params: Ref) -> None:
    if m.chip.is_950 and dst.memory is not Memory.L1:
        raise Refusal(f"init_const_value: on {m.chip.name}, dst must be at A1/B1")
    times, blocks, gap = in_ranges(
        m, init_const_value_params, repeat_times=MAX_FILL, block_num=MAX_FILL, dst_gap=MAX_FILL
    )
    word = as_element(m, "init_value", init_const_value_params.init_value, dst.dtype)
    if m.chip.arch in WITH_FIXPIPE:
        unit = BLOCK_BYTES if dst.memory is Memory.L1 else FRACTAL
        m.issue(Fill(dst, times, blocks * unit, (blocks + gap) * unit, word))
    else:
        m.issue(Fill(dst, times, FRACTAL, FRACTAL, word))
