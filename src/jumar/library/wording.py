"""Respells a finding for a kernel that was written in C++ or in TileLang.

Messages and hints are written once, with Python's names. The records know each call's C++ name and its template
parameters, so `set_flag(HardEvent.MTE2_V, id)` becomes `SetFlag<HardEvent::MTE2_V>(id)`.
"""

from __future__ import annotations

import copy
import re
from dataclasses import dataclass, field, fields, is_dataclass, replace
from enum import Enum, StrEnum
from functools import cache
from typing import Any

from jumar import ir
from jumar.errors import Finding
from jumar.isa.enums import cpp_member
from jumar.isa.records import Api
from jumar.isa.signatures import Signature
from jumar.library import catalogue

_PHRASES = {
    "create asc.TPipe() first": "declare a TPipe first",
    "dtype.sizeof()": "sizeof(T)",
    "the tensor's dtype, with asc.number(value, dtype)": "a value of the tensor's element type",
    "asc.ShapeInfo([rows, width])": "ShapeInfo(2, shape)",
    "`if asc.ascend_is_aiv():`": "`if ASCEND_IS_AIV`",
    "asc.adv.Hccl(asc.adv.HcclServerType.CCU)": "Hccl<HCCL_SERVER_TYPE_CCU>",
    "Tiling.offset_of(field)": "offsetof(Tiling, field)",
    "; asc.lib.host has the sizes": "; the host's tiling library has the sizes",
    "asc.lib.host.softmax_tiling_func": "SoftMaxTilingFunc",
    "asc.lib.host.get_rms_norm_tiling_info": "GetRmsNormTilingInfo",
    "asc.lib.host": "the host's tiler",
    "Mc2CcTilingConfig.get_tiling": "Mc2CcTilingConfig::GetTiling",
    "name the kernel's groups in @asc.jit(hccl_groups=...)": "launch the kernel with hccl_groups=[...]",
    "register_matmul(pipe,": "REGIST_MATMUL_OBJ(&pipe,",
    "set matmul_cube_only=True": "define ASCENDC_CUBE_ONLY",
    "matmul_cube_only": "ASCENDC_CUBE_ONLY",
    "leave kernel_type out": "leave KERNEL_TASK_TYPE_DEFAULT out",
    "a MIX kernel_type, such as MIX_": "a mixed kernel type, such as KERNEL_TYPE_MIX_",
    "kernel_type": "kernel type",
    'mem_bar("VST_VLD")': "LocalMemBar<MemType::VEC_STORE, MemType::VEC_LOAD>() or asc_mem_bar(VST_VLD)",
    "leave the option out": "name no type",
}
"""What Python and C++ do in different ways, so that no record relates them."""
_OTHER_WORDS = {
    "get_tiling": "GetTiling", "enable_bias": "EnableBias", "set_fix_split": "SetFixSplit",
    "set_buffer_space": "SetBufferSpace", "set_step_size": "SetStepSize",
    "get_ib_share_norm_config": "GetIBShareNormConfig", "buf_id_size": "bufIDSize", "is_trans": "ISTRANS",
    "buffer_size": "bufferSize", "shape_value": "shapeValue", "burst_len": "burstLen", "dst_data_type": "dstDataType",
    "out_reduce_max": "outReduceMax", "softmax_shape_info": "softmaxShapeInfo", "True": "true", "False": "false",
}  # fmt: skip
"""Of the host's tilers and of templates, which have no records."""
_NO_ENGLISH = frozenset(("enque", "deque", "mmad", "iterate", "finalize", "init"))
"""Other one-word calls, such as `copy` and `wait`, are names only where a sentence shows it."""
_USERS = r"^[Aa]ssert.*|(?<!\w)'[^'\n]*'(?!\w)|(?<= )\((?:[\w.]|->)+\)|\b[\w.-]+\.(?:cpp|asc|h|hpp|cc)\b"
"""An assertion's text, a quoted name, the variable that follows an operand, and a file."""
_NAME = r"(?:asc\.(?:adv\.)?)?(?P<name>[A-Za-z_]\w*(?:\.\w+)*)(?P<arguments>\([^()]*\))?(?P<equals>=(?=\w))?"
_PIECE = re.compile(rf"(?P<users>{_USERS})|(?P<phrase>{'|'.join(map(re.escape, _PHRASES))})|{_NAME}", re.DOTALL)


_IN_TILELANG = {
    r"pipe_barrier\(PipeID\.(\w+)\)": r'T.ascend_pipe_barrier("\1")',
    r"(?<![\w.])(set|wait)_flag\b": r"T.ascend_\1_flag",
    r"(?<![\w.])mem_bar\b": "T.simd.mem_bar",
    r"sync_all\(\)": "T.ascend_sync_inter_arrive and T.ascend_sync_inter_wait",
    r"synchronise the threads": "synchronise the threads with T.sync_threads()",
    r"call data_cache_clean_and_invalid on them": "reach them past the cache, with T.copy or an atomic,",
    r", or call data_cache_clean_and_invalid and synchronise in between": ", or store with T.copy or an atomic",
    r"move the ragged tail with data_copy_pad": "shorten the last T.copy to the elements that are left",
}
"""Of hints. A message already names TileLang's calls, by their titles."""


class Language(StrEnum):
    """The `language` among a kernel's options."""

    ASC = "asc"
    CPP = "cpp"
    TILELANG = "tilelang"


