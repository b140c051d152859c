"""The critical path, and advice whose predicted gain is checked against the kernel that follows it."""

import json
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import asc
import jumar
from asc.runtime import config
from benchmarks.calibration.kernels import hand_over, tensor_at
from examples import add as add_example
from examples import hccl_reduce_scatter, matmul_activation
from tests.timeline.support import VECIN, Event, add, adds, estimate, on_cores, run_program, source_of

Pipe = asc.PipeID


def on_path(launch, **wanted):
    """The share of the critical path that has these attributes."""
    steps = [step for step in launch.critical_path if wanted.items() <= vars(step).items()]
    return sum(step.time_us for step in steps) / on_cores(launch)


def advised(launch, words):
    return [advice for advice in launch.advice if words in advice.message]


def assert_predicts(advice, before, after, error=0.15):
    assert advice.gain_us == pytest.approx(before.time_us - after.time_us, rel=error)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(st.integers(0, 2), st.integers(1, 128), st.integers(0, 1)), min_size=1, max_size=12), st.data()
)
def test_the_critical_path_adds_up_to_the_time(steps, data):
    launch = estimate(run_program, steps * data.draw(st.sampled_from([1, 40])), data.draw(st.sampled_from([1, 3, 50])))
    assert on_path(launch) == pytest.approx(1)


@pytest.mark.parametrize("example", [hccl_reduce_scatter, matmul_activation])
def test_it_also_does_through_collectives_and_the_matmul_server(example):
    with jumar.profile() as profile:
        example.main()
    assert [on_path(launch) for launch in profile.launches] == pytest.approx([1] * len(profile.launches), rel=0.01)
    assert (on_path(profile.launches[0], pipe="LINK") > 0.3) == (example is hccl_reduce_scatter)


def test_work_that_is_hidden_is_not_on_the_path():
    one, two = (estimate(add, tile=16384, buffers=buffers, tiles=400) for buffers in (1, 2))
    assert on_path(one, pipe="V") == pytest.approx(one.pipes["V"].busy_us / on_cores(one), rel=0.01)
    assert on_path(two, pipe="V") < 0.01 < 0.98 < on_path(two, pipe="MTE2")
    [advice] = advised(one, "one buffer")
    assert_predicts(advice, one, two)


@asc.jit
def one_block_is_late(late: int):
    tile = asc.LocalTensor(asc.float32, VECIN, 0, 4096)
    for _ in range(300):
        asc.abs(tile, tile, 4096)
    if asc.get_block_idx() == late:
        for _ in range(900):
            asc.exp(tile, tile, 4096)


def test_the_path_follows_the_block_that_ends_last_though_the_trace_leaves_it_out():
    launch = estimate(one_block_is_late[70], 60)
    assert "asc.exp" in source_of(launch.critical_path[0])
    assert launch.critical_path[1].time_us == pytest.approx(2 * 300 * (64 + 22) / 1850, rel=0.01)
    assert on_path(launch, pipe="start") > 0


@asc.jit(kernel_type=config.KernelType.MIX_AIC_1_2)
def relay(rounds: int, ahead: int):
    """The cube core may be `ahead` rounds in front of the vector cores."""
    if asc.ascend_is_aic():
        a = asc.LocalTensor(asc.float16, asc.TPosition.A2, 0, 128 * 128)
        b = asc.LocalTensor(asc.float16, asc.TPosition.B2, 0, 128 * 128)
        c = asc.LocalTensor(asc.float32, asc.TPosition.CO1, 0, 128 * 128)
        for turn in range(rounds + ahead):
            if turn >= ahead:
                asc.cross_core_wait_flag(1)
            if turn < rounds:
                asc.mmad(c, a, b, asc.MmadParams(128, 128, 128))
                asc.cross_core_set_flag(0, 2, Pipe.PIPE_M)
    if asc.ascend_is_aiv():
        tile = asc.LocalTensor(asc.float32, VECIN, 0, 16384)
        for _ in range(rounds):
            asc.cross_core_wait_flag(0)
            asc.exp(tile, tile, 12288)
            asc.cross_core_set_flag(1, 2, Pipe.PIPE_V)


