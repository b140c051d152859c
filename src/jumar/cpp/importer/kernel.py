"""Makes a kernel from its function for the vector cores and its function for the cube cores."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial

from jumar import ir
from jumar.chips import STACK_BYTES, CoreKind, KernelType, Pipe
from jumar.cpp.compiled import DeviceCode, for_debugger
from jumar.cpp.grids import BlockShape
from jumar.cpp.importer.function import FunctionImporter, RefusedAt
from jumar.cpp.importer.locations import Locations
from jumar.cpp.importer.memory import GLOBAL, Pointer
from jumar.cpp.importer.storage import Globals
from jumar.cpp.importer.values import Held, dtypes_in
from jumar.cpp.llvm.model import Function, Scalar
from jumar.cpp.parameters import Parameter, parameters_of
from jumar.errors import CompileError, KernelError
from jumar.ir import Location, Value, Var, nodes
from jumar.isa.builtins.scalar import RESERVE
from jumar.isa.records import Refusal
from jumar.isa.scalar.system import IS_AIC
from jumar.isa.tensor import static_arrays
from jumar.library.kernel_type import inferred
from jumar.output import say
from jumar.sim.sites import finding_at

_WORD = 8
_ANNOTATED = {
    "vector": KernelType.MIX_AIV_1_0,
    "cube": KernelType.MIX_AIC_1_0,
    "mix(0,1)": KernelType.MIX_AIV_1_0,
    "mix(1,0)": KernelType.MIX_AIC_1_0,
    "mix(1,1)": KernelType.MIX_AIC_1_1,
    "mix(1,2)": KernelType.MIX_AIC_1_2,
}


@dataclass(frozen=True)
class Imported:
    kernel: ir.Kernel
    parameters: list[Parameter]


def import_kernel(
    code_for: Callable[[CoreKind], DeviceCode],
    symbol: str,
    name: str,
    location: Location,
    kernel_type: KernelType | None = None,
    shape: BlockShape | None = None,
) -> Imported:
    """`kernel_type` is for a source that leaves its type to the compiler's options.

    A pure SIMT kernel needs a `shape`. It gains two parameters after its own: its blocks along x and along y.
    """
    try:
        with ir.at(location):
            importer = _KernelImporter(code_for, symbol, location, shape)
            importer.kernel_type = kernel_type or importer.kernel_type
            imported = importer.imported(name)
            imported.kernel.marked = partial(_marked, code_for, symbol, shape, imported.kernel)
            return imported
    except (Refusal, RefusedAt) as error:
        refusal, where = (error.refusal, error.location) if isinstance(error, RefusedAt) else (error, location)
        raise KernelError(finding_at(where, name, "invalid-argument", "error", refusal.message, refusal.hint)) from None


def _marked(
    code_for: Callable[[CoreKind], DeviceCode], symbol: str, shape: BlockShape | None, plain: ir.Kernel
) -> ir.Kernel | None:
    from jumar.cpp.importer.marks import MarkingImporter

    def debugged(core: CoreKind) -> DeviceCode:
        if (code := for_debugger(code_for(core), core)) is None:
            raise Refusal("its files have changed since it was built, or it was built with -dc")
        return code

    try:
        with ir.at(plain.location):
            importer = _KernelImporter(debugged, symbol, plain.location, shape)
            importer.kernel_type, importer.function_importer = plain.kernel_type, MarkingImporter
            return importer.imported(plain.name).kernel
    except (Refusal, RefusedAt, CompileError) as error:
        reason = error.refusal if isinstance(error, RefusedAt) else error
        say(f"jumar: kernel {plain.name} is debugged without its local variables: {reason}")
        return None


class _KernelImporter:
    function_importer: type[FunctionImporter] = FunctionImporter

    def __init__(
        self, code_for: Callable[[CoreKind], DeviceCode], symbol: str, location: Location, shape: BlockShape | None
    ) -> None:
        self.code_for, self.symbol, self.location = code_for, symbol, location
        self.code = code_for(CoreKind.AIV)
        self.function = self.code.module.function(symbol)
        self.parameters = parameters_of(self.function, self.code.module.debug)
        self.params = tuple(map(_ir_parameter, self.parameters))
        self.shape = shape
        self.grid = (Value(ir.i64, "blocks_x"), Value(ir.i64, "blocks_y")) if shape else ()
        self.globals = Globals(shape.dynamic_bytes if shape else None)
        self.private_bytes = 0
        self.kernel_type = next(filter(None, map(_ANNOTATED.get, self.code.kernels[symbol])), None)
        self.kernel_type = KernelType.AIV_ONLY if shape else self.kernel_type

    def imported(self, name: str) -> Imported:
        passes = [(self.code, self.function)]
        declared = self.kernel_type
        if self.code.depends_on_core and (declared is None or declared.cube_cores):
            cube = self.code_for(CoreKind.AIC)
            if self.symbol in cube.kernels:
                passes.append((cube, cube.module.function(self.symbol)))
                passes = passes[1:] if declared is not None and not declared.vector_cores else passes
        for code, function in passes:
            self.globals.place_all(code.module, function)
        bodies = [self._body(*each) for each in passes]
        kernel_type = self.kernel_type or _inferred_type(bodies)
        if len(bodies) == 1 or not (kernel_type.cube_cores and kernel_type.vector_cores):
            body = bodies[-1 if kernel_type.cube_cores else 0]
        else:
            with ir.into([]) as body:
                ir.emit(nodes.If(IS_AIC(), bodies[1], bodies[0]))
        kernel = ir.Kernel(name, self.params + self.grid, body, kernel_type, self.location, options={"language": "cpp"})
        kernel.private_bytes, kernel.private_data = self.private_bytes, bytes(self.globals.data)
        kernel.refuses_when_reached = True
        return Imported(kernel, self.parameters)

    def _body(self, code: DeviceCode, function: Function) -> ir.Block:
        locations = Locations(code.module.debug, code.files.__contains__, self.location)
        importer = self.function_importer(
            code.module, function, self.globals, locations, self.shape.threads if self.shape else ()
        )
        importer.thread_calls.grid = self.grid
        with ir.into([]) as prologue:
            for memory, nbytes in self.globals.local_bytes(code.module).items():
                static_arrays.DECLARE(memory, nbytes)
            if importer.has_threads:
                static = self.globals.local_bytes(code.module).get(ir.Memory.UB, 0)
                RESERVE(ir.Memory.UB, static + (self.shape.dynamic_bytes if self.shape else 0), has_threads=True)
            arguments: dict[str, Held] = {}
            for parameter, param in zip(parameters_of(function, code.module.debug), self.params, strict=True):
                arguments |= _received(importer, parameter, param)
        if (stack := importer.stack_end - self.globals.stack_start) > STACK_BYTES:
            message = f"the kernel's arrays and objects take {stack} bytes of stack, and a core has {STACK_BYTES}"
            raise RefusedAt(Refusal(message, "keep large data in tensors"), locations.of_largest_variable(function))
        body = prologue + importer.body(arguments)
        self.private_bytes = max(self.private_bytes, importer.stack_end)
        self.kernel_type = self.kernel_type or importer.calls.kernel_type
        return body


def _inferred_type(bodies: list[ir.Block]) -> KernelType:
    """A core passes over the other kind's calls, so only its own count."""
    if len(bodies) == 1:
        return inferred(ir.walk(bodies[0]))
    others = zip(bodies, (CoreKind.AIC, CoreKind.AIV), strict=True)
    statements = (node for body, other in others for node in ir.walk(body) if _core_of(node) is not other)
    vector, cube = ({mark for node in ir.walk(body) if (mark := _either_cores(node))} for body in bodies)
    own = {CoreKind.AIV: vector - cube, CoreKind.AIC: cube - vector}
    return inferred(statements, [kind for kind in own if own[kind]])


