"""Compiles libraries of native routines, and lets Python call them."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from functools import cache

from jumar import ir
from jumar.sim import stages
from jumar.sim.compile.llvm import jit
from jumar.sim.native import fibers, rounds, scheduler
from jumar.sim.native.routines import FAILURE_SYMBOL, Library, Routine

_MAX_ARGUMENTS = 6
"""Those that every host passes in registers, so that a routine ignores any that it does not take."""
_WORDS = ", ".join(f"i64 %word{index}" for index in range(_MAX_ARGUMENTS))
# A failed assertion jumps back to where its thread came in from Python, even from a simulated core's stack.
# The thread's frame holds the place for the message, and then the jump buffer.
_GUARD = f"""
@key = private global i64 0
declare i32 @pthread_key_create(ptr, ptr)
declare i32 @pthread_setspecific(i64, ptr)
declare ptr @pthread_getspecific(i64)
declare i32 @_setjmp(ptr) returns_twice
declare void @_longjmp(ptr, i32) noreturn
define void @jumar_prepare_guard() {{
  call i32 @pthread_key_create(ptr @key, ptr null)
  ret void
}}
define i64 @jumar_guarded(ptr %routine, ptr %failure, {_WORDS}) {{
  %frame = alloca [1024 x i8], align 16
  store ptr %failure, ptr %frame
  %key = load i64, ptr @key
  call i32 @pthread_setspecific(i64 %key, ptr %frame)
  %buffer = getelementptr i8, ptr %frame, i64 16
  %jumped = call i32 @_setjmp(ptr %buffer) returns_twice
  %has_failed = icmp ne i32 %jumped, 0
  br i1 %has_failed, label %failed, label %run
run:
  %result = call i64 %routine({_WORDS})
  ret i64 %result
failed:
  ret i64 0
}}
define void @{FAILURE_SYMBOL}(i64 %message) {{
  %key = load i64, ptr @key
  %frame = call ptr @pthread_getspecific(i64 %key)
  %failure = load ptr, ptr %frame
  store i64 %message, ptr %failure
  %buffer = getelementptr i8, ptr %frame, i64 16
  call void @_longjmp(ptr %buffer, i32 1)
  unreachable
}}
"""


def units_of(library: Library, compiler: jit.Compiler) -> list[jit.Unit]:
    """Those of the libraries that it needs, and then its own."""
    functions = {symbol: routine.build(stages.is_verifying()) for symbol, routine in library.routines.items()}
    stages.finished("native", *functions.values(), name=library.name)
    unit = compiler.library(library.name, functions, library.is_hot)
    if stages.is_dumping():
        stages.dump(library.name, "ll", unit.text)
    return [*(other for needed in library.needs for other in units_of(needed, compiler)), unit]


@cache
def _guarded_call() -> Callable[..., int]:
    linker = jit.linker()
    linker.load(linker.compiler.unit_of_text("guard", _GUARD, is_hot=False))
    linker.entry("jumar_prepare_guard", 0)()
    return linker.entry("jumar_guarded", 2 + _MAX_ARGUMENTS)


def _raising_failures(address: int, parameters: int) -> Callable[..., int]:
    guarded = _guarded_call()

    def call(*words: int) -> int:
        if len(words) != parameters:
            raise TypeError(f"this routine takes {parameters} arguments, not {len(words)}")
        failure = ctypes.c_char_p()
        result = guarded(address, ctypes.addressof(failure), *words, *[0] * (_MAX_ARGUMENTS - parameters))
        if failure.value:
            raise AssertionError(failure.value.decode())
        return result

    return call


@cache
def _load(library: Library) -> bool:
    """Tells whether it has its assertions."""
    linker = jit.linker()
    if stages.is_verifying():
        _guarded_call()
    for unit in units_of(library, linker.compiler):
        linker.load(unit)
    return stages.is_verifying()


@cache
def entry_of(routine: Routine) -> Callable[..., int]:
    """The routine as a Python function of integers and addresses, which runs with the GIL released."""
    words = [*routine.params.values(), *filter(None, [routine.result])]
    if len(routine.params) > _MAX_ARGUMENTS or any(word.type is not ir.i64 for word in words):
        raise TypeError(f"Python passes only int64s and addresses, at most {_MAX_ARGUMENTS}, to {routine.symbol}")
    with jit.lock:
        if _load(routine.library):
            return _raising_failures(jit.linker().address_of(routine.symbol), len(routine.params))
        return jit.linker().entry(routine.symbol, len(routine.params))


def load(library: Library) -> None:
    """So that kernels can call its routines."""
    with jit.lock:
        _load(library)


@cache
def native_work() -> Callable[[int, int, int], int]:
    """The scheduler's `work(launch, first_slot, nanoseconds)`. This also loads all that kernels call by name."""
    with jit.lock:
        linker = jit.linker()
        is_arm = linker.compiler.target.is_arm
        linker.load(linker.compiler.unit_of_text("fibers", fibers.switch_definition(is_arm), is_hot=False))
        return entry_of(scheduler.work_routine(is_arm))


@cache
def native_rounds() -> Callable[[int, int, int], int]:
    """`work(launch, worker, consumed)`, for a checked launch that runs in rounds."""
    with jit.lock:
        return entry_of(rounds.work_routine(jit.linker().compiler.target.is_arm))
