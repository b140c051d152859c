"""Figures from the vendor's worked examples and boundary tables, where they settle what a formula leaves open."""

import numpy as np
import pytest

import asc
from tests.vector.harness import Call, Case, Form, assert_same, image_of, region, run

HALF, INF, NAN = "float16", np.inf, np.nan
Mode = asc.RoundMode


@pytest.mark.parametrize(
    ("name", "operands", "inputs", "expected"),
    [
        # Fusing would give 0.079 for the second.
        ("fused_mul_add", (HALF,) * 3, ([-18.36, 14.92], [51.4, 4.74], [-43.1, -70.6]), [-987, 0.0625]),
        ("exp", (HALF,) * 2, (None, [0, 1, 2, 3, 65504, -INF]), [1, 2.719, 7.391, 20.08, INF, 0]),
        ("rsqrt", (HALF,) * 2, (None, [0, -0.0, INF, -INF, 65504]), [INF, -INF, 0, NAN, 0.003906]),
        ("max", (HALF,) * 3, (None, [0, -0.0, NAN, 1], [-0.0, 0, INF, NAN]), [0, 0, NAN, NAN]),
        ("leaky_relu", (HALF, HALF, -65504.0), (None, [-0.0, 0, -65504]), [0, 0, INF]),
        ("add_relu_cast", ("int8", HALF, HALF), (None, [1, 1, 3, NAN], [0, 0.5, -4, 0]), [1, 2, 0, 0]),
        ("shift_left", ("int16", "int16", 3), (None, [0b1010101010101010 - 2**16]), [0b1101010101010000 - 2**16]),
        ("cast", (HALF, "int16", Mode.CAST_ROUND), (None, [2**12 + 2]), [2**12 + 4]),
        ("cast", (HALF, "float32", Mode.CAST_ODD), (None, [0.5 + 2**-12]), [0.5 + 2**-11]),
        ("cast", ("float32", "float32", Mode.CAST_RINT), (None, [0.5, -0.0]), [0, 0]),
    ],
)
def test_documented_values(name, operands, inputs, expected):
    arrays = [
        None if values is None else np.array(values, dtype) for values, dtype in zip(inputs, operands, strict=False)
    ]
    result = run(Call(name, operands, forms=(Form.COUNT,)), image_of(*arrays), Case(Form.COUNT, len(expected)))
    assert_same(region(result, 0, operands[0])[: len(expected)], np.array(expected, operands[0]))
