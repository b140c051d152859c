"""The disk cache goes by a routine's text, so that must not depend on what the process did before."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from jumar import ir
from jumar.isa.machine import Register
from jumar.sim.layout import RegisterFile

RUN = """
import jumar
from examples import add
add.main()
with jumar.check() as report:
    add.main()
assert not report.findings
"""
BEFORE = """
import importlib
from jumar.library import catalogue
for module in reversed(catalogue.MODULES):
    importlib.import_module(module)
from examples import softmax
softmax.main()
"""


def test_a_kernel_compiles_nothing_new_after_other_imports_and_kernels(tmp_path):
    def compiled_by(code):
        environment = {**os.environ, "JUMAR_CACHE_DIR": str(tmp_path)}
        subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[2], env=environment, check=True)
        return set(tmp_path.glob("*.o"))

    first = compiled_by(BEFORE + RUN)
    assert len(first) > 20
    assert compiled_by(RUN) == first


def test_two_registers_cannot_share_a_name():
    registers = RegisterFile()
    with ir.into([]):
        registers.offset_of(Register("twin", ir.i32))
        with pytest.raises(RuntimeError, match="two registers are named 'twin'"):
            registers.offset_of(Register("twin", ir.i64))
