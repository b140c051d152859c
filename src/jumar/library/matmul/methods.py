"""What the records of Matmul's methods share."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any

from jumar.ir import Memory, Ref, Value
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine
from jumar.isa.operands import Operand
from jumar.isa.records import SINCE_A2, Api, Refusal
from jumar.isa.signatures import Signature, TemplateParameter
from jumar.library.matmul.config import MatmulType
from jumar.library.matmul.job import MATMUL, is_on, spec_of

Switch = Value | bool


def member(
    name: str, *template: TemplateParameter, parameters: tuple[str, ...] | None = None, changes: tuple[str, ...] = ()
) -> Signature:
    """Of a member function of Matmul. None of them is const."""
    return Signature(name, template, receiver="matmul", parameters=parameters, by_reference=("matmul", *changes))


def method(
    name: str,
    signature: Signature,
    operands: Mapping[str, Operand] | None = None,
    enabled_by: str = "",
    *,
    one_master: bool = False,
    required: tuple[str, ...] = (),
    **options: Any,
) -> Callable[[Callable[..., Any]], Api]:
    """A record of a member function, which needs a tiling.

    `enabled_by` is the config's switch for it. With `one_master`, `enable_mix_dual_master` switches it off.
    The operands in `required` do not take their defaults from the body.
    """
    own = operands or {}

    def record(body: Callable[..., Any]) -> Api:
        @wraps(body)
        def checked(m: Machine, matmul: Ref, **arguments: Any) -> Any:
            if enabled_by and not getattr(spec_of(matmul).config, enabled_by):
                raise Refusal(f"{name} needs a MatmulConfig with {enabled_by}=True")
            if one_master and spec_of(matmul).is_dual_master:
                raise Refusal(f"a Matmul with enable_mix_dual_master has no {name}", "it computes by iterate_all alone")
            m.require(
                is_on(matmul.has_tiling),
                "invalid-argument",
                f"{name} was called on a Matmul that has no tiling yet",
                hint="first call register_matmul, and pass the tiling to it or to init",
            )
            return body(m, matmul, **arguments)

        parameters = inspect.signature(body).parameters
        optional = own.keys() - required
        defaults = {key: p.default for key, p in parameters.items() if key in optional and p.default is not p.empty}
        return Api(f"Matmul.{name}", signature, {"matmul": MATMUL, **own}, checked, defaults, chips=SINCE_A2, **options)

    return record


def check_matches(name: str, tensor: Place, type_: MatmulType) -> None:
    """A global tensor may stand in for one in UB, which would pass through global memory anyway."""
    if tensor.dtype is not type_.dtype:
        raise Refusal(f"{name} holds {tensor.dtype}, but its MatmulType says {type_.dtype}")
    if tensor.memory is not type_.memory and (tensor.memory, type_.memory) != (Memory.GM, Memory.UB):
        raise Refusal(f"{name} is in {tensor.memory.name}, but its MatmulType says {type_.position.name}")
