"""The `hccl` back end of torch.distributed: its operators on `npu` tensors, and the vendor's additions."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor
from torch.utils._pytree import tree_leaves, tree_map_only

import jumar
from jumar.npu import memory, modules, wrong_device
from jumar.npu.collectives import Peers, Reduction
from jumar.npu.operators import KEY

Tensors = Sequence[Tensor]
_OPERATORS: dict[str, Callable[..., Any]] = {}


def register(library: torch.library.Library) -> None:
    dist.Backend.register_backend("hccl", _create, devices=["npu", "cpu"])
    with warnings.catch_warnings():
        # PyTorch's own kernels hand the tensors to the back end as they are, and it warns when they are replaced.
        warnings.simplefilter("ignore")
        for name in _OPERATORS:
            library.impl(f"c10d::{name}", partial(_run, name), KEY)


def _create(*arguments: Any) -> Any:
    wrong_device.watch_cpu_tensors(tuple(_OPERATORS))
    return dist.ProcessGroupGloo(*arguments)


def _run(name: str, written: Any, /, *args: Any) -> Any:
    """Every operator takes what it writes (`send`: what it reads), what else it reads, the group, and its options."""
    place = next(index for index, arg in enumerate(args) if isinstance(arg, torch.ScriptObject))
    backend = wrong_device.backend_of(args[place], memory.NPU)
    tensors = tree_map_only(Tensor, memory.on_host, (written, *args[:place]))
    if backend is None:
        return _run_on_gloo(name, written, *tensors, *args[place:])
    peers = Peers(backend)
    options = tree_map_only(torch.ScriptObject, lambda op: dist.ReduceOp.RedOpType(op.op()), args[place + 1 :])
    with torch.no_grad():
        work = _OPERATORS[name](peers, *tensors, *options)
    _mark_written(name, written)
    if work is None:
        done = torch.futures.Future()
        done.set_result(tree_leaves(written))
        work = torch._C._distributed_c10d._create_work_from_future(done)
    returns_tensors = len(getattr(torch.ops.c10d, name).default._schema.returns) == 2
    return (written, work.boxed()) if returns_tensors else work.boxed()


def _run_on_gloo(name: str, written: Any, *on_host: Any) -> Any:
    """For a group that has no back end for `npu`."""
    wrong_device.warn_of_npu_tensor(name)
    result = getattr(torch.ops.c10d, name).default(*on_host)
    _mark_written(name, written)
    return result


def _mark_written(name: str, written: Any) -> None:
    if name != "send":
        tree_map_only(Tensor, memory.mark_written, written)


def _dense(tensor: Tensor) -> Tensor:
    layouts = (torch.contiguous_format, torch.channels_last, torch.channels_last_3d)
    if not any(tensor.is_contiguous(memory_format=layout) for layout in layouts):
        raise RuntimeError("HCCL takes only contiguous tensors")
    return tensor


def _single(tensors: Tensors) -> Tensor:
    (tensor,) = tensors
    return _dense(tensor)


def _shares(whole: Tensor, share: Tensor, peers: Peers) -> Tensors:
    if whole.dtype != share.dtype or whole.numel() != share.numel() * peers.size:
        raise RuntimeError(
            f"{peers.size} ranks with {share.numel()} {share.dtype} each need a tensor of "
            f"{share.numel() * peers.size} such, not {whole.numel()} {whole.dtype}"
        )
    return _dense(whole).view(peers.size, share.numel()).unbind()


def _rows(tensor: Tensor, counts: Sequence[int], peers: Peers) -> Tensors:
    if not counts and len(tensor) % peers.size:
        raise RuntimeError(f"{len(tensor)} rows do not divide equally among {peers.size} ranks")
    return tensor.split(list(counts) or [len(tensor) // peers.size] * peers.size)


def _operator(function: Callable[..., Any]) -> None:
    """The function has the name and the arguments of PyTorch's operator, with the group first."""
    _OPERATORS[function.__name__] = function


@_operator
def broadcast_(peers: Peers, tensors: Tensors, root: int, *_: Any) -> None:
    peers.broadcast(_single(tensors), root)


@_operator
def allreduce_(peers: Peers, tensors: Tensors, op: Any, *_: Any) -> None:
    peers.all_reduce(_single(tensors), Reduction(op, tensors[0].dtype))


@_operator
def allreduce_coalesced_(peers: Peers, tensors: Tensors, op: Any, *_: Any) -> None:
    for tensor in tensors:
        peers.all_reduce(_dense(tensor), Reduction(op, tensor.dtype))


@_operator
def reduce_(peers: Peers, tensors: Tensors, op: Any, root: int, *_: Any) -> None:
    peers.all_reduce(_single(tensors), Reduction(op, tensors[0].dtype), root)


@_operator
def allgather_(peers: Peers, outputs: Sequence[Tensors], inputs: Tensors, *_: Any) -> None:
    peers.all_gather(outputs[0], _single(inputs))


@_operator
def _allgather_base_(peers: Peers, output: Tensor, x: Tensor, *_: Any) -> None:
    peers.all_gather(_shares(output, x, peers), _dense(x))


