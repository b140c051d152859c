import re
from pathlib import Path

import jumar


def test_the_manuals_first_kernel_runs_and_checks_clean(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "ascendc.md").read_text()
    kernel, script = (re.search(rf"```{language}\n(.*?)```", page, re.S)[1] for language in ("cpp", "python"))
    (tmp_path / "double.cpp").write_text(kernel)
    monkeypatch.chdir(tmp_path)
    with jumar.check() as report:
        exec(script, {})
    assert (report.launches, report.findings) == (1, [])
