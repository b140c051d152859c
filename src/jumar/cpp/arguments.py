"""From Python's arguments to a C++ kernel's parameters."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from jumar import ir
from jumar.arguments import dtype_of, is_array, number_problem
from jumar.cpp.parameters import Array, CType, Parameter, Struct
from jumar.errors import bad_argument
from jumar.sim.run.buffers import buffer_of


def converted(kernel: str, parameters: list[Parameter], args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[Any]:
    if kwargs or len(args) != len(parameters):
        args = _in_order(kernel, [parameter.name for parameter in parameters], args, kwargs)
    return [_argument(parameter.name, parameter.type, given) for parameter, given in zip(parameters, args, strict=True)]


def _in_order(kernel: str, names: list[str], args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
    if len(args) > len(names) or set(kwargs) != set(names[len(args) :]):
        given = ", ".join([f"{len(args)} arguments", *kwargs])
        raise bad_argument(TypeError(f"{kernel} takes ({', '.join(names)}), but was given {given}"))
    return (*args, *(kwargs[name] for name in names[len(args) :]))


def _argument(name: str, type_: CType, given: Any) -> Any:
    if isinstance(type_, ir.Pointer):
        return _pointer(name, type_, given)
    return _number(name, type_, given) if isinstance(type_, ir.DType) else _packed(name, type_, given)


def _bytes_of(given: Any) -> bytes | None:
    """An `asc` `Struct` packs itself."""
    if isinstance(given, bytes | bytearray | memoryview):
        return bytes(given)
    return given.pack() if hasattr(given, "ir_type") else None


def _pointer(name: str, type_: ir.Pointer, given: Any) -> Any:
    if is_array(given):
        wanted = ir.u8 if type_.dtype is ir.bool_ else type_.dtype
        # `GM_ADDR` is a pointer to bytes, and takes anything.
        if wanted is not None and wanted is not ir.u8 and (held := dtype_of(name, given)) is not wanted:
            raise bad_argument(TypeError(f"argument '{name}' has dtype {held}, but its parameter is a {wanted.cpp}*"))
        return buffer_of(name, given)
    if (data := _bytes_of(given)) is not None:
        return buffer_of(name, np.frombuffer(bytearray(data), np.uint8))
    if given is not None:
        kinds = "an array, a tensor, None, bytes or a Struct"
        raise bad_argument(
            TypeError(f"argument '{name}' is a pointer, so it takes {kinds}, not {type(given).__name__}")
        )
    return None


def _number(name: str, dtype: ir.DType, given: Any) -> int | float:
    number = given.item() if isinstance(given, np.generic) else given
    if dtype.is_float and dtype.bits < 16:
        raise bad_argument(TypeError(f"argument '{name}' is a {dtype}, which the scalar unit lacks"))
    if problem := number_problem(number, ir.f32 if dtype is ir.bf16 else dtype):
        raise bad_argument((TypeError if problem.startswith("must") else OverflowError)(f"argument '{name}' {problem}"))
    return float(number) if dtype.is_float else int(number)


def _packed(name: str, type_: CType, given: Any) -> bytes:
    if isinstance(type_, ir.Pointer):
        return _address(name, given).to_bytes(8, "little")
    if isinstance(type_, ir.DType):
        number = _number(name, type_, given)
        if isinstance(number, int):
            return number.to_bytes(type_.size, "little", signed=bool(type_.is_signed))
        return ir.float_bytes(number, type_)
    if (data := _bytes_of(given)) is not None:
        if len(data) != type_.size:
            raise bad_argument(ValueError(f"argument '{name}' has {len(data)} bytes, but its type has {type_.size}"))
        return data
    return _elements(name, type_, given) if isinstance(type_, Array) else _members(name, type_, given)


def _address(name: str, given: Any) -> int:
    """Of a pointer inside a struct. Only memory on the device has an address that a kernel can follow."""
    if is_array(given) and str(getattr(given, "device", "")).startswith("npu"):
        return int(given.data_ptr())
    if given is None or (isinstance(given, int) and 0 <= given <= ir.u64.max):
        return given or 0
    raise bad_argument(TypeError(f"argument '{name}' is a pointer in a struct, so it takes an npu tensor or None"))


def _elements(name: str, type_: Array, given: Any) -> bytes:
    items = given.ravel().tolist() if isinstance(given, np.ndarray) else given
    if isinstance(items, str) or not isinstance(items, Sequence) or len(items) > type_.length:
        raise bad_argument(TypeError(f"argument '{name}' takes a list of at most {type_.length} items"))
    packed = (_packed(f"{name}[{index}]", type_.element, item) for index, item in enumerate(items))
    return b"".join(packed).ljust(type_.size, b"\0")


def _members(name: str, type_: Struct, given: Any) -> bytes:
    """A field that is left out is zero."""
    members = {member.name: member for member in type_.members}
    if not isinstance(given, Mapping):
        kinds = f"a dict of its fields, a Struct or {type_.size} bytes"
        raise bad_argument(TypeError(f"argument '{name}' is a {type_.name}: give {kinds}, not {type(given).__name__}"))
    bits = 0
    for key, item in given.items():
        if (member := members.get(key)) is None:
            raise bad_argument(TypeError(f"{type_.name} has no field {key!r}; its fields are {', '.join(members)}"))
        field = int.from_bytes(_packed(f"{name}.{key}", member.type, item), "little")
        if member.bits:
            if not ir.DType("", member.type.kind, member.bits, "").wrap(item) == item:  # type: ignore[union-attr]
                raise bad_argument(OverflowError(f"argument '{name}.{key}' is {item}, but has {member.bits} bits"))
            field &= (1 << member.bits) - 1
        bits |= field << member.offset
    return bits.to_bytes(type_.size, "little")
