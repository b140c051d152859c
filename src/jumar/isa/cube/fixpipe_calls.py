"""`fixpipe`, the form of `data_copy` that does the same, and the registers that the latter reads."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from jumar import ir
from jumar.chips import BLOCK_BYTES, Arch, Pipe
from jumar.ir import Memory, Ref, Value
from jumar.isa.cube import params as structs
from jumar.isa.cube.fixpipe import MAX_COLUMNS, MAX_ROWS, CO2Layout, fixpipe
from jumar.isa.cube.fractals import ONE_MATRIX, RESULT_ROW, ROWS, Batch
from jumar.isa.cube.params import QuantModes, in_ranges
from jumar.isa.cube.support import B8, SWITCH, WITH_FIXPIPE, move, on
from jumar.isa.cube.unit_flags import ClearUnitFlags
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine, Number, Register
from jumar.isa.operands import FLAG, UINT64, Scalar, Static, Struct, Tensor, local
from jumar.isa.records import Refusal, api
from jumar.isa.signatures import Packed, Signature, types_of

_ARCH_3510 = "FixpipeParamsArch3510"
_STATE = Register(
    "fixpipe",
    ir.struct(
        "FixpipeState",
        scale=ir.u64,
        scales_at=ir.i64,
        has_scales=ir.bool_,
        extra_matrices=ir.i64,
        src_nd_pitch=ir.i64,
        dst_nd_stride=ir.i64,
    ),
)

# For each pair of types: the mode with no scale or with one, and the mode with a scale for each column.
_MODES: dict[tuple[ir.DType, ir.DType], tuple[QuantModes, QuantModes | None]] = {
    (ir.f32, ir.f32): (QuantModes.NoQuant, None),
    (ir.i32, ir.i32): (QuantModes.NoQuant, None),
    (ir.f32, ir.f16): (QuantModes.F322F16, None),
    (ir.f32, ir.bf16): (QuantModes.F322BF16, None),
    (ir.i32, ir.f16): (QuantModes.DEQF16, QuantModes.VDEQF16),
    **{(ir.f32, byte): (QuantModes.QF322B8_PRE, QuantModes.VQF322B8_PRE) for byte in B8},
    **{(ir.i32, byte): (QuantModes.REQ8, QuantModes.VREQ8) for byte in B8},
}
_RESULTS = (ir.f32, ir.i32, ir.f16, ir.bf16, *B8)
_PATH: dict[str, Any] = {
    "pipe": Pipe.FIX,
    "sources": (Memory.L0C,),
    "targets": (Memory.GM, Memory.L1),
    "dtypes": on(WITH_FIXPIPE, *_RESULTS),
}


def _modes(dst: Place, src: Place) -> tuple[QuantModes, QuantModes | None]:
    if (src.dtype, dst.dtype) not in _MODES:
        have = ", ".join(f"{a} to {b}" for a, b in _MODES)
        raise Refusal(f"the fixpipe cannot turn {src.dtype} into {dst.dtype}; it turns {have}")
    return _MODES[src.dtype, dst.dtype]


@dataclass(frozen=True, eq=False)
class _Request:
    """What both calls ask for."""

    dst: Place
    src: Place
    params: Ref
    relu: Value
    split: Value
    unit_flag: Number
    matrices: Batch

    def _row_step(self, m: Machine) -> Value:
        (step,) = in_ranges(m, self.params, src_nz_c0_stride=(1, 65535))
        message = "src_nz_c0_stride is {}, but must be 1 with a unit_flag"
        m.advise((step == 1) | (self.unit_flag == 0), "invalid-argument", message, step)
        return step

    def issue(self, m: Machine, layout: CO2Layout, mode: QuantModes, scale: Value | Place | None) -> None:
        dst, src, params = self.dst, self.src, self.params
        message = f"quant_pre must be QuantModes.{mode.name} here, to turn {src.dtype} into {dst.dtype}"
        hint = "the modes that start with V, and only they, take a tensor of scales"
        m.require(params.quant_pre == int(mode), "invalid-argument", message, hint=hint)
        as_rows = layout is not CO2Layout.NZ
        if as_rows and dst.memory is Memory.L1 and not m.chip.is_950:
            m.require(False, "invalid-argument", f"on {m.chip.name}, results go to L1 only in the NZ layout")
            return
        most_rows = 8192 if as_rows and not m.chip.is_950 else MAX_ROWS
        cols, rows, src_rows, stride = in_ranges(
            m, params, n_size=MAX_COLUMNS, m_size=most_rows, src_stride=65535, dst_stride=(1, ir.u32.max)
        )
        pitch = dst.bytes_of(stride) if as_rows or params.type.name == _ARCH_3510 else stride * BLOCK_BYTES
        row_step = self._row_step(m) if layout is CO2Layout.COLUMN_MAJOR else None

        def run(split: bool, batch: Batch) -> None:
            if not as_rows:
                unit = ROWS // 2 if split else ROWS
                message = f"n_size is {{}}, but must be a multiple of {unit} for the NZ layout"
                m.require(cols % unit == 0, "invalid-argument", message, cols)
            fixpipe(
                m,
                dst,
                src,
                rows,
                cols,
                src_rows,
                pitch,
                layout=layout,
                scale=scale,
                relu=self.relu,
                unit_flag=self.unit_flag,
                batch=batch,
                split=split,
                row_step=row_step,
            )

        with ir.if_(self.split):
            if not as_rows and dst.dtype is ir.f32 and dst.memory is Memory.GM:
                run(True, ONE_MATRIX)
            else:
                m.require(False, "invalid-argument", "channel splitting needs float32 results, NZ and global memory")
        with ir.else_():
            run(False, self.matrices if as_rows else ONE_MATRIX)


def _matrices(m: Machine, dst: Place, params: Ref, layout: CO2Layout) -> Batch:
    if layout is CO2Layout.COLUMN_MAJOR:
        hint = "on the 950, use FixpipeParamsArch3510(..., layout=CO2Layout.COLUMN_MAJOR)"
        raise Refusal("fixpipe: FixpipeParamsV220 describes only the ROW_MAJOR and NZ layouts", hint)
    count, src_stride, dst_stride = in_ranges(m, params, nd_num=65535, src_nd_stride=512, dst_nd_stride=65535)
    return Batch(count, src_stride * (ROWS * RESULT_ROW), dst.bytes_of(dst_stride))


def _matrices_3510(m: Machine, dst: Place, params: Ref, layout: CO2Layout) -> Batch:
    if params.type != structs.fixpipe_3510(layout):
        raise Refusal(f"fixpipe: config is {layout.name}, but params was made for another layout")
    if layout is CO2Layout.NZ:
        return ONE_MATRIX
    if layout is CO2Layout.ROW_MAJOR:
        fields = in_ranges(m, params, nd_num=65535, src_nd_stride=65535, dst_nd_stride=ir.u32.max)
    else:
        fields = in_ranges(m, params, dn_num=65535, src_nz_matrix_stride=65535, dst_dn_matrix_stride=ir.u32.max)
    count, src_stride, dst_stride = fields
    return Batch(count, src_stride * RESULT_ROW, dst.bytes_of(dst_stride))


def _fixpipe(
    m: Machine, dst: Place, src: Place, params: Ref, config: CO2Layout, cbuf_workspace: Place | None = None
) -> None:
    single, per_column = _modes(dst, src)
    matrices = (_matrices_3510 if params.type.name == _ARCH_3510 else _matrices)(m, dst, params, config)
    request = _Request(dst, src, params, params.relu_en, params.is_channel_split, params.unit_flag, matrices)
    # The vendor's call starts with a barrier, and passes its settings through the registers that `data_copy` reads.
    m.barrier(Pipe.FIX)
    state = m.register(_STATE)
    if config is CO2Layout.ROW_MAJOR:
        state.extra_matrices, state.src_nd_pitch = matrices.count - 1, matrices.src_pitch
        state.dst_nd_stride = params.dst_nd_stride
    if cbuf_workspace is None and per_column is None:
        request.issue(m, config, single, None)
    elif cbuf_workspace is None and per_column is not None:
        # With no workspace, a scale for each column comes from where `set_fix_pipe_config` has pointed.
        with ir.if_(state.has_scales & (params.quant_pre == int(per_column))):
            request.issue(m, config, per_column, Place(Memory.FB, ir.u64, state.scales_at))
        with ir.else_():
            state.scale = params.deq_scalar
            request.issue(m, config, single, params.deq_scalar)
    elif per_column is None or cbuf_workspace is None:
        raise Refusal(f"fixpipe takes no cbuf_workspace to turn {src.dtype} into {dst.dtype}")
    elif cbuf_workspace.dtype is not ir.u64:
        raise Refusal(f"fixpipe: cbuf_workspace holds {cbuf_workspace.dtype}, but must hold uint64")
    else:
        request.issue(m, config, per_column, cbuf_workspace)


_FIXPIPE = Signature("Fixpipe", (*types_of("dst", "src"), Packed("FixpipeConfig", {"format": "config"})))


FIXPIPE_FORMS = [
    move(
        "fixpipe",
        "a fixpipe",
        _FIXPIPE,
        {"dst": Tensor(), "src": local(), **workspace, "params": Struct(params), "config": Static(CO2Layout)},
        defaults={"config": CO2Layout.ROW_MAJOR},
        **_PATH | {"dtypes": on(chips, *_RESULTS)},
    )(_fixpipe)
    for params, chips in ((structs.FIXPIPE, WITH_FIXPIPE), (_ARCH_3510, (Arch.A950,)))
    for workspace in ({}, {"cbuf_workspace": local(Memory.L1)})
]


@move(
    "data_copy",
    "a copy with DataCopyCO12DstParams",
    Signature("DataCopy"),
    {"dst": Tensor(), "src": local(), "intri_params": Struct(structs.CO1_TO_DST)},
    **_PATH,
)
def COPY_RESULTS(m: Machine, dst: Place, src: Place, intri_params: Ref) -> None:
    params, state = intri_params, m.register(_STATE)
    single, per_column = _modes(dst, src)
    (relu,) = in_ranges(m, params, relu_pre=1)
    matrices = Batch(state.extra_matrices + 1, state.src_nd_pitch, dst.bytes_of(state.dst_nd_stride))
    request = _Request(dst, src, params, relu == 1, params.channel_split, params.unit_flag, matrices)

    def in_layout(layout: CO2Layout) -> None:
        if per_column is None:
            request.issue(m, layout, single, None)
            return
        with ir.if_(params.quant_pre == int(per_column)):
            message = f"{per_column.name} needs its scales: call set_fix_pipe_config first"
            m.require(state.has_scales, "invalid-argument", message)
            request.issue(m, layout, per_column, Place(Memory.FB, ir.u64, state.scales_at))
        with ir.else_():
            request.issue(m, layout, single, state.scale)

    with ir.if_(params.nz2nd_en):
        in_layout(CO2Layout.ROW_MAJOR)
    with ir.else_():
        in_layout(CO2Layout.NZ)


@api("set_fix_pipe_pre_quant_flag", Signature("SetFixpipePreQuantFlag"), {"config": UINT64}, chips=WITH_FIXPIPE)
def SET_PRE_QUANT_FLAG(m: Machine, config: Value) -> None:
    m.register(_STATE).scale = config


@api(
    "set_fix_pipe_config",
    Signature("SetFixPipeConfig", (*types_of("quant_pre"), "set_relu")),
    {"quant_pre": local(Memory.FB, Memory.L0C), "is_unit_flag": SWITCH, "set_relu": FLAG},
    chips=WITH_FIXPIPE,
)
def SET_SCALES(m: Machine, quant_pre: Place, is_unit_flag: Value | bool = False, set_relu: bool = False) -> None:
    """With `set_relu` the tensor holds slopes for a ReLU, which no copy here reads, and the scales are forgotten.

    So they are with a tensor at CO1, which a kernel passes when it only wants `is_unit_flag` to clear the unit flags.
    """
    has_scales = quant_pre.memory is Memory.FB and not set_relu
    if has_scales and quant_pre.dtype is not ir.u64:
        raise Refusal(f"set_fix_pipe_config: quant_pre holds {quant_pre.dtype}, but must hold uint64")
    state = m.register(_STATE)
    state.scales_at, state.has_scales = quant_pre.address, has_scales
    with ir.if_(is_unit_flag):
        m.issue(ClearUnitFlags())


@api(
    "set_fix_pipe_config",
    Signature("SetFixPipeConfig"),
    {"relu_pre": local(Memory.FB), "quant_pre": local(Memory.FB), "is_unit_flag": SWITCH},
    dtypes=on(WITH_FIXPIPE, ir.u64),
)
def SET_SLOPES_AND_SCALES(m: Machine, relu_pre: Place, quant_pre: Place, is_unit_flag: Value | bool = False) -> None:
    SET_SCALES.body(m, quant_pre, is_unit_flag)


@api(
    "set_fix_pipe_nz2nd_flag",
    Signature("SetFixpipeNz2ndFlag"),
    {"nd_num": Scalar(ir.u16), "src_nd_stride": Scalar(ir.u16), "dst_nd_stride": Scalar(ir.u16)},
    chips=WITH_FIXPIPE,
)
def SET_NZ2ND_FLAG(m: Machine, nd_num: Value, src_nd_stride: Value, dst_nd_stride: Value) -> None:
    m.in_range("nd_num", nd_num, 1, 65535)
    m.in_range("src_nd_stride", src_nd_stride, 0, 65535 if m.chip.is_950 else 512)
    m.in_range("dst_nd_stride", dst_nd_stride, 0, 65535)
    state = m.register(_STATE)
    state.extra_matrices, state.dst_nd_stride = nd_num - 1, dst_nd_stride
    state.src_nd_pitch = src_nd_stride * (RESULT_ROW if m.chip.is_950 else ROWS * RESULT_ROW)
