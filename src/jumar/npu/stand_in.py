"""What `import torch_npu` gives while the simulated device is on."""

from __future__ import annotations

import warnings
from types import ModuleType
from typing import Any

import torch

from jumar.npu import activate, backend, modules


def fill(module: ModuleType) -> None:
    # Where the real package is installed, torch imports it before it has finished loading.
    activate()
    vars(module).update(
        __doc__="Jumar's stand-in for torch_npu.",
        __version__=f"{torch.__version__.partition('+')[0]}+jumar",
        __getattr__=_refuse,
        npu=torch.npu,
    )
    if reason := backend.why_unfit():
        # PyTorch's own error for `device="npu"` will not say why it knows no such device.
        warnings.warn(reason, RuntimeWarning, stacklevel=1)
    else:
        vars(module).update(_submodules())
    modules.publish("torch_npu", module)


def _submodules() -> dict[str, ModuleType]:
    from jumar.npu import compiling

    native = modules.make(
        "torch_npu._C", _npu_getCurrentRawStream=lambda device: torch.npu.current_stream(device).npu_stream
    )
    made = {"_C": native, "dynamo": modules.make("torch_npu.dynamo", torchair=compiling.torchair)}
    if torch.distributed.is_available():
        from jumar.npu import distributed

        made["distributed"] = distributed.module
        group = type("ProcessGroupHCCL", (), {"Options": distributed.Options})
        vars(native)["_distributed_c10d"] = modules.make("torch_npu._C._distributed_c10d", ProcessGroupHCCL=group)
    return made


def _refuse(name: str) -> Any:
    raise AttributeError(f"torch_npu.{name} is not part of Jumar's stand-in for torch_npu")
