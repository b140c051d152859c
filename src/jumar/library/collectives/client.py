"""The calls of the `Hccl` object."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from typing import Any

from jumar import ir
from jumar.chips import Arch
from jumar.ir import ArrayType, Field, Ref, StructType, Value, i64
from jumar.isa.machine import Machine, Register
from jumar.isa.operands import (
    FLAG,
    INT,
    UINT8,
    UINT16,
    UINT32,
    UINT64,
    Choice,
    Operand,
    Scalar,
    Several,
    Static,
    Struct,
)
from jumar.isa.records import A2_A3, Api, NotSimulated, Refusal, api
from jumar.isa.signatures import Signature
from jumar.library.collectives.context import BYTES, CLIENT_CHIPS, GM_ADDR, read_field
from jumar.library.collectives.seam import NO_CONTEXT, NO_CONTEXT_HINT, Request, ask
from jumar.library.collectives.vocabulary import (
    HCCL_FAILED,
    INIT_TILING,
    CoreType,
    HcclCMDType,
    HcclDataType,
    HcclReduceOp,
    HcclServerType,
    ScopeType,
)

_IS_SENDER = Register("talks to an HCCL server", ir.bool_)
_A3 = (Arch.A3,)

# C++ passes bare pointers, so its front end copies what they point to. These are the sizes of the copies.
COPIED_TILING = ir.struct("CopiedTiling", head=ir.struct(INIT_TILING.name, reserved=ArrayType(ir.u8, 8192)))
MAX_COPIED_RANKS = 256
MAX_COPIED_SLICES = 64


@dataclass(frozen=True)
class ClientType(StructType):
    server: HcclServerType = HcclServerType.AICPU
    core_type: CoreType = CoreType.DEFAULT
    block_id: int = 0


@cache
def client_type(server: HcclServerType, core_type: CoreType, block_id: int, config_name: str) -> ClientType:
    fields = (Field("context", i64), Field("area", i64))
    cpp = f"AscendC::Hccl<{server.cpp}, {config_name}>"
    return ClientType("Hccl", fields, cpp, True, 8, server, core_type, block_id)


@dataclass(frozen=True)
class EnumNumber(Choice):
    """A member of an enumeration, or its number. The server checks it, so the body gets the number, with no switch."""

    def accepts(self, arg: Any) -> bool:
        return isinstance(arg, self.cls) if isinstance(arg, IntEnum) else INT.accepts(arg)

    def describe(self) -> str:
        return f"an asc.adv.{self.cls.__name__} or its number"

    def prepare(self, arg: Any, others: Mapping[str, Any]) -> Any:
        return arg if isinstance(arg, self.cls) else ir.as_value(arg)

    def is_open(self, arg: Any) -> bool:
        return False

    def for_body(self, arg: Any, m: Machine) -> Value:
        return ir.coerce(arg, i64)


@dataclass(frozen=True)
class WholeTiling(Operand):
    """The body gets the whole variable, since the blocks lie behind the Mc2InitTiling that may have been passed."""

    def accepts(self, arg: Any) -> bool:
        return isinstance(arg, Ref) and isinstance(arg.type, StructType) and not arg.type.opaque

    def describe(self) -> str:
        return "a tiling Struct"

    def problem(self, arg: Ref) -> str | None:
        first = arg.type
        while isinstance(first, StructType) and first.name != INIT_TILING.name:
            first = first.fields[0].type
        return None if isinstance(first, StructType) else "must have an Mc2InitTiling as its first field"

    def for_body(self, arg: Ref, m: Machine) -> tuple[Value, Value]:
        start = ir.address_of(arg)
        return start, ir.address_of(Ref(arg.root_type, arg.root)) + arg.root_type.size - start


@dataclass(frozen=True)
class RankTable(Several):
    """One uint64 per rank. The body gets the address and the length."""

    item: Operand = UINT64

    def problem(self, arg: Any) -> str | None:
        if isinstance(arg, Ref) and arg.type.element not in (ir.u64, i64):
            return f"is an array of {arg.type.element}, but must be of uint64"
        return None

    def for_body(self, arg: Any, m: Machine) -> tuple[Any, ...]:
        table = arg if isinstance(arg, Ref) else ir.declare(ArrayType(i64, len(arg)), arg)
        return ir.address_of(table), ir.const(table.type.length, i64)


@dataclass(frozen=True)
class SliceArray(Operand):
    def accepts(self, arg: Any) -> bool:
        return isinstance(arg, Ref) and isinstance(arg.type, ArrayType) and arg.type.element is ir.u16

    def describe(self) -> str:
        return "an asc.array of uint16"


_TYPE, _OP, _TABLE = EnumNumber(HcclDataType), EnumNumber(HcclReduceOp), RankTable()
_HANDLE = Scalar(ir.i8)


def _member(cpp: str, operands: Mapping[str, Operand]) -> Signature:
    """The constants among the operands are the template's arguments."""
    template = tuple(key for key, operand in operands.items() if type(operand) is Static)
    changed = (key for key, operand in operands.items() if isinstance(operand, SliceArray))
    tilings = tuple(key for key, operand in operands.items() if isinstance(operand, WholeTiling))
    return Signature(cpp, template, receiver="hccl", by_reference=("hccl", *changed), by_pointer=tilings)


