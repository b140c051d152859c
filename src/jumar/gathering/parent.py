"""The command's side: it tells its descendants where to leave their results, and reads them at the end."""

from __future__ import annotations

import os
import shutil
from collections import Counter
from collections.abc import Callable
from typing import Any

from jumar import sources
from jumar.gathering import child, spool


class Children:
    """`own` is the command's observer or source sink, and `among` the list that holds it. Use it in a `with` block."""

    def __init__(self, tool: str, own: object, among: list[Any]) -> None:
        self._tool, self._own, self._among, self._pid = tool, own, among, os.getpid()
        self._counts: Counter[str] = Counter()

    def __enter__(self) -> Children:
        self._folder, self._outer = spool.create(self._tool), os.environ.get(child.VARIABLE, "")
        os.environ[child.VARIABLE] = "\n".join(filter(None, [self._outer, str(self._folder)]))
        self._among.append(self._own)
        os.register_at_fork(after_in_child=self._become_child)
        return self

    def __exit__(self, *exception: object) -> None:
        if os.getpid() == self._pid:
            self._among.remove(self._own)
            os.environ[child.VARIABLE] = self._outer
            shutil.rmtree(self._folder, ignore_errors=True)

    def _become_child(self) -> None:
        """A forked child has a copy of the command's report, which nobody will read."""
        if self._own in self._among:
            self._among[self._among.index(self._own)] = child.Relay(self._folder)

    def collect(self, receive: Callable[..., object]) -> None:
        """Hand over each finding, estimate or source."""
        for kind, *contents in spool.drain(self._folder):
            self._counts[kind] += 1
            if kind == "text":
                sources.adopt(*contents)
            elif kind in ("finding", "estimate", "source"):
                receive(*contents)

    @property
    def launches(self) -> int:
        """Those that were followed to their end."""
        return self._counts["ended"]

    @property
    def is_complete(self) -> bool:
        return not self._counts["lost"]

    def gaps(self) -> list[str]:
        """What the report lacks, in words."""
        if not self.is_complete:
            return [f"jumar: some results of child processes are missing, since {self._folder} was full or deleted"]
        if cut := self._counts["began"] - self.launches:
            launches = "1 launch was" if cut == 1 else f"{cut} launches were"
            return [f"jumar: {launches} left out, whose child process was killed or is still running"]
        return []
