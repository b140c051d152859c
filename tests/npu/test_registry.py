import ctypes
import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jumar.sim import registry


def table_row(allocation):
    return list((ctypes.c_int64 * 4).from_address(registry.TABLE_ADDRESS + 32 * (allocation.address >> 40)))


def test_an_allocation_is_found_by_id_and_by_any_byte_until_released():
    array = np.zeros(200, np.uint8)
    start = array.ctypes.data + 3
    allocation = registry.register(start, 100)
    assert allocation.address % 512 == 0
    assert table_row(allocation) == [start, 100, 0, 0]
    assert registry.allocation(allocation.address >> 40) is allocation
    assert [registry.find(start + step) for step in (-1, 0, 99, 100)] == [None, allocation, allocation, None]
    allocation.release()
    allocation.release()
    assert table_row(allocation) == [0, 0, 0, 0]
    assert registry.find(start) is None
    assert registry.allocation(allocation.id) is None


def test_threads_never_share_an_address_even_after_a_release():
    def churn(start):
        allocation = registry.register(start, 8)
        assert registry.find(start) is allocation
        allocation.release()
        return allocation.address

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(churn, range(8, 8008, 8)))) == 1000


def test_a_size_that_no_address_can_hold_is_refused():
    with pytest.raises(ValueError, match="from 0 to"):
        registry.register(4096, 1 << 39)


dimensions = st.lists(st.tuples(st.integers(0, 4), st.integers(0, 8)), max_size=2)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(st.tuples(st.integers(0, 12), dimensions, st.sampled_from([1, 2, 4]), st.booleans()), max_size=5))
def test_the_map_shows_exactly_the_bytes_that_no_write_covered(writes):
    allocation = registry.register(4096, 64, written=False)
    expected = np.full(64, 0xFF, np.uint8)
    for offset, shape, itemsize, look in writes:
        sizes, strides = [size for size, _ in shape], [stride for _, stride in shape]
        allocation.mark_written(offset, sizes, strides, itemsize)
        for index in itertools.product(*map(range, sizes)):
            first = offset + sum(place * stride for place, stride in zip(index, strides, strict=True))
            expected[first : first + itemsize] = 0
        if look:
            allocation.unwritten_bytes()
    np.testing.assert_array_equal(allocation.unwritten_bytes(), expected)
    allocation.mark_written(0, [4, 4], [4, 16], 4)
    assert allocation.unwritten_bytes() is None
    allocation.release()