class Spelt(str):
    """A hint that is in its kernel's language already, and may quote the user's own code."""


@dataclass
class _Vocabulary:
    calls: dict[str, Api] = field(default_factory=dict)
    words: dict[str, str] = field(default_factory=_OTHER_WORDS.copy)

    def add_call(self, api: Api) -> None:
        is_builtin = api.cpp_name == api.name
        if api.cpp_name.isidentifier() and not is_builtin:
            for name in (api.name, api.name.rpartition(".")[2]):
                self.calls.setdefault(name, api)
        for name, operand in api.operands.items():
            if not is_builtin:
                self.add_word(name)
            for type_ in (getattr(operand, "cls", None), getattr(operand, "type", None)):
                self.add_type(type_.of(ir.f32) if hasattr(type_, "of") else type_)  # type: ignore[union-attr]

    def add_word(self, name: str, cpp: str = "") -> None:
        first, *rest = name.split("_")
        if rest:
            self.words[name] = cpp or self.words.get(name) or first + "".join(map(str.capitalize, rest))

    def add_type(self, type_: Any) -> None:
        if isinstance(type_, ir.StructType):
            for member in () if type_.opaque else type_.fields:
                self.add_word(member.name, member.cpp)
                self.add_type(member.enum or member.type)
        elif isinstance(type_, type) and issubclass(type_, Enum):
            for each in type_:
                self.words[f"{type_.__name__}.{each.name}"] = cpp_member(each).removeprefix("AscendC::")
        elif isinstance(type_, type) and is_dataclass(type_):
            for option in fields(type_):
                self.add_word(option.name)


@cache
def _vocabulary() -> _Vocabulary:
    from jumar.library.matmul.config import MatmulConfig

    vocabulary = _Vocabulary()
    for api in catalogue.records():
        vocabulary.add_call(api)
    vocabulary.add_type(MatmulConfig)
    return vocabulary


def _call(api: Api, arguments: str) -> str:
    """`arguments` has its parentheses. Those that C++ takes as template arguments move into `<>`."""
    signature = api.signature
    template = (
        [each for each in signature.template if isinstance(each, str)] if isinstance(signature, Signature) else []
    )
    positions = (name for name in api.operands if name != getattr(signature, "receiver", ""))
    constants, others = [], []
    for argument in filter(None, arguments[1:-1].split(", ")):
        keyword, _, value = argument.rpartition("=")
        if (keyword or next(positions, "")) in template:
            constants.append(in_cpp(value))
        else:
            others.append(in_cpp(argument))
    return api.cpp_name + (f"<{', '.join(constants)}>" if constants else "") + f"({', '.join(others)})"


def _name(found: re.Match[str], starts_with_call: bool) -> str:
    name, arguments, vocabulary = found["name"], found["arguments"] or "", _vocabulary()
    owner, dot, last = name.rpartition(".")
    if found["equals"]:
        return f"{vocabulary.words.get(name, name)} = "
    is_shown = (
        arguments
        or found[0].startswith("asc.")
        or (starts_with_call and not found.start())
        or found.string.endswith("form of ", 0, found.start())
    )
    if name in vocabulary.words and not (arguments and name in vocabulary.calls) and not is_shown:
        return vocabulary.calls[name].cpp_name if name in vocabulary.calls else vocabulary.words[name]
    api = vocabulary.calls.get(name) or vocabulary.calls.get(last)
    if api and (is_shown or dot or "_" in name or name in _NO_ENGLISH):
        prefix = owner + ("::" if owner[:1].isupper() else dot)
        return prefix + (_call(api, arguments) if arguments else api.cpp_name)
    if owner[:1].isupper() and name not in vocabulary.words:
        name = f"{owner}::{vocabulary.words.get(last, last)}"
    arguments = arguments and f"({in_cpp(arguments[1:-1])})"
    return vocabulary.words.get(name, name) + arguments


def in_cpp(text: str, starts_with_call: bool = False) -> str:
    """With `starts_with_call`, a first word such as `add` is the name of a call, as it is in a message."""

    def respelt(found: re.Match[str]) -> str:
        if found["name"]:
            return _name(found, starts_with_call)
        return found["users"] or _PHRASES[found["phrase"]]

    return _PIECE.sub(respelt, text)


def in_tilelang(hint: str) -> str:
    for pattern, replacement in _IN_TILELANG.items():
        hint = re.sub(pattern, replacement, hint)
    return hint


def language_of(kernel: ir.Kernel) -> Language:
    return Language(kernel.options.get("language", Language.ASC))


def is_cpp(kernel: ir.Kernel) -> bool:
    return language_of(kernel) is Language.CPP


def worded_for(kernel: ir.Kernel, finding: Finding) -> Finding:
    """The finding itself, if nothing in it changes."""
    language, hint = language_of(kernel), finding.hint
    if language is not Language.ASC and not isinstance(hint, Spelt):
        hint = in_cpp(hint) if language is Language.CPP else in_tilelang(hint)
    if language is not Language.CPP and hint == finding.hint:
        return finding
    worded = copy.copy(finding)
    worded.hint = hint
    if language is Language.CPP:
        worded.message = in_cpp(finding.message, True)
        worded.related = tuple(replace(other, note=in_cpp(other.note)) for other in finding.related)
    return worded
