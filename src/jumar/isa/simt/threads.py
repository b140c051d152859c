"""A thread's place in its block, barriers, and what the threads of a warp do together."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from jumar import ir
from jumar.chips import Arch, Pipe
from jumar.errors import Kind
from jumar.ir import Value
from jumar.isa.builtins import functions
from jumar.isa.builtins.operands import BOOL, I32, I64, unspelt
from jumar.isa.footprint import round_to_blocks
from jumar.isa.machine import Machine
from jumar.isa.operands import Operand, Scalar, Several, Static
from jumar.isa.records import Api, Arguments, Context
from jumar.isa.signatures import builtin
from jumar.isa.simt.lanes import WARP, Mask, any_of, both, filled, repeated

FOLDS: dict[str, Callable[[Value, Value], Value]] = {
    "add": operator.add,
    "max": functions.maximum,
    "min": functions.minimum,
}
_IN_THREADS: dict[str, Any] = {"pipe": Pipe.V, "inline": True, "runs_in": Context.SIMT}


@dataclass(frozen=True, eq=False)
class WarpApi(Api):
    """Its body runs once for a warp. It gets each operand as the warp holds it, and the mask `running`.

    Of the other records that threads may call, a pure one works lane by lane, and the rest run thread by thread.
    """


def _for_warp(name: str, body: Callable[..., Any], result: Any, **operands: Operand) -> Api:
    """The compiler's own name for `asc_any` is `__any`."""
    return WarpApi(
        name, builtin(name.replace("asc_", "__")), operands, body, result=result, chips=(Arch.A950,), **_IN_THREADS
    )


def _shapes_the_loops(m: Machine, **operands: Any) -> None:
    raise AssertionError("the pass that turns threads into warps gives this call its meaning")


def _fence(m: Machine, running: Mask) -> None:
    """Stores land at once here, so a fence matters only to `check`."""
    m.release()


def _value_type(args: Arguments) -> ir.Type:
    return args["value"].type


def _along_axis(name: str) -> Api:
    def text(args: Arguments) -> str:
        return f"{name}.{'xyz'[args['axis']]}"

    return unspelt(name, {"axis": Static(int)}, text, result=ir.u32, pure=True, **_IN_THREADS)(_shapes_the_loops)


THREAD_INDEX, THREAD_COUNT = _along_axis("threadIdx"), _along_axis("blockDim")
LANE_INDEX = unspelt("laneid", {}, "laneid()", result=ir.u32, pure=True, **_IN_THREADS)(_shapes_the_loops)
BARRIER = Api("asc_syncthreads", builtin("__sync_workitems"), {}, _shapes_the_loops, chips=(Arch.A950,), **_IN_THREADS)
FENCES = {name: _for_warp(f"asc_{name}", _fence, None) for name in ("threadfence", "threadfence_block")}


@unspelt("launch bound", {"threads": I64, "most": Static(int)}, inline=True)
def WITHIN_BOUND(m: Machine, threads: Value, most: int) -> None:
    message = f"this function is started with {{}} threads, but its launch bound is {most}"
    m.require(threads <= most, "invalid-argument", message, threads, hint="declare it with __launch_bounds__(threads)")


def require(
    m: Machine, condition: Value, kind: Kind, message: str, values: tuple[Any, ...], running: Mask = None
) -> None:
    """Stop the launch unless the condition holds in every running lane. The first that fails gives its `values`."""
    if not (condition.lanes or any(isinstance(value, Value) and value.lanes for value in values)):
        m.require(condition, kind, message, *values)
        return
    fails = ~filled(condition)
    fails = fails if running is None else fails & repeated(running, fails.lanes)
    with ir.if_(any_of(fails), unlikely=True), ir.loop(fails.lanes) as lane:
        own = (value[lane] if isinstance(value, Value) and value.lanes else value for value in values)
        m.require(~fails[lane], kind, message, *own)


REQUIRE = WarpApi(
    "check",
    None,
    {"condition": Scalar(), "kind": Static(str), "message": Static(str), "values": Several(Scalar())},
    require,
    defaults={"values": ()},
    inline=True,
    runs_in=Context.ANY,
)
"""An assertion, or a check that a front end adds. `message` is a template for `Machine.require`."""


def _in_tensor(m: Machine, running: Mask, address: Value, nbytes: int, start: Value, end: Value, name: str) -> None:
    if m.is_checking:
        offset = filled(address - start)
        outside = both(running, (offset < 0) | (offset + nbytes > round_to_blocks(end) - start))
        first = ir.reduce("min", ir.select(outside, offset, ir.i64.max))
        message = f"a thread reaches bytes {{}} to {{}} of {name or 'a tensor'}, which has {{}}"
        hint = "check the index, or make the buffer larger"
        m.report(any_of(outside), "out-of-bounds", "error", message, first, first + nbytes, end - start, hint=hint)


