"""`@asc.jit`: one kernel for each combination of argument types and constants."""

from __future__ import annotations

import inspect
import operator
from collections.abc import Callable, Hashable, Sequence
from dataclasses import fields
from functools import partial
from typing import Any, overload

import numpy as np

from asc.codegen.dependencies import Dependencies, fingerprint
from asc.codegen.errors import CodegenError
from asc.codegen.function import Function
from asc.codegen.kernel import CodegenOptions, trace_kernel
from asc.language.core.constexpr import ConstExpr
from asc.language.core.tracing import in_kernel
from asc.lib import runtime as rt
from asc.runtime.arguments import MockTensor, MockValue, parameter_type
from asc.runtime.compiler import CompiledKernel, CompileOptions
from asc.runtime.launcher import Launcher, LaunchOptions
from jumar import settings
from jumar.chips import MAX_BLOCKS
from jumar.errors import CompileError, KernelError, bad_argument, is_bad_argument

__all__ = ["JITFunction", "MockTensor", "MockValue", "jit"]

_CODEGEN_OPTIONS = tuple(member.name for member in fields(CodegenOptions))
_OPTIONS = frozenset((*_CODEGEN_OPTIONS, *(member.name for member in fields(CompileOptions))))
_NUMBER_ANNOTATIONS = (int, float, bool, "int", "float", "bool")
_MAX_SPECIALISATIONS = 256


def _is_the_users(error: Exception) -> bool:
    """Such an error names its line or its argument itself; the frames of the tracer and the simulator add nothing."""
    return isinstance(error, CodegenError | CompileError | KernelError) or is_bad_argument(error)


class JITFunction(Function):
    """A kernel, launched as `kernel[cores, stream](...)`, or a helper that kernels call."""

    def __init__(self, fn: Callable[..., Any], **options: Any) -> None:
        super().__init__(fn)
        self.default_options = options
        self._options = self._parsed(options)
        self._names = tuple(self.signature.parameters)
        self._takes_positions = all(p.kind < p.VAR_POSITIONAL for p in self.signature.parameters.values())
        self._numbers = {name for name, p in self.signature.parameters.items() if p.annotation in _NUMBER_ANNOTATIONS}
        self._compiled: dict[Hashable, tuple[CompiledKernel, Dependencies]] = {}

    def _parsed(self, given: dict[str, Any]) -> tuple[CodegenOptions, CompileOptions]:
        if unknown := sorted(given.keys() - _OPTIONS):
            raise TypeError(f"asc.jit has no option '{unknown[0]}'; its options are {', '.join(sorted(_OPTIONS))}")
        rest = dict(given)
        codegen = CodegenOptions(**{name: rest.pop(name) for name in _CODEGEN_OPTIONS if name in rest})
        options = CompileOptions(**rest)
        for group in options.hccl_groups:
            if self.constants.get(group) != (str,):
                raise TypeError(f"hccl_groups names '{group}', which is not a ConstExpr[str] parameter of {self.name}")
        return codegen, options

    def __repr__(self) -> str:
        return f"<asc.jit function {self.name}>"

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if in_kernel():
            raise TypeError(f"{self.name} is called from a plain Python function; give that function @asc.jit too")
        raise TypeError(f"launch a kernel with the number of cores: {self.name}[cores](...)")

    def __getitem__(self, launch: Any) -> Callable[..., None]:
        cores, *rest = (launch or (None,)) if isinstance(launch, tuple) else (launch,)
        if cores is None:
            cores = rt.device_info(rt.DeviceModuleType.RT_MODULE_TYPE_AICORE, rt.DeviceInfoType.INFO_TYPE_CORE_NUM)
        if len(rest) > 1 or isinstance(cores, bool) or not hasattr(cores, "__index__"):
            raise TypeError(f"launch with {self.name}[cores] or {self.name}[cores, stream], where cores is an integer")
        if not 1 <= cores <= MAX_BLOCKS:
            raise ValueError(f"a launch has from 1 to {MAX_BLOCKS} blocks, not {cores}")
        return partial(self._launch, LaunchOptions(operator.index(cores), *rest))

    def compile(self, /, *args: Any, **kwargs: Any) -> CompiledKernel:
        """The kernel for these arguments, which may be mocks, without a launch. Its `source` is the Ascend C."""
        try:
            return self._specialise(args, kwargs)[0]
        except Exception as error:
            if _is_the_users(error):
                raise error.with_traceback(None) from None
            raise

    def _launch(self, options: LaunchOptions, /, *args: Any, **kwargs: Any) -> None:
        try:
            compiled, arguments = self._specialise(args, kwargs)
            if settings.choices.source_sinks:
                compiled.publish()
            Launcher(options).run(compiled, arguments)
        except Exception as error:
            if _is_the_users(error):
                raise error.with_traceback(None) from None
            raise

    def _bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Sequence[Any]:
        missing = self._names[len(args) :]
        if self._takes_positions and len(args) + len(kwargs) == len(self._names) and kwargs.keys() == set(missing):
            return (*args, *(kwargs[name] for name in missing)) if missing else args
        for parameter in self.signature.parameters.values():
            if parameter.kind in (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD):
                raise bad_argument(TypeError(f"kernel {self.name} cannot take {parameter}; name each parameter"))
        try:
            bound = self.signature.bind(*args, **kwargs)
        except TypeError as error:
            raise bad_argument(TypeError(f"{self.name}({', '.join(self._names)}): {error}")) from None
        bound.apply_defaults()
        return tuple(bound.arguments.values())

    def _specialise(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[CompiledKernel, list[Any]]:
        codegen, options = self._options
        key: list[Any] = []
        if kwargs and (given := kwargs.keys() & _OPTIONS.difference(self._names)):
            try:
                codegen, options = self._parsed(self.default_options | {name: kwargs.pop(name) for name in given})
            except (TypeError, ValueError) as error:
                raise bad_argument(error) from None
            key += [options, *codegen.custom_builtins.items()]
        types, constants, arguments = {}, {}, []
        for name, value in zip(self._names, self._bind(args, kwargs), strict=True):
            if name in self.constants:
                value = ConstExpr.unwrap(value)
                constants[name] = value = value.item() if isinstance(value, np.generic) else value
                key.append(fingerprint(value))
            else:
                if name in self._numbers and getattr(value, "ndim", None) == 0 and not isinstance(value, np.generic):
                    value = value.item()
                types[name] = type_ = parameter_type(name, value)
                key.append(type_)
                arguments.append(value)
        known = self._compiled.get(tuple(key))
        if known is None or options.always_compile or not known[1].are_current():
            for name, value in constants.items():
                if problem := self.constant_problem(name, value):
                    raise bad_argument(TypeError(problem))
            kernel, dependencies = trace_kernel(self, types, constants, codegen, options)
            if len(self._compiled) >= _MAX_SPECIALISATIONS:
                self._compiled.pop(next(iter(self._compiled)), None)
            self._compiled[tuple(key)] = known = CompiledKernel(kernel, options), dependencies
            known[0].dump()
        return known[0], arguments


@overload
def jit(fn: Callable[..., Any], **options: Any) -> JITFunction: ...
@overload
def jit(**options: Any) -> Callable[[Callable[..., Any]], JITFunction]: ...
def jit(fn: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Make a function a kernel or a helper. The options are the fields of `CompileOptions` and `CodegenOptions`."""
    return partial(JITFunction, **options) if fn is None else JITFunction(fn, **options)
