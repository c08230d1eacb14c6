"""The forest of `compare`, given the beats as well as the minute table: what summarising by the minute costs.

Use it as `estimator: scripts/beat_forest.py:BeatForest` on the `apnea` study, unpacked in data/.
"""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.typing import DataFrameGroupBy
from scipy.ndimage import median_filter
from scipy.signal import periodogram
from scipy.stats import entropy

from biowavenet.recording import Recording
from biowavenet_baselines.feature_forest import FeatureForest

EPOCH_S = 300
BANDS_HZ = (0.003, 0.01, 0.02, 0.04, 0.08, 0.15, 0.4)
"""Apnea makes the heart rate cycle at 0.01 to 0.04 Hz. The last two bands hold the usual LF and HF."""


class BeatForest(FeatureForest):
    """Adds the time-domain, spectral and irregularity measures of each 5 minutes, and their recent means."""

    def epoch_rows(self, recording: Recording) -> NDArray[np.float32]:
        minutes = super().epoch_rows(recording)
        beats = beat_features(recording.person).reindex(range(len(minutes)))
        return np.hstack([minutes, beats, beats.rolling(3, min_periods=1).mean()], dtype=np.float32)


@cache
def apnea_beats() -> DataFrameGroupBy:
    return pd.read_csv("data/apnea/beats.csv").groupby("record")


@cache
def beat_features(person: str) -> pd.DataFrame:
    beats = apnea_beats().get_group(person.removeprefix("apnea-"))
    time_s, interval_s = beats["beat_s"].to_numpy(), beats["rr_s"].to_numpy()
    possible = (interval_s > 0.24) & (interval_s < 3)
    # Epochs count from the minute of the first beat, as the recording does.
    time_s, interval_s = time_s[possible] - time_s[0] // 60 * 60, interval_s[possible]
    epochs = pd.Series(time_s).groupby((time_s // EPOCH_S).astype(int)).indices
    rows = {epoch: measures(time_s[at], interval_s[at]) for epoch, at in epochs.items() if len(at) > 60}
    return pd.DataFrame.from_dict(rows, orient="index").replace([np.inf, -np.inf], np.nan)


def measures(time_s: NDArray[np.float64], interval_s: NDArray[np.float64]) -> list[Any]:
    steps_s, smooth_s = np.diff(interval_s), median_filter(interval_s, 5)
    clean_s = np.where(np.abs(interval_s - smooth_s) > 0.2 * smooth_s, smooth_s, interval_s)
    frequency_hz, power = periodogram(
        np.interp(np.arange(time_s[0], time_s[-1], 0.5), time_s, clean_s), 2, "hann"
    )
    bands = np.histogram(frequency_hz, BANDS_HZ, weights=power)[0] + 1e-12
    shares = np.unique(np.rint(steps_s / interval_s.mean() * 20), return_counts=True)[1] / len(steps_s)
    centred_s = clean_s - clean_s.mean()
    return [
        *(interval_s.std(), clean_s.std(), np.diff(clean_s).std(), np.mean(clean_s != interval_s)),
        *np.quantile(np.abs(steps_s) / interval_s.mean(), [0.25, 0.5, 0.75]),
        *(np.mean(np.abs(steps_s) > 0.05), np.mean(steps_s[1:] * steps_s[:-1] < 0), entropy(shares)),
        *(
            centred_s[lag:] @ centred_s[:-lag] / (centred_s @ centred_s + 1e-12)
            for lag in (1, 2, 3, 5, 10, 20)
        ),
        *(*np.log(bands), *bands / bands.sum(), bands[1:3].sum() / bands[-1]),
    ]
