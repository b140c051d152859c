"""Runs a few calls on an image of UB. Their numbers are run-time arguments, so one compile serves many cases."""

import numpy as np

import asc
import asc.runtime.config as config
import jumar

A2, A950, INFERENCE = "Ascend910B1", "Ascend950PR", "Ascend310P"
REGION = 32768
REGIONS = 5
NUMBERS = 12


def tensor(region, dtype, length=None):
    dtype = asc.DataType(np.dtype(dtype).name)
    length = REGION // dtype.sizeof() if length is None else length
    return asc.LocalTensor(dtype, asc.TPosition.VECCALC, region * REGION, length)


@asc.jit
def kernel(memory: asc.GlobalAddress, arguments: asc.GlobalAddress, body: asc.ConstExpr, constants: asc.ConstExpr):
    whole, numbers = asc.GlobalTensor(), asc.GlobalTensor()
    whole.set_global_buffer(memory)
    numbers.set_global_buffer(arguments)
    local = asc.LocalTensor(asc.uint8, asc.TPosition.VECCALC, 0, REGION * REGIONS)
    asc.data_copy(local, whole, REGION * REGIONS)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    body(tuple(map(numbers.get_value, tuple(range(NUMBERS)))), *constants)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.data_copy(whole, local, REGION * REGIONS)


class Image:
    """Five regions of random bytes, the first of which start with `contents`."""

    def __init__(self, *contents):
        self.bytes = np.random.default_rng(0).integers(0, 256, REGION * REGIONS, np.uint8)
        for region, values in enumerate(contents):
            if values is not None:
                self.view(region, values.dtype)[: values.size] = values.ravel()

    def view(self, region, dtype):
        return self.bytes[region * REGION : (region + 1) * REGION].view(dtype)

    def copy(self):
        other = object.__new__(Image)
        other.bytes = self.bytes.copy()
        return other

    def after(self, body, *constants, numbers=(), chip=A2):
        """The image once `body(numbers, *constants)` has run on it."""
        config.set_platform(config.Backend.Model, chip, check=False)
        result = self.copy()
        padded = np.array([int(number) % 2**64 for number in numbers] + [0] * (NUMBERS - len(numbers)), np.uint64)
        kernel[1](result.bytes, padded.view(np.int64), body, constants)
        return result

    def assert_equals(self, expected, floats=None, scratch=(), context=""):
        """Byte for byte, but for the scratch regions, and for the payloads of NaNs in region 0 if it holds `floats`."""
        actual = self.copy()
        if floats is not None and np.dtype(floats).kind == "f":
            got, wanted = actual.view(0, floats), expected.view(0, floats)
            both = np.isnan(got) & np.isnan(wanted)
            got[both] = wanted[both]
        for region in set(range(REGIONS)) - set(scratch):
            np.testing.assert_array_equal(
                actual.view(region, np.uint16), expected.view(region, np.uint16), f"region {region} of {context}"
            )


def random_values(rng, dtype, count=None, specials=0.0):
    """Few enough distinct numbers that there are ties, and that share of zeros, infinities and NaNs."""
    dtype = np.dtype(dtype)
    count = count or REGION // dtype.itemsize
    if dtype.kind != "f":
        return rng.choice(rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, 200, dtype), count)
    values = rng.choice(rng.standard_normal(200) * 8, count)
    odd = rng.choice([0.0, np.inf, -np.inf, np.nan, 6e4, -6e4, 1e-7], count)
    return np.where(rng.random(count) < specials, odd, values).astype(dtype)


def random_mask(rng, lanes):
    """The two words of a mask, and the lanes that they turn on."""
    enabled = rng.random(lanes) < rng.choice([0.05, 0.5, 1.0])
    enabled[rng.integers(lanes)] = True
    words = np.packbits(np.pad(enabled, (0, 128 - lanes)), bitorder="little").view(np.uint64)
    return [int(word) for word in words], enabled


def strided(dtype, repeats, block_stride, repeat_stride, lanes=None):
    """The index of each lane of each repeat."""
    per_block = 32 // np.dtype(dtype).itemsize
    block, rest = np.divmod(np.arange(lanes or 8 * per_block), per_block)
    return (np.arange(repeats)[:, None] * repeat_stride + block * block_stride) * per_block + rest


def fault_of(body, *constants, image=None, **options):
    try:
        (image or Image()).after(body, *constants, **options)
    except jumar.KernelError as error:
        return error
    raise AssertionError("the kernel ran without a fault")
