"""The host's platform and tiling library in C++, which `jumar.library.tiling` serves.

A declaration here is served by the Python function or method of the same name, ignoring case and underscores. That
gets the inputs in order, and returns the outputs: a number, a tuple of them, or a dict with a tiling's fields.
`Tiling::X` stands for both `optiling::X` and `AscendC::tiling::X`.
"""

from __future__ import annotations

import copy
import ctypes
import importlib
import pkgutil
import re
import struct
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from jumar import ir
from jumar.chips import Arch
from jumar.cpp.host.api.declarations import Declaration, Parameter, declared
from jumar.cpp.host.api.session import Session
from jumar.cpp.host.api.status import AclError
from jumar.cpp.host.targets import npu_arch_of
from jumar.library import tiling
from jumar.library.collectives import vocabulary
from jumar.library.tiling import enums, matmul, mc2, platform, structs, vector
from jumar.library.vector.scratch_sizes import MATH_FUNCTIONS

_SHAPE = "const TensorShape& shape"
_PLATFORM = "const platform_ascendc::PlatformAscendC& platform"
_BOUNDS = "uint32_t& maxValue, uint32_t& minValue"
_FLASH = "bool isUpdate, bool isBasicBlock = false, bool isFlashOutputBrc = false"
_REDUCTION = f"{_SHAPE}, TensorDataType type, ReducePattern pattern, bool isPadded, bool isReuseSource, {_BOUNDS}"

