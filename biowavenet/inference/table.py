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
    step = PhaseStep(model)
    people = [
        _personal(recording, measured)
        for recording, measured in zip(recordings, dlmo_min or [()] * len(recordings), strict=True)
    ]
    tables = []
    tracks = track(step, recordings, lambda estimate: torch.stack(estimate, -1))
    for recording, personal, rows in zip(recordings, people, tracks, strict=True):
        rows = rows.reshape(-1, 3)
        minute = np.arange(1, len(rows) + 1) * MINUTES_PER_EPOCH
        if model.window_min is not None:
            raw = PhaseEstimate(*map(torch.from_numpy, estimate_phase(model, [recording], [minute])[0]))
            rows = torch.stack(step.shown(raw, torch.from_numpy(rows[:, 2])), -1).numpy()
        tables.append(pd.DataFrame(phase_columns(recording, minute, rows, personal)))
    return tables


def phase_columns(
    recording: Recording, minute: NDArray[np.int64], rows: NDArray[np.floating], personal: Personal
) -> dict[str, NDArray]:
    """The table's columns, from the step's estimates [row, 3] at these minutes after the recording's start."""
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
