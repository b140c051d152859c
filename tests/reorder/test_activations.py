"""SwiGLU and the online softmax against NumPy, and the mask that the library's calls leave."""

import re

import numpy as np
import pytest

import asc
import jumar
from tests.reorder.image import A2, A950, INFERENCE, Image, kernel, tensor
from tests.reorder.test_rows import TOLERANCE, to_nz

PACKED = asc.SoftmaxMode.SOFTMAX_OUTPUT_WITHOUT_BRC
STATE_BYTES = 2048


def swiglu(n, dtype):
    asc.adv.swiglu(*(tensor(region, dtype) for region in range(3)), 1.5, tensor(3, "uint8", n[1]), n[0])


@pytest.mark.parametrize(("dtype", "chip"), [("float32", A2), ("float16", A2), ("float32", A950)])
def test_swiglu(dtype, chip):
    x, gate = (np.random.default_rng(1).standard_normal((2, 1001)) * 4).astype(dtype)
    gate[:2] = -200, 200
    image = Image(None, x, gate)
    actual = image.after(swiglu, dtype, numbers=(len(x), 192 * (dtype == "float16")), chip=chip)
    expected = x.astype(float) * gate / (1 + np.exp(-1.5 * gate.astype(float)))
    np.testing.assert_allclose(actual.view(0, dtype)[: len(x)], expected, TOLERANCE[dtype], 1e-7)
    np.testing.assert_array_equal(actual.view(0, "u1")[x.nbytes :], image.view(0, "u1")[x.nbytes :])


def flash(n, dtype, statistics, form, is_update):
    """The state is updated in place. Region 2 holds the sums, the maxima, the factors and the tile's maxima."""
    rows, width, columns, scratch = n[:4]
    total, most, factor, tile_max = (
        tensor(2, "uint8")[STATE_BYTES * index].reinterpret_cast(asc.DataType(name))
        for index, name in enumerate((statistics, statistics, dtype, statistics))
    )
    asc.adv.softmax_flash_v2(
        *(tensor(0, dtype), total, most, tensor(1, dtype), factor, total, most),
        asc.adv.SoftmaxTiling(src_m=rows * (form == "tile_max"), src_k=width, split_m=16),
        asc.adv.SoftMaxShapeInfo(rows, width, rows, columns),
        tensor(3, "uint8", scratch),
        out_reduce_max=tile_max if form == "tile_max" else None,
        is_update=is_update,
        is_data_format_nz=form == "nz",
        config=asc.adv.SoftmaxConfig(mode=PACKED) if form in ("packed", "tile_max") else None,
    )


