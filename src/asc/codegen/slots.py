"""Variables for the names whose value depends on which way the kernel went."""

from __future__ import annotations

import copy
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

import numpy as np

from asc.language.core.ir_value import ref_of
from jumar import ir
from jumar.isa.tensor.types import TensorType


@dataclass
class Inference:
    """The facts that are carried from one pass over the source to the next, until they reach a fixed point."""

    types: dict[Hashable, ir.Type] = field(default_factory=dict)
    """The variables that must be wider than their first value."""
    varying_shapes: set[Hashable] = field(default_factory=set)
    """The variables that hold tensors of more than one `shape`."""
    loops_with_jumps: set[Hashable] = field(default_factory=set)
    """The unrolled loops that are left or continued at run time."""
    changed: bool = False
    _visits: Counter[Hashable] = field(default_factory=Counter)

    def begin_pass(self) -> None:
        self.changed = False
        self._visits.clear()

    def record(self, facts: set[Hashable], key: Hashable) -> None:
        self.changed |= key not in facts
        facts.add(key)

    def key(self, site: Hashable) -> Hashable:
        """A name for this visit of a place in the source, which is the same in every pass."""
        self._visits[site] += 1
        return site, self._visits[site]


def type_of(value: Any) -> ir.Type | None:
    """The type of a variable that could hold a copy of the value. A queue or a dtype has none."""
    if isinstance(value, ir.Value):
        return value.type
    if isinstance(value, np.generic):
        return type_of(value.item())
    if isinstance(value, int | float):
        return None if isinstance(value, Enum) else ir.as_value(value).type
    ref = ref_of(value)
    if ref is None or not isinstance(ref.type, ir.StructType):
        return None
    return ref.type if not ref.type.opaque or ref.type.name in ("LocalTensor", "GlobalTensor", "ShapeInfo") else None


def holds(dtype: ir.DType, constant: Any) -> bool:
    """Whether a constant keeps its value as this type, but for a float's rounding."""
    if dtype.is_float:
        return dtype is not ir.f16 or not ir.rounds_to_infinity(constant, dtype)
    if dtype is ir.bool_:
        return isinstance(constant, bool)
    return isinstance(constant, int) and dtype.min <= constant <= dtype.max


def joined(held: ir.Type, value: Any) -> ir.Type | None:
    """A type that holds both what `held` does and the value."""
    other = type_of(value)
    if isinstance(held, ir.DType) and isinstance(other, ir.DType):
        if not isinstance(value, ir.Value):
            if holds(held, value):
                return held
            if held.is_float:
                return ir.f32
        if held.is_integer and other.is_integer and held.is_signed != other.is_signed:
            signed, unsigned = (held, other) if held.is_signed else (other, held)
            return ir.u64 if unsigned.bits == 64 else ir.signed(max(signed.bits, 2 * unsigned.bits))
        return ir.common_type(ir.Value(held), ir.Value(other))
    if isinstance(held, TensorType) and type(other) is type(held):
        assert isinstance(other, TensorType)
        if other.dtype is None or (other.dtype is held.dtype and _is_placeholder(value)):
            return held
        if held.dtype is None or (held.dtype is other.dtype and held.memory is other.memory):
            return held if held.dtype else other
    return held if held == other else None


def _is_placeholder(value: Any) -> bool:
    return getattr(value, "is_placeholder", False) is True


def _with_ref(thing: Any, ref: ir.Ref) -> Any:
    made = copy.copy(thing)
    object.__setattr__(made, "ref", ref)
    return made


class Shared(ir.Var):
    """A slot's variable. What is read from it is copied before another name keeps it."""

    __slots__ = ()


def detached(value: Any) -> Any:
    """The value as it is now, whatever is later assigned to the name that it came from."""
    if type(value) in (tuple, list):
        items = [detached(item) for item in value]
        return value if all(a is b for a, b in zip(items, value, strict=True)) else type(value)(items)
    ref = ref_of(value)
    if isinstance(ref, Shared):
        return _with_ref(value, ir.declare(ref.type, ref))
    return value


