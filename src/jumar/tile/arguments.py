"""Checks a call's arguments against the kernel's signature, finds its dynamic sizes, and makes its outputs."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import torch
from tilelang.engine.host_mapped import get_host_mapped_params
from tilelang.engine.param import KernelParam

from jumar import ir
from jumar.arguments import number_problem
from jumar.isa.records import Refusal
from jumar.tile import host, tir
from jumar.tile.host import Scope
from jumar.tile.tir import Node

_REMEMBERED_CALLS = 256
_STANDS_IN = {torch.bool: (torch.int8, torch.uint8)}


class Layout(NamedTuple):
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    itemsize: int


class Size:
    """An extent or a stride, which may depend on variables."""

    def __init__(self, node: Node) -> None:
        self.text = str(node)
        self.value = host.expression(node)
        self.variables = {str(variable.name): tir.dtype_of(variable) for variable in tir.free_variables(node)}

    def solve(self, actual: int, scope: Scope) -> None:
        """Give the one unknown variable the value that makes this `actual`, supposing that it is linear in it."""
        unknown = [name for name in self.variables if name not in scope]
        if len(unknown) == 1:
            at_zero, at_one = (self.value({**scope, unknown[0]: trial}) for trial in (0, 1))
            if at_one != at_zero:
                scope[unknown[0]] = (actual - at_zero) // (at_one - at_zero)


class Dimension(NamedTuple):
    """A tensor's extent or stride on one axis: as it was declared, and as it is."""

    tensor: str
    what: Literal["shape", "stride"]
    axis: int
    size: Size
    actual: int


