"""Undoes `per_token_cast`."""

import torch
from torch import Tensor

from jumar.ops.common import checks
from jumar.ops.common.formats import GROUPS, SCALED, Format, plain_format
from jumar.ops.common.launching import as_rows, dtype_of, has_data, operator
from jumar.ops.token_cast.back_kernel import cast_back_kernel

_NAMES = {dtype: name for name, dtype in SCALED.items()}


def cast_back(x: tuple[Tensor, Tensor], fmt: str = "fp32", num_per_channels: int | None = None) -> Tensor:
    """Each value of the pair `x = (values, scales)` times its scale, in `"bf16"` or `"fp32"`.

    The dtypes tell the format, and the shapes tell `num_per_channels` if it is not given.
    """
    if not isinstance(x, tuple | list) or len(x) != 2:
        raise ValueError(f"x must be the pair (values, scales) that per_token_cast returns, not {type(x).__name__}")
    values, scales = x
    plain_format(fmt)
    checks.rows("values", values, _NAMES)
    checks.rows("scales", scales, [torch.float32, torch.uint8])
    name = _NAMES[values.dtype]
    width = values.shape[-1] * Format(name).per_element
    if num_per_channels is None:
        num_per_channels = 128 if scales.shape[-1] == Format(name, 128).groups(width) else 32
    checks.choice("num_per_channels", num_per_channels, GROUPS)
    checks.tensor("scales", scales, [scales.dtype], (*values.shape[:-1], Format(name, num_per_channels).groups(width)))
    return _cast_back(values, scales, num_per_channels, fmt)


@operator("cast_back")
def _cast_back(values: Tensor, scales: Tensor, group: int, name: str) -> Tensor:
    is_packed = scales.dtype == torch.uint8
    source = Format(_NAMES[values.dtype], group, is_packed, is_packed)
    out, _ = Format(name).empty(values, values.shape[-1] * source.per_element)
    if has_data(out):
        cast_back_kernel(out.shape[-1], source, dtype_of(out))(*source.for_kernel(values, scales), as_rows(out))
    return out
