"""The 3D forms of `load_data`: what they check, the registers that they read, and the layouts that they write."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from jumar import ir
from jumar.chips import BLOCK_BYTES, Arch, Pipe
from jumar.ir import Memory, Ref, Value
from jumar.isa.cube import params as structs
from jumar.isa.cube.fractals import FRACTAL, ROWS, Tiled, c0, index, require_room, square, tiled
from jumar.isa.cube.img2col import Axis, Img2col, Span
from jumar.isa.cube.img2col_registers import (
    FEATURE_MAPS,
    PENDING_REPEAT,
    REPEAT,
    set_feature_map,
    set_padding,
)
from jumar.isa.cube.load_calls import as_element
from jumar.isa.cube.params import WINDOW, in_ranges
from jumar.isa.cube.registers import BOUNDARY, PADDING
from jumar.isa.cube.support import B8, B32, FLOAT16S, FP8, L0, LIKE_A2, OLDER, Move, move, on, same_dtype
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine, Number
from jumar.isa.operands import FLAG, Struct, StructTemplate, Tensor, local
from jumar.isa.records import Refusal
from jumar.isa.signatures import Packed, Signature, TypeOf

_SMALLEST_BOUNDARY = 1024
_WINDOW_LIMITS = {name: 63 if name.startswith("stride") else 255 for name in WINDOW}
_ENDLESS_PLANES = 1 << 16
"""A V1 load is not told how many planes there are, so it gets more than it can name."""
_V2_DTYPES = {
    **on((Arch.A950,), *B8, *FP8, *FLOAT16S, *B32),
    **on(LIKE_A2, ir.i4, *B8, *FLOAT16S, *B32),
    Arch.INFERENCE: (ir.i4, *B8, ir.f16),
}
_PATH: dict[str, Any] = {"pipe": Pipe.MTE1, "other_targets": {Arch.INFERENCE: (*L0, Memory.UB)}}

Fields = Mapping[str, Value]


def _set_registers(m: Machine, dst: Place, params: Ref, feature_map: bool, padding: bool, smallest: int) -> None:
    if feature_map:
        set_feature_map(m, params.l1_h, params.l1_w, [params.pad_list[side] for side in range(4)], smallest)
    if padding:
        set_padding(m, as_element(m, "pad_value", params.pad_value, dst.dtype), dst.dtype.bits)


def _axes(m: Machine, window: Fields, which: Value | int = 0) -> tuple[Axis, Axis]:
    """The vertical and the horizontal axis, from the feature-map register and a call's window."""
    feature_map = m.register(FEATURE_MAPS).part(which)
    hint = "call set_fmatrix first, or leave is_set_fmatrix on"
    m.require(feature_map.is_set, "invalid-argument", "nothing has set the feature map for this 3D load", hint=hint)
    left, right, top, bottom = (feature_map.pads[side] for side in range(4))
    sides = {"h": (feature_map.height, top, bottom), "w": (feature_map.width, left, right)}
    vertical, horizontal = (
        Axis(*sizes, window[f"filter_{name}"], window[f"stride_{name}"], window[f"dilation_filter_{name}"])
        for name, sizes in sides.items()
    )
    return vertical, horizontal


def _check_axes(m: Machine, vertical: Axis, horizontal: Axis) -> None:
    for name, extent, axis in (("h", "high", vertical), ("w", "wide", horizontal)):
        m.in_range(f"stride_{name}", axis.stride, 1, 63)
        m.in_range(f"dilation_filter_{name}", axis.dilation, 1, 255)
        message = f"the window is {{}} pixels {extent}, but the padded feature map only {{}}"
        m.require(axis.windows > 0, "invalid-argument", message, axis.reach + 1, axis.size + axis.before + axis.after)


