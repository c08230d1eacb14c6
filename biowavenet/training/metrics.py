"""Circular metrics for torchmetrics. References that are NaN are skipped."""

from typing import Any

import torch
from torch import Tensor
from torchmetrics import Metric

from biowavenet.chronobiology.phase import RAD_PER_HOUR
from biowavenet.model.master import wrap


class CircularMeanAbsoluteError(Metric):
    """The study's CMAE, in hours."""

    higher_is_better = False
    full_state_update = False
    total: Tensor
    items: Tensor

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.add_state("total", torch.tensor(0.0), dist_reduce_fx="sum")
        self.add_state("items", torch.tensor(0), dist_reduce_fx="sum")

    def score(self, error_hours: Tensor) -> Tensor:
        """What is averaged."""
        return error_hours

    def update(self, phase_rad: Tensor, reference_rad: Tensor) -> None:
        error_hours = wrap(phase_rad - reference_rad)[reference_rad.isfinite()].abs() / RAD_PER_HOUR
        self.total += self.score(error_hours).sum()
        self.items += error_hours.numel()

    def compute(self) -> Tensor:
        return self.total / self.items


class ShareWithin(CircularMeanAbsoluteError):
    """The share of estimates within so many hours of the reference."""

    higher_is_better = True

    def __init__(self, hours: float, **options: Any) -> None:
        super().__init__(**options)
        self.hours = hours

    def score(self, error_hours: Tensor) -> Tensor:
        return error_hours <= self.hours
