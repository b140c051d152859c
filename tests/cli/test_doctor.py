def answers(done):
    return {line[:10].strip(): line[11:] for line in done.stdout.splitlines()}


def test_a_healthy_machine_passes(jumar, tmp_path):
    done = jumar("doctor", JUMAR_THREADS="3", JUMAR_CACHE_DIR=str(tmp_path / "cache"), ASCEND_HOME_PATH="")
    assert done.returncode == 0
    assert answers(done)["threads"] == "3"
    assert answers(done)["cache"].startswith(f"{tmp_path / 'cache'}, 0 files")
    assert answers(done)["CANN"].startswith("not found")


def test_every_problem_is_named_at_once(jumar, tmp_path):
    (tmp_path / "asc.py").write_text("")
    bad = {"JUMAR_THREADS": "0", "JUMAR_CHIP": "H100", "JUMAR_HOST_CPU": "z80"}
    done = jumar("doctor", **bad, JUMAR_CACHE_DIR=str(tmp_path / "asc.py/cache"))
    assert done.returncode == 1
    assert {topic for topic, answer in answers(done).items() if "PROBLEM" in answer} == {
        "host CPU",
        "threads",
        "chip",
        "cache",
        "asc",
    }


def test_upstreams_distribution_is_a_clash(jumar, tmp_path):
    (tmp_path / "pyasc-1.1.dist-info").mkdir()
    (tmp_path / "pyasc-1.1.dist-info/METADATA").write_text("Name: pyasc\nVersion: 1.1\n")
    assert "PROBLEM: pyasc 1.1" in answers(jumar("doctor"))["asc"]
