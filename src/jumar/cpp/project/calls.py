"""One call of an operator: its arguments, checked against the OpDef, and the outputs that are made for it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from jumar.arguments import is_array
from jumar.chips import BLOCK_BYTES
from jumar.cpp.host.api.graph import BITS, Format
from jumar.cpp.project import arrays
from jumar.cpp.project.definition import Definition, Follows, Form, Operand
from jumar.cpp.project.messages import MAX_RANK, NZ, Described
from jumar.errors import bad_argument

_FRACTAL_ROWS = 16


class Call:
    """Lists that go by operand have the inputs first, and then the outputs."""

    def __init__(
        self,
        definition: Definition,
        inputs: tuple[Any, ...],
        named: dict[str, Any],
        outputs: Sequence[Any] | None,
        formats: Mapping[str, str] | None,
    ) -> None:
        self._definition, self.infers = definition, outputs is None
        self._given = self._inputs(inputs, named)
        """The caller's tensors for each operand: none, one, or the items of a dynamic one."""
        self.attributes = definition.attribute_values(named)
        self._given += self._outputs(outputs)
        self._formats = self._checked_formats(formats) if formats else ()
        self._dtypes = list(map(_dtype_of, definition.operands, self._given))
        self.column, self.forms = definition.forms(tuple(self._dtypes), self._formats)
        self.tensors: list[list[Any]] = []
        """Those that the kernel gets."""
        for operand, own, form in zip(definition.operands, self._given, self.forms, strict=True):
            if operand.source is not None and own is self._given[operand.source]:
                self.tensors.append(self.tensors[operand.source])
            else:
                self.tensors.append([_prepared(operand, each, form) for each in own])
        self.fresh: dict[int, int] = {}
        """For each output that is inferred, how many tensors it has."""

    def described(self) -> list[list[Described]]:
        """For the host code."""
        described = []
        for index, operand in enumerate(self._definition.operands):
            form = self.forms[index]
            if self.infers and operand.role == "output" and operand.source is None:
                described.append([Described(form, shape) for shape in self._first_shapes(operand)])
                self.fresh[index] = len(described[-1])
            else:
                described.append([_described(operand, each, form) for each in self.tensors[index]])
        return described

    def make_outputs(self, inferred: list[tuple[int, list[int]]]) -> None:
        """From the dtype and the shape of each output tensor."""
        definition, start = self._definition, 0
        like = next((each for own in self._given for each in own if is_array(each)), None)
        for index, output in enumerate(definition.outputs, len(definition.inputs)):
            count = self.fresh.get(index, len(self.tensors[index]))
            for dtype, shape in inferred[start : start + count] if index in self.fresh else ():
                if min(shape, default=0) < 0:
                    message = f"{definition.name} infers the shape {shape} for {output}; pass outputs=[...] instead"
                    raise bad_argument(ValueError(message))
                self.tensors[index].append(arrays.new_like(like, output, dtype, shape))
                self._given[index], self._dtypes[index] = self.tensors[index], dtype
            start += count
        self.column, self.forms = definition.forms(tuple(self._dtypes), self._formats)

    def results(self) -> Any:
        results = []
        for index, output in enumerate(self._definition.outputs, len(self._definition.inputs)):
            own = self._given[index]
            for original, copy in zip(own, self.tensors[index], strict=True):
                if copy is not original:
                    original[...] = copy
            results.append(own if output.is_list else own[0] if own else None)
        return tuple(results) if len(results) > 1 else results[0] if results else None

    def _inputs(self, inputs: tuple[Any, ...], named: dict[str, Any]) -> list[list[Any]]:
        """An input may be given by its name too."""
        operands = self._definition.inputs
        if len(inputs) > len(operands):
            hint = "; give attributes by name" if self._definition.attributes else ""
            message = f"{self._definition.name} takes {self._listed('input')}, but was given {len(inputs)}{hint}"
            raise bad_argument(TypeError(message))
        if len(inputs) < len(operands):
            inputs += tuple(named.pop(each.name, None) for each in operands[len(inputs) :])
        return list(map(self._tensors, operands, inputs))

    def _outputs(self, outputs: Sequence[Any] | None) -> list[list[Any]]:
        operands = self._definition.outputs
        if outputs is None:
            return [[] if each.source is None else self._given[each.source] for each in operands]
        if not isinstance(outputs, list | tuple) or len(outputs) != len(operands):
            given = len(outputs) if isinstance(outputs, list | tuple) else type(outputs).__name__
            raise bad_argument(TypeError(f"outputs is a list of {self._listed('output')}, not {given}"))
        return [
            self._given[each.source] if given is None and each.source is not None else self._tensors(each, given)
            for each, given in zip(operands, outputs, strict=True)
        ]

    def _tensors(self, operand: Operand, given: Any) -> list[Any]:
        if given is None:
            if operand.is_optional:
                return []
            message = f"{operand} is missing; {self._definition.name} takes {self._listed(operand.role)}"
            raise bad_argument(TypeError(message))
        if operand.is_list:
            if isinstance(given, list | tuple) and all(map(is_array, given)):
                return list(given)
            takes = "is dynamic, so it takes a list of arrays or tensors"
        elif is_array(given) or (operand.takes_numbers and isinstance(given, int | float | list | tuple)):
            return [given]
        else:
            takes = "takes an array or a tensor"
        raise bad_argument(TypeError(f"{operand} {takes}, not {type(given).__name__}"))

    def _checked_formats(self, formats: Mapping[str, str]) -> tuple[tuple[str, int], ...]:
        names = [each.name for each in self._definition.operands]
        for name, layout in formats.items():
            if name not in names or layout not in Format.__members__:
                takes = f"one of {', '.join(names)} with a format such as 'FRACTAL_NZ'"
                raise bad_argument(ValueError(f"formats takes {takes}, not {name!r} with {layout!r}"))
        return tuple((name, Format[layout]) for name, layout in formats.items())

    def _first_shapes(self, output: Operand) -> list[Sequence[int]]:
        """What shape inference starts from."""
        definition = self._definition
        names = [each.name for each in definition.inputs]
        if output.follows in (Follows.ALL, Follows.SHAPE) and output.leader in names:
            return [each.shape for each in self.tensors[names.index(output.leader)]]
        if not definition.infers_shapes or output.is_list:
            message = f"{definition.name} does not infer {output}; pass outputs=[...] with {self._listed('output')}"
            raise bad_argument(TypeError(message))
        return [()]

    def _listed(self, role: str) -> str:
        names = [
            each.name + " (optional)" * each.is_optional for each in self._definition.operands if each.role == role
        ]
        return f"{len(names)} {role}{'s' * (len(names) != 1)}" + f" ({', '.join(names)})" * bool(names)


