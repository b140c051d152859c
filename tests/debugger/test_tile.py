"""The debugger and `check --numerics` on TileLang kernels."""

import numpy as np
import pytest
import tilelang
import tilelang.ascend.language as T
import torch

import jumar
from tests.debugger.support import at, word_at

jumar.activate()


@pytest.fixture(scope="module")
def kernel():
    @T.prim_func
    def squash(x: T.Tensor((8, 2, 64), "float32"), y: T.Tensor((8, 2, 64), "float32"), kept: T.int32):
        with T.Kernel(2) as core:
            rows = T.alloc_shared((2, 64), "float32")
            grown = T.alloc_shared((2, 64), "float32")
            out = T.alloc_shared((2, 64), "float32")
            for turn in T.Pipelined(4, num_stages=2):
                item = core * 4 + turn
                T.copy(x[item, :, :], rows)
                with T.SimdVF():
                    first = T.simd.pset(32, "PAT_VL32")
                    every = T.simd.pset(32)
                    for row in range(2):
                        loaded = T.simd.vld(rows[row, 0])
                        raised = T.simd.vexp(loaded, first)  # @exp
                        T.simd.vsts(grown[row, 0], raised, every)  # @registers
                    for row in range(2):
                        last = row + 1
                        T.simd.vsts(out[last - 1, 0], T.simd.vld(rows[row, 0]), every)
                with T.SimtVF(threads=64):
                    me = T.get_thread_binding()
                    for row in range(2):
                        out[row, me] = 0.0
                        if me < kept:
                            out[row, me] = grown[row, me] / rows[row, me]  # @threads
                T.copy(out, y[item, :, :])  # @store

    compiled = tilelang.compile(squash)

    def run(x, y, kept):
        compiled(x.npu(), out := y.npu(), kept)
        y.copy_(out)

    return run


def inputs():
    return torch.linspace(1, 2, 8 * 128).reshape(8, 2, 64), torch.zeros(8, 2, 64)


def test_buffers_registers_masks_and_threads_have_the_users_names(kernel):
    x, y = inputs()
    with (
        jumar.capture(at(__file__, "registers"), cores=["aiv1"]) as registers,
        jumar.capture(at(__file__, "threads"), cores=["aiv1"]) as threads,
        jumar.capture(at(__file__, "store")) as stores,
        jumar.check() as report,
    ):
        kernel(x, y, 40)
    assert not report.findings
    assert [(each.values["core"], each.values["turn"], each.values["item"]) for each in stores] == [
        (core, turn, core * 4 + turn) for core in range(2) for turn in range(4)
    ]
    for item, stop in enumerate(stores):
        assert np.array_equal(stop.values["rows"], x[item]) and np.array_equal(stop.values["out"], y[item])
    values = registers[3].values
    assert (values["item"], values["row"], values["first"][::4].tolist()) == (5, 1, [True] * 32 + [False] * 32)
    np.testing.assert_allclose(values["raised"][:32], x[5, 1, :32].exp(), rtol=1e-6)
    assert registers[1].values["grown"].count(axis=1).tolist() == [64, 0]
    warps = sorted(stop.values["me"].compressed().tolist() for stop in threads[:4])
    assert warps == [[*range(32)]] * 2 + [[*range(32, 40)]] * 2


@pytest.mark.parametrize(
    ("lane", "value", "kept", "expected"),
    [
        (7, 100, 64, [("exp", "vexp gives inf in float32 from src = 100, in lane 7")]),
        (7, 100, 7, []),
        (35, 100, 64, []),
        (7, 0, 64, [("threads", "a division gives inf in float32 from 1 and 0, in thread 7 of its warp")]),
    ],
)
def test_bad_values_are_followed_through_registers_and_threads(kernel, lane, value, kept, expected):
    x, y = inputs()
    x[6, 1, lane] = value
    with jumar.check(numerics=True) as report:
        kernel(x, y, kept)
    assert bool(expected) != bool(y.isfinite().all())
    assert [(word_at(each), each.message) for each in report.findings] == expected
    assert all(each.core == "aiv1" and f"element {13 * 64 + lane} of 'y'" in str(each) for each in report.findings)


def test_print_shows_scalars_and_lanes_in_a_register_function(capsys):
    @T.prim_func
    def talk(x: T.Tensor((64,), "float32")):
        with T.Kernel(1):
            tile = T.alloc_shared((64,), "float32")
            T.copy(x, tile)
            with T.SimdVF():
                for turn in range(2):
                    T.print(turn, msg="turn")
                T.print(T.simd.vld(tile[0]), msg="register")

    tilelang.compile(talk)(torch.arange(64.0).npu())
    lines = [line for line in capsys.readouterr().out.splitlines() if line.startswith("msg=")]
    assert lines[:2] == [f"msg='turn' BlockIdx=0: dtype=int value={turn}" for turn in range(2)]
    assert lines[2:] == [f"msg='register' BlockIdx=0: lane={n}, dtype=float32 value={n:f}" for n in range(64)]


def test_atomic_adds_of_threads_have_no_order():
    @T.prim_func
    def total(x: T.Tensor((64,), "float32"), y: T.Tensor((1,), "float32")):
        with T.Kernel(1):
            with T.SimtVF(threads=64):
                T.atomic_add(y[0], x[T.get_thread_binding()])  # @atomic

    with jumar.check(numerics=True) as report:
        tilelang.compile(total)(torch.ones(64).npu(), y := torch.zeros(1).npu())
    assert y.item() == 64 and [(each.kind, word_at(each)) for each in report.findings] == [("numeric", "atomic")]


def test_the_bytes_of_a_cast_to_four_bits_are_not_saturated_integers():
    @T.prim_func
    def narrow(x: T.Tensor((128,), "bfloat16"), y: T.Tensor((256,), "uint8")):
        with T.Kernel(1):
            given, codes = T.alloc_shared((128,), "bfloat16"), T.alloc_shared((256,), "uint8")
            T.copy(x, given)
            with T.SimdVF():
                nibbles = T.simd.vcvt(T.simd.vld(given[0]), "float4_e2m1fn")
                T.simd.vsts(codes[0], T.reinterpret(nibbles, "uint8x256"))
            T.copy(codes, y)

    x, y = torch.full((128,), -4.0, dtype=torch.bfloat16).npu(), torch.zeros(256, dtype=torch.uint8).npu()
    with jumar.check(numerics=True) as report:
        tilelang.compile(narrow)(x, y)
    assert y[0].item() == 0xEE and report.findings == []
