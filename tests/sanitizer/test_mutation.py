"""Every mutant is flagged, or the brute-force model shows that it is safe. `mutation.py` also runs the slower ones."""

import pytest

from tests.sanitizer.mutation import outcomes_for


@pytest.mark.parametrize(
    "name", ["add", "swiglu", "softmax", "conv2d", "matmul_activation", "hccl_two_groups", "tile_linear_relu"]
)
def test_no_mutant_is_missed(name):
    assert outcomes_for(name)["flagged"]


def test_merged_events_lose_no_finding_of_a_mutant():
    assert outcomes_for("tile_softmax", compares=True)["flagged"]
