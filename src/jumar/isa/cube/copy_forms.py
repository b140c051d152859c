"""The forms of `data_copy` and `data_copy_pad` that change a matrix's layout."""

from __future__ import annotations

from typing import Any

from jumar import ir
from jumar.chips import BLOCK_BYTES, Arch, Pipe
from jumar.ir import Memory, Ref, Value
from jumar.isa.copy.atomics import read_mode
from jumar.isa.copy.calls import COPY_EXT_PARAMS, COPY_PARAMS, copy_strided
from jumar.isa.copy.dma import MAX_PIECE_BYTES, Filler, PaddedCopy
from jumar.isa.cube import params as structs
from jumar.isa.cube.enhanced import copy_results
from jumar.isa.cube.fixpipe_calls import COPY_RESULTS
from jumar.isa.cube.fractals import ROWS, Batch
from jumar.isa.cube.nd2nz import MAX_MATRICES, MAX_ROWS, Nd2Nz, Nz2Nd, max_columns
from jumar.isa.cube.params import in_ranges
from jumar.isa.cube.support import B8, B16, B32, FP4, FP8, move, on, same_dtype
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine
from jumar.isa.operands import GM, Struct, Tensor, local
from jumar.isa.records import A2_A3, Api, Refusal, api
from jumar.isa.signatures import Signature
from jumar.isa.sync import flags
from jumar.isa.vector import api_scratch
from jumar.isa.vector.support import as_bits

_COPY = Signature("DataCopy")
_DTYPES = {
    **on((Arch.A950,), *B8, *FP4, *FP8, ir.e8m0, *B16, *B32),
    **on(A2_A3, ir.i4, *B8, *B16, *B32),
    Arch.INFERENCE: (*B8, ir.f16, ir.i16, ir.u16, *B32),
}
_FROM_UB: dict[str, Any] = {"pipe": Pipe.MTE3, "sources": (Memory.UB,)}
_UB_TO_L1: dict[str, Any] = {
    **_FROM_UB,
    "targets": (Memory.L1,),
    "dtypes": {a: _DTYPES[a] for a in (*A2_A3, Arch.A950)},
}


