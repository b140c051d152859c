"""Chooses a tiling in three steps: each core's share, the block of one instruction, and what L1 holds."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from math import lcm, prod
from typing import NamedTuple

from jumar.chips import MESSAGE_BYTES
from jumar.library.matmul.contract import SCALE_BYTES
from jumar.library.tiling.enums import MatrixTraverse
from jumar.library.tiling.problem import (
    ACCUMULATOR_BYTES,
    FRACTAL_SIDE,
    Axis,
    Matrix,
    NoTiling,
    Problem,
    ceil_div,
    round_up,
)

# Many kernels handle no tails, so a cut without any wins unless it is this much slower.
EVEN_CUT_ALLOWANCE = 1.5
# A kernel that takes C block by block in UB has to treat every partial block itself.
EVEN_UB_BLOCK_ALLOWANCE = 4.0

MULTIPLY_ADDS_PER_CYCLE = 4096
GM_BYTES_PER_CYCLE = 64
GM_REQUEST_BYTES = 512
LARGEST_BASE = 512
LARGEST_BASE_K = 1024
LONGEST_LOAD = 16384
"""The most rows that one copy into L1 takes."""
INSTRUCTION_OVERHEAD_ROWS = 32
HELD_BLOCKS = 3


class Shape(NamedTuple):
    m: int
    n: int
    k: int


class Cache(NamedTuple):
    """One operand's part of L1: `buffers` times `step` by `step_k` base blocks."""

    step: int
    step_k: int
    buffers: int

    @property
    def depth(self) -> int:
        return self.step * self.step_k * self.buffers


@dataclass(frozen=True)
class Plan:
    cores: int
    single: Shape
    base: Shape
    a_cache: Cache
    b_cache: Cache
    l0_buffers: int
    l0c_buffers: int
    n_first: bool
    l1_bytes: int


def plan(problem: Problem) -> Plan:
    single = _single_shape(problem)
    base = _base_shape(problem, single)
    a_block, b_block = _block_bytes(problem, base)
    a_cache, b_cache, l1_bytes = _caches(problem, single, base)
    if problem.traverse is MatrixTraverse.NOSET:
        # The operand that stays put between two blocks of C is the one that is not loaded again.
        n_first = a_cache.step_k * base.k >= single.k > b_cache.step_k * base.k
    else:
        n_first = problem.traverse is MatrixTraverse.FIRSTN
    return Plan(
        cores=min(problem.cores, _pieces(problem, single)),
        single=single,
        base=base,
        a_cache=a_cache,
        b_cache=b_cache,
        l0_buffers=2 if 2 * a_block <= problem.memory["L0A"] and 2 * b_block <= problem.memory["L0B"] else 1,
        l0c_buffers=2 if 2 * base.m * base.n * ACCUMULATOR_BYTES <= problem.memory["L0C"] else 1,
        n_first=n_first,
        l1_bytes=l1_bytes,
    )


def _pieces(problem: Problem, single: Shape) -> int:
    return prod(ceil_div(axis.extent, size) for axis, size in zip(problem.axes, single, strict=True))


