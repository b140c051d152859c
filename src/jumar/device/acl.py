"""The calls of libascendcl that Jumar makes. Each raises an `AclError` instead of returning a code."""

from __future__ import annotations

import ctypes
from ctypes import POINTER, c_char_p, c_int32, c_int64, c_size_t, c_uint32, c_void_p
from pathlib import Path
from typing import Any

from jumar.device.errors import SIMULATE_INSTEAD, AclError, CardError

REPEAT_INITIALIZE = 100002
HUGE_PAGES_FIRST = 0
HOST_TO_DEVICE, DEVICE_TO_HOST = 1, 2
AI_CORE_COUNT, VECTOR_CORE_COUNT = 101, 201
MAGIC_OPTION = 2
SCHEDULE_MODE_ATTRIBUTE, BATCH_MODE = 1, 1
NO_TIMEOUT = -1


class Option(ctypes.Structure):
    """Of loading a binary, or of a launch."""

    _fields_ = (("type", c_int32), ("value", c_uint32 * 4))


class Options(ctypes.Structure):
    _fields_ = (("options", POINTER(Option)), ("count", c_size_t))


def one_option(type_: int, value: int) -> Any:
    return ctypes.byref(Options(ctypes.pointer(Option(type_, (value, 0, 0, 0))), 1))


_HANDLE_OUT = POINTER(c_void_p)
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "aclInit": (c_char_p,),
    "aclrtGetDeviceCount": (POINTER(c_uint32),),
    "aclrtGetDevice": (POINTER(c_int32),),
    "aclrtSetDevice": (c_int32,),
    "aclrtResetDevice": (c_int32,),
    "aclrtGetDeviceInfo": (c_uint32, c_int32, POINTER(c_int64)),
    "aclrtSynchronizeDevice": (),
    "aclrtCreateStream": (_HANDLE_OUT,),
    "aclrtDestroyStream": (c_void_p,),
    "aclrtSynchronizeStreamWithTimeout": (c_void_p, c_int32),
    "aclrtMalloc": (_HANDLE_OUT, c_size_t, c_int32),
    "aclrtFree": (c_void_p,),
    "aclrtMemcpy": (c_void_p, c_size_t, c_void_p, c_size_t, c_int32),
    "aclrtBinaryLoadFromData": (c_char_p, c_size_t, POINTER(Options), _HANDLE_OUT),
    "aclrtBinaryGetFunction": (c_void_p, c_char_p, _HANDLE_OUT),
    "aclrtBinaryUnLoad": (c_void_p,),
    "aclrtGetHardwareSyncAddr": (_HANDLE_OUT,),
    "aclrtLaunchKernelWithHostArgs": (c_void_p, c_uint32, c_void_p, c_void_p, c_void_p, c_size_t, c_void_p, c_size_t),
}
_TEXTS = ("aclrtGetSocName", "aclGetRecentErrMsg")


class Acl:
    def __init__(self, path: Path) -> None:
        try:
            library = ctypes.CDLL(str(path))
        except OSError as error:
            remedy = "install the driver and source CANN's set_env.sh"
            raise CardError(f"cannot load the ACL runtime: {error}; {remedy}. {SIMULATE_INSTEAD}") from None
        if missing := [name for name in (*_SIGNATURES, *_TEXTS) if not hasattr(library, name)]:
            raise CardError(f"{path} has no {', '.join(missing)}; install a newer CANN. {SIMULATE_INSTEAD}")
        self._functions = {name: getattr(library, name) for name in (*_SIGNATURES, *_TEXTS)}
        for name, function in self._functions.items():
            function.argtypes = _SIGNATURES.get(name, ())
            function.restype = c_char_p if name in _TEXTS else c_int32

    def call(self, name: str, *args: Any) -> None:
        if code := self._functions[name](*args):
            # Reading the message also clears it, so that it does not turn up in a later error.
            raise AclError(name, code, self.text("aclGetRecentErrMsg"))

    def get(self, name: str, *args: Any) -> int:
        """For a call with one output parameter, which `args` leave out."""
        place = 0 if name == "aclrtMalloc" else len(args)
        output = _SIGNATURES[name][place]._type_()
        self.call(name, *args[:place], ctypes.byref(output), *args[place:])
        return output.value or 0

    def text(self, name: str) -> str:
        return (self._functions[name]() or b"").decode(errors="replace")
