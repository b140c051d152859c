"""Ready-made configs for each of the library's schedules, and tilings that are constants.

A group of options has pyasc's names and defaults, which are not all those of `MatmulConfig`.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from jumar import ir
from jumar.chips import MESSAGE_BYTES
from jumar.library.matmul.config import MatmulApiStaticTiling, MatmulConfig, MatmulType, derived
from jumar.library.matmul.contract import SCALE_BYTES
from jumar.library.matmul.enums import BatchMode, IterateOrder, MatmulConfigMode, ScheduleType

L0_BYTES = 64 * 1024
L1_BYTES = 512 * 1024 - MESSAGE_BYTES
_FIELD_OF = {
    "intrinsics_limit": "intrinsics_check",
    "batch_loop": "is_n_batch",
    "is_b_batch": "is_n_batch",
    "is_vec_nd2_nz": "en_vec_nd2nz",
    "en_vec_nd2_nz": "en_vec_nd2nz",
    "bmm_mode": "batch_mode",
    "is_msg_reuse": "enable_reuse",
    "is_double_cache": "enable_double_cache",
    "do_mte2_pre_load": "do_mte2_preload",
    "enable_l1_cache": "enable_l1_cache_ub",
    "is_a2_b2_shared": "is_a2b2_shared",
}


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
    """The options of quantisation, for `get_mm_config`."""

    is_per_tensor: bool = False
    has_anti_quant_offset: bool = False


@dataclass(frozen=True)
class MatmulBatchParams:
    """The options of batches, for `get_mm_config`."""

    is_b_batch: bool = False
    """The config's `is_n_batch`, as upstream spells it here."""
    batch_mode: BatchMode = BatchMode.BATCH_LESS_THAN_L1
    is_bias_batch: bool = False


@dataclass(frozen=True)
class MatmulFuncParams:
    """The options of the schedule, for `get_mm_config`."""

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


OptionGroup = MatmulShapeParams | MatmulQuantParams | MatmulBatchParams | MatmulFuncParams


def _with(config: MatmulConfig, options: dict[str, Any]) -> MatmulConfig:
    given = {_FIELD_OF.get(name, name): value for name, value in options.items() if value is not None}
    return replace(config, **given)


def _schedule(options: dict[str, Any], **switches: Any) -> MatmulConfig:
    """`options` are the caller's own parameters."""
    return _with(MatmulConfig(enable_ub_reuse=True), {"do_norm": False, "en_unit_flag": False, **switches, **options})


def get_normal_config(
    intrinsics_limit: bool = False,
    batch_loop: bool = False,
    is_vec_nd2_nz: bool = False,
    bmm_mode: BatchMode = BatchMode.BATCH_LESS_THAN_L1,
    is_msg_reuse: bool = True,
    iterate_order: IterateOrder = IterateOrder.ORDER_M,
    schedule_type: ScheduleType = ScheduleType.INNER_PRODUCT,
    en_unit_flag: bool = True,
) -> MatmulConfig:
    """Norm, the default schedule, and the one that batches need."""
    return _schedule(locals(), do_norm=True)


def get_mdl_config(
    intrinsics_limit: bool = False,
    batch_loop: bool = False,
    do_mte2_preload: int = 0,
    is_vec_nd2_nz: bool = False,
    is_per_tensor: bool = False,
    has_anti_quant_offset: bool = False,
    en_unit_flag: bool = False,
    is_msg_reuse: bool = True,
    enable_ub_reuse: bool = True,
    enable_l1_cache_ub: bool = False,
    enable_mix_dual_master: bool = False,
    enable_kdim_reorder_load: bool = False,
) -> MatmulConfig:
    """MDL, which brings several base blocks to L1 with each copy. It suits large matrices."""
    return _schedule(locals(), do_multi_data_load=True, batch_mode=BatchMode.NONE)


def get_special_mdl_config(
    intrinsics_limit: bool = False,
    batch_loop: bool = False,
    do_mte2_pre_load: int = 0,
    is_vec_nd2_nz: bool = False,
    is_per_tensor: bool = False,
    has_anti_quant_offset: bool = False,
) -> MatmulConfig:
    """MDL that may keep two columns of base blocks of B although K does not fit in L1."""
    return _schedule(locals(), do_special_mdl=True, batch_mode=BatchMode.NONE)


