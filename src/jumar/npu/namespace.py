"""The module that programs know as `torch.npu`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from jumar import settings
from jumar.npu import (
    allocator,
    autocast,
    cards,
    compiling,
    generators,
    markers,
    modules,
    streams,
    switches,
    tensor_types,
)

_CANNOT_WORK = {
    "it runs each call at once, and cannot capture a graph; call the function itself": (
        "NPUGraph graph graph_task_group_begin graph_task_group_end graph_task_update_begin graph_task_update_end "
        "NpuGraphOpHandler register_npu_graph_handler super_kernel_scope_begin super_kernel_scope_end"
    ),
    "it needs the vendor's runtime": (
        "npurt ExternalStream init_dump set_dump finalize_dump set_aoe "
        "obfuscation_initialize obfuscation_calculate obfuscation_finalize"
    ),
    "it tests or repairs a real card": "stress_detect stop_device restart_device check_uce_in_memory",
    "its memory comes straight from the host": "NPUPluggableAllocator change_current_allocator memory_snapshot",
    "an overflow gives an infinity, and sets no flag": "get_npu_overflow_flag",
    "use tensor.untyped_storage()": " ".join(f"{kind}Storage" for kind in tensor_types.KINDS),
}


def _public(*parts: Any) -> dict[str, Any]:
    return {name: getattr(part, name) for part in parts for name in part.__all__}


def _nothing_to_do() -> None:
    pass


def _is_bf16_supported(including_emulation: bool = False) -> bool:
    return not settings.peek_chip(settings.TILE_CHIP).has_unified_cores


def _make_graphed_callables(callables: Any, sample_args: Any, *args: Any, **kwargs: Any) -> Any:
    """Calling a function gives what replaying its graph would."""
    return callables


def _lazy_call(function: Callable[[], None], **options: Any) -> None:
    function()


_members = {
    **_public(allocator, autocast, cards, generators, streams, switches),
    **{f"{kind}Tensor": tensor_types.named(f"{kind}Tensor") for kind in tensor_types.KINDS},
    **{
        name: modules.refused(f"torch.npu.{name}", why) for why, names in _CANNOT_WORK.items() for name in names.split()
    },
    **dict.fromkeys(("init", "clear_npu_overflow_flag", "current_blas_handle"), _nothing_to_do),
    "is_available": lambda: True,
    "is_initialized": lambda: True,
    "is_bf16_supported": _is_bf16_supported,
    "is_current_stream_capturing": lambda: False,
    "make_graphed_callables": _make_graphed_callables,
    "graph_pool_handle": lambda: allocator.MemPool().id,
    "mstx": markers.mstx,
}
module = modules.make(
    "torch.npu",
    **_members,
    __all__=sorted(_members),
    amp=autocast.amp,
    memory=modules.make("torch.npu.memory", **_public(allocator)),
    random=modules.make("torch.npu.random", **_public(generators)),
    streams=modules.make("torch.npu.streams", **_public(streams)),
    utils=modules.make("torch.npu.utils", **_public(cards, streams), is_support_inf_nan=lambda: True),
    npugraph_ex=compiling.npugraph_ex,
    default_generators=(generators.default,),
    # PyTorch asks for these. Without the first, `torch.utils.checkpoint` does not replay the device's random numbers.
    _initialized=True,
    _is_in_bad_fork=lambda: False,
    _lazy_call=_lazy_call,
)
