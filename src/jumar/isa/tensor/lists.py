"""Lists of tensors in global memory.

A list is 64-bit words: the byte offset of its addresses; for each tensor a word of its index (high half) and rank
(low half), then its shape; then the addresses. The first tensor's index may instead hold the count.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import Any

from jumar import ir
from jumar.ir import DType, Memory, Ref, StructType, Value, i64, u32, u64
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine, Number
from jumar.isa.operands import ADDRESS, UINT32, UINT64, Several, Static, Struct, StructTemplate
from jumar.isa.records import Api, api
from jumar.isa.scalar import memory as scalar_memory
from jumar.isa.signatures import method
from jumar.isa.tensor.types import global_tensor

MAX_RANK = 8
SHAPE_STORAGE = ir.ArrayType(u64, MAX_RANK)
_LIST_STATE = ir.struct("ListTensorDesc", shapes=i64, addresses=i64, rank=i64, count=i64)
LIST = StructType(_LIST_STATE.name, _LIST_STATE.fields, "AscendC::ListTensorDesc", opaque=True)
_DESC = ir.struct("TensorDesc", address=i64, rank=i64, index=i64, shape=SHAPE_STORAGE)


@dataclass(frozen=True)
class DescType(StructType):
    element: DType = ir.f32


@cache
def desc_type(dtype: DType) -> DescType:
    return DescType(_DESC.name, _DESC.fields, f"AscendC::TensorDesc<{dtype.cpp}>", opaque=True, element=dtype)


def _word(m: Machine, address: Value) -> Value:
    return scalar_memory.read(m, Place(Memory.GM, i64, address))


def _entry_bytes(rank: Value) -> Value:
    return ir.select(rank == 0, 2, rank + 1) * 8


def _address_at(m: Machine, tensors: Ref, index: Value) -> Value:
    message = "index {} is outside a list of {} tensors"
    m.require((index >= 0) & (index < tensors.count), "out-of-bounds", message, index, tensors.count)
    return _word(m, tensors.addresses + index * 8)


_LIST, _DESCRIPTOR = Struct(LIST), Struct(StructTemplate(_DESC.name, desc_type))
_SELF = {"self": _DESCRIPTOR}


@api(
    "ListTensorDesc.init",
    method("Init", changes=("self",)),
    {"self": _LIST, "data": ADDRESS, "length": UINT32, "shape_size": UINT32},
)
def INIT_LIST(m: Machine, self: Ref, data: Value, length: Number = u32.max, shape_size: Number = u32.max) -> None:
    start = data.to(i64)
    addresses, first = start + (_word(m, start) & -8), _word(m, start + 8)
    self.shapes, self.addresses, self.rank, self.count = start + 8, addresses, first & u32.max, first >> 32
    with ir.if_(self.count == 0):
        self.count = (_word(m, addresses - _entry_bytes(self.rank)) >> 32) + 1
    nbytes = addresses + self.count * 8 - start
    are_declared = ir.as_value(length != u32.max) & (shape_size != u32.max)
    are_wrong = are_declared & ((nbytes != length) | (self.count != shape_size))
    message = "length and shape_size are {} and {}, but the list has {} bytes and {} tensors"
    m.report(are_wrong, "invalid-argument", "warning", message, length, shape_size, nbytes, self.count)


@api(
    "ListTensorDesc.get_desc",
    method("GetDesc", changes=("desc",)),
    {"self": _LIST, "desc": _DESCRIPTOR, "index": UINT32},
)
def GET_DESC(m: Machine, self: Ref, desc: Ref, index: Value) -> None:
    desc.address, desc.rank, desc.index = _address_at(m, self, index), self.rank, index
    m.in_range("the rank of the listed tensors", self.rank, 1, MAX_RANK)
    with ir.loop(self.rank) as dim:
        desc.shape[dim] = _word(m, self.shapes + index * _entry_bytes(self.rank) + 8 + dim * 8)


@api(
    "ListTensorDesc.get_data_ptr",
    method("GetDataPtr", "dtype"),
    {"self": _LIST, "index": UINT32, "dtype": Static(DType)},
    result=lambda args: ir.Pointer(args["dtype"]),
)
def LIST_DATA_PTR(m: Machine, self: Ref, index: Value, dtype: DType) -> Value:
    return _address_at(m, self, index)


LIST_SIZE = Api(
    "ListTensorDesc.get_size", method("GetSize"), {"self": _LIST}, lambda m, self: self.count, result=u32, inline=True
)
GET_DIM = Api("TensorDesc.get_dim", method("GetDim"), _SELF, lambda m, self: self.rank, result=u64, inline=True)
GET_INDEX = Api("TensorDesc.get_index", method("GetIndex"), _SELF, lambda m, self: self.index, result=u64, inline=True)
DATA_PTR = Api(
    "TensorDesc.get_data_ptr",
    method("GetDataPtr"),
    _SELF,
    lambda m, self: self.address,
    result=lambda args: ir.Pointer(args["self"].type.element),
    inline=True,
)


@api(
    "TensorDesc.set_shape_addr",
    method("SetShapeAddr", changes=("self",)),
    {**_SELF, "shape_ptr": Several(UINT64)},
    inline=True,
)
def SET_SHAPE_ADDR(m: Machine, self: Ref, shape_ptr: tuple[Value, ...]) -> None:
    """Ascend C keeps the shape in the caller's array; here the descriptor holds it."""


@api("TensorDesc.get_shape", method("GetShape"), {**_SELF, "offset": UINT32}, result=u64)
def GET_SHAPE(m: Machine, self: Ref, offset: Value) -> Value:
    message = "dimension {} is outside a shape of rank {}"
    m.require((offset >= 0) & (offset < self.rank), "out-of-bounds", message, offset, self.rank)
    return self.shape[offset]


@api(
    "TensorDesc.get_data_obj",
    method("GetDataObj"),
    _SELF,
    result=lambda args: global_tensor(args["self"].type.element),
)
def GET_DATA_OBJ(m: Machine, self: Ref) -> dict[str, Any]:
    nbytes = ir.variable(self.type.element.size, i64)
    with ir.loop(self.rank) as dim:
        nbytes.set(nbytes.get() * self.shape[dim].to(i64))
    return {"address": self.address, "start": self.address, "end": self.address + nbytes.get()}
