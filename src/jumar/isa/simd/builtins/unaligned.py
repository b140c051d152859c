"""Loads and stores at any address, and the register that counts what `vsqz` has kept."""

from __future__ import annotations

from typing import Any

from jumar import ir
from jumar.chips import Pipe
from jumar.ir import Value
from jumar.isa.builtins.operands import I32, U32, Tag, built_in
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine
from jumar.isa.signatures import Signature
from jumar.isa.simd import unaligned
from jumar.isa.simd.arithmetic import check_dtype
from jumar.isa.simd.builtins.table import ALIGN, MASK, REGISTER, UB, Table, element_at
from jumar.isa.simd.registers import REGISTER_BYTES

INSTRUCTIONS = Table()


def _load(m: Machine, dst: Value, align: Value, base: Place, count: Value | None) -> tuple[Value, Value]:
    step = REGISTER_BYTES if count is None else element_at(base, count).address - base.address
    return unaligned.load(m, element_at(base, 0), align, step)


def _store(m: Machine, align: Value, count: Value, src: Value, base: Place) -> Value:
    return unaligned.store(m, element_at(base, 0), align, src, element_at(base, count).address - base.address)


def _store_predicate(m: Machine, align: Value, src: Value, base: Place) -> Value:
    check_dtype("pstu", ir.unsigned(max(base.dtype.bits, 8)), (ir.u16, ir.u32))
    return unaligned.store_predicate(m, base, align, src)


def _clear(m: Machine, register: Any) -> None:
    m.register(unaligned.SQUEEZED).stored = 0


INSTRUCTIONS.add("vldas", lambda m, align, base: unaligned.prime(m, element_at(base, 0)), align=ALIGN, base=UB)
INSTRUCTIONS.add("vldus", _load, {"defaults": {"count": None}}, dst=REGISTER, align=ALIGN, base=UB, count=U32)
INSTRUCTIONS.add("vstus", _store, align=ALIGN, count=U32, src=REGISTER, base=UB)
INSTRUCTIONS.add(
    "vstas",
    lambda m, align, base, offset: unaligned.flush(m, element_at(base, offset), align),
    align=ALIGN,
    base=UB,
    offset=I32,
)
# The compiler's own `pstu` also moves its pointer on.
INSTRUCTIONS.add(
    "pstu", _store_predicate, {"signature": Signature("pstu", namespace="jumar")}, align=ALIGN, src=MASK, base=UB
)
INSTRUCTIONS.add(
    "vstur",
    lambda m, align, src, base, advances: unaligned.store_squeezed(m, element_at(base, 0), align, src, advances),
    align=ALIGN,
    src=REGISTER,
    base=UB,
    update=Tag({"NO_POST_UPDATE": False, "POST_UPDATE": True}),
)
INSTRUCTIONS.add(
    "vstar",
    lambda m, align, base: unaligned.flush(m, base.at(m.register(unaligned.SQUEEZED).stored), align),
    align=ALIGN,
    base=UB,
)
INSTRUCTIONS.add("sprclr", _clear, register=Tag({"SPR_AR": None}))


@built_in("get_ar", {}, result=ir.i64)
def SQUEEZED_BYTES(m: Machine) -> Value:
    m.settle(Pipe.V)
    return m.register(unaligned.SQUEEZED).stored
