"""TQue, TQueBind and TBuf: buffers that pass between pipes under real flags."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar

from jumar import ir
from jumar.chips import BLOCK_BYTES, CoreKind, Pipe
from jumar.ir import ArrayType, DType, Memory, Ref, StructType, Value, i32, i64, u8
from jumar.isa.footprint import bytes_of
from jumar.isa.machine import Machine, Number
from jumar.isa.operands import NEW_TENSOR, UINT8, UINT32, Static, Struct, TensorObject
from jumar.isa.records import Api, Arguments, Refusal, api
from jumar.isa.signatures import TypeOf, method
from jumar.isa.sync.flags import HardEvent, pair_number
from jumar.isa.tensor.types import (
    MEMORY_OF,
    LocalTensorType,
    TPosition,
    local_tensor,
    memory_at,
    positions_in,
    spelling_of,
)
from jumar.library.buffers import pools
from jumar.library.buffers.pools import MAX_BUFFERS, PIPE, BufferState

# `cursor` is where the search for a free buffer starts; `order` holds the queued rows, from `head`.
# `last` is the row that was dequeued last, plus one.
# `expiry` is that of its pool.
_QUEUE = ir.struct(
    "Queue",
    first=i32,
    count=i32,
    expiry=i64,
    cursor=i32,
    head=i32,
    queued=i32,
    last=i32,
    order=ArrayType(u8, MAX_BUFFERS),
)
_ROW_BITS = 8
"""A tensor's allocation is its buffer's row plus one, with the buffer's generation above these bits."""

_Route = tuple[TPosition, TPosition]
_ROUTES: dict[TPosition, _Route] = {
    TPosition.VECIN: (TPosition.GM, TPosition.VECIN),
    TPosition.VECOUT: (TPosition.VECOUT, TPosition.GM),
    TPosition.VECCALC: (TPosition.VECCALC, TPosition.VECCALC),
    **{position: (TPosition.GM, position) for position in (TPosition.A1, TPosition.B1, TPosition.C1, TPosition.TSCM)},
    TPosition.A2: (TPosition.A1, TPosition.A2),
    TPosition.B2: (TPosition.B1, TPosition.B2),
    TPosition.C2: (TPosition.C1, TPosition.C2),
    TPosition.C2PIPE2GM: (TPosition.B1, TPosition.C2PIPE2GM),
    TPosition.CO1: (TPosition.CO1, TPosition.CO2),
    TPosition.CO2: (TPosition.CO2, TPosition.GM),
}
_EVENTS = {
    (Memory.GM, Memory.UB): HardEvent.MTE2_V,
    (Memory.GM, Memory.L1): HardEvent.MTE2_MTE1,
    (Memory.GM, Memory.L0A): HardEvent.MTE2_M,
    (Memory.GM, Memory.L0B): HardEvent.MTE2_M,
    (Memory.UB, Memory.GM): HardEvent.V_MTE3,
    (Memory.UB, Memory.L1): HardEvent.MTE3_MTE1,
    (Memory.UB, Memory.UB): HardEvent.MTE2_MTE3,
    (Memory.L1, Memory.L0A): HardEvent.MTE1_M,
    (Memory.L1, Memory.L0B): HardEvent.MTE1_M,
    (Memory.L1, Memory.BT): HardEvent.MTE1_M,
    (Memory.L1, Memory.FB): HardEvent.MTE1_FIX,
    (Memory.L0C, Memory.GM): HardEvent.M_FIX,
    (Memory.L0C, Memory.L1): HardEvent.M_FIX,
    (Memory.L0C, Memory.UB): HardEvent.M_FIX,
}


@dataclass(frozen=True)
class QueueType(StructType):
    title: ClassVar[str] = "TQue"
    source: TPosition = TPosition.GM
    destination: TPosition = TPosition.VECIN
    depth: int = 1

    @property
    def is_tbuf(self) -> bool:
        return self.name == "TBuf"

    @property
    def route(self) -> _Route:
        return self.source, self.destination

    @property
    def position(self) -> TPosition:
        is_outward = self.destination is TPosition.CO2 or MEMORY_OF[self.destination] is Memory.GM
        return self.source if is_outward else self.destination


