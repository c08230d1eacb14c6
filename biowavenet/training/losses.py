"""Loss terms. Each is a sum with its count, so that ranks can divide by the count over all of them."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from biowavenet.model.calibration import COVERAGE, half_width_rad
from biowavenet.model.heads import PhaseEstimate
from biowavenet.model.master import wrap

# Below about 5 minutes of error the absolute value is rounded off, so that its gradient does not chatter.
_SMOOTHING_RAD = 0.02


class Term(NamedTuple):
    """A mean that has not been divided yet."""

    total: Tensor
    items: Tensor


def summed(values: Tensor, scored: Tensor) -> Term:
    """The values where `scored` is true."""
    return Term(torch.where(scored, values, 0).sum(), scored.sum())


def masked_signal_loss(predicted: Tensor, actual: Tensor, measured: Tensor, hidden: Tensor) -> Term:
    """Squared error on the values that were both measured and hidden."""
    return summed((predicted - actual).square(), measured & hidden)


def info_nce(positive: Tensor, negatives: Tensor, usable: Tensor, temperature: float) -> Tensor:
    """Cross-entropy of the positive similarity [...] against the usable negative ones [..., M]."""
    logits = torch.cat([positive[..., None], negatives.masked_fill(~usable, -math.inf)], -1) / temperature
    return logits.logsumexp(-1) - logits[..., 0]


def absolute_phase_error(phase_rad: Tensor, reference_rad: Tensor) -> Term:
    """Circular absolute error, which is what results are scored by. NaN references are skipped."""
    error = wrap(phase_rad - reference_rad.nan_to_num())
    return summed((error.square() + _SMOOTHING_RAD**2).sqrt(), reference_rad.isfinite())


def interval_loss(estimate: PhaseEstimate, reference_rad: Tensor) -> Term:
    """Pinball loss whose minimum is the half-width that covers 90% of the errors, whatever their shape.

    The mean is held, so that hard epochs keep their pull on it. Logarithms give narrow and wide intervals equal say.
    """
    error_rad = wrap(estimate.phase_rad.detach() - reference_rad.nan_to_num()).abs().clamp(min=_SMOOTHING_RAD)
    excess = (error_rad / half_width_rad(estimate.concentration)).log()
    return summed(torch.maximum(COVERAGE * excess, (COVERAGE - 1) * excess), reference_rad.isfinite())
