"""The tilings of the vector library. `asc.lib.host` has the functions that fill them."""

from asc._exports import export_siblings
from asc.language.core.struct import Field, Struct
from jumar import ir

__all__ = ["RmsNormTiling", "SoftmaxTiling"]
export_siblings(__name__)


class SoftmaxTiling(Struct, cpp="SoftMaxTiling"):
    """M counts rows and K columns. One that does not match the source's shape is worked out again in the kernel."""

    src_m = Field(ir.i32, 0, "srcM")
    src_k = Field(ir.i32, 0, "srcK")
    src_size = Field(ir.i32, 0, "srcSize")
    out_max_m = Field(ir.i32, 0, "outMaxM")
    out_max_k = Field(ir.i32, 0, "outMaxK")
    out_max_size = Field(ir.i32, 0, "outMaxSize")
    split_m = Field(ir.i32, 0, "splitM")
    split_k = Field(ir.i32, 0, "splitK")
    split_size = Field(ir.i32, 0, "splitSize")
    reduce_m = Field(ir.i32, 0, "reduceM")
    reduce_k = Field(ir.i32, 0, "reduceK")
    reduce_size = Field(ir.i32, 0, "reduceSize")
    range_m = Field(ir.i32, 0, "rangeM")
    tail_m = Field(ir.i32, 0, "tailM")
    tail_split_size = Field(ir.i32, 0, "tailSplitSize")
    tail_reduce_size = Field(ir.i32, 0, "tailReduceSize")


class RmsNormTiling(Struct, cpp="RmsNormTiling"):
    """The shape (B, S, H), and how many of its rows go through the scratch at a time."""

    b_length = Field(ir.i32, 0, "bLength")
    s_length = Field(ir.i32, 0, "sLength")
    h_length = Field(ir.i32, 0, "hLength")
    original_h_length = Field(ir.i32, 0, "originalHLength")
    reciprocal_of_h_length = Field(ir.f32, 0, "reciprocalOfHLength")
    main_bsh_length = Field(ir.i32, 0, "mainBshLength")
    main_bs_length = Field(ir.i32, 0, "mainBsLength")
    main_bs_length_align = Field(ir.i32, 0, "mainBsLengthAlign")
    loop_round = Field(ir.i32, 0, "loopRound")
    input_tail_pos = Field(ir.i32, 0, "inputTailPos")
    tail_bsh_length = Field(ir.i32, 0, "tailBshLength")
    tail_bs_length = Field(ir.i32, 0, "tailBsLength")