class Slot:
    """Where one name lives while a loop or a branch may change it. It is declared in `home` when first written."""

    def __init__(self, label: str, key: Hashable, home: ir.Block, inference: Inference) -> None:
        self.label, self.key, self.home, self.inference = label, key, home, inference
        self.var: Shared | None = None
        self.parts: list[Slot] | None = None
        self._sample: Any = None

    def write(self, value: Any) -> bool:
        """Store the value if it can be stored, and say whether `read` now gives the same."""
        if type(value) in (tuple, list):
            if self.parts is None and self.var is None:
                self._sample = value
                self.parts = [Slot(self.label, (self.key, n), self.home, self.inference) for n in range(len(value))]
            if self.parts is not None and len(self.parts) == len(value):
                for part, item in zip(self.parts, detached(value), strict=True):
                    part.write(item)
            return False
        type_ = type_of(value)
        if type_ is None or self.parts is not None:
            return False
        source = value if (ref := ref_of(value)) is None else ref
        if self.var is None:
            self._declare(self.inference.types.get(self.key, type_), value, source)
        elif self._joined(value) is None:
            return False
        elif source is not self.var:
            self.var.set(source)
        assert self.var is not None
        if isinstance(source, ir.Ref):
            return self.settle(value)
        return isinstance(value, ir.Value) and not isinstance(value, ir.Const) and value.type == self.var.type

    def _declare(self, type_: Any, value: Any, source: Any) -> None:
        self.var = Shared(type_, self.label)
        self._take_sample(value)
        if ir.current_block() is self.home:
            ir.emit(ir.nodes.Declare(self.var, source if isinstance(source, ir.Ref) else ir.coerce(source, type_)))
        else:
            with ir.into(self.home):
                ir.emit(ir.nodes.Declare(self.var))
            self.var.set(source)

    def _take_sample(self, value: Any) -> None:
        self._sample = value
        if self.key in self.inference.varying_shapes:
            self._sample = copy.copy(value)
            self._sample.shape = None

    def _joined(self, value: Any) -> ir.Type | None:
        assert self.var is not None
        if _is_placeholder(self._sample) and isinstance(type_of(value), type(self.var.type)):
            if self.var.type.dtype is value.dtype and not _is_placeholder(value):
                return type_of(value)
        return joined(self.var.type, value)

    def settle(self, value: Any) -> bool:
        """Where paths meet: whether the slot can hold the `value` of one path. It may widen in the next pass."""
        if self.parts is not None:
            fits = type(value) in (tuple, list) and len(value) == len(self.parts)
            return fits and all(part.settle(item) for part, item in zip(self.parts, value, strict=True))
        wide = None if self.var is None else self._joined(value)
        if self.var is None or wide is None:
            return False
        if isinstance(wide, TensorType):
            self.var.retype(wide)
            if _is_placeholder(self._sample):
                self._take_sample(value)
            elif self._sample.shape not in (None, value.shape):
                self.inference.record(self.inference.varying_shapes, self.key)
        elif isinstance(wide, ir.DType) and wide is not self.var.type:
            self.inference.types[self.key] = joined(self.inference.types.get(self.key, wide), ir.Value(wide)) or wide
            self.inference.changed = True
        return True

    def read(self) -> Any:
        if self.parts is not None:
            return type(self._sample)(part.read() for part in self.parts)
        assert self.var is not None
        if isinstance(self.var.type, ir.StructType):
            return _with_ref(self._sample, self.var)
        return self.var.get()

    @property
    def sample(self) -> Any:
        """A value of the kind that the slot holds, for error messages."""
        is_scalar = self.var is not None and not isinstance(self.var.type, ir.StructType)
        return ir.Value(self.var.type) if self.var is not None and is_scalar else self._sample
