"""Takes the vector functions out of an inlined kernel. Each lies between a call of `ENTER` and a call of `LEAVE`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from jumar.cpp.llvm.annotations import ENTER, LEAVE
from jumar.cpp.llvm.model import VOID, BasicBlock, Instruction, Operand, Scalar

Blocks = dict[str, BasicBlock]


def outlined(blocks: Blocks) -> Blocks:
    """Each vector function becomes one instruction, `vector_function`, with its blocks as the detail.

    Its operands count its threads, and a SIMD function has none. One inside another stays as its two calls.
    """
    if not any(_depth_change(each) for block in blocks.values() for each in block.instructions):
        return blocks
    blocks = _split_after_marks(blocks)
    outer: Blocks = {}
    waiting = [next(iter(blocks))]
    while waiting:
        if (label := waiting.pop()) not in outer:
            block = blocks[label]
            outer[label] = _with_function(block, blocks) if _ends_with(block) > 0 else block
            waiting += outer[label].successors
    return outer


def as_threads(blocks: Blocks, threads: tuple[int, ...]) -> Blocks:
    """All of a pure SIMT kernel is one vector function."""
    function = Instruction("vector_function", VOID, [Operand(Scalar(32), count) for count in threads], blocks)
    return {"": BasicBlock("", [function, Instruction("ret", VOID, [])])}


def _depth_change(instruction: Instruction) -> int:
    return (instruction.detail == ENTER) - (instruction.detail == LEAVE) if instruction.op == "call" else 0


def _ends_with(block: BasicBlock) -> int:
    return _depth_change(block.instructions[-2]) if len(block.instructions) > 1 else 0


def _jump(label: str, location: str) -> Instruction:
    return Instruction("br", VOID, [], [label], location=location)


def _pieces(block: BasicBlock) -> Iterator[BasicBlock]:
    piece = BasicBlock(block.label)
    for index, each in enumerate(block.instructions):
        piece.instructions.append(each)
        if _depth_change(each):
            following = BasicBlock(f"{block.label} {index}")
            piece.instructions.append(_jump(following.label, each.location))
            yield piece
            piece = following
    yield piece


def _split_after_marks(blocks: Blocks) -> Blocks:
    pieces = {label: list(_pieces(block)) for label, block in blocks.items()}
    for first, *_ in pieces.values():
        first.instructions = [
            replace(each, detail=[pieces[label][-1].label for label in each.detail]) if each.op == "phi" else each
            for each in first.instructions
        ]
    return {piece.label: piece for each in pieces.values() for piece in each}


def _with_function(start: BasicBlock, blocks: Blocks) -> BasicBlock:
    *before, enter, _ = start.instructions
    inner: Blocks = {}
    # A function that never ends has nothing after it. `LEAVE` is convergent, so LLVM has not made two of it.
    after = Instruction("unreachable", VOID, [], location=enter.location)
    waiting = [(start.successors[0], 1)]
    while waiting:
        label, depth = waiting.pop()
        if label in inner:
            continue
        block = inner[label] = blocks[label]
        if depth := depth + _ends_with(block):
            waiting += ((successor, depth) for successor in block.successors)
        else:
            *code, leave, after = block.instructions
            inner[label] = BasicBlock(label, [*code, Instruction("ret", VOID, [], location=leave.location)])
    function = Instruction("vector_function", VOID, enter.operands[1:], inner, location=enter.location)
    return BasicBlock(start.label, [*before, function, after])
