"""Random register programs give the same bits in TileLang, in AscendC::Reg, and in C++ that was emitted for them."""

import random

import numpy as np
import pytest
import tilelang
import tilelang.ascend.language as T
import torch

import jumar
from tests.simd.rig import S, as_register, pset

jumar.activate()

PROGRAMS, STEPS, REGISTERS, LANES, TURNS = 6, 24, 4, 64, 3
INPUTS, ROW = TURNS * REGISTERS * LANES, TURNS * STEPS * LANES
"""A program reads each register once in a turn, and stores one after each step."""


def ints(register):
    return as_register(register, "int32")


def floats(register):
    return as_register(register, "float32")


def plain(name, function):
    return f"{name}<float, M::#>(d, a, m)", lambda a, b, m, mode: function(a, m, mode)


def of_two(name, function):
    return f"{name}<float, M::#>(d, a, b, m)", function


def with_number(name, function):
    return f"{name}<float, float, M::#>(d, a, 0.75f, m)", lambda a, b, m, mode: function(a, 0.75, m, mode)


MERGEABLE = [
    *map(of_two, ("Add", "Sub", "Mul", "Max", "Min", "AbsSub"), (S.vadd, S.vsub, S.vmul, S.vmax, S.vmin, S.vabsdif)),
    *map(plain, ("Abs", "Neg", "Relu"), (S.vabs, S.vneg, S.vrelu)),
    *map(with_number, ("Adds", "Muls", "Maxs", "Mins"), (S.vadds, S.vmuls, S.vmaxs, S.vmins)),
]
OTHERS = [
    ("Abs(d, a, all), Sqrt(d, d, m)", lambda a, b, m: S.vsqrt(S.vabs(a), m)),
    ("Abs(d, a, all), Adds(d, d, 1, all), Ln(d, d, m)", lambda a, b, m: S.vln(S.vadds(S.vabs(a), 1.0), m)),
    ("Mins(d, a, 2, all), Exp(d, d, m)", lambda a, b, m: S.vexp(S.vmins(a, 2.0), m)),
    ("Maxs(t, b, 1, all), Div(d, a, t, m)", lambda a, b, m: S.vdiv(a, S.vmaxs(b, 1.0), m)),
    ("Max(t, a, b, all), ExpSub(d, a, t, m)", lambda a, b, m: S.vexpdif(a, S.vmax(a, b), m)),
    ("Select(d, a, b, m)", S.vsel),
    ("ReduceSum(t, a, m), Duplicate(d, t, all)", lambda a, b, m: S.vdupv(S.vcadd(a, m))),
    ("ReduceMaxWithDataBlock(d, a, all)", lambda a, b, m: S.vcgmax(a)),
    ("PairReduceElem(d, a, m)", lambda a, b, m: S.vcpadd(a, m)),
    ("Squeeze(d, a, m)", lambda a, b, m: S.vsqz(a, m)),
    ("Interleave(t, d, a, b)", lambda a, b, m: S.pair_get(S.vintlv(a, b), 1)),
    ("DeInterleave(d, t, a, b)", lambda a, b, m: S.pair_get(S.vdintlv(a, b), 0)),
    ("Gather(d, a, (RegTensor<uint32_t>&)b)", lambda a, b, m: S.vselr(a, as_register(b, "uint32"))),
    (
        "ShiftRights(INTS(t), INTS(a), int16_t(9), all), ShiftLefts(INTS(d), INTS(t), int16_t(9), m)",
        lambda a, b, m: floats(S.vshls(S.vshrs(ints(a), 9), 9, m)),
    ),
    (
        "Cast<int32_t, float, DOWN>(INTS(t), a, m), Cast<float, int32_t, DOWN>(d, INTS(t), m)",
        lambda a, b, m: S.vcvt(S.vcvt(a, "int32", m, round="ROUND_F"), "float32", m, round="ROUND_F"),
    ),
    (
        "Cast<half, float, DOWN>(narrow, a, m), Cast<float, half, DOWN>(d, narrow, m)",
        lambda a, b, m: S.vcvt(S.vcvt(a, "float16", m, round="ROUND_F"), "float32", m),
    ),
]
MASKS = [
    ("Compare<float, CMPMODE::LT>(m, a, b, all)", lambda a, b, m: S.vcmp(a, b, pset(32), "lt")),
    ("Compares<float, CMPMODE::GE>(m, a, 0.25f, all)", lambda a, b, m: S.vcmps(a, 0.25, pset(32), "ge")),
    ("Not(m, m, all)", lambda a, b, m: S.pnot(m, pset(32))),
    ("m = CreateMask<float, MaskPattern::M3>()", lambda a, b, m: pset(32, "PAT_M3")),
]


def program(seed):
    """Each step is its C++, whether it writes the mask, its TileLang, and the numbers of three registers."""
    rng = random.Random(seed)
    for _ in range(STEPS):
        table = rng.choices([MERGEABLE, OTHERS, MASKS], (3, 4, 2))[0]
        text, build = rng.choice(table)
        if table is MERGEABLE:
            mode = rng.choice(["ZEROING", "MERGING", "MERGING"])
            text, build = text.replace("#", mode), lambda *given, f=build, mode=mode: f(*given, f"MODE_{mode}")
        yield text, table is MASKS, build, rng.choices(range(REGISTERS), k=3)


