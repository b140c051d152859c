"""The chips that Jumar knows: every part in `parts.tsv`, and the short names that stand for a family."""

from __future__ import annotations

import csv
from dataclasses import dataclass, replace
from pathlib import Path

from jumar.chips.model import Arch, Chip

KB = 1024


@dataclass(frozen=True)
class _Family:
    """What the table does not give. The bandwidths are those published for the 910B1 and for the 950PR."""

    arch: Arch
    counter_hz: float
    gm_bytes_per_s: float
    l2_bytes_per_s: float
    small_memories: dict[str, int]


_A2 = _Family(Arch.A2, 50e6, 1.8e12, 5.2e12, {"BT": KB, "FB": 2 * KB})
_950_MEMORIES = {"BT": 4 * KB, "FB": 4 * KB, "L0A_MX": 4 * KB, "L0B_MX": 4 * KB, "SSBUF": 3 * KB}
_FAMILIES = {
    "Ascend910B": _A2,
    "Ascend910_93": replace(_A2, arch=Arch.A3),
    "Ascend950": _Family(Arch.A950, 1e9, 1.6e12, 5.2e12, _950_MEMORIES),
    "Ascend310P": replace(_A2, arch=Arch.INFERENCE),
}
"""By the start of a part's name."""


def _part(row: dict[str, str]) -> Chip:
    family = next(family for prefix, family in _FAMILIES.items() if row["name"].startswith(prefix))
    memories = {name: int(row[f"{name.lower()}_bytes"]) for name in ("UB", "L1", "L0A", "L0B", "L0C")}
    return Chip(
        name=row["name"],
        part=row["name"],
        arch=family.arch,
        cube_cores=int(row["cube_cores"]),
        vector_cores=int(row["vector_cores"]),
        clock_hz=int(row["clock_mhz"]) * 1e6,
        counter_hz=family.counter_hz,
        gm_bytes=int(row["gm_bytes"]),
        gm_bytes_per_s=family.gm_bytes_per_s,
        l2_bytes_per_s=family.l2_bytes_per_s,
        l2_bytes=int(row["l2_bytes"]),
        memory_bytes=memories | family.small_memories,
    )


def _read_parts() -> dict[str, Chip]:
    lines = Path(__file__).with_name("parts.tsv").read_text(encoding="utf-8").splitlines()
    rows = csv.DictReader((line for line in lines if not line.startswith("#")), delimiter="\t")
    return {row["name"]: _part(row) for row in rows}


_PARTS = _read_parts()

# The first chip of each family is the one that messages name.
CHIPS: dict[str, Chip] = {
    "Ascend910B1": _PARTS["Ascend910B1"],
    "Ascend950PR": replace(_PARTS["Ascend950PR_9589"], name="Ascend950PR"),
    "Ascend310P": replace(_PARTS["Ascend310P3"], name="Ascend310P"),
    **_PARTS,
    # Jumar runs no kernel on these two, and has no figures for them.
    "Ascend310B": replace(_PARTS["Ascend910B1"], name="Ascend310B", arch=Arch.EDGE),
    "Ascend910A": replace(_PARTS["Ascend910B1"], name="Ascend910A", arch=Arch.TRAINING),
}


def chip_named(name: str) -> Chip:
    for spelling in (name, name.replace("B4_1", "B4-1")):
        if spelling in CHIPS:
            return CHIPS[spelling]
    raise ValueError(
        f"unknown chip {name!r}; {_suggestion(name)}the chips are Ascend910B1 to B4, Ascend910_93xx, Ascend950PR, "
        "Ascend950PR_95xx, Ascend950DT_95xx and Ascend310P (docs/chips.md lists them)"
    )


def _suggestion(name: str) -> str:
    import difflib

    by_key = {_key(known): known for known in CHIPS}
    longer = [key for key in by_key if key.startswith(_key(name))] if _key(name) else []
    close = [_key(name)] if _key(name) in by_key else longer[:3] or difflib.get_close_matches(_key(name), by_key, 3)
    return f"did you mean {' or '.join(by_key[key] for key in close)}? If not, " if close else ""


def _key(name: str) -> str:
    return name.lower().removeprefix("ascend").strip(" _-")
