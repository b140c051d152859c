"""Calls the operator project in cpp/scaled_add, whose tiling function picks one of two keys."""

from pathlib import Path

import numpy as np

import jumar


def main() -> None:
    scaled_add = jumar.load_op(Path(__file__).parent / "cpp" / "scaled_add")
    x, y = np.random.default_rng(0).standard_normal((2, 300, 1001), np.float32)
    np.testing.assert_array_equal(scaled_add(x, y), x + y)
    np.testing.assert_array_equal(scaled_add(x, y, alpha=2.5), x + 2.5 * y)
    print(f"op_scaled_add: both keys of {scaled_add.name} match NumPy")


if __name__ == "__main__":
    main()
