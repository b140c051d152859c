"""Counts the iterations of the loops that an address register follows. On the card the hardware's loops do that."""

from __future__ import annotations

from dataclasses import replace

from jumar.cpp.importer.structure import Structure
from jumar.cpp.llvm.model import BasicBlock, Instruction, Operand, Scalar

_ITERATION = "@jumar_iteration"
_COUNT = Scalar(32)


def with_counters(blocks: dict[str, BasicBlock]) -> dict[str, BasicBlock]:
    """Each call of `jumar_iteration` reads a counter of its loop instead, or 0 if there are not so many loops."""
    if not any(each.detail == _ITERATION for block in blocks.values() for each in block.instructions):
        return blocks
    structure, counted = Structure(blocks), set()

    def read(call: Instruction, number: int) -> Instruction:
        header = structure.loop_of[number]
        for _ in range(call.operands[0].value):
            header = None if header is None else structure.outer_loop[header]
        counted.add(header)
        counter = 0 if header is None else _name(structure.blocks[header])
        return replace(call, op="freeze", operands=[Operand(_COUNT, counter)], detail=None)

    copies = [
        BasicBlock(
            block.label, [read(each, number) if each.detail == _ITERATION else each for each in block.instructions]
        )
        for number, block in enumerate(structure.blocks)
    ]
    for header in counted:
        if header is not None:
            _count_in(copies[header], {copies[each].label: each >= header for each in structure.predecessors[header]})
    return {block.label: block for block in copies}


def _name(header: BasicBlock) -> str:
    return f"{header.label} iteration"


def _count_in(header: BasicBlock, sources: dict[str, bool]) -> None:
    """`sources` tells of each block that leads here whether it is in the loop."""
    counter, following = _name(header), f"{_name(header)} + 1"
    incoming = [Operand(_COUNT, following if is_inside else 0) for is_inside in sources.values()]
    step = Instruction("add", _COUNT, [Operand(_COUNT, counter), Operand(_COUNT, 1)], result=following)
    header.instructions.insert(-1, step)
    header.instructions.insert(0, Instruction("phi", _COUNT, incoming, list(sources), counter))
