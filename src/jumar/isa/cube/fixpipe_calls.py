"""`fixpipe`, the form of `data_copy` that does the same, and the registers that the latter reads."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import Any

from jumar import ir
from jumar.chips import BLOCK_BYTES, Arch, Pipe
from jumar.ir import Memory, Ref, Value
from jumar.isa.cube import params as structs
from jumar.isa.cube.fixpipe import MAX_COLUMNS, MAX_ROWS, CO2Layout, Receivers, fixpipe
from jumar.isa.cube.fractals import ONE_MATRIX, RESULT_ROW, ROWS, Batch, index
from jumar.isa.cube.params import QuantModes, in_ranges
from jumar.isa.cube.support import B8, SWITCH, WITH_FIXPIPE, move, on
from jumar.isa.cube.unit_flags import ClearUnitFlags
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine, Number, Register
from jumar.isa.operands import FLAG, UINT64, Operand, Scalar, Static, Struct, StructVariants, Tensor, local
from jumar.isa.records import Api, Refusal, api
from jumar.isa.signatures import Packed, Signature, types_of

_ARCH_3510 = "FixpipeParamsArch3510"
STATE = Register(
    "fixpipe",
    ir.struct(
        "FixpipeState",
        scale=ir.u64,
        scales_at=ir.i64,
        has_scales=ir.bool_,
        extra_matrices=ir.i64,
        src_nd_pitch=ir.i64,
        dst_nd_stride=ir.i64,
        row_step=ir.i64,
    ),
)

_Q = QuantModes
Conversions = dict[tuple[ir.DType, ir.DType], tuple[QuantModes, ...]]
_CONVERSIONS: Conversions = {
    (ir.f32, ir.f32): (_Q.NoQuant,),
    (ir.i32, ir.i32): (_Q.NoQuant,),
    (ir.f32, ir.f16): (_Q.F322F16,),
    (ir.f32, ir.bf16): (_Q.F322BF16,),
    (ir.i32, ir.f16): (_Q.DEQF16, _Q.VDEQF16),
    **{(ir.f32, byte): (_Q.QF322B8_PRE, _Q.VQF322B8_PRE) for byte in B8},
    **{(ir.i32, byte): (_Q.REQ8, _Q.VREQ8) for byte in B8},
}
_CONVERSIONS_950: Conversions = {
    **_CONVERSIONS,
    (ir.f32, ir.f32): (_Q.NoQuant, _Q.QF322F32_PRE, _Q.VQF322F32_PRE),
    (ir.f32, ir.f16): (_Q.F322F16, _Q.QF322F16_PRE, _Q.VQF322F16_PRE),
    (ir.f32, ir.bf16): (_Q.F322BF16, _Q.QF322BF16_PRE, _Q.VQF322BF16_PRE),
    (ir.i32, ir.bf16): (_Q.QS322BF16_PRE, _Q.VQS322BF16_PRE),
    (ir.f32, ir.e4m3): (_Q.QF322FP8_PRE, _Q.VQF322FP8_PRE),
    (ir.f32, ir.hif8): (_Q.QF322HIF8_PRE, _Q.VQF322HIF8_PRE),
}
_UNSCALED = (_Q.NoQuant, _Q.F322F16, _Q.F322BF16)
_RESULTS = (ir.f32, ir.i32, ir.f16, ir.bf16, *B8)
_ON_950 = on((Arch.A950,), *_RESULTS, ir.e4m3, ir.hif8)
_PATH: dict[str, Any] = {
    "pipe": Pipe.FIX,
    "sources": (Memory.L0C,),
    "targets": (Memory.GM, Memory.L1),
    "dtypes": on(WITH_FIXPIPE, *_RESULTS) | _ON_950,
}


def modes_of(m: Machine, dst: Place, src: Place) -> tuple[QuantModes, ...]:
    conversions = _CONVERSIONS_950 if m.chip.is_950 else _CONVERSIONS
    if (src.dtype, dst.dtype) not in conversions:
        have = ", ".join(f"{a} to {b}" for a, b in conversions)
        raise Refusal(f"the fixpipe cannot turn {src.dtype} into {dst.dtype}; it turns {have}")
    return conversions[src.dtype, dst.dtype]


def _is_per_column(mode: QuantModes) -> bool:
    return mode.name.startswith("V")


def scale_in_registers(m: Machine, mode: QuantModes, must_be_set: bool = True) -> Value | Place | None:
    """A register that was never set points to the start of FB. The vendor's tensor API counts on that."""
    state = m.register(STATE)
    if not _is_per_column(mode):
        return None if mode in _UNSCALED else state.scale
    if must_be_set:
        m.require(state.has_scales, "invalid-argument", f"{mode.name} needs its scales: call set_fix_pipe_config first")
    return Place(Memory.FB, ir.u64, state.scales_at)


