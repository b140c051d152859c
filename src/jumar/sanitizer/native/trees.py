"""The history of a memory: a radix tree over its bytes, which branches only where their histories differ.

A slot holds the access history of all its bytes, or a node of `FAN` slots. So the size of a
tree follows the bytes that were touched, and an access to a whole tile changes a few slots.
"""

from __future__ import annotations

from typing import Any

from jumar import ir
from jumar.ir import Memory, Ref, Value, i64
from jumar.sanitizer.native import history, polling
from jumar.sanitizer.native.state import (
    HISTORY,
    SLOT,
    DetectorRef,
    LaunchRef,
    Role,
    SlotRef,
    SurveyRef,
    routine,
)
from jumar.sim.native import heap

LEVEL_BITS = 5
FAN = 1 << LEVEL_BITS
LOCAL_BITS, GLOBAL_BITS = 20, 40
"""The address bits that a whole tree covers."""


class _Content:
    """What a slot holds. Only this class knows the tag: a node's address has its low bit set, and 0 is untouched."""

    def __init__(self, slot: Ref) -> None:
        self.word: Value = slot.content

    @property
    def is_node(self) -> Value:
        return (self.word & 1) != 0

    @property
    def node(self) -> Any:
        ir.assert_(lambda: self.is_node, "the slot holds a node")
        return ir.pointee(ir.Items(SLOT), self.word - 1)

    @property
    def history(self) -> Any:
        ir.assert_(lambda: ~self.is_node, "the slot holds a history")
        return ir.pointee(HISTORY, self.word, may_be_null=True)

    @staticmethod
    def put_node(slot: Ref, node: Ref) -> None:
        slot.content = ir.as_pointer(node, ir.array_pointer(SLOT)) + 1

    @staticmethod
    def put_history(slot: Ref, kept: Ref) -> None:
        slot.content = ir.as_pointer(kept, ir.pointer(HISTORY))


def is_touched(tree: Ref) -> Value:
    return _Content(tree).word != 0


def _size(bits: Value) -> Value:
    return ir.const(1, i64) << bits


@routine
def split(detector: DetectorRef, slot: SlotRef) -> None:
    with ir.if_(~is_touched(slot)):
        _Content.put_history(slot, detector.empty)
    before, node = _Content(slot), heap.new_array(SLOT, FAN)
    ir.store(Memory.HOST, ir.host_address(node), ir.splat(before.word, FAN))
    history.retain(before.history, FAN - 1)
    _Content.put_node(slot, node)


def _node_in(detector: Ref, slot: Ref) -> Any:
    with ir.if_(~_Content(slot).is_node, unlikely=True):
        split(detector, slot)
    return _Content(slot).node


def _merge(slot: Ref, node: Ref) -> None:
    first = _Content(node[0])
    with ir.if_(first.word == _Content(node[FAN - 1]).word):
        with ir.if_(ir.reduce("and", ir.load(Memory.HOST, ir.host_address(node), i64[FAN]) == first.word)):
            history.release(first.history, FAN - 1)
            _Content.put_history(slot, first.history)
            heap.delete(node)


def _advance(detector: Ref, before: Ref, slots: Value, low: Value, high: Value) -> Ref:
    """Gives the history that takes the place of `before` in so many slots."""
    with ir.if_(before.serial != detector.serial, unlikely=True):
        history.follow(detector, before)
    with ir.if_(before.first_conflict < before.last_conflict, unlikely=True):
        with ir.loop(before.first_conflict, before.last_conflict) as index:
            conflict = detector.access.launch.conflicts[index]
            conflict.low, conflict.high = ir.minimum(conflict.low, low), ir.maximum(conflict.high, high)
            conflict.nbytes += high - low
    with ir.if_(detector.reading != polling.Reading.ORDINARY, unlikely=True):
        polling.observe(detector, before, low, high)
    following = before.following
    history.retain(following, slots)
    history.release(before, slots)
    return following


