"""The order that a case's flags and barriers give, from the events of its run."""

from collections import defaultdict

from jumar.chips import Pipe
from jumar.sim.events import ALL_PIPES, Kind

START, END = 1, 2
"""The channels of the signals round a case. No family of channels has such small numbers."""
_CUBE_PIPES = Pipe.M, Pipe.MTE1, Pipe.MTE2, Pipe.MTE3, Pipe.FIX
_VECTOR_PIPES = Pipe.V, Pipe.MTE2, Pipe.MTE3


def _pipes(core):
    return _VECTOR_PIPES if core % 3 else _CUBE_PIPES


def order_of(events):
    """Facts such as `MTE2>V`: what MTE2 was given before the case precedes what V is given after it.

    `call>V` says that of the case's own accesses. The scalar unit precedes everything, and is left out.
    """
    given, behind, sent = defaultdict(set), defaultdict(set), defaultdict(set)
    own, running, facts = defaultdict(set), set(), set()
    for number, (kind, core, pipe, address, ticket) in enumerate(events):
        here, scalar = (core, pipe), behind[core, Pipe.S]
        if kind == Kind.SIGNAL and address == START:
            running.add(core)
            for each in _pipes(core):
                given[core, each].add((core, each))
        elif core not in running:
            continue
        elif kind == Kind.SIGNAL and address == END:
            running.remove(core)
            for later in (Pipe.S, *_pipes(core)):
                known = behind[core, later] | scalar
                for other, earlier in (each for each in known if isinstance(each, tuple)):
                    facts.add(f"{f'core {other} ' * (other != core)}{earlier.name}>{later.name}{_on(core)}")
                if own[core] and own[core] <= known:
                    facts.add(f"call>{later.name}{_on(core)}")
        elif kind == Kind.ACCESS and pipe != Pipe.S:
            given[here].add(number)
            own[core].add(number)
        elif kind == Kind.SIGNAL:
            sent[address, ticket] |= given[here] | behind[here] | scalar
        elif kind == Kind.ACQUIRE:
            behind[here] |= sent[address, ticket]
        elif kind == Kind.BARRIER and address == ALL_PIPES:
            scalar.update(*(given[core, each] | behind[core, each] for each in _pipes(core)))
        elif kind == Kind.BARRIER:
            behind[core, address] |= given[core, address]
    return facts


def _on(core):
    return f" on core {core}" if core > 1 else ""
