"""What the audit found. Each value is one that the vendor's headers give on the simulator, worked out again here."""

import ml_dtypes
import numpy as np
import pytest

import asc
import jumar
from asc.runtime import config
from tests.cube.rig import gm, local, nz
from tests.machine.test_what_calls_leave import (
    A2,
    A950,
    EVERY,
    F16,
    F32,
    U32,
    Step,
    fence,
    lanes,
    launch,
    on,
    ub,
    unary,
)
from tests.sanitizer.support import findings_of, ones, source_of

I16, I32, U8, U64, P = asc.int16, asc.int32, asc.uint8, asc.uint64, asc.TPosition
REGION = 32768


def after(steps, *contents, chip=A2):
    """Three regions of UB, which held these arrays, once `steps` has run."""

    def body(memory):
        whole = asc.LocalTensor(U8, P.VECCALC, 0, 3 * REGION)
        asc.data_copy(whole, memory, 3 * REGION)
        fence()
        steps(memory)
        fence()
        asc.data_copy(memory, whole, 3 * REGION)

    image = np.full((3, REGION), 0xFF, np.uint8)
    for row, values in zip(image, contents, strict=False):
        if values is not None:
            row[: values.nbytes] = values.ravel().view(np.uint8)
    on(chip)
    launch(body, image)
    return image


def scratch():
    return ub(4, U8)


def gradient_sums(rows):
    shape = asc.adv.SoftMaxShapeInfo(rows, 80, rows, 80)
    asc.adv.softmax_grad_front(ub(0), ub(1), ub(2), asc.adv.SoftmaxTiling(), shape, scratch())


def test_the_mask_that_library_calls_leave():
    calls = [
        (lambda _: asc.create_vec_index(ub(0), 0.0, 20), lanes(4)),
        (lambda _: asc.create_vec_index(ub(0), 0.0, 128), lanes(64)),
        (lambda _: asc.arith_progression(ub(0), 0.0, 1.0, 70), lanes(8)),
        (lambda _: asc.arith_progression(ub(0), 0.0, 1.0, 121), lanes(64)),
        (lambda _: asc.arith_progression(ub(0), 0.0, 1.0, 128), EVERY),
        (lambda _: asc.adv.sum(ub(0), ub(1), asc.adv.SumParams(1, 320, 300), scratch()), 5),
        (lambda _: gradient_sums(3), lanes(8)),
    ]

    def steps(memory):
        for row, (call, _) in enumerate(calls):
            marks = ub(2, F16)[8192 + row * 128]
            asc.duplicate(marks, 0.0, 128)
            asc.set_vector_mask(3, dtype=F16, mode=asc.MaskMode.NORMAL)
            call(memory)
            asc.adds(marks, marks, 1.0, 0, 1, unary(), is_set_mask=False)

    marks = after(steps)[2].view(np.float16)[8192:].reshape(-1, 128)[: len(calls)]
    left = [int.from_bytes(np.packbits(row == 1, bitorder="little"), "little") for row in marks]
    assert left == [mask for _, mask in calls]


def test_library_calls_that_make_the_scalar_unit_wait_for_the_vector_unit():
    def body(out):
        calls = (
            lambda: asc.adv.extract(ub(0), ub(2, U32), ub(1), 1),
            lambda: asc.adv.broadcast(ub(0), ub(1), [2, 3], [2, 1], 1),
            lambda: asc.arith_progression(ub(0), 0.0, 1.0, 8),
            lambda: gradient_sums(3),
        )
        for call in calls:
            asc.duplicate(ub(1), 1.0, 2 * 8192)
            asc.duplicate(ub(3), 1.0, 8)
            call()
            asc.data_copy(out, ub(3), 8)
            fence()

    assert [each for each in findings_of(lambda: launch(body, ones(8))) if each.kind == "race"] == []


