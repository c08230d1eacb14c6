"""Crops of recordings with yes-or-no labels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from biowavenet.chronobiology.annotated import Annotated, are_epochs
from biowavenet.chronobiology.spans import require_both
from biowavenet.model.batch import EPOCHS_PER_HOUR, Chunk, start_hours, to_chunk
from biowavenet.recording.recording import MINUTES_PER_EPOCH
from biowavenet.shards.plan import Plan
from biowavenet.training.batches import Batches, split_validation, whole_channels
from biowavenet.training.label_config import LabelConfig

_SAMPLE_CROPS = 96


class LabelBatch(NamedTuple):
    """B crops of T epochs."""

    chunk: Chunk
    start_hour: Tensor
    value: Tensor
    """[B, T] the label, NaN where there is none or nothing was measured."""


class LabelBatches(Batches[LabelBatch]):
    """Half of the crops are placed on the condition, however rare it is. Within a half, people weigh equally."""

    def __init__(self, people: Sequence[Annotated], channels: Sequence[str], config: LabelConfig) -> None:
        self.rows = [(person, side) for person in people for side in np.unique(person.targets.value)]
        self.channels, self.config = channels, config
        self.by_epoch = are_epochs(person.targets for person in people)
        """Otherwise a crop has the label of one span, which holds for its epochs pooled."""
        trained, watched = split_validation(
            (person.group for person, _ in self.rows), config.validation_share
        )
        require_both([self.rows[row][0].targets for row in trained], "The labels of the training people")
        sides = {str(side): [row for row in trained if self.rows[row][1] == side] for side in (0, 1)}
        plan = Plan(sides, dict.fromkeys(sides, 1), config.seed)
        super().__init__(config, plan, [len(person.recording) for person, _ in self.rows], watched)

    def crop_epochs(self, step: int, rows: Sequence[int]) -> int:
        return self.config.detector.window_hours * EPOCHS_PER_HOUR

    def sample(self) -> LabelBatch:
        """Training crops that show the range of the input. They are the same on every rank."""
        rows = [self.plan[position] for position in range(_SAMPLE_CROPS)]
        rngs = np.random.default_rng(self.config.seed).spawn(_SAMPLE_CROPS)
        return self.collate(rows, rngs, self.crop_epochs(0, rows))

    def collate(self, rows: Sequence[int], rngs: Sequence[np.random.Generator], epochs: int) -> LabelBatch:
        minutes = epochs * MINUTES_PER_EPOCH
        crops, values = [], np.full((len(rows), epochs), np.nan, np.float32)
        for row, rng, value in zip(rows, rngs, values, strict=True):
            person, side = self.rows[row]
            spans = person.targets
            chosen = rng.choice(np.flatnonzero(spans.value == side))
            # The crop holds the span, or lies within it.
            low, high = sorted((spans.start_min[chosen], spans.stop_min[chosen] - minutes))
            start = int(np.clip(rng.integers(low, high + 1), 0, max(len(person.recording) - minutes, 0)))
            if self.by_epoch:
                start -= start % MINUTES_PER_EPOCH
                inside = (spans.start_min >= start) & (spans.stop_min <= start + minutes)
                value[(spans.start_min[inside] - start) // MINUTES_PER_EPOCH] = spans.value[inside]
            else:
                middle_min = start + np.arange(MINUTES_PER_EPOCH // 2, minutes, MINUTES_PER_EPOCH)
                value[(middle_min >= spans.start_min[chosen]) & (middle_min < spans.stop_min[chosen])] = side
            crops.append(person.recording.crop(start, start + minutes))
        chunk = to_chunk(crops, self.channels, epochs)
        for rng, observed, value in zip(rngs, chunk.observed.numpy(), values, strict=True):
            observed[..., whole_channels(rng, observed.any(axis=(0, 1)), self.config.channel_dropout)] = False
            value[~observed.any(axis=(1, 2))] = np.nan
        return LabelBatch(chunk, start_hours(crops), torch.from_numpy(values))
