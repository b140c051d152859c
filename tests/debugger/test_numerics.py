"""`check --numerics` on `asc` kernels. NumPy says which values go bad, and where."""

import re

import numpy as np
import pytest

import asc
import jumar
from tests.debugger.support import settle, word_at
from tests.frontend.support import bound

COUNT = 64


@asc.jit
def tile_of(dtype, number, count=COUNT):
    return asc.LocalTensor(dtype, asc.TPosition.VECCALC, number * 1024, count)


@asc.jit
def fetched(x, number=0):
    tile = tile_of(x.dtype, number)
    asc.data_copy(tile, bound(x)[asc.get_block_idx() * COUNT :], COUNT)
    settle()
    return tile


@asc.jit
def stored(y, tile, count=COUNT):
    settle()
    asc.data_copy(bound(y)[asc.get_block_idx() * COUNT :], tile, count)  # @store


def numeric(launch, *arguments):
    with jumar.check(numerics=True) as report:
        launch(*arguments)
    assert not report.errors, report
    return [finding for finding in report.findings if finding.kind == "numeric"]


@asc.jit
def softmax(x, y, mask, is_stable: int):
    scores, peak, work = fetched(x), tile_of(asc.float32, 2), tile_of(asc.float32, 3)
    asc.add(scores, scores, fetched(mask, 1), COUNT)
    if is_stable:
        asc.reduce_max(peak, scores, work, COUNT)
        settle()
        asc.adds(scores, scores, -peak.get_value(0), COUNT)  # @shift
    asc.exp(scores, scores, COUNT)  # @exp
    asc.reduce_sum(peak, scores, work, COUNT)
    settle()
    asc.muls(scores, scores, 1 / peak.get_value(0), COUNT)  # @scale
    stored(y, scores)


def softmax_case(is_stable, hidden=(), large=None):
    x, mask = np.linspace(-3, 3, 2 * COUNT, dtype=np.float32), np.zeros(2 * COUNT, np.float32)
    mask[list(hidden)] = -np.inf
    if large is not None:
        x[large] = 120
    y = np.zeros_like(x)
    return y, numeric(softmax[2], x, y, mask, is_stable)


def test_an_overflow_is_named_with_its_core_its_element_and_its_operand():
    y, (finding,) = softmax_case(False, hidden=range(5), large=COUNT + 9)
    assert np.isnan(y).nonzero()[0].tolist() == [COUNT + 9]
    assert (word_at(finding), finding.core, finding.severity) == ("exp", "aiv1", "warning")
    assert finding.message == "exp gives inf in float32 from src (tile) = 120, at element 9 of exp's dst (tile)"
    assert finding.related[-1].note == f"it reaches element {COUNT + 9} of 'y' here"


def test_a_mask_of_minus_infinity_that_a_softmax_consumes_is_no_finding():
    y, findings = softmax_case(True, hidden=range(3, 40), large=COUNT + 9)
    assert np.isfinite(y).all() and not findings


def test_a_row_that_is_all_masked_is_named_where_infinities_cancel():
    y, (finding,) = softmax_case(True, hidden=range(COUNT))
    assert np.isnan(y[:COUNT]).all()
    assert (
        word_at(finding) == "shift"
        and "gives nan in float32 from src (tile) = -inf and scalar = inf" in finding.message
    )


def test_scalar_arithmetic_is_followed_into_a_tensor():
    @asc.jit
    def normalised(x, y):
        tile = fetched(x)
        scale = 1 / tile.get_value(0)  # @divide
        asc.muls(tile, tile, -scale, COUNT)
        stored(y, tile)

    x = np.arange(COUNT, dtype=np.float32)
    (finding,) = numeric(normalised[1], x, np.zeros_like(x))
    assert (word_at(finding), finding.message) == ("divide", "a division gives inf in float32 from 1 and 0")