def _queue(name: str, positions: tuple[TPosition, ...], route: _Route, depth: int, mask: int) -> QueueType:
    arguments = [*map(spelling_of, positions), str(depth), *([str(mask)] if mask else [])]
    cpp = f"AscendC::{name}<{', '.join(arguments)}>"
    return QueueType(name, _QUEUE.fields, cpp, opaque=True, source=route[0], destination=route[1], depth=depth)


@cache
def queue_type(position: TPosition, depth: int, mask: int) -> QueueType:
    return _queue("TQue", (position,), _ROUTES.get(position, (position, position)), depth, mask)


@cache
def bound_queue_type(source: TPosition, destination: TPosition, depth: int, mask: int) -> QueueType:
    return _queue("TQueBind", (source, destination), (source, destination), depth, mask)


@cache
def buffer_type(position: TPosition) -> QueueType:
    """It has only `first`, `count` and `expiry`."""
    cpp = f"AscendC::TBuf<{spelling_of(position)}>"
    return QueueType("TBuf", _QUEUE.fields[:3], cpp, opaque=True, source=position, destination=position, depth=0)


def pipes_of(queue: QueueType) -> tuple[Pipe, Pipe] | None:
    """The pipe that fills its tensors and the one that uses them, on a chip with separate cube cores."""
    event = _EVENTS.get((MEMORY_OF[queue.source], MEMORY_OF[queue.destination]))
    return None if event is None else event.pipes


def _pair(m: Machine, route: _Route, backward: bool = False) -> Value:
    """The number of the two pipes between which a buffer passes on this route."""
    source, destination = route
    event = _EVENTS.get((memory_at(m.chip, source), memory_at(m.chip, destination)))
    if event is HardEvent.M_FIX and m.chip.has_unified_cores:
        event = HardEvent.M_V  # With no fixpipe, the vector unit empties L0C.
    if event is None:
        raise Refusal(
            f"no queue of {m.chip.name} leads from {source.name} to {destination.name}",
            "use a position such as VECIN or VECOUT",
        )
    return ir.const(pair_number(*(reversed(event.pipes) if backward else event.pipes)), i64)


def _state_of(queue: Ref) -> Ref:
    """Without its template arguments, so that all queues share their routines."""
    return Ref(_QUEUE, ir.address_of(queue))


def _require_buffers(m: Machine, queue: Ref) -> None:
    m.require(
        queue.count > 0, "invalid-argument", "this queue or TBuf has no buffers", hint="pass it to init_buffer first"
    )
    pools.require_rows(m, queue)


def _init(m: Machine, owner: Ref, memory: Memory, per_core: bool, queue: Ref, count: Value, length: Value) -> None:
    m.in_range("num", count, 1, ir.u8.max)
    nbytes = pools.rounded_length(m, length)
    shares = ir.select(m.core.kind == CoreKind.AIV, m.core.vector_cores, 1) if per_core else 1
    first, address = pools.carve(m, owner, memory, count, count * nbytes * shares)
    if per_core:
        address += m.core.sub_block * count * nbytes
    with ir.loop(count) as index:
        m.register(PIPE).buffers[first + index] = {"address": address + index * nbytes, "nbytes": nbytes}
    queue.first, queue.count, queue.expiry = first, count, pools.expiry_of(owner)


def _home(m: Machine, queue: Ref) -> tuple[Memory, bool]:
    """Its memory, and whether each vector core gets a part of its own there: so it is in their shared L1."""
    position = queue.type.position
    return memory_at(m.chip, position), position is TPosition.TSCM


