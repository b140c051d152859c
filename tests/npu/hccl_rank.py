"""One of the three processes of test_device_hccl.py. It prints the name of each scenario that held."""

import sys
import warnings
from datetime import timedelta
from functools import reduce

import pytest
import torch
import torch.distributed as dist
import torch_npu
from torch.distributed import ReduceOp

from jumar import settings

RANKS = 3
MOVED = [torch.bool, torch.int16, torch.uint32, torch.bfloat16, torch.float64, torch.float8_e4m3fn]
FOLDS = {ReduceOp.SUM: torch.add, ReduceOp.PRODUCT: torch.mul, ReduceOp.MAX: torch.max, ReduceOp.MIN: torch.min}


def data(rank, dtype=torch.float32, count=6):
    return ((torch.arange(count) + rank) % 5).to(dtype)


def blank(dtype, count=6):
    return torch.empty(count, dtype=dtype, device="npu")


def same(actual, expected):
    assert actual.is_npu
    assert actual.cpu().view(torch.uint8).tolist() == expected.view(torch.uint8).tolist()


def moves(rank):
    for dtype in MOVED:
        everyones = [data(peer, dtype) for peer in range(RANKS)]
        x = everyones[rank].npu()
        dist.broadcast(y := x.clone(), 1)
        same(y, everyones[1])
        dist.all_gather_into_tensor(y := blank(dtype, 18), x)
        same(y, torch.cat(everyones))
        dist.all_to_all_single(y := blank(dtype), x)
        same(y, torch.cat([part.chunk(RANKS)[rank] for part in everyones]))
        dist.scatter(y, [part.npu() for part in everyones] if rank == 2 else None, 2)
        same(y, everyones[rank])
        dist.gather(x, parts := [blank(dtype) for _ in everyones] if rank == 0 else None, 0)
        for part, expected in zip(parts or (), everyones, strict=False):
            same(part, expected)
        ring = [dist.P2POp(dist.isend, x, (rank + 1) % RANKS), dist.P2POp(dist.irecv, y, (rank - 1) % RANKS)]
        for work in dist.batch_isend_irecv(ring):
            work.wait()
        same(y, everyones[rank - 1])
    dist.all_gather_object(objects := [None] * RANKS, "x" * rank)
    assert objects == ["", "x", "xx"]


def reductions(rank):
    for dtype in (torch.int8, torch.int16, torch.int64, torch.float16, torch.bfloat16, torch.float64):
        for op, fold in FOLDS.items():
            x, expected = data(rank, dtype).npu(), reduce(fold, [data(peer, dtype) for peer in range(RANKS)])
            dist.reduce_scatter_tensor(y := blank(dtype, 2), x, op)
            same(y, expected.chunk(RANKS)[rank])
            dist.reduce(y := x.clone(), 1, op)
            same(y, expected if rank == 1 else x.cpu())
            same(dist.all_reduce(x, op, async_op=True).get_future().wait()[0], expected)
    for value, dtype, op, expected in (
        (rank, torch.float32, ReduceOp.AVG, 1),
        (-2 * (rank > 0), torch.int32, ReduceOp.AVG, -1),
        (rank > 0, torch.bool, ReduceOp.SUM, True),
        (rank << 62, torch.uint64, ReduceOp.MAX, 1 << 63),
        (rank << 62, torch.uint64, ReduceOp.AVG, 1 << 62),
    ):
        dist.all_reduce(x := torch.tensor(value, dtype=dtype).npu(), op)
        assert x.item() == expected


def uneven(rank):
    sizes, whole = [1, 0, 5], data(0)
    torch_npu.distributed.all_gather_into_tensor_uneven(y := blank(whole.dtype), whole.split(sizes)[rank].npu(), sizes)
    same(y, whole)
    torch_npu.distributed.reduce_scatter_tensor_uneven(y := blank(whole.dtype, sizes[rank]), whole.npu(), sizes)
    same(y, whole.split(sizes)[rank] * RANKS)


