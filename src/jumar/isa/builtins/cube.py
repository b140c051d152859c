"""The cube core's copies, loads and products."""

from __future__ import annotations

from typing import Any

from jumar import ir
from jumar.chips import BLOCK_BYTES, Pipe
from jumar.ir import Memory, Number, Value
from jumar.isa.builtins.copies import SID, with_cache_control
from jumar.isa.builtins.operands import BOOL, I32, U8, U16, U32, U64, Constant, Ignored, Off, Tag, built_in, pointer
from jumar.isa.copy import dma
from jumar.isa.cube import nd2nz
from jumar.isa.cube.fixpipe import MAX_COLUMNS, MAX_ROWS, CO2Layout, fixpipe
from jumar.isa.cube.fractals import ROWS, Batch, tiled
from jumar.isa.cube.load_calls import load_grid
from jumar.isa.cube.loads import MAX_FILL, MAX_STEP, Fill, ScaleLoad, scales_of, word_of
from jumar.isa.cube.mmad import MAX_SIDE, mmad
from jumar.isa.cube.mmad_calls import check_types, left_operand
from jumar.isa.cube.packing import SCALE_SPAN
from jumar.isa.cube.registers import HF32, set_hf32
from jumar.isa.cube.unit_flags import Region, in_turn
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine, Register
from jumar.isa.records import SINCE_A2, Api, NotSimulated
from jumar.isa.signatures import Packed, builtin

_NZ_FIELDS = ("nd_num", "loop2_dst_stride", "loop3_dst_stride", "loop4_dst_stride")
NZ_PARAMETERS = Register("ND to NZ parameters", ir.struct("NzParameters", **dict.fromkeys(_NZ_FIELDS, ir.i64)))
_SPLIT_ROWS, _SPLIT_COLUMNS = 1, 2
_SWITCH = Constant(ir.bool_)
_L1 = pointer(Memory.L1)
_SIDES = {"ca": Memory.L0A, "cb": Memory.L0B}


def _plain(place: Place) -> Place:
    """A move cares only for the width of its elements, so types of one width share a routine."""
    return place if place.dtype.bits < 8 else place.as_type(ir.unsigned(place.dtype.bits))


@built_in("asc_set_gm2l1_nz_para", dict.fromkeys(_NZ_FIELDS, U16), inline=True)
def SET_NZ_PARAMETERS(m: Machine, **fields: Value) -> None:
    """The number of matrices, and the blocks in L1 from one row, column of fractals, and matrix to the next."""
    for name, value in fields.items():
        setattr(m.register(NZ_PARAMETERS), name, value)


def _to_nz(name: str, transposed: bool) -> Api:
    def gm_to_l1(
        m: Machine,
        dst: Place,
        src: Place,
        loop1_src_stride: Value,
        l2_cache_ctl: Value,
        n_value: Value,
        d_value: Value,
        loop4_src_stride: Value,
        **ignored: Any,
    ) -> None:
        given = m.register(NZ_PARAMETERS)
        m.in_range("the number of rows", n_value, 0, nd2nz.MAX_ROWS)
        m.in_range("the number of columns", d_value, 0, nd2nz.max_columns(m.chip))
        m.in_range("the number of matrices", given.nd_num, 0, nd2nz.MAX_MATRICES)
        batch = Batch(given.nd_num, loop4_src_stride, given.loop4_dst_stride * BLOCK_BYTES)
        pitches = loop1_src_stride, given.loop3_dst_stride * BLOCK_BYTES, given.loop2_dst_stride * BLOCK_BYTES
        source = with_cache_control(_plain(src), l2_cache_ctl)
        m.issue(nd2nz.Nd2Nz(_plain(dst), source, n_value, d_value, *pitches, batch, transposed))

    operands = {
        "dst": _L1,
        "src": pointer(Memory.GM),
        "sid": SID,
        "loop1_src_stride": U64,
        "l2_cache_ctl": U8,
        "n_value": U16,
        "d_value": U32,
        "loop4_src_stride": U64,
        "smallc0_en": Off(ir.bool_),
    }
    return built_in(f"copy_gm_to_cbuf_multi_{name}", operands, pipe=Pipe.MTE2)(gm_to_l1)


ND_TO_NZ, DN_TO_NZ = _to_nz("nd2nz", False), _to_nz("dn2nz", True)
_FILL_CONFIG = Packed("asc_fill_value_config", {name: name for name in ("repeat", "blk_num", "dst_gap")})


@built_in(
    builtin("asc_fill_l1", parameters=("dst", "value", _FILL_CONFIG)),
    {"dst": _L1, "value": U32, **dict.fromkeys(_FILL_CONFIG.members, U16)},
    pipe=Pipe.MTE2,
)
def FILL_L1(m: Machine, dst: Place, value: Value, repeat: Value, blk_num: Value, dst_gap: Value) -> None:
    for name, number in (("the number of runs", repeat), ("the blocks in a run", blk_num), ("the gap", dst_gap)):
        m.in_range(name, number, 0, MAX_FILL)
    word = word_of(value.to(ir.unsigned(dst.dtype.bits)))
    m.issue(Fill(dst, repeat, blk_num * BLOCK_BYTES, (blk_num + dst_gap) * BLOCK_BYTES, word))


