"""Writes the types of a Matmul's template arguments, and its ready-made configs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from enum import Enum
from typing import Any

from jumar.cpp.headers import types
from jumar.cpp.matmul_spec import CONFIG_MEMBERS, MATRIX_WORDS, TILING_MEMBERS
from jumar.library.matmul import enums, factories
from jumar.library.matmul.config import MatmulConfig
from jumar.library.matmul.enums import BatchMode, IterateOrder

_SCOPED = (enums.CubeFormat, enums.LayoutMode, BatchMode, IterateOrder, enums.ScheduleType, enums.MatmulConfigMode)
_UNSCOPED = (enums.BatchOutMode, enums.IterateMode)
_SCHEDULES = {
    "norm": factories.get_normal_config(iterate_order=IterateOrder.UNDEF),
    "mdl": factories.get_mdl_config(),
    "special_mdl": factories.get_special_mdl_config(),
    "basic": factories.get_basic_config(0, 0, 0),
    "special_basic": factories.get_special_basic_config(0, 0, 0, 0, 0, 0, 0, 0),
    "ib_share": factories.get_ib_share_norm_config(),
}


def _literal(value: Any) -> str:
    return f"{type(value).__name__}::{value.name}" if isinstance(value, Enum) else str(value).lower()


def _type_of(value: Any) -> str:
    return "uint32_t" if type(value) is int else type(value).__name__


def _words(heading: str, name: str, expressions: Iterable[str]) -> str:
    return f"template <{heading}> using {name} = Constants<{', '.join(f'int64_t({each})' for each in expressions)}>;"


def declarations() -> Iterator[str]:
    yield from map(types.enum, _SCOPED)
    yield from (types.enum(cls).replace("enum class", "enum") for cls in _UNSCOPED)
    # A config that is written with braces starts with no schedule chosen.
    blank = vars(MatmulConfig(do_norm=False, batch_mode=BatchMode.NONE))
    members = (f"{_type_of(blank[name])} {cpp} = {_literal(blank[name])};" for name, cpp in CONFIG_MEMBERS.items())
    yield f"struct MatmulConfig {{ {' '.join(members)} JUMAR_MORE_OF_MatmulConfig }};"
    yield "namespace jumar::schedules {"
    for name, config in _SCHEDULES.items():
        yield f"inline constexpr MatmulConfig {name}{{{', '.join(map(_literal, vars(config).values()))}}};"
    yield "}"
    numbers = " ".join(f"int32_t {cpp} = -1;" for cpp in TILING_MEMBERS.values())
    yield f"struct MatmulApiStaticTiling {{ {numbers} MatmulConfig cfg = jumar::schedules::norm; }};"
    yield "namespace jumar {"
    yield f"inline constexpr int32_t matmul_l0_bytes = {factories.L0_BYTES}, matmul_l1_bytes = {factories.L1_BYTES};"
    yield from (f"inline constexpr int policy_{each.name} = {each.value};" for each in enums.MatmulPolicy)
    yield _words("typename Matrix", "MatrixWords", MATRIX_WORDS.values())
    yield _words("typename Of", "ConfigWords", (f"Of::config.{cpp}" for cpp in CONFIG_MEMBERS.values()))
    yield _words("const auto& tiling", "TilingWords", (f"tiling.{cpp}" for cpp in TILING_MEMBERS.values()))
    yield "}"
