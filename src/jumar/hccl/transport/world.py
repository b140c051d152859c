"""What the ranks share: offers that wait for their partners, who is stalled, and the first failure.

One lock guards all of it, and the servers too. A transport adds the way that offers and data travel.
"""

from __future__ import annotations

import ctypes
import itertools
import math
import os
import threading
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from jumar import settings
from jumar.errors import Finding, KernelError
from jumar.hccl.endpoint import Endpoint, Windows, window_bytes
from jumar.hccl.groups import WORLD, Group, name_ranks
from jumar.hccl.traffic import Offer, Party, Terms
from jumar.hccl.transport import diagnoses
from jumar.locks import fork_safe

GRACE_SECONDS = 1.0
"""After a failure, a rank that neither waits nor calls the server runs this long before it is interrupted."""

Key = tuple[Group, int]
_serials = itertools.count()
_raise_in_thread = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_ulong, ctypes.py_object)(
    ("PyThreadState_SetAsyncExc", ctypes.pythonapi)
)

predefined: list[Group] = []
"""The groups that were made outside `spawn`, for every world that follows."""


class Aborted(BaseException):
    """Ends a rank because another has failed."""


class Failure(NamedTuple):
    error: BaseException
    rank: int | None
    """Who raised it. None for a fault of the ranks together, which each of them raises."""


class Member:
    """A rank that runs in this process."""

    def __init__(self, world: World, rank: int) -> None:
        self.world, self.rank = world, rank
        self.groups: list[Group] = []
        self.endpoints: dict[Group, Endpoint] = {}
        self.launch_groups: tuple[Endpoint, ...] = ()
        self.news = threading.Condition(world.lock)
        self.has_news = False
        self.thread: int | None = None

    def endpoint(self, name: str) -> Endpoint:
        group, world = self._group(name), self.world
        with world.lock:
            if group not in self.endpoints:
                self.endpoints[group] = Endpoint(group, self.rank, world.windows_of(group), world.window_bytes)
            return self.endpoints[group]

    def _group(self, name: str) -> Group:
        if name == WORLD:
            return Group(WORLD, tuple(range(self.world.size)))
        known = [*predefined, *self.groups]
        named = [group for group in known if group.name == name]
        if not named:
            names = ", ".join(map(repr, dict.fromkeys([WORLD, *(group.name for group in known)])))
            raise ValueError(f"there is no group {name!r}; the groups are {names}, and jumar.new_group makes others")
        group = next((group for group in reversed(named) if self.rank in group.ranks), None)
        if group is None:
            raise ValueError(f"rank {self.rank} is not in {named[-1]}")
        self.world.require_ranks(group)
        return group

    def wake(self) -> None:
        self.has_news = True
        self.world.stalls.pop(self.rank, None)
        self.news.notify_all()


class _Current(threading.local):
    member: Member | None = None


current = _Current()