@pytest.mark.parametrize("rounds", [20, 2000])
def test_cores_that_take_turns(rounds):
    with jumar.profile() as profile:
        relay[4](rounds, 1)
        relay[4](rounds, 2)
    turns, overlapped = profile.launches
    assert min(on_path(turns, core="AIC", pipe="M"), on_path(turns, core="AIV", pipe="V")) > 0.35
    assert "% AIC M" in str(profile).splitlines()[0] and "% AIV V" in str(profile).splitlines()[0]
    [advice] = advised(turns, "take turns")
    assert "cross_core_wait_flag" in source_of(advice) and "predicted gain" in str(profile)
    assert_predicts(advice, turns, overlapped)
    assert not advised(overlapped, "take turns")


@asc.jit
def normalise(rows: int, how: asc.ConstExpr):
    row, total = asc.LocalTensor(asc.float32, VECIN, 0, 64), asc.LocalTensor(asc.float32, VECIN, 1024, 64)
    table = asc.LocalTensor(asc.float32, VECIN, 512, 8)
    for _ in range(rows):
        asc.whole_reduce_sum(total, row, 64, 1, 1, 1, 8)
        if how == "flag":
            hand_over(Event.V_S, 0)
        asc.muls(row, row, (table if how == "table" else total).get_value(0), 64)


@pytest.mark.parametrize("how", ["auto-sync", "flag"])
def test_a_scalar_round_trip(how):
    waiting, free = estimate(normalise[2], 500, how), estimate(normalise[2], 500, "table")
    [advice] = advised(waiting, "round trip")
    assert ("wait_flag" if how == "flag" else "get_value") in source_of(advice)
    assert_predicts(advice, waiting, free)
    assert not advised(free, "round trip") and not any(line.stall_us for line in free.lines)


@asc.jit
def barred(x, y, kept: int):
    """Each bit of `kept` keeps a barrier. Only the second and the third are needed."""
    source, target = tensor_at(x), tensor_at(y)
    left, right = asc.LocalTensor(asc.float32, VECIN, 0, 1024), asc.LocalTensor(asc.float32, VECIN, 4096, 1024)
    total = asc.LocalTensor(asc.float32, VECIN, 8192, 1024)
    for first in range(0, 16 * 1024, 1024):
        asc.data_copy(left, source[first:], 1024)
        if kept & 1:
            asc.pipe_barrier(Pipe.PIPE_MTE2)  # 1
        asc.data_copy(right, source[16 * 1024 + first :], 1024)
        if kept & 2:
            asc.pipe_barrier(Pipe.PIPE_ALL)  # 2
        asc.add(total, left, right, 1024)
        if kept & 4:
            asc.pipe_barrier(Pipe.PIPE_ALL)  # 4
        asc.data_copy(target[first:], total, 1024)
        if kept & 8:
            asc.pipe_barrier(Pipe.PIPE_ALL)  # 8


def test_barriers_that_order_nothing_are_those_that_the_sanitizer_can_do_without():
    def run(kept):
        with jumar.check() as report:
            launch = estimate(barred[1], np.ones(32 * 1024, np.float32), np.empty(16 * 1024, np.float32), kept)
        return launch, not report.errors

    every, _ = run(15)
    advice = {int(source_of(each).split("#")[1]): each for each in advised(every, "orders nothing")}
    assert advice.keys() == {bit for bit in (1, 2, 4, 8) if run(15 - bit)[1]} == {1, 8}
    (least, is_clean), gain = run(6), sum(each.gain_us for each in advice.values())
    assert is_clean and gain == pytest.approx(every.time_us - least.time_us, rel=0.05)
    assert not advised(least, "orders nothing")


@asc.jit
def announce(x):
    tile = asc.LocalTensor(asc.float32, VECIN, 0, 4096)
    for turn in range(8):
        asc.data_copy(tensor_at(x + 4096 * turn), tile, 4096)
        asc.pipe_barrier(Pipe.PIPE_MTE3)
        asc.data_copy(tensor_at(x + 4096 * 8 + 8 * turn), tile, 8)


def test_a_barrier_before_what_may_be_another_cores_flag_is_left_alone():
    assert not advised(estimate(announce[1], np.zeros(9 * 4096, np.float32)), "orders nothing")


@asc.jit
def fetch(tile, source, count):
    asc.data_copy(tile, source, count)


@asc.jit
def two_loads(x):
    tile = asc.LocalTensor(asc.float32, VECIN, 0, 32768)
    fetch(tile, tensor_at(x), 8)
    fetch(tile[8:], tensor_at(x), 32000)


