"""The 950's cube core: its copies, loads and products."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from jumar import ir
from jumar.chips import BLOCK_BYTES, Pipe
from jumar.ir import DType, Memory, Value
from jumar.isa.builtins.copies import SID, with_cache_control
from jumar.isa.builtins.operands import BOOL, I32, U8, U16, U32, U64, Folded, Tag, built_in, pointer
from jumar.isa.copy import dma, loop_mode
from jumar.isa.copy.calls import COPY_PARAMS, copy_strided
from jumar.isa.cube import channels, nd2nz
from jumar.isa.cube.fractals import Batch, index, tiled
from jumar.isa.cube.load_calls import LOAD_WITH_TRANSPOSE_V2, load_grid, load_scales
from jumar.isa.cube.loads import MAX_FILL, SCALE_SHRINK, Fill, scales_of, word_of
from jumar.isa.cube.mmad import MAX_SIDE, mmad
from jumar.isa.cube.mmad_calls import check_product, left_operand
from jumar.isa.cube.params import LOAD_TRANSPOSE_V2
from jumar.isa.cube.registers import HF32, set_hf32
from jumar.isa.cube.resizing import CutBlocks
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine, Register
from jumar.isa.operands import Choice, Operand
from jumar.isa.records import SINCE_A2, Api, NotSimulated

_NZ_FIELDS = ("nd_num", "loop2_dst_stride", "loop3_dst_stride", "loop4_dst_stride")
NZ_PARAMETERS = Register("ND to NZ parameters", ir.struct("NzParameters", **dict.fromkeys(_NZ_FIELDS, ir.i64)))
_SWITCH = Choice(bool)
_L1, _L1_BYTES = pointer(Memory.L1), pointer(Memory.L1, dtype=ir.u8)
_BURSTS = dict.fromkeys(("n_burst", "len_burst", "src_gap", "dst_gap"), U16)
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
        smallc0_en: bool,
        **ignored: Any,
    ) -> None:
        given = m.register(NZ_PARAMETERS)
        m.in_range("the number of rows", n_value, 0, nd2nz.MAX_ROWS)
        m.in_range("the number of columns", d_value, 0, nd2nz.max_columns(m.chip))
        m.in_range("the number of matrices", given.nd_num, 0, nd2nz.MAX_MATRICES)
        batch = Batch(given.nd_num, loop4_src_stride, given.loop4_dst_stride * BLOCK_BYTES)
        pitches = loop1_src_stride, given.loop3_dst_stride * BLOCK_BYTES, given.loop2_dst_stride * BLOCK_BYTES
        source = with_cache_control(_plain(src), l2_cache_ctl)
        usual = nd2nz.Nd2Nz(_plain(dst), source, n_value, d_value, *pitches, batch, transposed)
        if not smallc0_en:
            return m.issue(usual)
        with ir.if_(d_value <= channels.SMALL_C0):
            m.issue(channels.ToSmallC0(_plain(dst), source, n_value, d_value, loop1_src_stride, batch, transposed))
        with ir.else_():
            m.issue(usual)

    operands = {
        "dst": _L1,
        "src": pointer(Memory.GM),
        "sid": SID,
        "loop1_src_stride": U64,
        "l2_cache_ctl": U8,
        "n_value": U16,
        "d_value": U32,
        "loop4_src_stride": U64,
        "smallc0_en": _SWITCH,
    }
    return built_in(f"copy_gm_to_cbuf_multi_{name}", operands, pipe=Pipe.MTE2, defaults={"smallc0_en": False})(gm_to_l1)


ND_TO_NZ, DN_TO_NZ = _to_nz("nd2nz", False), _to_nz("dn2nz", True)


@built_in(
    "asc_fill_l1", {"dst": _L1, "value": U32, **dict.fromkeys(("repeat", "blk_num", "dst_gap"), U16)}, pipe=Pipe.MTE2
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


def _load_scales(m: Machine, dst: Place | Value, src: Place, memory: Memory, **grid: Value) -> None:
    """`dst` is the operand that the scales belong to, or a sixteenth of its address."""
    scales = scales_of(dst if isinstance(dst, Place) else Place(memory, ir.u8, dst * SCALE_SHRINK))
    start, counts = (grid["m_start"], grid["k_start"]), (grid["m_step"], grid["k_step"])
    load_scales(m, scales, src, start, counts, grid["src_stride"], grid["dst_stride"])


_GRID = {"m_start": U16, "k_start": U16, "m_step": U8, "k_step": U8, "src_stride": I32, "dst_stride": U16}


def _loads(suffix: str, dtype: DType | None) -> dict[Memory, Api]:
    rest = {"src": pointer(Memory.L1, dtype=dtype), **_GRID, "transpose": _SWITCH}
    return {
        memory: built_in(f"load_cbuf_to_{side}{suffix}", {"dst": pointer(memory, dtype=dtype), **rest}, pipe=Pipe.MTE1)(
            load_fractals
        )
        for side, memory in _SIDES.items()
    }


def _scale_load(side: str, dst: Operand) -> Api:
    declare = built_in(f"load_cbuf_to_{side}_mx", {"dst": dst, "src": _L1_BYTES, **_GRID}, pipe=Pipe.MTE1)
    return declare(lambda m, **operands: _load_scales(m, memory=_SIDES[side], **operands))


LOAD, LOAD_NIBBLES = _loads("", None), _loads("_s4", ir.i4)
LOAD_SCALES = {memory: _scale_load(side, pointer(memory)) for side, memory in _SIDES.items()}
LOAD_SCALES_BY_ADDRESS = [_scale_load(side, U64) for side in _SIDES]


def _square_load(suffix: str, dtype: DType | None) -> Api:
    def body(m: Machine, dst: Place, src: Place, **given: Value) -> None:
        LOAD_WITH_TRANSPOSE_V2.body(m, dst, src, ir.declare(LOAD_TRANSPOSE_V2, given))

    operands = {
        "dst": pointer(Memory.L0B, dtype=dtype),
        "src": pointer(Memory.L1, dtype=dtype),
        "start_index": U16,
        "repeat_times": U8,
        "src_stride": U16,
        "dst_gap": U16,
        "addr_mode": U8,
        "dst_frac_gap": U16,
        "src_frac_gap": U16,
    }
    return built_in(f"load_cbuf_to_cb_transpose{suffix}", operands, pipe=Pipe.MTE1)(body)


SQUARE_LOADS = [_square_load("", None), _square_load("_s4", ir.i4)]


def _copy_bursts(m: Machine, dst: Place, src: Place, bursts: dict[str, Value]) -> None:
    copy_strided(m, dst, src, ir.declare(COPY_PARAMS, tuple(bursts[name] for name in _BURSTS)))


@built_in(
    "copy_ubuf_to_cbuf",
    {
        "dst": pointer(Memory.L1, dtype=ir.u8),
        "src": pointer(Memory.UB, dtype=ir.u8),
        "sid": SID,
        **_BURSTS,
    },
    pipe=Pipe.MTE3,
)
def UB_TO_L1(
    m: Machine, dst: Place, src: Place, n_burst: Value, len_burst: Value, src_gap: Value, dst_gap: Value, **ignored: Any
) -> None:
    strides = (len_burst + dst_gap) * BLOCK_BYTES, (len_burst + src_gap) * BLOCK_BYTES
    dma.copy(m, dst, src, len_burst * BLOCK_BYTES, n_burst, *strides)


@built_in(
    "copy_cbuf_to_ubuf",
    {"dst": pointer(Memory.UB, dtype=ir.u8), "src": _L1_BYTES, "sub_block": BOOL, **_BURSTS},
    pipe=Pipe.MTE1,
)
def L1_TO_UB(m: Machine, dst: Place, src: Place, sub_block: Value, **bursts: Value) -> None:
    _copy_bursts(m, dma.in_ub_of(sub_block.to(ir.i64), dst), src, bursts)


@built_in("copy_cbuf_to_fbuf", {"dst": pointer(Memory.FB, dtype=ir.u8), "src": _L1_BYTES, **_BURSTS}, pipe=Pipe.FIX)
def L1_TO_SCALES(m: Machine, dst: Place, src: Place, **bursts: Value) -> None:
    _copy_bursts(m, dst, src, bursts)


@built_in("copy_cbuf_to_bt", {"dst": U64, "src": _L1, "widens": _SWITCH, **_BURSTS}, pipe=Pipe.MTE1)
def L1_TO_BIASES(m: Machine, dst: Value, src: Place, widens: bool, **bursts: Value) -> None:
    """The table has 32 bits for each bias. bfloat16 always widens, and float16 has to."""
    if src.dtype is ir.f16 and not widens:
        raise NotSimulated("a copy of float16 to the bias table is only simulated when it converts them")
    _copy_bursts(m, Place(Memory.BT, ir.f32 if src.dtype.bits == 16 else src.dtype, dst), src, bursts)


@built_in(
    "copy_gm_to_cbuf_v2",
    {
        "dst": _L1_BYTES,
        "src": pointer(Memory.GM, dtype=ir.u8),
        "sid": SID,
        "n_burst": U32,
        "len_burst": U32,
        "pad_func_mode": Folded(ir.u8),
        "l2_cache_ctl": U8,
        "src_stride": U64,
        "dst_stride": U32,
    },
    pipe=Pipe.MTE2,
    defaults={"pad_func_mode": 0},
)
def GM_TO_L1(
    m: Machine, dst: Place, src: Place, n_burst: Value, len_burst: Value, l2_cache_ctl: Value, **given: Value
) -> None:
    """The length and the strides count blocks."""
    m.in_range("n_burst", n_burst, 0, dma.MAX_PIECES)
    m.in_range("len_burst", len_burst, 0, dma.MAX_PIECE_BYTES // BLOCK_BYTES)
    m.in_range("src_stride", given["src_stride"], 0, (1 << loop_mode.GLOBAL_BITS) - 1)
    strides = given["dst_stride"] * BLOCK_BYTES, given["src_stride"] * BLOCK_BYTES
    source, mode = with_cache_control(src, l2_cache_ctl), given["pad_func_mode"]
    with ir.if_(is_plain := mode == 0):
        dma.copy(m, dst, source, len_burst * BLOCK_BYTES, n_burst, *strides)
    if is_plain is not True:
        with ir.else_():
            hint = "modes 1 to 5 insert padding, whose value the vendor does not publish, so they are not simulated"
            m.in_range("a pad_func_mode other than 0", mode, 6, 8, hint=hint)
            count, length, pitch = map(index, (n_burst, len_burst, strides[1]))
            m.issue(CutBlocks(dst, source, count, length, pitch, index(4) << mode - 6))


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
    from_bias_table: bool,
    c_init: Value,
    scaled: bool = False,
) -> None:
    """The upper half of dst's address says where the bias is in its table."""
    for name, size in (("M", rows), ("K", depth), ("N", cols)):
        m.in_range(name, size, 0, MAX_SIDE)
    check_product(m, dst, fm, filter, depth, scaled)
    left, right = left_operand(m.chip, fm, rows, depth, ~disable_gemv), tiled(m.chip, filter, cols, depth)
    start: dict[str, Any] = {"accumulate": ~c_init}
    if from_bias_table:
        start = {"bias": Place(Memory.BT, dst.dtype, dst.address >> 32), "use_bias": ~c_init}
        dst = replace(dst, address=dst.address & ir.u32.max)
    mmad(m, dst, left, right, rows, cols, depth, unit_flag=unit_flag, scaled=scaled, **start)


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
    "from_bias_table": _SWITCH,
    "c_init": BOOL,
}
MAD = built_in("mad", _PRODUCT, pipe=Pipe.M)(multiply)
MAD_MX = built_in("mad_mx", _PRODUCT, pipe=Pipe.M)(_multiply_scaled)

ENABLE_HF32 = built_in("asc_enable_hf32", {}, chips=SINCE_A2, inline=True)(lambda m: set_hf32(m, True))
DISABLE_HF32 = built_in("asc_disable_hf32", {}, inline=True)(lambda m: set_hf32(m, False))


@built_in("asc_set_hf32_round_mode", {"mode": Tag({"NEAREST_EVEN": False, "NEAREST_AWAY": True})}, inline=True)
def SET_HF32_ROUNDING(m: Machine, mode: bool) -> None:
    m.register(HF32).ties_away = mode