@_operator
def allgather_into_tensor_coalesced_(peers: Peers, outputs: Tensors, inputs: Tensors, *_: Any) -> None:
    for output, x in zip(outputs, inputs, strict=True):
        peers.all_gather(_shares(output, x, peers), x)


@_operator
def allgather_coalesced_(peers: Peers, *_: Any) -> None:
    raise RuntimeError("HCCL has no all_gather_coalesced")


@_operator
def reduce_scatter_(peers: Peers, outputs: Tensors, inputs: Sequence[Tensors], op: Any, *_: Any) -> None:
    # For shares of several sizes, the vendor calls `reduce` once for each.
    is_uneven = len({x.shape for x in inputs[0]}) > 1
    peers.reduce_scatter(_single(outputs), inputs[0], Reduction(op, outputs[0].dtype, takes_bytes=is_uneven))


@_operator
def _reduce_scatter_base_(peers: Peers, output: Tensor, x: Tensor, op: Any, *_: Any) -> None:
    peers.reduce_scatter(output, _shares(x, output, peers), Reduction(op, x.dtype, takes_bytes=False))


@_operator
def reduce_scatter_tensor_coalesced_(peers: Peers, outputs: Tensors, inputs: Tensors, op: Any, *_: Any) -> None:
    for output, x in zip(outputs, inputs, strict=True):
        _OPERATORS["_reduce_scatter_base_"](peers, output, x, op)


@_operator
def gather_(peers: Peers, outputs: Sequence[Tensors], inputs: Tensors, root: int, *_: Any) -> None:
    peers.gather(tree_leaves(outputs), _single(inputs), root)


@_operator
def scatter_(peers: Peers, outputs: Tensors, inputs: Sequence[Tensors], root: int, *_: Any) -> None:
    peers.scatter(_single(outputs), tree_leaves(inputs), root)


@_operator
def alltoall_(peers: Peers, outputs: Tensors, inputs: Tensors, *_: Any) -> None:
    peers.all_to_all(list(map(_dense, outputs)), list(map(_dense, inputs)))


@_operator
def alltoall_base_(peers: Peers, y: Tensor, x: Tensor, y_rows: list[int], x_rows: list[int], *_: Any) -> None:
    peers.all_to_all(_rows(_dense(y), y_rows, peers), _rows(_dense(x), x_rows, peers))


@_operator
def send(peers: Peers, tensors: Tensors, peer: int, tag: int) -> Any:
    return peers.send(_single(tensors), peer)


@_operator
def recv_(peers: Peers, tensors: Tensors, peer: int, tag: int) -> Any:
    return peers.receive(_single(tensors), peer)


@_operator
def recv_any_source_(peers: Peers, *_: Any) -> None:
    raise RuntimeError("HCCL cannot receive from any rank: give `src`")


@_operator
def barrier(peers: Peers, *_: Any) -> None:
    peers.gloo.barrier().wait()


def is_hccl_available() -> bool:
    return True


def get_hccl_comm_name(backend: Any, rankid: int, init_comm: bool = True) -> str:
    """A method of a group's back end. A kernel takes the name as one of its `hccl_groups`."""
    for group, ranks in dist.distributed_c10d._world.pg_group_ranks.items():
        if any(device.type == "npu" for device in group._device_types) and group._get_backend(memory.NPU) is backend:
            return "world" if group is dist.group.WORLD else jumar.new_group(f"group_{group.group_name}", ranks)
    raise RuntimeError("get_hccl_comm_name needs a live group whose back end is hccl")


@dataclass
class Options:
    """`ProcessGroupHCCL.Options`, which tune a real communicator."""

    is_high_priority_stream: bool = False
    hccl_config: dict[str, Any] = field(default_factory=dict)
    global_ranks_in_group: list[int] = field(default_factory=list)
    group_id: str = ""


def _split(whole: Tensor, sizes: Sequence[int] | None, group: Any) -> list[Tensor]:
    return list(whole.split(list(sizes)) if sizes else whole.tensor_split(dist.get_world_size(group)))


def reduce_scatter_tensor_uneven(
    output: Tensor,
    input: Tensor,
    input_split_sizes: Sequence[int] | None = None,
    op: Any = dist.ReduceOp.SUM,
    group: Any = None,
    async_op: bool = False,
) -> Any:
    return dist.reduce_scatter(output, _split(input, input_split_sizes, group), op, group, async_op)


def all_gather_into_tensor_uneven(
    output: Tensor,
    input: Tensor,
    output_split_sizes: Sequence[int] | None = None,
    group: Any = None,
    async_op: bool = False,
) -> Any:
    return dist.all_gather(_split(output, output_split_sizes, group), input, group, async_op)


module = modules.make(
    "torch_npu.distributed",
    is_available=dist.is_available,
    is_hccl_available=is_hccl_available,
    reduce_scatter_tensor_uneven=reduce_scatter_tensor_uneven,
    all_gather_into_tensor_uneven=all_gather_into_tensor_uneven,
    reinit_process_group=modules.refused("torch_npu.distributed.reinit_process_group", "it repairs real links"),
)
