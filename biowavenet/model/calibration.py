"""From a phase head's concentration to the half-width of a 90% interval."""

from dataclasses import dataclass

from torch import Tensor

from biowavenet.chronobiology.phase import RAD_PER_HOUR

COVERAGE = 0.9
_NORMAL_QUANTILE = 1.6449
WHOLE_DAY_HOURS = 12.0


def half_width_rad(concentration: Tensor) -> Tensor:
    """The head's own 90% half-width, before calibration."""
    return _NORMAL_QUANTILE * concentration.rsqrt()


@dataclass(frozen=True, kw_only=True)
class Calibration:
    """What people outside the training set showed about the head's intervals."""

    scale: float
    """Multiplies the head's half-width."""
    groups: int
    """How many independent groups of people set the scale."""
    floor_hours: float = 0.0
    """No half-width is shown below this."""

    def interval_hours(self, concentration: Tensor) -> Tensor:
        """The half-width that users see."""
        hours = half_width_rad(concentration) * (self.scale / RAD_PER_HOUR)
        return hours.clamp(self.floor_hours, WHOLE_DAY_HOURS)
