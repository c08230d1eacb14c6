"""The phase table: one row for every 5 minutes of a recording."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray

from biowavenet.chronobiology.phase import CBT_MIN_RAD, DLMO_RAD, RAD_PER_HOUR
from biowavenet.errors import require
from biowavenet.inference.chunks import track
from biowavenet.inference.personal import MAX_CARRY_DAYS, Personal
from biowavenet.inference.phase import estimate_phase
from biowavenet.inference.status import OK, STATUSES
from biowavenet.inference.step import PhaseStep
from biowavenet.model.files import Model
from biowavenet.model.heads import PhaseEstimate
from biowavenet.recording import Recording
from biowavenet.recording.recording import MINUTES_PER_DAY, MINUTES_PER_EPOCH
from biowavenet.recording.table import format_times


def phase_tables(
    model: Model, recordings: Sequence[Recording], dlmo_min: Sequence[Sequence[float]] | None = None
) -> list[pd.DataFrame]:
    """Each recording's phase table. Row i is `5 * (i + 1)` minutes after its start.

    Args:
        model: A causal model with a phase head.
        recordings: They may differ in length and channels.
        dlmo_min: For each recording, its measured DLMOs in minutes after the start. They correct later rows.
    """
    people = zip(
        recordings, step_estimates(model, recordings), dlmo_min or [()] * len(recordings), strict=True
    )
    return [phase_table(*person) for person in people]


def step_estimates(model: Model, recordings: Sequence[Recording]) -> list[NDArray[np.float32]]:
    """[epoch, 3] phase, interval and status of each recording. Several at once are quicker than one by one."""
    step = PhaseStep(model)
    tracks = [rows.reshape(-1, 3) for rows in track(step, recordings, lambda parts: torch.stack(parts, -1))]
    if model.window_min is not None:
        for recording, rows in zip(recordings, tracks, strict=True):
            (raw,) = estimate_phase(model, [recording], [_row_minutes(rows)])
            shown = step.shown(PhaseEstimate(*map(torch.from_numpy, raw)), torch.from_numpy(rows[:, 2]))
            rows[:] = torch.stack(shown, -1).numpy()
    return tracks


def phase_table(recording: Recording, rows: NDArray[np.floating], dlmo_min: Sequence[float]) -> pd.DataFrame:
    """The table of a recording's `step_estimates`, corrected by its measured DLMOs."""
    return pd.DataFrame(phase_columns(recording, rows, _personal(recording, dlmo_min)))


def _row_minutes(rows: NDArray) -> NDArray[np.int64]:
    """How many minutes after the start each row stands."""
    return np.arange(1, len(rows) + 1) * MINUTES_PER_EPOCH


def phase_columns(recording: Recording, rows: NDArray[np.floating], personal: Personal) -> dict[str, NDArray]:
    """The table's columns, from the step's estimates [epoch, 3]."""
    minute = _row_minutes(rows)
    phase_rad, interval_hours, status = rows.T.astype(np.float64)
    phase_rad = personal.correct(_start_min(recording) + minute, phase_rad, status == OK)
    hour = recording.local_hour(minute)
    # A row's offset is that of the minute before it, the last that it may know of.
    ends = replace(recording, start=recording.start + np.timedelta64(1, "m"))
    return {
        "time": format_times(ends, minute - 1),
        "phase_rad": phase_rad,
        "dlmo_hour": (hour + (DLMO_RAD - phase_rad) / RAD_PER_HOUR) % 24,
        "cbt_min_hour": (hour + (CBT_MIN_RAD - phase_rad) / RAD_PER_HOUR) % 24,
        "interval_hours": interval_hours,
        "status": np.array(STATUSES)[status.astype(np.intp)],
    }


def _start_min(recording: Recording) -> int:
    return int(recording.start.astype("datetime64[m]").astype(np.int64))


def _personal(recording: Recording, dlmo_min: Sequence[float]) -> Personal:
    personal, reach_min = Personal(), MAX_CARRY_DAYS * MINUTES_PER_DAY
    for minute in dlmo_min:
        require(
            -reach_min <= minute <= len(recording) + reach_min,
            f"{recording.person}: the DLMO at {format_times(recording, np.array([minute]))[0]} lies over "
            f"{MAX_CARRY_DAYS} days outside the recording. Correct its date, or leave it out.",
        )
        personal.add(_start_min(recording) + float(minute))
    return personal
