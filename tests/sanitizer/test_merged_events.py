"""A loop's register accesses share events. The findings must be those that an event for every access would give."""

import contextlib
import random
from functools import cache

import numpy as np
import pytest

import jumar
from jumar import ir
from jumar.chips import KernelType, chip_named
from jumar.ir import Memory, Value
from jumar.isa.builtins import copies, sync
from jumar.isa.builtins.operands import RawPointer
from jumar.isa.footprint import Use
from jumar.isa.simd.builtins import INSTRUCTIONS
from jumar.isa.sync.flags import PipeID
from jumar.sim.events import Kind
from jumar.sim.program import Program
from jumar.sim.run import observers
from jumar.sim.run.buffers import buffer_of
from tests.ir.test_vector_functions import EMPTY, function, line
from tests.sanitizer.mutation import Tracer, gist_of, runs_of

UB_BYTES = 1 << 16
STATEMENTS = ("load", "broadcast", "store", "load again", "first", "blocks", "sparse", "gather", "store again")
FIELDS = ("on", "start", "step", "row_step")
HEAD = ("rows", "steps", "lanes", "pitch", "fences", "unfenced", "short", "early", "late")


def at(address):
    return RawPointer(Memory.UB, ir.i32, address.to(ir.i64))


def access(name, pointer, head):
    everything, lanes = INSTRUCTIONS["plt_b32"](64), ir.iota(ir.i32, 64)
    match name:
        case "load" | "load again":
            INSTRUCTIONS["vlds"](EMPTY, pointer, 0, "NORM")
        case "broadcast":
            INSTRUCTIONS["vlds"](EMPTY, pointer, 0, "BRC_B32")
        case "store" | "store again":
            INSTRUCTIONS["vsts"](EMPTY, pointer, 0, "NORM_B32", INSTRUCTIONS["plt_b32"](head["lanes"]))
        case "first":
            INSTRUCTIONS["vsts"](EMPTY, pointer, 0, "ONEPT_B32", everything)
        case "blocks":
            INSTRUCTIONS["vsstb"](EMPTY, pointer, head["pitch"] << 16, INSTRUCTIONS["plt_b32"](head["lanes"]))
        case "sparse":
            INSTRUCTIONS["vsts"](EMPTY, pointer, 0, "NORM_B32", (lanes % 3 == 0).to(ir.u32).view(ir.u8))
        case "gather":
            INSTRUCTIONS["vgather2"](EMPTY, pointer, (lanes * head["pitch"]).view(ir.u32), INSTRUCTIONS["plt_b32"](5))


