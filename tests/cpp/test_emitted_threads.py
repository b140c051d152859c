"""TileLang's threads give the same bits when they go through the Ascend C that is emitted for them."""

import tilelang
import tilelang.ascend.language as T
import torch

import jumar

jumar.activate()

ROWS, WIDTH, THREADS = 4, 256, 128


def kernel():
    @T.prim_func
    def threads(
        x: T.Tensor((ROWS, WIDTH), "bfloat16"), y: T.Tensor((ROWS, WIDTH), "bfloat16"), counts: T.Tensor((4,), "int32")
    ):
        with T.Kernel(ROWS) as row:
            line = T.alloc_shared((WIDTH,), "bfloat16")
            T.copy(x[row, :], line)
            with T.SimtVF(threads=THREADS):
                own = T.alloc_fragment((WIDTH,), "float32")
                total = T.alloc_fragment((1,), "float32")
                for i in T.Parallel(WIDTH):
                    own[i] = T.exp(T.cast(line[i], "float32"))
                T.reduce_sum(own, total, dim=0)
                for i in T.Parallel(WIDTH):
                    line[i] = T.cast(T.sqrt(own[i] / total[0]), "bfloat16") * T.bfloat16(3)
            T.copy(line, y[row, :])
            with T.SimtVF(threads=40):
                me = T.get_thread_binding()
                if x[row, me] > 0:
                    T.atomic_add(counts[me % 4], 1)

    return threads


def run(function, x):
    y, counts = torch.zeros_like(x).npu(), torch.zeros(4, dtype=torch.int32).npu()
    tilelang.compile(function, target="ascend")(x.npu(), y, counts)
    return y.cpu(), counts.cpu()


def test_the_emitted_source_gives_tilelangs_bits(request):
    x = torch.randn(ROWS, WIDTH, generator=torch.Generator().manual_seed(0)).bfloat16()
    expected, _ = run(kernel(), x)
    torch.testing.assert_close(expected.float(), 3 * x.float().softmax(1).sqrt(), rtol=1e-2, atol=0)
    sources = request.getfixturevalue("sources")
    y, counts = run(kernel().with_attr("global_symbol", "emitted"), x)
    assert torch.equal(y, expected)
    assert counts.tolist() == (x[:, :40] > 0).reshape(-1, 4).sum(0).tolist()
    assert sources[0].count("__simt_vf__") == 2
