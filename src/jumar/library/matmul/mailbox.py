"""How the vector cores of a mixed kernel hand jobs to their cube core, and learn that they are done."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from jumar import ir
from jumar.chips import CoreKind, Pipe
from jumar.ir import Ref, Value
from jumar.isa.machine import Channels, Machine, Register
from jumar.isa.records import Instruction, Trait
from jumar.library.matmul import engine
from jumar.library.matmul.config import Spec
from jumar.library.matmul.job import JOB, is_on, record

_CLIENTS = 2
_DEPTH = 4
_NOBODY = -1

# Jobs are `written` by the client's scalar unit, `posted` by its MTE3 and `served` by the cube core. Replies are
# `promised` with each job, `given` by the cube's FIX, and `seen` by the client.
_BOX = record("MatmulBox", "written posted served promised given seen ended_at", jobs=ir.ArrayType(JOB, _DEPTH))
# `holder` is 1 + the client whose block of C waits in L0C. Like the card, the server hears no other until it goes.
_MAIL = Register(
    "matmul mail", record("MatmulMail", "holder client arrivals", boxes=ir.ArrayType(_BOX, _CLIENTS)), "block"
)


def _box(m: Machine, client: Value | int) -> Ref:
    return m.register(_MAIL).boxes[client]


def _own_box(m: Machine) -> Ref:
    return _box(m, m.core.sub_block)


def _channel(m: Machine, client: Value, is_reply: bool) -> Value:
    return Channels.MATMUL.numbered(client * 2 + int(is_reply), m.core.block)


class _Message(Instruction):
    traits = Trait.SYNC
    core: Any = CoreKind.AIV


@dataclass(frozen=True, eq=False)
class _AwaitRoom(_Message):
    pipe = Pipe.S

    def ready(self, m: Machine) -> Value:
        box = _own_box(m)
        return box.written - box.served < _DEPTH

    def waiting_for(self, m: Machine) -> tuple[Any, ...]:
        return ("the cube core to take this core's earlier Matmul calls",)

    def meaning(self, m: Machine) -> None:
        pass


@dataclass(frozen=True, eq=False)
class _Post(_Message):
    """A message leaves UB by MTE3, so it follows the copies out that were issued before it."""

    pipe = Pipe.MTE3

    def meaning(self, m: Machine) -> None:
        box, mail = _own_box(m), m.register(_MAIL)
        box.jobs[box.posted % _DEPTH].arrival = mail.arrivals
        box.posted, mail.arrivals = box.posted + 1, mail.arrivals + 1
        m.signal(_channel(m, m.core.sub_block, is_reply=False), box.posted)


@dataclass(frozen=True, eq=False)
class _AwaitReply(_Message):
    ticket: Value
    pipe = Pipe.S

    def ready(self, m: Machine) -> Value:
        return _own_box(m).given >= self.ticket

    def waiting_for(self, m: Machine) -> tuple[Any, ...]:
        return (
            "the cube core to finish this Matmul call; "
            "it serves no other vector core between one's iterate and its get_tensor_c or end",
        )

    def meaning(self, m: Machine) -> None:
        m.acquire(_channel(m, m.core.sub_block, is_reply=True), self.ticket)


@dataclass(frozen=True, eq=False)
class _Reply(_Message):
    client: Value
    pipe = Pipe.FIX
    core = CoreKind.AIC

    def meaning(self, m: Machine) -> None:
        box = _box(m, self.client)
        box.given += 1
        m.signal(_channel(m, self.client, is_reply=True), box.given)


@dataclass(frozen=True, eq=False)
class _Receive(_Message):
    """Wait for a job, and leave its sender in the mail's `client`; or nobody, once every client has ended."""

    pipe = Pipe.S
    core = CoreKind.AIC

    def _is_gone(self, m: Machine, client: Value | int) -> Value:
        box = _box(m, client)
        return ((m.core.vector_cores <= client) | m.has_ended(client)) & (box.posted == box.served)

    def _sender(self, m: Machine) -> Value:
        mail = m.register(_MAIL)
        holder = mail.holder - 1
        is_held = (holder != _NOBODY) & ~self._is_gone(m, ir.maximum(holder, 0))
        arrivals = []
        for client in range(_CLIENTS):
            box = _box(m, client)
            is_heard = (box.posted > box.served) & (~is_held | (holder == client))
            arrivals.append(ir.select(is_heard, box.jobs[box.served % _DEPTH].arrival, ir.i64.max))
        return ir.select(ir.minimum(*arrivals) == ir.i64.max, _NOBODY, (arrivals[1] < arrivals[0]).to(ir.i64))

    def ready(self, m: Machine) -> Value:
        return (self._sender(m) != _NOBODY) | (self._is_gone(m, 0) & self._is_gone(m, 1))

    def waiting_for(self, m: Machine) -> tuple[Any, ...]:
        return ("a Matmul call from its vector cores",)

    def meaning(self, m: Machine) -> None:
        sender = self._sender(m)
        m.register(_MAIL).client = sender
        with ir.if_(sender != _NOBODY):
            m.acquire(_channel(m, sender, is_reply=False), _box(m, sender).served + 1)


def post(m: Machine, job: Ref, replies: Value | int) -> Value:
    """Send a job that the server answers so many times. Its replies have the tickets after the one returned."""
    return m.routine(_post, job, ir.coerce(replies, ir.i64))


def _post(m: Machine, job: Ref, replies: Value) -> Value:
    m.issue(_AwaitRoom())
    box = _own_box(m)
    job.site = m.core.site
    box.jobs[box.written % _DEPTH] = job
    ticket = box.promised
    box.written, box.promised = box.written + 1, ticket + replies
    m.issue(_Post())
    return ticket


def await_reply(m: Machine, ticket: Value | None = None) -> None:
    """Hold the client until this reply, or the last one promised, has come."""
    box = _own_box(m)
    m.routine(_await_reply, box.promised if ticket is None else ticket)


def _await_reply(m: Machine, ticket: Value) -> None:
    box = _own_box(m)
    with ir.if_(ticket > box.seen):
        m.issue(_AwaitReply(ticket))
        box.seen = ticket


def release(m: Machine) -> None:
    """Let the server hear the other client, once it has served what this one has sent."""
    box = _own_box(m)
    box.ended_at = box.written
    mail = m.register(_MAIL)
    with ir.if_((box.served == box.written) & (mail.holder == m.core.sub_block + 1)):
        mail.holder = 0


def _reply(m: Machine) -> None:
    m.issue(_Reply(m.register(_MAIL).client))


def serve(m: Machine, specs: Sequence[Spec]) -> None:
    """Run the clients' jobs, in the order of their arrival, until both have ended."""
    mail, own_site = m.register(_MAIL), m.core.site
    with ir.while_():
        m.locate(own_site)
        m.issue(_Receive())
        client = mail.client
        with ir.if_(client == _NOBODY):
            ir.break_()
        box = _box(m, client)
        job = box.jobs[box.served % _DEPTH]
        m.locate(job.site)
        for number, spec in enumerate(specs):
            with ir.if_(job.object == number):
                m.routine(engine.run, spec, job, _reply)
        box.served += 1
        mail.holder = ir.select(is_on(job.writes) | (box.ended_at == box.served), 0, client + 1)
