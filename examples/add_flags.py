"""z = x + y with flags in place of queues. Two sets of buffers take turns, and each has a flag id of its own."""

import numpy as np

import asc

UB = asc.TPosition.VECCALC


@asc.jit
def add_kernel(x: asc.GlobalAddress, y: asc.GlobalAddress, z: asc.GlobalAddress, tiles: int, tile: int):
    x_gm, y_gm, z_gm = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    first = asc.get_block_idx() * tiles * tile
    x_gm.set_global_buffer(x + first)
    y_gm.set_global_buffer(y + first)
    z_gm.set_global_buffer(z + first)

    # All buffers start free.
    for side in range(2):
        asc.set_flag(asc.HardEvent.V_MTE2, side)
        asc.set_flag(asc.HardEvent.MTE3_V, side)
    for index in range(tiles):
        side, nbytes = index % 2, tile * x.dtype.sizeof()
        left = asc.LocalTensor(x.dtype, UB, side * nbytes, tile)
        right = asc.LocalTensor(x.dtype, UB, (2 + side) * nbytes, tile)
        total = asc.LocalTensor(x.dtype, UB, (4 + side) * nbytes, tile)
        asc.wait_flag(asc.HardEvent.V_MTE2, side)
        asc.data_copy(left, x_gm[index * tile :], tile)
        asc.data_copy(right, y_gm[index * tile :], tile)
        asc.set_flag(asc.HardEvent.MTE2_V, side)
        asc.wait_flag(asc.HardEvent.MTE2_V, side)
        asc.wait_flag(asc.HardEvent.MTE3_V, side)
        asc.add(total, left, right, tile)
        asc.set_flag(asc.HardEvent.V_MTE2, side)
        asc.set_flag(asc.HardEvent.V_MTE3, side)
        asc.wait_flag(asc.HardEvent.V_MTE3, side)
        asc.data_copy(z_gm[index * tile :], total, tile)
        asc.set_flag(asc.HardEvent.MTE3_V, side)
    # No flag may stay set when the kernel ends.
    for side in range(2):
        asc.wait_flag(asc.HardEvent.V_MTE2, side)
        asc.wait_flag(asc.HardEvent.MTE3_V, side)


def main():
    x, y = np.random.default_rng(0).standard_normal((2, 4 * 5 * 1024), np.float32)
    z = np.empty_like(x)
    add_kernel[4](x, y, z, 5, 1024)
    np.testing.assert_array_equal(z, x + y)
    print(f"add_flags: {len(z):,} elements equal NumPy's")


if __name__ == "__main__":
    main()
