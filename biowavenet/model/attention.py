"""Multi-resolution temporal attention with the circadian phase gate."""

from collections.abc import Sequence

import torch
from einops import rearrange
from torch import Tensor, nn
from torch.nn.functional import softplus

from biowavenet.model.linear import Linear
from biowavenet.model.windows import Memory, Scale, Window


class ScaleAttention(nn.Module):
    """The heads of one scale: `softmax(q k / sqrt(d) + bias[age] - alpha * distance^2) v`."""

    def __init__(self, scale: Scale, width: int, heads: int, head_width: int, gated: bool) -> None:
        super().__init__()
        self.heads, self.head_width = heads, head_width
        self.key_value = Linear(width, 2 * heads * head_width)
        # Days share one phase, so without this the daily heads could not tell yesterday from last week.
        self.age_bias = nn.Parameter(torch.zeros(heads, scale.keys))
        self.raw_gate = nn.Parameter(torch.linspace(-3.0, 0.0, heads)) if gated else None

    @property
    def gate_per_rad2(self) -> Tensor:
        """[heads] alpha, never negative."""
        assert self.raw_gate is not None
        return softplus(self.raw_gate)

    def initial_state(self, batch_size: int) -> Memory:
        zeros = self.age_bias.new_zeros
        return Memory(
            zeros(batch_size, self.age_bias.shape[1], self.key_value.out_features),
            zeros(batch_size, self.key_value.in_features),
        )

    def forward(
        self, x: Tensor, query: Tensor, window: Window, distance_rad2: Tensor | None, memory: Memory
    ) -> tuple[Tensor, Memory]:
        # Pooling commutes with the projection, and is cheaper done first.
        bins, open_sum = window.pool(x, memory)
        spans, recent = window.spans(self.key_value(bins), memory)
        key, value = rearrange(spans, "b n s (two h d) -> two h b n s d", two=2, h=self.heads).contiguous()
        query = rearrange(window.in_blocks(query), "b n q (h d) -> h b n q d", h=self.heads)

        # In place, since the scores are the largest tensor here and no gradient needs their earlier values.
        scores = query @ (key * self.head_width**-0.5).transpose(-1, -2)
        scores += self.age_bias[:, None, None, window.age].to(scores.dtype)
        scores += window.mask.to(scores.dtype)
        if distance_rad2 is not None:
            scores.addcmul_(-self.gate_per_rad2.to(scores.dtype)[:, None, None, None, None], distance_rad2)
        mixed = rearrange(scores.softmax(-1) @ value, "h b n q d -> b (n q) (h d)")
        return mixed[:, : window.epochs], Memory(recent, open_sum)


class MultiResolutionAttention(nn.Module):
    """Heads at several scales, side by side. No T x T tensor is built."""

    def __init__(self, scales: Sequence[Scale], width: int, heads: int, phase_gate: bool) -> None:
        super().__init__()
        self.query = Linear(width, width)
        self.groups = nn.ModuleList(
            ScaleAttention(scale, width, heads // len(scales), width // heads, phase_gate and scale.gated)
            for scale in scales
        )
        self.output = Linear(width, width)

    def forward(
        self,
        x: Tensor,
        windows: Sequence[Window],
        distances: Sequence[Tensor | None],
        memories: Sequence[Memory],
    ) -> tuple[Tensor, tuple[Memory, ...]]:
        if torch.is_autocast_enabled(x.device.type):
            # Once here, where autocast would do it again for every product that reads x.
            x = x.to(torch.get_autocast_dtype(x.device.type))
        queries = self.query(x).chunk(len(self.groups), -1)
        mixed, kept = zip(
            *(
                group(x, *inputs)
                for group, *inputs in zip(self.groups, queries, windows, distances, memories, strict=True)
            ),
            strict=True,
        )
        return self.output(torch.cat(mixed, -1)), kept
