"""Copy: the vector unit's masked, strided move within UB."""

from __future__ import annotations

from jumar import ir
from jumar.chips import Pipe
from jumar.ir import Field, Ref, Value
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine
from jumar.isa.members import DeclaredField
from jumar.isa.operands import FLAG, UB, UINT8, UINT32, Struct, vendor_struct
from jumar.isa.records import Api
from jumar.isa.signatures import Signature, TypeOf
from jumar.isa.vector import operations
from jumar.isa.vector.engine import Operation, Work, issue_counted, work_of
from jumar.isa.vector.family import issue_masked
from jumar.isa.vector.mask import MASK_FORMS, MAX_COUNT, MAX_REPEATS, MaskArgument, is_counting, mask_operand, read_mask
from jumar.isa.vector.support import (
    BLOCKS_PER_REPEAT,
    BYTES,
    HALVES_AND_WORDS,
    LONGS,
    SMALL_FLOATS,
    as_bits,
    expect_dtype,
    in_ranges,
    on_chips,
)

_MAX_REPEAT_SIZE = 4095

COPY_REPEAT_PARAMS = vendor_struct(
    "CopyRepeatParams",
    *(Field(f"{side}_stride", ir.u16) for side in ("dst", "src")),
    *(DeclaredField(f"{side}_repeat_size", ir.u16, cpp_type="uint16_t", cpp_default=8) for side in ("dst", "src")),
)


def copying(dst: Place, src: Place) -> Work:
    return work_of(Operation(operations.copy), as_bits(dst), as_bits(src))


def _copy(
    m: Machine, dst: Place, src: Place, mask: MaskArgument, repeat_time: Value, repeat_params: Ref, is_set_mask: bool
) -> None:
    expect_dtype(dst.dtype, src=src)
    dst_block, src_block, dst_repeat, src_repeat = (
        getattr(repeat_params, member.name).to(ir.i64) for member in COPY_REPEAT_PARAMS.fields
    )
    in_ranges(m, _MAX_REPEAT_SIZE, dst_repeat_size=dst_repeat, src_repeat_size=src_repeat)
    m.in_range("repeat_time", repeat_time, 0, MAX_REPEATS)
    work = copying(dst, src).with_strides([(dst_block, dst_repeat), (src_block, src_repeat)])
    with mask_operand(m, mask if is_set_mask else None):
        with ir.if_(~is_counting(m)):
            issue_masked(m, work, repeat_time)
        with ir.else_():
            # Unlike elsewhere, the count is of each repeat, whose blocks go on past the eighth.
            count = read_mask(m).low.to(ir.i64)
            m.in_range("the mask's count", count, 0, m.chip.memory_bytes["UB"])
            with ir.loop(repeat_time) as repeat:
                row = work.from_repeat(repeat)
                row = row.with_strides([(block, block * BLOCKS_PER_REPEAT) for block in (dst_block, src_block)])
                issue_counted(m, row, count)


def _copy_counted(m: Machine, dst: Place, src: Place, count: Value) -> None:
    expect_dtype(dst.dtype, src=src)
    m.in_range("count", count, 0, MAX_COUNT)
    issue_counted(m, copying(dst, src), count)


COPY = [
    Api(
        "copy",
        Signature("Copy", (TypeOf("dst"), "is_set_mask")),
        {
            "dst": UB,
            "src": UB,
            "mask": mask,
            "repeat_time": UINT8,
            "repeat_params": Struct(COPY_REPEAT_PARAMS),
            "is_set_mask": FLAG,
        },
        _copy,
        {"is_set_mask": True},
        pipe=Pipe.V,
        dtypes=on_chips(HALVES_AND_WORDS, HALVES_AND_WORDS),
    )
    for mask in MASK_FORMS
] + [
    Api(
        "copy",
        Signature("Copy"),
        {"dst": UB, "src": UB, "count": UINT32},
        _copy_counted,
        pipe=Pipe.V,
        dtypes=on_chips(a950=BYTES + SMALL_FLOATS + HALVES_AND_WORDS + LONGS),
    )
]
