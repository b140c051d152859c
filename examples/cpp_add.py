"""Launches the Ascend C kernel in cpp/add.cpp from Python."""

from pathlib import Path

import numpy as np

import jumar

BLOCKS, TILE = 32, 4096


def main() -> None:
    add = jumar.load(Path(__file__).parent / "cpp" / "add.cpp")[f"add<float, {TILE}>"]
    x, y = np.random.default_rng(0).standard_normal((2, BLOCKS * 8 * TILE), np.float32)
    z = np.empty_like(x)
    add[BLOCKS](x, y, z, x.size // BLOCKS)
    np.testing.assert_array_equal(z, x + y)
    print(f"cpp_add: {z.size:,} elements from an Ascend C kernel equal NumPy's")


if __name__ == "__main__":
    main()
