import numpy as np
import pytest

import asc
import jumar
from tests.cube.rig import P, gm, local, settle

F = asc.AippInputFormat
RNG = np.random.default_rng(0)


@asc.jit
def load(y, count, left, pad):
    """The 4 x 6 crop at row 2 of an image that is 10 wide."""
    l1 = local(y.dtype, P.A1)
    asc.load_image_to_local(l1, asc.LoadImageToLocalParams(6, 4, left, 2, 10, pad, pad, pad, pad))
    settle()
    asc.data_copy(gm(y), l1, count)


@asc.jit
def swapped_in_ub(x, y):
    means = asc.AippDataTypeConvParams(10, 110, 250)
    swap, channels = asc.AippSwapParams(is_swap_rb=True), asc.AippChannelPaddingParams(1, 7)
    config = asc.AippParams(y.dtype, swap_params=swap, dtc_params=means, c_padding_params=channels)
    asc.set_aipp_functions(gm(x), F.RGB888_U8, config)
    tile = local(y.dtype, P.VECIN)
    asc.duplicate(tile, 5, 64)
    settle()
    asc.load_image_to_local(tile, asc.LoadImageToLocalParams(4, 3, 0, 0, 4, 0, 0, 0, 0))
    settle()
    asc.data_copy(gm(y), tile, 64)


@asc.jit
def rgb_kernel(x, y, count, left, pad, mode, swap, form: asc.ConstExpr):
    config = asc.AippParams(
        y.dtype,
        asc.AippPaddingParams(mode, 1, 2, 3),
        asc.AippSwapParams(is_swap_rb=swap, is_swap_ax=True),
        dtc_params=asc.AippDataTypeConvParams(100, 110, 120, dtc_min_ch0=0.5, dtc_var_ch1=0.25),
        c_padding_params=asc.AippChannelPaddingParams(1, 7),
    )
    asc.set_aipp_functions(gm(x), form, config)
    load(y, count, left, pad)


def preprocessed(image, shape, dtype=np.float16, left=2, pad=0, mode=0, swap=0):
    y = np.zeros((*shape, 4), dtype)
    rgb_kernel[1](image, y, y.size, left, pad, mode, swap, F.RGB888_U8 if image.shape[2] == 3 else F.XRGB8888_U8)
    assert (y[..., 3] == 7).all()
    return y[..., :3]


def normalised(pixels):
    return (pixels.astype(np.float32) - [100.5, 110, 120]) * [1, 0.25, 1]


@pytest.mark.parametrize("channels", [3, 4])
def test_a_crop_is_swapped_and_normalised(channels):
    image = RNG.integers(0, 256, (8, 10, channels), np.uint8)
    np.testing.assert_array_equal(preprocessed(image, (4, 6), swap=1), normalised(image[2:6, 2:8, :-4:-1]))


def test_int8_saturates():
    image = RNG.integers(0, 256, (8, 10, 3), np.uint8)
    expected = (image[2:6, 2:8].astype(int) - [100, 110, 120]).clip(-128, 127)
    np.testing.assert_array_equal(preprocessed(image, (4, 6), np.int8), expected)


def test_the_950s_software_subtracts_before_it_swaps_wraps_and_drops_a_partial_block(use_chip):
    use_chip("Ascend950PR")
    image, y = RNG.integers(0, 256, (3, 4, 3), np.uint8), np.zeros((4, 4, 4), np.int8)
    swapped_in_ub[1](image, y)
    np.testing.assert_array_equal(y[:2, :, :3], (image - np.uint8([10, 110, 250])).view(np.int8)[:2, :, ::-1])
    assert (y[2:] == 5).all()


