"""What a script may ask the vendor's profiler to collect. No choice changes an estimate."""

from enum import Enum


class AicoreMetrics(Enum):
    ARITHMETIC_UTILIZATION = 0
    PIPE_UTILIZATION = 1
    MEMORY_BANDWIDTH = 2
    L0B_AND_WIDTH = 3
    RESOURCE_CONFLICT_RATIO = 4
    MEMORY_UB = 5
    L2_CACHE = 6
    PIPE_EXECUTE_UTILIZATION = 7
    MEMORY_ACCESS = 8
    NONE = 255


class ProfileType(Enum):
    ACL_API = 1 << 0
    TASK_TIME = 1 << 1
    AICORE_METRICS = 1 << 2
    AICPU = 1 << 3
    L2CACHE = 1 << 4
    HCCL_TRACE = 1 << 5
    TRAINING_TRACE = 1 << 6
    MSPROFTX = 1 << 7
    RUNTIME_API = 1 << 8
    TASK_TIME_L0 = 1 << 11
    TASK_MEMORY = 1 << 12
    OP_ATTR = 1 << 14
