"""A fine-tuned detector's scores, for each 5 minutes and for longer spans."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from biowavenet.chronobiology.annotated import measured_epochs
from biowavenet.errors import InputError
from biowavenet.inference.chunks import track
from biowavenet.model.files import Model
from biowavenet.model.label_head import LabelHead
from biowavenet.recording import Recording
from biowavenet.recording.recording import MINUTES_PER_EPOCH


def label_head(model: Model) -> LabelHead:
    """The model's head for yes-or-no labels, if it has one."""
    if not isinstance(model.task_head, LabelHead):
        raise InputError("This model detects no condition. Train one with `biowavenet finetune --task KIND`.")
    return model.task_head


def epoch_scores(model: Model, recordings: Sequence[Recording]) -> list[NDArray[np.float64]]:
    """From 0 to 1 for each whole epoch of each recording; NaN where nothing that the model knows was measured.

    Both sides weigh equally in training, so a score is no risk. Windows overlap by half and each starts afresh,
    as in training. After the first, only their second halves are used.
    """
    head, scores = label_head(model), []
    half_min = head.window_hours * 30
    for whole in recordings:
        known = {name: column for name, column in whole.channels.items() if name in model.trained_channels}
        epochs = len(whole) // MINUTES_PER_EPOCH
        recording = replace(whole, channels=known).crop(0, epochs * MINUTES_PER_EPOCH)
        starts_min = range(0, max(len(recording) - half_min, 1), half_min)
        windows = [recording.crop(start, start + 2 * half_min) for start in starts_min]
        first, *later = track(model.encoder, windows, lambda encoding: head(encoding).sigmoid()[..., None])
        score = np.concatenate(
            [first, *(each[half_min // MINUTES_PER_EPOCH :] for each in later)], dtype=float
        )
        scores.append(np.where(measured_epochs(recording, model.trained_channels), score[:, 0], np.nan))
    return scores
