"""The methods that compute a batch of products."""

from __future__ import annotations

from jumar import ir
from jumar.ir import Memory, Ref, Value
from jumar.isa.cube.support import SWITCH
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine, Number
from jumar.isa.operands import (
    FLAG,
    GM,
    UB,
    UINT8,
    UINT32,
    Tensor,
    local,
)
from jumar.isa.records import Refusal
from jumar.library.matmul import staging, submission
from jumar.library.matmul.batch_geometry import result_start, results_per_batch
from jumar.library.matmul.enums import IterateMode, LayoutMode
from jumar.library.matmul.geometry import is_interleaved, result_width
from jumar.library.matmul.iteration import as_tensor, await_product, check_partial_sum, finish_product, result_tensor
from jumar.library.matmul.job import is_on, remember, spec_of
from jumar.library.matmul.methods import Switch, check_matches, member, method
from jumar.library.matmul.setters import set_batches
from jumar.library.matmul.submission import describe

_COUNTS = {"batch_a": UINT32, "batch_b": UINT32, "en_sequential_write": SWITCH}
_STRIDES = dict.fromkeys(("matrix_stride_a", "matrix_stride_b", "matrix_stride_c"), UINT32)
_SUMS = {"en_partial_sum": SWITCH, "en_atomic": UINT8}


def _begin(m: Machine, matmul: Ref, sequential: Switch, stride_a: Number, stride_b: Number, stride_c: Number) -> None:
    spec, job = spec_of(matmul), matmul.job
    m.in_range("matrix_stride_a", stride_a, 0, ir.u32.max)
    m.in_range("matrix_stride_b", stride_b, 0, ir.u32.max)
    m.report(stride_c != 0, "invalid-argument", "warning", "matrix_stride_c is reserved, and has no effect")
    if is_interleaved(spec.c):
        message = f"a C in the layout {spec.c.layout.name} cannot be written sequentially"
        m.require(~ir.as_value(sequential), "invalid-argument", message)
    for name, type_, layout in (("a", spec.a, job.a.layout), ("b", spec.b, job.b.layout), ("c", spec.c, job.c_layout)):
        if type_.layout is not LayoutMode.NORMAL:
            is_given = (layout.b > 0) & (layout.s > 0) & (layout.n > 0) & (layout.g > 0) & (layout.d > 0)
            message = f"the layout {type_.layout.name} needs a tiling made with set_{name}_layout"
            m.require(is_given, "invalid-argument", message)
    job.a.batch_stride, job.b.batch_stride = stride_a, stride_b
    submission.begin_product(m, matmul)


def _iterate_batch(
    m: Machine,
    matmul: Ref,
    tensor: Place,
    en_sequential_write: Value,
    batch_a: Value | None = None,
    batch_b: Value | None = None,
    matrix_stride_a: Number = 0,
    matrix_stride_b: Number = 0,
    matrix_stride_c: Number = 0,
    en_partial_sum: Switch = False,
    en_atomic: Number = 0,
    sync: bool = True,
    wait_iterate_batch: bool = False,
) -> None:
    spec, job = spec_of(matmul), matmul.job
    submission.check_mode(spec, "iterate_batch", IterateMode.ITERATE_MODE_BATCH)
    if batch_a is None or batch_b is None:
        if not spec.cube_only:
            raise Refusal("in a mixed kernel, iterate_batch needs batch_a and batch_b")
    else:
        set_batches(m, job, batch_a, batch_b)
    _begin(m, matmul, en_sequential_write, matrix_stride_a, matrix_stride_b, matrix_stride_c)
    check_partial_sum(m, matmul, en_partial_sum)
    describe(
        job,
        matmul.steps,
        computes=1,
        writes=1,
        atomic=en_atomic,
        sequential=en_sequential_write,
        partial_sum=en_partial_sum,
    )
    finish_product(m, matmul, tensor, sync, wait_iterate_batch)


_MIXED = {**_COUNTS, **_STRIDES, **_SUMS}
_CUBE_ONLY = {**_SUMS, "en_sequential_write": SWITCH, **_STRIDES}

MIXED_ITERATE_BATCH = (
    method(
        "iterate_batch",
        member("IterateBatch", "sync", "wait_iterate_batch"),
        {"tensor": GM, **_MIXED, "sync": FLAG, "wait_iterate_batch": FLAG},
        one_master=True,
        required=("batch_a", "batch_b"),
    )(_iterate_batch),
    method(
        "iterate_batch",
        member("IterateBatch", "sync"),
        {"tensor": local(Memory.UB, Memory.L1), **_MIXED, "sync": FLAG},
        one_master=True,
        required=("batch_a", "batch_b"),
    )(_iterate_batch),
)
CUBE_ITERATE_BATCH = method(
    "iterate_batch",
    member("IterateBatch"),
    {"tensor": Tensor(), **_CUBE_ONLY},
    one_master=True,
)(_iterate_batch)


