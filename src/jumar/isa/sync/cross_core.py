"""Flags between cores: counters that one side raises and the other waits for."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from jumar import ir
from jumar.chips import CoreKind, Pipe
from jumar.ir import ArrayType, Memory, Ref, Value, i32, i64
from jumar.isa.machine import Channels, Machine, Number, Register
from jumar.isa.operands import FLAG, UINT16, Static
from jumar.isa.records import SINCE_A2, Audit, Instruction, Refusal, api
from jumar.isa.scalar.system import LIBRARY_AREA
from jumar.isa.signatures import Signature
from jumar.isa.sync.flags import PipeID

ALL_OF_A_KIND, BOTH_VECTORS, CUBE_AND_VECTORS, CUBE_AND_ONE = MODES = (0, 1, 2, 4)
_MEETINGS = (ALL_OF_A_KIND, BOTH_VECTORS)
"""The modes in which a core that waits is one of those that set."""
IDS = 16
MAX_COUNT = 15
_ROUNDS = 32
"""How many rounds of one mode 0 flag can be open at once."""
_AIC_FLAG, _AIV_FLAG, _AIC_AIV_FLAG, _AIV_ONLY_FLAG = range(11, 15)
"""The ids that `sync_all` takes."""

# A block's cores are indexed from the cube core, which the two vector cores follow.
_CUBE, _CORES = 0, 3
# Modes 0 to 2 have the row of their number. Mode 4 has a row for each vector core.
_FIRST_VECTOR_ROW, _ROWS = 3, 5
CHANNELS = _ROWS * IDS * len(CoreKind)
"""Observers know a flag by its row, its id and the kind of core that sets it."""
_PER_CORE = ArrayType(i32, _CORES)
_COUNTERS = ir.struct("Counters", sets=_PER_CORE, waits=_PER_CORE, sites=_PER_CORE)
COUNTERS = Register("cross-core flags", ArrayType(ArrayType(_COUNTERS, IDS), _ROWS), "block")
_ARRIVALS = Register("cross-core arrivals", ArrayType(ArrayType(ArrayType(i32, _ROUNDS), IDS), len(CoreKind)), "launch")
_JOINED = Register("cross-core meetings", ArrayType(ArrayType(i32, len(_MEETINGS)), IDS))
"""The user's sets of each such mode that the core has not yet waited for, in program order."""
_CORES_ENDED = Register("cores past their flags", i64, "block")


def mode_of_row(row: int) -> int:
    return row if row < _FIRST_VECTOR_ROW else CUBE_AND_ONE


