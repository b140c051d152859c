"""A2's load of an image, and the ten registers that say how its pixels are preprocessed."""

from __future__ import annotations

from jumar import ir
from jumar.chips import Pipe
from jumar.ir import DType, Memory, Value
from jumar.isa.builtins.copies import SID
from jumar.isa.builtins.operands import U8, U16, U64, built_in, field_of, pointer
from jumar.isa.cube import image
from jumar.isa.cube import params as structs
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine, Register
from jumar.isa.records import A2_A3, Api, Refusal

_COUNT = 10
_ADDRESS_BITS = 60
_WORDS = Register("AIPP words", ir.struct("AippWords", is_set=ir.i64, all=ir.ArrayType(ir.u64, _COUNT)))
_FIELDS = {
    "is_enable_csc": (1, 63, 1),
    **{f"csc_matrix_r{n // 3}_c{n % 3}": (2 + n // 4, n % 4 * 16, 16) for n in range(9)},
    **{f"csc_bias_out_{n}": (4, 16 + n * 8, 8) for n in range(3)},
    **{f"csc_bias_in_{n}": (4, 40 + n * 8, 8) for n in range(3)},
    **{f"dtc_mean_ch{n}": (5, n * 16, 8) for n in range(3)},
    **{f"dtc_min_ch{n}": (6, n * 16, 16) for n in range(3)},
    **{f"dtc_var_ch{n}": (7, n * 16, 16) for n in range(3)},
    **{f"padding_value_ch{n}": (8, n * 16, 16) for n in range(4)},
    "c_padding_value": (9, 0, 16),
    "is_swap_rb": (9, 16, 1),
    "is_swap_uv": (9, 17, 1),
    "is_swap_ax": (9, 18, 1),
    "is_single_line_copy": (9, 24, 1),
    "padding_mode": (9, 27, 2),
    "dtc_round_mode": (9, 34, 1),
    "c_padding_mode": (9, 40, 1),
}
"""The register, first bit and width of each setting. Registers 0 and 1 also hold the addresses, and 9 the format."""
_FORMAT = (9, 19, 5)
_LESS_ONE = ("horiz_size", "vert_size", "src_horiz_size")


def _setter(number: int) -> Api:
    def body(m: Machine, config: Value) -> None:
        words = m.register(_WORDS)
        words.is_set, words.all[number] = 1, config

    return built_in(f"set_aipp_spr_{number}", {"config": U64}, chips=A2_A3, inline=True)(body)


SETTERS = [_setter(number) for number in range(_COUNT)]


def _unpack(m: Machine, output: DType) -> None:
    """Only the load says of which type the padding's bits are."""

    def bits(number: int, first: int, width: int) -> Value:
        return field_of(m.register(_WORDS).all[number], first, width)

    def setting(name: str, dtype: DType) -> Value:
        word = bits(*_FIELDS[name])
        return word != 0 if dtype is ir.bool_ else word.to(ir.unsigned(dtype.bits)).view(dtype)

    settings = {name: setting(name, dtype or output) for group in image.SETTINGS for name, dtype in group.items()}
    luma, chroma = (Place(Memory.GM, ir.u8, bits(number, 0, _ADDRESS_BITS).to(ir.i64)) for number in (0, 1))
    format_ = bits(*_FORMAT).to(ir.i32)
    known = sum(1 << each for each in image.AippInputFormat)
    m.require(
        known >> format_ & 1 != 0, "invalid-argument", "the image's format is {}, which AIPP does not have", format_
    )
    image.configure(m, luma, chroma, format_, output, settings)


@built_in(
    "load_image_to_cbuf",
    {
        "dst": pointer(Memory.L1),
        **{member.name: U8 if member.name[:3] in ("top", "bot") else U16 for member in structs.LOAD_IMAGE.fields},
        "sid": SID,
    },
    pipe=Pipe.MTE2,
    chips=A2_A3,
)
def LOAD_IMAGE(m: Machine, dst: Place, **given: Value) -> None:
    if dst.dtype not in (ir.i8, ir.f16):
        raise Refusal(f"load_image_to_cbuf takes int8 or float16, not {dst.dtype}")
    with ir.if_(m.register(_WORDS).is_set != 0):
        _unpack(m, dst.dtype)
    params = ir.declare(structs.LOAD_IMAGE)
    for name, value in given.items():
        if name != "sid":
            params.part(name).set(value + 1 if name in _LESS_ONE else value)
    image.LOAD_IMAGE_TO_LOCAL.body(m, dst, params)