def test_which_calls_end_with_a_barrier():
    @asc.jit(auto_sync=False)
    def kernel():
        asc.duplicate(ub(1), 0.5, 2 * 8192)
        fence()
        asc.adv.frac(ub(0), ub(1), 64, temp_buffer=scratch())
        asc.abs(ub(3), ub(0), 64)
        fence()
        asc.select(ub(0), ub(2, U8), ub(1), ub(1), asc.SelMode.VSEL_TENSOR_TENSOR_MODE, 64)
        asc.abs(ub(3), ub(0), 64)
        fence()
        asc.adv.clamp_min(ub(0), ub(1), 0.0, 64, temp_buffer=scratch())
        asc.relu(ub(3), ub(0), 64)

    races = [source_of(each) for each in findings_of(lambda: kernel[1]()) if each.kind == "race"]
    assert [line.split("(")[0].strip() for line in races] == ["asc.relu"]


def by_rows(reduce, dtype, rows, count):
    return lambda: reduce(ub(0, dtype), ub(1, dtype), [rows, count], asc.adv.ReducePattern.AR, temp_buffer=scratch())


def gradient(dtype, is_front):
    tensors, shape = (ub(each, dtype) for each in range(3)), asc.adv.SoftMaxShapeInfo(8, 80, 8, 80)
    asc.adv.softmax_grad(*tensors, asc.adv.SoftmaxTiling(), is_front, shape, scratch())


ENDINGS = [
    (by_rows(asc.adv.reduce_sum, F32, 2, 24), True),
    (by_rows(asc.adv.reduce_min, F32, 8, 5), True),
    (by_rows(asc.adv.reduce_min, F32, 9, 5), False),
    (by_rows(asc.adv.reduce_min, F32, 2, 92), False),
    (by_rows(asc.adv.reduce_max, F16, 2, 92), False),
    (by_rows(asc.adv.reduce_max, F16, 2, 128), True),
    (lambda: gradient(F32, True), True),
    (lambda: gradient(F32, False), False),
    (lambda: gradient(F16, True), False),
]


@pytest.mark.parametrize(("call", "has_barrier"), ENDINGS)
def test_whether_a_call_on_rows_ends_with_a_barrier(call, has_barrier):
    @asc.jit(auto_sync=False)
    def kernel(step: asc.ConstExpr):
        asc.duplicate(ub(1), 0.0, 2 * 8192)
        fence()
        step()
        asc.duplicate(ub(0), 0.0, 8192)

    assert any(each.kind == "race" for each in findings_of(lambda: kernel[1](Step(call)))) != has_barrier


@pytest.mark.parametrize(("width", "waits"), [(24, True), (20, False), (32, False)])
def test_the_950_broadcasts_short_rows_of_whole_blocks_by_its_scalar_unit(width, waits):
    def body(out):
        asc.duplicate(ub(1), 1.0, 64)
        asc.adv.broadcast(ub(0), ub(1), [6, width], [1, width], 0)
        asc.data_copy(out, ub(1), 8)

    on(A950)
    assert any(each.kind == "race" for each in findings_of(lambda: launch(body, ones(8)))) != waits


@pytest.mark.parametrize(("dtype", "is_ordered"), [(F16, True), (asc.int8, False)])
def test_a2_narrows_a_broadcast_of_bytes_after_its_scalar_unit_has_waited(dtype, is_ordered):
    def body(out):
        asc.duplicate(ub(1), 0.0, 64)
        asc.adv.broadcast(ub(0, dtype), ub(1, dtype), [14, 84], [14, 1], 1)
        asc.data_copy(out, ub(0), 8)

    assert any(each.kind == "race" for each in findings_of(lambda: launch(body, ones(8)))) != is_ordered


@pytest.mark.parametrize("dtype", ["int16", "int64"])
def test_a_left_shift_on_the_950_goes_through_the_sign_bit(dtype):
    x = np.array([-1, 1, -2, np.iinfo(dtype).min, np.iinfo(dtype).max, 3], dtype)
    bits, kind = 8 * x.itemsize, getattr(asc, dtype)

    def steps(_):
        for row, amount in enumerate((1, bits - 1, bits)):
            asc.shift_left(ub(0, kind)[row * 16], ub(1, kind), amount, 6)

    rows = after(steps, None, x, chip=A950)[0].view(dtype)[:48].reshape(3, 16)[:, :6]
    assert rows.tolist() == [(x << 1).tolist(), (x << bits - 1).tolist(), [0] * 6]


