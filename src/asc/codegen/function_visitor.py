"""Where pyasc keeps the options of its tracer."""

from asc.codegen.kernel import CodegenOptions, CustomBuiltins

__all__ = ["CodegenOptions", "CustomBuiltins"]
