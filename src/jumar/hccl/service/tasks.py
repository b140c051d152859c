"""Turns the arguments of a prepare into a task: checks them, and says which bytes each iteration moves."""

from __future__ import annotations

import struct
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import NamedTuple, TypeVar

from jumar.chips import Arch
from jumar.errors import KernelError
from jumar.hccl.arithmetic import COMBINE, ITEM_BYTES
from jumar.hccl.endpoint import Endpoint
from jumar.hccl.service import reports
from jumar.hccl.traffic import CALL_NAMES, Share, Span, Terms
from jumar.library.collectives.vocabulary import HcclCMDType, HcclDataType, HcclReduceOp
from jumar.sim.run.services import Context, host_bytes

Choice = TypeVar("Choice", bound=IntEnum)
Blocks = Callable[[int, int], Span]
"""A buffer's block for a rank and an iteration."""
_Type, _Call = HcclDataType, HcclCMDType

_FLOATS = (_Type.FP32, _Type.FP16, _Type.BFP16)
_REDUCED = (*_FLOATS, _Type.INT8, _Type.INT16, _Type.INT32)
_WIDENED = (_Type.INT8, _Type.HIF8, _Type.FP8E4M3, _Type.FP8E5M2)
_MAX_REPEAT = 255
_MAX_CCU_BYTES = 1 << 28
_MAX_RANKS_A3 = 128
_MAX_RANKS_CCU = 32
_MAX_ITEMS_A3 = 2047
_ITEM_A2, _ITEM_A3 = struct.Struct("QQQII"), struct.Struct("=Q20xIQQ16x")


class Tiling(NamedTuple):
    """What the server uses of an Mc2CcTiling."""

    skip_local_rank_copy: int
    step_size: int
    src_data_type: int
    dst_data_type: int
    reduce_type: int


class _Side(NamedTuple):
    """What an all_to_all_v sends, or receives. A table comes as its host address and its length."""

    buffer: int
    counts: int
    counts_length: int
    starts: int
    starts_length: int
    data_type: int


@dataclass
class Plan:
    terms: Terms
    share_of: Callable[[int], Share]
    """From a unit's index. A unit is an iteration, or with a step size one of its steps."""
    steps: int = 1
    counts: tuple[tuple[int, ...], tuple[int, ...]] | None = None
    name: str = field(init=False)

    def __post_init__(self) -> None:
        self.name = CALL_NAMES[self.terms.call]

    @property
    def units(self) -> int:
        return self.terms.repeat * self.steps

    @property
    def stride(self) -> int:
        """The units that one commit or one wait stands for."""
        return self.terms.step_size or 1

    @property
    def is_one_sided(self) -> bool:
        return self.terms.call is _Call.BATCH_WRITE


