"""The model, against the vendor's rates and timings and against what must hold for any schedule."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import asc
import jumar
from benchmarks.calibration import cases, kernels
from examples import hccl_reduce_scatter, matmul_activation
from tests.timeline.support import VECIN, Event, add, adds, estimate, on_cores, run_program, source_of

A2_CYCLES_PER_US = 1850


def test_profiling_changes_no_result():
    with jumar.profile() as profile:
        result, expected = add(cores=5)
    np.testing.assert_array_equal(result, expected)
    [launch] = profile.launches
    assert (launch.kernel, launch.chip, launch.blocks, launch.bound) == ("add", "Ascend910B1", 5, "MTE2")
    assert (launch.traffic.read_bytes, launch.traffic.written_bytes) == (2 * result.nbytes, result.nbytes)
    assert sum(line.busy_us for line in launch.lines if line.pipe == "V") == pytest.approx(launch.pipes["V"].busy_us)
    assert "data_copy" in source_of(launch.lines[0])
    assert "wait_flag" in source_of(max(launch.lines, key=lambda line: line.stall_us))


@pytest.mark.parametrize(
    ("places", "strides", "ticks"),
    [
        ((0x20000, 0, 0x10100), (1, 8), 2390),
        ((0x10000, 0, 0x4000), (1, 8), 4167),
        ((0x14100, 0, 0x10000), (1, 8), 4167),
        ((0x4000, 0, 0x10100), (1, 8), 2389),
        ((0x4020, 0, 0x10100), (1, 8), 3751),
        ((0x10100, 0, 0x10100), (1, 8), 2390),
        ((0x10100, 0, 0x10100), (0, 1), 3584),
        ((0x10100, 0, 0x10100), (0, 8), 2389),
    ],
)
def test_bank_conflicts_follow_the_vendors_measurements(places, strides, ticks):
    """The ticks, of 50 MHz, are from asc-devkit's bank_conflict_ub example."""
    launch = estimate(adds, 1000, places, strides)
    assert on_cores(launch) == pytest.approx(ticks / 50, rel=0.12)
    assert any("bank conflicts" in advice.message for advice in launch.advice) == (ticks > 3000)


@asc.jit
def add_into_columns_kernel():
    dst, src = asc.LocalTensor(asc.float32, VECIN, 0, 512), asc.LocalTensor(asc.float32, VECIN, 0x4000, 512)
    asc.add(dst, src, src, 64, 8, asc.BinaryRepeatParams(8, 1, 1, 1, 8, 8))


def test_a_bank_group_of_the_950_takes_one_write_in_a_cycle(use_chip):
    use_chip("Ascend950PR")
    start, repeats, blocks = 30, 8, 8
    cycles = estimate(add_into_columns_kernel[1]).pipes["V"].busy_us * 1650
    assert cycles == pytest.approx(start + repeats * blocks, rel=0.02)


QUICK_ROWS = (
    "add_c4_a2",
    "add_c6_a2",
    "copy_ub_s6_a2",
    "copy_l1_s3_a2",
    "add_c2_950",
    "copy_l1_s6_950",
    "copy_l1_s7_950",
    "add_c1_a2",
    "copy_ub_s8_a2",
    "copy_ub_s7_950",
    "nd2nz_s1_a2",
)
QUICK_CASES = [case for case in cases.published() + cases.published("unfitted.tsv") if case.name in QUICK_ROWS]


@pytest.mark.parametrize("case", QUICK_CASES, ids=lambda case: case.name)
def test_the_shipped_constants_fit_published_rows(case, use_chip):
    use_chip(case.chip.name)
    assert estimate(case.launch, sample=False).time_us == pytest.approx(case.measured_us, rel=0.2)


@pytest.mark.parametrize("name", ["Ascend910B1", "Ascend950PR"])
def test_the_cube_does_4096_products_a_cycle(name, use_chip):
    use_chip(name)
    a, b = np.random.default_rng(0).integers(-2, 3, (2, 512, 512)).astype(np.float16)

    def product(*staging):
        c = np.zeros((512, 512), np.float32)
        layout = 512, 512, 1, 128, 256, *staging, 99, name == "Ascend910B1"
        launch = estimate(kernels.matmul[1], a, b, c, 512, *layout)
        np.testing.assert_array_equal(c, a.astype(np.float32) @ b.astype(np.float32).T)
        return launch

    shallow, deep, with_unit_flag = product(1, 1, 1, 0), product(4, 4, 2, 0), product(4, 4, 2, 1)
    cycles = deep.pipes["M"].busy_us * (A2_CYCLES_PER_US if name == "Ascend910B1" else 1650)
    assert cycles == pytest.approx(512**3 / 4096, rel=0.03)
    assert with_unit_flag.time_us <= deep.time_us < 0.8 * shallow.time_us


