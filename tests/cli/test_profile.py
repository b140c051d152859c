import json
from pathlib import Path

from examples import add


def test_the_command_reports_even_if_the_program_fails(jumar, tmp_path):
    script = Path(add.__file__).read_text() + "    raise SystemExit(7)\n"
    files = "--json", "p.json", "--trace", "t.json", "--html", "p.html"
    done = jumar("profile", "--chip", "Ascend950PR", *files, "script.py", script=script)
    assert done.returncode == 7 and "equal NumPy's" in done.stdout
    assert "add_kernel (Ascend950PR, 48 blocks): estimated" in done.stderr and "of the roofline" in done.stderr
    report = json.loads((tmp_path / "p.json").read_text())
    [launch] = report["launches"]
    assert report["version"] == 1 and launch["time_us"] > launch["pipes"][launch["bound"]]["busy_us"] > 0
    assert launch["lines"][0].keys() == {"file", "line", "pipe", "busy_us", "stall_us"}
    assert json.loads((tmp_path / "t.json").read_text())["traceEvents"]
    assert "add_kernel" in (tmp_path / "p.html").read_text()
