"""From scores to alarms, at a threshold that each person's own past sets for a rate of false alarms."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from biowavenet.inference.anomalies import ORDINARY
from biowavenet.inference.past import MEMORY_EPOCHS
from biowavenet.model.batch import EPOCHS_PER_HOUR

HOURS_PER_WEEK = 168
_QUIET_EPOCHS = EPOCHS_PER_HOUR
"""An event is over after this long without a high score."""
_SLACK = 1.0
"""Once an event has begun, a score this far below the threshold keeps it going."""
_TAIL_SHARE = 0.1
_HIGHEST_EXCESS = 3.0
# These stand for a person of whom nothing is known yet.
_PRIOR_PEAKS = tuple(np.linspace(-1, 2, 24))
_PRIOR_EXCESSES, _PRIOR_EXCESS = 8, 0.45


class Alarms(NamedTuple):
    """One row for each epoch, from scores up to its own."""

    threshold: NDArray[np.float64]
    event: NDArray[np.int64]
    """The number of the event under way, from 1; 0 outside events."""
    high: NDArray[np.bool_]
    """The score started or kept up an event. Its other rows wait to see whether it is over."""

    def onsets(self) -> NDArray[np.int64]:
        """The epoch in which each alarm was raised."""
        return np.flatnonzero((self.event > 0) & (np.diff(self.event, prepend=0) > 0))


def raise_alarms(score: NDArray[np.float64], false_alarms_per_week: float) -> Alarms:
    """Alarms for roughly standard normal scores [epoch], which are NaN where nothing was judged."""
    alarms = Alarms(np.empty(len(score)), np.zeros(len(score), np.int64), np.zeros(len(score), bool))
    peaks = deque(_PRIOR_PEAKS, maxlen=MEMORY_EPOCHS // EPOCHS_PER_HOUR)
    events, last_high = 0, -math.inf
    for start in range(0, len(score), EPOCHS_PER_HOUR):
        hour = score[start : start + EPOCHS_PER_HOUR]
        level = max(_threshold(np.array(peaks), false_alarms_per_week), ORDINARY)
        alarms.threshold[start : start + len(hour)] = level
        # The hours that an episode fills say nothing of false alarms, and the height of its first says little.
        if start - last_high > _QUIET_EPOCHS and not np.isnan(hour).all():
            peaks.append(min(np.nanmax(hour), level + _HIGHEST_EXCESS))
        for epoch, value in enumerate(hour.tolist(), start):
            under_way = epoch - last_high <= _QUIET_EPOCHS
            if value > max(level - _SLACK * under_way, ORDINARY):
                events, last_high, alarms.high[epoch] = events + (not under_way), epoch, True
            if epoch - last_high <= _QUIET_EPOCHS:
                alarms.event[epoch] = events
    return alarms


def _threshold(peaks: NDArray[np.float64], per_week: float) -> float:
    """The level that an hour's peak exceeds at this rate, if the highest peaks have an exponential tail.

    The tail's scale is uncertain, and averaging over that turns it into Lomax's distribution.
    """
    count = round(_TAIL_SHARE * len(peaks))
    highest = np.partition(peaks, -count - 1)[-count - 1 :]
    excess = (highest - highest[0]).sum() + _PRIOR_EXCESSES * _PRIOR_EXCESS
    rarer = _TAIL_SHARE * HOURS_PER_WEEK / per_week
    return float(highest[0] + excess * (rarer ** (1 / (count + _PRIOR_EXCESSES)) - 1))
