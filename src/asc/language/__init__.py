"""The kernel language."""

from typing import TYPE_CHECKING

from asc._exports import export
from asc.language import adv

if TYPE_CHECKING:
    from asc.language.basic import *
    from asc.language.core import *
    from asc.language.fwk import *

export(__name__, "basic", "core", "fwk")
