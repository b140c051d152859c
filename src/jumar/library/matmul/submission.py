"""Turns a call that computes into a job, and has the cube core run it."""

from __future__ import annotations

from jumar import ir
from jumar.chips import CoreKind, Pipe
from jumar.ir import Memory, Ref, Value
from jumar.isa.copy import atomics
from jumar.isa.cube.fractals import c0
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine, Number, Register
from jumar.isa.records import Refusal
from jumar.isa.sync.flags import order
from jumar.library.buffers.pools import PIPE
from jumar.library.matmul import engine, mailbox, staging
from jumar.library.matmul.config import Spec
from jumar.library.matmul.enums import CubeFormat, IterateMode
from jumar.library.matmul.geometry import Operand, step_count
from jumar.library.matmul.job import Role, Scale, as_sent, global_place, is_on, place_at, remember, spec_of
from jumar.library.matmul.methods import check_matches

_LONGEST_ROW = 65535
_PRODUCTS = Register("matmul products", ir.i64)
_PER_CALL = ("computes", "writes", "replies_each", "first", "partial_sum", "atomic", "sequential", "staged")


def check_mode(spec: Spec, name: str, mode: IterateMode) -> None:
    if not spec.config.iterate_mode & mode:
        raise Refusal(f"{name} needs a MatmulConfig whose iterate_mode has {mode.name}")
    if spec.config.is_partial_output and mode is not IterateMode.ITERATE_MODE_NORMAL:
        raise Refusal(f"a Matmul with is_partial_output has no {name}", "take each block of K with iterate")
    for_batches = mode in (IterateMode.ITERATE_MODE_BATCH, IterateMode.ITERATE_MODE_N_BATCH)
    if for_batches and not spec.is_batched:
        raise Refusal(f"{name} needs MatmulTypes with a layout, such as LayoutMode.NORMAL")
    if spec.is_batched and not for_batches:
        raise Refusal(f"{name} is for MatmulTypes with no layout", hint="use iterate_batch")


def begin_product(m: Machine, matmul: Ref) -> None:
    """Check what the setters left, and count the steps."""
    m.routine(_begin_product, matmul)


def _begin_product(m: Machine, matmul: Ref) -> None:
    spec, job = spec_of(matmul), matmul.job
    for name, state in (("A", job.a), ("B", job.b)):
        m.require(is_on(state.is_set), "invalid-argument", f"the Matmul has no {name}; call set_tensor_{name.lower()}")
        if spec.a.scaled:
            message = f"the Matmul has no scales for {name}; call set_tensor_scale_{name.lower()}"
            m.require(is_on(state.block_scales.is_set), "invalid-argument", message)
    m.require(
        is_on(matmul.fresh),
        "invalid-argument",
        "this product was already computed, and the card would do nothing",
        hint="call set_tensor_a or set_tensor_b before each product",
    )
    if spec.is_quantised:
        message = f"a C of {spec.c.dtype} from {spec.a.dtype} needs a scale; call set_quant_scalar or set_quant_vector"
        m.require(job.scale_kind != int(Scale.NONE), "invalid-argument", message)
    if spec.b.sparse:
        m.require(is_on(job.indices.is_set), "invalid-argument", "a sparse B needs set_sparse_index")
    for operand in (Operand(job, spec.a, is_b=False), Operand(job, spec.b, is_b=True)):
        _check_operand(m, spec, operand)
    products = m.register(_PRODUCTS)
    products.set(products.get() + 1)
    job.product, job.l1_taken = products.get() * 2 + m.core.sub_block, m.register(PIPE).tops[Memory.L1]
    matmul.fresh, matmul.step = 0, 0
    matmul.steps = ir.select(job.k > 0, step_count(spec, job), 0)


