"""Runs one vector call on an image of UB, and models which elements it reaches.

Masks, strides and counts are run-time arguments, so one compiled kernel serves every case of a call.
"""

from dataclasses import dataclass
from enum import IntEnum

import ml_dtypes
import numpy as np

import asc
import asc.runtime.config as config

A2, A950 = "Ascend910B1", "Ascend950PR"
REGION = 16384
"""Operand i starts at byte i * REGION."""
IMAGE_BYTES = 4 * REGION
SCALAR = "scalar"
"""Among a call's operands: the first element of the last region, in the dtype of the tensor before it."""
FULL = 2**64 - 1


class Form(IntEnum):
    COUNT = 0
    MASK = 1
    BITS = 2
    COUNTER = 3


@dataclass(frozen=True)
class Case:
    form: Form
    count: int = 0
    """The elements of the call, or for MASK of one repeat."""
    repeats: int = 1
    blocks: tuple = (1, 1, 1)
    steps: tuple = (8, 8, 8)
    words: tuple = (FULL, FULL)

    def elements(self, lanes):
        """The repeat and the lane of every element that takes part."""
        if self.form in (Form.COUNT, Form.COUNTER):
            return np.divmod(np.arange(self.count), lanes)
        bits = self.words[0] | self.words[1] << 64 if self.form is Form.BITS else (1 << self.count) - 1
        return np.nonzero(np.tile([bits >> lane & 1 for lane in range(lanes)], (self.repeats, 1)))

    def indices(self, operand, itemsize, lanes):
        """Where those elements are in the operand's tensor."""
        repeat, lane = self.elements(lanes)
        if self.form is Form.COUNT:
            return repeat * lanes + lane
        per_block = int(32 / itemsize)
        block, rest = np.divmod(lane, per_block)
        return (repeat * self.steps[operand] + block * self.blocks[operand]) * per_block + rest


def random_cases(rng, lanes, forms=tuple(Form), each=4):
    for form in forms:
        for _ in range(each):
            blocks = (int(rng.integers(1, 4)), *map(int, rng.integers(0, 4, 2)))
            steps = (8 * blocks[0] + int(rng.integers(0, 9)), *map(int, rng.integers(0, 30, 2)))
            count = int(rng.integers(0, lanes + 9 if form is Form.MASK else 6 * lanes))
            words = tuple(int(word) >> int(rng.choice([0, 0, 40, 64])) for word in rng.integers(0, 2**64, 2, np.uint64))
            yield Case(form, count, int(rng.integers(0, 7)), blocks, steps, words)


def numpy_type(name):
    return np.dtype(getattr(ml_dtypes, name, name))


def tensor(dtype, region, offset=0):
    length = (REGION - offset) * 8 // dtype.bits
    return asc.LocalTensor(dtype, asc.TPosition.VECCALC, region * REGION + offset, length)


@dataclass(frozen=True)
class Call:
    """`asc.<name>` on these operands: a dtype's name for a tensor, SCALAR, or a constant."""

    name: str
    operands: tuple
    strides: int = 3
    """How many operands have strides."""
    forms: tuple = tuple(Form)
    options: tuple = ()

    def __call__(self, form, numbers):
        if form not in self.forms:
            return
        operands, dtype = [], None
        for region, operand in enumerate(self.operands):
            if operand == SCALAR:
                operand = tensor(dtype, 3).get_value(0)
            elif isinstance(operand, str):
                dtype = asc.DataType(operand)
                operand = tensor(dtype, region)
            operands.append(operand)
        count, repeats, low, high, *strides = (numbers.get_value(index) for index in range(10))
        function, options = getattr(asc, self.name), dict(self.options)
        if form is Form.COUNT:
            function(*operands, count, **options)
            return
        strides = strides[: self.strides] + strides[3 : 3 + self.strides]
        if self.strides > 1:
            strides = [(asc.UnaryRepeatParams if self.strides == 2 else asc.BinaryRepeatParams)(*strides)]
        if form is Form.COUNTER:
            asc.set_mask_count()
            asc.set_vector_mask(count, dtype=dtype, mode=asc.MaskMode.COUNTER)
        mask = [low, high] if form is Form.BITS else count
        function(*operands, mask, repeats, *strides, is_set_mask=form is not Form.COUNTER, **options)


@asc.jit
def kernel(image: asc.GlobalAddress, arguments: asc.GlobalAddress, form: int, body: asc.ConstExpr):
    memory = asc.GlobalTensor()
    memory.set_global_buffer(image)
    numbers = asc.GlobalTensor()
    numbers.set_global_buffer(arguments)
    local = asc.LocalTensor(asc.uint8, asc.TPosition.VECCALC, 0, IMAGE_BYTES)
    asc.data_copy(local, memory, IMAGE_BYTES)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    if form == 0:
        body(Form.COUNT, numbers)
    elif form == 1:
        body(Form.MASK, numbers)
    elif form == 2:
        body(Form.BITS, numbers)
    else:
        body(Form.COUNTER, numbers)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.data_copy(memory, local, IMAGE_BYTES)


