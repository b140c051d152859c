"""The modules that hold the chip's records."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from importlib import import_module
from types import ModuleType
from typing import Any

from jumar.isa.records import Api


def modules_in(package: str, names: str) -> list[str]:
    return [f"{package}.{name}" for name in names.split()]


MODULES = (
    *modules_in("jumar.isa.builtins", "a2_cube a2_registers copies cube functions rearrange scalar sync vector"),
    *modules_in("jumar.isa.builtins", "a2_flags a2_images a950_registers internal polling results"),
    *modules_in("jumar.isa.copy", "atomics calls loop_mode nd_dma"),
    *modules_in("jumar.isa.cube", "copy_forms fixpipe_calls image"),
    *modules_in("jumar.isa.cube", "img2col_calls img2col_registers load_calls mmad_calls"),
    *modules_in("jumar.isa.reduce", "partial total"),
    *modules_in("jumar.isa.reorder", "broadcast compress copy indexed interleave merge sort transpose"),
    *modules_in("jumar.isa.scalar", "arithmetic atomics language memory printing system"),
    *modules_in("jumar.isa.simd", "builtins"),
    *modules_in("jumar.isa.simd.builtins", "compute memory printing rearrange unaligned"),
    *modules_in("jumar.isa.simt", "conversions random special threads"),
    *modules_in("jumar.isa.sync", "cross_core flags group_barrier memory mutexes"),
    *modules_in("jumar.isa.tensor", "lists methods shape_info static_arrays"),
    *modules_in("jumar.isa.vector", "a950 arithmetic bilinear casts comparisons dequantize mask scalars selection"),
    *modules_in("jumar.isa.vector", "subnormals"),
)


def _held_by(value: Any) -> Iterator[Api]:
    if isinstance(value, Api):
        yield value
    elif isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _held_by(item)
    elif not isinstance(value, type | ModuleType):
        yield from getattr(value, "__dict__", {}).get("apis", ())


def records_in(modules: Iterable[str]) -> Iterator[Api]:
    """What their globals hold: alone, in a list or a dict, or as the `apis` of a family. A record may come twice."""
    for name in modules:
        yield from _held_by([value for key, value in vars(import_module(name)).items() if not key.startswith("__")])
