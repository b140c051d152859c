"""`python -m tests.fuzz.campaign FIRST COUNT` runs that many random kernels, under a cap on memory and time.

Each must give a result or a clean error, and change no byte outside its output. A crash or a hang kills the process,
and the last line that it printed names the seed.
"""

import contextlib
import faulthandler
import io
import linecache
import os
import resource
import sys
import traceback
import warnings
from collections import Counter

import numpy as np

import jumar
from asc.codegen.errors import CodegenError
from tests.fuzz.kernels import KNOBS, Writer, number

LAUNCHES = 8
SECONDS = 60
OBSERVERS = {0: jumar.check, 1: jumar.check, 2: jumar.profile}
ADDRESS_SPACE = 8 << 30
SIZE, GUARD, CANARY = 1 << 16, 9 << 18, 0xA5
"""Each guard is longer than the overrun that a plain run tolerates."""


def kernel_of(source, name):
    linecache.cache[name] = len(source), None, source.splitlines(keepends=True), name
    namespace = {}
    exec(compile(source, name, "exec"), namespace)
    return namespace["kernel"]


def run_one(seed, memory):
    """The outcome of each launch."""
    writer = Writer(seed)
    rng, kernel = writer.rng, kernel_of(writer.source(), f"<kernel {seed}>")
    x, y = (memory[start : start + SIZE] for start in (GUARD, 2 * GUARD + SIZE))
    os.environ["JUMAR_CHIP"] = writer.chip
    for launch in range(LAUNCHES):
        x[:] = np.random.default_rng([seed, launch]).integers(0, 256, SIZE) * (
            np.arange(SIZE) % rng.choice([1, 4]) == 0
        )
        numbers = np.array([number(rng, launch / LAUNCHES / 2) for _ in range(KNOBS)], np.int64)
        try:
            with OBSERVERS.get(seed % 8, contextlib.nullcontext)():
                kernel[rng.choice([1, 1, 2, 3, 50])](numbers, x, y)
            yield "result"
        except jumar.KernelError as error:
            assert error.file == f"<kernel {seed}>" and error.line > 0, error
            yield error.kind
            if not error.core:
                break
        except CodegenError as error:
            assert f"<kernel {seed}>" in str(error)
            yield "source error"
            break
    check_guards(memory, x, y)


def check_guards(memory, x, y):
    x[:] = y[:] = CANARY
    assert (memory.view(np.uint64) == int.from_bytes([CANARY] * 8)).all(), "a byte outside the arguments changed"


def main(first, count, run_one=run_one, source_of=lambda seed: Writer(seed).source()):
    resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE, resource.getrlimit(resource.RLIMIT_AS)[1]))
    faulthandler.enable()
    warnings.simplefilter("ignore", jumar.KernelWarning)
    memory, outcomes, failures = np.full(3 * GUARD + 2 * SIZE, CANARY, np.uint8), Counter(), 0
    for seed in range(first, first + count):
        print(f"seed {seed}", file=sys.stderr, flush=True)
        faulthandler.dump_traceback_later(SECONDS, exit=True)
        try:
            with contextlib.redirect_stdout(io.StringIO()):
                outcomes.update(run_one(seed, memory))
        except Exception:
            failures += 1
            memory[:] = CANARY
            print(f"seed {seed} failed:\n{source_of(seed)}{traceback.format_exc(-4)}", flush=True)
    print(f"{count} kernels, {failures} failures; launches: {dict(outcomes.most_common())}")
    return failures > 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
