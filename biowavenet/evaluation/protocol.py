"""What `compare` asks of an estimator."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from biowavenet.chronobiology.annotated import Annotated, Question
from biowavenet.chronobiology.labelled import Labelled, Member
from biowavenet.recording import Recording


class Estimator(Protocol):
    """A causal estimator of circadian phase.

    Its options are the typed keyword arguments of `__init__`. Recordings arrive with only the channels
    that the comparison allows, and never with core temperature. One that may have been trained elsewhere also
    has a method `require_unseen(people)`, which is called before they are scored.
    """

    def fit(self, people: Sequence[Labelled]) -> None:
        """Learn from the training people of one fold. Any tuning or early stopping splits these by group."""

    def predict(
        self, recordings: Sequence[Recording], elapsed_min: Sequence[NDArray[np.int64]]
    ) -> list[NDArray[np.float64]]:
        """The phase in radians at each recording's given minutes (multiples of 5), from earlier rows only."""


class LabelEstimator(Protocol):
    """A detector of one condition. Its options, its channels and `require_unseen` are as for `Estimator`."""

    def fit(self, people: Sequence[Annotated]) -> None:
        """Learn from the `targets` of the training people. Any tuning splits these people by group."""

    def predict(self, questions: Sequence[Question]) -> list[NDArray[np.float64]]:
        """A finite score for each span, higher for the condition, from rows before the span's end only."""


def require_unseen(estimator: object, people: Sequence[Member]) -> None:
    """Let an estimator that was trained elsewhere refuse to be scored on these people."""
    if hasattr(estimator, "require_unseen"):
        estimator.require_unseen(people)
