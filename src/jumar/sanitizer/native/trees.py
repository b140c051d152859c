"""The history of a memory: a radix tree over its bytes, which branches only where their histories differ.

A slot holds the access history of all its bytes, or, with its low bit set, a node of `FAN` slots. So the size of a
tree follows the bytes that were touched, and an access to a whole tile changes a few slots.
"""

from __future__ import annotations

from jumar import ir
from jumar.ir import Memory, Ref, Value, i64
from jumar.sanitizer.native import history, polling
from jumar.sanitizer.native.routines import address, allocate, free, routine, word
from jumar.sanitizer.native.state import DETECTOR, HISTORY, LAUNCH, SURVEY, Role

LEVEL_BITS = 5
FAN = 1 << LEVEL_BITS
LOCAL_BITS, GLOBAL_BITS = 20, 40
"""The address bits that a whole tree covers."""


def _is_node(content: Value) -> Value:
    return (content & 1) != 0


def _size(bits: Value) -> Value:
    return ir.const(1, i64) << bits


@routine(DETECTOR, i64)
def split(detector: Ref, slot: Value) -> None:
    with ir.if_(word(slot).get() == 0):
        word(slot).set(address(detector.empty))
    before, node = word(slot).get(), allocate(FAN * 8)
    ir.store(Memory.HOST, node, ir.splat(before, FAN))
    history.retain(before, FAN - 1)
    word(slot).set(node + 1)


def _node_in(detector: Ref, slot: Value) -> Value:
    with ir.if_(~_is_node(word(slot).get()), unlikely=True):
        split(detector, slot)
    return word(slot).get() - 1


def _merge(slot: Value, node: Value) -> None:
    first = word(node).get()
    with ir.if_(first == word(node + (FAN - 1) * 8).get()):
        with ir.if_(ir.reduce("and", ir.load(Memory.HOST, node, i64[FAN]) == first)):
            history.release(first, FAN - 1)
            word(slot).set(first)
            free(node)


def _replace(detector: Ref, slot: Value, content: Value, low: Value, high: Value) -> None:
    before = Ref(HISTORY, content)
    with ir.if_(before.serial != detector.serial, unlikely=True):
        history.follow(detector, before)
    with ir.if_(before.first_conflict < before.last_conflict, unlikely=True):
        with ir.loop(before.first_conflict, before.last_conflict) as index:
            conflict = history.conflict_of(Ref(LAUNCH, detector.access.launch), index)
            conflict.low, conflict.high = ir.minimum(conflict.low, low), ir.maximum(conflict.high, high)
            conflict.nbytes += high - low
    with ir.if_(detector.reading != polling.Reading.ORDINARY, unlikely=True):
        polling.observe(detector, before, low, high)
    following = before.following
    word(slot).set(following)
    history.retain(following)
    history.release(content)


def narrowed(detector: Ref, slot: Value, bits: Value, low: Value, high: Value) -> tuple[Value, Value]:
    """The deepest slot that has these bytes in a node, and the address bits that it covers."""
    deepest, covered = ir.variable(slot), ir.variable(bits)
    differing = 64 - ir.unary("clz", low ^ high - 1)
    with ir.while_(
        lambda: (covered.get() - LEVEL_BITS >= differing) & (_size(covered.get() - LEVEL_BITS) > high - low)
    ):
        covered.set(covered.get() - LEVEL_BITS)
        deepest.set(_node_in(detector, deepest.get()) + (low >> covered.get() & FAN - 1) * 8)
    return deepest.get(), covered.get()


@routine(DETECTOR, i64, i64, i64, i64)
def visit(detector: Ref, start: Value, start_bits: Value, low: Value, high: Value) -> None:
    """Apply the current access to a run of bytes, which lies within the slot `start`."""
    slot, bits = narrowed(detector, start, start_bits, low, high)
    node, shift = _node_in(detector, slot), bits - LEVEL_BITS
    with ir.loop(low >> shift, (high - 1 >> shift) + 1) as index:
        child, begin, end = node + (index & FAN - 1) * 8, index << shift, index + 1 << shift
        content = word(child).get()
        with ir.if_(~_is_node(content) & (low <= begin) & (end <= high)):
            _replace(detector, child, content, begin, end)
        with ir.else_():
            visit(detector, child, shift, ir.maximum(low, begin), ir.minimum(high, end))
    with ir.if_((high & _size(bits) - 1) == 0):
        _merge(slot, node)


@routine(i64)
def clear(content: Value) -> None:
    with ir.if_(_is_node(content)):
        with ir.loop(FAN) as index:
            child = word(content - 1 + index * 8).get()
            with ir.if_(_is_node(child)):
                clear(child)
            with ir.else_():
                history.release(child)
        free(content - 1)
    with ir.else_(), ir.if_(content != 0):
        history.release(content)


@routine(SURVEY, i64, i64, i64, i64, i64)
def survey(result: Ref, launch: Value, content: Value, bits: Value, low: Value, high: Value) -> None:
    """Count the bytes that a launch wrote, and find the first gap among them."""
    with ir.if_(_is_node(content)):
        shift = bits - LEVEL_BITS
        with ir.loop(low >> shift, (high - 1 >> shift) + 1) as index:
            child = word(content - 1 + (index & FAN - 1) * 8).get()
            survey(result, launch, child, shift, ir.maximum(low, index << shift), ir.minimum(high, index + 1 << shift))
        ir.return_()
    with ir.loop(Ref(HISTORY, content).count) as index:
        record = history.record_of(content, index)
        with ir.if_((record.role == Role.WRITE) & (record.launch == launch)):
            result.written, result.site = result.written + high - low, record.site
            ir.return_()
    with ir.if_(result.gap_end == 0):
        result.gap_start = result.gap_end = low
    with ir.if_(result.gap_end == low):
        result.gap_end = high
