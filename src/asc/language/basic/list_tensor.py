"""A list of tensors that arrives as one argument."""

from __future__ import annotations

from typing import Any

from asc.language.core.dispatch import call
from asc.language.core.ir_value import GlobalAddress, Object, RuntimeInt, ref_of
from asc.language.core.tensor import GlobalTensor, require_dtype
from asc.language.core.tracing import require_kernel
from jumar import ir
from jumar.isa.tensor import lists as lists

__all__ = ["ListTensorDesc", "TensorDesc"]


def _include(user: str) -> None:
    require_kernel(user).includes.append("kernel_operator_list_tensor_intf.h")


class TensorDesc(Object):
    """The address and the shape of one tensor of a list."""

    def __init__(self, dtype: ir.DType = ir.f32) -> None:
        _include("TensorDesc")
        require_dtype("a TensorDesc's dtype", dtype)
        self.ref = ir.declare(lists.desc_type(dtype))
        self.set_shape_addr(0)

    def set_shape_addr(self, shape_ptr: Any) -> None:
        """Name the `asc.array` of uint64 that Ascend C keeps the shape in. Given a number, it gets one of its own."""
        call(lists.SET_SHAPE_ADDR, self, ref_of(shape_ptr) or ir.declare(lists.SHAPE_STORAGE, label="shape"))

    def get_dim(self) -> ir.Value:
        """The number of the tensor's dimensions."""
        return call(lists.GET_DIM, self)

    def get_index(self) -> ir.Value:
        """The tensor's place in its list."""
        return call(lists.GET_INDEX, self)

    def get_shape(self, offset: RuntimeInt) -> ir.Value:
        """The length of one dimension."""
        return call(lists.GET_SHAPE, self, offset)

    def get_data_ptr(self) -> GlobalAddress:
        """The address of the tensor's data."""
        return call(lists.DATA_PTR, self)

    def get_data_obj(self) -> GlobalTensor:
        """The tensor's data, as a `GlobalTensor`."""
        return call(lists.GET_DATA_OBJ, self)


class ListTensorDesc(Object):
    """Reads a table of shapes and addresses in global memory."""

    def __init__(
        self, data: GlobalAddress | None = None, length: RuntimeInt | None = None, shape_size: RuntimeInt | None = None
    ) -> None:
        _include("ListTensorDesc")
        self.ref = ir.declare(lists.LIST)
        if data is not None:
            self.init(data, length, shape_size)

    def init(self, data: GlobalAddress, length: RuntimeInt | None = None, shape_size: RuntimeInt | None = None) -> None:
        """Read the list that lies at `data`."""
        call(lists.INIT_LIST, self, data, length, shape_size)

    def get_desc(self, desc: TensorDesc, index: RuntimeInt) -> None:
        """Fill `desc` with the shape and address of one tensor of the list."""
        call(lists.GET_DESC, self, desc, index)

    def get_data_ptr(self, index: RuntimeInt, dtype: ir.DType) -> GlobalAddress:
        """The address of the tensor's data."""
        return call(lists.LIST_DATA_PTR, self, index, dtype)

    def get_size(self) -> ir.Value:
        """The number of tensors in the list."""
        return call(lists.LIST_SIZE, self)
