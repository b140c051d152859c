"""Python's names as C++ identifiers, and Python's strings as C++ literals."""

from __future__ import annotations

import re
import unicodedata

_KEYWORDS = """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class compl
    concept const const_cast consteval constexpr constinit continue co_await co_return co_yield decltype default delete
    do double dynamic_cast else enum explicit export extern false float for friend goto if inline int long mutable
    namespace new noexcept not not_eq nullptr operator or or_eq private protected public register reinterpret_cast
    requires restrict return short signed sizeof static static_assert static_cast struct switch template this
    thread_local throw true try typedef typeid typename typeof union unsigned using virtual void volatile wchar_t while
    xor xor_eq
"""
# What the vendor's compiler and headers, or the C library, define outside any namespace.
_PREDEFINED = """
    AscendC std half block_idx block_num g_coreType main assert errno linux unix likely unlikely offsetof stdin stdout
    stderr set_ffts_base_addr ffts_cross_core_sync NULL EOF NAN INFINITY TWO
"""
_RESERVED = frozenset((_KEYWORDS + _PREDEFINED).split())
# A variable may hide these, but a function with C linkage or a struct may not share their name.
_GLOBAL_NAMES = """
    abort abs access acos acosh asin asinh atan atan2 atanh cbrt ceil clock close copysign cos cosh div erf erfc exit
    exp exp10 exp2 expm1 fabs floor fma fmax fmin fmod free frexp gamma hypot index ldexp lgamma link log log10 log1p
    log2 malloc matmul max memcpy memmove memset min modf nan open pipe pow printf rand random read recv remainder
    remove rename rint round select send signal sin sinh sleep sqrt sync system tan tanh tgamma time trunc wait write
    BatchMode CubeFormat IterateOrder LayerNormTiling LayoutMode LogSoftMaxTiling MatmulConfig MatrixOffset Mc2CcTiling
    Mc2InitTiling PadTiling RmsNormTiling SoftMaxTiling TCubeTiling TopkTiling UnPadTiling
"""
_GLOBALS = frozenset(_GLOBAL_NAMES.split())
_TYPE_OR_MACRO = re.compile(r"\w+_t|[A-Z][A-Z0-9]*(_[A-Z0-9]+)+")
_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\t": "\\t", "?": "\\?"}


def identifier(name: str) -> str:
    """ASCII, and clear of keywords, macros and the names that C++ keeps for its implementation."""
    letters = (char for char in unicodedata.normalize("NFKD", name) if not unicodedata.combining(char))
    text = "".join(char if char.isascii() else f"u{ord(char):04x}" for char in letters)
    text = re.sub(r"[\W_]+", "_", text).strip("_")
    if not text or text[0].isdigit():
        text = f"v{text}"
    return f"{text}_" if text in _RESERVED or _TYPE_OR_MACRO.fullmatch(text) else text


def entry_name(kernel_name: str) -> str:
    """The kernel's symbol in its Ascend C."""
    # The runtime takes a symbol that holds _mix_aic or _mix_aiv for half of a mixed kernel.
    name = identifier(kernel_name).replace("_mix_ai", "_mixed_ai")
    return f"{name}_kernel" if name in _GLOBALS else name


def struct_name(name: str) -> str:
    return f"Own{name}" if identifier(name) in _GLOBALS else name


def string_literal(text: str) -> str:
    def escaped(byte: int) -> str:
        return _ESCAPES.get(chr(byte)) or (chr(byte) if 32 <= byte < 127 else f"\\{byte:03o}")

    return '"' + "".join(map(escaped, text.encode(errors="replace"))) + '"'


class Names:
    """Hands out identifiers that hide no other. A block's names are free again when it ends."""

    def __init__(self) -> None:
        self._taken: dict[str, None] = {}
        self._next_suffix: dict[str, int] = {}

    def new(self, wanted: str) -> str:
        name = base = identifier(wanted)
        while name in self._taken:
            self._next_suffix[base] = suffix = self._next_suffix.get(base, 0) + 1
            name = f"{base.rstrip('_')}_{suffix}"
        self._taken[name] = None
        return name

    def mark(self) -> tuple[int, dict[str, int]]:
        return len(self._taken), dict(self._next_suffix)

    def release(self, mark: tuple[int, dict[str, int]]) -> None:
        count, self._next_suffix = mark
        while len(self._taken) > count:
            self._taken.popitem()
