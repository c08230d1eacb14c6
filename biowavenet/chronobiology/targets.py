"""From a label file to training targets and scored moments."""

import logging
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from biowavenet.chronobiology.evidence import PHASE_KINDS, Points, check_values, read_points, refuse
from biowavenet.chronobiology.label_table import abridged
from biowavenet.chronobiology.labelled import Labelled, Reference
from biowavenet.chronobiology.phase import RAD_PER_MIN, circular_mean
from biowavenet.errors import require
from biowavenet.recording import INPUT_CHANNELS, Recording
from biowavenet.recording.recording import MINUTES_PER_DAY, MINUTES_PER_EPOCH

logger = logging.getLogger(__name__)

MARKER_REACH_MIN = 12 * 60
"""A marker labels this long on either side. At the marker alone, a constant would fit every target."""

_MIN_SCORED_MIN = 12 * 60  # with less left after skip_hours, a recording counts as short
_MAX_IDLE_END_MIN = 6 * 60


@dataclass(frozen=True, kw_only=True)
class TargetConfig:
    """How labels become targets and scored moments."""

    skip_hours: float = 48.0
    """Dense labels are scored from this long after the start, when estimators have some history."""
    score_every_min: int = 30
    """The spacing of scored moments under dense labels; a multiple of 5."""
    marker_scored_hour: float = 12.0
    """A marker is predicted at this local clock time before it, so that the visit gives nothing away."""
    max_carry_days: float = 7.0
    """How long after the end of a recording a marker may come and still label its last 12 h."""
    max_gap_hours: float = 26.0
    """Phase rows further apart than this are not interpolated. The default admits one row a day."""
    melatonin_threshold_pg_ml: float = 3.0
    """The level whose upward crossing is the onset. The default is for saliva."""

    def __post_init__(self) -> None:
        require(self.skip_hours >= 0, "skip_hours must be 0 or more.")
        require(
            self.score_every_min > 0 and self.score_every_min % MINUTES_PER_EPOCH == 0,
            f"score_every_min must be a positive multiple of {MINUTES_PER_EPOCH}.",
        )
        require(0 <= self.marker_scored_hour < 24, "marker_scored_hour must be a clock time from 0 to 24.")
        require(self.max_carry_days >= 0, "max_carry_days must be 0 or more.")
        require(self.max_gap_hours > 0, "max_gap_hours must be above 0.")
        require(self.melatonin_threshold_pg_ml > 0, "melatonin_threshold_pg_ml must be above 0.")


DEFAULT_TARGETS = TargetConfig()


def attach_labels(
    recordings: Sequence[Recording], labels: pd.DataFrame, config: TargetConfig = DEFAULT_TARGETS
) -> list[Labelled]:
    """Pair recordings with their phase labels, in the order of the recordings.

    Recordings without a label that can be scored are left out and counted in the log.

    Args:
        recordings: One or more per person.
        labels: What `read_labels` returns. Kinds that say nothing about phase are ignored.
        config: How labels become targets.
    """
    rows = _phase_rows(labels)
    by_person = defaultdict(list)
    for recording in recordings:
        by_person[recording.person].append(recording)
    refuse(
        rows,
        ~rows["person"].isin(by_person),
        f"no recording has this person. Use their names ({abridged(list(by_person))}), or drop the rows.",
    )
    attached: dict[Recording, Labelled] = {}
    for person, own in rows.groupby("person", sort=False):
        attached |= _attach_person(by_person[person], own, config)

    people = [attached[r] for r in recordings if r in attached and len(attached[r].scored_min)]
    require(
        people,
        "No label can be scored. Each needs worn, measured data before it; check the dates, and the "
        "threshold for melatonin.",
    )
    if unlabelled := [r.person for r in recordings if r not in attached]:
        logger.info(f"Left out {len(unlabelled)} of {len(recordings)} recordings without labels.")
    if unscored := [r.person for r, labelled in attached.items() if not len(labelled.scored_min)]:
        logger.warning(f"Left out {len(unscored)} recordings with no label to score: {abridged(unscored)}.")
    dense = set(rows["person"][rows["kind"] == "phase"])
    early = (p.recording.person for p in people if p.scored_min[0] < config.skip_hours * 60)
    if short := [person for person in early if person in dense]:
        logger.warning(
            f"The labels of {len(short)} recordings end too soon to skip {config.skip_hours:g} h "
            f"(skip_hours), so their second half is scored: {abridged(short)}."
        )
    return people


