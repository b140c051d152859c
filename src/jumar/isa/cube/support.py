"""Which chips have the cube's calls, and for which types and paths."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

from jumar import ir
from jumar.chips import CHIPS, Arch, Chip
from jumar.ir import DType, Memory
from jumar.isa.footprint import Place
from jumar.isa.operands import Operand, Scalar
from jumar.isa.records import Api, Arguments, Context, Refusal
from jumar.isa.signatures import Signature
from jumar.isa.tensor.types import positions_in

B8 = (ir.i8, ir.u8)
MIXABLE_FP8 = (ir.e4m3, ir.e5m2)
"""Either may be multiplied by the other."""
FP8 = (*MIXABLE_FP8, ir.hif8)
FP4 = (ir.e2m1, ir.e1m2)
FLOAT16S = (ir.f16, ir.bf16)
B16 = (*FLOAT16S, ir.i16, ir.u16)
B32 = (ir.f32, ir.i32, ir.u32)

LIKE_A2 = (Arch.A2, Arch.A3, Arch.EDGE)
WITH_FIXPIPE = (*LIKE_A2, Arch.A950)
SINCE_INFERENCE = (*WITH_FIXPIPE, Arch.INFERENCE)
OLDER = (Arch.INFERENCE, Arch.TRAINING)
L0 = (Memory.L0A, Memory.L0B)
SWITCH = Scalar(ir.bool_)

Support = dict[Arch, Collection[DType]]


def on(arches: Collection[Arch], *dtypes: DType) -> Support:
    return dict.fromkeys(arches, dtypes)


def same_dtype(name: str, dst: Place, src: Place) -> None:
    if dst.dtype is not src.dtype:
        raise Refusal(f"{name}: dst holds {dst.dtype} and src holds {src.dtype}, but they must hold the same type")


def _named(memories: Collection[Memory]) -> str:
    shown = (position.name for memory in memories for position in positions_in(memory))
    return "/".join(name for name in shown if name not in ("C1", "TSCM"))


@dataclass(frozen=True, eq=False)
class Move(Api):
    """A call that takes `src` to `dst` along one path. A refusal names the path, and the chips that have the call."""

    what: str = ""
    sources: Collection[Memory] = (Memory.L1,)
    targets: Collection[Memory] = L0
    other_targets: Mapping[Arch, Collection[Memory]] | None = None

    def check(self, chip: Chip, args: Arguments, context: Context = Context.SCALAR) -> None:
        dst, src = args["dst"].type, args["src"].type
        targets = (self.other_targets or {}).get(chip.arch, self.targets)
        problems = []
        if src.memory not in self.sources or dst.memory not in targets:
            wanted = f"from {_named(self.sources)} to {_named(targets)}"
            problems.append(f"{self.what} goes {wanted}, not from {src.position.name} to {dst.position.name}")
        if chip.arch not in self.supported_chips:
            have = ", ".join(map(_family, self.supported_chips))
            problems.append(f"{chip.name} does not have {self.what} with these parameters; these chips do: {have}")
        if problems:
            raise Refusal(f"{self.name}: " + ". Also, ".join(problems))
        super().check(chip, args, context)


def _family(arch: Arch) -> str:
    return f"{arch.value} ({next(chip.name for chip in CHIPS.values() if chip.arch is arch)})"


def move(
    name: str, what: str, signature: Signature, operands: Mapping[str, Operand], **options: Any
) -> Callable[[Callable[..., None]], Move]:
    """Like `api`, for a `Move`."""
    return lambda body: Move(name, signature, operands, body, what=what, **options)
