"""A product of two matrices in L1: K in steps, through two halves of L0 that two mutexes guard.

It is the routine that TileLang's `ascend_gemm_l1` templates stand for.
"""

from __future__ import annotations

from jumar import ir
from jumar.chips import Pipe
from jumar.ir import Memory, Value
from jumar.isa.builtins.cube import load_fractals, multiply
from jumar.isa.builtins.operands import BOOL, I32, Constant, built_in, pointer
from jumar.isa.cube.fractals import ROWS, c0, index
from jumar.isa.cube.load_calls import load_scales
from jumar.isa.cube.loads import scales_of
from jumar.isa.cube.packing import SCALE_SPAN
from jumar.isa.cube.unit_flags import HAND_OVER, KEEP
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine
from jumar.isa.signatures import Signature
from jumar.isa.sync import flags

_L1 = pointer(Memory.L1)
_SCALES = {"a_scales": _L1, "b_scales": _L1, "first_pair": I32, "pitch": I32}


@built_in(
    Signature("gemm_l1", namespace="jumar"),
    {
        "dst": pointer(Memory.L0C),
        "src": _L1,
        "src1": _L1,
        "rows": I32,
        "depth": I32,
        "cols": I32,
        "step": I32,
        "b_by_rows": Constant(ir.bool_),
        "fresh": BOOL,
        "first_mutex": I32,
        "unit_flag": I32,
        **_SCALES,
    },
    defaults={"a_scales": None, "b_scales": None, "first_pair": 0, "pitch": 0},
    pipe=Pipe.M,
)
def L1_GEMM(
    m: Machine,
    dst: Place,
    src: Place,
    src1: Place,
    rows: Value,
    depth: Value,
    cols: Value,
    step: Value,
    b_by_rows: bool,
    fresh: Value,
    first_mutex: Value,
    unit_flag: Value,
    a_scales: Place | None,
    b_scales: Place | None,
    first_pair: Value,
    pitch: Value,
) -> None:
    a, b, width = src, src1, c0(src.dtype)
    a_groups, b_groups, k_groups = rows // ROWS, cols // ROWS, step // width
    with ir.loop(depth // step) as number:
        half = number & 1
        left = Place(Memory.L0A, a.dtype, a.bytes_of(half * rows * step))
        right = Place(Memory.L0B, a.dtype, a.bytes_of(half * cols * step))
        start = index(0), number * k_groups
        flags.lock(m, Pipe.MTE1, first_mutex + half)
        load_fractals(m, left, a, *start, a_groups, k_groups, a_groups, a_groups, False)
        if b_by_rows:
            load_fractals(m, right, b, *start, b_groups, k_groups, b_groups, b_groups, False)
        else:
            load_fractals(m, right, b, *start[::-1], k_groups, b_groups, depth // width, k_groups, True)
        if a_scales is not None and b_scales is not None:
            pairs = step // (2 * SCALE_SPAN)
            for operand, source, groups in ((left, a_scales, a_groups), (right, b_scales, b_groups)):
                load_scales(
                    m, scales_of(operand), source, (0, first_pair + number * pairs), (groups, pairs), pitch, pairs
                )
        flags.unlock(m, Pipe.MTE1, first_mutex + half)
        flags.lock(m, Pipe.M, first_mutex + half)
        flag = ir.select((unit_flag == HAND_OVER) & ((number + 1) * step < depth), KEEP, unit_flag)
        starts = fresh & (number == 0)
        multiply(m, dst, left, right, rows, step, cols, flag, ir.as_value(True), False, starts, a_scales is not None)
        flags.unlock(m, Pipe.M, first_mutex + half)
