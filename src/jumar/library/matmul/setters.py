"""The methods that describe the next product: its operands, its shape and its scaling."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from jumar import ir
from jumar.chips import Pipe
from jumar.ir import Memory, Ref, Value
from jumar.isa.cube.loads import word_of
from jumar.isa.cube.packing import hf32_mode
from jumar.isa.cube.support import SWITCH
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine, Number
from jumar.isa.operands import (
    ADDRESS,
    GM,
    INT,
    UINT8,
    UINT64,
    Scalar,
    Tensor,
)
from jumar.isa.records import SINCE_A2, Api, Refusal, api
from jumar.isa.signatures import TypeOf
from jumar.isa.sync.flags import order
from jumar.library.matmul import staging
from jumar.library.matmul.config import MatmulType
from jumar.library.matmul.enums import CubeFormat
from jumar.library.matmul.job import MATMUL, Role, Scale, as_sent, is_on, remember, spec_of
from jumar.library.matmul.methods import Switch, check_matches, member, method


@dataclass(frozen=True)
class Element(Scalar):
    """A number with the dtype of the Matmul's A or B."""

    side: str = "a"

    def prepare(self, arg: Any, others: Mapping[str, Any]) -> Value:
        dtype = getattr(spec_of(others["matmul"]), self.side).dtype
        return ir.as_value(arg).to(dtype) if dtype in (ir.f16, ir.f32) else ir.as_value(arg)


def _reachable(m: Machine, matmul: Ref, role: Role, tensor: Place, type_: MatmulType) -> Place:
    check_matches("the bias" if role is Role.BIAS else role.name, tensor, type_)
    if tensor.memory is Memory.L1 and not spec_of(matmul).cube_only:
        # On the card the copy into L1 is itself a message, which the server takes first.
        order(m, Pipe.MTE2, Pipe.MTE3)
    return staging.send(m, matmul, role, tensor) if tensor.memory is Memory.UB else tensor


def _operand_setters(role: Role) -> tuple[Api, Api]:
    side = role.name.lower()
    name = f"set_tensor_{side}"

    @method(name, member(f"SetTensor{role.name}"), {"tensor": Tensor(), "transpose": SWITCH})
    def from_tensor(m: Machine, matmul: Ref, tensor: Place, transpose: Switch = False) -> None:
        type_, state = getattr(spec_of(matmul), side), matmul.job.part(side)
        if type_.format is CubeFormat.SCALAR:
            raise Refusal(f"{role.name}'s format is SCALAR, so {name} takes a number")
        if not type_.is_trans:
            message = f"{role.name} is transposed here, but its MatmulType does not have is_trans=True"
            if type_.can_transpose:
                hint = "the vendor's library transposes it all the same, but its debug build stops here"
                m.report(transpose, "invalid-argument", "warning", message, hint=hint)
            else:
                m.require(~ir.as_value(transpose), "invalid-argument", message)
        if type_.sparse:
            m.require(transpose, "invalid-argument", f"a sparse B is stored transposed, so {name} needs transpose=True")
        remember(state, _reachable(m, matmul, role, tensor, type_))
        state.transposed, matmul.fresh = transpose, 1

    @method(name, member(f"SetTensor{role.name}"), {"scalar": Element(side=side)})
    def from_scalar(m: Machine, matmul: Ref, scalar: Value) -> None:
        type_, state = getattr(spec_of(matmul), side), matmul.job.part(side)
        if type_.format is not CubeFormat.SCALAR or type_.dtype not in (ir.f16, ir.f32):
            raise Refusal(
                f"{name} takes a number only where the MatmulType is CubeFormat.SCALAR, of float16 or float32"
            )
        word = word_of(scalar.to(type_.dtype))
        state.address, state.is_set, state.transposed, matmul.fresh = word, 1, 0, 1

    return from_tensor, from_scalar


def _scale_setter(role: Role) -> Api:
    side = role.name.lower()
    name = f"set_tensor_scale_{side}"

    @method(name, member(f"SetTensorScale{role.name}"), {"tensor": GM, "transpose": SWITCH})
    def setter(m: Machine, matmul: Ref, tensor: Place, transpose: Switch = role is Role.B) -> None:
        if not getattr(spec_of(matmul), side).scaled or tensor.dtype is not ir.e8m0:
            raise Refusal(f"{name} takes a tensor of {ir.e8m0}, for a {role.name} whose type has scales")
        state = matmul.job.part(side)
        remember(state.block_scales, tensor)
        state.scales_transposed, matmul.fresh = transpose, 1

    return setter