def test_the_950_narrows_float64_with_no_subnormals_and_no_largest_number():
    x = np.array([-0.0, -1e-40, 1.5 * 2.0**-127, 1 + 2.0**-30, 3e38, -1e39])
    result = after(lambda _: asc.cast(ub(0), ub(1, asc.float64), asc.RoundMode.CAST_TRUNC, 6), None, x, chip=A950)[0]
    expected = np.array([0, 0, 2.0**-127, 1, np.nextafter(np.float32(3e38), 0), -np.inf], np.float32)
    assert result[:24].tolist() == expected.view(np.uint8).tolist()


@pytest.mark.parametrize(("chip", "expected"), [(A2, [0xF1, 0x4F]), (A950, [0x21, 0xFF])])
def test_the_950_casts_4_bit_elements_in_pairs(chip, expected):
    def steps(_):
        asc.cast(ub(0, asc.int4), ub(1, F16), asc.RoundMode.CAST_RINT, [0b1001, 0], 1, unary())

    assert after(steps, None, np.float16([1, 2, 3, 4]), chip=chip)[0][:2].tolist() == expected


def test_the_950_rounds_the_product_of_a_bfloat16_axpy_and_selects_bytes_by_256_bits():
    def steps(_):
        asc.axpy(ub(0, asc.bfloat16), ub(1, asc.bfloat16), 1 + 2**-7, 1)
        asc.select(ub(0, U8)[512], ub(2, U8), ub(2, U8), ub(2, U8)[512], asc.SelMode.VSEL_CMPMASK_SPR, 512)

    data = np.random.default_rng(0).integers(0, 256, 1024, np.uint8)
    total, factor = np.array([[-1 - 2**-6], [1 + 2**-7]], ml_dtypes.bfloat16)
    result = after(steps, total, factor, data, chip=A950)[0]
    assert result[:2].view(ml_dtypes.bfloat16) == total + factor * factor == 0
    bits = np.tile(np.unpackbits(data[:32], bitorder="little"), 2)
    np.testing.assert_array_equal(result[512:1024], np.where(bits, data[:512], data[512:]))


def test_a_pool_on_the_950_starts_again_where_it_was():
    @asc.jit
    def kernel(y):
        pipe, pool, kept, late = asc.TPipe(), asc.TBufPool(P.VECCALC, 1), asc.TBuf(P.VECCALC), asc.TBuf(P.VECCALC)
        pipe.init_buffer(kept, 64)
        pipe.init_buf_pool(pool, 32)
        pool.reset()
        pool.init_buffer(late, 32)
        gm(y).set_value(0, late.get(F32).get_phy_addr())

    on(A950)
    kernel[1](y := np.zeros(1, np.uint64))
    assert y[0] == 64


def test_cube_cores_meet_each_other_at_a_sync_all_for_vector_cores():
    @asc.jit(kernel_type=config.KernelType.MIX_AIC_1_2)
    def kernel():
        if asc.ascend_is_aiv() or asc.get_block_idx() == 0:
            asc.sync_all()

    with pytest.raises(jumar.KernelError, match=r"deadlock.*aic0"):
        kernel[2]()
    on(A950)
    kernel[2]()


def test_a_power_with_a_scalar_exponent_does_not_stop_the_950s_scalar_unit():
    @asc.jit(auto_sync=False)
    def kernel():
        asc.duplicate(ub(1, I32), 3, 64)
        asc.adv.power(ub(0, I32), ub(1, I32), 2, count=64, temp_buffer=scratch())
        ub(1, I32).set_value(0, 1)

    for chip, is_racy in ((A2, False), (A950, True)):
        on(chip)
        races = [each for each in findings_of(lambda: kernel[1]()) if each.kind == "race"]
        assert any("duplicate" in str(each) for each in races) == is_racy


