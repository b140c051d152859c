"""The report, the command and the pytest plugin."""

import json
import runpy
import subprocess
import sys

import pytest

import asc
import jumar
from tests.machine.support import tensor_at
from tests.sanitizer.support import findings_of, ones, source_of, ub
from tests.sanitizer.test_hazards import copies_onto_one_buffer, wait_without_set

KERNEL = """
import sys
import numpy as np
import asc

@asc.jit
def double(x, is_ordered: bool):
    memory, local = asc.GlobalTensor(), asc.LocalTensor(x.dtype, asc.TPosition.VECIN, 0, 64)
    memory.set_global_buffer(x)
    asc.data_copy(local, memory, 64)
    if is_ordered:
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.muls(local, local, 2.0, 64)

def launch(is_ordered, count=64):
    double[3](np.ones(count, np.float32), is_ordered)
"""


def python(folder, name, text, *args):
    (folder / name).write_text(KERNEL + text)
    return subprocess.run([sys.executable, "-m", *args, name], cwd=folder, capture_output=True, text=True, check=False)


def test_repeats_fold_into_one_finding():
    [finding] = findings_of(lambda: [copies_onto_one_buffer[5](ones(), ones(), False) for _ in range(2)])
    assert (finding.count, finding.kernel) == (10, "copies_onto_one_buffer")


def test_a_fault_is_raised_and_recorded():
    with pytest.raises(jumar.KernelError) as caught, jumar.check() as report:
        wait_without_set[1](ones(), ones(), False)
    assert report.findings == report.faults == [caught.value.finding]


def test_launches_outside_the_block_are_not_checked():
    with jumar.check() as outer, jumar.check() as inner:
        copies_onto_one_buffer[1](ones(), ones(), False)
    copies_onto_one_buffer[1](ones(), ones(), False)
    assert [finding.count for report in (outer, inner) for finding in report.findings] == [1, 1]


@asc.jit
def commented(x):
    asc.data_copy(ub(0, 64), tensor_at(x), 64)  # jumar: ignore[cache-line, race]
    asc.abs(ub(0, 64), ub(0, 64), 64)
    asc.duplicate(ub(512, 8), 0.0, 16)  # jumar: ignore[race]


def test_a_comment_silences_its_kinds_on_its_line():
    assert [finding.kind for finding in findings_of(lambda: commented[1](ones()))] == ["out-of-bounds"]


@asc.jit
def many_overruns(x):
    short = asc.GlobalTensor()
    short.set_global_buffer(x, 1)
    for _ in asc.static_range(300):
        short.get_value(1)
    asc.data_copy(ub(0, 72), tensor_at(x), 72)


def test_hundreds_of_warnings_hide_no_error():
    findings = findings_of(lambda: many_overruns[3](ones()))
    assert [(f.severity, f.core, f.count) for f in findings] == [("error", "aiv0", 3), ("warning", "aiv0", 900)]


@asc.jit
def many_atomic_adds(y):
    memory, local = tensor_at(y), ub(0, 64)
    asc.set_atomic_add(asc.float32)
    for _ in asc.static_range(300):
        asc.data_copy(memory, local, 16)
    asc.set_atomic_none()


def test_hundreds_of_findings_inside_atomic_copies_are_all_counted(monkeypatch):
    monkeypatch.setenv("JUMAR_THREADS", "4")
    [finding] = findings_of(lambda: many_atomic_adds[8](ones()))
    assert (finding.kind, finding.count) == ("uninitialized", 2400)


@asc.jit
def many_races(x):
    memory, local = tensor_at(x), ub(0, 8)
    for _ in asc.static_range(530):
        asc.data_copy(local, memory, 8)  # jumar: ignore[race]
    asc.duplicate(ub(256, 8), 0.0, 8)
    asc.data_copy(memory[32:], ub(256, 8), 8)


def test_hundreds_of_silenced_races_hide_no_other():
    [finding] = findings_of(lambda: many_races[1](ones()))
    assert finding.kind == "race" and "memory[32:]" in source_of(finding)


def test_a_race_is_found_after_hundreds_of_other_pairs_of_lines(tmp_path):
    lines = 700
    copies = "".join("    asc.data_copy(local, memory, 8)  # jumar: ignore[race]\n" for _ in range(lines))
    script = f"""
import jumar

@asc.jit
def crowded(x):
    memory, local = asc.GlobalTensor(), asc.LocalTensor(x.dtype, asc.TPosition.VECIN, 0, 64)
    memory.set_global_buffer(x)
{copies}
    asc.duplicate(local[8:], 0.0, 8)
    asc.data_copy(memory[32:], local[8:], 8)

with jumar.check() as report:
    crowded[1](np.ones(64, np.float32))
"""
    (tmp_path / "crowded.py").write_text(KERNEL + script)
    [finding] = runpy.run_path(str(tmp_path / "crowded.py"))["report"].findings
    assert finding.kind == "race" and "memory[32:]" in source_of(finding)


def test_the_command_shows_both_lines_and_writes_json(tmp_path):
    result = python(tmp_path, "script.py", "launch(False)", "jumar", "check", "--json", "found.json")
    assert result.returncode == 1
    for text in (
        "script.py:13",
        "asc.muls(local",
        "script.py:10",
        "HardEvent.MTE2_V",
        "1 error, 0 warnings in 1 launch",
    ):
        assert text in result.stderr
    saved = json.loads((tmp_path / "found.json").read_text())
    [finding] = saved["findings"]
    assert saved["version"] == 1 and finding["related"][0].keys() == {"file", "line", "note"}
    assert finding | {"message": "", "hint": "", "related": []} == {
        "kind": "race", "severity": "error", "message": "", "hint": "", "kernel": "double", "line": 13,
        "file": str(tmp_path / "script.py"), "rank": 0, "core": "aiv0", "count": 3, "related": [],
    }  # fmt: skip


def test_without_an_error_the_status_is_the_programs(tmp_path):
    assert python(tmp_path, "script.py", "launch(True); sys.exit(7)", "jumar", "check").returncode == 7
    assert python(tmp_path, "script.py", "", "jumar", "check", "--json", "nowhere/found.json").returncode == 2


def test_the_plugin_fails_the_test_that_launched_the_kernel(tmp_path):
    tests = """
import jumar, pytest
def test_right(): launch(True)
def test_racy(): launch(False)
def test_expected_fault():
    with pytest.raises(jumar.KernelError):
        double[1](np.ones(64, np.float64), True)
@pytest.mark.jumar_unchecked
def test_left_out(): launch(False)
"""
    output = python(tmp_path, "test_it.py", tests, "pytest", "--jumar-check", "-q").stdout
    assert "1 failed, 3 passed" in output and "FAILED test_it.py::test_racy" in output and "HardEvent.MTE2_V" in output
