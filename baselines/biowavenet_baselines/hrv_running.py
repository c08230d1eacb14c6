"""HRV forecasts that repeat the past: the last value, or an exponential mean."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from biowavenet.chronobiology.labelled import Member
from biowavenet.inference.hrv_days import Days, by_day, checkable_origins
from biowavenet.model.hrv_head import QUANTILES
from biowavenet.recording import Recording

Array = NDArray[np.float64]

PAST_DAYS = 112
PARTS = (slice(0, 24), slice(24, 25))
"""The hours and the night, among the 25 outcomes."""
_HALF_LIVES_DAYS = (1, 2, 3, 5, 8, 12, 20, 40, 100)


def pasts(days: Days, origins: NDArray[np.int64]) -> Array:
    """[origin, 25, day] each outcome's earlier values, the latest last: at that clock hour, or on whole nights."""
    found = []
    for origin in origins:
        past = days.before(origin, PAST_DAYS + 1)
        hours = days.outcomes(origin - 24 * np.arange(PAST_DAYS, 0, -1))[:, :24]
        found.append(np.vstack([hours.T, past.night_ms[:-1]]))
    return np.array(found)


def exponential_mean(past: Array, half_life_days: float) -> Array:
    """[origin, 25] from `pasts`. An hour that was never measured takes the night's mean."""
    weights = 0.5 ** (np.arange(PAST_DAYS)[::-1] / half_life_days)
    with np.errstate(invalid="ignore"):
        means = np.nan_to_num(past) @ weights / (np.isfinite(past) @ weights)
    return np.where(np.isnan(means), means[:, 24:], means)


class PointForecaster(ABC):
    """Adds quantiles to a point forecast, from the training people's ratios of outcome to forecast."""

    @abstractmethod
    def learn(self, cases: Sequence[tuple[Days, NDArray[np.int64]]], actual: Array) -> Array:
        """Fit to the outcomes at these origins, and return forecasts of them that are as good as unseen ones."""

    @abstractmethod
    def point(self, days: Days, origins: NDArray[np.int64]) -> Array:
        """[origin, 25] in ms."""

    def fit(self, people: Sequence[Member]) -> None:
        everyone = (by_day(person.recording) for person in people)
        cases = [(days, checkable_origins(days)) for days in everyone]
        actual = np.vstack([days.outcomes(origins) for days, origins in cases])
        ratios = actual / self.learn(cases, actual)
        self.factors = np.ones((25, 1 + len(QUANTILES)))
        for part in PARTS:
            self.factors[part, 1:] = np.nanquantile(ratios[:, part], QUANTILES)

    def predict(self, recording: Recording, origins: NDArray[np.int64]) -> Array:
        return self.point(by_day(recording), origins)[..., None] * self.factors


class Persistence(PointForecaster):
    """The last measured night, and for each hour the last value at that clock hour."""

    def learn(self, cases: Sequence[tuple[Days, NDArray[np.int64]]], actual: Array) -> Array:
        return np.vstack([self.point(*case) for case in cases])

    def point(self, days: Days, origins: NDArray[np.int64]) -> Array:
        latest_first = pasts(days, origins)[..., ::-1]
        last = np.take_along_axis(latest_first, np.isfinite(latest_first).argmax(-1)[..., None], -1)[..., 0]
        return np.where(np.isnan(last), last[:, 24:], last)


class ExponentialMean(PointForecaster):
    """With the half-lives, one for hours and one for nights, that give the training people the least error."""

    def learn(self, cases: Sequence[tuple[Days, NDArray[np.int64]]], actual: Array) -> Array:
        past = np.vstack([pasts(*case) for case in cases])
        squares = np.array([(exponential_mean(past, days) - actual) ** 2 for days in _HALF_LIVES_DAYS])
        self.chosen = [_HALF_LIVES_DAYS[np.nansum(squares[..., part], (1, 2)).argmin()] for part in PARTS]
        return self._means(past)

    def point(self, days: Days, origins: NDArray[np.int64]) -> Array:
        return self._means(pasts(days, origins))

    def _means(self, past: Array) -> Array:
        pairs = zip(self.chosen, PARTS, strict=True)
        return np.hstack([exponential_mean(past, days)[:, part] for days, part in pairs])
