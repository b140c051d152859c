"""The pyasc API: write Ascend kernels in Python."""

from asc.codegen.kernel import CodegenOptions
from asc.language import *
from asc.runtime.compiler import CompileOptions
from asc.runtime.jit import jit
from asc.runtime.launcher import LaunchOptions
