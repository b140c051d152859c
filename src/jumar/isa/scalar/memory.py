"""The scalar unit's own loads and stores, and its data cache."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from jumar import ir
from jumar.chips import Pipe
from jumar.ir import Memory, Value
from jumar.isa.footprint import Access, Place, Use
from jumar.isa.machine import Machine
from jumar.isa.operands import GM, INT64, Static, Tensor
from jumar.isa.records import SINCE_A2, Instruction, Refusal, Trait, api
from jumar.isa.signatures import Signature, TypeOf, types_of

CACHE_LINE = 64
_REACHABLE = (Memory.GM, Memory.UB, Memory.SSBUF)


class CacheLine(IntEnum):
    SINGLE_CACHE_LINE = 0
    ENTIRE_DATA_CACHE = 1


class DcciDst(IntEnum):
    CACHELINE_ALL = 0
    CACHELINE_UB = 1
    CACHELINE_OUT = 2
    CACHELINE_ATOMIC = 3


@dataclass(frozen=True, eq=False)
class ScalarAccess(Instruction):
    """The scalar pipe never queues, so the load or store itself can follow the instruction.

    A store to global memory is made by the instruction, as `stored`, so that the sanitizer sees what it changes.
    """

    place: Place
    use: Use
    nbytes: int
    kind: Trait
    stored: Value | None = None
    pipe = Pipe.S

    @property
    def traits(self) -> Trait:
        return self.kind

    def footprint(self, m: Machine) -> Iterator[Access]:
        yield Access(self.place, self.use, self.nbytes, align=self.place.dtype.size, name="self")

    def meaning(self, m: Machine) -> None:
        if self.stored is not None:
            self.place.store(self.stored)

    def cost(self, m: Machine) -> float:
        return 1


def reach(m: Machine, place: Place, use: Use, nbytes: int, traits: Trait = Trait.NONE) -> Value:
    """Check and report a scalar access. Tells whether this core has the memory; if not, the card passes over it."""
    if place.memory not in _REACHABLE:
        raise Refusal(f"the scalar unit reaches only GM and UB, not {place.memory.name}", "copy the data to UB first")
    if traits & Trait.AUTO_SYNCED and place.memory is Memory.UB:
        with ir.if_(m.core.auto_sync):
            m.settle(Pipe.V, Pipe.MTE2, Pipe.MTE3)
    access = ScalarAccess(place, use, nbytes, traits)
    m.issue(access)
    return ir.as_value(True) if access.core is None or m.chip.has_unified_cores else m.core.kind == access.core


def read(m: Machine, place: Place, traits: Trait = Trait.NONE) -> Value:
    value = ir.variable(0, place.dtype)
    with ir.if_(reach(m, place, Use.READ, place.dtype.size, traits)):
        value.set(place.load())
    return value.get()


def write(m: Machine, place: Place, value: Value | int, traits: Trait = Trait.NONE) -> None:
    if place.memory is Memory.GM:
        m.issue(ScalarAccess(place, Use.WRITE, place.dtype.size, traits, ir.coerce(value, place.dtype)))
        return
    with ir.if_(reach(m, place, Use.WRITE, place.dtype.size, traits)):
        place.store(ir.coerce(value, place.dtype))


@dataclass(frozen=True, eq=False)
class FlushCache(Instruction):
    """Stores reach memory at once here, so only the sanitizer sees this. No address means the whole cache."""

    line: Place | None
    pipe = Pipe.S
    traits = Trait.FLUSH

    def footprint(self, m: Machine) -> Iterator[Access]:
        if self.line is not None:
            yield Access(self.line, Use.READ, 1, name="dst")

    def meaning(self, m: Machine) -> None:
        pass


@api(
    "data_cache_clean_and_invalid",
    Signature("DataCacheCleanAndInvalid", (TypeOf("dst"), "entire_type", "dcci_dst")),
    {"entire_type": Static(CacheLine), "dst": Tensor(), "dcci_dst": Static(DcciDst)},
)
def CLEAN_AND_INVALID(m: Machine, entire_type: CacheLine, dst: Place, dcci_dst: DcciDst | None = None) -> None:
    if dst.memory is not Memory.GM and dcci_dst is None:
        raise Refusal("data_cache_clean_and_invalid needs dcci_dst for a LocalTensor", hint="pass DcciDst.CACHELINE_UB")
    if dst.memory is Memory.GM and dcci_dst is not DcciDst.CACHELINE_UB:
        m.issue(FlushCache(dst if entire_type is CacheLine.SINGLE_CACHE_LINE else None))


@api(
    "data_cache_preload",
    Signature("DataCachePreload", types_of("cache_offset")),
    {"src": GM, "cache_offset": INT64},
    dtypes=dict.fromkeys(SINCE_A2, (ir.u64,)),
)
def DATA_CACHE_PRELOAD(m: Machine, src: Place, cache_offset: Value) -> None:
    """A hint, with no effect on any result."""


@api("icache_preload", Signature("ICachePreLoad"), {"pre_fetch_len": INT64})
def ICACHE_PRELOAD(m: Machine, pre_fetch_len: Value) -> None:
    m.in_range("pre_fetch_len", pre_fetch_len, 0, 16, hint="it counts 2 KB units of the instruction cache")


@api("get_icache_preload_status", Signature("GetICachePreloadStatus"), {}, result=ir.i64, chips=SINCE_A2, inline=True)
def ICACHE_PRELOAD_STATUS(m: Machine) -> int:
    """Idle: a preload takes no time here."""
    return 0
