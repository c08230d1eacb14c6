"""The phase head's own estimates at chosen minutes, as training and scoring need them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from biowavenet.errors import InputError
from biowavenet.inference.chunks import track
from biowavenet.model.files import Model
from biowavenet.model.heads import PhaseHead
from biowavenet.recording import Recording
from biowavenet.recording.recording import MINUTES_PER_EPOCH

_WINDOWS_AT_ONCE = 1024


class Phases(NamedTuple):
    """The von Mises estimate at each requested minute."""

    phase_rad: NDArray[np.float64]
    """From 0 to 2 pi."""
    concentration: NDArray[np.float64]


def estimate_phase(
    model: Model, recordings: Sequence[Recording], elapsed_min: Sequence[NDArray[np.int64]]
) -> list[Phases]:
    """Estimates at these minutes after each recording's start, which are positive multiples of 5."""
    for recording, minutes in zip(recordings, elapsed_min, strict=True):
        if np.any((minutes <= 0) | (minutes > len(recording)) | (minutes % MINUTES_PER_EPOCH != 0)):
            raise InputError(
                f"{recording.person}: ask for multiples of 5 from 5 to {len(recording)} minutes."
            )
    recordings = [recording.only(model.trained_channels) for recording in recordings]
    if model.window_min is None:
        found = [
            pairs[minutes // MINUTES_PER_EPOCH - 1]
            for pairs, minutes in zip(_track(model, recordings), elapsed_min, strict=True)
        ]
    else:
        found = [
            _window_ends(model, recording, minutes, model.window_min)
            for recording, minutes in zip(recordings, elapsed_min, strict=True)
        ]
    columns = (pairs.reshape(-1, 2).T.astype(np.float64) for pairs in found)
    return [Phases(phase_rad % (2 * np.pi), concentration) for phase_rad, concentration in columns]


def phase_head(model: Model) -> PhaseHead:
    """The model's phase head, if it has one."""
    if model.phase_head is None:
        raise InputError("This model has no phase head. Give it one with `biowavenet finetune`.")
    return model.phase_head


def _track(model: Model, recordings: Sequence[Recording]) -> list[NDArray[np.float32]]:
    head = phase_head(model)
    return track(model.encoder, recordings, lambda encoding: torch.stack(head(encoding), -1))


def _window_ends(
    model: Model, recording: Recording, stops_min: NDArray[np.int64], window_min: int
) -> NDArray[np.float32]:
    ends = np.empty((len(stops_min), 2), np.float32)
    for first in range(0, len(stops_min), _WINDOWS_AT_ONCE):
        rows = slice(first, first + _WINDOWS_AT_ONCE)
        windows = [recording.crop(max(0, stop - window_min), stop) for stop in stops_min[rows]]
        ends[rows] = [pairs[-1] for pairs in _track(model, windows)]
    return ends