SET_SCALES_A, SET_SCALES_B = _scale_setter(Role.A), _scale_setter(Role.B)
SET_TENSOR_A = _operand_setters(Role.A)
SET_TENSOR_B = _operand_setters(Role.B)


@method("set_bias", member("SetBias"), {"tensor": Tensor()}, "enable_set_bias")
def SET_BIAS(m: Machine, matmul: Ref, tensor: Place) -> None:
    spec = spec_of(matmul)
    if not spec.takes_bias:
        allowed = " or ".join(dtype.name for dtype in spec.bias_dtypes)
        raise Refusal(
            f"the bias's MatmulType is {spec.bias.dtype} at {spec.bias.position.name}, "
            f"but must be {allowed} at GM, VECOUT or TSCM",
            hint="give the Matmul a bias= type; without one it has C's",
        )
    hint = "call enable_bias(True) before get_tiling"
    m.require(is_on(matmul.job.allows_bias), "invalid-argument", "set_bias needs a tiling with is_bias=1", hint=hint)
    remember(matmul.job.bias, as_sent(m.chip, spec, _reachable(m, matmul, Role.BIAS, tensor, spec.bias)))


@method("disable_bias", member("DisableBias"))
def DISABLE_BIAS(m: Machine, matmul: Ref) -> None:
    matmul.job.bias.is_set = 0


def _resize(m: Machine, job: Ref, sizes: Mapping[str, Number]) -> None:
    extents = job.a.part("single"), job.b.part("single"), job.part("k")
    for (name, size), extent in zip(sizes.items(), extents, strict=True):
        message = name + " is {}, but must not be negative, or be -1 to stay as it is"
        m.require((size >= -1) & (size <= ir.i32.max), "invalid-argument", message, size)
        extent.set(ir.select(size == -1, extent.get(), size))


@method(
    "set_tail",
    member("SetTail"),
    dict.fromkeys(("tail_m", "tail_n", "tail_k"), INT),
    "enable_set_tail",
)
def SET_TAIL(m: Machine, matmul: Ref, tail_m: Number = -1, tail_n: Number = -1, tail_k: Number = -1) -> None:
    _resize(m, matmul.job, {"tail_m": tail_m, "tail_n": tail_n, "tail_k": tail_k})


@method(
    "set_single_shape",
    member("SetSingleShape"),
    dict.fromkeys(("single_m", "single_n", "single_k"), INT),
    "enable_set_tail",
)
def SET_SINGLE_SHAPE(m: Machine, matmul: Ref, **sizes: Value) -> None:
    _resize(m, matmul.job, sizes)


def _set_org_shape(
    m: Machine, matmul: Ref, org_m: Value, org_n: Value, org_ka: Value, org_kb: Value | None = None, org_kc: Number = 0
) -> None:
    job, org_kb = matmul.job, org_ka if org_kb is None else org_kb
    for name, size in (("org_m", org_m), ("org_n", org_n), ("org_ka", org_ka), ("org_kb", org_kb)):
        m.in_range(name, size, 1, ir.i32.max)
    m.in_range("org_kc", org_kc, 0, ir.i32.max)
    job.a.org, job.b.org, job.a.org_k, job.b.org_k = org_m, org_n, org_ka, org_kb
    job.c_pitch = ir.select(ir.as_value(org_kc) == 0, org_n, org_kc)


SET_ORG_SHAPE = tuple(
    method(
        "set_org_shape", member("SetOrgShape"), dict.fromkeys(names, INT), "enable_set_org_shape", required=("org_kb",)
    )(_set_org_shape)
    for names in (("org_m", "org_n", "org_ka"), ("org_m", "org_n", "org_ka", "org_kb", "org_kc"))
)


@method("set_hf32", member("SetHF32"), {"enable_hf32": SWITCH, "trans_mode": INT})
def SET_HF32(m: Machine, matmul: Ref, enable_hf32: Switch = False, trans_mode: Number = 0) -> None:
    message = "trans_mode is {}, but is documented as 0 or 1; it counts as 0"
    m.advise((trans_mode == 0) | (trans_mode == 1), "invalid-argument", message, trans_mode)
    matmul.job.hf32 = hf32_mode(enable_hf32, ties_away=trans_mode == 1)


