"""No byte outside an instruction's footprint is changed, or has any effect."""

import numpy as np
import pytest

import asc
from jumar.chips import Pipe
from jumar.ir import Memory
from jumar.isa.footprint import Use
from jumar.sim.events import Kind
from jumar.sim.run import observers
from tests.reorder import test_gathers as gathers
from tests.reorder import test_reductions as reductions
from tests.reorder import test_rows as rows
from tests.reorder import test_sorts as sorts
from tests.reorder import test_transposes as transposes
from tests.reorder.image import A2, A950, INFERENCE, REGION, REGIONS, Image, random_values

SPARSE = (0x0F00_0000_00F0_0301, 0x8001)
ORDER = asc.ReduceOrder.ORDER_INDEX_VALUE
CASES = [
    (reductions.partial, ("pair_reduce_sum", "float16"), (*SPARSE, 3, 2, 2, 19), A2),
    (reductions.partial, ("block_reduce_min", "float32"), (*SPARSE, 3, 2, 2, 19), A2),
    (reductions.partial, ("whole_reduce_max", "float16", ORDER), (*SPARSE, 3, 2, 2, 19), A2),
    (reductions.total, ("sum", "float32", False), (*SPARSE, 70, 9), A2),
    (reductions.total, ("max", "float16", True, True), (700,), A2),
    (gathers.indexed, ("gather", "float16", False), (64, *SPARSE, 3, 11), A2),
    (gathers.indexed, ("scatter", "float32", True), (64, 75), A950),
    (gathers.blocks, ("brcb", "uint16"), (3, 2, 19), A2),
    (gathers.blocks, ("gatherb", "uint16"), (3, 2, 19), A2),
    (gathers.compress, ("uint16", True), (0, 1, 150, 2, 3, 25, 1), A2),
    (transposes.extended, ("uint16",), (2, 3, 4, 8, asc.TransposeType.TRANSPOSE_NHWC2NCHW), A2),
    (transposes.to_5hd, ("uint8", "tensors"), (1, 0, 2, 20, 1), A2),
    (sorts.full_sort, ("float16",), (160, 5), A2),
    (sorts.merge, ("float32", "mrg_sort"), (9, 20, 5, 7, 7, 1, 1, 200), A2),
    (sorts.proposals, ("float16",), (2, 5), INFERENCE),
    (rows.softmax, ("float16", "float32", False), (5, 624, 3, 601, 9000, 2), A2),
]


class Footprints(observers.Observer, observers.Watch):
    """The bytes of UB that everything but the copies in and out declared."""

    is_checking = True

    def __init__(self):
        self.read, self.written = np.zeros((2, REGION * REGIONS), bool)

    def begin(self, launch):
        return self

    def consume(self, events):
        chosen = (events["kind"] == Kind.ACCESS) & (events["memory"] == Memory.UB) & (events["pipe"] <= Pipe.V)
        for event in events[chosen]:
            axes = (np.arange(count) * stride for count, stride in zip(event["counts"], event["strides"], strict=True))
            addresses = event["address"] + sum(np.ix_(*axes, np.arange(event["nbytes"])))
            addresses = addresses.reshape(-1, event["counts"][-1] * event["nbytes"])
            if event["flags"]:
                bits = np.unpackbits(event["mask"].copy().view(np.uint8), bitorder="little").repeat(event["flags"])
                addresses = addresses[:, bits[: addresses.shape[1]] == 1]
            self.read[addresses] |= bool(event["use"] & Use.READ)
            self.written[addresses] |= bool(event["use"] & Use.WRITE)


@pytest.mark.parametrize(("body", "constants", "numbers", "chip"), CASES)
def test_footprint_covers_the_meaning(body, constants, numbers, chip):
    rng = np.random.default_rng(21)
    image = Image(None, random_values(rng, "float16"), (rng.permutation(1000) * 32).astype(np.uint32))
    declared = Footprints()
    with observers.observing(declared):
        result = image.after(body, *constants, numbers=numbers, chip=chip)
        read, written = declared.read.copy(), declared.written.copy()
        other = image.copy()
        other.bytes[~read] ^= 0x5A
        other_result = other.after(body, *constants, numbers=numbers, chip=chip)
    assert written.any()
    np.testing.assert_array_equal(result.bytes[~written], image.bytes[~written])
    np.testing.assert_array_equal(other_result.bytes[written], result.bytes[written])
