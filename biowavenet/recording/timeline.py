"""Put a file's rows in the order of elapsed time, each moment once."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from biowavenet.errors import InputError, require
from biowavenet.recording.samples import (
    MS_PER_DAY,
    MS_PER_HOUR,
    MS_PER_MINUTE,
    SET_BY_HAND,
    NoMeasurements,
    Samples,
)
from biowavenet.recording.zones import Itinerary, format_offset

MAX_YEARS = 20
MAX_SPAN_MS = MAX_YEARS * 366 * MS_PER_DAY
MAX_EPOCH_S = 3600
_EARLIEST_MS, _LATEST_MS = np.array(["1900", "2200"], "datetime64[ms]").astype(np.int64)
_STRAY_GAP_MS = 60 * MS_PER_DAY
_STRAY_ROWS = 10
_WOBBLE = 0.05


def settle(samples: Samples, itinerary: Itinerary | None) -> Samples:
    """Sorted rows without strays or repeats, with their epoch known.

    Where the zone is known, `time_ms` becomes UTC and `offset_min` holds the wearer's offset, or stays None
    for a UTC file that does not tell it.
    """
    if np.count_nonzero(np.diff(samples.time_ms) < 0) > 0.9 * len(samples):
        samples = samples.take(np.arange(len(samples))[::-1])
    samples = _without_strays(samples)
    offset_min = _stamp_offsets(samples, itinerary)
    utc_ms = samples.time_ms - (0 if offset_min is None else offset_min.astype(np.int64) * MS_PER_MINUTE)
    if (np.diff(utc_ms) <= 0).any():
        rows = np.argsort(utc_ms, kind="stable") if samples.pooled else _each_moment_once(samples, utc_ms)
        samples, utc_ms = samples.take(rows), utc_ms[rows]
    # Offsets that change within a file record where the person really was, which no flag knows better.
    travelled = samples.offset_min is not None and np.ptp(samples.offset_min) > 0
    wearer_min = samples.offset_min if itinerary is None or travelled else None
    epoch_s = _epochs_s(utc_ms, samples.notes) if samples.epoch_s is None else samples.epoch_s
    if np.max(epoch_s) > MAX_EPOCH_S:
        raise NoMeasurements(
            f"{samples.file}: each row covers {np.max(epoch_s) / 60:g} minutes, and the limit is "
            f"{MAX_EPOCH_S // 60}. Export the epochs, not a summary; for single readings, pass --epoch_s 0."
        )
    clock = samples.clock if offset_min is None else "utc"
    return replace(samples, time_ms=utc_ms, offset_min=wearer_min, epoch_s=epoch_s, clock=clock)


def _without_strays(samples: Samples) -> Samples:
    """Drop the few stamps that a reset clock or a typing error puts months from all the others."""
    time_ms = samples.time_ms
    if np.ptp(time_ms) > _STRAY_GAP_MS:
        ordered = np.sort(time_ms)
        cluster = np.searchsorted(ordered[1:][np.diff(ordered) > _STRAY_GAP_MS], time_ms, side="right")
        stray = np.bincount(cluster)[cluster] <= _STRAY_ROWS
        if 0 < stray.sum() <= len(samples) / 4:
            samples.notes.append(
                f"dropped {stray.sum()} rows dated months from the rest, first {samples.place(stray.argmax())}"
            )
            samples = samples.take(~stray)
    first, last = samples.time_ms.argmin(), samples.time_ms.argmax()
    first_ms, last_ms = samples.time_ms[[first, last]]
    require(
        first_ms >= _EARLIEST_MS and last_ms < _LATEST_MS and last_ms - first_ms <= MAX_SPAN_MS,
        f"{samples.file}: the rows run from {samples.place(first)} to {samples.place(last)}. A recording "
        f"may span {MAX_YEARS} years, between 1900 and 2200. Correct or delete the rows with wrong dates.",
    )
    return samples


def _stamp_offsets(samples: Samples, itinerary: Itinerary | None) -> NDArray[np.int16] | None:
    stated = samples.offset_min
    if stated is not None and (itinerary is None or samples.clock not in SET_BY_HAND):
        return stated
    if samples.clock == "utc":
        return np.zeros(len(samples), np.int16)
    if itinerary is None:
        return None
    offset_min, note = itinerary.stamp_offsets(samples.time_ms, samples.clock)
    if note:
        samples.notes.append(note)
    if stated is not None and stated[0] != offset_min[0]:
        samples.notes.append(
            f"the header says UTC{format_offset(stated[0])}, but --tz gives UTC{format_offset(offset_min[0])} "
            "at the start, which was used"
        )
    return offset_min


def _each_moment_once(samples: Samples, utc_ms: NDArray[np.int64]) -> NDArray[np.intp]:
    """The rows to keep, sorted. Among rows that share a moment, the first one's empty cells are filled."""
    steps_ms = np.diff(utc_ms)
    order = np.argsort(utc_ms, kind="stable")
    opens = np.append(True, np.diff(utc_ms[order]) > 0)
    kept, repeats = order[opens], order[~opens]
    original = kept[np.cumsum(opens)[~opens] - 1]
    differs = np.zeros(len(repeats), bool)
    for column in samples.values.values():
        fills = np.isnan(column[original]) & ~np.isnan(column[repeats])
        column[original[fills]] = column[repeats[fills]]
        differs |= (column[original] != column[repeats]) & ~np.isnan(column[repeats])

    back = np.flatnonzero((steps_ms < -MS_PER_HOUR / 2) & (steps_ms >= -MS_PER_HOUR))
    if len(back) == 1 and np.count_nonzero(steps_ms < 0) == 1 and differs.sum() > 1:
        raise InputError(
            f"{samples.file}, {samples.place(back[0] + 1)}: the clock goes back an hour, as at the end of "
            "summer time. Pass the zone, such as --tz Europe/Berlin, with --clock local."
        )
    if differs.sum() > max(3, len(samples) / 1000):
        raise InputError(
            f"{samples.file}, {samples.place(repeats[differs].min())}: {differs.sum()} rows repeat an earlier "
            "time with other values. If the file holds several people, name their column with "
            "--columns.person NAME. If a spreadsheet cut off the seconds, give the epoch, such as --epoch_s 30. "
            "If the clock was put back, pass --tz."
        )
    if (steps_ms < 0).any():
        samples.notes.append("rows were out of order and have been sorted")
    if len(repeats):
        samples.notes.append(
            f"dropped {len(repeats)} rows that repeat an earlier time ({differs.sum()} with other values), "
            f"first {samples.place(repeats.min())}"
        )
    return kept


