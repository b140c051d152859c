"""The cube's multiply-accumulate.

Every result is one chain of fused multiply-adds in the order of K, so neither the host nor the way a kernel splits
K changes a bit of it. Integers take the same path: a chunk of K is short enough for float32 to sum them exactly.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from jumar import ir
from jumar.chips import BLOCK_BYTES, Pipe
from jumar.ir import Memory, Value, Var
from jumar.isa import numerics
from jumar.isa.cube.fractals import FRACTAL, ROWS, Tiled, c0, index, scratch, widen_fields
from jumar.isa.cube.loads import scales_of
from jumar.isa.cube.packing import HF32_OFF, SCALE_SPAN, Unpacker, hf32_mode, plane_offset
from jumar.isa.cube.registers import HF32
from jumar.isa.cube.unit_flags import Region, in_turn
from jumar.isa.footprint import Access, Place, Use
from jumar.isa.machine import Host, Machine, Number
from jumar.isa.records import Instruction

MAX_SIDE = 4095
"""Of M, K and N."""
_DEPTH_CHUNK = 128
_ROW_CHUNK = 256
_VECTOR = ROWS * 4
_UNROLL = 8
"""It divides 16, so that the steps of one turn lie in one plane of A."""
_ROWS_AT_ONCE = 4
"""Every host writes a multiple of this many rows. Those past M are products of zeros."""
_TALL, _SHORT = 6, 5
"""With AVX2, a tile of four rows has too few sums to hide an FMA's latency."""
# A few vectors more than its rows need, so that the planes fall into different sets of the host's cache.
_A_PLANE = (_ROW_CHUNK + 8) * _VECTOR
_B_START = _DEPTH_CHUNK // ROWS * _A_PLANE


