"""HCCL's collectives on CPU tensors. Gloo only moves bytes, so every dtype travels; ranks reduce in their order."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Any

import torch
from torch import Tensor
from torch.distributed import ReduceOp

from jumar import settings
from jumar.npu.memory import CPU

_FOLDS = {
    **dict.fromkeys((ReduceOp.SUM, ReduceOp.AVG), torch.add),
    ReduceOp.PRODUCT: torch.mul,
    ReduceOp.MAX: torch.maximum,
    ReduceOp.MIN: torch.minimum,
}
_REDUCED = (torch.int8, torch.int16, torch.int32, torch.int64, torch.float16, torch.bfloat16, torch.float32)
_REDUCED_ON_950 = (*_REDUCED, torch.uint64, torch.float64)
_SIGN_BIT = torch.iinfo(torch.int64).min


class Reduction:
    """An operator on a dtype, if HCCL has it."""

    def __init__(self, kind: ReduceOp.RedOpType, dtype: torch.dtype, takes_bytes: bool = True) -> None:
        chip = settings.peek_chip(settings.TILE_CHIP)
        self.kind = kind
        self.dtype = torch.int32 if takes_bytes and dtype in (torch.bool, torch.uint8) else dtype
        if kind == ReduceOp.RedOpType.PREMUL_SUM:
            # PyTorch hands its factor only to a back end in C++.
            raise NotImplementedError("the simulated hccl has no PREMUL_SUM: multiply first, and use ReduceOp.SUM")
        if kind not in _FOLDS:
            raise RuntimeError(f"HCCL has no ReduceOp.{kind.name}")
        if self.dtype not in (_REDUCED_ON_950 if chip.is_950 else _REDUCED):
            raise RuntimeError(f"HCCL on {chip.name} cannot reduce {dtype} in this collective")
        if kind == ReduceOp.AVG and not (chip.is_950 or dtype.is_floating_point):
            raise RuntimeError(f"HCCL on {chip.name} has ReduceOp.{kind.name} only for floats, not {dtype}")

    def of(self, parts: Sequence[Tensor]) -> Tensor:
        if self.dtype == torch.uint64:
            return self._of_unsigned([part.view(torch.int64) for part in parts])
        total = reduce(_FOLDS[self.kind], parts)
        if self.kind == ReduceOp.AVG:
            return total.div(len(parts), rounding_mode=None if total.is_floating_point() else "trunc")
        return total

    def _of_unsigned(self, parts: Sequence[Tensor]) -> Tensor:
        """PyTorch has no arithmetic on uint64. Signed sums and products have the same bits."""
        flip = _SIGN_BIT if self.kind in (ReduceOp.MAX, ReduceOp.MIN) else 0
        total = (reduce(_FOLDS[self.kind], [part ^ flip for part in parts]) ^ flip).view(torch.uint64)
        return torch.as_tensor(total.numpy() // len(parts), device=CPU) if self.kind == ReduceOp.AVG else total


class Peers:
    """The ranks of one group."""

    def __init__(self, gloo: Any) -> None:
        self.gloo, self.rank, self.size = gloo, gloo.rank(), gloo.size()
        self._nothing = torch.empty(0, dtype=torch.uint8, device=CPU)

    def all_to_all(self, outputs: Sequence[Tensor], inputs: Sequence[Tensor]) -> None:
        """Each rank gets one of the inputs, and fills one of the outputs."""
        if not len(outputs) == len(inputs) == self.size:
            raise ValueError(f"a list of tensors needs one for each of the group's {self.size} ranks")
        sending, expecting = [x.nbytes for x in inputs], [y.nbytes for y in outputs]
        self._require_agreement(sending, expecting)
        arrived = torch.empty(sum(expecting), dtype=torch.uint8, device=CPU)
        self.gloo.alltoall_base(arrived, torch.cat([_bytes(x.contiguous()) for x in inputs]), expecting, sending).wait()
        for output, data in zip(outputs, arrived.split(expecting), strict=True):
            dense = output.contiguous()
            _bytes(dense).copy_(data)
            output.copy_(dense)

    def all_gather(self, outputs: Sequence[Tensor], x: Tensor) -> None:
        self.all_to_all(outputs, [x] * self.size)

    def gather(self, outputs: Sequence[Tensor], x: Tensor, root: int) -> None:
        self.all_to_all(outputs if self.rank == root else [self._nothing] * self.size, self._only(root, x))

    def scatter(self, y: Tensor, inputs: Sequence[Tensor], root: int) -> None:
        self.all_to_all(self._only(root, y), inputs if self.rank == root else [self._nothing] * self.size)

    def broadcast(self, x: Tensor, root: int) -> None:
        self.scatter(x, [x] * self.size, root)

    def reduce_scatter(self, y: Tensor, inputs: Sequence[Tensor], reduction: Reduction) -> None:
        parts = y.new_empty((self.size, *y.shape), dtype=reduction.dtype).unbind()
        self.all_to_all(parts, [x.to(reduction.dtype) for x in inputs])
        y.copy_(reduction.of(parts))

    def all_reduce(self, x: Tensor, reduction: Reduction, root: int | None = None) -> None:
        """Each rank reduces a share. With a root, only that rank gets the result."""
        dense = x.contiguous()
        shares = dense.view(-1).tensor_split(self.size)
        mine = torch.empty_like(shares[self.rank])
        self.reduce_scatter(mine, shares, reduction)
        if root is None:
            self.all_gather(shares, mine)
        else:
            self.gather(shares, mine, root)
        x.copy_(dense)

    def send(self, x: Tensor, peer: int) -> Any:
        """HCCL has no tags: messages between two ranks match in their order."""
        return self.gloo.send([_bytes(x)], peer, 0)

    def receive(self, y: Tensor, peer: int) -> Any:
        return self.gloo.recv([_bytes(y)], peer, 0)

    def _only(self, root: int, tensor: Tensor) -> list[Tensor]:
        return [tensor if rank == root else self._nothing for rank in range(self.size)]

    def _require_agreement(self, sending: list[int], expecting: list[int]) -> None:
        """Gloo ends the process when a message is longer than expected. Here every rank raises instead."""
        mine = torch.tensor([sending, expecting], device=CPU)
        table = mine.new_empty((self.size, *mine.shape))
        self.gloo.allgather([list(table)], [mine]).wait()
        sent, expected = table[:, 0], table[:, 1].t()
        for source, target in (sent != expected).nonzero().tolist():
            raise RuntimeError(
                f"the ranks disagree about a collective: rank {source} of the group sends "
                f"{sent[source, target]} bytes to rank {target}, which expects {expected[source, target]}"
            )


def _bytes(dense: Tensor) -> Tensor:
    return dense.as_strided((dense.numel(),), (1,)).view(torch.uint8)
