"""TileLang's cube operations, as the instructions that its generated Ascend C issues."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

from jumar import ir
from jumar.chips import BLOCK_BYTES, Pipe
from jumar.ir import Memory, Value
from jumar.isa.copy import dma
from jumar.isa.cube.fixpipe import CO2Layout, fixpipe
from jumar.isa.cube.fractals import ROWS, Batch, c0, index, tiled
from jumar.isa.cube.load_calls import load_grid
from jumar.isa.cube.loads import Fill, ScaleLoad, scales_of, word_of
from jumar.isa.cube.mmad import HF32, mmad
from jumar.isa.cube.mmad_calls import check_types, left_operand
from jumar.isa.cube.nd2nz import Nd2Nz
from jumar.isa.cube.packing import HF32_OFF, HF32_TIES_AWAY, SCALE_SPAN
from jumar.isa.cube.unit_flags import HAND_OVER, KEEP, Region, in_turn
from jumar.isa.footprint import Number, Place
from jumar.isa.machine import Machine
from jumar.isa.records import NotSimulated, Refusal
from jumar.isa.sync import flags
from jumar.tile.importer import Handler, Importer
from jumar.tile.pipes import with_cache_control
from jumar.tile.tir import Node

_C_TYPES = {dtype.cpp: dtype for dtype in ir.DTYPES.values()}
_SPLIT_ROWS, _SPLIT_COLUMNS = 1, 2


def _bound(function: Callable[..., None], arguments: str, constant: str = "", **fixed: Any) -> Handler:
    """A handler that passes a call's arguments to the parameters that `arguments` names, in the call's order.

    `_` skips one. Those named in `constant` go as Python numbers, and so select a routine of their own.
    """
    signature, constants = inspect.signature(function), constant.split()

    def handler(importer: Importer, call: Node) -> None:
        given = zip(arguments.split(), call.args, importer.args(call), strict=False)
        named = {name: node.value if name in constants else value for name, node, value in given if name != "_"}
        importer.call(function, *signature.bind(None, **named, **fixed).args[1:])

    return handler


def _plain(place: Place) -> Place:
    """A move cares only for the width of its elements, so types of one width share a routine."""
    return place if place.dtype.bits < 8 else place.as_type(ir.unsigned(place.dtype.bits))


def _gm_to_l1(importer: Importer, call: Node) -> None:
    args = importer.args(call)
    dst, src, _, src_pitch, control, rows, cols, src_matrix, _, transposed, column_stride, c_type, *batch = args
    src = with_cache_control(src, control)
    count, dst_matrix = batch or (index(1), index(0))
    dst, src = (_plain(place.as_type(_C_TYPES[c_type] if c_type else place.dtype)) for place in (dst, src))
    matrices = count, src_matrix, dst_matrix * BLOCK_BYTES
    importer.call(_nd2nz, dst, src, rows, cols, src_pitch, column_stride, matrices, bool(transposed.value))


def _nd2nz(
    m: Machine,
    dst: Place,
    src: Place,
    rows: Value,
    cols: Value,
    src_pitch: Value,
    column_stride: Value,
    matrices: tuple[Value, Value, Value],
    transposed: bool,
) -> None:
    m.in_range("the number of rows", rows, 0, 16384)
    m.in_range("the number of columns", cols, 0, (1 << 21) - 1)
    m.in_range("the number of matrices", matrices[0], 0, 4095)
    m.issue(
        Nd2Nz(dst, src, rows, cols, src_pitch, column_stride * BLOCK_BYTES, BLOCK_BYTES, Batch(*matrices), transposed)
    )


def _fill(
    m: Machine, dst: Place, offset: Value, value: Value, runs: Value, blocks: Value, gap: Value, bits: int
) -> None:
    for name, number in (("the number of runs", runs), ("the blocks in a run", blocks), ("the gap", gap)):
        m.in_range(name, number, 0, 32767)
    m.issue(
        Fill(
            dst.at(offset),
            runs,
            blocks * BLOCK_BYTES,
            (blocks + gap) * BLOCK_BYTES,
            word_of(value.to(ir.unsigned(bits))),
        )
    )


def _l1_to_l0(
    m: Machine,
    dst: Place,
    src: Place,
    top: Value,
    left: Value,
    rows: Value,
    columns: Value,
    src_stride: Value,
    dst_stride: Value,
    transposed: int,
) -> None:
    load_grid(m, _plain(dst), _plain(src), (top, left), (rows, columns), src_stride, dst_stride, bool(transposed))


def _load_scales(
    m: Machine,
    operand: Place,
    src: Place,
    top: Value,
    left: Value,
    groups: Value,
    pairs: Value,
    src_stride: Value,
    dst_stride: Value,
) -> None:
    m.in_range("the groups of 16 rows", groups, 0, 255)
    m.in_range("the pairs of scales", pairs, 0, 255)
    first = src.at((top * src_stride + left) * BLOCK_BYTES).as_type(ir.e8m0)
    m.issue(ScaleLoad(scales_of(operand), first, groups, pairs, src_stride * BLOCK_BYTES, dst_stride * BLOCK_BYTES))


def _check_results(m: Machine, dst: Place, src: Place, cols: Value, rows: Value) -> None:
    if dst.dtype is not src.dtype and not (src.dtype is ir.f32 and dst.dtype in (ir.f16, ir.bf16, ir.e4m3)):
        raise NotSimulated(
            f"a copy out of L0C from {src.dtype} to {dst.dtype} needs a scale, which TileLang never sets"
        )
    m.in_range("the number of columns", cols, 0, 4095)
    m.in_range("the number of rows", rows, 0, 65535)


def _layout(as_rows: int) -> CO2Layout:
    return CO2Layout.ROW_MAJOR if as_rows else CO2Layout.NZ


def _l0c_to_gm(
    m: Machine,
    dst: Place,
    src: Place,
    cols: Value,
    rows: Value,
    dst_stride: Value,
    src_rows: Value,
    control: Value,
    unit_flag: Value,
    relu: Value,
    as_rows: int,
) -> None:
    _check_results(m, dst, src, cols, rows)
    dst, pitch = with_cache_control(dst, control), dst.bytes_of(dst_stride)
    fixpipe(m, dst, src, rows, cols, src_rows, pitch, layout=_layout(as_rows), relu=relu != 0, unit_flag=unit_flag)


def _l0c_to_ub(
    m: Machine,
    dst: Place,
    src: Place,
    cols: Value,
    rows: Value,
    dst_stride: Value,
    src_rows: Value,
    split: int,
    core: Value,
    unit_flag: Value,
    relu: Value,
    as_rows: int,
) -> None:
    _check_results(m, dst, src, cols, rows)
    m.in_range("the vector core", core, 0, 1)

    def copy(to: Number, source: Place, part_rows: Value, part_cols: Value) -> None:
        pitch, layout = dst.bytes_of(dst_stride), _layout(as_rows)
        fixpipe(m, dma.in_ub_of(to, dst), source, part_rows, part_cols, src_rows, pitch, layout=layout, relu=relu != 0)

    with ir.if_((rows > 0) & (cols > 0)), in_turn(m, Pipe.FIX, Region(src, rows, cols, src_rows), unit_flag):
        if split == _SPLIT_ROWS:
            m.require(rows % 2 == 0, "invalid-argument", "{} rows cannot be split between the vector cores", rows)
            with ir.loop(2) as half:
                copy(half, src[half * (rows // 2) * ROWS], rows // 2, cols)
        elif split == _SPLIT_COLUMNS:
            message = "{} columns cannot be split between the vector cores; that takes a multiple of 32"
            m.require(cols % (2 * ROWS) == 0, "invalid-argument", message, cols)
            with ir.loop(2) as half:
                copy(half, src[half * (cols // 2) * src_rows], rows, cols // 2)
        else:
            copy(core, src, rows, cols)


def _ub_to_l1(m: Machine, dst: Place, src: Place, runs: Value, blocks: Value, src_gap: Value, dst_gap: Value) -> None:
    dma.copy(
        m, dst, src, blocks * BLOCK_BYTES, runs, (blocks + dst_gap) * BLOCK_BYTES, (blocks + src_gap) * BLOCK_BYTES
    )


def _columns_to_l1(importer: Importer, call: Node) -> None:
    dst, src, rows, cols, src_pitch, dst_pitch, _ = importer.args(call)
    importer.call(_ub_to_l1, dst, src, cols // c0(dst.dtype), rows, src_pitch - rows, dst_pitch - rows)


def _mad(
    m: Machine,
    dst: Place,
    a: Place,
    b: Place,
    rows: Value,
    depth: Value,
    cols: Value,
    unit_flag: Value,
    no_gemv: Value,
    from_table: int,
    fresh: Value,
    scaled: bool = False,
) -> None:
    check_types(m.chip, dst, a, b, scaled)
    for name, size in (("M", rows), ("K", depth), ("N", cols)):
        m.in_range(name, size, 0, 4095)
    if from_table:
        raise Refusal("this product starts from the bias table, which TileLang never fills")
    if scaled:
        message = f"K is {{}}, but with block scales it must be a multiple of {2 * SCALE_SPAN}"
        m.require(depth % (2 * SCALE_SPAN) == 0, "invalid-argument", message, depth)
    left, right = left_operand(m.chip, a, rows, depth, no_gemv == 0), tiled(m.chip, b, cols, depth)
    mmad(m, dst, left, right, rows, cols, depth, accumulate=fresh == 0, unit_flag=unit_flag, scaled=scaled)


def _gemm(
    m: Machine,
    dst: Place,
    a: Place,
    b: Place,
    rows: Value,
    depth: Value,
    cols: Value,
    step: Value,
    b_by_rows: int,
    fresh: Value,
    first_mutex: Value,
    unit_flag: Value,
    a_scales: Place | None = None,
    b_scales: Place | None = None,
    first_pair: Number = 0,
    pitch: Number = 0,
) -> None:
    """TileLang's `ascend_gemm_l1` template: K in steps, through two halves of L0 that two mutexes guard."""
    width, scaled = c0(a.dtype), a_scales is not None
    a_groups, b_groups, k_groups = rows // ROWS, cols // ROWS, step // width
    with ir.loop(depth // step) as number:
        half = number & 1
        left = Place(Memory.L0A, a.dtype, a.bytes_of(half * rows * step))
        right = Place(Memory.L0B, a.dtype, a.bytes_of(half * cols * step))
        start = index(0), number * k_groups
        flags.lock(m, Pipe.MTE1, first_mutex + half)
        _l1_to_l0(m, left, a, *start, a_groups, k_groups, a_groups, a_groups, False)
        if b_by_rows:
            _l1_to_l0(m, right, b, *start, b_groups, k_groups, b_groups, b_groups, False)
        else:
            _l1_to_l0(m, right, b, *start[::-1], k_groups, b_groups, depth // width, k_groups, True)
        if a_scales is not None and b_scales is not None:
            pairs = step // (2 * SCALE_SPAN)
            for operand, source, groups in ((left, a_scales, a_groups), (right, b_scales, b_groups)):
                _load_scales(
                    m, operand, source, index(0), first_pair + number * pairs, groups, pairs, index(pitch), pairs
                )
        flags.unlock(m, Pipe.MTE1, first_mutex + half)
        flags.lock(m, Pipe.M, first_mutex + half)
        flag = ir.select((unit_flag == HAND_OVER) & ((number + 1) * step < depth), KEEP, unit_flag)
        starts = (fresh != 0) & (number == 0)
        _mad(m, dst, left, right, rows, step, cols, flag, no_gemv=index(1), from_table=0, fresh=starts, scaled=scaled)
        flags.unlock(m, Pipe.M, first_mutex + half)


def _set_hf32(m: Machine, mode: int) -> None:
    register = m.register(HF32)
    register.enabled = mode != HF32_OFF
    if mode != HF32_OFF:
        register.ties_away = mode == HF32_TIES_AWAY


_LOAD = _bound(_l1_to_l0, "dst src top left rows columns src_stride dst_stride transposed", constant="transposed")
_LOAD_SCALES = _bound(_load_scales, "operand src top left groups pairs src_stride dst_stride")
_MAD = "dst a b rows depth cols unit_flag no_gemv from_table fresh"

OPERATIONS: dict[str, Handler] = {
    "tl.ascend_copy_gm_to_cbuf": _gm_to_l1,
    "tl.ascend_fill_l1": _bound(_fill, "dst offset value runs blocks gap bits", constant="bits"),
    "tl.ascend_load_cbuf_to_ca": _LOAD,
    "tl.ascend_load_cbuf_to_cb": _LOAD,
    "tl.ascend_load_ca_sf": _LOAD_SCALES,
    "tl.ascend_load_cb_sf": _LOAD_SCALES,
    "tl.ascend_copy_matrix_cc_to_gm": _bound(
        _l0c_to_gm, "dst src _ cols rows dst_stride src_rows control _ unit_flag _ relu _ as_rows", constant="as_rows"
    ),
    "tl.ascend_copy_matrix_cc_to_ub": _bound(
        _l0c_to_ub,
        "dst src _ cols rows dst_stride src_rows split core _ unit_flag _ relu _ as_rows",
        constant="split as_rows",
    ),
    "tl.ascend_copy_ubuf_to_cbuf": _bound(_ub_to_l1, "dst src _ runs blocks src_gap dst_gap"),
    "tl.ascend_nd2nz_post_copy": _columns_to_l1,
    "tl.ascend_mad": _bound(_mad, _MAD, constant="from_table"),
    "tl.ascend_mad_mx": _bound(_mad, _MAD, constant="from_table", scaled=True),
    "tl.ascend_gemm_l1": _bound(
        _gemm, "dst a b rows depth cols step b_by_rows fresh _ first_mutex unit_flag", constant="b_by_rows"
    ),
    "tl.ascend_blockscaled_gemm_l1": _bound(
        _gemm,
        "dst a b a_scales b_scales rows depth cols step b_by_rows fresh _ _ _ first_mutex first_pair pitch unit_flag",
        constant="b_by_rows",
    ),
    "tl.ascend_set_hf32_mode": _bound(_set_hf32, "mode", constant="mode"),
    # The order of the fractals within one product changes no result.
    "tl.ascend_set_mmad_direction": lambda importer, call: None,
}
