"""What the sanitizer and the timeline hear of a collective."""

import jumar
from jumar.isa.machine import Channels
from jumar.sim import events
from jumar.sim.run import observers
from tests.hccl.kernels import Call, Case, line_of


class Recorder(observers.Observer):
    is_timing = True

    def __init__(self):
        self.heard = []

    def begin(self, launch):
        return Ear(launch, self.heard)


class Ear(observers.Watch):
    def __init__(self, launch, heard):
        self.launch, self.heard = launch, heard

    def consume(self, batch):
        for event in batch:
            is_sync = event["kind"] in (events.Kind.SIGNAL, events.Kind.ACQUIRE)
            if is_sync and event["address"] >> 56 == Channels.COLLECTIVE:
                self.heard.append((self.launch.rank, events.Kind(event["kind"]).name, event["host"], event["core"]))

    def collective(self, iteration):
        line = self.launch.location_of(iteration.site).line
        self.heard.append((self.launch.rank, "ran", iteration.ticket.number, (iteration, line)))


def test_an_iteration_lies_between_all_commits_and_its_waits():
    case, recorder = Case(Call.ALLGATHER, ranks=3, count=10, stride=25, repeat=2), Recorder()
    with observers.observing(recorder):
        jumar.spawn(case.run, 3)
    for turn in range(2):
        heard = [entry for entry in recorder.heard if entry[2] == turn]
        assert [what for _, what, *_ in heard[:3]] == ["SIGNAL"] * 3
        for rank in range(3):
            own = [(what, detail) for who, what, _, detail in heard if who == rank]
            assert [what for what, _ in own] == ["SIGNAL", "ran", "ACQUIRE", "ACQUIRE"]
            iteration, line = own[1][1]
            assert (iteration.call, iteration.ranks, line) == ("all_gather", (0, 1, 2), line_of("hccl.commit"))
            assert [(span.address % 512, span.nbytes) for span in iteration.reads] == [(40 * turn, 40)]
            assert [span.address % 512 for span in iteration.writes] == [100 * peer + 40 * turn for peer in range(3)]
            assert (iteration.link_bytes, len(iteration.after)) == (80, turn)
