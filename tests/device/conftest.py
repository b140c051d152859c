import ctypes
import shutil
import subprocess
from pathlib import Path

import pytest

from asc.runtime.config import Backend, set_platform
from jumar import settings

HERE = Path(__file__).parent


class Cann:
    """A CANN folder of stand-ins, and what they were asked."""

    def __init__(self, home, monkeypatch):
        self.home, self.setenv = home, monkeypatch.setenv

    @property
    def library(self):
        return ctypes.CDLL(str(self.home / "lib64/libascendcl.so"))

    def use(self, soc="Ascend910B3", **options):
        self.setenv("FAKE_ACL_SOC", soc)
        set_platform(Backend.NPU, **options)

    def fail(self, call, code, nth=1):
        self.setenv("FAKE_ACL_FAIL", f"{call} {code} {nth}")

    def calls(self, name):
        lines = (line.split() for line in (self.home / "acl.log").read_text().splitlines())
        return [words[1:] for words in lines if words[0] == name]

    def commands(self, tool):
        lines = (line.rstrip("\t").split("\t") for line in (self.home / "tools.log").read_text().splitlines())
        return [words[1:] for words in lines if words[0] == tool]

    def launches(self):
        calls = self.calls("aclrtLaunchKernelWithHostArgs")
        return [(int(blocks), int(stream), bytes.fromhex(block)) for blocks, stream, block, _ in calls]


@pytest.fixture(scope="session")
def acl_library(tmp_path_factory):
    if not shutil.which("cc"):
        pytest.skip("needs a C compiler")
    path = tmp_path_factory.mktemp("acl") / "libascendcl.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", path, HERE / "acl.c"], check=True)
    return path


@pytest.fixture
def cann(acl_library, tmp_path, monkeypatch):
    """Each test has its own copy of the library, and so a fresh runtime."""
    home = tmp_path / "my cann"
    for folder in ("lib64", "bin", "asc/include"):
        (home / folder).mkdir(parents=True)
    shutil.copy(acl_library, home / "lib64")
    for tool in ("bisheng", "ld.lld"):
        shutil.copy(HERE / "tool.sh", home / "bin" / tool)
    for variable, name in (("FAKE_ACL_LOG", "acl.log"), ("FAKE_TOOL_LOG", "tools.log")):
        (home / name).touch()
        monkeypatch.setenv(variable, str(home / name))
    monkeypatch.setenv("ASCEND_HOME_PATH", str(home))
    monkeypatch.setenv("JUMAR_CACHE_DIR", str(tmp_path / "cache"))
    for variable in ("PYASC_COMPILER", "PYASC_LINKER", "ASCENDC_DUMP"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setattr(settings.choices, "always_simulate", False)
    yield Cann(home, monkeypatch)
    set_platform(Backend.Model)
