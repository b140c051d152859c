"""What a front end may write, built directly in the IR."""

import numpy as np
import pytest

import jumar
from jumar import ir
from jumar.chips import KernelType, chip_named
from jumar.ir import Memory, Value
from jumar.isa.copy.calls import DATA_COPY
from jumar.isa.scalar.system import GET_BLOCK_IDX
from jumar.isa.sync.flags import PIPE_BARRIER, PipeID
from jumar.isa.tensor import methods
from jumar.isa.tensor.types import TPosition, global_tensor, local_tensor
from jumar.isa.vector.arithmetic import DUPLICATE
from jumar.isa.vector.casts import CAST, RoundMode
from jumar.sim.program import Program
from jumar.sim.run.buffers import buffer_of


def line(number):
    return ir.at(ir.Location("front_end.src", number))


def run(build, out, choice=0, blocks=1, **options):
    """`build(address of out, choice)`"""
    params = Value(ir.Pointer(ir.DTYPES[out.dtype.name]), "out"), Value(ir.i32, "choice")
    with ir.into([]) as body, line(1):
        build(*params)
    kernel = ir.Kernel("built", params, body, KernelType.AIV_ONLY, **options)
    Program(kernel, chip_named("Ascend910B1")).launch(blocks, [buffer_of("out", out), choice])
    return out


def checked(*args, **options):
    with jumar.check() as report:
        run(*args, **options)
    return [(finding.kind, finding.line) for finding in report.findings]


def copy_out(out, tensor, count):
    target = ir.declare(global_tensor(out.dtype))
    methods.SET_GLOBAL_BUFFER(target, out)
    PIPE_BARRIER(PipeID.PIPE_ALL)
    next(form for form in DATA_COPY if form.operands["dst"].accepts(target))(target, tensor, count)


def test_a_function_holds_calls_and_returns_a_value():
    factor = Value(ir.i32)
    scaled = ir.Function("scaled", (factor,), [], ir.i32)
    with ir.into(scaled.body):
        ir.return_(GET_BLOCK_IDX() * factor)

    def build(out, choice):
        ir.store(Memory.GM, out + GET_BLOCK_IDX(), ir.invoke(scaled, choice) + ir.invoke(scaled, 100))

    assert run(build, np.zeros(4, np.int32), 7, blocks=4).tolist() == [0, 107, 214, 321]


def table_lookup(out, choice):
    ir.store(Memory.PRIVATE, 8, GET_BLOCK_IDX())
    with line(5):
        value = ir.load(Memory.PRIVATE, choice * 4, ir.i32)
    with line(6):
        ir.store(Memory.GM, out + GET_BLOCK_IDX() * 16, value)


STACK = {"private_bytes": 16, "private_data": np.array([11, 22], np.int32).tobytes()}


@pytest.mark.parametrize(("index", "expected"), [(1, [22, 22, 22]), (2, [0, 1, 2])])
def test_each_core_has_its_own_private_memory(index, expected):
    assert run(table_lookup, np.zeros(48, np.int32), index, blocks=3, **STACK)[::16].tolist() == expected


@pytest.mark.parametrize("index", [-1, 4, 1 << 20])
def test_private_memory_is_confined(index):
    with pytest.raises(jumar.KernelError) as caught:
        run(table_lookup, np.zeros(16, np.int32), index, **STACK)
    assert (caught.value.kind, caught.value.line) == ("out-of-bounds", 5)


@pytest.mark.parametrize(("index", "findings"), [(0, []), (2, []), (3, [("uninitialized", 6)])])
def test_private_memory_is_shadowed(index, findings):
    assert checked(table_lookup, np.zeros(1, np.int32), index, **STACK) == findings


@pytest.mark.parametrize(
    "access",
    [
        lambda address: ir.load(Memory.GM, address, ir.i32),
        lambda address: ir.store(Memory.GM, address, ir.const(1, ir.i32)),
        lambda address: ir.fill(Memory.GM, address, 0, 4),
        lambda address: ir.copy(Memory.PRIVATE, 0, Memory.GM, address, 4),
        lambda address: ir.atomic("add", Memory.GM, address, ir.const(1, ir.i32)),
    ],
)
def test_a_raw_access_is_checked_at_its_line(access):
    def build(out, choice):
        with line(9):
            access(out + choice)

    with pytest.raises(jumar.KernelError) as caught:
        run(build, np.zeros(4, np.int32), -1, private_bytes=4)
    assert (caught.value.kind, caught.value.line) == ("out-of-bounds", 9)


