"""Synchronisation through words in global memory, which the card polls and the simulator waits on."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from jumar import ir
from jumar.chips import BLOCK_BYTES, CoreKind, Pipe
from jumar.ir import Memory, Value, i32, i64
from jumar.isa.footprint import Access, Place, Use
from jumar.isa.machine import STICKY, Channels, Machine, Number
from jumar.isa.operands import FLAG, GM, INT, UB
from jumar.isa.records import WHOLE_CHIPS, Api, Instruction, Refusal, Trait, api
from jumar.isa.scalar import memory as scalar_memory
from jumar.isa.scalar.system import block_index
from jumar.isa.signatures import Signature
from jumar.isa.vector.mask import end_count_form

_INT32 = dict.fromkeys(WHOLE_CHIPS, (i32,))
_WORKSPACES = {"gm_workspace": GM, "ub_workspace": UB}


@dataclass(frozen=True, eq=False)
class OnSlot(Instruction):
    slot: Place
    value: Value
    pipe = Pipe.S
    traits = Trait.SYNC | Trait.UNCACHED
    meets_other_blocks = True

    def channel(self) -> Value:
        """By the word's index in its allocation, and the allocation's number."""
        address = self.slot.address
        return Channels.MEMORY.numbered(address >> 2 & 0xFFFFFFFF, address >> 40 & 0xFFFFFF)


@dataclass(frozen=True, eq=False)
class AwaitSlot(OnSlot):
    """`purpose` words a deadlock, with `owner`: the core whose slot it is."""

    owner: Value
    purpose: str
    at_least: bool = False

    def word(self) -> Value:
        return ir.atomic("load", Memory.GM, self.slot.address, ir.const(0, i32))

    def ready(self, m: Machine) -> Value:
        return self.word() >= self.value if self.at_least else self.word() == self.value

    def waiting_for(self, m: Machine) -> tuple[Any, ...]:
        message = "vector core {} " + self.purpose + " (its word in gm_workspace is {}, not {})"
        return message, self.owner, self.word(), self.value

    def meaning(self, m: Machine) -> None:
        m.acquire(self.channel(), self.value)


class PostSlot(OnSlot):
    def footprint(self, m: Machine) -> Iterator[Access]:
        yield Access(self.slot, Use.WRITE, 4, align=4, name="gm_workspace")

    def meaning(self, m: Machine) -> None:
        m.signal(self.channel(), self.value, STICKY)
        ir.atomic("exchange", Memory.GM, self.slot.address, self.value)


@dataclass(frozen=True, eq=False)
class _Claim(Instruction):
    """The protocol's hold on its workspaces: it checks their size, and dirties the one in UB."""

    slots: Place
    count: Value
    staging: Place
    pipe = Pipe.S
    traits = Trait.SYNC | Trait.UNCACHED

    def footprint(self, m: Machine) -> Iterator[Access]:
        yield Access(self.slots, Use.READ, self.count * BLOCK_BYTES, align=4, name="gm_workspace")
        yield Access(self.staging, Use.WRITE, self.count * BLOCK_BYTES, align=BLOCK_BYTES, name="ub_workspace")

    def meaning(self, m: Machine) -> None:
        self.staging.copy_from(self.slots, self.count * BLOCK_BYTES)


def _begin(m: Machine, slots: Place, count: Value, staging: Place) -> None:
    if staging.dtype is not i32:
        raise Refusal(f"ub_workspace holds {staging.dtype}, but must hold int32")
    m.barrier(None)
    m.issue(_Claim(slots, count, staging))


def _vector_cores(m: Machine, is_aiv_only: bool) -> Value:
    return m.core.blocks * (1 if is_aiv_only else m.core.vector_cores)


def _handshake(name: str, cpp: str, expected: int, purpose: str) -> Api:
    def body(
        m: Machine, gm_workspace: Place, ub_workspace: Place, block_idx: Value, event_id: Value, is_aiv_only: bool
    ) -> None:
        with m.only_on(CoreKind.AIV):
            m.in_range("block_idx", block_idx, 0, _vector_cores(m, False) - 1)
            m.in_range("event_id", event_id, 0, ir.u16.max)
            slot = gm_workspace.at((m.core.blocks * (1 if is_aiv_only else 2) * event_id + block_idx) * BLOCK_BYTES)
            _begin(m, slot, ir.const(1, i64), ub_workspace)
            m.issue(AwaitSlot(slot, ir.const(expected, i32), block_idx, purpose))
            m.issue(PostSlot(slot, ir.const(1 - expected, i32)))

    operands = {**_WORKSPACES, "block_idx": INT, "event_id": INT, "is_aiv_only": FLAG}
    return Api(name, Signature(cpp, ("is_aiv_only",)), operands, body, {"is_aiv_only": True}, dtypes=_INT32)