def _replace(detector: Ref, node: Ref, first: Value, stop: Value, shift: Value) -> Value:
    """Change the history of a node's slot `first`, and of those up to `stop` that share it. Gives the next slot."""
    content, end = _Content(node[first & FAN - 1]), ir.variable(first + 1)
    # A poll follows each store by the bytes that it changed, so it takes one slot at a time.
    limit = ir.select(detector.reading == polling.Reading.ORDINARY, stop, first)
    with ir.while_(lambda: (end.get() < limit) & (_Content(node[end.get() & FAN - 1]).word == content.word)):
        end.set(end.get() + 1)
    following = _advance(detector, content.history, end.get() - first, first << shift, end.get() << shift)
    with ir.loop(first, end.get()) as index:
        _Content.put_history(node[index & FAN - 1], following)
    return end.get()


def narrowed(detector: Ref, slot: Ref, bits: Value, low: Value, high: Value) -> tuple[Ref, Value]:
    """The deepest slot that has these bytes in a node, and the address bits that it covers."""
    deepest, covered = ir.pointer_variable(slot), ir.variable(bits)
    differing = 64 - ir.unary("clz", low ^ high - 1)
    with ir.while_(
        lambda: (covered.get() - LEVEL_BITS >= differing) & (_size(covered.get() - LEVEL_BITS) > high - low)
    ):
        covered.set(covered.get() - LEVEL_BITS)
        deepest.set(_node_in(detector, deepest.get())[low >> covered.get() & FAN - 1])
    return deepest.get(), covered.get()


@routine
def visit(detector: DetectorRef, start: SlotRef, start_bits: Value, low: Value, high: Value) -> None:
    """Apply the current access to a run of bytes, which lies within the slot `start`."""
    slot, bits = narrowed(detector, start, start_bits, low, high)
    node, shift = _node_in(detector, slot), bits - LEVEL_BITS
    cursor = ir.variable(low >> shift)
    with ir.while_(lambda: cursor.get() << shift < high):
        index = cursor.get()
        child, begin, end = node[index & FAN - 1], index << shift, index + 1 << shift
        with ir.if_(~_Content(child).is_node & (low <= begin) & (end <= high)):
            cursor.set(_replace(detector, node, index, high >> shift, shift))
        with ir.else_():
            visit(detector, child, shift, ir.maximum(low, begin), ir.minimum(high, end))
            cursor.set(index + 1)
    with ir.if_((high & _size(bits) - 1) == 0):
        _merge(slot, node)


@routine
def clear(slot: SlotRef) -> None:
    """Release all that a slot holds. The slot itself is not used again."""
    content = _Content(slot)
    with ir.if_(content.is_node):
        with ir.loop(FAN) as index:
            child = _Content(content.node[index])
            with ir.if_(child.is_node):
                clear(content.node[index])
            with ir.else_():
                history.release(child.history)
        heap.delete(content.node)
    with ir.else_(), ir.if_(content.history != 0):
        history.release(content.history)


@routine
def survey(result: SurveyRef, launch: LaunchRef, slot: SlotRef, bits: Value, low: Value, high: Value) -> None:
    """Count the bytes that a launch wrote, and find the first gap among them."""
    content = _Content(slot)
    with ir.if_(content.is_node):
        shift = bits - LEVEL_BITS
        with ir.loop(low >> shift, (high - 1 >> shift) + 1) as index:
            child = content.node[index & FAN - 1]
            survey(result, launch, child, shift, ir.maximum(low, index << shift), ir.minimum(high, index + 1 << shift))
        ir.return_()
    with ir.loop(content.history.count) as index:
        record = history.records_of(content.history)[index]
        with ir.if_((record.role == Role.WRITE) & (record.launch == launch)):
            result.written, result.site = result.written + high - low, record.site
            ir.return_()
    with ir.if_(result.gap_end == 0):
        result.gap_start = result.gap_end = low
    with ir.if_(result.gap_end == low):
        result.gap_end = high
