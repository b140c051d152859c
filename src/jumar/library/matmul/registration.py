"""Registering Matmuls, and giving them their tilings."""

from __future__ import annotations

from jumar import ir
from jumar.chips import CoreKind
from jumar.ir import Ref, Value
from jumar.isa.cube.fractals import ROWS, c0
from jumar.isa.machine import CUBE_CLIENT, Machine
from jumar.isa.operands import ADDRESS, Several, Struct
from jumar.isa.records import SINCE_A2, Arguments, Refusal, api
from jumar.isa.signatures import Signature, Verbatim
from jumar.library.matmul import dual_master, mailbox, staging
from jumar.library.matmul.config import Spec
from jumar.library.matmul.contract import SCALE_PAIR_SPAN, layout_fields
from jumar.library.matmul.geometry import Operand
from jumar.library.matmul.job import MATMUL, is_on, spec_of
from jumar.library.matmul.legality import check_spec
from jumar.library.tiling.structs import CUBE_TILING

MOST_MATMULS = 4
_LARGEST_BASE = 4080
_TILING = Struct(CUBE_TILING)
_PIPE = Struct("TPipe")

# On A2 and A3 this empties the message queues and lets the clients start. CANN's own kernel wrapper would call it.
_ANNOUNCE_SERVER = "if ASCEND_IS_AIC {{ matmul::clearWorkspace({workspace}); }}\n"


class _Tiling:
    """A tiling's fields: the constant ones where the Matmul has them, and otherwise those of the struct."""

    def __init__(self, spec: Spec, struct: Ref | None) -> None:
        self._constants, self._struct = spec.static_tiling, struct

    def __getattr__(self, name: str) -> Value:
        constant = getattr(self._constants, name, -1)
        if self._struct is None or (constant != -1 and name not in ("m", "n", "k_a", "k_b", "is_bias")):
            return ir.const(max(constant, 0), ir.i64)
        return self._struct.part(name).get().to(ir.i64)


def _check_tiling(m: Machine, spec: Spec, tiling: _Tiling) -> None:
    hint = "get the tiling from asc.lib.host, and see that get_tiling returns 0"
    for name in ("m", "n", "k_a", "k_b", "single_core_m", "single_core_n", "single_core_k", "depth_a1", "depth_b1"):
        m.in_range(f"the tiling's {name}", getattr(tiling, name), 1, ir.i32.max, hint)
    k_unit = SCALE_PAIR_SPAN if spec.a.scaled else c0(spec.a.dtype) * (2 if spec.b.sparse else 1)
    for axis, unit in (("m", ROWS), ("n", ROWS), ("k", k_unit)):
        size = getattr(tiling, f"base_{axis}")
        message = f"the tiling's base_{axis} is {{}}, but must be a multiple of {unit} from {unit} to {_LARGEST_BASE}"
        m.require(
            (size > 0) & (size <= _LARGEST_BASE) & (size % unit == 0), "invalid-argument", message, size, hint=hint
        )
        basic = getattr(spec.config, f"basic_{axis}")
        if basic and (spec.config.do_basic_block or spec.config.do_special_basic_block):
            message = f"the tiling's base_{axis} is {{}}, but the config's basic_{axis} is {basic}"
            m.require(size == basic, "invalid-argument", message, size, hint="fix it with set_fix_split")
    for name in ("db_l0a", "db_l0b"):
        m.in_range(f"the tiling's {name}", getattr(tiling, name), 0, 2)
    message = "the tiling's db_l0c is {}, but is documented as 1 or 2; it counts as 1"
    m.advise((tiling.db_l0c >= 0) & (tiling.db_l0c <= 2), "invalid-argument", message, tiling.db_l0c)


def _adopt(m: Machine, matmul: Ref, struct: Ref | None) -> None:
    spec, job = spec_of(matmul), matmul.job
    tiling = _Tiling(spec, struct)
    _check_tiling(m, spec, tiling)
    job.k, job.base_k, job.c_pitch = tiling.single_core_k, tiling.base_k, tiling.n
    job.n_first, job.allows_bias = tiling.iterate_order, tiling.is_bias
    job.l0c_buffers = ir.select(tiling.db_l0c == 2, 2, 1)
    if spec.pairs_blocks:
        job.l0c_buffers = 2
    for side, axis, type_ in (("a", "m", spec.a), ("b", "n", spec.b)):
        state = job.part(side)
        state.single, state.base = getattr(tiling, f"single_core_{axis}"), getattr(tiling, f"base_{axis}")
        state.org, state.org_k = getattr(tiling, axis), getattr(tiling, f"k_{side}")
        state.depth, state.batches = getattr(tiling, f"depth_{side}1"), ir.maximum(tiling.batch_num, 1)
        state.step = ir.maximum(getattr(tiling, f"step_{axis}"), 1)
        state.step_k = ir.clamp(getattr(tiling, f"step_k_{side}"), 1, state.depth)
        # A tiling written by hand often leaves the count of buffers out.
        block_bytes = Operand(job, type_, is_b=side == "b").block_bytes
        most = ir.select(2 * block_bytes <= m.chip.memory_bytes[f"L0{side.upper()}"], 2, 1)
        buffers = getattr(tiling, f"db_l0{side}")
        state.l0_buffers = ir.select(buffers == 0, most, buffers)
        state.layout = [getattr(tiling, name) for name in layout_fields(side)]
    job.c_layout = [getattr(tiling, name) for name in layout_fields("c")]
    matmul.has_tiling = 1