def spacing_s(time_ms: NDArray[np.int64]) -> float:
    """The epoch of evenly spaced rows, with gaps or not; 0 for readings at irregular times."""
    steps_ms = np.diff(time_ms)
    if len(steps_ms) == 0:
        return 0.0
    usual_ms = np.quantile(steps_ms, 0.25, method="lower")
    near = np.abs(steps_ms - usual_ms) <= _WOBBLE * usual_ms
    if near.mean() < 0.5 or np.mean(~near & (steps_ms < usual_ms)) > 0.02:
        return 0.0
    return float(np.quantile(steps_ms[near], 0.5, method="lower") / 1000)


def _epochs_s(time_ms: NDArray[np.int64], notes: list[str]) -> float | NDArray[np.float64]:
    """The rows' spacing, or each row's own where the table changes from one even spacing to another."""
    usual_s, steps_s = spacing_s(time_ms), np.diff(time_ms) / 1000
    if len(steps_s) == 0 or np.ptp(steps_s) == 0:
        return usual_s
    epoch_s = _even_runs_s(steps_s, usual_s)
    even = ~np.isnan(epoch_s)
    if usual_s:
        epoch_s[_near(epoch_s, usual_s)] = usual_s
        changes = (epoch_s[even] != usual_s).any()
        if changes and usual_s <= epoch_s[even].min():
            epoch_s[_near(steps_s, usual_s)] = usual_s
    else:
        changes = even.mean() >= 0.5
    if not changes:
        return usual_s
    # A row before a gap keeps the epoch so far, and a few rows after one may have the next already.
    known = pd.Series(np.append(epoch_s, np.nan))
    before_s, after_s = known.ffill().bfill().to_numpy(), known.bfill().to_numpy()
    each_s = np.where(_near(np.append(steps_s, np.nan), after_s), after_s, before_s)
    lengths = ", ".join(f"{length:g}" for length in pd.unique(each_s)[:6])
    notes.append(f"rows were taken to cover {lengths} s, by their spacing (--epoch_s sets one length)")
    return each_s


def _even_runs_s(steps_s: NDArray[np.float64], usual_s: float) -> NDArray[np.float64]:
    """For each step, the whole seconds of the run of equal steps that it lies in; NaN outside long runs."""
    run = np.cumsum(np.append(False, ~_near(steps_s[1:], steps_s[:-1])))
    count, total_s = np.bincount(run), np.bincount(run, steps_s)
    epoch_s = np.rint(total_s / count)
    # Lost rows make equal steps too, but seldom a dozen, or five that are each several epochs long.
    long = (count >= 12) | ((count >= 5) & (total_s >= 24 * (usual_s or 60)))
    return np.where(long & (epoch_s >= 1) & (epoch_s <= MAX_EPOCH_S), epoch_s, np.nan)[run]


def _near(seconds: NDArray[np.float64], epoch_s: float | NDArray[np.float64]) -> NDArray[np.bool_]:
    return np.abs(seconds - epoch_s) <= _WOBBLE * epoch_s
