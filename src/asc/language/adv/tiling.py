"""The tilings of the vector library. `asc.lib.host` has the functions that fill them."""

from asc._exports import export_siblings
from asc.language.adv.tiling_fields import fields_of
from asc.language.core.struct import Struct
from jumar.library.tiling.structs import LOG_SOFTMAX_TILING, RMS_NORM_TILING, SOFTMAX_TILING

__all__ = ["LogSoftmaxTiling", "RmsNormTiling", "SoftmaxTiling"]
export_siblings(__name__)


class SoftmaxTiling(Struct, cpp=SOFTMAX_TILING.cpp):
    """M counts rows and K columns. One that does not match the source's shape is worked out again in the kernel."""

    vars().update(fields_of(SOFTMAX_TILING, signed=True))


class LogSoftmaxTiling(Struct, cpp=LOG_SOFTMAX_TILING.cpp):
    """The fields of a `SoftmaxTiling`, for `log_softmax`."""

    vars().update(fields_of(LOG_SOFTMAX_TILING, signed=True))


class RmsNormTiling(Struct, cpp=RMS_NORM_TILING.cpp):
    """The shape (B, S, H), and how many of its rows go through the scratch at a time."""

    vars().update(fields_of(RMS_NORM_TILING, signed=True))
