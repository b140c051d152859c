"""Named sets of ranks."""

from __future__ import annotations

import operator
import zlib
from collections.abc import Iterable
from typing import NamedTuple

from jumar.library.collectives.vocabulary import NAME_BYTES

WORLD = "world"
_NAMED_RANKS = 8


class Group(NamedTuple):
    name: str
    ranks: tuple[int, ...]
    """A rank's place here is its id inside the group."""

    @property
    def code(self) -> int:
        """31 bits that are the same in every process."""
        return zlib.crc32(repr(tuple(self)).encode()) >> 1

    def __str__(self) -> str:
        return f"group {self.name!r}" + ("" if self.name == WORLD else f" ({name_ranks(self.ranks)})")


def checked_group(name: str, ranks: Iterable[int]) -> Group:
    if not isinstance(name, str):
        raise TypeError(f"a group's name is a string, not {name!r}")
    if not 0 < len(name.encode()) < NAME_BYTES or "\0" in name:
        raise ValueError(f"a group's name has 1 to {NAME_BYTES - 1} bytes, none of them zero; {name!r} does not")
    if name == WORLD:
        raise ValueError(f"{WORLD!r} always exists and holds every rank; choose another name")
    try:
        members = tuple(map(operator.index, ranks))
    except TypeError:
        raise TypeError(f"the ranks of group {name!r} must be a list of integers, not {ranks!r}") from None
    if not members or min(members) < 0 or len(set(members)) < len(members):
        raise ValueError(f"group {name!r} needs one or more distinct ranks from 0 up, not {list(members)}")
    return Group(name, members)


def name_ranks(ranks: Iterable[int]) -> str:
    """Such as "rank 2", or "ranks 0, 1 and 3"."""
    words = [str(rank) for rank in ranks]
    if len(words) > _NAMED_RANKS:
        words[_NAMED_RANKS - 1 :] = [f"{len(words) - _NAMED_RANKS + 1} more"]
    return f"rank {words[0]}" if len(words) == 1 else f"ranks {', '.join(words[:-1])} and {words[-1]}"