def _issue(
    m: Machine,
    dst: Tiled,
    src: Place,
    axes: tuple[Axis, Axis],
    channels: Value,
    spans: tuple[Span, Span],
    *,
    transposed: bool,
    boundary_unit: int,
) -> None:
    same_dtype("load_data", dst.place, src)
    m.require(
        src.address % BLOCK_BYTES == 0, "misaligned", "src is at byte {}, but must be 32-byte aligned", src.address
    )
    require_room(m, dst.place, src.bytes_of(ir.round_up(spans[0].total, ROWS) * spans[1].total))

    boundary = m.register(BOUNDARY).address * boundary_unit
    with ir.if_(boundary != 0):
        message = f"the boundary is at byte {{}} of L1, but must be 0 or at least {_SMALLEST_BOUNDARY}"
        m.require(boundary >= _SMALLEST_BOUNDARY, "invalid-argument", message, boundary)
        message = "src starts at byte {} of L1, but must start below the boundary at byte {}"
        m.require(src.address < boundary, "invalid-argument", message, src.address, boundary)

    padding, bits = m.register(PADDING), max(src.dtype.bits, 8)
    message = f"the padding value was set with {{}} bits, and this load reads its bits as {src.dtype}"
    hint = "give set_load_data_padding_value the dtype of the feature map"
    is_misread = (padding.word != 0) & (padding.bits != 0) & (padding.bits != bits)
    m.report(is_misread, "invalid-argument", "warning", message, padding.bits, hint=hint)
    word = padding.word if bits == 32 else (padding.word & 0xFFFF) * 0x10001
    m.issue(Img2col(dst, src, *axes, channels, spans[0].joined(), spans[1].joined(), word, boundary, transposed))


def _check_block(m: Machine, src: Place, axes: tuple[Axis, Axis], fields: Fields) -> None:
    width, channels = c0(src.dtype), fields["channel_size"]
    remainders = [count for count in (4, 8, 16, 32) if count < width and count * src.dtype.bits >= 32]
    legal = (channels % width == 0) & ((channels == width) | (m.chip.arch is not Arch.INFERENCE or src.dtype.bits == 4))
    for count in remainders:
        legal |= channels % width == count
    whole = f"{width}" if m.chip.arch is Arch.INFERENCE else f"a multiple of {width}"
    more = " or ".join(map(str, remainders))
    message = f"channel_size is {{}}, but for {src.dtype} must be {whole}, or {more} more than a multiple of {width}"
    m.require(legal, "invalid-argument", message, channels)

    vertical, horizontal = axes
    message = f"k_start_pt is {{}}, but must be a multiple of {width}"
    m.require(fields["k_start_pt"] % width == 0, "invalid-argument", message, fields["k_start_pt"])
    limits = [("k", width, channels * vertical.taps * horizontal.taps)]
    if src.dtype.bits != 32:
        limits.append(("m", ROWS, vertical.windows * horizontal.windows))
    for axis, unit, size in limits:
        extent = fields[f"{axis}_extension"]
        reaches_end = ir.round_up(extent, unit) + fields[f"{axis}_start_pt"] >= size
        message = f"{axis}_extension is {{}}, but must be a multiple of {unit} unless it reaches the end, at {{}}"
        m.require((extent % unit == 0) | reaches_end, "invalid-argument", message, extent, size)


