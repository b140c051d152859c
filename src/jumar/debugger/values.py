"""Reads the user's variables out of a core that is not running."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

from jumar import ir
from jumar.debugger.fractals import array_class
from jumar.ir import DType, Memory, Ref, Value
from jumar.ir.marks import Shown
from jumar.isa.machine import POISON
from jumar.isa.simt.lanes import WARP
from jumar.isa.tensor.types import MEMORY_OF, UNBOUND, LocalTensorType, TensorType, TPosition
from jumar.sim import layout
from jumar.sim.run.buffers import Buffer, elements_in, host_bytes, numpy_dtype
from jumar.sim.run.launch import Launch
from jumar.sim.stops import Slot, Statement


class Fields(SimpleNamespace):
    """A struct or an object. A field is reached as `value.name` or as `value["name"]`."""

    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]

    def __repr__(self) -> str:
        return "{" + ", ".join(f"{name}={brief(value)}" for name, value in vars(self).items()) + "}"


@dataclass(frozen=True)
class Opaque:
    """Stands for what has no value to show, such as a queue."""

    text: str

    def __repr__(self) -> str:
        return f"<{self.text}>"


def brief(value: Any) -> str:
    """On one line."""
    if not isinstance(value, np.ndarray):
        return repr(value)
    hidden = f", {count} masked" if (count := np.ma.count_masked(value)) else ""
    return f"<{value.dtype}[{', '.join(map(str, value.shape))}]{hidden}>"


def argument_array(buffer: Buffer, dtype: DType | None = None) -> np.ndarray:
    """A read-only view, with the caller's dtype and shape unless `dtype` is another."""
    data, owner = host_bytes(buffer.address, buffer.nbytes), buffer.owner
    data.flags.writeable = False
    own = ir.DTYPES.get(str(getattr(owner, "dtype", "")).removeprefix("torch."))
    if own is None or dtype not in (None, ir.u8, own):
        return elements_in(data, dtype or ir.u8)
    flat = elements_in(data, own)
    return flat.reshape(tuple(owner.shape)) if flat.size == np.prod(tuple(owner.shape)) else flat


class _NotKept(Exception):
    pass


