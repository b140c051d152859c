"""The prompt, typed at through a terminal."""

import subprocess
import sys
import time

import pytest

from tests.debugger.support import line_of
from tests.debugger.terminal import CTRL_C, CTRL_D, Terminal

SCRIPT = """\
import sys
import numpy as np
import asc, jumar

@asc.jit
def bind(address):
    tensor = asc.GlobalTensor()  # @bind
    tensor.set_global_buffer(address)
    return tensor

@asc.jit
def scale(x, y, rows: int, mode: int):
    tile = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 0, 16)  # 第一行 @start
    for row in range(rows):
        start = (asc.get_block_idx() * rows + row) * 8
        asc.data_copy(tile, bind(x)[start + (mode == 1) * 10_000_000 :], 8)  # @load
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.muls(tile, tile, 2.0, 8)  # @scale
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)  # @barrier
        asc.data_copy(bind(y)[start:], tile, 8)  # @store
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)  # @after
    if mode == 2:
        asc.wait_flag(asc.HardEvent.MTE2_V, 3)  # @wait
    turns = 0
    while mode == 3: turns += 1  # @spin

@asc.jit
def stopping(count: int):
    for index in range(count):
        breakpoint()  # @breakpoint

def run(mode):
    x = np.arange(48, dtype=np.float32).reshape(6, 8)
    y = np.zeros_like(x)
    scale[2](x, y, 3, mode)
    return y.sum()

if sys.argv[1] == "breakpoint":
    stopping[1](3)
elif sys.argv[1] == "ranks":
    jumar.spawn(lambda rank: run(0), 2)
else:
    run(0)
    print("warm", flush=True)
    print("sum", run(int(sys.argv[1])))
"""


@pytest.fixture(scope="module")
def script(tmp_path_factory):
    path = tmp_path_factory.mktemp("调试") / "rows.py"
    path.write_bytes(b"\xef\xbb\xbf" + SCRIPT.replace("\n", "\r\n").encode())
    return path


def debugging(script, mode):
    terminal = Terminal(script.parent, "-m", "jumar", "debug", script.name, mode)
    assert terminal.read() == ""
    return terminal


def stopped_at(script, word, core="aiv0"):
    return f"> rows.py:{line_of(script, word)}, kernel scale, core {core}"


def test_breaking_stepping_and_watching(script):
    line = line_of(script, "scale")
    with debugging(script, "0") as terminal:
        ask = terminal.type
        assert ask("where").startswith("*** no kernel is running")
        assert ask("break 4").startswith("*** ") and ask("break nowhere").startswith("*** 'nowhere' is no place")
        assert ask("b 18, row ==").startswith("*** SyntaxError")
        assert ask(f"break rows.py:{line}, row == 1") == f"Breakpoint 1 at rows.py:{line} if row == 1"
        assert (
            ask("continue") == f"Breakpoint 1\n{stopped_at(script, 'scale')}\n-> asc.muls(tile, tile, 2.0, 8)  # @scale"
        )
        assert ask("p tile[6:10]") == "[14.0 15.0 -- --] <float32[4], 2 masked>"
        assert (ask("p start, core, x.shape"), ask("row + 1")) == ("(8, 'aiv0', (6, 8))", "2")
        assert ask("p missing") == "*** NameError: name 'missing' is not defined"
        assert "tile = <float32[16], 8 masked>" in ask("locals")
        assert f"{line:4} B->         asc.muls" in ask("list") and "第一行" in ask("list .")
        assert stopped_at(script, "scale", "aiv1") in ask("core aiv1") and ask("p start") == "32"
        assert ask("core aiv7").startswith("*** aiv7 is not running")
        assert ask("clear 1").startswith("Deleted: Breakpoint 1") and ask("clear 1").startswith("*** there is no")
        assert stopped_at(script, "barrier", "aiv1") in ask("next") and ask("p tile[0]") == "64.0"
        assert stopped_at(script, "store", "aiv1") in ask("n")
        assert stopped_at(script, "bind", "aiv1") in ask("step")
        assert [row.split(":")[1] for row in ask("where").splitlines() if "rows.py:" in row] == [
            str(line_of(script, word)) for word in ("store", "bind")
        ]
        assert ask("watch y[9, 9]").startswith("*** y has the shape (6, 8)")
        assert ask("watch y[2, 3]") == "Watchpoint 2 on y[2, 3]"
        assert ask("c").startswith(f"Watchpoint 2: y[2, 3] was 0.0, and is now 38.0\n{stopped_at(script, 'store')}")
        assert ask("p row") == "2" and stopped_at(script, "after") in ask("next")
        assert ask("c").startswith("warm\nWatchpoint 2: y[2, 3] was 0.0")
        assert ask("c") == f"sum {2.0 * sum(range(48))}" and terminal.process.wait() == 0


