"""SwiGLU: one tensor, gated by the Swish of another."""

from __future__ import annotations

from jumar import ir
from jumar.chips import Pipe
from jumar.ir import Value
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine
from jumar.isa.operands import FLAG, UB, UINT32, Scalar
from jumar.isa.records import api
from jumar.isa.signatures import Signature, TypeOf
from jumar.isa.vector.arithmetic import ADDS, DIV, EXP, MUL, MULS
from jumar.isa.vector.mask import MAX_COUNT
from jumar.isa.vector.support import FLOATS_EVERYWHERE, expect_dtype
from jumar.library.vector.lanes import evaluate
from jumar.library.vector.scratch import count_of, restore_mask, scratch_of, warn_of_overlap


@api(
    "swiglu",
    Signature("SwiGLU", (TypeOf("dst"), "is_reuse_source"), by_reference=("dst",)),
    {
        "dst": UB,
        "src0": UB,
        "src1": UB,
        "beta": Scalar(ir.f32),
        "temp_buffer": UB,
        "count": UINT32,
        "is_reuse_source": FLAG,
    },
    pipe=Pipe.V,
    dtypes=FLOATS_EVERYWHERE,
)
def SWIGLU(
    m: Machine,
    dst: Place,
    src0: Place,
    src1: Place,
    beta: Value,
    temp_buffer: Place | None = None,
    count: Value | None = None,
    is_reuse_source: bool = False,
) -> None:
    expect_dtype(dst.dtype, src0=src0, src1=src1)
    total, slope = count_of(src0, count), -beta
    m.in_range("count", total, 0, MAX_COUNT)
    warn_of_overlap(m, "swiglu", dst, (src0, src1), total)
    if dst.dtype is ir.f32 and not m.chip.is_950:
        # The vendor asks for no scratch here, and keeps each step in dst.
        MULS.step(m, total, dst, src1, slope)
        EXP.step(m, total, dst, dst)
        ADDS.step(m, total, dst, dst, 1.0)
        DIV.step(m, total, dst, src1, dst)
        MUL.step(m, total, dst, src0, dst)
    else:
        scratch = scratch_of(m, temp_buffer)
        evaluate(m, lambda x, gate: x * (gate / ((gate * slope).exp() + 1)), dst, (src0, src1), total, scratch)
    restore_mask(m)
