"""A kernel's scalar code means what Python means by it, both simulated and as C++."""

import ctypes

import numpy as np
import pytest

import asc
from tests.frontend.programs import OUTPUTS, PythonAsc, Writer, build_for_host, define
from tests.frontend.support import needs_compiler

INPUTS = [(a, b) for a in (0, 1, 2, 7, 500) for b in (0, 3, 6, 1023)]


def check(source, name, run):
    reference = define(source, asc=PythonAsc)[name]
    for a, b in INPUTS:
        expected, got = np.arange(OUTPUTS, dtype=np.int32), np.arange(OUTPUTS, dtype=np.int32)
        reference(expected, a, b)
        run(got, a, b)
        assert got.tolist() == expected.tolist(), f"a={a}, b={b}\n{source}"


@pytest.mark.parametrize("seed", range(12))
def test_simulated(seed):
    source = Writer(seed).program("kernel")
    check(source, "kernel", define(source, asc=asc)["kernel"][1])


@needs_compiler
def test_emitted(tmp_path):
    sources = {f"kernel{seed}": Writer(seed).program(f"kernel{seed}") for seed in range(100, 130)}
    sample = np.zeros(OUTPUTS, np.int32), 0, 0
    emitted = [define(source, asc=asc)[name].compile(*sample).source for name, source in sources.items()]
    library = build_for_host(tmp_path, emitted)
    for name, source in sources.items():
        check(source, name, lambda y, a, b, run=library[name]: run(ctypes.c_void_p(y.ctypes.data), a, b))