_FUNCTIONS = f"""
uint32_t GetSoftMaxMaxTmpSize({_SHAPE}, uint32_t typeSize, bool isReuseSource)
uint32_t GetSoftMaxMinTmpSize({_SHAPE}, uint32_t typeSize, bool isReuseSource)
void SoftMaxTilingFunc({_SHAPE}, uint32_t typeSize, uint32_t localWorkSpaceSize, Tiling::SoftMaxTiling& tiling)
bool IsBasicBlockInSoftMax(const Tiling::SoftMaxTiling& tiling, uint32_t typeSize = 2)
bool GetRmsNormMaxMinTmpSize({_SHAPE}, uint32_t typeSize, {_BOUNDS}, bool isBasicBlock = false)
bool GetRmsNormTilingInfo({_SHAPE}, const TensorShape& originShape, uint32_t stackBufferByteSize, uint32_t typeSize,
    Tiling::RmsNormTiling& tiling, bool isBasicBlock = false)
void GetAscendDequantMaxMinTmpSize({_SHAPE}, uint32_t typeSize, {_BOUNDS})
void GetAscendQuantMaxMinTmpSize({_SHAPE}, uint32_t typeSize, {_BOUNDS})
uint32_t GetLogSoftMaxMaxTmpSize({_SHAPE}, uint32_t typeSize, bool isReuseSource)
uint32_t GetLogSoftMaxMinTmpSize({_SHAPE}, uint32_t typeSize, bool isReuseSource)
void LogSoftMaxTilingFunc({_SHAPE}, uint32_t typeSize, uint32_t scratchSize, Tiling::LogSoftMaxTiling& tiling)
uint32_t GetSoftMaxFlashV2MaxTmpSize({_SHAPE}, uint32_t typeSize, uint32_t sumTypeSize, {_FLASH})
uint32_t GetSoftMaxFlashV2MinTmpSize({_SHAPE}, uint32_t typeSize, uint32_t sumTypeSize, {_FLASH})
void SoftMaxFlashV2TilingFunc({_SHAPE}, uint32_t typeSize, uint32_t sumTypeSize, uint32_t scratchSize,
    Tiling::SoftMaxTiling& tiling, {_FLASH})
uint32_t GetSoftMaxGradMaxTmpSize({_SHAPE}, uint32_t typeSize, bool isFront, bool isReuseSource)
uint32_t GetSoftMaxGradMinTmpSize({_SHAPE}, uint32_t typeSize, bool isFront, bool isReuseSource)
void SoftMaxGradTilingFunc({_SHAPE}, uint32_t typeSize, uint32_t scratchSize, Tiling::SoftMaxTiling& tiling,
    bool isFront = false)
uint32_t GetGeluMaxTmpSize({_SHAPE}, uint32_t typeSize)
uint32_t GetGeluMinTmpSize({_SHAPE}, uint32_t typeSize)
void GetGeluMaxMinTmpSize({_SHAPE}, uint32_t typeSize, {_BOUNDS})
void GetGeGLUMaxMinTmpSize({_SHAPE}, uint32_t typeSize, bool isReuseSource, {_BOUNDS})
void GetSwiGLUMaxMinTmpSize({_SHAPE}, uint32_t typeSize, {_BOUNDS}, bool isReuseSource)
void GetSiluTmpSize({_SHAPE}, uint32_t typeSize, bool isReuseSource, {_BOUNDS})
void GetSwishTmpSize({_SHAPE}, uint32_t typeSize, bool isReuseSource, {_BOUNDS})
void GetClampMaxMinTmpSize({_SHAPE}, uint32_t typeSize, bool isReuseSource, {_BOUNDS})
void GetCumSumMaxMinTmpSize({_SHAPE}, uint32_t typeSize, bool isLastAxis, bool isReuseSource, {_BOUNDS})
void GetSumMaxMinTmpSize(uint32_t n, uint32_t typeSize, bool isReuseSource, {_BOUNDS})
void GetReduceSumMaxMinTmpSize({_REDUCTION})
void GetReduceMeanMaxMinTmpSize({_REDUCTION})
void GetReduceMaxMaxMinTmpSize({_REDUCTION})
void GetReduceMinMaxMinTmpSize({_REDUCTION})
void GetBroadCastMaxMinTmpSize({_PLATFORM}, {_SHAPE}, const TensorShape& dstShape, uint32_t typeSize,
    bool isReuseSource, {_BOUNDS})
uint32_t GetConcatTmpSize({_PLATFORM}, uint32_t elemCount, uint32_t typeSize)
uint32_t GetSortTmpSize({_PLATFORM}, uint32_t elemCount, uint32_t typeSize)
"""
_PLATFORM_METHODS = """
uint32_t GetCoreNum() const
uint32_t GetCoreNumAic() const
uint32_t GetCoreNumAiv() const
uint32_t GetLibApiWorkSpaceSize() const
void GetCoreMemSize(CoreMemType memType, uint64_t& size) const
SocVersion GetSocVersion() const
NpuArch GetCurNpuArch() const
"""
_LAYOUT = "int32_t b, int32_t s, int32_t n, int32_t g, int32_t d"
_MATMUL_METHODS = f"""
int32_t SetAType(TPosition pos, CubeFormat type, DataType dataType, bool isTrans = false)
int32_t SetBType(TPosition pos, CubeFormat type, DataType dataType, bool isTrans = false)
int32_t SetCType(TPosition pos, CubeFormat type, DataType dataType)
int32_t SetBiasType(TPosition pos, CubeFormat type, DataType dataType)
int32_t SetScaleAType(TPosition pos, CubeFormat type, bool isTrans = false)
int32_t SetScaleBType(TPosition pos, CubeFormat type, bool isTrans = false)
int32_t SetDequantType(DequantType dequantType)
int32_t SetShape(int32_t m, int32_t n, int32_t k)
int32_t SetOrgShape(int32_t m, int32_t n, int32_t k)
int32_t SetOrgShape(int32_t m, int32_t n, int32_t ka, int32_t kb)
int32_t SetALayout({_LAYOUT})
int32_t SetBLayout({_LAYOUT})
int32_t SetCLayout({_LAYOUT})
int32_t SetBatchInfoForNormal(int32_t batchA, int32_t batchB, int32_t m, int32_t n, int32_t k)
int32_t SetBatchNum(int32_t batch)
int32_t EnableBias(bool isBias = false)
int32_t SetBias(bool isBias = false)
int32_t SetFixSplit(int32_t baseM = -1, int32_t baseN = -1, int32_t baseK = -1)
int32_t SetBufferSpace(int32_t l1Size = -1, int32_t l0CSize = -1, int32_t ubSize = -1, int32_t btSize = -1)
int32_t SetTraverse(MatrixTraverse traverse)
int32_t SetMadType(MatrixMadType madType)
int32_t SetSplitRange(int32_t maxBaseM = -1, int32_t maxBaseN = -1, int32_t maxBaseK = -1,
    int32_t minBaseM = -1, int32_t minBaseN = -1, int32_t minBaseK = -1)
int32_t SetDoubleBuffer(bool a, bool b, bool c, bool bias, bool transND2NZ = true, bool transNZ2ND = true)
void SetMatmulConfigParams(int32_t mmConfigType = 1, bool enableL1CacheUB = false,
    ScheduleType scheduleType = ScheduleType::INNER_PRODUCT, MatrixTraverse traverse = MatrixTraverse::NOSET,
    bool enVecND2NZ = false)
int32_t SetSparse(bool isSparse = false)
int32_t GetBaseM() const
int32_t GetBaseN() const
int32_t GetBaseK() const
int64_t GetTiling(Tiling::TCubeTiling& tiling)
"""
_MULTI_CORE_METHODS = """
int32_t SetDim(int32_t dim)
int32_t SetSingleShape(int32_t m = -1, int32_t n = -1, int32_t k = -1)
int32_t SetSingleRange(int32_t maxM = -1, int32_t maxN = -1, int32_t maxK = -1,
    int32_t minM = -1, int32_t minN = -1, int32_t minK = -1)
int32_t SetAlignSplit(int32_t alignM, int32_t alignN, int32_t alignK)
int32_t GetSingleShape(int32_t& m, int32_t& n, int32_t& k)
int32_t GetCoreNum(int32_t& dim, int32_t& mDim, int32_t& nDim)
void EnableMultiCoreSplitK(bool flag)
void SetSplitK(bool flag)
"""
_BATCH_METHODS = "int32_t GetCoreNum(int32_t& dim, int32_t& mDim, int32_t& nDim, int32_t& batchM, int32_t& batchN)"
_MC2_METHODS = """
Mc2CcTilingConfig(const std::string& groupName, uint32_t opType, const std::string& algConfig, uint32_t reduceType = 0,
    uint8_t dstDataType = 0, uint8_t srcDataType = 0, uint8_t commEngine = 0)
uint32_t GetTiling(Mc2InitTiling& tiling)
uint32_t GetTiling(Mc2CcTiling& tiling)
uint32_t SetOpType(uint32_t opType)
uint32_t SetGroupName(const std::string& groupName)
uint32_t SetAlgConfig(const std::string& algConfig)
uint32_t SetReduceType(uint32_t reduceType, uint8_t dstDataType = 0, uint8_t srcDataType = 0)
uint32_t SetStepSize(uint8_t stepSize)
uint32_t SetSkipLocalRankCopy(uint8_t skip)
uint32_t SetSkipBufferWindowCopy(uint8_t skip)
uint32_t SetDebugMode(uint8_t debugMode)
uint32_t SetQueueNum(uint16_t num)
uint32_t SetCommBlockNum(uint16_t num)
uint32_t SetCommEngine(uint8_t commEngine)
"""
_SOC_VERSIONS = {Arch.A2: 1, Arch.A3: 1, Arch.INFERENCE: 2, Arch.A950: 4}
"""The values of `SocVersion`. The vendor gives an A3 as ASCEND910B too."""
_HBM = 6
"""The `CoreMemType` that Python's lacks."""


