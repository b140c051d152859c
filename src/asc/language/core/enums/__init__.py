"""The enumerations."""

from asc.language.core.enums.vector import *
