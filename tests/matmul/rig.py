"""Kernels and references that the Matmul tests share."""

import math

import ml_dtypes
import numpy as np

import asc
from asc.language.adv import MatmulType
from asc.lib import host

GM, ND, NZ = asc.TPosition.GM, asc.CubeFormat.ND, asc.CubeFormat.NZ
VECIN, VECOUT, TSCM = asc.TPosition.VECIN, asc.TPosition.VECOUT, asc.TPosition.TSCM
HALF, FLOAT = MatmulType(GM, ND, asc.half), MatmulType(GM, ND, asc.float32)
WORKSPACE = np.zeros(16 * 1024 * 1024, np.uint8)

HOST_DTYPES = {
    np.float16: host.DataType.DT_FLOAT16,
    np.float32: host.DataType.DT_FLOAT,
    np.int8: host.DataType.DT_INT8,
    np.int32: host.DataType.DT_INT32,
    ml_dtypes.bfloat16: host.DataType.DT_BF16,
    ml_dtypes.float8_e4m3fn: host.DataType.DT_FLOAT8_E4M3FN,
}


def integers(seed, *shape, dtype=np.float16):
    """Small whole numbers, whose products and sums are exact in any order."""
    return np.random.default_rng([seed, *shape]).integers(-4, 5, shape).astype(dtype)


def product(a, b):
    return a.astype(np.float64) @ b.astype(np.float64)


def to_nz(matrix, width=None):
    width = width or 32 // matrix.itemsize
    padded = np.pad(matrix, ((0, -matrix.shape[0] % 16), (0, -matrix.shape[1] % width)))
    return np.ascontiguousarray(padded.reshape(len(padded), -1, width).swapaxes(0, 1))


def host_tiling(m, n, k, dtype=np.float16, cores=1, trans=(False, False), bias=False, base=(), adjust=None):
    tiler = host.MultiCoreMatmulTiling(host.get_ascendc_platform())
    tiler.set_a_type(host.TPosition.GM, host.CubeFormat.ND, HOST_DTYPES[dtype], trans[0])
    tiler.set_b_type(host.TPosition.GM, host.CubeFormat.ND, HOST_DTYPES[dtype], trans[1])
    tiler.set_shape(m, n, k)
    tiler.set_dim(cores)
    tiler.enable_bias(bias)
    tiler.set_fix_split(*base)
    if adjust:
        adjust(tiler)
    tiling = asc.adv.TCubeTiling()
    assert tiler.get_tiling(tiling) == 0
    return tiling


def hand_tiling(m, n, k, /, base=(32, 32, 32), **fields):
    """One core's, with only what a user must fill in."""
    sizes = dict(zip(("base_m", "base_n", "base_k"), base, strict=True))
    sizes |= {"m": m, "n": n, "k_a": k, "k_b": k, "single_core_m": m, "single_core_n": n, "single_core_k": k}
    return asc.adv.TCubeTiling(**{"used_core_num": 1, "depth_a1": 1, "depth_b1": 1, **sizes, **fields})


@asc.jit
def tensor(address):
    result = asc.GlobalTensor()
    result.set_global_buffer(address)
    return result


@asc.jit
def copy_out(destination, block, count):
    asc.set_flag(asc.HardEvent.V_MTE3, 0)
    asc.wait_flag(asc.HardEvent.V_MTE3, 0)
    asc.data_copy(tensor(destination), block, count)
    asc.set_flag(asc.HardEvent.MTE3_MTE2, 0)
    asc.wait_flag(asc.HardEvent.MTE3_MTE2, 0)


@asc.jit
def plain_matmul(a, b, c, c_at: asc.ConstExpr = GM, config: asc.ConstExpr = None):
    return asc.adv.Matmul(
        MatmulType(GM, ND, a.dtype),
        MatmulType(GM, ND, b.dtype),
        MatmulType(c_at, ND, c.dtype),
        MatmulType(GM, ND, asc.float32),
        config,
    )


@asc.jit
def shared_out(a, b, c, bias, workspace, tiling: asc.adv.TCubeTiling, a_t: int, b_t: int, may_transpose: asc.ConstExpr):
    """Each core takes its share of ND matrices. Shares of K are added up."""
    pipe = asc.TPipe()
    matmul = asc.adv.Matmul(
        MatmulType(GM, ND, a.dtype, may_transpose),
        MatmulType(GM, ND, b.dtype, may_transpose),
        MatmulType(GM, ND, c.dtype),
        MatmulType(GM, ND, bias.dtype),
    )
    asc.adv.register_matmul(pipe, workspace, matmul, tiling)
    core = asc.get_block_idx()
    down, across = asc.ceildiv(tiling.m, tiling.single_core_m), asc.ceildiv(tiling.n, tiling.single_core_n)
    top, left = core % down * tiling.single_core_m, core // down % across * tiling.single_core_n
    front = core // (down * across) * tiling.single_core_k
    if core < tiling.used_core_num:
        matmul.set_tail(
            min(tiling.single_core_m, tiling.m - top),
            min(tiling.single_core_n, tiling.n - left),
            min(tiling.single_core_k, tiling.k_a - front),
        )
        matmul.set_tensor_a(tensor(a + (front * tiling.m + top if a_t else top * tiling.k_a + front)), a_t != 0)
        matmul.set_tensor_b(tensor(b + (left * tiling.k_b + front if b_t else front * tiling.n + left)), b_t != 0)
        if tiling.is_bias and front == 0:
            matmul.set_bias(tensor(bias + left))
        matmul.iterate_all(tensor(c + top * tiling.n + left), 1 if tiling.single_core_k < tiling.k_a else 0)
        matmul.end()


def multiply(a, b, bias, tiling, c_dtype=np.float32, trans=(False, False), cube_only=False, may_transpose=True):
    c = np.zeros((len(a), b.shape[1]), c_dtype)
    stored = [np.ascontiguousarray(matrix.T if flip else matrix) for matrix, flip in zip((a, b), trans, strict=True)]
    blocks = tiling.used_core_num if cube_only else math.ceil(tiling.used_core_num / 2)
    shared_out[blocks](*stored, c, bias, WORKSPACE, tiling, *map(int, trans), may_transpose, matmul_cube_only=cube_only)
    return c


@asc.jit(matmul_cube_only=True)
def on_one_cube(a, b, c, workspace, tiling: asc.adv.TCubeTiling, types: asc.ConstExpr, options: asc.ConstExpr = ()):
    """`options` are the Matmul's further arguments: the bias's type, the config and the policy."""
    pipe = asc.TPipe()
    matmul = asc.adv.Matmul(*types, *options)
    asc.adv.register_matmul(pipe, workspace, matmul, tiling)
    matmul.set_tensor_a(tensor(a), types[0].is_trans)
    matmul.set_tensor_b(tensor(b), types[1].is_trans)
    matmul.iterate_all(tensor(c))
