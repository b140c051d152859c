"""The collective server: for one launch and one group, it runs committed tasks in the order of their prepares.

All of it runs under the world's lock, on whichever thread has news for it.
"""

from __future__ import annotations

import sys
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from jumar.errors import Finding
from jumar.hccl import traffic
from jumar.hccl.endpoint import Endpoint
from jumar.hccl.service import reports
from jumar.hccl.service.tasks import Plan
from jumar.hccl.traffic import Iteration, Offer, Party, Share, Ticket
from jumar.hccl.transport.world import Member
from jumar.isa.machine import Channels
from jumar.sim import events
from jumar.sim.run import faults
from jumar.sim.run.launch import Launch
from jumar.sim.run.services import Context, Pending

_WORLDS = 1 << 24
_ONE_SIDED = 1 << 31
"""A channel is as `Channels.numbered` makes it. Its owner is the world, and its number a group's code with this bit."""


@dataclass
class Task:
    plan: Plan
    origin: Finding
    first: Ticket
    follows: list[tuple[Endpoint, int]]
    """Tasks of other groups, by their handles, that must end first."""
    commits: list[Context] = field(default_factory=list)
    """For each released unit, who released it."""
    done: int = 0

    def tickets(self, start: int, stop: int) -> list[Ticket]:
        return [Ticket(self.first.channel, self.first.number + unit) for unit in range(start, stop)]

    @property
    def is_done(self) -> bool:
        return self.done == self.plan.units


class Server:
    def __init__(self, session: Session, endpoint: Endpoint) -> None:
        self.session, self.endpoint = session, endpoint
        self.tasks: list[Task] = []
        self.follows: list[tuple[Endpoint, int]] = []
        """For the next task."""
        self.first_caller: Context | None = None
        self.finalizer: Context | None = None
        self.in_flight = False
        self._head = 0
        self._halted = False
        self._first_sequence = self._next_sequence = endpoint.sequence
        self._previous: tuple[Ticket, ...] = ()

    @property
    def is_halted(self) -> bool:
        """A restart has been asked for. This server then does nothing more, even once the flag is cleared."""
        self._halted = self._halted or self.endpoint.wants_restart
        return self._halted

    @property
    def unfinished(self) -> Task | None:
        return self.tasks[self._head] if self._head < len(self.tasks) else None

    def new_task(self, plan: Plan, core: Context) -> Task:
        endpoint, member = self.endpoint, self.session.member
        channel = Channels.COLLECTIVE << 56 | member.world.serial % _WORLDS << 32 | endpoint.group.code
        if plan.is_one_sided:
            first = Ticket(channel | _ONE_SIDED, endpoint.one_sided * member.world.size + member.rank)
            endpoint.one_sided += 1
        else:
            first = Ticket(channel, self._next_sequence)
            self._next_sequence += plan.units
        follows, self.follows = self.follows, []
        return Task(plan, reports.finding_at(core), first, follows)

    def release(self, task: Task, units: int, core: Context) -> None:
        if core.launch.watches:
            reports.order(core, events.Kind.SIGNAL, task.tickets(len(task.commits), len(task.commits) + units))
        task.commits += [core] * units

    def write_at_once(self, task: Task) -> None:
        """For a task in a queue of its own."""
        share = task.plan.share_of(0)
        share.copy_one_sided()
        self._record(task, share)

    def advance(self) -> bool:
        """Start the next unit if it is ready. Tells whether it did."""
        task = self.unfinished
        if task is None or self.in_flight or self.is_halted or task.done == len(task.commits):
            return False
        if not all(self.session.has_ended(*other) for other in task.follows):
            return False
        plan, endpoint, member = task.plan, self.endpoint, self.session.member
        share = plan.share_of(task.done)
        share.copy_one_sided()
        if plan.is_one_sided:
            self._finish(task, share, restart=False)
            return True
        restart = endpoint.restart_after == endpoint.sequence - self._first_sequence
        offer = Offer(endpoint.group, endpoint.sequence, member.rank, plan.terms, task.origin, plan.counts, restart)
        endpoint.sequence += 1
        self.in_flight = True
        member.world.offer(offer, Party(share, partial(self._finish, task, share)))
        return True

    def _finish(self, task: Task, share: Share, restart: bool) -> None:
        self.in_flight = False
        if restart:
            self.endpoint.request_restart()
            self._halted = True
        else:
            self._record(task, share)
            self._head += task.is_done
        self.session.member.wake()
        self.session.advance()

    def _record(self, task: Task, share: Share) -> None:
        """The one place where an executed iteration is described."""
        if self.session.launch.watches:
            plan, endpoint, commit = task.plan, self.endpoint, task.commits[task.done]
            [ticket] = task.tickets(task.done, task.done + 1)
            ranks = (self.session.member.rank,) if plan.is_one_sided else endpoint.group.ranks
            after = (*self._previous, *(t for other in task.follows for t in self.session.last_ticket(*other)))
            link_bytes = traffic.link_bytes_of(share, plan.terms.call, endpoint.own, endpoint.size)
            reads, writes = traffic.accesses_of(share)
            iteration = Iteration(
                plan.name, endpoint.group.name, ranks, ticket, after, reads, writes, link_bytes, commit.id, commit.site
            )
            self.session.untold.append(iteration)
            for watch in self.session.launch.watches:
                watch.transfer(iteration)
            self._previous = (ticket,)
        task.done += 1


