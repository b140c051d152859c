"""Where each thread keeps its arrays, and the variables that outlive a barrier: in scratch memory."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from jumar import ir
from jumar.ir import Block, DType, Extent, Memory, Value, Var, nodes
from jumar.isa.records import NotSimulated
from jumar.isa.simt.lanes import WARP, Mask, filled, repeated
from jumar.sim.compile.simt.affine import constant
from jumar.sim.compile.simt.fission import Phase, Phases

Access = nodes.Load | nodes.Store


def shape_of(type_: ir.Type) -> tuple[DType, int]:
    """The type of a lane, and how many each thread has. A pointer is held as its bits."""
    if isinstance(type_, ir.VectorType):
        return type_.dtype, type_.lanes
    return type_ if isinstance(type_, DType) else ir.u64, 1


def moved_by(access: Access) -> Value:
    return access.result if isinstance(access, nodes.Load) else access.value


@dataclass(frozen=True, eq=False)
class ThreadArray:
    """`nbytes` for each thread, in scratch memory. A warp's threads take turns at `chunk` bytes each.

    Every access covers whole chunks, so one with the same index in every thread is one vector load or store.
    """

    start: int
    nbytes: int
    chunk: int
    warp_stride: int
    """0 if no barrier separates its uses, so that each warp in turn can have the same bytes."""

    def load(self, warp: Value, dtype: DType, width: int = 1, offset: Value | int = 0) -> Value:
        """`offset` is in bytes: of the first lane, or a vector with that of each lane."""
        if dtype is ir.bool_:
            return self.load(warp, ir.u8, width, offset) != 0
        unit, address, order = self._layout(warp, dtype, width, offset)
        value = ir.load(Memory.SCRATCH, address, unit[len(order)])
        return ir.shuffle(value, order).view(dtype[WARP * width])

    def store(self, warp: Value, value: Value, mask: Mask, width: int = 1, offset: Value | int = 0) -> None:
        value = filled(value.to(ir.u8) if value.dtype is ir.bool_ else value, width)
        if mask is not None:
            value = ir.select(repeated(mask, value.lanes), value, self.load(warp, value.dtype, width, offset))
        unit, address, order = self._layout(warp, value.dtype, width, offset)
        ir.store(Memory.SCRATCH, address, ir.shuffle(value.view(unit[len(order)]), np.argsort(order).tolist()))

    def _layout(self, warp: Value, dtype: DType, width: int, offset: Value | int) -> tuple[DType, Value, list[int]]:
        """The type to move, its address, and where in what is moved each of the value's units lies."""
        unit = dtype if dtype.size <= self.chunk else ir.unsigned(self.chunk * 8)
        units, per_chunk = width * dtype.size // unit.size, self.chunk // unit.size
        start, offset = warp.to(ir.i64) * self.warp_stride + self.start, ir.as_value(offset).to(ir.i64)
        thread, own = np.divmod(np.arange(WARP * units), units)
        if not offset.lanes:
            order = (own // per_chunk * WARP + thread) * per_chunk + own % per_chunk
            return unit, start + offset * WARP, order.tolist()
        byte = repeated(offset, WARP * units) + constant(own * unit.size % dtype.size, ir.i64)
        inside = byte & self.chunk - 1
        address = start + (byte - inside) * WARP + inside + constant(thread * self.chunk, ir.i64)
        return unit, address, list(range(WARP * units))


class Storage:
    """Lays out the scratch memory of one vector function. It is `used` bytes long."""

    def __init__(self, phases: Phases, warps: int, kernel: ir.Kernel) -> None:
        self.used, self._warps = 0, warps
        self.variables: dict[Var, ThreadArray] = {}
        self._private: dict[Extent, ThreadArray] = {}
        self._whole: Extent | None = None
        statements = list(ir.walk(phases.body))
        self._definitions = {node.result: node for node in statements if isinstance(node, nodes.Compute)}
        declared = (node.var for node in statements if isinstance(node, nodes.Declare))
        for var in {**phases.lasting, **dict.fromkeys(var for var in declared if _is_aggregate(var.type))}:
            dtype, width = shape_of(var.type)
            nbytes = var.type.size if _is_aggregate(var.type) else dtype.size * width
            chunk = var.type.alignment if _is_aggregate(var.type) else nbytes
            self.variables[var] = self._array(nbytes, chunk, var in phases.lasting)
        self._lay_out_private(list(_private_accesses(phases.body)), kernel)

    def private(self, access: Access) -> tuple[Extent, ThreadArray | None]:
        """The part of private memory that an access must stay in. If no thread writes it, they all read the core's."""
        extent = self._whole or access.extent
        assert extent is not None
        return extent, self._private.get(extent)

    def _lay_out_private(self, accesses: list[tuple[Access, object]], kernel: ir.Kernel) -> None:
        """Each of the user's arrays gets a layout that suits its accesses, if every access says which it reaches."""
        if any(access.extent is None or access.extent.nbytes is None for access, _ in accesses):
            self._whole = Extent("the stack", 0, kernel.private_bytes)
        chunks: dict[Extent, int] = {}
        phases: dict[Extent, set[object]] = {}
        for access, phase in accesses:
            extent, (dtype, width) = self._whole or access.extent, shape_of(moved_by(access).type)
            assert extent is not None
            run = 1 if access.address.lanes else width
            chunk = max(math.gcd(run * dtype.size, self._multiple(access.address), extent.start or 0), dtype.size)
            chunks[extent] = math.gcd(chunks.get(extent, 0), chunk)
            phases.setdefault(extent, set()).add(phase)
        written = {self._whole or access.extent for access, _ in accesses if isinstance(access, nodes.Store)}
        for extent, chunk in chunks.items():
            if extent not in written and (extent.start or 0) + (extent.nbytes or 0) <= kernel.private_bytes:
                continue
            if self._whole and kernel.private_data:
                raise NotSimulated("a thread's access to data that the kernel's stack starts with is not simulated")
            lasts = len(phases[extent]) > 1 or None in phases[extent]
            self._private[extent] = self._array(extent.nbytes or 0, chunk, lasts)

    def _multiple(self, value: Value, depth: int = 24) -> int:
        """A number that divides this integer; 0 if that is 0."""
        if isinstance(value, ir.Const):
            return abs(value.value) if isinstance(value.value, int) else 1
        node = self._definitions.get(value)
        if node is None or not depth or node.op not in ("add", "sub", "mul", "shl", "convert", "copy"):
            return 1
        if node.op == "shl":
            count = node.args[1].value if isinstance(node.args[1], ir.Const) else 0
            return self._multiple(node.args[0], depth - 1) << count % value.type.bits if not value.lanes else 1
        multiples = [self._multiple(arg, depth - 1) if shape_of(arg.type)[0].is_integer else 1 for arg in node.args]
        return math.prod(multiples) if node.op == "mul" else math.gcd(*multiples)

    def _array(self, nbytes: int, chunk: int, lasts: bool) -> ThreadArray:
        array = ThreadArray(self.used, nbytes, math.gcd(chunk, nbytes, 64), WARP * nbytes if lasts else 0)
        self.used += -(-WARP * nbytes * (self._warps if lasts else 1) // 64) * 64
        if self.used > ir.SCRATCH_BYTES:
            message = f"the threads of this vector function hold over {ir.SCRATCH_BYTES} bytes, more than is simulated"
            raise NotSimulated(message, "use smaller fragments")
        return array


def _is_aggregate(type_: ir.Type) -> bool:
    return isinstance(type_, ir.ArrayType | ir.StructType)


def _private_accesses(block: Block, repeats: bool = False) -> Iterator[tuple[Access, object]]:
    """Each with its phase, or with None if that phase can run more than once."""
    for node in block:
        if isinstance(node, Phase):
            for inner in ir.walk(node.body):
                if isinstance(inner, Access) and inner.memory is Memory.PRIVATE:
                    yield inner, None if repeats else node
        else:
            for inside in nodes.blocks_of(node):
                yield from _private_accesses(inside, repeats or isinstance(node, nodes.For | nodes.While))
