"""How far the channels lie from what the person's own past expects at this circadian phase."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.signal import lfilter

from biowavenet.inference.levels import FROM_PULSE
from biowavenet.inference.past import blocks_with_past
from biowavenet.recording.recording import MINUTES_PER_EPOCH

Floats = NDArray[np.float64]

ORDINARY = 1.5
"""A score up to this needs no explanation."""

# Running means for a sudden change and for a slow one: the time constant in minutes, and a factor on spreads.
_VIEWS = ((15.0, 1.3), (120.0, 1.0))
# Behaviour and weather have longer tails than a Gaussian, and would otherwise use up the false alarms. The
# channels' order matters: light and movement come first, so that the rest are judged given them.
_LEEWAY = np.where(FROM_PULSE, 1.0, 1.8)
_LEAST_COVERAGE, _LEAST_EPOCHS = 0.4, 18
_PERSISTENCE_MIN = 60
_UNUSUAL, _USUAL_SHARE = 4.0, 0.75
# On the population's scale. A short past is taken to vary more than it shows, and no sensor is exact.
_PRIOR_VARIANCE, _LEAST_VARIANCE = 0.25, 0.03**2


class Anomalies(NamedTuple):
    """One row for each epoch, from data up to its end."""

    score: Floats
    """Roughly standard normal while all is as usual; NaN where nothing can be judged."""
    blamed: NDArray[np.bool_]
    """[epoch, input channel] the channels that make the score more than ordinary."""


class _View(NamedTuple):
    means: Floats
    """[epoch, F + input channel] of the context and the levels."""
    active: NDArray[np.bool_]
    """[epoch, input channel] measured now, and for enough of the mean."""
    time_constant_min: float
    leeway: float


def phase_context(phase_rad: NDArray[np.floating]) -> Floats:
    """[epoch, 2] lets each channel have a daily rhythm."""
    return np.column_stack([np.cos(phase_rad), np.sin(phase_rad)])


def score_anomalies(levels: Floats, context: Floats) -> Anomalies:
    """Mahalanobis distances of running means, given the context, under a Gaussian fitted to the past.

    The channels are judged together, so a fast pulse is unusual at rest and not on a run. One that is
    missing is left out of the Gaussian, and nothing is put in its place.

    Args:
        levels: [epoch, input channel] on the population's scale, NaN where not measured.
        context: [epoch, F] what may explain the levels and is itself never unusual, such as the phase.
    """
    views = [_view(levels, context, *view) for view in _VIEWS]
    found = Anomalies(np.full(len(levels), np.nan), np.zeros(levels.shape, bool))
    for block, past in blocks_with_past(len(levels)):
        earlier = np.nan_to_num(found.score[past])
        # An episode must not become the norm, but a change that stays must.
        usual = past.start + np.flatnonzero(earlier <= max(_UNUSUAL, np.quantile(earlier, _USUAL_SHARE)))
        for view in views:
            was_active = view.active[usual]
            active = view.active[block] & (was_active.sum(0) >= _LEAST_EPOCHS)
            codes = active @ (1 << np.arange(active.shape[1]))
            for code in np.unique(codes[codes > 0]):
                channels = np.flatnonzero(active[codes == code][0])
                alike = usual[was_active[:, channels].all(1)]
                if len(alike) >= _LEAST_EPOCHS:
                    _judge(
                        found,
                        view,
                        views[0].means,
                        block.start + np.flatnonzero(codes == code),
                        alike,
                        channels,
                    )
    return found


def _view(levels: Floats, context: Floats, time_constant_min: float, leeway: float) -> _View:
    kept, values = np.exp(-MINUTES_PER_EPOCH / time_constant_min), np.hstack([context, levels])
    measured = np.isfinite(values)
    coverage, sums = lfilter([1 - kept], [1, -kept], [measured, np.nan_to_num(values)], axis=1)
    active = (measured & (coverage > _LEAST_COVERAGE))[:, context.shape[1] :]
    return _View(sums / np.maximum(coverage, 1e-9), active, time_constant_min, leeway)


def _judge(
    found: Anomalies, view: _View, latest: Floats, rows: NDArray, past: NDArray, channels: NDArray
) -> None:
    """Raise the score of these rows to what this view makes of them. They and the past all have these channels."""
    given, leeway = view.means.shape[1] - len(_LEEWAY), _LEEWAY[channels]
    columns = np.append(np.arange(given), given + channels)
    usual = view.means[past][:, columns]
    independent = len(past) * MINUTES_PER_EPOCH / (2 * view.time_constant_min + _PERSISTENCE_MIN)
    ridge = _PRIOR_VARIANCE / independent + _LEAST_VARIANCE
    root = np.linalg.cholesky(np.cov(usual.T) + ridge * np.eye(len(columns)))
    root[:, given:] *= leeway
    now, lately = (np.array([view.means[rows], latest[rows]])[..., columns] - usual.mean(0)) @ np.linalg.inv(
        root
    ).T
    # The fit is less sure after a short past, and at a phase that it has hardly seen.
    doubt = view.leeway * np.sqrt(1 + (1 + np.square(now[:, :given]).sum(1, keepdims=True)) / independent)
    now, lately = now[:, given:] / doubt, lately[:, given:] / doubt
    length = np.linalg.norm(now, axis=1) + 1e-9
    # A long mean outlasts its cause, so it counts only as far as the latest minutes bear it out.
    score = _deviate(np.clip((lately * now).sum(1) / length, 0, length) ** 2, leeway)

    higher = ~(score <= found.score[rows])
    found.score[rows[higher]], found.blamed[rows[higher]] = score[higher], False
    own = root[given:, given:]
    for at in np.flatnonzero(higher & (score > ORDINARY)):
        found.blamed[rows[at], channels[_responsible(own @ now[at], own @ own.T, leeway)]] = True


def _deviate(squared: Floats, leeway: Floats) -> Floats:
    """A squared distance as a normal deviate (Satterthwaite, then Wilson and Hilferty), for any channels."""
    expected = np.sum(leeway**-2)
    variance = 2 * np.sum(leeway**-4) / (9 * expected**2)
    return (np.cbrt(squared / expected) - 1 + variance) / np.sqrt(variance)


def _responsible(difference: Floats, covariance: Floats, leeway: Floats) -> list[int]:
    """Leave out the channel that explains most, until the rest are ordinary."""
    left, blamed = list(range(len(difference))), list[int]()
    while left:
        precision = np.linalg.inv(covariance[left][:, left])
        pull = precision @ difference[left]
        if blamed and _deviate(pull @ difference[left], leeway[left]) <= ORDINARY:
            break
        blamed.append(left.pop(int(np.argmax(pull**2 / precision.diagonal()))))
    return blamed
