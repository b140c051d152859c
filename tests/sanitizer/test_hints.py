"""A hint names the user's buffer, speaks the kernel's language, mends before it adds, and works when it is followed."""

import re

import numpy as np
import pytest

import asc
import jumar
from asc.runtime import config
from tests.machine.support import order, tensor_at
from tests.sanitizer import mending
from tests.sanitizer.support import Event, Pipe, findings_of, ones, source_of, ub

FLAGS, RELAY = "examples/add_flags.py", "tests/sanitizer/by_hand/relay.py"
CPP, TILE = "tests/sanitizer/by_hand/scale.cpp", "tests/sanitizer/by_hand/tile_double.py"


def mutant(name, pattern):
    return next(text for words, text in mending.mutants_of(name) if re.search(pattern, words))


@pytest.mark.parametrize(
    ("name", "mutation", "hint"),
    [
        (
            FLAGS,
            r"^\d+: no .*set_flag.*MTE2_V, side\)$",
            r"call set_flag\(HardEvent.MTE2_V, side\) after line 29, to pair",
        ),
        (FLAGS, r"^20: no .*side\)$", r"V_MTE2, 0\) and set_flag\(HardEvent.V_MTE2, 1\) before the loop on line 19"),
        (
            FLAGS,
            r"^20: no .*; 27: no",
            r"V_MTE2, id\) before line 28, with id 0, so that MTE2 writes 'left' only after V",
        ),
        (FLAGS, r"^20: .*MTE2_V, side\)$", "change MTE2_V to V_MTE2 on line 20"),
        (FLAGS, r"^21: .*V_MTE3, side\)$", "change V_MTE3 to MTE3_V on line 21"),
        (FLAGS, r"^35: .*MTE3_V, side\)$", "change MTE3_V to V_MTE3 on line 35"),
        (FLAGS, r"^34: .*V_MTE2, 3\)$", "change the id to side on line 34"),
        (
            FLAGS,
            r"^30: .*MTE2_MTE3.*; 31:",
            "change MTE2_MTE3 to MTE2_V on line 30 and line 31, so that V reads 'left'",
        ),
        (FLAGS, r"^29: .*set_flag.*; 30: .*data_copy", "move line 29 after line 30"),
        ("examples/add.py", r"no y_queue.enque", r"call y_queue.enque\(y_tile\) after line 31"),
        ("examples/add.py", r"no x_queue.free_tensor", r"call x_queue.free_tensor\(left\) after line 38"),
        ("examples/add.py", r"z_queue = .*VECIN", "declare z_queue at VECOUT"),
        ("examples/cpp/add.cpp", r"no incoming.1..FreeTensor", r"call incoming\[1\].FreeTensor\(b\) after line"),
        ("examples/hccl_reduce_scatter.py", r"no asc.sync_all", r"call sync_all\(\) before line 32"),
        (
            RELAY,
            r"set_flag\(3, 2, asc.PipeID.PIPE_V",
            "change PIPE_V to PIPE_MTE3 on line 27, so that aic0 reads 'address'",
        ),
        (RELAY, r"no asc.cross_core_set_flag\(4", r"cross_core_set_flag\(4, 2, PipeID.PIPE_MTE2\) after line 17"),
        (
            CPP,
            r"^\d+: no WaitFlag<HardEvent::MTE2_V>",
            r"call WaitFlag<HardEvent::MTE2_V>\(0\) before the loop on line 18",
        ),
        (
            TILE,
            r'^\d+: no T.ascend_set_flag\("V_MTE3", 0\)$',
            r'call T.ascend_set_flag\("V_MTE3", 0\) after the block on',
        ),
    ],
)
def test_a_hint_that_is_followed_mends_the_kernel(name, mutation, hint, tmp_path):
    """`python -m tests.sanitizer.mending` does this for every mutant."""
    if name.endswith(".cpp"):
        pytest.importorskip("ziglang")
    text = mutant(name, mutation)
    hints = [error.hint for error in mending.errors_of(name, text, tmp_path)]
    assert any(re.search(hint, each) for each in hints), hints
    assert mending.errors_of(name, mending.followed(text, hints, name.endswith(".cpp")), tmp_path) == []


