"""The script that test_torchrun.py starts in 4 processes. Each rank writes what every scenario gave to a file."""

import importlib.util
import json
import os
import signal
import sys
import tempfile
import time
import traceback
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import torch
import torch.distributed as dist

import jumar
from asc.lib import host
from examples import cpp_reduce_scatter, hccl_two_groups
from jumar import settings
from jumar.hccl import inject_restart
from tests.hccl import kernels
from tests.hccl.kernels import Call, Case, Op, Type, assert_same_bits

RANK, RANKS = int(os.environ["RANK"]), 4
TIMEOUT = timedelta(seconds=200)


def random_collectives():
    def run(rank):
        cases = [kernels.random_case(seed, RANKS) for seed in range(24)]
        for case in (*cases, Case(count=1), Case(count=150_001)):
            assert_same_bits(case.run(rank), case.expected(rank))
        for seed in range(4):
            case = kernels.random_uneven(seed, RANKS)
            assert_same_bits(case.run(rank, step_size=seed % 2), case.expected(rank))
        for case in (Case(), Case(Call.ALLTOALL)):
            both = case.input(rank)
            assert_same_bits(case.run(rank, both, both), case.expected(rank))
        return rank

    return jumar.spawn(run)


def same_as_torch_distributed():
    """On npu tensors, with no spawn around the launches."""
    calls = {
        Call.ALLREDUCE: lambda y, x: dist.all_reduce(y.copy_(x), dist.ReduceOp.MAX),
        Call.ALLGATHER: dist.all_gather_into_tensor,
        Call.REDUCE_SCATTER: lambda y, x: dist.reduce_scatter_tensor(y, x, dist.ReduceOp.MAX),
        Call.ALLTOALL: dist.all_to_all_single,
    }
    for call, theirs in calls.items():
        case = Case(call, count=37, op=Op.MAX)
        y = torch.empty(case.lengths[1], device="npu")
        theirs(y, torch.from_numpy(case.input(RANK)).npu())
        assert_same_bits(case.run(RANK), y.cpu().numpy())
    case = replace(kernels.random_uneven(1, RANKS), data_type=Type.FP32, repeat=1, gap=0)
    x, y = (torch.from_numpy(data[:-1]).npu() for data in (case.input(RANK), case.blank(RANK)))
    dist.all_to_all_single(y, x, case.counts[:, RANK].tolist(), case.counts[RANK].tolist())
    assert_same_bits(case.run(RANK)[:-1], y.cpu().numpy())
    return dist.get_backend()


def data_parallel_training():
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(2, 1).npu())
    model(torch.full((1, 2), float(RANK), device="npu")).sum().backward()
    dist.barrier()
    return model.module.weight.grad.cpu().tolist()


def two_groups():
    return hccl_two_groups.main()


def from_cpp():
    """In a spawn, and then on npu tensors with none."""
    if not importlib.util.find_spec("ziglang"):
        return None
    example = cpp_reduce_scatter
    example.main()
    config = host.Mc2CcTilingConfig("world", host.HcclCMDType.REDUCE_SCATTER, "ReduceScatter=level0:doublering")
    tiling, x = example.Tiling(), torch.from_numpy(example.input_of(RANK)).npu()
    config.get_tiling(tiling.init)
    config.get_tiling(tiling.sum)
    ours, theirs = torch.empty(2, len(x) // RANKS, device="npu")
    module = jumar.load(Path(example.__file__).parent / "cpp" / "reduce_scatter.cpp")
    module.reduce_scatter[2](x, ours, example.TILE, example.TILES, tiling, hccl_groups=["world"])
    dist.reduce_scatter_tensor(theirs, x)
    return torch.equal(ours, theirs)


def windows():
    return jumar.spawn(kernels.run_pass_round, RANKS)


def windows_apart():
    with tempfile.TemporaryDirectory() as own:
        tempfile.tempdir = own
        try:
            return windows()
        finally:
            tempfile.tempdir = None


def restart():
    def run(rank):
        if rank == 1:
            inject_restart(after=1)
        case = Case(repeat=3)
        assert_same_bits(case.run(rank), case.expected(rank))
        return rank

    return jumar.spawn(run)


def disagreement():
    jumar.spawn(lambda rank: Case(count=8 if rank == 2 else 16).run(rank))


def deadlock():
    jumar.spawn(lambda rank: rank == 1 or Case().run(rank))


def exception():
    jumar.spawn(lambda rank: {}["lost"] if rank == 3 else Case().run(rank))


def silence():
    jumar.spawn(lambda rank: time.sleep(2) if rank == 2 else Case().run(rank), timeout=1)


def silence_outside_spawn():
    dist.group.WORLD._get_backend(torch.device("npu")).options._timeout = timedelta(seconds=0.5)
    try:
        time.sleep(1.5 * (RANK == 0))
        Case().run(RANK)
    finally:
        dist.group.WORLD._get_backend(torch.device("npu")).options._timeout = TIMEOUT


def wrong_size():
    jumar.spawn(print, ranks=2)


def killed():
    """torchrun would end the survivors before they have written their files."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    dist.barrier()
    jumar.spawn(lambda rank: os.kill(os.getpid(), signal.SIGKILL) if rank == 1 else Case().run(rank))


def main(folder):
    jumar.activate()
    settings.choices.script_chip = kernels.A3
    dist.init_process_group("hccl", timeout=TIMEOUT)
    outcomes = {}
    for scenario in (
        *(random_collectives, same_as_torch_distributed, data_parallel_training, two_groups, windows, windows_apart),
        *(from_cpp, restart, disagreement, deadlock, exception, silence, silence_outside_spawn, wrong_size, killed),
    ):
        try:
            outcomes[scenario.__name__] = scenario()
        except Exception as error:
            outcomes[scenario.__name__] = "".join(traceback.format_exception_only(error))
        (folder / f"{RANK}.json").write_text(json.dumps(outcomes))
        if scenario is not killed:
            dist.barrier()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
