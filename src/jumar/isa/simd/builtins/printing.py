"""Dumps from inside a register function."""

from __future__ import annotations

from jumar import ir
from jumar.ir import DType, Ref, Value
from jumar.isa.builtins.operands import U32, unspelt
from jumar.isa.footprint import Access, Place, Use
from jumar.isa.machine import Machine
from jumar.isa.operands import UB_OBJECT
from jumar.isa.scalar import printing
from jumar.isa.signatures import Signature
from jumar.isa.simd.builtins.table import IN_REGISTERS, REGISTER, ElementOf, Table
from jumar.isa.simd.registers import REGISTER_BYTES, spill
from jumar.isa.tensor.types import place_of

INSTRUCTIONS = Table()


def _dump_register(m: Machine, dtype: DType, src: Value, desc: Value, dump_size: Value) -> None:
    count = ir.minimum(dump_size, REGISTER_BYTES * 8 // dtype.bits)
    printing.show(m, spill(0, src).as_type(dtype), desc, count)


INSTRUCTIONS.add(
    "dump_register",
    _dump_register,
    {"signature": Signature("dump_register", parameters=("src", "desc", "dump_size"), namespace="jumar")},
    dtype=ElementOf(register="src"),
    src=REGISTER,
    desc=U32,
    dump_size=U32,
)


def dump_in_registers(m: Machine, place: Place, desc: Value, dump_size: Value) -> None:
    m.in_range("dump_size", dump_size, 0, printing.MAX_CHARACTERS)
    m.touch(Access(place, Use.READ, place.bytes_of(dump_size), name="tensor"))
    printing.show(m, place, desc, dump_size)


@unspelt("dump in a register function", {"tensor": UB_OBJECT, "desc": U32, "dump_size": U32}, **IN_REGISTERS)
def DUMP_TENSOR(m: Machine, tensor: Ref, desc: Value, dump_size: Value) -> None:
    dump_in_registers(m, place_of(tensor, m.is_checking), desc, dump_size)
