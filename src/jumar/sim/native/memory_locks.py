"""The locks under which global memory is updated atomically, where the host has no instruction for it.

Ranks can share memory, so one table serves the whole process. Each page of the host hashes to one of its locks, and
updates of different pages seldom wait for each other.
"""

from __future__ import annotations

from jumar import ir
from jumar.ir import Ref, Value, i64, u64
from jumar.isa.machine import EXCLUSIVE_BYTES
from jumar.sim.layout import MEMORY_LOCK_BITS, CoreRef
from jumar.sim.native.host import lock, unlock
from jumar.sim.native.routines import Library

LOCKING = Library("locking", is_hot=False)
_MIXER = 0x9E3779B97F4A7C15


def _lock_for(host: Value) -> Value:
    return (host.to(u64) // EXCLUSIVE_BYTES * _MIXER >> 64 - MEMORY_LOCK_BITS).to(i64)


def _words(core: Ref) -> list[Ref]:
    return [core.launch.memory_locks[number].part("word") for number in (core.first_lock, core.second_lock)]


@LOCKING.routine
def take(core: CoreRef, host: Value, nbytes: Value) -> None:
    """The bytes lie in at most two pages. All cores take the lower lock first, so none can wait in a circle."""
    ir.assert_(lambda: nbytes <= EXCLUSIVE_BYTES, "the bytes of an atomic update lie in two pages")
    one, other = _lock_for(host), _lock_for(host + ir.maximum(nbytes - 1, 0))
    core.first_lock, core.second_lock = ir.minimum(one, other), ir.maximum(one, other)
    take_again(core)


@LOCKING.routine
def take_again(core: CoreRef) -> None:
    first, second = _words(core)
    lock(first)
    with ir.if_(core.second_lock != core.first_lock):
        lock(second)
    core.has_memory_lock = True


@LOCKING.routine
def release(core: CoreRef) -> None:
    first, second = _words(core)
    core.has_memory_lock = False
    with ir.if_(core.second_lock != core.first_lock):
        unlock(second)
    unlock(first)
