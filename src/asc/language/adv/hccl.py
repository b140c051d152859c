"""Collectives from inside a kernel. `docs/collectives.md` has the formulas and the protocol."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from asc.language.core.array import Array
from asc.language.core.dispatch import call
from asc.language.core.ir_value import CLASSES, GlobalAddress, Object, RuntimeInt, describe
from asc.language.core.struct import Struct
from asc.language.core.tracing import require_kernel
from jumar import ir
from jumar.isa.records import Api
from jumar.library.collectives import client
from jumar.library.collectives.context import GET_RESTART, HEADER, RESET_RESTART_FLAG, SET_RESTART
from jumar.library.collectives.vocabulary import (
    HCCL_FAILED,
    HCCL_SUCCESS,
    CoreType,
    HcclDataType,
    HcclReduceOp,
    HcclServerType,
)

__all__ = [
    "HCCL_FAILED",
    "HCCL_SUCCESS",
    "CoreType",
    "Hccl",
    "HcclDataType",
    "HcclReduceOp",
    "HcclServerConfig",
    "HcclServerType",
    "get_restart",
    "reset_restart_flag",
    "set_restart",
]

DataType = HcclDataType | RuntimeInt
ReduceOp = HcclReduceOp | RuntimeInt
Table = Array | Sequence[RuntimeInt]


@dataclass(frozen=True)
class HcclServerConfig:
    """The one core that talks to the server. The others keep the same counters, and can wait."""

    type: CoreType = CoreType.DEFAULT
    block_id: int = 0

    def __post_init__(self) -> None:
        if not isinstance(self.type, CoreType):
            raise TypeError(f"HcclServerConfig: type must be an asc.adv.CoreType, not {describe(self.type)}")
        if type(self.block_id) is not int or not 0 <= self.block_id <= ir.i32.max:
            raise TypeError(f"HcclServerConfig: block_id must be a constant from 0 up, not {describe(self.block_id)}")


def _call_library(record: Api, *args: Any) -> Any:
    require_kernel(record.name).includes.append(HEADER)
    return call(record, *args)


class Hccl(Object):
    """A client of one group. Each collective prepares a task and gives its handle; `commit=True` also releases it.

    Counts, strides and displacements are in elements. Iteration t of `repeat` starts t counts further on.
    """

    def __init__(
        self, server_type: HcclServerType = HcclServerType.AICPU, config: HcclServerConfig | None = None
    ) -> None:
        trace = require_kernel("Hccl")
        config = HcclServerConfig() if config is None else config
        if not isinstance(server_type, HcclServerType):
            raise TypeError(f"Hccl: server_type must be an asc.adv.HcclServerType, not {describe(server_type)}")
        if not isinstance(config, HcclServerConfig):
            raise TypeError(f"Hccl: config must be an asc.adv.HcclServerConfig, not {describe(config)}")
        name = f"HCCL_CONFIG_{config.type.name}_{config.block_id}"
        members = f"AscendC::CoreType::{config.type.name}, {config.block_id}"
        trace.includes.append(HEADER)
        trace.preamble.append(f"static constexpr AscendC::HcclServerConfig {name} = {{{members}}};")
        self.ref = ir.declare(client.client_type(server_type, config.type, config.block_id, name))

    def init_v2(self, context: GlobalAddress, init_tiling: Struct) -> None:
        """Bind this object to a context. `init_tiling` is the kernel's tiling, which starts with an Mc2InitTiling."""
        call(client.INIT, self, context, init_tiling)

    def set_cc_tiling_v2(self, offset: RuntimeInt) -> ir.Value:
        """Use the Mc2CcTiling at this byte offset of the tiling for the operation that it names."""
        return call(client.SET_CC_TILING, self, offset)

    def all_reduce(
        self,
        send_buf: GlobalAddress,
        recv_buf: GlobalAddress,
        count: RuntimeInt,
        data_type: DataType,
        op: ReduceOp,
        repeat: RuntimeInt = 1,
        commit: bool = False,
    ) -> ir.Value:
        """Every rank receives the reduction of all ranks' `count` elements."""
        return call(client.ALL_REDUCE, self, send_buf, recv_buf, count, data_type, op, repeat, commit)

    def all_gather(
        self,
        send_buf: GlobalAddress,
        recv_buf: GlobalAddress,
        send_count: RuntimeInt,
        data_type: DataType,
        stride_count: RuntimeInt = 0,
        repeat: RuntimeInt = 1,
        commit: bool = False,
    ) -> ir.Value:
        """Every rank receives every rank's elements, `stride_count` apart; 0 packs them."""
        return call(client.ALL_GATHER, self, send_buf, recv_buf, send_count, data_type, stride_count, repeat, commit)

    def reduce_scatter(
        self,
        send_buf: GlobalAddress,
        recv_buf: GlobalAddress,
        recv_count: RuntimeInt,
        data_type: DataType,
        op: ReduceOp,
        stride_count: RuntimeInt = 0,
        repeat: RuntimeInt = 1,
        commit: bool = False,
    ) -> ir.Value:
        """Rank r receives the reduction of every rank's block r. The blocks lie `stride_count` apart."""
        buffers = send_buf, recv_buf
        return call(client.REDUCE_SCATTER, self, *buffers, recv_count, data_type, op, stride_count, repeat, commit)

    def all_to_all(
        self,
        send_buf: GlobalAddress,
        recv_buf: GlobalAddress,
        data_count: RuntimeInt,
        data_type: DataType,
        stride_count: RuntimeInt = 0,
        repeat: RuntimeInt = 1,
        commit: bool = False,
    ) -> ir.Value:
        """Block r of rank q becomes block q of rank r. The blocks lie `stride_count` apart in both buffers."""
        return call(client.ALL_TO_ALL, self, send_buf, recv_buf, data_count, data_type, stride_count, repeat, commit)

    def all_to_all_v(
        self,
        send_buf: GlobalAddress,
        send_counts: Table,
        sdispls: Table,
        send_type: DataType,
        recv_buf: GlobalAddress,
        recv_counts: Table,
        rdispls: Table,
        recv_type: DataType,
        repeat: RuntimeInt = 1,
        commit: bool = False,
    ) -> ir.Value:
        """`all_to_all` with a count and a displacement for each rank, in lists or in arrays of uint64."""
        sent, received = (send_buf, send_counts, sdispls, send_type), (recv_buf, recv_counts, rdispls, recv_type)
        return call(client.ALL_TO_ALL_V, self, *sent, *received, repeat, commit)

    def all_to_all_v_write(
        self,
        usr_in: GlobalAddress,
        send_offsets: GlobalAddress,
        send_sizes: GlobalAddress,
        remote_win_offset: RuntimeInt,
        local_data_size: RuntimeInt,
        commit: bool = False,
    ) -> ir.Value:
        """Write a block into each rank's input window. The tables are uint64 in global memory, and count bytes."""
        tables = send_offsets, send_sizes
        return call(client.ALL_TO_ALL_V_WRITE, self, usr_in, *tables, remote_win_offset, local_data_size, commit)

    def batch_write(
        self, batch_write_info: GlobalAddress, item_num: RuntimeInt, queue_id: RuntimeInt = 0, commit: bool = False
    ) -> ir.Value:
        """One-sided copies, described in global memory. It is committed at once, whatever `commit` says."""
        return call(client.BATCH_WRITE, self, batch_write_info, item_num, queue_id, commit)

    def commit(self, handle: RuntimeInt) -> None:
        """Release one more iteration of the task."""
        call(client.COMMIT, self, handle)

    def wait(self, handle: RuntimeInt) -> ir.Value:
        """Block until one more iteration has finished. Gives HCCL_SUCCESS, or HCCL_FAILED for a failed prepare."""
        return call(client.WAIT, self, handle)

    def query(self, handle: RuntimeInt) -> ir.Value:
        """The number of finished iterations, without blocking."""
        return call(client.QUERY, self, handle)

    def iterate(
        self, handle: RuntimeInt, seq_slices: Array, seq_slice_len: RuntimeInt | None = None, sync: bool = True
    ) -> ir.Value:
        """Step through an `all_to_all_v` whose tiling has a step size; gives 0 after the last step.

        It fills `seq_slices` with the ranks whose blocks have arrived, or without `sync` those to send to next.
        """
        length = len(seq_slices) if seq_slice_len is None and isinstance(seq_slices, Array) else seq_slice_len
        return call(client.ITERATE, self, handle, seq_slices, length, sync)

    def inter_hccl_group_sync(self, src_group_id: RuntimeInt, src_handle_id: RuntimeInt) -> None:
        """Start this group's later tasks only once that task of the kernel's other group has ended."""
        call(client.INTER_GROUP_SYNC, self, src_group_id, src_handle_id)

    def queue_barrier(self, queue_id: RuntimeInt) -> None:
        """Hold this `batch_write` queue until all queues have drained."""
        call(client.QUEUE_BARRIER, self, queue_id)

    def get_queue_num(self) -> ir.Value:
        """The `batch_write` queues of each core, as the tiling set them."""
        return call(client.QUEUE_COUNT, self)

    def finalize(self, sync: bool = True) -> None:
        """Wait for the last task and stop the server. Sync every core that waits before this."""
        call(client.FINALIZE, self, sync)

    def get_rank_id(self) -> ir.Value:
        """This rank's place in the group."""
        return call(client.RANK_ID, self)

    def get_rank_dim(self) -> ir.Value:
        """The number of ranks in the group."""
        return call(client.RANK_DIM, self)

    def get_windows_in_addr(self, rank_id: RuntimeInt) -> GlobalAddress:
        """That rank's input window, which every rank of the group can read and write."""
        return call(client.WINDOW_IN, self, rank_id)

    def get_windows_out_addr(self, rank_id: RuntimeInt) -> GlobalAddress:
        """That rank's output window."""
        return call(client.WINDOW_OUT, self, rank_id)


CLASSES["Hccl"] = Hccl


def get_restart(groups: RuntimeInt) -> ir.Value:
    """The sum of the restart flags of the first one or two contexts."""
    return _call_library(GET_RESTART, groups)


def set_restart(groups: RuntimeInt) -> None:
    """On block 0, acknowledge a restart of the first one or two contexts. Despite its name, it clears the request."""
    _call_library(SET_RESTART, groups)


def reset_restart_flag(context: GlobalAddress) -> None:
    """Acknowledge a restart of one context."""
    _call_library(RESET_RESTART_FLAG, context)