def run(body, image, case=None, chip=A2):
    """The image after `body(form, numbers)`."""
    case = case or Case(Form.COUNT)
    config.set_platform(config.Backend.Model, config.Platform(chip))
    words = np.array(case.words, np.uint64).view(np.int64)
    arguments = np.array([case.count, case.repeats, *words, *case.blocks, *case.steps], np.int64)
    result = image.copy()
    kernel[1](result, arguments, int(case.form), body)
    return result


def run_steps(steps, image, chip=A2):
    """The image after `steps()`, which makes its own calls."""
    return run(_Steps(steps), image, chip=chip)


@dataclass(frozen=True)
class _Steps:
    steps: object

    def __call__(self, form, numbers):
        if form is Form.COUNT:
            self.steps()


def region(image, index, dtype):
    return image[index * REGION : (index + 1) * REGION].view(dtype)


def image_of(*arrays):
    """Each array at the start of its region; None leaves zeros."""
    image = np.zeros(IMAGE_BYTES, np.uint8)
    for index, array in enumerate(arrays):
        if array is not None:
            region(image, index, array.dtype)[: len(array)] = array
    return image


def is_float(dtype):
    return np.dtype(dtype).kind not in "iu"


def random_values(rng, dtype):
    """A region of ordinary numbers, arbitrary bit patterns and special values."""
    length = REGION // dtype.itemsize
    patterns = rng.integers(0, 256, REGION, np.uint8).view(dtype)
    if is_float(dtype):
        info = ml_dtypes.finfo(dtype)
        specials = np.array([0, -0.0, 1, np.inf, -np.inf, np.nan, info.max, info.min, info.smallest_subnormal], dtype)
        ordinary = (rng.standard_normal(length) * 4).astype(dtype)
    else:
        specials = np.array([0, 1, np.iinfo(dtype).min, np.iinfo(dtype).max], dtype)
        ordinary = rng.integers(-20, 20, length).astype(dtype)
    kind = rng.integers(0, 4, length)
    return np.where(kind == 0, patterns, np.where(kind == 1, rng.choice(specials, length), ordinary))


def assert_same(actual, expected, ulps=0, context=""):
    """Bit for bit, or within `ulps`; all NaNs are alike."""
    actual_bits, expected_bits = (values.view(f"u{values.itemsize}") for values in (actual, expected))
    differs = np.maximum(actual_bits, expected_bits) - np.minimum(actual_bits, expected_bits) > ulps
    if is_float(actual.dtype):
        with np.errstate(invalid="ignore"):
            differs = np.where(np.isnan(expected), ~np.isnan(actual), differs | np.isnan(actual))
    wrong = np.flatnonzero(differs)[:5]
    assert not len(wrong), f"{context}: at {wrong}, got {actual[wrong]} instead of {expected[wrong]}"


def assert_written(result, image, indices, values, ulps=0, context=""):
    """The destination holds `values` at `indices`, and every other byte is as it was."""
    written = region(result, 0, values.dtype)[indices]
    assert_same(written, values, ulps, context)
    expected = image.copy()
    region(expected, 0, values.dtype)[indices] = written
    np.testing.assert_array_equal(result, expected, f"{context}: untouched bytes changed")


def check_against(model, call, chip=A2, ulps=0, reads_dst=False, scalars=None):
    """Hold a call to `model(*operands)` over random data, masks and strides."""
    rng = np.random.default_rng(list(repr(call.operands).encode()))
    dtypes = [numpy_type(name) for name in call.operands if isinstance(name, str) and name != SCALAR]
    lanes = 256 // max(dtype.itemsize for dtype in dtypes)
    for case in random_cases(rng, lanes, call.forms):
        image = image_of(*(random_values(rng, dtype) for dtype in (dtypes + dtypes[-1:] * 3)[:4]))
        if scalars is not None:
            region(image, 3, dtypes[-1])[0] = rng.choice(scalars)
        indices = [case.indices(index, dtype.itemsize, lanes) for index, dtype in enumerate(dtypes)]
        operands = [region(image, index, dtype)[indices[index]] for index, dtype in enumerate(dtypes)]
        if SCALAR in call.operands:
            operands.append(np.full(len(indices[0]), region(image, 3, dtypes[-1])[0]))
        with np.errstate(all="ignore"):
            expected = np.asarray(model(*operands[0 if reads_dst else 1 :])).astype(dtypes[0])
        assert_written(run(call, image, case, chip), image, indices[0], expected, ulps, case)