@method("wait_iterate_batch", member("WaitIterateBatch"), one_master=True)
def WAIT_ITERATE_BATCH(m: Machine, matmul: Ref) -> None:
    await_product(m, matmul, "wait_iterate_batch")


@method(
    "iterate_n_batch",
    member("IterateNBatch", "sync", "wait_iterate_batch"),
    {"batch_loop": UINT32, **_COUNTS, **_STRIDES, "sync": FLAG, "wait_iterate_batch": FLAG, **_SUMS},
    "is_n_batch",
    one_master=True,
)
def ITERATE_N_BATCH(
    m: Machine,
    matmul: Ref,
    batch_loop: Value,
    batch_a: Value,
    batch_b: Value,
    en_sequential_write: Value,
    matrix_stride_a: Number = 0,
    matrix_stride_b: Number = 0,
    matrix_stride_c: Number = 0,
    sync: bool = True,
    wait_iterate_batch: bool = False,
    en_partial_sum: Switch = False,
    en_atomic: Number = 0,
) -> None:
    spec, job = spec_of(matmul), matmul.job
    submission.check_mode(spec, "iterate_n_batch", IterateMode.ITERATE_MODE_N_BATCH)
    if spec.cube_only or LayoutMode.NORMAL in (spec.a.layout, spec.c.layout) or spec.c.memory is Memory.L1:
        raise Refusal(
            "iterate_n_batch is for mixed kernels, the layouts BSNGD, SBNGD and BNGS1S2, and C at GM or VECIN"
        )
    message = "Jumar does not simulate iterate_n_batch with en_partial_sum or en_atomic"
    m.require(~ir.as_value(en_partial_sum) & (en_atomic == 0), "invalid-argument", message)
    m.in_range("batch_loop", batch_loop, 0, ir.i32.max)
    set_batches(m, job, batch_a, batch_b)
    _begin(m, matmul, en_sequential_write, matrix_stride_a, matrix_stride_b, matrix_stride_c)
    each = not sync and not wait_iterate_batch
    describe(job, matmul.steps, batch_loop, computes=1, writes=1, sequential=en_sequential_write, replies_each=each)
    remember(job.c, submission.workspace_of(m, matmul, "iterate_n_batch"))
    submission.submit(m, matmul, batch_loop if each else 1, wait=sync)
    matmul.is_async = each
    submission.end_product(matmul)


def _next_batch(m: Machine, matmul: Ref, batch_a: Value, batch_b: Value, sync: bool) -> tuple[Place, Value]:
    spec, job = spec_of(matmul), matmul.job
    if sync or not spec.is_batched:
        raise Refusal("get_batch_tensor_c needs sync=False, and MatmulTypes with a layout")
    m.require(is_on(matmul.is_async), "invalid-argument", "get_batch_tensor_c follows iterate_n_batch(sync=False)")
    message = "batch_a and batch_b are {} and {}, but iterate_n_batch was given {} and {}"
    is_same = (batch_a == job.a.batches) & (batch_b == job.b.batches)
    m.require(is_same, "invalid-argument", message, batch_a, batch_b, job.a.batches, job.b.batches)
    loop = submission.take_reply(m, matmul, "get_batch_tensor_c", "iterate_n_batch gives batch_loop results")
    workspace = submission.workspace_of(m, matmul, "get_batch_tensor_c")
    elements = results_per_batch(spec, job) * job.a.single * result_width(spec, job.b.single)
    return workspace[result_start(spec, job, loop)], workspace.bytes_of(elements)


@method(
    "get_batch_tensor_c",
    member("GetBatchTensorC", "sync"),
    {"tensor": UB, **_COUNTS, "sync": FLAG},
    one_master=True,
)
def BATCH_TO_LOCAL(
    m: Machine,
    matmul: Ref,
    tensor: Place,
    batch_a: Value,
    batch_b: Value,
    en_sequential_write: Switch = False,
    sync: bool = True,
) -> None:
    check_matches("C", tensor, spec_of(matmul).c)
    staging.receive(m, tensor, *_next_batch(m, matmul, batch_a, batch_b, sync))


@method(
    "get_batch_tensor_c",
    member("GetBatchTensorC", "sync"),
    {**_COUNTS, "sync": FLAG},
    result=result_tensor,
    one_master=True,
)
def BATCH_IN_WORKSPACE(
    m: Machine, matmul: Ref, batch_a: Value, batch_b: Value, en_sequential_write: Switch = False, sync: bool = True
) -> dict[str, Value]:
    batch, nbytes = _next_batch(m, matmul, batch_a, batch_b, sync)
    return as_tensor(batch, matmul.workspace.end - batch.address if is_interleaved(spec_of(matmul).c) else nbytes)


GET_BATCH_TENSOR_C = (BATCH_TO_LOCAL, BATCH_IN_WORKSPACE)