def _phase_rows(labels: pd.DataFrame) -> pd.DataFrame:
    """The rows about phase, checked."""
    about_phase = labels["kind"].isin(PHASE_KINDS)
    others = abridged(sorted(set(labels["kind"][~about_phase])))
    require(
        about_phase.any(),
        f"No label is a phase: `kind` must be one of {', '.join(PHASE_KINDS)}; found {others or 'no rows'}.",
    )
    if others:
        logger.info(f"Ignored {(~about_phase).sum()} labels that are not about phase: {others}.")
    missed = labels["kind"].isin(("melatonin", "phase")) & labels["value"].isna()
    if missed.any():
        logger.warning(
            f"Ignored {missed.sum()} labels without a value, first line {labels['line'][missed].min()}."
        )
    rows = labels[about_phase & ~missed]
    check_values(rows)
    known = get_args(Reference)
    refuse(rows, ~rows["reference"].isin(["", *known]), f"`reference` must be one of {', '.join(known)}.")
    return rows


def stated(rows: pd.DataFrame, column: str) -> str:
    """The one value that a person's rows give in a column, or an empty string."""
    given = rows[rows[column] != ""]
    first = given[column].iloc[0] if len(given) else ""
    refuse(given, given[column] != first, f"an earlier row has the {column} {first!r}. Give one per person.")
    return first


def _attach_person(
    recordings: list[Recording], rows: pd.DataFrame, config: TargetConfig
) -> dict[Recording, Labelled]:
    reference = stated(rows, "reference") or ("unstated" if (rows["kind"] == "phase").any() else "measured")
    usable = [usable_rows(recording) for recording in recordings]
    ends_min = [_end_min(mask) for mask in usable]
    dense, markers = zip(
        *(
            read_points(
                recording,
                rows,
                threshold_pg_ml=config.melatonin_threshold_pg_ml,
                max_gap_min=config.max_gap_hours * 60,
            )
            for recording in recordings
        ),
        strict=True,
    )
    spans = "; ".join(
        " to ".join(np.datetime_as_string(recording.local_time()[[0, end_min - 1]])).replace("T", " ")
        for recording, end_min in zip(recordings, ends_min, strict=True)
    )
    owners = _owners(rows, markers, ends_min, spans, config)
    curves = [_dense_offsets(points, len(r), config) for points, r in zip(dense, recordings, strict=True)]
    refuse(
        rows.iloc[dense[0].row],
        len(dense[0].row) > 0 and all(np.isnan(curve).all() for curve in curves),
        f"this person's phase rows all miss the recording ({spans}). Check the dates.",
    )

    attached = {}
    for index, (recording, offset_rad) in enumerate(zip(recordings, curves, strict=True)):
        offset_rad[~usable[index]] = np.nan
        scored = {m: offset_rad[m - 1] for m in _dense_scored_min(offset_rad, config)}
        own = markers[index][owners == index]
        scored |= _marker_scores(recording, own, ends_min[index], config)
        _spread_markers(offset_rad, own, ends_min[index])
        offset_rad[~usable[index]] = np.nan
        first_usable_min = len(recording) - len(np.trim_zeros(usable[index], "f"))
        scored_min = np.array([m for m in sorted(scored) if first_usable_min < m], np.int64)
        attached[recording] = Labelled(
            recording=recording,
            group=stated(rows, "group") or recording.group,
            reference=reference,  # type: ignore[arg-type]  # _phase_rows checked it
            schedule=stated(rows, "schedule"),
            phase_rad=_phase(offset_rad, np.arange(1, len(recording) + 1)).astype(np.float32),
            scored_min=scored_min,
            scored_phase_rad=_phase(np.array([scored[m] for m in scored_min]), scored_min),
        )
    return attached


def _phase(offset_rad: NDArray[np.float64], elapsed_min: NDArray[np.int64]) -> NDArray[np.float64]:
    return (offset_rad + elapsed_min * RAD_PER_MIN) % (2 * math.pi)


