"""Crops of recordings, with the HRV forecasts that can be checked within each."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from biowavenet.chronobiology.labelled import Member
from biowavenet.inference.hrv import encoded_days
from biowavenet.inference.hrv_days import FORECAST_HOUR, by_day, checkable_origins, epochs_before
from biowavenet.inference.hrv_history import histories
from biowavenet.model.batch import Chunk, start_hours, to_chunk
from biowavenet.model.files import Model
from biowavenet.model.hrv_head import History
from biowavenet.recording import Recording
from biowavenet.recording.recording import MINUTES_PER_EPOCH
from biowavenet.shards.plan import Plan
from biowavenet.training.batches import Batches, split_validation
from biowavenet.training.hrv_config import HrvConfig

# Users ask at any time of day.
_TRAINED_HOURS = tuple((FORECAST_HOUR + hours) % 24 for hours in range(0, 24, 6))


class Crops(NamedTuple):
    """B crops of T epochs."""

    chunk: Chunk
    start_hour: Tensor
    stops: list[list[int]]
    """For each crop, how many of its epochs have ended at each origin."""


class HrvBatch(NamedTuple):
    """The N origins within a batch of crops."""

    source: Crops | Tensor
    """Or their [N, D] `day_contrasts`, where the encoder is frozen."""
    history: History
    actual_ms: Tensor
    """[N, 25] NaN where nothing was measured."""


class _Origins:
    """One person's. Their history comes from the whole recording, however short the crop."""

    def __init__(self, recording: Recording, frozen: Model | None) -> None:
        days = by_day(recording)
        origins = checkable_origins(days, _TRAINED_HOURS)
        self.epoch = epochs_before(recording, origins) - 1
        self.columns = (*histories(days, origins), torch.from_numpy(days.outcomes(origins)).float())
        self.contrasts = torch.empty(0) if frozen is None else encoded_days(frozen, recording, origins)


class HrvBatches(Batches[HrvBatch]):
    """People are drawn in proportion to their nights. A frozen encoder reads each recording once, whole."""

    def __init__(self, people: Sequence[Member], config: HrvConfig, model: Model) -> None:
        self.recordings, self.config = [person.recording for person in people], config
        self.origins = [_Origins(each, model if config.frozen else None) for each in self.recordings]
        trained, watched = split_validation((person.group for person in people), config.validation_share)
        rows = [row for row in trained for _ in self.origins[row].epoch]
        plan = Plan({"nights": rows}, {"nights": 1}, config.seed)
        super().__init__(config, plan, [len(recording) for recording in self.recordings], watched)

    def collate(self, rows: Sequence[int], rngs: Sequence[np.random.Generator], epochs: int) -> HrvBatch:
        crops, stops, contrasts, columns = [], [], [], []
        for row, rng in zip(rows, rngs, strict=True):
            own, warm_up = self.origins[row], epochs // 4
            start = max(0, int(rng.choice(own.epoch) - rng.integers(warm_up, epochs)))
            inside = slice(*own.epoch.searchsorted([start and start + warm_up, start + epochs]))
            crops.append(
                self.recordings[row].crop(start * MINUTES_PER_EPOCH, (start + epochs) * MINUTES_PER_EPOCH)
            )
            stops.append((own.epoch[inside] + 1 - start).tolist())
            if self.config.frozen:
                contrasts.append(own.contrasts[inside])
            columns.append([column[inside] for column in own.columns])
        *history, actual_ms = map(torch.cat, zip(*columns, strict=True))
        if self.config.frozen:
            return HrvBatch(torch.cat(contrasts), History(*history), actual_ms)
        chunk = to_chunk(crops, self.config.model.channels, epochs)
        return HrvBatch(Crops(chunk, start_hours(crops), stops), History(*history), actual_ms)
