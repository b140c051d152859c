"""A vector call and its overloads: over the first n elements, under a count of lanes, and under a mask of bits."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from jumar import ir
from jumar.chips import Arch, Pipe
from jumar.ir import DType, Field, Ref, StructType, Value
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine, Number
from jumar.isa.operands import FLAG, INT, UB, UINT8, Choice, Operand, Scalar, Struct, vendor_struct
from jumar.isa.records import Api, Refusal
from jumar.isa.signatures import Signature, TemplateParameter, TypeOf, types_of
from jumar.isa.vector.engine import Strides, Work, issue_counted, issue_run
from jumar.isa.vector.mask import (
    MASK_FORMS,
    MAX_COUNT,
    MaskArgument,
    end_count_form,
    mask_operand,
    masked_runs,
)
from jumar.isa.vector.support import FLOATS, only_counted

Template = tuple[TemplateParameter, ...]
Plan = Callable[..., Work]
Pair = tuple[DType, DType]
Signatures = Mapping[Arch, Collection[Pair]]
"""For each chip that has a call, the dtypes of its sources and of its destination."""

TWO_SOURCES = {"dst": UB, "src0": UB, "src1": UB}
ONE_SOURCE = {"dst": UB, "src": UB}
UNMIXED: Template = (TypeOf("dst"), "is_set_mask")
MIXED: Template = (*types_of("dst", "src"), "is_set_mask")
MIXED_BINARY: Template = (*types_of("dst", "src0"), "is_set_mask")


def same(*dtypes: DType) -> list[Pair]:
    return [(dtype, dtype) for dtype in dtypes]


def signatures_of(a2: Collection[Pair], more_on_950: Iterable[Pair] = (), inference: bool = True) -> Signatures:
    """A3 has A2's, and so has Atlas inference, if it has the call."""
    signatures = {Arch.A2: a2, Arch.A3: a2, Arch.A950: [*a2, *more_on_950]}
    return {**signatures, Arch.INFERENCE: a2} if inference else signatures


ONLY_FLOATS = signatures_of(same(*FLOATS))


def check_signature(m: Machine, name: str, signatures: Signatures, dst: DType, sources: Collection[Place]) -> None:
    allowed = signatures[m.chip.arch]
    dtypes = list(dict.fromkeys(source.dtype for source in sources)) or [dst]
    if len(dtypes) > 1:
        raise Refusal(f"{name}: the sources must have one dtype, not {dtypes[0]} and {dtypes[1]}")
    if (dtypes[0], dst) not in allowed:
        choices = ", ".join(src.name for src, to in allowed if to is dst)
        raise Refusal(f"{name} does not make {dst} from {dtypes[0]} on {m.chip.name}; it makes it from {choices}")


def _repeat_params(name: str, block_stride: DType, *operands: str) -> StructType:
    blocks = (Field(f"{operand}_blk_stride", block_stride, 1) for operand in operands)
    repeats = (Field(f"{operand}_rep_stride", ir.u8, 8) for operand in operands)
    return vendor_struct(name, *blocks, *repeats)


UNARY_PARAMS = _repeat_params("UnaryRepeatParams", ir.u16, "dst", "src")
BINARY_PARAMS = _repeat_params("BinaryRepeatParams", ir.u8, "dst", "src0", "src1")


def strides_of(m: Machine, repeat_params: Ref) -> Strides:
    """The strides in either struct."""
    values = [getattr(repeat_params, member.name).to(ir.i64) for member in repeat_params.type.fields]
    operands = len(values) // 2
    return list(zip(values[:operands], values[operands:], strict=True))


@dataclass(frozen=True)
class StrideOperands:
    """The operands that follow `repeat_times`, and what makes strides of them."""

    operands: Mapping[str, Operand]
    read: Callable[..., Strides]


UNARY = StrideOperands({"repeat_params": Struct(UNARY_PARAMS)}, strides_of)
BINARY = StrideOperands({"repeat_params": Struct(BINARY_PARAMS)}, strides_of)


def issue_masked(m: Machine, work: Work, repeat_times: Number) -> None:
    """Over what the mask register selects."""
    with masked_runs(m, work.lanes, repeat_times) as run:
        if isinstance(work.dst.block_stride, Value):
            m.require(
                (work.dst.block_stride != 0) | (run.mask.extent() <= work.dst.per_block),
                "invalid-argument",
                "the block stride of dst is 0, but must be at least 1 when a repeat writes several blocks",
            )
        issue_run(m, work, run)


