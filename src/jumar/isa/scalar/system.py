"""What a core knows about itself and the launch, and its configuration calls."""

from __future__ import annotations

from collections.abc import Callable
from enum import IntEnum

from jumar import ir
from jumar.chips import BLOCK_BYTES, Arch, CoreKind, Pipe
from jumar.ir import Field, Memory, Ref, Value, i32, i64
from jumar.isa import control
from jumar.isa.copy import atomics, loop_mode
from jumar.isa.copy.atomics import STORE_CONFIG
from jumar.isa.cube.registers import BOUNDARY, HF32, PADDING
from jumar.isa.footprint import Access, Use
from jumar.isa.machine import Machine, Number, Register
from jumar.isa.operands import Address, Static, Struct, vendor_struct
from jumar.isa.records import A2_A3, SINCE_A2, Api, api
from jumar.isa.signatures import Out, Signature, Verbatim
from jumar.isa.vector.deq_scale import set_half_scale
from jumar.isa.vector.mask import reset_mask_state

_BYTES = ir.Pointer(ir.u8)
SYSTEM_WORKSPACE = Register("system workspace", _BYTES)
LIBRARY_AREA = Register("library area", ir.struct("LibraryArea", start=ir.i64, nbytes=ir.i64))
"""The global memory through which the vendor's library passes its messages. Uninitialised bytes may be stored there."""


def block_index(m: Machine) -> Value:
    core = m.core
    return ir.select(core.kind == CoreKind.AIC, core.block, core.block * core.vector_cores + core.sub_block)


def _sub_blocks(m: Machine) -> Value:
    return ir.select(m.core.kind == CoreKind.AIC, 1, m.core.vector_cores)


def _query(
    name: str, signature: Signature | Verbatim, result: ir.DType, answer: Callable[[Machine], Number], pure: bool = True
) -> Api:
    return Api(name, signature, {}, answer, result=result, pure=pure, inline=True)


def _narrow(name: str, cpp: str, answer: Callable[[Machine], Number], returns: ir.DType = i64) -> Api:
    """Ascend C gives these as int64, and pyasc as int32."""
    return _query(name, Signature(cpp, returns=returns), i32, answer)


GET_BLOCK_IDX = _narrow("get_block_idx", "GetBlockIdx", block_index)
GET_BLOCK_NUM = _narrow("get_block_num", "GetBlockNum", lambda m: m.core.blocks)
GET_SUB_BLOCK_IDX = _narrow("get_sub_block_idx", "GetSubBlockIdx", lambda m: m.core.sub_block)
GET_SUB_BLOCK_NUM = _narrow("get_sub_block_num", "GetSubBlockNum", _sub_blocks)
GET_TASK_RATIO = _narrow("get_task_ratio", "GetTaskRatio", _sub_blocks)
GET_DATA_BLOCK_SIZE = _narrow("get_data_block_size_in_bytes", "GetDataBlockSizeInBytes", lambda m: BLOCK_BYTES, ir.i16)
IS_AIC = _query(
    "ascend_is_aic", Verbatim("(g_coreType == AscendC::AIC)"), ir.bool_, lambda m: m.core.kind == CoreKind.AIC
)
IS_AIV = _query(
    "ascend_is_aiv", Verbatim("(g_coreType == AscendC::AIV)"), ir.bool_, lambda m: m.core.kind == CoreKind.AIV
)
GET_SYSTEM_CYCLE = _query("get_system_cycle", Signature("GetSystemCycle"), i64, lambda m: m.core.work, pure=False)
GET_PROGRAM_COUNTER = _query(
    "get_program_counter", Signature("GetProgramCounter"), i64, lambda m: m.core.site * 4, pure=False
)
GET_ARCH_VERSION = _query(
    "get_arch_version",
    Signature("GetArchVersion", parameters=(Out(),)),
    ir.u32,
    lambda m: m.chip.arch.version,
    pure=False,
)


@api("trap", Signature("Trap", parameters=()), {}, inline=True)
def TRAP(m: Machine) -> None:
    m.require(False, "invalid-argument", "the kernel called trap()")


def reset_core_state(m: Machine) -> None:
    """What `init_soc_state` resets on each chip. A new TPipe and its `reset` do the same."""
    atomics.set_mode(m, atomics.Combine.NONE)
    if m.chip.arch is Arch.INFERENCE:
        return
    reset_mask_state(m)
    m.register(PADDING).word = 0
    m.register(BOUNDARY).address = 0
    if m.chip.is_950:
        m.register(HF32).set({"enabled": False, "ties_away": False})
        m.register(STORE_CONFIG).config = (AtomicDtype.ATOMIC_S32, AtomicOp.ATOMIC_SUM)
        set_half_scale(m, ir.const(1, ir.f16))
        control.reset(m)
        for path in (loop_mode.INTO_UB, loop_mode.OUT_OF_UB):
            loop_mode.set_sizes(m, path, (1, 1))


