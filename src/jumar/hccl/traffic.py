"""What one iteration of a collective moves, as the transports and the observers see it."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from jumar.errors import Finding
from jumar.hccl.groups import Group
from jumar.library.collectives.vocabulary import HcclCMDType, HcclDataType, HcclReduceOp

CALL_NAMES = {
    HcclCMDType.ALLREDUCE: "all_reduce",
    HcclCMDType.ALLGATHER: "all_gather",
    HcclCMDType.REDUCE_SCATTER: "reduce_scatter",
    HcclCMDType.ALLTOALL: "all_to_all",
    HcclCMDType.ALLTOALLV: "all_to_all_v",
    HcclCMDType.HALF_ALLTOALLV: "all_to_all_v_write",
    HcclCMDType.BATCH_WRITE: "batch_write",
}


class Span(NamedTuple):
    """Bytes of global memory."""

    address: int
    """As the kernel sees it."""
    host: int
    data: np.ndarray

    @property
    def nbytes(self) -> int:
        return self.data.size

    def cut(self, offset: int, nbytes: int) -> Span:
        return Span(self.address + offset, self.host + offset, self.data[offset : offset + nbytes])


@dataclass(frozen=True)
class Terms:
    """What the ranks of a group must agree on."""

    call: HcclCMDType
    count: int = 0
    data_type: HcclDataType = HcclDataType.INT8
    result_type: HcclDataType = HcclDataType.INT8
    op: HcclReduceOp | None = None
    repeat: int = 1
    step_size: int = 0


@dataclass
class Share:
    """One rank's part in one iteration. The keys are ids inside the group; a reduction receives under its own id."""

    sends: dict[int, Span] = field(default_factory=dict)
    receives: dict[int, Span] = field(default_factory=dict)
    copies: list[tuple[Span, Span]] = field(default_factory=list)
    """One-sided, from a source to a target that may lie in another rank's window."""
    tables: list[Span] = field(default_factory=list)
    """Descriptors that the server reads."""

    def copy_one_sided(self) -> None:
        for source, target in self.copies:
            target.data[:] = source.data

    def safe_from_overlap(self, call: HcclCMDType) -> Share:
        """Every source is read before any target is written, so one that a target overlaps is copied first."""
        sends, receives = self.sends.values(), self.receives.values()
        if not (sends and receives):
            return self
        (low, high), (target_low, target_high) = _hull(sends), _hull(receives)
        in_place = call is HcclCMDType.ALLREDUCE and low == target_low
        if in_place or high <= target_low or target_high <= low:
            return self
        saved = {id(span): span._replace(data=span.data.copy()) for span in _distinct(sends)}
        return replace(self, sends={peer: saved[id(span)] for peer, span in self.sends.items()})


def _hull(spans: Collection[Span]) -> tuple[int, int]:
    return min(span.host for span in spans), max(span.host + span.data.size for span in spans)


def _distinct(spans: Collection[Span]) -> list[Span]:
    return list({id(span): span for span in spans}.values())


@dataclass(frozen=True)
class Offer:
    """A rank is ready for the group's next iteration. This is all that crosses between processes ahead of the data."""

    group: Group
    sequence: int
    rank: int
    terms: Terms
    origin: Finding
    """Where the task was prepared."""
    counts: tuple[tuple[int, ...], tuple[int, ...]] | None = None
    """What an all_to_all_v sends to each rank, and expects from each."""
    restart: bool = False


class Party(NamedTuple):
    """The local side of an offer."""

    share: Share
    finish: Callable[[bool], None]
    """Called under the world's lock, with whether a restart took the place of the transfer."""


class Ticket(NamedTuple):
    """Names an iteration in SIGNAL and ACQUIRE events. All the ranks that take part use the same."""

    channel: int
    number: int


@dataclass(frozen=True)
class Iteration:
    """One rank's part in an executed iteration, for `Watch.collective`.

    Its accesses follow every SIGNAL of `ticket`, on any rank, and the iterations in `after`. They precede every
    ACQUIRE of `ticket`. The watch hears of it before the first such ACQUIRE of its own launch.
    """

    call: str
    group: str
    ranks: tuple[int, ...]
    """Those that take part: only this one, for a one-sided write."""
    ticket: Ticket
    after: tuple[Ticket, ...]
    reads: tuple[Span, ...]
    writes: tuple[Span, ...]
    link_bytes: int
    """The larger of what this rank sends to the others and receives from them."""
    core: int
    site: int
    """Of the commit."""


def accesses_of(share: Share) -> tuple[tuple[Span, ...], tuple[Span, ...]]:
    """What the server reads, and what it writes."""
    reads = (*_distinct(share.sends.values()), *share.tables, *(source for source, _ in share.copies))
    return reads, (*share.receives.values(), *(target for _, target in share.copies))


def link_bytes_of(share: Share, call: HcclCMDType, own: int, size: int) -> int:
    if call is HcclCMDType.ALLREDUCE:
        return 2 * share.sends[own].nbytes * (size - 1) // size
    sent, received = (
        sum(span.nbytes for peer, span in spans.items() if peer != own) for spans in (share.sends, share.receives)
    )
    return max(sent, received) + sum(source.nbytes for source, _ in share.copies)
