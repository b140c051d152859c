"""Fits the toolkit's library to what is different about the simulator. Every line keeps its number."""

from __future__ import annotations

import re

_NO_HCCL = b"HCCL's message protocol is not simulated under the toolkit's headers; Jumar's own headers have Hccl"
_POLLING_LOOP = rb"while (\1 || (jumar_end_polling(), false)) { jumar_poll();"
_RULES = (
    # The vendor's compiler starts A2's cube core by clearing Matmul's message queues, which the vector cores wait for.
    (rb"void ClearWorkspace\(__gm__ uint8_t\* (\w+)\)\s*\{", rb"\g<0> JUMAR_CLEAR_MESSAGES(\1)"),
    # Its messages are structs that it fills only in part.
    (
        rb"(?:void ClearWorkspace\(__gm__ uint8_t\*| KfcCommClient\(\s*GM_ADDR) (\w+)[^(){};]*\)\s*\{",
        rb"\g<0> jumar_library_area((uint64_t)\1);",
    ),
    # GroupBarrier adds whole blocks to its counters, of which it has set only the first words.
    (rb"\((\w+) \+ DEFAULT_BLK_NUM \* i\) = 1;", rb"\g<0> for (int j = 1; j < 8; ++j) \1[8 * i + j] = 0;"),
    # It promises that earlier copies have landed when it counts, and issues no barrier to say so.
    (rb"GroupBarrier<\w+>::__WriteCurrentValue\([^(){};]*\)\s*\{", rb"\g<0> pipe_barrier(PIPE_MTE3);"),
    # An image's address is cut to a card's 48 bits, and a simulated one has more.
    (rb"(?:\(src[01]\)|g_aippSrc[01]) & 0xf{12}\b", rb"\g<0>fff"),
    # Such a variable is the device's alone, so two files of a program may both define it.
    (rb"(?m)^\[\[(?:block|workgroup)_local\]\](?!.*(?:inline|static|extern))", b"inline"),
    # The first message in the SSBUF lies at address 0, which to clang is the null that stands for no message.
    (rb"(?s)(RcvMessage\((\w+)\);.{0,400}?if \()\w+ == nullptr", rb"\1!KfcMsgGetState(\2)"),
    # Matmul's server polls until it has served a message, and a client until its queue has room.
    (rb"\w+ = \w+->RcvMessage\(\w*\);", rb"jumar_poll(); \g<0>"),
    (rb"void FreeMessage\([^(){};]*\)\s*\{", rb"\g<0> jumar_end_polling();"),
    (rb"while \((static_cast<bool>\(KfcMsgGetState\([\w>-]+\)\))\) \{", _POLLING_LOOP),
    # It gives registers plain pointers, so `check` is told where the tensors end.
    (
        rb"uint64_t LocalTensor<\w+>::GetPhyAddr\(const \w+ \w+\) const\s*\{",
        rb"\g<0> JUMAR_NOTE_TENSOR(this->address_)",
    ),
    # It makes some tensors with no length, which the rule above would read.
    (rb"\b(TBuffAddr \w*[^\W_]);", rb"\1{};"),
    # A kernel's other variables are each core's own, and are far smaller.
    (rb"(?m)^static __gm__ uint8_t (\w+)\[([\d* ]+)\] = \{0\};", rb"inline constexpr jumar::StaticArray<\2> \1;"),
    # clang cannot tell the device's `clock` from C's, which the importer reads as the same counter.
    (rb"__aicore__ inline uint64_t clock\(", b'extern "C" long clock() noexcept; inline uint64_t jumar_unused_clock('),
    (rb"Hccl<(\w+), \w+>::Init(?:V2)?\([^(){};]*\)\s*\{", rb'\g<0> static_assert(\1 != \1, "%b");' % _NO_HCCL),
)


def for_clang(source: bytes, is_for_host: bool) -> bytes:
    for pattern, replacement in _RULES:
        source = re.sub(pattern, replacement, source)
    return source
