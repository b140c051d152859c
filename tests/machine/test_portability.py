"""The generated code on other processors than this one."""

import os
import platform
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def probe(mode, **environment):
    command = [sys.executable, "-m", "tests.machine.portability_probe", mode]
    return subprocess.check_output(command, cwd=ROOT, env={**os.environ, **environment}, text=True)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 host")
def test_a_baseline_cpu_gives_the_same_bits():
    native = probe("digest")
    assert native.count("\n") >= 10
    assert probe("digest", JUMAR_HOST_CPU="x86-64") == native


def test_the_code_compiles_for_aarch64():
    assert int(probe("aarch64").split()[-1]) > 50
