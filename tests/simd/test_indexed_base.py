"""A gather or a scatter may start at any element, which only a check remarks on."""

import linecache
import warnings

import tilelang
import tilelang.ascend.language as T
import torch

import jumar
from tests.simd.rig import S


@tilelang.jit
def copy_column():
    @T.prim_func
    def copy_column(x: T.Tensor((64, 16), "float32"), source: T.int32, target: T.int32):
        with T.Kernel(1):
            table = T.alloc_shared((64, 16), "float32")
            T.copy(x, table)
            with T.SimdVF():
                rows = T.reinterpret(S.vmuls(S.vci(0, T.int32), 16), "uint32x64")
                column = S.vgather2(table[0, source], rows)
                S.vscatter(column, table[0, target], rows)
            T.copy(table, x)

    return copy_column


def test_a_plain_run_starts_at_any_element_in_silence():
    expected = torch.arange(1024.0).view(64, 16)
    x, kernel = expected.npu(), copy_column()
    with warnings.catch_warnings(action="error"):
        kernel(x, 3, 5)
    expected[:, 5] = expected[:, 3]
    assert torch.equal(x.cpu(), expected)


def test_a_check_warns_of_a_base_inside_a_block():
    for source, target, culprit in [(3, 8, "vgather2"), (8, 5, "vscatter")]:
        with jumar.check() as report:
            copy_column()(torch.zeros(64, 16).npu(), source, target)
        (finding,) = report.findings
        assert (finding.kind, finding.severity) == ("misaligned", "warning")
        assert culprit in linecache.getline(finding.file, finding.line)
