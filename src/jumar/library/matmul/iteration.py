"""The methods that compute one product, block by block or all at once, and fetch its results."""

from __future__ import annotations

from contextlib import nullcontext

from jumar import ir
from jumar.chips import Pipe
from jumar.ir import Memory, Ref, StructType, Value
from jumar.isa.cube.support import SWITCH
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine, Number
from jumar.isa.operands import FLAG, GM, UB, UINT8, local
from jumar.isa.records import Arguments, Refusal
from jumar.isa.scalar.language import MemberwiseStruct
from jumar.isa.signatures import Fixed
from jumar.isa.sync.flags import order
from jumar.isa.tensor.types import global_tensor
from jumar.library.matmul import dual_master, mailbox, staging, submission
from jumar.library.matmul.enums import IterateMode, ScheduleType
from jumar.library.matmul.job import is_on, remember, spec_of
from jumar.library.matmul.methods import Switch, check_matches, member, method
from jumar.library.matmul.submission import describe, submit

_AFTER_ASYNC_ITERATE = "iterate(sync=False) gives one result for each base block"
_WRITE = {"en_atomic": UINT8, "en_sequential_write": SWITCH, "sync": FLAG}

MATRIX_OFFSET = MemberwiseStruct(
    "MatrixOffset",
    tuple(ir.Field(name, ir.i32) for name in ("offset", "row", "col", "height", "width")),
    "MatrixOffset",
)


def result_tensor(args: Arguments) -> StructType:
    return global_tensor(spec_of(args["matmul"]).c.dtype)


def as_tensor(place: Place, nbytes: Value) -> dict[str, Value]:
    return {"address": place.address, "start": place.address, "end": place.address + nbytes}


@method(
    "iterate",
    member("Iterate", "sync"),
    {"en_partial_sum": SWITCH, "sync": FLAG, "local_c_matrix": local(Memory.L0C)},
    result=ir.bool_,
    one_master=True,
)
def ITERATE(
    m: Machine,
    matmul: Ref,
    en_partial_sum: Switch = False,
    sync: bool = True,
    local_c_matrix: Place | None = None,
) -> Value:
    spec, job = spec_of(matmul), matmul.job
    submission.check_mode(spec, "iterate", IterateMode.ITERATE_MODE_NORMAL)
    if spec.config.schedule_type is ScheduleType.OUTER_PRODUCT and not spec.pairs_blocks:
        raise Refusal(
            "iterate with OUTER_PRODUCT needs the Norm config with an iterate_order, a cube-only kernel and a C in GM",
            "use iterate_all, or INNER_PRODUCT",
        )
    if (local_c_matrix is not None) != (spec.c.memory is Memory.L0C):
        raise Refusal("iterate takes a local_c_matrix exactly when C's MatmulType is at CO1")
    is_async = not sync and not spec.cube_only
    if is_async and spec.c.memory is not Memory.UB:
        raise Refusal("iterate(sync=False) needs a C at VECIN")

    starts = is_on(matmul.fresh) | ~(is_on(job.a.is_set) & is_on(job.b.is_set))
    with ir.if_(starts):
        submission.begin_product(m, matmul)
        matmul.is_async = is_async
        check_partial_sum(m, matmul, en_partial_sum)
        if is_async:
            describe(job, matmul.steps, computes=1, writes=1, replies_each=1, sequential=1, partial_sum=en_partial_sum)
            remember(job.c, submission.workspace_of(m, matmul, "iterate(sync=False)"))
            submit(m, matmul, matmul.steps, wait=False)
    with ir.else_():
        matmul.step = ir.minimum(matmul.step + 1, matmul.steps)
    goes_on = matmul.step < matmul.steps
    if not is_async:
        with ir.if_(goes_on):
            describe(job, 1, computes=1, first=matmul.step, partial_sum=en_partial_sum)
            if local_c_matrix is not None:
                submission.aim_at(m, matmul, local_c_matrix)
            submit(m, matmul, wait=False)
    with ir.if_(matmul.step + 1 >= matmul.steps):
        submission.end_product(matmul)
    return goes_on


def check_partial_sum(m: Machine, matmul: Ref, en_partial_sum: Switch) -> None:
    message = "en_partial_sum adds to the one block in L0C, but this product has {}"
    hint = "make a core's share of C one base block"
    m.require(~ir.as_value(en_partial_sum) | (matmul.steps <= 1), "invalid-argument", message, matmul.steps, hint=hint)


