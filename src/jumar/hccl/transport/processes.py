"""The transport under torchrun: every rank is a process, and keeps its own copy of the world.

A rank tells all the others of its offers, of a stall, and last of its result or failure. A stall says how many offers
its rank had heard from each, so when all the counts agree no message is on its way, and a deadlock is certain.
"""

from __future__ import annotations

import os
import pickle
import secrets
import sys
import threading
import traceback
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from jumar.errors import Finding, KernelError
from jumar.hccl.arithmetic import ITEM_BYTES, reduce_into
from jumar.hccl.endpoint import Windows
from jumar.hccl.groups import Group, name_ranks
from jumar.hccl.traffic import Offer, Party, Share, Terms
from jumar.hccl.transport import diagnoses, wire
from jumar.hccl.transport.shared_windows import WindowFolder
from jumar.hccl.transport.world import GRACE_SECONDS, Failure, World, join_all
from jumar.library.collectives.vocabulary import HcclCMDType

DEFAULT_TIMEOUT_SECONDS = 600
_NEWS_SECONDS = 5
"""How long a rank that has met the effect of another's failure waits to hear its cause."""


class Stall(NamedTuple):
    heard: tuple[int, ...]
    finding: Finding


class End(NamedTuple):
    result: bytes


class Fail(NamedTuple):
    error: bytes
    summary: str
    """For when the exception itself cannot be rebuilt."""
    rank: int | None


def _caller(rank: int) -> Finding:
    """The user's line that joined the world, for what goes wrong outside any kernel."""
    frames = traceback.walk_stack(sys._getframe())
    own = ("jumar", "asc")
    frame, line = next((f, n) for f, n in frames if f.f_globals.get("__name__", "").partition(".")[0] not in own)
    return Finding("collective", "error", "", "", "(none)", frame.f_code.co_filename, line, rank)


class ProcessWorld(World):
    look_every = 0.05

    def __init__(self, timeout: float | None) -> None:
        self.rank, size = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
        super().__init__(size, [self.rank], timeout)
        self.member, self._origin = self.members[self.rank], _caller(self.rank)
        self._heard = [0] * size
        self._remote_stalls: dict[int, Stall] = {}
        self._announced: tuple[int, ...] | None = None
        self._movers: list[threading.Thread] = []
        self._moving, self._has_spoken_last, self._is_closing = 0, False, False
        self._wire = wire.Wire(self.rank, size)
        self._folder = self._meet()
        self._wire.connect()
        self._listeners = [self._start_thread(self._listen, peer) for peer in self._wire.peers]

    @property
    def timeout(self) -> float:
        return self.chosen_timeout or wire.timeout_of_default_group() or DEFAULT_TIMEOUT_SECONDS

    def _meet(self) -> WindowFolder:
        try:
            hellos = self._wire.exchange("hello", f"{secrets.token_hex(8)} {self.window_bytes}", self.timeout)
            if len({hello.split()[1] for hello in hellos}) > 1:
                raise ValueError("HCCL_BUFFSIZE differs between the ranks; give them all the same")
            folder = WindowFolder(hellos[0].split()[0], self.rank)
            self._wire.exchange("marked", "", self.timeout)
        except wire.Absent as absent:
            details = [f"{name_ranks(absent.ranks)} never joined"]
            raise KernelError(diagnoses.silence(self._origin, self.timeout, details)) from None
        folder.look_around()
        return folder

    @staticmethod
    def _start_thread(target: Callable[..., None], *args: Any) -> threading.Thread:
        thread = threading.Thread(target=target, args=args, name=f"jumar-{target.__name__.lstrip('_')}", daemon=True)
        thread.start()
        return thread

    def _say(self, message: Offer | Stall | End | Fail) -> None:
        if not self._has_spoken_last:
            self._has_spoken_last = isinstance(message, End | Fail)
            self._wire.broadcast(pickle.dumps(message))

    def _listen(self, peer: int) -> None:
        message = None
        while not isinstance(message, End | Fail):
            try:
                message = self._wire.receive(peer)
            except RuntimeError:
                return self._lose(peer)
            with self.lock:
                self._hear(peer, message)

    def _hear(self, peer: int, message: Offer | Stall | End | Fail) -> None:
        if isinstance(message, Offer):
            self._heard[peer] += 1
            super().offer(message)
        elif isinstance(message, Stall):
            self._remote_stalls[peer] = message
        elif isinstance(message, End):
            self.results[peer] = message.result
            self.changed.notify_all()
        else:
            self.fail(_rebuild(message), message.rank)

    def _lose(self, peer: int) -> None:
        with self.lock:
            if not self._is_closing:
                where = self.stalls[self.rank]() if self.rank in self.stalls else self._origin
                message = f"rank {peer} is gone: its process was killed, or exited without a word"
                self.fail(KernelError(replace(where, kind="collective", message=message, hint="")))

    def offer(self, offer: Offer, party: Party | None = None) -> None:
        self._heard[self.rank] += 1
        self._say(offer)
        super().offer(offer, party)

    def _look_for_deadlock(self, waited: float = 0) -> None:
        heard = tuple(self._heard)
        if waited < self.look_every or self._moving:
            return
        if self._announced != heard:
            self._announced = heard
            self._say(Stall(heard, self.stalls[self.rank]()))
        stalls = {rank: stall.finding for rank, stall in self._remote_stalls.items() if stall.heard == heard}
        self._declare_deadlock({**stalls, self.rank: self.stalls[self.rank]()})

    def _failed(self, failure: Failure) -> None:
        error = failure.error
        try:
            pickled = pickle.dumps(error)
        except Exception:
            pickled = b""
        self._say(Fail(pickled, f"{type(error).__name__}: {error}", failure.rank))

    def end(self, rank: int, result: Any) -> None:
        pickled = pickle.dumps(result)
        with self.lock:
            self._say(End(pickled))
            self.results[rank] = result

    def spawn(self, function: Callable[[int], Any]) -> list[Any]:
        self.run_rank(self.member, function)
        try:
            with self.lock:
                if not self._await_the_others(self.timeout):
                    late = name_ranks(rank for rank in range(self.size) if rank not in self.results)
                    self.fail(KernelError(diagnoses.silence(self._origin, self.timeout, [f"{late} did not finish"])))
        finally:
            self._close(is_last=True)
        return [result if rank == self.rank else pickle.loads(result) for rank, result in enumerate(self.outcome())]

    def leave(self) -> None:
        """End a world that `spawn` did not make, as the process exits."""
        self.end(self.rank, None)
        self._close(is_last=self.failure is not None)

    def _await_the_others(self, seconds: float) -> bool:
        limit = min(seconds, threading.TIMEOUT_MAX)
        return self.changed.wait_for(lambda: self.failure is not None or len(self.results) == self.size, limit)

    def _close(self, is_last: bool) -> None:
        self._is_closing = True
        if is_last and self.failure is not None:
            self._folder.leave(True)
        join_all(self._listeners, GRACE_SECONDS)
        self._wire.close([*self._listeners, *self._movers])
        self._folder.leave(is_last)

    def _open_windows(self, group: Group, rank: int) -> Windows | None:
        try:
            return self._folder.open(group, rank, self.window_bytes)
        except FileNotFoundError:
            # A rank that fails removes the folder, and its message may still be on the way.
            self._await_failure()
            self.check()
            raise

    def _await_failure(self) -> None:
        self.changed.wait_for(lambda: self.failure is not None, _NEWS_SECONDS)

    def _transfer(self, group: Group, terms: Terms, parties: dict[int, Party]) -> None:
        """On a thread of its own, since two groups may become ready in another order on another rank."""
        [(own, party)] = parties.items()
        self._moving += 1
        self._movers = [mover for mover in self._movers if mover.is_alive()]
        self._movers.append(self._start_thread(self._move, _Move(self._wire, group, own, terms), party))

    def _move(self, move: _Move, party: Party) -> None:
        try:
            move.run(party.share.safe_from_overlap(move.terms.call))
        except Exception as error:
            # A broken connection also reaches a listener, which knows whose it is.
            with self.lock:
                self._await_failure()
                self.fail(error, self.rank)
        else:
            with self.lock:
                self._moving -= 1
                party.finish(False)


