"""The tiling classes: for one core, for several, and for batches."""

from __future__ import annotations

from jumar.chips import MAX_BLOCKS
from jumar.library.tiling.matmul_base import SUCCESS, UNSET, MatmulApiTilingBase, integers, optional, refuse
from jumar.library.tiling.problem import ceil_div


class MatmulApiTiling(MatmulApiTilingBase):
    """Tiles a matmul that one core computes."""


class MultiCoreMatmulTiling(MatmulApiTilingBase):
    """Tiles a matmul whose C is shared out among cores."""

    def set_dim(self, dim: int) -> int:
        """How many cores may take part: vector cores in a mixed kernel, cube cores in a cube-only one."""
        if not 1 <= integers(dim)[0] <= MAX_BLOCKS:
            return refuse(f"the core count is {dim}; give 1 to {MAX_BLOCKS}")
        self._problem.cores = int(dim)
        return SUCCESS

    def enable_multi_core_split_k(self, flag: bool) -> None:
        """Allow K to be shared out too. The kernel then adds its part to a zeroed C atomically."""
        self._problem.split_k = bool(flag)

    def set_single_shape(self, single_m_in: int = UNSET, single_n_in: int = UNSET, single_k_in: int = UNSET) -> int:
        """Fix a core's share. -1 leaves a size open."""
        m, n, k = (axis.single for axis in self._problem.axes)
        m.fixed, n.fixed, k.fixed = optional(single_m_in, single_n_in, single_k_in)
        return SUCCESS

    def set_single_range(
        self,
        max_m: int = UNSET,
        max_n: int = UNSET,
        max_k: int = UNSET,
        min_m: int = UNSET,
        min_n: int = UNSET,
        min_k: int = UNSET,
    ) -> int:
        """Bound a core's share."""
        m, n, k = (axis.single for axis in self._problem.axes)
        m.most, n.most, k.most, m.least, n.least, k.least = optional(max_m, max_n, max_k, min_m, min_n, min_k)
        return SUCCESS

    def set_align_split(self, align_m: int, align_n: int, align_k: int) -> int:
        """Make a core's share a multiple of these, along each axis that is cut."""
        m, n, k = (axis.single for axis in self._problem.axes)
        m.multiple_of, n.multiple_of, k.multiple_of = optional(align_m, align_n, align_k)
        return SUCCESS

    def get_single_shape(self) -> tuple[int, int, int] | None:
        """A core's share of m, n and k, or None until `get_tiling` has succeeded."""
        return None if self._plan is None else (self._plan.single.m, self._plan.single.n, self._plan.single.k)

    def get_core_num(self) -> tuple[int, int, int] | None:
        """The cores in all, along M and along N, or None until `get_tiling` has succeeded."""
        if self._plan is None:
            return None
        m, n, _ = self._plan.single
        return self._plan.cores, ceil_div(self._problem.m.extent, m), ceil_div(self._problem.n.extent, n)


class BatchMatmulTiling(MatmulApiTilingBase):
    """Tiles a batch of matmuls, each of which one core computes whole."""

    def get_core_num(self) -> tuple[int, int, int, int, int] | None:
        """The cores in all, along M, along N and along each batch axis, or None until `get_tiling` has succeeded."""
        return None if self._plan is None else (self._plan.cores, 1, 1, 1, 1)
