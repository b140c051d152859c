"""z = x + y, a tile at a time through UB, with two buffers per queue so that copies overlap the arithmetic."""

import numpy as np

import asc

BUFFERS = 2


@asc.jit
def add_kernel(x: asc.GlobalAddress, y: asc.GlobalAddress, z: asc.GlobalAddress, tiles: int, tile: asc.ConstExpr[int]):
    x_gm = asc.GlobalTensor()
    y_gm = asc.GlobalTensor()
    z_gm = asc.GlobalTensor()
    x_gm.set_global_buffer(x)
    y_gm.set_global_buffer(y)
    z_gm.set_global_buffer(z)

    pipe = asc.TPipe()
    x_queue = asc.TQue(asc.TPosition.VECIN, BUFFERS)
    y_queue = asc.TQue(asc.TPosition.VECIN, BUFFERS)
    z_queue = asc.TQue(asc.TPosition.VECOUT, BUFFERS)
    pipe.init_buffer(x_queue, BUFFERS, tile * x.dtype.sizeof())
    pipe.init_buffer(y_queue, BUFFERS, tile * y.dtype.sizeof())
    pipe.init_buffer(z_queue, BUFFERS, tile * z.dtype.sizeof())

    for index in range(asc.get_block_idx(), tiles, asc.get_block_num()):
        x_tile = x_queue.alloc_tensor(x.dtype)
        y_tile = y_queue.alloc_tensor(y.dtype)
        asc.data_copy(x_tile, x_gm[index * tile :], tile)
        asc.data_copy(y_tile, y_gm[index * tile :], tile)
        x_queue.enque(x_tile)
        y_queue.enque(y_tile)

        left = x_queue.deque(x.dtype)
        right = y_queue.deque(y.dtype)
        total = z_queue.alloc_tensor(z.dtype)
        asc.add(total, left, right, tile)
        z_queue.enque(total)
        x_queue.free_tensor(left)
        y_queue.free_tensor(right)

        z_tile = z_queue.deque(z.dtype)
        asc.data_copy(z_gm[index * tile :], z_tile, tile)
        z_queue.free_tensor(z_tile)


def add(x, y, z, tile=8192, cores=48):
    """The length must be a multiple of `tile`; swiglu.py shows how to take a ragged tail."""
    tiles, rest = divmod(len(x), tile)
    if rest:
        raise ValueError(f"the length {len(x)} is not a multiple of the tile, {tile}")
    add_kernel[max(1, min(cores, tiles))](x, y, z, tiles, tile)


def main():
    x, y = np.random.default_rng(0).standard_normal((2, 1 << 21), np.float32)
    z = np.empty_like(x)
    add(x, y, z)
    np.testing.assert_array_equal(z, x + y)
    print(f"add: {len(z):,} elements on 48 simulated cores equal NumPy's")


if __name__ == "__main__":
    main()