IB_SET = _handshake("ib_set", "IBSet", 0, "to have its last ib_set taken")
IB_WAIT = _handshake("ib_wait", "IBWait", 1, "to call ib_set")


@api(
    "sync_all",
    Signature("SyncAll", ("is_aiv_only",)),
    {**_WORKSPACES, "used_cores": INT, "is_aiv_only": FLAG},
    dtypes=_INT32,
)
def SOFT_SYNC_ALL(
    m: Machine, gm_workspace: Place, ub_workspace: Place, used_cores: Number = 0, is_aiv_only: bool = True
) -> None:
    """Each core counts its arrivals in its own slot, and waits until every slot has caught up."""
    with m.only_on(CoreKind.AIV):
        m.in_range("used_cores", used_cores, 0, _vector_cores(m, False))
        cores = ir.select(used_cores != 0, used_cores, _vector_cores(m, is_aiv_only))
        _begin(m, gm_workspace, cores, ub_workspace)
        own = gm_workspace.at((m.core.block if is_aiv_only else block_index(m)) * BLOCK_BYTES)
        arrivals = own.load() + 1
        m.issue(PostSlot(own, arrivals))
        with ir.loop(cores) as other:
            slot = gm_workspace.at(other * BLOCK_BYTES)
            m.issue(AwaitSlot(slot, arrivals, other, "to reach sync_all", at_least=True))


def _round_word(m: Machine, ub_workspace: Place) -> Place:
    """After the slots comes the number of the round, which the caller starts at 1."""
    return ub_workspace.at(m.core.blocks * BLOCK_BYTES)


@api(
    "init_determine_compute_workspace",
    Signature("InitDetermineComputeWorkspace", by_reference=(*_WORKSPACES,)),
    _WORKSPACES,
    dtypes=_INT32,
)
def INIT_TURNS(m: Machine, gm_workspace: Place, ub_workspace: Place) -> None:
    with m.only_on(CoreKind.AIV):
        _begin(m, gm_workspace, m.core.blocks, ub_workspace)
        with ir.if_(block_index(m) == 0), ir.loop(m.core.blocks * BLOCK_BYTES // i32.size) as word:
            m.issue(PostSlot(gm_workspace[word], ir.const(0, i32)))
        with ir.if_(block_index(m) == 0):
            end_count_form(m)
        scalar_memory.write(m, _round_word(m, ub_workspace), 1)
        m.barrier(None)


@api("wait_pre_block", Signature("WaitPreBlock", by_reference=(*_WORKSPACES,)), _WORKSPACES, dtypes=_INT32)
def WAIT_PRE_BLOCK(m: Machine, gm_workspace: Place, ub_workspace: Place) -> None:
    with m.only_on(CoreKind.AIV):
        _begin(m, gm_workspace, m.core.blocks, ub_workspace)
        turn = scalar_memory.read(m, _round_word(m, ub_workspace))
        with ir.loop(m.core.blocks) as other:
            expected = ir.select(other < block_index(m), turn, 0)
            m.issue(AwaitSlot(gm_workspace.at(other * BLOCK_BYTES), expected, other, "to pass the turn on"))


@api(
    "notify_next_block",
    Signature("NotifyNextBlock", by_reference=(*_WORKSPACES,)),
    _WORKSPACES,
    dtypes=_INT32,
)
def NOTIFY_NEXT_BLOCK(m: Machine, gm_workspace: Place, ub_workspace: Place) -> None:
    with m.only_on(CoreKind.AIV):
        _begin(m, gm_workspace, m.core.blocks, ub_workspace)
        turn = scalar_memory.read(m, _round_word(m, ub_workspace))
        with ir.if_(block_index(m) + 1 == m.core.blocks):
            # Downwards, so that block 0 starts the next round only when every slot is clear.
            with ir.loop(m.core.blocks - 1, -1, -1) as other:
                m.issue(PostSlot(gm_workspace.at(other * BLOCK_BYTES), ir.const(0, i32)))
        with ir.else_():
            m.issue(PostSlot(gm_workspace.at(block_index(m) * BLOCK_BYTES), turn))
        end_count_form(m)  # The card fills the slots with `duplicate`.
        scalar_memory.write(m, _round_word(m, ub_workspace), turn + 1)
        m.barrier(None)
