"""Results: the library's own cases, values worked out by hand, and any number of rows."""

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import jumar
from jumar import ops
from jumar.ops import reference
from jumar.ops.suite.catalog import CATALOG
from jumar.ops.suite.inputs import FP32, Call, Made, listed, moved, normal
from jumar.ops.suite.testing import assert_matches, compare

CASES = [(name, label) for name, entry in CATALOG.items() for label in entry.cases]
quickly = settings(max_examples=25, deadline=None, derandomize=True, database=None)


def padded(values, width):
    return torch.tensor([values + [0.0] * (width - len(values))], device="npu")


def test_every_operator_has_a_reference_cases_and_workloads():
    assert set(CATALOG) == set(ops.__all__) - {"config"}
    assert all(entry.cases and entry.workloads and hasattr(reference, name) for name, entry in CATALOG.items())


@pytest.mark.parametrize(("name", "label"), CASES)
def test_matches_the_reference_and_the_sanitizer_finds_nothing(name, label):
    compare(name, CATALOG[name].cases[label])
    with jumar.check() as report:
        compare(name, CATALOG[name].cases[label])
    assert not report.findings, str(report)


def test_a_wrong_result_fails_the_comparison(monkeypatch):
    cast = ops.per_token_cast
    monkeypatch.setattr(ops, "per_token_cast", lambda x, *rest, **options: cast(x * 0.97, *rest, **options))
    with pytest.raises(AssertionError):
        compare("per_token_cast", CATALOG["per_token_cast"].cases["e4m3-32-rounded"])


def calls_with(rows):
    """The specialisations are those of the library's cases, so nothing new is compiled."""
    x, vector = normal(rows, 333, dtype=FP32), normal(333, dtype=FP32)
    yield "engram_fused_weight", Call(normal(rows, 61), normal(rows, 61))
    yield "swiglu_forward", Call(normal(rows, 8200), "bf16")
    yield "swiglu_backward", Call(normal(rows, 4100), normal(rows, 8200), topk_weights=normal(rows))
    yield "swiglu_forward_and_per_token_cast", Call(normal(rows, 8200), "e2m1", 128)
    yield "per_token_cast", Call(normal(rows, 77, dtype=FP32), "e4m3", 32, round_sf=True)
    yield "rms_norm", Call(normal(rows, 4096), normal(4096))
    yield "layer_norm", Call(x, vector, vector)
    yield "layer_norm_backward", Call(x, x, vector, vector)
    yield "topk_gate", Call(normal(rows, 256), 8)
    yield "cross_entropy", Call(normal(rows, 10, dtype=FP32), listed(*(row % 10 for row in range(rows))))
    if rows != 1:
        yield "rope", Call(normal(rows, 134, dtype=FP32), normal(rows, 67), normal(rows, 67), interleaved=True)


@pytest.mark.parametrize("rows", [0, 1, 2, 63, 64, 65, 129])
def test_any_number_of_rows(rows):
    for name, call in calls_with(rows):
        compare(name, call)


def test_no_rows_cast_back():
    pair = ops.per_token_cast(torch.empty(0, 200, device="npu"), "e2m1", 32)
    assert (pair[0].shape, pair[1].shape, ops.cast_back(pair).shape) == ((0, 100), (0, 7), (0, 200))