def _write_block(m: Machine, matmul: Ref, tensor: Place, atomic: Number, sequential: Switch) -> None:
    """The block of the last step. It stays in L0C after the loop, for a sum over several products."""
    if spec_of(matmul).c.memory is Memory.L0C:
        raise Refusal("C is at CO1, so it leaves by asc.fixpipe, not by get_tensor_c")
    m.require(matmul.steps > 0, "invalid-argument", "get_tensor_c was called before iterate had computed a block")
    step = ir.minimum(matmul.step, matmul.steps - 1)
    describe(matmul.job, 1, writes=1, first=step, atomic=atomic, sequential=sequential)
    submission.aim_at(m, matmul, tensor)
    submit(m, matmul)
    submission.collect(m, matmul, tensor)


def _next_buffered(m: Machine, matmul: Ref, name: str, atomic: Number = 0) -> tuple[Place, Value]:
    """The next block that an asynchronous `iterate` has put in the workspace, and its size."""
    m.require(is_on(matmul.is_async), "invalid-argument", f"{name} follows iterate(sync=False) in a mixed kernel")
    m.require(atomic == 0, "invalid-argument", f"{name} takes no en_atomic: the block is already in the workspace")
    number = submission.take_reply(m, matmul, name, _AFTER_ASYNC_ITERATE)
    workspace, elements = submission.workspace_of(m, matmul, name), matmul.job.a.base * matmul.job.b.base
    return workspace[number * elements], workspace.bytes_of(elements)


def _check_in_step(m: Machine, matmul: Ref) -> None:
    message = "after iterate(sync=False), get_tensor_c needs sync=False, and a LocalTensor or no tensor"
    m.require(~is_on(matmul.is_async), "invalid-argument", message)


@method(
    "get_tensor_c",
    member("GetTensorC", "sync"),
    {"tensor": local(Memory.UB, Memory.L1), **_WRITE},
    "enable_get_tensor_c",
    one_master=True,
)
def C_TO_LOCAL(
    m: Machine,
    matmul: Ref,
    tensor: Place,
    en_atomic: Number = 0,
    en_sequential_write: Switch = False,
    sync: bool = True,
) -> None:
    if sync or spec_of(matmul).cube_only:
        _check_in_step(m, matmul)
        _write_block(m, matmul, tensor, en_atomic, en_sequential_write)
    else:
        check_matches("C", tensor, spec_of(matmul).c)
        staging.receive(m, tensor, *_next_buffered(m, matmul, "get_tensor_c(sync=False)", en_atomic))


@method(
    "get_tensor_c",
    member("GetTensorC", "sync", parameters=("tensor", "optional_tensor", "en_atomic", "en_sequential_write")),
    {"tensor": GM, **_WRITE, "optional_tensor": UB},
    "enable_get_tensor_c",
    one_master=True,
)
def C_TO_GLOBAL(
    m: Machine,
    matmul: Ref,
    tensor: Place,
    en_atomic: Number = 0,
    en_sequential_write: Switch = False,
    sync: bool = True,
    optional_tensor: Place | None = None,
) -> None:
    spec = spec_of(matmul)
    _check_in_step(m, matmul)
    _write_block(m, matmul, tensor, en_atomic, en_sequential_write)
    if optional_tensor is not None:
        if spec.cube_only or optional_tensor.dtype is not spec.c.dtype:
            raise Refusal(f"optional_tensor must hold {spec.c.dtype}, in a mixed kernel")
        staging.receive(m, optional_tensor, tensor, staging.bytes_in(optional_tensor))


@method(
    "get_tensor_c",
    member("GetTensorC", "sync"),
    _WRITE,
    "enable_get_tensor_c",
    result=result_tensor,
    one_master=True,
)
def C_IN_WORKSPACE(
    m: Machine, matmul: Ref, en_atomic: Number = 0, en_sequential_write: Switch = False, sync: bool = True
) -> dict[str, Value]:
    if sync:
        raise Refusal("get_tensor_c gives a block of the workspace only with sync=False; otherwise pass it a tensor")
    return as_tensor(*_next_buffered(m, matmul, "get_tensor_c(sync=False)", en_atomic))


