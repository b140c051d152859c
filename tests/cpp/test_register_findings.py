"""Mistakes in SIMD functions. With `fixed`, a kernel is its own corrected twin."""

import re

import numpy as np
import pytest

import jumar
from examples import cpp_rms_norm

SOURCE = r"""
#include "kernel_operator.h"
using namespace AscendC;
using namespace AscendC::Reg;

// 40 floats come in and 40 go out, so every load of a whole register overhangs its buffer.
template <typename Body> __aicore__ inline void Run(__gm__ float* x, __gm__ float* y, Body body)
{
    LocalTensor<float> in(TPosition::VECIN, 0, 40), next(TPosition::VECIN, 160, 40), out(TPosition::VECOUT, 512, 40);
    GlobalTensor<float> gx, gy;
    gx.SetGlobalBuffer(x), gy.SetGlobalBuffer(y);
    AscendC::DataCopy(in, gx, 40);
    SetFlag<HardEvent::MTE2_V>(0), WaitFlag<HardEvent::MTE2_V>(0);
    AscendC::DataCopy(next, gx, 40);
    __VEC_SCOPE__
    {
        uint32_t count = 40;
        MaskReg mask = UpdateMask<float>(count);
        RegTensor<float> a, b;
        auto src = (__ubuf__ float*)in.GetPhyAddr();
        auto dst = (__ubuf__ float*)out[0].GetPhyAddr();
        LoadAlign(a, src);
        body(src, dst, a, b, mask);
    }
    SetFlag<HardEvent::V_MTE3>(0), WaitFlag<HardEvent::V_MTE3>(0);
    AscendC::DataCopy(gy, out, 40);  // out
    PipeBarrier<PIPE_ALL>();
}
#define KERNEL(name) __global__ __vector__ void name(__gm__ float* x, __gm__ float* y, int fixed)
#define BODY [&](__ubuf__ float* src, __ubuf__ float* dst, auto& a, auto& b, MaskReg& mask)

KERNEL(no_barrier) { Run(x, y, BODY {
    StoreAlign(dst, a, mask);
    if (fixed) LocalMemBar<MemType::VEC_STORE, MemType::VEC_LOAD>();
    LoadAlign(b, dst);  // no_barrier
    StoreAlign(dst, b, mask);
}); }
KERNEL(unset_register) { Run(x, y, BODY {
    if (fixed) Duplicate(b, 1);
    Add(b, a, b, mask);
    StoreAlign(dst, b, mask);
}); }
KERNEL(merged_lanes) { Run(x, y, BODY {
    MaskReg few = CreateMask<float, MaskPattern::VL32>();
    Move(b, a, fixed ? mask : few);
    StoreAlign(dst, b, mask);
}); }
KERNEL(unset_mask) { Run(x, y, BODY {
    MaskReg other;
    if (fixed) other = mask;
    StoreAlign(dst, a, other);  // unset_mask
}); }
KERNEL(past_the_tensor) { Run(x, y, BODY {
    for (uint16_t i = 0; i < 2 - fixed; ++i) {
        StoreAlign<float, PostLiteral::POST_MODE_UPDATE>(dst, a, 8, mask);  // past_the_tensor
    }
}); }
KERNEL(misaligned) { Run(x, y, BODY {
    LoadAlign(b, src + 1 - fixed);  // misaligned
    StoreAlign(dst, a, mask);
}); }
KERNEL(unprimed) { Run(x, y, BODY {
    UnalignReg align;
    if (fixed) LoadUnAlignPre(align, src + 1);
    LoadUnAlign(b, align, src + 1);  // unprimed
    StoreAlign(dst, a, mask);
}); }
KERNEL(unflushed) { Run(x, y, BODY {
    UnalignReg align;
    StoreUnAlign(dst, a, align, 37);
    if (fixed) StoreUnAlign(dst, a, align, 2), StoreUnAlignPost(dst, align, 0), Store(dst, a, 1);
}); }
KERNEL(wrong_dtype) { Run(x, y, BODY {
    if (!fixed) Exp((RegTensor<int32_t>&)b, (RegTensor<int32_t>&)a, mask);  // wrong_dtype
    StoreAlign(dst, a, mask);
}); }
KERNEL(scalar_call) { Run(x, y, BODY {
    if (!fixed) PipeBarrier<PIPE_V>();  // scalar_call
    StoreAlign(dst, a, mask);
}); }
KERNEL(no_such_cast) { Run(x, y, BODY {
    if (!fixed) Cast((RegTensor<int8_t>&)b, a, mask);  // no_such_cast
    StoreAlign(dst, a, mask);
}); }
KERNEL(to_global) { Run(x, y, BODY {
    y[0] = src[0];  // to_global
}); }
KERNEL(carried_over) {
    LocalTensor<float> out(TPosition::VECOUT, 0, 64);
    GlobalTensor<float> gy;
    gy.SetGlobalBuffer(y);
    RegTensor<float> kept;
    for (int turn = 0; turn < 2; ++turn) {
        __VEC_SCOPE__
        {
            vector_f32 copy{};
            if (fixed || !turn) Duplicate(kept, 1);
            vmov(copy, kept);
            vsts(copy, (__ubuf__ float*)out.GetPhyAddr(), 0, NORM_B32, pset_b32(PAT_ALL));
        }
        PipeBarrier<PIPE_ALL>();
    }
    AscendC::DataCopy(gy, out, 40);  // carried_over
}
KERNEL(outside) {
    RegTensor<float> a;
    if (!fixed) Duplicate(a, 1);  // outside
}
KERNEL(shown) { Run(x, y, BODY {
    __ubuf__ const char* format = "first %.1f\n";
    printf(format, src[1]);
    Adds(b, a, 0.5f, mask);
    asc_dump_reg<float>(b, 7, 3);
    asc_dump_ubuf(src, 8, 2);
    StoreAlign(dst, a, mask);
}); }
"""
LINES = {tag: number for number, line in enumerate(SOURCE.splitlines(), 1) for tag in re.findall(r"  // (\w+)$", line)}
CASES = [
    ("no_barrier", "race", "", "LocalMemBar"),
    ("unset_register", "uninitialized", "out", ""),
    ("merged_lanes", "uninitialized", "out", ""),
    ("unset_mask", "uninitialized", "", ""),
    ("past_the_tensor", "out-of-bounds", "", "StoreAlign's dst (out) writes bytes 32 to 192 of a buffer that has 160"),
    ("misaligned", "misaligned", "", "LoadAlign's src (in)"),
    ("unprimed", "invalid-argument", "", "LoadUnAlignPre"),
    ("unflushed", "uninitialized", "out", ""),
    ("wrong_dtype", "invalid-argument", "", "Exp does not take int32"),
    ("scalar_call", "invalid-argument", "", "PipeBarrier cannot stand in a SIMD function"),
    ("no_such_cast", "invalid-argument", "", "no Cast between these two types"),
    ("carried_over", "uninitialized", "", ""),
    ("outside", "invalid-argument", "", "Duplicate cannot stand in a kernel's scalar code"),
]


