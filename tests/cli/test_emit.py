COMPILES = """
from jumar import settings
for name, source in {kernels!r}:
    for sink in settings.choices.source_sinks:
        sink(name, source)
"""


def written(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_each_distinct_source_gets_a_safe_file_of_its_own(jumar, tmp_path):
    kernels = [("add", "a"), ("add", "b"), ("add", "a"), ("Add", "c"), ("../up", "d"), ("", "e"), ("k" * 300, "f")]
    done = jumar("emit", "-o", "deep/out", "script.py", script=COMPILES.format(kernels=kernels))
    assert done.returncode == 0
    assert written(tmp_path / "deep/out") == {
        "add.cpp": "a",
        "add.2.cpp": "b",
        "Add.3.cpp": "c",
        "___up.cpp": "d",
        "kernel.cpp": "e",
        "k" * 60 + ".cpp": "f",
    }


def test_sources_survive_a_change_of_directory_and_a_later_failure(jumar, tmp_path):
    script = "import os; os.chdir('out')" + COMPILES.format(kernels=[("add", "a")]) + "raise SystemExit(3)"
    assert jumar("emit", "-o", "out", "script.py", script=script).returncode == 3
    assert written(tmp_path / "out") == {"add.cpp": "a"}


def test_a_file_that_cannot_be_written_fails_the_command(jumar, tmp_path):
    (tmp_path / "out/add.cpp").mkdir(parents=True)
    done = jumar("emit", "-o", "out", "script.py", script=COMPILES.format(kernels=[("add", "a")]))
    assert done.returncode == 1
    assert "cannot write" in done.stderr


def test_a_program_without_kernels_is_told_so(jumar):
    assert "compiled no kernel" in jumar("emit", "-o", "out", "script.py", script="").stderr