def _method(cpp: str, name: str, operands: Mapping[str, Operand], **options: Any) -> Callable[..., Api]:
    signature = _member(cpp, operands)
    return api(
        f"Hccl.{name}", signature, {"hccl": Struct(ClientType), **operands}, **{"chips": CLIENT_CHIPS, **options}
    )


def _require_init(m: Machine, hccl: Ref) -> None:
    m.require(hccl.area != 0, "collective", "this Hccl has no context yet", hint="call init_v2 first, on this core")


def _ask(m: Machine, hccl: Ref, request: Request, *values: Value | int) -> Value:
    _require_init(m, hccl)
    return ask(m, request, hccl.area, *values)


def _leave(m: Machine) -> None:
    with ir.if_(m.register(_IS_SENDER).get()):
        ask(m, Request.LEAVE, 0)


@_method(
    "InitV2",
    "init_v2",
    {"context": GM_ADDR, "init_tiling": WholeTiling()},
    on_exit=_leave,
)
def INIT(m: Machine, hccl: Ref, context: Value, init_tiling: tuple[Value, Value]) -> None:
    type_: ClientType = hccl.type
    if type_.server is HcclServerType.CCU and not m.chip.is_950:
        raise Refusal(f"{m.chip.name} has no CCU; only the Ascend 950 has", "use HcclServerType.AICPU")
    if type_.server is HcclServerType.AICPU and m.chip.is_950:
        message = f"the vendor documents only the CCU server for {m.chip.name}"
        m.report(True, "collective", "warning", message, hint="use asc.adv.Hccl(asc.adv.HcclServerType.CCU)")
    m.require(context.to(i64) != 0, "collective", NO_CONTEXT + ": it is null", hint=NO_CONTEXT_HINT)
    area = read_field(m, context, "workspace").to(i64)
    is_sender = ask(
        m, Request.INIT, area, int(type_.server), int(type_.core_type), type_.block_id, *init_tiling, hccl.area
    )
    hccl.context, hccl.area = context.to(i64), area
    with ir.if_(is_sender != 0):
        m.register(_IS_SENDER).set(True)


@_method("SetCcTilingV2", "set_cc_tiling_v2", {"offset": UINT64}, result=ir.i32)
def SET_CC_TILING(m: Machine, hccl: Ref, offset: Value) -> Value:
    return _ask(m, hccl, Request.SET_TILING, offset).to(ir.i32)


def _prepare(
    cpp: str,
    name: str,
    call: HcclCMDType,
    operands: Mapping[str, Operand],
    chips: tuple[Arch, ...] = CLIENT_CHIPS,
    **defaults: int,
) -> Api:
    """The server gets the operands in order, a table as two values. `repeat` is 1 by default."""

    def prepare(m: Machine, hccl: Ref, commit: bool, **args: Any) -> Value:
        values = [value for key in operands for value in (args[key] if operands[key] is _TABLE else (args[key],))]
        return _ask(m, hccl, Request.PREPARE, int(call), int(commit), *values).to(ir.i8)

    own = {**operands, "commit": FLAG}
    defaults = {key: value for key, value in {"repeat": 1, "commit": False, **defaults}.items() if key in own}
    every = {"hccl": Struct(ClientType), **own}
    return Api(f"Hccl.{name}", _member(cpp, own), every, prepare, defaults, result=ir.i8, chips=chips)


_BUFFERS = {"send_buf": GM_ADDR, "recv_buf": GM_ADDR}
_STRIDED = {"stride_count": UINT64, "repeat": UINT8}

ALL_REDUCE = _prepare(
    "AllReduce", "all_reduce", HcclCMDType.ALLREDUCE,
    {**_BUFFERS, "count": UINT64, "data_type": _TYPE, "op": _OP, "repeat": UINT8},
)  # fmt: skip
ALL_GATHER = _prepare(
    "AllGather", "all_gather", HcclCMDType.ALLGATHER, {**_BUFFERS, "send_count": UINT64, "data_type": _TYPE, **_STRIDED}
)
REDUCE_SCATTER = _prepare(
    "ReduceScatter", "reduce_scatter", HcclCMDType.REDUCE_SCATTER,
    {**_BUFFERS, "recv_count": UINT64, "data_type": _TYPE, "op": _OP, **_STRIDED},
)  # fmt: skip
ALL_TO_ALL = _prepare(
    "AlltoAll",
    "all_to_all",
    HcclCMDType.ALLTOALL,
    {**_BUFFERS, "data_count": UINT64, "data_type": _TYPE, **_STRIDED},
    stride_count=0,
)
ALL_TO_ALL_V = _prepare(
    "AlltoAllV", "all_to_all_v", HcclCMDType.ALLTOALLV,
    {
        "send_buf": GM_ADDR, "send_counts": _TABLE, "sdispls": _TABLE, "send_type": _TYPE,
        "recv_buf": GM_ADDR, "recv_counts": _TABLE, "rdispls": _TABLE, "recv_type": _TYPE, "repeat": UINT8,
    },
    chips=(Arch.A3, Arch.A950),
)  # fmt: skip
ALL_TO_ALL_V_WRITE = _prepare(
    "AlltoAllvWrite", "all_to_all_v_write", HcclCMDType.HALF_ALLTOALLV,
    {
        "usr_in": GM_ADDR, "send_offsets": GM_ADDR, "send_sizes": GM_ADDR,
        "remote_win_offset": UINT64, "local_data_size": UINT64,
    },
    chips=(Arch.A950,),
)  # fmt: skip
BATCH_WRITE = _prepare(
    "BatchWrite", "batch_write", HcclCMDType.BATCH_WRITE,
    {"batch_write_info": GM_ADDR, "item_num": UINT32, "queue_id": UINT16},
    chips=A2_A3, queue_id=0,
)  # fmt: skip


