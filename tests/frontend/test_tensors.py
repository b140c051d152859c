"""GlobalTensor, LocalTensor, shape info and LocalMemAllocator."""

import numpy as np
import pytest

import asc
import jumar
from tests.frontend.support import bound, put, results

VECIN = asc.TPosition.VECIN


def test_global_tensor():
    @asc.jit
    def kernel(y, x, n):
        tensor = asc.GlobalTensor()
        tensor.set_global_buffer(x + n, 6)
        tensor.set_l2_cache_hint(asc.CacheMode.CACHE_MODE_DISABLE)
        tail = tensor[2:]
        tail.set_value(1, -1)
        again = bound(tail.get_phy_addr(2))
        put(y, tensor.get_size(), tail.get_size(), again.get_size(), tail(0), again.get_value(0), int(x) % 512)

    x = np.arange(10, dtype=np.int16)
    assert results(kernel, 6, x, 3) == [6, 4, 0, 5, 7, 0]
    assert x.tolist() == [0, 1, 2, 3, 4, 5, -1, 7, 8, 9]


def test_a_global_tensor_as_another_dtype():
    @asc.jit
    def kernel(y, x):
        tensor = asc.GlobalTensor()
        tensor.set_global_buffer(x, 4)
        halves = tensor[1:].reinterpret_cast(asc.uint16)
        put(y, halves(1), halves.get_size(), tensor.reinterpret_cast(asc.int4).get_size())

    assert results(kernel, 3, np.array([0, 1, 2, 3], np.float32)) == [0x3F80, 6, 32]


def test_local_tensor():
    @asc.jit
    def kernel(y, n):
        tensor = asc.LocalTensor(asc.float32, VECIN, 64, n)
        tensor.set_value(8, 1.0)
        halves = tensor[8:].reinterpret_cast(asc.uint16)
        put(y, tensor.get_size(), tensor.get_length(), tensor.get_phy_addr(2), halves.get_size(), halves(1))
        moved = asc.LocalTensor(asc.uint8)
        moved.set_addr_with_offset(tensor, 8)
        tensor.set_size(4)
        tensor.set_user_tag(n)
        put(y + 5, moved.get_value(3), tensor.get_size(), tensor.get_user_tag(), tensor.get_position())

    assert results(kernel, 9, 16) == [16, 64, 72, 16, 0x3F80, 0x3F, 4, 16, VECIN]


def test_shape_info_belongs_to_its_tensor():
    @asc.jit
    def kernel(y, n):
        first, second = bound(y), asc.LocalTensor(asc.half, VECIN, 0, 16)
        first.set_shape_info(asc.ShapeInfo(asc.array(asc.int32, [3, n]), [3, 5]))
        for i in range(1000):
            second.set_shape_info(asc.ShapeInfo([i % 7, 2, 2]))
        info = first.get_shape_info()
        put(y, info.shape(1), info.original_shape(1), asc.get_shape_size(second.get_shape_info()))

    assert results(kernel, 3, 8) == [8, 5, 999 % 7 * 4]


@asc.jit
def allocate(y, n):
    allocator = asc.LocalMemAllocator()
    allocator.alloc(VECIN, asc.half, 32)
    second = allocator.alloc(asc.TPosition.VECOUT, asc.float32, n)
    put(y, second.get_phy_addr(), allocator.get_cur_addr())


def test_the_allocator_hands_out_memory_in_order():
    assert results(allocate, 2, 8) == [64, 96]


@asc.jit
def unbound(y, n):
    put(y, asc.GlobalTensor().get_value(0))


@asc.jit
def unbound_local(y, n):
    put(y, asc.LocalTensor(asc.half).get_value(0))


@asc.jit
def past_an_array(y, n):
    put(y, asc.array(asc.int32, 4)[n])


@asc.jit
def cut_field(y, n):
    asc.BinaryRepeatParams(dst_rep_stride=n)


@asc.jit
def divide(y, n):
    put(y, 1 // n)


@pytest.mark.parametrize(
    ("kernel", "n", "kind", "says"),
    [
        (allocate, 1 << 16, "capacity", "262208 bytes of UB"),
        (unbound, 0, "invalid-argument", "bound"),
        (unbound_local, 0, "invalid-argument", "bound"),
        (past_an_array, 4, "out-of-bounds", "index 4 is outside an array of 4"),
        (cut_field, 256, "invalid-argument", "dst_rep_stride is 256, but must be from 0 to 255"),
        (divide, 0, "invalid-argument", "zero"),
    ],
)
def test_faults_name_the_line(kernel, n, kind, says):
    with pytest.raises(jumar.KernelError, match=says) as caught:
        results(kernel, 2, n)
    assert (caught.value.kind, caught.value.file) == (kind, __file__)