def test_a_fault_opens_the_prompt_with_the_names_of_its_line(script):
    with debugging(script, "1") as terminal:
        shown = terminal.type("continue")
        assert "out-of-bounds" in shown and stopped_at(script, "load") in shown
        assert terminal.type("p row, start, mode") == "(0, 0, 1)"
        assert terminal.type("next").startswith("*** this launch cannot go on")
        assert "KernelError: out-of-bounds" in terminal.type("continue") and terminal.process.wait() == 1


def test_a_deadlock_opens_the_prompt_and_shows_who_waits(script):
    with debugging(script, "2") as terminal:
        assert stopped_at(script, "start") in terminal.type("step")
        assert terminal.type("pipes") == "No pipe is waiting."
        assert stopped_at(script, "wait") in terminal.type("continue")
        assert f"aiv1: V waits for flag MTE2_V id 3\n    rows.py:{line_of(script, 'wait')}: " in terminal.type("pipes")
        assert terminal.type("p tile[0]") == "32.0"
        assert terminal.press(CTRL_D).strip() == "" and terminal.process.wait() == 1


def test_ctrl_c_opens_the_prompt_and_the_kernel_can_go_on(script):
    with debugging(script, "3") as terminal:
        terminal.wait_until_reading()
        assert "KeyboardInterrupt" in terminal.press(CTRL_C)
        terminal.type(f"break {line_of(script, 'spin')}, turns == 5")
        terminal.type("continue")
        terminal.type("clear")
        terminal.press("continue\n", until="\n")
        terminal.wait_until_working()
        shown = terminal.press(CTRL_C)
        assert "was interrupted" in shown and stopped_at(script, "spin") in shown
        terminal.type("next")
        before = int(terminal.type("p turns"))
        terminal.type("next")
        assert int(terminal.type("p turns")) == before + 1 > 5
        assert terminal.type("quit") == "" and terminal.process.wait() == 0


def test_ctrl_c_in_a_plain_run_says_where_each_core_was(script):
    with Terminal(script.parent, "-m", "jumar", "run", script.name, "3") as terminal:
        terminal.read("warm\r\n")
        with pytest.raises(subprocess.TimeoutExpired):
            terminal.process.wait(1)
        shown = terminal.press(CTRL_C)
        assert f"rows.py:{line_of(script, 'spin')}: aiv0, aiv1\n    while mode == 3" in shown


def test_the_prompt_turns_to_another_rank_and_steps_it(script):
    with debugging(script, "ranks") as terminal:
        terminal.type(f"break {line_of(script, 'scale')}, core == 'aiv0' and row == rank")
        terminal.type("continue")
        other = 1 - int(terminal.type("p rank"))
        deadline = time.monotonic() + 60
        while terminal.type("rank") != "Stopped: rank 0, rank 1" and time.monotonic() < deadline:
            time.sleep(0.2)
        assert stopped_at(script, "barrier") in terminal.type("next") and terminal.type("p rank") == str(1 - other)
        assert stopped_at(script, "scale") in terminal.type(f"rank {other}")
        assert stopped_at(script, "barrier") in terminal.type("next")
        assert terminal.type("p rank, tile[0]") == f"({other}, {16.0 * other})"
        assert terminal.type("continue") == "" and terminal.process.wait() == 0


def test_breakpoint_opens_the_prompt_under_plain_python(script):
    with Terminal(script.parent, script.name, "breakpoint") as terminal:
        assert f"> rows.py:{line_of(script, 'breakpoint')}, kernel stopping, core aiv0" in terminal.read()
        terminal.type("continue")
        assert terminal.type("p index, count") == "(1, 3)"
        terminal.type("clear 1")
        assert terminal.type("continue") == "" and terminal.process.wait() == 0


def test_breakpoint_with_no_input_fails_and_can_be_turned_off(script, monkeypatch):
    def status():
        command = [sys.executable, script, "breakpoint"]
        return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False).returncode

    assert status() == 1
    monkeypatch.setenv("PYTHONBREAKPOINT", "0")
    assert status() == 0