def load_fractals(
    m: Machine,
    dst: Place,
    src: Place,
    m_start: Value,
    k_start: Value,
    m_step: Value,
    k_step: Value,
    src_stride: Value,
    dst_stride: Value,
    transpose: bool,
) -> None:
    load_grid(m, _plain(dst), _plain(src), (m_start, k_start), (m_step, k_step), src_stride, dst_stride, transpose)


def load_scales(
    m: Machine,
    dst: Place,
    src: Place,
    m_start: Value,
    k_start: Value,
    m_step: Value,
    k_step: Value,
    src_stride: Value,
    dst_stride: Value,
) -> None:
    """`dst` is the operand that the scales belong to. C++ passes a sixteenth of its address."""
    m.in_range("the groups of 16 rows", m_step, 0, MAX_STEP)
    m.in_range("the pairs of scales", k_step, 0, MAX_STEP)
    first = src.at((m_start * src_stride + k_start) * BLOCK_BYTES).as_type(ir.e8m0)
    m.issue(ScaleLoad(scales_of(dst), first, m_step, k_step, src_stride * BLOCK_BYTES, dst_stride * BLOCK_BYTES))


_GRID = {"src": _L1, "m_start": U16, "k_start": U16, "m_step": U8, "k_step": U8, "src_stride": I32, "dst_stride": U16}
LOAD = {
    memory: built_in(f"load_cbuf_to_{side}", {"dst": pointer(memory), **_GRID, "transpose": _SWITCH}, pipe=Pipe.MTE1)(
        load_fractals
    )
    for side, memory in _SIDES.items()
}
LOAD_SCALES = {
    memory: built_in(f"load_cbuf_to_{side}_mx", {"dst": pointer(memory), **_GRID}, pipe=Pipe.MTE1)(load_scales)
    for side, memory in _SIDES.items()
}


@built_in(
    "copy_ubuf_to_cbuf",
    {
        "dst": pointer(Memory.L1, dtype=ir.u8),
        "src": pointer(Memory.UB, dtype=ir.u8),
        "sid": SID,
        **dict.fromkeys(("n_burst", "len_burst", "src_gap", "dst_gap"), U16),
    },
    pipe=Pipe.MTE3,
)
def UB_TO_L1(
    m: Machine, dst: Place, src: Place, n_burst: Value, len_burst: Value, src_gap: Value, dst_gap: Value, **ignored: Any
) -> None:
    strides = (len_burst + dst_gap) * BLOCK_BYTES, (len_burst + src_gap) * BLOCK_BYTES
    dma.copy(m, dst, src, len_burst * BLOCK_BYTES, n_burst, *strides)


def _check_results(m: Machine, dst: Place, src: Place, cols: Value, rows: Value) -> None:
    if dst.dtype is not src.dtype and not (src.dtype is ir.f32 and dst.dtype in (ir.f16, ir.bf16, ir.e4m3)):
        raise NotSimulated(f"a copy out of L0C from {src.dtype} to {dst.dtype} needs a scale, which is not simulated")
    m.in_range("the number of columns", cols, 0, MAX_COLUMNS)
    m.in_range("the number of rows", rows, 0, MAX_ROWS)


def _layout(as_rows: bool) -> CO2Layout:
    return CO2Layout.ROW_MAJOR if as_rows else CO2Layout.NZ


_RESULTS = {"src": pointer(Memory.L0C), "sid": SID, "n_size": U16, "m_size": U16, "dst_stride": U32, "src_stride": U16}
_LATER_SWITCHES = "quant_post relu_post clip_relu_post loop_enhance_en eltwise_op eltwise_antq_en loop_enhance_merge_en"
_FIXPIPE = {
    "clip_relu_pre": Off(ir.u8),
    "unit_flag": U8,
    # The two dtypes settle the conversion.
    "quant_pre": Ignored(ir.u64),
    "relu_pre": U8,
    "split_en": Off(ir.bool_),
    "nz2nd_en": _SWITCH,
    **dict.fromkeys([*_LATER_SWITCHES.split(), "c0_pad_en", "wino_post_en", "broadcast_en", "nz2dn_en"], Off(ir.u8)),
}


