"""Shows on a terminal that TileLang is still lowering a kernel, which can take minutes."""

from __future__ import annotations

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm  # type: ignore[import-untyped]

QUIET_SECONDS = 2.0
"""A lowering that is over sooner shows nothing."""


@contextmanager
def shown(kernel: str) -> Iterator[None]:
    if sys.stderr is None or not sys.stderr.isatty():
        yield
        return
    # TileLang draws its own bars with tqdm, which keeps ours off their lines.
    text = f"jumar: TileLang is lowering {kernel}"
    clock = tqdm(desc=text, bar_format="{desc} [{elapsed}]", delay=QUIET_SECONDS, leave=False, miniters=0)
    done = threading.Event()

    def tick() -> None:
        while not done.wait(QUIET_SECONDS / 4):
            clock.update()

    ticker = threading.Thread(target=tick, daemon=True)
    ticker.start()
    try:
        yield
    finally:
        done.set()
        ticker.join()
        clock.close()
