"""Writes what C++ knows of the layouts and the codes of the collectives."""

from __future__ import annotations

from collections.abc import Iterator

from jumar.library.collectives import vocabulary
from jumar.library.collectives.client import MAX_COPIED_SLICES
from jumar.library.collectives.vocabulary import CONTEXT_WINDOWS, CONTEXT_WINDOWS_950, MAX_CC_TILINGS, HcclCMDType


def declarations() -> Iterator[str]:
    yield f"namespace jumar {{ struct HcclTilingHead {{ uint32_t version, count, offsets[{MAX_CC_TILINGS}]; }}; }}"
    yield f"namespace jumar {{ inline constexpr int hccl_max_slices = {MAX_COPIED_SLICES}; }}"
    commands = ", ".join(f"HCCL_CMD_{each.name} = {each.value}" for each in HcclCMDType)
    windows = f"JUMAR_NPU_ARCH == 3510 ? {CONTEXT_WINDOWS_950} : {CONTEXT_WINDOWS}"
    yield f"""namespace AscendC {{
enum class HcclCMDType {{ HCCL_CMD_INVALID = 0, {commands} }};
inline constexpr int32_t HCCL_SUCCESS = {vocabulary.HCCL_SUCCESS}, HCCL_FAILED = {vocabulary.HCCL_FAILED};
struct HcclCombineOpParam {{
    uint64_t workSpace, workSpaceSize;
    uint32_t rankId, rankNum;
    uint64_t winSize, windowsIn[{windows}], windowsOut[{windows}];
}};
}}"""
