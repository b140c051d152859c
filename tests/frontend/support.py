"""What most of these tests do: bind an argument, write some values to it, and read them back."""

import shutil

import numpy as np
import pytest

import asc

needs_compiler = pytest.mark.skipif(not shutil.which("g++"), reason="needs a C++ compiler")


@asc.jit
def bound(address):
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(address)
    return tensor


@asc.jit
def put(address, *values):
    out = bound(address)
    for index, value in enumerate(values):
        out.set_value(index, value)


def results(kernel, count, *args, dtype=np.int64, **kwargs):
    out = np.zeros(count, dtype)
    kernel[1](out, *args, **kwargs)
    return out.tolist()