@pytest.mark.parametrize("name", [FLAGS, RELAY, "examples/add.py"])
def test_so_it_does_for_a_seeded_sample_of_mutants(name, tmp_path):
    mutants = list(mending.mutants_of(name))
    for index in np.random.default_rng(0).choice(len(mutants), 3, replace=False):
        assert mending.judge(name, mutants[index][1], tmp_path) in ("mended", "harmless"), mutants[index][0]


def test_cores_that_both_wait_first_are_told_to_free_the_buffer_before_the_loop(tmp_path):
    last = "            asc.cross_core_wait_flag(4)\n"
    text = (mending.ROOT / RELAY).read_text().replace(last, "")
    text = text.replace("            asc.data_copy(box[", last + "            asc.data_copy(box[")
    [deadlock] = mending.errors_of(RELAY, text, tmp_path)
    assert "before the loop" in deadlock.hint and mending.judge(RELAY, text, tmp_path) == "mended"


def test_a_flag_in_a_helper_is_mended_at_the_call_that_names_it():
    @asc.jit
    def kernel(x):
        tile = ub(0, 64)
        asc.data_copy(tile, tensor_at(x), 64)
        order(Event.V_MTE2)
        asc.abs(tile, tile, 64)

    [race] = findings_of(lambda: kernel[1](ones()))
    assert race.hint.startswith(f"change V_MTE2 to MTE2_V on line {race.line - 1}, so that V reads 'tile' only after")


def test_a_wait_for_the_last_round_needs_a_set_before_the_first():
    @asc.jit
    def kernel(x, rounds: int):
        tile = ub(0, 64)
        for _ in range(rounds):
            asc.wait_flag(Event.V_MTE2, 1)
            asc.data_copy(tile, tensor_at(x), 64)
            order(Event.MTE2_V)
            asc.abs(tile, tile, 64)
            asc.set_flag(Event.V_MTE2, 1)

    with pytest.raises(
        jumar.KernelError, match=r"call set_flag\(HardEvent.V_MTE2, 1\) before the loop .* after the loop"
    ):
        kernel[1](ones(), 3)


@pytest.mark.parametrize(("event", "flag_id"), [(Event.V_MTE2, 2), (Event.MTE2_V, 1), (Event.MTE3_V, 2)])
def test_a_deadlock_shows_the_set_that_nearly_matched(event, flag_id):
    @asc.jit
    def kernel(event: asc.ConstExpr, flag_id: int):
        asc.set_flag(Event.MTE3_S, 4)
        asc.set_flag(event, flag_id)
        asc.wait_flag(Event.MTE2_V, 2)
        asc.pipe_barrier(Pipe.PIPE_ALL)

    with pytest.raises(jumar.KernelError) as caught:
        kernel[1](event, flag_id)
    [near] = (each for each in caught.value.related if "nothing has waited for" in each.note)
    assert f"flag {event.name} id {flag_id}" in near.note and "set_flag(event, flag_id)" in source_of(near)


@pytest.mark.parametrize(("flag_id", "mode", "edit"), [(3, 4, "change the mode to 2"), (5, 2, "change the id to 3")])
def test_so_does_one_between_cores(use_chip, flag_id, mode, edit):
    @asc.jit(kernel_type=config.KernelType.MIX_AIC_1_2)
    def kernel(flag_id: asc.ConstExpr[int], mode: asc.ConstExpr[int]):
        if asc.ascend_is_aic():
            asc.cross_core_wait_flag(flag_id, mode)
        if asc.ascend_is_aiv():
            asc.cross_core_set_flag(3, 2, Pipe.PIPE_MTE3)

    use_chip("Ascend950PR")
    with pytest.raises(jumar.KernelError, match="this sets cross-core flag 3 of mode 2") as caught:
        kernel[1](flag_id, mode)
    assert caught.value.hint.startswith(f"{edit} on line {caught.value.line},")


def test_accumulating_into_src0_is_pointed_to_src1():
    @asc.jit
    def kernel():
        data = ub(0, 320)
        asc.duplicate(data, 1.0, 320)
        asc.add(data, data, data[64:], 64, 4, asc.BinaryRepeatParams(1, 1, 1, 0, 0, 8))

    [finding] = findings_of(kernel[1])
    assert "pass it as src1" in finding.hint