def _nd2nz_by_columns(
    m: Machine, dst: Place, src: Place, batch: Batch, rows: Value, cols: Value, pitch: Value, step: Value, gap: Value
) -> None:
    """To UB the vendor's header makes a padded copy for each column of blocks, and departs from its page in doing so.

    `step` and `gap` are the strides of a column and of a row, in blocks.
    """
    is_wide = src.dtype is ir.f32 and not m.chip.is_950
    width = ROWS if is_wide else BLOCK_BYTES // src.dtype.size
    message = "to UB the vendor's header copies one matrix, which starts one matrix stride into src and into dst"
    is_shifted = (batch.count > 1) | (batch.src_pitch != 0) | (batch.dst_pitch != 0)
    m.report(is_shifted, "invalid-argument", "warning", message, hint="copy each matrix by itself, with strides of 0")
    if is_wide:
        m.in_range("dst_nz_n_stride", gap, ir.select((rows > 1) & (cols >= ROWS), 2, 1), 16384, "a row has two blocks")
    else:
        message = "dst_nz_n_stride is {}, but to UB the vendor's header divides it by 32"
        m.report((gap > 1) & (rows > 1), "invalid-argument", "warning", message, gap)
    dst, src = as_bits(dst).at(batch.dst_pitch), as_bits(src).at(batch.src_pitch)
    zero, filler = ir.const(0, ir.i64), ir.const(Filler.FIRST_ELEMENT, ir.i64)
    with ir.if_(batch.count > 0), ir.loop(ir.ceil_div(cols, width)) as column:
        nbytes = src.bytes_of(ir.minimum(cols - column * width, width))
        padded, spare = ir.round_up(nbytes, BLOCK_BYTES), src.bytes_of(width) - nbytes
        blocks = ir.select(spare > 0, spare // BLOCK_BYTES, gap - 2) if is_wide else gap // BLOCK_BYTES - 1
        pitches = padded + ir.maximum(blocks, 0) * BLOCK_BYTES, pitch
        places = dst.at(column * step * BLOCK_BYTES), src[column * width]
        m.issue(PaddedCopy(*places, rows, nbytes, *pitches, zero, padded, filler, zero))


def _nd2nz(m: Machine, dst: Place, src: Place, intri_params: Ref, src_pitch: Value | None = None) -> None:
    same_dtype("data_copy", dst, src)
    if src.dtype.bits == 4:
        dst, src = dst.as_type(ir.u8), src.as_type(ir.u8)
    longest = ir.i32.max if m.chip.is_950 else 65535
    matrices = MAX_MATRICES if src.memory is Memory.GM else (1, 1)
    transposed = intri_params.type.name == structs.DN2NZ.name
    order = "dn" if transposed else "nd"
    limits: dict[str, int | tuple[int, int]] = {
        f"{order}_num": matrices,
        "n_value": MAX_ROWS,
        "d_value": max_columns(m.chip),
        f"src_{order}_matrix_stride": longest,
        "src_d_value": (1, longest),
        "dst_nz_c0_stride": (1, 16384),
        "dst_nz_n_stride": (1, 16384),
        "dst_nz_matrix_stride": longest,
    }
    count, rows, cols, src_matrix, line, column_stride, row_stride, dst_matrix = in_ranges(m, intri_params, **limits)
    batch = Batch(count, src.bytes_of(src_matrix), dst.bytes_of(dst_matrix))
    message = "dst_nz_matrix_stride is {} elements, but must be a whole number of 32-byte blocks"
    m.require((count < 2) | (batch.dst_pitch % BLOCK_BYTES == 0), "misaligned", message, dst_matrix)
    pitch = src.bytes_of(line) if src_pitch is None else src_pitch
    if dst.memory is Memory.UB and m.chip.arch is not Arch.INFERENCE:
        return _nd2nz_by_columns(m, dst, src, batch, rows, cols, pitch, column_stride, row_stride)
    if src.memory is Memory.UB:
        flags.order(m, Pipe.V, Pipe.MTE3)
    if m.chip.arch is Arch.INFERENCE and dst.memory is Memory.L1:
        api_scratch.borrow(m)  # This chip rearranges the rows in UB, on their way.
    m.issue(
        Nd2Nz(dst, src, rows, cols, pitch, column_stride * BLOCK_BYTES, row_stride * BLOCK_BYTES, batch, transposed)
    )


@move(
    "data_copy",
    "an NZ to ND copy",
    _COPY,
    {"dst": GM, "src": local(), "intri_params": Struct(structs.NZ2ND)},
    dtypes=on(A2_A3, *B16, *B32) | {arch: _DTYPES[arch] for arch in (Arch.A950, Arch.INFERENCE)},
    targets=(Memory.GM,),
    **_FROM_UB,
)
def _NZ2ND(m: Machine, dst: Place, src: Place, intri_params: Ref) -> None:
    same_dtype("data_copy", dst, src)
    if src.dtype.bits == 4:
        raise Refusal("data_copy with Nz2NdParamsFull does not take 4-bit elements")
    count, rows, cols, src_matrix, column_stride, line, dst_matrix = in_ranges(
        m,
        intri_params,
        nd_num=4095,
        n_value=(1, 8192),
        d_value=(1, 8192),
        src_nd_matrix_stride=512,
        src_n_stride=4096,
        dst_d_stride=(1, 65535),
        dst_nd_matrix_stride=65535,
    )
    m.require(cols % ROWS == 0, "invalid-argument", "d_value is {}, but must be a multiple of 16", cols)
    batch = Batch(count, src.bytes_of(src_matrix * ROWS * ROWS), dst.bytes_of(dst_matrix))
    pitches = src.bytes_of(column_stride * ROWS), dst.bytes_of(line)
    m.issue(Nz2Nd(dst, src, rows, cols // ROWS, *pitches, batch, read_mode(m)))


@api(
    "data_copy",
    Signature("DataCopy"),
    {
        "dst": Tensor(),
        "src": Tensor(),
        "intri_params": Struct(COPY_PARAMS),
        "enhanced_params": Struct(structs.ENHANCED),
    },
    pipe=Pipe.MTE2,
)
def _ENHANCED(m: Machine, dst: Place, src: Place, intri_params: Ref, enhanced_params: Ref) -> None:
    if m.chip.arch is Arch.INFERENCE and (src.memory, dst.memory) == (Memory.L0C, Memory.UB):
        copy_results(m, dst, src, intri_params, enhanced_params)
    else:
        # Everywhere else the chip ignores the enhancements.
        copy_strided(m, dst, src, intri_params)


def _padded_nd2nz(m: Machine, dst: Place, src: Place, data_copy_params: Ref, nd2nz_params: Ref) -> None:
    """The chip stages the pieces in global memory; the rows that it reads back must be those pieces, or lie in one."""
    pieces, length, src_gap, staged_gap = in_ranges(
        m, data_copy_params, block_count=(1, 4095), block_len=(1, MAX_PIECE_BYTES), src_stride=65535, dst_stride=65535
    )
    rows = nd2nz_params.n_value
    line, row_bytes = src.bytes_of(nd2nz_params.src_d_value), src.bytes_of(nd2nz_params.d_value)
    by_piece = ((line == length + staged_gap) | (rows == 1)) & (rows <= pieces) & (row_bytes <= length)
    in_one = (rows - 1) * line + row_bytes <= length
    message = "the rows that Nd2NzParams reads must be the pieces that are copied, or all lie in the first piece"
    m.require(by_piece | in_one, "invalid-argument", message)
    _nd2nz(m, dst, src, nd2nz_params, ir.select(in_one, line, ir.round_up(length, BLOCK_BYTES) + src_gap * BLOCK_BYTES))


_TO_NZ = "data_copy", "an ND to NZ copy", _COPY

DATA_COPY_FORMS: list[Api] = [
    move(
        *_TO_NZ,
        {"dst": local(), "src": GM, "intri_params": Struct(structs.ND2NZ)},
        pipe=Pipe.MTE2,
        dtypes=_DTYPES,
        sources=(Memory.GM,),
        targets=(Memory.L1, Memory.UB),
    )(_nd2nz),
    move(*_TO_NZ, {"dst": local(), "src": local(), "intri_params": Struct(structs.ND2NZ)}, **_UB_TO_L1)(_nd2nz),
    move(
        "data_copy",
        "a DN to NZ copy",
        _COPY,
        {"dst": local(), "src": GM, "intri_params": Struct(structs.DN2NZ)},
        pipe=Pipe.MTE2,
        dtypes={Arch.A950: _DTYPES[Arch.A950]},
        sources=(Memory.GM,),
        targets=(Memory.L1,),
    )(_nd2nz),
    _NZ2ND,
    COPY_RESULTS,
    _ENHANCED,
]

DATA_COPY_PAD_FORMS: list[Api] = [
    move(
        "data_copy_pad",
        "a padded ND to NZ copy",
        Signature("DataCopyPad"),
        {"dst": local(), "src": local(), "data_copy_params": Struct(pieces), "nd2nz_params": Struct(structs.ND2NZ)},
        **_UB_TO_L1,
    )(_padded_nd2nz)
    for pieces in (COPY_PARAMS, COPY_EXT_PARAMS)
]
