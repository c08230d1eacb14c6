"""A person's usual HRV and recent departures from it, over a longer past than the encoder remembers."""

from collections.abc import Iterable

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from biowavenet.inference.hrv_days import DAY_START_HOUR, NIGHT, Days, next_night
from biowavenet.model.hrv_head import History

Array = NDArray[np.float64]

_DAYS = 84
_AGE_DAYS = np.arange(_DAYS)[::-1]
_USUAL = 0.5 ** (_AGE_DAYS / 21)
_LATELY = 0.5 ** (_AGE_DAYS / 3)
# Typical distances of log RMSSD from its usual value, which count for as much as this many days of one's own.
_PRIOR_NIGHT_SPREAD, _PRIOR_HOUR_SPREAD, _PRIOR_DAYS = 0.14, 0.22, 4.0
_LIMIT_SPREADS = 3.0
_AROUND = np.eye(24) + 0.25 * (np.roll(np.eye(24), 1, 0) + np.roll(np.eye(24), -1, 0))


def histories(days: Days, origins: Iterable[int]) -> History:
    """The history at each origin, which must have a measured night behind it."""
    parts = zip(*(_at(days, origin) for origin in origins), strict=True)
    return History(*(torch.from_numpy(np.array(part, np.float32)) for part in parts))


def _at(days: Days, origin: int) -> tuple[Array, Array, Array, Array]:
    past = days.before(origin, _DAYS)
    now = origin - 24 * (next_night(origin) + 1 - _DAYS)
    ahead = now + np.arange(24)

    nights = np.log(past.night_ms)
    median = np.nanmedian(nights)
    night_spread = _shrunk(np.abs(nights - median), _USUAL, _PRIOR_DAYS, _PRIOR_NIGHT_SPREAD)
    # One night of fever or of a loose strap must not move the level for weeks.
    limit = _LIMIT_SPREADS * night_spread
    level = _shrunk(nights.clip(median - limit, median + limit), _USUAL, 0)
    night_scores = _scores(nights - level, night_spread)
    last_night = np.nan_to_num(night_scores[-2])
    # Some people's nights follow the one before, and others' rebound from it.
    pairs = night_scores[1:] * night_scores[:-1]
    carry_over = _shrunk(pairs, np.ones(_DAYS - 1), 20) / _shrunk(night_scores**2, np.ones(_DAYS), 4, 1.5)

    hours = np.log(past.rmssd_ms) - level
    weight = _USUAL @ np.isfinite(hours)
    profile = (_USUAL @ np.nan_to_num(hours) @ _AROUND) / (weight @ _AROUND + 1)
    hours -= profile
    hour_spread = _shrunk(np.abs(hours).ravel(), _USUAL.repeat(24), 8 * _PRIOR_DAYS, _PRIOR_HOUR_SPREAD)
    hour_scores = _scores(hours, hour_spread).ravel()
    just_now = _shrunk(hour_scores[:now], 0.5 ** (np.arange(now)[::-1] / 2), 1)

    hours_walked = np.clip(now - 24 * (_DAYS - 1), 0, NIGHT.start)
    effort = past.effort(hours_walked)
    effort_today = effort[-1] - _shrunk(effort, _USUAL, 0) if np.isfinite(effort[-1]) else 0.0

    def by_hour(values: Array) -> Array:
        return np.append(values, 0)

    that_day = np.append(ahead >= 24 * (_DAYS - 1), True)
    unfamiliar = 1 / (1 + weight[ahead % 24])
    angle = 2 * np.pi * (ahead + DAY_START_HOUR) / 24
    departures: list[ArrayLike] = [
        last_night,
        last_night * carry_over,
        np.nan_to_num(night_scores[-3]),
        _shrunk(night_scores, _LATELY, 1),
        _shrunk(night_scores[-8::-7], _USUAL[-8::-7], 3) * that_day,
        by_hour(just_now * 0.5 ** (np.arange(24) / 6)),
        just_now * that_day * hours_walked / NIGHT.start,
        2 * np.clip(effort_today, -2, 2) * that_day,
        *((past.weekday[-1] == weekday) * that_day for weekday in (4, 5, 6)),
        by_hour(profile[ahead % 24] / hour_spread).clip(-1, 1),
        by_hour(np.cos(angle) * np.sqrt(unfamiliar)),
        by_hour(np.sin(angle) * np.sqrt(unfamiliar)),
        by_hour(np.ones(24)),
        1.0,
    ]
    doubts: list[ArrayLike] = [
        np.append(
            np.full(24, np.log(hour_spread / _PRIOR_HOUR_SPREAD)), np.log(night_spread / _PRIOR_NIGHT_SPREAD)
        ),
        _shrunk(np.abs(night_scores) - 1, _LATELY, 1),
        3 / (1 + _USUAL @ np.isfinite(nights)),
        np.isnan(nights[-2]),
        by_hour(np.sqrt(unfamiliar)),
    ]
    return (
        level + by_hour(profile[ahead % 24]),
        np.append(np.full(24, hour_spread), night_spread),
        np.stack(np.broadcast_arrays(*departures), -1),
        np.stack(np.broadcast_arrays(*doubts), -1),
    )


def _shrunk(values: Array, weights: Array, prior_weight: float, prior: float = 0.0) -> float:
    """The weighted mean of the values that are not NaN, together with a prior value."""
    known = np.isfinite(values)
    return (weights[known] @ values[known] + prior_weight * prior) / (weights[known].sum() + prior_weight)


def _scores(deviations: Array, spread: float) -> Array:
    return (deviations / spread).clip(-_LIMIT_SPREADS, _LIMIT_SPREADS)
