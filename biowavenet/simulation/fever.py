"""A fever laid over a recording, for measuring detectors. The simulator's own output does not change."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from biowavenet.recording import CHANNELS, Recording

# For each degree of core temperature. The pulse follows the bedside rule of about 10 beats a degree;
# the others are guesses with the right sign.
_ADDED = {"core_temp_c": 1.0, "heart_rate_bpm": 9.0, "skin_temp_c": 0.6, "spo2_pct": -0.4}
_MULTIPLIED = {"rmssd_ms": 0.78, "activity_counts": 0.8, "acc_net_g": 0.85, "steps": 0.7}
_FRACTIONAL = ("core_temp_c", "skin_temp_c", "rmssd_ms", "acc_net_g")


@dataclass(frozen=True, kw_only=True)
class Fever:
    """Core temperature rises evenly to its peak, stays there, and falls as it rose."""

    start_min: int
    stop_min: int
    peak_c: float
    """Above the person's usual temperature."""
    rise_min: int

    def excess_c(self, minutes: int) -> NDArray[np.float64]:
        """The rise in core temperature in each minute of a recording."""
        minute = np.arange(minutes)
        inside_min = np.minimum(minute - self.start_min, self.stop_min - minute)
        return self.peak_c * np.clip(inside_min / self.rise_min, 0, 1)


def draw_fever(rng: Generator, start_min: int) -> Fever:
    """A fever of 1 to 2.5 degrees that rises over 2 to 6 hours and lasts 1 to 3 days."""
    return Fever(
        start_min=start_min,
        stop_min=start_min + int(rng.integers(24 * 60, 72 * 60)),
        peak_c=rng.uniform(1, 2.5),
        rise_min=int(rng.integers(2 * 60, 6 * 60)),
    )


def with_fever(recording: Recording, fever: Fever) -> Recording:
    """The recording as it would have been. Gaps stay gaps, and a device off the wrist feels nothing."""
    excess_c = fever.excess_c(len(recording)) * recording.worn
    channels = {}
    for name, values in recording.channels.items():
        changed = values * _MULTIPLIED.get(name, 1.0) ** excess_c + _ADDED.get(name, 0.0) * excess_c
        if name not in _FRACTIONAL:
            # A detector must not find the fever by decimals that the sensor never writes.
            changed = values + (changed - values).round()
        channels[name] = changed.clip(CHANNELS[name].low, CHANNELS[name].high).astype(np.float32)
    return replace(recording, channels=channels)
