"""What the three tiling classes share: describing a matmul, and writing out its plan."""

from __future__ import annotations

import operator
import warnings
from dataclasses import dataclass, replace
from typing import Any, SupportsIndex

from jumar import ir
from jumar.library.matmul.contract import SCALE_PAIR_SPAN, layout_fields
from jumar.library.tiling.enums import (
    CubeFormat,
    DataType,
    DequantType,
    MatrixMadType,
    MatrixTraverse,
    ScheduleType,
    TPosition,
)
from jumar.library.tiling.planner import Plan, plan
from jumar.library.tiling.platform import PlatformAscendC, get_ascendc_platform
from jumar.library.tiling.problem import (
    ACCUMULATOR_BYTES,
    ELEMENT_BITS,
    FRACTAL_SIDE,
    Matrix,
    NoTiling,
    Problem,
    round_up,
)

SUCCESS = 0
FAILURE = -1
UNSET = -1


class TilingWarning(RuntimeWarning):
    """Says why a tiling method returned -1."""


@dataclass
class MatmulConfigParams:
    """The parts of the kernel's `MatmulConfig` that bear on its tiling. Type 0 is Norm and 1 is MDL."""

    mm_config_type: int = 1
    enable_l1_cache_ub: bool = False
    schedule_type: ScheduleType = ScheduleType.INNER_PRODUCT
    traverse: MatrixTraverse = MatrixTraverse.NOSET
    en_vec_nd2nz: bool = False


def integers(*values: SupportsIndex) -> list[int]:
    numbers = [operator.index(value) for value in values]
    if any(abs(number) > ir.i32.max for number in numbers):
        raise OverflowError(f"a tiling holds 32-bit integers; got {', '.join(map(str, numbers))}")
    return numbers


def optional(*values: SupportsIndex) -> list[int | None]:
    """Sizes of which -1 and 0 mean "not set"."""
    return [number if number > 0 else None for number in integers(*values)]


def refuse(reason: str, depth: int = 1) -> int:
    """Scripts seldom look at the status, so a failure also warns at the caller's line."""
    warnings.warn(reason, TilingWarning, stacklevel=depth + 2)
    return FAILURE


