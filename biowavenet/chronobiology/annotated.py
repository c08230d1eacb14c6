"""A recording with yes-or-no labels on stretches of it: what every detector trains on and is scored against."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from biowavenet.chronobiology.labelled import Member
from biowavenet.recording import Recording
from biowavenet.recording.recording import MINUTES_PER_EPOCH


class Spans(NamedTuple):
    """Stretches of one recording, in minutes after its start: multiples of 5, in rising order."""

    start_min: NDArray[np.int64]
    stop_min: NDArray[np.int64]
    value: NDArray[np.float64]
    """1 with the condition, 0 without."""


class Question(NamedTuple):
    """What an estimator is shown of a test person."""

    recording: Recording
    start_min: NDArray[np.int64]
    stop_min: NDArray[np.int64]
    covariates: dict[str, float]


@dataclass(frozen=True, kw_only=True, eq=False)
class Annotated(Member):
    """Every span holds measurements from a worn device."""

    targets: Spans
    """What estimators learn from. These are the scored spans, unless `train_on` names finer labels."""
    scored: Spans
    covariates: dict[str, float] = field(default_factory=dict)
    """Facts about the person, such as age; NaN where unknown."""

    @property
    def stratum(self) -> str:
        return f"{self.scored.value.mean():.3f}" if len(self.scored.value) else ""

    def question(self, spans: Spans) -> Question:
        """These spans without their answers."""
        return Question(self.recording, spans.start_min, spans.stop_min, self.covariates)


def are_epochs(spans: Iterable[Spans]) -> bool:
    """Whether these labels say which 5 minutes have the condition, and not just which nights or people."""
    return all((own.stop_min - own.start_min == MINUTES_PER_EPOCH).all() for own in spans)


def measured_epochs(recording: Recording, channels: Sequence[str]) -> NDArray[np.bool_]:
    """For each whole epoch, whether any of these channels has a value in it."""
    epochs = len(recording) // MINUTES_PER_EPOCH
    values = recording.crop(0, epochs * MINUTES_PER_EPOCH).matrix(channels)
    return np.isfinite(values).reshape(epochs, MINUTES_PER_EPOCH * len(channels)).sum(axis=1) > 0


def pool_epochs(
    scores: NDArray[np.float64], start_min: NDArray[np.int64], stop_min: NDArray[np.int64], pooling: str
) -> NDArray[np.float64]:
    """The `mean` or `max` of the epochs' scores within each span. NaN is passed over, and is left if all are."""
    pooled = np.full(len(start_min), np.nan)
    for span, (first, stop) in enumerate(np.column_stack([start_min, stop_min]) // MINUTES_PER_EPOCH):
        inside = scores[first:stop][np.isfinite(scores[first:stop])]
        if len(inside):
            pooled[span] = inside.max() if pooling == "max" else inside.mean()
    return pooled