def set_batches(m: Machine, job: Ref, batch_a: Value, batch_b: Value) -> None:
    m.in_range("batch_a", batch_a, 1, ir.i32.max)
    m.in_range("batch_b", batch_b, 1, ir.i32.max)
    message = "batch_a is {} and batch_b is {}, but one must be a multiple of the other"
    m.require((batch_a % batch_b == 0) | (batch_b % batch_a == 0), "invalid-argument", message, batch_a, batch_b)
    job.a.batches, job.b.batches = batch_a, batch_b


@method("set_batch_num", member("SetBatchNum"), {"batch_a": INT, "batch_b": INT}, one_master=True)
def SET_BATCH_NUM(m: Machine, matmul: Ref, batch_a: Value, batch_b: Value) -> None:
    if not spec_of(matmul).cube_only:
        raise Refusal("set_batch_num is for cube-only kernels", hint="pass batch_a and batch_b to iterate_batch")
    set_batches(m, matmul.job, batch_a, batch_b)


def _scale_by(m: Machine, matmul: Ref, kind: Scale) -> None:
    spec = spec_of(matmul)
    message = f"the scale has no effect: a product of {spec.a.dtype} reaches a C of {spec.c.dtype} unscaled"
    m.report(not spec.is_quantised, "invalid-argument", "warning", message)
    matmul.job.scale_kind = int(kind if spec.is_quantised else Scale.NONE)


@method("set_quant_scalar", member("SetQuantScalar"), {"quant_scalar": UINT64}, "enable_quant_vector")
def SET_QUANT_SCALAR(m: Machine, matmul: Ref, quant_scalar: Value) -> None:
    _scale_by(m, matmul, Scale.SCALAR)
    matmul.job.scale = quant_scalar


@method("set_quant_vector", member("SetQuantVector"), {"quant_vector": GM}, "enable_quant_vector")
def SET_QUANT_VECTOR(m: Machine, matmul: Ref, quant_vector: Place) -> None:
    if quant_vector.dtype is not ir.u64:
        raise Refusal(f"set_quant_vector takes a tensor of uint64, not of {quant_vector.dtype}")
    _scale_by(m, matmul, Scale.VECTOR)
    remember(matmul.job.scales, as_sent(m.chip, spec_of(matmul), quant_vector))


@method("set_sparse_index", member("SetSparseIndex"), {"index_global": GM})
def SET_SPARSE_INDEX(m: Machine, matmul: Ref, index_global: Place) -> None:
    if not spec_of(matmul).b.sparse or index_global.dtype is not ir.u8:
        raise Refusal("set_sparse_index takes a tensor of uint8, for a B whose MatmulType has sparse=True")
    remember(matmul.job.indices, index_global)


def _keep_workspace(m: Machine, matmul: Ref, addr: Place) -> None:
    remember(matmul.workspace, as_sent(m.chip, spec_of(matmul), addr))


def _keep_workspace_address(m: Machine, matmul: Ref, addr: Value, size: Value) -> None:
    remember(matmul.workspace, Place(Memory.GM, ir.u8, addr.to(ir.i64)))


SET_WORKSPACE = (
    method("set_workspace", member("SetWorkspace", TypeOf("addr"), changes=("addr",)), {"addr": GM}, one_master=True)(
        _keep_workspace
    ),
    method("set_workspace", member("SetWorkspace", TypeOf("addr")), {"addr": ADDRESS, "size": INT}, one_master=True)(
        _keep_workspace_address
    ),
)


def _for_callbacks(m: Machine, matmul: Ref, **data: Value) -> None:
    """Only a Matmul's copy callbacks read this, and a Python kernel has none."""


SET_SELF_DEFINE_DATA, SET_USER_DEF_INFO = (
    method(name, member(cpp), {operand: UINT64}, "enable_set_define_data", one_master=True)(_for_callbacks)
    for name, cpp, operand in (
        ("set_self_define_data", "SetSelfDefineData", "data_ptr"),
        ("set_user_def_info", "SetUserDefInfo", "tiling_ptr"),
    )
)


@api("Matmul.set_sub_block_idx", member("SetSubBlockIdx"), {"matmul": MATMUL, "index": UINT8}, chips=SINCE_A2)
def SET_SUB_BLOCK(m: Machine, matmul: Ref, index: Value) -> None:
    """Which vector core's UB a cube core writes to. Results pass through global memory here, so it is only kept."""
    m.in_range("index", index, 0, 1)
    matmul.sub_block = index


@api("Matmul.get_sub_block_idx", member("GetSubBlockIdx"), {"matmul": MATMUL}, result=ir.u8, chips=SINCE_A2)
def GET_SUB_BLOCK(m: Machine, matmul: Ref) -> Value:
    return matmul.sub_block.to(ir.u8)
