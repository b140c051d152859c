"""Findings that take more than one rank to see: disagreements, deadlocks and silence."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import fields, replace
from enum import Enum

from jumar.errors import Finding, Related
from jumar.hccl.groups import name_ranks
from jumar.hccl.traffic import CALL_NAMES, Offer, Terms

_SAME_ORDER = "every rank must prepare the same collectives in the same order, with the same count, type, op and repeat"
_RELATED = 8


def _shown(terms: Terms, name: str) -> str:
    value = getattr(terms, name)
    return CALL_NAMES[value] if name == "call" else value.name if isinstance(value, Enum) else str(value)


def _at(offer: Offer, note: str) -> Related:
    return Related(offer.origin.file, offer.origin.line, note)


def disagreement(offers: Sequence[Offer]) -> Finding | None:
    """The offers of one iteration, in the group's order. The finding is at a rank of the smallest camp."""
    first = offers[0]
    if all(offer.terms == first.terms for offer in offers):
        return _uneven_counts(offers) if first.counts else None
    name = next(f.name for f in fields(Terms) if len({getattr(offer.terms, f.name) for offer in offers}) > 1)
    camps: dict[str, list[Offer]] = defaultdict(list)
    for offer in offers:
        camps[_shown(offer.terms, name)].append(offer)
    sides = [(f"{value} on {name_ranks(o.rank for o in camp)}", camp[0]) for value, camp in camps.items()][:_RELATED]
    odd = min(reversed(camps.values()), key=len)[0]
    subject = f"the {name.replace('_', ' ')}" + ("" if name == "call" else f" of {CALL_NAMES[first.terms.call]}")
    message = f"the ranks of {first.group} disagree on {subject}: {'; '.join(words for words, _ in sides)}"
    related = tuple(_at(offer, words) for words, offer in sides if offer is not odd)
    return replace(odd.origin, message=message, hint=_SAME_ORDER, related=odd.origin.related + related)


def _uneven_counts(offers: Sequence[Offer]) -> Finding | None:
    tables = [offer.counts for offer in offers if offer.counts]
    for source, (sends, _) in enumerate(tables):
        for target, (_, receives) in enumerate(tables):
            if sends[target] != receives[source]:
                sender, receiver = offers[source], offers[target]
                message = (
                    f"the ranks of {sender.group} disagree on a count of all_to_all_v: rank {sender.rank} sends "
                    f"{sends[target]} elements to rank {receiver.rank}, which expects {receives[source]}"
                )
                hint = f"send_counts[{target}] on the sender must equal recv_counts[{source}] on the receiver"
                related = (*receiver.origin.related, _at(sender, f"rank {sender.rank} sends here"))
                return replace(receiver.origin, message=message, hint=hint, related=related)
    return None


def absentees(tables: Iterable[Mapping[int, Offer]]) -> list[str]:
    """For each iteration that some ranks are ready for: who is not."""
    sentences = []
    for table in tables:
        offer = table[min(table)]
        if missing := [rank for rank in offer.group.ranks if rank not in table]:
            call = CALL_NAMES[offer.terms.call]
            sentences.append(f"{call} on {offer.group} lacks a commit from {name_ranks(missing)}")
    return sentences


def deadlock(stalls: Mapping[int, Finding], ended: Collection[int], absent: Sequence[str]) -> Finding:
    """`stalls` holds the deadlock report of each waiting rank's own launch."""
    alike: dict[tuple[str, int, str], list[int]] = defaultdict(list)
    for rank, stall in sorted(stalls.items()):
        alike[stall.file, stall.line, stall.message.removeprefix("nothing can proceed: ")].append(rank)
    ((_, _, text), ranks), *others = alike.items()
    first = stalls[ranks[0]]
    clauses = [f"no rank can proceed. {name_ranks(ranks).capitalize()}: {text}", *absent]
    if ended:
        clauses.append(f"{name_ranks(sorted(ended))} ended before this")
    related = tuple(Related(file, line, f"{name_ranks(who)}: {text}") for (file, line, text), who in others[:_RELATED])
    hint = "every rank must commit each task `repeat` times, in the same order" if absent else first.hint
    return replace(first, message="; ".join(clauses), hint=hint, related=first.related + related)


def silence(where: Finding, seconds: float, details: Sequence[str]) -> Finding:
    message = "; ".join([f"rank {where.rank} timed out after {seconds:g} s of waiting for the others", *details])
    hint = "if they are only slow, raise spawn's timeout, or JUMAR_HCCL_TIMEOUT"
    return replace(where, kind="deadlock", message=message, hint=hint)
