"""The formats of results, as the host sees them."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from jumar.ops.common import checks
from jumar.ops.common.launching import as_rows

PLAIN = {"bf16": torch.bfloat16, "fp32": torch.float32}
SCALED = {"e4m3": torch.float8_e4m3fn, "e2m1": torch.float4_e2m1fn_x2}
LARGEST = {"e4m3": 448.0, "e2m1": 6.0}
GROUPS = (32, 128)
LEAST_PEAK = 1e-4


@dataclass(frozen=True)
class Format:
    """Its fields, in order, are how a `torch.library` operator takes it."""

    name: str
    group: int = 0
    """The channels that share a scale, or 0 in a plain format."""
    rounds_scales: bool = False
    packs_scales: bool = False

    @property
    def per_element(self) -> int:
        """How many values an element of the tensor holds."""
        return 2 if self.name == "e2m1" else 1

    @property
    def dtype(self) -> str:
        """What a kernel takes the values for."""
        return {"bf16": "bfloat16", "fp32": "float32", "e4m3": "float8_e4m3fn", "e2m1": "uint8"}[self.name]

    @property
    def scale_dtype(self) -> str:
        return "uint8" if self.packs_scales else "float32"

    def groups(self, width: Any) -> Any:
        return (width + self.group - 1) // self.group if self.group else 0

    def empty(self, like: Tensor, width: int) -> tuple[Tensor, Tensor]:
        """The values and the scales for the rows of `like`. A plain format has no scales in a row."""
        values = like.new_empty((*like.shape[:-1], width // self.per_element), dtype=(PLAIN | SCALED)[self.name])
        return values, like.new_empty((*like.shape[:-1], self.groups(width)), dtype=getattr(torch, self.scale_dtype))

    def for_kernel(self, values: Tensor, scales: Tensor) -> tuple[Tensor, Tensor | None]:
        return as_rows(values.view(getattr(torch, self.dtype))), as_rows(scales) if self.group else None


def plain_format(fmt: str) -> Format:
    checks.choice("fmt", fmt, PLAIN)
    return Format(fmt)


def format_like(tensor: Tensor) -> Format:
    return Format("bf16" if tensor.dtype == torch.bfloat16 else "fp32")


def scaled_format(fmt: str, width: int, num_per_channels: int, round_sf: bool, use_packed_ue8m0: bool) -> Format:
    checks.choice("fmt", fmt, SCALED)
    checks.choice("num_per_channels", num_per_channels, GROUPS)
    if fmt == "e2m1" and width % 2:
        raise ValueError(f"x gives rows of {width} values, but fmt 'e2m1' packs pairs and needs an even number")
    return Format(fmt, int(num_per_channels), bool(round_sf or use_packed_ue8m0), bool(use_packed_ue8m0))