@dataclass(frozen=True)
class TensorParameter:
    name: str
    dtype: torch.dtype
    bits: int
    shape: tuple[Size, ...]
    strides: tuple[Size, ...]
    may_be_on_host: bool
    is_needed: bool

    def problem(self, tensor: Any) -> str | None:
        if tensor is None:
            return "is None, but the kernel uses it" if self.is_needed else None
        if not isinstance(tensor, torch.Tensor):
            return f"must be a torch.Tensor, not {type(tensor).__name__}"
        if not (tensor.is_npu or self.may_be_on_host):
            return f"is on {tensor.device}, but must be on npu; move it with .npu()"
        if self.bits >= 8 and tensor.dtype != self.dtype and tensor.dtype not in _STANDS_IN.get(self.dtype, ()):
            return f"has dtype {tensor.dtype}, but must have {self.dtype}"
        if tensor.ndim != len(self.shape):
            return f"has shape {tuple(tensor.shape)}, but must have {len(self.shape)} dimensions"
        return None

    def dimensions(self, layout: Layout) -> Iterator[Dimension]:
        """In the kernel's elements, of which each of the tensor's may pack several."""
        packed, last = layout.itemsize * 8 // self.bits if self.bits < 8 else 1, len(self.shape) - 1
        for axis, (size, actual) in enumerate(zip(self.shape, layout.shape, strict=True)):
            yield Dimension(self.name, "shape", axis, size, actual * packed if axis == last else actual)
        for axis, (size, actual) in enumerate(zip(self.strides, layout.strides, strict=False)):
            yield Dimension(self.name, "stride", axis, size, actual if axis == last else actual * packed)

    def contiguous(self, scope: Scope) -> Layout:
        shape = [size.value(scope) for size in self.shape]
        if min(shape, default=0) < 0:
            declared = ", ".join(size.text for size in self.shape)
            raise Refusal(f"{self.name} would have the negative shape [{declared}] = {shape}")
        if self.bits < 8:
            shape[-1] = shape[-1] * self.bits // (self.dtype.itemsize * 8)
        strides = (math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
        return Layout(tuple(shape), tuple(strides), self.dtype.itemsize)


@dataclass(frozen=True)
class ScalarParameter:
    name: str
    dtype: ir.DType | None
    """None for a pointer."""

    def problem(self, value: Any) -> str | None:
        if self.dtype is None:
            if isinstance(value, int):
                return number_problem(value, ir.u64)
            fits = value is None or (isinstance(value, torch.Tensor) and value.is_npu)
            return None if fits else f"must be an npu tensor or an address, not {type(value).__name__}"
        return number_problem(value, self.dtype)


class Signature:
    def __init__(self, function: Node, outputs: Sequence[int], needed: Collection[str]) -> None:
        """`needed` names the tensors that the kernel uses; the others may be None."""
        self.kernel = str(function.attrs["global_symbol"])
        on_host = get_host_mapped_params(function)
        self.parameters = [_parameter(function, var, i in on_host, needed) for i, var in enumerate(function.params)]
        names = [parameter.name for parameter in self.parameters]
        if names.count("") > 1:
            raise ValueError(f"{self.kernel}: several tensors have no name; assign each T.make_tensor to a variable")
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise ValueError(
                f"{self.kernel}: several parameters are the one buffer {twice}; give each its own T.Tensor"
            )
        self.inputs = [parameter for index, parameter in enumerate(self.parameters) if index not in outputs]
        self.outputs = [self._output(self.parameters[index]) for index in outputs]
        tensors = [parameter for parameter in self.parameters if isinstance(parameter, TensorParameter)]
        sizes = [size for tensor in tensors for size in tensor.shape + tensor.strides]
        self._variables = {name: dtype for size in sizes for name, dtype in size.variables.items()}
        if both := next((tensor.name for tensor in tensors if tensor.name in self._variables), None):
            raise ValueError(f"{self.kernel}: a tensor and a dynamic size are both named {both}; rename the size")
        self._sizes = lru_cache(_REMEMBERED_CALLS)(self._find_sizes)

    def _output(self, parameter: TensorParameter | ScalarParameter) -> TensorParameter:
        if not isinstance(parameter, TensorParameter):
            raise ValueError(f"{self.kernel}: out_idx names {parameter.name}, which is not a tensor")
        return parameter

    def bind(self, arguments: Sequence[Any]) -> Scope:
        if len(arguments) != len(self.inputs):
            names = ", ".join(parameter.name for parameter in self.inputs)
            raise ValueError(f"{self.kernel} takes {len(self.inputs)} inputs ({names}), but got {len(arguments)}")
        scope: Scope = {}
        known: list[tuple[str, Any]] = []
        for parameter, argument in zip(self.inputs, arguments, strict=True):
            if problem := parameter.problem(argument):
                raise RuntimeError(f"{self.kernel}: {parameter.name} {problem}")
            if isinstance(parameter, TensorParameter):
                if argument is not None:
                    known.append((parameter.name, Layout(argument.shape, argument.stride(), argument.itemsize)))
            elif parameter.dtype is not None:
                argument = host.convert(argument, parameter.dtype)
                if parameter.name in self._variables:
                    known.append((parameter.name, argument))
            scope[parameter.name] = argument
        sizes = self._sizes(tuple(known))
        for output in self.outputs:
            scope[output.name] = torch.empty(sizes[output.name].shape, dtype=output.dtype, device="npu")
        return sizes | scope

    def _find_sizes(self, known: tuple[tuple[str, Any], ...]) -> Scope:
        """From the inputs' layouts and the scalars that size anything: every variable, and the outputs' layouts."""
        scope: Scope = dict(known)
        self._match(self.inputs, scope)
        for output in self.outputs:
            try:
                scope[output.name] = output.contiguous(scope)
            except KeyError as unknown:
                raise ValueError(f"{self.kernel}: no input gives {unknown}, which sizes {output.name}") from None
        self._match(self.outputs, scope)
        for name, dtype in self._variables.items():
            if not dtype.min <= scope.setdefault(name, 0) <= dtype.max:
                raise RuntimeError(f"{self.kernel}: {name} is {scope[name]}, which does not fit its type {dtype}")
        return scope

    def _match(self, parameters: Sequence[TensorParameter | ScalarParameter], scope: Scope) -> None:
        tensors = [p for p in parameters if isinstance(p, TensorParameter) and p.name in scope]
        dimensions = [dimension for tensor in tensors for dimension in tensor.dimensions(scope[tensor.name])]
        # A size that is a bare variable settles it exactly, so those go first. A second round builds on the first.
        ordered = sorted(dimensions, key=lambda each: each.size.text not in self._variables)
        for dimension in ordered:
            with suppress(Refusal):  # its divisor may be what is still unknown
                dimension.size.solve(dimension.actual, scope)
        for dimension in ordered:
            dimension.size.solve(dimension.actual, scope)
        for name, what, axis, size, actual in dimensions:
            layout = scope[name]
            if what == "stride" and (layout.shape[axis] == 1 or 0 in layout.shape):
                continue
            if size.variables.keys() <= scope.keys() and (expected := size.value(scope)) != actual:
                has = tuple(layout.shape if what == "shape" else layout.strides)
                wanted = f"{size.text} = {expected}" if size.variables else expected
                hint = "; pass a contiguous tensor, or declare a T.StridedTensor" if what == "stride" else ""
                raise RuntimeError(f"{self.kernel}: {name} has {what} {has}, but {what}[{axis}] must be {wanted}{hint}")


def _parameter(function: Node, var: Node, on_host: bool, needed: Collection[str]) -> TensorParameter | ScalarParameter:
    if var not in function.buffer_map:
        return ScalarParameter(str(var.name), None if tir.is_handle(var) else tir.dtype_of(var))
    buffer = function.buffer_map[var]
    name, dtype = str(buffer.data.name), KernelParam.from_buffer(buffer).torch_dtype()
    bits = 8 if dtype is torch.bool else tir.dtype_of(buffer).bits * tir.lanes_of(buffer)
    shape, strides = tuple(map(Size, buffer.shape)), tuple(map(Size, buffer.strides))
    return TensorParameter(name, dtype, bits, shape, strides, on_host, name in needed)
