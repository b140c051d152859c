"""What `import torch_npu` gives while the simulated device is on."""

from __future__ import annotations

import sys
from types import ModuleType, SimpleNamespace
from typing import Any

import torch

from jumar.npu import activate


def fill(module: ModuleType) -> None:
    # Where the real package is installed, torch imports it before it has finished loading.
    activate()
    vars(module).update(
        __doc__="Jumar's stand-in for torch_npu.",
        __version__=f"{torch.__version__.partition('+')[0]}+jumar",
        __getattr__=_refuse,
        npu=torch.npu,
        _C=SimpleNamespace(_npu_getCurrentRawStream=lambda device: torch.npu.current_stream(device).npu_stream),
    )
    sys.modules["torch_npu.npu"] = torch.npu


def _refuse(name: str) -> Any:
    raise AttributeError(f"torch_npu.{name} is not part of Jumar's stand-in for torch_npu")