@dataclass(frozen=True)
class Served:
    owner: str
    """The C++ class, if it is a method."""
    declaration: Declaration
    body: Callable[..., Any]

    @property
    def is_constructor(self) -> bool:
        return self.declaration.name == self.owner


def _squashed(name: str) -> str:
    return name.replace("_", "").lower()


def _declarations(text: str) -> Iterator[Declaration]:
    for line in re.split(r"\n(?! )", text.strip()):
        spellings = (line.replace("Tiling::", namespace) for namespace in ("optiling::", "AscendC::tiling::"))
        yield from map(declared, dict.fromkeys(spellings))


def _methods(owner: str, cls: type, text: str, **special: Callable[..., Any]) -> Iterator[Served]:
    bodies = {_squashed(name): getattr(cls, name) for name in dir(cls)} | {_squashed(owner): cls}
    for each in _declarations(text):
        yield Served(owner, each, special.get(each.name) or bodies[_squashed(each.name)])


def _functions() -> Iterator[Served]:
    modules = (
        importlib.import_module(f"{tiling.__name__}.{each.name}") for each in pkgutil.iter_modules(tiling.__path__)
    )
    bodies = {_squashed(name): body for module in modules for name, body in vars(module).items() if name.islower()}
    yield from (Served("", each, bodies[_squashed(each.name)]) for each in _declarations(_FUNCTIONS))
    usual = f"{_SHAPE}, uint32_t typeSize, bool isReuseSource, {_BOUNDS}"
    for name in MATH_FUNCTIONS:
        parameters, body = usual, partial(vector.get_math_max_min_tmp_size, name)
        if name == "round":
            parameters, body = f"{_PLATFORM}, {usual}", partial(_without_platform, body)
        elif name == "power":
            parameters, body = (
                usual.replace(",", ", const TensorShape& other, bool isInteger,", 1),
                partial(_power, body),
            )
        yield Served("", declared(f"bool Get{name.title()}MaxMinTmpSize({parameters})"), body)


