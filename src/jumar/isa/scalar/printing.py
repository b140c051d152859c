"""Debug output. As on the card it is collected per core, and shown in the cores' order when the launch ends."""

from __future__ import annotations

import ctypes
import json
import math
import os
import re
import struct
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from jumar import ir, output
from jumar.chips import Pipe
from jumar.ir import DType, Memory, Ref, Value
from jumar.isa import numerics
from jumar.isa.footprint import Access, Place, Use
from jumar.isa.machine import Machine
from jumar.isa.operands import UINT32, Operand, Several, Static, Struct, Tensor
from jumar.isa.records import Api, Context, Instruction, Refusal, Trait, api
from jumar.isa.signatures import Signature, Verbatim
from jumar.isa.tensor.shape_info import MAX_DIMS, SHAPE_INFO

MAX_CHARACTERS = 1 << 20
"""Per core and launch, as the card's buffer has."""
_CONVERSION = re.compile(r"%([-+ #0]*\d{0,3}(?:\.\d{0,3})?)(?:hh?|ll?|z)?(.?)", re.S)
_INTEGERS, _FLOATS = "diuxXocp", "fFeEgG"
_BYTE_VALUES = 256
_DUMPED = (Memory.GM, Memory.UB, Memory.L1, Memory.L0C)


class _Output:
    def __init__(self) -> None:
        self.texts: dict[int, list[str]] = {}
        self.sizes: dict[int, int] = {}

    def add(self, core: int, name: str, text: str) -> None:
        before = self.sizes.get(core, 0)
        self.sizes[core] = before + len(text)
        if before <= MAX_CHARACTERS:
            fits = self.sizes[core] <= MAX_CHARACTERS
            cut = f"{text[: MAX_CHARACTERS - before]}\n[the rest of {name}'s output does not fit its 1 MB buffer]\n"
            self.texts.setdefault(core, []).append(text if fits else cut)

    def show(self, completed: bool) -> None:
        text = "".join(text for core in sorted(self.texts) for text in self.texts[core])
        encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
        sys.stdout.write(text.encode(encoding, "backslashreplace").decode(encoding))
        sys.stdout.flush()
        self.texts.clear()


def flush_output(launch: Any) -> None:
    """Show what the cores have printed so far."""
    if _Output in launch.shared:
        launch.shared[_Output].show(False)


def _write(context: Any, text: str) -> None:
    launch = context.launch
    if _Output not in launch.shared:
        launch.shared[_Output] = _Output()
        launch.on_end.append(launch.shared[_Output].show)
    launch.shared[_Output].add(context.id, context.name, text)


def _constant(data: Any) -> Value:
    return ir.Symbol(json.dumps(data).encode() + b"\0")


def _conversions(template: str) -> list[str]:
    return [match[2] for match in _CONVERSION.finditer(template) if match[2] != "%"]


def with_strings(template: str, params: Sequence[Any]) -> tuple[str, list[Any]]:
    """Put the constant strings into the format, as text, and return it with the other values."""
    rest, values = list(params), []

    def place(match: re.Match[str]) -> str:
        if match[2] == "%" or not rest:
            return match[0]
        param = rest.pop(0)
        if isinstance(param, str) and match[2] == "s":
            return (f"%{match[1]}s" % param).replace("%", "%%")
        values.append(param)
        return match[0]

    return _CONVERSION.sub(place, template) if isinstance(template, str) else template, values + rest


def fitted(template: str, params: Sequence[Any]) -> str:
    """The format, with a conversion that suits each of these values, and no other conversion."""
    rest = list(params)

    def suiting(param: Any, flags: str = "", code: str = "") -> str:
        codes = "s" if isinstance(param, str) else _FLOATS if param.type.is_float else _INTEGERS
        if code == "s" and codes == _INTEGERS:  # a bool, or the address of a string that is chosen at run time
            return "%d" if param.type.bits < 64 else "%p"
        return f"%{flags}{code if code and code in codes else codes[0]}"

    def convert(match: re.Match[str]) -> str:
        if match[2] == "%":
            return match[0]
        return suiting(rest.pop(0), *match.groups()) if rest else f"%{match[0]}"

    text = _CONVERSION.sub(convert, template)
    return text + "".join(f" {suiting(param)}" for param in rest)


