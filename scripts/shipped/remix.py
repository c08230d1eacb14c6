"""New weeks from real days, labelled by the pacemaker.

Seventy people's light is too little to learn a pacemaker from. The reference is a function of light, so their days can
be shuffled, stretched and dimmed, and labelled afresh.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from biowavenet.chronobiology.labelled import Labelled
from biowavenet.chronobiology.pacemaker import pacemaker_phase
from biowavenet.recording import Recording
from biowavenet.recording.recording import MINUTES_PER_DAY
from biowavenet.simulation.person import PERIOD_SD_HOURS, SENSITIVITY_LOG_SD

_SETTLING_DAYS = 5
_EYE_OVER_WRIST = 2.0


def remixed(
    recordings: Sequence[Recording], people: int, days: int, rng: Generator, *, personal: bool
) -> list[Labelled]:
    """So many new recordings, each from the days of one real person, whose name it keeps.

    With `personal`, each has a settled pacemaker whose period and sensitivity vary as in the simulator. Those teach
    how wide an interval has to be on real light, which the nominal model cannot.
    """
    sources = [(recording, starts) for recording in recordings if len(starts := _whole_days(recording)) >= 3]
    skipped_min = _SETTLING_DAYS * MINUTES_PER_DAY * personal
    minutes = skipped_min + days * MINUTES_PER_DAY
    made = [_shuffled(*sources[index % len(sources)], minutes, rng) for index in range(people)]
    phases_rad = pacemaker_phase(
        made,
        period_shift_hours=rng.normal(0, PERIOD_SD_HOURS * personal, people),
        sensitivity=(_EYE_OVER_WRIST * rng.lognormal(0, SENSITIVITY_LOG_SD, people)) ** personal,
    )
    labelled = []
    for recording, phase_rad in zip(made, phases_rad, strict=True):
        kept = recording.crop(skipped_min, minutes)
        labelled.append(
            Labelled(
                recording=kept,
                group=kept.group,
                reference="simulated" if personal else "model-derived",
                schedule="",
                phase_rad=np.where(kept.worn, phase_rad[skipped_min:], np.nan).astype(np.float32),
                scored_min=np.empty(0, np.int64),
                scored_phase_rad=np.empty(0),
            )
        )
    return labelled


def _whole_days(recording: Recording) -> NDArray[np.int64]:
    """The first rows of the well-worn days, cut at the trough of the person's activity rhythm."""
    moving = np.log1p(recording.channels["activity_counts"])
    turn = np.exp(2j * np.pi * np.arange(len(recording)) / MINUTES_PER_DAY)
    trough_min = np.angle(-np.nansum((moving - np.nanmean(moving)) * turn)) / (2 * np.pi) * MINUTES_PER_DAY
    starts = np.arange(
        round(trough_min) % MINUTES_PER_DAY, len(recording) - MINUTES_PER_DAY + 1, MINUTES_PER_DAY
    )
    return starts[[recording.worn[start : start + MINUTES_PER_DAY].mean() > 0.75 for start in starts]]


def _shuffled(recording: Recording, starts: NDArray[np.int64], minutes: int, rng: Generator) -> Recording:
    count = minutes // MINUTES_PER_DAY * 2 + 2
    # Days mostly follow in their real order, which keeps weekends and runs of late nights.
    chosen = starts[
        np.cumsum(np.where(rng.random(count) < 0.6, 1, rng.integers(99, size=count))) % len(starts)
    ]
    late_min = rng.normal(0, rng.exponential(30), count + 1)
    if rng.random() < 0.25:  # flights, and changes of shift
        late_min += np.cumsum(rng.uniform(-420, 540, count + 1) * (rng.random(count + 1) < 0.12))
    lengths = (MINUTES_PER_DAY + np.diff(late_min)).clip(900, 2000).astype(int)
    rows = np.concatenate(
        [
            start + np.arange(length) * MINUTES_PER_DAY // length
            for start, length in zip(chosen, lengths, strict=True)
        ]
    )
    first = rng.integers(MINUTES_PER_DAY)
    kept = slice(first, first + minutes)
    channels = {name: values[rows[kept]] for name, values in recording.channels.items()}
    # Seasons, weather and sensors change both the level of light and its contrast.
    gain = rng.lognormal(0, 0.7) * np.repeat(rng.lognormal(0, 0.35, count), lengths)[kept]
    lux = 100 * gain * (channels["light_lux"] / 100) ** rng.uniform(0.8, 1.15)
    channels["light_lux"] = lux.clip(max=150_000).round(rng.choice([0, 2, 2])).astype(np.float32)
    return replace(
        recording,
        start=recording.start + starts[0] + first,
        utc_offset_min=np.full(minutes, recording.utc_offset_min[0]),
        channels=channels,
        worn=recording.worn[rows[kept]],
    )