def require_mode(m: Machine, holds: Value | bool, dst: Place, src: Place, modes: Sequence[QuantModes]) -> None:
    names = " or ".join(f"QuantModes.{mode.name}" for mode in modes)
    message = f"quant_pre must be {names} here, to turn {src.dtype} into {dst.dtype}"
    hint = "the modes that start with V, and only they, take a tensor of scales"
    m.require(holds, "invalid-argument", message, hint=hint)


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
    receivers: Receivers | None = None

    def require_one_of(self, m: Machine, modes: Sequence[QuantModes], also: Value | bool = False) -> None:
        holds = reduce(or_, (self.params.quant_pre == int(mode) for mode in modes))
        require_mode(m, holds | also, self.dst, self.src, modes)

    def issue_from_registers(self, m: Machine, layout: CO2Layout, modes: Sequence[QuantModes]) -> None:
        for mode in modes:
            with ir.if_(self.params.quant_pre == int(mode)):
                self.issue(m, layout, scale_in_registers(m, mode))

    def _row_step(self, m: Machine) -> Value:
        (step,) = in_ranges(m, self.params, src_nz_c0_stride=(1, 65535))
        message = "src_nz_c0_stride is {}, but must be 1 with a unit_flag"
        m.advise((step == 1) | (self.unit_flag == 0), "invalid-argument", message, step)
        return step

    def issue(self, m: Machine, layout: CO2Layout, scale: Value | Place | None) -> None:
        dst, src, params = self.dst, self.src, self.params
        as_rows = layout is not CO2Layout.NZ
        if as_rows and dst.memory is Memory.L1 and not m.chip.is_950:
            m.require(False, "invalid-argument", f"on {m.chip.name}, results go to L1 only in the NZ layout")
            return
        most_rows = 8192 if as_rows and not m.chip.is_950 else MAX_ROWS
        cols, rows, src_rows, stride = in_ranges(
            m, params, n_size=MAX_COLUMNS, m_size=most_rows, src_stride=65535, dst_stride=(1, ir.u32.max)
        )
        # On the 950 only `data_copy` turns a stride of blocks into the elements that the chip counts.
        in_elements = m.chip.is_950 and params.type.name != structs.CO1_TO_DST.name
        pitch = dst.bytes_of(stride) if as_rows or in_elements else stride * BLOCK_BYTES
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
                receivers=self.receivers,
            )

        with ir.if_(self.split):
            if not as_rows and dst.dtype is ir.f32 and dst.memory is Memory.GM:
                run(True, ONE_MATRIX)
            else:
                m.require(False, "invalid-argument", "channel splitting needs float32 results, NZ and global memory")
        with ir.else_():
            run(False, self.matrices if as_rows else ONE_MATRIX)


def _matrix_strides(m: Machine) -> tuple[int, int]:
    """The longest stride between matrices in L0C, and the bytes that it counts in."""
    return (65535, RESULT_ROW) if m.chip.is_950 else (512, ROWS * RESULT_ROW)


def matrices_in_registers(m: Machine, dst: Place) -> Batch:
    state = m.register(STATE)
    return Batch(state.extra_matrices + 1, state.src_nd_pitch, dst.bytes_of(state.dst_nd_stride))


def _matrices(m: Machine, dst: Place, params: Ref, layout: CO2Layout) -> Batch:
    if layout is CO2Layout.COLUMN_MAJOR:
        hint = "on the 950, use FixpipeParamsArch3510(..., layout=CO2Layout.COLUMN_MAJOR)"
        raise Refusal("fixpipe: FixpipeParamsV220 describes only the ROW_MAJOR and NZ layouts", hint)
    longest, unit = _matrix_strides(m)
    count, src_stride, dst_stride = in_ranges(m, params, nd_num=65535, src_nd_stride=longest, dst_nd_stride=65535)
    return Batch(count, src_stride * unit, dst.bytes_of(dst_stride))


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


def _receivers(dst: Place, params: Ref, is_to_ub: bool) -> Receivers | None:
    if params.type.name != _ARCH_3510:
        return Receivers(index(0), index(0)) if dst.memory is Memory.UB else None
    if dst.memory is not Memory.GM and is_to_ub != (dst.memory is Memory.UB):
        raise Refusal(f"fixpipe: dst is in {dst.memory.name}, but the config's isToUB is {str(is_to_ub).lower()}")
    return Receivers(index(params.dual_dst_ctl), index(params.sub_block_id)) if dst.memory is Memory.UB else None