class Reader:
    """What a core's names held when `statement` began. Tensors show what their memory holds now.

    `values` is the host address of the core's slots. Each view of global memory goes through `keep`.
    """

    def __init__(
        self,
        launch: Launch,
        core: Any,
        statement: Statement,
        values: int,
        threads: int,
        keep: Callable[[np.ndarray], np.ndarray] = lambda view: view,
    ) -> None:
        self._launch, self._core, self._statement, self._values, self._keep = launch, core, statement, values, keep
        self._shown: dict[Shown, Any] = {}
        self._idle = np.array([not threads >> thread & 1 for thread in range(WARP)])

    def variables(self, names: Iterable[str] | None = None) -> dict[str, Any]:
        """All of them, or those among `names`."""
        described, found = self._statement.mark.variables, {}
        for name in described if names is None else described.keys() & names:
            with suppress(_NotKept):
                found[name] = self._value_of(described[name])
        return found

    def _value_of(self, description: Any) -> Any:
        if isinstance(description, ir.Const):
            dtype, value = description.dtype, description.value
            return np.full(description.lanes, value, numpy_dtype(dtype)) if description.lanes else value
        if isinstance(description, Value | Ref):
            if (slot := self._statement.slots.get(description)) is None:
                raise _NotKept
            if not isinstance(slot, list):
                return self._in_slot(slot)
            items = [self._in_slot(each) for each in slot]
            return self.by_thread(items) if slot[0].is_per_thread else np.array(items)
        if isinstance(description, Shown):
            if description not in self._shown:
                self._shown[description] = description.show(self, *map(self._value_of, description.parts))
            return self._shown[description]
        if type(description) is dict:
            return {key: self._part(part) for key, part in description.items()}
        if type(description) in (list, tuple):
            return type(description)(map(self._part, description))
        return description

    def _part(self, description: Any) -> Any:
        try:
            return self._value_of(description)
        except _NotKept:
            return self.opaque("not kept here")

    def _in_slot(self, slot: Slot) -> Any:
        address, type_ = self._values + slot.offset, slot.type
        if slot.is_address:
            return self._at(ctypes.c_int64.from_address(address).value, type_)
        if not slot.is_per_thread:
            return self._at(address, type_)
        dtype = type_ if isinstance(type_, DType) else type_.dtype if isinstance(type_, ir.VectorType) else ir.u64
        width = getattr(type_, "lanes", 0)
        lanes = self._at(address, dtype[WARP * (width or 1)]).reshape(WARP, -1)
        threads = np.ma.MaskedArray(lanes, np.repeat(self._idle, width or 1))
        return threads if width else threads[:, 0]

    def _at(self, address: int, type_: Any) -> Any:
        if isinstance(type_, DType):
            return elements_in(host_bytes(address, type_.size), type_)[0].item()
        if isinstance(type_, ir.VectorType):
            return elements_in(host_bytes(address, type_.dtype.size * type_.lanes), type_.dtype).copy()
        if isinstance(type_, ir.Pointer):
            return self.pointer(self._at(address, ir.i64), type_.dtype)
        if isinstance(type_, ir.ArrayType):
            if isinstance(type_.element, DType):
                return self._at(address, type_.element[type_.length])
            items = [self._at(address + index * type_.element.size, type_.element) for index in range(type_.length)]
            return np.array(items) if isinstance(type_.element, ir.VectorType) else items
        if type_.opaque and not isinstance(type_, TensorType):
            return self.opaque(type_.name)
        fields = {each.name: self._at(address + type_.offset_of(each.name), each.type) for each in type_.fields}
        if not isinstance(type_, TensorType):
            return self.fields(fields)
        position = fields["position"] if isinstance(type_, LocalTensorType) else TPosition.GM
        return self.tensor(position, type_.dtype, fields["address"], fields["end"])

    # What a `Shown` may call

    def fields(self, values: dict[str, Any]) -> Fields:
        return Fields(**values)

    def opaque(self, text: str) -> Opaque:
        return Opaque(text)

    def numbers(self, data: np.ndarray, dtype: DType) -> np.ndarray:
        """These bytes as another dtype."""
        return elements_in(data, dtype)

    def bytes_of(self, value: Any, type_: DType | ir.VectorType) -> np.ma.MaskedArray:
        """A row of them for each thread that has such a value, or one row."""
        dtype = numpy_dtype(type_ if isinstance(type_, DType) else type_.dtype)
        numbers = np.ascontiguousarray(np.ma.getdata(value), dtype).reshape(-1, getattr(type_, "lanes", 1))
        return np.ma.MaskedArray(numbers.view(np.uint8), np.repeat(np.ma.getmaskarray(value), dtype.itemsize))

    def by_thread(self, elements: Sequence[np.ndarray]) -> np.ndarray:
        """A row for each thread."""
        return np.ma.stack(elements, axis=1)

    def pointer(self, address: int, dtype: DType | None) -> Any:
        """Global memory from there to the end of its argument."""
        buffer, offset = self._launch.resolve(address)
        if buffer is not None and not offset:
            given = (each for each in self._launch.buffers if each[1:3] == buffer[1:3])
            return self._keep(argument_array(next(given, buffer), dtype))
        return self.array(Memory.GM, dtype or ir.u8, address, ir.i64.max) if address else None

    def tensor(self, position: int, dtype: DType | None, address: int, end: int) -> Any:
        if dtype is None or abs(address - UNBOUND) < 1 << 60 or position not in MEMORY_OF:
            return self.opaque("a tensor with no memory")
        return self.array(MEMORY_OF[TPosition(position)], dtype, address, end - address)

    def array(self, memory: Memory, dtype: DType, address: int, nbytes: int) -> Any:
        """Cut short where its memory ends. In a core's own memories, what was never written is masked."""
        if memory is Memory.GM:
            if self._launch.resolve(address)[0] is None:
                return self.opaque(f"address {address % (1 << 64):#x}, which lies in no argument")
            view = self._launch.view(address, max(nbytes, 0))
            view.flags.writeable = False
            return self._keep(elements_in(view, dtype))
        window, core = layout.WINDOWS[memory], ctypes.addressof(self._core)
        start = (core if window.per_core else self._core.arena) + window.offset
        if memory is Memory.PRIVATE:
            start += (core - self._core.arena) // layout.CORE_STRIDE * layout.PRIVATE_STRIDE
            size = reached = self._launch.kernel.private_bytes
        else:
            size = self._launch.chip.memory_bytes.get(layout.name_of(memory), 0)
            reached = ctypes.c_int64.from_address(start + layout.WATERMARK).value
        nbytes = max(min(nbytes, size - address), 0) // dtype.size * dtype.size if address >= 0 else 0
        data, shadow = (host_bytes(start + at + address, nbytes).copy() for at in (0, layout.ARENA_BYTES))
        # Past the watermark lies what an earlier block left.
        data[max(reached - address, 0) :], shadow[max(reached - address, 0) :] = POISON, 1
        unwritten = shadow.reshape(-1, dtype.size).any(axis=1)
        return array_class(self._launch.chip, memory)(elements_in(data, dtype), unwritten)
