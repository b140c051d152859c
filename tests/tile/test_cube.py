"""TileLang kernels on the 950's cube, against PyTorch. Small whole numbers keep every sum exact."""

import pytest
import tilelang
import tilelang.ascend.language as T
import torch

import jumar


def whole(*shape, dtype=torch.bfloat16):
    return torch.randint(-3, 4, shape, generator=torch.Generator().manual_seed(sum(shape))).to(dtype)


def run(function, *inputs):
    return tilelang.compile(function, out_idx=-1, target="ascend")(*(tensor.npu() for tensor in inputs)).cpu()


def pipelined(last_flag):
    @T.prim_func
    def product(
        a: T.Tensor((128, 384), "bfloat16"), b: T.Tensor((64, 384), "bfloat16"), c: T.Tensor((128, 64), "float32")
    ):
        with T.Kernel(2) as block:
            left, right = T.alloc_l1((64, 128), "bfloat16"), T.alloc_l1((64, 128), "bfloat16")
            total, half = T.alloc_l0c((64, 64), "float32"), T.alloc_shared((32, 64), "float32")
            for step in T.Pipelined(3, num_stages=2):
                T.copy(a[block * 64 : block * 64 + 64, step * 128 : step * 128 + 128], left)
                T.copy(b[:, step * 128 : step * 128 + 128], right)
                flag = T.Select(step == 2, last_flag, 2)
                T.gemm(left, right, total, transpose_B=True, clear_accum=step == 0, unit_flag_ctrl=flag)
            T.dual_copy(total, half, unit_flag_ctrl=3)
            T.dual_copy(half, c[block * 64 : block * 64 + 64, :])

    return product


def test_a_pipelined_product_leaves_through_both_vector_cores():
    a, b = whole(128, 384), whole(64, 384)
    assert torch.equal(run(pipelined(3), a, b), a.float() @ b.float().T)


def test_a_result_that_is_never_handed_over_is_a_deadlock():
    with pytest.raises(jumar.KernelError, match="unit_flag=3") as caught:
        run(pipelined(2), whole(128, 384), whole(64, 384))
    assert caught.value.kind == "deadlock"


@pytest.mark.parametrize("dtype", ["float16", "float32", "float8_e4m3fn"])
def test_transposed_operands_with_tails(dtype):
    @T.prim_func
    def product(a: T.Tensor((50, 40), dtype), b: T.Tensor((50, 64), dtype), c: T.Tensor((40, 64), "bfloat16")):
        with T.Kernel(1):
            a1, b1 = T.alloc_l1((64, 64), dtype), T.alloc_l1((64, 64), dtype)
            a2, b2 = T.alloc_l0a((64, 64), dtype), T.alloc_l0b((64, 64), dtype)
            total = T.alloc_l0c((64, 64), "float32")
            T.copy(a[0:64, 0:64], a1, transpose=True)
            T.copy(b[0:64, 0:64], b1)
            T.copy(a1, a2)
            T.copy(b1, b2)
            T.gemm(a2, b2, total, clear_accum=True)
            T.copy(total, c[0:64, 0:64])

    a, b = whole(50, 40, dtype=getattr(torch, dtype)), whole(50, 64, dtype=getattr(torch, dtype))
    assert torch.equal(run(product, a, b), (a.float().T @ b.float()).bfloat16())


FP4 = torch.tensor([0, 0.5, 1, 1.5, 2, 3, 4, 6, -0.0, -0.5, -1, -1.5, -2, -3, -4, -6])


def narrow_operand(rows, dtype):
    """A matrix as the kernel takes it, and its values."""
    if dtype == "float8_e4m3fn":
        values = whole(rows, 256, dtype=torch.float8_e4m3fn)
        return values, values.float()
    codes = torch.randint(0, 16, (rows, 256), generator=torch.Generator().manual_seed(rows))
    return (codes[:, ::2] | codes[:, 1::2] << 4).to(torch.uint8).view(torch.float4_e2m1fn_x2), FP4[codes]


@pytest.mark.parametrize("dtype", ["float8_e4m3fn", "float4_e2m1fn"])
def test_each_32_elements_share_a_scale(dtype):
    @T.prim_func
    def product(
        a: T.Tensor((32, 256), dtype),
        b: T.Tensor((48, 256), dtype),
        a_scales: T.Tensor((32, 4), "uint16"),
        b_scales: T.Tensor((48, 4), "uint16"),
        c: T.Tensor((32, 48), "float32"),
    ):
        with T.Kernel(1):
            left, right = T.alloc_l1((32, 256), dtype), T.alloc_l1((48, 256), dtype)
            left_scales, right_scales = T.alloc_l1((32, 4), "uint16"), T.alloc_l1((48, 4), "uint16")
            total = T.alloc_l0c((32, 48), "float32")
            T.copy(a, left)
            T.copy(b, right)
            T.copy(a_scales, left_scales)
            T.copy(b_scales, right_scales)
            T.gemm_blockscaled(left, right, total, left_scales, right_scales, transpose_B=True, clear_accum=True)
            T.copy(total, c)

    operands, scales, scaled = [], [], []
    for rows in (32, 48):
        stored, values = narrow_operand(rows, dtype)
        exponents = whole(rows, 8, dtype=torch.int32) // 2
        operands.append(stored)
        scales.append((exponents + 127).to(torch.uint8).view(torch.uint16))
        scaled.append(values * 2.0 ** exponents.repeat_interleave(32, dim=1))
    assert torch.equal(run(product, *operands, *scales), scaled[0] @ scaled[1].T)


def test_the_vector_cores_feed_the_cube():
    @T.prim_func
    def product(
        a: T.Tensor((64, 128), "bfloat16"), b: T.Tensor((32, 128), "bfloat16"), c: T.Tensor((64, 32), "float32")
    ):
        with T.Kernel(1):
            half = T.alloc_shared((32, 128), "bfloat16")
            left, right = T.alloc_l1((64, 128), "bfloat16"), T.alloc_l1((32, 128), "bfloat16")
            total = T.alloc_l0c((64, 32), "float32")
            T.dual_copy(a, half)
            T.dual_copy(half, left)
            T.copy(b, right)
            T.gemm(left, right, total, transpose_B=True, clear_accum=True)
            T.copy(total, c)

    a, b = whole(64, 128), whole(32, 128)
    assert torch.equal(run(product, a, b), a.float() @ b.float().T)


@pytest.mark.parametrize(("policy", "written_through"), [("NORMAL_FV", 0), ("NOTALLOC_CLEAN", 64 * 64 * 4)])
def test_a_result_follows_its_l2_policy(policy, written_through):
    @T.prim_func
    def square(a: T.Tensor((64, 64), "bfloat16"), c: T.Tensor((64, 64), "float32")):
        with T.Kernel(1):
            left, total = T.alloc_l1((64, 64), "bfloat16"), T.alloc_l0c((64, 64), "float32")
            T.copy(a, left)
            T.gemm(left, left, total, transpose_B=True, clear_accum=True)
            T.copy(total, c, l2_cache_ctrl=policy)

    a = whole(64, 64)
    with jumar.profile() as profile:
        assert torch.equal(run(square, a), a.float() @ a.float().T)
    assert profile.launches[0].traffic.gm_bytes == a.nbytes + written_through
