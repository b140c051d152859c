"""AscendC::Reg, the register C API and the built-ins under them, against NumPy."""

import re
from types import SimpleNamespace

import ml_dtypes
import numpy as np
import pytest

CHIP = "Ascend950PR_9599"
SLOT = 1024
"""The bytes that each case may write."""
TYPES = {"f": np.float32, "h": np.float16, "i": np.int32, "s": np.int16, "b": np.uint8, "l": np.int64}

PROLOGUE = """
#include "kernel_operator.h"
#include "c_api/asc_simd.h"
using namespace AscendC;
using namespace AscendC::Reg;
using M = MaskMergeMode;
constexpr PostLiteral UPDATE = PostLiteral::POST_MODE_UPDATE;
using Pair = RegTensor<int64_t, RegTraitNumTwo>;

template <typename R, typename T> __simd_callee__ inline R loaded(__ubuf__ T* from, int index)
{
    R result;
    LoadAlign(result, from + index * sizeof(R) / sizeof(T));
    return result;
}
#define KERNEL(name, bytes) \\
    __global__ __vector__ void name(__gm__ uint8_t* x, __gm__ uint8_t* y) { \\
        LocalTensor<uint8_t> in(TPosition::VECIN, 0, 8192), out(TPosition::VECOUT, 8192, bytes); \\
        GlobalTensor<uint8_t> gx, gy; \\
        gx.SetGlobalBuffer(x), gy.SetGlobalBuffer(y); \\
        AscendC::DataCopy(in, gx, 8192), AscendC::DataCopy(out, gy, bytes); \\
        SetVectorMask<half>(0x8000000000000003, 0xF0F1); \\
        PipeBarrier<PIPE_ALL>(); \\
        asc_vf_call<name##_cases>((__ubuf__ uint8_t*)in.GetPhyAddr(), (__ubuf__ uint8_t*)out.GetPhyAddr()); \\
        PipeBarrier<PIPE_ALL>(); \\
        AscendC::DataCopy(gy, out, bytes); \\
        ResetMask(); \\
    }
constexpr CastTrait EVEN{RegLayout::ZERO, SatMode::NO_SAT, M::ZEROING, RoundMode::CAST_RINT};
constexpr CastTrait ODD{RegLayout::ONE, SatMode::SAT, M::ZEROING, RoundMode::CAST_FLOOR};
constexpr CastTrait THIRD{RegLayout::TWO, SatMode::SAT, M::ZEROING, RoundMode::CAST_RINT};
constexpr CastTrait MERGED{RegLayout::ZERO, SatMode::SAT, M::MERGING, RoundMode::CAST_CEIL};
constexpr DivSpecificMode SUBNORMAL{M::ZEROING, false, DivAlgo::PRECISION_0ULP_FTZ_FALSE};
"""