def _print(context: Any, constant: int, *words: int) -> None:
    template, widths = json.loads(ctypes.string_at(constant))
    values = iter(zip(words, widths, strict=True))

    def convert(match: re.Match[str]) -> str:
        flags, code = match.groups()
        if code == "%":
            return "%"
        word, bits = next(values)
        if code in _FLOATS:
            return f"%{flags}{code}" % struct.unpack("d", struct.pack("q", word))
        number = word if code in "di" else word % (1 << (8 if code == "c" else max(bits, 32)))
        return f"{number:#x}" if code == "p" else f"%{flags}{code}" % number

    _write(context, _CONVERSION.sub(convert, template))


def printf(m: Machine, desc: str, params: Sequence[Value]) -> None:
    """C's formats. It may also be called inside an instruction."""
    codes = _conversions(desc)
    if len(codes) != len(params):
        raise Refusal(f"printf's format has {len(codes)} conversions, but it got {len(params)} values")
    for code, value in zip(codes, params, strict=True):
        is_float = isinstance(value.type, DType) and value.type.is_float
        if is_float and value.type.bits < 16:
            raise Refusal(f"printf cannot show a {value.type}", "use dump_tensor, or reinterpret the tensor as uint8")
        if not code or code not in (_FLOATS if is_float else _INTEGERS):
            raise Refusal(f"printf cannot show a {value.type} with '%{code}'", f"use '%{'f' if is_float else 'd'}'")
    m.host_call(_print, _constant([desc, [value.type.bits for value in params]]), *params)


def _numbers(data: np.ndarray, name: str) -> np.ndarray:
    if name.startswith(("bfloat", "float8")):
        import ml_dtypes

        return data.view(getattr(ml_dtypes, name)).astype(np.float32)
    return data.view(np.uint8 if ir.DTYPES[name].bits < 8 or name == ir.hif8.name else name)


