"""Times cases side by side with their baselines, and prints each ratio against its target."""

from __future__ import annotations

import contextlib
import importlib.util
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024
"""The unit of `ru_maxrss`."""
_NAP_S, _MOST_NAPS = 0.02, 100


def let_threads_go_idle() -> None:
    """The threads of BLAS and OpenMP spin after a call, and would slow whatever is timed next."""
    for _ in range(_MOST_NAPS):
        before = time.process_time()
        time.sleep(_NAP_S)
        if time.process_time() - before < _NAP_S / 20:
            return
    print(
        f"Some thread was still busy after {_NAP_S * _MOST_NAPS:g} s; the next time may be too long.", file=sys.stderr
    )


def best_times(*functions: Callable[[], object], rounds: int = 7, calls: int = 1) -> list[float]:
    """The least seconds per call of each function. They take turns, so that a busy moment hits them all."""
    for function in functions:
        function()
    best = [float("inf")] * len(functions)
    for _ in range(rounds):
        for index, function in enumerate(functions):
            let_threads_go_idle()
            function()
            start = time.perf_counter()
            for _ in range(calls):
                function()
            best[index] = min(best[index], (time.perf_counter() - start) / calls)
    return best


def duration(seconds: float) -> str:
    if seconds >= 1:
        return f"{seconds:.3g} s"
    return f"{seconds * 1e3:.3g} ms" if seconds >= 1e-3 else f"{seconds * 1e6:.3g} µs"


@dataclass(frozen=True)
class Result:
    """A `bench_*.py` module has `run()`, which yields these."""

    case: str
    ratio: float
    detail: str
    at_least: float | None = None
    at_most: float | None = None

    @property
    def met(self) -> bool:
        return (self.at_least is None or self.ratio >= self.at_least) and (
            self.at_most is None or self.ratio <= self.at_most
        )

    def __str__(self) -> str:
        bounds = ("≥", self.at_least), ("≤", self.at_most)
        target = ", ".join(f"{sign} {bound:g}" for sign, bound in bounds if bound is not None)
        ratio = f"{self.ratio:,.0f}" if self.ratio >= 100 else f"{self.ratio:.3g}"
        return f"| {self.case} | {ratio}x | {target}{'' if self.met else ' **missed**'} | {self.detail} |"


def speed(case: str, ours: float, baseline: float, at_least: float | None = None) -> Result:
    """How many times as fast as the baseline."""
    return Result(case, baseline / ours, f"{duration(ours)} against {duration(baseline)}", at_least=at_least)


def cost(case: str, ours: float, baseline: float, at_most: float | None = None) -> Result:
    """How many times as long as the baseline."""
    return Result(case, ours / baseline, f"{duration(ours)} against {duration(baseline)}", at_most=at_most)


@contextlib.contextmanager
def threads(count: int) -> Iterator[None]:
    before = os.environ.get("JUMAR_THREADS", "")
    os.environ["JUMAR_THREADS"] = str(count)
    try:
        yield
    finally:
        os.environ["JUMAR_THREADS"] = before


def has_pallas() -> bool:
    if importlib.util.find_spec("jax") is None:
        print("The Pallas case needs `.venv/bin/pip install -e '.[peer]'`.", file=sys.stderr)
        return False
    return True


def peak_extra_bytes(setup: str, work: str) -> int:
    """How far the statement `work` raises the peak memory of a new process that has run `setup`."""
    peak = "resource.getrusage(resource.RUSAGE_SELF).ru_maxrss"
    # A child starts with its parent's peak, so the measurement runs in a grandchild of a small process.
    fork = "import os, resource\nif os.fork(): os._exit(os.wait()[1] and 1)"
    code = f"{fork}\n{setup}\nbefore = {peak}\n{work}\nprint({peak} - before)"
    return int(subprocess.check_output([sys.executable, "-c", code]).split()[-1]) * MAXRSS_BYTES
