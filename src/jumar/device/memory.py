"""Copies of host memory on the card, for the length of one launch."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from types import TracebackType

from jumar.device import acl
from jumar.device.errors import AclError
from jumar.sim.run.buffers import Buffer


@dataclass
class _Span:
    start: int
    end: int
    on_card: int = 0


class Copies:
    """Buffers that overlap on the host share one allocation, so that the kernel sees them overlap too."""

    def __init__(self, runtime: acl.Acl, buffers: Iterable[Buffer]) -> None:
        self._acl = runtime
        self._buffers = sorted(buffers, key=lambda buffer: buffer.address)
        self._spans: list[_Span] = []
        for buffer in self._buffers:
            end = buffer.address + buffer.nbytes
            if self._spans and (buffer.address < self._spans[-1].end or buffer.address == self._spans[-1].start):
                self._spans[-1].end = max(self._spans[-1].end, end)
            else:
                self._spans.append(_Span(buffer.address, end))

    def __enter__(self) -> Copies:
        return self

    def send(self) -> None:
        for span in self._spans:
            size = span.end - span.start
            span.on_card = self._acl.get("aclrtMalloc", max(size, 1), acl.HUGE_PAGES_FIRST)  # it refuses a size of 0
            if size:
                self._acl.call("aclrtMemcpy", span.on_card, size, span.start, size, acl.HOST_TO_DEVICE)

    def address_of(self, buffer: Buffer) -> int:
        span = next(span for span in reversed(self._spans) if span.start <= buffer.address)
        return span.on_card + buffer.address - span.start

    def fetch(self) -> None:
        for buffer in self._buffers:
            if buffer.writable and (size := buffer.nbytes):
                self._acl.call("aclrtMemcpy", buffer.address, size, self.address_of(buffer), size, acl.DEVICE_TO_HOST)

    def __exit__(self, kind: object, error: BaseException | None, frames: TracebackType | None) -> None:
        """Free every allocation. A failure to do so never hides the error that ended the launch."""
        failures = []
        for span in self._spans:
            if span.on_card:
                try:
                    self._acl.call("aclrtFree", span.on_card)
                except AclError as failure:
                    failures.append(failure)
        if failures and error is None:
            raise failures[0]