IN_TENSOR = WarpApi(
    "tensor access",
    None,
    {"address": I64, "nbytes": Static(int), "start": I64, "end": I64, "name": Static(str)},
    _in_tensor,
    chips=(Arch.A950,),
    **_IN_THREADS,
)
"""Under `check`, a pointer that came from a tensor must stay in it."""


def _ballot(m: Machine, running: Mask, predicate: Value | bool = True) -> Value:
    votes = both(running, ir.as_value(predicate))
    return ir.reduce("or", ir.select(votes, ir.const([1 << thread for thread in range(WARP)], ir.u32), 0))


BALLOT = _for_warp("asc_ballot", _ballot, ir.u32, predicate=BOOL)
ACTIVE_MASK = _for_warp("asc_activemask", _ballot, ir.u32)
ANY = _for_warp("asc_any", lambda m, running, predicate: any_of(both(running, predicate)), ir.i32, predicate=BOOL)
ALL = _for_warp("asc_all", lambda m, running, predicate: ~any_of(both(running, ~predicate)), ir.i32, predicate=BOOL)


def butterfly(op: str, value: Value, threads: int, scale: int) -> Value:
    """Each thread gets the result for those of its group of `threads` that lie a multiple of `scale` away."""
    distance = threads // 2
    while distance >= scale:
        value = FOLDS[op](value, ir.shuffle(value, (thread ^ distance for thread in range(WARP))))
        distance //= 2
    return value


def _reduction(op: str) -> Api:
    def body(m: Machine, running: Mask, value: Value) -> Value:
        value, dtype = filled(value), value.dtype
        low, high = (-math.inf, math.inf) if dtype.is_float else (dtype.min, dtype.max)
        if running is not None:
            value = ir.select(running, value, ir.const({"add": 0, "max": low, "min": high}[op], dtype))
        return butterfly(op, value, WARP, 1)[0]

    return _for_warp(f"asc_reduce_{op}", body, _value_type, value=Scalar())


def _shuffle(name: str, source: Callable[[Value, Value, Value], Value], reaches_back: bool = False) -> Api:
    """`source` counts from the start of the thread's group. A thread whose source lies outside keeps its own value."""

    def body(m: Machine, running: Mask, value: Value, lane: Value, width: Value) -> Value:
        lane, width, own = lane.to(ir.i32), width.to(ir.i32), ir.iota(ir.i32, WARP)
        message = f"width is {{}}, but must be a power of two up to {WARP}"
        require(m, (width > 0) & (WARP % width == 0), "invalid-argument", message, (width,), running)
        first = own & -width
        wanted = source(own - first, lane, width) + first
        inside = (wanted >= (0 if reaches_back else first)) & (wanted < first + width)
        value, sources = filled(value), ir.select(inside, wanted, own) & WARP - 1
        result = ir.variable(value)
        with ir.loop(WARP) as thread:
            result.set(ir.insert(result.get(), thread, value[sources[thread]]))
        return result.get()

    return _for_warp(f"asc_{name}", body, _value_type, value=Scalar(), lane=I32, width=I32)


REDUCTIONS = {op: _reduction(op) for op in FOLDS}
SHUFFLES = {
    "shfl": _shuffle("shfl", lambda own, lane, width: lane & width - 1),
    "shfl_up": _shuffle("shfl_up", lambda own, lane, width: own - lane),
    "shfl_down": _shuffle("shfl_down", lambda own, lane, width: own + lane),
    "shfl_xor": _shuffle("shfl_xor", lambda own, lane, width: own ^ lane, reaches_back=True),
}


@dataclass(frozen=True)
class Groups:
    """Each group of `threads`, counted from `first`, reduces to `scale` results, which its threads take in turn."""

    threads: int
    scale: int = 1
    first: int = 0

    @property
    def is_tree(self) -> bool:
        return self.threads.bit_count() == 1 and self.scale <= WARP and self.first % min(self.threads, WARP) == 0

    @property
    def is_within_warp(self) -> bool:
        return self.threads <= self.scale or (self.threads <= WARP and self.is_tree)


ALL_REDUCE = WarpApi(
    "all-reduce",
    None,
    {"op": Static(str), "groups": Static(Groups), "value": Scalar(), "workspace": I64},
    lambda m, running, op, groups, value, workspace: butterfly(op, filled(value), groups.threads, groups.scale),
    defaults={"workspace": 0},
    result=_value_type,
    chips=(Arch.A950,),
    **_IN_THREADS,
)
"""A library's routine. Where a group spans several warps it is also a barrier, and the pass splits it up.

`workspace` is an address in UB with room for a number from each thread. Only emitted source uses it.
"""
