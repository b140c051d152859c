import math

import numpy as np
import pytest

import asc
import jumar
from asc.lib import host
from tests.reorder.image import A2, A950, REGION, Image, fault_of, tensor

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
SPECIALS = [0.0, 1.0, -1.0, 0.5, 2.0, np.inf, -np.inf, np.nan]


def each(function):
    def guarded(x):
        try:
            return function(x)
        except ValueError:
            return math.inf

    return np.vectorize(guarded, otypes=[float])


def digamma(x):
    """The slope of the standard library's lgamma."""
    step = np.where(x > 0, x, np.minimum(np.abs(x - np.rint(x)), 1)) * 1e-5
    slope = (each(math.lgamma)(x + step) - each(math.lgamma)(x - step)) / (2 * step)
    return np.where(x == 0, -np.inf, np.where(x == np.inf, np.inf, slope))


# The reference, the largest magnitude to try, and the absolute error allowed beside a relative 1e-6.
FUNCTIONS = {
    "acos": (np.arccos, 1, 0),
    "acosh": (np.arccosh, 1e30, 0),
    "asin": (np.arcsin, 1, 0),
    "asinh": (np.arcsinh, 1e30, 0),
    "atan": (np.arctan, 1e30, 0),
    "atanh": (np.arctanh, 1, 0),
    "ceil": (np.ceil, 1e12, 0),
    "cos": (np.cos, 65504, 1e-10),
    "cosh": (np.cosh, 89, 0),
    "digamma": (digamma, 1e3, 2e-6),
    "erf": (each(math.erf), 12, 0),
    "erfc": (each(math.erfc), 9, 0),
    "floor": (np.floor, 1e12, 0),
    "frac": (lambda x: x - np.trunc(x), 1e12, 0),
    "lgamma": (each(math.lgamma), 1e6, 3e-6),
    "log": (np.log, 1e30, 0),
    "round": (np.rint, 1e12, 0),
    "sign": (lambda x: np.nan_to_num(np.sign(x)), 1e30, 0),
    "sin": (np.sin, 65504, 1e-10),
    "sinh": (np.sinh, 89, 0),
    "tan": (np.tan, 65504, 1e-10),
    "tanh": (np.tanh, 50, 0),
    "trunc": (np.trunc, 1e12, 0),
}


def apply(n, name, dtypes, *scalars):
    options = {"taylor_expand_level": scalars[0]} if name == "exp" else {"scalar": scalars[0]} if scalars else {}
    operands = [tensor(region, dtype) for region, dtype in enumerate(dtypes)]
    getattr(asc.adv, name)(*operands, count=n[0], temp_buffer=tensor(3, "uint8", n[1]), **options)


