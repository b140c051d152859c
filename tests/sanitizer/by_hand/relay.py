"""The vector cores fill a box in global memory, round after round, and the cube core loads it."""

import numpy as np

import asc
from asc.runtime import config


@asc.jit(kernel_type=config.KernelType.MIX_AIC_1_2)
def relay(address, rounds: int):
    box = asc.GlobalTensor()
    box.set_global_buffer(address)
    if asc.ascend_is_aic():
        staged = asc.LocalTensor(asc.float16, asc.TPosition.A1, 0, 512)
        for _ in range(rounds):
            asc.cross_core_wait_flag(3)
            asc.data_copy(staged, box, 512)
            asc.pipe_barrier(asc.PipeID.PIPE_MTE2)
            asc.cross_core_set_flag(4, 2, asc.PipeID.PIPE_MTE2)
    if asc.ascend_is_aiv():
        ones = asc.LocalTensor(asc.float16, asc.TPosition.VECOUT, 0, 256)
        asc.duplicate(ones, 1.0, 256)
        asc.set_flag(asc.HardEvent.V_MTE3, 0)
        asc.wait_flag(asc.HardEvent.V_MTE3, 0)
        for _ in range(rounds):
            asc.data_copy(box[asc.get_sub_block_idx() * 256 :], ones, 256)
            asc.cross_core_set_flag(3, 2, asc.PipeID.PIPE_MTE3)
            asc.cross_core_wait_flag(4)


def main():
    relay[1](np.zeros(512, np.float16), 3)
