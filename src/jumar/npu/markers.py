"""Marks and ranges for the vendor's profiler. No such profiler runs here, so only their nesting is kept."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

_ids = itertools.count(1)
_depths: Counter[str] = Counter()


class mstx:
    @staticmethod
    def mark(message: str, stream: object = None, domain: str = "default") -> None:
        pass

    @staticmethod
    def range_start(message: str, stream: object = None, domain: str = "default") -> int:
        return next(_ids)

    @staticmethod
    def range_end(range_id: int, domain: str = "default") -> None:
        pass

    @staticmethod
    def range_push(message: str, stream: object = None, domain: str = "default") -> int:
        _depths[domain] += 1
        return _depths[domain] - 1

    @staticmethod
    def range_pop(domain: str = "default") -> int:
        if not _depths[domain]:
            return -1
        _depths[domain] -= 1
        return _depths[domain]

    @staticmethod
    @contextmanager
    def annotate(message: str = "", stream: object = None, domain: str = "default") -> Iterator[None]:
        yield

    mstx_range = annotate
