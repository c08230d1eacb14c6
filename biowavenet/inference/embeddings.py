"""The encoder's tokens for whole recordings, and their means over stretches of time."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from biowavenet.chronobiology.annotated import measured_epochs
from biowavenet.inference.chunks import track
from biowavenet.model.encoder import Encoding
from biowavenet.model.files import Model
from biowavenet.recording import Recording
from biowavenet.recording.recording import MINUTES_PER_EPOCH

_PEOPLE_AT_ONCE = 28


class Embedded(NamedTuple):
    """One row for each whole epoch of a recording."""

    z: NDArray[np.floating]
    """[epoch, width]"""
    phase_rad: NDArray[np.floating]
    """The phase of the encoder's oscillator."""
    measured: NDArray[np.bool_]
    """The epoch holds a value that the encoder reads. Elsewhere `z` describes only what came before."""

    def where(self, rows: NDArray[np.bool_]) -> "Embedded":
        """The same, with only these epochs counted as measured."""
        return self._replace(measured=self.measured & rows)

    def means(self, start_min: NDArray[np.int64], stop_min: NDArray[np.int64]) -> NDArray[np.float64]:
        """[span, width] the mean of `z` over the measured epochs of each span; NaN if it has none."""
        first, last = np.array([start_min, stop_min]) // MINUTES_PER_EPOCH
        totals = np.zeros((len(self.z) + 1, self.z.shape[1]))
        np.cumsum(self.z * self.measured[:, None], 0, np.float64, totals[1:])
        counts = np.append(0, np.cumsum(self.measured))
        count = counts[last] - counts[first]
        return (totals[last] - totals[first]) / np.where(count > 0, count, np.nan)[:, None]


def embed_recordings(model: Model, recordings: Sequence[Recording]) -> list[Embedded]:
    """With a causal encoder, each row uses only data up to the end of its epoch."""

    def read(encoding: Encoding) -> torch.Tensor:
        return torch.cat([encoding.tokens, encoding.rhythm.phase_rad[..., None]], -1)

    encoder, embedded = model.encoder, []
    known = [with_channels(recording, model.trained_channels) for recording in recordings]
    for recording, rows in zip(recordings, track(encoder, known, read), strict=True):
        rows = rows.reshape(len(rows), encoder.config.width + 1)
        embedded.append(
            Embedded(rows[:, :-1], rows[:, -1], measured_epochs(recording, model.trained_channels))
        )
    return embedded


def embed_each(model: Model, recordings: Sequence[Recording]) -> Iterator[Embedded]:
    """`embed_recordings` for a cohort whose embeddings would not fit in memory together."""
    for first in range(0, len(recordings), _PEOPLE_AT_ONCE):
        yield from embed_recordings(model, recordings[first : first + _PEOPLE_AT_ONCE])


def with_channels(recording: Recording, names: Collection[str]) -> Recording:
    """The recording with those of these channels that hold any value."""
    kept = {name: x for name, x in recording.channels.items() if name in names and np.isfinite(x).any()}
    return replace(recording, channels=kept)


def worn_epochs(recording: Recording) -> NDArray[np.bool_]:
    """The epochs that hindsight shows to be worn throughout."""
    return by_epoch(recording.worn).min(1)


def by_epoch(minutes: NDArray) -> NDArray:
    """[epoch, 5, ...] from [minute, ...], without the last epoch if it is not whole."""
    epochs = len(minutes) // MINUTES_PER_EPOCH
    return minutes[: epochs * MINUTES_PER_EPOCH].reshape(epochs, MINUTES_PER_EPOCH, *minutes.shape[1:])
