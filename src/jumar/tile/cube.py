"""TileLang's cube operations, as the built-ins that its generated Ascend C ends in."""

from __future__ import annotations

from jumar import ir
from jumar.ir import Memory
from jumar.isa.builtins import cube, results
from jumar.isa.cube.fractals import c0
from jumar.isa.records import Api
from jumar.library.l1_gemm import L1_GEMM
from jumar.tile.importer import Handler, Importer
from jumar.tile.tir import Node

_C_TYPES = {dtype.cpp: dtype for dtype in ir.DTYPES.values()}
_HF32_ROUNDINGS = {1: "NEAREST_AWAY", 2: "NEAREST_EVEN"}


def _bound(record: Api, operands: str = "") -> Handler:
    """Passes a call's arguments to these operands, where `_` skips one, or else to the record's in their order."""
    names = operands.split() or list(record.operands)

    def handler(importer: Importer, call: Node) -> None:
        given = zip(names, importer.args(call), strict=False)
        importer.call(record, **{name: value for name, value in given if name != "_"})

    return handler


def _gm_to_l1(importer: Importer, call: Node) -> None:
    args = importer.args(call)
    dst, src, sid, src_pitch, control, rows, cols, src_matrix, _, transposed, column_stride, c_type, *batch = args
    count, dst_matrix = batch or (1, 0)
    dst, src = (pointer.as_type(_C_TYPES[c_type] if c_type else pointer.dtype) for pointer in (dst, src))
    importer.call(cube.SET_NZ_PARAMETERS, count, 1, column_stride, dst_matrix)
    record = cube.DN_TO_NZ if transposed.value else cube.ND_TO_NZ
    importer.call(record, dst, src, sid, src_pitch, control, rows, cols, src_matrix)


def _fill(importer: Importer, call: Node) -> None:
    dst, offset, value, *shape, bits = importer.args(call)
    importer.call(cube.FILL_L1, dst.at(offset).as_type(ir.unsigned(bits.value)), value.to(ir.u32), *shape)


def _columns_to_l1(importer: Importer, call: Node) -> None:
    dst, src, rows, cols, src_pitch, dst_pitch, _ = importer.args(call)
    importer.call(cube.UB_TO_L1, dst, src, 0, cols // c0(dst.dtype), rows, src_pitch - rows, dst_pitch - rows)


def _set_hf32(importer: Importer, call: Node) -> None:
    mode = int(call.args[0])
    importer.call(cube.ENABLE_HF32 if mode else cube.DISABLE_HF32)
    if mode:
        importer.call(cube.SET_HF32_ROUNDING, _HF32_ROUNDINGS[mode])


_RESULTS, _FIXPIPE = "dst src _ n_size m_size dst_stride src_stride", "_ unit_flag _ relu_pre _ nz2nd_en"
_GEMM = "rows depth cols step b_by_rows fresh _"

OPERATIONS: dict[str, Handler] = {
    "tl.ascend_copy_gm_to_cbuf": _gm_to_l1,
    "tl.ascend_fill_l1": _fill,
    "tl.ascend_load_cbuf_to_ca": _bound(cube.LOAD[Memory.L0A]),
    "tl.ascend_load_cbuf_to_cb": _bound(cube.LOAD[Memory.L0B]),
    "tl.ascend_load_ca_sf": _bound(cube.LOAD_SCALES[Memory.L0A]),
    "tl.ascend_load_cb_sf": _bound(cube.LOAD_SCALES[Memory.L0B]),
    "tl.ascend_copy_matrix_cc_to_gm": _bound(results.L0C_TO_GM, f"{_RESULTS} l2_cache_ctl {_FIXPIPE}"),
    "tl.ascend_copy_matrix_cc_to_ub": _bound(results.L0C_TO_UB, f"{_RESULTS} dual_dst_ctl sub_block {_FIXPIPE}"),
    "tl.ascend_copy_ubuf_to_cbuf": _bound(cube.UB_TO_L1),
    "tl.ascend_nd2nz_post_copy": _columns_to_l1,
    "tl.ascend_mad": _bound(cube.MAD),
    "tl.ascend_mad_mx": _bound(cube.MAD_MX),
    "tl.ascend_gemm_l1": _bound(L1_GEMM, f"dst src src1 {_GEMM} first_mutex unit_flag"),
    "tl.ascend_blockscaled_gemm_l1": _bound(
        L1_GEMM, f"dst src src1 a_scales b_scales {_GEMM} _ _ first_mutex first_pair pitch unit_flag"
    ),
    "tl.ascend_set_hf32_mode": _set_hf32,
    # The order of the fractals within one product changes no result.
    "tl.ascend_set_mmad_direction": lambda importer, call: None,
}
