"""Which operands may share bytes with the destination, when a launch is checked."""

from dataclasses import dataclass

import pytest

import asc
from jumar.sim.run import observers
from tests.vector.harness import image_of, run_steps, tensor


class Findings(observers.Observer, observers.Watch):
    is_checking = True

    def __init__(self):
        self.messages = []

    def begin(self, launch):
        return self

    def note(self, finding):
        self.messages.append(finding.message)


@dataclass(frozen=True)
class Add:
    offsets: tuple
    repeats: int
    strides: tuple = ()
    mask: object = 64

    def __call__(self):
        operands = (tensor(asc.float32, 0, offset) for offset in self.offsets)
        asc.add(*operands, self.mask, self.repeats, asc.BinaryRepeatParams(*self.strides))


def add_into_the_next_block():
    source = tensor(asc.float32, 0)
    asc.add(source[72:], source, source, 72)


@dataclass(frozen=True)
class CastInPlace:
    dst: object
    src: object

    def __call__(self):
        asc.cast(tensor(self.dst, 0), tensor(self.src, 0), asc.RoundMode.CAST_NONE, 512)


@pytest.mark.parametrize(
    ("steps", "culprit"),
    [
        (Add((0, 0, 0), 4), None),
        (Add((0, 256, 4096), 4), None),
        (Add((0, 256, 4096), 4, (1, 1, 1, 16, 16, 8)), None),
        (Add((0, 4096, 0), 4, (1, 1, 1, 0, 8, 0)), None),
        (Add((32, 0, 4096), 4, mask=(0x00FF00FF00FF00FF, 0)), None),
        (add_into_the_next_block, None),
        (CastInPlace(asc.float16, asc.float32), None),
        (Add((256, 0, 4096), 4), "src0 overlaps dst at UB address 256"),
        (Add((0, 4096, 32), 1), "src1 overlaps dst at UB address 32"),
        (Add((0, 0, 4096), 4, (1, 1, 1, 0, 0, 8)), "src0 overlaps dst at UB address 0"),
        (CastInPlace(asc.float32, asc.float16), "src overlaps dst at UB address 128"),
    ],
)
def test_overlap(steps, culprit):
    findings = Findings()
    with observers.observing(findings):
        run_steps(steps, image_of())
    assert [message.partition(",")[0] for message in findings.messages] == ([culprit] if culprit else [])
