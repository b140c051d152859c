"""SIMD and SIMT functions as any front end may build them: directly in the IR."""

import random
from contextlib import contextmanager

import numpy as np
import pytest

import jumar
from jumar import ir
from jumar.chips import KernelType, chip_named
from jumar.ir import Extent, Memory, Value, nodes
from jumar.isa.builtins import copies, sync
from jumar.isa.builtins.operands import RawPointer
from jumar.isa.simd.builtins import INSTRUCTIONS
from jumar.isa.simt import threads
from jumar.isa.sync.flags import PipeID
from jumar.sim.program import Program
from jumar.sim.run.buffers import buffer_of

EMPTY = ir.const(0, ir.i32[64])


def line(number):
    return ir.at(ir.Location("front_end.src", number))


def run(build, data, number=0, chip="Ascend950PR", **options):
    """`build(pointer to data, number)`"""
    params = Value(ir.Pointer(ir.DTYPES[data.dtype.name]), "data"), Value(ir.i32, "number")
    with ir.into([]) as body, line(1):
        build(*params)
    kernel = ir.Kernel("built", params, body, KernelType.AIV_ONLY, auto_sync=False, **options)
    Program(kernel, chip_named(chip)).launch(1, [buffer_of("data", data), number])
    return data


@contextmanager
def function(*counts):
    with ir.into(ir.emit(nodes.VectorFunction([], tuple(map(ir.as_value, counts)))).body):
        yield


def thread(axis=0):
    return threads.THREAD_INDEX(axis).to(ir.i32)


def in_ub(address=0, extent=None):
    return RawPointer(Memory.UB, ir.i32, ir.const(address, ir.i64), extent)


@contextmanager
def staged(data, nbytes):
    """Copy the data into UB, and back afterwards."""
    outside = RawPointer(Memory.GM, ir.i32, data)
    copies.GM_TO_UB(in_ub(), outside, 0, 1, nbytes, 0, 0, False, 0, 0, 0)
    sync.PIPE_BARRIER(PipeID.PIPE_ALL)
    yield
    sync.PIPE_BARRIER(PipeID.PIPE_ALL)
    copies.UB_TO_GM(outside, in_ub(), 0, 1, nbytes, 0, 0, 0)


def test_a_register_function_gets_a_copy_of_what_it_uses():
    def build(data, count):
        left = ir.variable(count)
        with staged(data, 1024):
            for _ in range(2):
                with function(), ir.loop(0, 256, 64) as first:
                    with ir.if_(left.get() <= 0):
                        ir.return_()
                    mask = INSTRUCTIONS["plt_b32"](left.get())
                    loaded = INSTRUCTIONS["vlds"](EMPTY, in_ub(), first, "NORM")
                    tripled = INSTRUCTIONS["vmuls"](EMPTY, loaded, 3, mask, "MODE_ZEROING")
                    INSTRUCTIONS["vsts"](tripled, in_ub(), first, "NORM_B32", mask)
                    left.set(left.get() - 64)

    x = np.arange(256, dtype=np.int32)
    assert run(build, x.copy(), 150).tolist() == np.where(x < 150, 9 * x, x).tolist()


def test_a_finding_names_the_buffer_that_a_pointer_brings():
    def build(data, number):
        with line(7):
            source = RawPointer(Memory.GM, ir.i32, data)
            copies.GM_TO_UB(in_ub(0, Extent("window", 0, 64)), source, 0, 1, 128, 0, 0, False, 0, 0, 0)

    with jumar.check() as report:
        run(build, np.zeros(32, np.int32))
    (finding,) = report.findings
    assert (finding.kind, finding.line) == ("out-of-bounds", 7)
    assert "dst (window)" in finding.message


@pytest.mark.parametrize(
    ("counts", "call", "says"),
    [
        (None, lambda: INSTRUCTIONS["plt_b32"](3), "plt_b32 cannot stand in a kernel's scalar code"),
        ((), lambda: sync.PIPE_BARRIER(PipeID.PIPE_V), "pipe_barrier cannot stand in a SIMD function"),
        ((), threads.BARRIER, "asc_syncthreads cannot stand in a SIMD function, only in a SIMT function"),
        ((32,), lambda: INSTRUCTIONS["plt_b32"](3), "plt_b32 cannot stand in a SIMT function"),
    ],
)
def test_a_call_in_the_wrong_kind_of_code_is_refused_at_its_line(counts, call, says):
    def build(data, number):
        with ir.scope() if counts is None else function(*counts), line(9):
            call()

    with pytest.raises(jumar.KernelError, match=says) as caught:
        run(build, np.zeros(1, np.int32))
    assert caught.value.line == 9