def refusals(rank):
    x = data(rank).npu()
    for message, call in {
        "no ReduceOp.BOR": lambda: dist.all_reduce(x.int(), ReduceOp.BOR),
        "cannot reduce torch.float8_e5m2": lambda: dist.all_reduce(x.to(torch.float8_e5m2)),
        "cannot reduce torch.uint8": lambda: dist.reduce_scatter_tensor(x[:2].byte(), x.byte()),
        "no PREMUL_SUM": lambda: dist.all_reduce(x, dist._make_nccl_premul_sum(0.5)),
        "contiguous": lambda: dist.all_reduce(x[::2]),
        "give `src`": lambda: dist.recv(x),
        "rank 0 of the group sends 24 bytes to rank 2, which expects 16": lambda: dist.broadcast(
            x[: 6 - rank // 2 * 2], 0
        ),
    }.items():
        with pytest.raises(RuntimeError, match=message):
            call()
    settings.choices.script_chip = "Ascend910B1"
    with pytest.raises(RuntimeError, match=r"Ascend910B1 cannot reduce torch\.float64"):
        dist.all_reduce(x.double())


def queries(rank):
    assert dist.is_hccl_available()
    options = torch_npu._C._distributed_c10d.ProcessGroupHCCL.Options()
    options.hccl_config = {"hccl_buffer_size": 200}
    pair = dist.new_group([0, 2], pg_options=options)
    assert dist.group.WORLD._get_backend(torch.device("npu")).get_hccl_comm_name(rank) == "world"
    if rank != 1:
        name = pair._get_backend(torch.device("npu")).get_hccl_comm_name(rank)
        dist.all_gather_object(names := [None, None], name, pair)
        assert names[0] == names[1] != "world"


def training(rank):
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(2, 1).npu())
    model(torch.full((1, 2), float(rank), device="npu")).sum().backward()
    assert model.module.weight.grad.tolist() == [[1, 1]]


def wrong_devices(rank):
    total = sum(map(data, range(RANKS)))
    gloo, both = dist.new_group(backend="gloo"), dist.new_group(backend="cpu:gloo,npu:hccl")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        dist.all_gather_object([None] * RANKS, rank)
        for x, group in ((data(rank), gloo), (data(rank), both), (data(rank).npu(), both)):
            dist.all_reduce(x, group=group)
            dist.barrier(group)
        assert not [each for each in caught if "card" in str(each.message)]
        for device, group in (("cpu", None), ("npu", gloo)):
            caught.clear()
            dist.all_reduce(x := data(rank).to(device), group=group)
            assert x.tolist() == total.tolist()
            dist.all_gather(parts := [torch.empty_like(x) for _ in range(RANKS)], data(rank).to(device), group)
            assert [part.tolist() for part in parts] == [data(peer).tolist() for peer in range(RANKS)]
            ring = ((dist.isend, x, (rank + 1) % RANKS), (dist.irecv, y := torch.zeros_like(x), (rank - 1) % RANKS))
            for work in [move(tensor, peer, group) for move, tensor, peer in ring]:
                work.wait()
            assert y.tolist() == total.tolist()
            model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(2, 1).to(device), process_group=group)
            model(torch.full((1, 2), float(rank), device=device)).sum().backward()
            assert model.module.weight.grad.tolist() == [[1, 1]]
            assert [(each.filename, "a card refuses" in str(each.message)) for each in caught] == [(__file__, True)]


SCENARIOS = [moves, reductions, uneven, queries, training, wrong_devices, refusals]


def main(rank, store):
    settings.choices.script_chip = "Ascend950PR"
    dist.init_process_group("hccl", f"file://{store}", timedelta(seconds=120), RANKS, rank)
    for scenario in SCENARIOS:
        scenario(rank)
        dist.barrier()
        print(scenario.__name__, flush=True)
    dist.destroy_process_group()


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2])
