import numpy as np
import pytest

import asc
import jumar
from tests.machine.support import GM, VECCALC, VECIN, VECOUT, Event, fault, order, tensor_at


@asc.jit
def misuse(x, mistake: int, count: int, nbytes: int):
    pipe = asc.TPipe()
    queue = asc.TQue(VECIN, 1)
    other = asc.TQue(VECIN, 1)
    pipe.init_buffer(queue, count, nbytes)
    if mistake == 1:
        other.alloc_tensor(x.dtype)  # no buffers
    pipe.init_buffer(other, 1, 32)
    tensor = queue.alloc_tensor(x.dtype)
    if mistake == 2:
        queue.alloc_tensor(x.dtype)  # none free
    elif mistake == 3:
        queue.deque(x.dtype)  # empty
    elif mistake == 4:
        other.free_tensor(tensor)  # foreign
    elif mistake == 5:
        queue.enque(tensor)  # left queued
        return
    queue.free_tensor(tensor)
    if mistake == 6:
        queue.free_tensor(tensor)  # twice
    elif mistake == 7:
        for _ in range(count):
            queue.free_tensor(queue.alloc_tensor(x.dtype))  # ids


@pytest.mark.parametrize(
    ("arguments", "kind", "source", "words"),
    [
        ((1, 1, 32), "invalid-argument", "no buffers", "has no buffers"),
        ((2, 1, 32), "queue", "none free", "all 1 buffers"),
        ((3, 1, 32), "queue", "empty", "empty"),
        ((4, 1, 32), "queue", "foreign", "did not come from"),
        ((5, 1, 32), "flag", "left queued", "MTE2_V id 0 is still set"),
        ((6, 1, 32), "queue", "twice", "already freed on line"),
        ((7, 9, 32), "capacity", "ids", "event ids of V_MTE2"),
        ((0, 2, 98305), "capacity", "count, nbytes", "196672 bytes of UB"),
        ((0, 65, 32), "capacity", "count, nbytes", "65 buffers"),
    ],
)
def test_a_broken_queue_protocol_stops_at_its_line(arguments, kind, source, words):
    with fault(kind, source, words):
        misuse[2](np.zeros(8, np.float32), *arguments)
    misuse[2](np.zeros(8, np.float32), 0, 1, 32)


def test_a_queue_is_first_in_first_out_and_reports_its_state():
    @asc.jit
    def kernel(x, y, state):
        pipe = asc.TPipe()
        queue = asc.TQueBind(VECIN, VECOUT, 3)
        pipe.init_buffer(queue, 3, 32)
        notes = tensor_at(state)
        for step in range(6):
            if step < 3:
                tensor = queue.alloc_tensor(x.dtype)
                asc.data_copy(tensor, tensor_at(x + (2 - step) * 8), 8)
                queue.enque(tensor)
            else:
                tensor = queue.deque(x.dtype)
                asc.data_copy(tensor_at(y + (step - 3) * 8), tensor, 8)
                queue.free_tensor(tensor)
            notes.set_value(step * 4, queue.get_tensor_count_in_que())
            notes.set_value(step * 4 + 1, queue.has_tensor_in_que())
            notes.set_value(step * 4 + 2, queue.vacant_in_que())
            notes.set_value(step * 4 + 3, queue.has_idle_buffer())

    x, y, state = np.arange(24, dtype=np.int32).reshape(3, 8), np.zeros((3, 8), np.int32), np.zeros((6, 4), np.int32)
    kernel[1](x, y, state)
    np.testing.assert_array_equal(y, x[::-1])
    np.testing.assert_array_equal(state, [[n, n > 0, n < 3, n < 3] for n in (1, 2, 3, 2, 1, 0)])


def test_enque_on_a_full_queue_gives_false_and_warns():
    @asc.jit
    def kernel(y):
        pipe = asc.TPipe()
        queue = asc.TQue(VECIN, 1)
        pipe.init_buffer(queue, 2, 32)
        tensor_at(y).set_value(0, queue.enque(queue.alloc_tensor(y.dtype)))
        tensor_at(y).set_value(1, queue.enque(queue.alloc_tensor(y.dtype)))
        queue.deque(y.dtype)

    y = np.full(2, 9, np.int32)
    with pytest.warns(jumar.KernelWarning, match="depth of 1"):
        kernel[1](y)
    assert y.tolist() == [1, 0]