def test_only_the_950_has_vector_functions():
    def build(data, number):
        with function(32):
            pass

    with pytest.raises(jumar.KernelError, match="Ascend910B1 does not have vector functions"):
        run(build, np.zeros(1, np.int32), chip="Ascend910B1")


def grid_stride(data, count):
    with function(count):
        index = ir.variable(thread())
        with ir.while_(lambda: index.get() < 300):
            ir.store(Memory.GM, data + index.get(), ir.load(Memory.GM, data + index.get(), ir.i32) + thread())
            index.set(index.get() + threads.THREAD_COUNT(0).to(ir.i32))


def test_the_number_of_threads_may_be_known_only_at_run_time():
    assert run(grid_stride, np.ones(300, np.int32), 70).tolist() == [1 + i % 70 for i in range(300)]
    with pytest.raises(jumar.KernelError, match="has 4096 threads, but must have from 1 to 2048"):
        run(grid_stride, np.ones(300, np.int32), 4096)


def test_shuffles_and_votes():
    def build(data, number):
        with function(64):
            me = thread()
            results = [threads.SHUFFLES[name](me * 10, 3, 8) for name in ("shfl", "shfl_up", "shfl_down", "shfl_xor")]
            for row, value in enumerate([*results, threads.ANY(me == 40), threads.ALL(me < 40)]):
                ir.store(Memory.GM, data + (row * 64 + me), value)

    me = np.arange(64)
    sources = [me // 8 * 8 + 3, np.where(me % 8 >= 3, me - 3, me), np.where(me % 8 < 5, me + 3, me), me ^ 3]
    expected = [*(source * 10 for source in sources), me >= 32, me < 32]
    assert run(build, np.zeros((6, 64), np.int32)).tolist() == np.array(expected).tolist()


def test_each_thread_has_its_own_stack_and_structs():
    pair = ir.struct("Pair", low=ir.i32, rest=ir.ArrayType(ir.i32, 3))

    def build(data, number):
        with function(40):
            me = thread()
            ir.fill(Memory.PRIVATE, 0, 0, 16)
            ir.copy(Memory.PRIVATE, me % 3 * 4, Memory.GM, data + me * 2, 8)
            first = ir.declare(pair, (me, (1, 2, 3)))
            first.rest[me % 3] = ir.load(Memory.PRIVATE, 4, ir.i32)
            threads.BARRIER()
            second = ir.declare(pair, first)
            ir.store(Memory.GM, data + me * 2, second.low + second.rest[0] + second.rest[1])
            ir.store(Memory.GM, data + (me * 2 + 1), ir.load(Memory.PRIVATE, 8, ir.i32))

    x = np.arange(100, 180, dtype=np.int32).reshape(40, 2)
    expected = [[[t + b + 2, 0], [t + 1 + a, b], [t + 3, a]][t % 3] for t, (a, b) in enumerate(x.tolist())]
    assert run(build, x, private_bytes=16).tolist() == expected


INDICES = [
    lambda t, n: (t + n) >> 3,
    lambda t, n: (t * 4 + n * 1103515245 * 64) >> 24 & 255,
    lambda t, n: (t - 5) // 3 + 5,
    lambda t, n: (t - 70) % 96 + 96,
    lambda t, n: (t.to(ir.u32) - 1) % 3,
    lambda t, n: (t.to(ir.u32) + n.to(ir.u32)) // 96 % 200,
    lambda t, n: ((n.to(ir.i64) << 32) + t.to(ir.i64)).to(ir.i32),
    lambda t, n: (n.to(ir.u64) * 0x9E3779B97F4A7C15 >> 57).to(ir.i32) + t,
    lambda t, n: (t + 128) // 64 * 7 + t % 64,
]


@pytest.mark.parametrize("number", [3, 77, 1000])
def test_an_address_means_the_same_as_the_number_that_it_is_computed_from(number):
    def build(data, number):
        with function(96):
            for row, index in enumerate(INDICES):
                own = data + (256 + (row * 96 + thread()) * 2)
                ir.store(Memory.GM, own, index(thread(), number).to(ir.i32))
                ir.store(Memory.GM, own + 1, ir.load(Memory.GM, data + index(thread(), number), ir.i32))

    pairs = run(build, np.arange(256 + len(INDICES) * 192, dtype=np.int32), number)[256:].reshape(-1, 2)
    assert pairs[:, 0].tolist() == pairs[:, 1].tolist()


THREADS, VARIABLES = 45, 3


def random_block(rng, depth, in_loop, scopes):
    """Statements as tuples. A term is a constant, "thread" or the place of a variable in a list."""

    def term():
        return rng.choice([rng.randrange(1, 9), "thread", [rng.randrange(VARIABLES)], [rng.randrange(VARIABLES)]])

    def statement():
        kinds = ["add", "add", "mix", "barrier"] + ["if", "for", "while", "scope", "exit", "exit"] * (depth < 3)
        kind, test = rng.choice(kinds), (term(), rng.randrange(2, 5))
        if kind == "exit":
            leaves = [("leave", label) for label in range(scopes)]
            exits = [("return",)] + ([("break",), ("continue",)] * in_loop + leaves) * 2
            return "if", test, [rng.choice(exits)], []
        if kind == "if":
            return kind, test, *(random_block(rng, depth + 1, in_loop, scopes) for _ in range(2))
        if kind in ("for", "while", "scope"):
            return kind, test, random_block(rng, depth + 1, in_loop or kind != "scope", scopes + (kind == "scope"))
        return kind, rng.randrange(VARIABLES), term()

    return [statement() for _ in range(rng.randrange(2, 5))]


def interpret(block, me, state, scopes=0):
    """One thread, in Python. Gives the exit that ended the block."""

    def value(term):
        return me if term == "thread" else state[term[0]] if isinstance(term, list) else term

    for kind, *parts in block:
        taken = None
        if kind in ("add", "mix"):
            state[parts[0]] = (state[parts[0]] * (3 if kind == "mix" else 1) + value(parts[1])) % 2**32
        elif kind == "if":
            taken = interpret(parts[2 if value(parts[0][0]) % parts[0][1] else 1], me, state, scopes)
        elif kind == "scope":
            taken = interpret(parts[1], me, state, scopes + 1)
            taken = None if taken == ("leave", scopes) else taken
        elif kind in ("for", "while"):
            for index in range(value(parts[0][0]) % parts[0][1] + 1):
                state[0] = (state[0] + index) % 2**32
                if (taken := interpret(parts[1], me, state, scopes)) not in (None, ("continue",)):
                    break
            taken = None if taken in (("break",), ("continue",)) else taken
        elif kind != "barrier":
            taken = kind, *parts
        if taken:
            return taken
    return None


def build_block(block, state, labels, save):
    def value(term):
        number = thread() if term == "thread" else state[term[0]].get() if isinstance(term, list) else term
        return ir.coerce(number, ir.u32)

    for kind, *parts in block:
        if kind in ("add", "mix"):
            state[parts[0]].set(state[parts[0]].get() * (3 if kind == "mix" else 1) + value(parts[1]))
        elif kind == "if":
            with ir.if_(value(parts[0][0]) % parts[0][1] == 0):
                build_block(parts[1], state, labels, save)
            with ir.else_():
                build_block(parts[2], state, labels, save)
        elif kind == "scope":
            with ir.scope() as label:
                build_block(parts[1], state, [*labels, label], save)
        elif kind == "for":
            with ir.loop(value(parts[0][0]) % parts[0][1] + 1, dtype=ir.u32) as index:
                state[0].set(state[0].get() + index)
                build_block(parts[1], state, labels, save)
        elif kind == "while":
            last, index = value(parts[0][0]) % parts[0][1], ir.variable(0, ir.u32)
            with ir.while_(lambda index=index, last=last: index.get() <= last):
                state[0].set(state[0].get() + index.get())
                index.set(index.get() + 1)
                build_block(parts[1], state, labels, save)
        elif kind == "leave":
            ir.leave(labels[parts[0]])
        elif kind == "return":
            save()
            ir.return_()
        else:
            {"barrier": threads.BARRIER, "break": ir.break_, "continue": ir.continue_}[kind]()


@pytest.mark.parametrize("seed", range(12))
def test_threads_that_part_ways_each_get_their_own_result(seed):
    program = random_block(random.Random(seed), 0, False, 0)

    def build(data, number):
        with function(THREADS):
            state = [ir.variable(start, ir.u32) for start in (number, thread(), 5)]

            def save():
                for position, variable in enumerate(state):
                    ir.store(Memory.GM, data + (thread() * VARIABLES + position), variable.get())

            build_block(program, state, [], save)
            save()

    expected = [[seed, me, 5] for me in range(THREADS)]
    for me, state in enumerate(expected):
        interpret(program, me, state)
    assert run(build, np.zeros((THREADS, VARIABLES), np.uint32), seed).tolist() == expected
