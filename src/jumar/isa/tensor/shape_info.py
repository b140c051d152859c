"""The shape that a tensor may carry for the library calls."""

from __future__ import annotations

from enum import IntEnum

from jumar import ir
from jumar.ir import Ref, Value
from jumar.isa.machine import Machine, Register
from jumar.isa.operands import TENSOR_OBJECT, Choice, Scalar, Several, Struct
from jumar.isa.records import Arguments, api
from jumar.isa.signatures import Signature, Verbatim, method

MAX_DIMS = 8
_KEPT = 256


class DataFormat(IntEnum):
    ND = 0
    NZ = 1
    NCHW = 2
    NC1HWC0 = 3
    NHWC = 4


_DIMS = ir.ArrayType(ir.u32, MAX_DIMS)
SHAPE_INFO = ir.StructType(
    "ShapeInfo",
    (
        ir.Field("shape_dim", ir.u8),
        ir.Field("original_shape_dim", ir.u8),
        ir.Field("shape", _DIMS),
        ir.Field("original_shape", _DIMS),
        ir.Field("data_format", ir.u8, enum=DataFormat),
    ),
    "AscendC::ShapeInfo",
    opaque=True,
)

# A tensor's `extra` is the serial number of its shape, counted from 1; the core keeps the latest distinct ones.
_SHAPES = Register("shapes", ir.struct("Shapes", count=ir.i32, kept=ir.ArrayType(SHAPE_INFO, _KEPT)))


def shape_info_of(m: Machine, tensor: Ref) -> Ref:
    """The tensor's `SHAPE_INFO`, all zeros if none was set. Take the tensor as a `TensorObject` operand."""
    shapes, serial = m.register(_SHAPES), tensor.extra
    message = f"this tensor's shape was set more than {_KEPT} different shapes ago, and the simulator keeps no more"
    m.require((serial == 0) | (shapes.count - serial < _KEPT), "capacity", message, hint="call set_shape_info again")
    info = ir.declare(SHAPE_INFO)
    with ir.if_(serial != 0):
        info.set(shapes.kept[serial % _KEPT])
    return info


def _same(a: Ref, b: Ref) -> Value:
    same = (a.shape_dim == b.shape_dim) & (a.original_shape_dim == b.original_shape_dim)
    for dim in range(MAX_DIMS):
        same &= (a.shape[dim] == b.shape[dim]) & (a.original_shape[dim] == b.original_shape[dim])
    return same & (a.data_format == b.data_format)


def _serial_of(m: Machine, info: Ref) -> Value:
    shapes = m.register(_SHAPES)
    found = ir.variable(0, ir.i32)
    with ir.loop(shapes.count, ir.maximum(shapes.count - _KEPT // 2, 0), -1, ir.i32) as serial:
        with ir.if_(_same(shapes.kept[serial % _KEPT], info)):
            found.set(serial)
            ir.break_()
    with ir.if_(found.get() == 0):
        shapes.count += 1
        shapes.kept[shapes.count % _KEPT] = info
        found.set(shapes.count)
    return found.get()


@api(
    "set_shape_info",
    method("SetShapeInfo", on="tensor", changes=("tensor",)),
    {"tensor": TENSOR_OBJECT, "shape_info": Struct(SHAPE_INFO)},
)
def SET_SHAPE_INFO(m: Machine, tensor: Ref, shape_info: Ref) -> None:
    tensor.extra = m.routine(_serial_of, shape_info)


@api("get_shape_info", method("GetShapeInfo", on="tensor"), {"tensor": TENSOR_OBJECT}, result=SHAPE_INFO, pure=True)
def GET_SHAPE_INFO(m: Machine, tensor: Ref) -> Ref:
    return shape_info_of(m, tensor)


def _length(dims: Ref | tuple[Value, ...]) -> int:
    return dims.type.length if isinstance(dims, Ref) else len(dims)


def _constructor(args: Arguments) -> str:
    given = (f"{_length(args[name])}, {{{name}}}, " for name in ("shape", "original_shape") if args[name] is not None)
    return f"AscendC::ShapeInfo({''.join(given)}{{data_format}})"


_SHAPE = Several(Scalar(ir.u32))


@api(
    "ShapeInfo",
    Verbatim(_constructor, "ShapeInfo"),
    {"shape": _SHAPE, "original_shape": _SHAPE, "data_format": Choice(DataFormat)},
    result=SHAPE_INFO,
)
def MAKE_SHAPE_INFO(
    m: Machine,
    shape: tuple[Value, ...],
    original_shape: tuple[Value, ...] | None = None,
    data_format: DataFormat = DataFormat.ND,
) -> Ref:
    original = shape if original_shape is None else original_shape
    m.in_range("the number of dimensions", max(len(shape), len(original)), 1, MAX_DIMS)
    for dim in (*shape, *(original_shape or ())):
        m.in_range("a dimension", dim, 0, ir.u32.max)
    return ir.declare(SHAPE_INFO, [len(shape), len(original), shape[:MAX_DIMS], original[:MAX_DIMS], data_format])


@api(
    "get_shape_size",
    Signature("GetShapeSize", returns=ir.u64),
    {"shape_info": Struct(SHAPE_INFO)},
    result=ir.i32,
    pure=True,
)
def GET_SHAPE_SIZE(m: Machine, shape_info: Ref) -> Value:
    size = ir.variable(1, ir.i32)
    with ir.loop(shape_info.shape_dim, dtype=ir.i32) as dim:
        size.set(size.get() * shape_info.shape[dim])
    return size.get()