def _either_cores(node: ir.Node) -> Hashable:
    """Names a call that says nothing of its core, unless the code of just one kind of core has it."""
    if isinstance(node, nodes.Call) and node.api.needs_sync_hardware:
        return node.location, node.api, node.args.get("pipe")
    return node.location if _is_open_copy(node) else None


def _is_open_copy(node: ir.Node) -> bool:
    if not isinstance(node, nodes.Call) or node.api.pipe is Pipe.S or _core_of(node) is not None:
        return False
    return any(getattr(arg.type, "is_open", False) for arg in node.args.values() if isinstance(arg, ir.Ref))


def _core_of(node: ir.Node) -> CoreKind | None:
    return node.api.core_of(node.args) if isinstance(node, nodes.Call) else None


def _ir_parameter(parameter: Parameter) -> Value | Var:
    type_ = parameter.type
    if isinstance(type_, ir.DType | ir.Pointer):
        return Value(type_, parameter.name)
    return Var(ir.ArrayType(ir.i64, -(-type_.size // _WORD)), parameter.name)


def _received(importer: FunctionImporter, parameter: Parameter, param: Value | Var) -> dict[str, Held]:
    """The values of the function's own parameters."""
    if isinstance(param, Value):
        ((type_, name),) = parameter.passed
        assert isinstance(type_, Scalar)
        value = param.to(next(dtypes_in(type_)))
        return {name: value if type_.space is None else Pointer(value, type_.space, None if type_.space else GLOBAL)}
    copy = importer.reserve(param.type.size)
    assert copy.origin is not None
    with ir.loop(param.type.length) as word:
        ir.store(ir.Memory.PRIVATE, copy.origin.start + word * _WORD, param[word])
    if parameter.is_by_address:
        return {parameter.passed[0].value: copy}
    return {
        name: importer.load(Pointer(copy.address + index * _WORD, 0, copy.origin), type_, _WORD)
        for index, (type_, name) in enumerate(parameter.passed)
    }
