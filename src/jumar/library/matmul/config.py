"""A Matmul's template arguments, and how Ascend C spells them."""

from __future__ import annotations

import zlib
from dataclasses import dataclass, field, fields, replace
from enum import Enum
from typing import Any

from jumar import ir
from jumar.ir import Const, DType, Memory
from jumar.isa.tensor.types import MEMORY_OF, TPosition
from jumar.library.matmul.enums import (
    BatchMode,
    BatchOutMode,
    CubeFormat,
    IterateOrder,
    LayoutMode,
    MatmulPolicy,
    ScheduleType,
)


def settle(record: Any, name: str, kind: type, lowest: int = 0) -> None:
    """Make a field of a frozen record a constant of this kind, or say why it cannot be."""
    value = getattr(record, name)
    value = value.value if isinstance(value, Const) else value
    where = f"{type(record).__name__}: '{name}'"
    if isinstance(value, ir.Value):
        raise TypeError(f"{where} is a template argument, so it must be a constant; use asc.ConstExpr")
    if not isinstance(value, int) or (isinstance(value, Enum) and kind is not int and not isinstance(value, kind)):
        raise TypeError(f"{where} must be a {kind.__name__}, not {value!r}")
    if kind is int and not lowest <= value <= ir.i32.max:
        raise ValueError(f"{where} is {value}, but must be from {lowest} to {ir.i32.max}")
    object.__setattr__(record, name, kind(value))


def _literal(value: Any) -> str:
    return getattr(value, "cpp", None) or str(value).lower()


def _named(prefix: str, initializer: str) -> str:
    return f"{prefix}_{zlib.crc32(initializer.encode()):08x}"


@dataclass(frozen=True)
class MatmulType:
    """Where a matrix is and how it lies there. `is_trans` allows `set_tensor_a` or `set_tensor_b` to transpose."""

    position: TPosition
    format: CubeFormat
    dtype: DType
    is_trans: bool = False
    layout: LayoutMode = LayoutMode.NONE
    sparse: bool = False
    """For B: it holds two of every four values along K, and `set_sparse_index` says which."""
    ib_share: bool = False
    """Both vector cores of a block pass the same matrix."""
    scaled: bool = False
    """For A and B on the 950: each 32 values along K share a scale, from an ND matrix in global memory."""

    def __post_init__(self) -> None:
        kinds = {"position": TPosition, "format": CubeFormat, "layout": LayoutMode}
        for name, kind in (kinds | dict.fromkeys(("is_trans", "sparse", "ib_share", "scaled"), bool)).items():
            settle(self, name, kind)
        if not isinstance(self.dtype, DType):
            raise TypeError(f"MatmulType: 'dtype' must be a dtype such as asc.float16, not {self.dtype!r}")

    @property
    def memory(self) -> Memory:
        return Memory.GM if self.position is TPosition.CO2 else MEMORY_OF[self.position]

    @property
    def can_transpose(self) -> bool:
        """Only the vendor's debug build insists on `is_trans`. Its copies of these matrices do not depend on it."""
        is_plain = self.position is TPosition.GM and self.format is CubeFormat.ND and self.layout is LayoutMode.NONE
        return self.is_trans or (is_plain and self.dtype.bits == 16)

    @property
    def cpp(self) -> str:
        if self.scaled:
            places = f"AscendC::TPosition::{self.position.name}, AscendC::TPosition::GM"
            rest = f"{self.format.cpp}, {self.dtype.cpp}, {_literal(self.is_trans)}, AscendC::TPosition::GM"
            return f"AscendC::MatmulTypeWithScale<{places}, {rest}, {CubeFormat.ND.cpp}, true>"
        template, index = ("SparseMatmulType", "AscendC::TPosition::GM, ") if self.sparse else ("MatmulType", "")
        rest = ", ".join((self.format.cpp, self.dtype.cpp, _literal(self.is_trans), self.layout.cpp))
        rest += ", true" if self.ib_share else ""
        return f"AscendC::{template}<AscendC::TPosition::{self.position.name}, {index}{rest}>"


