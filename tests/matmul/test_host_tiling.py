"""Tilings from asc.lib.host obey the constraints that the vendor documents for TCubeTiling."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import asc
from asc.lib import host

GM, ND = host.TPosition.GM, host.CubeFormat.ND
BITS = {host.DataType.DT_FLOAT: 32, host.DataType.DT_FLOAT16: 16, host.DataType.DT_INT8: 8, host.DataType.DT_INT4: 4}
KB = 1024
L0C_BYTES = {"Ascend910B1": 128 * KB, "Ascend950PR": 256 * KB}

extents = st.one_of(st.integers(1, 300), st.integers(1, 100_000), st.sampled_from([2**n for n in range(4, 17)]))


def tiler(m, n, k, cores=1, chip="Ascend910B1", dtype=host.DataType.DT_FLOAT16, trans=(False, False), c_at=GM):
    tiling = host.MultiCoreMatmulTiling(host.PlatformAscendCManager.get_instance(chip))
    tiling.set_a_type(GM, ND, dtype, trans[0])
    tiling.set_b_type(GM, ND, dtype, trans[1])
    tiling.set_c_type(c_at, ND, host.DataType.DT_FLOAT)
    tiling.set_shape(m, n, k)
    tiling.set_dim(cores)
    return tiling


def solve(tiling):
    result = asc.adv.TCubeTiling()
    assert tiling.get_tiling(result) == 0
    return result


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    shape=st.tuples(extents, extents, extents),
    cores=st.integers(1, 64),
    chip=st.sampled_from(list(L0C_BYTES)),
    dtype=st.sampled_from(list(BITS)),
    trans=st.tuples(st.booleans(), st.booleans()),
    c_at=st.sampled_from([GM, host.TPosition.VECIN]),
    bias=st.booleans(),
    l1_bytes=st.sampled_from([512 * KB, 100 * KB, 16 * KB]),
)
def test_any_shape_gets_a_tiling_that_fits(shape, cores, chip, dtype, trans, c_at, bias, l1_bytes):
    m, n, k = shape
    tiling = tiler(m, n, k, cores, chip, dtype, trans, c_at)
    tiling.enable_bias(bias)
    tiling.set_buffer_space(l1_bytes)
    t = solve(tiling)

    assert (t.m, t.n, t.k_a, t.k_b, t.single_core_k) == (m, n, k, k, k)
    assert t.used_core_num == math.ceil(m / t.single_core_m) * math.ceil(n / t.single_core_n) <= cores
    assert tiling.get_core_num()[0] == t.used_core_num
    assert t.base_m % 16 == t.base_n % 16 == t.base_k % max(16, 256 // BITS[dtype]) == 0
    a_block, b_block = (rows * t.base_k * BITS[dtype] // 8 for rows in (t.base_m, t.base_n))
    assert a_block * t.db_l0a <= 64 * KB
    assert b_block * t.db_l0b <= 64 * KB
    assert t.base_m * t.base_n * 4 * t.db_l0c <= L0C_BYTES[chip]
    assert a_block * t.depth_a1 + b_block * t.depth_b1 + bias * t.base_n * 4 <= l1_bytes
    for depth, step, step_k in ((t.depth_a1, t.step_m, t.step_k_a), (t.depth_b1, t.step_n, t.step_k_b)):
        assert depth / (step * step_k) in (1, 2)
        assert step == 1 or step_k * t.base_k >= k
    if bias and chip == "Ascend910B1":
        assert t.base_n * 4 <= KB
    if c_at is not GM:
        assert 2 * t.base_m * t.base_n * 4 <= 248 * KB


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(m=st.integers(4, 13), n=st.integers(4, 13), cores=st.sampled_from([1, 2, 16, 24, 40, 48]))
def test_powers_of_two_are_cut_without_tails(m, n, cores):
    t = solve(tiler(2**m, 2**n, 512, cores, c_at=host.TPosition.VECIN))
    assert t.single_core_m % t.base_m == t.single_core_n % t.base_n == 0
    assert t.m % t.single_core_m == t.n % t.single_core_n == 0


def test_a_large_product_gets_the_recommended_block():
    t = solve(tiler(4096, 4096, 4096, 24))
    assert (t.base_m, t.base_n, t.base_k, t.db_l0a, t.db_l0b) == (128, 256, 64, 2, 2)


def test_demands_on_the_share_and_the_block_are_met():
    tiling = tiler(3000, 2000, 700, 48)
    tiling.set_align_split(96, -1, -1)
    tiling.set_single_range(max_n=400, min_m=500)
    tiling.set_fix_split(base_n_in=80)
    tiling.set_split_range(max_base_m=64, max_base_k=32)
    tiling.set_traverse(host.MatrixTraverse.FIRSTN)
    t = solve(tiling)
    assert t.single_core_m % 96 == 0
    assert t.single_core_m >= 500
    assert t.single_core_n <= 400
    assert (t.base_n, t.iterate_order) == (80, 1)
    assert t.base_m <= 64
    assert t.base_k <= 32
    assert tiling.get_single_shape() == (t.single_core_m, t.single_core_n, 700)


def test_k_is_shared_out_only_on_request():
    tiling = tiler(32, 32, 16384, 24)
    assert solve(tiling).single_core_k == 16384
    tiling.enable_multi_core_split_k(True)
    t = solve(tiling)
    assert t.single_core_k < 16384
    assert t.used_core_num == (32 // t.single_core_m) * (32 // t.single_core_n) * math.ceil(16384 / t.single_core_k)


def test_an_outer_product_takes_all_of_k_and_two_blocks_of_l0c():
    tiling = tiler(1024, 1024, 200)
    tiling.set_matmul_config_params(schedule_type=host.ScheduleType.OUTER_PRODUCT)
    t = solve(tiling)
    assert t.base_k >= 200
    assert 2 * t.base_m * t.base_n * 4 <= 128 * KB


@pytest.mark.parametrize("shape", [(256, 512, 192), (5000, 300, 700), (40, 9000, 3000), (1, 1, 1)])
def test_n_buffer_33_keeps_three_by_three_blocks_of_a_in_l1(shape):
    tiling = tiler(*shape, cores=24)
    tiling.set_matmul_config_params(schedule_type=host.ScheduleType.N_BUFFER_33)
    t = solve(tiling)
    assert t.step_m == math.ceil(t.single_core_m / t.base_m) <= 3
    assert t.step_k_a == t.step_k_b == math.ceil(t.single_core_k / t.base_k) <= 3
    assert (t.depth_a1 * t.base_m + t.depth_b1 * t.base_n) * t.base_k * 2 <= 512 * KB


def test_n_buffer_33_fails_for_an_a_that_l1_cannot_hold():
    tiling = tiler(4096, 64, 4096, cores=2)
    tiling.set_matmul_config_params(schedule_type=host.ScheduleType.N_BUFFER_33)
    with pytest.warns(host.TilingWarning, match="3 by 3"):
        assert tiling.get_tiling(asc.adv.TCubeTiling()) == -1


def test_a_part_of_larger_matrices():
    tiling = tiler(-1, -1, 60)
    tiling.set_org_shape(100, 200, 64, 80)
    t = solve(tiling)
    assert (t.m, t.n, t.k_a, t.k_b) == (100, 200, 64, 80)
    assert (t.single_core_m, t.single_core_n, t.single_core_k) == (100, 200, 60)


def test_a_shape_beyond_the_original_one_is_tiled_as_given():
    tiling = tiler(128, 256, 64)
    tiling.set_org_shape(100, 200, 32)
    t = solve(tiling)
    assert (t.m, t.n, t.k_a, t.k_b) == (100, 200, 32, 32)
    assert (t.single_core_m, t.single_core_n, t.single_core_k) == (128, 256, 64)


@pytest.mark.parametrize(
    ("demand", "reason"),
    [
        (lambda t: t.set_fix_split(256, 256), "262144 bytes of L0C, which has 131072"),
        (lambda t: t.set_fix_split(2048), "exceeds a core's share"),
        (lambda t: t.set_shape(0, 16, 16), "m is 0"),
        (lambda t: t.set_buffer_space(512), "bytes of L1"),
        (lambda t: t.set_single_range(max_m=16), "more than the 4 cores"),
        (lambda t: t.set_batch_num(2), "a batch of 2 needs"),
        (lambda t: t.set_mad_type(host.MatrixMadType.MXMODE), "MXMODE is for the Ascend 950"),
    ],
)
def test_an_impossible_request_says_why_and_changes_nothing(demand, reason):
    tiling, result = tiler(1024, 1024, 1024, 4), asc.adv.TCubeTiling(base_m=7)
    demand(tiling)
    with pytest.warns(host.TilingWarning, match=reason) as caught:
        assert tiling.get_tiling(result) == -1
    assert caught[0].filename == __file__
    assert (result.base_m, result.m, tiling.get_core_num()) == (7, 0, None)


@pytest.mark.parametrize(
    "setter",
    [
        lambda t: t.set_fix_split(24),
        lambda t: t.set_dim(0),
        lambda t: t.set_buffer_space(1 << 20),
        lambda t: t.set_batch_num(0),
        lambda t: t.set_a_type(GM, ND, host.DataType.DT_STRING, False),
    ],
)
def test_a_bad_setting_is_refused_at_the_callers_line(setter):
    with pytest.warns(host.TilingWarning) as caught:
        assert setter(tiler(64, 64, 64)) == -1
    assert caught[0].filename == __file__


def test_platform_queries():
    platform = host.PlatformAscendCManager.get_instance("Ascend910B1")
    assert (platform.get_core_num_aic(), platform.get_core_num_aiv()) == (24, 48)
    assert platform.get_core_mem_size(host.CoreMemType.L0_C) == 128 * KB
    assert platform.get_lib_api_work_space_size() == 16 * KB * KB
    with pytest.raises(ValueError, match="unknown chip"):
        host.PlatformAscendCManager.get_instance("Ascend1")


def test_a_fixed_base_k_is_cut_to_the_depth_of_the_product():
    tiling = tiler(128, 512, 64, 1)
    tiling.set_fix_split(128, 128, 128)
    assert solve(tiling).base_k == 64


@pytest.mark.parametrize(("base", "share"), [((128, 64), (512, 64)), ((32, 64), (256, 128))])
def test_even_cuts_into_fixed_blocks_are_along_the_shorter_side_of_the_block(base, share):
    tiling = tiler(512, 128, 128, cores=2)
    tiling.set_fix_split(*base, 128)
    result = solve(tiling)
    assert (result.single_core_m, result.single_core_n) == share