def _init_queue(m: Machine, self: Ref, que: Ref, num: Value, len: Value) -> None:
    if que.type.is_tbuf:
        raise Refusal("a TBuf has one buffer, so init_buffer takes no num for it", "write init_buffer(buf, len)")
    _pair(m, que.type.route)  # It refuses a route that the chip does not have.
    m.routine(_init, self, *_home(m, que), _state_of(que), num, len)
    que.cursor = que.head = que.queued = que.last = 0


def _init_buffer(m: Machine, self: Ref, buf: Ref, len: Value) -> None:
    m.routine(_init, self, *_home(m, buf), _state_of(buf), ir.const(1, i64), len)


def _tensor(m: Machine, row: Value, is_allocated: bool = True) -> dict[str, Any]:
    buffer = m.register(PIPE).buffers[row]
    address, allocation = buffer.address.to(i64), buffer.generation.to(i32) << _ROW_BITS | (row + 1).to(i32)
    return {
        "address": address,
        "start": address,
        "end": address + buffer.nbytes,
        "allocation": allocation if is_allocated else 0,
    }


def _buffer_of(m: Machine, allocation: Value) -> tuple[Value, Ref, Value]:
    """The row and the buffer that a tensor came from, and whether that has not been freed since."""
    row = (allocation & (1 << _ROW_BITS) - 1) - 1
    buffer = m.register(PIPE).buffers[row]
    return row, buffer, buffer.generation == allocation >> _ROW_BITS


def check_allocation(m: Machine, allocation: Value, name: str) -> None:
    """The sanitizer's test for a tensor that is used after `free_tensor`."""
    with ir.if_(allocation != 0):
        _, buffer, current = _buffer_of(m, allocation)
        message = f"{{operand:{name}}} is used after it was freed on {{:site}}"
        hint = "call free_tensor after the tensor's last use"
        m.report(~current, "queue", "error", message, buffer.freed_at, hint=hint)


def _require_own(m: Machine, queue: Ref, row: Value, verb: str) -> None:
    pools.require_rows(m, queue)
    inside = (row >= queue.first) & (row < queue.first + queue.count)
    m.require(inside, "queue", f"this tensor is {verb} through a queue that it did not come from")


def _own_buffer(m: Machine, queue: Ref, allocation: Value, verb: str) -> tuple[Value, Ref]:
    row, buffer, current = _buffer_of(m, allocation)
    _require_own(m, queue, row, verb)
    m.require(current, "queue", f"this tensor is {verb}, but was already freed on {{:site}}", buffer.freed_at)
    message = f"this tensor is {verb}, but is still in the queue since {{:site}}"
    m.require(buffer.state != BufferState.QUEUED, "queue", message, buffer.site, hint="deque it first")
    return row, buffer


def _allocate(m: Machine, queue: Ref) -> Value:
    _require_buffers(m, queue)
    buffers = m.register(PIPE).buffers
    with ir.loop(queue.count):
        row = queue.first + queue.cursor
        queue.cursor = ir.select(queue.cursor + 1 < queue.count, queue.cursor + 1, 0)
        with ir.if_(buffers[row].state == BufferState.FREE):
            buffers[row].state, buffers[row].site = BufferState.ALLOCATED, m.core.site
            pools.take_flag(m, buffers[row].part("free_flag"))
            ir.return_(row)
    message = "all {} buffers of this queue are in use; the oldest was last handled on {:site}"
    hint = "call free_tensor on each tensor once it has been used, or give init_buffer a larger num"
    m.require(False, "queue", message, queue.count, buffers[queue.first + queue.cursor].site, hint=hint)
    return queue.first


def _enque(m: Machine, queue: Ref, allocation: Value, depth: Value, pair: Value) -> Value:
    row, buffer = _own_buffer(m, queue, allocation, "enqueued")
    with ir.if_(depth > 0):
        with ir.if_(queue.queued >= depth, unlikely=True):
            message = "enque does nothing and returns false: the queue already holds its depth of {}"
            m.report(True, "queue", "warning", message, depth, hint="deque first, or give the queue a larger depth")
            ir.return_(ir.as_value(False))
        queue.order[(queue.head + queue.queued) & MAX_BUFFERS - 1] = row
        queue.queued += 1
    buffer.state, buffer.site, buffer.ready_flag = BufferState.QUEUED, m.core.site, pools.raise_flag(m, pair)
    return ir.as_value(True)


