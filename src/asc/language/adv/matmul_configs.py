"""Ready-made configs for each of the library's schedules, and tilings that are constants."""

from __future__ import annotations

from typing import Any, get_args

from asc.language.core.dispatch import bind
from asc.language.core.ir_value import describe
from jumar.library.matmul import factories
from jumar.library.matmul.config import MatmulApiStaticTiling, MatmulConfig, MatmulType
from jumar.library.matmul.enums import MatmulConfigMode
from jumar.library.matmul.factories import (
    get_basic_config,
    get_ib_share_norm_config,
    get_mdl_config,
    get_normal_config,
    get_special_basic_config,
    get_special_mdl_config,
)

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


def get_mm_config(*args: Any, **kwargs: Any) -> MatmulConfig:
    """The schedule that a `MatmulConfigMode` names, changed by any `Matmul...Params`, in any order."""
    mode, groups = MatmulConfigMode.CONFIG_NORM, []
    for argument in (*args, *kwargs.values()):
        if isinstance(argument, MatmulConfigMode):
            mode = argument
        elif isinstance(argument, factories.OptionGroup):
            groups.append(argument)
        else:
            names = ", ".join(group.__name__ for group in get_args(factories.OptionGroup))
            raise TypeError(f"get_mm_config takes a MatmulConfigMode and any of {names}, not {describe(argument)}")
    return factories.get_mm_config(mode, *groups)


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
    return factories.get_matmul_api_tiling(mm_cfg, types, l1_size)
