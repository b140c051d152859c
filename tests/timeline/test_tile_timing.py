"""TileLang kernels under the profiler."""

import pytest
import tilelang
import tilelang.ascend.language as T
import torch

import jumar
from tests.timeline.support import estimate, source_of

jumar.activate()

CYCLES_PER_US = 1650


def copy_twice(length, control):
    @T.prim_func
    def kernel(x: T.Tensor((length,), "float32"), y: T.Tensor((2, length), "float32")):
        with T.Kernel(1):
            tile = T.alloc_shared((length,), "float32")
            for row in range(2):
                T.copy(x, tile, l2_cache_ctrl=control)
                T.copy(tile, y[row, :])

    tilelang.compile(kernel, target="ascend")(torch.ones(length, device="npu"), torch.empty(2, length, device="npu"))


def test_tune_sees_the_cache_control_and_skips_a_buffer_too_large():
    grid = [{"length": 4096, "control": control} for control in ("NOTALLOC_KEEP", "NORMAL_FV")]
    ranking = jumar.tune(copy_twice, [*grid, {"length": 1 << 17, "control": "NORMAL_FV"}], progress=False)
    traffic = {trial.parameters["control"]: trial.launches[0].traffic for trial in ranking}
    assert (traffic["NORMAL_FV"].l2_hit_rate, traffic["NORMAL_FV"].gm_bytes) == (0.5, 3 * 16384)
    assert (traffic["NOTALLOC_KEEP"].l2_hit_rate, traffic["NOTALLOC_KEEP"].gm_bytes) == (0, 4 * 16384)
    assert [each.parameters["length"] for each in ranking.skipped] == [1 << 17]


def test_a_strided_register_store_into_one_bank_group_takes_a_cycle_for_each_block():
    @T.prim_func
    def kernel(y: T.Tensor((16384,), "float32"), stride: T.int32):
        with T.Kernel(1):
            tile = T.alloc_shared((16384,), "float32")
            with T.SimdVF():
                ones = T.simd.vdup(1.0, "float32")
                for row in range(144):
                    T.simd.vsstb(ones, tile[row * 8], stride << 16)
            T.copy(tile, y)

    compiled, y = tilelang.compile(kernel, target="ascend"), torch.empty(16384, device="npu")
    spread = estimate(compiled, y, 145).pipes["V"].busy_us
    # The 950 has eight groups of two banks. The strides reach one bank, both banks of a group, and two groups.
    for stride, cycles in ((144, 8), (8, 8), (4, 4)):
        extra_us = estimate(compiled, y, stride).pipes["V"].busy_us - spread
        assert extra_us * CYCLES_PER_US == pytest.approx(144 * (cycles - 1), rel=0.01)


@pytest.mark.parametrize("kind", ["VST_VLD", "VLD_VST"])
def test_a_barrier_in_a_register_function_costs_a_new_start_at_its_line(kind):
    @T.prim_func
    def kernel(y: T.Tensor((64,), "float32"), barriers: T.int32):
        with T.Kernel(1):
            tile = T.alloc_shared((64,), "float32")
            with T.SimdVF():
                T.simd.vsts(tile[0], T.simd.vdup(1.0, "float32"))
                for _ in range(barriers):
                    T.simd.mem_bar(kind)
            T.copy(tile, y)

    compiled, y = tilelang.compile(kernel, target="ascend"), torch.empty(64, device="npu")
    without, with_100 = (estimate(compiled, y, barriers) for barriers in (0, 100))
    extra_us = with_100.pipes["V"].busy_us - without.pipes["V"].busy_us
    assert extra_us * CYCLES_PER_US == pytest.approx(100 * 30, rel=0.01)
    assert "mem_bar" in source_of(with_100.lines[0])
    assert with_100.lines[0].busy_us == pytest.approx(extra_us, rel=0.02)


def test_threads_that_reach_global_memory_count_as_traffic():
    @T.prim_func
    def kernel(x: T.Tensor((8192,), "float32"), y: T.Tensor((8192,), "float32")):
        with T.Kernel(2) as core, T.SimtVF(threads=256):
            for index in T.Parallel(4096):
                y[core * 4096 + index] = x[core * 4096 + index] * 2

    x = torch.ones(8192, device="npu")
    launch = estimate(tilelang.compile(kernel, target="ascend"), x, torch.empty_like(x))
    assert (launch.bound, launch.traffic.read_bytes, launch.traffic.written_bytes) == ("V", 32768, 32768)


def test_the_accesses_that_only_the_sanitizer_is_told_of_change_no_estimate():
    @T.prim_func
    def kernel(y: T.Tensor((4, 16384), "float32")):
        with T.Kernel(4) as core:
            tile = T.alloc_shared((16384,), "float32")
            with T.SimdVF():
                ones = T.simd.vdup(1.0, "float32")
                for row in range(256):
                    T.simd.vsts(tile[row * 64], ones)
                for row in range(144):
                    T.simd.vsstb(ones, tile[row * 8], 144 << 16)
            T.copy(tile, y[core, :])

    compiled, y = tilelang.compile(kernel, target="ascend"), torch.empty(4, 16384, device="npu")
    with jumar.check():
        told_of_all = estimate(compiled, y)
    assert estimate(compiled, y) == told_of_all


@pytest.mark.parametrize("has_threads", [False, True])
def test_a_vector_functions_time_goes_to_its_lines(has_threads):
    @T.prim_func
    def kernel(x: T.Tensor((4096,), "float32")):
        with T.Kernel(2):
            values = T.alloc_shared((4096,), "float32")
            results = T.alloc_shared((4096,), "float32")
            T.copy(x, values)
            if has_threads:
                with T.SimtVF(threads=128):
                    for i in T.Parallel(4096):
                        results[i] = values[i] + 1.0  # cheap
                    for i in T.Parallel(4096):
                        cheap = results[i]
                        results[i] = ((cheap * cheap + 2.0) * cheap + 3.0) * cheap / (cheap + 4.0)  # costly
            else:
                with T.SimdVF():
                    lanes = T.simd.pset(32)
                    for part in range(64):
                        cheap = T.simd.vld(values[part * 64])
                        ratio = T.simd.vdiv(cheap, T.simd.vexp(cheap, lanes), lanes)  # costly
                        T.simd.vsts(results[part * 64], ratio, lanes)

    launch = estimate(tilelang.compile(kernel, target="ascend"), torch.ones(4096, device="npu"))
    lines = [line for line in launch.lines if line.pipe == "V" and line.busy_us]
    assert "costly" in source_of(lines[0]) and any("cheap" in source_of(line) for line in lines[1:])
    assert sum(line.busy_us for line in lines) == pytest.approx(launch.pipes["V"].busy_us)
    assert "costly" in source_of(next(step for step in launch.critical_path if step.pipe == "V"))
    assert {name for buffer in launch.buffers for name in buffer.names} >= {"values", "results"}
