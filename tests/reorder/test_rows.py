import numpy as np
import pytest

import asc
from asc.codegen.errors import CodegenError
from asc.lib import host
from tests.reorder.image import A2, A950, REGION, Image, fault_of, tensor

TOLERANCE = {"float16": 1e-3, "float32": 3e-6}


def softmax(n, dtype, statistics, is_nz):
    rows, width, used_rows, columns, scratch, split = n[:6]
    src = tensor(1, dtype)
    src.set_shape_info(asc.ShapeInfo([rows, width], [used_rows, columns]))
    tiling = asc.adv.SoftmaxTiling(src_m=rows * (split > 0), src_k=width, split_m=split)
    outputs = tensor(0, dtype), tensor(2, statistics), tensor(3, statistics)
    asc.adv.softmax(*outputs, src, tiling, tensor(4, "uint8", scratch), data_format_nz=is_nz)


def to_nz(matrix):
    return matrix.reshape(len(matrix), -1, 16).transpose(1, 0, 2)


@pytest.mark.parametrize(
    ("dtype", "statistics", "is_nz"),
    [("float32", "float32", False), ("float16", "float16", False), ("float16", "float32", True)],
)
def test_softmax(dtype, statistics, is_nz):
    rng, size = np.random.default_rng(17), np.dtype(statistics).itemsize
    for rows, width, used, columns in [
        (1, 16, 1, 3),
        (37, 64, 37, 64),
        (21, 208, 19, 200),
        (5, 1200, 5, 1190),
        (300, 16, 300, 16),
    ]:
        x = (rng.standard_normal((rows, width)) * 3).astype(dtype)
        x[:, columns:], x[:, 1] = np.nan, -np.inf
        image = Image(None, to_nz(x) if is_nz else x)
        largest = x[:used, :columns].max(axis=1, keepdims=True).astype(float)
        grown = np.exp(x[:used, :columns] - largest)
        sums = grown.sum(axis=1, keepdims=True)
        least = host.get_softmax_min_tmp_size(x.shape, size)
        for scratch, is_tiled in ((least, True), (REGION, True), (3 * least, False)):
            split = host.softmax_tiling_func(x.shape, size, scratch).split_m * is_tiled
            actual = image.after(
                softmax, dtype, statistics, is_nz, numbers=(rows, width, used, columns, scratch, split)
            )
            result = actual.view(0, dtype)[: x.size]
            result = (
                result.reshape(-1, rows, 16).transpose(1, 0, 2).reshape(x.shape) if is_nz else result.reshape(x.shape)
            )
            np.testing.assert_allclose(result[:used, :columns], grown / sums, TOLERANCE[dtype], 1e-7)
            for region, wanted in ((2, sums), (3, largest)):
                blocks = actual.view(region, statistics).reshape(-1, 32 // size)[:used]
                np.testing.assert_allclose(blocks, np.broadcast_to(wanted, blocks.shape), TOLERANCE[statistics])
            for region, written in enumerate((x.nbytes, 0, used * 32, used * 32, scratch)):
                np.testing.assert_array_equal(actual.view(region, "u1")[written:], image.view(region, "u1")[written:])


def shapeless(n):
    asc.adv.softmax(*(tensor(region, "float32") for region in range(4)), asc.adv.SoftmaxTiling(), tensor(4, "uint8"))


def described(n):
    tensors = (tensor(region, "float32") for region in (0, 2, 3, 1))
    shape = asc.adv.SoftMaxShapeInfo(2, 16, 2, 9)
    asc.adv.softmax(*tensors, asc.adv.SoftmaxTiling(), tensor(4, "uint8"), shape_info=shape)


def test_softmax_takes_its_shape_from_shape_info():
    x = np.random.default_rng(3).standard_normal((2, 16)).astype("float32")
    result, grown = Image(None, x).after(described).view(0, "float32")[:32].reshape(2, 16), np.exp(x[:, :9])
    np.testing.assert_allclose(result[:, :9], grown / grown.sum(axis=1, keepdims=True), 1e-5)


def test_softmax_says_what_it_lacks():
    assert "set_shape_info" in fault_of(shapeless).hint
    assert "multiple of 8" in fault_of(softmax, "float32", "float32", False, numbers=(2, 12, 2, 12, 4096, 0)).message
    assert fault_of(softmax, "float32", "float32", False, numbers=(8, 64, 8, 64, 512, 8)).kind == "capacity"


RMS_FIELDS = ("h_length", "original_h_length", "main_bs_length", "loop_round", "tail_bs_length")


def rmsnorm(n, dtype, is_basic):
    fields = dict(zip(RMS_FIELDS, n[1:], strict=False))
    tiling = asc.adv.RmsNormTiling(**fields, reciprocal_of_h_length=1.0 / fields["original_h_length"])
    operands = (tensor(region, dtype) for region in range(3))
    asc.adv.rmsnorm(*operands, 1 / 64, tiling, tensor(3, "uint8", n[0]), basic_block=is_basic)


def run_rmsnorm(image, dtype, shape, columns, scratch, is_basic=False):
    tiling = host.get_rms_norm_tiling_info(shape, (*shape[:2], columns), scratch, np.dtype(dtype).itemsize, is_basic)
    return image.after(rmsnorm, dtype, is_basic, numbers=(scratch, *(getattr(tiling, name) for name in RMS_FIELDS)))


@pytest.mark.parametrize(("dtype", "is_basic"), [("float32", False), ("float16", False), ("float32", True)])
def test_rmsnorm(dtype, is_basic):
    rng = np.random.default_rng(18)
    cases = [((1, 1, 16), 16), ((3, 7, 208), 201), ((20, 15, 16), 9)]
    cases += [((1, 1, 4400), 4400)] * (dtype == "float32")
    for shape, columns in [((2, 12, 192), 192), ((8, 1, 64), 64)] if is_basic else cases:
        x, gamma = rng.standard_normal(shape).astype(dtype), rng.standard_normal(shape[-1]).astype(dtype)
        image = Image(None, x, gamma)
        expected = x / np.sqrt((x[..., :columns].astype(float) ** 2).mean(axis=-1, keepdims=True) + 1 / 64) * gamma
        most, least = host.get_rms_norm_max_min_tmp_size(shape, x.itemsize, is_basic)
        for scratch in (least, min(most, REGION)):
            actual = run_rmsnorm(image, dtype, shape, columns, scratch, is_basic)
            np.testing.assert_allclose(actual.view(0, dtype)[: x.size].reshape(shape), expected, TOLERANCE[dtype], 1e-7)
            for region, written in enumerate((x.nbytes, 0, 0, scratch)):
                np.testing.assert_array_equal(actual.view(region, "u1")[written:], image.view(region, "u1")[written:])


def test_rmsnorm_refuses_an_empty_tiling():
    assert "get_rms_norm_tiling_info" in fault_of(rmsnorm, "float32", False).hint


def quant(n, dtype, scale, offset, sizes=None):
    config = asc.adv.QuantConfig(*sizes) if sizes else None
    asc.adv.quant(tensor(0, "int8"), tensor(1, dtype), scale, offset, n[0], tensor(2, "uint8", 512), config=config)


@pytest.mark.parametrize(
    ("dtype", "sizes", "chip"), [("float16", None, A2), ("float32", None, A950), ("float32", (320, 0, 0, 512), A2)]
)
def test_quant_rounds_through_float16_and_saturates(dtype, sizes, chip):
    x = (np.random.default_rng(19).standard_normal(1000) * 30).astype(dtype)
    image = Image(None, x)
    count = sizes[0] if sizes else len(x)
    expected = image.copy()
    scaled = x.astype(np.float16) * np.float16(2.3) + np.float16(0.9)
    expected.view(0, np.int8)[:count] = np.clip(np.rint(scaled), -128, 127)[:count]
    image.after(quant, dtype, 2.3, 0.9, sizes, numbers=[len(x)], chip=chip).assert_equals(expected, scratch=[2])


def quant_with(n, make_config):
    asc.adv.quant(tensor(0, "int8"), tensor(1, "float16"), 1.0, 0.0, 32, tensor(2, "uint8"), config=make_config(n))


@pytest.mark.parametrize(
    ("make_config", "message"),
    [
        (lambda n: asc.adv.QuantConfig(n[0], 0, 0, 512), "'calc_count' must be a constant integer"),
        (lambda n: asc.adv.QuantConfig(32, 0, 0, 1.5), "'work_local_size' must be a constant integer"),
        (lambda n: (32, 0, 0, 512, 1), "'config' must be a constant QuantConfig"),
    ],
)
def test_a_quant_config_holds_four_constants(make_config, message):
    with pytest.raises(CodegenError, match=message):
        Image().after(quant_with, make_config)


def test_tilings_cover_the_rows_within_their_scratch():
    rng = np.random.default_rng(20)
    for rows, blocks, extra in rng.integers(1, (600, 40, 10**5), (200, 3)):
        shape = (1, int(rows), 16 * int(blocks))
        scratch = host.get_softmax_min_tmp_size(shape, 2) + extra
        tiling = host.softmax_tiling_func(shape, 2, scratch)
        assert tiling.range_m * tiling.split_m + tiling.tail_m == rows
        assert 4 * (tiling.split_size + tiling.reduce_size + 64 * tiling.split_m) <= scratch
        scratch = host.get_rms_norm_max_min_tmp_size(shape, 2)[1] + extra
        tiling = host.get_rms_norm_tiling_info(shape, shape, scratch, 2)
        assert tiling.loop_round * tiling.main_bs_length + tiling.tail_bs_length == rows
        assert 4 * (2 * tiling.main_bsh_length + tiling.main_bs_length_align) <= scratch


def test_host_sizes_and_refusals():
    platform = host.PlatformAscendCManager.get_instance(A2)
    assert host.get_softmax_max_tmp_size((8, 128), 2) == 8 * (16 + 128 + 64) * 4
    assert host.is_basic_block_in_softmax(host.softmax_tiling_func((16, 128), 2, 1 << 16))
    assert host.get_ascend_quant_max_min_tmp_size((1024,), 2) == (2048, 512)
    assert (host.get_concat_tmp_size(platform, 128, 2), host.get_sort_tmp_size(platform, 128, 2)) == (0, 1024)
    with pytest.raises(ValueError, match="multiple of 32"):
        host.softmax_tiling_func((4, 5), 4, 4096)
    with pytest.raises(ValueError, match="one row needs 288"):
        host.get_rms_norm_tiling_info((1, 1, 64), (1, 1, 64), 256, 4)
