"""Runs a kernel on the card, and waits for it."""

from __future__ import annotations

import contextlib
import ctypes
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np

from jumar import ir
from jumar.ascendc.scheduling import whole_chip_barrier
from jumar.chips import Arch
from jumar.device import acl, bisheng
from jumar.device.card import Card
from jumar.device.errors import AclError, CardError
from jumar.device.memory import Copies
from jumar.sim.program import check_legality
from jumar.sim.run.buffers import Buffer, buffer_of, require_plain

_WORD = struct.Struct("<Q")
_LEAST_ALIGNMENT = 4
_PYTHON_NUMBERS: dict[ir.DType, Any] = {ir.i8: np.int8, ir.i32: np.int32, ir.f32: np.float32}


class CardKernel:
    def __init__(self, kernel: ir.Kernel, options: bisheng.Options, card: Card) -> None:
        if kernel.options.get("hccl_groups"):
            raise CardError(
                f"kernel {kernel.name} has hccl_groups, and Jumar cannot create HCCL contexts on a card. Simulate it "
                "with `jumar run`, or build the source from `jumar emit` into a CANN operator"
            )
        check_legality(kernel, card.chip)
        self.kernel, self.card = kernel, card
        self.binary = bisheng.build(kernel, card.chip, options, card.toolkit)
        self._barrier = whole_chip_barrier(kernel)

    def launch(self, blocks: int, stream: Any, arguments: Sequence[Any]) -> None:
        card = self.card
        device = card.device()
        self._check_blocks(blocks, device)
        values = [_value(param, given, device) for param, given in zip(self.kernel.params, arguments, strict=True)]
        if self.kernel.kernel_type.has_sync_hardware:
            has_address = card.chip.arch in (Arch.A2, Arch.A3)
            values.append(_WORD.pack(card.acl.get("aclrtGetHardwareSyncAddr") if has_address else 0))
        current = card.current_stream()
        chosen = card.stream(stream)
        if chosen != current and any(map(_is_on_card, arguments)):
            card.synchronize(current)  # what fills the tensors may still be running there
        function = card.function(self.binary, device)
        with Copies(card.acl, (value for value in values if isinstance(value, Buffer))) as copies:
            copies.send()
            block = _packed([_WORD.pack(copies.address_of(v)) if isinstance(v, Buffer) else v for v in values])
            self._run(function, blocks, chosen, ctypes.create_string_buffer(block, len(block)))
            copies.fetch()

    def _run(self, function: int, blocks: int, stream: int, block: ctypes.Array[ctypes.c_char]) -> None:
        card = self.card
        mode = acl.one_option(acl.SCHEDULE_MODE_ATTRIBUTE, acl.BATCH_MODE) if self._barrier else None
        try:
            card.acl.call("aclrtLaunchKernelWithHostArgs", function, blocks, stream, mode, block, len(block), None, 0)
            card.synchronize(stream)
        except AclError as error:
            error.add_note(f"in kernel {self.kernel.name}; `jumar check` looks for a kernel's faults on the simulator")
            raise
        except KeyboardInterrupt:
            with contextlib.suppress(AclError):
                card.synchronize(stream)  # its memory must outlive the kernel
            raise

    def _check_blocks(self, blocks: int, device: int) -> None:
        if self._barrier:
            is_vector = not (self.kernel.kernel_type.cube_cores or self.card.chip.has_unified_cores)
            if blocks > (most := self.card.cores(device, is_vector)):
                raise CardError(
                    f"kernel {self.kernel.name} would hang in {self._barrier}: it is launched with {blocks} blocks, "
                    f"and this {self.card.soc_name} runs {most} at once"
                )


def _is_on_card(argument: Any) -> bool:
    device = getattr(argument, "device", None)
    return getattr(device, "type", None) == "npu" and not hasattr(argument, "_jumar_host")


def _value(param: ir.Value | ir.Var, argument: Any, device: int) -> bytes | Buffer:
    """The bytes of a parameter, or the host memory whose copy it points to."""
    if isinstance(param, ir.Var):
        return buffer_of(param.label, np.frombuffer(argument.pack(), np.uint8))
    if not isinstance(param.type, ir.Pointer):
        return (argument if isinstance(argument, np.generic) else _PYTHON_NUMBERS[param.dtype](argument)).tobytes()
    if not _is_on_card(argument):
        return buffer_of(param.name, argument)
    require_plain(param.name, argument)
    if argument.device.index != device:
        raise ValueError(
            f"argument '{param.name}' is on {argument.device}, but the current device is {device}; "
            f"call torch.npu.set_device({argument.device.index}) first"
        )
    return _WORD.pack(argument.data_ptr())


def _packed(values: Sequence[bytes]) -> bytes:
    """As bisheng lays parameters out: each at a multiple of its size, and of 4. The block may not be empty."""
    block = bytearray()
    for value in values:
        block += bytes(-len(block) % max(len(value), _LEAST_ALIGNMENT)) + value
    return bytes(block + bytes(-len(block) % _WORD.size)) or bytes(_WORD.size)
