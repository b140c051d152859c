"""The C++ overloads of a record. The headers declare them, and the importer finds each by its number."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import product
from typing import Any

from jumar.cpp import registers, seam
from jumar.cpp.seam import Crossing, Words
from jumar.ir import Value
from jumar.isa.records import Api, Arguments
from jumar.isa.reorder.merge import SOURCE_LIST
from jumar.isa.signatures import Parameter, Signature, method, operands_in

_HOOKS = {
    "Hccl.iterate": method("jumar_iterate", "sync", on="hccl", changes=("seq_slices",)),
    "register_matmul": Signature("jumar_register", parameters=("pipe", "workspace", "matmuls"), namespace="jumar"),
    "TPipe": method("jumar_construct"),
    "GroupBarrier": Signature("jumar_GroupBarrier"),
    "ListTensorDesc.get_desc": method("jumar_GetDesc", changes=("desc",)),
    "TBufPool.start": method("jumar_start"),
    "TQue.place": method("jumar_place"),
    "~TPipe": method("jumar_destruct"),
    "conversion": Signature("convert", ("source", "target", "saturate"), namespace="jumar"),
    "set_aipp_functions": Signature("jumar_set_aipp", ("dtype",)),
}
"""Records that C++ reaches without naming them. Our headers call them under these signatures."""


@dataclass(frozen=True)
class Overload:
    """`crossings` has the operands that it carries, in the order of their words. The others keep their defaults."""

    api: Api
    signature: Signature
    crossings: dict[str, Crossing]

    @cached_property
    def parameters(self) -> list[Parameter]:
        declared = self.signature.parameters_among(self.api.operands)
        return [each for each in declared if not isinstance(each, str) or each in self.crossings]

    @cached_property
    def changed(self) -> list[Crossing]:
        """The arguments that come back, after the result."""
        named = (self.crossings.get(name) for name in self.signature.by_reference)
        return [crossing for crossing in named if crossing is not None and crossing.state() is not None]

    def read(self, words: Words) -> dict[str, Any]:
        args: dict[str, Any] = {}
        for name, crossing in self.crossings.items():
            args[name] = crossing.read(words, args)
        return args

    def labelled(self, receiver: str, arguments: list[str]) -> Iterator[tuple[Any, str]]:
        """Each operand with what the user's call has in its place."""
        yield self.signature.receiver, receiver
        yield from (
            (each, name) for each, name in zip(self.parameters, arguments, strict=False) if isinstance(each, str)
        )

    def given_back(self, args: Arguments, result: Any) -> Iterator[Value]:
        for thing in (result, *(args[crossing.name] for crossing in self.changed)):
            yield from () if thing is None else seam.values_in(thing)


@cache
def overloads_of(api: Api) -> list[Overload]:
    """There are none for what is no C++ function, or has an operand that cannot cross."""
    signature = _HOOKS.get(api.name, api.signature)
    if not isinstance(signature, Signature):
        return []
    parameters = signature.parameters_among(api.operands)
    if SOURCE_LIST in parameters:
        # Our headers take this struct apart themselves.
        parameters = (parameters[0], *SOURCE_LIST.members, *parameters[2:])
        signature = replace(signature, name=f"jumar_{signature.name}", parameters=parameters)
    carried = {signature.receiver, *operands_in((*signature.template, *parameters))}
    choices = []
    for name, operand in api.operands.items():
        if name in carried or name not in api.defaults:
            crossings: list[Any] = registers.crossings_of(name, operand) or seam.crossings_of(name, operand)
            if name == signature.receiver:
                crossings = [replace(crossing, element=crossing.element and "T") for crossing in crossings]
            is_optional = api.defaults.get(name, 0) is None and (name in parameters or name in signature.template)
            choices.append([*crossings, None] if is_optional else crossings)
    # A number may take its type from a tensor, which is therefore read first.
    ordered = (
        sorted(filter(None, chosen), key=lambda each: isinstance(each, seam.Number)) for chosen in product(*choices)
    )
    return [Overload(api, signature, {each.name: each for each in chosen}) for chosen in ordered]
