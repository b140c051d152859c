"""Calls through pointers to functions, which template libraries use for callbacks."""

import numpy as np
import pytest

import jumar

SOURCE = r"""
#include "kernel_operator.h"
struct Deferred { const void* closure; void (*run)(const void*); };
template <typename F> __aicore__ Deferred defer(const F& f) { return {&f, [](const void* p) { (*(const F*)p)(); }}; }
__aicore__ float Twice(float x, int8_t) { return 2 * x; }
__aicore__ float Shifted(float x, int8_t by) { return x + by; }

__global__ __vector__ void callbacks(float* out, int32_t n) {
    float (*const steps[])(float, int8_t) = {Twice, Shifted, nullptr};
    float total = 1;
    auto step = [&] { total = steps[n](total, -3); };
    auto count = [&] { total += 10; };
    const Deferred queue[] = {defer(step), defer(count)};
    for (int i = 0; i < 5; ++i) queue[i % 2].run(queue[i % 2].closure);
    int (*unset[2])(double) = {};
    *out = unset[n % 2] ? unset[n % 2](1) : total;
}
"""


def test_a_pointer_chooses_its_function_at_run_time(compile_cpp):
    callbacks, out = compile_cpp(SOURCE).callbacks, np.zeros(1, np.float32)
    callbacks[1](out, 0)
    assert out[0] == ((1 * 2 + 10) * 2 + 10) * 2
    callbacks[1](out, 1)
    assert out[0] == 1 - 3 * 3 + 2 * 10
    with pytest.raises(jumar.KernelError, match=r"[tT]rap"):
        callbacks[1](out, 2)