def _dtype_of(operand: Operand, tensors: list[Any]) -> int | None:
    if not tensors or (operand.takes_numbers and not is_array(tensors[0])):
        return None
    dtype = arrays.dtype_in(operand, tensors[0])
    if operand.is_list and any(arrays.dtype_in(operand, each) != dtype for each in tensors):
        raise bad_argument(TypeError(f"the tensors of {operand} must have one dtype"))
    return dtype


def _prepared(operand: Operand, tensor: Any, form: Form) -> Any:
    if operand.takes_numbers and not is_array(tensor):
        tensor = arrays.of_numbers(operand, tensor, form.dtype)
    elif operand.may_be_copied:
        tensor = arrays.contiguous(tensor)
    if tensor.ndim > MAX_RANK:
        raise bad_argument(ValueError(f"{operand} has {tensor.ndim} axes, and a shape holds {MAX_RANK}"))
    if form.format == NZ and (tensor.ndim < 4 or tensor.shape[-2] != _FRACTAL_ROWS):
        width = 8 * BLOCK_BYTES // BITS[form.dtype]
        wanted = f"a matrix of m by n elements has the shape (..., n / {width}, m / 16, 16, {width})"
        raise bad_argument(ValueError(f"{operand} is FRACTAL_NZ, in which {wanted}, not {tuple(tensor.shape)}"))
    return tensor


def _described(operand: Operand, tensor: Any, form: Form) -> Described:
    data = arrays.bytes_in(operand, tensor) if operand.needs_value else None
    return Described(form, arrays.shape_of(tensor, form.dtype), data)