def test_l2_serves_a_second_pass_unless_it_is_bypassed():
    x = np.zeros(128 * 512, np.float16)
    cached = estimate(kernels.read_own_rows[1], x, 128, 128, 512, 128, 512, 1, 4, False)
    bypassing = estimate(kernels.read_all_rows[1], x, 4, 128, 0, False)
    assert (cached.traffic.gm_bytes, cached.traffic.l2_hit_rate) == (x.nbytes, 0.75)
    assert (bypassing.traffic.gm_bytes, bypassing.traffic.l2_hit_rate) == (4 * x.nbytes, 0)


def test_cores_take_turns_at_a_line_past_l2():
    x = np.zeros(48 * 128 * 512, np.float16)
    launches = [
        estimate(kernels.read_all_rows[cores], x, 4, 128, rotation, False)
        for cores, rotation in ((1, 0), (2, 0), (24, 0), (48, 0), (48, 1))
    ]
    alone, pair, half, every, staggered = map(on_cores, launches)
    assert pair == pytest.approx(alone, rel=0.02)
    assert every == pytest.approx(2 * half, rel=0.1)
    assert staggered < 0.7 * every
    advised = [any("same lines" in advice.message for advice in launch.advice) for launch in launches]
    assert advised == [False, False, True, True, False]


@pytest.mark.parametrize(("cores", "is_slower"), [(1, True), (48, False)])
def test_short_rows_slow_a_copy_engine_but_not_global_memory(cores, is_slower):
    """The vendor measured the cost of alignment on one core. L2 fetches whole lines for any row."""
    x = np.zeros(cores * 256 * 1024, np.float16)
    narrow, wide = (
        on_cores(estimate(kernels.read_own_rows[cores], x, 256, 256, 1024, *tile, 1, 1, False))
        for tile in ((128, 128), (32, 512))
    )
    assert (narrow > 1.1 * wide) == is_slower


@asc.jit
def one_by_one_kernel(x: asc.GlobalAddress, step: int):
    for turn in range(100):
        asc.data_copy(asc.LocalTensor(asc.float16, VECIN, 0, 16), kernels.tensor_at(x + turn * step), 16)
        asc.pipe_barrier(asc.PipeID.PIPE_MTE2)


def test_a_copy_that_l2_serves_arrives_sooner():
    x = np.zeros(100 * 256, np.float16)
    same_line, new_lines = (on_cores(estimate(one_by_one_kernel[1], x, step)) for step in (0, 256))
    assert same_line < new_lines / 2


def test_blocks_beyond_the_cores_wait_for_one():
    one, full, more, twice = (on_cores(estimate(adds, 500, blocks=blocks)) for blocks in (1, 48, 49, 96))
    assert full == pytest.approx(one)
    assert more == pytest.approx(twice) == pytest.approx(2 * one, rel=0.02)


STEPS = st.lists(st.tuples(st.integers(0, 2), st.integers(1, 128), st.integers(0, 1)), min_size=1, max_size=80)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(STEPS)
def test_time_lies_between_the_busiest_pipe_and_all_pipes_in_turn(steps):
    launch, serial = estimate(run_program, steps), estimate(run_program, [(*step[:2], 1) for step in steps])
    busy = [pipe.busy_us for pipe in launch.pipes.values()]
    assert max(busy) <= on_cores(launch) + 1e-6 <= sum(busy) + 2e-6
    assert launch.time_us <= serial.time_us + 1e-6
    assert on_cores(serial) >= sum(pipe.busy_us for name, pipe in serial.pipes.items() if name != "S")
    assert launch.roofline.share <= 1


@asc.jit
def late_set_kernel(count: int):
    tile = asc.LocalTensor(asc.float32, VECIN, 0, 4096)
    asc.wait_flag(Event.MTE2_V, 0)
    for _ in range(count):
        asc.exp(tile, tile, 4096)
    asc.set_flag(Event.MTE2_V, 0)


def test_work_that_queues_behind_a_wait_is_all_timed():
    launch = estimate(late_set_kernel[2], 100)
    assert on_cores(launch) >= launch.pipes["V"].busy_us >= 100 * 4096 / 32 / A2_CYCLES_PER_US


