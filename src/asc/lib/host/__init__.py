"""Tilings and platform queries on the host. They need no CANN."""

from asc.lib.host.vector_tiling import get_rms_norm_tiling_info, softmax_flash_v2_tiling_func, softmax_tiling_func
from jumar.library.collectives.vocabulary import HcclCMDType
from jumar.library.tiling.enums import (
    CoreMemType,
    CubeFormat,
    DataType,
    DequantType,
    MatrixMadType,
    MatrixTraverse,
    ScheduleType,
    TPosition,
)
from jumar.library.tiling.matmul import BatchMatmulTiling, MatmulApiTiling, MultiCoreMatmulTiling
from jumar.library.tiling.matmul_base import MatmulConfigParams, TilingWarning
from jumar.library.tiling.mc2 import Mc2CcTilingConfig
from jumar.library.tiling.platform import PlatformAscendC, PlatformAscendCManager, get_ascendc_platform
from jumar.library.tiling.scratch import (
    get_softmax_flash_v2_max_tmp_size,
    get_softmax_flash_v2_min_tmp_size,
    get_sum_max_min_tmp_size,
)
from jumar.library.tiling.vector import (
    get_ascend_quant_max_min_tmp_size,
    get_concat_tmp_size,
    get_math_max_min_tmp_size,
    get_rms_norm_max_min_tmp_size,
    get_softmax_max_tmp_size,
    get_softmax_min_tmp_size,
    get_sort_tmp_size,
    is_basic_block_in_softmax,
)

__all__ = [
    "BatchMatmulTiling",
    "CoreMemType",
    "CubeFormat",
    "DataType",
    "DequantType",
    "HcclCMDType",
    "MatmulApiTiling",
    "MatmulConfigParams",
    "MatrixMadType",
    "MatrixTraverse",
    "Mc2CcTilingConfig",
    "MultiCoreMatmulTiling",
    "PlatformAscendC",
    "PlatformAscendCManager",
    "ScheduleType",
    "TPosition",
    "TilingWarning",
    "get_ascend_quant_max_min_tmp_size",
    "get_ascendc_platform",
    "get_concat_tmp_size",
    "get_math_max_min_tmp_size",
    "get_rms_norm_max_min_tmp_size",
    "get_rms_norm_tiling_info",
    "get_softmax_flash_v2_max_tmp_size",
    "get_softmax_flash_v2_min_tmp_size",
    "get_softmax_max_tmp_size",
    "get_softmax_min_tmp_size",
    "get_sort_tmp_size",
    "get_sum_max_min_tmp_size",
    "is_basic_block_in_softmax",
    "softmax_flash_v2_tiling_func",
    "softmax_tiling_func",
]
