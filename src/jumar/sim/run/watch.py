"""What an observer is told about one launch."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from jumar.errors import Finding


class Watch:
    """One observer's view of one launch. It is called from the thread that launched it."""

    may_lag = False
    """In a checked launch, it may consume one slice's events on a helper thread while the next slice runs."""

    def turn(self) -> AbstractContextManager[None]:
        """Entered while a slice of the launch runs and its events are consumed, to hold other launches back."""
        return nullcontext()

    def consume(self, events: np.ndarray) -> None:
        """The next events, as `events.EVENT_DTYPE`. The array is reused afterwards.

        If all observers are brief, or all watches `may_lag`, a helper thread may make this call. No other call comes
        before it has returned.
        """

    def pace(self, stalled: bool) -> bool:
        """Between slices, a watch may hold cores back. It tells whether the launch is stalled regardless of that."""
        return stalled

    def note(self, finding: Finding) -> None:
        """Something that compiled code reported."""

    def fault(self, finding: Finding) -> None:
        """What stops the launch."""

    def collective(self, iteration: Any) -> None:
        """This launch's rank took part in a collective, which `hccl.traffic.Iteration` describes."""

    def transfer(self, iteration: Any) -> None:
        """Like `collective`, but before any rank goes on from it. This call alone may come from any thread."""

    def end(self, completed: bool) -> None:
        """The launch's memory is still there."""
