"""The scalar unit's caches."""

from __future__ import annotations

from typing import Any

from asc.language.core.dispatch import call
from asc.language.core.ir_value import RuntimeInt
from asc.language.core.tensor import GlobalTensor
from jumar.ir import Value
from jumar.isa.scalar import memory as scalar_memory
from jumar.isa.scalar.memory import CacheLine, DcciDst

__all__ = ["data_cache_clean_and_invalid", "data_cache_preload", "get_icache_preload_status", "icache_preload"]


def data_cache_preload(src: GlobalTensor, cache_offset: RuntimeInt) -> None:
    """Hint that the scalar unit will soon read this line."""
    call(scalar_memory.DATA_CACHE_PRELOAD, src, cache_offset)


def icache_preload(pre_fetch_len: RuntimeInt) -> None:
    """Hint that the next `pre_fetch_len` times 2 KB of code will run."""
    call(scalar_memory.ICACHE_PRELOAD, pre_fetch_len)


def get_icache_preload_status() -> Value:
    """1 while a preload is under way, otherwise 0."""
    return call(scalar_memory.ICACHE_PRELOAD_STATUS)


def data_cache_clean_and_invalid(entire_type: CacheLine, *args: Any, **kwargs: Any) -> None:
    """Write back and drop the line at `dst`, or the whole cache. `dst` and the optional `dcci_dst` go in any order."""
    for argument in args:
        name = "dcci_dst" if isinstance(argument, DcciDst) else "dst"
        if name in kwargs:
            raise TypeError(f"data_cache_clean_and_invalid: it got two values for '{name}'")
        kwargs[name] = argument
    call(scalar_memory.CLEAN_AND_INVALID, entire_type, **kwargs)
