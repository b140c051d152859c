"""Kernels in files as editors save them."""

import io
import linecache
import runpy
import sys

import pytest

SCRIPT = """import numpy as np
import asc

@asc.jit
def 核(y, n):
    输出 = asc.GlobalTensor()
    输出.set_global_buffer(y)
# A comment at the margin.
    asc.printf("你好 %d\\n", n)
    for i in range(n):
        输出.set_value(i, i + \\
2)

y = np.zeros(3, np.int32)
核[1](y, 3)
"""
SAVED = {
    "crlf": SCRIPT.replace("\n", "\r\n").encode(),
    "bom": SCRIPT.encode("utf-8-sig"),
    "tabs": SCRIPT.replace("    ", "\t").encode(),
    "gbk": f"# coding: gbk\n{SCRIPT}".encode("gbk"),
    "form feed": SCRIPT.replace("@asc", "\f@asc").encode(),
}


def run(folder, content):
    (folder / "my kernel.py").write_bytes(content)
    return runpy.run_path(str(folder / "my kernel.py"))["y"].tolist()


@pytest.mark.parametrize("form", SAVED)
def test_the_way_a_file_is_saved_changes_nothing(tmp_path, capsys, form):
    assert run(tmp_path, SAVED[form]) == [2, 3, 4]
    assert capsys.readouterr().out == "你好 3\n"


def test_printf_escapes_what_the_terminal_cannot_show(tmp_path, monkeypatch):
    written = io.BytesIO()
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(written, "ascii"))
    run(tmp_path, SCRIPT.encode())
    assert written.getvalue() == rb"\u4f60\u597d 3" + b"\n"


def test_a_notebook_can_run_a_changed_cell_again(monkeypatch):
    namespace = {"__name__": "__main__"}
    for number, step in enumerate((2, 5)):
        # As IPython does: the cell has no file, and an entry with no time in the line cache.
        name, cell = f"<ipython-input-{number}>", SCRIPT.replace("\n2)", f"\n{step})")
        monkeypatch.setitem(linecache.cache, name, (len(cell), None, cell.splitlines(keepends=True), name))
        exec(compile(cell, name, "exec"), namespace)
        assert namespace["y"].tolist() == [step, step + 1, step + 2]
