"""Calibrating phase intervals on unseen people, and scoring them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike, NDArray
from scipy import stats

from biowavenet.chronobiology.labelled import Labelled
from biowavenet.chronobiology.phase import RAD_PER_HOUR, error_hours
from biowavenet.evaluation.scores import scored_rows
from biowavenet.inference.phase import estimate_phase
from biowavenet.model.calibration import COVERAGE, Calibration, half_width_rad
from biowavenet.model.files import Model

PUBLISHED_FLOOR_HOURS = 2.0
"""Published errors against measured DLMO average about 1 h on day schedules. 90% of such errors lie within this."""


def calibrate(model: Model, people: Sequence[Labelled]) -> Calibration:
    """The scale at which the head's intervals cover 90% on these people, none of whom it was trained on."""
    rows = model_errors(model, people)
    scale = covering_scale(rows["error_h"].abs() / rows["raw_interval_hours"], rows["group"])
    # Agreement with a simulation, a pacemaker model or a proxy is no evidence of doing better than the literature.
    measured = all(person.reference == "measured" for person in people)
    return Calibration(
        scale=scale, groups=rows["group"].nunique(), floor_hours=0.0 if measured else PUBLISHED_FLOOR_HOURS
    )


def model_errors(model: Model, people: Sequence[Labelled]) -> pd.DataFrame:
    """`scored_rows` with the signed `error_h` and the head's uncalibrated `raw_interval_hours`."""
    rows = scored_rows(people)
    found = estimate_phase(model, [each.recording for each in people], [each.scored_min for each in people])
    phase_rad, concentration = map(np.concatenate, zip(*found, strict=True))
    return rows.assign(
        error_h=error_hours(phase_rad, rows["reference_rad"]),
        raw_interval_hours=half_width_rad(torch.from_numpy(concentration)).numpy() / RAD_PER_HOUR,
    )


def covering_scale(sizes: ArrayLike, groups: ArrayLike) -> float:
    """The value that 90% of a new group's sizes will stay under. Groups weigh equally.

    This is split conformal prediction with the group as its unit. Under 9 groups that bound is infinite, and
    Student's prediction interval, which assumes normal errors, takes its place.
    """
    codes, names = pd.factorize(np.asarray(groups))
    sizes, weights, count = np.asarray(sizes, float), 1 / np.bincount(codes)[codes], len(names)
    level = COVERAGE * (count + 1) / count
    if level > 1:
        return float(np.sqrt(np.average(sizes**2, weights=weights)) * stats.t.ppf((1 + COVERAGE) / 2, count))
    return float(np.quantile(sizes, level, weights=weights, method="inverted_cdf"))


def interval_score_hours(error_h: ArrayLike, interval_hours: ArrayLike) -> NDArray[np.float64]:
    """Gneiting and Raftery's score: the full width, plus 20 times any miss. Lower is better."""
    half_width = np.asarray(interval_hours, np.float64)
    return 2 * half_width + 2 / (1 - COVERAGE) * np.maximum(np.abs(error_h) - half_width, 0)
