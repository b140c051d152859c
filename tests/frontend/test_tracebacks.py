"""A bad argument is reported at the launch, and a fault of Jumar's own keeps its frames."""

import numpy as np
import pytest

import asc
from asc.runtime import launcher
from asc.runtime.jit import MockTensor

X = np.zeros(8, np.float32)


@asc.jit
def idle(x, count, size: asc.ConstExpr[int] = 1):
    pass


@pytest.mark.parametrize(
    ("kind", "arguments"),
    [
        (ValueError, (X[::2], 1)),
        (OverflowError, (X, 2**31)),
        (OverflowError, (X, 1e300)),
        (TypeError, ([1.0], 1)),
        (TypeError, (X.astype(object), 1)),
        (TypeError, (MockTensor(asc.float32), 1)),
        (TypeError, (X, 1, "one")),
        (TypeError, (X,)),
    ],
)
def test_a_bad_argument_shows_only_the_launch(kind, arguments):
    with pytest.raises(kind) as caught:
        idle[1](*arguments)
    assert caught.type is kind
    assert [entry.name for entry in caught.traceback[1:]] == ["_launch"]


def test_a_bad_argument_shows_only_the_compilation():
    with pytest.raises(OverflowError) as caught:
        idle.compile(X, 2**31)
    assert [entry.name for entry in caught.traceback[1:]] == ["compile"]


def test_a_fault_beneath_the_launch_keeps_its_frames(monkeypatch):
    def broken(*_):
        raise ValueError("not the caller's")

    monkeypatch.setattr(launcher.Launcher, "simulate", broken)
    with pytest.raises(ValueError, match="not the caller's") as caught:
        idle[1](X, 1)
    assert [entry.name for entry in caught.traceback[1:]] == ["_launch", "run", "broken"]
