"""A Matmul's template arguments, as the constants that C++ writes and the importer reads."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import fields, replace
from typing import Any

from jumar import ir
from jumar.ascendc.structs import member_name
from jumar.ir import DType, Field, StructType
from jumar.isa.tensor.types import TPosition
from jumar.library.matmul.config import MatmulApiStaticTiling, MatmulConfig, MatmulType, Spec
from jumar.library.matmul.enums import CubeFormat, MatmulPolicy
from jumar.library.matmul.job import matmul_type
from jumar.library.tiling.structs import CUBE_TILING

_IRREGULAR = {
    "en_vec_nd2nz": "enVecND2NZ",
    "do_mte2_preload": "doMTE2Preload",
    "base_mn": "baseMN",
    "single_core_mn": "singleCoreMN",
    "do_ib_share_norm": "doIBShareNorm",
    "do_special_mdl": "doSpecialMDL",
    "enable_ub_reuse": "enableUBReuse",
    "enable_l1_cache_ub": "enableL1CacheUB",
    "is_a2b2_shared": "isA2B2Shared",
    "is_co1_shared": "isCO1Shared",
    "shared_co1_buffer_size": "sharedCO1BufferSize",
    "batch_out_mode": "bmmOutMode",
}
CONFIG_MEMBERS = {
    each.name: member_name(Field(each.name, ir.u32, cpp=_IRREGULAR.get(each.name, ""))) for each in fields(MatmulConfig)
}
"""The C++ name of each field."""
TILING_MEMBERS = {
    each.name: member_name(CUBE_TILING.member(each.name))
    for each in fields(MatmulApiStaticTiling)
    if each.type == "int"
}
MATRIX_WORDS = {
    "position": "Matrix::pos",
    "format": "Matrix::format",
    "dtype": "::jumar::code<typename Matrix::T>",
    "is_trans": "Matrix::isTrans",
    "layout": "Matrix::layout",
    "sparse": "Matrix::jumar_sparse",
    "ib_share": "Matrix::ibShare",
    "scaled": "Matrix::jumar_scaled",
}


def _matrix(words: Iterator[int]) -> MatmulType:
    given: dict[str, Any] = dict(zip(MATRIX_WORDS, words, strict=False))
    if given["dtype"] < 0:
        raise ValueError("a matrix has an element type that the chip does not have")
    return MatmulType(**given | {"dtype": tuple(ir.DTYPES.values())[given["dtype"]]})


def matmul_of(*constants: int) -> StructType:
    """With no constants, one whose C has the class's own `DstT`, for the headers."""
    if not constants:
        matrix = MatmulType(TPosition.GM, CubeFormat.ND, DType("DstT", "float", 32, "DstT"))
        return matmul_type(Spec(matrix, matrix, matrix, matrix, MatmulConfig(), None, MatmulPolicy(0), False))
    is_local, owns_kernel, policy, is_static, *rest = constants
    words = iter(rest)
    a, b, c, bias = (_matrix(words) for _ in range(4))
    options: dict[str, Any] = dict(zip(CONFIG_MEMBERS, words, strict=False))
    config = MatmulConfig(**options)
    tiling = MatmulApiStaticTiling(cfg=config, **dict(zip(TILING_MEMBERS, words, strict=True))) if is_static else None
    spec = Spec(a, b, c, bias, config, tiling, MatmulPolicy(policy), bool(is_local))
    return matmul_type(replace(spec, decides_kernel_type=bool(owns_kernel)))
