"""What the sanitizer's tests share."""

import linecache

import numpy as np

import asc
import jumar
from tests.machine.support import order, tensor_at

Event, Pipe = asc.HardEvent, asc.PipeID


@asc.jit
def ub(address, count):
    return asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, address, count)


@asc.jit
def loaded(x, address=0):
    local = ub(address, 64)
    asc.data_copy(local, tensor_at(x), 64)
    order(Event.MTE2_V)
    return local


@asc.jit
def store(y, local):
    order(Event.V_MTE3)
    asc.data_copy(tensor_at(y), local, 64)


def ones(count=64):
    return np.ones(count, np.float32)


def findings_of(launch, numerics=False):
    """A fault is a finding too."""
    with jumar.check(numerics) as report:
        try:
            launch()
        except jumar.KernelError as error:
            assert error.kind in [finding.kind for finding in report.findings]
    return report.findings


def source_of(place):
    return linecache.getline(place.file, place.line)


def assert_found(launch, kind, source, other=None, hint=""):
    """There is a finding of this kind at a line that holds `source`, and it points to one that holds `other`."""
    findings = findings_of(launch)
    found = [
        finding
        for finding in findings
        if finding.kind == kind
        and source in source_of(finding)
        and (other is None or any(other in source_of(related) for related in finding.related))
        and hint in finding.hint
    ]
    assert found, "\n".join(map(str, findings)) or "nothing was found"
    return found[0]


def assert_silent(launch):
    findings = findings_of(launch)
    assert not findings, "\n".join(map(str, findings))