def _single_sizes(axis: Axis, unit: int, cores: int) -> list[int]:
    choice = axis.single
    if choice.fixed:
        return [min(choice.fixed, axis.extent)]
    unit = lcm(axis.base.fixed or unit, choice.multiple_of or 1)
    sizes = {round_up(ceil_div(axis.extent, parts), unit) for parts in range(1, cores + 1)}
    sizes |= {size for size in (round_up(choice.least or 0, unit), (choice.most or 0) // unit * unit) if size}
    allowed = sorted(size for size in {min(size, axis.extent) for size in sizes} if choice.allows(size))
    if not allowed:
        raise NoTiling(f"no single_core_{axis.name} for an extent of {axis.extent} is in the range and aligned as set")
    return allowed


def _single_shape(problem: Problem) -> Shape:
    cores = problem.cores
    sizes = (
        _single_sizes(problem.m, problem.m_unit, cores),
        _single_sizes(problem.n, problem.n_unit, cores),
        _single_sizes(problem.k, problem.k_unit, cores if problem.split_k else 1),
    )
    shapes = [Shape(*shape) for shape in product(*sizes)]
    if problem.holds_a:
        shapes = [shape for shape in shapes if _pieces(problem, shape) <= cores and _can_hold_a(problem, shape)]
        if not shapes:
            raise NoTiling("N_BUFFER_33 needs a core's share of A in 3 by 3 base blocks, and no such block fits")
    whole = Shape(*(axis.extent for axis in problem.axes))
    # The vendor gives a small product to one core, and a kernel that keeps an operand in L1 may count on that.
    is_resident = problem.a.in_l1 or problem.b.in_l1
    if is_resident and not problem.split_k and whole in shapes and not any(_overflows(problem, whole, whole)):
        return whole
    fitting = [shape for shape in shapes if _pieces(problem, shape) <= cores]
    if not fitting:
        if not any(axis.single.fixed for axis in problem.axes):
            raise NoTiling(f"the range set for a core's share needs more than the {cores} cores given to set_dim")
        # With a fixed share, the kernel loops over the pieces itself.
        return min(shapes, key=lambda shape: _pieces(problem, shape))

    def cost(shape: Shape) -> tuple[float, int]:
        m, n = round_up(shape.m, FRACTAL_SIDE), round_up(shape.n, FRACTAL_SIDE)
        traffic = problem.a.bytes((m + n) * shape.k) + problem.c.bytes(m * n)
        cycles = m * n * shape.k / MULTIPLY_ADDS_PER_CYCLE + traffic / GM_BYTES_PER_CYCLE
        pieces = _pieces(problem, shape)
        if any(axis.extent % size for axis, size in zip(problem.axes, shape, strict=True)):
            cycles *= EVEN_CUT_ALLOWANCE
        # A mixed kernel is launched on pairs of vector cores.
        if pieces % 2 and cores % 2 == 0:
            cycles *= EVEN_CUT_ALLOWANCE
        return cycles, pieces

    return _as_the_vendor_cuts(problem, min(fitting, key=cost), fitting)


def _as_the_vendor_cuts(problem: Problem, best: Shape, shapes: list[Shape]) -> Shape:
    """Among even cuts into equally many fixed base blocks, the vendor takes the one whose cores share most input.

    Kernels with a fixed base block often assume that choice when they work out their offsets.
    """
    axes = problem.m, problem.n

    def is_even(shape: Shape) -> bool:
        pairs = zip(axes, shape[:2], strict=True)
        return all(axis.base.fixed and size % axis.base.fixed == axis.extent % size == 0 for axis, size in pairs)

    def rows_loaded(shape: Shape) -> int:
        return sum(axis.extent // size * (axis.base.fixed or 0) for axis, size in zip(axes, shape[:2], strict=True))

    alike = [shape for shape in shapes if is_even(shape) and (shape.m * shape.n, shape.k) == (best.m * best.n, best.k)]
    return min([best, *alike], key=rows_loaded) if is_even(best) else best


def _base_sizes(axis: Axis, single: int, unit: int, largest: int) -> list[int]:
    choice = axis.base
    if choice.fixed:
        whole = round_up(single, max(unit, FRACTAL_SIDE))
        # The vendor's search does not hold to a fixed base_k, so one that is too deep is no failure.
        if choice.fixed > whole and axis.name != "k":
            raise NoTiling(f"the fixed base_{axis.name} {choice.fixed} exceeds a core's share, which is {single}")
        return [min(choice.fixed, whole)]
    sizes = range(unit, min(round_up(single, unit), max(largest, choice.least or 0)) + 1, unit)
    # Bounds that no size meets give the nearest size.
    return [size for size in sizes if choice.allows(size)] or [sizes[-1] if sizes[-1] < (choice.least or 0) else unit]


def _base_choices(problem: Problem, single: Shape) -> tuple[list[int], list[int], list[int]]:
    ms = _base_sizes(problem.m, single.m, problem.m_unit, LARGEST_BASE)
    ns = _base_sizes(problem.n, single.n, problem.n_unit, LARGEST_BASE)
    ks = _base_sizes(problem.k, single.k, problem.k_unit, LARGEST_BASE_K)
    if problem.holds_a:
        return [m for m in ms if HELD_BLOCKS * m >= single.m], ns, [k for k in ks if HELD_BLOCKS * k >= single.k]
    return ms, ns, ks


def _can_hold_a(problem: Problem, single: Shape) -> bool:
    ms, ns, ks = _base_choices(problem, single)
    return bool(ms and ks) and not any(_overflows(problem, single, Shape(ms[0], ns[0], ks[0])))


def _block_bytes(problem: Problem, base: Shape) -> tuple[int, int]:
    k = round_up(base.k, FRACTAL_SIDE)
    return (
        problem.a.bytes(round_up(base.m, problem.m_unit) * k),
        problem.b.bytes(round_up(base.n, problem.n_unit) * k),
    )


def _row_bytes(problem: Problem, base_n: int) -> int:
    """What the bias and the scales of one block of C take in L1."""
    return problem.has_bias * problem.bias.bytes(base_n) + problem.has_scale_vector * SCALE_BYTES * base_n


def _resident_bytes(problem: Problem, single: Shape) -> int:
    """What operands that the kernel itself keeps in L1 take."""

    def whole(matrix: Matrix, rows: int) -> int:
        return matrix.in_l1 * matrix.bytes(round_up(rows, FRACTAL_SIDE) * round_up(single.k, problem.k_unit))

    return whole(problem.a, single.m) + whole(problem.b, single.n)


def _overflows(problem: Problem, single: Shape, base: Shape) -> Iterator[str]:
    """The memories that cannot hold even one such block."""
    a_block, b_block = _block_bytes(problem, base)
    staged = (not problem.a.in_l1) * a_block + (not problem.b.in_l1) * b_block
    if problem.holds_a:
        staged = ceil_div(single.k, base.k) * (ceil_div(single.m, base.m) * a_block + 2 * b_block)
    needs = {
        "L0A": a_block,
        "L0B": b_block,
        "L0C": base.m * base.n * ACCUMULATOR_BYTES * (2 if problem.outer_product else 1),
        "L1": staged + _row_bytes(problem, base.n) + _resident_bytes(problem, single) + MESSAGE_BYTES,
        "BT": problem.has_bias * base.n * ACCUMULATOR_BYTES,
        "FB": problem.has_scale_vector * base.n * SCALE_BYTES,
        "UB": problem.c.in_ub * problem.c.bytes(base.m * base.n),
    }
    for memory, need in needs.items():
        if need > problem.memory[memory]:
            yield f"{need} bytes of {memory}, which has {problem.memory[memory]}"


def _base_shape(problem: Problem, single: Shape) -> Shape:
    ms, ns, ks = _base_choices(problem, single)

    def fits(base: Shape) -> bool:
        return not any(_overflows(problem, single, base))

    def cost(base: Shape) -> tuple[float, int]:
        blocks = ceil_div(single.m, base.m) * ceil_div(single.n, base.n)
        rows = float(blocks * (base.m + base.n + INSTRUCTION_OVERHEAD_ROWS))
        allowance = EVEN_UB_BLOCK_ALLOWANCE if problem.c.in_ub else EVEN_CUT_ALLOWANCE
        for whole, part in ((single.m, base.m), (single.n, base.n)):
            rows *= allowance if whole % part and whole > part else 1
        # The kernel should be able to double-buffer its blocks of C.
        if problem.c.in_ub and 2 * problem.c.bytes(base.m * base.n) >= problem.memory["UB"]:
            rows *= EVEN_UB_BLOCK_ALLOWANCE**2
        return rows, base.m

    blocks = [base for m, n in product(ms, ns) if fits(base := Shape(m, n, ks[0]))]
    if not blocks:
        smallest = Shape(ms[0], ns[0], ks[0])
        needs = "; ".join(_overflows(problem, single, smallest))
        raise NoTiling(f"a base block of {smallest.m} x {smallest.n} x {smallest.k} needs {needs}")
    m, n, _ = min(blocks, key=cost)
    double_buffered = [k for k in ks if fits(Shape(m, n, 2 * k))]
    deepest = max(double_buffered, default=ks[0])
    steps = ceil_div(single.k, deepest)
    return Shape(m, n, min(k for k in ks if ceil_div(single.k, k) <= steps))


def _caches(problem: Problem, single: Shape, base: Shape) -> tuple[Cache, Cache, int]:
    """Deep along K first; what is left then holds more rows of A or columns of B."""
    blocks = Shape(*(ceil_div(whole, part) for whole, part in zip(single, base, strict=True)))
    a_block, b_block = _block_bytes(problem, base)
    fixed = _row_bytes(problem, base.n) + _resident_bytes(problem, single)

    def used(a: Cache, b: Cache) -> int:
        return fixed + (not problem.a.in_l1) * a.depth * a_block + (not problem.b.in_l1) * b.depth * b_block

    def whole_k(count: int) -> Iterator[Cache]:
        if blocks.k * base.k <= LONGEST_LOAD:
            yield Cache(count, blocks.k, 1)
            if count > 1:
                yield Cache(1, blocks.k, 2)

    def candidates() -> Iterator[tuple[Cache, Cache]]:
        if problem.holds_a:
            yield Cache(blocks.m, blocks.k, 1), Cache(1, blocks.k, 2)
        yield from product(whole_k(blocks.m), whole_k(blocks.n))
        steps = range(min(blocks.k, LONGEST_LOAD // base.k), 0, -1)
        for step_k in sorted(steps, key=lambda step: problem.a.bytes(step * base.k) % GM_REQUEST_BYTES != 0):
            yield Cache(1, step_k, 2), Cache(1, step_k, 2)
        yield Cache(1, 1, 1), Cache(1, 1, 1)

    a, b = next(pair for pair in candidates() if used(*pair) + MESSAGE_BYTES <= problem.memory["L1"])
    return a, b, used(a, b)
