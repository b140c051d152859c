"""A cross-core counter holds 15, however the cores happened to run here."""

import pytest
import tilelang
import tilelang.ascend.language as T
import torch

import asc
from asc.runtime.config import KernelType
from tests.sanitizer.support import Pipe, assert_found, assert_silent, ones

CHIPS = ["Ascend910B1", "Ascend910_9362", "Ascend950PR"]


@asc.jit(kernel_type=KernelType.MIX_AIC_1_2)
def produce(y, depth, cube_sends: asc.ConstExpr):
    for step in range(3 * depth):
        if asc.ascend_is_aic() == cube_sends:
            asc.cross_core_set_flag(0, 2, Pipe.PIPE_MTE2)
            if step % depth == depth - 1:
                asc.cross_core_wait_flag(1, 2, Pipe.PIPE_S)
        else:
            asc.cross_core_wait_flag(0, 2, Pipe.PIPE_S)
            if step % depth == depth - 1:
                asc.cross_core_set_flag(1, 2, Pipe.PIPE_MTE2)


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize("cube_sends", [True, False])
def test_between_cube_and_vector_cores(use_chip, chip, cube_sends):
    use_chip(chip)
    assert_silent(lambda: produce[2](ones(), 15, cube_sends))
    finding = assert_found(lambda: produce[2](ones(), 16, cube_sends), "flag", "set_flag(0")
    assert finding.severity == "error" and "flag 0 of mode 2" in finding.message


@asc.jit(kernel_type=KernelType.MIX_AIC_1_2)
def meet(y, mode: asc.ConstExpr, waits_on: asc.ConstExpr):
    if asc.ascend_is_aiv():
        for _ in range(40):
            asc.cross_core_set_flag(3, mode, Pipe.PIPE_MTE3)
            asc.cross_core_wait_flag(3, mode, waits_on)


@pytest.mark.parametrize("mode", [0, 1])
def test_a_meeting_whose_wait_does_not_hold_back_the_next_set(use_chip, mode):
    assert_silent(lambda: meet[3](ones(), mode, Pipe.PIPE_MTE2))
    use_chip("Ascend950PR")
    assert_silent(lambda: meet[3](ones(), mode, Pipe.PIPE_MTE3))
    assert_found(lambda: meet[3](ones(), mode, Pipe.PIPE_MTE2), "flag", "set_flag(3")


@tilelang.jit(pass_configs={"tl.enable_auto_schedule": False})
def one_to_one():
    @T.prim_func
    def main(data: T.Tensor((2,), "int32"), depth: T.int32):
        with T.Kernel(1):
            with T.Cube():
                data[0] = 1
                for _ in T.serial(3):
                    for _ in T.serial(depth):
                        T.ascend_cross_core_set_flag(4, "PIPE_FIX", 16)
                    T.ascend_cross_core_wait_flag(4, "PIPE_FIX", 17)
            with T.Vector() as half:
                if half == 1:
                    for _ in T.serial(3):
                        for _ in T.serial(depth):
                            T.ascend_cross_core_wait_flag(4, "PIPE_V", 0)
                        T.ascend_cross_core_set_flag(4, "PIPE_V", 1)

    return main


def test_mode_4_in_tilelang(use_chip):
    use_chip("Ascend950PR")
    data = torch.zeros(2, dtype=torch.int32, device="npu")
    assert_silent(lambda: one_to_one()(data, 15))
    assert_found(lambda: one_to_one()(data, 16), "flag", 'set_flag(4, "PIPE_FIX"')


@tilelang.jit
def many_tiles(count):
    @T.prim_func
    def main(x: T.Tensor((64, 64), "bfloat16"), y: T.Tensor((count * 64, 64), "float32")):
        with T.Kernel(1):
            part, product = T.alloc_l1((64, 64), "bfloat16"), T.alloc_l0c((64, 64), "float32")
            half = T.alloc_shared((32, 64), "float32")
            for tile in T.Pipelined(count, num_stages=2):
                T.copy(x, part)
                T.gemm(part, part, product, transpose_B=True, clear_accum=True)
                T.dual_copy(product, half)
                T.dual_copy(half, y[tile * 64 : tile * 64 + 64, :])

    return main


def test_the_flags_that_tilelang_schedules_are_acknowledged(use_chip):
    use_chip("Ascend950PR")
    x, y = torch.ones(64, 64, dtype=torch.bfloat16, device="npu"), torch.empty(40 * 64, 64, device="npu")
    assert_silent(lambda: many_tiles(40)(x, y))
    assert (y == 64).all()
