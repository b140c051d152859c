"""Tensors in global and in local memory."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

from asc._exports import export_siblings
from asc.language.core.dispatch import call
from asc.language.core.dtype import require_dtype
from asc.language.core.ir_value import CLASSES, GlobalAddress, Object, RuntimeInt, RuntimeNumeric, describe
from asc.language.core.tracing import require_kernel
from jumar import ir
from jumar.isa.scalar import printing
from jumar.isa.tensor import methods as methods
from jumar.isa.tensor import shape_info as shapes
from jumar.isa.tensor.methods import CacheMode, CacheRwMode, Hardware
from jumar.isa.tensor.types import TensorType, TPosition, global_tensor, local_tensor, placeholder_tensor

if TYPE_CHECKING:
    from asc.language.core.types.shape_info import ShapeInfo

__all__ = ["GlobalTensor", "LocalMemAllocator", "LocalTensor"]
export_siblings(__name__)


class BaseTensor(Object):
    shape: tuple[int, ...] | None = None
    """What `LocalTensorAuto` or `TBuf.get` was given, if it is constant. As in pyasc, a slice keeps it."""
    __iter__ = None

    @property
    def dtype(self) -> ir.DType:
        if self.ref.type.dtype is None:
            raise ValueError("this GlobalTensor has no dtype yet; call set_global_buffer first")
        return self.ref.type.dtype

    def __getitem__(self, index: RuntimeInt | slice) -> Self:
        """`tensor[n:]`, or `tensor[n]`: the tensor from element n on."""
        if isinstance(index, slice):
            if index.stop is not None or index.step is not None:
                error = TypeError("a tensor's slice has a start, but no stop and no step")
                error.add_note("write tensor[start:], and give the length to the call that uses it")
                raise error
            index = 0 if index.start is None else index.start
        rest = call(methods.SLICE, self, index)
        rest.shape = self.shape
        return rest

    def __setitem__(self, index: Any, value: Any) -> None:
        error = TypeError("a tensor's elements cannot be assigned with []")
        error.add_note("use tensor.set_value(index, value) for one element, or asc.data_copy for many")
        raise error

    def __call__(self, index: RuntimeInt) -> ir.Value:
        """The element, as `get_value` gives it."""
        return call(methods.GET_VALUE, self, index)

    def get_shape_info(self) -> ShapeInfo:
        """The shape that `set_shape_info` gave."""
        from asc.language.core.types.shape_info import ShapeInfo  # noqa: F401  `call` wraps its result in this class

        return call(shapes.GET_SHAPE_INFO, self)

    def set_shape_info(self, shape_info: ShapeInfo) -> None:
        """Attach a shape, for the library calls that read one, such as `softmax`."""
        call(shapes.SET_SHAPE_INFO, self, shape_info)


def rebind(tensor: BaseTensor, type_: TensorType) -> None:
    """Give it a new variable, so that its earlier uses keep their dtype and memory."""
    old = tensor.ref
    tensor.ref = ir.declare(type_, label=old.label)
    require_kernel("a tensor").replaced[tensor.ref] = old


class GlobalTensor(BaseTensor):
    """A view of global memory. It has no memory and no dtype until `set_global_buffer`."""

    def __init__(self) -> None:
        require_kernel("GlobalTensor")
        self.ref = ir.declare(global_tensor(None))

    def set_global_buffer(self, buffer: GlobalAddress | None = None, buffer_size: RuntimeInt | None = None) -> None:
        """Start at `buffer`, and take its dtype. `buffer_size` counts elements."""
        require_kernel("set_global_buffer")
        pointer = buffer.type if isinstance(buffer, ir.Value) else None
        if not isinstance(pointer, ir.Pointer) or pointer.dtype is None:
            given = "an address with no dtype" if isinstance(pointer, ir.Pointer) else describe(buffer)
            raise ValueError(f"set_global_buffer needs a typed GlobalAddress, such as an array argument, not {given}")
        if self.ref.type.dtype is None:
            self.ref.retype(global_tensor(pointer.dtype))
        elif self.ref.type.dtype is not pointer.dtype:
            rebind(self, global_tensor(pointer.dtype))
        call(methods.SET_GLOBAL_BUFFER, self, buffer, buffer_size)

    def get_phy_addr(self, offset: RuntimeInt = 0) -> GlobalAddress:
        """The address of element `offset`."""
        return call(methods.GLOBAL_ADDRESS, self, offset)

    def get_size(self) -> ir.Value:
        """The elements that are left of `buffer_size`, or 0 if none was given."""
        return call(methods.GLOBAL_SIZE, self)

    def get_value(self, offset: RuntimeInt) -> ir.Value:
        """Read one element, on the scalar unit."""
        return self(offset)

    def reinterpret_cast(self, dtype: ir.DType) -> GlobalTensor:
        """The same bytes as another dtype, such as packed int8 as int4."""
        # Only the 950 has the vendor's method; a cast of the address works on every chip.
        address = ir.coerce(self.get_phy_addr(), ir.Pointer(require_dtype("dtype", dtype)))
        view = GlobalTensor()
        view.set_global_buffer(address, self.get_size() * self.dtype.bits // dtype.bits)
        return view

    def set_value(self, offset: RuntimeInt, value: RuntimeNumeric) -> None:
        """Write one element, on the scalar unit."""
        call(methods.SET_VALUE, self, offset, value)

    def set_l2_cache_hint(
        self, mode: CacheMode = CacheMode.CACHE_MODE_NORMAL, rw_mode: CacheRwMode = CacheRwMode.RW
    ) -> None:
        """Whether accesses through this tensor are kept in L2. Results do not depend on it."""
        call(methods.SET_L2_CACHE_HINT, self, mode, rw_mode)


class LocalTensor(BaseTensor):
    """`tile_size` elements at byte `addr` of a core's own memory. With only a dtype, it has no memory yet."""

    is_placeholder = False
    """Made with only a dtype, so that it takes the position of whatever it is given."""

    def __init__(
        self,
        dtype: ir.DType,
        pos: TPosition | RuntimeInt | None = None,
        addr: RuntimeInt | None = None,
        tile_size: RuntimeInt | None = None,
    ) -> None:
        require_kernel("LocalTensor")
        require_dtype("a LocalTensor's dtype", dtype)
        if not isinstance(pos, TPosition) and addr is None and tile_size is None:
            pos, addr = None, pos
        if pos is None and addr is None and tile_size is None:
            self.ref = ir.declare(placeholder_tensor(dtype))
            self.is_placeholder = True
        else:
            place = [0 if number is None else number for number in (addr, tile_size)]
            self.ref = call(methods.LOCAL_TENSOR, dtype, TPosition.VECIN if pos is None else pos, *place).ref

    def get_length(self) -> ir.Value:
        """Its size in bytes."""
        return call(methods.GET_LENGTH, self)

    def get_phy_addr(self, offset: RuntimeInt = 0) -> ir.Value:
        """The byte address of element `offset` in its memory."""
        # A call that takes bare addresses, such as trans_data_to_5hd, has no other way to learn their dtype.
        require_kernel("get_phy_addr").objects["addressed dtype"] = self.dtype
        return call(methods.LOCAL_ADDRESS, self, offset)

    def get_position(self) -> ir.Value:
        """The number of its `TPosition`."""
        return call(methods.GET_POSITION, self)

    def get_size(self) -> ir.Value:
        """Its size in elements."""
        return call(methods.LOCAL_SIZE, self)

    def get_user_tag(self) -> ir.Value:
        """The number that `set_user_tag` attached."""
        return call(methods.GET_USER_TAG, self)

    def get_value(self, index: RuntimeInt) -> ir.Value:
        """Read one element, on the scalar unit."""
        return self(index)

    def print(self, data_len: RuntimeInt) -> None:
        """Print the first `data_len` elements, as `dump_tensor` does."""
        call(printing.DUMP_TENSOR, self, 0, data_len)

    def to_file(self, file_name: str) -> None:
        """Drain the pipes and save its bytes, for `numpy.fromfile`. A card cannot do this."""
        call(methods.TO_FILE, self, file_name)

    def reinterpret_cast(self, dtype: ir.DType) -> LocalTensor:
        """The same bytes as another dtype."""
        return call(methods.REINTERPRET_CAST, self, dtype)

    def set_addr_with_offset(self, src: LocalTensor, offset: RuntimeInt) -> None:
        """Point this tensor at element `offset` of `src`."""
        if self.is_placeholder and isinstance(src, LocalTensor):
            self.ref.retype(local_tensor(self.dtype, src.ref.type.position))
            self.is_placeholder = False
        call(methods.SET_ADDR_WITH_OFFSET, self, src, offset)

    def set_buffer_len(self, data_len: RuntimeInt) -> None:
        """Set its size in bytes."""
        call(methods.SET_BUFFER_LEN, self, data_len)

    def set_size(self, size: RuntimeInt = 0) -> None:
        """Set its size in elements."""
        call(methods.SET_SIZE, self, size)

    def set_user_tag(self, tag: RuntimeInt = 0) -> None:
        """Attach a number to the buffer. It passes through a queue with it."""
        call(methods.SET_USER_TAG, self, tag)

    def set_value(self, index: RuntimeInt, value: RuntimeNumeric) -> None:
        """Write one element, on the scalar unit."""
        call(methods.SET_VALUE, self, index, value)


CLASSES.update(GlobalTensor=GlobalTensor, LocalTensor=LocalTensor)


class LocalMemAllocator(Object):
    """Hands out one local memory from its start, for a kernel with no `TPipe`."""

    def __init__(self, hard: Hardware = Hardware.UB) -> None:
        require_kernel("LocalMemAllocator")
        if not isinstance(hard, Hardware):
            raise TypeError(f"LocalMemAllocator takes a constant asc.Hardware, not {describe(hard)}")
        self.hard = hard
        self.ref = ir.declare(methods.allocator_type(hard))

    def get_cur_addr(self) -> ir.Value:
        """The byte address that the next tensor gets."""
        return call(methods.GET_CUR_ADDR, self)

    def alloc(self, pos: TPosition, data_type: ir.DType, tile_size: RuntimeInt) -> LocalTensor:
        """The next `tile_size` elements, with no padding."""
        return call(methods.ALLOC, self, pos, data_type, tile_size)
