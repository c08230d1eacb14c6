"""Calibrating the phase model, and its scores on people whom no stage saw."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from biowavenet.chronobiology.labelled import Labelled
from biowavenet.chronobiology.phase import error_hours
from biowavenet.chronobiology.targets import attach_labels
from biowavenet.evaluation.inputs import restrict, without_hindsight
from biowavenet.evaluation.intervals import covering_scale, interval_score_hours, model_errors
from biowavenet.evaluation.scores import estimate, scored_rows
from biowavenet.evaluation.statistics import bootstrap_mean
from biowavenet.model.calibration import WHOLE_DAY_HOURS
from biowavenet.model.files import Model
from biowavenet.recording import INPUT_CHANNELS
from biowavenet.simulation.cohort import CohortConfig, ScheduleMix, simulate_cohort
from biowavenet_baselines.clock import Clock

from .mixture import COUNTS, DAYS, HEART, LIGHT, STEPS, moved

CHANNEL_SETS = {
    "light, counts": (LIGHT, COUNTS),
    "counts": (COUNTS,),
    "steps": (STEPS,),
    "heart rate": (HEART,),
    "every channel": INPUT_CHANNELS,
}


def balanced(people: int, seed: int) -> list[Labelled]:
    """A simulated cohort with as many people on each type of schedule."""
    mix = ScheduleMix(day=1, night=1, rotating=1, jet_lag=1)
    return attach_labels(*simulate_cohort(CohortConfig(people=people, days=DAYS, seed=seed, schedules=mix)))


def on_varied_channels(people: Sequence[Labelled]) -> list[Labelled]:
    """Each person with one of the channel sets, in turn."""
    sets = list(CHANNEL_SETS.values())
    return [each for at, names in enumerate(sets) for each in restrict(people[at :: len(sets)], names)]


class ClockRival:
    """`clock`, with the one half-width that covers 90% on the people whom it was fitted to."""

    def __init__(self, people: Sequence[Labelled]) -> None:
        self.clock = Clock()
        self.clock.fit(people)
        self.interval_hours = covering_scale(np.abs(self.errors_h(people)), scored_rows(people)["group"])

    def errors_h(self, people: Sequence[Labelled]) -> np.ndarray:
        return error_hours(estimate(self.clock, people), scored_rows(people)["reference_rad"].to_numpy())


def by_person(model: Model, rival: ClockRival, people: Sequence[Labelled]) -> pd.DataFrame:
    """Each person's means. `covered`, `half_width_h` and `interval_score_h` are those before the floor."""
    assert model.calibration is not None
    model.require_unseen(people)
    rows = model_errors(
        model, [replace(each, recording=without_hindsight(each.recording)) for each in people]
    )
    size_h, clock_h = rows["error_h"].abs(), np.abs(rival.errors_h(people))
    half_width_h = (rows["raw_interval_hours"] * model.calibration.scale).clip(upper=WHOLE_DAY_HOURS)
    shown_h = half_width_h.clip(lower=model.calibration.floor_hours)
    measures = pd.DataFrame(
        {
            "cmae_h": size_h,
            "clock_cmae_h": clock_h,
            "covered": size_h <= half_width_h,
            "half_width_h": half_width_h,
            "interval_score_h": interval_score_hours(size_h, half_width_h),
            "clock_interval_score_h": interval_score_hours(clock_h, rival.interval_hours),
            "shown_covered": size_h <= shown_h,
            "shown_half_width_h": shown_h,
        }
    )
    keys = [rows[name] for name in ("person", "group", "schedule")]
    return measures.groupby(keys, observed=True).mean().reset_index(["group", "schedule"])


def summary(errors: pd.DataFrame) -> dict[str, float]:
    """The means of `by_person`, with 95% intervals of the error and of its difference from the clock's."""
    own = bootstrap_mean(errors["cmae_h"], errors["group"])
    paired = bootstrap_mean(errors["cmae_h"] - errors["clock_cmae_h"], errors["group"])
    return {
        "people": len(errors),
        **errors.drop(columns=["group", "schedule"]).mean().to_dict(),
        "low_h": own.low,
        "high_h": own.high,
        "less_clock_low_h": paired.low,
        "less_clock_high_h": paired.high,
    }


def simulated_scores(model: Model, rival: ClockRival, people: Sequence[Labelled]) -> pd.DataFrame:
    """By channel set and schedule."""
    table: dict[tuple[str, str], dict[str, float]] = {}
    for name, channels in CHANNEL_SETS.items():
        errors = by_person(model, rival, restrict(people, channels))
        table |= {(name, kind): summary(part) for kind, part in errors.groupby("schedule", observed=True)}
        table[name, "all"] = summary(errors)
    return pd.DataFrame(table).T


def real_scores(model: Model, rival: ClockRival, people: Sequence[Labelled]) -> pd.DataFrame:
    """Real light and activity against the pacemaker, as recorded and moved round the clock."""
    cohorts = {
        "light, counts": restrict(people, [LIGHT, COUNTS]),
        "every channel": list(people),
        "light": restrict(people, [LIGHT]),
        "counts": restrict(people, [COUNTS]),
    }
    cohorts |= {f"moved {hours:+} h": moved(cohorts["light, counts"], hours) for hours in (-6, -3, 3, 6, 12)}
    return pd.DataFrame({name: summary(by_person(model, rival, each)) for name, each in cohorts.items()}).T


def measured_scores(model: Model, people: Sequence[Labelled]) -> pd.DataFrame:
    """One DLMO a person. The clock is here the mean of everyone else in the cohort."""
    errors = pd.concat(
        by_person(model, ClockRival([*people[:row], *people[row + 1 :]]), [person])
        for row, person in enumerate(people)
    )
    days = np.array([len(person.recording) / 1440 for person in people])
    return pd.DataFrame({"everyone": summary(errors), "4 days or more": summary(errors[days >= 4])}).T