def test_what_the_caller_passed_in_is_not_the_kernels_doing():
    x, y, mask = np.zeros((3, COUNT), np.float32)
    x[5] = np.nan
    assert not numeric(softmax[1], x, y, mask, True)
    assert np.isnan(y).all()


@asc.jit
def narrowed(x, y, count: int, mode: asc.ConstExpr):
    narrow, moved = tile_of(y.dtype, 1), tile_of(y.dtype, 2)
    asc.cast(narrow, fetched(x), mode, COUNT)  # @cast
    settle()
    asc.data_copy(moved, narrow, COUNT)
    stored(y, moved, count)


@pytest.mark.parametrize(
    ("source", "target", "value", "words"),
    [
        (np.float16, np.int8, 300, "saturates src (tile) = 300 to 127 in int8"),
        (np.float16, np.int8, -129, "saturates src (tile) = -129 to -128 in int8"),
        (np.float16, np.int8, np.nan, "turns src (tile) = nan into 0 in int8"),
        (np.float32, np.float16, 7e4, "gives inf in float16 from src (tile) = 70000"),
    ],
)
def test_a_cast_that_loses_a_value_counts_only_if_that_element_is_stored(source, target, value, words):
    x, y = np.full(COUNT, 127, source), np.zeros(COUNT, target)
    x[40] = value
    (finding,) = numeric(narrowed[1], x, y, COUNT, asc.RoundMode.CAST_RINT)
    assert word_at(finding) == "cast" and f"{words}, at element 40 " in finding.message
    assert not numeric(narrowed[1], x, y, 32, asc.RoundMode.CAST_RINT)


@asc.jit
def chain(x, other, y, steps, count: int):
    tile, second = fetched(x), fetched(other, 1)
    for index in range(6):
        step = bound(steps).get_value(index)
        if step == 0:
            asc.exp(tile, tile, COUNT)  # @0
        elif step == 1:
            asc.ln(tile, tile, COUNT)  # @1
        elif step == 2:
            asc.div(tile, tile, second, COUNT)  # @2
        elif step == 3:
            asc.sub(tile, tile, second, COUNT)  # @3
        elif step == 4:
            asc.mins(tile, tile, 50.0, COUNT)
        elif step == 5:
            asc.muls(tile, tile, 0.0, COUNT)  # @5
    stored(y, tile, count)


STEPS = [
    lambda x, other: (np.exp(x), [x]),
    lambda x, other: (np.log(x), [x]),
    lambda x, other: (x / other, [x, other]),
    lambda x, other: (x - other, [x, other]),
    lambda x, other: (np.minimum(x, np.float32(50)), [x]),
    lambda x, other: (x * np.float32(0), [x]),
]


@pytest.mark.parametrize("seed", range(24))
def test_the_line_is_that_of_the_first_bad_value_that_survives(seed):
    random = np.random.default_rng(seed)
    x, other = random.choice(np.float32([1, 2, 0, 200, -np.inf]), (2, COUNT), p=[0.5, 0.44, 0.02, 0.02, 0.02])
    steps, count = random.integers(0, 10, 6, np.int32), int(random.choice([8, 16, COUNT]))
    values, began = x, np.full(COUNT, 99)
    for index, step in enumerate(steps):
        if step < len(STEPS):
            with np.errstate(all="ignore"):
                values, operands = STEPS[step](values, other)
            is_new = np.isnan(values) & ~np.isnan(operands).any(0) | np.isinf(values) & np.isfinite(operands).all(0)
            began = np.where(np.isfinite(values), 99, np.minimum(began, np.where(is_new, index, 99)))
    first = began[:count].min()
    found = [
        (word_at(each), re.search(r"at element (\d+)", each.message)[1])
        for each in numeric(chain[1], x, other, np.zeros_like(x), steps, count)
    ]
    assert found == ([] if first == 99 else [(str(steps[first]), str(began[:count].argmin()))])


