"""Dtypes, tensors, parameter structs and compile-time values."""

from asc.language.core.enums import *
from asc.language.core.types import *