def get_basic_config(
    basic_m: int,
    basic_n: int,
    basic_k: int,
    intrinsics_limit: bool = False,
    batch_loop: bool = False,
    bmm_mode: BatchMode = BatchMode.BATCH_LESS_THAN_L1,
) -> MatmulConfig:
    """A constant base block, which the tiling must have too."""
    return _schedule(locals(), do_basic_block=True)


def get_special_basic_config(
    basic_m: int,
    basic_n: int,
    basic_k: int,
    single_core_m: int,
    single_core_n: int,
    single_core_k: int,
    step_m: int,
    step_n: int,
    intrinsics_limit: bool = False,
    batch_loop: bool = False,
    bmm_mode: BatchMode = BatchMode.BATCH_LESS_THAN_L1,
) -> MatmulConfig:
    """A constant base block and a constant share for each core."""
    return _schedule(locals(), do_special_basic_block=True)


def get_ib_share_norm_config(
    intrinsics_limit: bool = False,
    batch_loop: bool = False,
    is_vec_nd2_nz: bool = False,
    bmm_mode: BatchMode = BatchMode.BATCH_LESS_THAN_L1,
    is_double_cache: bool = False,
    en_unit_flag: bool = True,
) -> MatmulConfig:
    """For two vector cores that multiply by the same A or B."""
    return _schedule(locals(), do_ib_share_norm=True)


def get_mm_config(mode: MatmulConfigMode, *groups: OptionGroup) -> MatmulConfig:
    """The schedule that `mode` names, changed by the groups."""
    schedules: dict[MatmulConfigMode, Callable[[], MatmulConfig]] = {
        MatmulConfigMode.CONFIG_NORM: lambda: get_normal_config(iterate_order=IterateOrder.UNDEF),
        MatmulConfigMode.CONFIG_MDL: get_mdl_config,
        MatmulConfigMode.CONFIG_SPECIALMDL: get_special_mdl_config,
        MatmulConfigMode.CONFIG_IBSHARE: get_ib_share_norm_config,
    }
    return _with(schedules[mode](), {name: value for group in groups for name, value in vars(group).items()})


def get_matmul_api_tiling(
    config: MatmulConfig, types: tuple[MatmulType, ...], l1_size: int | None = None
) -> MatmulApiStaticTiling:
    """The tiling that follows from a config's constant shapes. `types` are those of A, B, C and the bias."""
    return derived(_implied_tiling(config, types[0], l1_size or L1_BYTES), types, l1_size)


def _implied_tiling(mm_cfg: MatmulConfig, a_type: MatmulType, l1_size: int) -> MatmulApiStaticTiling:
    tiling = MatmulApiStaticTiling(cfg=mm_cfg)
    base_m, base_n, base_k = mm_cfg.basic_m, mm_cfg.basic_n, mm_cfg.basic_k
    m, n, k = mm_cfg.single_core_m, mm_cfg.single_core_n, mm_cfg.single_core_k
    if not (base_m and base_n and base_k):
        return tiling
    tiling = replace(tiling, base_m=base_m, base_n=base_n, base_k=base_k, is_bias=int(mm_cfg.enable_set_bias))
    db_l0a, db_l0b = (2 if 2 * side * base_k * a_type.dtype.bits <= 8 * L0_BYTES else 1 for side in (base_m, base_n))
    tiling = replace(tiling, db_l0a=db_l0a, db_l0b=db_l0b)
    if not (m and n and k):
        return tiling
    bias_and_scales = (ir.f32.size + SCALE_BYTES) * base_n
    blocks = (l1_size - bias_and_scales) // ((base_m + base_n) * base_k * a_type.dtype.size)
    step_k = max(min(blocks // 2, -(-k // base_k)), 1)
    depth = step_k * (2 if blocks > 1 else 1)
    tiling = replace(tiling, m=m, n=n, k_a=k, k_b=k, single_core_m=m, single_core_n=n, single_core_k=k)
    tiling = replace(tiling, db_l0c=1, share_mode=0, share_l0c_size=4 * base_m * base_n, share_ub_size=0)
    return replace(tiling, depth_a1=depth, depth_b1=depth, step_m=1, step_n=1, step_k_a=step_k, step_k_b=step_k)