@built_in(
    "copy_matrix_cc_to_gm", {"dst": pointer(Memory.GM), **_RESULTS, "l2_cache_ctl": U8, **_FIXPIPE}, pipe=Pipe.FIX
)
def L0C_TO_GM(
    m: Machine,
    dst: Place,
    src: Place,
    n_size: Value,
    m_size: Value,
    dst_stride: Value,
    src_stride: Value,
    l2_cache_ctl: Value,
    unit_flag: Value,
    relu_pre: Value,
    nz2nd_en: bool,
    **ignored: Any,
) -> None:
    _check_results(m, dst, src, n_size, m_size)
    dst, pitch, layout = with_cache_control(dst, l2_cache_ctl), dst.bytes_of(dst_stride), _layout(nz2nd_en)
    fixpipe(m, dst, src, m_size, n_size, src_stride, pitch, layout=layout, relu=relu_pre != 0, unit_flag=unit_flag)


@built_in(
    "copy_matrix_cc_to_ub",
    {"dst": pointer(Memory.UB), **_RESULTS, "dual_dst_ctl": Constant(ir.u8), "sub_block": U8, **_FIXPIPE},
    pipe=Pipe.FIX,
)
def L0C_TO_UB(
    m: Machine,
    dst: Place,
    src: Place,
    n_size: Value,
    m_size: Value,
    dst_stride: Value,
    src_stride: Value,
    dual_dst_ctl: int,
    sub_block: Value,
    unit_flag: Value,
    relu_pre: Value,
    nz2nd_en: bool,
    **ignored: Any,
) -> None:
    rows, cols, pitch, layout = m_size, n_size, dst.bytes_of(dst_stride), _layout(nz2nd_en)
    _check_results(m, dst, src, cols, rows)
    m.in_range("the vector core", sub_block, 0, 1)

    def copy(to: Number, source: Place, part_rows: Value, part_cols: Value) -> None:
        target = dma.in_ub_of(to, dst)
        fixpipe(m, target, source, part_rows, part_cols, src_stride, pitch, layout=layout, relu=relu_pre != 0)

    with ir.if_((rows > 0) & (cols > 0)), in_turn(m, Pipe.FIX, Region(src, rows, cols, src_stride), unit_flag):
        if dual_dst_ctl == _SPLIT_ROWS:
            m.require(rows % 2 == 0, "invalid-argument", "{} rows cannot be split between the vector cores", rows)
            with ir.loop(2) as half:
                copy(half, src[half * (rows // 2) * ROWS], rows // 2, cols)
        elif dual_dst_ctl == _SPLIT_COLUMNS:
            message = "{} columns cannot be split between the vector cores; that takes a multiple of 32"
            m.require(cols % (2 * ROWS) == 0, "invalid-argument", message, cols)
            with ir.loop(2) as half:
                copy(half, src[half * (cols // 2) * src_stride], rows, cols // 2)
        else:
            copy(sub_block, src, rows, cols)


def multiply(
    m: Machine,
    dst: Place,
    fm: Place,
    filter: Place,
    rows: Value,
    depth: Value,
    cols: Value,
    unit_flag: Value,
    disable_gemv: Value,
    c_init: Value,
    scaled: bool = False,
    **ignored: Any,
) -> None:
    check_types(m.chip, dst, fm, filter, scaled)
    for name, size in (("M", rows), ("K", depth), ("N", cols)):
        m.in_range(name, size, 0, MAX_SIDE)
    if scaled:
        message = f"K is {{}}, but with block scales it must be a multiple of {2 * SCALE_SPAN}"
        m.require(depth % (2 * SCALE_SPAN) == 0, "invalid-argument", message, depth)
    left, right = left_operand(m.chip, fm, rows, depth, ~disable_gemv), tiled(m.chip, filter, cols, depth)
    mmad(m, dst, left, right, rows, cols, depth, accumulate=~c_init, unit_flag=unit_flag, scaled=scaled)


def _multiply_scaled(m: Machine, **operands: Any) -> None:
    multiply(m, **operands, scaled=True)


_PRODUCT = {
    "dst": pointer(Memory.L0C),
    "fm": pointer(Memory.L0A),
    "filter": pointer(Memory.L0B),
    "rows": U16,
    "depth": U16,
    "cols": U16,
    "unit_flag": U8,
    "disable_gemv": BOOL,
    "from_bias_table": Off(ir.bool_),
    "c_init": BOOL,
}
MAD = built_in("mad", _PRODUCT, pipe=Pipe.M)(multiply)
MAD_MX = built_in("mad_mx", _PRODUCT, pipe=Pipe.M)(_multiply_scaled)

ENABLE_HF32 = built_in("asc_enable_hf32", {}, chips=SINCE_A2, inline=True)(lambda m: set_hf32(m, True))
DISABLE_HF32 = built_in("asc_disable_hf32", {}, inline=True)(lambda m: set_hf32(m, False))


@built_in("asc_set_hf32_round_mode", {"mode": Tag({"NEAREST_EVEN": False, "NEAREST_AWAY": True})}, inline=True)
def SET_HF32_ROUNDING(m: Machine, mode: bool) -> None:
    m.register(HF32).ties_away = mode
