"""AIPP: the load that crops an image, pads it, and converts its colours and its type."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum

from jumar import ir
from jumar.chips import BLOCK_BYTES, Pipe
from jumar.ir import DType, Memory, Ref, Value
from jumar.isa.cube import params as structs
from jumar.isa.cube.fractals import c0, index
from jumar.isa.cube.params import in_ranges
from jumar.isa.cube.support import B8, SINCE_INFERENCE, on
from jumar.isa.footprint import Access, Place, Use
from jumar.isa.machine import Machine, Register
from jumar.isa.operands import GM, Scalar, Static, Struct, local
from jumar.isa.records import A2_A3, Api, Arguments, Instruction, Refusal, api
from jumar.isa.signatures import Signature, Verbatim


class AippInputFormat(IntEnum):
    """How the source image stores its pixels, a byte to a channel."""

    YUV420SP_U8 = 0
    XRGB8888_U8 = 1
    RGB888_U8 = 4
    YUV400_U8 = 9


_CONSTANT, _EDGE, _BLOCK_COPY, _MIRROR = range(4)
_OUTPUTS = (*B8, ir.f16)


def _numbered(stem: str, dtype: DType | None, count: int = 3) -> dict[str, DType | None]:
    return {f"{stem}{number}": dtype for number in range(count)}


SETTINGS: tuple[dict[str, DType | None], ...] = (
    {"padding_mode": ir.u32, **_numbered("padding_value_ch", None, 4)},
    dict.fromkeys(("is_swap_rb", "is_swap_uv", "is_swap_ax"), ir.bool_),
    {"is_single_line_copy": ir.bool_},
    {
        **_numbered("dtc_mean_ch", ir.u8),
        **_numbered("dtc_min_ch", ir.f16),
        **_numbered("dtc_var_ch", ir.f16),
        "dtc_round_mode": ir.u32,
    },
    {"c_padding_mode": ir.u32, "c_padding_value": None},
    {
        "is_enable_csc": ir.bool_,
        **{name: ir.i16 for row in range(3) for name in _numbered(f"csc_matrix_r{row}_c", None)},
        **_numbered("csc_bias_in_", ir.u8),
        **_numbered("csc_bias_out_", ir.u8),
    },
)
"""The members of the six structs in `AippParams`, with their C types; None is the type of the output."""

_STORED = {name: dtype or ir.f32 for group in SETTINGS for name, dtype in group.items()}
_PLANE = ir.struct("AippPlane", address=ir.i64, past_l2=ir.i32)
_CONFIG = ir.struct("Aipp", luma=_PLANE, chroma=_PLANE, format=ir.i32, output=ir.i32, **_STORED)
_AIPP = Register("AIPP", _CONFIG)
"""`output` numbers the output types from 1, so 0 means that nothing is set."""


@dataclass(frozen=True, eq=False)
class Extent:
    """One axis of the crop, and the padding around it."""

    start: Value
    size: Value
    before: Value
    after: Value

    @property
    def padded(self) -> Value:
        return self.before + self.size + self.after

    def source_of(self, position: Value, mode: Value) -> Value:
        inside, past = position - self.before, position - self.before - self.size
        block = ir.select(inside < 0, position, inside - self.after)
        mirror = ir.select(inside < 0, -1 - inside, self.size - 1 - past)
        outside = ir.select(mode == _BLOCK_COPY, block, ir.select(mode == _MIRROR, mirror, inside))
        return self.start + ir.clamp(ir.select(self.holds(position), inside, outside), 0, self.size - 1)

    def holds(self, position: Value) -> Value:
        return (position >= self.before) & (position < self.before + self.size)


@dataclass(frozen=True, eq=False)
class Colours:
    """The part of the AIPP registers that says what becomes of a pixel."""

    format: Value
    swaps: tuple[Value, ...]
    converts: Value
    matrix: tuple[Value, ...]
    bias_in: tuple[Value, ...]
    bias_out: tuple[Value, ...]
    mean: tuple[Value, ...]
    lowest: tuple[Value, ...]
    scale: tuple[Value, ...]
    padding: tuple[Value, ...]
    channel_padding: Value
    in_software: bool
    """The 950 has no AIPP. Its library wraps where the hardware saturates, and normalises before it swaps."""

    def has(self, *formats: AippInputFormat) -> Value:
        found = ir.as_value(False)
        for format_ in formats:
            found |= self.format == int(format_)
        return found

    @property
    def is_yuv(self) -> Value:
        return self.has(AippInputFormat.YUV420SP_U8, AippInputFormat.YUV400_U8)

    @property
    def pixel_bytes(self) -> Value:
        return index(ir.select(self.is_yuv, 1, ir.select(self.has(AippInputFormat.RGB888_U8), 3, 4)))

    def converted(self, channels: list[Value]) -> list[Value]:
        centred = [value - ir.select(self.is_yuv, bias, 0) for value, bias in zip(channels, self.bias_in, strict=True)]
        results = []
        for row in range(3):
            total = sum(centred[column] * self.matrix[3 * row + column] for column in range(3))
            mixed = (total + 128) // 256 + ir.select(self.is_yuv, 0, self.bias_out[row])
            mixed = mixed & 255 if self.in_software else ir.clamp(mixed, 0, 255)
            results.append(ir.select(self.converts, mixed, channels[row]))
        return results

    def source_of(self, channel: int) -> Value:
        """Where in its pixel this channel is before the swaps."""
        swap_rb, swap_uv, swap_ax = self.swaps
        skip = index(swap_ax & self.has(AippInputFormat.XRGB8888_U8))
        of_yuv = ir.select(swap_uv & self.has(AippInputFormat.YUV420SP_U8), index(-channel % 3), channel)
        return ir.select(self.is_yuv, of_yuv, skip + ir.select(swap_rb, index(2 - channel), channel))

    def _setting(self, settings: tuple[Value, ...], channel: int) -> Value:
        if not self.in_software:
            return settings[channel]
        source = ir.select(self.converts, channel, self.source_of(channel))
        return ir.select(source == 0, settings[0], ir.select(source == 1, settings[1], settings[2]))

    def typed(self, value: Value, channel: int, dtype: DType) -> Value:
        if dtype is ir.u8:
            return value.to(dtype)
        mean, lowest, scale = (self._setting(each, channel) for each in (self.mean, self.lowest, self.scale))
        centred = value - mean
        if dtype is ir.i8:
            return (centred if self.in_software else ir.clamp(centred, dtype.min, dtype.max)).to(dtype)
        shifted = (centred.to(ir.f32) - lowest.to(ir.f32)).to(dtype)
        return (shifted.to(ir.f32) * scale.to(ir.f32)).to(dtype)


@dataclass(frozen=True, eq=False)
class LoadImage(Instruction):
    dst: Place
    luma: Place
    chroma: Place
    line_pixels: Value
    vertical: Extent
    horizontal: Extent
    mode: Value
    channels: Value
    colours: Colours
    pipe = Pipe.MTE2

    def footprint(self, m: Machine) -> Iterator[Access]:
        y, x, size = self.vertical, self.horizontal, self.colours.pixel_bytes
        first = self.luma.at((y.start * self.line_pixels + x.start) * size)
        yield Access(first, Use.READ, x.size * size, ((y.size, self.line_pixels * size),), name="src0")
        first, lines = self.chroma.at(y.start // 2 * self.line_pixels + x.start), (y.size + 1) // 2
        planar = self.colours.has(AippInputFormat.YUV420SP_U8)
        yield Access(first, Use.READ, ir.round_up(x.size, 2), ((lines, self.line_pixels),), when=planar, name="src1")
        yield Access(self.dst, Use.WRITE, self._written_bytes, align=BLOCK_BYTES, name="dst")

    @property
    def _written_bytes(self) -> Value:
        """The 950's library prepares the image in global memory, and copies its whole blocks."""
        nbytes = self.dst.bytes_of(self.vertical.padded * self.horizontal.padded * self.channels)
        return nbytes & -BLOCK_BYTES if self.colours.in_software else nbytes

    def meaning(self, m: Machine) -> None:
        colours, dtype = self.colours, self.dst.dtype
        grey = colours.has(AippInputFormat.YUV400_U8) & ~colours.converts
        with ir.loop(self.vertical.padded) as row, ir.loop(self.horizontal.padded) as column:
            pixel = self._read(self.vertical.source_of(row, self.mode), self.horizontal.source_of(column, self.mode))
            is_constant = (self.mode == _CONSTANT) & ~self.horizontal.holds(column)
            out = self.dst[(row * self.horizontal.padded + column) * self.channels]
            with ir.if_(out.address - self.dst.address >= self._written_bytes):
                ir.break_()
            filler = colours.channel_padding.to(dtype)
            with ir.loop(self.channels) as channel:
                out[channel].store(filler)
            for number, value in enumerate(colours.converted(pixel)):
                result = ir.select(is_constant, colours.padding[number].to(dtype), colours.typed(value, number, dtype))
                out[number].store(ir.select(grey & (number > 0), filler, result))

    def _read(self, y: Value, x: Value) -> list[Value]:
        colours = self.colours
        pixel = self.luma.at((y * self.line_pixels + x) * colours.pixel_bytes)
        channels = [ir.variable(0, ir.i32) for _ in range(3)]
        with ir.if_(colours.is_yuv):
            channels[0].set(pixel.load())
            with ir.if_(colours.has(AippInputFormat.YUV420SP_U8)):
                pair = self.chroma.at(y // 2 * self.line_pixels + x // 2 * 2)
                for number in (1, 2):
                    channels[number].set(pair.load(offset=colours.source_of(number) - 1))
        with ir.else_():
            for number, channel in enumerate(channels):
                channel.set(pixel.load(offset=colours.source_of(number)))
        return [channel.get() for channel in channels]


def _spelling(args: Arguments) -> str:
    output = args["dtype"].cpp
    groups = (
        ", ".join(f"static_cast<{dtype.cpp if dtype else output}>({{{name}}})" for name, dtype in group.items())
        for group in SETTINGS
    )
    config = f"AscendC::AippParams<{output}>{{{{" + ", ".join("{{" + group + "}}" for group in groups) + "}}"
    return f"AscendC::SetAippFunctions({{src0}}, {{src1}}, {{input_format}}, {config})"


def _set_aipp(
    m: Machine, src0: Place, src1: Place | None, input_format: AippInputFormat, dtype: DType, **settings: Value
) -> None:
    if (src1 is None) and input_format is AippInputFormat.YUV420SP_U8:
        raise Refusal("set_aipp_functions: YUV420SP_U8 needs src1, the plane of U and V")
    for name, highest in (("padding_mode", 3), ("c_padding_mode", 1), ("dtc_round_mode", 1)):
        m.in_range(name, settings[name], 0, highest)
    for name, stored in _STORED.items():
        if stored in (ir.u8, ir.i16):
            m.in_range(name, settings[name], stored.min, stored.max)
    configure(m, src0, src1 or src0, int(input_format), dtype, settings)


def configure(
    m: Machine, luma: Place, chroma: Place, format_: Value | int, dtype: DType, settings: Mapping[str, Value]
) -> None:
    # The register takes 48 bits of an address, and the 950 keeps the L2 cache hint above those.
    planes = {
        name: (plane.address, 0 if m.chip.is_950 or plane.past_l2 is None else plane.past_l2)
        for name, plane in (("luma", luma), ("chroma", chroma))
    }
    stored = {name: ir.coerce(settings[name], type_) for name, type_ in _STORED.items()}
    m.register(_AIPP).set({**planes, "format": format_, "output": _OUTPUTS.index(dtype) + 1, **stored})


SET_AIPP_FUNCTIONS = Api(
    "set_aipp_functions",
    Verbatim(_spelling, "SetAippFunctions"),
    {
        "src0": GM,
        "src1": GM,
        "input_format": Static(AippInputFormat),
        "dtype": Static(DType),
        **{name: Scalar(dtype) for name, dtype in _STORED.items()},
    },
    _set_aipp,
    defaults={"src1": None},
    chips=SINCE_INFERENCE,
)


def _colours(m: Machine, config: Ref) -> Colours:
    def each(stem: str, dtype: DType = ir.i32) -> tuple[Value, ...]:
        return tuple(getattr(config, name).to(dtype) for name in _STORED if name.startswith(stem))

    return Colours(
        format=config.format,
        swaps=each("is_swap", ir.bool_),
        converts=config.is_enable_csc,
        matrix=each("csc_matrix"),
        bias_in=each("csc_bias_in"),
        bias_out=each("csc_bias_out"),
        mean=each("dtc_mean"),
        lowest=each("dtc_min", ir.f32),
        scale=each("dtc_var", ir.f32),
        padding=each("padding_value", ir.f32),
        channel_padding=config.c_padding_value,
        in_software=m.chip.is_950,
    )


@api(
    "load_image_to_local",
    Signature("LoadImageToLocal"),
    {"dst": local(Memory.L1, Memory.UB), "load_data_params": Struct(structs.LOAD_IMAGE)},
    pipe=Pipe.MTE2,
    dtypes=on(SINCE_INFERENCE, *_OUTPUTS) | on(A2_A3, ir.i8, ir.f16),
)
def LOAD_IMAGE_TO_LOCAL(m: Machine, dst: Place, load_data_params: Ref) -> None:
    if dst.memory is Memory.UB and not m.chip.is_950:
        raise Refusal(f"load_image_to_local: on {m.chip.name}, dst must be at A1/B1")
    config, params, side = m.register(_AIPP), load_data_params, (2, 4095)
    message = f"dst holds {dst.dtype}, so set_aipp_functions must come first, with that dtype in its AippParams"
    m.require(config.output == _OUTPUTS.index(dst.dtype) + 1, "invalid-argument", message)
    x, width, left, right = in_ranges(
        m, params, horiz_start_pos=4095, horiz_size=side, left_pad_size=32, right_pad_size=32
    )
    y, height, top, bottom = in_ranges(m, params, vert_start_pos=4095, vert_size=side, top_pad_size=32, bot_pad_size=32)
    (line_pixels,) = in_ranges(m, params, src_horiz_size=side)
    colours, mode = _colours(m, config), index(config.padding_mode)
    planar = colours.has(AippInputFormat.YUV420SP_U8)
    for name, value, applies in (
        ("horiz_start_pos", x, True),
        ("vert_start_pos", y, planar),
        ("src_horiz_size", line_pixels, planar),
    ):
        is_legal = (value % 2 == 0) | ~ir.as_value(applies)
        m.require(is_legal, "invalid-argument", name + " is {}, but must be even", value)
    height = ir.select(config.is_single_line_copy, 1, height)
    top, bottom = (ir.select(mode == _CONSTANT, 0, pad) for pad in (top, bottom))
    extents = Extent(y, height, top, bottom), Extent(x, width, left, right)
    for extent in extents:
        widest = ir.maximum(extent.before, extent.after)
        message = "padding that copies a block is {} pixels, but the crop has only {}"
        m.require((mode < _BLOCK_COPY) | (widest <= extent.size), "invalid-argument", message, widest, extent.size)
    channels = index(ir.select(config.c_padding_mode == 0, c0(dst.dtype), 4))
    luma, chroma = (
        Place(Memory.GM, ir.u8, each.address, past_l2=each.past_l2) for each in (config.luma, config.chroma)
    )
    m.issue(LoadImage(dst, luma, chroma, line_pixels, *extents, mode, channels, colours))
