"""Making, slicing and asking tensors, and the scalar unit's loads and stores through them."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from typing import Any

from jumar import ir
from jumar.ir import DType, Memory, Ref, Value
from jumar.isa.footprint import Place, bytes_of
from jumar.isa.machine import Machine, Number, Register
from jumar.isa.operands import (
    ADDRESS,
    GM_OBJECT,
    INT,
    NEW_TENSOR,
    TENSOR_OBJECT,
    UINT32,
    UINT64,
    Choice,
    Scalar,
    Static,
    Struct,
    TensorObject,
)
from jumar.isa.records import Context, NotSimulated, Refusal, Trait, api
from jumar.isa.scalar import memory as scalar_memory
from jumar.isa.scalar import printing
from jumar.isa.signatures import SUBSCRIPT, Signature, Verbatim, method
from jumar.isa.tensor import static_arrays
from jumar.isa.tensor.types import (
    MEMORY_OF,
    UNBOUND,
    UNBOUNDED,
    LocalTensorType,
    TPosition,
    local_tensor,
    memory_at,
    place_of,
    with_dtype,
)


class CacheMode(IntEnum):
    CACHE_MODE_DISABLE = 0
    CACHE_MODE_NORMAL = 1
    CACHE_MODE_LAST = 2
    CACHE_MODE_PERSISTENT = 4


class CacheRwMode(IntEnum):
    READ = 1
    WRITE = 2
    RW = 3


class Hardware(IntEnum):
    GM = 0
    UB = 1
    L1 = 2
    L0A = 3
    L0B = 4
    L0C = 5
    BIAS = 6
    FIXBUF = 7
    MAX = 8


_LOCAL = TensorObject(LocalTensorType)
_DTYPE = Static(DType)
_POSITION = Static(TPosition)
_QUERY: dict[str, Any] = {"pure": True, "inline": True}
_ADDRESSING: dict[str, Any] = {**_QUERY, "runs_in": Context.SCALAR | Context.SIMD}


def _elements(dtype: DType, nbytes: Value) -> Value:
    return nbytes * 2 if dtype.bits == 4 else nbytes // dtype.size


def _fields(tensor: Ref, **changed: Value) -> dict[str, Value]:
    return {member.name: getattr(tensor, member.name) for member in tensor.type.fields} | changed


def _is_bound(tensor: Ref) -> Value:
    return tensor.start != UNBOUND


def _address_at(m: Machine, tensor: Ref, offset: Number) -> Value:
    m.require(_is_bound(tensor), "invalid-argument", "the tensor was never bound to memory")
    return tensor.address + bytes_of(tensor.type.dtype, ir.coerce(offset, ir.i64))


def _local_fields(m: Machine, dtype: DType, pos: TPosition, addr: Value, count: Value) -> dict[str, Value]:
    if memory_at(m.chip, pos) is Memory.GM:
        message = f"a LocalTensor cannot be at {pos.name}, which is global memory on {m.chip.name}"
        raise Refusal(message, "use a GlobalTensor")
    m.in_range("addr", addr, 0, ir.u32.max)
    m.in_range("tile_size", count, 0, ir.u32.max)
    return {"address": addr, "start": addr, "end": addr + bytes_of(dtype, count), "position": ir.const(pos, ir.i32)}


@api(
    "LocalTensor",
    Signature("LocalTensor", ("dtype",)),
    {"dtype": _DTYPE, "pos": Choice(TPosition), "addr": UINT32, "tile_size": UINT32},
    result=lambda args: local_tensor(args["dtype"], None if isinstance(args["pos"], Value) else args["pos"]),
    **_ADDRESSING,
)
def LOCAL_TENSOR(m: Machine, dtype: DType, pos: TPosition, addr: Value, tile_size: Value) -> dict[str, Value]:
    return _local_fields(m, dtype, pos, addr, tile_size)


@api(
    "set_global_buffer",
    method("SetGlobalBuffer", on="tensor", changes=("tensor",)),
    {"tensor": GM_OBJECT, "buffer": ADDRESS, "buffer_size": UINT64},
    inline=True,
)
def SET_GLOBAL_BUFFER(m: Machine, tensor: Ref, buffer: Value, buffer_size: Value | None = None) -> None:
    tensor.address = tensor.start = address = buffer.to(ir.i64)
    if buffer_size is None:
        tensor.end = UNBOUNDED
        return
    m.in_range("buffer_size", buffer_size, 0, 1 << 56)
    if m.is_checking:
        declared, given = bytes_of(tensor.type.dtype, buffer_size), m.bytes_after(address)
        message = "buffer_size declares {} bytes, but the argument has {} from there"
        m.report(
            (declared > given) & (buffer_size > 0), "out-of-bounds", "warning", message, declared, ir.maximum(given, 0)
        )
    # The vendor's size of 0 says that none was declared.
    tensor.end = ir.select(buffer_size == 0, UNBOUNDED, address + bytes_of(tensor.type.dtype, buffer_size))


@api(
    "slice",
    method(SUBSCRIPT, on="tensor"),
    {"tensor": TENSOR_OBJECT, "offset": UINT64},
    result=lambda args: args["tensor"].type,
    **_ADDRESSING,
)
def SLICE(m: Machine, tensor: Ref, offset: Value) -> dict[str, Value]:
    return _fields(tensor, address=tensor.address + bytes_of(tensor.type.dtype, offset))


@api(
    "reinterpret_cast",
    method("ReinterpretCast", "dtype", on="tensor"),
    {"tensor": _LOCAL, "dtype": _DTYPE},
    result=lambda args: with_dtype(args["tensor"].type, args["dtype"]),
    **_ADDRESSING,
)
def REINTERPRET_CAST(m: Machine, tensor: Ref, dtype: DType) -> dict[str, Value]:
    return _fields(tensor)


@api(
    "get_phy_addr",
    method("GetPhyAddr", on="tensor"),
    {"tensor": GM_OBJECT, "offset": UINT64},
    result=lambda args: ir.Pointer(args["tensor"].type.dtype),
    **_QUERY,
)
def GLOBAL_ADDRESS(m: Machine, tensor: Ref, offset: Number = 0) -> Value:
    return ir.coerce(_address_at(m, tensor, offset), ir.Pointer(tensor.type.dtype))


@api(
    "get_phy_addr",
    method("GetPhyAddr", on="tensor", returns=ir.u64),
    {"tensor": _LOCAL, "offset": UINT32},
    result=ir.u64,
    **_ADDRESSING,
)
def LOCAL_ADDRESS(m: Machine, tensor: Ref, offset: Number = 0) -> Value:
    return _address_at(m, tensor, offset).to(ir.u64)


def _remaining_bytes(tensor: Ref) -> Value:
    has_size = _is_bound(tensor) & (tensor.end != UNBOUNDED)
    return ir.select(has_size, ir.maximum(tensor.end - tensor.address, 0), 0)


@api("get_size", method("GetSize", on="tensor"), {"tensor": GM_OBJECT}, result=ir.u64, **_QUERY)
def GLOBAL_SIZE(m: Machine, tensor: Ref) -> Value:
    """A slice keeps the size of the whole."""
    has_size = _is_bound(tensor) & (tensor.end != UNBOUNDED)
    return _elements(tensor.type.dtype, ir.select(has_size, tensor.end - tensor.start, 0)).to(ir.u64)


@api("get_size", method("GetSize", on="tensor", returns=ir.u32), {"tensor": _LOCAL}, result=ir.i32, **_ADDRESSING)
def LOCAL_SIZE(m: Machine, tensor: Ref) -> Value:
    return _elements(tensor.type.dtype, _remaining_bytes(tensor)).to(ir.i32)


@api("get_length", method("GetLength", on="tensor"), {"tensor": _LOCAL}, result=ir.u32, **_QUERY)
def GET_LENGTH(m: Machine, tensor: Ref) -> Value:
    return _remaining_bytes(tensor).to(ir.u32)


@api("get_position", method("GetPosition", on="tensor"), {"tensor": _LOCAL}, result=ir.i32, **_QUERY)
def GET_POSITION(m: Machine, tensor: Ref) -> Value:
    return tensor.position


@api("set_size", method("SetSize", on="tensor", changes=("tensor",)), {"tensor": _LOCAL, "size": UINT32}, inline=True)
def SET_SIZE(m: Machine, tensor: Ref, size: Value) -> None:
    m.in_range("size", size, 0, ir.u32.max)
    tensor.end = tensor.address + bytes_of(tensor.type.dtype, size)


@api(
    "set_buffer_len",
    method("SetBufferLen", on="tensor", changes=("tensor",)),
    {"tensor": _LOCAL, "data_len": UINT32},
    inline=True,
)
def SET_BUFFER_LEN(m: Machine, tensor: Ref, data_len: Value) -> None:
    m.in_range("data_len", data_len, 0, ir.u32.max)
    tensor.end = tensor.address + data_len


@api(
    "set_addr_with_offset",
    method("SetAddrWithOffset", on="tensor", changes=("tensor",)),
    {"tensor": NEW_TENSOR, "src": _LOCAL, "offset": UINT32},
    inline=True,
)
def SET_ADDR_WITH_OFFSET(m: Machine, tensor: Ref, src: Ref, offset: Value) -> None:
    if not tensor.type.is_open and tensor.type.memory is not src.type.memory:
        raise NotSimulated(f"a tensor at {tensor.type.position.name} cannot move to {src.type.position.name}")
    moved = _fields(src, address=src.address + bytes_of(src.type.dtype, offset), extra=tensor.extra)
    tensor.set(moved)


@api(
    "set_l2_cache_hint",
    method("SetL2CacheHint", "rw_mode", on="tensor", changes=("tensor",)),
    {"tensor": GM_OBJECT, "mode": Choice(CacheMode), "rw_mode": Static(CacheRwMode)},
    inline=True,
)
def SET_L2_CACHE_HINT(m: Machine, tensor: Ref, mode: CacheMode, rw_mode: CacheRwMode = CacheRwMode.RW) -> None:
    """It changes how long an access takes, and never what it gives."""
    others = tensor.past_l2 & ~int(rw_mode)
    tensor.past_l2 = others | int(rw_mode) if mode is CacheMode.CACHE_MODE_DISABLE else others


_SCALAR_REACH = TensorObject(memories=(Memory.GM, Memory.UB))


def _element(m: Machine, tensor: Ref, index: Value) -> Place:
    if tensor.type.dtype.bits < 8:
        raise NotSimulated(f"the scalar unit cannot reach one {tensor.type.dtype}", "reinterpret_cast it to uint8")
    return place_of(tensor, m.is_checking)[index]


@api(
    "get_value",
    method("GetValue", on="tensor"),
    {"tensor": _SCALAR_REACH, "index": UINT64},
    result=lambda args: args["tensor"].type.dtype or ir.u8,
)
def GET_VALUE(m: Machine, tensor: Ref, index: Value) -> Value:
    return scalar_memory.read(m, _element(m, tensor, index), Trait.AUTO_SYNCED)


@api(
    "set_value",
    method("SetValue", on="tensor"),
    {"tensor": _SCALAR_REACH, "index": UINT64, "value": Scalar("tensor")},
)
def SET_VALUE(m: Machine, tensor: Ref, index: Value, value: Value) -> None:
    scalar_memory.write(m, _element(m, tensor, index), value, Trait.AUTO_SYNCED)


@api("to_file", Verbatim("{tensor}.ToFile({file_name})", "ToFile"), {"tensor": _LOCAL, "file_name": Static(str)})
def TO_FILE(m: Machine, tensor: Ref, file_name: str) -> None:
    printing.to_file(m, place_of(tensor, m.is_checking), file_name)


_TAGGED = 128
_TAGS = Register(
    "user tags",
    ir.struct("Tags", count=ir.i32, buffers=ir.ArrayType(ir.i64, _TAGGED), tags=ir.ArrayType(ir.i32, _TAGGED)),
)


def _tag_of(m: Machine, tensor: Ref) -> Ref:
    """The tag belongs to the buffer, so it passes through a queue with it."""
    table, buffer = m.register(_TAGS), tensor.start * len(Memory) + int(tensor.type.memory)
    row = ir.variable(0, ir.i32)
    with ir.while_(lambda: (row.get() < table.count) & (table.buffers[row.get()] != buffer)):
        row.set(row.get() + 1)
    m.require(row.get() < _TAGGED, "capacity", f"more than {_TAGGED} buffers have a user tag")
    table.buffers[row.get()] = buffer
    table.count = ir.maximum(table.count, row.get() + 1)
    return table.tags.part(row.get())


@api("set_user_tag", method("SetUserTag", on="tensor"), {"tensor": _LOCAL, "tag": INT})
def SET_USER_TAG(m: Machine, tensor: Ref, tag: Value) -> None:
    m.in_range("tag", tag, ir.i32.min, ir.i32.max)
    _tag_of(m, tensor).set(tag)


@api("get_user_tag", method("GetUserTag", on="tensor"), {"tensor": _LOCAL}, result=ir.i32)
def GET_USER_TAG(m: Machine, tensor: Ref) -> Value:
    return _tag_of(m, tensor).get()


@dataclass(frozen=True)
class AllocatorType(ir.StructType):
    hard: Hardware = Hardware.UB


@cache
def allocator_type(hard: Hardware) -> AllocatorType:
    cpp = f"AscendC::LocalMemAllocator<AscendC::Hardware::{hard.name}>"
    return AllocatorType("LocalMemAllocator", (ir.Field("head", ir.i64),), cpp, opaque=True, hard=hard)


_ALLOCATOR = Struct("LocalMemAllocator")


def hardware_of(memory: Memory) -> Hardware:
    return Hardware[{Memory.BT: "BIAS", Memory.FB: "FIXBUF"}.get(memory, memory.name)]


@api("get_cur_addr", method("GetCurAddr", on="allocator"), {"allocator": _ALLOCATOR}, result=ir.u32, **_QUERY)
def GET_CUR_ADDR(m: Machine, allocator: Ref) -> Value:
    return allocator.head.to(ir.u32)


@api(
    "alloc",
    method("Alloc", "pos", "data_type", on="allocator", changes=("allocator",)),
    {"allocator": _ALLOCATOR, "pos": _POSITION, "data_type": _DTYPE, "tile_size": UINT32},
    result=lambda args: local_tensor(args["data_type"], args["pos"]),
)
def ALLOC(m: Machine, allocator: Ref, pos: TPosition, data_type: DType, tile_size: Value) -> dict[str, Value]:
    memory, hard = MEMORY_OF[pos], allocator.type.hard
    if hardware_of(memory) is not hard:
        raise Refusal(f"this allocator hands out {hard.name}, but {pos.name} is in {memory.name}")
    fields = _local_fields(m, data_type, pos, static_arrays.next_address(m, memory, allocator.head), tile_size)
    allocator.head = fields["end"]
    size = m.chip.memory_bytes[memory.name]
    message = f"the tensors take {{}} bytes of {memory.name}, which has {size}"
    m.require(fields["end"] <= size, "capacity", message, fields["end"])
    return fields