@dataclass(frozen=True)
class MatmulConfig:
    """Which of the library's schedules to compile, and which methods. The fields are in Ascend C's order."""

    do_norm: bool = True
    do_basic_block: bool = False
    do_multi_data_load: bool = False
    basic_m: int = 0
    basic_n: int = 0
    basic_k: int = 0
    intrinsics_check: bool = False
    is_n_batch: bool = False
    en_vec_nd2nz: bool = False
    do_special_basic_block: bool = False
    do_mte2_preload: int = 0
    single_core_m: int = 0
    single_core_n: int = 0
    single_core_k: int = 0
    step_m: int = 0
    step_n: int = 0
    base_mn: int = 0
    single_core_mn: int = 0
    en_unit_flag: bool = True
    is_per_tensor: bool = False
    has_anti_quant_offset: bool = False
    do_ib_share_norm: bool = False
    do_special_mdl: bool = False
    enable_init: bool = True
    batch_mode: BatchMode = BatchMode.BATCH_LESS_THAN_L1
    enable_end: bool = True
    enable_get_tensor_c: bool = True
    enable_set_org_shape: bool = True
    enable_set_bias: bool = True
    enable_set_tail: bool = True
    enable_quant_vector: bool = True
    enable_set_define_data: bool = True
    iterate_mode: int = 255
    enable_reuse: bool = True
    enable_ub_reuse: bool = False
    enable_l1_cache_ub: bool = False
    intra_block_part_sum: bool = False
    iterate_order: IterateOrder = IterateOrder.UNDEF
    schedule_type: ScheduleType = ScheduleType.INNER_PRODUCT
    enable_double_cache: bool = False
    is_bias_batch: bool = True
    enable_static_pad_zeros: bool = False
    is_partial_output: bool = False
    enable_mix_dual_master: bool = False
    is_a2b2_shared: bool = False
    is_enable_channel_split: bool = False
    enable_kdim_reorder_load: bool = False
    is_co1_shared: bool = False
    shared_co1_buffer_size: int = 64 * 1024
    batch_out_mode: BatchOutMode = BatchOutMode.SINGLE_BATCH

    def __post_init__(self) -> None:
        for member in fields(self):
            if getattr(self, member.name) is None:
                object.__setattr__(self, member.name, member.default)
            settle(self, member.name, type(member.default))
        for name, most in (("do_mte2_preload", 2), ("iterate_mode", 255)):
            if getattr(self, name) > most:
                raise ValueError(f"MatmulConfig: '{name}' is {getattr(self, name)}, but must be from 0 to {most}")

    @property
    def _initializer(self) -> str:
        return "{" + ", ".join(_literal(getattr(self, member.name)) for member in fields(self)) + "}"

    @property
    def cpp(self) -> str:
        return _named("matmul_config", self._initializer)

    @property
    def definitions(self) -> tuple[str, ...]:
        return (f"constexpr MatmulConfig {self.cpp}{self._initializer};",)


@dataclass(frozen=True, kw_only=True)
class MatmulApiStaticTiling:
    """The part of a tiling that is known when the kernel is compiled. -1 is left to the `TCubeTiling`.

    The fields are in Ascend C's order.
    """

    used_core_num: int = -1
    m: int = -1
    n: int = -1
    k_a: int = -1
    k_b: int = -1
    single_core_m: int = -1
    single_core_n: int = -1
    single_core_k: int = -1
    base_m: int = -1
    base_n: int = -1
    base_k: int = -1
    depth_a1: int = -1
    depth_b1: int = -1
    step_m: int = -1
    step_n: int = -1
    is_bias: int = -1
    trans_length: int = -1
    iterate_order: int = -1
    share_mode: int = -1
    share_l1_size: int = -1
    share_l0c_size: int = -1
    share_ub_size: int = -1
    step_k_a: int = -1
    step_k_b: int = -1
    depth_a_l1_cache_ub: int = -1
    depth_b_l1_cache_ub: int = -1
    db_l0a: int = -1
    db_l0b: int = -1
    db_l0c: int = -1
    a_layout_info_b: int = -1
    a_layout_info_s: int = -1
    a_layout_info_n: int = -1
    a_layout_info_g: int = -1
    a_layout_info_d: int = -1
    b_layout_info_b: int = -1
    b_layout_info_s: int = -1
    b_layout_info_n: int = -1
    b_layout_info_g: int = -1
    b_layout_info_d: int = -1
    c_layout_info_b: int = -1
    c_layout_info_s1: int = -1
    c_layout_info_n: int = -1
    c_layout_info_g: int = -1
    c_layout_info_s2: int = -1
    batch_num: int = -1
    mx_type_para: int = -1
    cfg: MatmulConfig = MatmulConfig()
    _derivation: str = field(default="", init=False, repr=False)
    """The Ascend C call that gives this tiling. `replace` drops it, so a changed copy is emitted field by field."""

    def __post_init__(self) -> None:
        for name in self._numbers():
            settle(self, name, int, lowest=-1)
        if not isinstance(self.cfg, MatmulConfig):
            raise TypeError(f"MatmulApiStaticTiling: 'cfg' must be a MatmulConfig, not {self.cfg!r}")

    def _numbers(self) -> list[str]:
        return [member.name for member in fields(self) if member.type == "int"]

    @property
    def _initializer(self) -> str:
        numbers = ", ".join(str(getattr(self, name)) for name in self._numbers())
        return self._derivation or f"{{{numbers}, {self.cfg.cpp}}}"

    @property
    def cpp(self) -> str:
        return _named("matmul_tiling", self._initializer)

    @property
    def definitions(self) -> tuple[str, ...]:
        return (*self.cfg.definitions, f"constexpr MatmulApiStaticTiling {self.cpp} = {self._initializer};")