def test_an_offset_that_wraps_is_named_and_one_that_is_masked_is_not():
    @asc.jit
    def strided(y, row: int, pitch: int):
        bound(y).set_value((row * pitch) & 7, 1.0)
        bound(y)[row * pitch :].set_value(1, 2.0)  # @wraps

    y = np.zeros(8, np.float32)
    assert not numeric(strided[1], y, 2, 3)
    (finding,) = numeric(strided[1], y, 1 << 16, 1 << 16)
    assert (word_at(finding), finding.message) == (
        "wraps",
        "65536 * 65536 wraps to 0 in int32, and goes into an address",
    )


@asc.jit
def accumulated(x, y, is_ordered: int, adds: asc.ConstExpr):
    tile = fetched(x)
    (asc.set_atomic_add if adds else asc.set_atomic_max)(x.dtype)
    for row in range(2):
        asc.data_copy(bound(y), tile[row * 8 :], 8)  # @atomic
        if is_ordered:
            asc.pipe_barrier(asc.PipeID.PIPE_MTE3)
    asc.set_atomic_none()


@pytest.mark.parametrize(
    ("dtype", "blocks", "is_ordered", "adds", "who"),
    [
        (np.float32, 1, False, True, "this core"),
        (np.float32, 1, True, True, None),
        (np.float32, 2, True, True, "aiv0 and aiv1"),
        (np.float32, 2, False, False, None),
        (np.int32, 2, False, True, None),
    ],
)
def test_only_float_adds_need_an_order(dtype, blocks, is_ordered, adds, who):
    findings = numeric(accumulated[blocks], np.ones(2 * COUNT, dtype), np.zeros(8, dtype), is_ordered, adds)
    assert [(word_at(each), who in each.message) for each in findings] == ([("atomic", True)] if who else [])


def test_a_check_without_numerics_says_nothing_of_them():
    x = np.full(COUNT, 200, np.float32)
    with jumar.check() as report:
        softmax[1](x, np.zeros_like(x), np.zeros_like(x), False)
    assert not report.findings


def test_a_library_call_and_the_cube_are_followed_too():
    @asc.jit
    def product(a, b, y):
        left = asc.LocalTensor(asc.float16, asc.TPosition.A2, 0, 256)
        right = asc.LocalTensor(asc.float16, asc.TPosition.B2, 0, 256)
        result = asc.LocalTensor(asc.float32, asc.TPosition.CO1, 0, 256)
        for number, (operand, address) in enumerate(((left, a), (right, b))):
            staged = asc.LocalTensor(asc.float16, asc.TPosition.A1, number * 512, 256)
            asc.data_copy(staged, bound(address), 256)
            settle()
            asc.load_data(operand, staged, asc.LoadData2DParams(0, 1, 1, 0, 0, False, 0))
        settle()
        asc.mmad(result, left, right, asc.MmadParams(m=16, n=16, k=16))
        settle()
        params = asc.FixpipeParamsV220(16, 16, 16, 16, quant_pre=asc.QuantModes.F322F16)
        asc.fixpipe(bound(y), result, params)  # @fixpipe

    @asc.jit
    def logarithm(x, y):
        out = tile_of(asc.float32, 1)
        asc.adv.log2(out, fetched(x), COUNT)  # @library
        stored(y, out)

    a, b, y = np.ones((3, 16, 16), np.float16)
    a[3], b[5] = 100, 100
    (finding,) = numeric(product[1], a, b, y)
    assert np.argwhere(np.isinf(y)).tolist() == [[3, 5]]
    assert word_at(finding) == "fixpipe" and "up to 160000, at element 53 " in finding.message
    x = np.arange(-1, COUNT - 1, dtype=np.float32)[::-1].copy()
    (finding,) = numeric(logarithm[1], x, np.zeros_like(x))
    assert word_at(finding) == "library" and f"= 0, at element {COUNT - 2} " in finding.message
