"""Multi-resolution temporal attention with the circadian phase gate."""

from collections.abc import Sequence
from typing import Any

import torch
from einops import rearrange
from torch import Tensor, nn
from torch.nn.functional import softplus

from biowavenet.model.linear import Linear
from biowavenet.model.windows import Memory, Scale, Window


class _Scores(torch.autograd.Function):
    """[H, B, N, Q, S] `q k / sqrt(d) + bias + mask + gate * distance`, from a bias [H, Q, S] and a gate [H].

    The scores are the largest tensor here. Autograd would build several more of their size only to sum them.
    """

    @staticmethod
    def forward(
        ctx: Any,
        query: Tensor,
        key: Tensor,
        bias: Tensor,
        mask: Tensor,
        gate: Tensor | None,
        distance: Tensor | None,
    ) -> Tensor:
        offset = (bias[:, None] + mask)[:, None]
        if gate is None or distance is None:
            scores = offset.repeat(1, query.shape[1], 1, 1, 1)
        else:
            scores = torch.addcmul(offset, gate[:, None, None, None, None], distance)
        query, key = query.flatten(0, 2), key.flatten(0, 2)
        ctx.save_for_backward(query, key, gate, distance)
        return scores.flatten(0, 2).baddbmm_(query, key.mT, alpha=key.shape[-1] ** -0.5).view_as(scores)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        query, key, gate, distance = ctx.saved_tensors
        blocks, by_head = gradient.flatten(0, 2), gradient.flatten(1)
        scale = key.shape[-1] ** -0.5
        to_query, to_key = (
            torch.baddbmm(x.new_zeros(()), part, x, beta=0, alpha=scale).unflatten(0, gradient.shape[:3])
            for part, x in ((blocks, key), (blocks.mT, query))
        )
        to_bias = gradient.flatten(1, 2).sum(1)
        if gate is None:
            return to_query, to_key, to_bias, None, None, None
        to_distance = gate[0] * gradient[0]
        for head in range(1, len(gate)):
            to_distance.addcmul_(gate[head], gradient[head])
        return to_query, to_key, to_bias, None, by_head @ distance.flatten(), to_distance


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
        spans, recent = window.spans(self.key_value(bins), memory, 2 * self.heads)
        key, value = spans.chunk(2)
        query = rearrange(window.in_blocks(query), "b n q (h d) -> h b n q d", h=self.heads)

        gate = None if distance_rad2 is None else -self.gate_per_rad2.to(query.dtype)
        bias = self.age_bias[:, window.age].to(query.dtype)
        scores = _Scores.apply(query, key, bias, window.mask.to(query.dtype), gate, distance_rad2)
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
