"""Writes the constants that give the sizes of a chip's memories."""

from __future__ import annotations

from collections.abc import Iterator

from jumar.chips import BLOCK_BYTES, MESSAGE_BYTES, REPEAT_BYTES, Arch, chip_named
from jumar.isa import control

_CHIPS = {2201: "Ascend910B1", 3510: "Ascend950PR", 2002: "Ascend310P"}
"""One for each value of `__NPU_ARCH__`."""
_SCRATCH_BYTES = 8 << 10


def constants() -> Iterator[str]:
    yield f"#define JUMAR_CONTROL_AT_START {control.AT_START:#x}ll"
    yield "namespace AscendC {"
    yield f"inline constexpr uint16_t ONE_BLK_SIZE = {BLOCK_BYTES};"
    yield f"inline constexpr int32_t ONE_REPEAT_BYTE_SIZE = {REPEAT_BYTES};"
    for version, name in _CHIPS.items():
        chip = chip_named(name)
        sizes = {name: chip.memory_bytes[name] for name in ("UB", "L1", "L0A", "L0B", "L0C")}
        sizes["L1"] -= MESSAGE_BYTES if chip.arch is Arch.A2 else 0
        below_scratch = sizes["UB"] - (0 if chip.is_950 else _SCRATCH_BYTES)
        yield f"#if JUMAR_NPU_ARCH == {version}"
        yield from (f"inline constexpr uint32_t TOTAL_{name}_SIZE = {size};" for name, size in sizes.items())
        yield f"inline constexpr uint32_t TMP_UB_OFFSET = {below_scratch};"
        yield f"inline constexpr int32_t TOTAL_VEC_LOCAL_SIZE = {below_scratch};"
        yield "#endif"
    yield "}"
