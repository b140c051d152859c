"""The Chrome trace, and what Perfetto's importer needs of it."""

import json
from collections import defaultdict

import pytest

import jumar
from examples import hccl_matmul_all_reduce, matmul_activation
from tests.timeline.support import add, estimate


def trace_of(profile, folder):
    profile.save_trace(folder / "trace.json")
    return json.loads((folder / "trace.json").read_text())


def test_the_trace_has_an_arrow_from_each_set_to_its_wait(tmp_path):
    with jumar.profile() as profile:
        add(tiles=10)
        add(tiles=10)
    events = trace_of(profile, tmp_path)["traceEvents"]
    names = {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}
    starts, ends = ({event["id"]: event for event in events if event["ph"] == phase} for phase in "sf")
    assert starts.keys() == ends.keys() and len(starts) == 2 * (4 * 10 + 4)
    assert all(starts[flow]["ts"] <= ends[flow]["ts"] for flow in starts)
    pairs = {tuple(names[side[flow]["tid"]].split()[1] for side in (starts, ends)) for flow in starts}
    assert pairs == {("MTE2", "V"), ("V", "MTE2"), ("V", "MTE3"), ("MTE3", "V")}
    tracks = defaultdict(list)
    for event in sorted((event for event in events if event.get("dur")), key=lambda event: event["ts"]):
        track = tracks[names[event["tid"]]]
        assert not track or event["ts"] >= track[-1]["ts"] + track[-1]["dur"] - 1e-6
        track.append(event)
    assert [event["name"] for event in tracks["aiv0 V"]] == ["add"] * 20
    assert sum(event["dur"] for event in tracks["launches"]) == pytest.approx(profile.time_us, abs=0.01)


def test_a_long_run_gives_a_bounded_trace_that_says_what_it_omits(tmp_path):
    with jumar.profile(trace_blocks=1, trace_spans=100) as profile:
        for _ in range(8):
            add(256, tiles=500, cores=6)
    trace = trace_of(profile, tmp_path)
    assert len(trace["traceEvents"]) < 5 * 100 * 5
    first, last = trace["otherData"]["left_out"]
    assert "5 of the 6 blocks" in first and "what starts after" in first and "earlier launches" in last
    assert {launch.time_us for launch in profile.launches} == {estimate(add, 256, tiles=500, cores=6).time_us}
    assert "launched 8 times" in str(profile)
    with pytest.raises(ValueError, match="trace_spans is 0"), jumar.profile(trace_spans=0):
        pass


def nanoseconds(microseconds):
    assert microseconds >= 0 and microseconds * 1000 == pytest.approx(round(microseconds * 1000), abs=1e-6)
    return round(microseconds * 1000)


@pytest.mark.parametrize(
    ("run", "ranks", "lanes"),
    [
        (lambda: [add(64, tiles=3, cores=100) for _ in range(2)], 1, {"aiv1 V"}),
        (matmul_activation.main, 1, {"aic1 M", "aiv3 V"}),
        (hccl_matmul_all_reduce.main, 4, {"aic0 FIX", "aiv0 LINK"}),
    ],
    ids=["vector", "mixed", "ranks"],
)
def test_slices_nest_and_each_flow_joins_a_set_to_a_resume(run, ranks, lanes, tmp_path):
    """Perfetto reads events by time, the longest first and then in file order. A flow takes the last slice read."""
    with jumar.profile() as profile:
        run()
    events = trace_of(profile, tmp_path)["traceEvents"]
    names = {(event["pid"], event["tid"]): event["args"]["name"] for event in events if event["name"] == "thread_name"}
    processes = [event["args"]["name"] for event in events if event["name"] == "process_name"]
    assert processes == [f"rank {rank}, estimated" for rank in range(ranks)] and lanes <= set(names.values())

    open_ends, last_slice, flows = defaultdict(list), {}, defaultdict(list)
    timed = (event for event in events if event["ph"] != "M")
    for event in sorted(timed, key=lambda event: (event["ts"], -event.get("dur", 0))):
        track, start = (event["pid"], event["tid"]), nanoseconds(event["ts"])
        assert track in names
        if event["ph"] == "X":
            end, enclosing = start + nanoseconds(event["dur"]), [each for each in open_ends[track] if each > start]
            assert all(end <= each for each in enclosing), event
            open_ends[track], last_slice[track] = [*enclosing, end], event
        else:
            assert last_slice[track]["ts"] == event["ts"]
            flows[event["id"]].append((event["ph"], event.get("bp"), last_slice[track]["name"]))
    assert flows and all(ends == [("s", None, "set"), ("f", "e", "resume")] for ends in flows.values())
