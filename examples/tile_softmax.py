"""A row softmax in TileLang, for any number of rows. Run it with: jumar run examples/tile_softmax.py"""

import tilelang
import tilelang.ascend.language as T
import torch

CORES = 64


@tilelang.jit(out_idx=-1)
def softmax(width: int):
    rows = T.dynamic("rows")

    @T.prim_func
    def softmax_rows(x: T.Tensor((rows, width), "float32"), y: T.Tensor((rows, width), "float32")):
        with T.Kernel(CORES) as core:
            scores = T.alloc_shared((width,), "float32")
            weights = T.alloc_shared((width,), "float32")
            for turn in T.Pipelined(T.ceildiv(rows - core, CORES), num_stages=2):
                T.copy(x[turn * CORES + core, :], scores)
                with T.SimtVF(threads=128):
                    row = T.alloc_fragment((width,), "float32")
                    peak = T.alloc_fragment((1,), "float32")
                    total = T.alloc_fragment((1,), "float32")
                    T.copy(scores, row)
                    T.reduce_max(row, peak, dim=0)
                    for i in T.Parallel(width):
                        row[i] = T.exp(row[i] - peak[0])
                    T.reduce_sum(row, total, dim=0)
                    for i in T.Parallel(width):
                        weights[i] = row[i] / total[0]
                T.copy(weights, y[turn * CORES + core, :])

    return softmax_rows


if __name__ == "__main__":
    x = torch.randn(300, 1024, device="npu")
    y = softmax(1024)(x)
    torch.testing.assert_close(y, torch.softmax(x, dim=1))
    print(f"softmax of {tuple(x.shape)} matches PyTorch")
