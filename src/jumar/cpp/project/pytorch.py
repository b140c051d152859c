"""An operator as one of PyTorch's, with a schema that follows its OpDef."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from jumar.cpp.project.definition import Definition
from jumar.errors import bad_argument

_TYPES = {
    "Bool": "bool", "Int": "int", "Float": "float", "String": "str", "ListBool": "bool[]", "ListInt": "int[]",
    "ListFloat": "float[]", "ListListInt": "int[][]",
}  # fmt: skip


def _parameters(definition: Definition) -> list[tuple[str, bool]]:
    """Each one's text, and whether it may be left out."""
    updated = {each.source for each in definition.outputs}
    parameters = []
    for index, each in enumerate(definition.inputs):
        # An operator with no output works on its inputs.
        tensor = f"Tensor(a{index}!)" if index in updated or not definition.outputs else "Tensor"
        type_ = tensor + "[]" * each.is_list
        parameters.append((f"{type_}{'?' * each.is_optional} {each.name}", each.is_optional))
    for attribute in definition.attributes:
        may_lack = attribute.default is not None or not attribute.is_required
        parameters.append((f"{_TYPES[attribute.kind]}{'?' * may_lack} {attribute.name}", may_lack))
    return parameters


def schema_of(definition: Definition) -> str:
    """A parameter that has a default in the OpDef has None here, which stands for that."""
    parameters = _parameters(definition)
    last_needed = max((index for index, (_, may_lack) in enumerate(parameters) if not may_lack), default=-1)
    texts = [text + "=None" * (index > last_needed) for index, (text, _) in enumerate(parameters)]
    results = [
        ("Tensor" if each.source is None else f"Tensor(a{each.source}!)")
        + ("[]" if each.is_list else "?" * each.is_optional)
        for each in definition.outputs
    ]
    returned = results[0] if len(results) == 1 else f"({', '.join(results)})"
    return f"({', '.join([*texts, '*', 'Tensor?[]? outputs=None'])}) -> {returned}"


def register(operator: Callable[..., Any], definition: Definition, name: str) -> None:
    if not (isinstance(name, str) and re.fullmatch(r"[A-Za-z_]\w*::[A-Za-z_]\w*", name, re.ASCII)):
        raise bad_argument(ValueError(f"register takes a name such as 'my_ops::add', not {name!r}"))
    count, names = len(definition.inputs), [each.name for each in definition.attributes]

    def call(*arguments: Any, outputs: Any = None) -> Any:
        return operator(*arguments[:count], outputs=outputs, **dict(zip(names, arguments[count:], strict=False)))

    from jumar.npu import custom

    custom.define(name, schema_of(definition), call)
