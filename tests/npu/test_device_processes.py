"""Tensors that cross between processes, and a torch that is too old for the device."""

import subprocess
import sys

import pytest
import torch


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_workers_can_return_npu_tensors(method, monkeypatch):
    monkeypatch.setenv("JUMAR_ACTIVE", "1")
    rows = torch.arange(12).view(4, 3).bfloat16().npu()
    data = torch.utils.data.TensorDataset(rows, rows[:, 1])
    loader = torch.utils.data.DataLoader(data, batch_size=2, num_workers=1, timeout=120, multiprocessing_context=method)
    whole, column = (torch.cat(batches) for batches in zip(*loader, strict=True))
    assert torch.equal(whole, rows)
    assert torch.equal(column, rows[:, 1])


def test_with_an_older_torch_only_a_use_of_the_device_is_refused(tmp_path):
    (tmp_path / "torch.py").write_text("__version__ = '2.6.0'\nclass Tensor: ...\nclass _C: ...\n")
    (tmp_path / "script.py").write_text(
        "import torch, torch_npu\nprint(torch.npu.is_available())\ntorch.Tensor().npu()\n"
    )
    done = subprocess.run(
        [sys.executable, "-m", "jumar", "run", tmp_path / "script.py"], capture_output=True, text=True
    )
    assert done.stdout == "False\n"
    assert "RuntimeError: the simulated npu device needs torch 2.13 or 2.14, not 2.6.0" in done.stderr
