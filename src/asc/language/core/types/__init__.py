"""The parameter structs."""

from asc.language.core.types.vector import *
