"""The 950's own calls from `asc`, directly and by way of the Ascend C that it emits."""

import ml_dtypes
import numpy as np
import pytest

import asc
import asc.lib.host as host
import jumar
from tests.cube.rig import P, gm, local, settle

RNG = np.random.default_rng(950)


@pytest.fixture(params=["0", "1"], ids=["directly", "through C++"])
def both_ways(request, use_chip, monkeypatch):
    use_chip("Ascend950PR")
    monkeypatch.setenv("JUMAR_VIA_SOURCE", request.param)


@asc.jit
def on_vectors(x, y, total):
    a, r = local(asc.float32, P.VECIN, 0, 1024), local(asc.float32, P.VECOUT, 1024, 4096)
    mutex = asc.alloc_mutex_id()
    asc.mutex_lock(asc.PipeID.PIPE_MTE2, mutex)
    asc.set_loop_mode_para(asc.LoopModeParams(2, 1, 256, 128, 0, 0), asc.DataCopyMVType.OUT_TO_UB)
    pieces, pads = asc.DataCopyExtParams(8, 16, 16, 0), asc.DataCopyPadExtParams(asc.float32)
    asc.data_copy_pad(a, gm(x), pieces, pads, mode=asc.PaddingMode.Compact)
    asc.reset_loop_mode_para(asc.DataCopyMVType.OUT_TO_UB)
    asc.mutex_unlock(asc.PipeID.PIPE_MTE2, mutex)
    asc.mutex_lock(asc.PipeID.PIPE_V, mutex)
    asc.subs(r, a, 1.5, 64)
    asc.truncate(r[64:], a, asc.RoundMode.CAST_CEIL, 64)
    asc.de_interleave(r[128:], r[160:], a, 64)
    asc.arith_progression(r[192:], 1.0, 0.5, 128)
    asc.create_vec_index(r[320:], 3.0, 64, 2, 1, 8)
    asc.mutex_unlock(asc.PipeID.PIPE_V, mutex)
    asc.mutex_lock(asc.PipeID.PIPE_MTE3, mutex)
    asc.data_copy(gm(y), r, 448)
    asc.mutex_unlock(asc.PipeID.PIPE_MTE3, mutex)
    asc.release_mutex_id(mutex)
    asc.atomic_add(total, 5)


def test_vector_calls(both_ways):
    x, y, total = RNG.normal(0, 3, (16, 8)).astype(np.float32), np.zeros(448, np.float32), np.ones(1, np.int32)
    with jumar.check() as report:
        on_vectors[1](x, y, total)
    a, steps = x[:, :4].ravel(), np.arange(128)
    np.testing.assert_array_equal(y, np.concatenate([a - 1.5, np.ceil(a), a[::2], a[1::2], 1 + steps / 2, 3 + steps]))
    assert total == 6
    assert not report.findings


@asc.jit
def random_numbers(words, floats):
    a, b = local(asc.uint32, P.VECOUT, 0, 1024), local(asc.float32, P.VECOUT, 1024, 1024)
    asc.adv.philox_random(a, [0xA4093822, 0x299F31D0], [0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344], 8, rounds=10)
    asc.adv.philox_random(a[8:], [0, 0], [0, 0, 0, 0], 8)
    asc.adv.philox_random(a[16:], [1, 2], [2**32 - 2, 2**32 - 1, 0, 0], 48)
    asc.adv.philox_random(b, [1, 2], [0, 0, 1, 0], asc.adv.PhiloxRandomParams(16, 3, 8))
    settle()
    asc.data_copy(gm(words), a, 64)
    asc.data_copy(gm(floats), b, 24)


def test_philox_gives_the_published_answers_and_carries_its_counter(both_ways):
    words, floats = np.zeros(64, np.uint32), np.zeros((3, 8), np.float32)
    random_numbers[1](words, floats)
    # The known answers of Random123, for ten rounds and for seven.
    assert words[:4].tolist() == [0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1]
    assert words[8:12].tolist() == [0x5F6FB709, 0x0D893F64, 0x4F121F81, 0x4F730A48]
    np.testing.assert_array_equal(floats, words[24:].reshape(5, 8)[::2] % 2**23 / 2**23)


@asc.jit(matmul_cube_only=True)
def scaled_product(a, b, a_scales, b_scales, c, tiling, workspace, transposes: bool):
    pipe, plain = asc.TPipe(), asc.CubeFormat.ND
    operand = asc.adv.MatmulType(P.GM, plain, a.dtype, is_trans=True, scaled=True)
    result = asc.adv.MatmulType(P.GM, plain, asc.float32)
    matmul = asc.adv.Matmul(operand, operand, result, matmul_policy=asc.MatmulPolicy.MatmulWithScalePolicy)
    asc.adv.register_matmul(pipe, workspace, matmul, tiling)
    matmul.set_tensor_a(gm(a), transposes)
    matmul.set_tensor_b(gm(b), transposes)
    matmul.set_tensor_scale_a(gm(a_scales), transposes)
    matmul.set_tensor_scale_b(gm(b_scales), transposes)
    matmul.iterate_all(gm(c))
    matmul.end()


@pytest.mark.parametrize("transposes", [False, True])
def test_matmul_takes_block_scales(both_ways, transposes):
    m, n, k = 70, 50, 290
    tiler, tiling = host.MatmulApiTiling(), asc.adv.TCubeTiling()
    for setter in (tiler.set_a_type, tiler.set_b_type):
        setter(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT8_E4M3FN, transposes)
    tiler.set_shape(m, n, k), tiler.set_fix_split(32, 32, 128), tiler.set_mad_type(host.MatrixMadType.MXMODE)
    assert tiler.get_tiling(tiling) == 0
    a, b = (RNG.integers(-4, 5, (rows, k)).astype(ml_dtypes.float8_e4m3fn) for rows in (m, n))
    s, t = ((2.0 ** RNG.integers(-2, 3, (rows, 5, 2))).astype(ml_dtypes.float8_e8m0fnu) for rows in (m, n))
    stored = (a.T, b, s.swapaxes(0, 1), t) if transposes else (a, b.T, s, t.swapaxes(0, 1))
    c = np.zeros((m, n), np.float32)
    scaled_product[1](*map(np.ascontiguousarray, stored), c, tiling, np.zeros(16 << 20, np.uint8), transposes)
    left, right = (x.astype(float) * y.astype(float).reshape(-1, 10).repeat(32, 1)[:, :k] for x, y in ((a, s), (b, t)))
    np.testing.assert_array_equal(c, left @ right.T)