def _inputs():
    rng, v = np.random.default_rng(18), SimpleNamespace()
    for letter, dtype in TYPES.items():
        count = 1024 // np.dtype(dtype).itemsize
        if np.issubdtype(dtype, np.floating):
            data = (rng.standard_normal(count) * 20).astype(dtype)
        else:
            data = rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, count, dtype)
        vars(v).update(
            {f"p{letter}": data, f"{letter}0": data[: count // 4], f"{letter}1": data[count // 4 : count // 2]}
        )
    v.w0, v.w1, v.some = v.pl[:64], v.pl[64:], np.arange(64) % 3 == 0
    return v


v = _inputs()
F, H, W = "StoreAlign(of, f, all);", "StoreAlign(oh, h, all);", "StoreAlign(ol, w, all);"
I, S, B, L = (f"StoreAlign(o{x}, {x}, all);" for x in "isbl")  # noqa: E741
MASK = "StoreAlign(ob, m);"


def woven(*parts):
    return np.stack(np.broadcast_arrays(*parts), axis=1).astype(np.result_type(*parts)).ravel()


def bits(lanes, first_only=True):
    """A predicate in memory."""
    width = 256 // len(lanes)
    return np.packbits(woven(lanes, *[lanes & (not first_only)] * (width - 1)), bitorder="little")


def f32(x):
    return np.asarray(x).astype(np.float32)


def zeros_after(x, count):
    return np.pad(x, (0, count - len(x)))


def near(x):
    return pytest.approx(x, rel=2e-3 if x.dtype == np.float16 else 1e-6)


def away(x):
    """To float16, with ties away from zero."""
    return np.nextafter(x.astype(np.float64), x * np.inf).astype(np.float16)


ARITHMETIC = {
    f"Add(f, f0, f1, some); {F}": np.where(v.some, v.f0 + v.f1, 0),
    f"f = f1; Mul<float, M::MERGING>(f, f0, f0, some); {F}": np.where(v.some, v.f0 * v.f0, v.f1),
    f"Muls(h, h0, 0.25f, all); Maxs(h, h, -1, all); {H}": np.maximum(v.h0 * np.float16(0.25), -1),
    f"i = i1; MulAddDst(i, i0, i0, all); {I}": v.i0 * v.i0 + v.i1,
    f"f = f1; MulDstAdd(f, f0, f0, all); {F}": f32(v.f1.astype(float) * v.f0 + v.f0),
    f"ShiftRights(s, s0, int16_t(3), all); Xor(s, s, s1, all); {S}": v.s0 >> 3 ^ v.s1,
    f"Div(f, f0, f1, all); {F}": v.f0 / v.f1,
    f"Muls(f, f0, 1e-41f, all); Div<float, &SUBNORMAL>(f, f, f1, all); {F}": v.f0 * f32(1e-41) / v.f1,
    f"Abs(f, f0, all); Log2(f, f, all); {F}": near(np.log2(abs(v.f0))),
    f"Abs(h, h0, all); Log10(h, h, all); {H}": near(np.log10(abs(v.h0))),
    f"Muls(h, h0, 0.125, all); Duplicate(h2, 1); ExpSub<float, half, RegLayout::ONE>(f, h, h2, all); {F}": near(
        np.exp(f32(v.h0 * np.float16(0.125))[1::2] - 1)
    ),
    f"MulsCast(h, f0, 3.0f, all); {H}": woven(away(v.f0 * 3), np.float16(0)),
    f"Truncate<float, RoundMode::CAST_CEIL>(f, f0, all); {F}": np.ceil(v.f0),
    f"Truncate<half, RoundMode::CAST_RINT>(h, h0, all); {H}": np.rint(v.h0),
    f"Add(m, i, i0, i1, all); {MASK}": bits(v.i0.view(np.uint32) + v.i1.view(np.uint32) < v.i0.view(np.uint32)),
    f"Compares<float, CMPMODE::GT>(m, f0, 1, all); Select(f, f0, f1, m); {F}": np.where(v.f0 > 1, v.f0, v.f1),
    f"Reduce<ReduceType::MAX>(f, f0, all); Duplicate(f, f, all); {F}": v.f0.max().repeat(64),
    f"ReduceSum(i, s0, all); {I}": v.s0.sum(dtype=np.int32, keepdims=True),
    f"ReduceDataBlock<ReduceType::MIN>(h, h0, all); {H}": v.h0.reshape(8, 16).min(axis=1),
    f"Arange<int16_t, IndexOrder::DECREASE_ORDER>(s, 5); {S}": np.arange(132, 4, -1, np.int16),
    f"Squeeze(f, f0, some); {F}": v.f0[v.some],
    f"Interleave(f, f2, f0, f1); {F}": woven(v.f0, v.f1)[:64],
    f"UnPack<int32_t, int16_t, HighLowPart::HIGHEST>(i, s0); {I}": v.s0[64:].astype(np.int32),
    f"Pack((RegTensor<uint32_t>&)i, l0); {I}": v.l0.astype(np.int32),
}
CASTS = {
    f"RegTensor<int4x2_t> x; Cast<int4x2_t, half, THIRD>(x, h0, all); Cast<half, int4x2_t, THIRD>(h, x, all); {H}": (
        np.rint(v.h0).clip(-8, 7) + np.float16(0)
    ),
    f"Cast<half, float, EVEN>(h, f0, all); {H}": woven(v.f0.astype(np.float16), np.float16(0)),
    f"Cast<float, half, ODD>(f, h0, all); {F}": f32(v.h0[1::2]),
    f"Duplicate(h, __builtin_inff()); Cast<float, half, ODD>(f, h, all); {F}": f32([np.inf] * 64),
    f"Cast<int16_t, float, ODD>(s, f0, all); {S}": woven(np.int16(0), np.floor(v.f0).astype(np.int16)),
    f"Cast<int16_t, int32_t, EVEN>(s, i0, all); {S}": woven(v.i0.astype(np.int16), np.int16(0)),
    f"Cast<uint8_t, int32_t, THIRD>(b, i0, all); {B}": v.i0.clip(0, 255) << 16,
    f"i = i1; Cast<int32_t, float, MERGED>(i, f0, some); {I}": np.where(v.some, np.ceil(v.f0).astype(np.int32), v.i1),
    f"Cast<fp8_e4m3fn_t, float, EVEN>((RegTensor<fp8_e4m3fn_t>&)i, f0, all); {I}": (
        v.f0.astype(ml_dtypes.float8_e4m3fn).view(np.uint8).astype(np.int32)
    ),
    "RegTensor<bfloat16_t> x; RegTensor<fp8_e8m0_t> e; Cast<bfloat16_t, half, EVEN>(x, h0, all);"
    "Cast<fp8_e8m0_t, bfloat16_t, EVEN>(e, x, all); Cast<bfloat16_t, fp8_e8m0_t, EVEN>(x, e, all); "
    f"s = (decltype(s)&)x; {S}": (f32(v.h0).astype(ml_dtypes.bfloat16).view(np.int16) & 0x7F80),
}
PAIRS = {
    f"Mul(w, w0, w1, some); {W}": np.where(v.some, v.w0 * v.w1, 0),
    f"ShiftRights(w, w1, int16_t(40), all); Div(w, w0, w, all); {W}": np.sign(v.w1)
    * np.sign(v.w0)
    * (abs(v.w0) // abs(v.w1 >> 40)),
    "StoreAlign(oi, (RegTensor<int32_t>&)w0.reg[1], all);": (v.w0 >> 32).astype(np.int32),
    f"Compare<int64_t, CMPMODE::LT>(m, w0, w1, all); Select(w, w0, w1, m); {W}": np.minimum(v.w0, v.w1),
    f"ReduceMax(w, w0, some); {W}": v.w0[v.some].max(keepdims=True),
    f"Arange(w, int64_t(1) << 40); {W}": np.arange(64) + (1 << 40),
    f"Cast<int64_t, int32_t, EVEN>(w, i0, all); {W}": v.i0.astype(np.int64),
    f"Cast<float, int64_t, EVEN>(f, w0, all); {F}": f32(v.w0),
    f"Arange<int32_t, IndexOrder::DECREASE_ORDER>(i, 9); Gather(w, pl, (RegTensor<uint32_t>&)i, all); {W}": v.pl[
        72:8:-1
    ],
    "uint32_t n = 41; m = UpdateMask<int64_t, RegTraitNumTwo>(n); StoreAlign(ol, w0, m);": zeros_after(v.w0[:41], 64),
    "uint32_t n = 41; m = UpdateMask<int64_t>(n); m = UpdateMask<int64_t>(n); StoreAlign(ol, l0, m);": zeros_after(
        v.l0[:9], 32
    ),
    "Load(w, pl + 3); Store(ol + 1, w, 50);": zeros_after(np.r_[0, v.pl[3:53]], 64),
}
MEMORY = {
    f"LoadAlign<float, LoadDist::DIST_BRC_B32>(f, pf + 5); {F}": v.pf[5].repeat(64),
    f"LoadAlign<float, LoadDist::DIST_UNPACK_B16>(f, pf); {F}": v.pf.view(np.uint16)[:64].astype(np.uint32),
    f"DataCopy<half, LoadDist::DIST_DINTLV_B16>(h2, h, ph); {H}": v.ph[1:256:2],
    "StoreAlign<int16_t, StoreDist::DIST_PACK_B32>(os, s0, all);": zeros_after(v.s0[::2], 128),
    "StoreAlign<float, StoreDist::DIST_INTLV_B32>(of, f0, f1, all);": woven(v.f0, v.f1),
    "for (int k = 0; k < 3; ++k) LoadAlign<float, UPDATE>(f, pf, 8), StoreAlign<float, UPDATE>(of, f, 64, all);": np.r_[
        v.pf[:64], v.pf[8:72], v.pf[16:80]
    ],
    f"LoadAlign<float, PostLiteral::POST_MODE_NORMAL>(f, pf, 16); {F}": v.pf[16:80],
    f"LoadAlign<float, DataCopyMode::DATA_BLOCK_COPY>(f, pf, 3, all); {F}": v.pf[:192].reshape(8, 24)[:, :8].ravel(),
    "for (int k = 0; k < 2; "
    "++k) StoreAlign<float, DataCopyMode::DATA_BLOCK_COPY, UPDATE>(of, k ? f1 : f0, 2, 1, all);": (
        np.hstack([v.f0.reshape(8, 8), v.f1.reshape(8, 8)]).ravel()
    ),
    "for (uint16_t r = 0; r < 2; ++r) for (uint16_t c = 0; c < 2; "
    "++c) { LoadAlign(f, pf, CreateAddrReg<float>(r, 8, c, 96));"
    "StoreAlign(of, f, CreateAddrReg<float>(r, 128, c, 64), all); }": np.concatenate(
        [v.pf[at : at + 64] for at in (0, 96, 8, 104)]
    ),
    "UnalignReg v; ph += 3, oh += 5; LoadUnAlignPre(u, ph);"
    "for (int k = 0; k < 4; ++k) LoadUnAlign(h, u, ph, 7 + 30 * k), StoreUnAlign(oh, h, v, 7 + 30 * k);"
    "StoreUnAlignPost(oh, v, 0);": zeros_after(np.r_[np.zeros(5, np.float16), v.ph[3:211]], 256),
    "of += 3; StoreUnAlign(of, f0, u, 23);": zeros_after(np.r_[f32([0] * 3), v.f0[:21]], 64),
    "AddrReg a; for (uint16_t k = 0; k < 2; ++k) a = CreateAddrReg<float>(k, 13), StoreUnAlign(of, f0, u, a);"
    "StoreUnAlignPost(of, u, a);": zeros_after(np.tile(v.f0[:13], 2), 64),
    "ClearSpr<SpecialPurposeReg::AR>(); for (int k = 0; k < 3; ++k) { LoadAlign(f, pf + 64 * k);"
    "Compares<float, CMPMODE::LT>(m, f, 0, all); Squeeze<float, Reg::GatherMaskMode::STORE_REG>(f, f, m); "
    "StoreUnAlign(of, f, u); }"
    "StoreUnAlignPost(of, u);": zeros_after(v.pf[:192][v.pf[:192] < 0], 192),
    "Compare<float, CMPMODE::LT>(m, f0, f1, all); StoreUnAlign(oi, m, u); StoreUnAlign(oi, some, u);"
    "StoreUnAlignPost(oi, u, 0);": zeros_after(np.packbits(np.r_[v.f0 < v.f1, v.some], bitorder="little"), 64),
    f"LoadAlign(m, pb); MaskNot(m2, m, all); Move(m, m2); {MASK}": ~v.pb[:32],
    f"MaskGenWithRegTensor<int32_t, 2>(m, i0); {MASK}": bits(
        np.unpackbits(v.i0[4:6].view(np.uint8), bitorder="little"), False
    ),
    f"m = MoveMask<half>(); {MASK}": bits(np.isin(np.arange(128), (0, 4, 5, 6, 7, 12, 13, 14, 15, 64, 65, 127)), False),
    "Arange(i, 0); Muls(i, i, 2, all); Scatter(of, f0, (RegTensor<uint32_t>&)i, all);": woven(v.f0, f32(0)),
    "RegTensor<float> r[3]; for (int k = 0; k < 3; ++k) Adds(r[k], f0, k, all);"
    "for (int k = 0; k < 3; ++k) StoreAlign(of + 64 * k, r[2 - k], all);": np.r_[v.f0 + 2, v.f0 + 1, v.f0],
}
C_API = {
    "vector_float x; asc_loadalign(x, pf); asc_storealign(os, (vector_int16_t)x, all);": v.f0,
    "vector_float x, y; asc_loadalign(x, pf, 64); asc_loadalign_brc(y, pf + 1); asc_sub(x, x, y, all);"
    "asc_max_scalar(x, x, 0, all); asc_storealign(of, x, all);": np.maximum(v.f1 - v.pf[1], 0),
    "vector_half x; for (uint16_t r = 0; r < 2; ++r) for (uint16_t c = 0; c < 2; ++c) {"
    "asc_loadalign(x, ph, asc_update_addr_reg_b16(16, 64)); "
    "asc_storealign(oh, x, asc_update_addr_reg_b16(256, 128), all); }": (
        np.concatenate([v.ph[at : at + 128] for at in (0, 64, 16, 80)])
    ),
    "vector_int16_t x; asc_float2int16_rz_sat_v2(x, f0, all); asc_storealign(os, x, all);": woven(
        np.int16(0), v.f0.astype(np.int16)
    ),
    "vector_half x; vector_float y; asc_loadalign_unpack(x, ph); asc_half2float(y, x, all); asc_floor(y, y, all);"
    "asc_storealign(of, y, asc_create_mask_b32(PAT_ALL));": np.floor(f32(v.ph[:64])),
    "vector_bool c; asc_gt(c, i0, i1, all); asc_not(c, c, some); asc_storealign(ob, c);": bits((v.i0 <= v.i1) & v.some),
    "vector_uint8_t x; asc_load(x, pb + 7); asc_store(ob + 1, x, 99);": zeros_after(
        np.r_[np.uint8(0), v.pb[7:106]], 256
    ),
    "vector_int32_t x; asc_duplicate_scalar(x, 7); asc_copy(x, i0, some); asc_storealign(oi, x, all);": np.where(
        v.some, v.i0, 7
    ),
    "vector_f32 x; uint32_t n = 70; for (int k = 0; k < 2; ++k) { vector_bool p = plt_b32(n, POST_UPDATE);"
    "vlds(x, pf, 64, NORM, POST_UPDATE); vadds(x, x, 1.0f, p, MODE_ZEROING); vsts(x, of, 64 * k, NORM_B32, p); "
    "}": zeros_after(v.pf[:70] + 1, 128),
}
GROUPS = {"arithmetic": ARITHMETIC, "casts": CASTS, "pairs": PAIRS, "memory": MEMORY, "c_api": C_API}


def declarations(code):
    """Of the variables that a case names."""
    known = {
        "all": "MaskReg all = CreateMask<uint8_t>()",
        "some": "MaskReg some = CreateMask<float, MaskPattern::M3>()",
    }
    known |= {"m": "MaskReg m", "m2": "MaskReg m2", "u": "UnalignReg u", "w": "Pair w"}
    for number, (x, type_) in enumerate(
        zip(TYPES, ("float", "half", "int32_t", "int16_t", "uint8_t", "int64_t"), strict=True)
    ):
        register, start = f"RegTensor<{type_}>", f"(__ubuf__ {type_}*)(in + {1024 * number})"
        known |= {f"p{x}": f"auto p{x} = {start}", f"o{x}": f"auto o{x} = (__ubuf__ {type_}*)out"}
        known |= {each: f"{register} {each}" for each in (x, f"{x}2")}
        known |= {f"{x}{n}": f"auto {x}{n} = loaded<{register}>({start}, {n})" for n in range(2)}
    known |= {f"w{n}": f"auto w{n} = loaded<Pair>({start}, {n})" for n in range(2)}
    return "".join(f"{known[name]}; " for name in dict.fromkeys(re.findall(r"\b\w+\b", code)) if name in known)


@pytest.fixture(scope="module")
def module(compile_cpp):
    text = PROLOGUE
    for name, cases in GROUPS.items():
        body = "".join(f"    {{ {declarations(code)}{code} }} out += {SLOT};\n" for code in cases)
        text += f"__simd_vf__ inline void {name}_cases(__ubuf__ uint8_t* in, __ubuf__ uint8_t* out)\n{{\n{body}}}\n"
        text += f"KERNEL({name}, {SLOT * len(cases)})\n"
    return compile_cpp(text, chip=CHIP)


@pytest.mark.parametrize("group", GROUPS)
def test_against_numpy(module, group):
    x = zeros_after(np.concatenate([vars(v)[f"p{letter}"].view(np.uint8) for letter in TYPES]), 8192)
    y = np.zeros((len(GROUPS[group]), SLOT), np.uint8)
    module[group][1](x, y)
    wrong = []
    for got, (code, expected) in zip(y, GROUPS[group].items(), strict=True):
        if isinstance(expected, np.ndarray):
            is_right = got[: expected.nbytes].tobytes() == expected.tobytes()
        else:
            is_right = got.view(expected.expected.dtype)[: expected.expected.size] == expected
        wrong += [] if is_right else [code]
    assert not wrong, "\n".join(wrong)
