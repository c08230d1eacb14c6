"""Pretraining beside the large shape of the Pretrained Actigraphy Transformer (Ruan et al., arXiv 2411.15240).

The peer is spared its dropout and its loader, and attends through torch's fused kernel.
"""

import torch
from einops import rearrange
from torch import Tensor, nn

from .steps import Pretraining, Step, adamw_step, batch_size, simulated_shards, step_seconds
from .tables import Row, comparison
from .timing import Settings

PATCHES, PATCH_MIN, WIDTH, LAYERS, HEADS, FEED_FORWARD = 1120, 9, 96, 4, 12, 256
_HIDDEN_SHARE = 0.9
_WEEKS = 4


class Layer(nn.Module):
    """Each head is as wide as the model."""

    def __init__(self) -> None:
        super().__init__()
        self.qkv, self.output = nn.Linear(WIDTH, 3 * HEADS * WIDTH), nn.Linear(HEADS * WIDTH, WIDTH)
        self.feed_forward = nn.Sequential(
            nn.Linear(WIDTH, FEED_FORWARD), nn.ReLU(), nn.Linear(FEED_FORWARD, WIDTH)
        )
        self.norms = nn.ModuleList(nn.LayerNorm(WIDTH) for _ in range(2))

    def forward(self, x: Tensor) -> Tensor:
        query, key, value = rearrange(self.qkv(x), "b t (three h d) -> three b h t d", three=3, h=HEADS)
        mixed = nn.functional.scaled_dot_product_attention(query, key, value)
        x = self.norms[0](x + self.output(rearrange(mixed, "b h t d -> b t (h d)")))
        return self.norms[1](x + self.feed_forward(x))


class ActigraphyTransformer(nn.Module):
    """Reconstructs a week. As a masked autoencoder, it encodes a tenth of the patches and decodes all in one layer."""

    positions: Tensor

    def __init__(self, autoencoder: bool) -> None:
        super().__init__()
        self.patches, self.head = nn.Linear(PATCH_MIN, WIDTH), nn.Linear(WIDTH, PATCH_MIN)
        self.register_buffer("positions", torch.randn(PATCHES, WIDTH))
        self.encoder = nn.Sequential(*(Layer() for _ in range(LAYERS)))
        self.decoder = Layer() if autoencoder else None
        self.blank = nn.Parameter(torch.zeros(WIDTH))

    def forward(self, counts: Tensor) -> Tensor:
        x = self.patches(counts) + self.positions
        if self.decoder is None:
            return self.head(self.encoder(x))
        shown = torch.randperm(PATCHES, device=x.device)[round(_HIDDEN_SHARE * PATCHES) :]
        filled = self.blank.expand_as(x).index_copy(1, shown, self.encoder(x[:, shown]))
        return self.head(self.decoder(filled + self.positions))


def peer_step(autoencoder: bool, weeks: int, settings: Settings) -> Step:
    network = ActigraphyTransformer(autoencoder)
    counts = torch.rand(weeks, PATCHES, PATCH_MIN, device=settings.device)
    return adamw_step(network, lambda: nn.functional.mse_loss(network(counts), counts), settings)


def run(settings: Settings) -> list[Row]:
    weeks = batch_size(_WEEKS, settings)
    with simulated_shards() as shards:
        steps = [peer_step(autoencoder, weeks, settings) for autoencoder in (False, True)]
        *peers_s, ours_s = step_seconds([*steps, Pretraining("small", weeks, shards, settings)], settings)
    return [
        comparison("`small` pretraining, a person-week", ours_s / weeks, peer, peer_s / weeks)
        for peer, peer_s in zip(
            ("PAT-L on every patch", "PAT-L as a masked autoencoder"), peers_s, strict=True
        )
    ]