@pytest.fixture(scope="module")
def module(compile_cpp):
    return compile_cpp(SOURCE, chip="Ascend950PR_9599")


def findings_of(kernel, fixed):
    with jumar.check() as report:
        try:
            kernel[1](np.arange(40, dtype=np.float32), np.zeros(40, np.float32), fixed)
        except jumar.KernelError as error:
            assert error.finding in report.findings
    return report.findings


@pytest.mark.parametrize(("name", "kind", "tag", "words"), CASES, ids=[case[0] for case in CASES])
def test_a_mistake_is_found_at_its_line_and_its_twin_is_clean(module, name, kind, tag, words):
    findings = findings_of(module[name], 0)
    shown = "\n".join(map(str, findings))
    assert any((each.kind, each.line) == (kind, LINES[tag or name]) and words in str(each) for each in findings), shown
    assert findings_of(module[name], 1) == []


def test_a_store_to_global_memory_is_refused(module):
    with pytest.raises(jumar.KernelError, match="a SIMD function cannot write to global memory") as raised:
        module.to_global[1](np.zeros(40, np.float32), np.zeros(40, np.float32), 0)
    assert raised.value.line == LINES["to_global"]


def test_the_example_is_right_and_clean():
    with jumar.check() as report:
        cpp_rms_norm.main()
    assert report.findings == []


def test_printing_and_dumps(module, capsys):
    assert findings_of(module.shown, 1) == []
    assert re.match(
        r"first 1.0\n.*desc=7.*register.*\n\[0.5, 1.5, 2.5]\n.*desc=8.*\n\[0.0, 1.0]", capsys.readouterr().out
    )


def test_another_chip_names_those_that_have_registers(compile_cpp):
    with pytest.raises(jumar.CompileError, match=r"kernels\d+.cpp:2:.*Ascend 950"):
        compile_cpp('#include "kernel_operator.h"\n__simd_vf__ void f() { AscendC::Reg::MaskReg mask; }')
