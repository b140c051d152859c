"""TPipe and TBufPool: they hand out local memory, buffers and flag ids."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from typing import Any, ClassVar

from jumar import ir
from jumar.chips import CoreKind, Pipe
from jumar.ir import ArrayType, DType, Field, Memory, Ref, StructType, Value, i16, i32, i64, u8
from jumar.isa.footprint import Place, round_to_blocks
from jumar.isa.machine import Machine, Number, Register
from jumar.isa.operands import UINT32, Choice, Scalar, Static, Struct
from jumar.isa.records import Api, Refusal, api
from jumar.isa.scalar.system import reset_core_state
from jumar.isa.signatures import Out, Signature, Verbatim, method
from jumar.isa.sync import flags
from jumar.isa.sync.flags import FLAG_IDS, HardEvent, pair_number
from jumar.isa.tensor import static_arrays
from jumar.isa.tensor.types import MEMORY_OF, TPosition, local_tensor, memory_at, spelling_of
from jumar.isa.vector.api_scratch import API_SCRATCH_BYTES

MAX_BUFFERS = 64
MAX_POOL_BUFFERS = 16
NO_FLAG = 0
_TABLE = 255
"""The pipe's buffers come first, and the rest go round the buffer pools."""
_POOL_ROWS = _TABLE - MAX_BUFFERS
_PRESET_IDS = 3
"""A pipe on a separate cube core starts with these ids of M_MTE1 taken and set."""


class BufferState(IntEnum):
    FREE = 0
    ALLOCATED = 1
    QUEUED = 2


# A flag is kept as its number plus one. `generation` counts the frees, and `site` is where it last changed hands.
BUFFER = ir.struct(
    "Buffer", address=i32, nbytes=i32, state=i16, ready_flag=i16, free_flag=i16, generation=i16, site=i32, freed_at=i32
)
_POOL = ir.struct("Pool", top=i32, start=i32, end=i32, first=i32, used=i32, limit=i32, expiry=i64, is_reset=ir.bool_)
"""Bytes `start` to `end`, taken up to `top`, and `limit` rows of the buffer table from `first`. The rows go to
another pool once the pipe has lent more than `expiry`."""
_LOANS = Register("pool loans", ArrayType(ir.struct("Loan", pool=i64, count=i64, expiry=i64), _POOL_ROWS))
"""By their first row. `pool` is the address of the object that has them."""
# `used` counts the pipe's own rows and `lent` those of the pools. `ids` has a bit for each event id that is taken, and
# `lost` counts those that a pool's reset has not given back on the card.
PIPE = Register(
    "pipe",
    ir.struct(
        "PipeState",
        alive=ir.bool_, used=i32, lent=i64, tops=ArrayType(i32, len(Memory)),
        ids=ArrayType(u8, len(Pipe) ** 2), lost=ArrayType(u8, len(Pipe) ** 2), buffers=ArrayType(BUFFER, _TABLE),
    ),
)  # fmt: skip
TPIPE = StructType("TPipe", (Field("unused", u8),), "AscendC::TPipe", opaque=True)


@dataclass(frozen=True)
class PoolType(StructType):
    title: ClassVar[str] = "TBufPool"
    position: TPosition = TPosition.VECCALC
    buffer_count: int = 4


@cache
def pool_type(position: TPosition, buffer_count: int) -> PoolType:
    cpp = f"AscendC::TBufPool<{spelling_of(position)}, {buffer_count}>"
    return PoolType("TBufPool", _POOL.fields, cpp, opaque=True, position=position, buffer_count=buffer_count)


def _free_id(m: Machine, pair: Value) -> Value:
    flag_id = ir.unary("ctz", ~m.register(PIPE).ids[pair]).to(i64)
    message = f"all {FLAG_IDS} event ids of {{:pair}} are taken"
    hint = "each queued or freed buffer holds one; use fewer buffers, or call free_all_event"
    m.require(flag_id < FLAG_IDS, "capacity", message, pair, hint=hint)
    lost = m.register(PIPE).lost[pair]
    message = "no event id of {:pair} is left on the card, where TBufPool.reset has not given {} of them back"
    m.advise(flag_id + lost < FLAG_IDS, "capacity", message, pair, lost, hint="call free_all_event before the reset")
    return flag_id