GET_TENSOR_C = (C_TO_LOCAL, C_TO_GLOBAL, C_IN_WORKSPACE)


@method("async_get_tensor_c", member("AsyncGetTensorC"), {"c": UB}, "enable_get_tensor_c", one_master=True)
def ASYNC_GET_TENSOR_C(m: Machine, matmul: Ref, c: Place) -> None:
    check_matches("C", c, spec_of(matmul).c)
    staging.receive(m, c, *_next_buffered(m, matmul, "async_get_tensor_c"), then_compute=False)


@method("wait_get_tensor_c", member("WaitGetTensorC"), one_master=True)
def WAIT_GET_TENSOR_C(m: Machine, matmul: Ref) -> None:
    if spec_of(matmul).cube_only:
        raise Refusal("wait_get_tensor_c is for mixed kernels")
    order(m, Pipe.MTE2, Pipe.V)


def finish_product(m: Machine, matmul: Ref, tensor: Place, sync: bool, will_wait: Switch) -> None:
    """Run the described job, which computes and writes every block."""
    if tensor.memory is Memory.UB and not sync:
        raise Refusal("a whole product reaches UB only with sync=True")
    submission.aim_at(m, matmul, tensor)
    submit(m, matmul, wait=sync)
    matmul.step, matmul.is_async = matmul.steps, False
    matmul.replies = ir.as_value(will_wait) & (not sync)
    submission.collect(m, matmul, tensor)
    submission.end_product(matmul)


def _iterate_all(
    m: Machine,
    matmul: Ref,
    tensor: Place,
    en_atomic: Number = 0,
    sync: bool = True,
    en_sequential_write: Switch = False,
    wait_iterate_all: Switch = False,
    fake_msg: Switch = False,
) -> None:
    spec = spec_of(matmul)
    submission.check_mode(spec, "iterate_all", IterateMode.ITERATE_MODE_ALL)
    if spec.c.memory is Memory.L0C:
        raise Refusal("C is at CO1, so it is computed by iterate, not by iterate_all")
    is_fake = ir.as_value(fake_msg)
    if not spec.config.do_ib_share_norm:
        m.require(~is_fake, "invalid-argument", "fake_msg needs the config of get_ib_share_norm_config")
    is_dual = spec.is_dual_master
    with dual_master.on_cube_core(m, matmul, sync, wait_iterate_all) if is_dual else nullcontext():
        with ir.if_(~is_fake):
            submission.begin_product(m, matmul)
        steps = ir.select(is_fake, 0, matmul.steps)
        describe(matmul.job, steps, computes=1, writes=1, atomic=en_atomic, sequential=en_sequential_write)
        finish_product(m, matmul, tensor, sync, wait_iterate_all)


_ALL = {"en_atomic": UINT8, "sync": FLAG}
ITERATE_ALL = (
    method(
        "iterate_all",
        member("IterateAll", "sync"),
        {"tensor": GM, **_ALL, **dict.fromkeys(("en_sequential_write", "wait_iterate_all", "fake_msg"), SWITCH)},
    )(_iterate_all),
    method("iterate_all", member("IterateAll", "sync"), {"tensor": local(Memory.UB, Memory.L1), **_ALL})(_iterate_all),
)


def await_product(m: Machine, matmul: Ref, name: str) -> None:
    if spec_of(matmul).cube_only:
        raise Refusal(f"{name} is for mixed kernels; a cube core has no one to wait for")
    submission.take_reply(m, matmul, name, f"call {name.removeprefix('wait_')} with sync=False and {name}=True first")


@method("wait_iterate_all", member("WaitIterateAll"))
def WAIT_ITERATE_ALL(m: Machine, matmul: Ref) -> None:
    if spec_of(matmul).is_dual_master:
        dual_master.await_result(m, matmul)
    else:
        await_product(m, matmul, "wait_iterate_all")


@method("end", member("End"))
def END(m: Machine, matmul: Ref) -> None:
    if spec_of(matmul).has_server:
        mailbox.release(m)


@method("get_offset_c", member("GetOffsetC", Fixed(True)), result=MATRIX_OFFSET)
def GET_OFFSET_C(m: Machine, matmul: Ref) -> None:
    raise Refusal(
        "get_offset_c is reserved: no chip has it yet",
        hint="work the block's place out from iterate's count, base_m, base_n and iterate_order",
    )
