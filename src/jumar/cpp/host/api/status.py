"""ACL's error codes, with the vendor's values."""

from __future__ import annotations

from enum import IntEnum


class Status(IntEnum):
    """In C, each name starts with `ACL_ERROR_`."""

    NONE = 0
    INVALID_PARAM = 100000
    UNINITIALIZE = 100001
    REPEAT_INITIALIZE = 100002
    INVALID_FILE = 100003
    REPEAT_FINALIZE = 100037
    BAD_ALLOC = 200000
    API_NOT_SUPPORT = 200001
    INVALID_DEVICE = 200002
    INVALID_RESOURCE_HANDLE = 200005
    FEATURE_UNSUPPORTED = 200006
    INTERNAL_ERROR = 500000
    FAILURE = 500001
    RT_FAILURE = 500003
    DRV_FAILURE = 500004
    RT_PARAM_INVALID = 107000
    RT_INVALID_DEVICEID = 107001
    RT_CONTEXT_NULL = 107002
    RT_STREAM_CONTEXT = 107003
    RT_EVENT_TIMESTAMP_INVALID = 107006
    RT_INVALID_HANDLE = 107017
    RT_WAIT_TIMEOUT = 107019
    RT_FEATURE_NOT_SUPPORT = 207000
    RT_MEMORY_ALLOCATION = 207001
    RT_MEMORY_FREE = 207002
    RT_NO_DEVICE = 207004
    RT_INTERNAL_ERROR = 507000
    RT_AICORE_TIMEOUT = 507014
    RT_AICORE_EXCEPTION = 507015
    RT_VECTOR_CORE_TIMEOUT = 507034
    RT_VECTOR_CORE_EXCEPTION = 507035
    RT_STREAM_SYNC_TIMEOUT = 507046
    RT_EVENT_SYNC_TIMEOUT = 507047
    RT_DRV_INTERNAL_ERROR = 507899


class AclError(Exception):
    """Makes the function that is being served return `status`."""

    def __init__(self, status: Status, message: str) -> None:
        super().__init__(message)
        self.status = status
