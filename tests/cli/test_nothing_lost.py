"""Reports and files outlast signals, closed pipes, full disks and edits."""

import json
import os
import signal
import subprocess
import sys
import textwrap

import pytest

from jumar import output


def start(tmp_path, script, *args, **options):
    (tmp_path / "script.py").write_text(textwrap.dedent(script))
    command = [sys.executable, "-u", *(["-m", "jumar", *args] if args else []), "script.py"]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.Popen(command, cwd=tmp_path, text=True, **options)


def kinds(path):
    return [finding["kind"] for finding in json.loads(path.read_text())["findings"]]


@pytest.mark.parametrize(
    "rest",
    [
        "kernels.spin()",
        "kernels.race(); threading.Thread(target=kernels.spin).start()",
        "kernels.race()\nwhile True:\n    try: print(); time.sleep(60)\n    except BaseException: pass",
    ],
    ids=["in a kernel", "in a thread", "caught"],
)
def test_sigterm_ends_the_program_and_keeps_the_report(kernels, tmp_path, rest):
    with start(tmp_path, f"import kernels, threading, time\n{rest}", "check", "--json", "a.json") as process:
        process.stdout.readline()
        process.terminate()
        assert "error: race" in process.communicate()[1]
    assert process.returncode in (-signal.SIGTERM, 128 + signal.SIGTERM)
    assert kinds(tmp_path / "a.json") == ["race"]


def test_a_closed_pipe_changes_neither_the_file_nor_the_status(kernels, tmp_path):
    read, write = os.pipe()
    os.close(read)
    script = "import kernels; kernels.race(); raise KeyError"
    process = start(tmp_path, script, "check", "--json", "a.json", stdout=write, stderr=write)
    os.close(write)
    assert (process.wait(), kinds(tmp_path / "a.json")) == (1, ["race"])


def test_the_working_folder_may_go(jumar, kernels, tmp_path):
    (tmp_path / "out").mkdir()
    script = "import os, kernels; os.chdir('out'); os.rmdir('../out'); kernels.race()"
    assert "error: race" in jumar("check", "--json", "out/a.json", "script.py", script=script).stderr
    assert kinds(tmp_path / "out/a.json") == ["race"]


@pytest.mark.parametrize(
    "args", ["check --json out/a", "profile --json out/a --trace out/b --html out/c", "emit -o out"]
)
def test_a_failed_write_leaves_the_old_file(jumar, kernels, tmp_path, args):
    old = dict.fromkeys(["a", "b", "c", "filling.cpp"], "old")
    (tmp_path / "out").mkdir()
    for name in old:
        (tmp_path / "out" / name).write_text("old")
    script = "import kernels, resource; resource.setrlimit(resource.RLIMIT_FSIZE, (9, 9)); kernels.fill()"
    done = jumar(*args.split(), "script.py", script=script, PYTHONDONTWRITEBYTECODE="1")
    assert done.returncode == 1 and "cannot write" in done.stderr
    assert {path.name: path.read_text() for path in (tmp_path / "out").iterdir()} == old


def test_saving_keeps_a_link_and_the_permissions(tmp_path):
    (tmp_path / "file").touch(0o600)
    (tmp_path / "link").symlink_to("file")
    output.save(tmp_path / "link", "新")
    assert (tmp_path / "file").read_bytes() == "新".encode() and (tmp_path / "file").stat().st_mode & 0o777 == 0o600


def test_json_can_go_to_standard_output(jumar):
    assert json.loads(jumar("check", "--json", "/dev/stdout", "script.py", script="").stdout)["findings"] == []


def test_reports_come_back_from_a_worker_and_quote_the_text_that_ran(kernels, tmp_path):
    script = """
        import multiprocessing, jumar

        def job():
            import kernels
            open("kernels.py", "w").write("edited\\n" * 50)
            with jumar.check() as report, jumar.profile() as profile:
                kernels.race()
            return report, profile, str(report), str(profile)

        with multiprocessing.get_context("fork").Pool(1) as pool:
            report, profile, *texts = pool.apply(job)
        assert [str(report), str(profile)] == texts and report.errors[0].kind == "race"
        assert all("asc.data_copy(tile" in text and "edited" not in text for text in texts)
    """
    assert start(tmp_path, script).communicate()[1] == ""


FACTORY = """
import numpy as np
import asc

def value():
    @asc.jit
    def kernel(y):
        out = asc.GlobalTensor()
        out.set_global_buffer(y)
        out.set_value(0, 1000)
    y = np.zeros(1, np.int32)
    kernel[1](y)
    return int(y[0])
"""


def test_an_edit_reaches_a_factory_only_when_its_file_is_loaded_again(tmp_path):
    (tmp_path / "factory.py").write_text(FACTORY)
    script = f"""
        import asc, importlib, runpy, sys
        sys.dont_write_bytecode = True
        import factory

        def save(number, above="", name="factory.py"):
            open(name, "w").write(above + {FACTORY!r}.replace("1000", str(number)))

        save(2000)
        first = factory.value
        print(first())
        save(3000, "def (\\n")
        print(first())
        save(4000, "# more\\n")
        print(importlib.reload(factory).value(), first())
        save(5000)
        print(runpy.run_path(factory.__file__)["value"](), factory.value())

        save(6000, name="unseen.py")
        unseen = runpy.run_path("unseen.py")
        save(7000, name="unseen.py")
        unseen["value"]()
    """
    stdout, stderr = start(tmp_path, script).communicate()
    assert stdout.split() == ["1000", "1000", "4000", "1000", "5000", "4000"], stderr
    assert "has changed since Python loaded it" in stderr
