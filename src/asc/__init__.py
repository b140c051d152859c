"""The pyasc API: write Ascend kernels in Python.

PYTEST_DONT_REWRITE: it is installed beside a pytest plugin, and may be imported before pytest starts.
"""

from typing import TYPE_CHECKING

from asc._exports import export
from asc.codegen.kernel import CodegenOptions
from asc.language import adv
from asc.runtime import config as _config  # scripts reach it as `asc.runtime.config`
from asc.runtime.compiler import CompileOptions
from asc.runtime.jit import jit
from asc.runtime.launcher import LaunchOptions

if TYPE_CHECKING:
    from asc.language import *

export(__name__, "language")