def test_a_queue_of_depth_zero_works_in_place():
    @asc.jit
    def kernel(x, y):
        pipe = asc.TPipe()
        queue = asc.TQueBind(VECIN, VECOUT, 0)
        pipe.init_buffer(queue, 2, 32)
        tensor = asc.LocalTensor(x.dtype)
        for step in range(5):
            queue.alloc_tensor(tensor)
            asc.data_copy(tensor, tensor_at(x + step * 8), 8)
            queue.enque(tensor)
            queue.deque(tensor)
            asc.data_copy(tensor_at(y + step * 8), tensor, 8)
            queue.free_tensor(tensor)

    x, y = np.arange(40, dtype=np.float32), np.zeros(40, np.float32)
    kernel[1](x, y)
    np.testing.assert_array_equal(y, x)


@asc.jit
def pools(y, nbytes: int):
    pipe = asc.TPipe()
    first = asc.TBufPool(VECCALC, 2)
    second = asc.TBufPool(VECCALC, 2)
    plain, a, b = asc.TBuf(VECCALC), asc.TBuf(VECCALC), asc.TBuf(VECCALC)
    pipe.init_buffer(plain, 33)
    pipe.init_buf_pool(first, 256)
    pipe.init_buf_pool(second, 128, first)
    first.init_buffer(a, 128)
    asc.duplicate(a.get(y.dtype), 7, 16)
    first.reset()
    second.init_buffer(b, nbytes)
    out = tensor_at(y)
    out.set_value(0, b.get_with_offset(8, 32, y.dtype).get_value(0))
    out.set_value(1, plain.get(y.dtype).get_size())
    out.set_value(2, asc.pop_stack_buffer(y.dtype).get_size())


