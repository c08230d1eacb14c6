"""Crops of labelled recordings."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from biowavenet.chronobiology.labelled import Labelled
from biowavenet.errors import require
from biowavenet.model.batch import EPOCHS_PER_DAY, EPOCHS_PER_HOUR, Chunk, start_hours, to_chunk
from biowavenet.recording.recording import MINUTES_PER_EPOCH
from biowavenet.shards.plan import Plan
from biowavenet.training.batches import Batches, split_validation, whole_channels
from biowavenet.training.config import FinetuneConfig

_GAP_EPOCHS = (2 * EPOCHS_PER_HOUR, 4 * EPOCHS_PER_DAY)


class PhaseBatch(NamedTuple):
    """B crops of T epochs."""

    chunk: Chunk
    start_hour: Tensor
    phase_rad: Tensor
    """[B, T] the reference at the end of each epoch, NaN where there is none."""
    teaches_interval: Tensor
    """[B] whether the error on this crop is the kind that an interval should cover."""


class PhaseBatches(Batches[PhaseBatch]):
    """Each crop holds a label, with as much history before it as the recording allows."""

    def __init__(self, people: Sequence[Labelled], channels: Sequence[str], config: FinetuneConfig) -> None:
        self.people = [person for person in people if np.isfinite(person.phase_rad).any()]
        require(self.people, "No training person has a phase label on a worn part of the recording.")
        self.channels, self.config = channels, config
        # Missing a pacemaker model says nothing of missing a person, so other labels set the width if they can.
        derived = np.array([person.reference == "model-derived" for person in self.people])
        self.teaches_interval = torch.from_numpy(~derived | derived.all())
        share = max(config.validation_share, config.calibration_share)
        trained, watched = split_validation((person.group for person in self.people), share)
        plan = Plan({"labelled": trained}, {"labelled": 1}, config.seed)
        super().__init__(config, plan, [len(person.recording) for person in self.people], watched)

    def crop_epochs(self, step: int, rows: Sequence[int]) -> int:
        window_min = self.config.window_min
        return super().crop_epochs(step, rows) if window_min is None else window_min // MINUTES_PER_EPOCH

    def collate(self, rows: Sequence[int], rngs: Sequence[np.random.Generator], epochs: int) -> PhaseBatch:
        minutes = epochs * MINUTES_PER_EPOCH
        crops, targets = [], np.full((len(rows), epochs), np.nan, np.float32)
        for row, rng, target in zip(rows, rngs, targets, strict=True):
            person = self.people[row]
            labelled = np.flatnonzero(np.isfinite(person.phase_rad))
            stop = min(rng.choice(labelled) + rng.integers(minutes // 4 + 1), labelled[-1]) + 1
            start = max(0, int(stop) - minutes)
            crops.append(person.recording.crop(start, start + minutes))
            at_ends = person.phase_rad[start : start + minutes][MINUTES_PER_EPOCH - 1 :: MINUTES_PER_EPOCH]
            # A clock-blind model is asked only at the end of its window, so the start is not worth fitting.
            first = 0 if self.config.window_min is None else len(at_ends) * 3 // 4
            target[first : len(at_ends)] = at_ends[first:]
        chunk, start_hour = to_chunk(crops, self.channels, epochs), start_hours(crops)
        for place, (crop, rng, observed) in enumerate(zip(crops, rngs, chunk.observed.numpy(), strict=True)):
            present = np.array([name in crop.channels for name in self.channels])
            observed[..., whole_channels(rng, present, self.config.channel_dropout)] = False
            if rng.random() < self.config.clock_dropout:
                start_hour[place] = rng.uniform(0, 24)
            if rng.random() < self.config.history_dropout:
                observed[rng.integers(epochs) :][: round(np.exp(rng.uniform(*np.log(_GAP_EPOCHS))))] = False
        return PhaseBatch(chunk, start_hour, torch.from_numpy(targets), self.teaches_interval[list(rows)])
