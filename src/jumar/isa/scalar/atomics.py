"""The 950's atomic operations on one number in global memory. Each gives the number that was there before."""

from __future__ import annotations

from jumar import ir
from jumar.chips import Arch
from jumar.ir import DType, Memory, Value
from jumar.isa.footprint import Place, Use
from jumar.isa.machine import Machine
from jumar.isa.operands import Scalar, TypedAddress
from jumar.isa.records import Api, Refusal, Trait
from jumar.isa.scalar import memory
from jumar.isa.signatures import Signature

_WORDS = (ir.u32, ir.u64)
_NUMBERS = (ir.i32, ir.i64, *_WORDS, ir.f32)


def update(m: Machine, op: str, place: Place, value: Value, expected: Value | None = None) -> Value:
    old = ir.declare(place.dtype)
    with ir.if_(memory.reach(m, place, Use.ATOMIC, place.dtype.size, Trait.UNCACHED)):
        old.set(ir.atomic(op, place.memory, place.address, value.to(place.dtype), expected))
    return old.get()


def _atomic(name: str, op: str, dtypes: tuple[DType, ...], *numbers: str) -> Api:
    def body(m: Machine, address: Value, value: Value, expected: Value | None = None) -> Value:
        dtype = address.type.dtype  # type: ignore[union-attr]
        if dtype not in dtypes:
            raise Refusal(f"atomic_{name} does not take {dtype}; it takes {', '.join(map(str, dtypes))}")
        return update(m, op, Place(Memory.GM, dtype, address), value, expected)

    operands = {"address": TypedAddress(), **dict.fromkeys((*numbers, "value"), Scalar("address"))}
    signature = Signature(f"Atomic{name.title()}")
    return Api(
        f"atomic_{name}", signature, operands, body, result=lambda args: args["address"].type.dtype, chips=(Arch.A950,)
    )


ADD, MAX, MIN = (_atomic(op, op, _NUMBERS) for op in ("add", "max", "min"))
EXCHANGE = _atomic("exch", "exchange", _WORDS)
COMPARE_AND_SWAP = _atomic("cas", "cas", _WORDS, "expected")
