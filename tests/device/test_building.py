"""What bisheng and the linker are asked. The expected flags are those of the vendor's own build scripts."""

import itertools
import shutil

import numpy as np
import pytest

import asc
import jumar
from asc.runtime.config import Backend, KernelType, set_platform
from jumar.device import CardError, CompilerError

AI_CORE, VECTOR_CORE, CUBE_CORE = "43554245", "41415246", "41494343"


def mark(y):
    out = asc.GlobalTensor()
    out.set_global_buffer(y)
    out.set_value(0, 1)


def launch(function=mark, **options):
    asc.jit(**options)(function)[1](np.zeros(8, np.int32))


def archs(cann):
    words = (word for command in cann.commands("bisheng") for word in command)
    return [word.partition("=")[2] for word in words if word.startswith("--cce-aicore-arch=")]


@pytest.mark.parametrize(
    ("type_", "halves", "magic", "record"),
    [
        ("AIV_ONLY", {"vec": ""}, VECTOR_CORE, "K_TYPE_AIV}}"),
        ("AIC_ONLY", {"cube": ""}, CUBE_CORE, "K_TYPE_AIC}}"),
        ("MIX_AIV_HARD_SYNC", {"vec": "_mix_aiv"}, AI_CORE, "AIV_MAIN}, {{F_TYPE_MIX_TASK_RATION, 4}, 0, 1}"),
        ("MIX_AIC_HARD_SYNC", {"cube": "_mix_aic"}, AI_CORE, "AIC_MAIN}, {{F_TYPE_MIX_TASK_RATION, 4}, 1, 0}"),
        ("MIX_AIV_1_0", {"vec": "_mix_aiv"}, AI_CORE, "AIV_MAIN}, {{F_TYPE_MIX_TASK_RATION, 4}, 0, 1}"),
        ("MIX_AIC_1_0", {"cube": "_mix_aic"}, AI_CORE, "AIC_MAIN}, {{F_TYPE_MIX_TASK_RATION, 4}, 1, 0}"),
        ("MIX_AIC_1_1", {"cube": "_mix_aic", "vec": "_mix_aiv"}, AI_CORE, "RATION, 4}, 1, 1}"),
        ("MIX_AIC_1_2", {"cube": "_mix_aic", "vec": "_mix_aiv"}, AI_CORE, "RATION, 4}, 1, 2}"),
    ],
)
def test_every_kernel_type(cann, tmp_path, type_, halves, magic, record):
    cann.setenv("PYASC_DUMP_PATH", str(tmp_path))
    cann.use()
    launch(kernel_type=KernelType[type_])
    assert archs(cann) == [f"dav-c220-{half}" for half in halves]
    for command in cann.commands("bisheng"):
        assert ("-D__MIX_CORE_MACRO__=1" in command) == (len(halves) == 2)
        assert ("-D__MIX_CORE_AIC_RATION__=1" in command) == (type_ == "MIX_AIC_1_1")
    (link,) = cann.commands("ld.lld")
    assert link[:3] == ["-m", "aicorelinux", "-Ttext=0"]
    linked = (tmp_path / "binary.o").read_text()
    assert linked.count(record) == len(halves)
    for ending in halves.values():
        assert f"void mark{ending}(" in linked and f'".ascend.meta.mark{ending}"' in linked
    assert cann.calls("aclrtBinaryLoadFromData") == [["0", magic]]
    assert cann.calls("aclrtBinaryGetFunction") == [["mark"]]
    assert cann.launches()[0][2][8:] == ((0xFF75).to_bytes(8, "little") if "MIX" in type_ else b"")


@pytest.mark.parametrize(
    ("soc", "expected", "sync_address"),
    [
        ("Ascend910_9382", ["dav-c220-cube", "dav-c220-vec"], 0xFF75),
        ("Ascend950PR_9599", ["dav-c310-cube", "dav-c310-vec"], 0),
        ("Ascend310P3", ["dav-m200"], 0),
    ],
)
def test_the_card_decides_the_architecture(cann, soc, expected, sync_address):
    cann.use(soc)
    launch(kernel_type=KernelType.MIX_AIC_1_2)
    assert archs(cann) == expected
    assert int.from_bytes(cann.launches()[0][2][8:], "little") == sync_address


def test_the_310p_gets_the_flags_of_the_vendors_build(cann):
    cann.use("Ascend310P3")
    launch()
    (command,) = cann.commands("bisheng")
    assert "--cce-mask-opt" in command
    backend = {word for before, word in itertools.pairwise(command) if before == "-mllvm"}
    assert {"-cce-aicore-fp-ceiling=2", "-cce-aicore-record-overflow=false", "-cce-aicore-mask-opt=false"} <= backend


