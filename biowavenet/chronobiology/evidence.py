"""What the rows of a label file say about phase, checked, on a recording's own time axis."""

import logging
import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from biowavenet.chronobiology.melatonin import MAX_SAMPLE_GAP_MIN, onsets_min
from biowavenet.chronobiology.phase import CBT_MIN_RAD, DLMO_RAD, RAD_PER_MIN, wrap
from biowavenet.errors import InputError
from biowavenet.recording import Recording

logger = logging.getLogger(__name__)

MARKER_RAD = {"dlmo": DLMO_RAD, "cbt_min": CBT_MIN_RAD}
PHASE_KINDS = (*MARKER_RAD, "melatonin", "phase")


@dataclass(frozen=True, eq=False)
class Points:
    """Moments of known phase, in rising order."""

    elapsed_min: NDArray[np.float64]
    offset_rad: NDArray[np.float64]
    """The phase minus a 24 h rotation since the recording's start. It changes slowly, unlike the phase."""
    row: NDArray[np.int64]
    """Each point's position among the label rows, for messages."""

    def __getitem__(self, keep: NDArray[np.bool_]) -> "Points":
        return Points(self.elapsed_min[keep], self.offset_rad[keep], self.row[keep])


def refuse(rows: pd.DataFrame, bad: ArrayLike, problem: str) -> None:
    """Raise `InputError` at the first bad label row, if there is one."""
    if np.any(bad):
        row = rows.iloc[int(np.argmax(bad))]
        when = "" if pd.isna(row["time"]) else f", {row['time']:%Y-%m-%d %H:%M}"
        raise InputError(f"Labels, line {row['line']} ({row['person']!r}, {row['kind']}{when}): {problem}")


def check_values(rows: pd.DataFrame) -> None:
    """Refuse values that their kind cannot have."""
    kind, value = rows["kind"], rows["value"]
    refuse(
        rows,
        (kind == "phase") & (value.abs() > 2 * math.pi + 0.01),
        "give the phase in radians, 0 to 2 pi.",
    )
    refuse(
        rows,
        (kind == "melatonin") & (value < 0),
        "a concentration cannot be negative. Write 0 for one below the assay's limit; empty a missed one.",
    )
    markers = rows[kind.isin(MARKER_RAD)]
    at_midnight = markers["time"] == markers["time"].dt.normalize()
    # One onset can fall on midnight; with a value beside it, or for everybody, it is a date without its time.
    refuse(
        markers,
        at_midnight & (markers["value"].notna() | (at_midnight.all() and len(markers) > 1)),
        "write the marker's date and clock time together in `time`, and leave `value` empty.",
    )
    if len(valued := markers["line"][markers["value"].notna()]):
        logger.warning(f"Labels, line {valued.iloc[0]}: a marker is its `time`; its `value` is ignored.")


def read_points(
    recording: Recording, rows: pd.DataFrame, *, threshold_pg_ml: float, max_gap_min: float
) -> tuple[Points, Points]:
    """One person's dense phase and markers. A phase row with no neighbour within the gap is a marker."""
    minute, value = label_minutes(recording, rows), rows["value"].to_numpy(np.float64)
    series = _series(rows, minute, "phase")
    _check_rotation(rows.iloc[series], minute[series], value[series])
    gaps_min = np.diff(minute[series], prepend=-np.inf, append=np.inf)
    alone = (gaps_min[:-1] > max_gap_min) & (gaps_min[1:] > max_gap_min)

    markers = [(minute[row], value[row], row) for row in series[alone]]
    for kind, phase_rad in MARKER_RAD.items():
        markers += [(minute[row], phase_rad, row) for row in np.flatnonzero(rows["kind"] == kind)]
    samples = _series(rows, minute, "melatonin")
    for visit in np.split(samples, np.flatnonzero(np.diff(minute[samples]) > MAX_SAMPLE_GAP_MIN) + 1):
        onsets = onsets_min(minute[visit], value[visit], threshold_pg_ml)
        markers += [(onset, DLMO_RAD, visit[0]) for onset in onsets]
        if len(visit) and not onsets:
            logger.warning(
                f"{recording.person}: the melatonin samples from line {rows['line'].iloc[visit[0]]} do not "
                f"rise through {threshold_pg_ml:g} pg/mL, so that visit gives no label."
            )
    dense = series[~alone]
    return _points(minute[dense], value[dense], dense), _points(*np.reshape(sorted(markers), (-1, 3)).T)


def _points(minute: NDArray[np.float64], phase_rad: NDArray[np.float64], row: NDArray[np.generic]) -> Points:
    return Points(minute, np.unwrap(phase_rad - minute * RAD_PER_MIN), row.astype(np.int64))


def label_minutes(recording: Recording, rows: pd.DataFrame) -> NDArray[np.float64]:
    """Minutes after the start: by UTC where both sides know their offset, else by the local clock."""
    written_min = (rows["time"].to_numpy() - recording.start) / np.timedelta64(1, "m")
    clock_min = np.arange(len(recording)) + recording.utc_offset_min
    # Where the clock was set back, a time that occurs twice means its first occurrence.
    row = np.searchsorted(np.maximum.accumulate(clock_min), np.floor(written_min)).clip(
        max=len(recording) - 1
    )
    stated_min = rows["utc_offset_min"].to_numpy(np.float64)
    stated = recording.zone_known & np.isfinite(stated_min)
    return written_min - np.where(stated, stated_min, recording.utc_offset_min[row])


def _series(rows: pd.DataFrame, minute: NDArray[np.float64], kind: str) -> NDArray[np.int64]:
    """The positions of one kind's rows in time order, without exact repeats."""
    chosen = np.flatnonzero(rows["kind"] == kind)
    chosen = chosen[np.argsort(minute[chosen], kind="stable")]
    repeated = np.diff(minute[chosen], prepend=-np.inf) == 0
    refuse(
        rows.iloc[chosen],
        repeated & (np.diff(rows["value"].to_numpy()[chosen], prepend=0) != 0),
        "another row has this time and another value. Keep one, or give UTC offsets if the clock changed.",
    )
    return chosen[~repeated]


def _check_rotation(rows: pd.DataFrame, minute: NDArray[np.float64], phase_rad: NDArray[np.float64]) -> None:
    """Catch what fits in 0 to 2 pi without being a phase: fractions of a cycle, or a constant acrophase."""
    step_min = np.diff(minute)
    close = step_min <= 8 * 60
    if close.any():
        pace = wrap(np.diff(phase_rad))[close].sum() / (step_min[close].sum() * RAD_PER_MIN)
        typical = np.median(wrap(np.diff(phase_rad))[close] / (step_min[close] * RAD_PER_MIN))
        refuse(
            rows,
            # Rounding spoils the median of closely spaced rows, and jumps between segments spoil the sum.
            not (0.5 < pace < 1.5 or 0.5 < typical < 1.5),
            f"this phase rises by {typical * 2 * math.pi:.2f} a day. Give radians that rise by 2 pi a day.",
        )
