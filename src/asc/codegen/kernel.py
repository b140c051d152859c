"""Traces a whole kernel."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from asc.codegen.dependencies import Dependencies
from asc.codegen.errors import CodegenError, Mistake, located
from asc.codegen.function import Function
from asc.codegen.session import Session
from asc.codegen.slots import Inference
from asc.codegen.statements import Statements
from asc.language.core.automatic import AutomaticTensors
from asc.language.core.struct import Struct
from asc.language.core.tracing import Trace, tracing
from jumar import ir, locks
from jumar.ir import nodes
from jumar.ir.usage import operands_of, result_of, user_name
from jumar.library.kernel_type import inferred

if TYPE_CHECKING:
    from asc.runtime.compiler import CompileOptions

ParameterType = ir.DType | ir.Pointer | type[Struct]
_MAX_PASSES = 64


class CustomBuiltins(dict[str, Any]):
    """What a kernel gets in place of Python's built-ins. Under "assert" is a function of the test and the message."""


@dataclass(frozen=True)
class CodegenOptions:
    """The options of `asc.jit` that change how Python is traced."""

    capture_exceptions: bool = True
    """Report a failure while tracing as a `CodegenError`. Turn it off to see the original traceback."""
    ir_multithreading: bool = True
    """Accepted, and has no effect."""
    custom_builtins: Mapping[str, Any] = field(default_factory=CustomBuiltins)


@locks.compiling
def trace_kernel(
    function: Function,
    types: Mapping[str, ParameterType],
    constants: Mapping[str, Any],
    codegen: CodegenOptions,
    options: CompileOptions,
    is_marking: bool = False,
) -> tuple[ir.Kernel, Dependencies]:
    """The kernel for parameters of these types and constants of these values, and what else it depends on."""
    inference = Inference()
    for _ in range(_MAX_PASSES):
        inference.begin_pass()
        session = Session(inference, codegen.capture_exceptions, codegen.custom_builtins)
        session.is_marking = is_marking
        try:
            with tracing(Trace(options)) as trace, ir.into(trace.body), ir.at(function.location):
                params = _trace_body(function, session, types, constants)
        except CodegenError:
            if not inference.changed:
                raise
        if not inference.changed:
            break
    else:
        raise located(Mistake("the types of this kernel's variables do not settle"), function.location)
    if trace.replaced:
        from asc.codegen.rebinding import check_rebinding

        check_rebinding(trace.body, trace.replaced)
    body = _completed(trace)
    _check_scopes(body, set(params))
    groups = tuple(constants[name] for name in options.hccl_groups)
    extras = {"defines": trace.defines, "includes": trace.includes, "preamble": trace.preamble, "hccl_groups": groups}
    kernel_type = options.kernel_type or inferred(ir.walk(body))
    kernel = ir.Kernel(function.name, params, body, kernel_type, function.location, bool(options.auto_sync), extras)
    kernel.options["has_breakpoint"] = session.has_breakpoint
    if not is_marking:
        kernel.marked = lambda: trace_kernel(function, types, constants, codegen, options, is_marking=True)[0]
    if options.hccl_groups and not is_marking:
        from jumar.library.collectives.context import with_contexts

        kernel = with_contexts(kernel, len(options.hccl_groups))
    return kernel, session.dependencies


def _trace_body(
    function: Function, session: Session, types: Mapping[str, ParameterType], constants: Mapping[str, Any]
) -> tuple[ir.Value | ir.Var, ...]:
    tracer = Statements(function, session)
    params: list[ir.Value | ir.Var] = []
    for name, type_ in types.items():
        param = ir.Var(type_.ir_type, name) if isinstance(type_, type) else ir.Value(type_, name)
        params.append(param)
        tracer.scope.values[name] = type_.from_ref(param) if isinstance(type_, type) else param  # type: ignore[arg-type]
    for name, value in constants.items():
        session.dependencies.enters(value)
        tracer.scope.values[name] = value
    tracer.run(function.node.body)
    return tuple(params)


def _completed(trace: Trace) -> ir.Block:
    """The body with the buffers of its automatic tensors, and the synchronisation that it asked to have inserted."""
    automatic = trace.objects.get(AutomaticTensors)
    body = automatic.placed_in(trace.body) if automatic else trace.body
    if trace.options.insert_sync or (automatic and trace.options.insert_sync is None):
        from asc.codegen.insert_sync import insert_sync

        return insert_sync(body, automatic.tensors if automatic else ())
    return body


def _check_scopes(block: ir.Block, visible: set[Any]) -> None:
    """Refuse what was made in a branch or a loop and got out of it inside a Python object."""
    added = list(_enter_statements(block, visible))
    visible.difference_update(added)


def _enter_statements(block: ir.Block, visible: set[Any]) -> Iterator[Any]:
    for node in block:
        if isinstance(node, nodes.While):
            yield from _enter_statements(node.test, visible)
        for operand in operands_of(node):
            if operand not in visible:
                what = f"'{name}'" if (name := user_name(operand)) else "something that this line uses"
                mistake = Mistake(f"{what} only exists inside a run-time branch or loop", "make it before that")
                raise located(mistake, node.location)
        if (result := result_of(node)) is not None:
            visible.add(result)
            yield result
        for inner in [node.body] if isinstance(node, nodes.While) else nodes.blocks_of(node):
            _check_scopes(inner, visible)
