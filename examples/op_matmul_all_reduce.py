"""Calls the project in cpp/matmul_all_reduce on 4 ranks. Run it with python, or torchrun --nproc-per-node 4."""

from pathlib import Path

import numpy as np

import jumar

RANKS, M, N, K = 4, 384, 128, 64


def operands_of(rank):
    rng = np.random.default_rng(rank)
    return [rng.standard_normal(shape).astype(np.float16) for shape in ((M, K), (K, N))]


def main() -> None:
    matmul_all_reduce = jumar.load_op(Path(__file__).parent / "cpp" / "matmul_all_reduce")
    results = jumar.spawn(lambda rank: matmul_all_reduce(*operands_of(rank), group="world"), ranks=RANKS)
    expected = sum(x.astype(np.float32) @ w.astype(np.float32) for x, w in map(operands_of, range(RANKS)))
    for y in results:
        np.testing.assert_allclose(y, expected, atol=1e-3)
    print(f"op_matmul_all_reduce: {RANKS} ranks hold the sum of their products")


if __name__ == "__main__":
    main()
