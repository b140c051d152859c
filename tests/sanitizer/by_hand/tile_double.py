"""A TileLang kernel that schedules itself."""

import tilelang
import tilelang.ascend.language as T
import torch


@tilelang.jit(pass_configs={"tl.enable_auto_schedule": False})
def doubler():
    @T.prim_func
    def double(x: T.Tensor((3, 64), "float32")):
        with T.Kernel(1):
            row = T.alloc_shared((64,), "float32")
            T.ascend_set_flag("MTE3_MTE2", 0)
            for index in T.serial(3):
                T.ascend_wait_flag("MTE3_MTE2", 0)
                T.copy(x[index, :], row)
                T.ascend_set_flag("MTE2_V", 0)
                T.ascend_wait_flag("MTE2_V", 0)
                with T.SimdVF():
                    lanes = T.simd.pset(32)
                    values = T.simd.vld(row[0])
                    T.simd.vsts(row[0], T.simd.vadd(values, values, lanes), lanes)
                T.ascend_set_flag("V_MTE3", 0)
                T.ascend_wait_flag("V_MTE3", 0)
                T.copy(row, x[index, :])
                T.ascend_set_flag("MTE3_MTE2", 0)
            T.ascend_wait_flag("MTE3_MTE2", 0)

    return double


def main():
    doubler()(torch.ones(3, 64, device="npu"))
