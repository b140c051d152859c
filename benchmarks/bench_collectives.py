"""AllReduce from a kernel against Gloo's own, on both transports, and the cost of 64 ranks.

Each measurement runs in processes of its own, which this module starts with a part's name.
"""

from __future__ import annotations

import json
import os
import resource
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

import asc
import jumar
from asc.language.core.struct import Struct, StructField
from asc.lib import host
from benchmarks.harness import MAXRSS_BYTES, Result, cost, speed

RANKS, MANY_RANKS, ROUNDS = 4, 64, 9
MB = 1 << 20


class Tiling(Struct):
    init = StructField(asc.adv.Mc2InitTiling)
    cc = StructField(asc.adv.Mc2CcTiling)


@asc.jit(hccl_groups=("group",))
def all_reduce(x: asc.GlobalAddress, count: int, tiling: Tiling, group: asc.ConstExpr[str]):
    hccl = asc.adv.Hccl()
    hccl.init_v2(asc.get_hccl_context(0), tiling)
    hccl.set_cc_tiling_v2(Tiling.offset_of("cc"))
    hccl.wait(hccl.all_reduce(x, x, count, asc.adv.HcclDataType.FP32, asc.adv.HcclReduceOp.SUM, commit=True))
    asc.sync_all()
    hccl.finalize()


def launcher(x: np.ndarray, blocks: int = 2) -> Callable[[], None]:
    config, tiling = host.Mc2CcTilingConfig("world", host.HcclCMDType.ALLREDUCE, ""), Tiling()
    config.get_tiling(tiling.init)
    config.get_tiling(tiling.cc)
    return partial(all_reduce[blocks], x, x.size, tiling, "world")


def timed(function: Callable[[], object], barrier: Callable[[], object]) -> tuple[float, float]:
    barrier()
    start = time.monotonic()
    function()
    return start, time.monotonic()


def best(spans: list[list[tuple[float, float]]]) -> float:
    """The quickest round, each from its first rank's start to its last rank's end."""
    rounds = np.array(spans)
    return float((rounds[:, :, 1].max(0) - rounds[:, :, 0].min(0)).min())


def in_threads(ranks: int, nbytes: int, rounds: int, blocks: int = 2) -> float:
    barrier = threading.Barrier(ranks)

    def rank_main(rank: int) -> list[tuple[float, float]]:
        launch = launcher(np.full(nbytes // 4, 1e-30, np.float32), blocks)
        return [timed(launch, barrier.wait) for _ in range(rounds)]

    return best(jumar.spawn(rank_main, ranks))


def under_torchrun() -> dict[str, float] | None:
    import torch
    import torch.distributed as dist

    dist.init_process_group("gloo")
    x = np.full(16 * MB // 4, 1e-30, np.float32)
    ours, gloo = launcher(x), partial(dist.all_reduce, torch.from_numpy(x))
    spans = jumar.spawn(lambda rank: [[timed(each, dist.barrier) for each in (ours, gloo)] for _ in range(ROUNDS)])
    times = {name: best(np.array(spans)[:, :, index].tolist()) for index, name in enumerate(("ours", "gloo"))}
    is_first = dist.get_rank() == 0
    dist.destroy_process_group()
    return times if is_first else None


def many_ranks() -> dict[str, float]:
    in_threads(MANY_RANKS, MB, 2, blocks=48)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * MAXRSS_BYTES
    small, large = (in_threads(MANY_RANKS, size * MB, 4, blocks=1) for size in (4, 16))
    return {"beyond_arguments": peak - MANY_RANKS * MB, "small": small, "large": large}


def _measure(part: str, *launcher_options: str) -> dict[str, float]:
    loopback = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo", "OMP_NUM_THREADS": "1"}
    command = [sys.executable, *launcher_options, "-m", "benchmarks.bench_collectives", part]
    output = subprocess.run(command, env={**os.environ, **loopback}, stdout=subprocess.PIPE, check=True, timeout=600)
    return json.loads(output.stdout.splitlines()[-1])


def run() -> Iterator[Result]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        options = f"--nproc-per-node={RANKS}", "--master-addr=127.0.0.1", f"--master-port={probe.getsockname()[1]}"
    processes = _measure("under_torchrun", "-m", "torch.distributed.run", *options)
    yield speed(
        "AllReduce, 4 x 16 MB in one process, against Gloo", in_threads(RANKS, 16 * MB, ROUNDS), processes["gloo"], 1
    )
    yield speed("AllReduce, 4 x 16 MB through torchrun, against Gloo", processes["ours"], processes["gloo"], 0.5)
    many = _measure("many_ranks")
    yield cost("AllReduce on 64 ranks, 16 MB each against 4 MB", many["large"], many["small"], at_most=4.5)
    memory = many["beyond_arguments"]
    yield Result(
        "Memory of 64 ranks of 48 cores, against 2 GB", memory / (2048 * MB), f"{memory / MB:.0f} MB", at_most=1
    )


if __name__ == "__main__":
    if figures := {"under_torchrun": under_torchrun, "many_ranks": many_ranks}[sys.argv[1]]():
        print(json.dumps(figures))