def _receive(m: Machine, buffer: Ref) -> None:
    buffer.state, buffer.site = BufferState.ALLOCATED, m.core.site
    pools.take_flag(m, buffer.part("ready_flag"))


def _deque_again(m: Machine, queue: Ref, depth: Value) -> Value:
    """On the card, an empty queue of depth 1 gives its last tensor again. Kernels that ship rely on that."""
    message, hint = "deque of a queue that is empty", "enque a tensor on every path that gets here"
    row = queue.last - 1
    m.require((depth == 1) & (row >= queue.first) & (row < queue.first + queue.count), "queue", message, hint=hint)
    m.require(m.register(PIPE).buffers[row].state == BufferState.ALLOCATED, "queue", message, hint=hint)
    m.report(True, "queue", "warning", f"{message} gives its last tensor again, and waits for nothing", hint=hint)
    return row


def _deque(m: Machine, queue: Ref, depth: Value, pair: Value) -> Value:
    with ir.if_(queue.queued <= 0, unlikely=True):
        ir.return_(_deque_again(m, queue, depth))
    pools.require_rows(m, queue)
    row = queue.order[queue.head].to(i32)
    queue.head, queue.queued = (queue.head + 1) & MAX_BUFFERS - 1, queue.queued - 1
    queue.last = row + 1
    buffer = m.register(PIPE).buffers[row]
    raised = pools.pair_of_flag(buffer.ready_flag)
    message = "this deque waits for {:pair}, but the enque on {:site} set {:pair}"
    m.require(raised == pair, "queue", message, pair, buffer.site, raised, hint="give both calls the same positions")
    _receive(m, buffer)
    return row


def _free(m: Machine, queue: Ref, allocation: Value, pair: Value) -> None:
    _, buffer = _own_buffer(m, queue, allocation, "freed")
    buffer.state, buffer.freed_at, buffer.generation = BufferState.FREE, m.core.site, buffer.generation + 1
    buffer.free_flag = pools.raise_flag(m, pair)


def _require_depth(queue: Ref, in_place: bool) -> None:
    if queue.type.is_tbuf:
        raise Refusal("a TBuf does not have this call of a queue", "take its memory with get()")
    if in_place != (queue.type.depth == 0):
        wanted = "a depth of 0" if in_place else "a depth of 1 or more"
        raise Refusal(f"this form needs a queue with {wanted}, and this one has {queue.type.depth}")


def _result(args: Arguments) -> LocalTensorType:
    return local_tensor(args["dtype"], args["self"].type.position)


_ANY, _BUF = Struct(QueueType), Struct("TBuf")
_TENSOR, _DTYPE, _POSITION = TensorObject(LocalTensorType), Static(DType), Static(TPosition)
_SELF, _WITH_TENSOR = {"self": _ANY}, {"self": _ANY, "tensor": _TENSOR}
_USER_POSITIONS = {"src_user_pos": _POSITION, "dst_user_pos": _POSITION}
_NAMEABLE = (TPosition.GM, *positions_in(Memory.UB))
_OWNERS = (("TPipe", pools.PIPE_OBJECT), ("TBufPool", pools.POOL_OBJECT))

INIT_BUFFER = [
    Api(f"{name}.init_buffer", signature, {"self": owner, **operands}, body, inline=True)
    for name, owner in _OWNERS
    for signature, operands, body in (
        (
            method("InitBuffer", changes=("self", "que"), returns=ir.bool_),
            {"que": _ANY, "num": UINT8, "len": UINT32},
            _init_queue,
        ),
        (method("InitBuffer", changes=("self", "buf"), returns=ir.bool_), {"buf": _BUF, "len": UINT32}, _init_buffer),
    )
]


