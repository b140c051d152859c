"""Ascend operators in TileLang, on `npu` tensors. `jumar.ops.reference` has each in plain PyTorch."""

try:
    from jumar.ops import config
except ModuleNotFoundError as missing:
    missing.add_note("The operators need TileLang and PyTorch, which Jumar's extra brings: pip install 'jumar[tile]'")
    raise
from jumar.ops.fused_weight import engram_fused_weight
from jumar.ops.loss import cross_entropy
from jumar.ops.norm import layer_norm, rms_norm
from jumar.ops.norm.grad import layer_norm_backward, rms_norm_backward
from jumar.ops.rotary import rope
from jumar.ops.swiglu import swiglu_forward, swiglu_forward_and_per_token_cast
from jumar.ops.swiglu.grad import swiglu_backward
from jumar.ops.token_cast import per_token_cast
from jumar.ops.token_cast.back import cast_back
from jumar.ops.topk import topk_gate

__all__ = [
    "cast_back",
    "config",
    "cross_entropy",
    "engram_fused_weight",
    "layer_norm",
    "layer_norm_backward",
    "per_token_cast",
    "rms_norm",
    "rms_norm_backward",
    "rope",
    "swiglu_backward",
    "swiglu_forward",
    "swiglu_forward_and_per_token_cast",
    "topk_gate",
]
