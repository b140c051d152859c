"""InitGlobalMemory and InitOutput: filling global memory from the UB that the pipe has not handed out."""

from __future__ import annotations

from jumar import ir
from jumar.chips import BLOCK_BYTES, REPEAT_BYTES, CoreKind, Pipe
from jumar.ir import Value
from jumar.isa.copy import dma
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine, Number
from jumar.isa.operands import GM, UINT32, UINT64, Scalar
from jumar.isa.records import SINCE_A2, api
from jumar.isa.signatures import Signature
from jumar.isa.sync import flags
from jumar.isa.vector.arithmetic import DUPLICATE
from jumar.isa.vector.mask import MAX_REPEATS, end_count_form
from jumar.library.buffers.pools import stack_buffer

_DTYPES = dict.fromkeys(SINCE_A2, (ir.f16, ir.bf16, ir.f32, ir.i16, ir.u16, ir.i32, ir.u32))


def _fill(m: Machine, dst: Place, size: Value, value: Number, most_bytes: int) -> None:
    m.in_range("size", size, 0, ir.u32.max)
    scratch, nbytes = stack_buffer(m, dst.dtype), dst.bytes_of(size)
    assert scratch.end is not None
    piece = ir.minimum(scratch.end - scratch.address, most_bytes)
    m.require(piece > 0, "capacity", "no UB is left above the pipe's buffers to fill from", hint="call it earlier")
    DUPLICATE.over(m, piece // dst.dtype.size, scratch, value)
    end_count_form(m)
    flags.order(m, Pipe.V, Pipe.MTE3)
    with ir.loop(0, nbytes, piece) as done:
        dma.copy(m, dst.at(done), scratch, ir.minimum(nbytes - done, piece))


@api(
    "init_global_memory",
    Signature("InitGlobalMemory"),
    {"dst": GM, "size": UINT64, "value": Scalar("dst")},
    pipe=Pipe.V,
    dtypes=_DTYPES,
)
def INIT_GLOBAL_MEMORY(m: Machine, dst: Place, size: Value, value: Value) -> None:
    with m.only_on(CoreKind.AIV):
        _fill(m, dst, size, value, MAX_REPEATS * REPEAT_BYTES)
        m.barrier(Pipe.MTE3)


@api(
    "init_output",
    Signature("InitOutput"),
    {"dst": GM, "size": UINT32, "value": Scalar("dst")},
    pipe=Pipe.V,
    dtypes=_DTYPES,
)
def INIT_OUTPUT(m: Machine, dst: Place, size: Value, value: Number = 0) -> None:
    with m.only_on(CoreKind.AIV):
        _fill(m, dst, size, value, MAX_REPEATS * BLOCK_BYTES)