def _without_platform(body: Callable[..., Any], platform: object, *arguments: Any) -> Any:
    return body(*arguments)


def _power(body: Callable[..., Any], base: list[int], exponent: list[int], is_integer: bool, *rest: Any) -> Any:
    return max(body(shape, *rest, is_integer) for shape in (base, exponent))


def _memory_size(chosen: platform.PlatformAscendC, memory: Any) -> int:
    return chosen.chip.gm_bytes if memory == _HBM else chosen.get_core_mem_size(memory)


@cache
def served() -> dict[str, Served]:
    """By the name of the request."""
    found = [*_functions()]
    found += _methods(
        "PlatformAscendC",
        platform.PlatformAscendC,
        _PLATFORM_METHODS,
        GetCoreMemSize=_memory_size,
        GetSocVersion=lambda self: _SOC_VERSIONS[self.chip.arch],
        GetCurNpuArch=lambda self: npu_arch_of(self.chip.arch),
    )
    found += _methods("MatmulApiTilingBase", matmul.MatmulApiTilingBase, _MATMUL_METHODS)
    for cls, methods in (
        (matmul.MatmulApiTiling, ""),
        (matmul.MultiCoreMatmulTiling, _MULTI_CORE_METHODS),
        (matmul.BatchMatmulTiling, _BATCH_METHODS),
    ):
        text = f"{cls.__name__}({_PLATFORM} = platform_ascendc::PlatformAscendC(nullptr))\n{methods.strip()}"
        found += _methods(cls.__name__, cls, text, SetSplitK=matmul.MultiCoreMatmulTiling.enable_multi_core_split_k)
    found += _methods("Mc2CcTilingConfig", mc2.Mc2CcTilingConfig, _MC2_METHODS)
    return {f"{each.declaration.name}#{number}": each for number, each in enumerate(found)}


@cache
def tiling_structs() -> dict[str, ir.StructType]:
    """By their names in C++."""
    return {each.cpp.rpartition(":")[2]: each for each in vars(structs).values() if isinstance(each, ir.StructType)}


