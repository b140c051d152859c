"""What a program's child processes inherit, and what they give back."""

import json
import os
import subprocess
import sys
import tempfile

import pytest

SEES = "import os, asc.lib.runtime as rt; print(os.path.exists('/dev/davinci_manager'), rt.current_platform())"


def test_every_file_query_sees_the_drivers_nodes(jumar):
    script = """
        import glob, os, pathlib, pickle, shutil
        node = pathlib.Path("/dev/davinci_manager")
        assert os.path.exists(node) and os.path.lexists(b"//dev/./davinci0") and node.exists() and node.is_char_device()
        assert os.access(node, os.R_OK | os.W_OK) and not os.access(node, os.X_OK) and not os.path.isfile(node)
        assert {"null", node.name} <= set(os.listdir("/dev/")) and b"hisi_hdc" in os.listdir(b"/dev")
        with os.scandir("/dev") as entries:
            assert [entry.path for entry in entries if entry.name == node.name] == [str(node)]
        assert glob.glob("/dev/davinci[0-9]*") == ["/dev/davinci0"] and node in node.parent.glob("davinci*")
        assert node in node.parent.iterdir() and node.name in next(os.walk("/dev"))[2]
        for other in ("davinci0", "/dev/davinci77", "/tmp/dev/davinci0", "/dev/davinci0/x"):
            assert not os.path.exists(other)
        assert os.listdir() == ["script.py"] and pickle.loads(pickle.dumps(os.stat)) is os.stat
        assert os.stat in os.supports_follow_symlinks and shutil.rmtree.avoids_symlink_attacks
    """
    done = jumar("run", "script.py", script=script)
    assert done.returncode == 0, done.stderr


def test_every_kind_of_child_has_the_card_and_the_scripts_chip(jumar):
    script = f"""
        import multiprocessing.forkserver, os, subprocess, sys
        from asc.runtime.config import set_platform
        if __name__ == "__main__":
            multiprocessing.forkserver.ensure_running()
            set_platform("Model", "Ascend910B3")
            for method in ("fork", "spawn", "forkserver"):
                child = multiprocessing.get_context(method).Process(target=exec, args=({SEES!r}, {{}}))
                child.start()
                child.join()
            for variables in ({{}}, {{"JUMAR_CHIP": "Ascend910B2"}}, {{"JUMAR_ACTIVE": "0"}}):
                subprocess.run([sys.executable, "-c", {SEES!r}], env=os.environ | variables)
    """
    done = jumar("run", "--chip", "Ascend910B4", "script.py", script=script)
    assert done.stdout.splitlines() == [*["True Ascend910B3"] * 4, "True Ascend910B2", "False Ascend910B3"], done.stderr


@pytest.mark.parametrize("lacks_jumar", [False, True])
def test_a_child_keeps_its_own_sitecustomize_and_path(tmp_path, lacks_jumar):
    (tmp_path / "sitecustomize.py").write_text("MINE = True\n")
    if lacks_jumar:
        (tmp_path / "jumar.py").write_text("raise ModuleNotFoundError(name='jumar')\n")
    child = "import os, sitecustomize, sys; print(sitecustomize.MINE, sys.path[1], os.path.exists('/dev/davinci0'))"
    parent = f"""if True:
        import jumar, os, subprocess, sys
        os.environ["PYTHONPATH"] = os.pathsep.join([{str(tmp_path)!r}, *sys.path[1:]])
        jumar.activate()
        subprocess.run([sys.executable, "-c", {child!r}])
    """
    done = subprocess.run([sys.executable, "-c", parent], capture_output=True, text=True, env=os.environ, check=False)
    assert (done.stdout, done.stderr) == (f"True {tmp_path} {not lacks_jumar}\n", "")


