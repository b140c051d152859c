"""What a wrong kernel is told, and where."""

import linecache

import pytest
import tilelang
import tilelang.ascend.language as T
import torch

import jumar

BY_HAND = {"tl.enable_auto_schedule": False}
UNGUARDED = {"tl.disable_safe_memory_legalize": True}


def failure(function, *arguments, **options):
    with pytest.raises(jumar.KernelError) as caught:
        tilelang.compile(function, **options)(*arguments)
    error = caught.value
    assert error.file == __file__
    return error, linecache.getline(error.file, error.line).strip()


def test_a_thread_that_leaves_ub_is_stopped_at_its_line():
    @T.prim_func
    def scatter(where: T.Tensor((64,), "int32"), out: T.Tensor((64,), "int32")):
        with T.Kernel(1):
            slots = T.alloc_shared((64,), "int32")
            with T.SimtVF(threads=64):
                me = T.get_thread_binding()
                slots[where[me]] = me
            T.copy(slots, out)

    where = torch.arange(64, dtype=torch.int32)
    where[40] = 10**6
    error, line = failure(scatter, where.npu(), out_idx=-1, pass_configs=UNGUARDED)
    assert (error.kind, error.kernel, line) == ("out-of-bounds", "scatter", "slots[where[me]] = me")
    assert "slots" in error.message


def test_a_misaligned_copy_names_its_buffers():
    @T.prim_func
    def shifted(x: T.Tensor((8,), "float32"), by: T.int32, out: T.Tensor((64,), "float32")):
        with T.Kernel(1):
            other = T.alloc_shared((64,), "float32")
            window = T.alloc_shared((64,), "float32")
            T.copy(x, other[:8])
            T.copy(x, window[by : by + 8])
            T.copy(other[:8], out[:8])
            T.copy(window[:8], out[8:16])

    error, line = failure(shifted, torch.ones(8).npu(), 3, out_idx=-1)
    assert (error.kind, line) == ("misaligned", "T.copy(x, window[by : by + 8])")
    assert error.message.startswith("T.copy's dst (window) starts at UB byte")


def test_a_wait_that_nothing_sets_is_a_deadlock():
    @T.prim_func
    def stuck(x: T.Tensor((8,), "float32")):
        with T.Kernel(1):
            line = T.alloc_shared((8,), "float32")
            T.copy(x, line)
            T.ascend_wait_flag("MTE2_MTE3", 0)
            T.copy(line, x)

    error, line = failure(stuck, torch.ones(8).npu(), pass_configs=BY_HAND)
    assert (error.kind, line) == ("deadlock", 'T.ascend_wait_flag("MTE2_MTE3", 0)')


def test_a_flag_that_is_left_set_is_reported():
    @T.prim_func
    def untidy(x: T.Tensor((8,), "float32")):
        with T.Kernel(1):
            x[0] = 1.0
            T.ascend_set_flag("MTE2_V", 7)

    error, line = failure(untidy, torch.ones(8).npu(), pass_configs=BY_HAND)
    assert (error.kind, line) == ("flag", 'T.ascend_set_flag("MTE2_V", 7)')


def test_a_dynamic_buffer_must_fit_ub():
    length = T.dynamic("length")

    @T.prim_func
    def whole(x: T.Tensor((length,), "float32"), out: T.Tensor((length,), "float32")):
        with T.Kernel(1):
            everything = T.alloc_shared((length,), "float32")
            T.copy(x, everything)
            T.copy(everything, out)

    error, _ = failure(whole, torch.ones(70000).npu(), out_idx=-1)
    assert error.kind == "capacity"
    assert "280000 bytes of UB" in error.message

    all_of_ub = torch.randn(65536).npu()
    assert failure(whole, all_of_ub, out_idx=-1)[0].kind == "capacity"
    options = ["--cce-disable-vf-stack-reserved-ubuf", "--cce-disable-asc-reserved-ubuf"]
    assert torch.equal(tilelang.compile(whole, out_idx=-1, compile_flags=options)(all_of_ub), all_of_ub)


def test_only_a_running_threads_division_by_zero_is_a_fault():
    @T.prim_func
    def divide(x: T.Tensor((32,), "int32"), below: T.int32):
        with T.Kernel(1), T.SimtVF(threads=32):
            me = T.get_thread_binding()
            if me < below:
                x[me] = 100 // x[me]

    x = torch.tensor([7] * 31 + [0], dtype=torch.int32).npu()
    tilelang.compile(divide)(x, 31)
    assert x.tolist() == [14] * 31 + [0]
    error, line = failure(divide, x, 32)
    assert (error.message, line) == ("division by zero", "x[me] = 100 // x[me]")


def test_a_device_assert_stops_the_launch():
    @T.prim_func
    def positive(x: T.Tensor((40,), "float32")):
        with T.Kernel(1), T.SimtVF(threads=40):
            T.device_assert(x[T.get_thread_binding()] > 0, "x must be {positive}")

    x = torch.ones(40).npu()
    tilelang.compile(positive)(x)
    x[39] = 0
    error, line = failure(positive, x)
    assert error.message == "device assert failed: x must be {positive}"
    assert line.startswith("T.device_assert(")


def test_what_is_not_simulated_is_named_at_compile_time():
    @T.prim_func
    def foreign(x: T.Tensor((1,), "int32")):
        with T.Kernel(1):
            x[0] = T.call_extern("int32", "vendor_magic", 1)

    with pytest.raises(jumar.KernelError, match="vendor_magic cannot be simulated") as caught:
        tilelang.compile(foreign)
    assert "vendor_magic" in linecache.getline(caught.value.file, caught.value.line)


