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

    single = script.replace("BUFFERS = 2", "# One buffer\nBUFFERS = 1")
    done = jumar("profile", "--chip", "Ascend950PR", "--against", "p.json", *files, "script.py", script=single)
    assert "against p.json: " in done.stderr and "newly advised: MTE2 and V" in done.stderr
    assert "against p.json" in (tmp_path / "p.html").read_text()
    done = jumar("profile", "--against", "t.json", "script.py", script=single)
    assert done.returncode == 2 and "t.json is not a profile" in done.stderr and not done.stdout
