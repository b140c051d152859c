"""The combinations of types, positions and options that the vendor's Matmul has."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from jumar import ir
from jumar.chips import Arch, Chip
from jumar.ir import DType, Memory
from jumar.isa.cube.support import FP4, MIXABLE_FP8
from jumar.isa.records import NotSimulated, Refusal
from jumar.isa.tensor.types import TPosition
from jumar.library.matmul.config import Spec
from jumar.library.matmul.enums import CubeFormat, LayoutMode, MatmulPolicy
from jumar.library.matmul.geometry import is_interleaved

_INPUT_POSITIONS = (TPosition.GM, TPosition.VECOUT, TPosition.VECIN, TPosition.VECCALC, TPosition.TSCM)
_EIGHT_BIT_RESULTS = {
    ir.i8: (ir.i8, ir.u8),
    ir.hif8: (ir.hif8,),
    **dict.fromkeys((ir.f16, ir.bf16), (ir.i8,)),
    **dict.fromkeys(MIXABLE_FP8, (ir.e4m3,)),
}


def _one_of(what: str, value: Any, allowed: Collection[Any], where: str = "") -> None:
    if value not in allowed:
        names = ", ".join(item.name for item in allowed)
        raise Refusal(f"Matmul: {what} is {value.name}, but {where}must be one of {names}")


def _results(chip: Chip, a: DType) -> tuple[DType, ...]:
    wide = (ir.f32, ir.f16, ir.bf16) if a.is_float else (ir.i32, ir.f16, *((ir.bf16,) if chip.is_950 else ()))
    return *wide, *_EIGHT_BIT_RESULTS.get(a, ())


def check_spec(chip: Chip, spec: Spec) -> None:
    """Raise a `Refusal` unless the chip has this Matmul."""
    a, b, c = spec.a, spec.b, spec.c
    on_chip = f"on {chip.name} it "
    inputs = (ir.f16, ir.bf16, ir.f32, ir.i8, *((*MIXABLE_FP8, ir.hif8) if chip.is_950 else (ir.i4,)))
    if a.scaled or b.scaled or spec.policy is MatmulPolicy.MatmulWithScalePolicy:
        _check_block_scales(chip, spec)
    else:
        _one_of("A's dtype", a.dtype, inputs, on_chip)
    partners = next((group for group in (MIXABLE_FP8, FP4) if a.dtype in group), (a.dtype,))
    _one_of("B's dtype", b.dtype, partners, f"with an A of {a.dtype} it ")
    _one_of("C's dtype", c.dtype, _results(chip, a.dtype), f"with an A of {a.dtype} it ")

    column_major = (CubeFormat.COLUMN_MAJOR,) if chip.is_950 else ()
    plain = (CubeFormat.ND, CubeFormat.NZ, *column_major)
    _one_of("A's format", a.format, (*plain, CubeFormat.VECTOR, CubeFormat.SCALAR), on_chip)
    _one_of("B's format", b.format, (*plain, CubeFormat.SCALAR), on_chip)
    _one_of("C's format", c.format, (*plain, CubeFormat.ND_ALIGN), on_chip)
    _one_of("A's position", a.position, (*_INPUT_POSITIONS, TPosition.A1))
    _one_of("B's position", b.position, (*_INPUT_POSITIONS, TPosition.B1))
    _one_of("C's position", c.position, (*_INPUT_POSITIONS, TPosition.A1, TPosition.B1, TPosition.CO1))
    for name, matrix in zip("ABC", (a, b, c), strict=True):
        if matrix.memory in (Memory.L1, Memory.L0C):
            _one_of(f"{name}'s format", matrix.format, (CubeFormat.NZ,), f"at {matrix.position.name} it ")
        if matrix.format is CubeFormat.COLUMN_MAJOR:
            _one_of(f"{name}'s position", matrix.position, (TPosition.GM,), "in COLUMN_MAJOR it ")
        # A C at VECIN may still go to a global tensor, so it is refused only where it is written.
        if matrix.memory is Memory.UB and spec.cube_only and name != "C":
            hint = "leave out matmul_cube_only, so that the kernel has vector cores"
            raise Refusal(f"Matmul: {name} is at {matrix.position.name}, but a cube core has no UB", hint)
        if is_interleaved(matrix) and matrix.format is CubeFormat.NZ:
            raise Refusal(f"Matmul: {name} has the layout {matrix.layout.name}, which is not defined for NZ")
    if c.memory is Memory.L0C:
        _one_of("C's dtype", c.dtype, (spec.accumulator,), "at CO1 it ")
        if not spec.cube_only:
            raise Refusal("Matmul: C is at CO1, which only a cube core reaches", "set matmul_cube_only=True")

    _one_of("B's layout", b.layout, (a.layout,), f"with an A of {a.layout.name} it ")
    if spec.is_batched:
        _one_of("C's layout", c.layout, tuple(LayoutMode)[1:], "for batches it ")
    _check_options(chip, spec)


def _check_block_scales(chip: Chip, spec: Spec) -> None:
    if not chip.is_950:
        raise Refusal(f"{chip.name} does not have a Matmul with block scales; these chips do: {Arch.A950.value}")
    if not (spec.a.scaled and spec.b.scaled and spec.policy is MatmulPolicy.MatmulWithScalePolicy):
        raise Refusal("Matmul: block scales need scaled types for both A and B, and MatmulWithScalePolicy")
    _one_of("A's dtype", spec.a.dtype, (*MIXABLE_FP8, *FP4), "with block scales it ")
    _one_of("C's dtype", spec.c.dtype, (ir.f32, ir.f16, ir.bf16), "with block scales it ")
    if spec.is_batched or Memory.L1 in (spec.a.memory, spec.b.memory):
        raise NotSimulated("a Matmul with block scales is not simulated for batches, or for an A or a B in L1")


def _check_dual_master(spec: Spec) -> None:
    if not (spec.config.do_norm or spec.config.do_multi_data_load):
        raise Refusal("Matmul: enable_mix_dual_master needs the Norm or the MDL config")
    for name, matrix in (("A", spec.a), ("B", spec.b), ("C", spec.c), ("the bias", spec.bias)):
        _one_of(f"{name}'s position", matrix.position, (TPosition.GM,), "with enable_mix_dual_master it ")


def _check_options(chip: Chip, spec: Spec) -> None:
    config, b = spec.config, spec.b
    if spec.is_dual_master:
        _check_dual_master(spec)
    if spec.c.format is CubeFormat.COLUMN_MAJOR and spec.is_batched:
        hint = "swap and transpose the operands: C in COLUMN_MAJOR is the transpose of C in ND"
        raise Refusal("Matmul: a C in COLUMN_MAJOR is not defined for batches", hint)
    if config.intra_block_part_sum:
        raise Refusal(f"Matmul: {chip.name} does not have intra_block_part_sum")
    if config.is_enable_channel_split and (spec.c.format is not CubeFormat.NZ or spec.c.dtype is not ir.f32):
        raise Refusal("Matmul: is_enable_channel_split needs a C of float32 in NZ")
    if spec.a.sparse or spec.c.sparse:
        raise Refusal("Matmul: only B can be sparse")
    if b.sparse:
        form = b.dtype is ir.i8 and b.is_trans and b.memory is Memory.GM and not spec.is_batched
        if chip.is_950 or not (form and spec.cube_only and config.do_multi_data_load):
            raise Refusal(
                "Matmul: a sparse B is a transposed int8 matrix in GM, with no batches, in a cube-only kernel with "
                "the MDL config, on Atlas A2 or A3"
            )
