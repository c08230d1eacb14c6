"""From the interval, night and person labels of a label file to spans of the recordings."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from biowavenet.chronobiology.annotated import Annotated, Spans
from biowavenet.chronobiology.evidence import label_minutes, refuse
from biowavenet.chronobiology.label_table import abridged
from biowavenet.chronobiology.targets import stated, usable_rows
from biowavenet.errors import require
from biowavenet.recording import Recording
from biowavenet.recording.recording import MINUTES_PER_EPOCH

logger = logging.getLogger(__name__)

_ENOUGH_MIN = 240
"""A span counts if half of it, or this much, is worn and measured."""


@dataclass(frozen=True, kw_only=True)
class SpanConfig:
    """How yes-or-no labels become the stretches that are trained on and scored."""

    whole_intervals: bool = False
    """Score each interval once. By default each 5 minutes is scored, since a length can give a label away."""
    unlabelled_is_zero: bool = False
    """Take the time outside a person's intervals as free of the condition, for files that list only episodes."""
    night_hours: tuple[float, float] = (22.0, 8.0)
    """The clock times that start and end a night."""
    first_hours: float | None = None
    """Read only this much of each recording, so that the label cannot show in its length."""
    train_on: str | None = None
    """A finer kind of label to learn from, such as apnea by the minute where the task is apnea by the night."""
    covariates: tuple[str, ...] = ()
    """Kinds of label, such as age, that hold for a person and that the `covariates` baseline reads."""

    def __post_init__(self) -> None:
        require(
            all(0 <= hour < 24 for hour in self.night_hours) and len(set(self.night_hours)) == 2,
            "spans.night_hours must be two different clock times from 0 to 24, such as [22,8].",
        )
        require(self.first_hours is None or self.first_hours > 0, "spans.first_hours must be above 0.")
        require(
            not (self.whole_intervals and self.unlabelled_is_zero),
            "spans.unlabelled_is_zero labels each 5 minutes, so it cannot go with spans.whole_intervals.",
        )


def attach_spans(
    recordings: Sequence[Recording], labels: pd.DataFrame, task: str, config: SpanConfig
) -> list[Annotated]:
    """Pair recordings with their labels of one kind. People without any that can be used are left out.

    Args:
        recordings: One for each person.
        labels: What `read_labels` returns.
        task: The kind of label that is scored.
        config: How labels become spans.
    """
    task, taught = task.lower(), (config.train_on or task).lower()
    covariates = [name.lower() for name in config.covariates]
    require(
        not {task, taught} & set(covariates), "The labels to be predicted cannot be among spans.covariates."
    )
    kinds = sorted(set(labels["kind"]))
    for kind in (task, taught, *covariates):
        require(
            kind in kinds,
            f"No label of these people has the kind {kind!r}; found {abridged(kinds) or 'no rows'}. Check "
            "--task, and that the labels are this cohort's.",
        )
    names = [recording.person for recording in recordings]
    rows = labels[labels["kind"].isin([task, taught])]
    _check(rows, names)
    facts, groups = _facts(labels, covariates), _groups(labels)
    by_person = rows.groupby(["person", "kind"]).indices

    people = []
    for whole in recordings:
        recording = whole.crop(0, round(config.first_hours * 60)) if config.first_hours else whole
        spans = {
            kind: _spans(
                whole, len(recording), rows.iloc[by_person[whole.person, kind]], config, kind == task
            )
            if (whole.person, kind) in by_person
            else Spans(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))
            for kind in {task, taught}
        }
        if any(len(own.value) for own in spans.values()):
            people.append(
                Annotated(
                    recording=recording,
                    group=groups.get(whole.person, whole.group),
                    targets=spans[taught],
                    scored=spans[task],
                    covariates={name: facts.get((whole.person, name), np.nan) for name in covariates},
                )
            )
    if left_out := len(recordings) - len(people):
        logger.info(
            f"Left out {left_out} of {len(recordings)} recordings without a {task} label on worn time."
        )
    require_both([person.scored for person in people], f"The {task} labels on worn, measured time")
    return people


def require_both(spans: Sequence[Spans], what: str) -> None:
    """Refuse labels from which nothing can be learned or scored."""
    require(
        {value for own in spans for value in np.unique(own.value)} == {0, 1},
        f"{what} need both values, 0 and 1. Add people or labels; if the file lists only the episodes, pass "
        "--spans.unlabelled_is_zero true.",
    )


