import numpy as np
import pytest

import asc
import jumar
from tests.cube.rig import BFLOAT16, P, exact, gm, in_l0, in_l1, local, nz, settle, small, zz

M, N, K = 32, 48, 32
Q, ROW_MAJOR, NZ = asc.QuantModes, asc.CO2Layout.ROW_MAJOR, asc.CO2Layout.NZ


def operands(dtype):
    rng = np.random.default_rng(0)
    a, b = small(rng, (M, K), dtype), small(rng, (K, N), dtype)
    return zz(a), nz(b.T), exact(a, b)


def word(scale, offset=0, signed=True):
    return int(np.float32(scale).view(np.uint32)) | (offset & 0x1FF) << 37 | signed << 46


@asc.jit
def results(a, b):
    c = local(asc.int32 if a.dtype == asc.int8 else asc.float32, P.CO1)
    size = a.dtype.sizeof()
    asc.mmad(c, in_l0(a, P.A2, M * K * size // 512, 0), in_l0(b, P.B2, N * K * size // 512), asc.MmadParams(M, N, K))
    settle()
    return c


@asc.jit
def fixpipe_kernel(a, b, y, words, m, n, stride, mode, relu, split, layout: asc.ConstExpr, per_column: asc.ConstExpr):
    c = results(a, b)
    params = asc.FixpipeParamsV220(n, m, M, stride, mode, gm(words).get_value(0), relu_en=relu, is_channel_split=split)
    if per_column:
        asc.fixpipe(gm(y), c, in_l1(words, N), params, asc.FixpipeConfig(layout))
    else:
        asc.fixpipe(gm(y), c, params, asc.FixpipeConfig(layout))


def carried(source, dtype, mode, words=(0,), m=M, n=N, stride=N, relu=0, split=0, layout=ROW_MAJOR):
    a, b, total = operands(source)
    y = np.zeros((M, N), dtype)
    fixpipe_kernel[1](a, b, y, np.array(words, np.uint64), m, n, stride, int(mode), relu, split, layout, len(words) > 1)
    return y, total


@pytest.mark.parametrize(("dtype", "mode"), [(np.float32, Q.NoQuant), (np.float16, Q.F322F16), (BFLOAT16, Q.F322BF16)])
def test_casts_with_relu_and_tails(dtype, mode):
    y, total = carried(np.float16, dtype, mode, m=21, n=37, relu=1)
    expected = np.pad(total[:21, :37].clip(0), ((0, 11), (0, 11))).astype(dtype)
    np.testing.assert_array_equal(y.astype(np.float32), expected.astype(np.float32))


@pytest.mark.parametrize(("source", "mode"), [(np.int8, Q.REQ8), (np.float16, Q.QF322B8_PRE)])
def test_one_scale_to_8_bits_rounds_to_even_adds_the_offset_and_saturates(source, mode):
    y, total = carried(source, np.int8, mode, [word(0.5, -20)])
    np.testing.assert_array_equal(y, (np.rint(total / 2) - 20).clip(-128, 127))
    y, _ = carried(source, np.int8, mode, [word(0.5, 100, signed=False)])
    np.testing.assert_array_equal(y.view(np.uint8), (np.rint(total / 2) + 100).clip(0, 255))


def test_a_scale_keeps_ten_bits_of_mantissa():
    y, total = carried(np.int8, np.float16, Q.DEQF16, [word(1 + 2.0**-10 - 2.0**-20)])
    np.testing.assert_array_equal(y, total)


def test_a_scale_for_each_column():
    scales = np.arange(1, N + 1) / 64
    y, total = carried(np.int8, np.float16, Q.VDEQF16, [word(scale) for scale in scales])
    np.testing.assert_array_equal(y, (total * scales).astype(np.float16))


@pytest.mark.parametrize(("split", "width"), [(0, 16), (1, 8)])
def test_nz_output(split, width):
    y, total = carried(np.float16, np.float32, Q.NoQuant, stride=M * width // 8, split=split, layout=NZ)
    np.testing.assert_array_equal(y.ravel(), nz(total, width))


def test_8_bit_nz_output_merges_pairs_of_columns():
    y, total = carried(np.int8, np.int8, Q.REQ8, [word(1)], stride=M, layout=NZ)
    total = total.clip(-128, 127)
    np.testing.assert_array_equal(y.ravel(), np.concatenate([total[:, :32].ravel(), total[:, 32:].ravel()]))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mode": Q.NoQuant}, "quant_pre must be QuantModes.F322F16"),
        ({"n": 4096}, "n_size is 4096, but must be from 0 to 4095"),
        ({"stride": 0}, "dst_stride is 0"),
        ({"split": 1}, "channel splitting"),
    ],
)
def test_faults(options, message):
    with pytest.raises(jumar.KernelError, match=message):
        carried(np.float16, np.float16, **{"mode": Q.F322F16, **options})


@asc.jit
def atomic_kernel(a, b, y):
    c = results(a, b)
    asc.set_atomic_add(asc.float32)
    asc.fixpipe(gm(y), c, asc.FixpipeParamsV220(16, M, M, 16, nd_num=3, src_nd_stride=2, dst_nd_stride=M * 16))
    asc.set_atomic_none()


def test_several_matrices_added_atomically_by_several_blocks():
    a, b, total = operands(np.float16)
    y = np.ones((3, M, 16), np.float32)
    atomic_kernel[4](a, b, y)
    np.testing.assert_array_equal(np.concatenate(y, axis=1), 1 + 4 * total)


@asc.jit
def copy_kernel(a, b, y, words, mode):
    c, scales = results(a, b), local(asc.uint64, P.C2PIPE2GM, 0, 2048)
    asc.data_copy(scales, in_l1(words, N), N)
    settle()
    asc.set_fix_pipe_config(scales)
    asc.set_fix_pipe_pre_quant_flag(gm(words).get_value(0))
    asc.set_fix_pipe_nz2nd_flag(1, 0, 0)
    asc.data_copy(gm(y), c, asc.DataCopyCO12DstParams(N, M, N, M, mode, 1, False, True))


@pytest.mark.parametrize("mode", [Q.DEQF16, Q.VDEQF16])
def test_data_copy_takes_its_scales_from_registers(mode):
    a, b, total = operands(np.int8)
    scales, y = np.arange(1, N + 1) / 8, np.zeros((M, N), np.float16)
    copy_kernel[1](a, b, y, np.array([word(scale) for scale in scales], np.uint64), int(mode))
    np.testing.assert_array_equal(y, (total.clip(0) * (scales if mode is Q.VDEQF16 else scales[0])).astype(np.float16))


@asc.jit
def chained_kernel(a, b, y):
    c, l1 = results(a, b), local(asc.float16, P.A1)
    asc.fixpipe(l1, c, asc.FixpipeParamsV220(N, M, M, M, Q.F322F16), asc.FixpipeConfig.cfg_nz())
    settle()
    asc.data_copy(gm(y), l1, M * N)


def test_results_can_go_back_to_l1_as_the_next_operand():
    a, b, total = operands(np.float16)
    y = np.zeros(M * N, np.float16)
    chained_kernel[1](a, b, y)
    np.testing.assert_array_equal(y, nz(total, 16))
