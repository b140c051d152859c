"""Tensors that find their own place in UB."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from asc.language.core.dispatch import call
from asc.language.core.dtype import require_dtype
from asc.language.core.ir_value import RuntimeInt, describe, unwrap
from asc.language.core.tensor import LocalTensor
from asc.language.core.tracing import require_kernel
from jumar import ir
from jumar.ir import nodes
from jumar.isa.operands import INT
from jumar.isa.scalar.language import FITS_BUFFER
from jumar.isa.tensor.types import TPosition
from jumar.library.buffers import pools, queues

__all__ = ["LocalTensorAuto"]


@dataclass
class AutomaticTensors:
    """A kernel's automatic tensors, and what must come first in it for their sake."""

    pipe: ir.Var = field(default_factory=lambda: ir.Var(pools.TPIPE, "pipe"))
    prologue: ir.Block = field(default_factory=list)
    tensors: set[ir.Var] = field(default_factory=set)

    def placed_in(self, body: ir.Block) -> ir.Block:
        """The kernel with one pipe, made at its top, in place of any that it makes itself."""
        own = {node.var for node in ir.walk(body) if isinstance(node, nodes.Declare) and node.var.type is pools.TPIPE}

        def visit(node: ir.Node) -> None:
            if isinstance(node, nodes.Call):
                node.args = {name: self.pipe if _is_in(arg, own) else arg for name, arg in node.args.items()}
                if node.api is pools.CONSTRUCT_PIPE:
                    return
            if not (isinstance(node, nodes.Declare) and node.var in own):
                ir.keep(node, visit)

        with ir.into([]) as top, ir.at(self.prologue[0].location):
            ir.emit(nodes.Declare(self.pipe))
            pools.CONSTRUCT_PIPE(self.pipe)
        return top + self.prologue + ir.rewrite(body, visit)


def _is_in(argument: object, variables: set[ir.Var]) -> bool:
    return isinstance(argument, ir.Var) and argument in variables


class LocalTensorAuto(LocalTensor):
    """A tensor with a buffer of its own in UB. A kernel that has one gets its flags and barriers inserted.

    Made in a loop, it has the same buffer each time, as large as the first time asked for.
    """

    def __init__(self, dtype: ir.DType, shape: RuntimeInt | Sequence[RuntimeInt]) -> None:
        trace = require_kernel("LocalTensorAuto")
        require_dtype("a LocalTensorAuto's dtype", dtype)
        dims = unwrap(shape)
        dims = dims if isinstance(dims, tuple) else (dims,)
        for dim in dims:
            if not INT.accepts(dim) or (isinstance(dim, int) and dim <= 0):
                raise ValueError(f"a LocalTensorAuto's shape holds positive integers, not {describe(dim)}")
        count = math.prod(dims)
        nbytes = (count + 1) // 2 if dtype.bits == 4 else count * dtype.size
        automatic = trace.objects.setdefault(AutomaticTensors, AutomaticTensors())
        with ir.into(automatic.prologue):
            buffer = ir.declare(queues.buffer_type(TPosition.VECCALC), label="buffer")
            if isinstance(count, int):
                call(queues.INIT_BUFFER, automatic.pipe, buffer, nbytes)
                self.shape = dims
        if not isinstance(count, int):
            _allocate_once(automatic, buffer, nbytes)
        self.ref = call(queues.GET, buffer, dtype, count).ref
        automatic.tensors.add(self.ref)


def _allocate_once(automatic: AutomaticTensors, buffer: ir.Var, nbytes: ir.Value) -> None:
    with ir.into(automatic.prologue):
        allocated = ir.variable(0, nbytes.type, "allocated")
    with ir.if_(allocated.get() == 0):
        call(queues.INIT_BUFFER, automatic.pipe, buffer, nbytes)
        allocated.set(nbytes)
    FITS_BUFFER(nbytes, allocated.get())