def _register_tile(host: Host) -> tuple[int, int]:
    """The rows and the fractals across of the results that stay in half of the host's registers."""
    vectors = max(host.vector_registers * host.vector_bytes // (2 * _VECTOR), 2)
    return (4, 4) if vectors >= 16 else (min(vectors, 4), 1)


def _row_runs(host: Host, rows: Value) -> list[tuple[Number, Value, int]]:
    """Where each run of tiles starts and stops, and their height. Only a short tile can overhang its run."""
    end = ir.round_up(rows, _ROWS_AT_ONCE)
    if host.vector_bytes != 32:
        return [(0, end, _register_tile(host)[0])]
    short_tiles = end * _SHORT % _TALL
    split = ir.maximum(end - short_tiles * _SHORT, 0)
    return [(0, split, _TALL), (split, end, _SHORT)]


@dataclass(frozen=True, eq=False)
class Mmad(Instruction):
    """`dst` = `a` x `b` + what it starts from: itself, or else a row of biases, or else zero."""

    dst: Place
    a: Tiled
    b: Tiled
    rows: Number
    cols: Number
    depth: Number
    accumulate: Value
    bias: Place | None
    use_bias: Value
    hf32: Value | None
    scaled: bool
    sparse: bool
    pipe = Pipe.M
    is_costly = True

    def __post_init__(self) -> None:
        widen_fields(self, "rows", "cols", "depth")

    @property
    def _row_bytes(self) -> int:
        return ROWS * self.dst.dtype.size

    @property
    def _groups(self) -> tuple[Value, Value]:
        return ir.ceil_div(self.rows, ROWS), ir.ceil_div(self.cols, ROWS)

    def footprint(self, m: Machine) -> Iterator[Access]:
        down, across = self._groups
        for name, operand, groups, thinning in (("fm", self.a, down, 1), ("filter", self.b, across, 1 + self.sparse)):
            dims = (
                (groups, operand.row_step),
                (ir.ceil_div(self.depth, c0(operand.place.dtype) * thinning), operand.k_step),
            )
            yield Access(operand.place, Use.READ, ir.minimum(operand.k_step, FRACTAL), dims, FRACTAL, name=name)
            if self.scaled:
                scale_bytes = groups * ir.ceil_div(self.depth, 2 * SCALE_SPAN) * BLOCK_BYTES
                yield Access(scales_of(operand.place), Use.READ, scale_bytes, name=f"{name}'s scales")
        if self.bias is not None:
            wanted = self.use_bias & ~self.accumulate
            yield Access(self.bias, Use.READ, self.bias.bytes_of(self.cols), align=64, when=wanted, name="bias")
        fractal = ROWS * self._row_bytes
        for use, when in ((Use.UPDATE, self.accumulate), (Use.WRITE, ~self.accumulate)):
            yield Access(self.dst, use, down * across * fractal, align=fractal, when=when, name="dst")

    def cost(self, m: Machine) -> Value | float:
        down, across = self._groups
        dtype = self.a.place.dtype
        per_cycle: Number = c0(dtype) * (1 + self.sparse)
        if dtype is ir.f32:
            full_precision = 1 if m.chip.is_950 else 4
            per_cycle = full_precision if self.hf32 is None else ir.select(self.hf32 == HF32_OFF, full_precision, 8)
        return (down * across * ir.ceil_div(self.depth, per_cycle)).to(ir.f32)

    def meaning(self, m: Machine) -> None:
        width = _register_tile(m.host)[1]
        depth = index(self.depth)
        a = Unpacker(m, self.a, depth, self.scaled, self.hf32)
        b = Unpacker(m, self.b, depth, self.scaled, self.hf32, self.sparse)
        across = self._groups[1]
        with ir.loop(0, depth, _DEPTH_CHUNK) as first_k, ir.loop(0, self.rows, _ROW_CHUNK) as top:
            chunk = ir.minimum(depth - first_k, _DEPTH_CHUNK)
            rows = ir.minimum(self.rows - top, _ROW_CHUNK)
            a.rows(scratch(ir.f32), _A_PLANE, top, rows, first_k, chunk)
            with ir.loop(ir.ceil_div(chunk, ROWS)) as plane:
                ir.fill(Memory.SCRATCH, plane * _A_PLANE + rows * _VECTOR, 0, _TALL * _VECTOR)
            runs, resume = _row_runs(m.host, rows), self.accumulate | (first_k > 0)
            with ir.loop(0, across, width) as left:
                # Past the last column of fractals the tile repeats that one, and stores the same results twice.
                with ir.loop(width) as step:
                    panel = scratch(ir.f32, _B_START + step * _VECTOR)
                    b.columns(panel, width * _VECTOR, ir.minimum(left + step, across - 1), first_k, chunk)
                groups = [ir.minimum(left + step, across - 1) for step in range(width)]
                for start, stop, height in runs:
                    with ir.loop(start, stop, height) as row:
                        self._tile(m, top, row, height, stop, groups, chunk, resume)

    def _tile(
        self,
        m: Machine,
        top: Value,
        row: Value,
        height: int,
        stop: Value,
        groups: list[Value],
        depth: Value,
        resume: Value,
    ) -> None:
        dtype = self.dst.dtype
        pitch = ir.round_up(self.rows, ROWS)
        columns = [self.dst.at((group * pitch + top + row) * self._row_bytes) for group in groups]
        cells = list(product(range(height), range(len(groups))))
        summed = dtype if dtype.is_integer else ir.f32
        starts = {cell: ir.variable(0, summed[ROWS]) for cell in cells}

        def start() -> None:
            with ir.if_(resume):
                for (i, j), total in starts.items():
                    total.set(columns[j].load(dtype[ROWS], i * self._row_bytes).to(summed))
            if self.bias is not None:
                with ir.else_(), ir.if_(self.use_bias):
                    biases = [self.bias[group * ROWS].load(dtype[ROWS]) for group in groups]
                    for (_, j), total in starts.items():
                        total.set(biases[j].to(summed))

        if dtype.is_integer:
            sums = {cell: ir.variable(0, ir.f32[ROWS]) for cell in cells}
            self._multiply(m, sums, row, len(groups), depth)
            start()
            results = {
                cell: ir.binary("add_sat", starts[cell].get(), _whole(sums[cell].get(), dtype)) for cell in cells
            }
        else:
            start()
            self._multiply(m, starts, row, len(groups), depth)
            results = {cell: numerics.narrow(total.get(), dtype) for cell, total in starts.items()}
        for (i, j), result in results.items():
            with ir.if_(height != _SHORT or row + i < stop):
                columns[j].store(result, i * self._row_bytes)

    def _multiply(self, m: Machine, sums: dict[tuple[int, int], Var], row: Value, width: int, depth: Value) -> None:
        dtype = self.a.place.dtype
        # Where a product is exact, a host with no fused instruction gets the same bits from two plain ones.
        fused = m.host.has_fma or self.scaled or dtype in (ir.f32, ir.bf16)

        def add_products(first: Value, count: int) -> None:
            a = scratch(ir.f32, plane_offset(_A_PLANE, row, first))
            b = scratch(ir.f32, _B_START + first * (width * _VECTOR))
            for k in range(count):
                right = [b.load(ir.f32[ROWS], (k * width + j) * _VECTOR) for j in range(width)]
                for (i, j), total in sums.items():
                    if j == 0:
                        left = ir.splat(a.load(ir.f32, i * _VECTOR + k * 4), ROWS)
                    total.set(ir.fma(left, right[j], total.get()) if fused else left * right[j] + total.get())

        with ir.loop(0, depth & -_UNROLL, _UNROLL) as k:
            add_products(k, _UNROLL)
        with ir.loop(depth & -_UNROLL, depth) as k:
            add_products(k, 1)


def _whole(sums: Value, dtype: ir.DType) -> Value:
    return sums.to(ir.i32).view(dtype)


def mmad(
    m: Machine,
    dst: Place,
    a: Tiled,
    b: Tiled,
    rows: Number,
    cols: Number,
    depth: Number,
    *,
    accumulate: Value | bool = False,
    bias: Place | None = None,
    use_bias: Value | bool = True,
    unit_flag: Number = 0,
    hf32: Number | None = None,
    scaled: bool = False,
    sparse: bool = False,
) -> None:
    """Issue one multiply-accumulate. With no `hf32`, the core's register says how float32 operands are rounded."""
    rows, cols, depth = map(index, (rows, cols, depth))
    mode = None
    if a.place.dtype is ir.f32:
        register = m.register(HF32)
        mode = hf32_mode(register.enabled, register.ties_away) if hf32 is None else index(hf32)
    resume, biased = (ir.coerce(switch, ir.bool_) for switch in (accumulate, use_bias))
    with ir.if_((rows > 0) & (cols > 0) & (depth > 0)):
        with in_turn(m, Pipe.M, Region(dst, rows, cols, ir.round_up(rows, ROWS)), unit_flag):
            m.issue(Mmad(dst, a, b, rows, cols, depth, resume, bias, biased, mode, scaled, sparse))