def _rebuild(message: Fail) -> BaseException:
    try:
        return pickle.loads(message.error)
    except Exception:
        return RuntimeError(message.summary)


class _Move(NamedTuple):
    """One iteration's data, between this rank and the others of the group."""

    wire: wire.Wire
    group: Group
    own: int
    terms: Terms

    def run(self, share: Share) -> None:
        own = self.own
        sends = {peer: span.data for peer, span in share.sends.items()}
        receives = {peer: span.data for peer, span in share.receives.items()}
        if self.terms.call is HcclCMDType.ALLREDUCE:
            parts = self._split(receives[own])
            self._reduce(self._split(sends[own]), parts[own])
            self._swap(dict.fromkeys(parts, parts[own]), parts)
        elif self.terms.call is HcclCMDType.REDUCE_SCATTER:
            self._reduce(sends, receives[own])
        else:
            self._swap(sends, receives)
            if own in sends and own in receives:
                receives[own][:] = sends[own]

    def _split(self, data: np.ndarray) -> dict[int, np.ndarray]:
        size, item = len(self.group.ranks), ITEM_BYTES[self.terms.data_type]
        edges = [self.terms.count * peer // size * item for peer in range(size + 1)]
        return {peer: data[edges[peer] : edges[peer + 1]] for peer in range(size)}

    def _reduce(self, sends: dict[int, np.ndarray], target: np.ndarray) -> None:
        sources = {peer: sends[peer] if peer == self.own else np.empty_like(sends[self.own]) for peer in sends}
        self._swap(sends, sources)
        reduce_into([target], [sources[peer] for peer in sorted(sources)], self.terms)

    def _swap(self, sends: dict[int, np.ndarray], receives: dict[int, np.ndarray]) -> None:
        ranks = self.group.ranks
        outward, inward = (
            {ranks[peer]: data for peer, data in arrays.items() if peer != self.own} for arrays in (sends, receives)
        )
        self.wire.swap(self.group.code, outward, inward)
