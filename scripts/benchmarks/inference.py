"""A stream's update and a cohort's phase tables beside their peers, by processor time."""

from benchmark_inference import ratios

from .tables import Row
from .timing import Settings


def run(settings: Settings) -> list[Row]:
    return ratios()
