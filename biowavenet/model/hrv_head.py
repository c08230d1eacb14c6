"""The head that forecasts heart rate variability."""

from collections.abc import Iterable
from typing import NamedTuple

import torch
from torch import Tensor, nn

from biowavenet.model.batch import EPOCHS_PER_DAY
from biowavenet.model.config import ModelConfig
from biowavenet.model.task_head import TaskHead

QUANTILES = (0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95)
DEPARTURES, DOUBTS = 16, 5
_SD_PER_SPREAD = 1.25
_USUAL_DAYS = 20


class History(NamedTuple):
    """A person's long past at each of N origins, as [N, 25, ...]: for the next 24 hours, then the next night."""

    usual: Tensor
    """Log RMSSD in ms."""
    spread: Tensor
    """Its mean absolute deviation."""
    departures: Tensor
    """[N, 25, DEPARTURES] reasons to expect another value, each about 1 in size and 0 where unknown."""
    doubts: Tensor
    """[N, 25, DOUBTS] reasons to expect another spread."""


class HrvEstimate(NamedTuple):
    """The distribution of log RMSSD."""

    log_mean: Tensor
    """[N, 25] the log of the mean in ms."""
    offsets: Tensor
    """[N, 25, QUANTILES] from there to each quantile."""


def day_contrasts(tokens: Tensor, stops: Iterable[int]) -> Tensor:
    """[N, D] from one person's tokens [T, D]: the mean of the day before each stop, less that of earlier days.

    A single token says mostly who this is and what time it is. The contrast says how the day was unusual.
    """
    contrasts = []
    for stop in stops:
        middle = max(stop - EPOCHS_PER_DAY, stop // 2)
        start = middle - EPOCHS_PER_DAY * min(max(middle // EPOCHS_PER_DAY, 1), _USUAL_DAYS)
        contrasts.append(tokens[middle:stop].float().mean(0) - tokens[max(start, 0) : middle].float().mean(0))
    return nn.functional.rms_norm(torch.stack(contrasts), tokens.shape[1:], eps=1e-4)


class HrvHead(TaskHead):
    """Corrects the person's usual level and spread. Untrained, it forecasts just those."""

    kind = "hrv"

    def __init__(self, config: ModelConfig, departures: bool = True, encoder: bool = True) -> None:
        super().__init__(departures=departures, encoder=encoder)
        self.shift = nn.Parameter(torch.zeros(DEPARTURES), requires_grad=departures)
        self.widening = nn.Parameter(torch.zeros(DOUBTS))
        self.reader = nn.Linear(config.width, 2).requires_grad_(encoder)
        nn.init.zeros_(self.reader.weight)
        nn.init.zeros_(self.reader.bias)
        # Bad nights fall further than good ones rise, so the shape is learned: one for hours, one for nights.
        normal = torch.special.ndtri(torch.tensor(QUANTILES))
        self.shapes = nn.Parameter(_SD_PER_SPREAD * normal.repeat(2, 1))

    def forward(self, contrasts: Tensor, history: History) -> HrvEstimate:
        """`contrasts` are the `day_contrasts` at each origin."""
        with torch.autocast(contrasts.device.type, enabled=False):
            # Each weight moves at the optimiser's rate, so without this a wide encoder would swamp the rest.
            read = self.reader(contrasts) * contrasts.shape[1] ** -0.5
            shift = history.departures @ self.shift + read[:, :1]
            width = history.spread * torch.exp(history.doubts @ self.widening + read[:, 1:])
        shapes = self.shapes.sort().values[[0] * 24 + [1]]
        return HrvEstimate(history.usual + history.spread * shift, width[..., None] * shapes)
