"""The summary, the advice, the trace, the command and `tune`."""

import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest

import jumar
from benchmarks.calibration import kernels
from examples import add as add_example
from tests.timeline.support import add, adds, estimate, source_of


def advice_of(launch):
    return " / ".join(advice.message for advice in launch.advice)


def test_one_buffer_is_pointed_out_and_two_are_faster():
    one, two = estimate(add, buffers=1), estimate(add, buffers=2)
    assert two.time_us < 0.9 * one.time_us
    assert "MTE2 and V never overlap: this copy has one buffer" in one.advice[0].message
    assert "data_copy" in source_of(one.advice[0])
    assert "overlap" not in advice_of(two)


@pytest.mark.parametrize(
    ("width", "tile", "words"),
    [(4096, (1, 64), "moves only 128 bytes"), (4096, (64, 64), "carry only 128 bytes"), (4095, (16, 1024), "boundary")],
)
def test_poor_copies_are_pointed_out(width, tile, words):
    x = np.zeros(4 * 64 * 4096, np.float16)
    good = estimate(kernels.read_own_rows[4], x, 64, 64, 4096, 16, 1024, 1, 1, False)
    poor = estimate(kernels.read_own_rows[4], x, 64, 64, width, *tile, 1, 1, False)
    assert words in advice_of(poor) and poor.time_us > 1.5 * good.time_us
    assert advice_of(good) == "the chip runs 48 such blocks at once, and this launch has 4"


def test_a_kernel_near_the_roof_gets_no_advice():
    assert estimate(add, tile=16384, cores=48, tiles=24).advice == []


def test_a_chip_with_no_calibration_says_so(use_chip):
    with jumar.profile() as profile:
        adds(10)
        use_chip("Ascend910B3")
        adds(10)
    assert [launch.calibrated for launch in profile.launches] == [True, False]
    assert "Ascend910B3 has no calibration" in str(profile)
    assert "not measured" in str(profile) and "not measured" in profile.as_json()["note"]


def trace_of(profile, folder):
    profile.save_trace(folder / "trace.json")
    return json.loads((folder / "trace.json").read_text())


def test_the_trace_has_an_arrow_from_each_set_to_its_wait(tmp_path):
    with jumar.profile() as profile:
        add(tiles=10)
        add(tiles=10)
    events = trace_of(profile, tmp_path)["traceEvents"]
    names = {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}
    starts, ends = ({event["id"]: event for event in events if event["ph"] == phase} for phase in "sf")
    assert starts.keys() == ends.keys() and len(starts) == 2 * (4 * 10 + 4)
    assert all(starts[flow]["ts"] <= ends[flow]["ts"] for flow in starts)
    pairs = {tuple(names[side[flow]["tid"]].split()[1] for side in (starts, ends)) for flow in starts}
    assert pairs == {("MTE2", "V"), ("V", "MTE2"), ("V", "MTE3"), ("MTE3", "V")}
    tracks = defaultdict(list)
    for event in sorted((event for event in events if event.get("dur")), key=lambda event: event["ts"]):
        track = tracks[names[event["tid"]]]
        assert not track or event["ts"] >= track[-1]["ts"] + track[-1]["dur"] - 1e-6
        track.append(event)
    assert [event["name"] for event in tracks["aiv0 V"]] == ["add"] * 20
    assert sum(event["dur"] for event in tracks["launches"]) == pytest.approx(profile.time_us, abs=0.01)


def test_a_long_run_gives_a_bounded_trace_that_says_what_it_omits(tmp_path):
    with jumar.profile(trace_blocks=1, trace_spans=100) as profile:
        for _ in range(8):
            add(256, tiles=500, cores=6)
    trace = trace_of(profile, tmp_path)
    assert len(trace["traceEvents"]) < 5 * 100 * 5
    first, last = trace["otherData"]["left_out"]
    assert "5 of the 6 blocks" in first and "what starts after" in first and "earlier launches" in last
    assert {launch.time_us for launch in profile.launches} == {estimate(add, 256, tiles=500, cores=6).time_us}
    assert "launched 8 times" in str(profile)
    with pytest.raises(ValueError, match="trace_spans is 0"), jumar.profile(trace_spans=0):
        pass


def command(*args, folder):
    return subprocess.run([sys.executable, "-m", "jumar", "profile", *args], cwd=folder, capture_output=True, text=True)


def test_the_command_reports_even_if_the_program_fails(tmp_path):
    (tmp_path / "script.py").write_text(Path(add_example.__file__).read_text() + "    raise SystemExit(7)\n")
    files = "--json", "p.json", "--trace", "t.json", "--html", "p.html"
    done = command("--chip", "Ascend950PR", *files, "script.py", folder=tmp_path)
    assert done.returncode == 7 and "equal NumPy's" in done.stdout
    assert "add_kernel (Ascend950PR, 48 blocks): estimated" in done.stderr and "of the roofline" in done.stderr
    report = json.loads((tmp_path / "p.json").read_text())
    [launch] = report["launches"]
    assert report["version"] == 1 and launch["time_us"] > launch["pipes"][launch["bound"]]["busy_us"] > 0
    assert launch["lines"][0].keys() == {"file", "line", "pipe", "busy_us", "stall_us"}
    assert json.loads((tmp_path / "t.json").read_text())["traceEvents"]
    assert "add_kernel" in (tmp_path / "p.html").read_text()


def test_a_missing_folder_is_refused_before_the_program_runs(tmp_path):
    (tmp_path / "script.py").write_text("print('ran')")
    done = command("--html", "nowhere/p.html", "script.py", folder=tmp_path)
    assert (done.returncode, done.stdout) == (2, "") and "there is no folder" in done.stderr


def test_tune_ranks_and_skips_what_does_not_fit(capsys):
    x = np.ones(1 << 21, np.float32)
    grid = {"tile": [128, 4096, 65536], "cores": [2, 48]}
    ranking = jumar.tune(lambda **parameters: add_example.add(x, x.copy(), x.copy(), **parameters), grid)
    assert ranking.best.parameters == {"tile": 4096, "cores": 48}
    assert ranking[-1].parameters == {"tile": 128, "cores": 2}
    assert [trial.time_us for trial in ranking] == sorted(trial.time_us for trial in ranking)
    assert [each.parameters["tile"] for each in ranking.skipped] == [65536, 65536]
    assert "UB" in ranking.skipped[0].reason and "not measured" in str(ranking)
    assert "[6/6] tile=65536, cores=48: skipped" in capsys.readouterr().err


def test_tune_skips_tensors_placed_beyond_a_memory():
    ranking = jumar.tune(add, [{"tile": 32768}], progress=False)
    with pytest.raises(ValueError, match=r"none of the combinations fits.*tile=32768"):
        _ = ranking.best


def test_tune_hides_no_bug():
    x = np.ones(1024, np.float16)
    with pytest.raises(jumar.KernelError, match="misaligned") as caught:
        jumar.tune(lambda at: kernels.add[1](x, x, x, 0, 512, 512, 1, at, 4096, 0, 0, False), {"at": [1024, 1030]})
    assert "at=1030" in caught.value.__notes__[0]


@pytest.mark.parametrize(
    ("grid", "error", "words"),
    [
        ({"tile": 64}, TypeError, r"such as \[64\]"),
        ({"tile": []}, ValueError, "no combination"),
        (3, TypeError, "dict"),
    ],
)
def test_tune_refuses_a_bad_grid(grid, error, words):
    with pytest.raises(error, match=words):
        jumar.tune(add, grid)
