"""The flags of A2's cube core that are tied to one memory.

On the card a set stands before the instruction that it speaks for, and the documents do not say which one that is.
Here a wait follows all that the first pipe has been given by then, which is at least as much.
"""

from __future__ import annotations

from jumar import ir
from jumar.chips import CoreKind, Pipe
from jumar.ir import Ref, Value
from jumar.isa.builtins.operands import U64, Ignored, built_in
from jumar.isa.machine import Machine, Register
from jumar.isa.operands import Static
from jumar.isa.records import A2_A3, Audit, Refusal
from jumar.isa.sync import flags
from jumar.isa.sync.flags import PipeID

_PAIRS = ((Pipe.MTE1, Pipe.M), (Pipe.M, Pipe.MTE1), (Pipe.M, Pipe.FIX), (Pipe.FIX, Pipe.M))
_IDS, _MEMORIES = 4, 6
_FLAG = ir.struct("MemoryFlag", pending=ir.i32, site=ir.i32)
_FLAGS = Register("flags of memories", ir.ArrayType(_FLAG, len(_PAIRS) * _MEMORIES * _IDS))
_OPERANDS = {"pipe": Static(PipeID), "tpipe": Static(PipeID), "event_id": U64, "memory": U64}
_OPERANDS |= {"is_virtual": Ignored(ir.bool_)}


def _flag(m: Machine, pipe: PipeID, tpipe: PipeID, event_id: Value, memory: Value) -> Ref:
    if (pair := (pipe.pipe, tpipe.pipe)) not in _PAIRS:
        pairs = ", ".join(f"{first.name} to {second.name}" for first, second in _PAIRS)
        raise Refusal(f"a memory's flag cannot go from {pipe.name} to {tpipe.name}; it goes from {pairs}")
    m.in_range("event_id", event_id, 0, _IDS - 1)
    m.in_range("memory", memory, 0, _MEMORIES - 1)
    return m.register(_FLAGS)[((_PAIRS.index(pair) * _MEMORIES + memory) * _IDS + event_id).to(ir.i64)]


@Audit
def _check_flags(m: Machine) -> None:
    with ir.loop(m.register(_FLAGS).type.length) as number, ir.if_((flag := m.register(_FLAGS)[number]).pending > 0):
        m.locate(flag.site)
        m.require(False, "flag", "this hset_flag has no hwait_flag", hint="wait for it before the kernel ends")


@built_in("hset_flag", _OPERANDS, chips=A2_A3, on_exit=_check_flags)
def SET(m: Machine, pipe: PipeID, tpipe: PipeID, event_id: Value, memory: Value, **ignored: None) -> None:
    flag = _flag(m, pipe, tpipe, event_id, memory)
    with m.only_on(CoreKind.AIC):
        flag.pending, flag.site = flag.pending + 1, m.core.site


@built_in("hwait_flag", _OPERANDS, chips=A2_A3)
def WAIT(m: Machine, pipe: PipeID, tpipe: PipeID, event_id: Value, memory: Value, **ignored: None) -> None:
    flag = _flag(m, pipe, tpipe, event_id, memory)
    assert pipe.pipe is not None and tpipe.pipe is not None
    with m.only_on(CoreKind.AIC):
        m.require(
            flag.pending > 0, "flag", "no hset_flag of the same pipes, id and memory comes before this hwait_flag"
        )
        flag.pending -= 1
        flags.order(m, pipe.pipe, tpipe.pipe)
