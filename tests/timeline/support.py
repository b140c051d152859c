"""Kernels that the timeline's tests share."""

import linecache

import numpy as np

import asc
import jumar
from benchmarks.calibration import kernels
from benchmarks.calibration.kernels import tensor_at

VECIN = asc.TPosition.VECIN
Event = asc.HardEvent


def estimate(function, *args, **options):
    with jumar.profile() as profile:
        function(*args, **options)
    [launch] = profile.launches
    return launch


def on_cores(launch):
    return launch.time_us - launch.overhead_us


def source_of(place):
    return linecache.getline(place.file, place.line)


def add(tile=8192, buffers=2, tiles=16, cores=1):
    """The sum of two ramps, and what it should be."""
    x = (np.arange(cores * tiles * tile) % 512).astype(np.float16)
    y, z, slot = x[::-1].copy(), np.zeros_like(x), 2 * tile
    kernels.add[cores](x, y, z, tiles * tile, tiles * tile, tile, buffers, slot, 2 * slot, 3 * slot, 3 * slot, False)
    return z, x + y


@asc.jit
def adds_kernel(count: int, dst_at: int, left_at: int, right_at: int, block_stride: int, repeat_stride: int):
    dst = asc.LocalTensor(asc.float32, VECIN, dst_at, 4096)
    left = asc.LocalTensor(asc.float32, VECIN, left_at, 4096)
    right = asc.LocalTensor(asc.float32, VECIN, right_at, 4096)
    for _ in range(count):
        asc.add(dst, left, right, 64, 64, asc.BinaryRepeatParams(1, block_stride, 1, 8, repeat_stride, 8))


def adds(count=1000, places=(0x20000, 0, 0x10100), strides=(1, 8), blocks=1):
    adds_kernel[blocks](count, *places, *strides)


@asc.jit
def program_kernel(x: asc.GlobalAddress, steps: asc.GlobalAddress, count: int):
    """Each step is a copy in, an exp or a copy out, and may be followed by a barrier."""
    x_gm, program = tensor_at(x + asc.get_block_idx() * 8192), tensor_at(steps)
    tile = asc.LocalTensor(asc.float32, VECIN, 0, 8192)
    for index in range(count):
        kind, length = program.get_value(3 * index), program.get_value(3 * index + 1) * 64
        if kind == 0:
            asc.data_copy(tile, x_gm, length)
        elif kind == 1:
            asc.exp(tile, tile, length)
        else:
            asc.data_copy(x_gm, tile, length)
        if program.get_value(3 * index + 2) == 1:
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)


def run_program(steps, blocks=1):
    program_kernel[blocks](np.zeros(blocks * 8192, np.float32), np.array(steps, np.int32), len(steps))
