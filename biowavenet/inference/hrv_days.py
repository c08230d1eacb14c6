"""A recording by day and clock hour: what HRV forecasts read, and what they are scored against.

A day runs from 10:00 to 10:00, and its second half is the night. Hours are numbered from the start of the
first day. A forecast made at hour `origin` reads only the hours before it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from biowavenet.errors import require
from biowavenet.recording import Recording
from biowavenet.recording.recording import MINUTES_PER_EPOCH

Hours = TypeVar("Hours", int, NDArray[np.int64])

DAY_START_HOUR = 10
NIGHT = slice(12, 24)
"""The columns from 22:00 to 10:00."""
FORECAST_HOUR = 20
"""The clock time at which scored forecasts are made."""
MIN_NIGHTS = 3
RECENT_DAYS = 28
"""A forecast needs HRV on `MIN_NIGHTS` nights of this many days."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Days:
    """Arrays are [day, 24], and NaN where nothing was measured."""

    first_date: np.datetime64
    """The local date on which the first day begins."""
    rmssd_ms: NDArray[np.float64]
    """The hour's mean."""
    rmssd_minutes: NDArray[np.float64]
    """How many minutes that mean covers."""
    steps: NDArray[np.float64]
    """The hour's total."""

    @property
    def night_ms(self) -> NDArray[np.float64]:
        """[day] mean RMSSD over the measured minutes of each night."""
        minutes = self.rmssd_minutes[:, NIGHT]
        count = np.nansum(minutes, 1)
        return np.nansum(self.rmssd_ms[:, NIGHT] * minutes, 1) / np.where(count > 0, count, np.nan)

    @property
    def weekday(self) -> NDArray[np.int64]:
        """[day] 0 for a day that begins on a Monday."""
        return (self.first_date.astype(np.int64) + 3 + np.arange(len(self.steps))) % 7

    def effort(self, hours: int = FORECAST_HOUR - DAY_START_HOUR) -> NDArray[np.float64]:
        """[day] the log of the steps in each day's first hours, softened so that a day in bed is no outlier."""
        walked = self.steps[:, :hours]
        return np.where(np.isfinite(walked).any(1), np.log(500 + np.nansum(walked, 1)), np.nan)

    def before(self, origin: int, days: int) -> Self:
        """What is known at `origin`, over this many days. The last is that of the next night to begin."""
        first = next_night(origin) + 1 - days
        hours = np.arange(24 * first, 24 * (first + days))
        known = {
            name: _at(getattr(self, name), np.where(hours < origin, hours, -1)).reshape(days, 24)
            for name in ("rmssd_ms", "rmssd_minutes", "steps")
        }
        return replace(self, first_date=self.first_date + first, **known)

    def recent_nights(self, origin: int) -> int:
        """How many of the last `RECENT_DAYS` nights have HRV."""
        return int(np.isfinite(self.before(origin, RECENT_DAYS + 1).night_ms).sum())

    def days_measured(self, origin: int) -> NDArray[np.int64]:
        """[25] on how many of the last `RECENT_DAYS` days each of the `outcomes` was measured."""
        hours = self.outcomes(origin - 24 * np.arange(1, RECENT_DAYS + 1))[:, :24]
        return np.append(np.isfinite(hours).sum(0), self.recent_nights(origin))

    def outcomes(self, origins: NDArray[np.int64]) -> NDArray[np.float64]:
        """[origin, 25] what is forecast: the means of the next 24 hours, then that of the next night."""
        column = origins[:, None]
        return np.hstack([_at(self.rmssd_ms, column + np.arange(24)), _at(self.night_ms, next_night(column))])


def next_night(origin: Hours) -> Hours:
    """The day whose night is the first to begin at or after `origin`."""
    return (origin + 23 - NIGHT.start) // 24


def clock_hours(recording: Recording) -> tuple[np.datetime64, NDArray[np.int64]]:
    """The date of the first day, and the number of the hour that each row lies in."""
    # Where the clock is set back, the hour waits for it, so that no later row joins an earlier hour.
    hours = np.maximum.accumulate(recording.local_time().astype(np.int64) // 60) - DAY_START_HOUR
    first_day = int(hours[0] // 24)
    return np.datetime64(first_day, "D"), hours - 24 * first_day


def epochs_before(recording: Recording, origins: NDArray[np.int64]) -> NDArray[np.int64]:
    """How many of the recording's epochs have ended at each origin."""
    return np.searchsorted(clock_hours(recording)[1], origins) // MINUTES_PER_EPOCH


def by_day(recording: Recording) -> Days:
    """The recording's RMSSD and steps."""
    require(
        "rmssd_ms" in recording.channels,
        f"{recording.person} has no HRV to forecast. Give RMSSD or beat intervals; name the column with "
        "--columns.rmssd_ms NAME, and keep rmssd_ms in any modality.",
    )
    first_date, hours = clock_hours(recording)
    size = 24 * (hours[-1] // 24 + 1)

    def sums(name: str) -> NDArray[np.float64]:
        values = recording.matrix([name])[:, 0]
        # An RMSSD of zero is how some devices write that they have none.
        measured = values > 0 if name == "rmssd_ms" else values >= 0
        count, total = (np.bincount(hours[measured], weights, size) for weights in (None, values[measured]))
        return np.where(count > 0, [total, count], np.nan).reshape(2, -1, 24)

    total_ms, minutes = sums("rmssd_ms")
    return Days(
        first_date=first_date, rmssd_ms=total_ms / minutes, rmssd_minutes=minutes, steps=sums("steps")[0]
    )


def checkable_origins(days: Days, times: Sequence[int] = (FORECAST_HOUR,)) -> NDArray[np.int64]:
    """The origins at these clock times that have enough history behind them and a measured night ahead."""
    origins = np.flatnonzero(np.isin((np.arange(days.steps.size) + DAY_START_HOUR) % 24, times))
    origins = origins[np.isfinite(_at(days.night_ms, next_night(origins)))]
    return np.array([each for each in origins.tolist() if days.recent_nights(each) >= MIN_NIGHTS], np.int64)


def _at(values: NDArray[np.float64], places: NDArray[np.int64]) -> NDArray[np.float64]:
    return np.where((places >= 0) & (places < values.size), values.take(places, mode="clip"), np.nan)
