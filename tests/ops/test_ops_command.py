"""`jumar ops`, and its baseline file."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from jumar import ops
from jumar.cli import main
from jumar.ops.suite.catalog import CATALOG

SMALL = "engram_fused_weight/engram-4x7168"
FIRST_FORMAT = Path(__file__).with_name("baseline_v1.json")
"""As the first release wrote it. Never edit it: every later release must open it."""


def run(*args):
    return CliRunner().invoke(main, ["ops", *map(str, args)], catch_exceptions=False)


@pytest.fixture
def recorded(tmp_path):
    path = tmp_path / "baseline.json"
    assert run("bench", SMALL, "--baseline", path, "--update").exit_code == 0
    return path


def test_list_names_every_operator_and_workload():
    output = run("list").output
    assert all(name in output and all(label in output for label in entry.workloads) for name, entry in CATALOG.items())


def test_test_passes_and_fails(monkeypatch):
    result = run("test", "engram_fused_weight", "--check")
    assert (result.exit_code, result.output.splitlines()[-1]) == (0, "2 passed, 0 failed")
    monkeypatch.setattr(ops, "engram_fused_weight", lambda a, b: (a * b).float())
    result = run("test", "engram_fused_weight/special-values")
    assert result.exit_code == 1 and "FAILED" in result.output


@pytest.mark.parametrize(("args", "hint"), [(("test", "gelu"), "rms_norm"), (("bench", "rope/none"), "llama-3-8b")])
def test_an_unknown_name_is_a_wrong_call(args, hint):
    result = run(*args)
    assert result.exit_code == 2 and hint in result.output


def test_figures_do_not_depend_on_the_threads(tmp_path, monkeypatch):
    for threads in "13":
        monkeypatch.setenv("JUMAR_THREADS", threads)
        run("bench", "layer_norm/bert-large", "--baseline", tmp_path / threads, "--update")
    assert (tmp_path / "1").read_text() == (tmp_path / "3").read_text()


@pytest.mark.parametrize(
    "figure", ["read_bytes", "written_bytes", "vector_cycles", "estimated_time_us", "instructions"]
)
def test_each_figure_can_regress(recorded, figure):
    assert run("bench", SMALL, "--baseline", recorded).exit_code == 0
    document = json.loads(recorded.read_text())
    figures = document["workloads"][SMALL]
    figures[figure] = {"V": 1000, "MTE2": 1000} if figure == "instructions" else figures[figure] * 0.9
    recorded.write_text(json.dumps(document))
    result = run("bench", SMALL, "--baseline", recorded)
    assert result.exit_code == 1 and "REGRESSED" in result.output and figure in result.output


def test_the_first_format_opens_and_an_update_keeps_its_other_workloads(tmp_path):
    path = tmp_path / "old.json"
    path.write_bytes(FIRST_FORMAT.read_bytes())
    result = run("bench", SMALL, "--baseline", path, "--update")
    assert result.exit_code == 0 and "improved" in result.output and "estimates" in result.output
    workloads = json.loads(path.read_text())["workloads"]
    assert workloads["retired/workload"] == {"read_bytes": 1} and workloads[SMALL]["estimated_time_us"] < 100


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "not JSON"),
        ("[]", "not a baseline"),
        ('{"version": 2}', "upgrade"),
        ('{"version": 1, "chip": "Ascend950PR", "vector_cores": 64}', "workloads"),
        ('{"version": 1, "chip": "Ascend950PR", "vector_cores": 8, "workloads": {}}', "8 vector cores"),
        ('{"version": 1, "chip": "x", "vector_cores": 64, "workloads": {"a": {"read_bytes": NaN}}}', "numbers"),
    ],
)
def test_a_bad_baseline_is_refused_and_left_alone(tmp_path, text, message):
    path = tmp_path / "bad.json"
    path.write_text(text)
    result = run("bench", SMALL, "--baseline", path, "--update")
    assert (result.exit_code, path.read_text()) == (2, text) and message in result.output


def test_a_missing_baseline_is_a_wrong_call(tmp_path):
    assert run("bench", SMALL, "--baseline", tmp_path / "none.json").exit_code == 2
