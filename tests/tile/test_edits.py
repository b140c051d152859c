"""Saving an edit changes no TileLang kernel of a running program."""

import importlib
import os
import runpy
import sys

import pytest
import tilelang
import torch

SOURCE = """\
import tilelang
import tilelang.ascend.language as T


def factory(count):
    @T.macro
    def fill(y, i):
        y[i] = 3

    @T.prim_func
    def kernel(y: T.Tensor((count,), "int32")):
        with T.Kernel(1):
            fill(y, 0)
            y[1] = 5

    return kernel


def decorates():
    return tilelang.jit(factory)
"""
EDITS = {
    "constants": SOURCE.replace("= 3", "= 30").replace("= 5", "= 50"),
    "moved lines": "# 注释\n" * 4 + SOURCE,
    "emptied": "",
}


@pytest.fixture
def path(tmp_path, monkeypatch):
    path = tmp_path / "edited_kernels.py"
    path.write_text(SOURCE, encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield path
    sys.modules.pop(path.stem, None)


def result_of(kernel):
    kernel(y := torch.zeros(2, dtype=torch.int32, device="npu"))
    return y.tolist()


@pytest.mark.parametrize("edit", EDITS)
def test_a_factory_builds_what_was_imported(path, edit):
    module = importlib.import_module(path.stem)
    path.write_text(EDITS[edit], encoding="utf-8")
    assert result_of(module.decorates()(2)) == [3, 5]


def test_a_reload_takes_the_edit(path):
    module = importlib.import_module(path.stem)
    module.factory(2)
    path.write_text(EDITS["constants"], encoding="utf-8")
    assert result_of(tilelang.compile(importlib.reload(module).factory(2))) == [30, 50]


def test_text_that_is_lost_is_refused(path):
    factory = runpy.run_path(os.fspath(path))["factory"]
    path.write_text(EDITS["constants"], encoding="utf-8")
    with pytest.raises(OSError, match="has changed since Python loaded"):
        factory(2)
