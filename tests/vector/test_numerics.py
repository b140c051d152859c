"""The parts of `jumar.isa.numerics` that only register functions and library calls reach."""

from dataclasses import dataclass

import ml_dtypes
import numpy as np
import pytest

from asc.language.core.dispatch import call
from jumar import ir
from jumar.isa import numerics
from jumar.isa.numerics import Rounding
from jumar.isa.operands import UB, Static
from jumar.isa.records import Api
from jumar.isa.vector.engine import Operation, issue_counted, work_of
from tests.vector import rounding_model as model
from tests.vector.harness import assert_same, image_of, numpy_type, random_values, region, run_steps, tensor

COUNT = 2048


@dataclass(frozen=True)
class Apply:
    function: object
    options: tuple
    src: object
    dst: object

    def __call__(self):
        call(self.record, tensor(self.dst, 0), tensor(self.src, 1), self)


def lane(apply, x):
    return apply.function(x, *apply.options)


def issue(m, dst, src, apply):
    issue_counted(m, work_of(Operation(lane, (apply,)), dst, src), COUNT)


@pytest.fixture
def apply(monkeypatch):
    record = Api("apply", None, {"dst": UB, "src": UB, "apply": Static(Apply)}, issue)
    monkeypatch.setattr(Apply, "record", record, raising=False)

    def run(function, values, dst, *options):
        steps = Apply(function, options, ir.DTYPES[values.dtype.name], dst)
        results = [run_steps(steps, image_of(None, chunk)) for chunk in values.reshape(-1, COUNT)]
        return np.concatenate([region(result, 0, numpy_type(dst.name))[:COUNT] for result in results])

    return run


def floats():
    rng = np.random.default_rng(9)
    spread = rng.integers(-4096, 4096, 8192) * 2.0 ** rng.integers(-30, 10, 8192)
    return np.concatenate([random_values(rng, np.dtype("f4")), spread, rng.uniform(-150, 128, 65536)], dtype="f4")


@pytest.mark.parametrize("name", ["exp2", "log2"])
def test_base_two_functions_are_within_one_ulp(apply, name):
    x = floats()
    with np.errstate(all="ignore"):
        exact, actual = getattr(np, name)(x.astype("f8")), apply(getattr(numerics, name), x, ir.f32)
        assert_same(actual, exact.astype("f4"), ulps=1)
        errors = abs(actual - exact) / np.spacing(abs(exact).astype("f4"))
    assert np.nanmax(errors[np.isfinite(actual)]) < 1


@pytest.mark.parametrize("dst", [ir.e4m3, ir.e5m2], ids=str)
def test_fp8_overflows_unless_it_saturates(apply, dst):
    x = floats()
    with np.errstate(all="ignore"):
        assert_same(apply(numerics.narrow, x, dst, dst), x.astype(numpy_type(dst.name)))


def test_e8m0_is_the_exponent_of_the_magnitude(apply):
    x = floats()
    with np.errstate(all="ignore"):
        for rounding, whole in ((Rounding.TRUNC, np.floor), (Rounding.CEIL, np.ceil)):
            codes = apply(numerics.narrow, x, ir.e8m0, ir.e8m0, rounding)
            expected = np.exp2(np.clip(whole(np.log2(abs(x.astype("f8")))), -127, 127)).astype("f4")
            assert_same(codes.astype("f4"), expected)
            assert_same(apply(numerics.widen, codes, ir.f32, ir.e8m0), expected)


def test_a_cast_that_wraps_keeps_the_low_bits(apply):
    x = floats()
    limits = {np.inf: 32767, -np.inf: 32768}
    expected = [0 if value != value else limits.get(value) or int(value) % 65536 for value in x.tolist()]
    actual = apply(numerics.convert, x, ir.i16, ir.f32, ir.i16, Rounding.TRUNC, False, True)
    assert actual.view("u2").tolist() == expected


@pytest.mark.parametrize("rounding", [Rounding.RINT, Rounding.FLOOR, Rounding.ROUND], ids=lambda mode: mode.name)
def test_int64_reaches_bfloat16_with_one_rounding(apply, rounding):
    rng = np.random.default_rng(10)
    x = (rng.integers(-512, 512, COUNT) << rng.integers(0, 54, COUNT)) + rng.integers(-1, 2, COUNT)
    expected = model.to_narrow_float(x.astype(np.longdouble), "bfloat16", rounding.name)
    actual = apply(numerics.convert, x, ir.bf16, ir.i64, ir.bf16, rounding)
    assert_same(actual, expected.astype("f4").astype(ml_dtypes.bfloat16))


def test_saturation_leaves_no_infinity_or_nan(apply):
    x = floats()
    with np.errstate(all="ignore"):
        expected = np.clip(np.where(np.isnan(x), 0, x), -65504, 65504).astype("f2")
    assert_same(apply(numerics.narrow, x, ir.f16, ir.f16, Rounding.RINT, True), expected)
