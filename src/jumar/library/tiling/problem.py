"""A matmul to be tiled, as the setters of the tiling classes describe it."""

from __future__ import annotations

from dataclasses import dataclass, field

from jumar.chips import BLOCK_BYTES
from jumar.library.matmul.contract import SCALE_PAIR_SPAN
from jumar.library.tiling.enums import CubeFormat, DataType, MatrixTraverse, TPosition

FRACTAL_SIDE = 16
ACCUMULATOR_BYTES = 4

ELEMENT_BITS = {
    DataType.DT_FLOAT: 32,
    DataType.DT_INT32: 32,
    DataType.DT_FLOAT16: 16,
    DataType.DT_BF16: 16,
    DataType.DT_BFLOAT16: 16,
    DataType.DT_INT8: 8,
    DataType.DT_UINT8: 8,
    DataType.DT_HIFLOAT8: 8,
    DataType.DT_FLOAT8_E4M3FN: 8,
    DataType.DT_FLOAT8_E5M2: 8,
    DataType.DT_INT4: 4,
    DataType.DT_FLOAT4_E2M1: 4,
    DataType.DT_FLOAT4_E1M2: 4,
}


class NoTiling(Exception):
    """The request cannot be met; the message says why."""


def ceil_div(count: int, step: int) -> int:
    return -(-count // step)


def round_up(count: int, step: int) -> int:
    return ceil_div(count, step) * step


@dataclass(frozen=True)
class Matrix:
    position: TPosition = TPosition.GM
    format: CubeFormat = CubeFormat.ND
    dtype: DataType = DataType.DT_FLOAT
    transposed: bool = False

    @property
    def c0(self) -> int:
        """The elements in a fractal's row."""
        return 8 * BLOCK_BYTES // ELEMENT_BITS[self.dtype]

    @property
    def in_ub(self) -> bool:
        return self.position in (TPosition.VECIN, TPosition.VECOUT, TPosition.VECCALC)

    @property
    def in_l1(self) -> bool:
        return self.position is TPosition.TSCM

    def bytes(self, elements: int) -> int:
        return ceil_div(elements * ELEMENT_BITS[self.dtype], 8)


@dataclass
class Choice:
    """What the user demands of one size. None leaves it open."""

    fixed: int | None = None
    least: int | None = None
    most: int | None = None
    multiple_of: int | None = None

    def allows(self, size: int) -> bool:
        return (self.least or 0) <= size <= (self.most or size)


@dataclass
class Axis:
    """M, N or K: the extent to compute, a core's share of it, and the share of one instruction."""

    name: str
    extent: int = 0
    single: Choice = field(default_factory=Choice)
    base: Choice = field(default_factory=Choice)


@dataclass
class Problem:
    memory: dict[str, int]
    """The bytes that the matmul may use of each local memory."""
    a: Matrix = Matrix()
    b: Matrix = Matrix()
    c: Matrix = Matrix()
    bias: Matrix = Matrix()
    m: Axis = field(default_factory=lambda: Axis("m"))
    n: Axis = field(default_factory=lambda: Axis("n"))
    k: Axis = field(default_factory=lambda: Axis("k"))
    cores: int = 1
    split_k: bool = False
    has_bias: bool = False
    has_scale_vector: bool = False
    sparse: bool = False
    has_block_scales: bool = False
    outer_product: bool = False
    holds_a: bool = False
    """With `N_BUFFER_33`, a core's share of A is at most 3 by 3 base blocks, which all stay in L1."""
    traverse: MatrixTraverse = MatrixTraverse.NOSET

    @property
    def axes(self) -> tuple[Axis, Axis, Axis]:
        return self.m, self.n, self.k

    @property
    def m_unit(self) -> int:
        """What base_m must be a multiple of. Narrow types are transposed a square of fractals at a time."""
        return max(FRACTAL_SIDE, self.a.c0) if self.a.transposed else FRACTAL_SIDE

    @property
    def n_unit(self) -> int:
        unit = FRACTAL_SIDE if self.b.transposed else max(FRACTAL_SIDE, self.b.c0)
        return max(unit, self.c.c0) if self.c.format is not CubeFormat.ND or self.c.in_ub else unit

    @property
    def k_unit(self) -> int:
        if self.has_block_scales:
            return SCALE_PAIR_SPAN
        return max(FRACTAL_SIDE, self.a.c0) * (2 if self.sparse else 1)
