"""A fine-tuned detector's scores, for each 5 minutes and for longer spans."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice

import numpy as np
import torch
from numpy.typing import NDArray

from biowavenet.chronobiology.annotated import measured_epochs
from biowavenet.errors import InputError
from biowavenet.model.batch import EPOCHS_PER_DAY, EPOCHS_PER_HOUR, start_hours, to_chunk
from biowavenet.model.files import Model
from biowavenet.model.label_head import LabelHead
from biowavenet.recording import Recording
from biowavenet.recording.recording import MINUTES_PER_EPOCH

_EPOCHS_AT_ONCE = 32 * EPOCHS_PER_DAY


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
    half = label_head(model).window_hours * EPOCHS_PER_HOUR // 2
    half_min, windows = half * MINUTES_PER_EPOCH, []
    for whole in recordings:
        recording = whole.only(model.trained_channels).crop(0, len(whole) - len(whole) % MINUTES_PER_EPOCH)
        starts_min = range(0, max(len(recording) - half_min, min(len(recording), 1)), half_min)
        windows.append([recording.crop(start, start + 2 * half_min) for start in starts_min])
    rows, scores = _window_scores(model, chain.from_iterable(windows), 2 * half), []
    for recording, own in zip(recordings, windows, strict=True):
        pieces = [each[half if place else 0 :] for place, each in enumerate(islice(rows, len(own)))]
        measured = measured_epochs(recording, model.trained_channels)
        score = np.concatenate([np.empty(0), *pieces])[: len(measured)]
        scores.append(np.where(measured, score, np.nan))
    return scores


def _window_scores(model: Model, windows: Iterator[Recording], epochs: int) -> Iterator[NDArray[np.float32]]:
    """[epoch] for each window. Batches span recordings, since the encoder's cost per call is high."""
    head, encoder, device = label_head(model), model.encoder, next(model.parameters()).device
    while batch := list(islice(windows, max(_EPOCHS_AT_ONCE // epochs, 1))):
        chunk = to_chunk(batch, encoder.config.channels, epochs).to(device)
        with torch.inference_mode():
            scores = head(encoder, chunk, start_hours(batch).to(device)).sigmoid().mean(-1)
        yield from scores.cpu().numpy()