@dataclass(eq=False)
class Family:
    """`plan(m, *operands, *options)` says what the call computes. `apis` are its overloads."""

    name: str
    cpp: str
    operands: Mapping[str, Operand]
    plan: Plan
    signatures: Signatures
    strides: StrideOperands
    template: Template = UNMIXED
    """The template arguments in Ascend C, under a mask."""
    count_template: Template = ()
    """By default the types in `template`."""
    options: Mapping[str, bool] = field(default_factory=dict)
    """Constant flags after the other operands, with their defaults."""
    masked_option: str = ""
    """A last flag that only the masked forms take, which `plan` gets by its name."""
    masked_lanes: Collection[int] = (64, 128)
    """A repeat of other lengths, from the 950's 8-bit and 64-bit types, exists only in the count form."""
    count: Scalar = INT

    def __post_init__(self) -> None:
        options = dict.fromkeys(self.options, FLAG)
        repeated = {"repeat_times": UINT8, **self.strides.operands}
        count_template = self.count_template or tuple(each for each in self.template if isinstance(each, TypeOf))
        self.apis = [
            self._api(count_template, {"count": self.count}, {**options, "is_set_mask": FLAG}, self._counted),
            *(
                self._api(self.template, {"mask": mask, **repeated}, {"is_set_mask": FLAG, **options}, self._masked)
                for mask in MASK_FORMS
            ),
        ]

    def _api(
        self, template: Template, extent: Mapping[str, Operand], flags: Mapping[str, Operand], body: Callable[..., None]
    ) -> Api:
        passed = {**self.operands, **extent}
        last = {self.masked_option: Choice(bool)} if self.masked_option and "mask" in extent else {}
        return Api(
            self.name,
            Signature(self.cpp, template, parameters=(*passed, *last)),
            {**passed, **flags, **last},
            body,
            {"is_set_mask": True, **self.options, **dict.fromkeys(last)},
            pipe=Pipe.V,
            dtypes={arch: list(dict.fromkeys(dst for _, dst in pairs)) for arch, pairs in self.signatures.items()},
        )

    def over(self, m: Machine, count: Number, *operands: Any) -> None:
        """For library bodies: issue it on `count` elements of these places. The mask register is left alone."""
        issue_counted(m, self.plan(m, *operands), count)

    def step(self, m: Machine, count: Number, *operands: Any) -> None:
        """`over`, and the barrier that lets the next instruction use its result."""
        self.over(m, count, *operands)
        m.barrier(Pipe.V)

    def _work(self, m: Machine, arguments: Mapping[str, Any]) -> Work:
        sources = [arg for name, arg in arguments.items() if name.startswith("src") and isinstance(arg, Place)]
        check_signature(m, self.name, self.signatures, arguments["dst"].dtype, sources)
        last = {self.masked_option: True} if arguments.get(self.masked_option) else {}
        return self.plan(m, *(arguments[name] for name in (*self.operands, *self.options)), **last)

    def _counted(self, m: Machine, count: Value, is_set_mask: bool, **arguments: Any) -> None:
        work = self._work(m, arguments)
        if not is_set_mask and "is_set_mask" in self.count_template and not m.chip.is_950:
            issue_masked(m, work, 1)
            return
        m.in_range("count", count, 0, MAX_COUNT)
        self.run_counted(m, work, count)

    def _masked(self, m: Machine, mask: MaskArgument, repeat_times: Value, is_set_mask: bool, **arguments: Any) -> None:
        work = self._work(m, arguments)
        if work.lanes not in self.masked_lanes:
            raise only_counted(self.name, work.streams[-1].place.dtype)
        strides = self.strides.read(m, *(arguments[name] for name in self.strides.operands))
        self.run_masked(m, work.with_strides(strides), mask if is_set_mask else None, repeat_times)

    def run_counted(self, m: Machine, work: Work, count: Value) -> None:
        if any(stream.place.dtype.bits == 4 for stream in work.streams):
            m.require(count % 2 == 0, "invalid-argument", "count is {}, but must be even for a 4-bit type", count)
        issue_counted(m, work, count)
        end_count_form(m)

    def run_masked(self, m: Machine, work: Work, mask: MaskArgument | None, repeat_times: Value) -> None:
        with mask_operand(m, mask):
            issue_masked(m, work, repeat_times)
