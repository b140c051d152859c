"""The last stage of a kernel: a tile of results leaves UB, as it is or cast with a scale for each group."""

import struct
from dataclasses import dataclass, replace
from typing import Any

import tilelang.ascend.language as T

from jumar.ops.common.formats import LARGEST, LEAST_PEAK, Format
from jumar.ops.common.registers import S, as_bits, as_floats, lanes_below, load, low_half, splat
from jumar.ops.common.tiling import LANES, Buffer, Expr, Tile, Tiling, alloc_tile, round_up, send, size_of

MANTISSA_BITS = 23
_INFINITY = 0x7F800000
THREADS = 128


def column_multiple(fmt: Format) -> int:
    return max(LANES, fmt.group)


def streamed_bytes(fmt: Format) -> float:
    """For each column of a tile."""
    return size_of(fmt.dtype) / fmt.per_element


def staged_bytes(fmt: Format, has_source: bool = False) -> float:
    """A cast keeps a scale and its inverse for each group, and the float32 results unless it reads an input."""
    return (0 if has_source else 4) + 8 / fmt.group if fmt.group else 0


@dataclass(frozen=True)
class Output:
    """A kernel stores into `results`, ends its register function with `encode`, and then calls `emit`."""

    fmt: Format
    tiling: Tiling
    results: Buffer
    codes: Buffer = None
    scales: Buffer = None
    inverses: Buffer = None

    @property
    def groups(self) -> int:
        """In a row of the tile."""
        return self.fmt.groups(self.tiling.columns)


