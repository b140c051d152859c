"""The vendor's enumerations for HCCL, and the layout of a context and of the tilings."""

from __future__ import annotations

from enum import IntEnum

from jumar import ir
from jumar.ir import ArrayType, u8, u16, u32, u64

HCCL_SUCCESS = 0
HCCL_FAILED = -1
CONTEXT_SLOTS = 2
MAX_PREPARES = 63
NAME_BYTES = 128
MAX_CC_TILINGS = 8
INIT_TILING_VERSION = 100
CC_TILING_VERSION = 1


class HcclDataType(IntEnum):
    """The element type of a collective's buffers."""

    INT8 = 0
    INT16 = 1
    INT32 = 2
    FP16 = 3
    FP32 = 4
    INT64 = 5
    UINT64 = 6
    UINT8 = 7
    UINT16 = 8
    UINT32 = 9
    FP64 = 10
    BFP16 = 11
    INT128 = 12
    HIF8 = 14
    FP8E4M3 = 15
    FP8E5M2 = 16
    FP8E8M0 = 17

    @property
    def cpp(self) -> str:
        return f"AscendC::HcclDataType::HCCL_DATA_TYPE_{self.name}"

    @property
    def cpp_type(self) -> str:
        return "AscendC::HcclDataType"


class HcclReduceOp(IntEnum):
    """How a reduction combines the ranks' elements."""

    SUM = 0
    PROD = 1
    MAX = 2
    MIN = 3

    @property
    def cpp(self) -> str:
        return f"AscendC::HcclReduceOp::HCCL_REDUCE_{self.name}"

    @property
    def cpp_type(self) -> str:
        return "AscendC::HcclReduceOp"


class HcclCMDType(IntEnum):
    """The operation that a tiling block is for."""

    BROADCAST = 1
    ALLREDUCE = 2
    REDUCE = 3
    SEND = 4
    RECEIVE = 5
    ALLGATHER = 6
    REDUCE_SCATTER = 7
    ALLTOALLV = 8
    ALLTOALLVC = 9
    ALLTOALL = 10
    GATHER = 11
    SCATTER = 12
    BATCH_SEND_RECV = 13
    BATCH_PUT = 14
    BATCH_GET = 15
    ALLGATHER_V = 16
    REDUCE_SCATTER_V = 17
    BATCH_WRITE = 18
    HALF_ALLTOALLV = 20
    # The same, spelt as the calls are.
    ALL_REDUCE = ALLREDUCE
    ALL_GATHER = ALLGATHER
    ALL_TO_ALL = ALLTOALL
    ALL_TO_ALL_V = ALLTOALLV


class HcclServerType(IntEnum):
    """The processor that runs the collectives: the AI CPU on A2 and A3, and the CCU on the 950."""

    AICPU = 0
    CCU = 5

    @property
    def cpp(self) -> str:
        return f"AscendC::HcclServerType::HCCL_SERVER_TYPE_{self.name}"

    @property
    def cpp_type(self) -> str:
        return "AscendC::HcclServerType"


class CoreType(IntEnum):
    """The kind of core that talks to the server. With DEFAULT, the kernel must call from one kind only."""

    DEFAULT = 0
    ON_AIV = 1
    ON_AIC = 2


class ScopeType(IntEnum):
    """The queues that a `QueueBarrier` waits for."""

    ALL = 0
    QUEUE = 1
    BLOCK = 2


CONTEXT_HEAD = ir.struct("Context", workspace=u64, workspace_size=u64, rank_id=u32, rank_num=u32, window_size=u64)
"""The start of HcclCombineOpParam. The addresses of the input windows follow, and then those of the output windows."""
CONTEXT_WINDOWS, CONTEXT_WINDOWS_950 = 32, 64
CONTEXT_BYTES = 8888
MESSAGE_AREA_BYTES = 16 << 20
CONTROL_OFFSET = 1_601_536
CONTROL = ir.struct("Control", restart=u8, restarting=u8, restart_count=u8, reset_sequence=u8)
AFTER_RESET = {"restart": 0, "restarting": 1, "reset_sequence": 1}

INIT_TILING = ir.struct(
    "Mc2InitTiling",
    version=u32, count=u32, offsets=ArrayType(u32, MAX_CC_TILINGS), debug_mode=u8, prepare_position=u8,
    queue_num=u16, comm_block_num=u16, dev_type=u8, reserved=ArrayType(u8, 17),
)  # fmt: skip
CC_TILING = ir.struct(
    "Mc2CcTiling",
    skip_local_rank_copy=u8, skip_buffer_window_copy=u8, step_size=u8, version=u8, reserved=ArrayType(u8, 9),
    comm_engine=u8, src_data_type=u8, dst_data_type=u8,
    group_name=ArrayType(u8, NAME_BYTES), alg_config=ArrayType(u8, NAME_BYTES),
    op_type=u32, reduce_type=u32, padding=ArrayType(u8, 232),
)  # fmt: skip
