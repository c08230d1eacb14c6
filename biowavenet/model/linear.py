"""Linear layers that predict through oneDNN, whose float32 products are twice as fast as MKL's on AMD CPUs."""

import torch
from torch import Tensor, nn

_LEAST_ROWS = 256
"""With fewer, oneDNN's set-up costs more than it saves."""


class Linear(nn.Linear):
    """`nn.Linear`, and then GELU if asked, to float32 rounding. Training takes torch's usual path."""

    def forward(self, x: Tensor, gelu: bool = False) -> Tensor:
        if _suits_onednn(x):
            return torch.ops.mkldnn._linear_pointwise(
                x, self.weight, self.bias, "gelu" if gelu else "none", [], "none"
            )
        return nn.functional.gelu(super().forward(x)) if gelu else super().forward(x)


class FeedForward(nn.Sequential):
    """Norm, widen fourfold, GELU, narrow."""

    def __init__(self, width: int) -> None:
        # GELU is fused with the layer before it, and keeps its place so that the weights keep their names.
        super().__init__(
            nn.LayerNorm(width), Linear(width, 4 * width), nn.Identity(), Linear(4 * width, width)
        )

    def forward(self, x: Tensor) -> Tensor:
        norm, widen, _, narrow = self
        return narrow(widen(norm(x), gelu=True))


def _suits_onednn(x: Tensor) -> bool:
    return (
        torch.is_inference_mode_enabled()
        and x.is_cpu
        and x.dtype == torch.float32
        and x.shape[:-1].numel() >= _LEAST_ROWS
        and not torch.is_autocast_enabled("cpu")
        and torch.backends.mkldnn.is_available()
    )
