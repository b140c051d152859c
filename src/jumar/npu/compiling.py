"""`torch.compile` on the device. Dynamo traces as usual, and the graph then runs operator by operator."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from types import SimpleNamespace
from typing import Any

import torch
from torch.utils._pytree import tree_any_only

from jumar.npu import modules

_VENDOR_BACKENDS = ("npu", "npugraph_ex", "npugraphs")


def run_graph(graph: torch.fx.GraphModule, example_inputs: object = None, **options: Any) -> Callable[..., Any]:
    return graph.forward


def uses_device(graph: torch.fx.GraphModule) -> bool:
    values = [node.meta.get("example_value") for node in graph.graph.nodes]
    return tree_any_only(torch.Tensor, lambda tensor: tensor.is_npu, values)


@cache
def prepare_dynamo() -> None:
    """Dynamo takes seconds to import, so this waits for the first `torch.compile`."""
    from torch._dynamo import register_backend, trace_rules

    for name in _VENDOR_BACKENDS:
        register_backend(run_graph, name)
    # It would otherwise trace the Python behind each operator that runs outside a graph, and behind each launch.
    for package in ("jumar", "asc"):
        trace_rules.add(package)


class CompilerConfig(SimpleNamespace):
    """Keeps whatever is set on it, at any depth."""

    def __getattr__(self, name: str) -> CompilerConfig:
        if name.startswith("_"):
            raise AttributeError(name)
        return vars(self).setdefault(name, CompilerConfig())


def _get_npu_backend(*, compiler_config: CompilerConfig | None = None, **options: Any) -> Callable[..., Any]:
    return run_graph


def _cache_compile(func: Callable[..., Any], *, dynamic: bool = True, **options: Any) -> Callable[..., Any]:
    return torch.compile(func, backend=run_graph, dynamic=dynamic, fullgraph=True)


torchair = modules.make(
    "torchair",
    CompilerConfig=CompilerConfig,
    get_npu_backend=_get_npu_backend,
    configs=modules.make(
        "torchair.configs",
        compiler_config=modules.make("torchair.configs.compiler_config", CompilerConfig=CompilerConfig),
    ),
    inference=modules.make("torchair.inference", cache_compile=_cache_compile),
)
npugraph_ex = modules.make(
    "torch.npu.npugraph_ex",
    compile_fx=lambda gm, example_inputs=None, options=None: run_graph(gm),
    inference=modules.make("torch.npu.npugraph_ex.inference", cache_compile=_cache_compile),
)