@api("init_soc_state", Signature("InitSocState"), {})
def INIT_SOC_STATE(m: Machine) -> None:
    reset_core_state(m)


@api(
    "set_sys_workspace",
    Signature("SetSysWorkspace"),
    {"workspace": Address(ir.u8)},
    inline=True,
)
def SET_SYS_WORKSPACE(m: Machine, workspace: Value) -> None:
    m.register(SYSTEM_WORKSPACE).set(workspace)


@api("get_sys_workspace", Signature("GetSysWorkSpacePtr", namespace=""), {}, result=_BYTES, inline=True)
def GET_SYS_WORKSPACE(m: Machine) -> Value:
    return m.register(SYSTEM_WORKSPACE).get()


class AtomicDtype(IntEnum):
    ATOMIC_NONE = 0
    ATOMIC_F32 = 1
    ATOMIC_F16 = 2
    ATOMIC_S16 = 3
    ATOMIC_S32 = 4
    ATOMIC_S8 = 5
    ATOMIC_BF16 = 6


class AtomicOp(IntEnum):
    ATOMIC_SUM = 0


STORE_ATOMIC_CONFIG = atomics.STORE_ATOMIC_CONFIG


@api(
    "set_store_atomic_config",
    Signature("SetStoreAtomicConfig", ("atomic_type", "atomic_op")),
    {"atomic_type": Static(AtomicDtype), "atomic_op": Static(AtomicOp)},
    chips=SINCE_A2,
    inline=True,
)
def SET_STORE_ATOMIC_CONFIG(m: Machine, atomic_type: AtomicDtype, atomic_op: AtomicOp) -> None:
    m.register(STORE_CONFIG).set(((atomic_type, atomic_op), m.core.site))


@api(
    "get_store_atomic_config",
    Signature("GetStoreAtomicConfig", parameters=(Out("atomic_type"), Out("atomic_op"))),
    {},
    result=STORE_ATOMIC_CONFIG,
    chips=SINCE_A2,
    inline=True,
)
def GET_STORE_ATOMIC_CONFIG(m: Machine) -> Ref:
    return m.register(STORE_CONFIG).config


_WATCHED = {"scalar": (Pipe.S,), "vector": (Pipe.V,), "mte": (Pipe.MTE2, Pipe.MTE3)}
WATCH_COUNT = 4
WATCH_PARAMS = vendor_struct(
    "CheckLocalMemoryIAParam",
    Field("enable_bit", ir.u8),
    Field("start_addr", ir.u32),
    Field("end_addr", ir.u32),
    *(Field(f"is_{unit}_{verb}", ir.bool_) for unit in _WATCHED for verb in ("read", "write")),
    Field("is_enable", ir.bool_),
)
_WATCHES = Register("UB watches", ir.ArrayType(WATCH_PARAMS, WATCH_COUNT))


def _guard_watched(m: Machine, access: Access, low: Value, high: Value) -> None:
    if access.place.memory is not Memory.UB:
        return
    verbs = [verb for verb, use in (("read", Use.READ), ("write", Use.WRITE)) if access.use & use]
    with ir.loop(WATCH_COUNT) as index:
        watch, applies = m.register(_WATCHES)[index], ir.as_value(False)
        for unit, pipes in _WATCHED.items():
            for pipe in pipes:
                for verb in verbs:
                    applies |= (m.core.pipe == pipe) & watch.part(f"is_{unit}_{verb}").get()
        start, end = (watch.start_addr.to(i64) + 1) * BLOCK_BYTES, (watch.end_addr.to(i64) + 1) * BLOCK_BYTES
        message = "UB bytes {} to {} meet bytes {} to {}, which check_local_memory_ia watches"
        is_hit = watch.is_enable & applies & (low < end) & (high > start)
        m.require(~is_hit, "out-of-bounds", message, low, high, start, end)


@api(
    "check_local_memory_ia",
    Signature("CheckLocalMemoryIA"),
    {"check_params": Struct(WATCH_PARAMS)},
    chips=(*A2_A3, Arch.INFERENCE),
    guard=_guard_watched,
)
def CHECK_LOCAL_MEMORY_IA(m: Machine, check_params: Ref) -> None:
    m.in_range("enable_bit", check_params.enable_bit, 0, WATCH_COUNT - 1)
    for name in ("start_addr", "end_addr"):
        m.in_range(name, check_params.part(name).get(), 0, ir.u16.max, hint="it counts 32-byte blocks")
    m.register(_WATCHES)[check_params.enable_bit] = check_params