def _dump(context: Any, constant: int, address: int, label: int, count: int, rank: int, *shape: int) -> None:
    memory, name = json.loads(ctypes.string_at(constant))
    dtype = ir.DTYPES[name]
    data = context.view(Memory[memory], address, count // 2 if dtype.bits == 4 else count * dtype.size)
    numbers = _numbers(data[: len(data) // dtype.size * dtype.size].copy(), name)
    if dtype is ir.hif8 and Memory[memory] is not Memory.SCRATCH:
        numbers = context.view(Memory.SCRATCH, 0, _BYTE_VALUES * ir.f32.size).view(np.float32)[numbers]
    if rank and 0 < (total := math.prod(shape[:rank])) <= MAX_CHARACTERS:
        shown = np.full(total, "-", object)
        shown[: len(numbers)] = [str(number) for number in numbers[:total]]
        numbers = shown.reshape(shape[:rank])
    text = np.array2string(numbers, separator=", ", threshold=sys.maxsize, max_line_width=120, formatter={"all": str})
    position = {"BT": "BIAS", "FB": "FIXBUF"}.get(memory, memory)  # as the card calls them
    heading = f"DumpTensor: desc={label}, addr={address:#x}, data_type={name}, position={position}, dump_size={count}"
    if Memory[memory] is Memory.SCRATCH:
        heading = f"DumpTensor: desc={label}, data_type={name}, position=register, dump_size={count}"
    where = f"core={context.name}, line={os.path.basename(context.location.file)}:{context.location.line}"
    _write(context, f"{heading}, {where}\n{text}\n")


@dataclass(frozen=True, eq=False)
class _Inspect(Instruction):
    tensor: Place
    count: Value
    pipe = Pipe.S
    traits = Trait.UNCACHED

    def footprint(self, m: Machine) -> Iterator[Access]:
        yield Access(self.tensor, Use.READ, self.tensor.bytes_of(self.count), name="tensor")

    def meaning(self, m: Machine) -> None:
        pass


def dump_tensor(m: Machine, tensor: Place, desc: Value, dump_size: Value, shape_info: Ref | None = None) -> None:
    memories = _DUMPED + (Memory.BT, Memory.FB) * m.chip.is_950
    if tensor.memory not in memories:
        *names, last = (memory.name for memory in memories)
        raise Refusal(f"a tensor in {tensor.memory.name} cannot be dumped; those in {', '.join(names)} and {last} can")
    m.in_range("dump_size", dump_size, 0, MAX_CHARACTERS)
    inspect = _Inspect(tensor, dump_size)
    m.barrier(None)
    m.issue(inspect)
    shape = (0,) if shape_info is None else (shape_info.shape_dim, *(shape_info.shape[dim] for dim in range(MAX_DIMS)))
    with ir.if_(True) if inspect.core is None else m.only_on(inspect.core):
        if tensor.dtype is ir.hif8:  # NumPy has no such type, so a table of its numbers goes with it
            ir.store(Memory.SCRATCH, 0, numerics.widen(ir.const(range(_BYTE_VALUES), ir.u8), ir.hif8))
        show(m, tensor, desc, dump_size, shape)


def show(m: Machine, place: Place, desc: Value, count: Value, shape: Sequence[Value | int] = (0,)) -> None:
    """`shape` starts with its length. What lies in scratch memory is a register."""
    m.host_call(_dump, _constant([place.memory.name, place.dtype.name]), place.address, desc, count, *shape)


def _save(context: Any, constant: int, address: int, nbytes: int) -> None:
    memory, path = json.loads(ctypes.string_at(constant))
    shared = context.launch.shared
    # The lowest core's stays, so that the file does not depend on which thread came last.
    if context.id <= shared.setdefault((_save, path), context.id):
        shared[_save, path] = context.id
        try:
            output.save(path, context.view(Memory[memory], address, nbytes).tobytes())
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", error)
            raise context.error("invalid-argument", f"to_file cannot write {path!r}: {reason}") from None


def to_file(m: Machine, tensor: Place, file_name: str) -> None:
    """Drain the pipes, and save the tensor's bytes."""
    assert tensor.end is not None
    nbytes = ir.maximum(ir.minimum(tensor.end, m.chip.memory_bytes.get(tensor.memory.name, 0)) - tensor.address, 1)
    inspect = _Inspect(tensor.as_type(ir.u8), nbytes)
    m.barrier(None)
    m.issue(inspect)
    with ir.if_(True) if inspect.core is None else m.only_on(inspect.core):
        m.host_call(_save, _constant([tensor.memory.name, file_name]), tensor.address, nbytes)


@dataclass(frozen=True)
class _Printable(Operand):
    def accepts(self, arg: Any) -> bool:
        return isinstance(arg, Value | int | float)

    def describe(self) -> str:
        return "a number, an address or a constant string"

    def prepare(self, arg: Any, others: Any) -> Value:
        return ir.as_value(arg)


PRINTF = Api(
    "printf",
    Verbatim("AscendC::printf({desc}, {params:list})", "printf"),
    {"desc": Static(str), "params": Several(_Printable())},
    printf,
    inline=True,
)
DUMP_TENSOR = api(
    "dump_tensor",
    Signature("DumpTensor"),
    {"tensor": Tensor(), "desc": UINT32, "dump_size": UINT32, "shape_info": Struct(SHAPE_INFO)},
)(dump_tensor)


@api(
    "dump_acc_chk_point",
    Signature("DumpAccChkPoint"),
    {"tensor": Tensor(), "index": UINT32, "count_off": UINT32, "dump_size": UINT32},
)
def DUMP_CHECKPOINT(m: Machine, tensor: Place, index: Value, count_off: Value, dump_size: Value) -> None:
    dump_tensor(m, tensor[count_off], index, dump_size)


@api("print_time_stamp", Signature("PrintTimeStamp"), {"desc_id": UINT32})
def PRINT_TIME_STAMP(m: Machine, desc_id: Value) -> None:
    printf(m, "desc_id is %u, timeStamp is %llu (simulator steps, not cycles)\n", (desc_id, m.core.work))


@api("device_assert", Verbatim("AscendC::Trap()", "Trap"), {"message": Static(str)}, inline=True, runs_in=Context.ANY)
def FAIL(m: Machine, message: str) -> None:
    """The trap of a failed assertion, which the simulator reports in the assertion's own words."""
    m.require(False, "invalid-argument", message.replace("{", "{{").replace("}", "}}"))


def _mark(m: Machine) -> None:
    """It only tells the vendor's profiler where to look."""


PROFILE_START = Api("metrics_prof_start", Signature("MetricsProfStart"), {}, _mark, inline=True)
PROFILE_STOP = Api("metrics_prof_stop", Signature("MetricsProfStop"), {}, _mark, inline=True)
