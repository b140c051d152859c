"""What a program's child processes inherit."""

import os
import subprocess
import sys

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
        import multiprocessing, os, subprocess, sys
        from asc.runtime.config import set_platform
        if __name__ == "__main__":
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