class Session:
    """The servers of one launch."""

    def __init__(self, launch: Launch, member: Member) -> None:
        self.launch, self.member = launch, member
        self.servers: dict[Endpoint, Server] = {}
        self.clients: dict[tuple[int, int], Any] = {}
        """Each core's `Client` objects, by core and message area. They are only kept here."""
        """By core and message area."""
        self.untold: list[Iteration] = []
        self._requests = 0
        self._held: dict[int, int] = {}
        self._is_open, self._is_advancing = True, False
        launch.on_end.append(self._close)

    def server_for(self, endpoint: Endpoint) -> Server:
        """A kernel that has acknowledged a restart itself gets a fresh one."""
        if endpoint not in self.servers or (self.servers[endpoint].is_halted and not endpoint.wants_restart):
            self.servers[endpoint] = Server(self, endpoint)
        return self.servers[endpoint]

    def _task(self, endpoint: Endpoint, handle: int) -> Task | None:
        tasks = self.servers[endpoint].tasks if endpoint in self.servers else []
        return tasks[handle] if handle < len(tasks) else None

    def has_ended(self, endpoint: Endpoint, handle: int) -> bool:
        task = self._task(endpoint, handle)
        return (task is not None and task.is_done) or (endpoint in self.servers and self.servers[endpoint].is_halted)

    def last_ticket(self, endpoint: Endpoint, handle: int) -> list[Ticket]:
        task = self._task(endpoint, handle)
        return task.tickets(task.done - 1, task.done) if task and task.done else []

    def advance(self) -> None:
        if self._is_open and not self._is_advancing:
            self._is_advancing = True
            try:
                while sum(server.advance() for server in self.servers.values()):
                    pass
            finally:
                self._is_advancing = False

    def tell_observers(self) -> None:
        untold, self.untold = self.untold, []
        for iteration in untold:
            for watch in self.launch.watches:
                watch.collective(iteration)

    def hear_from(self, core: Context, is_poll: bool) -> None:
        """A new request, as opposed to one that is asked again."""
        self._held.pop(core.id, None)
        self._requests += not is_poll

    def holds_back(self, core: Context) -> bool:
        """Keep a core in a wait that is over for as long as the others still make requests.

        That is the card's worst case, so a finalize with no sync before it is caught in every run.
        """
        if self._held.get(core.id) == self._requests:
            del self._held[core.id]
            return False
        self._held[core.id] = self._requests
        return True

    def pending(self, description: str) -> Pending:
        return Pending(description, self._block)

    def _block(self) -> None:
        if not any(core in self.launch.pending for core in self._held):
            self.member.world.block(self.member, partial(faults.deadlock, self.launch))

    def _close(self, completed: bool) -> None:
        """The launch's memory goes away, so an iteration that the other ranks count on can never run."""
        world = self.member.world
        with world.lock:
            self._is_open = False
            if any(server.in_flight for server in self.servers.values()):
                error = sys.exception() or RuntimeError(f"kernel {self.launch.kernel.name} ended inside a collective")
                world.fail(error, self.member.rank)
                world.is_spent = True
            self.servers.clear()
            self.clients.clear()
        self.launch.shared.pop(Session)
