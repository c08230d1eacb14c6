"""A random forest on the usual hand-crafted features of a forecast: lags, running means, steps and the calendar."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestRegressor

from biowavenet.inference.hrv_days import RECENT_DAYS, Days
from biowavenet_baselines.hrv_running import PARTS, Array, PointForecaster, exponential_mean, pasts

_LEAF_SHARES = (0.003, 0.01, 0.03)


class HrvForest(PointForecaster):
    """Predicts the ratio to an exponential mean, since trees cannot reach a level that they were not shown."""

    def __init__(self, *, trees: int = 200, seed: int = 0) -> None:
        """The size of the leaves is chosen by out-of-bag error.

        Args:
            trees: In each of two forests, for hours and for nights.
            seed: Seeds both.
        """
        self.trees, self.seed = trees, seed

    def learn(self, cases: Sequence[tuple[Days, NDArray[np.int64]]], actual: Array) -> Array:
        level, features = map(np.vstack, zip(*(_features(*case) for case in cases), strict=True))
        ratios, self.forests = actual / level, []
        for part in PARTS:
            known = np.isfinite(ratios[:, part])
            forests = [
                RandomForestRegressor(
                    self.trees,
                    min_samples_leaf=share,
                    max_features=1 / 3,
                    oob_score=True,
                    random_state=self.seed,
                ).fit(features[:, part][known], ratios[:, part][known])
                for share in _LEAF_SHARES
            ]
            self.forests.append(max(forests, key=lambda forest: forest.oob_score_))
            ratios[:, part][known] = self.forests[-1].oob_prediction_
        self.chosen = [forest.min_samples_leaf for forest in self.forests]
        return level * ratios

    def point(self, days: Days, origins: NDArray[np.int64]) -> Array:
        level, features = _features(days, origins)
        ratios = [
            forest.predict(np.vstack(features[:, part])).reshape(len(origins), -1)
            for forest, part in zip(self.forests, PARTS, strict=True)
        ]
        return level * np.hstack(ratios)


def _features(days: Days, origins: NDArray[np.int64]) -> tuple[Array, Array]:
    """[origin, 25] the level, and [origin, 25, feature] with 0 for what is unknown."""
    past = pasts(days, origins)
    level = exponential_mean(past, 10)
    ratios = past / level[..., None] - 1
    own = [
        *(ratios[..., -lag] for lag in (1, 2, 3, 7)),
        *(exponential_mean(past, half_life) / level - 1 for half_life in (2, 5, 50)),
        np.isfinite(past[..., -RECENT_DAYS:]).sum(-1),
    ]
    nights = pd.DataFrame(ratios[:, 24])
    shared = [
        *(feature[:, 24] for feature in own),
        *(nights.iloc[:, -count:].std(axis=1).to_numpy() for count in (7, RECENT_DAYS)),
        *np.transpose([_today(days.before(origin, RECENT_DAYS + 1)) for origin in origins]),
        level[:, 24],
    ]
    columns = [*own, level / level[:, 24:], np.arange(25), *(column[:, None] for column in shared)]
    return level, np.nan_to_num(np.stack(np.broadcast_arrays(*columns), -1))


def _today(past: Days) -> list[float]:
    effort = pd.DataFrame({"all": past.effort(), "busiest hour": np.log(500 + np.fmax.reduce(past.steps, 1))})
    daytime_ms = pd.Series(past.rmssd_ms[-1]).mean()
    return [
        *(effort - effort.mean()).to_numpy()[-2:].ravel(),
        daytime_ms / np.nanmean(past.night_ms) - 1,
        np.nansum(past.rmssd_minutes[-2]),
        past.weekday[-1],
    ]
