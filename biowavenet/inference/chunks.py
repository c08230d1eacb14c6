"""Running a stateful network over whole recordings, in bounded memory."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from biowavenet.model.batch import EPOCHS_PER_DAY, start_hours, to_chunk
from biowavenet.model.config import ModelConfig
from biowavenet.recording import Recording
from biowavenet.recording.recording import MINUTES_PER_EPOCH

_DAYS_PER_CHUNK = 28
"""Summed over the recordings in a batch."""


@torch.inference_mode()
def track(
    network: Any, recordings: Sequence[Recording], read: Callable[[Any], Tensor]
) -> list[NDArray[np.float32]]:
    """[epoch, F] over the whole epochs of each recording. One without any gives an empty [0, 1].

    Args:
        network: An encoder, or a module like it: `config`, `initial_state`, and `(chunk, state)` as input.
        recordings: They may differ in length.
        read: What to keep of the network's output for a chunk, as [B, T, F].
    """
    config: ModelConfig = network.config
    device = next(network.parameters()).device
    lengths = [len(recording) // MINUTES_PER_EPOCH for recording in recordings]
    tracks = [np.empty((0, 1), np.float32)] * len(recordings)
    for rows in _batches(lengths, config.causal):
        members, longest = [recordings[row] for row in rows], lengths[rows[0]]
        state = network.initial_state(start_hours(members))
        step = max(1, _DAYS_PER_CHUNK // len(rows)) * EPOCHS_PER_DAY if config.causal else longest
        for start in range(0, longest, step):
            stop = min(start + step, longest)
            crops = [member.crop(start * MINUTES_PER_EPOCH, stop * MINUTES_PER_EPOCH) for member in members]
            output, state = network(to_chunk(crops, config.channels, stop - start).to(device), state)
            for row, piece in zip(rows, read(output).cpu().numpy(), strict=True):
                if start == 0:
                    tracks[row] = np.empty((lengths[row], piece.shape[1]), np.float32)
                tracks[row][start:stop] = piece[: max(0, lengths[row] - start)]
    return tracks


def _batches(lengths: Sequence[int], causal: bool) -> Iterator[list[int]]:
    """Rows in batches, longest first."""
    batch: list[int] = []
    for row in sorted(np.flatnonzero(lengths).tolist(), key=lambda row: -lengths[row]):
        if batch and not _joins(lengths[row], lengths[batch[0]], len(batch) + 1, causal):
            yield batch
            batch = []
        batch.append(row)
    if batch:
        yield batch


def _joins(length: int, longest: int, size: int, causal: bool) -> bool:
    fits = size * longest <= _DAYS_PER_CHUNK * EPOCHS_PER_DAY
    if not causal:
        return fits and length == longest  # It would read padding, and cannot take a recording in pieces.
    # The population's hourly loop costs no more for many people than for one.
    return fits or (size <= _DAYS_PER_CHUNK and length >= 0.9 * longest)