@asc.jit
def passed_over_kernel(x: asc.GlobalAddress, copies_to_l1: int):
    asc.wait_flag(Event.V_MTE2, 0)
    for _ in range(copies_to_l1):
        asc.data_copy(asc.LocalTensor(asc.float16, asc.TPosition.A1, 0, 16), kernels.tensor_at(x), 16)
    tile = asc.LocalTensor(asc.float16, VECIN, 0, 4096)
    asc.data_copy(tile, kernels.tensor_at(x), 4096)
    asc.set_flag(Event.MTE2_V, 0)
    asc.set_flag(Event.V_MTE2, 0)
    asc.wait_flag(Event.MTE2_V, 0)
    asc.exp(tile, tile, 4096)


def test_a_cube_cores_copy_takes_no_turn_in_a_vector_cores_queue():
    launch = estimate(passed_over_kernel[1], np.zeros(4096, np.float16), 3)
    assert not launch.notes
    assert {line.pipe for line in launch.lines if "data_copy(tile" in source_of(line)} == {"S", "MTE2"}
    assert on_cores(launch) > launch.pipes["MTE2"].by_core_us["AIV"] + launch.pipes["V"].busy_us


@asc.jit
def uneven_kernel(rounds: int):
    """In each round another core has all the work."""
    tile = asc.LocalTensor(asc.float32, VECIN, 0, 4096)
    for turn in range(rounds):
        if turn % asc.get_block_num() == asc.get_block_idx():
            for _ in range(100):
                asc.exp(tile, tile, 4096)
        asc.sync_all()


def test_a_barrier_waits_for_the_slowest_core():
    launch = estimate(uneven_kernel[8], 8)
    assert on_cores(launch) == pytest.approx(8 * launch.pipes["V"].busy_us, rel=0.02)


def mixed_matmul():
    x, w = np.ones((1000, 300), np.float16), np.ones((300, 1400), np.float16)
    matmul_activation.dense_silu(x, w, np.ones(1400, np.float32))


@pytest.mark.parametrize(
    "function",
    [lambda: add(256, cores=100, tiles=200), lambda: uneven_kernel[48](60), mixed_matmul],
    ids=["many blocks", "barriers", "matmul server"],
)
def test_the_estimate_does_not_depend_on_the_host_threads(function, monkeypatch):
    launches = []
    for threads in ("1", "2", "5"):
        monkeypatch.setenv("JUMAR_THREADS", threads)
        launches.append(estimate(function))
    assert launches[0] == launches[1] == launches[2]
    assert launches[0].detail.spans.tolist() == launches[2].detail.spans.tolist()


@pytest.mark.parametrize("threads", ["1", "2"])
def test_an_error_of_the_model_reaches_the_caller_from_any_thread(threads, monkeypatch):
    def run_out_of_memory(model, batch):
        raise MemoryError("no room for the model")

    monkeypatch.setenv("JUMAR_THREADS", threads)
    expected = estimate(add, 256, cores=8, tiles=200)
    with monkeypatch.context() as patch, pytest.raises(MemoryError, match="no room"):
        patch.setattr("jumar.timeline.engine.model.Model.feed", run_out_of_memory)
        estimate(add, 256, cores=8, tiles=200)
    assert estimate(add, 256, cores=8, tiles=200) == expected


def test_the_sanitizer_and_another_profile_change_no_estimate():
    alone = estimate(add, cores=3)
    with jumar.profile() as outer, jumar.check() as report:
        inner = estimate(add, cores=3)
    assert [alone] == [inner] == outer.launches
    assert not report.findings


def test_collectives_take_the_stated_link_and_say_so():
    with jumar.profile() as profile:
        hccl_reduce_scatter.main()
    assert [launch.rank for launch in profile.launches] == [0, 1, 2, 3]
    for launch in profile.launches:
        assert launch.pipes["LINK"].busy_us == pytest.approx(3 * (5 + 400 / 25e3), rel=1e-4)
        assert launch.bound == "LINK" and launch.time_us > launch.pipes["LINK"].busy_us
    assert profile.time_us == max(launch.time_us for launch in profile.launches)
    assert "Collectives are uncalibrated" in str(profile)


def test_a_launch_that_faults_has_no_estimate():
    with jumar.profile() as profile:
        with pytest.raises(jumar.KernelError):
            adds(places=(1 << 20, 0, 0))
        adds(1)
    assert len(profile.launches) == 1