@pytest.mark.parametrize(
    ("dtype", "statistics", "form"),
    [
        ("float32", "float32", "blocks"),
        ("float16", "float16", "blocks"),
        ("float16", "float32", "nz"),
        ("float16", "float32", "packed"),
        ("float32", "float32", "tile_max"),
    ],
)
def test_two_tiles_of_an_online_softmax_make_the_whole(dtype, statistics, form):
    rng = np.random.default_rng(2)

    def state(image, index, name, rows):
        numbers = image.view(2, "u1")[STATE_BYTES * index :].view(name)
        if form in ("packed", "tile_max"):
            return numbers[:rows, None]
        return numbers.reshape(-1, 32 // numbers.itemsize)[:rows]

    def check(actual, wanted, name):
        np.testing.assert_allclose(actual, np.broadcast_to(wanted, actual.shape), 2 * TOLERANCE[name], 1e-7)

    for rows, width, columns, scratch in [(1, 16, 3, 352), (37, 80, 70, 12000), (5, 1200, 1190, 32768)]:
        tiles = (rng.standard_normal((2, rows, width)) * 2).astype(dtype)
        tiles[..., columns:], tiles[..., 1] = np.nan, -np.inf
        used, image = tiles[..., :columns].astype(float), Image()
        maxima = np.maximum.accumulate(used.max(axis=2, keepdims=True))
        for step, (x, most) in enumerate(zip(tiles, maxima, strict=True)):
            image.view(1, dtype)[: x.size] = (to_nz(x) if form == "nz" else x).ravel()
            image = image.after(flash, dtype, statistics, form, step > 0, numbers=(rows, width, columns, scratch))
            out = image.view(0, dtype)[: x.size]
            out = (out.reshape(-1, rows, 16).transpose(1, 0, 2) if form == "nz" else out).reshape(x.shape)
            check(out[:, :columns], np.exp(used[step] - most), dtype)
            check(state(image, 0, statistics, rows), np.exp(used[: step + 1] - most).sum((0, 2))[:, None], statistics)
            check(state(image, 1, statistics, rows), most, statistics)
        check(state(image, 2, dtype, rows), np.exp(maxima[0] - maxima[1]), dtype)
        if form == "tile_max":
            check(state(image, 3, statistics, rows), used[1].max(axis=1, keepdims=True), statistics)


def test_an_update_may_start_from_an_empty_state():
    x = np.random.default_rng(3).standard_normal((2, 16)).astype(np.float16)
    start = np.repeat(np.array([0, -np.inf], np.float16), STATE_BYTES // 2)
    after = Image(None, x, start).after(flash, "float16", "float16", "blocks", True, numbers=(2, 16, 16, 4096))
    sums, _, factors = after.view(2, np.float16).reshape(-1, STATE_BYTES // 2)[:3, :32:16]
    np.testing.assert_allclose(sums, np.exp(x - x.max(axis=1, keepdims=True).astype(float)).sum(axis=1), 1e-3)
    assert factors.tolist() == [0, 0]


def test_the_ascend_c_has_the_vendors_order_of_arguments():
    def source(body, *constants):
        return " ".join(kernel.compile(np.zeros(1, np.uint8), np.zeros(1, np.int64), body, constants).source.split())

    assert re.search(r"AscendC::SwiGLU<half, false>\(\w+, ", source(swiglu, "float16"))
    text = source(flash, "float32", "float32", "tile_max", True)
    config = re.search(r"SoftmaxConfig (\w+)\{true, 0, 0, AscendC::SoftmaxMode::SOFTMAX_OUTPUT_WITHOUT_BRC\};", text)
    assert f"SoftmaxFlashV2<float, true, false, false, false, {config[1]}>(" in text
    assert ".oriSrcK = " in text


def masked_fill(n, call):
    asc.set_vector_mask(3, dtype=asc.float32, mode=asc.MaskMode.NORMAL)
    if call == "extract":
        asc.adv.extract(tensor(1, "float32"), tensor(2, "uint32"), tensor(3, "float32"), 1)
    else:
        asc.adv.tanh(tensor(1, "float32"), tensor(2, "float32"), 8, tensor(3, "uint8"))
    asc.adds(tensor(0, "float32"), tensor(0, "float32"), 1.0, 64, 1, asc.UnaryRepeatParams(), is_set_mask=False)


@pytest.mark.parametrize(
    ("call", "chip", "lanes"), [("tanh", A2, 64), ("tanh", A950, 3), ("extract", A2, 0), ("extract", INFERENCE, 3)]
)
def test_the_mask_that_a_call_leaves(call, chip, lanes):
    assert Image(np.zeros(64, np.float32)).after(masked_fill, call, chip=chip).view(0, "f4")[:64].sum() == lanes


def one_basic_row(n):
    tiling = asc.adv.RmsNormTiling(
        h_length=n[0], original_h_length=n[0], reciprocal_of_h_length=1.0 / n[0], main_bs_length=1, loop_round=1
    )
    asc.adv.rmsnorm(*(tensor(r, "float32") for r in range(3)), 0.0, tiling, tensor(3, "uint8"), basic_block=True)


def test_basic_block_on_one_row_runs_and_only_the_check_warns():
    x, gamma = np.random.default_rng(4).standard_normal((2, 256)).astype(np.float32)
    image = Image(None, x, gamma)
    actual = image.after(one_basic_row, numbers=[256]).view(0, "f4")[:256]
    np.testing.assert_allclose(actual, x / np.sqrt(np.mean(x**2)) * gamma, 3e-6)
    with jumar.check() as report:
        image.after(one_basic_row, numbers=[256])
    assert [(found.severity, "not 1 by 256" in found.message) for found in report.findings] == [("warning", True)]
    with pytest.raises(jumar.KernelError, match="multiple of 64"):
        image.after(one_basic_row, numbers=[200])