def _registration(args: Arguments) -> str:
    objects = []
    for index, matmul in enumerate(args["matmuls"]):
        objects.append(f"{{matmuls.{index}}}")
        if args["tilings"]:
            objects.append(f"&{{tilings.{index}}}")
        elif spec_of(matmul).static_tiling is not None:
            objects.append("(TCubeTiling*)nullptr")
    workspace = "{workspace}" if args["workspace"].type.dtype in (None, ir.u8) else "(GM_ADDR){workspace}"
    start = _ANNOUNCE_SERVER.replace("{workspace}", workspace) if spec_of(args["matmuls"][0]).has_server else ""
    return f"{start}using namespace AscendC;\nREGIST_MATMUL_OBJ(&{{pipe}}, {workspace}, {', '.join(objects)})"


@api(
    "register_matmul",
    Verbatim(_registration, "REGIST_MATMUL_OBJ"),
    {"pipe": _PIPE, "workspace": ADDRESS, "matmuls": Several(MATMUL), "tilings": Several(_TILING)},
    chips=SINCE_A2,
)
def REGISTER(m: Machine, pipe: Ref, workspace: Value, matmuls: tuple[Ref, ...], tilings: tuple[Ref, ...] = ()) -> None:
    specs = [spec_of(matmul) for matmul in matmuls]
    if len(specs) > MOST_MATMULS:
        raise Refusal(f"a kernel has at most {MOST_MATMULS} Matmuls, not {len(specs)}")
    for spec in specs:
        check_spec(m.chip, spec)
        is_ignored = spec.config.enable_mix_dual_master and not spec.is_dual_master
        m.advise(not is_ignored, "invalid-argument", "enable_mix_dual_master has no effect with matmul_cube_only")
    if len({spec.is_dual_master for spec in specs}) > 1:
        raise Refusal("enable_mix_dual_master must be the same for all of a kernel's Matmuls")
    if specs[0].cube_only:
        _keep_cube_core(m)
    elif specs[0].is_dual_master:
        dual_master.check_cores(m)
    else:
        _split_cores(m, specs, workspace)
    for number, (matmul, spec) in enumerate(zip(matmuls, specs, strict=True)):
        matmul.is_registered, matmul.job.object = 1, number
        if tilings:
            m.routine(_adopt, matmul, tilings[number])
        elif spec.static_tiling is not None and spec.static_tiling.single_core_m > 0:
            m.routine(_adopt, matmul, None)


def _keep_cube_core(m: Machine) -> None:
    m.require(
        m.core.cube_cores > 0, "invalid-argument", "a Matmul needs a cube core, and the kernel's type starts none"
    )
    with m.only_on(CoreKind.AIV):
        m.end_core()


def _split_cores(m: Machine, specs: list[Spec], workspace: Value) -> None:
    """The cube core becomes the server, and runs no more of the kernel."""
    m.require(
        (m.core.cube_cores > 0) & (m.core.vector_cores > 0),
        "invalid-argument",
        "this Matmul needs both a cube core and vector cores, and the kernel's type starts only one kind",
        hint="leave kernel_type out, or set matmul_cube_only=True",
    )
    with m.only_on(CoreKind.AIC):
        mailbox.serve(m, specs)
        m.end_core()
    is_client = m.register(CUBE_CLIENT)
    m.require(
        ~is_client.get(),
        "invalid-argument",
        "register_matmul was called again, but the cube core never returns from the first call",
        hint="register them together: register_matmul(pipe, workspace, first, tiling, second, tiling)",
    )
    is_client.set(True)
    staging.claim_share(m, workspace)


@api(
    "Matmul.init",
    Signature("Init", receiver="matmul", by_reference=("matmul",), by_pointer=("tiling", "pipe")),
    {"matmul": MATMUL, "tiling": _TILING, "pipe": _PIPE},
    chips=SINCE_A2,
)
def INIT(m: Machine, matmul: Ref, tiling: Ref | None = None, pipe: Ref | None = None) -> None:
    spec = spec_of(matmul)
    check_spec(m.chip, spec)
    if not spec.cube_only:
        m.require(is_on(matmul.is_registered), "invalid-argument", "init was called before register_matmul")
    m.routine(_adopt, matmul, tiling)