def call(session: Session, name: str, words: list[int]) -> int:
    """What goes wrong is a warning. An object is known by its address, so a new one there replaces the last."""
    if name == "copy":
        session.tilers[words[0]] = copy.deepcopy(session.tilers.get(words[1]))
        return 0
    entry = served()[name]
    try:
        return _Call(session, entry).result(words)
    except (AclError, ValueError, OverflowError) as error:
        warnings.warn(str(error), stacklevel=1)
        return 0 if entry.declaration.result == "bool" or entry.declaration.result.startswith("uint") else -1


class _Call:
    def __init__(self, session: Session, entry: Served) -> None:
        self._session, self._host, self._entry = session, session.host, entry

    def result(self, words: list[int]) -> int:
        entry, declaration = self._entry, self._entry.declaration
        this = words.pop(0) if entry.owner else 0
        arguments = list(zip(declaration.parameters, words, strict=True))
        inputs = [self._input(parameter, word) for parameter, word in arguments if not parameter.is_output]
        outputs = [(parameter, word) for parameter, word in arguments if parameter.is_output]
        if entry.is_constructor:
            self._session.tilers[this] = None
            self._session.tilers[this] = entry.body(*inputs)
            return 0
        if entry.owner:
            inputs.insert(0, self._platform(this) if entry.owner == "PlatformAscendC" else self._object(this))
        if declaration.name == "GetTiling":
            return self._fill(inputs[0], *outputs[0])
        result = entry.body(*inputs)
        if not outputs:
            return int(result or 0)
        if result is None:
            return -1
        for (parameter, address), value in zip(outputs, result if isinstance(result, tuple) else [result], strict=True):
            self._output(parameter, address, value)
        return int(declaration.result == "bool")

    def _object(self, address: int) -> Any:
        if (found := self._session.tilers.get(address)) is None:
            raise ValueError("this object could not be constructed")
        return found

    def _platform(self, address: int) -> platform.PlatformAscendC:
        """Its one member is the name of a chip, or empty."""
        return platform.PlatformAscendCManager.get_instance(self._host.text(address) or self._session.chip.name)

    def _struct(self, layout: ir.StructType, address: int) -> Any:
        cls = structs.host_struct(layout)
        return cls.from_buffer(self._host.read(address, ctypes.sizeof(cls)))

    def _input(self, parameter: Parameter, word: int) -> Any:
        name = parameter.type.rpartition(":")[2]
        if name == "TensorShape":
            return self._host.words(*self._host.words(word, 2))
        if name == "PlatformAscendC":
            return self._platform(word)
        if name == "string":
            return self._host.text(word)
        if name in tiling_structs():
            return self._struct(tiling_structs()[name], word)
        if name in ("float", "double"):
            return struct.unpack("d", struct.pack("q", word))[0]
        if name == "bool":
            return bool(word)
        enum = getattr(enums, name.removeprefix("Tensor"), None)
        return enum(word) if enum and word in set(enum) else word

    def _output(self, parameter: Parameter, address: int, value: Any) -> None:
        name = parameter.type.rpartition(":")[2]
        if name in tiling_structs():
            self._host.write(address, bytes(structs.host_struct(tiling_structs()[name])(**value)))
        else:
            self._host.store(address, int(value), 1 if name == "bool" else int(re.findall(r"\d+", name)[0]) // 8)

    def _fill(self, tiler: Any, parameter: Parameter, address: int) -> int:
        name = parameter.type.rpartition(":")[2]
        layouts = tiling_structs() | {"Mc2InitTiling": vocabulary.INIT_TILING, "Mc2CcTiling": vocabulary.CC_TILING}
        filled = self._struct(layouts[name], address)
        status: int = tiler.get_tiling(filled)
        if status == 0:
            self._host.write(address, bytes(filled))
            if name == "Mc2InitTiling":
                tiler.first_block = filled, address
            elif name == "Mc2CcTiling":
                # The first block lists where the others lie, which is not where our copies of them do.
                first, start = tiler.first_block
                first.offsets[first.count - 1] = (address - start) % (1 << 32)
                self._host.write(start, bytes(first))
        return status
