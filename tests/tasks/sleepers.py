"""Made-up people whose HRV follows a known law, and a forecaster in which no weight is zero."""

import numpy as np
import pandas as pd
import torch

from biowavenet.model.files import Model
from biowavenet.model.hrv_head import HrvHead
from biowavenet.recording import Recording
from tests import made_up

CARRY_OVER, SHOCK = 0.7, 0.12
"""Log RMSSD by night is an AR(1) process."""


def sleeper(seed, days=8, start="2024-03-04T10:00", tz=None, level_ms=50.0, awake_ms=np.nan):
    """Asleep from 23:00 to 07:00 on the local clock. `start` is in UTC if there is a zone."""
    rng, minutes = np.random.default_rng(seed), round(1440 * days)
    elapsed = pd.date_range(start, periods=minutes, freq="min")
    local = elapsed.tz_localize("UTC").tz_convert(tz).tz_localize(None)
    nights = SHOCK * rng.normal(size=int(days) + 3)
    for night in range(1, len(nights)):
        nights[night] += CARRY_OVER * nights[night - 1]
    asleep = (local.hour >= 23) | (local.hour < 7)
    night = (local - local[0].normalize() + pd.Timedelta(hours=14)).days
    rmssd_ms = np.where(asleep, level_ms, awake_ms) * np.exp(nights[night] + 0.1 * rng.normal(size=minutes))
    steps = np.where(asleep, 0, rng.poisson(8, minutes))
    return Recording(
        person=f"p{seed}",
        group=f"p{seed}",
        source="made-up",
        start=np.datetime64(start),
        utc_offset_min=np.array((local - elapsed) // pd.Timedelta(minutes=1), np.int16),
        zone_known=tz is not None,
        channels={"rmssd_ms": rmssd_ms.astype(np.float32), "steps": steps.astype(np.float32)},
        worn=np.ones(minutes, bool),
    )


def shaken_forecaster(size=0.3):
    model = Model(made_up.encoder())
    model.task_head = HrvHead(made_up.TOY)
    with torch.no_grad():
        for weight in model.task_head.parameters():
            weight += size * torch.randn_like(weight)
    return model.eval()
