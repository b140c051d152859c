"""Describes a call without making its tensors, and makes them when it runs."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_map_only

from jumar.ops import reference

BF16, FP32 = torch.bfloat16, torch.float32
_LARGEST_DRAW = 1 << 20


class Made:
    """An argument that is made anew for each run."""

    def __init__(self, make: Callable[[torch.Generator], Any]) -> None:
        self.make = make


class Call:
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self._arguments = args, kwargs

    def arguments(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """On the CPU, and the same each time."""
        generator = torch.Generator().manual_seed(0)
        return tree_map_only(Made, lambda made: made.make(generator), self._arguments)


def moved(values: Any, device: str) -> Any:
    return tree_map_only(Tensor, lambda tensor: tensor.to(device), values)


def normal(*shape: int, dtype: torch.dtype = BF16, spread: float = 1.0) -> Made:
    """A large tensor repeats its first million numbers, since drawing them would take longer than the kernel."""

    def make(generator: torch.Generator) -> Tensor:
        count = torch.Size(shape).numel()
        drawn = (torch.randn(min(count, _LARGEST_DRAW), generator=generator) * spread).to(dtype)
        return drawn.repeat(-(-count // _LARGEST_DRAW))[:count].view(shape)

    return Made(make)


def awkward(rows: int, width: int, dtype: torch.dtype = BF16) -> Made:
    """The first rows are all zero, or have a NaN, an infinity of either sign, or only tiny numbers."""

    def make(generator: torch.Generator) -> Tensor:
        x = normal(rows, width, dtype=dtype, spread=2).make(generator)
        x[0] = 0
        x[1, -1], x[2, 0], x[3, width // 3] = torch.nan, torch.inf, -torch.inf
        x[4] *= 1e-6
        return x

    return Made(make)


def listed(*values: int, dtype: torch.dtype = torch.int64) -> Made:
    return Made(lambda _: torch.tensor(values, dtype=dtype))


def expert_ends(experts: int, rows: int, alignment: int) -> Made:
    """Experts with equal shares of the rows, which each leave up to `alignment - 1` of theirs unused."""
    share = rows // experts // alignment * alignment
    return listed(*((expert + 1) * share - expert * 7 % alignment for expert in range(experts)), dtype=torch.int32)


def labels(rows: int, classes: int, ignored: int = -100) -> Made:
    """One in eight is ignored."""

    def make(generator: torch.Generator) -> Tensor:
        target = torch.randint(classes, (rows,), generator=generator)
        target[7::8] = ignored
        return target

    return Made(make)


def cast(x: Made, *args: Any, repeats: int = 1, **kwargs: Any) -> Made:
    """What `per_token_cast` makes of the rows of `x`, repeated."""

    def make(generator: torch.Generator) -> tuple[Tensor, ...]:
        pair = reference.per_token_cast(x.make(generator), *args, **kwargs)
        return tuple(tensor.view(torch.uint8).repeat(repeats, 1).view(tensor.dtype) for tensor in pair)

    return Made(make)
