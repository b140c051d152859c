"""The mask, the flags, the event ids and the modes after a call. The values are those of the vendor's headers."""

import numpy as np
import pytest

import asc
import jumar
from asc.runtime import config
from tests.machine.support import VECCALC, VECIN, VECOUT, Event, fault, tensor_at
from tests.sanitizer.support import assert_found, assert_silent, findings_of, ones

A2, A950, INFERENCE = "Ascend910B1", "Ascend950PR", "Ascend310P"
F16, F32, U32 = asc.float16, asc.float32, asc.uint32
CHIPS = (A2, INFERENCE, A950)
BEFORE, EVERY = 0b11111, 2**128 - 1


def on(chip):
    config.set_platform(config.Backend.Model, chip)


def ub(region, dtype=F32):
    return asc.LocalTensor(dtype, VECCALC, region * 32768, 32768 * 8 // dtype.bits)


def fence():
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)


def lanes(count):
    return 2**count - 1


def unary():
    return asc.UnaryRepeatParams(1, 1, 8, 8)


def gather_mask(counts, mask):
    asc.gather_mask(ub(0), ub(1), 2, counts, mask, asc.GatherMaskParams(1, 1, 8, 0))


def select_without_setting():
    mode, params = asc.SelMode.VSEL_TENSOR_TENSOR_MODE, asc.BinaryRepeatParams(1, 1, 1, 8, 8, 8)
    asc.select(ub(0), ub(2, asc.uint8), ub(1), ub(1), mode, [0b101, 0], 1, params, is_set_mask=False)


class Step:
    """Python that runs while a kernel is traced."""

    def __init__(self, function):
        self.function = function

    def __call__(self, *args):
        self.function(*args)


@asc.jit
def traced(y, step: asc.ConstExpr):
    step(tensor_at(y))


def launch(function, y=None):
    traced[1](ones() if y is None else y, Step(function))


MASKS = {
    "count": (lambda: asc.abs(ub(0), ub(1), 70), EVERY, EVERY, BEFORE),
    "lanes": (lambda: asc.abs(ub(0), ub(1), 9, 1, unary()), lanes(9), lanes(9), BEFORE),
    "bits": (lambda: asc.abs(ub(0), ub(1), [0b1010, 0], 1, unary()), 0b1010, 0b1010, 0b1010),
    "select": (select_without_setting, 0b101, 0b101, 0b101),
    "brcb": (lambda: asc.brcb(ub(0), ub(1), 1, asc.BrcbRepeatParams(1, 8)), EVERY, EVERY, BEFORE),
    "gather": (lambda: asc.gather(ub(0), ub(1), ub(2, U32), 0, 70), lanes(6), lanes(6), BEFORE),
    "gather lanes": (lambda: asc.gather(ub(0), ub(1), ub(2, U32), 0, 9, 1, 8), lanes(9), lanes(9), lanes(9)),
    "gather_mask": (lambda: gather_mask(False, 0), 0, 0, 0xAAAAAAAAAAAAAAAA),
    "gather_mask count": (lambda: gather_mask(True, 48), 48, 48, 0xAAAAAAAAAAAAAAAA),
    "sum": (lambda: asc.reduce_sum(ub(0), ub(1), ub(2), 192), EVERY, 3, BEFORE),
    "sum lanes": (lambda: asc.reduce_sum(ub(0), ub(1), ub(2), 64, 6, 8), 6, 6, BEFORE),
    "long sum": (lambda: asc.reduce_sum(ub(0), ub(1), ub(2), 64, 65, 8), 0b11, 0b11, BEFORE),
    "short max": (lambda: asc.reduce_max(ub(0), ub(1), ub(2), 40), lanes(40), lanes(40), BEFORE),
    "max": (lambda: asc.reduce_max(ub(0), ub(1), ub(2), 64 * 40), 0b101, 0b101, BEFORE),
    "max and rest": (lambda: asc.reduce_max(ub(0), ub(1), ub(2), 200), 0b11, 0b11, BEFORE),
    "min and index": (lambda: asc.reduce_min(ub(0), ub(1), ub(2), 192, True), 0b10101, 0b10101, BEFORE),
    "empty max": (lambda: asc.reduce_max(ub(0), ub(1), ub(2), 0, 1, 8), BEFORE, BEFORE, BEFORE),
    "pipe": (asc.TPipe, EVERY, BEFORE, EVERY),
}


