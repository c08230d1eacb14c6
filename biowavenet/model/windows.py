"""Which pooled keys each token may see, and how far they are from it in phase. Computed once for all layers.

Queries are cut into blocks, and each block meets only the span of keys that any of its queries can see.
Shapes use N for blocks, Q for queries in a block and S for keys in a span.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad

from biowavenet.model.master import wrap
from biowavenet.model.running import bins_ended, pool


@dataclass(frozen=True)
class Scale:
    """A group of heads that sees `keys` bins of `stride` epochs each."""

    stride: int
    keys: int
    block: int
    """Queries in a block: a multiple of the stride, chosen for speed alone."""
    gated: bool


SCALES = {
    "ultradian": Scale(stride=1, keys=18, block=14, gated=True),
    "circadian": Scale(stride=6, keys=48, block=48, gated=True),
    "daily": Scale(stride=288, keys=7, block=288, gated=False),  # a whole day has no phase
}


class Memory(NamedTuple):
    """What a scale keeps between chunks."""

    recent: Tensor
    """[B, keys, features] the last whole bins, oldest first; zero before the recording."""
    open_sum: Tensor
    """[B, features] summed over the bin under way."""


class Window:
    """The layout of one scale over one chunk."""

    def __init__(self, scale: Scale, epoch: Tensor, epochs: int, causal: bool) -> None:
        self.scale, self.epoch, self.epochs = scale, epoch, epochs
        self.queries = min(scale.block, epochs)
        self.blocks = -(-epochs // self.queries)
        step = -(-self.queries // scale.stride)
        span = step + scale.keys
        lookahead = 0 if causal else scale.keys // 2
        self.ended = bins_ended(epoch, epochs, scale.stride)

        def count(stop: int) -> Tensor:
            return torch.arange(stop, device=epoch.device)

        # Bins are numbered from the first that ends in this chunk, so remembered ones are negative.
        newest = bins_ended(epoch, count(self.queries) + 1, scale.stride) - 1 + lookahead
        in_span = count(span) - scale.keys + lookahead
        age = newest[:, None] - in_span
        bins = count(self.blocks)[:, None, None] * step + in_span
        visible = (age >= 0) & (age < scale.keys) & (bins >= -(epoch // scale.stride)) & (bins < self.ended)
        # A token with nothing to see yet reads the first slot, which is then still zero.
        visible = visible | (~visible.any(-1, keepdim=True) & (count(span) == 0))
        self.age = age.clamp(0, scale.keys - 1)
        """[Q, S] place of each key in its query's window, 0 for the newest."""
        self.slots = (bins[:, 0] + scale.keys).clamp(max=scale.keys + -(-epochs // scale.stride) - 1)
        """[N, S] place of each key among the remembered bins followed by the chunk's."""
        self.mask = torch.where(visible, 0.0, -math.inf)
        """[N, Q, S] to add to the scores."""

    def pool(self, x: Tensor, memory: Memory) -> tuple[Tensor, Tensor]:
        """This scale's bins of x [B, T, features], and the sum left open."""
        return pool(x, memory.open_sum, self.epoch, self.scale.stride)

    def spans(self, bins: Tensor, memory: Memory, parts: int) -> tuple[Tensor, Tensor]:
        """[parts, B, N, S, features / parts] keys for each block, and the bins to remember."""
        keys = torch.cat([memory.recent.to(bins.dtype), bins], 1)
        recent = keys.index_select(1, self.ended + torch.arange(self.scale.keys, device=keys.device))
        # Rows of a flat table, whose gradient is summed several times faster than along an inner axis.
        rows = self.slots + keys.shape[1] * torch.arange(len(keys), device=keys.device)[:, None, None]
        rows = rows * parts + torch.arange(parts, device=keys.device)[:, None, None, None]
        spans = (
            keys.view(-1, keys.shape[-1] // parts).index_select(0, rows.flatten()).unflatten(0, rows.shape)
        )
        return spans, recent.to(memory.recent.dtype)

    def in_blocks(self, x: Tensor) -> Tensor:
        """[B, T, features] as [B, N, Q, features]."""
        missing = self.blocks * self.queries - self.epochs
        return (pad(x, (0, 0, 0, missing)) if missing else x).unflatten(1, (self.blocks, self.queries))

    def squared_distances(self, phase_rad: Tensor, memory: Memory) -> tuple[Tensor, Memory]:
        """[B, N, Q, S] squared circular distance from each token's phase to each key's circular mean phase."""
        bins, open_sum = self.pool(torch.stack([phase_rad.cos(), phase_rad.sin()], -1), memory)
        spans, recent = self.spans(bins, memory, 1)
        # Empty slots are hidden, but their angle must still have a finite gradient.
        key_phase = torch.atan2(spans[0, ..., 1], spans[0, ..., 0] + 1e-12)
        return wrap(self.in_blocks(phase_rad[..., None]) - key_phase[:, :, None]).square(), Memory(
            recent, open_sum
        )
