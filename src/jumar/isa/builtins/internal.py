"""The built-ins that only the vendor's own library calls."""

from __future__ import annotations

from typing import Any

from jumar import ir
from jumar.chips import LIBRARY_WORKSPACE_BYTES, Pipe
from jumar.ir import DType, Memory, Value
from jumar.isa.builtins.copies import with_cache_control
from jumar.isa.builtins.operands import QUALIFIERS, U8, U16, U32, U64, Off, built_in, field_of, pointer, unspelt
from jumar.isa.cube.load_calls import load_grid
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine, Register
from jumar.isa.operands import Address, Static
from jumar.isa.records import A2_A3, SINCE_A2, Api, Context, NotSimulated
from jumar.isa.scalar import printing, system
from jumar.isa.simd import tensor_ends
from jumar.isa.simd.builtins.printing import dump_in_registers
from jumar.isa.simd.builtins.table import IN_REGISTERS
from jumar.isa.tensor.shape_info import MAX_DIMS, SHAPE_INFO

SET_WORKSPACE = built_in("__set_kfc_workspace_addr", {"workspace": Address()}, chips=SINCE_A2, inline=True)(
    system.SET_SYS_WORKSPACE.body
)
SET_LIBRARY_AREA = built_in("jumar_library_area", {"start": U64}, chips=SINCE_A2, inline=True)(
    lambda m, start: m.register(system.LIBRARY_AREA).set((start.to(ir.i64), LIBRARY_WORKSPACE_BYTES))
)
VERSION = built_in("get_arch_ver", {}, result=ir.i64, chips=SINCE_A2, inline=True)(
    lambda m: ir.const(m.chip.arch.version << 32, ir.i64)
)


def _static_array(context: Any, nbytes: int) -> int:
    return int(context.zeroed_memory(nbytes))


@built_in("jumar_static_array", {"nbytes": U32}, result=ir.i64)
def STATIC_ARRAY(m: Machine, nbytes: Value) -> Value:
    """The address of an array that the library declares in global memory."""
    return m.host_call(_static_array, nbytes)


@built_in("jumar_note_tensor", {"start": U32, "nbytes": U32}, inline=True)
def NOTE_TENSOR(m: Machine, start: Value, nbytes: Value) -> None:
    if m.is_checking:
        m.routine(tensor_ends.note, start.to(ir.i64), nbytes.to(ir.i64))


UB_BYTES = built_in("get_shmem_sz", {}, result=ir.i64, pure=True, inline=True, runs_in=Context.ANY)(
    lambda m: ir.const(m.chip.memory_bytes["UB"], ir.i64)
)


def _watch(number: int) -> Api:
    def body(m: Machine, config: Value) -> None:
        """It has 16 bits each for the first and the last block, then one for each kind of access, and a switch."""
        blocks, kinds = (field_of(config, 48, 16), field_of(config, 32, 16)), range(31, 25, -1)
        fields = (number, *blocks, *(field_of(config, bit) != 0 for bit in (*kinds, 0)))
        system.CHECK_LOCAL_MEMORY_IA.body(m, ir.declare(system.WATCH_PARAMS, fields))

    guard = system.CHECK_LOCAL_MEMORY_IA.guard
    return built_in(f"set_data_exp_{number}", {"config": U64}, chips=A2_A3, guard=guard)(body)


WATCHES = [_watch(number) for number in range(system.WATCH_COUNT)]


_SOURCE_STRIDE = Register("source stride of a 2D load", ir.i64)
SET_SOURCE_STRIDE = built_in("set_mte2_src_para", {"config": U64}, inline=True)(
    lambda m, config: m.register(_SOURCE_STRIDE).set(config.to(ir.i32).to(ir.i64))
)


def _grid_load(suffix: str, dtype: DType | None) -> Api:
    def body(m: Machine, dst: Place, src: Place, dst_stride: Value, l2_cache_ctl: Value, **given: Value) -> None:
        start, counts = ([given[name].to(ir.i64) for name in pair] for pair in (("top", "left"), ("rows", "columns")))
        strides = m.register(_SOURCE_STRIDE).get(), dst_stride.to(ir.i64)
        source = with_cache_control(src, l2_cache_ctl)
        load_grid(m, dst, source, (start[0], start[1]), (counts[0], counts[1]), *strides, transposed=False)

    operands = {
        "dst": pointer(Memory.L1, dtype=dtype), "src": pointer(Memory.GM, dtype=dtype), "top": U32, "left": U32,
        "dst_stride": U16, "rows": U16, "columns": U16, "sid": U8, "decompression": Off(ir.u8), "l2_cache_ctl": U8,
    }  # fmt: skip
    return built_in(f"load_gm_to_cbuf_2dv2{suffix}", operands, pipe=Pipe.MTE2)(body)


GRID_LOADS = [_grid_load("", None), _grid_load("_s4", ir.i4)]


@unspelt("the runtime's buffer for printing", {}, result=ir.i64, chips=SINCE_A2, inline=True, runs_in=Context.ANY)
def PRINT_BUFFER(m: Machine) -> Value:
    """There is none. Only a call that `cpp/vendor_printing.py` does not know asks for it."""
    message = "this call of the toolkit's writes to its runtime's buffer for printing, so it shows nothing"
    m.report(True, "invalid-argument", "warning", message, hint="Jumar's own headers show them")
    return ir.const(0, ir.i64)


_DUMPED = {"tensor": pointer(Memory.GM, *QUALIFIERS.values()), "desc": U32, "dump_size": U32, "rank": U32}
_DUMPED |= {f"dim{axis}": U32 for axis in range(MAX_DIMS)}


@built_in("jumar_dump", _DUMPED, chips=SINCE_A2)
def DUMP(m: Machine, tensor: Place, desc: Value, dump_size: Value, rank: Value, **dims: Value) -> None:
    shape = ir.declare(SHAPE_INFO)
    shape.shape_dim = ir.minimum(rank, MAX_DIMS).to(ir.u8)
    for axis in range(MAX_DIMS):
        shape.shape[axis] = dims[f"dim{axis}"]
    printing.dump_tensor(m, tensor, desc, dump_size, shape)


@unspelt("the library's dump in a register function", _DUMPED, **IN_REGISTERS)
def DUMP_IN_REGISTERS(m: Machine, tensor: Place, desc: Value, dump_size: Value, **shape: Value) -> None:
    dump_in_registers(m, tensor, desc, dump_size)


@built_in("jumar_lacking", {"name": Static(str)}, chips=SINCE_A2, inline=True, runs_in=Context.ANY)
def LACKING(m: Machine, name: str) -> None:
    """The headers define each built-in that is not simulated as a call of this."""
    raise NotSimulated(f"the vendor's library calls the built-in {name} here, which Jumar does not simulate")
