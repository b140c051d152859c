"""The chips that Jumar knows. Figures that the vendor does not publish for a part are the 910B1's."""

from __future__ import annotations

from dataclasses import replace

from jumar.chips.model import Arch, Chip

KB = 1024
MB = KB * KB

_910B1 = Chip(
    name="Ascend910B1",
    arch=Arch.A2,
    cube_cores=24,
    vector_cores=48,
    clock_hz=1.85e9,
    counter_hz=50e6,
    gm_bytes_per_s=1.8e12,
    l2_bytes_per_s=5.2e12,
    l2_bytes=192 * MB,
    memory_bytes={
        "UB": 192 * KB,
        "L1": 512 * KB,
        "L0A": 64 * KB,
        "L0B": 64 * KB,
        "L0C": 128 * KB,
        "BT": KB,
        "FB": 2 * KB,
    },
)

_950PR = Chip(
    name="Ascend950PR",
    arch=Arch.A950,
    cube_cores=32,
    vector_cores=64,
    clock_hz=1.65e9,
    counter_hz=1e9,
    gm_bytes_per_s=1.6e12,
    l2_bytes_per_s=5.2e12,
    l2_bytes=128 * MB,
    memory_bytes={
        **_910B1.memory_bytes,
        "UB": 248 * KB,
        "L0C": 256 * KB,
        "BT": 4 * KB,
        "FB": 4 * KB,
        "L0A_MX": 4 * KB,
        "L0B_MX": 4 * KB,
        "SSBUF": 3 * KB,
    },
)

_310P = replace(
    _910B1,
    name="Ascend310P",
    arch=Arch.INFERENCE,
    memory_bytes={**_910B1.memory_bytes, "UB": 256 * KB, "L1": MB, "L0C": 256 * KB},
)

_LIKE_910B1 = {
    Arch.A2: ("Ascend910B2", "Ascend910B2C", "Ascend910B3", "Ascend910B4", "Ascend910B4-1"),
    Arch.A3: tuple(f"Ascend910_93{part}" for part in (62, 72, 81, 82, 91, 92)),
    Arch.EDGE: ("Ascend310B",),
    Arch.TRAINING: ("Ascend910A",),
}

CHIPS: dict[str, Chip] = {
    _910B1.name: _910B1,
    _950PR.name: _950PR,
    _310P.name: _310P,
    **{name: replace(_910B1, name=name, arch=arch) for arch, names in _LIKE_910B1.items() for name in names},
}


def chip_named(name: str) -> Chip:
    for spelling in (name, name.replace("B4_1", "B4-1")):
        if spelling in CHIPS:
            return CHIPS[spelling]
    raise ValueError(f"unknown chip {name!r}; the chips are {', '.join(CHIPS)}")
