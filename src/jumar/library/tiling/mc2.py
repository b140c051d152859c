"""Fills the HCCL blocks of a kernel's tiling."""

from __future__ import annotations

import ctypes
import operator
from collections.abc import Collection
from typing import Any

from jumar import ir, settings
from jumar.chips import Arch
from jumar.library.collectives import vocabulary
from jumar.library.collectives.vocabulary import HCCL_SUCCESS, MAX_CC_TILINGS, NAME_BYTES, HcclCMDType, HcclReduceOp
from jumar.library.tiling.matmul_base import refuse

_BYTE = range(256)
_ALLOWED: dict[str, Collection[int]] = {
    "op_type": range(1, max(HcclCMDType) + 1),
    "reduce_type": range(len(HcclReduceOp)),
    "dst_data_type": range(255),
    "src_data_type": range(255),
    "comm_engine": _BYTE,
    "step_size": _BYTE,
    "skip_local_rank_copy": range(2),
    "skip_buffer_window_copy": range(3),
    "debug_mode": (1, 2, 3, 4, *range(250, 256)),
    "queue_num": range(1 << 16),
    "comm_block_num": range(1 << 16),
}
_DEVICE_A2, _DEVICE_OTHER = 1, 255


def _problem(name: str, value: Any) -> str | None:
    if name not in _ALLOWED:
        if not isinstance(value, str):
            raise TypeError(f"{name} must be a string, not {value!r}")
        fits = len(value.encode()) < NAME_BYTES and "\0" not in value
        return None if fits else f"{name} must fit in {NAME_BYTES} bytes with its closing zero, and hold no other"
    if not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be an integer or a member of an HCCL enumeration, not {value!r}")
    allowed = _ALLOWED[name]
    words = f"from {allowed[0]} to {allowed[-1]}" if isinstance(allowed, range) else f"one of {allowed}"
    return None if operator.index(value) in allowed else f"{name} is {value}, but must be {words}"


def _has_fields(tiling: Any, layout: ir.StructType) -> bool:
    """True for asc's own struct and for a `host_struct` alike."""
    return all(hasattr(type(tiling), member.name) for member in layout.fields)


class Mc2CcTilingConfig:
    """Describes one operation on one group. Every method gives 0, or -1 with a `TilingWarning`.

    Call `get_tiling` on the Mc2InitTiling first, and then on up to 8 Mc2CcTiling fields of the same struct, changing
    the operation or the group in between.
    """

    def __init__(
        self,
        group_name: str,
        op_type: int,
        alg_config: str,
        reduce_type: int = 0,
        dst_data_type: int = 0,
        src_data_type: int = 0,
        comm_engine: int = 0,
    ) -> None:
        self._values: dict[str, Any] = {
            "group_name": group_name,
            "op_type": op_type,
            "alg_config": alg_config,
            "reduce_type": reduce_type,
            "dst_data_type": dst_data_type,
            "src_data_type": src_data_type,
            "comm_engine": comm_engine,
        }
        self._init: Any = None
        self._first_problem(self._values)

    @staticmethod
    def _first_problem(values: dict[str, Any]) -> str | None:
        """A wrong type raises at once; a wrong value fails `get_tiling` or its setter."""
        problems = [_problem(name, value) for name, value in values.items()]
        return next(filter(None, problems), None)

    def _set(self, **values: Any) -> int:
        if problem := self._first_problem(values):
            return refuse(problem, depth=2)
        self._values.update(values)
        return HCCL_SUCCESS

    def _fill(self, tiling: Any, layout: ir.StructType, **fixed: int) -> None:
        ctypes.memset(tiling.addressof(), 0, layout.size)
        for name, value in (self._values | fixed).items():
            if layout.has(name) and isinstance(value, str):
                getattr(tiling, name)[: len(value.encode())] = list(value.encode())
            elif layout.has(name):
                setattr(tiling, name, operator.index(value))

    def get_tiling(self, tiling: Any) -> int:
        """Fill one field of the kernel's tiling: an Mc2InitTiling or an Mc2CcTiling."""
        if _has_fields(tiling, vocabulary.INIT_TILING):
            device = _DEVICE_A2 if settings.chip(settings.ASC_CHIP).arch is Arch.A2 else _DEVICE_OTHER
            self._fill(tiling, vocabulary.INIT_TILING, version=vocabulary.INIT_TILING_VERSION, dev_type=device)
            self._init = tiling
            return HCCL_SUCCESS
        if not _has_fields(tiling, vocabulary.CC_TILING):
            raise TypeError(f"get_tiling fills an Mc2InitTiling or an Mc2CcTiling, not a {type(tiling).__name__}")
        init = self._init
        if init is None:
            return refuse("this config has not filled the Mc2InitTiling yet; call get_tiling on that first")
        if problem := self._first_problem(self._values):
            return refuse(problem)
        if init.count == MAX_CC_TILINGS:
            return refuse(f"a tiling holds at most {MAX_CC_TILINGS} Mc2CcTiling blocks")
        self._fill(tiling, vocabulary.CC_TILING, version=vocabulary.CC_TILING_VERSION)
        init.offsets[init.count] = (tiling.addressof() - init.addressof()) % (1 << 32)
        init.count += 1
        return HCCL_SUCCESS

    def set_op_type(self, op_type: int) -> int:
        return self._set(op_type=op_type)

    def set_group_name(self, group_name: str) -> int:
        return self._set(group_name=group_name)

    def set_alg_config(self, alg_config: str) -> int:
        return self._set(alg_config=alg_config)

    def set_comm_engine(self, comm_engine: int) -> int:
        return self._set(comm_engine=comm_engine)

    def set_reduce_type(self, reduce_type: int, dst_data_type: int = 0, src_data_type: int = 0) -> int:
        """The operation and the types that the 950's CCU uses for a reduction."""
        return self._set(reduce_type=reduce_type, dst_data_type=dst_data_type, src_data_type=src_data_type)

    def set_step_size(self, step_size: int) -> int:
        """On A3, the steps that one commit or wait of an `all_to_all_v` stands for; 0 means a whole repeat."""
        chip = settings.chip(settings.ASC_CHIP)
        if chip.arch is not Arch.A3:
            return refuse(f"{chip.name} has no step size; only {Arch.A3.value} has")
        return self._set(step_size=step_size)

    def set_skip_local_rank_copy(self, skip_local_rank_copy: int) -> int:
        """On A2, 1 leaves a rank's own block out of the result of `all_gather` and `all_to_all`."""
        return self._set(skip_local_rank_copy=skip_local_rank_copy)

    def set_skip_buffer_window_copy(self, skip_buffer_window_copy: int) -> int:
        """On A2, 2 says that the send buffer already lies in the window."""
        return self._set(skip_buffer_window_copy=skip_buffer_window_copy)

    def set_debug_mode(self, debug_mode: int) -> int:
        """1 turns communication off: nothing is moved, and no wait blocks."""
        return self._set(debug_mode=debug_mode)

    def set_queue_num(self, num: int) -> int:
        """On A3, the `batch_write` queues of each core."""
        return self._set(queue_num=num)

    def set_comm_block_num(self, num: int) -> int:
        """On A3, the number of cores that call `batch_write`."""
        return self._set(comm_block_num=num)