def test_options_reach_the_compiler_as_text(cann):
    def talk(y):
        asc.printf("hello")

    cann.use()
    launch()
    launch(talk, debug=True, opt_level=1, auto_sync=False, bisheng_options=("-DA=$(b); c",))
    launch(auto_sync_log="sync.txt")
    plain, chosen, logged = map(set, cann.commands("bisheng"))
    assert {"-O3", "--cce-auto-sync", "-DASCENDC_DUMP=0", f"-I{cann.home}/asc/include"} <= plain
    assert {"-O1", "-g", "-DASCENDC_DUMP=1", "-DA=$(b); c"} <= chosen
    assert "-g" not in plain and "--cce-auto-sync" not in chosen
    assert "--cce-auto-sync-log=sync.txt" in logged


@pytest.mark.parametrize(("level", "flag"), [(0, "-O0"), (2, "-O2"), (None, "-O3")])
def test_each_optimisation_level(cann, level, flag):
    cann.use()
    launch(opt_level=level)
    assert [word for word in cann.commands("bisheng")[0] if word.startswith("-O")] == [flag]


def test_the_cache_misses_only_when_it_must(cann, tmp_path):
    def compilations(**options):
        before = len(cann.commands("bisheng"))
        launch(**options)
        return len(cann.commands("bisheng")) - before

    cann.use()
    assert [compilations(), compilations(), compilations(always_compile=True)] == [1, 0, 1]
    assert len(cann.calls("aclrtBinaryLoadFromData")) == 1
    (stored,) = (tmp_path / "cache/card").iterdir()
    stored.write_bytes(stored.read_bytes()[:-40])
    assert [compilations(), compilations(), compilations(opt_level=2)] == [1, 0, 1]
    with (cann.home / "bin/bisheng").open("a") as compiler:
        compiler.write("# upgraded\n")
    assert compilations() == 1


def test_the_users_own_tools(cann, tmp_path):
    for variable, name in (("PYASC_COMPILER", "my-cc"), ("PYASC_LINKER", "my-ld")):
        cann.setenv(variable, str(shutil.copy(cann.home / "bin/bisheng", tmp_path / name)))
    cann.use()
    launch()
    assert [len(cann.commands(tool)) for tool in ("my-cc", "my-ld", "bisheng", "ld.lld")] == [1, 1, 0, 0]
    cann.setenv("PYASC_LINKER", str(tmp_path / "absent"))
    with pytest.raises(CardError, match=r"PYASC_LINKER is .*absent, which is not a program"):
        launch()


@pytest.mark.parametrize(("tool", "step"), [("bisheng", "compiling"), ("ld.lld", "linking")])
def test_a_failure_shows_the_tools_output_and_is_not_cached(cann, tool, step):
    cann.use()
    cann.setenv("FAKE_TOOL_FAIL", tool)
    with pytest.raises(CompilerError, match=rf"(?s){step} kernel mark.*status 3.*{tool}.*the tool's own words"):
        launch()
    cann.setenv("FAKE_TOOL_FAIL", "")
    launch()
    assert len(cann.commands(tool)) == 2


def test_what_the_chip_refuses_never_reaches_the_compiler_but_inline_code_does(cann):
    def misplaced(y):
        tensor = asc.LocalTensor(asc.float32, asc.TPosition.A1, 0, 64)
        asc.add(tensor, tensor, tensor, 64)

    def verbatim(y):
        asc.inline("$0[0] = 1;", [y])

    cann.use()
    with pytest.raises(jumar.KernelError, match="must be at VECIN"):
        launch(misplaced)
    launch(verbatim)
    assert len(cann.commands("bisheng")) == len(cann.launches()) == 1


def test_each_missing_part_is_named(cann, monkeypatch):
    with pytest.raises(CardError, match=r"the card is Ascend910B, .*jumar run"):
        cann.use("Ascend910B")
    with pytest.raises(CardError, match="names Ascend950PR, but the card is Ascend910B3"):
        cann.use(soc_version="Ascend950PR")
    cann.use()
    (cann.home / "bin/bisheng").unlink()
    monkeypatch.setenv("PATH", "")
    with pytest.raises(CardError, match=r"bisheng is neither in .*jumar run"):
        launch()
    monkeypatch.setenv("ASCEND_HOME_PATH", str(cann.home / "bin"))
    with pytest.raises(CardError, match=r"libascendcl.so.*jumar run"):
        set_platform(Backend.NPU)
    monkeypatch.delenv("ASCEND_HOME_PATH")
    set_platform(Backend.NPU, check=False)
    with pytest.raises(CardError, match=r"ASCEND_HOME_PATH is not set.*jumar run"):
        launch()