def test_a_raw_access_takes_part_in_races():
    def build(out, choice):
        DUPLICATE.apis[0](methods.LOCAL_TENSOR(ir.i32, TPosition.VECCALC, 0, 8), 5, 8)
        with line(3):
            ir.load(Memory.UB, 4, ir.i32)

    assert checked(build, np.zeros(1, np.int32)) == [("race", 3)]


def rounding(out, choice):
    source, target = (methods.LOCAL_TENSOR(t, TPosition.VECCALC, at, 8) for t, at in ((ir.f32, 0), (ir.i32, 32)))
    DUPLICATE.apis[0](source, -2.5, 8)
    with line(4):
        CAST.apis[0](target, source, choice, 8)
    copy_out(out, target, 8)


@pytest.mark.parametrize(
    ("mode", "function"),
    [(RoundMode.CAST_FLOOR, np.floor), (RoundMode.CAST_CEIL, np.ceil), (RoundMode.CAST_RINT, np.rint)],
)
def test_an_enum_may_be_chosen_at_run_time(mode, function):
    assert (run(rounding, np.zeros(8, np.int32), int(mode)) == function(-2.5)).all()


@pytest.mark.parametrize("mode", [int(RoundMode.CAST_ODD), 99])
def test_a_choice_that_the_chip_refuses_faults_when_it_comes_about(mode):
    with pytest.raises(jumar.KernelError) as caught:
        run(rounding, np.zeros(8, np.int32), mode)
    assert (caught.value.kind, caught.value.line) == ("invalid-argument", 4)


def test_a_template_argument_cannot_be_a_run_time_value():
    with ir.into([]), pytest.raises(TypeError, match="constant PipeID"):
        PIPE_BARRIER(Value(ir.i32))


def wandering(out, choice):
    tensor = ir.declare(local_tensor(ir.i32, None))
    for number, position in enumerate((TPosition.VECOUT, TPosition.A1)):
        with ir.if_(choice == number):
            tensor.set(methods.LOCAL_TENSOR(ir.i32, position, 64, 16))
    rest = methods.SLICE(tensor, 8)
    DUPLICATE.apis[0](rest, methods.GET_POSITION(rest), 8)
    copy_out(out, rest, 8)


def test_a_position_may_be_chosen_at_run_time():
    assert (run(wandering, np.zeros(8, np.int32), 0) == TPosition.VECOUT).all()


@pytest.mark.parametrize(("choice", "words"), [(1, "is at A1, but must be at VECIN"), (2, "never bound")])
def test_a_wrong_position_is_named(choice, words):
    with pytest.raises(jumar.KernelError, match=words):
        run(wandering, np.zeros(8, np.int32), choice)


def test_a_refusal_can_wait_until_it_is_reached():
    def build(out, choice):
        with ir.if_(choice == 1):
            DUPLICATE.apis[0](methods.LOCAL_TENSOR(ir.i32, TPosition.A1, 0, 8), 5, 8)
        ir.store(Memory.GM, out, choice + 3)

    assert run(build, np.zeros(1, np.int32), 0, refuses_when_reached=True) == 3
    for choice, options in ((1, {"refuses_when_reached": True}), (0, {})):
        with pytest.raises(jumar.KernelError, match="is at A1"):
            run(build, np.zeros(1, np.int32), choice, **options)


def test_each_stage_can_be_dumped(tmp_path, monkeypatch):
    monkeypatch.setenv("JUMAR_DUMP", str(tmp_path))
    checked(table_lookup, np.zeros(1, np.int32), **STACK)
    stages = {path.name.partition(".")[2]: path.read_text() for path in sorted(tmp_path.iterdir())}
    assert list(stages) == ["kernel.ir", "lowered.ir", "shadowed.ir", "ll"]
    assert "call get_block_idx" in stages["kernel.ir"]
    assert "define void @j_built" in stages["ll"]
