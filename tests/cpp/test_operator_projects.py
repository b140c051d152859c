"""`jumar.load_op`, on the operators in `project/` and on the examples."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from functools import cache
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import jumar

PROJECT = Path(__file__).with_name("project")
EXAMPLES = Path(__file__).parents[2] / "examples"
X = np.ones(3, np.int32)
PARTS = [np.full(length, length, np.float32) for length in (2, 5, 9)]
FLOATS = np.arange(64, dtype=np.float32)


@cache
def load(name):
    return jumar.load_op(PROJECT, name)


def probe(*inputs, **attributes):
    return load("Probe")(*(inputs or (X, None, PARTS)), **{"number": 0} | attributes)


def findings_of(call):
    with jumar.check() as report:
        call()
    return report.findings


def source_of(finding):
    return Path(finding.file).read_text().splitlines()[finding.line - 1]


def test_the_elementwise_example_is_right_clean_and_profiled():
    add = jumar.load_op(EXAMPLES / "cpp" / "scaled_add")
    x, y = np.random.default_rng(0).standard_normal((2, 7, 1301), np.float32)
    np.testing.assert_array_equal(add(x, y), x + y)
    with jumar.check() as report:
        np.testing.assert_array_equal(add(x, y=y, alpha=2.5), x + 2.5 * y)
    assert (report.launches, report.findings) == (1, [])
    z = np.zeros_like(x)
    with jumar.profile() as profile:
        assert add(x, y, outputs=[z]) is z
    assert [each.kernel for each in profile.launches] == ["scaled_add"]
    np.testing.assert_array_equal(z, x + y)
    assert add(x[:0], y[:0]).shape == (0, 1301)
    assert repr(add) == "<operator ScaledAdd(x, y, *, alpha=1.0) -> (z)>"


def test_the_fused_example_sums_over_the_ranks(capsys):
    from examples.op_matmul_all_reduce import main

    main()
    assert "4 ranks hold the sum" in capsys.readouterr().out


def test_the_tiling_function_sees_defaults_shapes_and_the_chip():
    y = probe(number=3)
    assert y.dtype == np.float32
    # With no bias, the second tensor that was given is the first of the parts.
    assert y.tolist() == [3, 0.5, 1, 5, 1.5, 6, 2, 3, 5, -1, 192 * 1024, 48, 321, 0, 16]


def test_the_tiling_function_sees_attributes_and_the_values_that_it_depends_on():
    rng = np.random.default_rng(0)
    for _ in range(10):
        axes, pads, sizes = (rng.integers(-999, 999, rng.integers(2, 6)) for _ in range(3))
        attributes = {"number": axes[0], "scale": 3, "flag": False, "axes": axes, "weights": (0.25,)}
        given = sizes if len(sizes) % 2 else sizes.tolist()
        y = probe(X, X, [FLOATS[7::2], FLOATS[1:]], given, pads=[[1], pads.tolist()], **attributes)
        assert y[:10].tolist() == [axes[0], 3, 0, axes[-1], 0.25, pads[0], 3, 2, 63, sizes[1]]
        assert y[-2:].tolist() == [1, 8]


@pytest.mark.parametrize(
    ("inputs", "attributes", "error", "words"),
    [
        ((FLOATS, None, PARTS), {}, TypeError, "input 'x' has dtype float32, but Probe takes int32 or bfloat16"),
        ((X.astype(">i4"), None, PARTS), {}, TypeError, "input 'x' has dtype >i4, but takes int32 or bfloat16"),
        ((X.astype(ml_dtypes.bfloat16), X, PARTS), {}, TypeError, "'bias' has dtype int32.*float32 when x is bfloat16"),
        ((X, None, [FLOATS, X]), {}, TypeError, "the tensors of input 'parts' must have one dtype"),
        ((X, None, FLOATS), {}, TypeError, "input 'parts' is dynamic, so it takes a list"),
        (([1], None, PARTS), {}, TypeError, "input 'x' takes an array or a tensor, not list"),
        ((X, None, PARTS, [1, 0.5]), {}, TypeError, "an item of input 'sizes' must be an integer"),
        ((X,), {}, TypeError, r"input 'parts' is missing; Probe takes 4 inputs \(x, bias \(optional\), parts"),
        ((X, X, PARTS, X, 1), {}, TypeError, "takes 4 inputs .* but was given 5; give attributes by name"),
        ((X[::2], None, PARTS), {}, ValueError, "'x' is not contiguous"),
        ((X.reshape((3,) + (1,) * 25), None, PARTS), {}, ValueError, "'x' has 26 axes"),
        ((), {"number": None}, TypeError, "Probe needs the attribute 'number', an integer"),
        ((), {"numbre": 1}, TypeError, "no attribute 'numbre'; its attributes are mistake, number, scale"),
        ((), {"number": 1.5}, TypeError, "attribute 'number' takes an integer, not 1.5"),
        ((), {"number": 1 << 63}, OverflowError, "attribute 'number' is .* does not fit"),
        ((), {"scale": 1e60}, OverflowError, "attribute 'scale' is .* does not fit"),
        ((), {"axes": [1, "2"]}, TypeError, "attribute 'axes' takes a list of integers, not '2'"),
        ((), {"flag": "no"}, TypeError, "attribute 'flag' takes a bool"),
        ((), {"outputs": FLOATS}, TypeError, r"outputs is a list of 1 output \(y\), not ndarray"),
        ((), {"outputs": [X]}, TypeError, "output 'y' has dtype int32, but Probe takes float16 or float32"),
        ((), {"formats": {"x": "FRACTAL_NZ"}}, TypeError, "input 'x' has format FRACTAL_NZ, but Probe takes ND"),
        ((), {"formats": {"w": "ND"}}, ValueError, "formats takes one of x, bias"),
        ((), {"mistake": "unknown"}, ValueError, r"infers the shape \[-1\] for output 'y'; pass outputs"),
        ((np.ones((), np.int32), None, PARTS), {}, RuntimeError, "(?s)shape inference of Probe failed.*x is a scalar"),
    ],
)
def test_a_call_that_the_opdef_does_not_allow_is_refused_by_name(inputs, attributes, error, words):
    with pytest.raises(error, match=words):
        probe(*inputs, **attributes)


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        ("fail", r"tiling function of Probe failed\nIt logged:\n  \[ERROR\] \S*probe.cpp:\d+: number is 0$"),
        ("report", r"It logged:\n  数据 printed\n  \[ERROR\] .*: reported$"),
        ("divide", r"host code of Probe divided by zero.*\n.*probe.cpp:\d+: in host code\n.*100 / number"),
        ("null", r"(?s)SIGSEGV.*GetData<int32_t>.*ValueDepend"),
        ("throw", r"(?s)SIGABRT.*throw std::out_of_range.*thrown by the tiling"),
        ("exit", "ended its process, with status 3"),
        ("blocks", "chose 0 blocks; give SetBlockDim"),
        ("size", "gave 1048576 bytes of tiling data"),
        ("workspace", r"asks for \d+ bytes of workspace"),
    ],
)
def test_a_tiling_function_that_goes_wrong_is_reported_and_the_next_call_works(mistake, words):
    with pytest.raises(RuntimeError, match=words):
        probe(mistake=mistake)
    assert probe(number=8)[0] == 8


def test_ctrl_c_ends_a_tiling_function_that_hangs():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            probe(mistake="hang")
    finally:
        signal.signal(signal.SIGINT, before)
    assert probe(number=8)[0] == 8


def test_an_attribute_that_is_read_as_another_type_is_named(capsys):
    probe(mistake="double")
    assert "the attribute 'scale' is a float, but is read as a double" in capsys.readouterr().out


def test_a_key_that_no_branch_takes_is_an_error():
    with jumar.check() as report, pytest.raises(jumar.KernelError, match=r"key 5, which no branch.*0, 7") as raised:
        probe(mistake="key")
    assert report.findings == [raised.value.finding]
    assert "void probe(" in source_of(raised.value)


def test_a_workspace_that_is_written_first_is_clean_and_cmake_gives_macros():
    with jumar.check() as report:
        np.testing.assert_array_equal(load("Staged")(FLOATS), FLOATS + 6)
    assert (report.launches, report.findings) == (1, [])


def test_the_debugger_sees_a_projects_variables():
    with jumar.capture("staged.cpp:16") as stops:
        np.testing.assert_array_equal(load("Staged")(FLOATS), FLOATS + 6)
    assert stops[0].values["data"]["count"] == 64


def test_the_manuals_example_runs(monkeypatch):
    page = (EXAMPLES.parent / "docs" / "operator-projects.md").read_text()
    monkeypatch.chdir(EXAMPLES.parent)
    exec(re.search(r"```python\n(.*?)```", page, re.S)[1], names := {})
    assert names["report"].launches == 1


def test_a_workspace_that_is_never_cleared_is_found():
    (finding,) = findings_of(lambda: load("Staged")(FLOATS, flags=2))
    assert (finding.kind, finding.severity) == ("uninitialized", "error")
    assert not np.allclose(load("Staged")(FLOATS, flags=2), FLOATS + 6)


@pytest.mark.parametrize("nbytes", [255, 0])
def test_a_workspace_that_is_too_small_is_found(nbytes):
    findings = findings_of(lambda: load("Staged")(FLOATS, bytes=nbytes))
    finding = next(each for each in findings if each.kind == "out-of-bounds")
    assert (finding.severity, "DataCopy(sums" in source_of(finding)) == ("error", True)
    assert f"'workspace', which has {nbytes + (16 << 20)}" in finding.message


def test_a_workspace_that_lacks_the_systems_part_is_explained():
    with pytest.raises(jumar.KernelError, match=r"(?s)'workspace', which has 256.*add GetLibApiWorkSpaceSize"):
        load("Staged")(FLOATS, bytes=256 - (16 << 20))


def test_a_project_that_turns_auto_sync_off_needs_its_barriers():
    assert [each.kind for each in findings_of(lambda: load("Staged")(FLOATS, flags=1))] == ["race"]


@pytest.mark.parametrize(
    ("layout", "words"),
    [
        ("swapped", "'count' as uint32_t at byte 0, and the host as uint32_t at byte 8"),
        ("retyped", "'count' as uint32_t at byte 0, where the host has 'length' as float at byte 0"),
        ("short", "'flags' as uint64_t at byte 8, but the host's data ends at byte 4"),
    ],
)
def test_a_tiling_struct_that_the_halves_lay_out_differently_is_found(layout, words):
    (finding,) = [each for each in findings_of(lambda: load("Staged")(FLOATS, layout=layout)) if words in each.message]
    assert (finding.kind, finding.severity) == ("invalid-argument", "error")
    assert "GET_TILING_DATA" in source_of(finding)
    with pytest.warns(jumar.KernelWarning) as caught:
        load("Staged")(FLOATS, layout=layout)
    assert words in str(caught[0].message)


def test_tiling_structs_may_differ_in_names_and_signs():
    assert findings_of(lambda: load("Staged")(FLOATS, layout="renamed")) == []


@pytest.mark.parametrize(("dtype", "size", "facts"), [("f2", 5, [2, 5, 1, 1, 16]), ("f4", 16, [4, 16, 0, 2, 8])])
def test_a_templated_key_picks_the_instance_its_kernel_type_and_its_struct(dtype, size, facts):
    x, y = np.full(4, 2, dtype), np.empty(5, np.int64)
    view = x[::2]
    assert load("Templated")(view, size=size, outputs=[None, y])[0] is view
    assert (x.tolist(), (y - 100).tolist()) == ([3, 2, 2, 2], facts)


def test_a_templated_key_that_is_not_declared_or_not_selected_is_an_error():
    outputs = [None, np.empty(5, np.int64)]
    with pytest.raises(RuntimeError, match=r"SIZE is 7, but is declared with the values \[3,4,5,64,16\]"):
        load("Templated")(FLOATS, size=7, outputs=outputs)
    with pytest.raises(jumar.KernelError, match="T=0, SIZE=64, IS_ODD=0, and no ASCENDC_TPL_ARGS_SEL"):
        load("Templated")(FLOATS, size=64, outputs=outputs)
    with pytest.raises(TypeError, match="does not infer output 'y'; pass outputs="):
        load("Templated")(FLOATS, size=5)


def test_formats_packed_dtypes_and_kernel_types_go_by_the_key():
    def packed(*shape, **options):
        return load("Packed")(np.zeros(shape, np.int32), outputs=[np.empty(2, np.int64)], **options).tolist()

    nz = {"weight": "FRACTAL_NZ"}
    assert packed(32, 5) == [40, 1]
    assert packed(3, 2, 16, 8, formats=nz) == [3 * 64, 2]
    with pytest.raises(ValueError, match=re.escape("(..., n / 64, m / 16, 16, 64), not (32, 5)")):
        packed(32, 5, formats=nz)


def two_groups(rank):
    jumar.new_group("halves", [rank // 2 * 2 + 1, rank // 2 * 2])
    return load("TwoGroups")(np.zeros(5, np.int64), inner="halves").tolist()


def test_hccl_group_gives_the_contexts_of_two_groups():
    load("TwoGroups")
    assert jumar.spawn(two_groups, ranks=4) == [[2, rank, 4, 1 - rank % 2, 2] for rank in range(4)]
    with pytest.raises(ValueError, match="there is no group 'nowhere'"):
        load("TwoGroups")(np.zeros(5, np.int64), inner="nowhere")


def test_hccl_group_works_under_torchrun(tmp_path):
    pytest.importorskip("torch")
    script = tmp_path / "ranks.py"
    script.write_text(
        "import jumar, numpy\n"
        f"op = jumar.load_op({str(PROJECT)!r}, 'TwoGroups')\n"
        "found = jumar.spawn(lambda rank: op(numpy.zeros(5, 'i8'), inner='world').tolist())\n"
        "assert found == [[2, 0, 2, 0, 2], [2, 1, 2, 1, 2]], found\n"
    )
    command = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    with socket.create_server(("127.0.0.1", 0)) as free:
        command += [f"--master-port={free.getsockname()[1]}", script]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600, check=False)
    assert done.returncode == 0, done.stderr


def test_register_makes_a_pytorch_operator():
    torch = pytest.importorskip("torch")
    jumar.activate()
    for _ in range(2):
        load("Probe").register("jumar_tests::probe")
    load("Templated").register("jumar_tests::templated")
    parts = [torch.from_numpy(each).npu() for each in PARTS]
    x = torch.ones(3, dtype=torch.int32)
    y = torch.ops.jumar_tests.probe(x.npu(), None, parts, None, None, 3, scale=2.0, axes=[9])
    assert y.is_npu
    assert y.cpu()[[0, 1, 3, -1]].tolist() == [3, 2, 9, 16]
    assert probe(x, None, [each.cpu() for each in parts]).device.type == "cpu"
    state, facts = torch.zeros(2, device="npu"), torch.empty(5, dtype=torch.int64, device="npu")
    torch.ops.jumar_tests.templated(state, 16, outputs=[None, facts])
    assert (state.tolist(), facts[1].item()) == ([1, 0], 116)
    with pytest.raises(ValueError, match="such as 'my_ops::add'"):
        load("Probe").register("probe")


def test_the_chip_is_one_that_the_opdef_has_a_config_for():
    with pytest.raises(ValueError, match="TooFew has no AddConfig for the Ascend910B4; it has ascend950"):
        jumar.load_op(PROJECT, "TooFew", chip="Ascend910B4")
    with pytest.raises(jumar.CompileError, match=r"takes \(x, y\), but TooFew passes it 4 pointers"):
        load("too_few")(np.ones(1, np.int64))
    smaller = jumar.load_op(PROJECT, "Probe", chip="Ascend910B4")
    assert smaller(X, None, PARTS, number=0)[11] == 40


def test_a_folder_that_is_no_project_says_what_was_looked_for(tmp_path):
    with pytest.raises(FileNotFoundError, match="there is no folder"):
        jumar.load_op(tmp_path / "missing")
    with pytest.raises(
        FileNotFoundError, match=r"op_host/ with a .cpp file .* OP_ADD.*: matmul_all_reduce, scaled_add"
    ):
        jumar.load_op(EXAMPLES / "cpp")
    shutil.copytree(PROJECT / "op_host", tmp_path / "op_host")
    with pytest.raises(FileNotFoundError, match=r"op_kernel/ with a .cpp file that has a __global__"):
        jumar.load_op(tmp_path)
    with pytest.raises(ValueError, match="several operators, so pick one with name=; its operators are NoKernel, Pa"):
        jumar.load_op(PROJECT)
    with pytest.raises(ValueError, match="no operator named 'Other'"):
        load("Other")
    with pytest.raises(jumar.CompileError, match="no kernel named no_kernel, which NoKernel needs; it has packed"):
        load("NoKernel")


def test_a_project_as_users_save_it_works_and_an_edit_is_seen(tmp_path):
    folder = tmp_path / "算子 项目"
    for file in (EXAMPLES / "cpp" / "scaled_add").glob("op_*/*"):
        (copy := folder / file.parent.name / file.name).parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(("\ufeff// 注释 OP_ADD(X)\n" + file.read_text()).replace("\n", "\r\n").encode())
    (folder / "op_host" / "scaled_add_proto.cpp").write_text("int stale = gone;")
    with pytest.warns(RuntimeWarning, match="scaled_add_proto.cpp does not compile, so it is left out.*'gone'"):
        np.testing.assert_array_equal(jumar.load_op(folder)(FLOATS, FLOATS), 2 * FLOATS)
    (folder / "op_host" / "scaled_add_proto.cpp").unlink()
    header = folder / "op_host" / "scaled_add_tiling.h"
    header.write_bytes(header.read_bytes().replace(b"alpha", b"beta"))
    with pytest.raises(jumar.CompileError, match=r"scaled_add.cpp:\d+:\d+: error: no member named 'set_alpha'"):
        jumar.load_op(folder)