def _fixpipe(
    m: Machine,
    dst: Place,
    src: Place,
    params: Ref,
    config: CO2Layout,
    is_to_ub: bool = False,
    cbuf_workspace: Place | None = None,
) -> None:
    modes = modes_of(m, dst, src)
    per_column = [mode for mode in modes if _is_per_column(mode)]
    matrices = (_matrices_3510 if params.type.name == _ARCH_3510 else _matrices)(m, dst, params, config)
    switches = params.relu_en, params.is_channel_split, params.unit_flag
    request = _Request(dst, src, params, *switches, matrices, _receivers(dst, params, is_to_ub))
    # Most of the vendor's forms start with a barrier. All pass their settings in the registers that `data_copy` reads.
    if m.chip.is_950 or dst.memory is not Memory.L1 or cbuf_workspace is not None:
        m.barrier(Pipe.FIX)
    state = m.register(STATE)
    if config is CO2Layout.ROW_MAJOR:
        state.extra_matrices, state.src_nd_pitch = matrices.count - 1, matrices.src_pitch
        state.dst_nd_stride = params.dst_nd_stride
    if cbuf_workspace is None:
        # A scale for each column then comes from where `set_fix_pipe_config` has pointed.
        has_table = bool(per_column) and state.has_scales & (params.quant_pre == int(per_column[0]))
        request.require_one_of(m, [mode for mode in modes if mode not in per_column], also=has_table)
        for mode in modes:
            if mode not in (*_UNSCALED, *per_column):
                with ir.if_(params.quant_pre == int(mode)):
                    state.scale = params.deq_scalar
        request.issue_from_registers(m, config, modes)
    elif not per_column:
        raise Refusal(f"fixpipe takes no cbuf_workspace to turn {src.dtype} into {dst.dtype}")
    elif cbuf_workspace.dtype is not ir.u64:
        raise Refusal(f"fixpipe: cbuf_workspace holds {cbuf_workspace.dtype}, but must hold uint64")
    else:
        request.require_one_of(m, per_column)
        request.issue(m, config, cbuf_workspace)


def _form(params: Operand, workspace: dict[str, Operand], config: dict[str, str], **options: Any) -> Api:
    """`config` maps the members of the template's struct to operands."""
    switches = {"config": Static(CO2Layout), "is_to_ub": FLAG}
    return move(
        "fixpipe",
        "a fixpipe",
        Signature("Fixpipe", (*types_of("dst", "src"), Packed("FixpipeConfig", config))),
        {
            "dst": Tensor(),
            "src": local(),
            **workspace,
            "params": params,
            **{name: switches[name] for name in config.values()},
        },
        defaults={name: {"config": CO2Layout.ROW_MAJOR, "is_to_ub": False}[name] for name in config.values()},
        other_targets={Arch.A950: (Memory.GM, Memory.L1, Memory.UB)},
        **_PATH | options,
    )(_fixpipe)


_WORKSPACES: tuple[dict[str, Operand], ...] = ({}, {"cbuf_workspace": local(Memory.L1)})
_LAYOUTS = StructVariants(_ARCH_3510, tuple(map(structs.fixpipe_3510, CO2Layout)))
FIXPIPE_FORMS = [
    *(_form(Struct(structs.FIXPIPE), each, {"format": "config"}) for each in _WORKSPACES),
    *(_form(_LAYOUTS, each, {"format": "config", "isToUB": "is_to_ub"}, dtypes=_ON_950) for each in _WORKSPACES),
]


@move(
    "data_copy",
    "a copy with DataCopyCO12DstParams",
    Signature("DataCopy"),
    {"dst": Tensor(), "src": local(), "intri_params": Struct(structs.CO1_TO_DST)},
    **_PATH,
)
def COPY_RESULTS(m: Machine, dst: Place, src: Place, intri_params: Ref) -> None:
    params, modes = intri_params, modes_of(m, dst, src)
    (relu,) = in_ranges(m, params, relu_pre=1)
    request = _Request(
        dst, src, params, relu == 1, params.channel_split, params.unit_flag, matrices_in_registers(m, dst)
    )
    request.require_one_of(m, modes)
    with ir.if_(params.nz2nd_en):
        request.issue_from_registers(m, CO2Layout.ROW_MAJOR, modes)
    with ir.else_():
        request.issue_from_registers(m, CO2Layout.NZ, modes)


@api("set_fix_pipe_pre_quant_flag", Signature("SetFixpipePreQuantFlag"), {"config": UINT64}, chips=WITH_FIXPIPE)
def SET_PRE_QUANT_FLAG(m: Machine, config: Value) -> None:
    m.register(STATE).scale = config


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
    state = m.register(STATE)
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
    {"nd_num": Scalar(ir.u16), "src_nd_stride": Scalar(ir.u16), "dst_nd_stride": Scalar(ir.u32)},
    chips=WITH_FIXPIPE,
)
def SET_NZ2ND_FLAG(m: Machine, nd_num: Value, src_nd_stride: Value, dst_nd_stride: Value) -> None:
    m.in_range("nd_num", nd_num, 1, 65535)
    longest, unit = _matrix_strides(m)
    m.in_range("src_nd_stride", src_nd_stride, 0, longest)
    m.in_range("dst_nd_stride", dst_nd_stride, 0, ir.u32.max if m.chip.is_950 else 65535)
    state = m.register(STATE)
    state.extra_matrices, state.dst_nd_stride = nd_num - 1, dst_nd_stride
    state.src_nd_pitch = src_nd_stride * unit
