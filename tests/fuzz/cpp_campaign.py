"""`python -m tests.fuzz.cpp_campaign FIRST COUNT` is `campaign` for C++. Kernels share files, to spare clang."""

import contextlib
import random
import sys
import tempfile
from functools import lru_cache
from pathlib import Path

import numpy as np

import jumar
from tests.fuzz import campaign, cpp_kernels, simt_kernels
from tests.fuzz.campaign import GUARD, OBSERVERS, SIZE
from tests.fuzz.kernels import KNOBS, number

LAUNCHES = 16
PER_FILE = 40
KINDS = ("scalar", "simt_vf", "pure simt", "scalar", "scalar")
"""Of each file in turn."""


def kind_of(seed):
    return KINDS[seed // PER_FILE % len(KINDS)]


def source_of(seeds):
    kind = kind_of(seeds[0])
    return cpp_kernels.source(seeds) if kind == "scalar" else simt_kernels.source(seeds, kind == "pure simt")


@lru_cache(maxsize=1)
def loaded(first):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "kernels.cpp")
        path.write_text(source_of(range(first, first + PER_FILE)))
        try:
            chip = "Ascend910B1" if kind_of(first) == "scalar" else "Ascend950PR"
            return jumar.load(path, chip=chip, enable_simt=kind_of(first) == "pure simt"), str(path)
        except jumar.CompileError as error:
            sys.exit(str(error))  # every other seed of this file would compile it again


def knob(rng, boldness, memory):
    """Besides the usual numbers: true addresses of the host, and those that the simulator gives each memory."""
    if rng.random() >= boldness / 3:
        return number(rng, boldness) if rng.random() < 0.6 else rng.randrange(16)
    regions = [1, 2, 3, 4, 1023, 1024, 1 << 20, *range(1 << 22, (1 << 22) + 16)]
    simulated = (rng.choice(regions) << 40) + rng.choice([0, 1 << 39])
    return rng.choice([memory.ctypes.data + GUARD // 2, simulated]) + rng.choice([0, 8, -8, SIZE, 1 << 20])


def run_one(seed, memory):
    module, file = loaded(seed - seed % PER_FILE)
    rng, kernel = random.Random(-seed), module[f"kernel{seed}"]
    x, y = (memory[start : start + SIZE] for start in (GUARD, 2 * GUARD + SIZE))
    x[:] = np.random.default_rng(seed).integers(0, 256, SIZE) * (np.arange(SIZE) % rng.choice([1, 4]) == 0)
    for launch in range(LAUNCHES):
        numbers = np.array([knob(rng, launch / LAUNCHES * 0.75, memory) for _ in range(KNOBS)], np.int64)
        numbers.flags.writeable = False
        try:
            with OBSERVERS.get(seed % 8, contextlib.nullcontext)():
                blocks = rng.choice([1, 1, 2, 50])
                kernel[(blocks, 40) if kind_of(seed) == "pure simt" else blocks](numbers, x, y)
            yield "result"
        except jumar.KernelError as error:
            assert error.file == file and error.line > 0, error
            yield error.kind if error.core else "refused"
            if not error.core:
                break
    campaign.check_guards(memory, x, y)


if __name__ == "__main__":
    sys.exit(campaign.main(*map(int, sys.argv[1:]), run_one, lambda seed: source_of([seed])))
