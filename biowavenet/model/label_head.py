"""The head for yes-or-no labels."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from biowavenet.chronobiology.phase import RAD_PER_HOUR
from biowavenet.model.batch import HOURS_PER_EPOCH, Chunk
from biowavenet.model.config import ModelConfig
from biowavenet.model.encoder import Encoder
from biowavenet.model.task_head import TaskHead
from biowavenet.model.trailing import PER_CHANNEL, shares_above, trailing_statistics

_HIDDEN = 64
_DROPOUT = 0.2
_CLOCK_HARMONICS = 2
# Denser at the top: rare bursts of effort tell people apart, and the logarithm hides them from a mean.
_LEVEL_QUANTILES = (0.1, 0.25, 0.5, 0.75, 0.9, 0.97, 0.99)
_LIMIT_SD = 4.0
_LEAST_SD = 0.02


class LabelHead(TaskHead):
    """Scores each epoch for one condition. A night's or a person's score pools those of its epochs.

    Its members read the encoder's tokens, trailing statistics of the input, or both. Each learns the labels by
    itself and their scores are averaged, since a few dozen people are too few to learn how to weigh them.
    """

    kind = "label"
    levels: Tensor
    mean: Tensor
    sd: Tensor

    def __init__(
        self,
        config: ModelConfig,
        *,
        task: str,
        window_hours: int,
        pooling: str,
        members: Sequence[str] = ("tokens",),
        channels: Sequence[str] = (),
    ) -> None:
        super().__init__(
            task=task, window_hours=window_hours, pooling=pooling, members=[*members], channels=[*channels]
        )
        self.task, self.window_hours, self.pooling, self.reads = task, window_hours, pooling, tuple(members)
        self.columns = [config.channels.index(name) for name in channels]
        count = len(channels) * (PER_CHANNEL + 2 * len(_LEVEL_QUANTILES))
        count += 2 * _CLOCK_HARMONICS if config.use_clock else 0
        self.register_buffer("levels", torch.zeros(len(channels), len(_LEVEL_QUANTILES)))
        self.register_buffer("mean", torch.zeros(count))
        self.register_buffer("sd", torch.ones(count))
        widths = {"tokens": config.width, "statistics": count, "both": config.width + count}
        self.members = nn.ModuleList(_member(widths[name]) for name in members)

    def forward(self, encoder: Encoder, chunk: Chunk, start_hour: Tensor) -> Tensor:
        """[B, T, member] log odds, for windows that start afresh at these local times [B]."""
        inputs = {}
        if set(self.reads) != {"statistics"}:
            inputs["tokens"] = encoder(chunk, encoder.initial_state(start_hour))[0].tokens
        with torch.autocast(chunk.values.device.type, enabled=False):
            if set(self.reads) != {"tokens"}:
                scores = (self._statistics(encoder, chunk, start_hour) - self.mean) / self.sd
                inputs["statistics"] = scores.nan_to_num().clamp(-_LIMIT_SD, _LIMIT_SD)
            inputs["both"] = torch.cat(list(inputs.values()), -1)
            pairs = zip(self.reads, self.members, strict=True)
            return torch.cat([member(inputs[name]) for name, member in pairs], -1)

    def standardise(self, encoder: Encoder, chunk: Chunk, start_hour: Tensor) -> None:
        """Fix the levels and the scale of the statistics from a sample of training windows."""
        values = encoder.scaler.absolute(chunk).where(chunk.observed, torch.nan)[..., self.columns]
        self.levels = values.flatten(0, 2).nanquantile(torch.tensor(_LEVEL_QUANTILES), 0).T.contiguous()
        rows = self._statistics(encoder, chunk, start_hour).flatten(0, 1)
        self.mean = rows.nanmean(0).nan_to_num()
        self.sd = (rows - self.mean).square().nanmean(0).sqrt().nan_to_num(1).clamp(min=_LEAST_SD)

    def _statistics(self, encoder: Encoder, chunk: Chunk, start_hour: Tensor) -> Tensor:
        values, observed = (x[..., self.columns] for x in (encoder.scaler.absolute(chunk), chunk.observed))
        parts = [trailing_statistics(values, observed), shares_above(values, observed, self.levels)]
        if encoder.config.use_clock:
            hour = start_hour[:, None] + HOURS_PER_EPOCH * torch.arange(values.shape[1]).to(start_hour)
            angle = RAD_PER_HOUR * hour[..., None] * torch.arange(1, _CLOCK_HARMONICS + 1).to(hour)
            parts += [angle.cos(), angle.sin()]
        return torch.cat(parts, -1)


def _member(inputs: int) -> nn.Sequential:
    last = nn.Linear(_HIDDEN, 1)
    # A pretrained encoder is then not pulled about by a head that knows nothing yet.
    nn.init.zeros_(last.weight)
    nn.init.zeros_(last.bias)
    return nn.Sequential(nn.Dropout(_DROPOUT), nn.Linear(inputs, _HIDDEN), nn.GELU(), last)
