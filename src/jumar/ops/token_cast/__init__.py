"""The cast to FP8 or FP4 with a scale for each group of channels."""

from dataclasses import astuple

from torch import Tensor

from jumar.ops.common import checks
from jumar.ops.common.formats import Format, scaled_format
from jumar.ops.common.launching import as_rows, dtype_of, has_data, operator
from jumar.ops.token_cast.kernel import token_cast_kernel


def per_token_cast(
    x: Tensor, fmt: str, num_per_channels: int, *, round_sf: bool = False, use_packed_ue8m0: bool = False
) -> tuple[Tensor, Tensor]:
    """`(values, scales)` in `"e4m3"` or `"e2m1"`, with one scale for each 32 or 128 channels.

    A scale is its group's largest magnitude, at least 1e-4, over the format's. `round_sf` rounds it up to a power of
    two. `use_packed_ue8m0` does too, and keeps only the exponent byte.
    """
    checks.rows("x", x)
    return _cast(x.detach(), *astuple(scaled_format(fmt, x.shape[-1], num_per_channels, round_sf, use_packed_ue8m0)))


@operator("per_token_cast")
def _cast(x: Tensor, name: str, group: int, rounds: bool, packs: bool) -> tuple[Tensor, Tensor]:
    fmt = Format(name, group, rounds, packs)
    values, scales = fmt.empty(x, x.shape[-1])
    if has_data(x):
        token_cast_kernel(x.shape[-1], dtype_of(x), fmt)(as_rows(x), *fmt.for_kernel(values, scales))
    return values, scales
