"""The registers that outlive an img2col load, and the calls that set them."""

from __future__ import annotations

from collections.abc import Sequence

from jumar import ir
from jumar.chips import Arch
from jumar.ir import Ref, Value
from jumar.isa.cube import params as structs
from jumar.isa.cube.params import FmatrixMode, in_ranges
from jumar.isa.cube.registers import BOUNDARY, PADDING
from jumar.isa.cube.support import SINCE_INFERENCE, WITH_FIXPIPE
from jumar.isa.machine import Machine, Register
from jumar.isa.operands import UINT16, Choice, Scalar, Several, Struct
from jumar.isa.records import A2_A3, Refusal, api
from jumar.isa.signatures import Signature

SIDES = ("left", "right", "top", "bottom")
_REPEAT = ir.struct("Repeat", extra_times=ir.i64, stride=ir.i64, along_k=ir.bool_, dst_stride=ir.i64)
_FEATURE_MAP = ir.struct("FeatureMap", is_set=ir.bool_, height=ir.i64, width=ir.i64, pads=ir.ArrayType(ir.i64, 4))

FEATURE_MAPS = Register("feature maps", ir.ArrayType(_FEATURE_MAP, len(FmatrixMode)))
"""A load reads the second if it has `f_matrix_ctrl`."""
REPEAT = Register("img2col repeat", _REPEAT)
PENDING_REPEAT = Register("pending img2col repeat", _REPEAT)
"""On the 950, `set_load_data_repeat` only fills this, and a V2 load copies it to the real register."""


def set_feature_map(
    m: Machine, height: Value, width: Value, pads: Sequence[Value], smallest: int, which: int = FmatrixMode.FMATRIX_LEFT
) -> None:
    m.in_range("l1_h", height, smallest, 32767)
    m.in_range("l1_w", width, smallest, 32767)
    for side, pad in zip(SIDES, pads, strict=True):
        m.in_range(f"the {side} padding in pad_list", pad, 0, 255)
    m.register(FEATURE_MAPS).part(int(which)).set(
        {"is_set": True, "height": height, "width": width, "pads": list(pads)}
    )


def set_padding(m: Machine, bits: Value, width: int) -> None:
    """Keep the low `width` of these 32 bits. A byte is doubled, and the 950 keeps no more than 16."""
    if width <= 8:
        bits = (bits & 0xFF) * 0x0101
    elif width == 16:
        bits = bits & 0xFFFF
    elif m.chip.is_950:
        message = f"{m.chip.name} keeps only the low 16 bits of a 32-bit padding value"
        m.report(bits > 0xFFFF, "invalid-argument", "warning", message)
        bits = bits & 0xFFFF
    m.register(PADDING).set({"word": bits, "bits": max(width, 8)})


@api(
    "set_fmatrix",
    Signature("SetFmatrix"),
    {"l1_h": UINT16, "l1_w": UINT16, "pad_list": Several(Scalar(ir.u8), 4), "fmatrix_mode": Choice(FmatrixMode)},
    chips=SINCE_INFERENCE,
)
def SET_FMATRIX(m: Machine, l1_h: Value, l1_w: Value, pad_list: tuple[Value, ...], fmatrix_mode: FmatrixMode) -> None:
    if len(pad_list) != len(SIDES):
        raise Refusal(f"set_fmatrix: pad_list has {len(pad_list)} items, but needs 4: {', '.join(SIDES)}")
    if fmatrix_mode is not FmatrixMode.FMATRIX_LEFT and m.chip.arch is Arch.INFERENCE:
        raise Refusal(f"set_fmatrix: {m.chip.name} has only FMATRIX_LEFT")
    set_feature_map(m, l1_h, l1_w, pad_list, 1, fmatrix_mode)


@api(
    "set_load_data_padding_value",
    Signature("SetLoadDataPaddingValue"),
    {"pad_value": Scalar()},
    chips=SINCE_INFERENCE,
)
def SET_PADDING_VALUE(m: Machine, pad_value: Value) -> None:
    width = pad_value.dtype.bits
    if width not in (8, 16, 32):
        raise Refusal(f"set_load_data_padding_value takes a value of 8, 16 or 32 bits, not {pad_value.dtype}")
    set_padding(m, pad_value.view(ir.unsigned(width)).to(ir.u32), width)


@api(
    "set_load_data_boundary",
    Signature("SetLoadDataBoundary"),
    {"boundary": Scalar(ir.u32)},
    chips=(*A2_A3, Arch.INFERENCE),
)
def SET_BOUNDARY(m: Machine, boundary: Value) -> None:
    m.in_range("boundary", boundary, 0, ir.u32.max)
    m.register(BOUNDARY).set((boundary, m.core.site))


def _set_repeat(m: Machine, register: Register, param: Ref, dst_stride: Value | int) -> None:
    times, stride, mode = in_ranges(m, param, repeat_time=255, repeat_stride=65535, repeat_mode=1)
    message = "repeat_time is 0, so the 3D loads that follow move nothing"
    m.report(times == 0, "invalid-argument", "warning", message, hint="a count of 1 moves one block")
    m.register(register).set([times - 1, stride, mode == 1, dst_stride])


@api("set_load_data_repeat", Signature("SetLoadDataRepeat"), {"param": Struct(structs.REPEAT)}, chips=WITH_FIXPIPE)
def SET_REPEAT(m: Machine, param: Ref) -> None:
    _set_repeat(m, PENDING_REPEAT if m.chip.is_950 else REPEAT, param, 0)


@api(
    "set_load_data_repeat_with_stride",
    Signature("SetLoadDataRepeatWithStride"),
    {"param": Struct(structs.REPEAT_WITH_STRIDE)},
    chips=(Arch.A950,),
)
def SET_REPEAT_WITH_STRIDE(m: Machine, param: Ref) -> None:
    _set_repeat(m, REPEAT, param, *in_ranges(m, param, dst_stride=65535))