def test_prints_have_the_form_of_the_cards(capsys):
    @T.prim_func
    def talk(x: T.Tensor((2,), "float16")):
        with T.Kernel(2) as core:
            T.print(core - 5, msg="{core}")
            if core == 1:
                T.print(x)
                with T.SimtVF(threads=64):
                    if T.get_thread_binding() >= 62:
                        T.print(T.get_thread_binding(), msg="thread")

    kernel = tilelang.compile(talk, pass_configs=BY_HAND)
    capsys.readouterr()
    kernel(torch.tensor([1.5, -2]).half().npu())
    assert capsys.readouterr().out.splitlines() == [
        "msg='{core}' BlockIdx=0: dtype=int value=-5",
        "msg='{core}' BlockIdx=1: dtype=int value=-4",
        "msg='buffer<x, float16>' BlockIdx=1: buffer=x, index=0, dtype=float16 value=1.500000",
        "msg='buffer<x, float16>' BlockIdx=1: buffer=x, index=1, dtype=float16 value=-2.000000",
        "msg='thread' BlockIdx=1: dtype=int value=62",
        "msg='thread' BlockIdx=1: dtype=int value=63",
    ]


def test_what_is_not_simulated_on_the_host_is_named():
    @T.prim_func
    def rooted(blocks: T.float32, x: T.Tensor((1,), "int32")):
        with T.Kernel(T.Cast("int32", T.sqrt(blocks))):
            x[0] = 1

    error, _ = failure(rooted)
    assert (error.kernel, error.message) == ("rooted", "tirx.sqrt is not simulated outside T.Kernel")


def test_a_misspelt_pipe_is_refused_at_its_line():
    @T.prim_func
    def misspelt(x: T.Tensor((1,), "int32")):
        with T.Kernel(1):
            x[0] = 1
            T.ascend_get_buf("MTE2", 0)

    error, line = failure(misspelt, pass_configs=BY_HAND)
    assert line == 'T.ascend_get_buf("MTE2", 0)'
    assert "'MTE2' is no pipe" in error.message and "PIPE_MTE2" in error.message


def test_a_break_needs_a_loop_in_its_own_region():
    @T.prim_func
    def scalar(x: T.Tensor((32,), "int32")):
        with T.Kernel(1):
            x[0] = 1
            T.loop_break()

    @T.prim_func
    def threads(x: T.Tensor((32,), "int32")):
        with T.Kernel(1):
            for turn in T.serial(3):
                with T.SimtVF(threads=32):
                    x[T.get_thread_binding()] = turn
                    T.loop_break()

    for function, region in ((scalar, "a kernel's scalar code"), (threads, "T.SimtVF")):
        error, line = failure(function, pass_configs=BY_HAND)
        assert (error.message, line) == (f"this break or continue has no loop around it in {region}", "T.loop_break()")


def test_an_atomic_on_a_local_variable_is_refused():
    @T.prim_func
    def private(x: T.Tensor((1,), "int32")):
        with T.Kernel(1):
            own = T.alloc_local((2,), "int32")
            own[0] = 1
            T.atomic_add(own[0], 2)
            x[0] = own[0]

    error, line = failure(private, pass_configs=BY_HAND)
    assert (error.message, line) == ("an atomic cannot reach a local variable", "T.atomic_add(own[0], 2)")


@T.prim_func
def host_arithmetic(a: T.int32, b: T.int32, c: T.int32, d: T.int32, e: T.int32, x: T.float32):
    T.assume(8 // a > 0)
    space = T.alloc_global((8 // b,), "int32")
    with T.Kernel(T.ceildiv(8, c)):
        space[0] = 1
    if 8 % d == 0:
        with T.Kernel((8 >> e) + T.Cast("int32", 1 / x)):
            space[1] = 2


@pytest.mark.parametrize(
    ("wrong", "says", "line"),
    [
        ({"a": 0}, "8 // a divides by zero for a = 0", "T.assume"),
        ({"b": 0}, "8 // b divides by zero for b = 0", "host_arithmetic"),
        ({"b": -1}, "8 // b gives the workspace space -8 elements", "host_arithmetic"),
        ({"c": 0}, "divides by zero for c = 0", "T.ceildiv"),
        ({"d": 0}, "8 % d divides by zero", "if 8 % d"),
        ({"e": -1}, "shifts by -1", "8 >> e"),
        ({"e": 32}, "shifts by 32", "8 >> e"),
        ({"x": 0.0}, "makes an integer of inf for x = 0.0", "1 / x"),
    ],
)
def test_host_code_that_has_no_value_is_stopped_at_its_line(wrong, says, line):
    error, source = failure(host_arithmetic, *(dict.fromkeys("abcdex", 1) | wrong).values())
    assert (error.kind, error.kernel) == ("invalid-argument", "host_arithmetic")
    assert says in error.message
    assert line in source


@pytest.mark.parametrize(("divisor", "says"), [(0, "divides by zero"), (-2, r"negative shape [n // d] = [-4]")])
def test_an_output_that_has_no_size_is_refused(divisor, says):
    n, d = T.dynamic("n"), T.dynamic("d")

    @T.prim_func
    def share(n: n, d: d, out: T.Tensor((n // d,), "int32")):
        with T.Kernel(1):
            out[0] = 1

    error, _ = failure(share, 8, divisor, out_idx=-1)
    assert says in error.message


def test_a_float_divided_by_zero_on_the_host_is_infinite():
    @T.prim_func
    def compare(x: T.float32, out: T.Tensor((1,), "int32")):
        with T.Kernel(T.if_then_else(1 / x > 1e30, 2, 1)) as block:
            if block == 1:
                out[0] = 1

    kernel, out = tilelang.compile(compare), torch.zeros(1, dtype=torch.int32, device="npu")
    kernel(-0.0, out)
    assert out.item() == 0
    kernel(0.0, out)
    assert out.item() == 1
