"""Which cores a kernel starts, where its author has not said."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import Any

from jumar.chips import CoreKind, KernelType
from jumar.ir import StructType, nodes


class LibraryObjectType(StructType):
    """The type of an object, such as a Matmul, that decides the type of any kernel that declares one."""

    @property
    def kernel_type(self) -> KernelType | None:
        """None if it only needs a cube core."""
        raise NotImplementedError


def inferred(statements: Iterable[Any], needed: Iterable[CoreKind] = ()) -> KernelType:
    """The type of the kernel that has these statements, as `ir.walk` gives them, and these cores at least."""
    calls, demanded = [], None
    cores: set[CoreKind | None] = set(needed)
    for node in statements:
        if isinstance(node, nodes.Call):
            calls.append(node)
        elif isinstance(node, nodes.Declare) and isinstance(node.var.type, LibraryObjectType):
            demanded = node.var.type.kernel_type or demanded
            cores.add(CoreKind.AIC)
    cores |= {call.api.core_of(call.args) for call in calls}
    return demanded or for_cores(cores, any(call.api.needs_sync_hardware for call in calls))


def for_cores(cores: Collection[CoreKind | None], synchronises: bool) -> KernelType:
    """The type that starts these kinds of core. Only a mixed type has the hardware to synchronise cores."""
    if CoreKind.AIC not in cores:
        return KernelType.MIX_AIV_1_0 if synchronises else KernelType.AIV_ONLY
    if CoreKind.AIV in cores:
        return KernelType.MIX_AIC_1_2
    return KernelType.MIX_AIC_1_0 if synchronises else KernelType.AIC_ONLY
