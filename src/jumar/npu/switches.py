"""The switches of `torch.npu`. Each is kept and read back, and none changes what the simulated device computes."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum


class CubeMathType(IntEnum):
    KEEP_DTYPE = 0
    ALLOW_FP32_DOWN_PRECISION = 1
    USE_FP16 = 2
    USE_HF32 = 3
    USE_FP32_ADD = FORCE_GRP_ACC_FOR_FP32 = 4


@dataclass
class _Precision:
    allow_hf32: bool
    cube_math_type: CubeMathType | None = None


@dataclass
class _Config:
    allow_internal_format: bool = False


matmul = _Precision(allow_hf32=False)
conv = _Precision(allow_hf32=True)
config = _Config()