class Planner:
    """Has a method for each call, under the call's name."""

    def __init__(self, core: Context, endpoint: Endpoint, call: HcclCMDType, tiling: Tiling, is_ccu: bool) -> None:
        self.core, self.endpoint, self.call, self.tiling, self.is_ccu = core, endpoint, call, tiling, is_ccu
        self.chip, self.name = core.launch.chip, CALL_NAMES[call]
        self.size, self.own = endpoint.size, endpoint.own

    def plan(self, values: Sequence[int]) -> Plan:
        return getattr(self, self.name)(*values)

    def _refuse(self, problem: str, hint: str = "") -> KernelError:
        return self.core.error("invalid-argument", f"{self.name}: {problem}", hint)

    def _choice(self, name: str, cls: type[Choice], number: int, allowed: Collection[Choice]) -> Choice:
        if number not in allowed:
            given = cls(number).name if number in list(cls) else number
            names = ", ".join(member.name for member in sorted(allowed))
            raise self._refuse(f"{name} is {given}, but on {self.chip.name} must be one of {names}")
        return cls(number)

    def _at_least(self, low: int, **values: int) -> None:
        for name, value in values.items():
            if value < low:
                raise self._refuse(f"{name} is {value}, but must be at least {low}")

    def _terms(self, count: int, number: int, repeat: int, op: int | None = None) -> Terms:
        if not 1 <= repeat <= _MAX_REPEAT:
            raise self._refuse(f"repeat is {repeat}, but must be from 1 to {_MAX_REPEAT}")
        self._at_least(0 if self.call is _Call.ALLTOALLV else 1, count=count)
        data_type = self._choice("the data type", _Type, number, self._data_types())
        self._require_fit(count * ITEM_BYTES[data_type])
        if op is None:
            return Terms(self.call, count, data_type, data_type, None, repeat)
        operation, result_type = self._choice("op", HcclReduceOp, op, COMBINE), data_type
        if self.chip.is_950 and data_type in _WIDENED:
            result_type = self._choice("the tiling's dst_data_type", _Type, self.tiling.dst_data_type, _FLOATS)
        named = self.tiling.src_data_type, self.tiling.dst_data_type, self.tiling.reduce_type
        if self.is_ccu and named != (data_type, result_type, operation):
            message = (
                f"on the card, the CCU would take the types and the op of {self.name} from the tiling, which differs"
            )
            setter = f"set_reduce_type({operation.name}, {result_type.name}, {data_type.name})"
            reports.warn(self.core, message, f"call {setter} on the Mc2CcTilingConfig")
        return Terms(self.call, count, data_type, result_type, operation, repeat)

    def _data_types(self) -> set[HcclDataType]:
        if self.call is _Call.ALLREDUCE:
            return set(_REDUCED) - ({_Type.INT8} if self.chip.is_950 else set())
        if self.call is _Call.REDUCE_SCATTER:
            return {*_REDUCED, *(_WIDENED if self.chip.is_950 else ())}
        return set(ITEM_BYTES) - ({_Type.UINT64, _Type.FP8E8M0} if self.chip.is_950 else set())

    def _require_fit(self, nbytes: int) -> None:
        if self.is_ccu and nbytes > _MAX_CCU_BYTES:
            raise self._refuse(f"a block has {nbytes} bytes, and the CCU moves at most {_MAX_CCU_BYTES}", "use repeat")
        limit = _MAX_RANKS_A3 if self.chip.arch is Arch.A3 and self.call in (_Call.ALLTOALL, _Call.ALLTOALLV) else 0
        limit = _MAX_RANKS_CCU if self.is_ccu and self.call is _Call.ALLTOALLV else limit
        if 0 < limit < self.size:
            raise self._refuse(f"{self.endpoint.group} has {self.size} ranks, and {self.chip.name} takes {limit}")

    def _span(self, name: str, address: int, nbytes: int, written: bool = False) -> Span:
        if not address:
            raise self._refuse(f"{name} is null")
        buffer, offset = self.core.launch.resolve(address)
        subject = f"{self.name} on rank {self.core.launch.rank}: {name}"
        if buffer is None:
            raise self.core.error("collective", f"{subject} lies in no argument, live tensor or window")
        if offset < 0 or offset + nbytes > buffer.nbytes:
            message = f"{subject} is too short: it needs bytes {offset} to {offset + nbytes} of '{buffer.name}'"
            hint = "the length follows from the count, the data type, the stride, repeat and the number of ranks"
            raise self.core.error("collective", f"{message}, which has {buffer.nbytes}", hint)
        if written and not buffer.writable:
            raise self._refuse(f"{name} is argument '{buffer.name}', which is read-only", "pass a writable array")
        return Span(address, buffer.address + offset, host_bytes(buffer.address + offset, nbytes))

    def _blocks(self, name: str, address: int, terms: Terms, starts: Sequence[int], counts: Sequence[int]) -> Blocks:
        written = name == "recv_buf"
        item = ITEM_BYTES[terms.result_type if written else terms.data_type]
        ends = (start + count * terms.repeat for start, count in zip(starts, counts, strict=True) if count)
        whole = self._span(name, address, max(ends, default=0) * item, written)
        return lambda peer, turn: whole.cut((starts[peer] + turn * counts[peer]) * item, counts[peer] * item)

    def _regular(self, terms: Terms, send: int, recv: int, stride: int) -> Plan:
        """The buffer of a side that scatters or gathers has a block per rank; the other has one."""
        self._at_least(0, stride_count=stride)
        scatters = self.call in (_Call.REDUCE_SCATTER, _Call.ALLTOALL)
        gathers = self.call in (_Call.ALLGATHER, _Call.ALLTOALL)
        everyone, counts = range(self.size), [terms.count] * self.size
        apart, packed = [peer * (stride or terms.count) for peer in everyone], [0] * self.size
        source = self._blocks("send_buf", send, terms, apart if scatters else packed, counts)
        target = self._blocks("recv_buf", recv, terms, apart if gathers else packed, counts)
        skips = gathers and self.tiling.skip_local_rank_copy and self.chip.arch is Arch.A2
        senders = [peer for peer in everyone if not (skips and peer == self.own)] if gathers else [self.own]

        def share_of(turn: int) -> Share:
            if scatters:
                sends = {peer: source(peer, turn) for peer in everyone}
            else:
                sends = dict.fromkeys(everyone if gathers else senders, source(0, turn))
            return Share(sends, {peer: target(peer, turn) for peer in senders})

        return Plan(terms, share_of)

    def all_reduce(self, send: int, recv: int, count: int, data_type: int, op: int, repeat: int) -> Plan:
        return self._regular(self._terms(count, data_type, repeat, op), send, recv, 0)

    def all_gather(self, send: int, recv: int, count: int, data_type: int, stride: int, repeat: int) -> Plan:
        return self._regular(self._terms(count, data_type, repeat), send, recv, stride)

    def reduce_scatter(self, send: int, recv: int, count: int, type_: int, op: int, stride: int, repeat: int) -> Plan:
        return self._regular(self._terms(count, type_, repeat, op), send, recv, stride)

    def all_to_all(self, send: int, recv: int, count: int, data_type: int, stride: int, repeat: int) -> Plan:
        return self._regular(self._terms(count, data_type, repeat), send, recv, stride)

    def _table(self, name: str, host: int, length: int) -> tuple[int, ...]:
        if length < self.size:
            raise self._refuse(f"{name} has {length} entries, but {self.endpoint.group} has {self.size} ranks")
        entries = tuple(host_bytes(host, self.size * 8).view("i8").tolist())
        self._at_least(0, **{f"an entry of {name}": min(entries)})
        return entries

    def _uneven(self, side: _Side, terms: Terms, prefix: str) -> tuple[tuple[int, ...], Blocks]:
        """`prefix` is "send" or "recv", with which the operands' names start."""
        counts = self._table(f"{prefix}_counts", side.counts, side.counts_length)
        starts = self._table(f"{prefix[0]}displs", side.starts, side.starts_length)
        self._require_fit(max(counts) * ITEM_BYTES[terms.data_type])
        return counts, self._blocks(f"{prefix}_buf", side.buffer, terms, starts, counts)

    def all_to_all_v(self, *values: int) -> Plan:
        half = len(_Side._fields)
        sent, received, repeat = _Side(*values[:half]), _Side(*values[half:-1]), values[-1]
        terms, size, own = self._terms(0, sent.data_type, repeat), self.size, self.own
        self._choice("recv_type, which must equal send_type,", _Type, received.data_type, [terms.data_type])
        send_counts, source = self._uneven(sent, terms, "send")
        recv_counts, target = self._uneven(received, terms, "recv")
        step_size = self.tiling.step_size if self.chip.arch is Arch.A3 else 0
        if step_size and size % step_size:
            raise self._refuse(f"the tiling's step size is {step_size}, which does not divide the {size} ranks")
        steps = size if step_size else 1

        def share_of(unit: int) -> Share:
            turn, step = divmod(unit, steps)
            to, from_ = ([(own + step) % size], [(own - step) % size]) if step_size else (range(size), range(size))
            sends = {peer: source(peer, turn) for peer in to if send_counts[peer]}
            return Share(sends, {peer: target(peer, turn) for peer in from_ if recv_counts[peer]})

        return Plan(replace(terms, step_size=step_size), share_of, steps, (send_counts, recv_counts))

    def all_to_all_v_write(self, source: int, offsets: int, sizes: int, window_offset: int, own_size: int) -> Plan:
        tables = [
            self._span(name, at, self.size * 8) for name, at in (("send_offsets", offsets), ("send_sizes", sizes))
        ]
        starts, lengths = (table.data.view("i8").tolist() for table in tables)
        lengths[self.own] = own_size
        self._at_least(0, remote_win_offset=window_offset, **{"an offset": min(starts), "a size": min(lengths)})
        self._require_fit(max(lengths))
        share = Share(tables=tables)
        for peer, (start, nbytes) in enumerate(zip(starts, lengths, strict=True)):
            if nbytes:
                target = window_of(self.core, self.endpoint, 0, peer) + window_offset
                share.copies.append(
                    (self._span("usr_in", source + start, nbytes), self._span("the window", target, nbytes, True))
                )
        return Plan(Terms(self.call), lambda unit: share)

    def batch_write(self, info: int, items: int, queue: int) -> Plan:
        self._at_least(1, item_num=items)
        is_a3 = self.chip.arch is Arch.A3
        if is_a3 and items > _MAX_ITEMS_A3:
            raise self._refuse(f"item_num is {items}, but must be at most {_MAX_ITEMS_A3}")
        layout, decode = (_ITEM_A3, self._item_a3) if is_a3 else (_ITEM_A2, self._item_a2)
        share = Share(tables=[self._span("batch_write_info", info, items * layout.size)])
        for index, entries in enumerate(layout.iter_unpack(share.tables[0].data.tobytes())):
            item = f"item {index}"
            source, target, nbytes = decode(item, *entries)
            spans = self._span(f"{item}'s source", source, nbytes), self._span(f"{item}'s target", target, nbytes, True)
            share.copies.append(spans)
        return Plan(Terms(self.call), lambda unit: share)

    def _item_a2(self, item: str, source: int, target: int, count: int, type_: int, peer: int) -> tuple[int, int, int]:
        nbytes = count * ITEM_BYTES[self._choice(f"{item}'s data type", _Type, type_, ITEM_BYTES)]
        windows = [window_of(self.core, self.endpoint, side, peer) for side in range(2)]
        if not any(0 <= target - window < self.endpoint.window_bytes for window in windows):
            raise self._refuse(f"{item}'s remote address is in neither window of its rank, {peer}")
        return source, target, nbytes

    def _item_a3(self, item: str, kind: int, nbytes: int, source: int, target: int) -> tuple[int, int, int]:
        if kind:
            raise self._refuse(f"{item}'s type is {kind}, but must be 0")
        return source, target, nbytes


def window_of(core: Context, endpoint: Endpoint, side: int, peer: int) -> int:
    if not 0 <= peer < endpoint.size:
        raise core.error("invalid-argument", f"rank id {peer} is outside {endpoint.group}, of {endpoint.size} ranks")
    windows = endpoint.windows[peer]
    if windows is None:
        ranks = f"rank {core.launch.rank} and rank {endpoint.group.ranks[peer]}"
        message = f"windows cannot be shared between the processes of {ranks}: they have no host and TMPDIR in common"
        raise core.error("collective", message, "run these ranks on one host, or move the data with a collective")
    return windows[side].address
