"""`npu` tensors on their way to another process. Each process has a card of its own, so they travel as copies."""

from __future__ import annotations

from functools import partial
from typing import Any

import torch
from torch.multiprocessing import reductions

from jumar.npu import memory


def reduce_storage(storage: torch.UntypedStorage) -> tuple[Any, ...]:
    if storage.device.type != "npu":
        return reductions.reduce_storage(storage)
    host = torch.empty(0, dtype=torch.uint8, device=memory.CPU).set_(memory.host_storage(storage))
    # NumPy would stop the storage from growing if it shared it.
    return partial(torch.UntypedStorage, device="npu"), (host.clone().numpy(),)
