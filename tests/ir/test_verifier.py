import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jumar import ir
from jumar.chips import KernelType
from jumar.ir import Memory, Value, nodes
from jumar.ir.verifier import InvalidIR, verify
from jumar.isa.tensor.methods import LOCAL_TENSOR
from jumar.isa.tensor.types import TPosition, local_tensor
from jumar.isa.vector.arithmetic import ADD

X, N, FLAG = Value(ir.f32), Value(ir.i32), Value(ir.bool_)
ADDRESS, LANES = Value(ir.i64), Value(ir.f32[8])
PARAMS = (X, N, FLAG, ADDRESS, LANES)


def kernel_of(build):
    with ir.into([]) as body:
        build()
    return ir.Kernel("k", PARAMS, body, KernelType.AIV_ONLY)


def compute(type_, op, *args, detail=None):
    return lambda: ir.emit(nodes.Compute(Value(type_), op, args, detail))


def tensor_at(position):
    return LOCAL_TENSOR(ir.f32, position, 0, 8)


def used_outside_its_branch():
    with ir.if_(FLAG):
        inner = N + 1
    return inner + 1


def defined_twice():
    ir.define(N + 1, N)


def left_from_outside():
    with ir.scope() as label:
        pass
    ir.leave(label)


def recursion():
    function = ir.Function("again", (), [])
    with ir.into(function.body):
        ir.invoke(function)
    ir.invoke(function)


def break_out_of_a_vector_function():
    with ir.loop(2):
        ir.emit(nodes.VectorFunction([nodes.Break()]))


BREACHES = {
    "only where its definition reaches": used_outside_its_branch,
    "defined once": defined_twice,
    "inside its scope": left_from_outside,
    "inside a loop": break_out_of_a_vector_function,
    "do not recurse": recursion,
    "do not nest": lambda: ir.emit(nodes.VectorFunction([nodes.VectorFunction([])])),
    "its operation exists": compute(ir.f32, "pow", X, X),
    "number of operands": compute(ir.f32, "add", X),
    "operands have one type": compute(ir.f32, "add", X, N),
    "its result fits them": compute(ir.f32, "lt", X, X),
    "bits are those of integers": compute(ir.f32, "xor", X, X),
    "keeps the size": compute(ir.i64, "bitcast", X),
    "keeps the lanes": compute(ir.i32, "convert", LANES),
    "both choices": compute(ir.f32, "select", FLAG, X, N),
    "lanes that exist": compute(ir.f32[1], "shuffle", LANES, detail=(16,)),
    "does not depend on order": compute(ir.f32, "reduce", LANES, detail="add"),
    "an address is an int64": lambda: ir.emit(nodes.Load(Value(ir.f32), Memory.UB, N)),
    "a mask covers the lanes": lambda: ir.store(Memory.UB, 0, LANES, LANES[:4] > 0),
    "only a compare-and-swap": lambda: ir.atomic("add", Memory.GM, ADDRESS, N, expected=0),
    "starts with its own type": lambda: ir.emit(nodes.Declare(ir.Var(ir.i32), X)),
    "only what its type can hold": lambda: ir.emit(nodes.Assign(ir.declare(ir.i32), X)),
    "the type that is stored": lambda: ir.emit(nodes.Read(Value(ir.f32), ir.declare(ir.i32))),
    "a condition is one bool": lambda: ir.emit(nodes.If(N, [], [])),
    "one integer type": lambda: ir.emit(nodes.For(Value(ir.i64), N, N, N, [])),
    "what its function returns": lambda: ir.return_(N),
    "each of its record's operands": lambda: ir.emit(nodes.Call(None, ADD.apis[0], {})),
    "types of the parameters": lambda: ir.emit(nodes.Invoke(None, ir.Function("f", (Value(ir.i32),), []), (X,))),
    "only the chip's memories": lambda: ir.load(Memory.HOST, ADDRESS, ir.i32),
    "takes no host address": lambda: ir.address_of(ir.declare(ir.i32)),
    "only its own functions": lambda: ir.invoke("free", ADDRESS),
    "lead to variables": lambda: ir.Ref(ir.i32, ADDRESS).set(1),
}


@pytest.mark.parametrize("rule", BREACHES)
def test_a_breach_names_its_rule(rule):
    with pytest.raises(InvalidIR, match=rule):
        verify(kernel_of(BREACHES[rule]))


@pytest.mark.parametrize("source", [TPosition.A1, None])
def test_a_ub_variable_takes_no_tensor_that_may_be_elsewhere(source):
    with pytest.raises(InvalidIR, match="only what its type can hold"):
        verify(kernel_of(lambda: tensor_at(TPosition.VECIN).set(ir.declare(local_tensor(ir.f32, source)))))


def test_a_lowered_function_holds_no_record():
    body = kernel_of(lambda: tensor_at(TPosition.VECIN)).body
    with pytest.raises(InvalidIR, match="leaves no record"):
        verify(ir.Function("f", PARAMS, body))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(["add", "mul", "min", "lt", "eq"]), st.integers(0), st.integers(0))))
def test_what_the_builder_makes_is_legal_until_a_result_is_retyped(steps):
    def build():
        values = [X, N, ADDRESS, LANES]
        for op, left, right in steps:
            values.append(ir.binary(op, values[left % len(values)], values[right % len(values)]))
        ir.binary("add", values[-1], X)

    kernel = kernel_of(build)
    verify(kernel)
    kernel.body[-1].result.type = ir.u8[3]
    with pytest.raises(InvalidIR):
        verify(kernel)
