"""Modes that a TileLang kernel leaves on."""

import tilelang
import tilelang.ascend.language as T
import torch

from tests.sanitizer.support import findings_of, source_of


def test_atomics_left_on():
    @T.prim_func
    def add_into(x: T.Tensor((8,), "int32"), out: T.Tensor((8,), "int32")):
        with T.Kernel(1):
            line = T.alloc_shared((8,), "int32")
            T.copy(x, line)
            T.set_atomic("add", "int32")
            T.copy(line, out)

    x, out = (torch.ones(8, dtype=torch.int32).npu() for _ in range(2))
    (finding,) = findings_of(lambda: tilelang.compile(add_into)(x, out))
    assert finding.kind == "state"
    assert "set_atomic" in source_of(finding)