def usable_rows(recording: Recording) -> NDArray[np.bool_]:
    """Worn rows with some input measured in the last 5 minutes, since many sensors report no more often."""
    measured = np.isfinite(recording.matrix(INPUT_CHANNELS)).any(axis=1)
    return recording.worn & (np.convolve(measured, np.ones(MINUTES_PER_EPOCH))[: len(recording)] > 0)


def _end_min(usable: NDArray[np.bool_]) -> int:
    """Where a recording ends: at its last row, unless the device had been taken off for good long before."""
    last_min = len(np.trim_zeros(usable, "b"))
    return last_min if 0 < last_min < len(usable) - _MAX_IDLE_END_MIN else len(usable)


def _owners(
    rows: pd.DataFrame, markers: Sequence[Points], ends_min: list[int], spans: str, config: TargetConfig
) -> NDArray[np.int64]:
    """For each marker, the index of the nearest recording that it can label."""
    minute = np.array([points.elapsed_min for points in markers])
    late_min = minute - np.array(ends_min)[:, None]
    reach_min = max(config.max_carry_days * MINUTES_PER_DAY, MARKER_REACH_MIN)
    distance_min = np.where(
        (minute > -MARKER_REACH_MIN) & (late_min <= reach_min), np.maximum(-minute, late_min), np.inf
    )
    refuse(
        rows.iloc[markers[0].row],
        np.isinf(distance_min).all(axis=0),
        f"a marker must fall in the worn recording ({spans}) or up to {config.max_carry_days:g} days after "
        "it (max_carry_days). Check the date, or drop the row.",
    )
    return distance_min.argmin(axis=0)


def _dense_offsets(points: Points, rows: int, config: TargetConfig) -> NDArray[np.float64]:
    """The offset at the end of each row; NaN outside the labels and within their long gaps."""
    minute = np.arange(1, rows + 1)
    if not len(points.row):
        return np.full(rows, np.nan)
    edges_min = np.concatenate([[-np.inf], points.elapsed_min, [np.inf]])
    gap_min = (
        edges_min[edges_min.searchsorted(minute)] - edges_min[edges_min.searchsorted(minute, "right") - 1]
    )
    offset_rad = np.interp(minute, points.elapsed_min, points.offset_rad)
    return np.where(gap_min <= config.max_gap_hours * 60, offset_rad, np.nan)


def _dense_scored_min(offset_rad: NDArray[np.float64], config: TargetConfig) -> NDArray[np.int64]:
    minute = np.arange(config.score_every_min, len(offset_rad) + 1, config.score_every_min)
    minute = minute[np.isfinite(offset_rad[minute - 1])]
    first_min = config.skip_hours * 60
    if len(minute) and minute[-1] < first_min + _MIN_SCORED_MIN:
        first_min = min(first_min, minute[len(minute) // 2])
    return minute[minute >= first_min]


def _marker_scores(
    recording: Recording, markers: Points, end_min: int, config: TargetConfig
) -> dict[int, float]:
    """The offset to predict at each scored minute. Markers of the same night share one, as their mean."""
    offsets_rad = defaultdict(list)
    for minute, offset_rad in zip(
        np.ceil(markers.elapsed_min).astype(np.int64) - 1, markers.offset_rad, strict=True
    ):
        since_min = round((float(recording.local_hour(minute)) - config.marker_scored_hour) % 24 * 60)
        scored_min = int(min(minute - since_min, end_min)) // MINUTES_PER_EPOCH * MINUTES_PER_EPOCH
        if scored_min > 0:
            offsets_rad[scored_min].append(offset_rad)
    return {minute: circular_mean(offsets) for minute, offsets in offsets_rad.items()}


def _spread_markers(offset_rad: NDArray[np.float64], markers: Points, end_min: int) -> None:
    """Write each marker's offset over the rows that it labels; the nearest marker wins."""
    minute = np.arange(1, len(offset_rad) + 1)
    nearest_min = np.full(len(minute), np.inf)
    for marker_min, marker_rad in zip(markers.elapsed_min, markers.offset_rad, strict=True):
        distance_min = np.abs(minute - marker_min)
        wins = (np.abs(minute - min(marker_min, end_min)) <= MARKER_REACH_MIN) & (distance_min < nearest_min)
        offset_rad[wins], nearest_min[wins] = marker_rad, distance_min[wins]
