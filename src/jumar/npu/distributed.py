"""The `hccl` back end of torch.distributed: Gloo, working on the memory of `npu` tensors."""

from __future__ import annotations

import warnings
from functools import partial
from typing import Any

import torch
import torch.distributed as dist
from torch.utils._pytree import tree_map_only

from jumar.npu import memory
from jumar.npu.operators import KEY

_PREFIX = "c10d::"


def register(library: torch.library.Library) -> None:
    dist.Backend.register_backend("hccl", _create, devices=["npu", "cpu"])
    with warnings.catch_warnings():
        # PyTorch's own kernels hand the tensors to the back end as they are, and it warns when they are replaced.
        warnings.simplefilter("ignore")
        for name in torch._C._dispatch_get_registrations_for_dispatch_key(KEY):
            if name.startswith(_PREFIX):
                library.impl(name, partial(_run_on_host, name.removeprefix(_PREFIX)), KEY)


def _create(*arguments: Any) -> Any:
    return dist.ProcessGroupGloo(*arguments)


def _run_on_host(name: str, first: Any, /, *args: Any, **kwargs: Any) -> Any:
    """The first argument of every operator but `send` is what it writes."""
    if name != "send":
        tree_map_only(torch.Tensor, memory.mark_written, first)
    on_host = tree_map_only(torch.Tensor, memory.on_host, (first, *args))
    return getattr(torch.ops.c10d, name).default(*on_host, **kwargs)