class MatmulApiTilingBase:
    """Methods that return an int give 0, or -1 with a `TilingWarning`."""

    def __init__(self, platform: PlatformAscendC | None = None) -> None:
        platform = get_ascendc_platform() if platform is None else platform
        if not isinstance(platform, PlatformAscendC):
            raise TypeError(f"expected the result of get_ascendc_platform(), got {type(platform).__name__}")
        self._chip = platform.chip
        self._problem = Problem(memory=dict(platform.chip.memory_bytes))
        self._shape = [UNSET] * 3
        self._original = [UNSET] * 4
        self._batch_fields: dict[str, int] = {}
        self._batches_fit_l1 = True
        self._mad_type = MatrixMadType.NORMAL
        self._is_mdl = True
        self._plan: Plan | None = None

    def _set_matrix(self, name: str, pos: TPosition, format: CubeFormat, dtype: DataType, transposed: bool) -> int:
        for value, kind in ((pos, TPosition), (format, CubeFormat), (dtype, DataType)):
            if not isinstance(value, kind):
                raise TypeError(f"set_{name}_type takes an asc.lib.host.{kind.__name__}, not {value!r}")
        if dtype not in ELEMENT_BITS:
            return refuse(f"a matmul takes {', '.join(known.name for known in ELEMENT_BITS)}, not {dtype.name}", 2)
        setattr(self._problem, name, Matrix(pos, format, dtype, bool(transposed)))
        return SUCCESS

    def set_a_type(self, pos: TPosition, type: CubeFormat, data_type: DataType, is_trans: bool = False) -> int:
        """Describe A as its `MatmulType` in the kernel does."""
        return self._set_matrix("a", pos, type, data_type, is_trans)

    def set_b_type(self, pos: TPosition, type: CubeFormat, data_type: DataType, is_trans: bool = False) -> int:
        return self._set_matrix("b", pos, type, data_type, is_trans)

    def set_c_type(self, pos: TPosition, type: CubeFormat, data_type: DataType) -> int:
        return self._set_matrix("c", pos, type, data_type, False)

    def set_bias_type(self, pos: TPosition, type: CubeFormat, data_type: DataType) -> int:
        return self._set_matrix("bias", pos, type, data_type, False)

    def set_scale_a_type(self, pos: TPosition, type: CubeFormat, is_trans: bool = False) -> int:
        """Describe the block scales, which count only with `MatrixMadType.MXMODE`."""
        if pos is not TPosition.GM or type is CubeFormat.NZ:
            return refuse("block scales are only simulated as an ND matrix in global memory")
        return SUCCESS

    set_scale_b_type = set_scale_a_type

    def enable_bias(self, is_bias_in: bool = False) -> int:
        """Leave room for a bias. The kernel may call `set_bias` only then."""
        self._problem.has_bias = bool(is_bias_in)
        return SUCCESS

    set_bias = enable_bias

    def set_shape(self, m: int, n: int, k: int) -> int:
        """The extents to compute. -1 takes the one given to `set_org_shape`."""
        self._shape = integers(m, n, k)
        return SUCCESS

    def set_org_shape(
        self,
        org_m_in: int,
        org_n_in: int,
        org_ka_in: int | None = None,
        org_kb_in: int | None = None,
        *,
        org_k_in: int | None = None,
    ) -> int:
        """The extents of the matrices in memory, where the product covers only a part of them."""
        k_a = org_k_in if org_ka_in is None else org_ka_in
        if k_a is None:
            raise TypeError("set_org_shape takes m, n and k, or m, n, ka and kb")
        self._original = integers(org_m_in, org_n_in, k_a, k_a if org_kb_in is None else org_kb_in)
        return SUCCESS

    def set_fix_split(self, base_m_in: int = UNSET, base_n_in: int = UNSET, base_k_in: int = UNSET) -> int:
        """Fix the base block, which one cube instruction computes. -1 leaves a size open."""
        problem = self._problem
        sizes = integers(base_m_in, base_n_in, base_k_in)
        demands = list(zip(problem.axes, sizes, (FRACTAL_SIDE, FRACTAL_SIDE, problem.a.c0), strict=True))
        for axis, size, unit in demands:
            if size != UNSET and (size <= 0 or size % unit):
                return refuse(f"base_{axis.name} is {size}; give a positive multiple of {unit}, or -1")
        for axis, size, _ in demands:
            axis.base.fixed = axis.base.fixed if size == UNSET else size
        return SUCCESS

    def set_split_range(
        self,
        max_base_m: int = UNSET,
        max_base_n: int = UNSET,
        max_base_k: int = UNSET,
        min_base_m: int = UNSET,
        min_base_n: int = UNSET,
        min_base_k: int = UNSET,
    ) -> int:
        """Bound the base block."""
        problem = self._problem
        problem.m.base.most, problem.n.base.most, problem.k.base.most = optional(max_base_m, max_base_n, max_base_k)
        problem.m.base.least, problem.n.base.least, problem.k.base.least = optional(min_base_m, min_base_n, min_base_k)
        return SUCCESS

    def set_buffer_space(
        self, l1_size: int = UNSET, l0_c_size: int = UNSET, ub_size: int = UNSET, bt_size: int = UNSET
    ) -> int:
        """Limit the bytes that the matmul may use. -1 is the whole memory."""
        limits = dict(zip(("L1", "L0C", "UB", "BT"), integers(l1_size, l0_c_size, ub_size, bt_size), strict=True))
        whole = self._chip.memory_bytes
        for memory, size in limits.items():
            if not UNSET <= size <= whole[memory]:
                return refuse(f"{size} bytes of {memory} were offered; {self._chip.name} has {whole[memory]}")
        self._problem.memory.update({name: whole[name] if size == UNSET else size for name, size in limits.items()})
        return SUCCESS

    def set_traverse(self, traverse: MatrixTraverse) -> int:
        """Choose the axis along which `iterate` advances first."""
        self._problem.traverse = MatrixTraverse(traverse)
        return SUCCESS

    def set_mad_type(self, mad_type: MatrixMadType) -> int:
        """HF32 needs no tiling of its own. MXMODE is refused by `get_tiling`."""
        self._mad_type = MatrixMadType(mad_type)
        return SUCCESS

    def set_dequant_type(self, dequant_type: DequantType) -> int:
        """TENSOR leaves room for the scales of `set_quant_vector`."""
        self._problem.has_scale_vector = DequantType(dequant_type) is DequantType.TENSOR
        return SUCCESS

    def set_double_buffer(
        self, a: bool, b: bool, c: bool, bias: bool, trans_nd2nz: bool = True, trans_nz2nd: bool = True
    ) -> int:
        """Has no effect, as in CANN: whatever fits twice is double-buffered."""
        return SUCCESS

    def set_sparse(self, is_sparse_in: bool = False, *, is_sparce_in: bool = False) -> int:
        """Tile for a 4:2 sparse B. Upstream spells the keyword both ways."""
        self._problem.sparse = bool(is_sparse_in or is_sparce_in)
        return SUCCESS

    def set_matmul_config_params(self, *args: Any, **kwargs: Any) -> None:
        """Takes a `MatmulConfigParams`, or its fields."""
        given = kwargs.pop("config_params", args[0] if args else None)
        if not isinstance(given, MatmulConfigParams):
            given = MatmulConfigParams(*args, **{name.removesuffix("_in"): value for name, value in kwargs.items()})
        self._problem.outer_product = ScheduleType(given.schedule_type) is ScheduleType.OUTER_PRODUCT
        self._problem.holds_a = ScheduleType(given.schedule_type) is ScheduleType.N_BUFFER_33
        self._is_mdl = given.mm_config_type == 1
        self.set_traverse(given.traverse)

    def _set_layout(self, matrix: str, *sizes: int) -> int:
        self._batch_fields.update(zip(layout_fields(matrix), integers(*sizes), strict=True))
        return SUCCESS

    def set_a_layout(self, b: int, s: int, n: int, g: int, d: int) -> int:
        """The five axes of a batched A whose layout is BSNGD, SBNGD or BNGS1S2."""
        return self._set_layout("a", b, s, n, g, d)

    def set_b_layout(self, b: int, s: int, n: int, g: int, d: int) -> int:
        return self._set_layout("b", b, s, n, g, d)

    def set_c_layout(self, b: int, s: int, n: int, g: int, d: int) -> int:
        return self._set_layout("c", b, s, n, g, d)

    def set_batch_num(self, batch: int) -> int:
        """The most products that one `iterate_batch` computes."""
        if integers(batch)[0] <= 0:
            return refuse(f"the batch count is {batch}; give at least 1")
        self._batch_fields["batch_num"] = int(batch)
        return SUCCESS

    def set_batch_info_for_normal(self, batch_a: int, batch_b: int, m: int, n: int, k: int) -> int:
        """Describe batches in the NORMAL layout: whole matrices, one after another."""
        if min(integers(batch_a, batch_b, m, n, k)) <= 0:
            return refuse("the batch counts and extents must be at least 1")
        self._batches_fit_l1 = False
        self._set_layout("a", batch_a, m, 1, 1, k)
        self._set_layout("b", batch_b, n, 1, 1, k)
        return self._set_layout("c", max(batch_a, batch_b), m, 1, 1, n)

    def get_base_m(self) -> int:
        """The base block's rows: those of the last tiling, else the fixed ones, else -1."""
        return self._plan.base.m if self._plan else self._problem.m.base.fixed or UNSET

    def get_base_n(self) -> int:
        return self._plan.base.n if self._plan else self._problem.n.base.fixed or UNSET

    def get_base_k(self) -> int:
        return self._plan.base.k if self._plan else self._problem.k.base.fixed or UNSET

    def get_tiling(self, tiling: Any) -> int:
        """Fill in a TCubeTiling. On failure it is left as it was."""
        if not hasattr(tiling, "single_core_m"):
            raise TypeError(f"get_tiling fills in an asc.adv.TCubeTiling, not a {type(tiling).__name__}")
        self._plan = None
        try:
            original = self._settle_extents()
            self._plan = self._checked_plan()
        except NoTiling as reason:
            return refuse(f"no tiling: {reason}")
        for name, value in self._fields(self._plan, original).items():
            setattr(tiling, name, value)
        return SUCCESS

    def _settle_extents(self) -> list[int]:
        """Each of the two shapes stands in for what the other leaves open. Returns m, n, ka and kb in memory."""
        m, n, k = self._shape
        original = [own if own != UNSET else other for own, other in zip(self._original, (m, n, k, k), strict=True)]
        fallbacks = (original[0], original[1], min(original[2:]))
        for axis, extent, fallback in zip(self._problem.axes, self._shape, fallbacks, strict=True):
            axis.extent = fallback if extent == UNSET else extent
            if min(axis.extent, fallback) <= 0:
                raise NoTiling(f"{axis.name} is {min(axis.extent, fallback)}; give set_shape extents of at least 1")
        return original

    def _checked_plan(self) -> Plan:
        problem = self._problem
        if self._mad_type is MatrixMadType.MXMODE:
            if not self._chip.is_950:
                raise NoTiling(f"MatrixMadType.MXMODE is for the Ascend 950, not {self._chip.name}")
            # The scales take a byte for every 32 values in L1.
            values = problem.a.bytes(SCALE_PAIR_SPAN)
            memory = problem.memory | {"L1": problem.memory["L1"] * values // (values + 2)}
            problem = replace(problem, has_block_scales=True, memory=memory)
        if problem.outer_product and (self._is_mdl or self._batch_fields):
            # These schedules then take all of K in one instruction.
            whole = replace(problem.k.base, fixed=round_up(problem.k.extent, problem.k_unit))
            problem = replace(problem, k=replace(problem.k, base=whole), split_k=False)
        # A batch's matrices lie a core's share apart, so a core has to take them whole.
        chosen = plan(replace(problem, cores=1) if self._batch_fields else problem)
        m, n, k = chosen.single
        batches = self._batch_fields.get("batch_num", 0)
        need = batches * (problem.a.bytes(m * k) + problem.b.bytes(n * k) + problem.has_bias * problem.bias.bytes(n))
        if self._batches_fit_l1 and need > problem.memory["L1"]:
            raise NoTiling(
                f"a batch of {batches} needs {need} bytes of L1, which has {problem.memory['L1']}; "
                "take fewer at a time, or use the NORMAL layout and set_batch_info_for_normal"
            )
        return chosen

    def _fields(self, chosen: Plan, original: list[int]) -> dict[str, int]:
        layouts = [name for matrix in "abc" for name in layout_fields(matrix)]
        unused = ("trans_length", "share_mode", "share_ub_size", "depth_a_l1_cache_ub", "depth_b_l1_cache_ub")
        return {
            **dict.fromkeys((*layouts, *unused, "batch_num"), 0),
            **dict.fromkeys(("batch_m", "batch_n", "single_batch_m", "single_batch_n"), 1),
            **dict(zip(("m", "n", "k_a", "k_b"), original, strict=True)),
            **{f"single_core_{axis}": size for axis, size in chosen.single._asdict().items()},
            **{f"base_{axis}": size for axis, size in chosen.base._asdict().items()},
            **self._batch_fields,
            "used_core_num": chosen.cores,
            "depth_a1": chosen.a_cache.depth,
            "depth_b1": chosen.b_cache.depth,
            "step_m": chosen.a_cache.step,
            "step_n": chosen.b_cache.step,
            "step_k_a": chosen.a_cache.step_k,
            "step_k_b": chosen.b_cache.step_k,
            "db_l0a": chosen.l0_buffers,
            "db_l0b": chosen.l0_buffers,
            "db_l0c": chosen.l0c_buffers,
            "is_bias": int(self._problem.has_bias),
            "iterate_order": int(chosen.n_first),
            "share_l1_size": chosen.l1_bytes,
            "share_l0c_size": chosen.base.m * chosen.base.n * ACCUMULATOR_BYTES * chosen.l0c_buffers,
        }
