"""What the cube's tests share: kernel helpers, and layouts and references in NumPy."""

import ml_dtypes
import numpy as np

import asc

A2, A950, INFERENCE = "Ascend910B1", "Ascend950PR", "Ascend310P"
BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
P = asc.TPosition
SECOND_HALF = 256 * 1024
"""Where the right-hand matrix lies in L1."""


@asc.jit
def gm(address):
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(address)
    return tensor


@asc.jit
def local(dtype: asc.ConstExpr, position: asc.ConstExpr, start=0, nbytes=64 * 1024):
    return asc.LocalTensor(dtype, position, start, nbytes // dtype.sizeof())


@asc.jit
def settle():
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)


@asc.jit
def up(number, multiple):
    return (number + multiple - 1) // multiple * multiple


@asc.jit
def in_l1(address, count, start=0):
    tensor = local(address.dtype, P.A1, start, 128 * 1024)
    asc.data_copy(tensor, gm(address), count)
    settle()
    return tensor


@asc.jit
def in_l0(address, position: asc.ConstExpr, fractals, start=SECOND_HALF):
    """Load fractals that already lie as L0 wants them."""
    tensor = local(address.dtype, position)
    source = in_l1(address, fractals * 512 // address.dtype.sizeof(), start)
    asc.load_data(tensor, source, asc.LoadData2DParams(repeat_times=fractals, src_stride=1))
    settle()
    return tensor


@asc.jit
def store_product(y, a, b, m, n, k):
    """`y` = `a` x `b`, with `m` rounded up to whole fractals."""
    c = local(y.dtype, P.CO1, 0, 128 * 1024)
    settle()
    asc.mmad(c, a, b, asc.MmadParams(up(m, 16), n, k))
    settle()
    asc.fixpipe(gm(y), c, asc.FixpipeParamsV220(n, m, up(m, 16), n))


def c0(dtype):
    return 32 // np.dtype(dtype).itemsize


def result_type(dtype):
    return np.int32 if np.dtype(dtype).kind in "iu" else np.float32


def small(rng, shape, dtype):
    """Whole numbers, so that every product and sum is exact."""
    return rng.integers(-7, 8, shape).astype(dtype)


def _fractals(matrix, width):
    width = width or c0(matrix.dtype)
    padded = np.pad(matrix, ((0, -matrix.shape[0] % 16), (0, -matrix.shape[1] % width)))
    return padded.reshape(-1, 16, padded.shape[1] // width, width)


def nz(matrix, width=None):
    """Columns of fractals. The Zn layout of B is `nz(B.T)`."""
    return _fractals(matrix, width).transpose(2, 0, 1, 3).ravel()


def zz(matrix, width=None):
    return _fractals(matrix, width).transpose(0, 2, 1, 3).ravel()


def l0a(matrix, chip):
    return nz(matrix) if chip == A950 else zz(matrix)


def fractals_in(flat):
    return flat.nbytes // 512


def exact(a, b):
    return a.astype(np.float64) @ b.astype(np.float64)


def nibbles(flat):
    return (flat[::2] & 15 | flat[1::2] << 4).astype(np.uint8)
