"""Native routines: their declaration, typed pointers, assertions and dumps."""

import inspect
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

import numpy as np
import pytest

from jumar import ir
from jumar.ir import Pointee, Ref, Value, i64
from jumar.sim.compile import libraries
from jumar.sim.compile.libraries import entry_of
from jumar.sim.compile.llvm import jit
from jumar.sim.events import numpy_type
from jumar.sim.native import heap
from jumar.sim.native.routines import Bool, Library

NODE = ir.struct("Node", next=ir.pointer(lambda: NODE), value=i64)
STACK = ir.struct("Stack", top=ir.pointer(NODE), items=ir.array_pointer(ir.i32, counted_by="count"), count=i64)
StackRef, NodeRef = Annotated[Ref, STACK], Annotated[Ref, NODE]
LIBRARY = Library("stack")


@LIBRARY.routine
def is_odd(number: Value) -> Bool:
    return number & 1 != 0


@LIBRARY.routine
def push(stack: StackRef, value: Value) -> NodeRef:
    node = heap.new(NODE)
    node.set((stack.top, value))
    stack.top = node
    return node


@LIBRARY.routine
def push_odd_items(stack: StackRef) -> None:
    with ir.loop(stack.count) as index, ir.if_(is_odd(stack.items[index])):
        push(stack, stack.items[index])


@LIBRARY.routine
def total(node: Annotated[Pointee, ir.pointer(NODE)]) -> Value:
    with ir.if_(node == 0):
        ir.return_(ir.const(0, i64))
    return node.value + total(node.next)


@LIBRARY.routine
def clear(stack: StackRef) -> None:
    with heap.each_link(stack.top) as node:
        heap.delete(node)
    stack.top = 0


@LIBRARY.routine
def peek(stack: StackRef) -> Value:
    return stack.top.value


@LIBRARY.routine
def item(stack: StackRef, index: Value) -> Value:
    return stack.items[index]


@LIBRARY.routine
def halve(number: Value) -> Value:
    ir.assert_(lambda: ~is_odd(number), "the number is even")
    return number // 2


@LIBRARY.routine
def quarter(number: Value) -> Value:
    return halve(halve(number))


@pytest.fixture(autouse=True)
def verifying(monkeypatch):
    monkeypatch.setenv("JUMAR_VERIFY", "1")


def stack_of(items):
    stack = np.zeros((), numpy_type(STACK))
    stack["items"], stack["count"] = items.ctypes.data, len(items)
    return stack


def test_routines_build_walk_and_free_a_list():
    items = np.random.default_rng(0).integers(-1000, 1000, 200, np.int32)
    stack, odd = stack_of(items), items[items % 2 == 1]
    entry_of(push_odd_items)(stack.ctypes.data)
    assert entry_of(total)(int(stack["top"])) == odd.sum()
    assert entry_of(peek)(stack.ctypes.data) == odd[-1]
    entry_of(clear)(stack.ctypes.data)
    assert stack["top"] == 0


def test_a_null_pointer_is_an_exception_that_names_the_routine_and_its_line():
    stack = stack_of(np.zeros(1, np.int32))
    line = inspect.getsourcelines(peek.body)[1] + 2
    with pytest.raises(AssertionError, match=rf"stack_peek, at \S*test_native_routines:{line}, .* Node is not null"):
        entry_of(peek)(stack.ctypes.data)
    with pytest.raises(AssertionError, match="parameter stack is not null"):
        entry_of(peek)(0)


@pytest.mark.parametrize("index", [-1, 3])
def test_an_index_is_held_to_the_length_of_its_array(index):
    items = np.array([5, 6, 7], np.int32)
    stack = stack_of(items)
    with pytest.raises(AssertionError, match="index is within its array"):
        entry_of(item)(stack.ctypes.data, index)
    assert entry_of(item)(stack.ctypes.data, 2) == 7


def test_a_failure_in_a_callee_reaches_only_the_thread_that_called():
    def attempt(number):
        try:
            return entry_of(quarter)(number)
        except AssertionError as error:
            assert "stack_halve" in str(error)

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(attempt, range(200))) == [None if number % 4 else number // 4 for number in range(200)]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda stack: stack.part("top").set(stack), "expected a pointer to Node, not a pointer to Stack"),
        (lambda stack: stack.part("top").set(stack.count), "expected a pointer to Node, not <int64>"),
        (lambda stack: stack.part("items").set(heap.new_array(i64, 4)), r"to int32\[\], not a pointer to int64\[\]"),
        (lambda stack: stack.top == stack, "expected a pointer to Node"),
        (lambda stack: peek(stack.top), "parameter stack of stack_peek: expected a pointer to Stack"),
        (lambda stack: halve(stack), "expected a number"),
        (lambda stack: push(stack), "takes 2 arguments, not 1"),
        (lambda stack: heap.delete(ir.declare(NODE)), "cannot be deleted"),
    ],
)
def test_a_wrong_type_is_refused_when_the_routine_is_built(mistake, message):
    @Library("wrong").routine
    def wrong(stack: StackRef) -> None:
        mistake(stack)

    with pytest.raises(TypeError, match=message):
        wrong.build(with_assertions=False)


def test_assertions_leave_no_code_unless_they_are_asked_for(monkeypatch):
    monkeypatch.delenv("JUMAR_VERIFY")
    with jit.lock:
        (unit,) = libraries.units_of(LIBRARY, jit.linker().compiler)
    assert "jumar_fail" not in unit.text
    assert not any(isinstance(node, ir.nodes.Invoke | ir.nodes.If) for node in halve.build(False).body)


def test_a_library_is_dumped_as_ir_and_as_llvm(monkeypatch, tmp_path):
    monkeypatch.setenv("JUMAR_DUMP", str(tmp_path))
    with jit.lock:
        libraries.units_of(LIBRARY, jit.linker().compiler)
    for pattern in ("*-stack.native.ir", "*-stack.ll"):
        (dumped,) = tmp_path.glob(pattern)
        assert "stack_push_odd_items" in dumped.read_text()