@cache
def program():
    """Two loops round statements whose addresses come from a table, between copies that nothing orders with them."""
    table, data = Value(ir.Pointer(ir.i32), "table"), Value(ir.Pointer(ir.i32), "data")
    with ir.into([]) as body, line(1):
        words = (ir.load(Memory.GM, table.to(ir.i64) + 4 * index, ir.i32) for index in range(1000))
        head = {name: next(words) for name in HEAD}
        walks = {name: {field: next(words) for field in FIELDS} for name in STATEMENTS}
        outside = RawPointer(Memory.GM, ir.i32, data)
        copies.GM_TO_UB(at(ir.as_value(0)), outside, 0, 1, UB_BYTES // 2, 0, 0, False, 0, 0, 0)
        sync.PIPE_BARRIER(PipeID.PIPE_ALL)
        with line(2):
            copies.GM_TO_UB(at(head["early"]), outside, 0, 1, 64, 0, 0, False, 0, 0, 0)
        with function(), ir.loop(head["rows"], dtype=ir.i32) as row:
            with ir.loop(head["steps"], dtype=ir.i32) as step:
                for number, (name, walk) in enumerate(walks.items()):
                    with line(10 + number % 6), ir.if_(walk["on"] != 0):  # some share a line
                        address, own = walk["start"] + row * walk["row_step"] + step * walk["step"], head
                        if name == "store":  # one step stores half a register, and the next ones follow it closely
                            address -= ir.select((head["short"] != 0) & (step > head["short"]), 128, 0)
                            is_short = (head["short"] != 0) & (step == head["short"])
                            own = head | {"lanes": ir.select(is_short, 32, head["lanes"])}
                        access(name, at(address), own)
                    with ir.if_((head["fences"] >> number + 1 & 1 != 0) & (row != head["unfenced"])):
                        INSTRUCTIONS["mem_bar"]("VST_VLD")
            with ir.if_(head["fences"] & 1 != 0):
                INSTRUCTIONS["mem_bar"]("VST_VLD")
        with line(3):
            copies.GM_TO_UB(at(head["late"]), outside, 0, 1, 64, 0, 0, False, 0, 0, 0)
    kernel = ir.Kernel("loops", (table, data), body, KernelType.AIV_ONLY, auto_sync=False)
    return Program(kernel, chip_named("Ascend950PR"))


def observe(head, walks, singly):
    """The findings, and the events of the register function's accesses."""
    table = [head.get(name, 0) for name in HEAD]
    table += [word for name in STATEMENTS for word in ((1, *walks[name]) if name in walks else (0, 0, 0, 0))]
    arguments = [buffer_of("table", np.array(table, np.int32)), buffer_of("data", np.ones(UB_BYTES // 4, np.int32))]
    tracer = Tracer(lambda _, events: (events["kind"] != Kind.ACCESS) | (events["pipe"] != PipeID.PIPE_V), singly)
    with jumar.check() as report, observers.observing(tracer), contextlib.suppress(jumar.KernelError):
        program().launch(1, arguments)
    return report.findings, np.concatenate(tracer.traces[0].events)


def history_of(events):
    """For each word of UB, a digest of the lines and uses that reach it, in order and without repeats."""
    digests, latest = np.zeros((2, UB_BYTES), np.uint64)
    for event in events:
        mark = np.uint64(event["site"] * 8 + event["use"])
        for start, nbytes in runs_of(event):
            words = slice((event["address"] + start) // 4, (event["address"] + start + nbytes) // 4)
            digests[words] = np.where(latest[words] == mark, digests[words], digests[words] * np.uint64(1009) + mark)
            latest[words] = mark
    return digests


def ends_of(events):
    """For each word of UB: its history up to its first store, its last store, and the last load after that."""
    first, latest, store, load = np.zeros((4, UB_BYTES), np.uint64)
    for event in events:
        mark = np.uint64(event["site"] * 8 + event["use"])
        for start, nbytes in runs_of(event):
            words = slice((event["address"] + start) // 4, (event["address"] + start + nbytes) // 4)
            is_new = (latest[words] != mark) & (store[words] == 0)
            first[words], latest[words] = np.where(is_new, first[words] * np.uint64(1009) + mark, first[words]), mark
            if event["use"] == Use.READ:
                load[words] = mark
            else:
                store[words], load[words] = mark, 0
    return first, store, load


def random_loops(seed):
    draw = random.Random(seed)
    steps, middle = draw.randint(1, 6), UB_BYTES // 2 - 1024
    head = {
        "rows": draw.randint(1, 3), "steps": steps, "lanes": draw.choice([64, 64, 64, 40, 9]),
        "pitch": draw.choice([1, 2, 9]), "fences": draw.random() < 0.3,
        "early": middle + 32 * draw.randrange(64), "late": middle + 32 * draw.randrange(64),
    }  # fmt: skip
    walks = {}
    for name in draw.sample(STATEMENTS, draw.randint(1, 5)):
        step = draw.choice([4, 8, -4, 256] if name in ("broadcast", "first") else [256, 256, 256, 512, 32, 0, -256])
        start = middle + draw.choice([0, 0, 256, -256, 32, 1024, -8192])
        walks[name] = start, step, draw.choice([step * steps, step * steps, 0, 256, 2048])
    return head, walks


def test_random_loops_have_the_findings_and_the_order_of_single_accesses():
    kinds, counts = set(), np.zeros(2, int)
    for seed in range(300):
        (found, merged), (expected, single) = (observe(*random_loops(seed), singly) for singly in (False, True))
        assert gist_of(found) == gist_of(expected), seed
        assert np.array_equal(history_of(merged), history_of(single)), seed
        kinds |= {finding.hint.split("(")[0] for finding in found}
        counts += len(merged), len(single)
    assert {"call mem_bar", "call set_flag"} <= kinds
    assert counts[0] < counts[1] * 0.7


def test_random_passes_between_barriers_keep_their_findings_and_what_other_instructions_meet():
    with_a_race, counts = 0, np.zeros(2, int)
    for seed in range(120):
        (head, walks), draw = random_loops(seed), random.Random(-seed)
        rows = draw.choice([4, 6, 8])
        head |= {
            "rows": rows,
            "fences": draw.choice([1023, draw.randrange(1024) | 1]),
            "unfenced": draw.randrange(2 * rows),
        }
        walks = {name: (start, step, draw.choice([0, 0, 32, 256])) for name, (start, step, _) in walks.items()}
        (found, held), (expected, single) = (observe(head, walks, singly) for singly in (False, True))
        assert gist_of(found) == gist_of(expected), seed
        assert np.array_equal(ends_of(held), ends_of(single)), seed
        with_a_race += any(finding.hint.startswith("call mem_bar") for finding in found)
        counts += len(held), len(single)
    assert 12 < with_a_race < 108
    assert counts[0] < counts[1] * 0.7


@pytest.mark.parametrize("unfenced", [0, 7, 9, 99])
@pytest.mark.parametrize("fences", [0b1000, 0b1001, 0b10001])
@pytest.mark.parametrize("inside", [{}, {"first": (8, 0, 0)}, {"store again": (0, 0, 0)}, {"load": (128, 0, 0)}])
def test_passes_over_one_run_keep_their_findings_and_their_last_accesses(inside, fences, unfenced):
    head = {"rows": 10, "steps": 1, "lanes": 64, "fences": fences, "unfenced": unfenced, "early": 60000, "late": 64}
    walks = {"store": (0, 0, 0), "load again": (0, 0, 0), **inside}
    (found, held), (expected, single) = (observe(head, walks, singly) for singly in (False, True))
    assert gist_of(found) == gist_of(expected)
    assert np.array_equal(ends_of(held), ends_of(single))


@pytest.mark.parametrize("unfenced", [*range(254, 260), 999])
def test_a_missing_barrier_is_found_after_hundreds_of_others(unfenced):
    head = {"rows": 300, "steps": 1, "lanes": 64, "fences": 0b1000, "unfenced": unfenced, "early": 60000, "late": 61024}
    findings, _ = observe(head, {"store": (0, 0, 0), "load again": (0, 0, 0)}, False)
    assert [finding.hint[:12] for finding in findings] == ["call mem_bar"] * (unfenced < 300)


def test_a_load_that_gets_ahead_of_a_store_keeps_its_place_in_the_order():
    head = {"rows": 1, "steps": 6, "lanes": 64, "short": 2, "early": 60000, "late": 61024}
    walks = {"store": (0, 256, 0), "load again": (0, 256, 0)}
    (_, merged), (_, single) = (observe(head, walks, singly) for singly in (False, True))
    assert np.array_equal(history_of(merged), history_of(single))


def test_passes_in_place_have_no_more_events_for_being_many():
    walks = {"load": (0, 256, 0), "store": (0, 256, 0), "first": (4096, 4, 0)}
    head = {"steps": 4, "lanes": 64, "fences": 1, "early": 60000, "late": 61024}
    (findings, many), (_, few) = (observe(head | {"rows": rows}, walks, False) for rows in (700, 10))
    assert not findings
    assert len(many) == len(few)


@pytest.mark.parametrize(
    "walks",
    [
        {"load": (0, 256, 2048), "store": (16384, 256, 2048)},
        {"load": (0, 256, 2048), "store": (0, 256, 2048)},
        {"load": (0, 256, 0), "first": (16384, 8, 64)},
        {"load": (16128, -256, -2048), "store": (16384, 512, 4096)},
    ],
    ids=["apart", "in place", "again and again", "backwards and strided"],
)
def test_a_regular_loop_has_one_event_for_each_statement(walks):
    findings, events = observe({"rows": 8, "steps": 8, "lanes": 64, "early": 60000, "late": 61024}, walks, False)
    assert not findings
    assert len(events) == 2


def test_a_race_is_kept_when_the_same_loop_then_faults():
    head = {"rows": 1, "steps": 2000, "lanes": 64, "early": 512}
    findings, _ = observe(head, {"load": (0, 256, 0)}, False)
    assert {finding.kind for finding in findings} == {"race", "out-of-bounds"}


def test_a_loop_that_outlasts_its_turn_and_the_buffer_loses_nothing():
    head = {"rows": 400, "steps": 100, "lanes": 64, "fences": 1, "early": 512, "late": 40000}
    walks = {"load": (0, 256, 0), "sparse": (32768, 256, 0), "first": (30000, 4, 0)}
    (found, merged), (expected, _) = (observe(head, walks, singly) for singly in (False, True))
    assert len(merged) > 8192
    assert gist_of(found) == gist_of(expected)
    assert len(found) == 2
