"""Launches the kernels that a program carries, with the arguments that its host code gave."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from typing import Any

import numpy as np

from jumar import ir
from jumar.chips import CoreKind
from jumar.cpp.compiled import DeviceCode
from jumar.cpp.grids import Grid
from jumar.cpp.host.api.memory import is_on_device
from jumar.cpp.host.api.session import Session
from jumar.cpp.host.api.status import AclError, Status
from jumar.cpp.host.building import separate
from jumar.cpp.host.building.stubs import CODE_WORDS, DESCRIPTOR_WORDS, SLOT_BYTES
from jumar.cpp.host.targets import chip_for
from jumar.cpp.kernel import Kernel, kernels_in
from jumar.cpp.parameters import Parameter, Struct
from jumar.errors import CompileError, KernelError
from jumar.sim import registry
from jumar.sim.run.buffers import Buffer

_INTEGER, _FLOAT, _POINTER, _STRUCT = range(4)
"""The kinds of argument in `acl/jumar_launcher.h`."""


class Launches:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._kernels: dict[int, Kernel] = {}
        self._units: dict[int, dict[str, Kernel]] = {}

    def kernel(self, descriptor: int) -> Kernel:
        """The one that a stub describes at this address."""
        if descriptor not in self._kernels:
            host = self._session.host
            symbol, npu_arch, code, start, end = host.words(descriptor, DESCRIPTOR_WORDS)
            if code not in self._units:
                others = [each for each in range(start, end, 8 * CODE_WORDS) if each != code]
                self._units[code] = self._kernels_in(npu_arch, code, others if start else None)
            if (kernel := self._units[code].get(name := host.text(symbol))) is None:
                message = f"the host launches {name[1:]}, but the code that was compiled for the device lacks it"
                raise AclError(Status.RT_PARAM_INVALID, message)
            self._kernels[descriptor] = kernel
        return self._kernels[descriptor]

    def _kernels_in(self, npu_arch: int, own: int, others: list[int] | None) -> dict[str, Kernel]:
        def code_for(core: CoreKind) -> DeviceCode:
            code = self._code_at(own, core)
            if others is not None:
                code = separate.joined(code, [self._code_at(each, core) for each in others])
            code.keep_sources()
            return code

        try:
            return kernels_in(code_for, chip_for(npu_arch))
        except (ValueError, CompileError) as error:
            raise AclError(Status.RT_PARAM_INVALID, str(error)) from None

    def _code_at(self, address: int, core: CoreKind) -> DeviceCode:
        words = self._session.host.words(address, CODE_WORDS)
        return DeviceCode.unpacked(bytes(self._session.host.read(*(words[2:] if core is CoreKind.AIC else words[:2]))))

    def from_slots(self, kernel: Kernel, address: int) -> list[Any]:
        """The arguments of `<<<>>>`. The stub has put each register's worth into a slot."""
        host, parameters = self._session.host, kernel.imported.parameters
        data = host.read(address, SLOT_BYTES * sum(len(parameter.passed) for parameter in parameters))
        slots = (bytes(data[start : start + SLOT_BYTES]) for start in range(0, len(data), SLOT_BYTES))
        values = []
        for parameter in parameters:
            parts = [next(slots) for _ in parameter.passed]
            if parameter.is_by_address:
                given = bytes(host.read(int.from_bytes(parts[0][:8], "little"), parameter.type.size))
            else:
                given = parts[0] if len(parts) == 1 else b"".join(part[:8] for part in parts)
            values.append(_value(parameter, given))
        return values

    def from_list(self, kernel: Kernel, address: int, count: int) -> list[Any]:
        """The arguments of `ACLRT_LAUNCH_KERNEL`, each as a kind, a word and a size."""
        parameters, words = kernel.imported.parameters, self._session.host.words(address, 3 * count)
        if count != len(parameters):
            raise AclError(Status.RT_PARAM_INVALID, f"{kernel.name} takes {len(parameters)} arguments, not {count}")
        return [self._converted(each, *words[3 * index : 3 * index + 3]) for index, each in enumerate(parameters)]

    def _converted(self, parameter: Parameter, kind: int, word: int, nbytes: int) -> Any:
        type_ = parameter.type
        if isinstance(type_, Struct) and (kind == _POINTER or (kind == _STRUCT and nbytes == type_.size)):
            return bytes(self._session.host.read(word, type_.size))
        if isinstance(type_, ir.Pointer) and kind in (_POINTER, _INTEGER):
            return word % (1 << 64)
        if isinstance(type_, ir.DType) and kind in (_INTEGER, _FLOAT):
            number = struct.unpack("d", struct.pack("q", word))[0] if kind == _FLOAT else word
            with np.errstate(all="ignore"):
                return np.array(number).astype(_numpy_type(type_)).item()
        raise AclError(Status.RT_PARAM_INVALID, f"argument '{parameter.name}' does not have its parameter's type")

    def launch(self, kernel: Kernel, blocks: int | Grid, values: Sequence[Any]) -> None:
        parameters = kernel.imported.parameters
        pointers = {index: each.name for index, each in enumerate(parameters) if isinstance(each.type, ir.Pointer)}
        arguments = [
            _pointer(pointers[index], each) if index in pointers else each for index, each in enumerate(values)
        ]
        try:
            kernel.launch(blocks, arguments)
        except ValueError as error:
            raise AclError(Status.RT_PARAM_INVALID, str(error)) from None
        except KernelError as error:
            for index, name in pointers.items():
                if stray := _stray(values[index]):
                    error.add_note(f"  note: argument '{name}' points to {stray}")
            raise


def status_of(error: KernelError) -> Status:
    """What the card's next synchronisation would return."""
    is_vector = error.core.startswith("aiv")
    if error.kind == "deadlock":
        return Status.RT_VECTOR_CORE_TIMEOUT if is_vector else Status.RT_AICORE_TIMEOUT
    return Status.RT_VECTOR_CORE_EXCEPTION if is_vector else Status.RT_AICORE_EXCEPTION


def _numpy_type(dtype: ir.DType) -> np.dtype[Any]:
    if dtype is ir.bf16:
        import ml_dtypes  # here, as it is slow to load

        return np.dtype(ml_dtypes.bfloat16)
    return np.dtype(dtype.name)


def _value(parameter: Parameter, data: bytes) -> Any:
    type_ = parameter.type
    if isinstance(type_, ir.Pointer):
        return int.from_bytes(data[:8], "little")
    if isinstance(type_, ir.DType):
        return np.frombuffer(data, _numpy_type(type_), 1).item()
    return data[: type_.size].ljust(type_.size, b"\0")


def _pointer(name: str, address: int) -> Buffer | int:
    """One into the middle of an allocation stays an address, since the kernel may go back from it."""
    allocation = registry.allocation(address >> registry.ID_SHIFT)
    if allocation is None or allocation.address != address:
        return address
    return Buffer(name, allocation.host_address, allocation.nbytes, allocation=allocation)


def _stray(address: int) -> str:
    if not address or registry.allocation(address >> registry.ID_SHIFT):
        return ""
    return "device memory that has been freed" if is_on_device(address) else "the host's memory, not the device's"
