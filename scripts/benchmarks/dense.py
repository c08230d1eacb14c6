"""A training step of `small` beside a dense causal encoder of the same width, depth and heads."""

import torch
from einops import rearrange
from torch import Tensor, nn

from biowavenet.config import load
from biowavenet.model.batch import EPOCHS_PER_DAY, Chunk
from biowavenet.model.config import ModelConfig
from biowavenet.model.encoder import Encoder
from biowavenet.recording.recording import MINUTES_PER_EPOCH
from biowavenet.training.config import PretrainConfig

from .steps import Step, adamw_step, batch_size, step_seconds
from .tables import Row, comparison
from .timing import Settings

_DAYS_PER_BATCH = 56


class DenseBlock(nn.Module):
    """A standard pre-norm block on torch's fused causal attention."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.qkv = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.output = nn.Linear(width, width)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        )

    def forward(self, x: Tensor) -> Tensor:
        query, key, value = rearrange(self.qkv(x), "b t (three h d) -> three b h t d", three=3, h=self.heads)
        mixed = nn.functional.scaled_dot_product_attention(query, key, value, is_causal=True)
        x = x + self.output(rearrange(mixed, "b h t d -> b t (h d)"))
        return x + self.feed_forward(x)


class DenseEncoder(nn.Module):
    """The peer. It is spared our running scaler, oscillator and CLS."""

    def __init__(self, config: ModelConfig, epochs: int) -> None:
        super().__init__()
        self.patches = nn.Linear(10 * len(config.channels), config.width)
        self.positions = nn.Parameter(torch.zeros(epochs, config.width))
        blocks = (DenseBlock(config.width, config.heads) for _ in range(config.layers))
        self.blocks = nn.Sequential(*blocks, nn.LayerNorm(config.width))

    def forward(self, chunk: Chunk) -> Tensor:
        return self.blocks(self.patches(torch.cat(chunk, -1).flatten(2)) + self.positions)


def training_step(config: ModelConfig, dense: bool, people: int, days: int, settings: Settings) -> Step:
    """Forward, a reconstruction loss, backward and AdamW, the same for both encoders."""
    shape = people, days * EPOCHS_PER_DAY, MINUTES_PER_EPOCH, len(config.channels)
    values = torch.rand(shape, device=settings.device)
    chunk = Chunk(values, values > 0.1)
    encoder = DenseEncoder(config, values.shape[1]) if dense else Encoder(config)
    head = nn.Linear(config.width, values.shape[2:].numel())

    def loss() -> Tensor:
        if isinstance(encoder, Encoder):
            tokens = encoder(chunk, encoder.initial_state(torch.zeros(people)))[0].tokens
        else:
            tokens = encoder(chunk)
        return nn.functional.mse_loss(head(tokens), values.flatten(2))

    return adamw_step(nn.ModuleList([encoder, head]), loss, settings)


def run(settings: Settings) -> list[Row]:
    small, rows = load(PretrainConfig, "pretrain", "small").model, []
    for days in (7, 28):
        people = batch_size(_DAYS_PER_BATCH // days, settings)
        steps = [training_step(small, dense, people, days, settings) for dense in (False, True)]
        ours_s, peer_s = step_seconds(steps, settings)
        rows.append(comparison(f"`small` step, {people} x {days} days", ours_s, "dense causal SDPA", peer_s))
    return rows
