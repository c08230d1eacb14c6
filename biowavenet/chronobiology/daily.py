"""The daily summary: from a phase table, one row for each circadian night."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from biowavenet.chronobiology.phase import CBT_MIN_RAD, DLMO_BEFORE_CBT_MIN_HOURS, DLMO_RAD, RAD_PER_MIN
from biowavenet.recording import Recording
from biowavenet.recording.recording import MINUTES_PER_DAY, MINUTES_PER_EPOCH
from biowavenet.recording.table import format_times
from biowavenet.recording.wear import off_wrist_so_far

_HELD_MIN = 15
_STALE_MIN = 12 * 60
"""An estimate from before the temperature peak belongs to no night."""
_EVENING_FROM_MIN = 9 * 60
"""A DLMO before 09:00, which is as far as can be from the usual hour, counts to the evening before."""
_USUAL_CBT_MIN_HOUR = 4.0


def daily_summary(recording: Recording, table: pd.DataFrame, channels: Sequence[str]) -> pd.DataFrame:
    """Each night whose stretch from DLMO to temperature minimum meets the recording.

    A night has the last estimate made before its minimum, so it is as causal as the table, and its interval
    means the same.

    Args:
        recording: The person's data.
        table: Its phase table, with a row at least.
        channels: Those that the model reads, which count towards `coverage`.
    """
    minute = np.arange(1, len(table) + 1) * MINUTES_PER_EPOCH
    phase_rad = table["phase_rad"].to_numpy(np.float64)
    estimated = ~np.isnan(phase_rad)
    turned_rad = _unwrapped(recording, minute, phase_rad)
    reached_rad = np.maximum.accumulate(turned_rad)
    first = math.floor((reached_rad[0] - CBT_MIN_RAD) / math.tau) + 1
    last = math.floor((reached_rad[-1] - DLMO_RAD) / math.tau)
    minima_rad = CBT_MIN_RAD + math.tau * np.arange(first, last + 1)

    before = np.searchsorted(reached_rad, minima_rad) - 1
    latest = np.maximum.accumulate(np.where(estimated, np.arange(len(table)), -1))[before]
    found = (latest >= 0) & (minute[before] - minute[latest] <= _STALE_MIN)
    row = np.where(found, latest, before)
    cbt_min = np.rint(minute[row] + (minima_rad - turned_rad[row]) / RAD_PER_MIN).astype(np.int64)
    dlmo_min = cbt_min - round(DLMO_BEFORE_CBT_MIN_HOURS * 60)

    dlmo_local, cbt_local = (_local(recording, minutes) for minutes in (dlmo_min, cbt_min))
    estimates = pd.DataFrame(
        {
            "dlmo": format_times(recording, dlmo_min),
            "cbt_min": format_times(recording, cbt_min),
            "dlmo_hour": dlmo_local % MINUTES_PER_DAY / 60,
            "cbt_min_hour": cbt_local % MINUTES_PER_DAY / 60,
            "interval_hours": table["interval_hours"].to_numpy()[row],
        }
    )
    so_far_min = np.cumsum(np.pad(covered(recording, channels), (MINUTES_PER_DAY + 1, 0)), dtype=np.int64)
    last_day_min = so_far_min[MINUTES_PER_DAY:] - so_far_min[:-MINUTES_PER_DAY]
    night = ((dlmo_local - _EVENING_FROM_MIN) // MINUTES_PER_DAY).astype("datetime64[D]")
    return pd.DataFrame(
        {
            "night": night.astype(str),
            **{name: column.where(found) for name, column in estimates.items()},
            "coverage": last_day_min[minute[before]] / MINUTES_PER_DAY,
            "status": table["status"].to_numpy(str)[row],
        }
    ).round(4)


def held(recording: Recording, channels: Sequence[str]) -> NDArray[np.float32]:
    """[minute, channel], with each reading standing for a quarter of an hour, so that slow sampling is no gap."""
    return pd.DataFrame(recording.matrix(channels)).ffill(limit=_HELD_MIN - 1).to_numpy()


def covered(recording: Recording, channels: Sequence[str]) -> NDArray[np.bool_]:
    """The minutes with a reading of one of these channels, from a device not known to be off the wrist."""
    measured = np.isfinite(held(recording, channels)).any(axis=1)
    return measured & ~off_wrist_so_far(recording.channels, len(recording))


def _unwrapped(
    recording: Recording, minute: NDArray[np.int64], phase_rad: NDArray[np.float64]
) -> NDArray[np.float64]:
    """The phase counted on from day to day. Without an estimate it runs at 24 h, which only dates the nights."""
    offset_rad = pd.Series(phase_rad - minute * RAD_PER_MIN).ffill().bfill()
    start_hour = recording.local_hour(np.zeros(1, np.int64))[0]
    usual_rad = CBT_MIN_RAD + (start_hour - _USUAL_CBT_MIN_HOUR) * 60 * RAD_PER_MIN
    return np.unwrap(offset_rad.fillna(usual_rad)) + minute * RAD_PER_MIN


def _local(recording: Recording, elapsed_min: NDArray[np.int64]) -> NDArray[np.int64]:
    """Minutes since 1970 on the wearer's clock."""
    offset_min = recording.utc_offset_min[np.clip(elapsed_min, 0, len(recording) - 1)]
    return recording.start.astype("datetime64[m]").astype(np.int64) + elapsed_min + offset_min
