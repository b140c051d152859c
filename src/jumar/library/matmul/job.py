"""The state of a Matmul. A job holds all that the cube core needs to carry out one call."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cache

from jumar import ir
from jumar.chips import Chip, KernelType
from jumar.ir import DType, Memory, Ref, StructType, Type, Value, i64
from jumar.isa.footprint import Place
from jumar.isa.operands import Struct
from jumar.isa.tensor.types import UNBOUNDED
from jumar.library.kernel_type import LibraryObjectType
from jumar.library.matmul.config import MatmulType, Spec


def record(name: str, integers: str, **parts: Type) -> StructType:
    return ir.struct(name, **dict.fromkeys(integers.split(), i64), **parts)


_SPAN = record("MatmulSpan", "address end past_l2 is_set")
_LAYOUT = record("MatmulLayout", "b s n g d")

# `single`, `base` and `step` are along M for A and along N for B. `org` and `org_k` are the extents in memory.
_OPERAND = record(
    "MatmulOperand",
    "address end past_l2 is_set transposed single base org org_k depth step step_k l0_buffers batches batch_stride "
    "scales_transposed",
    layout=_LAYOUT,
    block_scales=_SPAN,
)

# A job covers `count` steps from `first`, of every matrix of `loops` batches. `product` tells one pair of operands
# from the last, and so whether what L1 holds can be used again.
JOB = record(
    "MatmulJob",
    """object site arrival product computes writes replies_each first count loops partial_sum atomic sequential staged
    k base_k c_pitch l0c_buffers n_first allows_bias l1_taken hf32 scale_kind scale""",
    a=_OPERAND,
    b=_OPERAND,
    c=_SPAN,
    bias=_SPAN,
    scales=_SPAN,
    indices=_SPAN,
    c_layout=_LAYOUT,
)

_STAGE = record("MatmulStage", "address nbytes")

# `fresh`: operands were set since the last product began. `ticket`: the last reply before an asynchronous call,
# which promises `replies` more, of which `taken` were waited for.
_OBJECT = record(
    "Matmul",
    "is_registered has_tiling sub_block fresh step steps is_async ticket replies taken",
    job=JOB,
    workspace=_SPAN,
    stages=ir.ArrayType(_STAGE, 4),
)


class Role(IntEnum):
    A = 0
    B = 1
    C = 2
    BIAS = 3


class Scale(IntEnum):
    NONE = 0
    SCALAR = 1
    VECTOR = 2


@dataclass(frozen=True)
class MatmulObjectType(LibraryObjectType):
    spec: Spec = field(kw_only=True)

    @property
    def kernel_type(self) -> KernelType | None:
        if not self.spec.decides_kernel_type:
            return None
        if self.spec.cube_only:
            return KernelType.AIC_ONLY
        return KernelType.MIX_AIC_1_2 if self.spec.has_server else KernelType.MIX_AIC_1_1


@cache
def matmul_type(spec: Spec) -> MatmulObjectType:
    return MatmulObjectType("Matmul", _OBJECT.fields, spec.cpp, opaque=True, spec=spec)


MATMUL = Struct(MatmulObjectType)


def spec_of(matmul: Ref) -> Spec:
    return matmul.type.spec


def remember(span: Ref, place: Place) -> None:
    span.address, span.end, span.is_set = place.address, UNBOUNDED if place.end is None else place.end, 1
    span.past_l2 = 0 if place.past_l2 is None else place.past_l2


def as_sent(chip: Chip, spec: Spec, place: Place) -> Place:
    """Any tensor but A and B, as the cube core learns of it. The 950's messages leave out its L2 cache hint."""
    return replace(place, past_l2=None) if chip.is_950 and spec.has_server else place


def global_place(span: Ref, dtype: DType) -> Place:
    return Place(Memory.GM, dtype, span.address, span.end, past_l2=span.past_l2.to(ir.i32))


def place_at(span: Ref, type_: MatmulType) -> Place:
    """A matrix as the cube core reaches it: one in UB passes through global memory."""
    if type_.memory in (Memory.GM, Memory.UB):
        return global_place(span, type_.dtype)
    return Place(type_.memory, type_.dtype, span.address, span.end)


def is_on(flag: Value) -> Value:
    return flag != 0