@T.macro
def alloc_output(fmt: Format, tiling: Tiling, source: Buffer = None) -> Output:
    """`source` is a tile that already holds the results."""
    if not fmt.group:
        out_ub = alloc_tile(tiling.shape, fmt.dtype, tiling.versions)
        return Output(fmt, tiling, out_ub)
    results_ub = alloc_tile(tiling.shape, "float32") if source is None else source
    codes_ub = alloc_tile((tiling.rows, tiling.columns // fmt.per_element), fmt.dtype, tiling.versions)
    scales_ub = alloc_tile((round_up(tiling.rows * fmt.groups(tiling.columns), LANES),), "uint32")
    inverses_ub = alloc_tile(scales_ub.shape, "float32")
    return Output(fmt, tiling, results_ub, codes_ub, scales_ub, inverses_ub)


@T.macro
def encode(output: Output, tile: Tile) -> None:
    if output.fmt.group:
        S.mem_bar("VST_VLD")
        _find_peaks(output, tile)
        S.mem_bar("VST_VLD")
        _peaks_to_scales(output, tile)
        S.mem_bar("VST_VLD")
        _convert(output, tile)


@T.macro
def emit(output: Output, tile: Tile, out: Buffer, scales: Buffer) -> None:
    fmt = output.fmt
    if fmt.group:
        send(output.codes, out, in_elements(tile, fmt))
        # A row has only a few bytes of scales, which threads write better than a DMA burst does.
        with T.SimtVF(threads=THREADS):
            for index in scale_slots(tile, output.groups):
                row, group = index // output.groups, index % output.groups
                if group * fmt.group < tile.columns:
                    scales[tile.top + row, tile.left // fmt.group + group] = _stored(output.scales[index], fmt)
    else:
        send(output.results, out, tile)


def scale_slots(tile: Tile, groups: int) -> Any:
    """This thread's share of a tile's scales. `T.Parallel` would make vectors of bytes, which SIMT does not have."""
    return T.serial(T.get_thread_binding(), tile.rows * groups, THREADS)


def in_elements(tile: Tile, fmt: Format) -> Tile:
    return replace(tile, left=tile.left // fmt.per_element, columns=tile.columns // fmt.per_element)


@T.macro
def group_factors(factors: Buffer, first: Expr, part: Expr, group: int) -> Expr:
    """Each lane's factor in register `part` of a row, whose own factors start at `first`."""
    if group > LANES:
        return S.vld(factors[first + part * LANES // group], dist="BRC_B32")
    low = S.vld(factors[first + 2 * part], dist="BRC_B32")
    return S.vsel(low, S.vld(factors[first + 2 * part + 1], dist="BRC_B32"), low_half())


def _stored(bits: Expr, fmt: Format) -> Expr:
    return T.cast(bits >> MANTISSA_BITS, "uint8") if fmt.packs_scales else T.reinterpret(bits, "float32")


def _bits(value: float) -> int:
    return int(struct.unpack("I", struct.pack("f", value))[0])


@T.macro
def _magnitudes(output: Output, tile: Tile, row: Expr, at: Expr) -> Expr:
    """As integers they sort as the floats do, with NaN above infinity."""
    lanes = lanes_below(tile.columns - at, output.tiling.width % column_multiple(output.fmt) != 0)
    return as_bits(S.vabs(load(output.results[row, at]), lanes))


@T.macro
def _find_peaks(output: Output, tile: Tile) -> None:
    span = column_multiple(output.fmt)
    low = low_half()
    high = S.pnot(low, lanes_below(LANES, is_ragged=False))
    for row in range(tile.rows):
        for step in range(T.ceildiv(tile.columns, span)):
            magnitudes = _magnitudes(output, tile, row, step * span)
            slot = row * output.groups + step * (span // output.fmt.group)
            if span > LANES:
                both = S.vmax(magnitudes, _magnitudes(output, tile, row, step * span + LANES))
                S.vsts(output.scales[slot], S.vcmax(both), dist="ONEPT_B32")
            else:
                S.vsts(output.scales[slot], S.vcmax(magnitudes, low), dist="ONEPT_B32")
                S.vsts(output.scales[slot + 1], S.vcmax(magnitudes, high), dist="ONEPT_B32")


@T.macro
def _peaks_to_scales(output: Output, tile: Tile) -> None:
    """64 groups at a time."""
    largest = LARGEST[output.fmt.name]
    for part in range(T.ceildiv(tile.rows * output.groups, LANES)):
        peaks = S.vmaxs(S.vld(output.scales[part * LANES]), T.uint32(_bits(LEAST_PEAK)))
        if output.fmt.rounds_scales:
            # Subtracting the bits divides; adding a full mantissa then carries into the exponent unless that is exact.
            carried = S.vadds(peaks, T.uint32((_bits(2.0) - 1 - _bits(largest)) % 2**32))
            powers = S.vand(carried, splat(_INFINITY, "uint32"))
            is_finite = S.vcmps(peaks, T.uint32(_INFINITY), op="lt")
            scales = S.vsel(powers, peaks, is_finite)
            # The inverse of infinity is 0, and that of NaN is NaN.
            others = S.vsel(peaks, splat(0, "uint32"), S.vcmps(peaks, T.uint32(_INFINITY), op="gt"))
            inverses = as_floats(S.vsel(S.vsub(splat(2 * _bits(1.0), "uint32"), powers), others, is_finite))
        else:
            scales = as_bits(S.vdiv(as_floats(peaks), splat(largest)))
            inverses = S.vdiv(splat(largest), as_floats(peaks))
        S.vsts(output.scales[part * LANES], scales)
        S.vsts(output.inverses[part * LANES], inverses)


@T.macro
def _convert(output: Output, tile: Tile) -> None:
    for row in range(tile.rows):
        for part in range(tile.registers):
            inverses = group_factors(output.inverses, row * output.groups, part, output.fmt.group)
            scaled = S.vmul(load(output.results[row, part * LANES]), inverses)
            if output.fmt.name == "e4m3":
                S.vsts(output.codes[row, part * LANES], S.vcvt(scaled, "float8_e4m3fn", sat=False), dist="PK4_B32")
            else:
                S.vsts(output.codes[row, part * (LANES // 2)], _to_nibbles(scaled), low_half(), dist="PK4_B32")


@T.macro
def _to_nibbles(values: Expr) -> Expr:
    """The chip makes e2m1 only from bfloat16. Rounding to odd on the way there keeps it to one rounding."""
    bits = as_bits(values)
    sticky = S.vadds(S.vand(bits, splat(0xFFFF, "uint32")), T.uint32(0xFFFF))
    halves = T.reinterpret(S.vpack(S.vshrs(S.vor(bits, sticky), 16)), "bfloat16x128")
    return T.reinterpret(S.vcvt(halves, "float4_e2m1fn"), "uint8x256")
