"""Whole register functions: pointers that advance, tails, and the faults that stop one."""

import linecache

import pytest
import tilelang
import tilelang.ascend.language as T
import torch
from tilelang.layout import make_ascend_compact_nz_layout

import jumar
from tests.simd.rig import S, pset

UB_FLOATS = 248 * 256


def kernel_of(body):
    """`body(src, dst, n)` inside a register function, over 512 floats in and out."""

    @T.prim_func
    def kernel(x: T.Tensor((512,), "float32"), y: T.Tensor((512,), "float32"), n: T.int32):
        with T.Kernel(1):
            src = T.alloc_shared((512,), "float32")
            dst = T.alloc_shared((512,), "float32")
            T.copy(x, src)
            T.copy(y, dst)
            with T.SimdVF():
                body(src, dst, n)
            T.copy(dst, y)

    compiled = tilelang.compile(kernel, target="ascend")

    def run(n):
        y = torch.full((512,), -1.0).npu()
        compiled(torch.arange(512.0).npu(), y, n)
        return y.cpu()

    return run


def test_pointers_advance_after_each_access():
    @T.macro
    def transpose_blocks(src, dst, n):
        source = S.make_ubuf_ptr(T.access_ptr(src[0], "r", extent=512), "float32")
        target = S.make_ubuf_ptr(T.access_ptr(dst[0], "w", extent=512), "float32")
        for _ in range(8):
            row, source = S.vld(source, post_inc=n)
            target = S.vsstb(row, target, 8 << 16 | 1, update=True)

    expected = torch.arange(512.0).reshape(8, 8, 8).transpose(0, 1).flatten()
    assert torch.equal(kernel_of(transpose_blocks)(64), expected)


def test_a_tail_leaves_the_rest_alone():
    @T.macro
    def double(src, dst, n):
        for i in range(T.ceildiv(n, 64)):
            S.vsts(dst[i * 64], S.vmuls(S.vld(src[i * 64]), 2.0), S.update_mask(n - i * 64))

    run = kernel_of(double)
    for n in (0, 1, 63, 64, 65, 500, 512):
        assert torch.equal(run(n), torch.where(torch.arange(512) < n, torch.arange(512.0) * 2, -1))


@T.macro
def load_at(src, dst, n):
    S.vsts(dst[0], S.vld(src[n]))


@T.macro
def store_at(src, dst, n):
    S.vsts(dst[n], S.vld(src[0]), S.vcmps(S.vld(src[0]), 0.0, op="gt"))


@T.macro
def gather_at(src, dst, n):
    S.vsts(dst[0], S.vgather2(src[0], T.reinterpret(S.vci(n, "int32"), "uint32x64")))


@pytest.mark.parametrize(
    ("body", "faults"),
    [
        (load_at, {3: "misaligned", UB_FLOATS + 64: "out-of-bounds", -(1 << 20): "out-of-bounds"}),
        (store_at, {3: "misaligned", UB_FLOATS + 64: "out-of-bounds"}),
        (gather_at, {UB_FLOATS + 64: "out-of-bounds", -64: "out-of-bounds"}),
    ],
    ids=["load", "store", "gather"],
)
def test_a_bad_address_stops_the_launch_at_its_line(body, faults):
    run = kernel_of(body)
    for n, kind in faults.items():
        with pytest.raises(jumar.KernelError) as caught:
            run(n)
        assert caught.value.kind == kind
        assert "S.vsts(" in linecache.getline(caught.value.file, caught.value.line)


@pytest.mark.parametrize(
    ("instruction", "message"),
    [
        (lambda x: S.vshls(x, 1), "vshl does not take float32; it takes int8"),
        (lambda x: S.vadd(x, S.vci(0, "int32")), "one dtype, not float32 and int32"),
        (lambda x: S.vabs(x, pset(32, "PAT_VL5")), "pattern is PAT_VL5, but must be one of PAT_ALL"),
    ],
)
def test_what_the_card_would_not_compile_is_refused(instruction, message):
    @T.macro
    def body(src, dst, n):
        S.vsts(dst[0], instruction(S.vld(src[0])))

    with pytest.raises(jumar.KernelError, match=message):
        kernel_of(body)(0)


def test_a_load_after_a_barrier_sees_the_store():
    @T.macro
    def double_twice(src, dst, n):
        S.vsts(dst[0], S.vmuls(S.vld(src[0]), 2.0))
        S.mem_bar("VST_VLD")
        S.vsts(dst[64], S.vmuls(S.vld(dst[0]), 2.0))

    assert torch.equal(kernel_of(double_twice)(0)[64:128], torch.arange(64.0) * 4)


def test_a_parallel_loop_becomes_register_instructions():
    @T.macro
    def formula(src, dst, n):
        for i in T.Parallel(512):
            dst[i] = src[i] * src[i] + 1.0

    assert torch.equal(kernel_of(formula)(0), torch.arange(512.0) ** 2 + 1)


@pytest.mark.parametrize(("source", "target"), [("float32", "bfloat16"), ("bfloat16", "float32")])
def test_a_copy_into_the_nz_layout_converts_and_leaves_the_padding(source, target):
    @T.prim_func
    def kernel(x: T.Tensor((16, 128), source), y: T.Tensor((17, 128), target)):
        with T.Kernel(1):
            rows = T.alloc_shared((16, 128), source)
            fractals = T.alloc_shared((17, 128), target)
            T.annotate_layout({fractals: make_ascend_compact_nz_layout(fractals)})
            T.copy(x, rows)
            T.copy(y, fractals)
            T.copy(rows, fractals[0:16, 0:128])
            T.copy(fractals, y)

    x = torch.randn(16, 128, generator=torch.Generator().manual_seed(0)).to(getattr(torch, source))
    y = torch.zeros(17, 128, dtype=getattr(torch, target)).npu()
    tilelang.compile(kernel, target="ascend")(x.npu(), y)
    padded = torch.cat([x, torch.zeros(1, 128)]).to(y.dtype)
    assert torch.equal(y.cpu().flatten(), padded.view(17, -1, 32 // y.element_size()).transpose(0, 1).flatten())
