"""Where kernels run, and on which chip."""

from __future__ import annotations

from enum import Enum

from asc.lib import runtime as rt
from asc.lib.runtime import Platform
from jumar import settings
from jumar.chips import Arch, KernelType, chip_named

__all__ = ["Backend", "CompilationArch", "KernelType", "Platform", "platform_to_arch", "set_platform"]


class Backend(Enum):
    Model = "Model"
    """The simulator."""
    NPU = "NPU"
    """A real card, except under the `jumar` commands and `jumar.activate()`, which always simulate."""


class CompilationArch(Enum):
    """The vendor compiler's name for a family of chips."""

    C220 = "c220"
    C310 = "c310"

    def __str__(self) -> str:
        return self.value


def platform_to_arch(platform: Platform | str) -> CompilationArch:
    chip = chip_named(platform.value if isinstance(platform, Platform) else platform)
    if chip.arch not in (Arch.A2, Arch.A3, Arch.A950):
        raise ValueError(f"pyasc has no CompilationArch for {chip.name}")
    return CompilationArch.C310 if chip.is_950 else CompilationArch.C220


def set_platform(
    backend: Backend | str, soc_version: Platform | str | None = None, device_id: int | None = None, check: bool = True
) -> None:
    """Choose the back end and the chip. With no chip, `--chip` or `JUMAR_CHIP` decides, or else Ascend910B1.

    On a card the chip is the card's, and `check` refuses at once if there is none or if it is of another family.
    """
    if not isinstance(backend, Backend) and backend not in Backend.__members__:
        raise ValueError(f"unknown backend {backend!r}; the back ends are Model and NPU")
    rt.set_soc_version(soc_version)
    if Backend(backend) is Backend.NPU:
        if check and not settings.choices.always_simulate:
            from asc.runtime.card import checked_card

            checked_card()
        rt.use_npu()
    else:
        rt.use_model()
    if device_id is not None:
        rt.set_device(device_id)