@_method("Commit", "commit", {"handle": _HANDLE})
def COMMIT(m: Machine, hccl: Ref, handle: Value) -> None:
    _ask(m, hccl, Request.COMMIT, handle)


@_method("Wait", "wait", {"handle": _HANDLE}, result=ir.i32)
def WAIT(m: Machine, hccl: Ref, handle: Value) -> Value:
    return _ask(m, hccl, Request.WAIT, handle).to(ir.i32)


@_method("Query", "query", {"handle": _HANDLE}, result=ir.i32, chips=A2_A3)
def QUERY(m: Machine, hccl: Ref, handle: Value) -> Value:
    return _ask(m, hccl, Request.QUERY, handle).to(ir.i32)


@_method(
    "Iterate", "iterate", {"handle": _HANDLE, "seq_slices": SliceArray(), "seq_slice_len": UINT16, "sync": FLAG},
    result=ir.i32, chips=_A3,
)  # fmt: skip
def ITERATE(m: Machine, hccl: Ref, handle: Value, seq_slices: Ref, seq_slice_len: Value, sync: bool = True) -> Value:
    m.in_range("seq_slice_len", seq_slice_len, 1, seq_slices.type.length)
    with ir.loop(seq_slice_len) as index:
        block = _ask(m, hccl, Request.NEXT_BLOCK, handle, int(sync), index)
        with ir.if_(block == HCCL_FAILED):
            ir.return_(ir.const(0, ir.i32))
        seq_slices[index] = block
    return seq_slice_len.to(ir.i32)


@_method(
    "InterHcclGroupSync", "inter_hccl_group_sync", {"src_group_id": Scalar(ir.i8), "src_handle_id": _HANDLE}, chips=_A3
)
def INTER_GROUP_SYNC(m: Machine, hccl: Ref, src_group_id: Value, src_handle_id: Value) -> None:
    _ask(m, hccl, Request.FOLLOW, src_group_id, src_handle_id)


@_method("QueueBarrier", "queue_barrier", {"queue_id": UINT16, "scope": Static(ScopeType)}, chips=_A3)
def QUEUE_BARRIER(m: Machine, hccl: Ref, queue_id: Value, scope: ScopeType = ScopeType.ALL) -> None:
    if scope is not ScopeType.ALL:
        raise NotSimulated(f"queue_barrier is simulated for ScopeType.ALL, not for {scope.name}")
    _ask(m, hccl, Request.QUEUE_BARRIER, queue_id)


@_method("GetQueueNum", "get_queue_num", {}, result=ir.u16, chips=_A3)
def QUEUE_COUNT(m: Machine, hccl: Ref) -> Value:
    return _ask(m, hccl, Request.QUEUE_COUNT).to(ir.u16)


@_method("Finalize", "finalize", {"sync": FLAG})
def FINALIZE(m: Machine, hccl: Ref, sync: bool = True) -> None:
    _ask(m, hccl, Request.FINALIZE, int(sync))


def _context_field(cpp: str, name: str, field: str) -> Api:
    def context_field(m: Machine, hccl: Ref) -> Value:
        _require_init(m, hccl)
        return read_field(m, hccl.context, field)

    return _method(cpp, name, {}, result=ir.u32)(context_field)


def _window(cpp: str, name: str, side: int) -> Api:
    def window(m: Machine, hccl: Ref, rank_id: Value) -> Value:
        return ir.coerce(_ask(m, hccl, Request.WINDOW, side, rank_id), BYTES)

    return _method(cpp, name, {"rank_id": UINT32}, result=BYTES, chips=A2_A3)(window)


RANK_ID = _context_field("GetRankId", "get_rank_id", "rank_id")
RANK_DIM = _context_field("GetRankDim", "get_rank_dim", "rank_num")
WINDOW_IN = _window("GetWindowsInAddr", "get_windows_in_addr", 0)
WINDOW_OUT = _window("GetWindowsOutAddr", "get_windows_out_addr", 1)
