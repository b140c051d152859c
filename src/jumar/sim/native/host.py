"""What native code asks of the host's processor: atomics, locks and prefetching."""

from __future__ import annotations

from jumar import ir
from jumar.ir import Memory, Ref, Value

LINE_BYTES = 64


def atomic(op: str, ref: Ref, value: Value | int = 0, expected: int | None = None) -> Value:
    return ir.atomic(op, Memory.HOST, ir.address_of(ref), ir.coerce(value, ref.type), expected)


def prefetch(address: Value, for_writing: bool = False, is_far: bool = False) -> None:
    """Have the processor load this line of host memory, if `is_far` only into its second cache. It never faults."""
    ir.invoke("prefetch", address, ir.const(int(for_writing), ir.i32), ir.const(2 if is_far else 3, ir.i32))


def store_past_cache(address: Value, line: Value) -> None:
    """At an aligned address. Other threads may see later stores first, until `order_stores`."""
    ir.invoke("store_past_cache", address, line)


def order_stores() -> None:
    ir.invoke("order_stores")


def yield_thread() -> None:
    ir.invoke("sched_yield", returns=ir.i32)


def lock(word: Ref) -> None:
    # Ranks can outnumber the host's cores, and the holder may be waiting for this one.
    with ir.while_(lambda: atomic("exchange", word, 1) != 0):
        yield_thread()


def unlock(word: Ref) -> None:
    was_locked = atomic("exchange", word, 0)
    ir.assert_(lambda: was_locked != 0, "a lock is held when it is released")
