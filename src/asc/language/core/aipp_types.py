"""The settings of image pre-processing (AIPP)."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import Any

from asc.language.core.ir_value import RuntimeBool, RuntimeInt, RuntimeNumeric, describe
from jumar import ir

__all__ = [
    "AippChannelPaddingParams",
    "AippColorSpaceConvParams",
    "AippDataTypeConvParams",
    "AippPaddingParams",
    "AippParams",
    "AippSingleLineParams",
    "AippSwapParams",
]


@dataclass
class AippPaddingParams:
    """Around the crop: 0 puts these constants at its sides, 1 repeats its edge, 2 copies a block, 3 mirrors one."""

    padding_mode: RuntimeInt = 0
    padding_value_ch0: RuntimeNumeric = 0
    padding_value_ch1: RuntimeNumeric = 0
    padding_value_ch2: RuntimeNumeric = 0
    padding_value_ch3: RuntimeNumeric = 0


@dataclass
class AippSwapParams:
    """Exchange R with B, or U with V; `is_swap_ax` says that X comes first in an XRGB pixel."""

    is_swap_rb: RuntimeBool = False
    is_swap_uv: RuntimeBool = False
    is_swap_ax: RuntimeBool = False


@dataclass
class AippSingleLineParams:
    """Read one line only."""

    is_single_line_copy: RuntimeBool = False


@dataclass
class AippDataTypeConvParams:
    """An int8 is `pixel - mean`, and a float16 is `(pixel - mean - min) * var`."""

    dtc_mean_ch0: RuntimeInt = 0
    dtc_mean_ch1: RuntimeInt = 0
    dtc_mean_ch2: RuntimeInt = 0
    dtc_min_ch0: RuntimeNumeric = 0.0
    dtc_min_ch1: RuntimeNumeric = 0.0
    dtc_min_ch2: RuntimeNumeric = 0.0
    dtc_var_ch0: RuntimeNumeric = 1.0
    dtc_var_ch1: RuntimeNumeric = 1.0
    dtc_var_ch2: RuntimeNumeric = 1.0
    dtc_round_mode: RuntimeInt = 0


@dataclass
class AippChannelPaddingParams:
    """Fill each pixel out to 32 bytes in mode 0, or to four channels in mode 1."""

    c_padding_mode: RuntimeInt = 0
    c_padding_value: RuntimeNumeric = 0


@dataclass
class AippColorSpaceConvParams:
    """A matrix in 256ths. YUV loses the `in` biases before it, and RGB gains the `out` biases after it."""

    is_enable_csc: RuntimeBool = False
    csc_matrix_r0_c0: RuntimeInt = 0
    csc_matrix_r0_c1: RuntimeInt = 0
    csc_matrix_r0_c2: RuntimeInt = 0
    csc_matrix_r1_c0: RuntimeInt = 0
    csc_matrix_r1_c1: RuntimeInt = 0
    csc_matrix_r1_c2: RuntimeInt = 0
    csc_matrix_r2_c0: RuntimeInt = 0
    csc_matrix_r2_c1: RuntimeInt = 0
    csc_matrix_r2_c2: RuntimeInt = 0
    csc_bias_in_0: RuntimeInt = 0
    csc_bias_in_1: RuntimeInt = 0
    csc_bias_in_2: RuntimeInt = 0
    csc_bias_out_0: RuntimeInt = 0
    csc_bias_out_1: RuntimeInt = 0
    csc_bias_out_2: RuntimeInt = 0


_GROUPS: dict[str, type] = {
    "padding_params": AippPaddingParams,
    "swap_params": AippSwapParams,
    "single_line_params": AippSingleLineParams,
    "dtc_params": AippDataTypeConvParams,
    "c_padding_params": AippChannelPaddingParams,
    "csc_params": AippColorSpaceConvParams,
}


@dataclass
class AippParams:
    """The type that `load_image_to_local` writes, and the groups of settings that differ from their defaults."""

    dtype: ir.DType
    padding_params: AippPaddingParams | None = None
    swap_params: AippSwapParams | None = None
    single_line_params: AippSingleLineParams | None = None
    dtc_params: AippDataTypeConvParams | None = None
    c_padding_params: AippChannelPaddingParams | None = None
    csc_params: AippColorSpaceConvParams | None = None

    def __post_init__(self) -> None:
        if self.dtype not in (ir.i8, ir.u8, ir.f16):
            raise TypeError(f"AippParams: dtype must be asc.int8, asc.uint8 or asc.float16, not {self.dtype}")
        for name, cls in _GROUPS.items():
            if not isinstance(group := getattr(self, name), cls | None):
                raise TypeError(f"AippParams: '{name}' must be an {cls.__name__}, not {describe(group)}")

    def settings(self) -> dict[str, Any]:
        """Every setting, by its name."""
        groups = (getattr(self, name) or cls() for name, cls in _GROUPS.items())
        return {member.name: getattr(group, member.name) for group in groups for member in fields(group)}
