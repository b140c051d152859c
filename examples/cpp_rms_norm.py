"""Launches the SIMD kernel in cpp/rms_norm.cpp on an Ascend 950."""

from pathlib import Path

import numpy as np

import jumar

SOURCE = Path(__file__).parent / "cpp" / "rms_norm.cpp"
BLOCKS, ROWS, WIDTH, EPSILON = 8, 256, 1000, 1e-6


def main() -> None:
    rms_norm = jumar.load(SOURCE, chip="Ascend950PR_9599").rms_norm
    rng = np.random.default_rng(0)
    x, gamma = rng.standard_normal((ROWS, WIDTH), np.float32), rng.standard_normal(WIDTH, np.float32)
    y = np.empty_like(x)
    rms_norm[BLOCKS](x, gamma, y, ROWS, WIDTH, EPSILON)
    np.testing.assert_allclose(y, x / np.sqrt((x * x).mean(axis=1, keepdims=True) + EPSILON) * gamma, rtol=1e-5)
    print(f"cpp_rms_norm: {ROWS} rows of {WIDTH} from the 950's registers match NumPy's")


if __name__ == "__main__":
    main()
