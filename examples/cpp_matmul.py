"""Launches the Ascend C kernel in cpp/matmul.cpp from Python."""

from pathlib import Path

import numpy as np

import jumar

BLOCKS, M, N, K = 8, 512, 384, 640


def main() -> None:
    matmul = jumar.load(Path(__file__).parent / "cpp" / "matmul.cpp").matmul
    rng = np.random.default_rng(0)
    a, b = (rng.standard_normal(shape).astype(np.float16) for shape in ((M, K), (K, N)))
    c = np.empty((M, N), np.float32)
    matmul[BLOCKS](a, b, c, M, N, K)
    np.testing.assert_allclose(c, a.astype(np.float32) @ b.astype(np.float32), atol=1e-3)
    print(f"cpp_matmul: a {M} x {N} x {K} product from an Ascend C kernel matches NumPy's")


if __name__ == "__main__":
    main()
