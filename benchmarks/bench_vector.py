"""SwiGLU in float16, which is casts, exp and division, against one pass of PyTorch over float32."""

from __future__ import annotations

from collections.abc import Iterator

import torch

from benchmarks.harness import Result, best_times, cost
from examples.swiglu import swiglu

ROWS = WIDTH = 4096


def run() -> Iterator[Result]:
    x, out = torch.randn(ROWS, 2 * WIDTH).half(), torch.empty(ROWS, WIDTH, dtype=torch.float16)
    a, b, total = (torch.randn(ROWS, WIDTH) for _ in range(3))

    def ours() -> None:
        swiglu(x.numpy(), out.numpy())

    def theirs() -> torch.Tensor:
        return torch.nn.functional.silu(x[:, :WIDTH]) * x[:, WIDTH:]

    ours()
    torch.testing.assert_close(out, theirs(), rtol=2e-3, atol=1e-6)
    simulated, native, add = best_times(ours, theirs, lambda: torch.add(a, b, out=total))
    yield cost(f"fp16 SwiGLU, {ROWS} x {WIDTH} out, against fp32 torch.add(out=)", simulated, add, at_most=5)
    yield cost("PyTorch's own SwiGLU, against torch.add(out=)", native, add)