def test_pools_share_memory_and_the_stack_is_what_remains():
    y = np.zeros(3, np.int32)
    pools[1](y, 64)
    assert y.tolist() == [7, 16, (184 * 1024 - 64 - 256) // 4]
    pools[1](y, 256)  # A pool gets all of the one that it shares.
    with fault("capacity", "second.init_buffer", "its pool has 256"):
        pools[1](y, 257)


def test_event_ids_are_the_lowest_free():
    @asc.jit
    def kernel(y):
        pipe, out = asc.TPipe(), tensor_at(y)
        first = pipe.alloc_event_id(Event.V_S)
        out.set_value(0, pipe.alloc_event_id(Event.V_S))
        out.set_value(1, pipe.fetch_event_id(Event.V_S))
        out.set_value(2, pipe.fetch_event_id(Event.S_V))
        pipe.release_event_id(first, Event.V_S)
        out.set_value(3, asc.get_tpipe_ptr().fetch_event_id(Event.V_S))
        order(Event.V_S)

    y = np.full(4, -1, np.int32)
    kernel[1](y)
    assert y.tolist() == [1, 2, 0, 0]


@asc.jit
def there_and_back(x, y, mistake: int):
    pipe = asc.TPipe()
    queue = asc.TQueBind(VECIN, VECOUT, 1)
    pipe.init_buffer(queue, 1, 32)
    tensor = queue.alloc_tensor(x.dtype)
    asc.data_copy(tensor, tensor_at(x), 8)
    queue.enque(tensor, GM, VECIN)
    if mistake == 1:
        queue.deque(x.dtype, VECOUT, GM)  # other positions
    elif mistake == 2:
        queue.deque(x.dtype)  # no positions
    tensor = queue.deque(x.dtype, GM, VECIN)
    asc.adds(tensor, tensor, 1, 8)
    queue.enque(tensor, VECOUT, GM)
    asc.data_copy(tensor_at(y), queue.deque(x.dtype, VECOUT, GM), 8)
    queue.free_tensor(tensor)


def test_a_deque_names_the_positions_of_its_enque():
    x, y = np.arange(8, dtype=np.int32), np.zeros(8, np.int32)
    there_and_back[1](x, y, 0)
    np.testing.assert_array_equal(y, x + 1)
    with fault("queue", "other positions", "waits for V_MTE3, but the enque on line .* set MTE2_V"):
        there_and_back[1](x, y, 1)
    with fault("queue", "no positions", "waits for MTE2_MTE3"):
        there_and_back[1](x, y, 2)


def test_a_call_names_only_positions_in_gm_and_ub():
    @asc.jit
    def kernel():
        pipe = asc.TPipe()
        queue = asc.TQue(VECIN, 1)
        pipe.init_buffer(queue, 1, 32)
        queue.enque(queue.alloc_tensor(asc.int32), GM, asc.TPosition.A1)

    with fault("invalid-argument", "enque", "not A1"):
        kernel[1]()


def test_a_deque_in_place_takes_only_its_own_tensors():
    @asc.jit
    def kernel():
        pipe = asc.TPipe()
        queue, other = asc.TQue(VECIN, 0), asc.TQue(VECIN, 0)
        pipe.init_buffer(queue, 1, 32)
        pipe.init_buffer(other, 1, 32)
        tensor = asc.LocalTensor(asc.int32)
        queue.alloc_tensor(tensor)
        queue.enque(tensor)
        other.deque(tensor)

    with fault("queue", "other.deque", "did not come from"):
        kernel[1]()


def test_a_pool_has_at_most_16_buffers():
    @asc.jit
    def kernel(count: asc.ConstExpr[int]):
        pipe, pool = asc.TPipe(), asc.TBufPool(VECCALC, 17)
        pipe.init_buf_pool(pool, 1024)
        pool.init_buffer(asc.TQue(VECIN, 1), count, 32)

    kernel[1](16)
    with fault("capacity", "pool.init_buffer", "its pool allows 16"):
        kernel[1](17)


@asc.jit
def pool_of_16(pipe, shared, resets: bool = True):
    pool, queue = asc.TBufPool(VECCALC, 16), asc.TQue(VECIN, 1)
    pipe.init_buf_pool(pool, 64, shared)
    pool.init_buffer(queue, 1, 64)
    queue.free_tensor(queue.alloc_tensor(asc.int32))
    if resets:
        pool.reset()


@asc.jit
def beside_other_pools(y, in_a_loop: int, written_out: asc.ConstExpr[int], use: int):
    pipe, oldest, shared = asc.TPipe(), asc.TBufPool(VECCALC, 2), asc.TBufPool(VECCALC, 1)
    kept, queue = asc.TBuf(VECCALC), asc.TQue(VECIN, 1)
    pipe.init_buf_pool(oldest, 128)
    pipe.init_buf_pool(shared, 64)
    oldest.init_buffer(kept, 32)
    oldest.init_buffer(queue, 1, 32)
    kept.get(y.dtype).set_value(0, 7)
    tensor = queue.alloc_tensor(y.dtype)
    if use == 3:
        queue.enque(tensor)
    for _ in range(in_a_loop):
        pool_of_16(pipe, shared)
    for _ in asc.static_range(written_out):
        other, buffer = asc.TBufPool(VECCALC, 16), asc.TBuf(VECCALC)
        pipe.init_buf_pool(other, 64, shared)
        other.init_buffer(buffer, 64)
    if use == 1:
        tensor_at(y).set_value(0, kept.get(y.dtype).get_value(0))
    elif use == 2:
        queue.free_tensor(tensor)
    elif use == 3:
        queue.deque(y.dtype)
    elif use == 4:
        oldest.reset()
    elif use == 5:
        pipe.init_buf_pool(oldest, 64)
        oldest.init_buffer(kept, 64)
        tensor_at(y).set_value(0, kept.get(y.dtype).get_size())


@pytest.mark.parametrize(("in_a_loop", "written_out"), [(100, 0), (0, 11)])
def test_a_pool_keeps_its_buffers_beside_others(in_a_loop, written_out):
    y = np.zeros(1, np.int32)
    beside_other_pools[1](y, in_a_loop, written_out, 1)
    assert y[0] == 7


def test_a_pool_that_others_have_pushed_out_is_refused_until_it_is_initialised_again():
    y = np.zeros(1, np.int32)
    beside_other_pools[1](y, 0, 12, 0)
    for use, source in enumerate(("kept.get", "free_tensor", "deque", "oldest.reset"), 1):
        with fault("capacity", source, "191 buffers"):
            beside_other_pools[1](y, 0, 12, use)
    beside_other_pools[1](y, 0, 12, 5)
    assert y[0] == 16


def test_a_pool_that_is_dropped_without_a_reset_keeps_its_event_ids():
    @asc.jit
    def kernel(count: int):
        pipe, shared = asc.TPipe(), asc.TBufPool(VECCALC, 1)
        pipe.init_buf_pool(shared, 64)
        for _ in range(count):
            pool_of_16(pipe, shared, False)

    kernel[1](8)
    with fault("capacity", "free_tensor", "event ids"):
        kernel[1](9)


@asc.jit
def deque_twice(y, frees: int):
    pipe, queue, out = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 1), asc.GlobalTensor()
    pipe.init_buffer(queue, 2, 32)
    out.set_global_buffer(y)
    tensor = queue.alloc_tensor(y.dtype)
    tensor.set_value(0, 7)
    queue.enque(tensor)
    tensor = queue.deque(y.dtype)
    if frees:
        queue.free_tensor(tensor)
    again = queue.deque(y.dtype)  # again
    out.set_value(0, again.get_value(0))
    queue.free_tensor(again)


def test_an_empty_queue_of_depth_one_gives_its_last_tensor_again_with_a_warning():
    y = np.zeros(1, np.int32)
    with pytest.warns(jumar.KernelWarning, match="gives its last tensor again"):
        deque_twice[1](y, 0)
    assert y[0] == 7
    with fault("queue", "# again", "empty"):
        deque_twice[1](y, 1)
