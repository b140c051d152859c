"""Row softmax with the library call, double buffered over all the vector cores. It needs only NumPy."""

import numpy as np

import asc
from asc.lib import host

TILE_BYTES = 32 * 1024


@asc.jit
def softmax_kernel(
    x: asc.GlobalAddress, y: asc.GlobalAddress, rows: int, tiling: asc.adv.SoftmaxTiling, scratch_bytes: int
):
    tile_rows, width = tiling.src_m, tiling.src_k
    x_gm, y_gm = asc.GlobalTensor(), asc.GlobalTensor()
    x_gm.set_global_buffer(x)
    y_gm.set_global_buffer(y)

    pipe = asc.TPipe()
    inputs, outputs = asc.TQue(asc.TPosition.VECIN, 2), asc.TQue(asc.TPosition.VECOUT, 2)
    sums, maxima = asc.TBuf(asc.TPosition.VECCALC), asc.TBuf(asc.TPosition.VECCALC)
    scratch = asc.TBuf(asc.TPosition.VECCALC)
    pipe.init_buffer(inputs, 2, tile_rows * width * x.dtype.sizeof())
    pipe.init_buffer(outputs, 2, tile_rows * width * x.dtype.sizeof())
    pipe.init_buffer(sums, tile_rows * 32)
    pipe.init_buffer(maxima, tile_rows * 32)
    pipe.init_buffer(scratch, scratch_bytes)

    for first in range(asc.get_block_idx() * tile_rows, rows, asc.get_block_num() * tile_rows):
        count = min(tile_rows, rows - first)
        tile = inputs.alloc_tensor(x.dtype)
        asc.data_copy(tile, x_gm[first * width :], count * width)
        inputs.enque(tile)

        tile, result = inputs.deque(x.dtype), outputs.alloc_tensor(x.dtype)
        # The library reads the shape from its source. The last tile has fewer rows than the tiling.
        tile.set_shape_info(asc.ShapeInfo([tile_rows, width], [count, width]))
        asc.adv.softmax(result, sums.get(x.dtype), maxima.get(x.dtype), tile, tiling, scratch.get(asc.uint8))
        inputs.free_tensor(tile)
        outputs.enque(result)

        result = outputs.deque(x.dtype)
        asc.data_copy(y_gm[first * width :], result, count * width)
        outputs.free_tensor(result)


def softmax(x: np.ndarray, out: np.ndarray) -> None:
    """For float16 or float32 rows whose bytes are a multiple of 32, and at most `TILE_BYTES`."""
    rows, width = x.shape
    tile = (min(TILE_BYTES // (width * x.itemsize), 64), width)
    scratch_bytes = max(host.get_softmax_min_tmp_size(tile, x.itemsize), TILE_BYTES)
    tiling = host.softmax_tiling_func(tile, x.itemsize, scratch_bytes)
    softmax_kernel[host.get_ascendc_platform().get_core_num_aiv()](x, out, rows, tiling, scratch_bytes)


def main() -> None:
    x = np.random.default_rng(0).standard_normal((1001, 768), np.float32)
    y = np.empty_like(x)
    softmax(x, y)
    grown = np.exp(x - x.max(axis=1, keepdims=True))
    np.testing.assert_allclose(y, grown / grown.sum(axis=1, keepdims=True), rtol=1e-5)
    print(f"softmax of {x.shape[0]} rows of {x.shape[1]} matches NumPy")


if __name__ == "__main__":
    main()
