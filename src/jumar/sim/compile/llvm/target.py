"""The processor that code is generated for."""

from __future__ import annotations

import os
from dataclasses import dataclass
from functools import cache

import llvmlite.binding as llvm

from jumar.isa.machine import Host


@dataclass(frozen=True)
class Target:
    triple: str
    cpu: str
    features: str = ""

    @property
    def is_arm(self) -> bool:
        return self.triple.startswith(("aarch64", "arm64"))

    def has(self, feature: str) -> bool:
        return f"+{feature}" in self.features.split(",")

    @property
    def converts_halves(self) -> bool:
        return self.is_arm or self.has("f16c")

    @property
    def host(self) -> Host:
        # As measured on Zen 3, Zen 5 and a Xeon.
        is_early_zen = self.cpu in ("znver1", "znver2", "znver3")
        streams = 4 if is_early_zen else 1 if self.cpu.startswith("znver") else 8
        if self.is_arm:
            return Host(16, 32, True, streams)
        if self.has("avx512bw"):
            return Host(64, 32, True, streams)
        return Host(32 if self.has("avx2") else 16, 16, self.has("fma"), streams, gains_past_cache=is_early_zen)


_LEVELS = {"x86-64": "", "x86-64-v3": "+avx2,+fma,+f16c", "generic": ""}


@cache
def native() -> Target:
    """This machine, or the lower level of it that JUMAR_HOST_CPU names."""
    triple = llvm.get_process_triple()
    if "windows" in triple or not triple.startswith(("x86_64", "aarch64", "arm64")):
        raise RuntimeError(f"the simulator runs on x86-64 and AArch64 under Linux or macOS, not on {triple}")
    level = os.environ.get("JUMAR_HOST_CPU")
    if not level:
        return Target(triple, llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten())
    levels = ["x86-64", "x86-64-v3"] if triple.startswith("x86") else ["generic"]
    if level not in levels:
        raise ValueError(f"JUMAR_HOST_CPU is {level!r}; give one of {', '.join(levels)}")
    return Target(triple, level, _LEVELS[level])
