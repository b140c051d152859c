"""The kernel language."""

from asc.language.core import *  # isort: skip
from asc.language import adv
from asc.language.basic import *
from asc.language.fwk import *
