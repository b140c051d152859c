"""Lets a loop of the vendor's library sleep while it polls for a message from another core of its block.

A core that polls looks busy, and would hide a deadlock of the others. `cpp/vendor_library.py` puts the calls in.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from jumar import ir
from jumar.chips import CORES_PER_BLOCK, CoreKind, Pipe
from jumar.ir import Ref, Value, i64
from jumar.isa.builtins.operands import built_in
from jumar.isa.machine import Instruction, Machine, Register
from jumar.isa.records import SINCE_A2

_POLLER = ir.struct("Poller", is_polling=ir.bool_, work=i64, seen=i64, polls=i64)
"""`work` is the core's when it began to poll, and `polls` counts those since the others' progress became `seen`."""
_POLLERS = Register("pollers", ir.ArrayType(_POLLER, CORES_PER_BLOCK), "block")
_PATIENCE = 1024
"""More polls than it takes to visit every queue, and to put back what cannot be served yet."""


def _own(m: Machine) -> Ref:
    return m.register(_POLLERS)[ir.select(m.core.kind == CoreKind.AIC, 0, m.core.sub_block + 1)]


def _progress(m: Machine) -> Value:
    """It changes whenever a core of the block does anything but poll."""
    total = ir.const(0, i64)
    for index in range(CORES_PER_BLOCK):
        poller = m.register(_POLLERS)[index]
        total += ir.select(poller.is_polling, poller.work, m.work_of(index))
    return total


@dataclass(frozen=True, eq=False)
class _Sleep(Instruction):
    pipe = Pipe.S

    def ready(self, m: Machine) -> Value:
        return _progress(m) != _own(m).seen

    def waiting_for(self, m: Machine) -> tuple[Any, ...]:
        wanted = "{:|the cube core to take this core's earlier Matmul calls|a Matmul call from its vector cores}"
        return wanted, (m.core.kind == CoreKind.AIC).to(i64)

    def meaning(self, m: Machine) -> None:
        pass


@built_in("jumar_poll", {}, chips=SINCE_A2)
def POLL(m: Machine) -> None:
    """The core looks for a message once more."""
    own = _own(m)
    with ir.if_(~own.is_polling):
        own.is_polling, own.work, own.polls = True, m.core.work, 0
    progress = _progress(m)
    own.polls, own.seen = ir.select(progress == own.seen, own.polls + 1, 0), progress
    with ir.if_(own.polls > _PATIENCE, unlikely=True):
        m.issue(_Sleep())


@built_in("jumar_end_polling", {}, chips=SINCE_A2)
def END_POLLING(m: Machine) -> None:
    """What it was waiting for has come."""
    _own(m).is_polling = False
