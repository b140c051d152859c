"""Every record, the chip's and the library's."""

from __future__ import annotations

from functools import cache

from jumar.isa import catalogue
from jumar.isa.catalogue import modules_in, records_in
from jumar.isa.records import Api

MODULES = (
    *catalogue.MODULES,
    *modules_in("jumar.library.buffers", "pools queues"),
    *modules_in("jumar.library.collectives", "client context"),
    *modules_in("jumar.library", "l1_gemm"),
    *modules_in("jumar.library.matmul", "batch_iteration iteration registration setters"),
    *modules_in("jumar.library.vector", "global_fill philox sequences"),
    *modules_in("jumar.library.vector", "activations broadcast flash_softmax lanes math quant reductions rmsnorm rows"),
    *modules_in("jumar.library.vector", "softmax softmax_grad sorting swiglu"),
)


@cache
def records() -> tuple[Api, ...]:
    return tuple(dict.fromkeys(records_in(MODULES)))


@cache
def record(id: str) -> Api:
    """The record with this `Api.id`. Modules are imported only until it is found."""
    for candidate in records_in(MODULES):
        if candidate.id == id:
            return candidate
    raise KeyError(f"no record has the id {id}")
