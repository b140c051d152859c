"""The manual's kernels and its report are real."""

import re
import runpy
import subprocess
import sys
import textwrap
import typing
from pathlib import Path

import pytest

from jumar.errors import Kind
from tests.sanitizer.support import findings_of

PAGE = (Path(__file__).parents[2] / "docs/sanitizer.md").read_text()
KERNELS = dict(re.findall(r"### `([a-z-]+)`.*?```diff\n(.*?)```", PAGE, re.S))
IMPORTS = """
import asc, jumar
from asc.lib.host import HcclCMDType
from tests.hccl.kernels import Tiling, connect, tiling_for
from tests.machine.support import order, tensor_at
from tests.sanitizer.support import ones, ub
MTE2_V, V_MTE3 = asc.HardEvent.MTE2_V, asc.HardEvent.V_MTE3
FP32, SUM = asc.adv.HcclDataType.FP32, asc.adv.HcclReduceOp.SUM
"""
ON_ONE_CORE = """
@asc.jit
def kernel(send, receive):
    x, y, a, b = tensor_at(send), tensor_at(receive), ub(0, 64), ub(256, 64)
{}
kernel[1](ones(), ones())
"""
ON_TWO_RANKS = """
@asc.jit(hccl_groups=("group",))
def kernel(send: asc.GlobalAddress, receive: asc.GlobalAddress, tiling: Tiling, group: asc.ConstExpr[str]):
    hccl = asc.adv.Hccl()
    connect(hccl, tiling)
{}
    hccl.finalize()
jumar.spawn(lambda rank: kernel[1](ones(), ones(), tiling_for(HcclCMDType.ALLREDUCE), "world"), 2)
"""


@pytest.mark.parametrize("kind", typing.get_args(Kind))
def test_each_kind_has_a_wrong_and_a_right_kernel(kind, tmp_path):
    for sign, expected in (("-", {kind}), ("+", set())):
        body = "\n".join(line[1:] for line in KERNELS[kind].splitlines() if line[0] in " " + sign)
        script = tmp_path / f"{len(expected)}.py"
        script.write_text(
            IMPORTS + (ON_TWO_RANKS if "hccl" in body else ON_ONE_CORE).format(textwrap.indent(body, "    "))
        )
        assert {
            finding.kind for finding in findings_of(lambda path=str(script): runpy.run_path(path), kind == "numeric")
        } == expected


def test_the_report(tmp_path):
    script, report = re.search(r"```python\n(.*?)```.*?scale.py\n(.*?)```", PAGE, re.S).groups()
    (tmp_path / "scale.py").write_text(script)
    command = [sys.executable, "-m", "jumar", "check", "scale.py"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False).stderr == report