@api(
    "TQue.alloc_tensor",
    method("AllocTensor", "dtype", changes=("self",)),
    {**_SELF, "dtype": _DTYPE},
    result=_result,
    inline=True,
)
def ALLOC_TENSOR(m: Machine, self: Ref, dtype: DType) -> dict[str, Any]:
    if self.type.is_tbuf:
        return GET.body(m, self, dtype)
    _require_depth(self, in_place=False)
    return _tensor(m, m.routine(_allocate, _state_of(self)))


@api(
    "TQue.alloc_tensor",
    method("AllocTensor", TypeOf("tensor"), changes=("self", "tensor")),
    {**_SELF, "tensor": NEW_TENSOR},
    inline=True,
)
def ALLOC_TENSOR_IN_PLACE(m: Machine, self: Ref, tensor: Ref) -> None:
    _require_depth(self, in_place=True)
    tensor.set(_tensor(m, m.routine(_allocate, _state_of(self))) | {"position": self.type.position})


def _route_of(queue: Ref, user_positions: dict[str, TPosition]) -> _Route:
    """The queue's own, unless the call names another."""
    if not user_positions:
        return queue.type.route
    for name, position in user_positions.items():
        if position not in _NAMEABLE:
            raise Refusal(f"{name} must be one of {', '.join(each.name for each in _NAMEABLE)}, not {position.name}")
    return user_positions["src_user_pos"], user_positions["dst_user_pos"]


def _enque_body(m: Machine, self: Ref, tensor: Ref, **user_positions: TPosition) -> Value:
    if self.type.is_tbuf:
        return ir.as_value(True)
    _require_depth(self, in_place=self.type.depth == 0 and not user_positions)
    route = _route_of(self, user_positions)
    return m.routine(_enque, _state_of(self), tensor.allocation, ir.const(self.type.depth, i32), _pair(m, route))


def _deque_body(m: Machine, self: Ref, dtype: DType, **user_positions: TPosition) -> dict[str, Any]:
    if self.type.is_tbuf:
        return GET.body(m, self, dtype)
    _require_depth(self, in_place=False)
    pair = _pair(m, _route_of(self, user_positions))
    return _tensor(m, m.routine(_deque, _state_of(self), ir.const(self.type.depth, i32), pair))


ENQUE = [
    Api("TQue.enque", signature, {**_WITH_TENSOR, **operands}, _enque_body, result=ir.bool_, inline=True)
    for signature, operands in (
        (method("EnQue", changes=("self",)), {}),
        (method("EnQue", "src_user_pos", "dst_user_pos", TypeOf("tensor"), changes=("self",)), _USER_POSITIONS),
    )
]
DEQUE = [
    Api("TQue.deque", signature, {**_SELF, "dtype": _DTYPE, **operands}, _deque_body, result=_result, inline=True)
    for signature, operands in (
        (method("DeQue", "dtype", changes=("self",)), {}),
        (method("DeQue", "src_user_pos", "dst_user_pos", "dtype", changes=("self",)), _USER_POSITIONS),
    )
]


@api("TQue.deque", method("DeQue", TypeOf("tensor"), changes=("self", "tensor")), _WITH_TENSOR)
def DEQUE_IN_PLACE(m: Machine, self: Ref, tensor: Ref) -> None:
    _require_depth(self, in_place=True)
    pools.require_rows(m, self)
    row, buffer, _ = _buffer_of(m, tensor.allocation)
    m.require((row >= 0) & (buffer.state == BufferState.QUEUED), "queue", "deque of a tensor that was not enqueued")
    _require_own(m, self, row, "dequeued")
    _receive(m, buffer)


