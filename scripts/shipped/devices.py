"""The ways in which real devices and wearers differ from the simulator's, applied to training people."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d

from biowavenet.recording import Recording
from biowavenet.recording.wear import off_wrist_so_far

Signal = NDArray[np.floating]


def as_worn(recording: Recording, channels: Collection[str], rng: Generator) -> Recording:
    """These channels as some real device would give them. The recording needs counts, which show its rest."""
    counts = recording.channels["activity_counts"]
    effort = counts / np.nanmean(counts)
    resting = uniform_filter1d((effort > 0.3).astype(np.float32), 121) < 0.2
    made = {"acc_net_g": _acceleration, "steps": _steps}
    columns: dict[str, Signal] = {
        name: recording.channels[name] if name in recording.channels else made[name](effort, rng)
        for name in channels
        if name in recording.channels or name in made
    }
    if "activity_counts" in columns:
        # Vendors' counts differ a hundredfold, and some have a dead band.
        columns["activity_counts"] = (counts * rng.lognormal(0, 1.2)).round() * (
            effort > rng.choice([0, 0.15])
        )
    for name in ("heart_rate_bpm", "steps"):
        if name in columns and rng.random() < 0.15:
            columns[name] = _held(columns[name], rng.choice([5, 15]))
    if "heart_rate_bpm" in columns and rng.random() < 0.35:
        sampled = rng.random(len(counts)) < 1 / rng.uniform(2, 12)
        columns["heart_rate_bpm"] = _hidden(columns["heart_rate_bpm"], ~sampled)
    if "rmssd_ms" in columns and rng.random() < 0.6:
        columns["rmssd_ms"] = pd.Series(columns["rmssd_ms"]).ffill(limit=4).to_numpy()
    for name in ("rmssd_ms", "spo2_pct"):
        if name in columns and rng.random() < 0.6:
            columns[name] = _hidden(columns[name], ~resting)

    off = np.zeros(len(counts), bool)
    if rng.random() < (0.04 if "light_lux" in columns else 0.2):
        off = uniform_filter1d(resting.astype(np.float32), 61) > 0.1  # on the bedside table every night
    if rng.random() < 0.7:
        off |= off_wrist_so_far(columns, len(counts))
    return replace(recording, channels={name: _hidden(values, off) for name, values in columns.items()})


def _acceleration(effort: Signal, rng: Generator) -> Signal:
    return effort ** rng.uniform(0.7, 1) * rng.lognormal(np.log(0.025), 0.4) + rng.uniform(0, 0.008)


def _steps(effort: Signal, rng: Generator) -> Signal:
    walking = np.maximum(effort * rng.lognormal(0, 0.4, len(effort)) - rng.uniform(1, 2.5), 0)
    return (120 * np.tanh(walking * rng.lognormal(np.log(0.15), 0.4))).round()


def _held(values: Signal, minutes: int) -> Signal:
    """Means over so many minutes, each shown from the minute in which it ends."""
    ends = np.maximum((np.arange(len(values)) + 1) // minutes * minutes - 1, 0)
    return np.convolve(values, np.full(minutes, 1 / minutes))[ends]


def _hidden(values: Signal, where: NDArray[np.bool_]) -> NDArray[np.float32]:
    return np.where(where, np.nan, values).astype(np.float32)