@pytest.mark.parametrize("chip", CHIPS)
def test_the_mask_that_each_call_leaves(chip):
    def probe(out):
        marks = ub(3, F16)
        for row, (call, *_) in enumerate(MASKS.values()):
            asc.duplicate(ub(2, U32), 0, 128)
            asc.duplicate(marks, 0.0, 128)
            asc.set_vector_mask(5, dtype=F16, mode=asc.MaskMode.NORMAL)
            call()
            asc.adds(marks, marks, 1.0, 0, 1, unary(), is_set_mask=False)
            fence()
            asc.data_copy(out[row * 128], marks, 128)
            fence()

    on(chip)
    y = np.zeros((len(MASKS), 128), np.float16)
    launch(probe, y)
    left = [int.from_bytes(np.packbits(row == 1, bitorder="little"), "little") for row in y]
    assert dict(zip(MASKS, left, strict=True)) == {name: row[1 + CHIPS.index(chip)] for name, row in MASKS.items()}


@pytest.mark.parametrize(
    ("chip", "reduce", "is_ordered"),
    [
        (A2, lambda: asc.reduce_max(ub(0), ub(1), ub(2), 64), True),
        (A2, lambda: asc.reduce_max(ub(0), ub(1), ub(2), 64, True), False),
        (A2, lambda: asc.reduce_max(ub(0), ub(1), ub(2), 65, True), True),
        (A2, lambda: asc.reduce_sum(ub(0), ub(1), ub(2), 64, 64, 8), True),
        (A2, lambda: asc.reduce_sum(ub(0), ub(1), ub(2), 64, 65, 8), False),
        (A950, lambda: asc.reduce_sum(ub(0), ub(1), ub(2), 64), True),
        (A950, lambda: asc.reduce_max(ub(0), ub(1), ub(2), 64), False),
    ],
)
def test_whether_a_reduction_orders_the_copy_of_its_result(chip, reduce, is_ordered):
    def body(out):
        asc.duplicate(ub(1), 1.0, 8192)
        asc.duplicate(ub(0), 1.0, 8)
        fence()
        reduce()
        asc.data_copy(out, ub(0), 8)

    on(chip)
    assert {finding.kind for finding in findings_of(lambda: launch(body, ones(8)))} == (
        set() if is_ordered else {"race"}
    )


def test_select_leaves_its_scalar_in_the_compare_register():
    def body(out):
        asc.select(ub(0), ub(2, asc.uint8), ub(1), 2.5, asc.SelMode.VSEL_TENSOR_SCALAR_MODE, 64)
        asc.get_cmp_mask(ub(0))
        fence()
        asc.data_copy(out, ub(0), 8)

    y = ones()
    launch(body, y)
    assert (y[:4] == 2.5).all()


def test_a_gather_keeps_its_repeats_in_8_bits_before_the_950():
    @asc.jit
    def kernel(count: int):
        offsets = asc.LocalTensor(U32, VECCALC, 65536, 16384)
        asc.duplicate(offsets, 0, 16384)
        asc.gather(asc.LocalTensor(F32, VECCALC, 0, 16384), asc.LocalTensor(F32, VECCALC, 131072, 8), offsets, 0, count)

    kernel[1](256 * 64 - 1)
    with fault("invalid-argument", "asc.gather", "from 0 to 16383"):
        kernel[1](256 * 64)
    on(A950)
    kernel[1](256 * 64)


@pytest.mark.parametrize(("chip", "kinds"), [(A2, {"race"}), (A950, set())])
@pytest.mark.parametrize("in_pool", [False, True])
def test_a_reset_is_no_barrier(chip, kinds, in_pool):
    def body(memory):
        pipe, outgoing, incoming = asc.TPipe(), asc.TQue(VECOUT, 1), asc.TQue(VECIN, 1)
        first = second = pipe
        if in_pool:
            first, second = asc.TBufPool(VECCALC, 1), asc.TBufPool(VECCALC, 1)
            pipe.init_buf_pool(first, 128)
            pipe.init_buf_pool(second, 128, first)
        first.init_buffer(outgoing, 1, 128)
        tile = outgoing.alloc_tensor(F32)
        asc.duplicate(tile, 1.0, 32)
        outgoing.enque(tile)
        tile = outgoing.deque(F32)
        asc.data_copy(memory, tile, 32)
        outgoing.free_tensor(tile)
        first.reset()
        second.init_buffer(incoming, 1, 128)
        asc.data_copy(incoming.alloc_tensor(F32), memory[32], 32)

    on(chip)
    assert {finding.kind for finding in findings_of(lambda: launch(body))} == kinds


def test_a_pipe_frees_every_event_id_at_its_reset():
    def body(out):
        pipe = asc.TPipe()
        pipe.alloc_event_id(Event.V_S)
        pipe.reset()
        out.set_value(0, pipe.fetch_event_id(Event.V_S))

    y = np.ones(1, np.int32)
    launch(body, y)
    assert y[0] == 0


