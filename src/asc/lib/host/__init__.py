"""Matmul tiling and platform queries on the host. They need no CANN."""

from asc.lib.host.enums import (
    CoreMemType,
    CubeFormat,
    DataType,
    DequantType,
    MatrixMadType,
    MatrixTraverse,
    ScheduleType,
    TPosition,
)
from asc.lib.host.platform import PlatformAscendC, PlatformAscendCManager, get_ascendc_platform
from asc.lib.host.tiling import BatchMatmulTiling, MatmulApiTiling, MultiCoreMatmulTiling
from asc.lib.host.tiling_base import MatmulConfigParams, TilingWarning

__all__ = [
    "BatchMatmulTiling",
    "CoreMemType",
    "CubeFormat",
    "DataType",
    "DequantType",
    "MatmulApiTiling",
    "MatmulConfigParams",
    "MatrixMadType",
    "MatrixTraverse",
    "MultiCoreMatmulTiling",
    "PlatformAscendC",
    "PlatformAscendCManager",
    "ScheduleType",
    "TPosition",
    "TilingWarning",
    "get_ascendc_platform",
]
