"""Chronos-2, Amazon's general forecasting model, used as it is published."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from biowavenet.chronobiology.labelled import Member
from biowavenet.errors import InputError
from biowavenet.inference.hrv_days import Days, by_day
from biowavenet.model.hrv_head import QUANTILES
from biowavenet.recording import Recording
from biowavenet_baselines.hrv_running import PAST_DAYS, Array


class Chronos:
    """Reads nightly means with each day's steps for the night, and hourly means for the hours."""

    def __init__(self, *, weights: str = "amazon/chronos-2", hourly_days: int = 28) -> None:
        """Nothing is trained. The weights are downloaded on first use; no recording is sent.

        Args:
            weights: A name on the Hugging Face hub, or a folder.
            hourly_days: How many days of hourly means it reads.
        """
        try:
            import chronos  # noqa: F401
        except ImportError as error:
            raise InputError("Chronos-2 needs an extra: pip install 'biowavenet[chronos]'") from error
        self.weights, self.hourly_days = weights, hourly_days

    def fit(self, people: Sequence[Member]) -> None:
        self.pipeline = _pipeline(self.weights)

    def predict(self, recording: Recording, origins: NDArray[np.int64]) -> Array:
        days = by_day(recording)
        hours = [self._hourly(days, origin) for origin in origins]
        nights = [_nightly(days.before(origin, PAST_DAYS + 1)) for origin in origins]
        return np.hstack([self._forecast(hours, 24), self._forecast(nights, 1)])

    def _hourly(self, days: Days, origin: int) -> Array:
        series = days.rmssd_ms.ravel()[max(0, origin - 24 * self.hourly_days) : origin]
        return series[np.isfinite(series).argmax() :]

    def _forecast(self, inputs: Sequence[Any], length: int) -> Array:
        # The median is the library's point forecast. On ssaqs it also beats the mean of the quantiles.
        quantiles, _ = self.pipeline.predict_quantiles(inputs, length, [0.5, *QUANTILES], batch_size=32)
        return np.array([each[0].numpy() for each in quantiles], np.float64)


def _nightly(past: Days) -> dict[str, Any]:
    """The day's steps are known before its night begins, so they are a covariate with a known future."""
    first = np.isfinite(past.night_ms).argmax()
    effort = past.effort()[first:]
    return {
        "target": past.night_ms[first:-1],
        "past_covariates": {"steps": effort[:-1]},
        "future_covariates": {"steps": effort[-1:]},
    }


@cache
def _pipeline(weights: str) -> Any:
    from chronos import Chronos2Pipeline

    return Chronos2Pipeline.from_pretrained(weights)
