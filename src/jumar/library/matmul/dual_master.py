"""With `enable_mix_dual_master`, a cube core and its vector core both run the kernel, and meet at cross-core flags."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from jumar import ir
from jumar.chips import CoreKind, Pipe
from jumar.ir import Ref, Value
from jumar.isa.machine import Machine
from jumar.isa.sync.cross_core import CUBE_AND_VECTORS, set_flag, wait_flag

_OPERANDS_READY = 9
"""The vendor's flag to the cube core. The flag back has the Matmul's number."""


def check_cores(m: Machine) -> None:
    m.require(
        (m.core.cube_cores == 1) & (m.core.vector_cores == 1),
        "invalid-argument",
        "enable_mix_dual_master needs one vector core to each cube core",
        hint="leave kernel_type out, or make it MIX_AIC_1_1",
    )


@contextmanager
def on_cube_core(m: Machine, matmul: Ref, sync: bool, will_wait: Value | bool) -> Iterator[None]:
    """The cube core runs the body, after the vector core's earlier copies out. With `sync`, that core waits for it."""
    with m.only_on(CoreKind.AIV):
        set_flag(m, CUBE_AND_VECTORS, Pipe.MTE3, _OPERANDS_READY)
    with m.only_on(CoreKind.AIC):
        wait_flag(m, CUBE_AND_VECTORS, Pipe.S, _OPERANDS_READY)
        yield
        with ir.if_(ir.as_value(will_wait) | sync):
            set_flag(m, CUBE_AND_VECTORS, Pipe.FIX, matmul.job.object)
    if sync:
        await_result(m, matmul)


def await_result(m: Machine, matmul: Ref) -> None:
    with m.only_on(CoreKind.AIV):
        wait_flag(m, CUBE_AND_VECTORS, Pipe.S, matmul.job.object)
