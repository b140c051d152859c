"""What the host's tilings and the kernel's library must agree on."""

SCALE_BYTES = 8
"""Of the quantisation word for one column of C."""
SCALE_PAIR_SPAN = 64
"""Block scales move in pairs, and a pair serves this many values along K."""


def layout_fields(matrix: str) -> list[str]:
    """The fields of a tiling that hold the five axes of a batched "a", "b" or "c"."""
    axes = ("b", "s1", "n", "g", "s2") if matrix == "c" else ("b", "s", "n", "g", "d")
    return [f"{matrix}_layout_info_{axis}" for axis in axes]
