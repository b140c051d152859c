"""relu(x @ w.T + bias) in TileLang: a cube core multiplies, and its two vector cores each finish half of the tile.

Run it with: jumar run examples/tile_linear_relu.py
"""

import tilelang
import tilelang.ascend.language as T
import torch

TILE = 128
LANES = 64


@tilelang.jit(out_idx=-1)
def linear_relu(m: int, n: int, k: int):
    across = n // TILE

    @T.prim_func
    def linear(
        x: T.Tensor((m, k), "bfloat16"),
        w: T.Tensor((n, k), "bfloat16"),
        bias: T.Tensor((n,), "float32"),
        y: T.Tensor((m, n), "float32"),
    ):
        with T.Kernel(m // TILE * across) as tile:
            top, left = tile // across * TILE, tile % across * TILE
            x_part = T.alloc_l1((TILE, TILE), "bfloat16")
            w_part = T.alloc_l1((TILE, TILE), "bfloat16")
            product = T.alloc_l0c((TILE, TILE), "float32")
            half = T.alloc_shared((TILE // 2, TILE), "float32")
            shift = T.alloc_shared((TILE,), "float32")
            for step in T.Pipelined(k // TILE, num_stages=2):
                T.copy(x[top, step * TILE], x_part)
                T.copy(w[left, step * TILE], w_part)
                T.gemm(x_part, w_part, product, transpose_B=True, clear_accum=step == 0)
            T.dual_copy(product, half)
            T.copy(bias[left : left + TILE], shift)
            with T.SimdVF():
                everything = T.simd.pset(32)
                for row in range(TILE // 2):
                    for part in range(TILE // LANES):
                        values = T.simd.vld(half[row, part * LANES])
                        shifted = T.simd.vadd(values, T.simd.vld(shift[part * LANES]), everything)
                        T.simd.vsts(half[row, part * LANES], T.simd.vrelu(shifted, everything), everything)
            T.dual_copy(half, y[top : top + TILE, left : left + TILE])

    return linear


if __name__ == "__main__":
    x = torch.randn(256, 512, device="npu", dtype=torch.bfloat16)
    w = torch.randn(384, 512, device="npu", dtype=torch.bfloat16)
    bias = torch.randn(384, device="npu")
    y = linear_relu(256, 384, 512)(x, w, bias)
    torch.testing.assert_close(y, torch.relu(x.float() @ w.float().T + bias), atol=1e-3, rtol=1e-4)
    print(f"linear + relu of {tuple(y.shape)} matches PyTorch")