def _layout(m: Machine, dst: Place, rows: Value, columns: Value, transposed: bool) -> Tiled:
    if transposed:
        rows, columns = columns, ir.round_up(rows, square(dst.dtype))
    packed = tiled(m.chip, dst, rows, columns)
    if dst.memory is Memory.UB:
        return Tiled(dst, ir.ceil_div(columns, c0(dst.dtype)) * FRACTAL, FRACTAL)
    if not m.chip.is_950:
        return packed
    given = m.register(REPEAT).dst_stride * FRACTAL
    k_step = ir.select(given == 0, packed.k_step, given)
    message = "this load writes columns of {} fractals only {} apart, so they overlap"
    hint = "set dst_stride with set_load_data_repeat_with_stride, and call load_data_with_stride"
    overlap = (k_step < packed.k_step) & (columns > c0(dst.dtype))
    m.report(overlap, "invalid-argument", "warning", message, packed.k_step // FRACTAL, k_step // FRACTAL, hint=hint)
    return Tiled(dst, FRACTAL, k_step)


def _load_v2(m: Machine, dst: Place, src: Place, params: Ref, given: Fields) -> None:
    """`given` holds the fields that V2 and V2Pro keep in different ways."""
    bits, width = src.dtype.bits, c0(src.dtype)
    if dst.memory is Memory.L0B and m.chip.arch in LIKE_A2 and bits < 16:
        raise Refusal(f"load_data: on {m.chip.name}, a 3D load takes only 16-bit and 32-bit elements to B2")
    fields = {**given, "channel_size": in_ranges(m, params, channel_size=65535)[0]}
    fields["filter_w"] += params.filter_size_w.to(ir.i64) * 256
    fields["filter_h"] += params.filter_size_h.to(ir.i64) * 256
    axes, repeat = _axes(m, fields, params.f_matrix_ctrl.to(ir.i64)), m.register(REPEAT)
    times = repeat.extra_times + 1
    sizes = [fields[name] for name in ("channel_size", "k_extension", "m_extension", "filter_w", "filter_h")]
    moves = times > 0
    for size in (*sizes, axes[0].size, axes[1].size):
        moves &= size > 0
    with ir.if_(moves):
        _check_axes(m, *axes)
        _check_block(m, src, axes, fields)
        k_unit = width * (2 if m.chip.arch is Arch.EDGE else 1)
        k_times, m_times = ir.select(repeat.along_k, times, 1), ir.select(repeat.along_k, 1, times)
        rows = Span(fields["m_start_pt"], fields["m_extension"], m_times, repeat.stride * ROWS)
        columns = Span(fields["k_start_pt"], ir.round_up(fields["k_extension"], width), k_times, repeat.stride * k_unit)

        def load(transposed: bool) -> None:
            layout = _layout(m, dst, rows.total, columns.total, transposed)
            _issue(
                m, layout, src, axes, fields["channel_size"], (rows, columns), transposed=transposed, boundary_unit=1
            )

        if dst.memory is not Memory.L0A:
            load(dst.memory is Memory.L0B)
            return
        with ir.if_(params.en_transpose):
            if bits >= (8 if m.chip.is_950 else 16):
                load(True)
            else:
                m.require(False, "invalid-argument", f"{m.chip.name} cannot transpose {src.dtype} in a 3D load")
        with ir.else_():
            load(False)


def _v2(m: Machine, dst: Place, src: Place, params: Ref, is_set_fmatrix: bool, is_set_padding: bool) -> None:
    _set_registers(m, dst, params, is_set_fmatrix, is_set_padding, 0)
    limits = {"k_extension": 65535, "m_extension": 65535, "k_start_pt": 65535, "m_start_pt": 32767}
    limits |= _WINDOW_LIMITS
    _load_v2(m, dst, src, params, dict(zip(limits, in_ranges(m, params, **limits), strict=True)))


_RESETS = Packed("IsResetLoad3dConfig", {"isSetFMatrix": "is_set_fmatrix", "isSetPadding": "is_set_padding"})


def _form(name: str, function: str, version: str, arguments: str, **options: Any) -> Callable[..., Move]:
    struct = StructTemplate(f"LoadData3DParams{version}", structs.load_3d_v1 if version == "V1" else structs.load_3d_v2)
    operands = {"dst": local(), "src": Tensor(), "params": Struct(struct)}
    switches = {"is_set_fmatrix": True, "is_set_padding": True}
    params = structs.retyped(struct.name, "params", f"pad_list l1_h l1_w {arguments}")
    return move(
        name,
        f"a 3D load ({version})",
        Signature(function, (TypeOf("dst"), _RESETS), parameters=("dst", "src", params)),
        operands | dict.fromkeys(switches, FLAG),
        defaults=switches,
        **_PATH,
        **options,
    )


_V2_ARGUMENTS = (
    f"channel_size k_extension m_extension k_start_pt m_start_pt {' '.join(WINDOW)} "
    "en_transpose en_small_k pad_value filter_size_w filter_size_h f_matrix_ctrl"
)
_V1_ARGUMENTS = (
    f"c1_index fetch_filter_w fetch_filter_h left_top_w left_top_h {' '.join(WINDOW)} "
    "jump_stride repeat_mode repeat_time c_size pad_value"
)


@_form("load_data", "LoadData", "V2", _V2_ARGUMENTS, dtypes=_V2_DTYPES)
def LOAD_3D_V2(m: Machine, dst: Place, src: Place, params: Ref, **switches: bool) -> None:
    if m.chip.is_950:
        repeat = m.register(REPEAT)
        repeat.set(m.register(PENDING_REPEAT))
        repeat.dst_stride = ir.ceil_div(ir.select(params.en_transpose, params.k_extension, params.m_extension), ROWS)
    _v2(m, dst, src, params, **switches)


LOAD_3D_WITH_STRIDE = _form(
    "load_data_with_stride", "LoadDataWithStride", "V2", _V2_ARGUMENTS, dtypes={Arch.A950: _V2_DTYPES[Arch.A950]}
)(_v2)


@move(
    "load_data",
    "a 3D load (V2Pro)",
    Signature("LoadData"),
    {"dst": local(), "src": Tensor(), "params": Struct(structs.LOAD_3D_V2_PRO)},
    dtypes=_V2_DTYPES,
    **_PATH,
)
def LOAD_3D_V2_PRO(m: Machine, dst: Place, src: Place, params: Ref) -> None:
    def unpacked(word: Value, bits: int, names: tuple[str, ...]) -> dict[str, Value]:
        return {name: index(word >> bits * place & (1 << bits) - 1) for place, name in enumerate(names)}

    block = unpacked(params.ext_config, 16, ("k_extension", "m_extension", "k_start_pt", "m_start_pt"))
    m.in_range("m_start_pt", block["m_start_pt"], 0, 32767)
    _load_v2(m, dst, src, params, block | unpacked(params.filter_config, 8, WINDOW))


@_form("load_data", "LoadData", "V1", _V1_ARGUMENTS, dtypes=on(OLDER, *B8, ir.f16))
def LOAD_3D_V1(m: Machine, dst: Place, src: Place, params: Ref, is_set_fmatrix: bool, is_set_padding: bool) -> None:
    _set_registers(m, dst, params, is_set_fmatrix, is_set_padding, 1)
    limits = {name: (1, highest) for name, highest in _WINDOW_LIMITS.items()}
    vertical, horizontal = axes = _axes(m, dict(zip(limits, in_ranges(m, params, **limits), strict=True)))
    _check_axes(m, *axes)
    corner = (-255, 32767)
    plane, tap_w, tap_h, left, top = in_ranges(
        m, params, c1_index=4095, fetch_filter_w=254, fetch_filter_h=254, left_top_w=corner, left_top_h=corner
    )
    jump, along_m, times, narrow = in_ranges(
        m, params, jump_stride=(1, 127), repeat_mode=1, repeat_time=(1, 255), c_size=1
    )
    width = c0(src.dtype)
    down, across = _window_at(m, "left_top_h", top, vertical), _window_at(m, "left_top_w", left, horizontal)
    row = down * horizontal.windows + across
    column = ((plane * vertical.taps + tap_h) * horizontal.taps + tap_w) * width
    # A narrow pixel is a quarter of a block, so a column of fractals holds four taps.
    channels = ir.select(narrow == 1, index(width // 4), _ENDLESS_PLANES * width)
    column = ir.select(narrow == 1, (tap_h * horizontal.taps + tap_w) // 4 * width, column)
    rows = Span(row, ROWS, ir.select(along_m == 1, times, 1), ROWS)
    columns = Span(column, ir.select(along_m == 1, 1, times) * width)
    layout = Tiled(dst, jump * FRACTAL, jump * FRACTAL)
    _issue(m, layout, src, axes, channels, (rows, columns), transposed=False, boundary_unit=BLOCK_BYTES)


def _window_at(m: Machine, name: str, corner: Value, axis: Axis) -> Number:
    offset = corner + axis.before
    message = f"{name} is {{}}, but windows start at {{}} and then every {{}} pixels"
    m.require(
        (offset >= 0) & (offset % axis.stride == 0), "invalid-argument", message, corner, -axis.before, axis.stride
    )
    return offset // axis.stride
