"""A random forest on the usual hand-crafted features of a forecast: lags, running means, steps and the calendar."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import GroupKFold, cross_val_predict

from biowavenet.errors import require
from biowavenet.inference.hrv_days import RECENT_DAYS, Days
from biowavenet_baselines.hrv_running import PARTS, Array, PointForecaster, exponential_mean, pasts

_LEAF_SHARES = (0.004, 0.015, 0.05)


class HrvForest(PointForecaster):
    """Predicts the ratio to an exponential mean, since trees cannot reach a level that they were not shown."""

    def __init__(self, *, trees: int = 100, seed: int = 0) -> None:
        """The size of the leaves is chosen by cross-validation over the training people.

        Args:
            trees: In each of two forests, for hours and for nights.
            seed: Seeds both.
        """
        self.trees, self.seed = trees, seed

    def learn(self, cases: Sequence[tuple[Days, NDArray[np.int64]]], actual: Array) -> Array:
        require(len(cases) >= 2, "The forest needs 2 training people or more. Add people.")
        level, features = map(np.vstack, zip(*(_features(*case) for case in cases), strict=True))
        person = np.repeat(np.arange(len(cases)), [len(origins) for _, origins in cases])
        ratios, self.forests = actual / level, []
        for part in PARTS:
            known = np.isfinite(ratios[:, part])
            x, y, groups = features[:, part][known], ratios[:, part][known], person[known.nonzero()[0]]
            forests = [
                RandomForestRegressor(
                    self.trees, min_samples_leaf=share, max_features=1 / 3, random_state=self.seed
                )
                for share in _LEAF_SHARES
            ]
            folds = GroupKFold(min(3, len(cases)))
            unseen = np.array(
                [cross_val_predict(forest, x, y, groups=groups, cv=folds) for forest in forests]
            )
            best = np.square(unseen - y).sum(1).argmin()
            self.forests.append(forests[best].fit(x, y))
            ratios[:, part][known] = unseen[best]
        self.chosen = [forest.min_samples_leaf for forest in self.forests]
        return level * ratios

    def point(self, days: Days, origins: NDArray[np.int64]) -> Array:
        level, features = _features(days, origins)
        ratios = [
            forest.predict(np.concatenate(features[:, part])).reshape(len(origins), -1)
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