def test_the_four_kinds_of_padding():
    image = RNG.integers(0, 256, (8, 10, 3), np.uint8)
    crop = normalised(image[2:6, 2:8])
    sides = np.tile([1, 2, 3], (4, 2, 1))
    np.testing.assert_array_equal(preprocessed(image, (4, 10), pad=2), np.hstack([sides, crop, sides]))
    for mode, name in ((1, "edge"), (3, "symmetric")):
        expected = np.pad(crop, ((2, 2), (2, 2), (0, 0)), name)
        np.testing.assert_array_equal(preprocessed(image, (8, 10), pad=2, mode=mode), expected)
    blocks = crop[[0, 1, 0, 1, 2, 3, 2, 3]][:, [0, 1, *range(6), 4, 5]]
    np.testing.assert_array_equal(preprocessed(image, (8, 10), pad=2, mode=2), blocks)


def test_an_odd_start_is_refused():
    with pytest.raises(jumar.KernelError, match="horiz_start_pos is 3, but must be even"):
        preprocessed(np.zeros((8, 10, 3), np.uint8), (4, 6), left=3)


@asc.jit
def yuv_kernel(luma, chroma, y):
    matrix = asc.AippColorSpaceConvParams(True, 298, 0, 409, 298, -100, -208, 298, 516, 0, 16, 128, 128)
    asc.set_aipp_functions(gm(luma), gm(chroma), F.YUV420SP_U8, asc.AippParams(asc.float16, csc_params=matrix))
    load(y, 4 * 6 * 16, 2, 0)


def test_yuv_becomes_rgb_by_the_bt601_matrix():
    luma, chroma = RNG.integers(16, 236, (8, 10), np.uint8), RNG.integers(16, 241, (4, 5, 2), np.uint8)
    y = np.zeros((4, 6, 16), np.float16)
    yuv_kernel[1](luma, chroma, y)
    yuv = np.dstack([luma, chroma.repeat(2, 0).repeat(2, 1)])[2:6, 2:8].astype(float) - [16, 128, 128]
    expected = (yuv @ np.array([[1.164, 0, 1.596], [1.164, -0.392, -0.813], [1.164, 2.017, 0]]).T).clip(0, 255)
    np.testing.assert_allclose(y[..., :3], expected, atol=1)
    assert not y[..., 3:].any()


@asc.jit
def unset_kernel(y):
    load(y, 16, 0, 0)


def test_a_load_needs_its_settings():
    with pytest.raises(jumar.KernelError, match="set_aipp_functions must come first"):
        unset_kernel[1](np.zeros(16, np.float16))


@asc.jit
def loaded_twice(luma, chroma, past_l2: int, position: asc.ConstExpr):
    first, second = gm(luma), gm(chroma)
    if past_l2 == 1:
        first.set_l2_cache_hint(asc.CacheMode.CACHE_MODE_DISABLE)
    if past_l2 == 2:
        second.set_l2_cache_hint(asc.CacheMode.CACHE_MODE_DISABLE)
    config = asc.AippParams(asc.float16, c_padding_params=asc.AippChannelPaddingParams(1, 0))
    asc.set_aipp_functions(first, second, F.YUV420SP_U8, config)
    for _ in range(2):
        asc.load_image_to_local(local(asc.float16, position), asc.LoadImageToLocalParams(64, 32, 0, 0, 64, 0, 0, 0, 0))
        settle()


@pytest.mark.parametrize(("chip", "position", "is_kept"), [("Ascend910B1", P.A1, 1), ("Ascend950PR", P.VECIN, 0)])
def test_a_plane_keeps_its_cache_hint_except_on_the_950(use_chip, chip, position, is_kept):
    use_chip(chip)
    luma, chroma = np.zeros((32, 64), np.uint8), np.zeros((16, 64), np.uint8)
    with jumar.profile() as profile:
        for past_l2 in range(3):
            loaded_twice[1](luma, chroma, past_l2, position)
    extra = [launch.traffic.gm_bytes - luma.nbytes - chroma.nbytes for launch in profile.launches]
    assert extra == [0, luma.nbytes * is_kept, chroma.nbytes * is_kept]