def tile_turn(seed, registers, mask, src, dst, turn):
    for each in range(REGISTERS):
        fresh = S.vld(src[(turn * REGISTERS + each) * LANES])
        T.buffer_store(registers, S.vadd(S.vmuls(registers[each], 0.125), fresh), [each])
    for step, (_, is_mask, build, (d, a, b)) in enumerate(program(seed)):
        result = build(registers[a], registers[b], mask[0])
        T.buffer_store(mask if is_mask else registers, result, [0 if is_mask else d])
        T.evaluate(S.vsts(dst[seed, (turn * STEPS + step) * LANES], registers[d]))


@T.macro
def tile_function(seed, src, dst, turns):
    with T.SimdVF():
        registers = T.alloc_local((REGISTERS,), "float32x64")
        mask = T.alloc_local((1,), "boolx256")
        mask[0] = pset(32)
        for each in range(REGISTERS):
            registers[each] = S.vdup(0.0, "float32")
        for turn in T.serial(turns):
            tile_turn(seed, registers, mask, src, dst, turn)


def tile_functions(*arguments):
    for seed in range(PROGRAMS):
        tile_function(seed, *arguments)


def tile_kernel():
    @T.prim_func
    def programs(x: T.Tensor((INPUTS,), "float32"), y: T.Tensor((PROGRAMS, ROW), "float32"), turns: T.int32):
        with T.Kernel(1):
            src = T.alloc_shared((INPUTS,), "float32")
            dst = T.alloc_shared((PROGRAMS, ROW), "float32")
            T.copy(x, src)
            tile_functions(src, dst, turns)
            T.copy(dst, y)

    return programs


def cpp_function(seed):
    steps = "".join(
        f"{{ auto &d = r{d}, &a = r{a}, &b = r{b}; {text}; WRITE(d); }}\n" for text, _, _, (d, a, b) in program(seed)
    )
    each = "".join(f"F(r{number}); " for number in range(REGISTERS))
    return f"""
__simd_vf__ inline void program{seed}(__ubuf__ float* src, __ubuf__ float* dst, uint16_t turns)
{{
    RegTensor<float> r0, r1, r2, r3, t;
    RegTensor<half> narrow;
    MaskReg all = CreateMask<float>(), m = all;
    {each.replace("F", "CLEAR")}
    for (uint16_t turn = 0; turn < turns; ++turn) {{
        {each.replace("F", "READ")}\n{steps}
    }}
}}"""


CPP = f"""
#include "kernel_operator.h"
using namespace AscendC::Reg;
using AscendC::CMPMODE;
using M = MaskMergeMode;
constexpr CastTrait DOWN{{RegLayout::ZERO, SatMode::SAT, M::ZEROING, AscendC::RoundMode::CAST_FLOOR}};
#define INTS(r) (RegTensor<int32_t>&)r
#define CLEAR(r) Duplicate(r, 0)
#define READ(r) Muls(r, r, 0.125f, all), LoadAlign<float, PostLiteral::POST_MODE_UPDATE>(t, src, 64), Add(r, r, t, all)
#define WRITE(r) StoreAlign<float, PostLiteral::POST_MODE_UPDATE>(dst, r, 64, all)
{"".join(map(cpp_function, range(PROGRAMS)))}
__global__ __vector__ void programs(__gm__ float* x, __gm__ float* y, int turns)
{{
    __ubuf__ float src[{INPUTS}];
    __ubuf__ float dst[{PROGRAMS}][{ROW}];
    for (int i = 0; i < {INPUTS}; ++i) src[i] = x[i];
    pipe_barrier(PIPE_ALL);
    {"".join(f"program{seed}(src, dst[{seed}], turns); " for seed in range(PROGRAMS))}
    pipe_barrier(PIPE_ALL);
    for (int i = 0; i < {PROGRAMS * ROW}; ++i) y[i] = dst[i / {ROW}][i % {ROW}];
}}
"""
X = np.random.default_rng(18).standard_normal(INPUTS, np.float32)


def run_tile(function):
    y = torch.zeros(PROGRAMS, ROW).npu()
    tilelang.compile(function, target="ascend")(torch.from_numpy(X).npu(), y, TURNS)
    return y.cpu().numpy()


@pytest.fixture(scope="module")
def expected():
    y = run_tile(tile_kernel())
    assert np.isfinite(y).all() and all(len(np.unique(row)) > LANES for row in y)
    return y.view(np.uint32)


def test_the_register_api_gives_tilelangs_bits(compile_cpp, expected):
    y = np.zeros((PROGRAMS, ROW), np.float32)
    compile_cpp(CPP, chip="Ascend950PR_9599").programs[1](X, y, TURNS)
    np.testing.assert_array_equal(y.view(np.uint32), expected)


def test_the_emitted_source_gives_tilelangs_bits(expected, sources):
    y = run_tile(tile_kernel().with_attr("global_symbol", "emitted"))
    np.testing.assert_array_equal(y.view(np.uint32), expected)
    assert sources[0].count("__simd_vf__") == PROGRAMS