@quickly
@given(st.lists(st.integers(0, 90), min_size=1, max_size=8), st.sampled_from([1, 2, 3, 16, 128]), st.integers(0, 300))
def test_rows_between_experts_are_neither_read_nor_counted(counts, alignment, spare):
    ends, live = [], []
    for count in counts:
        start = -(-(ends or [0])[-1] // alignment) * alignment
        ends.append(start + count)
        live += range(start, start + count)
    rows = ends[-1] + spare
    x, weights = torch.full((rows, 150), torch.nan), torch.full((rows,), torch.nan)
    x[live], weights[live] = torch.randn(len(live), 150), 1.0
    counters = torch.zeros(4, dtype=torch.int64, device="npu")
    result = ops.swiglu_forward(
        x.npu(),
        "fp32",
        topk_weights=weights.npu(),
        psum_num_tokens_per_expert=torch.tensor(ends, dtype=torch.int32).npu(),
        token_alignment=alignment,
        clamp_value=1.0,
        clamped_count=counters,
    )
    gate, up = x[live].chunk(2, dim=1)
    expected = torch.zeros(rows, 75)
    expected[live] = torch.nn.functional.silu(gate.clamp(max=1)) * up.clamp(-1, 1)
    assert_matches(result.cpu(), expected)
    assert counters.tolist() == [(gate > 1).sum(), (up > 1).sum(), (up < -1).sum(), gate.numel()]


def test_e2m1_rounds_once_and_to_even():
    # The peak of 6 makes the scale 1. The last two would be ties if they went through bfloat16's rounding.
    x = padded([6.0, -0.25, 0.75, 1.25, 1.75, 2.5, 3.5, -5.0, 2.5001, 0.7499], 330)
    values, scales = ops.per_token_cast(x, "e2m1", 32, use_packed_ue8m0=True)
    assert values.view(torch.uint8)[0, :5].tolist() == [0x87, 0x22, 0x44, 0xE6, 0x15]
    # An all-zero group has 1e-4 / 6, which rounds up to 2^-15.
    assert scales.tolist() == [[127] + [112] * 10]
    assert ops.cast_back((values, scales))[0, :10].tolist() == [6, 0, 1, 1, 2, 2, 4, -4, 3, 0.5]


def test_a_rounded_scale_is_the_least_power_of_two_that_fits():
    above = torch.tensor(448.0).nextafter(torch.tensor(1e9)).item()
    x = padded([448.0] + [0.0] * 31 + [-above] + [0.0] * 31 + [3.4e38], 77)
    assert ops.per_token_cast(x, "e4m3", 32, round_sf=True)[1].tolist() == [[1.0, 2.0, 2.0**120]]


@quickly
@given(st.integers(-30, 120), st.integers(0, 2**16))
def test_cast_back_is_within_half_a_step(exponent, seed):
    x = (torch.randn(3, 4200, generator=torch.Generator().manual_seed(seed)) * 2.0**exponent).bfloat16()
    pair = ops.per_token_cast(x.npu(), "e4m3", 128)
    assert_matches(moved(pair, "cpu"), reference.per_token_cast(x, "e4m3", 128), is_exact=True)
    error = (ops.cast_back(pair, "bf16").cpu().float() - x.float()).abs()
    assert (error <= x.float().abs() * (2**-4 + 2**-7) + pair[1].max().item() * 2**-9).all()


@quickly
@given(st.lists(st.sampled_from([0.0, -0.0, 1.0, -1.0, torch.inf, -torch.inf, torch.nan]), min_size=70, max_size=70))
def test_topk_puts_nan_first_and_ties_in_order(scores):
    values, indices = ops.topk_gate(torch.tensor([scores], device="npu"), 70)
    order = sorted(range(70), key=lambda i: (0, 0) if scores[i] != scores[i] else (1, -scores[i]))
    assert indices.tolist() == [order]
    torch.testing.assert_close(values.cpu(), torch.tensor([scores]).topk(70).values, equal_nan=True)


def test_cross_entropy_with_masked_logits():
    logits = torch.full((4, 50257), -torch.inf).bfloat16()
    logits[1:, -2:], logits[3, 0] = 3e38, 0
    target = torch.tensor([0, 50256, 5, -100])
    loss = ops.cross_entropy(logits.npu(), target.npu()).cpu()
    torch.testing.assert_close(loss, torch.tensor([torch.nan, 0.69314718, torch.inf, 0.0]), equal_nan=True)


@pytest.mark.parametrize("leading", [(1, 1, 9), (1, 3, 9), (2, 3, 9)])
def test_rope_tables_broadcast(leading):
    table = normal(*leading, 67)
    compare("rope", Call(normal(2, 3, 9, 134, dtype=FP32), table, table, interleaved=True))


def test_a_slice_may_start_anywhere():
    x = torch.randn(1 + 5 * 77, device="npu")[1:].view(5, 77)
    expected = reference.per_token_cast(x.cpu(), "e4m3", 32, round_sf=True)
    assert_matches(moved(ops.per_token_cast(x, "e4m3", 32, round_sf=True), "cpu"), expected, is_exact=True)


def test_layer_norm_keeps_its_precision_far_from_zero():
    far, ones = Made(lambda generator: 100 + torch.randn(4, 333, generator=generator)), torch.ones(333)
    (x,), _ = Call(far).arguments()
    expected = torch.nn.functional.layer_norm(x.double(), [333], eps=1e-6).float()
    torch.testing.assert_close(ops.layer_norm(x.npu(), ones.npu(), (ones * 0).npu()).cpu(), expected, atol=1e-4, rtol=0)
