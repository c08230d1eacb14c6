"""HRV forecasts from a model."""

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor

from biowavenet.errors import InputError, require
from biowavenet.inference.chunks import track
from biowavenet.inference.hrv_days import (
    DAY_START_HOUR,
    MIN_NIGHTS,
    NIGHT,
    RECENT_DAYS,
    by_day,
    clock_hours,
    epochs_before,
    next_night,
)
from biowavenet.inference.hrv_history import histories
from biowavenet.model.files import Model
from biowavenet.model.hrv_head import QUANTILES, HrvHead, day_contrasts
from biowavenet.recording import Recording
from biowavenet.recording.table import format_times

COLUMNS = ("mean_ms", *(f"q{round(100 * level):02}_ms" for level in QUANTILES))
"""The last axis of a forecast."""


def hrv_head(model: Model) -> HrvHead:
    """The model's HRV head, if it has one."""
    if not isinstance(model.task_head, HrvHead):
        raise InputError(
            "This model has no HRV head. Leave out --model, or train one with `finetune --config hrv`."
        )
    return model.task_head


def encoded_days(model: Model, recording: Recording, origins: NDArray[np.int64]) -> Tensor:
    """[origin, D] the encoder's `day_contrasts`, or zeros for a head that does not read them."""
    if not hrv_head(model).settings["encoder"]:
        return torch.zeros(len(origins), model.encoder.config.width)
    (tokens,) = track(model.encoder, [recording.only(model.trained_channels)], lambda out: out.tokens)
    return day_contrasts(torch.from_numpy(tokens), epochs_before(recording, origins).tolist())


@torch.inference_mode()
def forecast_hrv(model: Model, recording: Recording, origins: NDArray[np.int64]) -> NDArray[np.float64]:
    """[origin, 25, COLUMNS] for the 24 hours from each origin and then the next night, from earlier rows only."""
    head = hrv_head(model)
    history = histories(by_day(recording), origins)
    log_mean, offsets = head(encoded_days(model, recording, origins), history)
    return (log_mean[..., None] + torch.nn.functional.pad(offsets, (1, 0))).double().exp().numpy()


def forecast_table(model: Model, recording: Recording) -> pd.DataFrame:
    """The 24 clock hours after the recording's last, then the next night to begin."""
    days, origin = by_day(recording), int(clock_hours(recording)[1][-1]) + 1
    nights = days.recent_nights(origin)
    require(
        nights >= MIN_NIGHTS,
        f"{recording.person} has HRV on {nights} of the last {RECENT_DAYS} nights of the "
        f"recording ({(DAY_START_HOUR + NIGHT.start) % 24}:00 to {DAY_START_HOUR}:00), and a forecast needs "
        f"{MIN_NIGHTS}. Add more nights, or end the recording where its HRV ends.",
    )
    lead_hours = np.append(np.arange(24), 24 * next_night(origin) + NIGHT.start - origin)
    starts = days.first_date + (DAY_START_HOUR + origin + lead_hours).astype("timedelta64[h]")
    start_min = len(recording) - 1 + (starts - recording.local_time()[-1]).astype(np.int64)
    length_min = 60 * np.append(np.ones(24, np.int64), NIGHT.stop - NIGHT.start)
    table = {
        "kind": ["hour"] * 24 + ["night"],
        "time": format_times(recording, start_min),
        "end": format_times(recording, start_min + length_min),
        **dict(zip(COLUMNS, forecast_hrv(model, recording, np.array([origin]))[0].T.round(1), strict=True)),
        "days_measured": days.days_measured(origin),
    }
    return pd.DataFrame(table)
