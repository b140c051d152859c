import subprocess
import sys
import textwrap

import pytest


@pytest.fixture
def python(tmp_path, monkeypatch):
    """Runs code in a fresh process, in which an installed `torch_npu` can be imported."""
    (tmp_path / "torch_npu.py").write_text("REAL = True\n")
    monkeypatch.delenv("JUMAR_ACTIVE", raising=False)

    def run(code):
        done = subprocess.run(
            [sys.executable, "-c", textwrap.dedent(code)], cwd=tmp_path, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.mark.parametrize("imports", ["torch, torch_npu", "torch_npu, torch"])
def test_the_device_arrives_with_the_first_import_and_not_before(python, tmp_path, imports):
    installed = tmp_path / "torch_npu-1.0.dist-info"
    installed.mkdir()
    (installed / "METADATA").write_text("Name: torch_npu\nVersion: 1.0\n")
    (installed / "entry_points.txt").write_text("[torch.backends]\ntorch_npu = torch_npu:_autoload\n")
    code = f"""
        import sys, jumar
        jumar.activate()
        jumar.activate()
        print("torch" in sys.modules, "tilelang" in sys.modules, jumar.settings.choices.always_simulate)
        import {imports}
        print(hasattr(torch_npu, "REAL"), torch.ones(1).npu().device, torch_npu.npu is torch.npu)
    """
    assert python(code) == "False False True\nFalse npu:0 True\n"


def test_a_real_torch_npu_is_left_alone(python):
    code = """
        import jumar, jumar.activation, torch_npu
        print(torch_npu.REAL)
        try:
            jumar.activate()
        except RuntimeError as error:
            print(error)
    """
    assert python(code).startswith("True\njumar.activate() came too late: torch_npu is already imported")


def test_after_a_backward_pass_it_refuses_and_the_cpu_still_works(python):
    code = """
        import torch, jumar
        x = torch.ones((), requires_grad=True)
        (x * 2).backward()
        try:
            jumar.activate()
        except RuntimeError as error:
            print(error)
        (x * 3).backward()
        print(x.grad.item())
    """
    refusal, gradient = python(code).splitlines()
    assert "once a backward pass has run" in refusal
    assert gradient == "5.0"


def test_meeting_both_default_chips_warns_once(python):
    code = """
        import warnings, jumar
        jumar.activate()
        import torch
        from asc.lib import runtime
        from asc.runtime.config import set_platform
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            runtime.current_platform()
            torch.ones(2, device="npu").sum().item(), torch.npu.is_available(), torch.npu.synchronize()
            torch.npu.is_bf16_supported(), torch.npu.mem_get_info()
            set_platform("Model", "Ascend910B3")
            torch.npu.get_device_name()
            set_platform("Model")
            print(len(caught))
            torch.npu.get_device_name(), runtime.current_platform(), torch.npu.get_device_name()
        print(*((each.filename, "no chip is named" in str(each.message)) for each in caught))
    """
    assert python(code) == "0\n('<string>', True)\n"