def _check_operand(m: Machine, spec: Spec, operand: Operand) -> None:
    name = operand.name
    if operand.type.format is CubeFormat.VECTOR:
        m.require(operand.single <= 1, "invalid-argument", "A is a VECTOR, but M is {}", operand.single)
    if operand.is_nz:
        width = c0(operand.type.dtype)
        message = (
            f"{name} is in NZ with {width} columns to a fractal, so its base size, {{}}, must be a multiple of that"
        )
        is_whole = ~operand.k_in_rows | (operand.base % width == 0) | (operand.blocks <= 1)
        m.require(is_whole, "invalid-argument", message, operand.base)
    elif not (m.chip.is_950 or spec.config.intrinsics_check or operand.type.format is CubeFormat.SCALAR):
        message = f"a row of {name} has {{}} elements, and one copy reaches {_LONGEST_ROW}"
        hint = "use a MatmulConfig with intrinsics_check=True"
        m.require(operand.pitch <= _LONGEST_ROW, "invalid-argument", message, operand.pitch, hint=hint)
    if operand.type.dtype.bits == 4:
        message = f"a row of {name} has {{}} elements, but 4-bit elements come in pairs"
        m.require(operand.pitch % 2 == 0, "invalid-argument", message, operand.pitch)


def describe(job: Ref, count: Number, loops: Number = 1, **settings: Value | int) -> None:
    """What is left out is off."""
    job.count, job.loops = count, loops
    for name in _PER_CALL:
        job.part(name).set(settings.get(name, 0))


def aim_at(m: Machine, matmul: Ref, tensor: Place) -> None:
    """Send the described job's results to this tensor; `collect` brings those for UB the rest of the way."""
    job = matmul.job
    check_matches("C", tensor, spec_of(matmul).c)
    if tensor.memory is Memory.UB and spec_of(matmul).cube_only:
        hint = "leave out matmul_cube_only, so that the kernel has vector cores"
        raise Refusal("Matmul: the tensor for C is in UB, but a cube core has no UB", hint)
    m.in_range("en_atomic", job.atomic, 0, 3)
    if (spec := spec_of(matmul)).a.ib_share and spec.b.ib_share and spec.has_server:
        # The card computes one product for both vector cores. Here each has its own, which only a sum would show.
        m.require(
            job.atomic == 0, "invalid-argument", "Jumar does not simulate en_atomic where A and B are both shared"
        )
    if tensor.memory is not Memory.GM or tensor.dtype not in atomics.DTYPES:
        m.require(
            job.atomic == 0,
            "invalid-argument",
            f"en_atomic is {{}}, but {tensor.dtype} in {tensor.memory.name} cannot be written atomically",
            job.atomic,
        )
    if tensor.memory is Memory.UB:
        tensor, job.staged = staging.reserve(m, matmul, Role.C, tensor), 1
        # The message must not let the server overwrite a result that is still being copied in.
        order(m, Pipe.MTE2, Pipe.MTE3)
    remember(job.c, as_sent(m.chip, spec_of(matmul), tensor))


def submit(m: Machine, matmul: Ref, replies: Number = 1, wait: bool = True) -> None:
    """Without `wait`, the Matmul keeps a ticket for the job's replies."""
    spec = spec_of(matmul)
    if not spec.has_server:
        with m.only_on(CoreKind.AIC):
            m.routine(engine.run, spec, matmul.job)
        return
    ticket = mailbox.post(m, matmul.job, replies)
    if wait:
        mailbox.await_reply(m)
    else:
        matmul.ticket, matmul.replies, matmul.taken = ticket, replies, 0


def collect(m: Machine, matmul: Ref, tensor: Place) -> None:
    if tensor.memory is Memory.UB:
        staging.receive(m, tensor, place_at(matmul.job.c, spec_of(matmul).c), staging.bytes_in(tensor))


def end_product(matmul: Ref) -> None:
    """A client sends its bias with one product only."""
    if spec_of(matmul).has_server:
        matmul.job.bias.is_set = 0


def take_reply(m: Machine, matmul: Ref, name: str, promise: str) -> Value:
    """Wait for the next reply to the last asynchronous call, and give its number."""
    taken = matmul.taken
    m.require(taken < matmul.replies, "deadlock", f"{name} waits for a result that is not coming", hint=promise)
    mailbox.await_reply(m, matmul.ticket + taken + 1)
    matmul.taken = taken + 1
    return taken


def workspace_of(m: Machine, matmul: Ref, name: str) -> Place:
    m.require(is_on(matmul.workspace.is_set), "invalid-argument", f"{name} needs set_workspace, for its results")
    return global_place(matmul.workspace, spec_of(matmul).c.dtype)