class World(ABC):
    look_every = math.inf
    """Seconds between a stalled rank's searches for a deadlock."""

    def __init__(self, size: int, local_ranks: Iterable[int], timeout: float | None) -> None:
        self.size, self.serial, self.window_bytes = size, next(_serials), window_bytes()
        self.chosen_timeout = _timeout_of_environment() if timeout is None else timeout
        self.lock = fork_safe(threading.RLock())
        self.members = {rank: Member(self, rank) for rank in local_ranks}
        self.offers: dict[Key, dict[int, Offer]] = {}
        self.stalls: dict[int, Callable[[], Finding]] = {}
        self.results: dict[int, Any] = {}
        self.failure: Failure | None = None
        self.is_spent = False
        """The failure has been raised in this process."""
        self.changed = threading.Condition(self.lock)
        """A rank has ended or failed."""
        self._parties: dict[Key, dict[int, Party]] = {}
        self._complete: deque[Key] = deque()
        self._windows: dict[Group, list[Windows | None]] = {}

    @abstractmethod
    def spawn(self, function: Callable[[int], Any]) -> list[Any]: ...

    @abstractmethod
    def _open_windows(self, group: Group, rank: int) -> Windows | None: ...

    @abstractmethod
    def _transfer(self, group: Group, terms: Terms, parties: dict[int, Party]) -> None:
        """Move the data, and finish each party, now or later. The keys are the local ids inside the group."""

    @property
    def timeout(self) -> float:
        return self.chosen_timeout or math.inf

    def require_ranks(self, group: Group) -> None:
        if absent := [rank for rank in group.ranks if rank >= self.size]:
            raise ValueError(f"group {group.name!r} lists {name_ranks(absent)}, but the world's size is {self.size}")

    def windows_of(self, group: Group) -> list[Windows | None]:
        if group not in self._windows:
            self._windows[group] = [self._open_windows(group, rank) for rank in group.ranks]
        return self._windows[group]

    def offer(self, offer: Offer, party: Party | None = None) -> None:
        """Call it under the lock. An offer from another process comes with no party."""
        key = offer.group, offer.sequence
        table = self.offers.setdefault(key, {})
        table[offer.rank] = offer
        if party is not None:
            self._parties.setdefault(key, {})[offer.group.ranks.index(offer.rank)] = party
        if len(table) == len(offer.group.ranks):
            self._complete.append(key)
            # Finishing one iteration makes the offers for the next, so only the outermost call runs them.
            if len(self._complete) == 1:
                while self._complete and self.failure is None:
                    self._start(self._complete[0])
                    self._complete.popleft()

    def _start(self, key: Key) -> None:
        table, parties, group = self.offers.pop(key), self._parties.pop(key, {}), key[0]
        offers = [table[rank] for rank in group.ranks]
        if finding := diagnoses.disagreement(offers):
            self.fail(KernelError(finding))
        elif any(offer.restart for offer in offers):
            for party in parties.values():
                party.finish(True)
        elif parties:
            self._transfer(group, offers[0].terms, parties)

    def block(self, member: Member, describe: Callable[[], Finding]) -> None:
        """Hold a launch in which nothing can move, until its server has news."""
        with self.lock:
            began = time.monotonic()
            try:
                while not member.has_news and self.failure is None:
                    self.stalls[member.rank] = describe
                    waited = time.monotonic() - began
                    if waited >= self.timeout:
                        details = diagnoses.absentees(self.offers.values())
                        self.fail(KernelError(diagnoses.silence(describe(), self.timeout, details)))
                    else:
                        self._look_for_deadlock(waited)
                    if self.failure is None:
                        member.news.wait(min(self.look_every, self.timeout - waited, threading.TIMEOUT_MAX))
            finally:
                self.stalls.pop(member.rank, None)
            member.has_news = False
            self.check()

    def _look_for_deadlock(self, waited: float = 0) -> None:
        if self.stalls and len(self.stalls) + len(self.results) == self.size:
            self._declare_deadlock({rank: describe() for rank, describe in self.stalls.items()})

    def _declare_deadlock(self, stalls: dict[int, Finding]) -> None:
        """If every other rank has ended."""
        stalls = {rank: stall for rank, stall in stalls.items() if rank not in self.results}
        if len(stalls) + len(self.results) == self.size:
            self.fail(KernelError(diagnoses.deadlock(stalls, self.results, diagnoses.absentees(self.offers.values()))))

    def check(self) -> None:
        if self.failure is None:
            return
        self.is_spent = True
        error, rank = self.failure
        if rank is None and isinstance(error, KernelError):
            raise KernelError(error.finding)
        raise Aborted(f"{'the caller' if rank is None else f'rank {rank}'} raised {type(error).__name__}: {error}")

    def fail(self, error: BaseException, rank: int | None = None) -> None:
        """End every rank. Only the first failure counts."""
        with self.lock:
            if self.failure is not None:
                return
            self.failure = Failure(error, rank)
            self._failed(self.failure)
            for member in self.members.values():
                member.wake()
            self.changed.notify_all()
        timer = threading.Timer(GRACE_SECONDS, self._interrupt)
        timer.daemon = True
        timer.start()

    def _failed(self, failure: Failure) -> None:  # noqa: B027
        """Tell the ranks in other processes."""

    def _interrupt(self) -> None:
        """As Ctrl-C would, but never in the middle of compiling or of a change to the shared state."""
        if any(member.thread is not None for member in self.members.values()):
            from jumar.sim.compile.llvm import jit

            with jit.lock, self.lock:
                for member in self.members.values():
                    if member.thread is not None:
                        _raise_in_thread(member.thread, KeyboardInterrupt)

    def run_rank(self, member: Member, function: Callable[[int], Any]) -> None:
        outer_rank = settings.thread.rank
        try:
            try:
                current.member, settings.thread.rank, member.thread = member, member.rank, threading.get_ident()
                result = function(member.rank)
            finally:
                with self.lock:
                    member.thread = None
            self.end(member.rank, result)
        except BaseException as error:
            self.fail(error, member.rank)
            first, _ = self.failure or (error, None)
            if isinstance(first, KeyboardInterrupt) and first is not error:
                for note in getattr(error, "__notes__", ()):  # where this rank's cores were
                    first.add_note(note)
        finally:
            current.member, settings.thread.rank = None, outer_rank

    def end(self, rank: int, result: Any) -> None:
        with self.lock:
            self.results[rank] = result
            self.changed.notify_all()
            self._look_for_deadlock()

    def outcome(self) -> list[Any]:
        """What `spawn` returns or raises, once the ranks have ended."""
        with self.lock:
            if all(member.thread is None for member in self.members.values()):
                self._windows, self._parties = {}, {}
                for member in self.members.values():
                    member.endpoints.clear()
            if self.failure is None:
                return [self.results.pop(rank) for rank in range(self.size)]
        error, rank = self.failure
        if rank is not None:
            error.add_note(f"raised on rank {rank} of {self.size}")
        raise error


def join_all(threads: Iterable[threading.Thread], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    for thread in threads:
        thread.join(max(deadline - time.monotonic(), 0))


def checked_timeout(name: str, seconds: Any) -> float:
    if isinstance(seconds, bool) or not isinstance(seconds, int | float) or not seconds > 0:
        raise ValueError(f"{name} is {seconds!r}; give a number of seconds above 0")
    return seconds


def _timeout_of_environment() -> float | None:
    text = os.environ.get("JUMAR_HCCL_TIMEOUT", "").strip()
    is_number = text.replace(".", "", 1).isdecimal()
    return checked_timeout("JUMAR_HCCL_TIMEOUT", float(text) if is_number else text) if text else None
