"""The default transport: every rank is a thread of this process, and the last to commit moves the data."""

from __future__ import annotations

import contextvars
import threading
from collections.abc import Callable
from typing import Any

from jumar.hccl.arithmetic import reduce_into
from jumar.hccl.endpoint import Region, Windows
from jumar.hccl.groups import Group
from jumar.hccl.traffic import Party, Terms
from jumar.hccl.transport.world import GRACE_SECONDS, World, join_all
from jumar.library.collectives.vocabulary import HcclCMDType

_PATIENCE_SECONDS = 3 * GRACE_SECONDS
"""A rank that is inside a long call to C cannot be interrupted. It ends when that returns, and nobody waits for it."""


class ThreadWorld(World):
    def __init__(self, size: int, timeout: float | None = None) -> None:
        super().__init__(size, range(size), timeout)

    def spawn(self, function: Callable[[int], Any]) -> list[Any]:
        threads = []
        try:
            for rank, member in self.members.items():
                arguments = self.run_rank, member, function
                run = contextvars.copy_context().run
                thread = threading.Thread(target=run, args=arguments, name=f"jumar-rank-{rank}", daemon=True)
                thread.start()
                threads.append(thread)
            with self.lock:
                self.changed.wait_for(lambda: self.failure or len(self.results) == self.size)
        except BaseException as error:
            self.fail(error)
        join_all(threads, _PATIENCE_SECONDS)
        return self.outcome()

    def _open_windows(self, group: Group, rank: int) -> Windows:
        return Region.of_zeros(self.window_bytes), Region.of_zeros(self.window_bytes)

    def _transfer(self, group: Group, terms: Terms, parties: dict[int, Party]) -> None:
        shares = [parties[own].share.safe_from_overlap(terms.call) for own in range(len(group.ranks))]
        if terms.call is HcclCMDType.ALLREDUCE:
            targets = [share.receives[own].data for own, share in enumerate(shares)]
            reduce_into(targets, [share.sends[own].data for own, share in enumerate(shares)], terms)
        elif terms.call is HcclCMDType.REDUCE_SCATTER:
            for own, receiver in enumerate(shares):
                reduce_into([receiver.receives[own].data], [share.sends[own].data for share in shares], terms)
        else:
            for own, sender in enumerate(shares):
                for peer, span in sender.sends.items():
                    if own in shares[peer].receives:
                        shares[peer].receives[own].data[:] = span.data
        for party in parties.values():
            party.finish(False)
