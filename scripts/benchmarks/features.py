"""The baselines' window statistics beside pandas' rolling windows, once shown to agree."""

from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from biowavenet.recording.recording import MINUTES_PER_DAY, MINUTES_PER_EPOCH
from biowavenet_baselines.windows import window_statistics

from .tables import Row, comparison
from .timing import Settings, median_seconds

SIGNALS = 4
WINDOW_MIN = 480
TOLERANCE = 1e-5  # pandas finds the slope from products of the row number, which round in long recordings


def pandas_statistics(
    signals: NDArray[np.float64], elapsed_min: NDArray[np.int64], window_min: int
) -> NDArray[np.float64]:
    """What `window_statistics` returns, from pandas' compiled rolling kernels."""
    values = pd.DataFrame(signals)
    minutes = pd.DataFrame(np.where(np.isnan(signals), np.nan, np.arange(len(signals))[:, None]))
    rolling, times = (frame.rolling(window_min, min_periods=1) for frame in (values, minutes))
    slope = rolling.cov(minutes) / times.var()
    frames = (rolling.mean(), rolling.std(), rolling.min(), rolling.max(), rolling.last(), slope)
    return np.stack([frame.to_numpy()[elapsed_min - 1] for frame in frames], axis=-1)


def run(settings: Settings) -> list[Row]:
    rng, rows = np.random.default_rng(0), []
    for days in (7, 112):
        signals = rng.normal(size=(days * MINUTES_PER_DAY, SIGNALS))
        signals[rng.random(signals.shape) < 0.05] = np.nan
        for stride_min in (MINUTES_PER_EPOCH, 30):
            asked = signals, np.arange(stride_min, len(signals) + 1, stride_min), WINDOW_MIN
            calls = [partial(function, *asked) for function in (window_statistics, pandas_statistics)]
            np.testing.assert_allclose(calls[0](), calls[1](), atol=TOLERANCE)
            ours_s, peer_s = median_seconds(calls, settings, 7)
            name = f"Window statistics, {days} days, every {stride_min} minutes"
            rows.append(comparison(name, ours_s, "pandas' rolling windows", peer_s))
    return rows
