"""pyasc's profiler. Its durations are the estimates of `jumar.profile()`, not measurements."""

from asc.lib.profiling.msprof import AicoreMetrics, ProfileType
from asc.lib.profiling.profiler import Profiler
from asc.lib.profiling.result import ProfilingResult, ProfilingTask, task_time_median

__all__ = ["AicoreMetrics", "ProfileType", "Profiler", "ProfilingResult", "ProfilingTask", "task_time_median"]
