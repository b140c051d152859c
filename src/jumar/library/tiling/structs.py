"""The vendor's tiling structs, with their C++ member names, types and order."""

from __future__ import annotations

import ctypes
from functools import cache
from typing import Any

import numpy as np

from jumar import ir
from jumar.isa.scalar.language import MemberwiseStruct


def _tiling(name: str, cpp: str, usual: ir.Type, members: str, **others: ir.Type) -> ir.StructType:
    """A member is `name`, or `name:cpp` where C++ does not spell it in camelCase. `others` have types of their own."""
    names = (member.partition(":") for member in members.split())
    return MemberwiseStruct(name, tuple(ir.Field(key, others.get(key, usual), 0, own) for key, _, own in names), cpp)


CUBE_TILING = _tiling(
    "TCubeTiling",
    "TCubeTiling",
    ir.i32,
    """used_core_num m:M n:N k_a:Ka k_b:Kb single_core_m single_core_n single_core_k base_m base_n base_k depth_a1
    depth_b1 step_m step_n is_bias trans_length iterate_order share_mode share_l1_size
    share_l0c_size:shareL0CSize share_ub_size batch_m batch_n single_batch_m single_batch_n step_k_a:stepKa
    step_k_b:stepKb depth_a_l1_cache_ub:depthAL1CacheUB depth_b_l1_cache_ub:depthBL1CacheUB
    db_l0a:dbL0A db_l0b:dbL0B db_l0c:dbL0C
    a_layout_info_b:ALayoutInfoB a_layout_info_s:ALayoutInfoS a_layout_info_n:ALayoutInfoN
    a_layout_info_g:ALayoutInfoG a_layout_info_d:ALayoutInfoD b_layout_info_b:BLayoutInfoB
    b_layout_info_s:BLayoutInfoS b_layout_info_n:BLayoutInfoN b_layout_info_g:BLayoutInfoG
    b_layout_info_d:BLayoutInfoD c_layout_info_b:CLayoutInfoB c_layout_info_s1:CLayoutInfoS1
    c_layout_info_n:CLayoutInfoN c_layout_info_g:CLayoutInfoG c_layout_info_s2:CLayoutInfoS2 batch_num:BatchNum
    mx_type_para""",
)
SOFTMAX_TILING = _tiling(
    "SoftmaxTiling",
    "SoftMaxTiling",
    ir.u32,
    """src_m src_k src_size out_max_m out_max_k out_max_size split_m split_k split_size reduce_m reduce_k
    reduce_size range_m tail_m tail_split_size tail_reduce_size""",
)
LOG_SOFTMAX_TILING = MemberwiseStruct("LogSoftmaxTiling", SOFTMAX_TILING.fields, "LogSoftMaxTiling")
RMS_NORM_TILING = _tiling(
    "RmsNormTiling",
    "RmsNormTiling",
    ir.u32,
    """b_length s_length h_length original_h_length reciprocal_of_h_length main_bsh_length main_bs_length
    main_bs_length_align loop_round input_tail_pos tail_bsh_length tail_bs_length""",
    reciprocal_of_h_length=ir.f32,
)
# A kernel sees only bytes in these two. `collectives.vocabulary` has the fields that the host and the server see.
MC2_INIT_TILING = _tiling("Mc2InitTiling", "Mc2InitTiling", ir.ArrayType(ir.u8, 64), "reserved")
MC2_CC_TILING = _tiling("Mc2CcTiling", "Mc2CcTiling", ir.ArrayType(ir.u8, 512), "reserved")


@cache
def host_struct(layout: ir.StructType) -> type[ctypes.Structure]:
    """A class whose objects the planners can fill. Its `from_address` gives a view of a C++ program's own struct."""

    def c_type(type_: Any) -> Any:
        if isinstance(type_, ir.ArrayType):
            return c_type(type_.element) * type_.length
        return np.ctypeslib.as_ctypes_type(np.dtype(type_.name))

    fields = [(member.name, c_type(member.type)) for member in layout.fields]
    return type(
        layout.name, (ctypes.Structure,), {"_fields_": fields, "addressof": lambda self: ctypes.addressof(self)}
    )
