"""What threads do together: barriers, votes, and reductions over a warp or over a block."""

from __future__ import annotations

import re
from collections.abc import Callable

from jumar import ir
from jumar.ir import Value
from jumar.isa.records import NotSimulated
from jumar.isa.simt import threads
from jumar.tile import tir
from jumar.tile.importer import Handler, Importer
from jumar.tile.tir import Node

_ALL_REDUCE = "tl::AscendAllReduce"
_REDUCERS = {"Sum": "add", "Max": "max", "Min": "min"}


def _all_reduce(importer: Importer, call: Node) -> Value:
    name = str(call.args[0].value)
    match = re.fullmatch(_ALL_REDUCE + r"<tl::(\w+)Op, (\d+), (\d+), (\d+)>::run", name)
    if not match or match[1] not in _REDUCERS or tir.lanes_of(call) > 1:
        raise NotSimulated(f"the reduction {name} of {call.dtype} is not simulated")
    groups = threads.Groups(*map(int, match.groups()[1:]))
    workspace = 0 if groups.is_within_warp else importer.expr(call.args[2]).address
    return threads.ALL_REDUCE(_REDUCERS[match[1]], groups, importer.expr(call.args[1]), workspace)


def _with_result(function: Callable[..., Value]) -> Handler:
    return lambda importer, call: function(*map(importer.expr, call.args)).to(tir.dtype_of(call))


OPERATIONS: dict[str, Handler] = {
    _ALL_REDUCE: _all_reduce,
    **{f"tl.warp_reduce_{name.lower()}": _with_result(threads.REDUCTIONS[op]) for name, op in _REDUCERS.items()},
    "tl.ballot": _with_result(threads.BALLOT),
    "tl.ballot_sync": _with_result(lambda mask, predicate: threads.BALLOT(predicate) & mask.to(ir.u32)),
    "tl.activemask": _with_result(threads.ACTIVE_MASK),
    "tirx.tvm_storage_sync": lambda importer, call: threads.BARRIER(),
    # The generated code has nothing for this, as a warp's threads run in step.
    "tl.sync_warp": lambda importer, call: None,
    "tl.ascend_threadfence": lambda importer, call: threads.FENCES["threadfence"](),
}
