import pytest


@pytest.mark.parametrize("program", [["script.py"], ["-m", "script"]])
def test_the_program_is_main_and_gets_every_argument_after_it(jumar, program):
    script = """
        import pickle, sys
        class Own: pass
        print(__name__, sys.argv[1:], type(pickle.loads(pickle.dumps(Own()))) is Own, "torch" in sys.modules)
    """
    done = jumar("run", *program, "--chip", "x", "-m", "--", "-h", script=script)
    assert done.stdout == "__main__ ['--chip', 'x', '-m', '--', '-h'] True False\n"


def test_a_script_imports_its_neighbours_and_keeps_its_source_after_chdir(jumar, tmp_path):
    (tmp_path / "app").mkdir()
    (tmp_path / "app/neighbour.py").write_text("VALUE = 4")
    (tmp_path / "app/main.py").write_text(
        "import inspect, os, neighbour\ndef f(): pass\nos.chdir('app')\nprint(neighbour.VALUE, inspect.getsource(f))"
    )
    assert jumar("run", "app/main.py").stdout.strip() == "4 def f(): pass"


@pytest.mark.parametrize(
    ("script", "status", "said"),
    [
        ("raise SystemExit(7)", 7, ""),
        ("raise SystemExit('gave up')", 1, "gave up"),
        ("import no_such_module", 1, "ModuleNotFoundError"),
        ("def (", 1, "SyntaxError"),
        ("raise KeyboardInterrupt", 130, "KeyboardInterrupt"),
    ],
)
def test_the_status_is_the_programs(jumar, script, status, said):
    done = jumar("run", "script.py", script=script)
    assert done.returncode == status
    assert said in done.stderr
    assert "_program.py" not in done.stderr


@pytest.mark.parametrize(
    ("args", "variables", "said"),
    [
        (["run"], {}, "PROGRAM"),
        (["run", "absent.py"], {}, "no script 'absent.py'"),
        (["run", "-m", "absent"], {}, "No module named absent"),
        (["run", "--chip", "H100", "script.py"], {}, "Ascend910B1"),
        (["run", "script.py"], {"JUMAR_CHIP": "H100"}, "unknown chip"),
        (["run", "script.py"], {"JUMAR_THREADS": "many"}, "JUMAR_THREADS"),
        (["run", "script.py"], {"JUMAR_HOST_CPU": "z80"}, "JUMAR_HOST_CPU"),
        (["check", "--json", "nowhere/found.json", "script.py"], {}, "there is no folder"),
        (["profile", "--html", "nowhere/p.html", "script.py"], {}, "there is no folder"),
        (["emit", "script.py"], {}, "-o"),
        (["emit", "-o", "script.py/out", "script.py"], {}, "cannot create"),
        (["_program"], {}, "No such command"),
    ],
)
def test_a_wrong_call_exits_2_and_runs_nothing(jumar, args, variables, said):
    done = jumar(*args, script="print('ran')", **variables)
    assert (done.returncode, done.stdout) == (2, "")
    assert said in done.stderr


def test_the_option_beats_the_environment_and_the_program_always_simulates(jumar):
    script = "from jumar import settings as s; print(s.chip(s.ASC_CHIP).name, s.choices.always_simulate)"
    done = jumar("run", "--chip", "Ascend950PR", "script.py", script=script, JUMAR_CHIP="Ascend910B3")
    assert done.stdout == "Ascend950PR True\n"


def test_a_kernel_fault_shows_only_the_users_frames(jumar):
    script = """
        from jumar import KernelError, chips, errors

        class Faulty(str):
            def replace(self, *args):
                raise KernelError(errors.Finding("queue", "error", "nothing to deque", file=__file__, line=1))

        chips.chip_named(Faulty())
    """
    done = jumar("run", "script.py", script=script)
    frames = [line for line in done.stderr.splitlines() if line.startswith("  File")]
    assert done.returncode == 1
    assert ["script.py" in frame for frame in frames] == [True, True]
    assert "KernelError: queue: nothing to deque" in done.stderr


def test_a_missing_extra_says_what_to_install(jumar):
    result = jumar("run", "script.py", script="import sys; sys.modules['tilelang'] = None; import tilelang")
    assert result.returncode == 1
    assert "pip install 'jumar[tile]'" in result.stderr


@pytest.mark.parametrize("command", ["check", "profile"])
def test_a_report_that_cannot_be_written_fails_the_command(jumar, command):
    done = jumar(command, "--json", "out", "script.py", script="import os; os.mkdir('out')")
    assert done.returncode == 1
    assert "cannot write" in done.stderr and "Traceback" not in done.stderr


def test_the_report_waits_for_the_programs_threads_but_not_for_an_idle_executor(jumar):
    script = """
        import threading
        from concurrent.futures import ThreadPoolExecutor
        import asc

        @asc.jit
        def late_kernel():
            pass

        def launch_late():
            threading.main_thread().join()
            late_kernel[1]()

        executor = ThreadPoolExecutor()
        executor.submit(int)
        threading.Thread(target=launch_late).start()
    """
    done = jumar("profile", "script.py", script=script)
    assert done.returncode == 0
    assert "late_kernel (Ascend910B1, 1 block): estimated" in done.stderr