def _take_id(m: Machine, pair: Value) -> Value:
    flag_id = _free_id(m, pair)
    m.register(PIPE).ids[pair] |= ir.const(1, u8) << flag_id
    return flag_id


def _release_id(m: Machine, pair: Number, flag_id: Value) -> None:
    m.register(PIPE).ids[pair] &= ~(ir.const(1, u8) << flag_id)


def raise_flag(m: Machine, pair: Value) -> Value:
    """Set a flag under a fresh id, and return it as a buffer keeps it."""
    number = pair * flags.SLOTS + _take_id(m, pair)
    m.routine(flags.set_numbered, number)
    return number + 1


def pair_of_flag(kept: Value) -> Value:
    return (kept.to(i64) - 1) // flags.SLOTS


def take_flag(m: Machine, kept: Ref) -> None:
    """Wait for the flag that a buffer keeps, if it keeps one, and give its id back."""
    number = kept.get().to(i64) - 1
    with ir.if_(number >= 0):
        m.routine(flags.wait_numbered, number)
        _release_id(m, number // flags.SLOTS, number % flags.SLOTS)
        kept.set(NO_FLAG)


def await_frees(m: Machine, first: Value, count: Value) -> None:
    with ir.loop(first, first + count) as index:
        take_flag(m, m.register(PIPE).buffers[index].part("free_flag"))


def _require_pipe(m: Machine, what: str) -> None:
    m.require(m.register(PIPE).alive, "invalid-argument", f"{what} needs a TPipe", hint="create asc.TPipe() first")


def _forget_buffers(m: Machine) -> None:
    pipe = m.register(PIPE)
    m.routine(await_frees, ir.const(0, i64), pipe.used.to(i64))
    pipe.used = 0
    ir.fill(Memory.HOST, ir.address_of(pipe.tops), 0, pipe.tops.type.size)


def _preset(m: Machine, routine: Callable[[Machine, Value], None]) -> None:
    if not m.chip.has_unified_cores:
        with m.only_on(CoreKind.AIC), ir.loop(_PRESET_IDS) as flag_id:
            m.routine(routine, flags.flag_number(Pipe.M, Pipe.MTE1, flag_id))


def _forget_ids(m: Machine) -> None:
    pipe = m.register(PIPE)
    for table in (pipe.ids, pipe.lost):
        ir.fill(Memory.HOST, ir.address_of(table), 0, table.type.size)
    if not m.chip.has_unified_cores:
        with m.only_on(CoreKind.AIC):
            pipe.ids[pair_number(Pipe.M, Pipe.MTE1)] = (1 << _PRESET_IDS) - 1


def _order_reuse(m: Machine) -> None:
    """A reset is no barrier. But a vector core of the 950 hands its buffers on under mutexes, which outlast one."""
    if m.chip.is_950:
        with m.only_on(CoreKind.AIV):
            m.barrier(None)


def _destroy(m: Machine) -> None:
    pipe = m.register(PIPE)
    with ir.if_(pipe.alive):
        _forget_buffers(m)
        with ir.if_(pipe.lent > 0):
            m.routine(await_frees, ir.const(MAX_BUFFERS, i64), ir.minimum(pipe.lent, _POOL_ROWS))
        _preset(m, flags.wait_numbered)
        m.barrier(None)
        pipe.alive = False


def _finish(m: Machine) -> None:
    _destroy(m)
    flags.check_flags(m)


def _start(m: Machine, self: Ref | None = None) -> None:
    """A pipe made while another is alive, as in a loop, follows that one's destructor."""
    pipe = m.register(PIPE)
    with ir.if_(pipe.alive, unlikely=True):
        m.routine(_finish)
    _forget_ids(m)
    pipe.alive = True
    _preset(m, flags.set_numbered)


def _construct(m: Machine, self: Ref) -> None:
    _start(m)
    reset_core_state(m)


@dataclass(frozen=True, eq=False)
class _Supply:
    """What a pipe or a pool hands out, with the fields of `_POOL`."""

    owner: str
    top: Ref
    used: Ref
    first: Number
    start: Number
    end: Number
    limit: Number


def require_rows(m: Machine, holder: Ref) -> None:
    """A pool, or a queue with buffers from one, must not use rows that have gone to a later pool."""
    with ir.if_(holder.first >= MAX_BUFFERS, unlikely=True):
        message = f"later TBufPools have displaced this one: Jumar keeps {_POOL_ROWS} buffers for the pools of a core"
        hint = "make fewer pools, or give each a smaller buf_id_size"
        m.require(m.register(PIPE).lent <= holder.expiry, "capacity", message, hint=hint)


def expiry_of(pool: Ref) -> Number:
    """For the queues that take buffers from a pool, or from the pipe, whose rows never expire."""
    return pool.expiry if isinstance(pool.type, PoolType) else 0


def _loan_for(m: Machine, pool: Value, count: Value) -> Value:
    """A pool that is made again at one address, as in a loop, gets the same rows. Any other gets the oldest."""
    pipe, loans = m.register(PIPE), m.register(_LOANS)
    with ir.loop(ir.minimum(pipe.lent, _POOL_ROWS)) as row:
        with ir.if_((loans[row].pool == pool) & (loans[row].count == count) & (pipe.lent <= loans[row].expiry)):
            ir.return_(row)
    would_wrap = pipe.lent % _POOL_ROWS + count > _POOL_ROWS
    start = ir.select(would_wrap, ir.round_up(pipe.lent, _POOL_ROWS), pipe.lent)
    loans[start % _POOL_ROWS] = {"pool": pool, "count": count, "expiry": start + _POOL_ROWS}
    pipe.lent = start + count
    return start % _POOL_ROWS


def _take_over(m: Machine, first: Value, count: Value) -> None:
    """Wait for the frees of the pool that had these rows. Their ids stay taken, since only a reset gives them back."""
    with ir.loop(first, first + count) as index:
        buffer = m.register(PIPE).buffers[index]
        with ir.if_(buffer.free_flag != NO_FLAG):
            m.routine(flags.wait_numbered, buffer.free_flag.to(i64) - 1)
            buffer.free_flag = NO_FLAG


def _report_if_reset(m: Machine, pool: Ref) -> None:
    message = "this TBufPool forgot its memory at its reset, so it now hands out bytes from address 0"
    m.report(pool.is_reset, "capacity", "warning", message, hint="call init_buf_pool on it again after reset")


_RESERVABLE_FB = 7 << 10
"""The vendor's template library reserves this much. Only the part for scales, the chip's FB, may be accessed."""


def _supply_of(m: Machine, pool: Ref, memory: Memory) -> _Supply:
    if not isinstance(pool.type, PoolType):
        _require_pipe(m, "init_buffer")
        pipe, size = m.register(PIPE), m.chip.memory_bytes[memory.name]
        size = max(size, _RESERVABLE_FB) if memory is Memory.FB else size
        return _Supply(m.chip.name, pipe.tops.part(int(memory)), pipe.part("used"), 0, 0, size, MAX_BUFFERS)
    if MEMORY_OF[pool.type.position] is not memory:
        raise Refusal(f"this pool is in {MEMORY_OF[pool.type.position].name}, so it has no {memory.name} to give")
    m.require(pool.limit > 0, "invalid-argument", "this TBufPool has no memory", hint="call init_buf_pool on it first")
    require_rows(m, pool)
    _report_if_reset(m, pool)
    return _Supply("its pool", pool.part("top"), pool.part("used"), pool.first, pool.start, pool.end, pool.limit)


def carve(m: Machine, pool: Ref, memory: Memory, count: Value, nbytes: Value) -> tuple[Value, Value]:
    """Take `count` rows of the buffer table and `nbytes` from a pipe or a pool. Gives the first row and the address."""
    if memory.name not in m.chip.memory_bytes:
        raise Refusal(f"a buffer cannot be at a position in {memory.name}", "use a local position, such as VECIN")
    supply = _supply_of(m, pool, memory)
    address, row = supply.top.get().to(i64), supply.used.get().to(i64)
    if not isinstance(pool.type, PoolType):
        address = static_arrays.next_address(m, memory, address)
    message = f"these buffers take {{}} bytes of {memory.name} after {{}} already taken, and {supply.owner} has {{}}"
    sizes = nbytes, address - supply.start, supply.end - supply.start
    m.require(address + nbytes <= supply.end, "capacity", message, *sizes, hint="use smaller tiles or fewer buffers")
    message = f"this makes {{}} buffers, and {supply.owner} allows {{}}"
    m.require(row + count <= supply.limit, "capacity", message, row + count, supply.limit)
    supply.top.set(address + nbytes)
    supply.used.set(row + count)
    return supply.first + row, address


def rounded_length(m: Machine, length: Value) -> Value:
    m.in_range("len", length, 0, ir.u32.max)
    return round_to_blocks(length)


def _init_pool(m: Machine, self: Ref, buf_pool: Ref, len: Value, share_buf: Ref | None = None) -> None:
    memory, nbytes = memory_at(m.chip, buf_pool.type.position), rounded_length(m, len)
    count, pipe = buf_pool.type.buffer_count, m.register(PIPE)
    if count < 1:
        raise Refusal(f"buf_id_size is {count}, but must be from 1 to {MAX_POOL_BUFFERS}")
    message = f"buf_id_size is {count}, but a pool hands out at most {MAX_POOL_BUFFERS} buffers"
    m.advise(count <= MAX_POOL_BUFFERS, "invalid-argument", message)
    count = min(count, MAX_POOL_BUFFERS)
    if share_buf is None:
        _, address = carve(m, self, memory, ir.const(0, i64), nbytes)
    else:
        if MEMORY_OF[share_buf.type.position] is not memory:
            raise Refusal("a pool can only share one that is in the same memory")
        address, shared = share_buf.start, share_buf.end - share_buf.start
        m.require(
            nbytes <= shared, "capacity", "this pool takes {} bytes, and the one it shares has {}", nbytes, shared
        )
        _report_if_reset(m, share_buf)
        nbytes = shared.to(i64)  # It gets all of that pool, whatever length it asks for.
    with ir.if_((buf_pool.limit == 0) | (pipe.lent > buf_pool.expiry)):
        row = m.routine(_loan_for, ir.address_of(buf_pool).to(i64), ir.const(count, i64))
        buf_pool.first, buf_pool.limit, buf_pool.expiry = MAX_BUFFERS + row, count, m.register(_LOANS)[row].expiry
        m.routine(_take_over, MAX_BUFFERS + row, ir.const(count, i64))
    buf_pool.top, buf_pool.start, buf_pool.end, buf_pool.used = address, address, address + nbytes, 0
    buf_pool.is_reset = False


def stack_buffer(m: Machine, dtype: DType, position: TPosition = TPosition.VECCALC) -> Place:
    """The memory above the pipe's buffers, which library calls take as scratch. It may be empty."""
    memory = memory_at(m.chip, position)
    if memory.name not in m.chip.memory_bytes:
        raise Refusal(f"there is no stack buffer at {position.name}")
    _require_pipe(m, "taking scratch memory")
    start = static_arrays.next_address(m, memory, m.register(PIPE).tops[int(memory)].to(i64))
    end = m.chip.memory_bytes[memory.name]
    if memory is Memory.UB and not m.chip.is_950:
        end -= API_SCRATCH_BYTES
    return Place(memory, dtype, start, ir.maximum(start, end), start if m.is_checking else None)


PIPE_OBJECT, POOL_OBJECT = Struct(TPIPE), Struct(PoolType)
_EVENT = {"self": PIPE_OBJECT, "event": Static(HardEvent)}
_POOL_OPERANDS = {"buf_pool": POOL_OBJECT, "len": UINT32, "share_buf": POOL_OBJECT}

CONSTRUCT_PIPE = Api("TPipe", None, {"self": PIPE_OBJECT}, _construct, on_exit=_finish)
DESTRUCT_PIPE = Api("~TPipe", None, {"self": PIPE_OBJECT}, lambda m, self: _destroy(m))
INIT_PIPE = Api("TPipe.init", method("Init"), {"self": PIPE_OBJECT}, _start)
INIT_POOL = [
    Api(
        f"{name}.init_buf_pool",
        method("InitBufPool", changes=("self", "buf_pool", "share_buf"), returns=ir.bool_),
        {"self": owner, **_POOL_OPERANDS},
        _init_pool,
        {"share_buf": None},
    )
    for name, owner in (("TPipe", PIPE_OBJECT), ("TBufPool", POOL_OBJECT))
]
POOL_START = Api("TBufPool.start", None, {"self": POOL_OBJECT}, lambda m, self: self.start, result=i32, inline=True)


@api("TPipe.destroy", method("Destroy"), {"self": PIPE_OBJECT})
def DESTROY_PIPE(m: Machine, self: Ref) -> None:
    _destroy(m)


@api("TPipe.reset", method("Reset", changes=("self",)), {"self": PIPE_OBJECT})
def RESET_PIPE(m: Machine, self: Ref) -> None:
    _forget_buffers(m)
    _forget_ids(m)
    reset_core_state(m)
    _order_reuse(m)


@api("TBufPool.reset", method("Reset", changes=("self",)), {"self": POOL_OBJECT})
def RESET_POOL(m: Machine, self: Ref) -> None:
    require_rows(m, self)
    pipe = m.register(PIPE)
    if m.is_checking and not m.chip.is_950:
        with ir.loop(self.first, self.first + self.used) as row, ir.if_(pipe.buffers[row].free_flag != NO_FLAG):
            pair = pair_of_flag(pipe.buffers[row].free_flag)
            pipe.lost[pair] = ir.minimum(pipe.lost[pair] + 1, FLAG_IDS)
    m.routine(await_frees, self.first.to(i64), self.used.to(i64))
    if m.chip.is_950:
        self.top, self.used = self.start, 0
    else:
        # The vendor's pool forgets where it was, and on the card nothing then bounds it.
        size = m.chip.memory_bytes[memory_at(m.chip, self.type.position).name]
        self.top, self.start, self.end, self.used, self.is_reset = 0, 0, size, 0, True
    _order_reuse(m)


@api("TPipe.alloc_event_id", method("AllocEventID", "event", returns=ir.i8), _EVENT, result=i32)
def ALLOC_EVENT_ID(m: Machine, self: Ref, event: HardEvent = HardEvent.V_S) -> Value:
    return _take_id(m, ir.const(pair_number(*event.pipes), i64))


@api("TPipe.fetch_event_id", method("FetchEventID", returns=ir.i8), {**_EVENT, "event": Choice(HardEvent)}, result=i32)
def FETCH_EVENT_ID(m: Machine, self: Ref, event: HardEvent = HardEvent.V_S) -> Value:
    return _free_id(m, ir.const(pair_number(*event.pipes), i64))


FETCH_CONSTANT_EVENT_ID = api(
    "TPipe.fetch_event_id", method("FetchEventID", "event", returns=ir.i8), _EVENT, result=i32
)(FETCH_EVENT_ID.body)


@api("TPipe.release_event_id", method("ReleaseEventID", "event"), {"self": PIPE_OBJECT, "id": Scalar(ir.i8), **_EVENT})
def RELEASE_EVENT_ID(m: Machine, self: Ref, id: Value, event: HardEvent = HardEvent.V_S) -> None:
    m.in_range("id", id, 0, FLAG_IDS - 1)
    held = (m.register(PIPE).ids[pair_number(*event.pipes)] >> id & 1) != 0
    m.advise(held, "flag", f"{event.name} id {{}} is released, but was not allocated", id)
    _release_id(m, pair_number(*event.pipes), id)


@api(
    "TPipe.get_base_addr", Verbatim("0"), {"self": PIPE_OBJECT, "logic_pos": Static(TPosition)}, result=i32, inline=True
)
def GET_BASE_ADDR(m: Machine, self: Ref, logic_pos: TPosition = TPosition.VECCALC) -> int:
    """Every local memory starts at address 0. The vendor's GetBaseAddr only exists in its CPU debugging build."""
    return 0


@api(
    "pop_stack_buffer",
    Signature("PopStackBuffer", ("dtype", "position"), parameters=(Out(),), returns=ir.bool_),
    {"dtype": Static(DType), "position": Static(TPosition)},
    result=lambda args: local_tensor(args["dtype"], args["position"]),
)
def POP_STACK_BUFFER(m: Machine, dtype: DType, position: TPosition = TPosition.VECCALC) -> dict[str, Any]:
    place = stack_buffer(m, dtype, position)
    return {"address": place.address, "start": place.address, "end": place.end}
