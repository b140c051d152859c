"""LocalTensorAuto, and the synchronisation that is inserted for it."""

import re

import numpy as np
import pytest

import asc
import jumar
from tests.frontend.support import bound


def running_scale(x, y, length, tile):
    """Scales each tile by its first element, and skips the tiles that start with 0."""
    x_gm, y_gm = bound(x), bound(y)
    pipe = asc.TPipe()
    own = asc.TBuf(asc.TPosition.VECCALC)
    pipe.init_buffer(own, 32)
    for start in range(0, length, tile):
        count = min(tile, length - start)
        source = asc.LocalTensorAuto(x.dtype, count)
        result = asc.LocalTensorAuto(x.dtype, (2, 32))
        asc.data_copy(source, x_gm[start:], count)
        first = source.get_value(0)
        if first == 0:
            continue
        asc.muls(result, source[0:], first, count)
        asc.adds(result, result, 1, count)
        asc.data_copy(y_gm[start:], result, count)


def test_automatic_tensors_in_a_loop_with_a_ragged_tail():
    x = np.arange(64 * 100 + 8, dtype=np.float32) % 5
    y = np.zeros_like(x)
    asc.jit(running_scale)[1](x, y, x.size, 64)
    first = np.repeat(x[::64], 64)[: x.size]
    np.testing.assert_array_equal(y, np.where(first == 0, 0, x * first + 1))


def steps(kernel, *args):
    """The calls that move data or order it, in the order of the source."""
    found = re.findall(
        r"WaitFlag<.*::(\w+)>|PipeBarrier<(\w+)>|AscendC::(DataCopy|Muls|Adds)|(GetValue)", kernel.compile(*args).source
    )
    return " ".join(map("".join, found))


def test_each_dependency_is_ordered_also_across_iterations():
    x = np.zeros(64, np.float32)
    assert steps(asc.jit(running_scale), x, x, 64, 64) == (
        "S_MTE2 V_MTE2 DataCopy MTE2_S GetValue MTE3_V Muls PIPE_V Adds V_MTE3 DataCopy"
    )
    assert steps(asc.jit(running_scale, insert_sync=False), x, x, 64, 64) == "DataCopy GetValue Muls Adds DataCopy"


def test_a_round_trip_through_global_memory_is_ordered():
    @asc.jit(insert_sync=True)
    def kernel(x, y):
        first, second = asc.LocalTensorAuto(x.dtype, 8), asc.LocalTensorAuto(x.dtype, 8)
        asc.data_copy(first, bound(x), 8)
        asc.data_copy(bound(y + 8), first, 8)
        asc.data_copy(second, bound(y)[8:], 8)
        asc.data_copy(first, second, 8)

    x = np.zeros(16, np.float32)
    assert steps(kernel, x, x) == "DataCopy MTE2_MTE3 DataCopy MTE3_MTE2 DataCopy MTE2_V DataCopy"


@pytest.mark.parametrize(("first", "second"), [(8, 64), (1 << 20, 8)])
def test_a_tensor_that_does_not_fit_is_refused(first, second):
    @asc.jit
    def kernel(first, second):
        for i in range(2):
            asc.LocalTensorAuto(asc.float32, second if i else first)

    with pytest.raises(jumar.KernelError) as caught:
        kernel[1](first, second)
    assert caught.value.line == kernel.location.line + 3
