"""Which matrices of A, B, C and the bias make up each product of a batch."""

from __future__ import annotations

from dataclasses import dataclass

from jumar import ir
from jumar.ir import Ref, Value
from jumar.isa.cube.fractals import c0
from jumar.isa.machine import Number
from jumar.library.matmul.config import MatmulType, Spec
from jumar.library.matmul.enums import CubeFormat, LayoutMode
from jumar.library.matmul.geometry import Operand, is_interleaved, result_width


@dataclass(frozen=True, eq=False)
class Member:
    """One product: the elements to each of its matrices, and the numbers of its A and B within the batch."""

    a: Number = 0
    b: Number = 0
    c: Number = 0
    bias: Number = 0
    a_number: Number = 0
    b_number: Number = 0
    is_summed: Value | bool = False
    """C has no G axis, so the products along it are added up."""


def batch_size(job: Ref) -> Value:
    return ir.maximum(job.a.batches, job.b.batches)


def _summed_over(spec: Spec, job: Ref) -> Value:
    if spec.a.layout is LayoutMode.NORMAL:
        return ir.const(1, ir.i64)
    return ir.select(job.c_layout.g == 1, ir.maximum(ir.maximum(job.a.layout.g, job.b.layout.g), 1), 1)


def results_per_batch(spec: Spec, job: Ref) -> Value:
    return ir.maximum(batch_size(job) // _summed_over(spec, job), 1)


def result_stride(spec: Spec, job: Ref) -> Value:
    """The elements from one C of a batch to the next."""
    width = result_width(spec, job.b.single)
    return width if is_interleaved(spec.c) else width * job.a.single


def _start(type_: MatmulType, layout: Ref, width: Value, number: Value) -> Value:
    """The elements to a matrix of the whole tensor, where a batch of `iterate_n_batch` starts."""
    if type_.layout is LayoutMode.SBNGD:
        return width * number
    if type_.layout is LayoutMode.BSNGD:
        heads = ir.maximum(layout.n * layout.g, 1)
        return (number // heads * heads * layout.s + number % heads) * width
    return width * layout.s * number


def result_start(spec: Spec, job: Ref, loop: Value) -> Value:
    width = result_width(spec, job.c_layout.d) if spec.c.format is CubeFormat.ND_ALIGN else job.c_layout.d
    return _start(spec.c, job.c_layout, width, loop * results_per_batch(spec, job))


def _number(job: Ref, operand: Operand, other: Operand, index: Value) -> Value:
    """An operand with fewer matrices is broadcast: along G if it lacks that axis, else along N, else along B."""
    if operand.type.layout is LayoutMode.NORMAL:
        return index // (batch_size(job) // operand.state.batches)
    own, wide = operand.state.layout, other.state.layout
    g, n = ir.maximum(wide.g, 1), ir.maximum(wide.n, 1)
    number = ir.select((own.b == 1) & (wide.b != 1), index % (g * n), index)
    # The vendor's formula, which steps by one matrix along B however many there are along G.
    number = ir.select((own.n == 1) & (wide.n != 1), index % g + index // (g * n), number)
    return ir.select((own.g == 1) & (wide.g != 1), index // g, number)


def _offset(operand: Operand, loop: Value, number: Value) -> Value:
    state = operand.state
    rows, columns = operand.as_stored(operand.single, operand.k)
    if operand.is_nz:
        size = operand.pitch * ir.round_up(columns, c0(operand.type.dtype))
    else:
        size = columns if is_interleaved(operand.type) else rows * columns
    stride = ir.select(state.batch_stride != 0, state.batch_stride, size)
    return _start(operand.type, state.layout, state.layout.d, loop * state.batches) + number * stride


def member_of(spec: Spec, job: Ref, a: Operand, b: Operand, loop: Value, index: Value) -> Member:
    if not spec.is_batched:
        return Member()
    a_number, b_number = _number(job, a, b, index), _number(job, b, a, index)
    summed = _summed_over(spec, job)
    result = index // summed
    bias = (loop * results_per_batch(spec, job) + result) * b.single if spec.config.is_bias_batch else 0
    return Member(
        a=_offset(a, loop, a_number),
        b=_offset(b, loop, b_number),
        c=result_start(spec, job, loop) + result * result_stride(spec, job),
        bias=bias,
        a_number=a_number,
        b_number=b_number,
        is_summed=summed > 1,
    )
