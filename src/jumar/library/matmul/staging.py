"""Matrices in UB pass through the system workspace, since the cube core reaches only global memory."""

from __future__ import annotations

from jumar import ir
from jumar.chips import BLOCK_BYTES, LIBRARY_WORKSPACE_BYTES, Pipe
from jumar.ir import Memory, Ref, Value
from jumar.isa.copy.dma import copy
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine, Register
from jumar.isa.sync.flags import order
from jumar.library.matmul import mailbox
from jumar.library.matmul.job import Role, record

_ALIGNMENT = 512

_SHARE = Register("matmul workspace", record("MatmulWorkspace", "address nbytes used"))


def claim_share(m: Machine, workspace: Value) -> None:
    """Every vector core of the launch has a part of its own."""
    core, share = m.core, m.register(_SHARE)
    share.nbytes = LIBRARY_WORKSPACE_BYTES // (core.blocks * core.vector_cores) // _ALIGNMENT * _ALIGNMENT
    share.address = workspace.to(ir.i64) + (core.block * core.vector_cores + core.sub_block) * share.nbytes


def bytes_in(tensor: Place) -> Value:
    assert tensor.end is not None
    return ir.round_up(ir.maximum(tensor.end - tensor.address, 0), BLOCK_BYTES)


def reserve(m: Machine, matmul: Ref, role: Role, tensor: Place) -> Place:
    """Room for a tensor. Each role of a Matmul keeps its room from one call to the next."""
    share, stage, nbytes = m.register(_SHARE), matmul.stages[int(role)], bytes_in(tensor)
    with ir.if_(nbytes > stage.nbytes):
        stage.address, stage.nbytes = share.address + share.used, nbytes
        share.used += ir.round_up(nbytes, _ALIGNMENT)
        m.require(
            share.used <= share.nbytes,
            "capacity",
            "this core's matrices in UB need {} bytes of the workspace, and its share among {} blocks is {}",
            share.used,
            m.core.blocks,
            share.nbytes,
            hint="launch fewer blocks, or pass smaller tensors",
        )
    return Place(Memory.GM, tensor.dtype, stage.address, stage.address + nbytes)


def send(m: Machine, matmul: Ref, role: Role, tensor: Place) -> Place:
    """Copy an operand out, after the vector unit has written it and the server has done with the one before."""
    staged = reserve(m, matmul, role, tensor)
    mailbox.await_reply(m)
    order(m, Pipe.V, Pipe.MTE3)
    m.barrier(Pipe.MTE3)
    copy(m, staged, tensor, bytes_in(tensor))
    return staged


def receive(m: Machine, tensor: Place, source: Place, nbytes: Value, then_compute: bool = True) -> None:
    """Copy a result in. The vector unit waits for it unless the kernel will call `wait_get_tensor_c`."""
    copy(m, tensor, source, ir.minimum(ir.round_up(nbytes, BLOCK_BYTES), bytes_in(tensor)))
    if then_compute:
        order(m, Pipe.MTE2, Pipe.V)
