"""Measured DLMOs correct a person's later estimates.

The model's error is taken to be a lasting part, the person's own, plus a passing part that belongs to the
schedule of the day. A measurement shows their sum, with assay noise. The correction is the best linear guess
of the error at each later time (Gaussian process regression), so it starts near the whole difference and
fades to the lasting share.
"""

import logging
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from biowavenet.chronobiology.phase import DLMO_RAD, RAD_PER_MIN, wrap
from biowavenet.recording.recording import MINUTES_PER_DAY

MAX_CARRY_DAYS = 7
"""A DLMO waits this long for an `ok` estimate to be compared with."""
_KEPT = 16
# Shares of the variance of a measured difference; the rest is the assay's. scripts/score_stream.py checks them.
_LASTING, _PASSING = 0.7, 0.27
_PASSING_MIN = 4 * MINUTES_PER_DAY

logger = logging.getLogger(__name__)


@dataclass
class Personal:
    """One person's DLMOs, in minutes since 1970."""

    waiting_min: list[float] = field(default_factory=list)
    """Those that no estimate has been compared with yet."""
    differences: list[list[float]] = field(default_factory=list)
    """For the latest others: the DLMO, the minute of the comparison, and the measured less the estimated phase."""

    def add(self, dlmo_min: float) -> None:
        """Take a measurement. Given twice, it counts once."""
        if dlmo_min not in [*self.waiting_min, *(known for known, *_ in self.differences)]:
            self.waiting_min.append(dlmo_min)

    def correct(
        self, minute: NDArray[np.int64], phase_rad: NDArray[np.float64], ok: NDArray[np.bool_]
    ) -> NDArray[np.float64]:
        """The model's next rows, corrected. Where calls split the rows changes nothing.

        A DLMO is compared with the first `ok` row after it, since the error of a model that is still warming
        up will not last. Until then, estimates repeat the measurement.
        """
        corrected = phase_rad + self._shift_rad(minute)
        for dlmo_min in sorted(self.waiting_min):
            carried = (minute > dlmo_min) & (minute <= dlmo_min + MAX_CARRY_DAYS * MINUTES_PER_DAY)
            difference_rad = wrap(DLMO_RAD + (minute - dlmo_min) * RAD_PER_MIN - phase_rad)
            corrected[carried] = (phase_rad + difference_rad)[carried]
            if (carried & ok).any():
                row = (carried & ok).argmax()
                self.differences.append([dlmo_min, float(minute[row]), float(difference_rad[row])])
                self.differences = sorted(self.differences)[-_KEPT:]
                corrected[row:] = phase_rad[row:] + self._shift_rad(minute[row:])
                self.waiting_min.remove(dlmo_min)
            elif (minute > dlmo_min + MAX_CARRY_DAYS * MINUTES_PER_DAY).any():
                logger.warning("A DLMO was dropped: no `ok` estimate came within %d days.", MAX_CARRY_DAYS)
                self.waiting_min.remove(dlmo_min)
        return corrected % (2 * np.pi)

    def _shift_rad(self, minute: NDArray[np.int64]) -> NDArray[np.float64] | float:
        if not self.differences:
            return 0.0
        _, when, difference_rad = np.transpose(self.differences)
        # Near half a turn, two like differences could have opposite signs.
        difference_rad = difference_rad[-1] + wrap(difference_rad - difference_rad[-1])
        measured = _covariance(when, when) + (1 - _LASTING - _PASSING) * np.eye(len(when))
        return _covariance(minute, when) @ np.linalg.solve(measured, difference_rad)


def _covariance(first_min: NDArray, second_min: NDArray) -> NDArray[np.float64]:
    return _LASTING + _PASSING * np.exp(-np.abs(first_min[:, None] - second_min) / _PASSING_MIN)