def test_a_helpers_cost_is_split_by_its_callers():
    with jumar.profile() as profile:
        two_loads[1](np.zeros(32768, np.float32))
    long, short = (line for line in profile.launches[0].lines if line.pipe == "MTE2")
    assert long.line == short.line and long.busy_us > 3 * short.busy_us
    assert "32000" in source_of(long.callers[0]) and f"called from test_explaining.py:{long.callers[0].line}" in str(
        profile
    )
    assert profile.as_json()["launches"][0]["lines"][0]["callers"] == [vars(long.callers[0])]


def test_buffers_have_their_names():
    x = np.ones(4096, np.float32)
    launch = estimate(add_example.add, x, x, x.copy(), tile=1024, cores=1)
    assert [(each.memory, sorted(each.names), each.start, each.end) for each in launch.buffers] == [
        ("UB", ["left", "x_tile"], 0, 8192),
        ("UB", ["right", "y_tile"], 8192, 16384),
        ("UB", ["total", "z_tile"], 16384, 24576),
    ]


def profile_of(function, **options):
    with jumar.profile() as profile:
        function(**options)
    return profile


def test_against_shows_what_changed(tmp_path):
    old, new = profile_of(add, buffers=1), profile_of(add, buffers=2)
    old.save_json(tmp_path / "old.json")
    text = str(new.against(tmp_path / "old.json"))
    assert text.startswith("against old.json: ") and f"({new.time_us / old.time_us - 1:+.0%})" in text
    assert "no longer advised: MTE2 and V never overlap" in text and "asc.add(total, left, right, count)" in text
    assert text.splitlines()[1:] == str(new.against(old)).splitlines()[1:]
    assert len(str(new.against(new)).splitlines()) == 2
    assert "adds_kernel → add: " in str(new.against(profile_of(adds)))


def test_against_follows_lines_that_moved_and_reads_the_first_releases_files(tmp_path):
    profile, path = profile_of(add), tmp_path / "旧.json"
    document = profile.as_json()
    [launch] = document["launches"]
    for each in (*launch["lines"], *launch["critical_path"]):
        each["line"] += 7
    launch["sources"] = {
        file: {int(n) + 7: text for n, text in lines.items()} for file, lines in launch["sources"].items()
    }
    path.write_text(json.dumps(document), "utf-8-sig")
    assert len(str(profile.against(path)).splitlines()) == 2
    document = profile_of(add, tiles=8).as_json()
    for name in ("sources", "critical_path", "buffers"):
        del document["launches"][0][name]
    path.write_text(json.dumps(document))
    assert "busy lines" in str(profile.against(path))


@pytest.mark.parametrize(
    "text", ["", "[]", '{"version": 1, "findings": []}', '{"version": 1, "launches": [{"rank": 0}]}']
)
def test_against_refuses_another_kind_of_file(text, tmp_path):
    (tmp_path / "old.json").write_text(text)
    with pytest.raises(ValueError, match=r"old\.json is not a profile"):
        profile_of(adds, count=1).against(tmp_path / "old.json")


def test_tune_leaves_out_a_variant_that_races_and_says_why():
    def trial(kept):
        barred[1](np.ones(32 * 1024, np.float32), np.empty(16 * 1024, np.float32), kept)

    checked, unchecked = (jumar.tune(trial, {"kept": [15, 6, 4]}, progress=False, check=each) for each in (True, False))
    assert (checked.best.parameters, unchecked.best.parameters) == ({"kept": 6}, {"kept": 4})
    assert checked.best.time_us == unchecked[1].time_us
    [skipped] = checked.skipped
    assert skipped.reason.startswith("race at test_explaining.py:") and skipped.findings[0].kind == "race"
    assert skipped.reason in str(checked)
    with pytest.raises(ValueError, match="passes the check"):
        _ = jumar.tune(trial, {"kept": [0]}, progress=False).best


def test_a_notebook_shows_reports_and_profiles_and_names_the_cell(monkeypatch):
    names = SimpleNamespace(format_code_name=lambda file: ("Cell", "In[3]") if file == __file__ else None)
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: SimpleNamespace(compile=names)))
    with jumar.check() as report, jumar.profile() as profile:
        barred[1](np.ones(32 * 1024, np.float32), np.empty(16 * 1024, np.float32), 4)
    for shown in (repr(report), report._repr_html_(), repr(profile), profile._repr_html_()):
        assert "Cell In[3], line " in shown and "test_explaining.py:" not in shown
    assert "&#x27;" in report._repr_html_() and profile._repr_html_().startswith("<iframe sandbox")
