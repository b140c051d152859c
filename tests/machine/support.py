"""What the machine's tests share."""

import linecache
from contextlib import contextmanager

import pytest

import asc
import jumar

GM, VECIN, VECOUT, VECCALC = asc.TPosition.GM, asc.TPosition.VECIN, asc.TPosition.VECOUT, asc.TPosition.VECCALC
Event = asc.HardEvent


@asc.jit
def tensor_at(address):
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(address)
    return tensor


@asc.jit
def order(event: asc.ConstExpr):
    asc.set_flag(event, 0)
    asc.wait_flag(event, 0)


@contextmanager
def fault(kind, source, match=None):
    """The launch must stop with this kind, at a line that holds `source`."""
    with pytest.raises(jumar.KernelError, match=match) as caught:
        yield caught
    error = caught.value
    assert error.kind == kind, str(error)
    assert source in linecache.getline(error.file, error.line), str(error)
