"""The operators at real sizes, in the timing model."""

import pytest
from torch import Tensor
from torch.utils._pytree import tree_leaves

from jumar.ops.suite import baseline
from jumar.ops.suite.catalog import CATALOG
from jumar.ops.suite.measuring import measure

SHIPPED = baseline.load(baseline.SHIPPED)
CORES = 64


def test_the_baseline_has_every_workload():
    assert set(SHIPPED.workloads) == {f"{name}/{label}" for name in CATALOG for label in CATALOG[name].workloads}


@pytest.mark.parametrize("name", CATALOG)
def test_the_large_workload_reads_once_and_keeps_global_memory_busy(name):
    label, call = next(iter(CATALOG[name].workloads.items()))
    measured = measure(name, call)
    assert not baseline.changes(SHIPPED.workloads[f"{name}/{label}"], measured.figures), "run jumar ops bench --update"
    # Each core reads its own copy of a norm's weight, or of the experts' ends.
    sizes = [leaf.nbytes for leaf in tree_leaves(call.arguments()) if isinstance(leaf, Tensor)]
    assert measured.figures["read_bytes"] <= sum(size if size > 1 << 20 else size * CORES for size in sizes)
    assert measured.bandwidth_share >= 0.8 or not CATALOG[name].is_memory_bound
