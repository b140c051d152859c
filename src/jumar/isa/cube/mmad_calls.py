"""`mmad`, its block-scaled and sparse forms, and the switches that govern it."""

from __future__ import annotations

from typing import Any

from jumar import ir
from jumar.chips import BLOCK_BYTES, Arch, Chip, Pipe
from jumar.ir import DType, Memory, Ref, Value
from jumar.isa import control
from jumar.isa.cube import params as structs
from jumar.isa.cube.fractals import ROWS, Tiled, index, tiled
from jumar.isa.cube.mmad import MAX_SIDE, mmad
from jumar.isa.cube.packing import SCALE_SPAN
from jumar.isa.cube.params import in_ranges
from jumar.isa.cube.registers import HF32, set_hf32
from jumar.isa.cube.support import FP4, LIKE_A2, MIXABLE_FP8, SWITCH, WITH_FIXPIPE
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine
from jumar.isa.operands import Struct, local
from jumar.isa.records import A2_A3, Refusal, api
from jumar.isa.signatures import Signature

Triple = tuple[DType, DType, DType]

_COMMON: list[Triple] = [(ir.i8, ir.i8, ir.i32), (ir.f16, ir.f16, ir.f32)]
_WIDE: list[Triple] = [(ir.bf16, ir.bf16, ir.f32), (ir.f32, ir.f32, ir.f32)]
_OLD: list[Triple] = [(ir.u8, ir.i8, ir.i32), (ir.f16, ir.f16, ir.f16)]
_INT4: Triple = (ir.i4, ir.i4, ir.i32)
_FP8: list[Triple] = [(a, b, ir.f32) for a in MIXABLE_FP8 for b in MIXABLE_FP8]
_SCALED: list[Triple] = [*_FP8, *((a, b, ir.f32) for a in FP4 for b in FP4)]
_TYPES = {
    **{arch: [*_COMMON, *_WIDE, _INT4] for arch in LIKE_A2},
    Arch.A950: [*_COMMON, *_WIDE, *_FP8, (ir.hif8, ir.hif8, ir.f32)],
    Arch.INFERENCE: [*_COMMON, *_OLD, (ir.u8, ir.u8, ir.i32), _INT4],
    Arch.TRAINING: [*_COMMON, *_OLD, (ir.u8, ir.u8, ir.u32)],
}
_RESULTS = {arch: tuple(dict.fromkeys(triple[2] for triple in triples)) for arch, triples in _TYPES.items()}
_TENSORS = {"dst": local(Memory.L0C), "fm": local(Memory.L0A), "filter": local(Memory.L0B)}


def check_types(chip: Chip, dst: Place, fm: Place, filter: Place, scaled: bool = False) -> None:
    allowed = _SCALED if scaled else _TYPES[chip.arch]
    if (fm.dtype, filter.dtype, dst.dtype) not in allowed:
        have = ", ".join(f"{a} x {b} -> {result}" for a, b, result in allowed)
        raise Refusal(f"mmad does not take {fm.dtype} x {filter.dtype} -> {dst.dtype} on {chip.name}; it takes {have}")


def left_operand(chip: Chip, fm: Place, rows: Value, depth: Value, gemv: Value) -> Tiled:
    """With `gemv`, a single row lies in one piece instead of in fractals."""
    matrix = tiled(chip, fm, rows, depth)
    return Tiled(fm, matrix.row_step, ir.select(gemv & (rows == 1), index(BLOCK_BYTES), matrix.k_step))


def check_product(m: Machine, dst: Place, fm: Place, filter: Place, depth: Value, scaled: bool) -> None:
    check_types(m.chip, dst, fm, filter, scaled)
    if scaled:
        message = f"K is {{}}, but with block scales it must be a multiple of {2 * SCALE_SPAN}"
        m.require(depth % (2 * SCALE_SPAN) == 0, "invalid-argument", message, depth)
    elif fm.dtype is filter.dtype is ir.e4m3:
        message = f"the control register asks to multiply {ir.e4m3} as {ir.hif8}, which is not simulated"
        is_other = control.is_set(control.read(m), control.Bit.E4M3_AS_HIFLOAT8)
        m.require(~is_other, "invalid-argument", message, hint=f"give the operands as {ir.hif8}")