def flag_named(channel: int) -> tuple[int, int]:
    """The mode and the id of a channel's flag."""
    row, flag_id = divmod(channel // len(CoreKind), IDS)
    return mode_of_row(row), flag_id


def is_meeting(channel: Value) -> Value:
    return channel < len(_MEETINGS) * IDS * len(CoreKind)


def _own_index(m: Machine) -> Value:
    return ir.select(m.core.kind == CoreKind.AIC, _CUBE, m.core.sub_block + 1)


def _partners(m: Machine, row: Number, index: Value) -> tuple[Value, Value]:
    """The first and last core of the block whose sets this one waits for; its own sets go to the same cores."""
    vectors, row = m.core.vector_cores, ir.coerce(row, i64)
    has_one_vector = row >= _FIRST_VECTOR_ROW
    first = ir.select(has_one_vector, row - (_FIRST_VECTOR_ROW - 1), 1)
    last = ir.select(has_one_vector, first, ir.maximum(vectors, 1))
    from_cube = (row >= CUBE_AND_VECTORS) & (index != _CUBE)
    # Mode 0 spans the launch, so within the block a core is its own partner.
    first, last = (ir.select(row == ALL_OF_A_KIND, index, ir.select(from_cube, _CUBE, end)) for end in (first, last))
    return first, last


def _taken(m: Machine, row: Number, index: Value, waits: Ref) -> Value:
    """How many of this core's sets all of its partners have taken.

    The vendor's Matmul server answers each vector core by an id of its own, and lets the other's counter wrap round.
    """
    first, last = (waits[partner] for partner in _partners(m, row, index))
    is_answer = (index == _CUBE) & (m.register(LIBRARY_AREA).nbytes != 0)
    return ir.select(is_answer, ir.maximum(first, last), ir.minimum(first, last))


@dataclass(frozen=True, eq=False)
class _Counted(Instruction):
    on: Pipe
    mode: int
    row: Value
    flag_id: Value

    @property
    def pipe(self) -> Pipe:
        return self.on

    @property
    def core(self) -> None:
        return None

    def counters(self, m: Machine) -> Ref:
        return m.register(COUNTERS)[self.row][self.flag_id]

    @property
    def meets_other_blocks(self) -> bool:
        return self.mode == ALL_OF_A_KIND

    def least(self, m: Machine, counts: Ref) -> Value:
        first, last = _partners(m, self.row, _own_index(m))
        return ir.minimum(counts[first], counts[last])

    def arrivals(self, m: Machine, turn: Value) -> Value:
        return ir.address_of(m.register(_ARRIVALS)[m.core.kind][self.flag_id].part(turn % _ROUNDS))

    def participants(self, m: Machine) -> Value:
        return m.core.blocks * ir.select(m.core.kind == CoreKind.AIC, 1, m.core.vector_cores)

    def channel(self, m: Machine, from_kind: Value) -> Value:
        number = (self.row * IDS + self.flag_id) * len(CoreKind) + from_kind
        return Channels.CROSS_CORE.numbered(number, 0 if self.mode == ALL_OF_A_KIND else m.core.block)


class CrossCoreSet(_Counted):
    """A full counter holds the set back. So a plain run stops only at an overflow that no timing could avoid.

    The sanitizer reports any that some timing could cause.
    """

    stall_kind = "flag"

    def ready(self, m: Machine) -> Value:
        counters, index = self.counters(m), _own_index(m)
        return counters.sets[index] - _taken(m, self.row, index, counters.waits) < MAX_COUNT

    def waiting_for(self, m: Machine) -> tuple[Any, ...]:
        return f"room in cross-core flag {{}} of mode {self.mode}, whose count would pass {MAX_COUNT}", self.flag_id

    def meaning(self, m: Machine) -> None:
        counters, index = self.counters(m), _own_index(m)
        turn = counters.sets[index]
        first, last = _partners(m, self.row, index)
        waiters = self.participants(m) if self.mode == ALL_OF_A_KIND else last - first + 1
        m.signal(self.channel(m, m.core.kind), turn, waiters)
        counters.sets[index], counters.sites[index] = turn + 1, m.core.site
        if self.mode == ALL_OF_A_KIND:
            ir.atomic("add", Memory.HOST, self.arrivals(m, turn), ir.const(1, i32))


class CrossCoreWait(_Counted):
    def arrived(self, m: Machine) -> Value:
        turn = self.counters(m).waits[_own_index(m)]
        total = ir.atomic("load", Memory.HOST, self.arrivals(m, turn), ir.const(0, i32))
        return total - turn // _ROUNDS * self.participants(m)

    def ready(self, m: Machine) -> Value:
        if self.mode == ALL_OF_A_KIND:
            return self.arrived(m) >= self.participants(m)
        return self.least(m, self.counters(m).sets) > self.counters(m).waits[_own_index(m)]

    def waiting_for(self, m: Machine) -> tuple[Any, ...]:
        flag = f"cross-core flag {{}} of mode {self.mode}"
        if self.mode == ALL_OF_A_KIND:
            return flag + ", which {} of {} cores have set", self.flag_id, self.arrived(m), self.participants(m)
        counters, index = self.counters(m), _own_index(m)
        first, last = _partners(m, self.row, index)
        behind = ir.select(counters.sets[first] <= counters.waits[index], first, last)
        return flag + " from its block's {:|cube core|first vector core|second vector core}", self.flag_id, behind

    def meaning(self, m: Machine) -> None:
        counters, index, kind = self.counters(m), _own_index(m), m.core.kind
        m.acquire(self.channel(m, kind if self.mode < CUBE_AND_VECTORS else 1 - kind), counters.waits[index])
        counters.waits[index] += 1


def _check_mode(m: Machine, mode: int) -> None:
    if mode not in MODES or (mode == CUBE_AND_ONE and not m.chip.is_950):
        modes = "0, 1, 2 and 4" if m.chip.is_950 else "0, 1 and 2"
        raise Refusal(f"the cross-core modes of {m.chip.name} are {modes}, not {mode}")


def _issue(m: Machine, cls: type[_Counted], mode: int, pipe: Pipe, flag_id: Value) -> None:
    _check_mode(m, mode)
    if not m.chip.is_950:
        message = "this kernel's type starts its cores without the hardware that synchronises them"
        hint = "use a MIX kernel_type, such as MIX_AIV_1_0, or leave the option out"
        m.require(m.core.has_sync_hardware, "invalid-argument", message, hint=hint)
    row = ir.const(mode, i64)
    if mode == CUBE_AND_ONE:
        # The cube core reaches the second vector core by adding 16 to the id.
        row = _FIRST_VECTOR_ROW + ir.select(m.core.kind == CoreKind.AIC, flag_id >> 4 & 1, m.core.sub_block)
    m.issue(cls(pipe, mode, row, flag_id & IDS - 1))


def set_flag(m: Machine, mode: int, pipe: Pipe, flag_id: Number) -> None:
    """A record that calls this needs `on_exit=check_counters`, unless it also issues the waits."""
    m.routine(_issue, CrossCoreSet, mode, pipe, ir.coerce(flag_id, i64))


def wait_flag(m: Machine, mode: int, pipe: Pipe, flag_id: Number) -> None:
    """Only the 950 stalls the named pipe alone; the others stop all issue."""
    m.routine(_issue, CrossCoreWait, mode, pipe if m.chip.is_950 else Pipe.S, ir.coerce(flag_id, i64))


@Audit
def check_counters(m: Machine) -> None:
    """The block's last core to end looks for sets that nothing took."""
    m.settle()
    ended = m.register(_CORES_ENDED)
    ended.set(ended.get() + 1)
    with ir.if_(ended.get() == m.core.cube_cores + m.core.vector_cores):
        with ir.loop(_ROWS) as row, ir.loop(IDS) as flag_id, ir.loop(_CORES) as index:
            counters = m.register(COUNTERS)[row][flag_id]
            with ir.if_(counters.sets[index] > 0):
                first, last = _partners(m, row, index)
                sets, waits = counters.sets[index], (counters.waits[first], counters.waits[last])
                m.locate(counters.sites[index])
                message = "cross-core flag {} is set {} times but waited for {} times; the rest reaches the next kernel"
                most, least = ir.maximum(*waits), _taken(m, row, index, counters.waits)
                hint = "pair each set with a wait"
                m.require(sets <= most, "flag", message, flag_id, sets, most, hint=hint)
                # The vendor's own examples let only one of the two vector cores wait.
                m.report(sets > least, "flag", "warning", f"on one core, {message}", flag_id, sets, least, hint=hint)


_OPERANDS = {"flag_id": UINT16, "mode_id": Static(int), "pipe": Static(PipeID)}


@api(
    "cross_core_set_flag",
    Signature("CrossCoreSetFlag", ("mode_id", "pipe")),
    _OPERANDS,
    chips=SINCE_A2,
    on_exit=check_counters,
    needs_sync_hardware=True,
)
def CROSS_CORE_SET_FLAG(m: Machine, flag_id: Value, mode_id: int, pipe: PipeID) -> None:
    if pipe.pipe is None or (pipe.pipe is Pipe.S and mode_id != CUBE_AND_ONE):
        raise Refusal(
            f"a cross-core flag cannot be set from {pipe.name}", "name the pipe that wrote the data, such as PIPE_MTE3"
        )
    set_flag(m, mode_id, pipe.pipe, flag_id)
    if mode_id in _MEETINGS:
        m.register(_JOINED)[flag_id & IDS - 1][mode_id] += 1


def _wait_in_any_mode(m: Machine, named_mode: int, pipe: Pipe, flag_id: Value) -> None:
    """A wait has no mode, apart from mode 4. It takes that of its core's open set in mode 0 or 1, or else mode 2."""
    _check_mode(m, named_mode)
    joined = m.register(_JOINED)[flag_id & IDS - 1]
    has_both_kinds = (m.core.cube_cores > 0) & (m.core.vector_cores > 0)
    meant = ir.select(has_both_kinds, CUBE_AND_VECTORS, named_mode)
    for mode in reversed(_MEETINGS):
        meant = ir.select(joined[mode] > 0, mode, meant)
    for mode in (*_MEETINGS, CUBE_AND_VECTORS):
        with ir.if_(meant == mode):
            wait_flag(m, mode, pipe, flag_id)
            if mode in _MEETINGS:
                joined[mode] -= 1


@api(
    "cross_core_wait_flag",
    Signature("CrossCoreWaitFlag", ("mode_id", "pipe")),
    _OPERANDS,
    chips=SINCE_A2,
    needs_sync_hardware=True,
)
def CROSS_CORE_WAIT_FLAG(m: Machine, flag_id: Value, mode_id: int = 0, pipe: PipeID = PipeID.PIPE_S) -> None:
    stalled = (pipe.pipe or Pipe.S) if m.chip.is_950 else Pipe.S
    if mode_id == CUBE_AND_ONE:
        wait_flag(m, mode_id, stalled, flag_id)
    else:
        _wait_in_any_mode(m, mode_id, stalled, flag_id)


def sync_all(m: Machine, is_aiv_only: bool = True) -> None:
    if is_aiv_only:
        # Before the 950, cube cores that make this call meet each other.
        with ir.if_((m.core.kind == CoreKind.AIV) | (not m.chip.is_950)):
            m.barrier(None)
            set_flag(m, ALL_OF_A_KIND, Pipe.MTE3, _AIV_ONLY_FLAG)
            wait_flag(m, ALL_OF_A_KIND, Pipe.S, _AIV_ONLY_FLAG)
        return
    m.barrier(None)
    with m.only_on(CoreKind.AIV):
        set_flag(m, CUBE_AND_VECTORS, Pipe.MTE3, _AIV_FLAG)
        wait_flag(m, CUBE_AND_VECTORS, Pipe.S, _AIC_AIV_FLAG)
    with m.only_on(CoreKind.AIC):
        wait_flag(m, CUBE_AND_VECTORS, Pipe.S, _AIV_FLAG)
        set_flag(m, ALL_OF_A_KIND, Pipe.FIX, _AIC_FLAG)
        wait_flag(m, ALL_OF_A_KIND, Pipe.S, _AIC_FLAG)
        set_flag(m, CUBE_AND_VECTORS, Pipe.MTE3, _AIC_AIV_FLAG)


SYNC_ALL = api(
    "sync_all", Signature("SyncAll", ("is_aiv_only",)), {"is_aiv_only": FLAG}, chips=SINCE_A2, needs_sync_hardware=True
)(sync_all)
