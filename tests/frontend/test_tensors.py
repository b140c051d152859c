"""GlobalTensor, LocalTensor, shape info and LocalMemAllocator."""

import numpy as np
import pytest

import asc
import jumar
from asc.codegen.errors import CodegenError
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
    assert results(kernel, 6, x, 3) == [6, 6, 0, 5, 7, 0]
    assert x.tolist() == [0, 1, 2, 3, 4, 5, -1, 7, 8, 9]


def test_a_global_tensor_as_another_dtype():
    @asc.jit
    def kernel(y, x):
        tensor = asc.GlobalTensor()
        tensor.set_global_buffer(x, 4)
        halves = tensor[1:].reinterpret_cast(asc.uint16)
        put(y, halves(1), halves.get_size(), tensor.reinterpret_cast(asc.int4).get_size())

    assert results(kernel, 3, np.array([0, 1, 2, 3], np.float32)) == [0x3F80, 8, 32]


WIDE, NARROW = np.array([1, 3], np.int32), np.array([20], np.int16)


def test_a_global_tensor_is_bound_again_to_another_dtype():
    @asc.jit
    def kernel(y, wide, narrow, n):
        tensor = bound(narrow)
        before = tensor(0)
        tensor.set_global_buffer(wide)
        put(y, before, tensor(0))
        for i in range(n):
            tensor.set_global_buffer(wide + i)
            first = tensor(0)
            tensor.set_global_buffer(narrow)
            put(y + 2 + i, first + tensor(0))

    assert results(kernel, 4, WIDE, NARROW, 2) == [20, 1, 21, 23]


@asc.jit
def rebound_for_the_next_iteration(y, wide, narrow, n):
    tensor = bound(wide)
    for i in range(n):
        put(y + i, tensor(0))
        tensor.set_global_buffer(narrow)


@asc.jit
def rebound_under_a_loops_test(y, wide, narrow, n):
    tensor = bound(wide)
    while tensor(0) < n:
        n -= 1
        if n > 0:
            tensor.set_global_buffer(narrow)


@asc.jit
def rebound_in_a_branch(y, wide, narrow, n):
    tensor = bound(wide)
    if n > 5:
        tensor.set_global_buffer(narrow)
    put(y, tensor(0))


@asc.jit
def rebound_after_a_choice(y, wide, narrow, n):
    tensor = bound(wide)
    if n > 5:
        tensor = bound(wide + 1)
    tensor.set_global_buffer(narrow)
    put(y, tensor(0))


@pytest.mark.parametrize(
    "kernel", [rebound_for_the_next_iteration, rebound_under_a_loops_test, rebound_in_a_branch, rebound_after_a_choice]
)
def test_a_use_that_could_get_the_wrong_binding_is_refused(kernel):
    with pytest.raises(CodegenError, match=r"uses 'tensor', which line \d+ binds to another dtype") as caught:
        results(kernel, 2, WIDE, NARROW, 2)
    assert "tensor(0)" in caught.value.excerpt[0]


def test_a_tensor_that_two_queues_fill_in_place_is_in_the_memory_of_each():
    @asc.jit
    def kernel(y, n):
        pipe, in_ub, in_l1 = asc.TPipe(), asc.TQue(VECIN, 0), asc.TQue(asc.TPosition.A1, 0)
        pipe.init_buffer(in_ub, 1, 32)
        pipe.init_buffer(in_l1, 1, 32)
        tensor = asc.LocalTensor(asc.int32)
        for i in range(n):
            in_ub.alloc_tensor(tensor)
            first = tensor.get_position()
            in_ub.free_tensor(tensor)
            in_l1.alloc_tensor(tensor)
            put(y + 2 * i, first, tensor.get_position())
            in_l1.free_tensor(tensor)

    assert results(kernel, 4, 2) == [VECIN, asc.TPosition.A1] * 2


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
