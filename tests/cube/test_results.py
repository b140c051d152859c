"""The ways out of L0C that only one chip has."""

import numpy as np
import pytest

import asc
import jumar
from tests.cube.rig import A950, INFERENCE, P, exact, gm, in_l0, l0a, local, nz, settle, small, zz

Layout, Deq = asc.CO2Layout, asc.DeqScale


@asc.jit
def columns_kernel(a, b, y, rows, cols, line, layout: asc.ConstExpr, config: asc.ConstExpr, step=1, unit_flag=0):
    c = local(asc.float32, P.CO1)
    asc.mmad(c, in_l0(a, P.A2, 2, 0), in_l0(b, P.B2, 3), asc.MmadParams(32, 48, 16))
    settle()
    params = asc.FixpipeParamsArch3510(cols, rows, 32, line, layout=layout)
    if y.dtype == asc.float16:
        params.quant_pre = asc.QuantModes.F322F16
    if layout == Layout.COLUMN_MAJOR:
        params.src_nz_c0_stride = step
        params.unit_flag = unit_flag
    asc.fixpipe(gm(y), c, params, asc.FixpipeConfig(config))


def product_and_operands():
    rng = np.random.default_rng(1)
    a, b = small(rng, (32, 16), np.float16), small(rng, (16, 48), np.float16)
    return exact(a, b), (l0a(a, A950), nz(b.T))


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_the_950_writes_columns(use_chip, dtype):
    use_chip(A950)
    product, operands = product_and_operands()
    y, expected = np.full((2, 48, 40), 999, dtype)
    expected[:37, :21] = product.T[:37, :21]
    columns_kernel[1](*operands, y, 21, 37, 40, Layout.COLUMN_MAJOR, Layout.COLUMN_MAJOR)
    np.testing.assert_array_equal(y, expected)


@pytest.mark.parametrize(("step", "rows"), [(2, 16), (3, 11), (31, 2)])
def test_columns_can_skip_rows(use_chip, step, rows):
    use_chip(A950)
    product, operands = product_and_operands()
    y = np.zeros((37, rows), np.float32)
    with jumar.check() as report:
        columns_kernel[1](*operands, y, rows, 37, rows, Layout.COLUMN_MAJOR, Layout.COLUMN_MAJOR, step)
    assert not report.findings, str(report)
    np.testing.assert_array_equal(y, product[::step, :37].T)


@pytest.mark.parametrize(("step", "unit_flag", "message"), [(0, 0, "src_nz_c0_stride is 0"), (9999, 0, "L0C")])
def test_a_step_between_rows_has_limits(use_chip, step, unit_flag, message):
    use_chip(A950)
    operands, y, columns = product_and_operands()[1], np.zeros((16, 16), np.float32), Layout.COLUMN_MAJOR
    with pytest.raises(jumar.KernelError, match=message):
        columns_kernel[1](*operands, y, 16, 16, 16, columns, columns, step, unit_flag)


def test_the_950_counts_nz_strides_in_elements(use_chip):
    use_chip(A950)
    product, operands = product_and_operands()
    y = np.zeros(32 * 48, np.float32)
    columns_kernel[1](*operands, y, 32, 48, 32 * 16, Layout.NZ, Layout.NZ)
    np.testing.assert_array_equal(y, nz(product, 16))
    with pytest.raises(jumar.KernelError, match="config is ROW_MAJOR, but params was made for another layout"):
        columns_kernel[1](*operands, y, 32, 48, 48, Layout.NZ, Layout.ROW_MAJOR)


def test_the_950s_struct_is_spelt_with_its_layout(use_chip):
    use_chip(A950)
    columns = Layout.COLUMN_MAJOR
    source = columns_kernel.compile(
        *product_and_operands()[1], np.zeros(1, np.float32), 1, 1, 1, columns, columns
    ).source
    assert "FixpipeParamsArch3510<AscendC::CO2Layout::COLUMN_MAJOR> params" in source
    assert "params.params.srcNzC0Stride = " in source


