"""One core's `Hccl` object: its counters, and the protocol that its calls must keep."""

from __future__ import annotations

from dataclasses import dataclass

from jumar.chips import Arch, CoreKind
from jumar.errors import KernelError, Related
from jumar.hccl.ranks import this_member
from jumar.hccl.service import reports
from jumar.hccl.service.server import Server, Session
from jumar.hccl.service.setup import Setup
from jumar.hccl.service.tasks import Plan, Planner, window_of
from jumar.hccl.traffic import CALL_NAMES
from jumar.library.collectives.seam import NO_CONTEXT, NO_CONTEXT_HINT, Request
from jumar.library.collectives.vocabulary import HCCL_FAILED, HCCL_SUCCESS, MAX_PREPARES, CoreType, HcclCMDType
from jumar.sim import events
from jumar.sim.run.services import Context, Pending

Reply = int | Pending | None

_MAX_POLLS = 10_000
"""A core that has had the same answer from `query` this often is taken to be waiting for another."""
_PROTOCOL = frozenset(Request) - {Request.INIT, Request.SET_TILING, Request.QUEUE_COUNT, Request.WINDOW}
_WITHOUT_REPEAT = (HcclCMDType.BATCH_WRITE, HcclCMDType.HALF_ALLTOALLV)


def serve(core: Context, request: Request, area: int, *values: int) -> Reply:
    launch = core.launch
    if Session not in launch.shared:
        launch.shared[Session] = Session(launch, this_member())
    session: Session = launch.shared[Session]
    with session.member.world.lock:
        session.member.world.check()
        if core.id not in launch.pending:
            session.hear_from(core, is_poll=request is Request.QUERY)
        session.tell_observers()
        if request is Request.INIT:
            return _init(session, core, area, *values)
        if request is Request.LEAVE:
            replies = [client.leave(core) for (owner, _), client in session.clients.items() if owner == core.id]
            return next(filter(None, replies), None)
        client = session.clients[core.id, area]
        if request in _PROTOCOL:
            if client.server.is_halted:
                return HCCL_FAILED
            client.admit(core)
        return getattr(client, request.name.lower())(core, *values)


def _init(session: Session, core: Context, area: int, *values: int) -> int:
    *arguments, earlier_area = values
    endpoint = next((e for e in session.member.endpoints.values() if e.area.address == area), None)
    if endpoint is None:
        raise core.error("collective", NO_CONTEXT, NO_CONTEXT_HINT)
    for taken in (area, earlier_area):
        earlier = session.clients.get((core.id, taken))
        if earlier is not None and not earlier.server.is_halted:
            message = "init_v2 is called a second time, for this context or on this object"
            hint = "one context serves one Hccl object, once per launch"
            raise _fault(core, message, hint, reports.line_of(earlier.setup.core, "the first call"))
    client = session.clients[core.id, area] = Client(session.server_for(endpoint), Setup(core, *arguments))
    return client.setup.is_sender


def _fault(core: Context, message: str, hint: str = "", *related: Related) -> KernelError:
    return KernelError(reports.finding_at(core, f"on rank {core.launch.rank}, {message}", hint, *related))


@dataclass
class Ledger:
    """What one core has done with one handle, in the plan's units."""

    handle: int
    plan: Plan
    prepare: Context
    has_spare_commit: bool
    """A batch_write is committed at once, and yet the kernel that passed commit=False goes on to commit it."""
    committed: int = 0
    waited: int = 0
    stepped: int = 0
    acquired: int = 0
    polls: int = 0

    def __str__(self) -> str:
        return f"{self.plan.name} (handle {self.handle})"

    @property
    def line(self) -> Related:
        return reports.line_of(self.prepare, f"{self} was prepared here, with repeat={self.plan.terms.repeat}")

    def calls(self, units: int) -> int:
        return units // self.plan.stride


