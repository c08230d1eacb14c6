"""Standard hand-crafted features of heart rhythm and actigraphy, from the minute table."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d

from biowavenet.recording import CHANNELS, Recording
from biowavenet.recording.recording import MINUTES_PER_DAY, MINUTES_PER_EPOCH

WINDOWS_MIN = (5, 15, 45, 135, 480)
_STEP_LAGS_MIN = (1, 2, 5)
_LEAST_STEP = 0.01
_PERCENTILES = (1, 5, 25, 50, 75, 95, 99)
_LAGS_MIN = (1, 2, 5, 30)
_PARTS_OF_DAY = 8


def signals(recording: Recording, channels: Sequence[str]) -> pd.DataFrame:
    """The channels, with RMSSD also as a share of the beat interval: the usual sign of fibrillation."""
    table = pd.DataFrame(recording.matrix(channels), columns=list(channels), dtype=float)
    if {"heart_rate_bpm", "rmssd_ms"} <= set(channels):
        table["relative_rmssd"] = table["rmssd_ms"] * table["heart_rate_bpm"] / 60_000
    return table


def epoch_features(recording: Recording, channels: Sequence[str]) -> NDArray[np.float32]:
    """[epoch, feature] from the minutes up to the end of each whole epoch.

    Levels differ more between people than between states, so many are set against the person's recent past.
    """
    table = np.log1p(signals(recording, channels))
    present = table.rolling(MINUTES_PER_EPOCH, min_periods=1).mean()
    baseline = table.rolling(WINDOWS_MIN[-1], min_periods=1).mean()
    steps = pd.concat([np.log(table.diff(lag).abs() + _LEAST_STEP) for lag in _STEP_LAGS_MIN], axis=1)
    features = [table.shift(lag) for lag in range(MINUTES_PER_EPOCH)]
    for window_min in WINDOWS_MIN:
        window, recent = (each.rolling(window_min, min_periods=1) for each in (table, present))
        mean = window.mean()
        features += [mean, window.std(), steps.rolling(window_min, min_periods=1).mean()]
        if window_min < WINDOWS_MIN[-1]:
            features += [level - baseline for level in (mean, window.min(), window.median(), window.max())]
        if window_min > MINUTES_PER_EPOCH:
            features += [present - level for level in (mean, recent.min(), recent.max())]
    return np.hstack(features, dtype=np.float32)[MINUTES_PER_EPOCH - 1 :: MINUTES_PER_EPOCH]


def span_features(recording: Recording, channels: Sequence[str]) -> NDArray[np.float32]:
    """[feature] of a whole night or recording. None of them counts its length."""
    minute_of_day = (
        np.rint(recording.local_hour(np.arange(len(recording))) * 60).astype(int) % MINUTES_PER_DAY
    )
    features = []
    with np.errstate(divide="ignore", invalid="ignore"):
        for name, column in signals(recording, channels).items():
            values = column.to_numpy()
            features += _distribution(values) + _daily_rhythm(values, minute_of_day)
            if name in CHANNELS and CHANNELS[name].additive:
                features += _bouts(values)
    return np.where(np.isfinite(features), features, np.nan).astype(np.float32)


def _mean(values: NDArray[np.generic]) -> float:
    known = np.isfinite(values)
    return values[known].sum() / known.sum()


def _distribution(values: NDArray[np.float64]) -> list[float]:
    mean, steps = _mean(values), np.diff(values)
    centred = values - mean
    squares = centred**2
    variance = _mean(squares)
    whole = values[: len(values) - len(values) % MINUTES_PER_EPOCH]
    five = pd.Series(np.median(whole.reshape(-1, MINUTES_PER_EPOCH), axis=1))
    return [
        *(mean, variance**0.5, variance**0.5 / mean, _mean(np.log1p(values))),
        *(_mean(squares * centred) / variance**1.5, _mean(squares**2) / variance**2),
        *pd.Series(values).quantile(np.divide(_PERCENTILES, 100)),
        *(five.min(), five.max(), _mean(np.abs(steps)), _mean(steps**2) ** 0.5 / mean),
        *(_mean(centred[lag:] * centred[:-lag]) / variance for lag in _LAGS_MIN),
    ]


def _daily_rhythm(values: NDArray[np.float64], minute_of_day: NDArray[np.int64]) -> list[float]:
    """Van Someren's non-parametric measures, the first two harmonics, and the mean and coverage by time of day."""
    known = np.isfinite(values)

    def means(bins: NDArray[np.int64], count: int = 0) -> NDArray[np.float64]:
        return np.bincount(bins[known], values[known], count) / np.bincount(bins[known], minlength=count)

    by_hour, hourly = means(minute_of_day // 60, 24), means(np.arange(len(values)) // 60)
    variance = _mean((hourly - _mean(hourly)) ** 2)
    stability = _mean((by_hour - _mean(hourly)) ** 2) / variance
    variability = _mean(np.diff(hourly) ** 2) / variance
    profile = np.where(np.isnan(by_hour), _mean(by_hour), by_hour)
    most, least = (uniform_filter1d(profile, hours, mode="wrap") for hours in (10, 5))
    m10, l5 = most.max(), least.min()
    harmonics = np.fft.rfft(profile)[1:3] / profile.sum()
    part = minute_of_day * _PARTS_OF_DAY // MINUTES_PER_DAY
    coverage = np.bincount(part, known, _PARTS_OF_DAY) / np.bincount(part, minlength=_PARTS_OF_DAY)
    return [
        *(
            stability,
            variability,
            m10,
            l5,
            (m10 - l5) / (m10 + l5),
            most.argmax(),
            (least.argmin() + 12) % 24,
        ),
        *(*np.abs(harmonics), *harmonics.real, *harmonics.imag, *means(part, _PARTS_OF_DAY), *coverage),
    ]


def _bouts(counts: NDArray[np.float64]) -> list[float]:
    """The share of minutes at rest and at three intensities, and the chances of passing between rest and activity."""
    counts = counts[np.isfinite(counts)]
    still = counts == 0
    return [
        *(_mean(counts > level) for level in (0, 100, 760, 2020)),
        *(_mean(~still[1:][still[:-1]]), _mean(still[1:][~still[:-1]]), _mean(counts[~still])),
    ]
