"""A tensor's shape, for the library calls that read it."""

from __future__ import annotations

from collections.abc import Sequence

from asc.language.core.array import Array
from asc.language.core.dispatch import call
from asc.language.core.ir_value import CLASSES, Object, RuntimeInt
from asc.language.core.tracing import require_kernel
from jumar import ir
from jumar.isa.tensor.shape_info import GET_SHAPE_SIZE, MAKE_SHAPE_INFO, SHAPE_INFO, DataFormat

__all__ = ["ShapeInfo", "get_shape_size"]


class ShapeInfo(Object):
    """Up to 8 dimensions as stored, and as they were before padding. Each is an `asc.array` or a list."""

    def __init__(
        self,
        shape: Array | Sequence[RuntimeInt] | None = None,
        original_shape: Array | Sequence[RuntimeInt] | None = None,
        data_format: DataFormat | None = None,
    ) -> None:
        require_kernel("ShapeInfo")
        if shape is None:
            self.ref = ir.declare(SHAPE_INFO)
        else:
            self.ref = call(MAKE_SHAPE_INFO, shape, original_shape, data_format).ref

    def shape(self, dim: RuntimeInt) -> ir.Value:
        """The length of a dimension, with its padding."""
        return Array.from_ref(self.ref.shape)[dim].to(ir.i32)

    def original_shape(self, dim: RuntimeInt) -> ir.Value:
        """The length of a dimension, without its padding."""
        return Array.from_ref(self.ref.original_shape)[dim].to(ir.i32)


CLASSES[SHAPE_INFO.name] = ShapeInfo


def get_shape_size(shape_info: ShapeInfo) -> ir.Value:
    """The product of the dimensions."""
    return call(GET_SHAPE_SIZE, shape_info)