def _check(rows: pd.DataFrame, names: list[str]) -> None:
    refuse(
        rows,
        ~rows["person"].isin(names),
        f"no recording has this person. Use their names ({abridged(names)}), or drop the rows.",
    )
    refuse(rows, ~rows["value"].isin([0, 1]), "`value` must be 1 with the condition and 0 without it.")
    refuse(
        rows,
        rows["end"].isna() & (rows["time"] > rows["time"].dt.normalize()),
        "give an `end` for an interval, the date alone for a night, or no time for the whole person.",
    )
    refuse(rows, rows["end"] == rows["time"], "this interval has no length. Correct its `end`.")
    # Scores of 5 minutes, of nights and of people are on different scales, and cannot share one ranking.
    shape = rows["time"].notna().astype(int) + rows["end"].notna()
    refuse(
        rows,
        shape != shape.groupby(rows["kind"]).transform("first"),
        "this kind mixes intervals, nights and whole people. Give each its own kind.",
    )


def _facts(labels: pd.DataFrame, kinds: list[str]) -> dict[tuple[str, str], float]:
    rows = labels[labels["kind"].isin(kinds)].drop_duplicates(["person", "kind", "value"])
    refuse(
        rows, rows.duplicated(["person", "kind"]), "an earlier row differs. Give a covariate once a person."
    )
    return rows.set_index(["person", "kind"])["value"].to_dict()


def _groups(labels: pd.DataFrame) -> dict[str, str]:
    grouped = labels[labels["group"] != ""].drop_duplicates(["person", "group"])
    return {str(person): stated(rows, "group") for person, rows in grouped.groupby("person")}


def _spans(
    recording: Recording, kept_min: int, rows: pd.DataFrame, config: SpanConfig, is_task: bool
) -> Spans:
    start_min, stop_min = _bounds_min(recording, rows, config)
    refuse(
        rows,
        ((stop_min <= 0) | (start_min >= len(recording))).all(),
        f"all such labels of this person miss the recording, which starts at {recording.local_time()[0]}. "
        "Check the dates.",
    )
    value = rows["value"].to_numpy(np.float64)
    order = np.argsort(start_min, kind="stable")
    start_min, stop_min, value = start_min[order], stop_min[order], value[order]
    reached_min = [np.maximum.accumulate(np.where(value == side, stop_min, -np.inf)) for side in (1, 0)]
    refuse(
        rows.iloc[order],
        start_min < np.choose(value.astype(int), reached_min),
        "this overlaps a label with the other value. Correct one of them.",
    )

    edges_min = np.arange(0, kept_min + 1, MINUTES_PER_EPOCH)
    if rows["end"].notna().all() and not (config.whole_intervals and is_task):
        without, within = (
            _covered_min(start_min[value == side], stop_min[value == side], edges_min) for side in (0, 1)
        )
        if config.unlabelled_is_zero:
            without = MINUTES_PER_EPOCH - within
        known = without + within >= MINUTES_PER_EPOCH / 2
        spans = Spans(edges_min[:-1][known], edges_min[1:][known], (within > without)[known].astype(float))
    else:
        epochs = np.rint(np.array([start_min, stop_min]) / MINUTES_PER_EPOCH).clip(0, len(edges_min) - 1)
        first, last, values = np.unique(np.vstack([epochs, value]), axis=1)
        spans = Spans(edges_min[first.astype(int)], edges_min[last.astype(int)], values)
    so_far_min = np.append(0, np.cumsum(usable_rows(recording)))
    usable_min = so_far_min[spans.stop_min] - so_far_min[spans.start_min]
    enough = usable_min >= np.clip((spans.stop_min - spans.start_min) / 2, 1, _ENOUGH_MIN)
    return Spans(spans.start_min[enough], spans.stop_min[enough], spans.value[enough])


def _bounds_min(
    recording: Recording, rows: pd.DataFrame, config: SpanConfig
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Where each row begins and ends, in minutes after the start of the recording."""
    if rows["time"].isna().all():
        return np.zeros(len(rows)), np.full(len(rows), float(len(recording)))
    if rows["end"].isna().all():
        dusk_h, dawn_h = config.night_hours
        # A night is named by the date of its evening, even where it starts after midnight.
        start = rows["time"] + pd.Timedelta(hours=dusk_h if dusk_h >= 12 else dusk_h + 24)
        rows = rows.assign(
            time=start, end=start + pd.Timedelta(hours=(dawn_h - dusk_h) % 24), utc_offset_min=np.nan
        )
    return label_minutes(recording, rows), label_minutes(recording, rows.assign(time=rows["end"]))


def _covered_min(
    start_min: NDArray[np.float64], stop_min: NDArray[np.float64], edges_min: NDArray[np.int64]
) -> NDArray[np.float64]:
    """How much of each stretch between edges lies in any of these intervals, which are sorted by start."""
    if not len(start_min):
        return np.zeros(len(edges_min) - 1)
    stop_min = np.maximum.accumulate(stop_min)
    start_min = np.maximum(start_min, np.append(-np.inf, stop_min[:-1]))
    so_far_min = np.append(0, np.cumsum(stop_min - start_min))
    knots_min = np.column_stack([start_min, stop_min]).ravel()
    return np.diff(np.interp(edges_min, knots_min, so_far_min.repeat(2)[1:-1]))
