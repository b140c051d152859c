import numpy as np
import pytest
import torch

import asc
import jumar
from asc.codegen.errors import CodegenError
from tests.cube.feature_maps import Window, by_plane, in_l1_order
from tests.cube.rig import (
    A2,
    A950,
    BFLOAT16,
    INFERENCE,
    P,
    c0,
    fractals_in,
    gm,
    in_l0,
    in_l1,
    l0a,
    local,
    nz,
    result_type,
    settle,
    small,
    store_product,
    up,
)


@asc.jit
def params_of(fields, top, left, rows, cols, pad_value):
    f = gm(fields)
    pads = [f.get_value(0), f.get_value(1), f.get_value(2), f.get_value(3)]
    params = asc.LoadData3DParamsV2(pads, f.get_value(4), f.get_value(5), f.get_value(6), cols, rows, left, top)
    params.stride_w, params.stride_h = f.get_value(7), f.get_value(8)
    params.filter_w, params.filter_h = f.get_value(9), f.get_value(10)
    params.dilation_filter_w, params.dilation_filter_h = f.get_value(11), f.get_value(12)
    params.pad_value = pad_value
    return params


@asc.jit
def unfold_kernel(
    x, w, y, fields, count, fractals, n, top, left, rows, cols, pad_value, times, stride, mode, form: asc.ConstExpr[str]
):
    a, b, source = local(x.dtype, P.A2), in_l0(w, P.B2, fractals), in_l1(x, count)
    params = params_of(fields, top, left, rows, cols, pad_value)
    m, k = rows * (times if mode == 0 else 1), cols * (times if mode == 1 else 1)
    if form == "with stride":
        asc.set_load_data_repeat_with_stride(asc.LoadDataRepeatParamWithStride(times, stride, mode, up(m, 16) // 16))
        asc.load_data_with_stride(a, source, params)
    else:
        asc.set_load_data_repeat(asc.LoadDataRepeatParam(repeat_time=times, repeat_stride=stride, repeat_mode=mode))
        asc.load_data(a, source, params)
    store_product(y, a, b, m, n, k)


def unfold(image, window, block, weights=None, pad_value=0.0, repeat=(1, 0, 0), form="plain"):
    """A block (top, left, rows, cols) of the unfolded image, times `weights` if there are any."""
    _, _, rows, cols = block
    times, _, mode = repeat
    if weights is None:
        weights = np.eye(cols * (times if mode else 1)).astype(image.dtype)
    x, w = in_l1_order(image), nz(weights)
    y = np.zeros((rows * (1 if mode else times), len(weights)), result_type(image.dtype))
    sizes = x.size, fractals_in(w), len(weights)
    unfold_kernel[1](x, w, y, window.arguments(image), *sizes, *block, pad_value, *repeat, form)
    return y


@pytest.mark.parametrize(
    ("chip", "dtype", "remainders"),
    [
        (A2, np.float16, (0, 4, 8)),
        (A2, BFLOAT16, (0, 4, 8)),
        (A2, np.float32, (0, 4)),
        (A2, np.int8, (0, 4, 8, 16)),
        (A950, np.float16, (0, 4, 8)),
        (A950, np.int8, (0, 4, 8, 16)),
    ],
)
def test_convolution_equals_torch(use_chip, chip, dtype, remainders):
    use_chip(chip)
    rng = np.random.default_rng(7)
    for _ in range(30):
        window = Window(*(tuple(rng.integers(1, top, 2)) for top in (4, 4, 3)), tuple(rng.integers(0, 3, 4)))
        channels = int(rng.integers(0, 3) * c0(dtype) + rng.choice(remainders)) or c0(dtype)
        image = small(rng, (channels, *rng.integers(5, 12, 2)), dtype)
        filters = small(rng, (rng.integers(1, 33), channels, *window.size), dtype)
        reference = torch.from_numpy(filters.astype(np.float64))
        expected = torch.nn.functional.conv2d(window.padded(image), reference, None, window.stride, 0, window.dilation)
        expected = expected[0].flatten(1).T.numpy()
        weights = by_plane(filters, c0(dtype))
        tops = range(0, len(expected), 48)
        blocks = [(top, 0, min(48, len(expected) - top), weights.shape[1]) for top in tops]
        actual = np.concatenate([unfold(image, window, block, weights) for block in blocks])
        np.testing.assert_array_equal(actual, expected, err_msg=f"{window} on {image.shape}")


@pytest.mark.parametrize(("chip", "form"), [(A2, "plain"), (A950, "with stride")])
@pytest.mark.parametrize("mode", [0, 1])
@pytest.mark.parametrize(("times", "stride"), [(3, 2), (2, 3), (4, 0), (3, 1)])
def test_a_repeated_load_equals_its_separate_loads(use_chip, chip, form, mode, times, stride):
    use_chip(chip)
    image, window = small(np.random.default_rng(1), (32, 12, 13), np.float16), Window(pads=(1, 0, 2, 1))
    starts = [(16 + step * stride * 16 * (1 - mode), 32 + step * stride * 16 * mode) for step in range(times)]
    separate = [unfold(image, window, (top, left, 32, 32), pad_value=3.0, form=form) for top, left in starts]
    repeated = unfold(image, window, (16, 32, 32, 32), pad_value=3.0, repeat=(times, stride, mode), form=form)
    np.testing.assert_array_equal(repeated, np.concatenate(separate, axis=mode))
    top, left = starts[-1]
    np.testing.assert_array_equal(separate[-1], window.unfolded(image, 3.0)[top : top + 32, left : left + 32])


def test_a_repeat_that_overlaps_on_the_950_warns(use_chip):
    use_chip(A950)
    with pytest.warns(jumar.KernelWarning, match="overlap"):
        unfold(np.ones((32, 8, 8), np.float16), Window((1, 1)), (0, 0, 16, 32), repeat=(2, 1, 0))


@asc.jit
def registers_kernel(x, w, y, start, boundary, times, reset, count):
    """16 channels of 8 x 8 with a 1 x 1 window, so that the rows are the pixels."""
    a, b = local(asc.float16, P.A2), in_l0(w, P.B2, 1)
    asc.init_const_value(a, asc.InitConstValueParams(1, 4, 0, -9))
    in_l1(x, count)
    asc.set_load_data_boundary(boundary)
    asc.set_load_data_repeat(asc.LoadDataRepeatParam(times))
    if reset == 1:
        asc.init_soc_state()
    params = asc.LoadData3DParamsV2(l1_h=8, l1_w=8, channel_size=16, k_extension=16, m_extension=64)
    asc.load_data(a, local(asc.float16, P.A1, start), params)
    store_product(y, a, b, 64, 16, 16)


def pixels(start=0, boundary=0, times=1, reset=0):
    l1, y = np.arange(2048).astype(np.float16).reshape(128, 16), np.zeros((64, 16), np.float32)
    registers_kernel[1](l1, nz(np.eye(16, dtype=np.float16)), y, start, boundary, times, reset, l1.size)
    return l1, y


def test_reads_past_the_boundary_go_on_from_the_start_of_l1():
    l1, y = pixels(start=1024, boundary=2048)
    np.testing.assert_array_equal(y, np.concatenate([l1[32:64], l1[:32]]))
    l1, y = pixels(start=1024)
    np.testing.assert_array_equal(y, l1[32:96])


def test_init_soc_state_clears_the_boundary():
    l1, y = pixels(start=1024, boundary=2048, reset=1)
    np.testing.assert_array_equal(y, l1[32:96])


def test_a_count_of_zero_moves_nothing_and_warns():
    with pytest.warns(jumar.KernelWarning, match="move nothing"):
        _, y = pixels(times=0)
    assert (y == -9).all()


@pytest.mark.parametrize(
    ("arguments", "kind", "message"),
    [
        ({"times": 256}, "invalid-argument", "repeat_time is 256, but must be from 0 to 255"),
        ({"boundary": 512}, "invalid-argument", "at least 1024"),
        ({"start": 2048, "boundary": 2048}, "invalid-argument", "below the boundary"),
        ({"start": 16}, "misaligned", "32"),
        ({"times": 33}, "out-of-bounds", "L0A holds 65536"),
    ],
)
def test_what_the_chip_refuses_is_an_error_at_the_users_line(arguments, kind, message):
    with pytest.raises(jumar.KernelError, match=message) as caught:
        pixels(**arguments)
    assert caught.value.kind == kind
    assert caught.value.file.endswith(("test_img2col.py", "rig.py"))


@pytest.mark.parametrize(
    ("channels", "window", "block", "message"),
    [
        (6, Window(), (0, 0, 16, 16), "channel_size is 6"),
        (16, Window(stride=(64, 1)), (0, 0, 16, 16), "stride_h is 64, but must be from 0 to 63"),
        (16, Window(stride=(0, 1)), (0, 0, 16, 16), "stride_h is 0"),
        (16, Window(pads=(0, 256, 0, 0)), (0, 0, 16, 16), "pad_list is 256"),
        (16, Window((9, 1)), (0, 0, 16, 16), "window is 9 pixels high"),
        (16, Window(), (0, 8, 16, 16), "k_start_pt is 8"),
        (16, Window(), (0, 0, 16, 24), "k_extension is 24"),
        (16, Window(), (0, 0, 8, 16), "m_extension is 8"),
    ],
)
def test_fields_are_checked(channels, window, block, message):
    with pytest.raises(jumar.KernelError, match=message):
        unfold(np.ones((channels, 8, 8), np.float16), window, block)


@asc.jit
def from_registers_kernel(x, w, y, form: asc.ConstExpr[str]):
    a, b, source = local(asc.float16, P.A2), in_l0(w, P.B2, 16), in_l1(x, 16 * 3 * 5)
    asc.set_fmatrix(3, 5, [1, 3, 2, 0])
    asc.set_load_data_padding_value(-2.5, asc.float16)
    if form == "V2Pro":
        asc.load_data(a, source, asc.LoadData3DParamsV2Pro(16, ext_config=32 << 16 | 64, filter_config=0x010102020101))
    else:
        params = asc.LoadData3DParamsV2(channel_size=16, k_extension=64, m_extension=32, filter_w=2, filter_h=2)
        asc.load_data(a, source, params, is_set_fmatrix=False, is_set_padding=False)
    store_product(y, a, b, 32, 64, 64)


@pytest.mark.parametrize("form", ["V2", "V2Pro"])
def test_loads_can_take_the_feature_map_and_the_padding_from_registers(form):
    image, y = small(np.random.default_rng(2), (16, 3, 5), np.float16), np.zeros((32, 64), np.float32)
    from_registers_kernel[1](in_l1_order(image), nz(np.eye(64, dtype=np.float16)), y, form)
    np.testing.assert_array_equal(y, Window((2, 2), pads=(1, 3, 2, 0)).unfolded(image, -2.5))


@pytest.mark.parametrize(
    ("value", "dtype", "message"),
    [(300, asc.int8, "int8 cannot hold"), (1.5, asc.int8, "int8 cannot hold"), (1, np.float16, "such as asc.float16")],
)
def test_a_padding_value_must_fit_its_dtype(value, dtype, message):
    @asc.jit
    def kernel(value: asc.ConstExpr, dtype: asc.ConstExpr):
        asc.set_load_data_padding_value(value, dtype)

    with pytest.raises(CodegenError, match=message):
        kernel[1](value, dtype)


@asc.jit
def transposed_kernel(x, eye, y, fields, count, fractals, side, target: asc.ConstExpr):
    source, params = in_l1(x, count), params_of(fields, 0, 0, side, side, 0)
    params.en_transpose = True
    loaded = local(x.dtype, target)
    asc.load_data(loaded, source, params)
    if target == P.A2:
        store_product(y, loaded, in_l0(eye, P.B2, fractals), side, side, side)
    else:
        store_product(y, in_l0(eye, P.A2, fractals), loaded, side, side, side)


@pytest.mark.parametrize("target", [P.A2, P.B2])
@pytest.mark.parametrize(("chip", "dtype"), [(A2, np.float16), (A2, np.float32), (A950, np.int8)])
def test_transposing_loads(use_chip, chip, dtype, target):
    use_chip(chip)
    image, window = small(np.random.default_rng(3), (32, 9, 9), dtype), Window((2, 2))
    x, y = in_l1_order(image), np.zeros((64, 64), result_type(dtype))
    eye = nz(np.eye(64, dtype=dtype)) if target == P.A2 else l0a(np.eye(64, dtype=dtype), chip)
    transposed_kernel[1](x, eye, y, window.arguments(image), x.size, fractals_in(eye), 64, target)
    block = window.unfolded(image)[:, :64]
    np.testing.assert_array_equal(y, block.T if target == P.A2 else block)


@asc.jit
def v1_kernel(x, w, y, mode, times, jump, plane, tap_w, left, top, start, boundary, count):
    a, b, c = local(asc.float16, P.A2), in_l0(w, P.B2, 1), local(asc.float32, P.CO1)
    asc.init_const_value(a, asc.InitConstValueParams(repeat_times=6, init_value=0))
    in_l1(x, count)
    asc.set_load_data_boundary(boundary)
    params = asc.LoadData3DParamsV1((1, 1, 1, 1), 8, 8, plane, tap_w, 2, left, top, filter_w=3, filter_h=3, pad_value=5)
    params.repeat_mode, params.repeat_time, params.jump_stride = mode, times, jump
    asc.load_data(a, local(asc.float16, P.A1, start), params)
    settle()
    asc.mmad(c, a, b, asc.MmadParams(96, 16, 16))
    settle()
    out, fractal = local(asc.float32, P.VECOUT), asc.DataCopyEnhancedParams(asc.BlockMode.BLOCK_MODE_MATRIX)
    asc.data_copy(out, c, asc.DataCopyParams(1, 6, 0, 0), fractal)
    settle()
    asc.data_copy(gm(y), out, 96 * 16)


def v1(l1, mode, times, jump, plane=0, tap_w=0, left=-1, top=-1, start=0, boundary=0):
    y = np.zeros((6, 16, 16), np.float32)
    v1_kernel[1](
        l1, nz(np.eye(16, dtype=np.float16)), y, mode, times, jump, plane, tap_w, left, top, start, boundary, l1.size
    )
    return y


def test_v1_walks_the_taps_or_the_windows(use_chip):
    use_chip(INFERENCE)
    image = small(np.random.default_rng(4), (32, 8, 8), np.float16)
    l1, fractals = in_l1_order(image), Window(pads=(1, 1, 1, 1)).unfolded(image, 5.0).reshape(64, 18, 16)
    along_k = v1(l1, mode=0, times=3, jump=2, tap_w=1, left=2, top=0)
    np.testing.assert_array_equal(along_k[::2], fractals[11:27, 7:10].transpose(1, 0, 2))
    assert not along_k[1::2].any()
    np.testing.assert_array_equal(v1(l1, mode=1, times=4, jump=1, plane=1)[:4].reshape(64, 16), fractals[:, 15])


def test_v1_counts_the_boundary_in_blocks(use_chip):
    use_chip(INFERENCE)
    image = small(np.random.default_rng(5), (16, 8, 8), np.float16)
    wrapped = v1(np.roll(in_l1_order(image), 512), mode=1, times=4, jump=1, start=1024, boundary=64)
    np.testing.assert_array_equal(
        wrapped[:4].reshape(64, 16), Window(pads=(1, 1, 1, 1)).unfolded(image, 5.0)[:, 96:112]
    )


@asc.jit
def misplaced_kernel(version: asc.ConstExpr, source: asc.ConstExpr, target: asc.ConstExpr):
    asc.load_data(local(asc.float16, target), local(asc.float16, source), version())


@pytest.mark.parametrize("version", [asc.LoadData3DParamsV1, asc.LoadData3DParamsV2, asc.LoadData3DParamsV2Pro])
def test_a_load_between_vector_buffers_is_told_where_it_goes(version):
    with pytest.raises(jumar.KernelError, match="goes from A1/B1 to A2/B2, not from VECIN to VECOUT") as caught:
        misplaced_kernel[1](version, P.VECIN, P.VECOUT)
    assert caught.value.kind == "invalid-argument"
    assert caught.value.file == __file__


def test_v1_names_the_chips_that_have_it():
    with pytest.raises(jumar.KernelError, match=r"Atlas inference \(Ascend310P\), Atlas training"):
        misplaced_kernel[1](asc.LoadData3DParamsV1, P.A1, P.A2)


@pytest.mark.filterwarnings("ignore::jumar.KernelWarning")
def test_any_fields_either_run_or_raise_and_leave_other_memory_alone():
    rng, outcomes = np.random.default_rng(8), set()
    x, w = np.ones(4096, np.float16), np.ones(4096, np.float16)
    for _ in range(400):
        fields = np.array([1, 1, 1, 1, 8, 8, 32, 1, 1, 3, 3, 1, 1, 0, 0, 32, 32, 2, 1, 0], np.int32)
        fields[rng.integers(0, len(fields), 2)] = rng.choice([-1, 0, 1, 4, 16, 63, 255, 4096, 32767, 65535], 2)
        guarded = np.zeros(3 * 4096, np.float32)
        block, repeat = fields[13:17].tolist(), fields[17:].tolist()
        try:
            unfold_kernel[1](x, w, guarded[4096:8192], fields, x.size, 16, 16, *block, 0.0, *repeat, "plain")
            outcomes.add("ran")
        except jumar.KernelError as error:
            outcomes.add(error.kind)
        assert not guarded[:4096].any()
        assert not guarded[8192:].any()
    assert outcomes == {"ran", "invalid-argument", "out-of-bounds"}
