"""The tiling that the host computes and a Matmul follows."""

from __future__ import annotations

from asc.language.core.struct import Field, Struct
from jumar import ir

__all__ = ["TCubeTiling"]


def _member(name: str) -> Field:
    return Field(ir.i32, 0, name)


class TCubeTiling(Struct, cpp="TCubeTiling"):
    """How a matmul is cut up. The classes of `asc.lib.host` fill it in.

    `m`, `n`, `k_a` and `k_b` are the extents in memory, `single_core_*` is one core's share, and `base_*` is the block
    of one cube instruction. L1 holds `depth_a1` base blocks of A, loaded `step_k_a` at a time, and likewise for B.
    `db_l0*` is 2 for a double buffer.
    """

    used_core_num = _member("usedCoreNum")
    m = _member("M")
    n = _member("N")
    k_a = _member("Ka")
    k_b = _member("Kb")
    single_core_m = _member("singleCoreM")
    single_core_n = _member("singleCoreN")
    single_core_k = _member("singleCoreK")
    base_m = _member("baseM")
    base_n = _member("baseN")
    base_k = _member("baseK")
    depth_a1 = _member("depthA1")
    depth_b1 = _member("depthB1")
    step_m = _member("stepM")
    step_n = _member("stepN")
    is_bias = _member("isBias")
    trans_length = _member("transLength")
    iterate_order = _member("iterateOrder")
    share_mode = _member("shareMode")
    share_l1_size = _member("shareL1Size")
    share_l0c_size = _member("shareL0CSize")
    share_ub_size = _member("shareUbSize")
    batch_m = _member("batchM")
    batch_n = _member("batchN")
    single_batch_m = _member("singleBatchM")
    single_batch_n = _member("singleBatchN")
    step_k_a = _member("stepKa")
    step_k_b = _member("stepKb")
    depth_a_l1_cache_ub = _member("depthAL1CacheUB")
    depth_b_l1_cache_ub = _member("depthBL1CacheUB")
    db_l0a = _member("dbL0A")
    db_l0b = _member("dbL0B")
    db_l0c = _member("dbL0C")
    a_layout_info_b = _member("ALayoutInfoB")
    a_layout_info_s = _member("ALayoutInfoS")
    a_layout_info_n = _member("ALayoutInfoN")
    a_layout_info_g = _member("ALayoutInfoG")
    a_layout_info_d = _member("ALayoutInfoD")
    b_layout_info_b = _member("BLayoutInfoB")
    b_layout_info_s = _member("BLayoutInfoS")
    b_layout_info_n = _member("BLayoutInfoN")
    b_layout_info_g = _member("BLayoutInfoG")
    b_layout_info_d = _member("BLayoutInfoD")
    c_layout_info_b = _member("CLayoutInfoB")
    c_layout_info_s1 = _member("CLayoutInfoS1")
    c_layout_info_n = _member("CLayoutInfoN")
    c_layout_info_g = _member("CLayoutInfoG")
    c_layout_info_s2 = _member("CLayoutInfoS2")
    batch_num = _member("BatchNum")
    mx_type_para = _member("mxTypePara")
