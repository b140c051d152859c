"""AscendQuant with one scale and one offset: to int8, by way of float16."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Integral

from jumar import ir
from jumar.chips import BLOCK_BYTES, Pipe
from jumar.ir import Value
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine
from jumar.isa.operands import FLAG, UB, UINT32, Scalar, Static
from jumar.isa.records import Refusal, api
from jumar.isa.signatures import Packed, Signature, TypeOf
from jumar.isa.vector.arithmetic import ADDS, MULS
from jumar.isa.vector.casts import CAST, RoundMode
from jumar.isa.vector.mask import MAX_COUNT
from jumar.isa.vector.support import FLOATS, on_chips
from jumar.library.vector.scratch import bytes_in, count_of, pieces, require_scratch, restore_mask, scratch_of

_LEAST_SCRATCH = BLOCK_BYTES * ir.f16.size
"""One block of int8 results, as float16."""


@dataclass(frozen=True)
class QuantConfig:
    """Sizes for `quant` that are known at compile time. With a count and a scratch size, they replace the call's."""

    calc_count: int = 0
    offset_count: int = 0
    scale_count: int = 0
    work_local_size: int = 0

    def __post_init__(self) -> None:
        for name, size in vars(self).items():
            if not isinstance(size, Integral):
                raise TypeError(f"QuantConfig: '{name}' must be a constant integer, since it is a template argument")
            object.__setattr__(self, name, int(size))


_CONFIG = Packed(
    "AscendQuantConfig",
    {
        "calcCount": "config.calc_count",
        "offsetCount": "config.offset_count",
        "scaleCount": "config.scale_count",
        "workLocalSize": "config.work_local_size",
    },
)
_DEFAULT_CONFIG = QuantConfig()


@api(
    "quant",
    Signature(
        "AscendQuant",
        (TypeOf("src"), "reuse_source", _CONFIG),
        parameters=("dst", "src", "temp_buffer", "scale", "offset", "count"),
    ),
    {
        "dst": UB,
        "src": UB,
        "scale": Scalar(ir.f32),
        "offset": Scalar(ir.f32),
        "count": UINT32,
        "temp_buffer": UB,
        "reuse_source": FLAG,
        "config": Static(QuantConfig),
    },
    pipe=Pipe.V,
    dtypes=on_chips([ir.i8], [ir.i8], [ir.i8]),
)
def QUANT(
    m: Machine,
    dst: Place,
    src: Place,
    scale: Value,
    offset: Value,
    count: Value | None = None,
    temp_buffer: Place | None = None,
    reuse_source: bool = False,
    config: QuantConfig = _DEFAULT_CONFIG,
) -> None:
    if src.dtype not in FLOATS:
        raise Refusal(f"quant takes float16 or float32, not {src.dtype}")
    scratch = scratch_of(m, temp_buffer)
    total, room = count_of(src, count), bytes_in(scratch)
    if config.calc_count and config.work_local_size:
        total, room = ir.const(config.calc_count, ir.i64), ir.const(config.work_local_size, ir.i64)
    m.in_range("count", total, 0, MAX_COUNT)
    require_scratch(m, "quant", scratch, _LEAST_SCRATCH)
    m.in_range("work_local_size", room, _LEAST_SCRATCH, bytes_in(scratch))
    halves = scratch.as_type(ir.f16)
    with pieces(total, room // _LEAST_SCRATCH * BLOCK_BYTES) as (first, length):
        if src.dtype is ir.f32:
            CAST.step(m, length, halves, src[first], RoundMode.CAST_NONE)
        MULS.step(m, length, halves, halves if src.dtype is ir.f32 else src[first], scale.to(ir.f16))
        ADDS.step(m, length, halves, halves, offset.to(ir.f16))
        CAST.step(m, length, dst[first], halves, RoundMode.CAST_NONE)
    restore_mask(m)