@asc.jit
def dequantise_kernel(a, b, table, y, mode: asc.ConstExpr, word, relu, store_mode):
    """Two fractals of results, each a burst, pass through queues at CO1 and CO2."""
    pipe, sums, results = asc.TPipe(), asc.TQue(P.CO1, 1), asc.TQue(P.CO2, 1)
    pipe.init_buffer(sums, 1, 2048)
    pipe.init_buffer(results, 1, 1024)
    scales = local(table.dtype, P.VECIN, 4096, 256)
    asc.data_copy(scales, gm(table), 32)
    c, out = sums.alloc_tensor(asc.int32), results.alloc_tensor(y.dtype)
    asc.data_copy(out, gm(y), 1024 // y.dtype.sizeof())
    asc.mmad(c, in_l0(a, P.A2, 1, 0), in_l0(b, P.B2, 2), asc.MmadParams(16, 32, 32))
    sums.enque(c)
    c = sums.deque(asc.int32)
    enhanced = asc.DataCopyEnhancedParams(asc.BlockMode.BLOCK_MODE_MATRIX, mode, word, store_mode, relu)
    enhanced.deq_tensor_addr = scales.get_phy_addr()
    asc.data_copy(out, c, asc.DataCopyParams(2, 1, 0, 0), enhanced)
    sums.free_tensor(c)
    results.enque(out)
    out = results.deque(y.dtype)
    asc.data_copy(gm(y), out, 1024 // y.dtype.sizeof())
    results.free_tensor(out)


def dequantised(dtype, mode, word=0, table=None, relu=False, store_mode=2):
    """The output, and the sums as (burst, row, column)."""
    rng = np.random.default_rng(2)
    a, b = small(rng, (16, 32), np.int8), small(rng, (32, 32), np.int8)
    y, table = np.zeros(1024, np.uint8).view(dtype), np.zeros(32, np.uint64) if table is None else table
    with jumar.check() as report:
        dequantise_kernel[1](zz(a), nz(b.T), table, y, mode, np.uint64(word), relu, store_mode)
    assert not report.findings, str(report)
    return y, nz(exact(a, b), 16).reshape(2, 16, 16)


def bits(scale):
    return np.asarray(scale, np.float32).view(np.uint32).astype(np.uint64)


SCALES = np.arange(-8, 24).reshape(2, 1, 16) / 8


@pytest.mark.parametrize(
    ("dtype", "mode", "options", "model"),
    [
        (np.float16, Deq.DEQ, {"word": np.float16(-0.25).view(np.uint16), "relu": True}, lambda c: (-c / 4).clip(0)),
        (np.float16, Deq.VDEQ, {"table": SCALES.astype(np.float16).ravel()}, lambda c: c * SCALES),
        (np.float16, Deq.DEQ16, {"word": int(bits(1.5)) | 1 << 32 | 1 << 36}, lambda c: c // 4 * 1.5),
        (np.float16, Deq.VDEQ16, {"table": bits(SCALES).ravel()}, lambda c: c * SCALES),
        (np.int16, Deq.DEQ16, {"word": 2 << 32 | 1 << 47}, lambda c: (c // 8).clip(0)),
        (np.int8, Deq.DEQ8, {"word": int(bits(0.5)) | 3 << 37}, lambda c: (np.rint(c / 2) + 3).clip(-128, 127)),
        (np.uint8, Deq.VDEQ8, {"table": bits(SCALES).ravel()}, lambda c: np.rint(c * SCALES).clip(0, 255)),
    ],
)
def test_the_inference_chip_dequantises_into_co2(use_chip, dtype, mode, options, model):
    use_chip(INFERENCE)
    y, sums = dequantised(dtype, mode, **options)
    np.testing.assert_array_equal(y[:512], model(sums).astype(dtype).ravel())


@pytest.mark.parametrize("half", [0, 1])
def test_bytes_can_fill_half_of_each_block(use_chip, half):
    use_chip(INFERENCE)
    y, sums = dequantised(np.int8, Deq.DEQ8, bits(0.25), store_mode=half)
    expected = np.zeros((2, 16, 2, 16))
    expected[:, :, half] = np.rint(sums / 4)
    np.testing.assert_array_equal(y, expected.ravel())


def test_a_mode_must_suit_the_dtypes(use_chip):
    use_chip(INFERENCE)
    with pytest.raises(jumar.KernelError, match="deq_scale must be DEQ8 or VDEQ8 to turn int32 into int8"):
        dequantised(np.int8, Deq.DEQ)


def test_co2_is_no_local_memory_on_a2():
    with pytest.raises(jumar.KernelError, match="no queue of Ascend910B1 leads from CO2 to GM"):
        dequantised(np.int8, Deq.DEQ8)


def test_a_block_of_the_inference_chip_is_one_core(use_chip):
    @asc.jit
    def count(y):
        asc.duplicate(local(asc.float16, P.VECIN), 0, 16)
        asc.init_const_value(local(asc.float16, P.A2), asc.InitConstValueParams(repeat_times=1, init_value=0))
        gm(y).set_value(asc.get_block_idx(), gm(y).get_value(asc.get_block_idx()) + 1)

    use_chip(INFERENCE)
    y = np.zeros(4, np.int32)
    count[2](y)
    assert y.tolist() == [1, 1, 0, 0]
