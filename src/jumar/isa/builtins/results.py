"""The 950's copies of results out of L0C."""

from __future__ import annotations

from functools import reduce
from operator import or_
from typing import Any

from jumar import ir
from jumar.chips import Pipe
from jumar.ir import Memory, Value
from jumar.isa.builtins.copies import SID, with_cache_control
from jumar.isa.builtins.operands import U8, U16, U32, Folded, Ignored, Off, built_in, pointer
from jumar.isa.cube import fixpipe_calls
from jumar.isa.cube.fixpipe import MAX_COLUMNS, MAX_ROWS, CO2Layout, Receivers, fixpipe
from jumar.isa.cube.fractals import ONE_MATRIX
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine
from jumar.isa.operands import Choice, Operand
from jumar.isa.records import Api, NotSimulated, Refusal

_BY_DTYPES = 255
"""As `quant_pre`, from a front end that names no mode: the two dtypes settle the conversion, which has no scale."""


def _layout(dst: Place, nz2nd_en: bool, nz2dn_en: bool, split_en: bool) -> CO2Layout:
    if nz2nd_en and nz2dn_en:
        raise Refusal("a copy out of L0C cannot have both nz2nd_en and nz2dn_en")
    if split_en and (nz2nd_en or nz2dn_en or dst.dtype is not ir.f32):
        raise Refusal("channel splitting needs float32 results and the NZ layout")
    return CO2Layout.ROW_MAJOR if nz2nd_en else CO2Layout.COLUMN_MAJOR if nz2dn_en else CO2Layout.NZ


def _copy(
    m: Machine,
    dst: Place,
    src: Place,
    n_size: Value,
    m_size: Value,
    dst_stride: Value,
    src_stride: Value,
    unit_flag: Value,
    quant_pre: Value | int,
    relu_pre: Value,
    split_en: bool,
    nz2nd_en: bool,
    nz2dn_en: bool,
    **given: Any,
) -> None:
    m.in_range("the number of columns", n_size, 0, MAX_COLUMNS)
    m.in_range("the number of rows", m_size, 0, MAX_ROWS)
    m.in_range("relu_pre", relu_pre, 0, 1, hint="the leaky forms of ReLU are not simulated")
    layout = _layout(dst, nz2nd_en, nz2dn_en, split_en)
    dst = with_cache_control(dst, given["l2_cache_ctl"]) if dst.memory is Memory.GM else dst
    options = {
        "layout": layout,
        "relu": relu_pre != 0,
        "unit_flag": unit_flag,
        "batch": ONE_MATRIX if layout is CO2Layout.NZ else fixpipe_calls.matrices_in_registers(m, dst),
        "split": split_en,
        "row_step": m.register(fixpipe_calls.STATE).row_step if nz2dn_en else None,
        "receivers": Receivers(given["dual_dst_ctl"], given["sub_block"]) if dst.memory is Memory.UB else None,
    }

    def run(scale: Value | Place | None) -> None:
        fixpipe(m, dst, src, m_size, n_size, src_stride, dst.bytes_of(dst_stride), scale=scale, **options)

    if isinstance(quant_pre, int) and quant_pre == _BY_DTYPES:
        if dst.dtype is not src.dtype and not (src.dtype is ir.f32 and dst.dtype in (ir.f16, ir.bf16, ir.e4m3)):
            raise NotSimulated(
                f"a copy out of L0C from {src.dtype} to {dst.dtype} needs a scale, which is not simulated"
            )
        return run(None)
    modes = fixpipe_calls.modes_of(m, dst, src)
    asked = {mode: quant_pre == mode.cpp_values[mode.name] for mode in modes}
    fixpipe_calls.require_mode(m, reduce(or_, asked.values()), dst, src, modes)
    for mode, is_asked in asked.items():
        if is_asked is not False:
            with ir.if_(is_asked):
                run(fixpipe_calls.scale_in_registers(m, mode, must_be_set=False))


_SWITCH = Choice(bool)
_UNUSED = "quant_post relu_post clip_relu_post loop_enhance_en eltwise_op eltwise_antq_en loop_enhance_merge_en"


def _to(name: str, memory: Memory, **route: Operand) -> Api:
    operands = {
        "dst": pointer(memory),
        "src": pointer(Memory.L0C),
        "sid": SID,
        "n_size": U16,
        "m_size": U16,
        "dst_stride": U32,
        "src_stride": U16,
        **route,
        "clip_relu_pre": Off(ir.u8),
        "unit_flag": U8,
        "quant_pre": Folded(ir.u64),
        "relu_pre": U8,
        "split_en": _SWITCH,
        "nz2nd_en": _SWITCH,
        **dict.fromkeys([*_UNUSED.split(), "c0_pad_en", "wino_post_en", "broadcast_en"], Off(ir.u8)),
        "nz2dn_en": _SWITCH,
    }
    defaults = {"quant_pre": _BY_DTYPES, "split_en": False, "nz2dn_en": False}
    return built_in(f"copy_matrix_cc_to_{name}", operands, pipe=Pipe.FIX, defaults=defaults)(_copy)


L0C_TO_GM = _to("gm", Memory.GM, l2_cache_ctl=U8)
L0C_TO_L1 = _to("cbuf", Memory.L1, l2_cache_ctl=Ignored(ir.u8))
L0C_TO_UB = _to("ub", Memory.UB, dual_dst_ctl=U8, sub_block=U8)
