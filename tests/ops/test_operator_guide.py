"""The guide's kernels run, and each step does what the guide says."""

import re
import runpy
from pathlib import Path

import torch

import jumar

GUIDE = Path(__file__).parents[2] / "docs" / "adding-an-operator.md"


def test_each_version_is_right_and_the_pipelined_one_is_faster(tmp_path):
    script = tmp_path / "guide.py"
    script.write_text("\n".join(re.findall(r"```python\n(.*?)```", GUIDE.read_text("utf-8"), re.DOTALL)))
    guide = runpy.run_path(str(script))
    x = torch.randn(4096, 1000, device="npu", dtype=torch.bfloat16)
    plain, in_registers = torch.empty_like(x), torch.empty_like(x)
    with jumar.profile() as profile:
        guide["plain"](1000, "bfloat16")(x, plain)
        guide["in_registers"](1000, "bfloat16")(x, in_registers)
        pipelined = guide["squared_relu"](x)
    assert all(torch.equal(y, torch.relu(x).square()) for y in (plain, in_registers, pipelined))
    times = [launch.time_us for launch in profile.launches]
    assert times[2] < min(times[:2]) / 2
