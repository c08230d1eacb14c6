"""Each channel's level in each epoch, without the minutes in which the device may have been off."""

import math

import numpy as np
from numpy.typing import NDArray

from biowavenet.inference.embeddings import by_epoch
from biowavenet.model.batch import to_chunk
from biowavenet.model.scaling import PRIORS, RunningScaler
from biowavenet.recording import INPUT_CHANNELS, Recording
from biowavenet.recording.recording import MINUTES_PER_EPOCH
from biowavenet.recording.wear import COLD_C, run_so_far, still_and_cold

FROM_PULSE = np.isin(INPUT_CHANNELS, ["heart_rate_bpm", "rmssd_ms", "spo2_pct"])
"""The channels that only a body can give. The others go on measuring on a table."""

_SCALER = RunningScaler([PRIORS[name] for name in INPUT_CHANNELS], half_life_hours=math.inf)
_REWARMING_MIN = 30


def worn_levels(recording: Recording) -> NDArray[np.float64]:
    """[epoch, input channel] means on the population's scale; NaN where nothing can be trusted.

    Hindsight would show where non-wear began, but an alarm cannot wait for it. So an epoch that is still
    throughout and has no pulse is left out, although most such epochs are sleep.
    """
    chunk = to_chunk([recording], INPUT_CHANNELS, len(recording) // MINUTES_PER_EPOCH)
    still, cold = still_and_cold(recording.channels, len(recording))
    doubtful = by_epoch(still).min(1) | by_epoch(cold).max(1)
    trusted = chunk.observed[0].numpy() & (~doubtful[:, None, None] | FROM_PULSE)
    # A cold device with no pulse may be in a bag, and once put back on it takes a while to warm up.
    temp_c, pulse = recording.matrix(["skin_temp_c", "heart_rate_bpm"]).T
    away = ((temp_c < COLD_C) & np.isnan(pulse)) | (run_so_far(np.isnan(temp_c)) > _REWARMING_MIN)
    trusted[..., INPUT_CHANNELS.index("skin_temp_c")] &= by_epoch(run_so_far(~away) > _REWARMING_MIN)
    minutes = trusted.sum(1)
    return (_SCALER.absolute(chunk)[0].numpy() * trusted).sum(1) / np.where(minutes > 0, minutes, np.nan)
