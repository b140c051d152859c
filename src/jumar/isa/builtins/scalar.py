"""The scalar unit's own accesses and indices, printing, and the checks that a front end leaves in a kernel."""

from __future__ import annotations

from typing import Any

from jumar import ir
from jumar.chips import CoreKind
from jumar.ir import Memory, Value
from jumar.isa.builtins.operands import I16, I64, ROUNDINGS, U64, Constant, built_in, pointer, short_name, unspelt
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine
from jumar.isa.operands import FLAG, Scalar, Several, Static
from jumar.isa.records import SINCE_A2, Api, Context, Trait
from jumar.isa.scalar import arithmetic, atomics, memory, printing, system

_THREAD_CACHE_BYTES = 32 << 10
_ANYWHERE, _GLOBAL, _ELEMENT = pointer(*Memory), pointer(Memory.GM), Scalar()
_QUERY: dict[str, Any] = {"pure": True, "inline": True, "runs_in": Context.ANY, "chips": SINCE_A2}


def _element_type(args: Any) -> ir.DType:
    return args["self"].dtype


BLOCK_INDEX = built_in("get_block_idx", {}, result=ir.i64, **_QUERY)(lambda m: m.core.block)
SUB_BLOCK_INDEX = built_in("get_subblockid", {}, result=ir.i64, **_QUERY)(lambda m: m.core.sub_block)
BLOCK_COUNT = built_in("get_block_num", {}, result=ir.i64, **_QUERY)(system.GET_BLOCK_NUM.body)
SUB_BLOCK_COUNT = built_in("get_subblockdim", {}, result=ir.i64, **_QUERY)(system.GET_SUB_BLOCK_NUM.body)
_READING: dict[str, Any] = {"result": ir.i64, "inline": True, "chips": SINCE_A2}
CYCLE = built_in("get_sys_cnt", {}, runs_in=Context.SCALAR | Context.SIMT, **_READING)(system.GET_SYSTEM_CYCLE.body)
PROGRAM_COUNTER = built_in("get_pc", {}, **_READING)(system.GET_PROGRAM_COUNTER.body)
PRELOAD_STATUS = built_in("get_icache_prl_st", {}, **_READING)(memory.ICACHE_PRELOAD_STATUS.body)
PRELOAD = built_in("icache_preload", {"pre_fetch_len": I64}, chips=SINCE_A2)(memory.ICACHE_PRELOAD.body)
TRAP = built_in("trap", {}, inline=True, chips=SINCE_A2)(system.TRAP.body)
RUNS_ON = unspelt(
    "runs on", {"kind": Static(CoreKind)}, "g_coreType == AscendC::{kind.name:raw}", result=ir.bool_, **_QUERY
)(lambda m, kind: m.core.kind == int(kind))


def _of_bits(name: str, record: Api, *fixed: int) -> Api:
    return built_in(name, {"bits": U64}, result=ir.i64, **_QUERY)(lambda m, bits: record.body(m, bits, *fixed))


BIT_COUNTS = [
    *(_of_bits(f"bcnt{bit}", arithmetic.COUNT_OF_VALUE, bit) for bit in (0, 1)),
    *(_of_bits(f"sff{bit}", arithmetic.FIND_FIRST, bit) for bit in (0, 1)),
    _of_bits("clz", arithmetic.COUNT_LEADING_ZERO),
    _of_bits("sflbits", arithmetic.COUNT_SIGN_BITS),
]


def _conversion(dtype: ir.DType, letter: str) -> Api:
    declare = built_in(f"conv_f322{short_name(dtype)}{letter}", {"value": Scalar(ir.f32)}, result=dtype, **_QUERY)
    return declare(lambda m, value: arithmetic.SCALAR_CAST.body(m, value, dtype, ROUNDINGS[letter]))


CONVERSIONS = [*(_conversion(ir.i32, letter) for letter in "rafc"), _conversion(ir.f16, "o")]


@unspelt("a load", {"self": _ANYWHERE}, "*{self}", result=_element_type)
def LOAD(m: Machine, self: Place) -> Value:
    """Unlike a raw `Load`, it is a call, so findings name its buffer."""
    return memory.read(m, self)


@unspelt("a store", {"self": _ANYWHERE, "value": _ELEMENT}, "*{self} = {value}")
def STORE(m: Machine, self: Place, value: Value) -> None:
    memory.write(m, self, value)


@built_in("ld_dev", {"self": _GLOBAL, "offset": I16}, result=_element_type, chips=SINCE_A2)
def LOAD_UNCACHED(m: Machine, self: Place, offset: Value) -> Value:
    return memory.read(m, self.at(offset), Trait.UNCACHED)


@built_in("st_dev", {"value": _ELEMENT, "self": _GLOBAL, "offset": I16}, chips=SINCE_A2)
def STORE_UNCACHED(m: Machine, value: Value, self: Place, offset: Value) -> None:
    memory.write(m, self.at(offset), value, Trait.UNCACHED)


@built_in(
    "dcci",
    {"self": pointer(Memory.GM, Memory.UB, dtype=ir.u8), "entire": Constant(ir.u64), "target": Constant(ir.u64)},
    defaults={"target": int(memory.DcciDst.CACHELINE_ALL)},
    chips=SINCE_A2,
    inline=True,
)
def CLEAN_AND_INVALID(m: Machine, self: Place, entire: int, target: int) -> None:
    if self.memory is Memory.GM and target != memory.DcciDst.CACHELINE_UB:
        m.issue(memory.FlushCache(None if entire else self))


def _atomic(op: str) -> Api:
    def atomic(m: Machine, self: Place, value: Value) -> Value:
        return atomics.update(m, op, self, value)

    return built_in(f"asc_atomic_{op}", {"self": _ANYWHERE, "value": _ELEMENT}, result=_element_type)(atomic)


ATOMICS = {op: _atomic(op) for op in ("add", "max", "min")}


@built_in("printf", {"desc": Static(str), "params": Several(Scalar())}, runs_in=Context.ANY)
def PRINTF(m: Machine, desc: str, params: tuple[Value, ...]) -> None:
    """If the last value is a bool, it goes with `%s` and shows as a word."""
    if params and params[-1].type is ir.bool_ and "%s" in desc:
        before, _, after = desc.rpartition("%s")
        for truth, word in ((params[-1], "true"), (~params[-1], "false")):
            with ir.if_(truth):
                printing.printf(m, before + word + after, params[:-1])
    else:
        printing.printf(m, desc, params)


@unspelt("allocation", {"memory": Static(Memory), "nbytes": U64, "has_threads": FLAG}, inline=True, runs_in=Context.ANY)
def RESERVE(m: Machine, memory: Memory, nbytes: Value, has_threads: bool) -> None:
    """The kernel's buffers must fit their memory. The cache of its threads takes a part of UB."""
    beside_cache = has_threads and memory is Memory.UB
    room = m.chip.room_for_buffers(memory.name) - _THREAD_CACHE_BYTES * beside_cache
    message = f"the kernel's buffers take {{}} bytes of {memory.name}, but {m.chip.name} has {room}"
    message += " beside the cache of its threads" * beside_cache
    m.require(nbytes <= room, "capacity", message, nbytes, hint="use smaller tiles or fewer buffer versions")
