"""Uncertainty of a statistic over people, where the people of one group are not independent."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import stats

RESAMPLES = 4000
LEVEL = 0.95


class Interval(NamedTuple):
    """A mean, or another statistic, with its 95% interval, which is NaN for a single group."""

    mean: float
    low: float
    high: float


def bootstrap_mean(values: ArrayLike, groups: ArrayLike) -> Interval:
    """The mean of one value per person, with an interval from resampling whole groups."""
    codes, names = pd.factorize(np.asarray(groups), sort=True)
    totals, sizes = np.bincount(codes, np.asarray(values, np.float64)), np.bincount(codes)
    drawn = draw_groups(len(names))
    return interval(
        totals.sum() / sizes.sum(), totals[drawn].sum(axis=1) / sizes[drawn].sum(axis=1), len(names)
    )


def draw_groups(count: int) -> NDArray[np.int32]:
    """[resample, count] numbers of groups. They are the same in every call, so estimators can be paired."""
    return np.random.default_rng(0).integers(count, size=(RESAMPLES, count), dtype=np.int32)


def interval(value: float, resampled: NDArray[np.float64], groups: int) -> Interval:
    """A statistic with the interval that its resamples give; those that are NaN are passed over.

    Plain percentiles are too narrow for a cohort of a dozen or two. They are widened by the ratio of
    Student's t to the normal and of the unbiased variance to the bootstrap's (the expanded percentile).
    """
    if groups < 2:
        return Interval(float(value), math.nan, math.nan)
    tail = stats.norm.sf(math.sqrt(groups / (groups - 1)) * stats.t.isf((1 - LEVEL) / 2, groups - 1))
    low, high = np.nanquantile(resampled, [tail, 1 - tail])
    return Interval(float(value), float(low), float(high))