class Client:
    def __init__(self, server: Server, setup: Setup) -> None:
        self.server, self.session, self.endpoint, self.setup = server, server.session, server.endpoint, setup
        self.ledgers: list[Ledger] = []
        self.messages = 0
        self.last_wait: tuple[Ledger, Context] | None = None
        self.finalizer: Context | None = None

    @property
    def _sends(self) -> bool:
        """Whether its tasks go to the server's one queue."""
        return self.setup.is_sender and not (self.setup.queues or self.setup.is_muted)

    def admit(self, core: Context) -> None:
        if self.finalizer is not None:
            raise _fault(
                core, "this Hccl is used after finalize", "", reports.line_of(self.finalizer, "finalized here")
            )
        if self.setup.core_type is CoreType.DEFAULT:
            first = self.server.first_caller = self.server.first_caller or core
            if first.kind is not core.kind:
                cube, vector = (first, core) if first.kind is CoreKind.AIC else (core, first)
                message = f"both a cube core and a vector core call the server of {self.endpoint.group}"
                hint = "confine the calls with `if asc.ascend_is_aiv():`, or name a core type in HcclServerConfig"
                raise _fault(vector, message, hint, reports.line_of(cube, "a cube core calls here"))

    def set_tiling(self, core: Context, offset: int) -> int:
        self.setup.add_tiling(core, offset, self.endpoint.group)
        return HCCL_SUCCESS

    def _count_message(self, core: Context) -> None:
        self.messages += 1
        if self.messages > MAX_PREPARES:
            message = f"this is prepare number {self.messages} on {self.endpoint.group}, which takes {MAX_PREPARES}"
            raise _fault(core, message, "one prepare serves up to 255 tiles through `repeat`; a group sync counts too")

    def prepare(self, core: Context, number: int, commit: int, *values: int) -> int:
        call, setup = HcclCMDType(number), self.setup
        # The last operand is `repeat`, or a batch_write's queue.
        if call not in _WITHOUT_REPEAT and values[-1] == 0:
            return HCCL_FAILED
        if call not in setup.tilings:
            hint = f"fill an Mc2CcTiling for HcclCMDType.{call.name}, and pass its offset to set_cc_tiling_v2 first"
            raise _fault(core, f"{CALL_NAMES[call]} has no tiling", hint)
        if call is HcclCMDType.BATCH_WRITE:
            self._require_queue(core, values[-1])
        elif setup.queues:
            raise _fault(core, f"the tiling has queues, which take only batch_write, not {CALL_NAMES[call]}")
        self._count_message(core)
        plan = Planner(core, self.endpoint, call, setup.tilings[call], setup.is_ccu).plan(values)
        ledger = Ledger(len(self.ledgers), plan, core, plan.is_one_sided and not commit)
        self.ledgers.append(ledger)
        if self._sends:
            self.server.tasks.append(self.server.new_task(plan, core))
        elif setup.queues and not setup.is_muted:
            task = self.server.new_task(plan, core)
            self.server.release(task, 1, core)
            self.server.write_at_once(task)
            self.session.tell_observers()
        if commit or plan.is_one_sided:
            self._release(core, ledger, plan.units)
        return ledger.handle

    def _ledger(self, core: Context, call: str, handle: int) -> Ledger | None:
        """The card passes over a handle that is out of range, such as the -1 of a prepare that failed."""
        if not 0 <= handle < MAX_PREPARES and call in ("commit", "wait"):
            reports.warn(
                core, f"{call} does nothing, since {handle} is not a handle", "check what the prepare returned"
            )
            return None
        if not 0 <= handle < len(self.ledgers):
            message = f"{call} got handle {handle}, but core {core.name} has prepared {len(self.ledgers)} tasks"
            raise _fault(core, message, "every core that uses a handle must make the prepare itself")
        return self.ledgers[handle]

    def commit(self, core: Context, handle: int) -> None:
        ledger = self._ledger(core, "commit", handle)
        if ledger is None:
            return
        if ledger.has_spare_commit:
            ledger.has_spare_commit = False
            return
        if ledger.committed == ledger.plan.units:
            message = f"{ledger} is committed more often than its repeat allows: {ledger.calls(ledger.plan.units)}"
            raise _fault(core, message, "commit=True has already committed every repeat", ledger.line)
        self._release(core, ledger, ledger.plan.stride)

    def _release(self, core: Context, ledger: Ledger, units: int) -> None:
        if self.setup.is_ccu:
            for earlier in self.ledgers[: ledger.handle]:
                if earlier.committed < earlier.plan.units:
                    message = f"{ledger} is committed before {earlier} has been committed in full"
                    raise _fault(core, message, "the CCU needs commits in the order of the prepares", earlier.line)
        ledger.committed += units
        if self._sends:
            self.server.release(self.server.tasks[ledger.handle], units, core)
            self.session.advance()

    def _done(self, core: Context, ledger: Ledger) -> int:
        """The finished units, as this core would read them."""
        finalizer = self.server.finalizer
        if finalizer is not None:
            message = (
                f"finalize on core {finalizer.name} does not wait for core {core.name}, which still polls {ledger}"
            )
            hint = "finalize clears the counters, so a slower core hangs; call asc.sync_all() before it"
            raise _fault(finalizer, message, hint, reports.line_of(core, f"core {core.name} waits here"))
        return self.server.tasks[ledger.handle].done if ledger.handle < len(self.server.tasks) else 0

    def _acquire(self, core: Context, ledger: Ledger, units: int) -> None:
        if core.launch.watches and units > ledger.acquired:
            self.session.tell_observers()
            reports.order(core, events.Kind.ACQUIRE, self.server.tasks[ledger.handle].tickets(ledger.acquired, units))
        ledger.acquired = max(ledger.acquired, units)

    def _pending(self, ledger: Ledger, units: int) -> Pending:
        group, head = self.endpoint.group, self.server.unfinished
        words = f"iteration {ledger.calls(units)} of {ledger} on {group}"
        if head is None:
            words += f", which core {self.setup.sender} has not prepared"
        elif head.done == len(head.commits):
            words += f", but core {self.setup.sender} has not committed the {head.plan.name} of line {head.origin.line}"
        elif head.follows and not self.server.in_flight:
            words += f", which follows handle {head.follows[0][1]} of {head.follows[0][0].group}"
        return self.session.pending(words)

    def wait(self, core: Context, handle: int) -> Reply:
        if self.setup.queues:
            return HCCL_SUCCESS
        ledger = self._ledger(core, "wait", handle)
        if ledger is None:
            return HCCL_FAILED
        units = ledger.waited + ledger.plan.stride
        if units > ledger.committed:
            commits = ledger.calls(ledger.committed)
            message = f"wait number {ledger.calls(units)} for {ledger} has no commit before it; there are {commits}"
            raise _fault(core, message, "commit and wait `repeat` times each; the card returns -1 here", ledger.line)
        if self.last_wait is not None and self.last_wait[0].handle > handle:
            later, where = self.last_wait
            hint = "wait for handles in the order of their prepares"
            message = f"waits are out of order: {ledger} comes after {later}"
            raise _fault(core, message, hint, reports.line_of(where, f"the wait for {later}"))
        if not self.setup.is_muted:
            if self._done(core, ledger) < units or (not self.setup.is_sender and self.session.holds_back(core)):
                return self._pending(ledger, units)
            self._acquire(core, ledger, units)
        ledger.waited, self.last_wait = units, (ledger, core)
        return HCCL_SUCCESS

    def query(self, core: Context, handle: int) -> Reply:
        ledger = self._ledger(core, "query", handle)
        assert ledger is not None
        if self.setup.queues or self.setup.is_muted:
            return 0
        done = self._done(core, ledger)
        ledger.polls = ledger.polls + 1 if done == ledger.acquired < ledger.plan.units else 0
        is_last = ledger.acquired < done == ledger.plan.units
        if ledger.polls > _MAX_POLLS or (is_last and not self.setup.is_sender and self.session.holds_back(core)):
            return self._pending(ledger, min(done + ledger.plan.stride, ledger.plan.units))
        self._acquire(core, ledger, done)
        return done

    def next_block(self, core: Context, handle: int, sync: int, index: int) -> Reply:
        ledger, endpoint = self._ledger(core, "iterate", handle), self.endpoint
        assert ledger is not None
        if ledger.plan.steps == 1:
            hint = "call set_step_size on the config of an all_to_all_v, in a group of two ranks or more"
            raise _fault(core, f"iterate needs a task that runs in steps, and {ledger} does not", hint, ledger.line)
        step = ledger.stepped
        if step >= ledger.plan.units and not index:
            return HCCL_FAILED
        if sync and (step + 1) % ledger.plan.stride == 0 and isinstance(reply := self.wait(core, handle), Pending):
            return reply
        ledger.stepped += 1
        return (endpoint.own - step if sync else endpoint.own + step) % endpoint.size

    def follow(self, core: Context, index: int, handle: int) -> None:
        groups = self.session.member.launch_groups
        if not 0 <= index < len(groups) or groups[index] is self.endpoint:
            message = f"inter_hccl_group_sync got group {index}, which is not another of the kernel's {len(groups)}"
            raise _fault(core, message, "pass the other group's place in hccl_groups")
        if not 0 <= handle < MAX_PREPARES:
            if groups[index].wants_restart:
                return
            raise _fault(core, f"inter_hccl_group_sync got {handle}, which is not a handle")
        self._count_message(core)
        if self._sends:
            self.server.follows.append((groups[index], handle))

    def _require_queue(self, core: Context, queue: int) -> None:
        if not 0 <= queue < max(self.setup.queues, 1):
            raise core.error("invalid-argument", f"queue_id is {queue}, but the tiling has {self.setup.queues} queues")

    def queue_barrier(self, core: Context, queue: int) -> None:
        """A queue's writes are done as soon as they are prepared, so there is nothing to hold."""
        self._require_queue(core, queue)

    def queue_count(self, core: Context) -> int:
        return self.setup.queues

    def window(self, core: Context, side: int, peer: int) -> int:
        return window_of(core, self.endpoint, side, peer)

    def finalize(self, core: Context, sync: int) -> Reply:
        if sync and self.setup.queues and self.ledgers:
            hint = "call queue_barrier on each queue, and then finalize(sync=False)"
            raise core.error("deadlock", "finalize waits for a counter that stays 0 when the tiling has queues", hint)
        has_collectives = any(not ledger.plan.is_one_sided for ledger in self.ledgers)
        if not sync and (core.launch.chip.arch is not Arch.A3 or has_collectives):
            raise _fault(core, f"finalize(sync=False) is only for batch_write on {Arch.A3.value}")
        if self._sends:
            if pending := self._drain(core):
                return pending
            self.server.finalizer = core if sync else None
        self.finalizer = core
        return None

    def _drain(self, core: Context) -> Pending | None:
        for ledger in self.ledgers:
            expected = ledger.calls(ledger.plan.units)
            for verb, units in (("committed", ledger.committed), ("waited for", ledger.waited or ledger.plan.units)):
                if units < ledger.plan.units:
                    message = f"{ledger} was {verb} {ledger.calls(units)} times, but its repeat needs {expected}"
                    hint = "commit `repeat` times, and wait as often, or leave all the waiting to finalize"
                    raise _fault(core, message, hint, ledger.line)
        for ledger, task in zip(self.ledgers, self.server.tasks, strict=True):
            if not task.is_done:
                return self._pending(ledger, task.done + ledger.plan.stride)
            self._acquire(core, ledger, task.done)
        return None

    def leave(self, core: Context) -> Pending | None:
        """The sending core returns from the kernel."""
        if self.finalizer is not None or not (self._sends and self.ledgers) or self.server.is_halted:
            return None
        if pending := self._drain(core):
            return pending
        self.finalizer = core
        message = f"the kernel ends without finalize, so on the card the server of {self.endpoint.group} keeps running"
        reports.warn(self.setup.core, message, "call asc.sync_all() and then finalize() at the end")
        return None
