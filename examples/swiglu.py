"""SwiGLU in float16: out = silu(gate) * up, where each row of the input is its gate and then its up.

The width need not be a multiple of anything: the last tile of a row is ragged, and `data_copy_pad` moves it.
"""

import numpy as np

import asc

TILE = 4096
BUFFERS = 2
CORES = 48


@asc.jit
def swiglu_kernel(x: asc.GlobalAddress, out: asc.GlobalAddress, rows: int, width: int):
    x_gm = asc.GlobalTensor()
    out_gm = asc.GlobalTensor()
    x_gm.set_global_buffer(x, rows * width * 2)
    out_gm.set_global_buffer(out, rows * width)

    pipe = asc.TPipe()
    inputs = asc.TQue(asc.TPosition.VECIN, BUFFERS)
    outputs = asc.TQue(asc.TPosition.VECOUT, BUFFERS)
    scratch = asc.TBuf(asc.TPosition.VECCALC)
    pipe.init_buffer(inputs, BUFFERS, 2 * TILE * asc.float16.sizeof())
    pipe.init_buffer(outputs, BUFFERS, TILE * asc.float16.sizeof())
    pipe.init_buffer(scratch, 2 * TILE * asc.float32.sizeof())
    floats = scratch.get(asc.float32)

    for row in range(asc.get_block_idx(), rows, asc.get_block_num()):
        for column in range(0, width, TILE):
            count = min(TILE, width - column)
            extent = asc.DataCopyExtParams(1, count * asc.float16.sizeof(), 0, 0, 0)
            no_padding = asc.DataCopyPadExtParams(dtype=asc.float16)
            start = row * width * 2 + column

            halves = inputs.alloc_tensor(asc.float16)
            asc.data_copy_pad(halves, x_gm[start:], extent, no_padding)
            asc.data_copy_pad(halves[TILE:], x_gm[start + width :], extent, no_padding)
            inputs.enque(halves)

            halves = inputs.deque(asc.float16)
            result = outputs.alloc_tensor(asc.float16)
            silu(result, halves, floats, floats[TILE:], count)
            asc.mul(result, result, halves[TILE:], count)
            inputs.free_tensor(halves)
            outputs.enque(result)

            result = outputs.deque(asc.float16)
            asc.data_copy_pad(out_gm[row * width + column :], result, extent)
            outputs.free_tensor(result)


@asc.jit
def silu(dst: asc.LocalTensor, src: asc.LocalTensor, wide: asc.LocalTensor, divisor: asc.LocalTensor, count: int):
    """src / (1 + exp(-src)), in float32."""
    asc.cast(wide, src, asc.RoundMode.CAST_NONE, count)
    asc.muls(divisor, wide, -1.0, count)
    asc.exp(divisor, divisor, count)
    asc.adds(divisor, divisor, 1.0, count)
    asc.div(wide, wide, divisor, count)
    asc.cast(dst, wide, asc.RoundMode.CAST_RINT, count)


def swiglu(x: np.ndarray, out: np.ndarray) -> None:
    rows, width = out.shape
    swiglu_kernel[min(rows, CORES)](x, out, rows, width)


def main() -> None:
    rows, width = 100, 5003
    x = np.random.default_rng(0).standard_normal((rows, 2 * width)).astype(np.float16)
    out = np.empty((rows, width), np.float16)
    swiglu(x, out)

    gate, up = np.split(x.astype(np.float64), 2, axis=1)
    np.testing.assert_allclose(out, gate / (1 + np.exp(-gate)) * up, rtol=2e-3, atol=1e-6)
    print(f"SwiGLU of {rows} x {width} float16 matches NumPy")


if __name__ == "__main__":
    main()