@pytest.mark.parametrize(("dtype", "is_racy"), [(I16, False), (U8, True)])
def test_a_power_of_bytes_does_not_stop_the_scalar_unit(dtype, is_racy):
    def body(out):
        asc.duplicate(ub(1), 0.0, 2 * 8192)
        asc.adv.power(ub(0, dtype), ub(1, dtype), ub(2, dtype), count=64, temp_buffer=scratch())
        asc.data_copy(out, ub(1), 8)

    on(A950)
    assert any(each.kind == "race" for each in findings_of(lambda: launch(body, ones(8)))) == is_racy


def test_add_deq_relu_overwrites_its_sources_on_a2():
    def steps(_):
        asc.set_deq_scale(0.5)
        asc.add_deq_relu(ub(0, F16), ub(1, I32), ub(2, I32), 64)

    a, b = np.arange(-32, 32, dtype=np.int32), np.full(64, 3, np.int32)
    result, first, second = after(steps, None, a, b)
    assert (result.view(np.float16)[:64] == np.maximum(a + b, 0) / 2).all()
    assert (first.view(np.float32)[:64] == (a + b) / 2).all()
    assert (second.view(np.float16)[:64] == (a + b) / 2).all()


def test_trans_data_to_5hd_packs_its_tables():
    def steps(_):
        asc.trans_data_to_5hd(ub(2, U64), ub(2, U64)[16], asc.TransDataTo5HDParams(False, False, 1, 0, 0), dtype=F16)

    addresses = np.concatenate([np.arange(16) * 32, REGION + np.arange(16) * 32]).astype(np.uint64)
    tables = after(steps, None, None, addresses)[2].view(np.uint16)
    assert (np.concatenate([tables[:16], tables[64:80]]) == addresses // 32).all()


def test_float16_activations_round_each_step_unless_told_otherwise():
    def steps(_):
        asc.adv.faster_gelu(ub(0, F16), ub(1, F16), 16, temp_buffer=scratch())
        asc.adv.faster_gelu(ub(0, F16)[16], ub(1, F16), 16, temp_buffer=scratch(), high_precision=True)

    x = np.linspace(-8, 7, 16).astype(np.float16)
    narrow, wide = after(steps, None, x)[0].view(np.float16)[:32].reshape(2, 16)
    with np.errstate(over="ignore"):
        grown = np.exp((x * np.float16(-1.702)).astype(float)).astype(np.float16)
    assert (narrow == x / (grown + np.float16(1))).all()
    assert (narrow[0], wide[0]) == (0, np.float16(-8 / (1 + np.exp(8 * 1.702))))


def test_columns_are_summed_as_a_tree_and_digamma_covers_whole_eights():
    def steps(_):
        asc.adv.reduce_sum(ub(0), ub(1), [6, 64], asc.adv.ReducePattern.RA, temp_buffer=scratch())
        asc.adv.digamma(ub(2), ub(1), 3, temp_buffer=scratch())

    x = np.random.default_rng(0).uniform(1, 9, (6, 64)).astype(np.float32)
    sums, _, digammas = after(steps, None, x).view(np.float32)
    assert (sums[:64] == ((x[0] + x[4]) + x[2]) + ((x[1] + x[5]) + x[3])).all()
    assert np.isfinite(digammas[:16]).tolist() == [True] * 8 + [False] * 8


def test_a_slice_of_a_global_tensor_keeps_the_size():
    @asc.jit
    def kernel(y):
        whole = asc.GlobalTensor()
        whole.set_global_buffer(y, 8)
        whole.set_value(0, whole[3:].get_size())

    y = np.zeros(8, np.int64)
    kernel[1](y)
    assert y[0] == 8


def test_nd_to_nz_into_ub_starts_one_matrix_stride_in():
    def steps(memory):
        asc.data_copy(
            ub(0, F16), memory.reinterpret_cast(F16)[REGION // 2], asc.Nd2NzParams(2, 16, 32, 512, 32, 16, 1, 16)
        )

    x = np.arange(1024, dtype=np.float16).reshape(2, 16, 32)
    with pytest.warns(jumar.KernelWarning, match="one matrix"):
        result = after(steps, None, x)[0].view(np.float16)
    assert (result[16:528] == nz(x[1])).all()
    assert np.isnan(result[:16]).all()


def test_a2_has_no_padded_copy_to_l1():
    def body(memory):
        extent, pads = asc.DataCopyExtParams(1, 20), asc.DataCopyPadExtParams(F32, True, 0, 3, 0)
        asc.data_copy_pad(asc.LocalTensor(F32, P.A1, 0, 8), memory, extent, pads)

    with pytest.raises(jumar.KernelError, match="moves nothing"):
        launch(body)


def test_the_950s_vector_calls_follow_its_register_functions():
    def steps(_):
        out, binary = ub(0, U8), asc.BinaryRepeatParams(1, 1, 1, 8, 8, 8)
        asc.compare(out, ub(1), ub(1), asc.CMPMODE.EQ, 9)
        asc.compare(out[32], ub(1), ub(1), asc.CMPMODE.EQ, 3, 1, binary, is_set_mask=False)
        asc.add_relu_cast(out[64].reinterpret_cast(asc.int8), ub(2, I16), ub(2, I16), 1)
        asc.cast(ub(0)[24], ub(1), asc.RoundMode.CAST_RINT, 1)
        asc.rsqrt(ub(0)[64], ub(1)[64], 64)

    x = np.concatenate([np.full(64, -0.0), np.linspace(1, 9, 64)]).astype(np.float32)
    result = after(steps, None, x, np.array([30000], np.int16), chip=A950)[0]
    assert result[:9].tolist() == [255, 1, 0, 0, 0, 0, 0, 0, 255]
    assert (result[32], result[64], result.view(np.uint32)[24]) == (0b111, 0, 1 << 31)
    assert (result.view(np.float32)[64:128] == np.float32(1) / np.sqrt(x[64:])).all()


def test_the_start_of_a_2d_load_counts_strides_on_the_950():
    @asc.jit(kernel_type=asc.runtime.config.KernelType.MIX_AIC_1_1)
    def kernel(x, y):
        staged = local(F16, P.A1)
        asc.load_data(staged, gm(x), asc.LoadData2DParams(start_index=1, repeat_times=1, src_stride=2))
        fence()
        asc.data_copy(local(F16, P.VECIN), staged, 512)
        asc.sync_all(False)
        asc.data_copy(gm(y), local(F16, P.VECIN), 512)

    x, y = np.arange(1024, dtype=np.float16), np.zeros(512, np.float16)
    on(A950)
    kernel[1](x, y)
    assert (y == x[512:]).all()


def test_a_transposing_2d_load_to_l0b_keeps_its_gap_and_ignores_its_start_on_the_950():
    @asc.jit
    def kernel(x, y):
        staged, left, right, sums = local(F16, P.A1), local(F16, P.A2), local(F16, P.B2), local(F32, P.CO1)
        asc.data_copy(staged, gm(x), 1024)
        fence()
        asc.load_data(left, staged[768:], asc.LoadData2DParams(0, 1, 1))
        asc.load_data(right, staged, asc.LoadData2DParams(1, 2, 1, 0, 1, True))
        fence()
        asc.mmad(sums, left, right[512:], asc.MmadParams(16, 16, 16))
        fence()
        asc.fixpipe(gm(y), sums, asc.FixpipeParamsV220(16, 16, 16, 16))

    x, y = np.arange(1024, dtype=np.float16).reshape(4, 16, 16), np.zeros((16, 16), np.float32)
    x[3] = np.eye(16)
    on(A950)
    with pytest.warns(jumar.KernelWarning, match="start_index has no effect"):
        kernel[1](x, y)
    assert (y == x[1]).all()