def derived(tiling: MatmulApiStaticTiling, types: tuple[MatmulType, ...], l1_size: int | None) -> MatmulApiStaticTiling:
    """The same tiling, emitted as the call that has the C++ compiler work it out."""
    arguments = f"{tiling.cfg.cpp}, {l1_size}" if l1_size else tiling.cfg.cpp
    call = f"AscendC::GetMatmulApiTiling<{', '.join(type_.cpp for type_ in types)}>({arguments})"
    copy = replace(tiling)
    object.__setattr__(copy, "_derivation", call)
    return copy


@dataclass(frozen=True)
class Spec:
    """All that is constant about one Matmul."""

    a: MatmulType
    b: MatmulType
    c: MatmulType
    bias: MatmulType
    config: MatmulConfig
    static_tiling: MatmulApiStaticTiling | None
    policy: MatmulPolicy
    cube_only: bool
    decides_kernel_type: bool = True
    """C++'s `MatmulImpl` does not: it is the cube core's own, whatever other cores the kernel has."""

    @property
    def accumulator(self) -> DType:
        return ir.f32 if self.a.dtype.is_float else ir.i32

    @property
    def is_quantised(self) -> bool:
        """Whether results are scaled on their way out of L0C."""
        return self.c.dtype.bits == 8 or self.accumulator.is_float != self.c.dtype.is_float

    @property
    def is_batched(self) -> bool:
        return self.a.layout is not LayoutMode.NONE

    @property
    def is_dual_master(self) -> bool:
        """The option belongs to the library's client and server, which a cube-only kernel does not have."""
        return self.config.enable_mix_dual_master and not self.cube_only

    @property
    def has_server(self) -> bool:
        """Whether the cube core takes its calls as messages from the vector cores, and not from its own code."""
        return not (self.cube_only or self.is_dual_master)

    @property
    def pairs_blocks(self) -> bool:
        """Whether a step computes two neighbouring blocks of C, as the Norm schedule's outer product does."""
        config = self.config
        is_asked = config.schedule_type is ScheduleType.OUTER_PRODUCT and config.iterate_order is not IterateOrder.UNDEF
        is_norm = config.do_norm and not (config.is_partial_output or self.is_batched)
        return is_asked and is_norm and not self.has_server and self.c.memory is Memory.GM

    @property
    def bias_dtypes(self) -> tuple[DType, ...]:
        return (ir.f32, ir.f16, ir.bf16) if self.accumulator.is_float else (ir.i32,)

    @property
    def takes_bias(self) -> bool:
        """With no type of its own the bias has C's, which need not be one that a bias can have."""
        reachable = self.bias.memory in (Memory.GM, Memory.UB, Memory.L1)
        return self.config.enable_set_bias and self.bias.dtype in self.bias_dtypes and reachable

    @property
    def cpp(self) -> str:
        arguments = [part.cpp for part in (self.a, self.b, self.c, self.bias, self.static_tiling or self.config)]
        if self.policy is not MatmulPolicy.MatmulPolicy:
            callbacks = "AscendC::MatmulCallBackFunc<nullptr, nullptr, nullptr>"
            arguments += [callbacks, f"AscendC::Impl::Detail::{self.policy.name}"]
        return f"AscendC::Matmul<{', '.join(arguments)}>"
