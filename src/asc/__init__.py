"""The pyasc API: write Ascend kernels in Python."""

from asc.language import *