def _mmad(
    m: Machine, dst: Place, fm: Place, filter: Place, params: Ref, bias: Place | None = None, scaled: bool = False
) -> None:
    """4-bit floats always have block scales."""
    scaled = scaled or (m.chip.is_950 and fm.dtype in FP4)
    rows, cols, depth = in_ranges(m, params, m=MAX_SIDE, n=MAX_SIDE, k=MAX_SIDE)
    check_product(m, dst, fm, filter, depth, scaled)
    laid_out = depth
    if m.chip.arch not in A2_A3:
        m.advise(~params.k_direction_align, "invalid-argument", f"k_direction_align is ignored on {m.chip.name}")
    elif fm.dtype is ir.f32:
        laid_out = ir.select(params.k_direction_align, ir.round_up(depth, ROWS), depth)
    if not m.chip.is_950:
        m.advise(~params.disable_gemv, "invalid-argument", f"disable_gemv is ignored on {m.chip.name}")

    if bias is not None:
        if bias.dtype is not dst.dtype:
            raise Refusal(f"mmad: bias holds {bias.dtype}, but must hold {dst.dtype} as dst does")
        message = "a bias at CO1 must be dst itself: the sum starts from what dst holds, wherever the bias is"
        m.advise(bias.memory is Memory.BT or bias.address == dst.address, "invalid-argument", message)
        from_table = ir.as_value(bias.memory is Memory.BT)
        fresh = params.cmatrix_init_val
        message = "mmad ignores its bias, because cmatrix_init_val is True"
        m.report(fresh, "invalid-argument", "warning", message, hint="set cmatrix_init_val=False")
        table = bias if bias.memory is Memory.BT else None
    else:
        from_table, fresh = params.cmatrix_source, params.cmatrix_init_val & ~params.is_bias
        table = Place(Memory.BT, dst.dtype, index(0)) if m.chip.arch in WITH_FIXPIPE else None
        m.require(table is not None or ~from_table, "invalid-argument", f"{m.chip.name} has no bias table")
    mmad(
        m,
        dst,
        left_operand(m.chip, fm, rows, laid_out, ~(params.disable_gemv & m.chip.is_950)),
        tiled(m.chip, filter, cols, depth),
        rows,
        cols,
        depth,
        accumulate=~fresh & ~from_table,
        bias=table,
        use_bias=~fresh & from_table,
        unit_flag=params.unit_flag,
        scaled=scaled,
    )


@api(
    "mmad",
    Signature("Mmad"),
    {**_TENSORS, "params": Struct(structs.MMAD)},
    pipe=Pipe.M,
    dtypes=_RESULTS,
)
def MMAD(m: Machine, dst: Place, fm: Place, filter: Place, params: Ref) -> None:
    _mmad(m, dst, fm, filter, params, None)


MMAD_WITH_BIAS = api(
    "mmad",
    Signature("Mmad"),
    {**_TENSORS, "bias": local(Memory.BT, Memory.L0C), "params": Struct(structs.MMAD)},
    pipe=Pipe.M,
    dtypes={arch: _RESULTS[arch] for arch in WITH_FIXPIPE},
)(_mmad)


def _mmad_mx(m: Machine, **operands: Any) -> None:
    _mmad(m, **operands, scaled=True)


MMAD_MX = [
    api(
        "mmad_mx",
        Signature("MmadMx"),
        {**_TENSORS, **bias, "params": Struct(structs.MMAD)},
        pipe=Pipe.M,
        dtypes={Arch.A950: (ir.f32,)},
    )(_mmad_mx)
    for bias in ({}, {"bias": local(Memory.BT, Memory.L0C)})
]


@api(
    "mmad_with_sparse",
    Signature("MmadWithSparse"),
    {**_TENSORS, "mmad_params": Struct(structs.MMAD)},
    pipe=Pipe.M,
    dtypes=dict.fromkeys(A2_A3, (ir.i32,)),
)
def MMAD_WITH_SPARSE(m: Machine, dst: Place, fm: Place, filter: Place, mmad_params: Ref) -> None:
    if fm.dtype is not ir.i8 or filter.dtype is not ir.i8:
        raise Refusal(f"mmad_with_sparse takes int8 x int8, not {fm.dtype} x {filter.dtype}")
    rows, cols, depth = in_ranges(m, mmad_params, m=MAX_SIDE, n=MAX_SIDE, k=MAX_SIDE)
    fresh, from_table = mmad_params.cmatrix_init_val, mmad_params.cmatrix_source
    mmad(
        m,
        dst,
        tiled(m.chip, fm, rows, depth),
        tiled(m.chip, filter, cols, depth // 2),
        rows,
        cols,
        depth,
        accumulate=~fresh & ~from_table,
        bias=Place(Memory.BT, dst.dtype, index(0)),
        use_bias=~fresh & from_table,
        unit_flag=mmad_params.unit_flag,
        sparse=True,
    )


@api(
    "set_hf32_mode",
    Signature("SetHF32Mode"),
    {"hf32_mode": SWITCH},
    chips=WITH_FIXPIPE,
    inline=True,
)
def SET_HF32_MODE(m: Machine, hf32_mode: Value) -> None:
    set_hf32(m, hf32_mode)


@api(
    "set_hf32_trans_mode",
    Signature("SetHF32TransMode"),
    {"trans_mode": SWITCH},
    chips=WITH_FIXPIPE,
    inline=True,
)
def SET_HF32_TRANS_MODE(m: Machine, trans_mode: Value) -> None:
    m.register(HF32).ties_away = trans_mode


@api(
    "set_mm_layout_transform",
    Signature("SetMMLayoutTransform"),
    {"mm_layout_mode": SWITCH},
    chips=WITH_FIXPIPE,
    inline=True,
)
def SET_MM_LAYOUT_TRANSFORM(m: Machine, mm_layout_mode: Value) -> None:
    """It orders the fractals within one `mmad`, which changes no result."""
    if m.chip.is_950:
        bit = control.Bit.MMAD_BY_ROWS
        control.write(m, control.read(m) & ~(1 << bit) | mm_layout_mode.to(ir.bool_).to(ir.i64) << bit)
