"""The emitted source is valid C++17, and keeps clear of what the vendor's headers refuse."""

import re
import runpy
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import asc
import jumar
from asc.language.core.struct import Field, Struct, StructField
from asc.runtime.compiler import CompiledKernel
from asc.runtime.jit import MockTensor
from jumar import ir, settings
from jumar.chips import chip_named
from jumar.sim.program import check_legality
from tests.device.declarations import declarations

EXAMPLES = [path for path in sorted(Path(__file__).parents[2].glob("examples/*.py")) if "@asc.jit" in path.read_text()]
VECIN = asc.TPosition.VECIN

pytestmark = pytest.mark.skipif(not shutil.which("g++"), reason="needs a C++ compiler")


def errors_in(source, kernel):
    text = re.sub(r"(?m)^#include.*", "", source)
    command = ["g++", "-std=c++17", "-pedantic-errors", "-fsyntax-only", "-x", "c++", "-"]
    done = subprocess.run(command, input=declarations(kernel) + text, capture_output=True, text=True)
    return done.stderr if done.returncode else ""


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_examples(path, monkeypatch):
    kernels = []
    monkeypatch.setattr(CompiledKernel, "dump", lambda compiled: kernels.append(compiled))
    monkeypatch.setattr(settings.choices, "script_chip", None)
    monkeypatch.setattr("sys.argv", [str(path)])
    runpy.run_path(str(path), run_name="__main__")
    assert kernels
    for source, kernel in {compiled.source: compiled.kernel for compiled in kernels}.items():
        assert errors_in(source, kernel) == ""
        calls = (node for node in ir.walk(kernel.body) if isinstance(node, ir.nodes.Call))
        assert [call.api.name for call in calls if call.api.cpp_name.removesuffix("operator[]") not in source] == []


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("left, right, 8192", "left, right"),
        ("AllocTensor<float>", "AllocTensor<half>"),
        ("TPosition::VECOUT", "TPosition::OUT"),
        ("z_queue.FreeTensor(z_tile)", "z_queue.FreeTensor(z_gm)"),
        ("AscendC::DataCopy(x_tile", "DataCopy2(x_tile"),
    ],
)
def test_the_declarations_refuse_wrong_source(right, wrong):
    from examples.add import add_kernel

    compiled = add_kernel.compile(*[MockTensor(asc.float32)] * 3, 1, 8192)
    assert right in compiled.source
    assert "error" in errors_in(compiled.source.replace(right, wrong), compiled.kernel)


@asc.jit
def local(dtype):
    return asc.LocalTensor(dtype, VECIN, 0, 2048)


def source_of(function, *args):
    return asc.jit(function).compile(*args).source


def test_a_reference_to_non_const_never_gets_a_temporary():
    def kernel(y):
        x, words, flags = local(asc.float32), local(asc.int32), asc.GlobalTensor()
        flags.set_global_buffer(y)
        asc.sort(x, x[256:], local(asc.uint32), x[512:], 1)
        asc.adv.digamma(x, x[256:], 64, local(asc.uint8)[4096:])
        asc.wait_pre_block(flags[8:], words[8:])
        asc.notify_next_block(flags[8:], words[8:])

    source = source_of(kernel, MockTensor(asc.int32))
    assert re.search(r"Sort<.*, \w+, 1\);", source) and re.search(r"Digamma<.*, \w+, 64\);", source)
    assert len(re.findall(r"Block\(\w+, \w+\);", source)) == 2


def test_bfloat16_power_picks_the_algorithm_that_takes_it():
    def kernel(dtype: asc.ConstExpr):
        x = local(dtype)
        asc.adv.power(x, x[64:], x[128:], 64)

    assert "DOUBLE_FLOAT_TECH" in source_of(kernel, asc.bfloat16)
    assert "PowerConfig" not in source_of(kernel, asc.float32)


class TCubeTiling(Struct):
    rows = Field(asc.int32, default=1)


class Tiling(Struct):
    own = StructField(TCubeTiling)
    cube = StructField(asc.adv.TCubeTiling)
    cc = StructField(asc.adv.Mc2CcTiling)


def test_names_that_the_vendor_has_and_members_that_it_hides():
    def matmul(y, workspace, tiling):
        kind = asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, asc.float32)
        product = asc.adv.Matmul(a=kind, b=kind, c=kind)
        asc.adv.register_matmul(asc.TPipe(), workspace, product, tiling.cube)
        out = asc.GlobalTensor()
        out.set_global_buffer(y)
        out.set_value(tiling.own.rows, tiling.cc.op_type)

    compiled = asc.jit(matmul).compile(np.zeros(2, np.uint32), MockTensor(asc.float32), Tiling())
    assert errors_in(compiled.source, compiled.kernel) == ""
    assert "struct Mc2CcTiling" not in compiled.source and " op_type;" in compiled.source
    assert compiled.source.index("clearWorkspace(") < compiled.source.index("REGIST_MATMUL_OBJ(")


def test_no_symbol_looks_like_half_of_a_mixed_kernel():
    def scale_mix_aic():
        pass

    assert "_mix_aic" not in source_of(scale_mix_aic)


def test_the_base_address_needs_no_call_of_the_cpu_build():
    def kernel():
        base = asc.TPipe().get_base_addr(VECIN)
        asc.printf("%d", base)

    assert "int32_t base = 0;" in source_of(kernel)


def wide_scratch():
    x = local(asc.float16)
    asc.bilinear_interpolation(x, x[512:], local(asc.uint32), x[1024:], 128, 1, False, 1, 128, 1, local(asc.uint16))


def float_scratch():
    asc.adv.frac(local(asc.float32), local(asc.float32)[64:], 64, local(asc.float32))


def local_flush():
    asc.data_cache_clean_and_invalid(entire_type=asc.CacheLine.SINGLE_CACHE_LINE, dst=local(asc.float32))


def hybrid_cast():
    asc.cast(local(asc.float16), local(asc.int32), asc.RoundMode.CAST_HYBRID, 64)


def bfloat_fill():
    asc.duplicate(local(asc.bfloat16), 1.0, 64)


@pytest.mark.parametrize(
    ("function", "chip", "message"),
    [
        (float_scratch, "Ascend910B1", "must hold uint8"),
        (wide_scratch, "Ascend910B1", "must hold uint8"),
        (local_flush, "Ascend910B1", "needs dcci_dst"),
        (hybrid_cast, "Ascend910B1", "does not have CAST_HYBRID"),
        (bfloat_fill, "Ascend310P", "bfloat16"),
    ],
)
def test_what_the_headers_do_not_declare_is_refused(function, chip, message):
    with pytest.raises(jumar.KernelError, match=message):
        check_legality(asc.jit(function).compile().kernel, chip_named(chip))
