"""Random Ascend C kernels that do what C++ allows and the chip does not.

Their numbers come from an array at run time, so one kernel is tame in one launch and wild in the next.
"""

import random
import re

from tests.fuzz.kernels import KNOBS

PRELUDE = """#include "kernel_operator.h"
using namespace AscendC;

struct Holder {
    int32_t before[4] = {};
    TQue<TPosition::VECIN, 2> queue;
    TQue<TPosition::VECOUT, 1> queues[2];
    TBuf<> buffer;
    LocalTensor<float> local, held;
    GlobalTensor<float> global;
    int32_t after[4] = {};
};
const int16_t TABLE[5] = {1, 2, 3, 4, 5};
int64_t counters[3];

// The importer cannot tell where this points.
template <typename T> __aicore__ inline T* Astray(const void* start, int64_t bytes) {
    return reinterpret_cast<T*>(reinterpret_cast<int64_t>(start) + bytes);
}
template <typename T, typename Object> __aicore__ inline void Spoil(Object& object, uint64_t index, int64_t value) {
    reinterpret_cast<T*>(&object)[index % (sizeof(Object) / sizeof(T))] = value;
}
"""
OPENING = """extern "C" __global__ __aicore__ void kernel{}(__gm__ int64_t* k, __gm__ uint8_t* x, __gm__ uint8_t* y) {{
    int64_t stack[6] = {{}}, sum = 0;
"""
OBJECTS = """    TPipe pipe;
    Holder h;
    pipe.InitBuffer(h.queue, 2, 512);
    pipe.InitBuffer(h.buffer, 4096);
    h.local = h.buffer.Get<float>();
    h.held = h.queue.AllocTensor<float>();
    h.global.SetGlobalBuffer((__gm__ float*)y);
"""
CHOICES = {
    "T": ["uint8_t", "int16_t", "int32_t", "int64_t", "float", "half"],
    "I": ["uint8_t", "int32_t", "int64_t"],
    "SPACE": ["__gm__", "__ubuf__", "__ubuf__", "__cbuf__", "__ca__", "__cb__", "__cc__", "__fbuf__"],
    "BASE": ["stack", "stack", "x", "y", "TABLE", "counters", "nullptr", '"text"', "(void*)(__ubuf__ char*)64"],
    "PART": ["h", "h.local", "h.held", "h.held", "h.global", "h.queue"],
    "LOCAL": ["h.local", "h.held", "h.local[$]"],
    "EVENT": ["HardEvent::MTE2_V", "HardEvent::V_MTE3", "HardEvent::S_V"],
}
"""`$` is a number, and each of these words is one of its choices."""
POINTERS = [
    "*(SPACE T*)$ = $;",
    "sum += *(SPACE T*)$;",
    "((SPACE T*)64)[$] = $;",
    "*(T*)(SPACE char*)$ = $;",
    "*Astray<T>(BASE, $) = $;",
    "sum += *Astray<T>(BASE, $);",
    "**Astray<T*>(BASE, $) = $;",
    "*($ & 1 ? (int*)stack + $ : (int*)y + $) = 1;",
    "((T*)y)[$] = ((T*)x)[$];",
    "stack[$] = $;",
    "sum += stack[$] + TABLE[$];",
    "counters[$] += $;",
    "{ __ubuf__ T tile[16]; tile[$] = 1; sum += tile[$]; }",
    "__builtin_memset(Astray<char>(BASE, $), 1, $);",
    "__builtin_memmove(Astray<char>(BASE, $), Astray<char>(BASE, $), $);",
    "__builtin_memcpy(stack, x + $, $);",
    "*Astray<Holder>(BASE, 0)->after = $;",
    "sum += $ / $ + I($) % I($ | 1) + ($ << $) + int(float($) * 1e30f);",
    "copy_gm_to_ubuf((__ubuf__ void*)$, x + $, 0, $, $, $, $);",
    "copy_ubuf_to_gm(y + $, (__ubuf__ void*)$, 0, $, $, $, $);",
    "vadds((__ubuf__ float*)$, (__ubuf__ float*)$, 1.0f, $, $, $, $, $);",
    "{ KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2); }",
]
SPOILERS = [
    "Spoil<I>(PART, $, $);",
    "Spoil<int32_t>(PART, $, $);",
    "Spoil<int64_t>(PART, $, $);",
    "h.before[$] = $;",
    "*Astray<I>(&h, $) = $;",
    "__builtin_memcpy((void*)&PART, x + $, 4 * ($ & 7));",
    "__builtin_memcpy((void*)&h.held, k + ($ & 15), sizeof(h.held));",
    "h.held = *Astray<LocalTensor<float>>(BASE, $);",
    "h.global.SetGlobalBuffer(Astray<float>(BASE, $), $);",
    "h.local = LocalTensor<float>(TPosition($), $, $);",
    "h.queue.~TQue();",
]
CALLS = [
    "DataCopy(LOCAL, h.global[$], $);",
    "DataCopy(h.global[$], LOCAL, $);",
    "DataCopyPad(h.global, LOCAL, DataCopyExtParams($, $, $, $, 0));",
    "Duplicate(LOCAL, 1.0f, $);",
    "Adds(LOCAL, LOCAL, 1.0f, uint64_t($), $, UnaryRepeatParams($, $, $, $));",
    "Gather(LOCAL, LOCAL, h.local.ReinterpretCast<uint32_t>(), $, $);",
    "LOCAL.SetValue($, h.global.GetValue($));",
    "h.global.SetValue($, LOCAL.GetValue($));",
    "sum += h.held.GetSize() + (int64_t)h.held.GetPhyAddr();",
    "DumpTensor(LOCAL, 0, $ & 15);",
    "h.queue.EnQue(h.held);",
    "h.queue.EnQue(h.held); h.held = h.queue.DeQue<float>();",
    "h.queue.FreeTensor(h.held);",
    "h.queue.FreeTensor(h.held); h.held = h.queue.AllocTensor<float>();",
    "pipe.InitBuffer(h.queues[$ & 1], $, $); h.queues[$ & 1].EnQue(LOCAL);",
    "h.held = h.queues[$].AllocTensor<float>();",
    "h.held = Astray<TQue<TPosition::VECIN, 2>>(&h, $)->AllocTensor<float>();",
    "h.local = h.buffer.GetWithOffset<float>($, $);",
    "SetFlag<EVENT>($); WaitFlag<EVENT>($);",
    "pipe.ReleaseEventID<EVENT>($);",
    "pipe.Reset();",
    "{ ListTensorDesc list(Astray<uint8_t>(BASE, $)); sum += *list.GetDataPtr<uint8_t>($); }",
]
WRAPPERS = ["{}", "{}", "{}", "if ($ > 1) {{ {} }}", "for (int i = 0; i < ($ & 7); ++i) {{ {} }}"]


def filled(text, rng, choices):
    def choice(found):
        if found[0] != "$":
            return filled(rng.choice(choices[found[0]]), rng, choices)
        return f"k[{rng.randrange(KNOBS)}]" if rng.random() < 0.9 else rng.choice(["0LL", "8LL", "-1LL", "4096LL"])

    return re.sub(rf"\$|\b(?:{'|'.join(choices)})\b", choice, text)


def kernel(seed):
    rng = random.Random(seed)
    has_objects = rng.random() < 0.5
    pools = [SPOILERS, CALLS, rng.choice([SPOILERS, POINTERS, CALLS]), CALLS] if has_objects else [POINTERS] * 3
    lines = (filled(rng.choice(WRAPPERS).format(rng.choice(pool)), rng, CHOICES) for pool in pools)
    body = "".join(f"    {line}\n" for line in lines)
    return OPENING.format(seed) + OBJECTS * has_objects + body + "    *y = sum + stack[1];\n}\n"


def source(seeds):
    return PRELUDE + "".join(map(kernel, seeds))
