"""The constant descriptions of a Matmul: its matrices, its config, and the groups of options of `get_mm_config`.

A group has upstream's names and defaults, which are not all `MatmulConfig`'s, so neither can follow from the other.
"""

from __future__ import annotations

from dataclasses import dataclass

from asc._exports import export_siblings
from jumar.library.matmul.config import MatmulApiStaticTiling, MatmulConfig, MatmulType
from jumar.library.matmul.enums import BatchMode, IterateOrder, ScheduleType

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


@dataclass(frozen=True)
class MatmulShapeParams:
    """A core's share and the base block, where they are known when the kernel is compiled."""

    single_core_m: int = 0
    single_core_n: int = 0
    single_core_k: int = 0
    basic_m: int = 0
    basic_n: int = 0
    basic_k: int = 0


@dataclass(frozen=True)
class MatmulQuantParams:
    is_per_tensor: bool = False
    has_anti_quant_offset: bool = False


@dataclass(frozen=True)
class MatmulBatchParams:
    is_b_batch: bool = False
    """The config's `is_n_batch`, as upstream spells it here."""
    batch_mode: BatchMode = BatchMode.BATCH_LESS_THAN_L1
    is_bias_batch: bool = False


@dataclass(frozen=True)
class MatmulFuncParams:
    intrinsics_limit: bool = False
    en_vec_nd2_nz: bool = False
    enable_double_cache: bool = False
    enable_l1_cache: bool = False
    do_mte2_pre_load: int = 0
    iterate_order: IterateOrder = IterateOrder.ORDER_M
    schedule_type: ScheduleType = ScheduleType.INNER_PRODUCT
    enable_reuse: bool = True
    enable_ub_reuse: bool = False
    is_partial_output: bool = False
    is_a2_b2_shared: bool = False
    is_enable_channel_split: bool = False
    enable_kdim_reorder_load: bool = False