def test_a_pool_forgets_its_memory_at_its_reset():
    @asc.jit
    def kernel(y):
        pipe, pool, kept, late = asc.TPipe(), asc.TBufPool(VECCALC, 1), asc.TBuf(VECCALC), asc.TBuf(VECCALC)
        pipe.init_buffer(kept, 32)
        pipe.init_buf_pool(pool, 32)
        pool.reset()
        pool.init_buffer(late, 32)
        late.get(F32).set_value(0, 7.0)
        tensor_at(y).set_value(0, kept.get(F32).get_value(0))

    y = ones()
    with pytest.warns(jumar.KernelWarning, match="from address 0"):
        kernel[1](y)
    assert y[0] == 7


def test_a_pool_loses_the_ids_that_it_holds_at_its_reset():
    @asc.jit
    def kernel(rounds: int):
        pipe, pool, queue = asc.TPipe(), asc.TBufPool(VECCALC, 1), asc.TQue(VECIN, 1)
        for _ in range(rounds):
            pipe.init_buf_pool(pool, 32)
            pool.init_buffer(queue, 1, 32)
            queue.free_tensor(queue.alloc_tensor(F32))
            pool.reset()

    assert_silent(lambda: kernel[1](8))
    assert assert_found(lambda: kernel[1](9), "capacity", "free_tensor", hint="free_all_event").severity == "warning"


def test_the_310p_has_its_own_casts_atomics_and_flags():
    def body(out):
        pipe = asc.TPipe()
        asc.duplicate(ub(1), 2.5, 8)
        asc.cast(ub(0, asc.int32), ub(1), asc.RoundMode.CAST_CEIL, 8)
        fence()
        asc.data_copy(out, ub(0, asc.int32), 8)
        out.set_value(8, pipe.fetch_event_id(Event.M_MTE1))

    def adding(out):
        asc.duplicate(ub(0), 2.0, 8)
        fence()
        asc.set_atomic_type(F32)
        asc.data_copy(out, ub(0), 8)

    on(INFERENCE)
    y, total = np.ones(9, np.int32), ones(8)
    launch(body, y)
    launch(adding, total)
    assert y.tolist() == [3] * 8 + [0]
    assert (total == 3).all()
    with pytest.raises(jumar.KernelError, match="does not"):
        launch(lambda _: asc.cast(ub(0, asc.int64), ub(1), asc.RoundMode.CAST_CEIL, 8))
    with pytest.raises(jumar.KernelError, match="do not take int32"):
        launch(lambda _: asc.set_atomic_add(asc.int32))


def test_brcb_overwrites_the_top_of_ub_on_the_310p():
    @asc.jit
    def kernel(address: int):
        source = asc.LocalTensor(F32, VECCALC, address, 8)
        asc.duplicate(source, 1.0, 8)
        asc.pipe_barrier(asc.PipeID.PIPE_V)
        asc.brcb(asc.LocalTensor(F32, VECCALC, 0, 64), source, 1, asc.BrcbRepeatParams(1, 8))

    on(INFERENCE)
    assert_silent(lambda: kernel[1](248 * 1024 - 32))
    assert_found(lambda: kernel[1](248 * 1024), "out-of-bounds", "asc.brcb")


def in_counter_mode():
    asc.set_mask_count()
    asc.abs(ub(0), ub(1), 9, 1, unary())
    asc.set_mask_norm()


RAMP = np.arange(64, dtype=np.float32)
ADVISED = {
    "multiple of 32": (lambda: asc.gather(ub(0), ub(1)[3], ub(2, U32), 0, 64), np.full(64, 3)),
    "takes as 1": (lambda: asc.brcb(ub(0), ub(1), 1, asc.BrcbRepeatParams(0, 8)), RAMP // 8),
    "nothing is gathered": (lambda: gather_mask(True, 0), np.zeros(64)),
    "16-bit halves": (lambda: asc.bitwise_or(ub(0, U32), ub(1, U32), ub(2, U32), 64), np.where(RAMP < 32, RAMP, 0)),
    "turns it into bits": (in_counter_mode, np.where(RAMP < 9, RAMP, 0)),
    "not allocated": (lambda: asc.TPipe().release_event_id(0, Event.V_S), np.zeros(64)),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("words", ADVISED)
def test_a_rule_that_only_a_page_states_is_a_warning_of_check(words):
    call, expected = ADVISED[words]

    def body(memory):
        asc.data_copy(ub(1), memory, 64)
        asc.duplicate(ub(0), 0.0, 64)
        asc.duplicate(ub(2, U32), 0, 64)
        fence()
        call()
        fence()
        asc.data_copy(memory, ub(0), 64)

    y = RAMP.copy()
    launch(body, y)
    assert (y == expected).all()
    (finding,) = findings_of(lambda: launch(body))
    assert finding.severity == "warning"
    assert words in finding.message
