"""A convolution as a matrix product. One repeated img2col load unfolds a whole tile of windows."""

import numpy as np

import asc
from asc.runtime import config

C0 = 16
"""The float16 channels in a 32-byte block, which is also the side of a fractal."""
L0_BUFFER_BYTES = 32 * 1024
L0C_BYTES = 128 * 1024


@asc.jit
def conv2d_kernel(
    x: asc.GlobalAddress,
    w: asc.GlobalAddress,
    y: asc.GlobalAddress,
    planes: int,
    height: int,
    width: int,
    filters: int,
    size: int,
    stride: int,
    pad: int,
    windows: int,
    tile_rows: int,
):
    """One block for each image. `x` is NC1HWC0, `w` has a row for each filter, and `y` a row for each window."""
    depth, image_elements = size * size * C0, planes * height * width * C0
    padded_filters = (filters + C0 - 1) // C0 * C0
    x_gm, w_gm, y_gm = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    x_gm.set_global_buffer(x + asc.get_block_idx() * image_elements, image_elements)
    w_gm.set_global_buffer(w, filters * planes * depth)
    y_gm.set_global_buffer(y + asc.get_block_idx() * windows * filters, windows * filters)

    pipe = asc.TPipe()
    a1, a2 = asc.TQue(asc.TPosition.A1, 1), asc.TQue(asc.TPosition.A2, 1)
    b1, b2 = asc.TQue(asc.TPosition.B1, 1), asc.TQue(asc.TPosition.B2, 1)
    results = asc.TQue(asc.TPosition.CO1, 1)
    pipe.init_buffer(a1, 1, image_elements * 2)
    pipe.init_buffer(b1, 1, padded_filters * planes * depth * 2)
    pipe.init_buffer(a2, 2, tile_rows * depth * 2)
    pipe.init_buffer(b2, 2, padded_filters * depth * 2)
    pipe.init_buffer(results, 1, tile_rows * padded_filters * 4)

    image, weights = a1.alloc_tensor(asc.float16), b1.alloc_tensor(asc.float16)
    asc.data_copy(image, x_gm, image_elements)
    asc.data_copy(weights, w_gm, asc.Nd2NzParams(1, filters, planes * depth, 0, planes * depth, padded_filters, 1, 0))
    a1.enque(image)
    b1.enque(weights)
    image, weights = a1.deque(asc.float16), b1.deque(asc.float16)

    unfold = asc.LoadData3DParamsV2(
        pad_list=(pad, pad, pad, pad),
        l1_h=height,
        l1_w=width,
        channel_size=planes * C0,
        k_extension=depth,
        m_extension=C0,
        stride_w=stride,
        stride_h=stride,
        filter_w=size,
        filter_h=size,
    )
    for top in range(0, windows, tile_rows):
        rows = min(windows - top, tile_rows)
        groups = (rows + C0 - 1) // C0
        # Each load describes 16 windows. With the repeat it moves the whole tile, in place of a loop of loads.
        asc.set_load_data_repeat(asc.LoadDataRepeatParam(repeat_time=groups, repeat_stride=1, repeat_mode=0))
        total = results.alloc_tensor(asc.float32)
        for plane in range(planes):
            left, right = a2.alloc_tensor(asc.float16), b2.alloc_tensor(asc.float16)
            unfold.m_start_pt, unfold.k_start_pt = top, plane * depth
            asc.load_data(left, image, unfold)
            count = padded_filters * depth // (C0 * C0)
            asc.load_data(right, weights, asc.LoadData2DParams(plane * count, count, src_stride=1))
            a2.enque(left)
            b2.enque(right)
            left, right = a2.deque(asc.float16), b2.deque(asc.float16)
            asc.mmad(total, left, right, asc.MmadParams(groups * C0, filters, depth, cmatrix_init_val=plane == 0))
            asc.pipe_barrier(asc.PipeID.PIPE_M)
            a2.free_tensor(left)
            b2.free_tensor(right)
        results.enque(total)
        total = results.deque(asc.float32)
        asc.fixpipe(y_gm[top * filters :], total, asc.FixpipeParamsV220(filters, rows, groups * C0, filters))
        results.free_tensor(total)
    a1.free_tensor(image)
    b1.free_tensor(weights)


def in_planes(array: np.ndarray) -> np.ndarray:
    """NCHW as NC1HWC0, with zeros for the channels that the last plane lacks."""
    count, channels, height, width = array.shape
    padded = np.pad(array, ((0, 0), (0, -channels % C0), (0, 0), (0, 0)))
    return np.ascontiguousarray(padded.reshape(count, -1, C0, height, width).transpose(0, 1, 3, 4, 2))


def conv2d_planes(x: np.ndarray, w: np.ndarray, stride: int = 1, pad: int = 0) -> np.ndarray:
    """Convolve float16 NC1HWC0 images with square filters of the same layout, into NHWC float32.

    An image and the filters must fit in L1 together, and one plane of the filters in half of L0B.
    """
    (images, planes, height, width, _), (filters, _, size, _, _) = x.shape, w.shape
    out_height, out_width = ((side + 2 * pad - size) // stride + 1 for side in (height, width))
    y = np.empty((images, out_height, out_width, filters), np.float32)
    tile_rows = min(L0_BUFFER_BYTES // (size * size * C0 * 2), L0C_BYTES // ((filters + C0) * 4)) // C0 * C0
    conv2d_kernel[images](x, w, y, planes, height, width, filters, size, stride, pad, out_height * out_width, tile_rows)
    return y


def conv2d(x: np.ndarray, w: np.ndarray, stride: int = 1, pad: int = 0) -> np.ndarray:
    """The same for NCHW, in and out."""
    return conv2d_planes(in_planes(x), in_planes(w), stride, pad).transpose(0, 3, 1, 2)


def main():
    # The kernel lays out L0A as Atlas A2 wants it; the 950 orders its fractals differently.
    config.set_platform(config.Backend.Model, config.Platform.Ascend910B1)
    rng = np.random.default_rng(0)
    x, w = (rng.standard_normal(shape).astype(np.float16) for shape in ((2, 24, 30, 28), (40, 24, 3, 3)))
    padded = np.pad(x.astype(np.float32), ((0, 0), (0, 0), (1, 1), (1, 1)))
    patches = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), axis=(2, 3))
    np.testing.assert_allclose(conv2d(x, w, pad=1), np.einsum("nchwij,fcij->nfhw", patches, w), atol=1e-3)
    print("conv2d: 2 images of 24 x 30 x 28 with 40 filters of 3 x 3 match NumPy")


if __name__ == "__main__":
    main()
