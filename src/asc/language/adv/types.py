"""The constant descriptions of a Matmul: its matrices, its config, and the options of `get_mm_config`."""

from asc._exports import export_siblings
from jumar.library.matmul.config import MatmulApiStaticTiling, MatmulConfig, MatmulType
from jumar.library.matmul.factories import MatmulBatchParams, MatmulFuncParams, MatmulQuantParams, MatmulShapeParams

__all__ = [
    "MatmulApiStaticTiling",
    "MatmulBatchParams",
    "MatmulConfig",
    "MatmulFuncParams",
    "MatmulQuantParams",
    "MatmulShapeParams",
    "MatmulType",
]
export_siblings(__name__)
