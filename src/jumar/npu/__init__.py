"""The simulated `npu` device for PyTorch.

Its tensors are plain `torch.Tensor`s of PyTorch's spare back end, whose storages point at simulated addresses. So
views, autograd and custom operators are PyTorch's own, and only what computes is handed to the CPU's kernels.
"""

from functools import cache


@cache
def activate() -> None:
    from jumar.npu.backend import register

    register()
