"""Ready-made configs for each of the library's schedules, and tilings that are constants."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from asc.language.adv.types import MatmulBatchParams, MatmulFuncParams, MatmulQuantParams, MatmulShapeParams
from asc.language.core.dispatch import bind
from asc.language.core.ir_value import describe
from jumar import ir
from jumar.chips import MESSAGE_BYTES
from jumar.library.matmul.config import MatmulApiStaticTiling, MatmulConfig, MatmulType, derived
from jumar.library.matmul.contract import SCALE_BYTES
from jumar.library.matmul.enums import BatchMode, IterateOrder, MatmulConfigMode, ScheduleType

__all__ = [
    "get_basic_config",
    "get_ib_share_norm_config",
    "get_matmul_api_tiling",
    "get_mdl_config",
    "get_mm_config",
    "get_normal_config",
    "get_special_basic_config",
    "get_special_mdl_config",
]

_L0_BYTES = 64 * 1024
_L1_BYTES = 512 * 1024 - MESSAGE_BYTES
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
_GROUPS = (MatmulShapeParams, MatmulQuantParams, MatmulBatchParams, MatmulFuncParams)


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


def get_mm_config(*args: Any, **kwargs: Any) -> MatmulConfig:
    """The schedule that a `MatmulConfigMode` names, changed by any `Matmul...Params`, in any order."""
    schedules: dict[MatmulConfigMode, Callable[[], MatmulConfig]] = {
        MatmulConfigMode.CONFIG_NORM: lambda: get_normal_config(iterate_order=IterateOrder.UNDEF),
        MatmulConfigMode.CONFIG_MDL: get_mdl_config,
        MatmulConfigMode.CONFIG_SPECIALMDL: get_special_mdl_config,
        MatmulConfigMode.CONFIG_IBSHARE: get_ib_share_norm_config,
    }
    mode, options = MatmulConfigMode.CONFIG_NORM, {}
    for argument in (*args, *kwargs.values()):
        if isinstance(argument, MatmulConfigMode):
            mode = argument
        elif isinstance(argument, _GROUPS):
            options.update(vars(argument))
        else:
            groups = ", ".join(group.__name__ for group in _GROUPS)
            raise TypeError(f"get_mm_config takes a MatmulConfigMode and any of {groups}, not {describe(argument)}")
    return _with(schedules[mode](), options)


def get_matmul_api_tiling(mm_cfg: MatmulConfig, *args: Any, **kwargs: Any) -> MatmulApiStaticTiling:
    """The tiling that follows from a config's constant shapes. Give it to a `Matmul` in place of the config.

    It takes `a_type, b_type, c_type, bias_type`, with `l1_size` before them, after them or left out. With a core's
    share among the shapes too, `register_matmul` needs no `TCubeTiling`.
    """
    if args and not isinstance(args[0], MatmulType):
        args, kwargs = args[1:], {"l1_size": args[0], **kwargs}
    names = ("a_type", "b_type", "c_type", "bias_type", "l1_size")
    given = bind(names, args, kwargs)
    a_type, b_type, c_type, bias_type, l1_size = map(given.get, names)
    types: tuple[Any, ...] = (a_type, b_type, c_type, bias_type or c_type)
    if not isinstance(mm_cfg, MatmulConfig) or not all(isinstance(type_, MatmulType) for type_ in types):
        raise TypeError("get_matmul_api_tiling takes a MatmulConfig, and then the MatmulTypes of A, B, C and the bias")
    if not isinstance(l1_size, int | None):
        raise TypeError(f"l1_size must be a constant, not {describe(l1_size)}; leave it out for the whole of L1")
    return derived(_implied_tiling(mm_cfg, types[0], l1_size or _L1_BYTES), types, l1_size)


def _implied_tiling(mm_cfg: MatmulConfig, a_type: MatmulType, l1_size: int) -> MatmulApiStaticTiling:
    tiling = MatmulApiStaticTiling(cfg=mm_cfg)
    base_m, base_n, base_k = mm_cfg.basic_m, mm_cfg.basic_n, mm_cfg.basic_k
    m, n, k = mm_cfg.single_core_m, mm_cfg.single_core_n, mm_cfg.single_core_k
    if not (base_m and base_n and base_k):
        return tiling
    tiling = replace(tiling, base_m=base_m, base_n=base_n, base_k=base_k, is_bias=int(mm_cfg.enable_set_bias))
    db_l0a, db_l0b = (2 if 2 * side * base_k * a_type.dtype.bits <= 8 * _L0_BYTES else 1 for side in (base_m, base_n))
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