def run(name, *inputs, scalars=(), old=None, chip=A2):
    """The result, which must be the same with the least scratch that the vendor allows, and touch nothing else."""
    count, dtype = len(inputs[0]), (inputs[0] if old is None else old).dtype
    image = Image(old, *inputs)
    least = host.get_math_max_min_tmp_size(
        name, [count], min(max(inputs[0].itemsize, 2), 4), is_integer=dtype.kind != "f"
    )[1]
    dtypes = (dtype.name, *(values.dtype.name for values in inputs))
    roomy, tight = (
        image.after(apply, name, dtypes, *scalars, numbers=(count, size), chip=chip) for size in (REGION, least)
    )
    expected = image.copy()
    written = -(-count // 8) * 8 if (name, chip) == ("digamma", A2) else count  # As the vendor's header rounds it.
    expected.view(0, dtype)[:written] = roomy.view(0, dtype)[:written]
    expected.view(3, np.uint8)[:least] = tight.view(3, np.uint8)[:least]
    tight.assert_equals(expected)
    return roomy.view(0, dtype)[:count]


def sample(largest, dtype, count=3001):
    rng = np.random.default_rng(12)
    spread = np.exp(rng.uniform(np.log(1e-6), np.log(largest), count // 2)) * rng.choice([-1, 1], count // 2)
    near = rng.uniform(-1, 1, count // 2) * min(largest, 9)
    return np.concatenate([SPECIALS, spread, near])[:count].astype(dtype)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_float32(name):
    reference, largest, absolute = FUNCTIONS[name]
    x = sample(largest, np.float32)
    np.testing.assert_allclose(run(name, x), reference(x.astype(float)), rtol=1e-6, atol=absolute)


@pytest.mark.parametrize(
    ("name", "chip"),
    [
        *((name, A2) for name in ("acosh", "asinh", "frac", "lgamma", "log", "round", "sin")),
        ("tanh", A950),
        ("erf", A950),
    ],
)
def test_float16_is_within_an_ulp(name, chip):
    x = sample(65504, np.float16)
    expected = FUNCTIONS[name][0](x.astype(float)).astype(np.float16)
    np.testing.assert_allclose(run(name, x, chip=chip), expected, rtol=2**-10, atol=4e-6)


@pytest.mark.parametrize("level", [0, 12])
def test_exp(level):
    x = sample(85, np.float32)
    np.testing.assert_allclose(run("exp", x, scalars=[level]), np.exp(x.astype(float)), rtol=1e-6)


def test_exp_with_few_terms_is_that_series():
    x = np.linspace(0, 0.99, 64, dtype=np.float32)
    np.testing.assert_allclose(run("exp", x, scalars=[2]), 1 + x + x * x / 2, rtol=1e-6)


def test_power_of_floats():
    rng = np.random.default_rng(13)
    grid = np.array(np.meshgrid(*[[*SPECIALS, -2, 3, -0.5]] * 2)).reshape(2, -1)
    base, exponent = np.hstack([grid, rng.uniform(-6, 6, (2, 500)), rng.integers(-6, 7, (2, 500))]).astype(np.float32)
    np.testing.assert_allclose(run("power", base, exponent), base.astype(float) ** exponent.astype(float), rtol=3e-6)


@pytest.mark.parametrize(("dtype", "chip"), [("int32", A2), ("uint8", A950)])
def test_power_of_integers_wraps(dtype, chip):
    base, exponent = np.random.default_rng(14).integers(-9, 40, (2, 999)).astype(dtype)
    expected = [pow(int(b), abs(int(e)), 2**32) * (e >= 0 or b in (1, -1)) for b, e in zip(base, exponent, strict=True)]
    np.testing.assert_array_equal(run("power", base, exponent, chip=chip), np.array(expected).astype(dtype))


def test_xor():
    a, b = np.random.default_rng(15).integers(-(2**15), 2**15, (2, 999), np.int16)
    np.testing.assert_array_equal(run("xor", a, b), a ^ b)


@pytest.mark.parametrize(("dst", "src"), [("float16", "float16"), ("float32", "float16"), ("float32", "float32")])
def test_axpy(dst, src):
    old, x = np.random.default_rng(16).standard_normal((2, 999))
    old, x = old.astype(dst), x.astype(src)
    expected = (x.astype(np.float32) * 3 + old).astype(dst)
    np.testing.assert_array_equal(run("axpy", x, scalars=[3.0], old=old), expected)


def test_less_scratch_than_the_vendor_asks_for_is_a_warning_until_nothing_fits():
    x = np.linspace(-3, 3, 64, dtype=np.float32)
    with jumar.check() as report:
        actual = Image(None, x).after(apply, "sin", ("float32", "float32"), numbers=(64, 512))
    np.testing.assert_allclose(actual.view(0, np.float32)[:64], np.sin(x), 1e-6)
    assert [(found.severity, "asks for 768" in found.message) for found in report.findings] == [("warning", True)]
    assert fault_of(apply, "sin", ("float32", "float32"), numbers=(64, 64)).kind == "capacity"


def in_place(n):
    asc.adv.tanh(tensor(0, "float32", 64), tensor(0, "float32", 64), temp_buffer=tensor(1, "uint8"))


def test_only_the_check_warns_of_overlap_and_no_count_means_all():
    x = np.linspace(-3, 3, 65, dtype=np.float32)
    with jumar.check() as report:
        Image(x).after(in_place)
    assert [(found.severity, "overlap" in found.message) for found in report.findings] == [("warning", True)]
    actual = Image(x).after(in_place).view(0, np.float32)
    np.testing.assert_allclose(actual[:65], [*np.tanh(x[:64]), x[64]], rtol=1e-6)


@asc.jit
def with_stack(x: asc.GlobalAddress, held: int):
    pipe, memory, buffer = asc.TPipe(), asc.GlobalTensor(), asc.TBuf(asc.TPosition.VECCALC)
    memory.set_global_buffer(x)
    pipe.init_buffer(buffer, held)
    local = buffer.get(asc.float32)
    asc.data_copy(local, memory, 1024)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.adv.sin(local[512], local, 256)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.data_copy(memory, local, 1024)


def test_with_no_buffer_the_scratch_is_what_the_pipe_has_left():
    x = np.linspace(-9, 9, 1024, dtype=np.float32)
    expected = np.concatenate([x[:512], np.sin(x[:256]), x[768:]])
    with_stack[1](x, 4096)
    np.testing.assert_allclose(x, expected, rtol=1e-6)
    with pytest.raises(jumar.KernelError, match="scratch"):
        with_stack[1](x, host.get_ascendc_platform().get_core_mem_size(host.CoreMemType.UB))
