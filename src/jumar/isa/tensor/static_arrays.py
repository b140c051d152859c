"""Arrays that C++ declares in a local memory, as in `__ubuf__ float tile[64]`. They lie at the start of that memory."""

from __future__ import annotations

from jumar import ir
from jumar.ir import Memory, Value
from jumar.isa.machine import Machine, Register
from jumar.isa.operands import INT, Static
from jumar.isa.records import Refusal, api

_ENDS = Register("static arrays", ir.ArrayType(ir.i32, len(Memory)))


@api("static arrays", None, {"memory": Static(Memory), "nbytes": INT}, inline=True)
def DECLARE(m: Machine, memory: Memory, nbytes: Value) -> None:
    if memory.name not in m.chip.memory_bytes:
        raise Refusal(f"the kernel declares an array in {memory.name}, which {m.chip.name} does not have")
    room = m.chip.room_for_buffers(memory.name)
    message = f"the kernel's arrays take {{}} bytes of {memory.name}, but {m.chip.name} has {room}"
    m.require(nbytes <= room, "capacity", message, nbytes, hint="use smaller tiles")
    m.register(_ENDS)[int(memory)] = nbytes


def next_address(m: Machine, memory: Memory, top: Value) -> Value:
    """Where an allocator that has reached `top` puts its next buffer. Only in the 950's UB does it skip the arrays."""
    end = m.register(_ENDS)[int(memory)].to(ir.i64)
    if m.chip.is_950 and memory is Memory.UB:
        return ir.maximum(top, end)
    message = f"this takes {memory.name} from byte {{}}, where the kernel's static arrays have the first {{}} bytes"
    hint = f"on {m.chip.name} nothing keeps the two apart; use either arrays or allocated buffers in {memory.name}"
    m.report(top < end, "out-of-bounds", "error", message, top, end, hint=hint)
    return top