FAMILY = """
    import multiprocessing, os, subprocess, sys, time
    from kernels import fill, race

    def grandparent():
        if os.fork() == 0:
            race()
            os._exit(0)
        os.wait()

    def late():
        time.sleep(0.5)
        fill(7)

    if __name__ == "__main__":
        fill()
        for method in ("fork", "spawn", "forkserver"):
            with multiprocessing.get_context(method).Pool(1) as pool:  # which terminates its workers
                pool.map(race, [0])
        subprocess.run([sys.executable, "-c", "import script; script.grandparent()"])
        path = {"PYTHONPATH": os.pathsep.join(sys.path)}
        subprocess.run([sys.executable, "-c", "import kernels; kernels.race()"], env=os.environ | path)
        if os.fork() == 0:
            race()
            sys.exit()
        os.wait()
        manager = multiprocessing.get_context("fork").Manager()
        multiprocessing.get_context("fork").Process(target=late).start()
"""


def test_check_gathers_every_kind_of_child(jumar, kernels, tmp_path):
    with tempfile.TemporaryDirectory() as temporary:  # tmp_path is too long for the fork server's socket
        done = jumar("check", "--json", "a.json", "script.py", script=FAMILY, TMPDIR=temporary)
        assert not [name for name in os.listdir(temporary) if name.startswith("jumar")]
    assert done.returncode == 1
    assert done.stderr.endswith("1 error, 0 warnings in 8 launches\n") and done.stderr.count("launches") == 1
    assert [(each["kind"], each["count"]) for each in json.loads((tmp_path / "a.json").read_text())["findings"]] == [
        ("race", 6)
    ]


TWO_CHILDREN = """
    import os, subprocess, sys
    from kernels import fill
    fill(11)
    if os.fork() == 0:
        fill(22)
        os._exit(0)
    os.wait()
    rank = {"RANK": "1", "WORLD_SIZE": "2", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": "0"}
    subprocess.run([sys.executable, "-c", "import kernels; kernels.race(); kernels.fill(11)"], env=os.environ | rank)
"""


def test_profile_gathers_children(jumar, kernels, tmp_path):
    done = jumar("profile", "--json", "a.json", "--html", "a.html", "script.py", script=TWO_CHILDREN)
    launches = json.loads((tmp_path / "a.json").read_text())["launches"]
    assert [(each["kernel"], each["rank"]) for each in launches] == [
        *[("filling", 0)] * 2,
        ("racing", 1),
        ("filling", 1),
    ], done.stderr
    assert launches[0]["time_us"] == launches[3]["time_us"]
    assert "asc.adds(tile" in (tmp_path / "a.html").read_text()


def test_emit_gathers_children(jumar, kernels, tmp_path):
    jumar("emit", "-o", "out", "script.py", script=TWO_CHILDREN)
    sources = {path.name: path.read_text() for path in (tmp_path / "out").iterdir()}
    assert sources.keys() == {"filling.cpp", "filling.2.cpp", "racing.cpp"}
    assert "11" in sources["filling.cpp"] and "22" in sources["filling.2.cpp"]


def test_a_child_that_is_killed_in_a_launch_is_mentioned(jumar, kernels):
    script = """
        import subprocess, sys
        child = subprocess.Popen([sys.executable, "-uc", "import kernels; kernels.spin()"], stdout=subprocess.PIPE)
        child.stdout.readline()
        child.kill()
    """
    assert "1 launch was left out" in jumar("check", "script.py", script=script).stderr


def test_results_that_cannot_reach_the_command_fail_it(jumar, kernels):
    script = """
        import os, resource, kernels
        kernels.fill()
        if os.fork() == 0:
            resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
            kernels.race()
            os._exit(0)
        os.wait()
    """
    done = jumar("check", "script.py", script=script)
    assert done.returncode == 1
    assert "error: race" in done.stderr and "results of child processes are missing" in done.stderr


def test_a_child_that_is_terminated_at_once_ends(jumar):
    script = """
        import multiprocessing, time
        for _ in range(20):
            child = multiprocessing.get_context("fork").Process(target=time.sleep, args=[20])
            child.start()
            child.terminate()
            child.join()
            assert child.exitcode == -15
    """
    done = jumar("check", "script.py", script=script)
    assert done.returncode == 0, done.stderr
    assert done.stderr.endswith("No kernel was launched, so nothing was checked.\n")