@api("TQue.free_tensor", method("FreeTensor", changes=("self",)), _WITH_TENSOR, inline=True)
def FREE_TENSOR(m: Machine, self: Ref, tensor: Ref) -> None:
    if not self.type.is_tbuf:
        m.routine(_free, _state_of(self), tensor.allocation, _pair(m, self.type.route, backward=True))


@api("TQue.free_all_event", method("FreeAllEvent", changes=("self",)), _SELF, inline=True)
def FREE_ALL_EVENT(m: Machine, self: Ref) -> None:
    _require_depth(self, in_place=False)
    pools.require_rows(m, self)
    m.routine(pools.await_frees, self.first.to(i64), self.count.to(i64))


def _has_idle_buffer(m: Machine, queue: Ref) -> Value:
    pools.require_rows(m, queue)
    idle = ir.variable(False)
    with ir.loop(queue.first, queue.first + queue.count) as row:
        idle.set(idle.get() | (m.register(PIPE).buffers[row].state == BufferState.FREE))
    return idle.get()


def _query(name: str, cpp: str, result: DType, answer: Callable[[Machine, Ref], Value]) -> Api:
    def body(m: Machine, self: Ref) -> Value:
        _require_depth(self, in_place=False)
        return answer(m, self)

    return Api(f"TQue.{name}", method(cpp), _SELF, body, result=result, inline=True)


TENSOR_COUNT = _query("get_tensor_count_in_que", "GetTensorCountInQue", i32, lambda m, queue: queue.queued)
HAS_TENSOR = _query("has_tensor_in_que", "HasTensorInQue", ir.bool_, lambda m, queue: queue.queued > 0)
IS_VACANT = _query("vacant_in_que", "VacantInQue", ir.bool_, lambda m, queue: queue.queued < queue.type.depth)
HAS_IDLE_BUFFER = _query("has_idle_buffer", "HasIdleBuffer", ir.bool_, _has_idle_buffer)


@api(
    "TBuf.get_with_offset",
    method("GetWithOffset", "dtype"),
    {"self": _BUF, "size": UINT32, "buf_offset": UINT32, "dtype": _DTYPE},
    result=_result,
)
def GET_WITH_OFFSET(m: Machine, self: Ref, size: Value | None, buf_offset: Number, dtype: DType) -> dict[str, Any]:
    _require_buffers(m, self)
    tensor = _tensor(m, self.first, is_allocated=False)
    if size is None:
        return tensor
    m.in_range("the length", size, 0, ir.u32.max)
    message = "buf_offset is {} bytes, but must be a multiple of 32"
    m.require(buf_offset % BLOCK_BYTES == 0, "misaligned", message, buf_offset)
    start = tensor["address"] + buf_offset
    end = start + bytes_of(dtype, size)
    if m.is_checking:
        message = "this tensor reaches byte {} of a TBuf of {}"
        outside = (end > tensor["end"]) | (start < tensor["start"])
        m.report(outside, "out-of-bounds", "error", message, end - tensor["start"], tensor["end"] - tensor["start"])
    return {"address": start, "start": start, "end": end}


@api("TBuf.get", method("Get", "dtype"), {"self": _BUF, "dtype": _DTYPE, "len": UINT32}, result=_result)
def GET(m: Machine, self: Ref, dtype: DType, len: Value | None = None) -> dict[str, Any]:
    return GET_WITH_OFFSET.body(m, self, len, 0, dtype)


@api("TQue.place", None, {**_SELF, "index": UINT32, "address": UINT32, "len": UINT32})
def PLACE(m: Machine, self: Ref, index: Value, address: Value, len: Value) -> None:
    """For a pool that is a C++ class of the user's, and chooses the addresses itself."""
    _require_buffers(m, self)
    m.in_range("index", index, 0, self.count - 1)
    size = m.chip.memory_bytes[(memory := _home(m, self)[0].name)]
    m.require(
        address + len <= size, "capacity", f"this buffer ends at byte {{}} of {memory}, which has {size}", address + len
    )
    m.register(PIPE).buffers[self.first + index] = {"address": address, "nbytes": len}
