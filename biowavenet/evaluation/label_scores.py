"""From a detector's scores to AUROC, with intervals from resampling whole groups."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from biowavenet.chronobiology.annotated import Annotated
from biowavenet.errors import require
from biowavenet.evaluation.inputs import restrict, without_hindsight
from biowavenet.evaluation.protocol import LabelEstimator, require_unseen
from biowavenet.evaluation.statistics import Interval, draw_groups, interval

_CELLS_AT_ONCE = 2**20


def span_rows(people: Sequence[Annotated]) -> pd.DataFrame:
    """One row for each span that is scored: who, when, and the label."""
    who = pd.DataFrame(
        [(person.recording.person, person.group) for person in people], columns=["person", "group"]
    )
    start_min, stop_min, value = map(np.concatenate, zip(*(person.scored for person in people), strict=True))
    rows = who.loc[who.index.repeat([len(person.scored.value) for person in people])].reset_index(drop=True)
    return rows.assign(start_min=start_min, stop_min=stop_min, value=value.astype(int))


def estimate_labels(estimator: LabelEstimator, people: Sequence[Annotated]) -> NDArray[np.float64]:
    """A fitted estimator's score for each of `span_rows(people)`. It is shown no label and no wear flag."""
    questions = [
        replace(person, recording=without_hindsight(person.recording)).question(person.scored)
        for person in restrict(people)
        if len(person.scored.value)
    ]
    if not questions:
        return np.empty(0)
    require_unseen(estimator, people)
    scores, name = estimator.predict(questions), f"{type(estimator).__name__}.predict"
    require(len(scores) == len(questions), f"{name} must return a list with one array for each question.")
    for question, score in zip(questions, scores, strict=True):
        require(
            np.shape(score) == question.start_min.shape and np.isfinite(score).all(),
            f"{name} must return a finite score for each of the {len(question.start_min)} spans asked of "
            f"{question.recording.person}: all estimators are scored on the same rows.",
        )
    return np.concatenate(scores, dtype=np.float64)


class Aurocs:
    """Each estimator's AUROC over `span_rows`, in which every span weighs the same and a tie counts half."""

    def __init__(
        self, rows: pd.DataFrame, scores: Mapping[str, ArrayLike], among: Iterable[str] = ()
    ) -> None:
        """Resample the rows' groups, and those of `among`, so that tasks which share people can be combined."""
        names = pd.Index(sorted({*rows["group"], *among}))
        self.rows, self.groups, codes = rows, len(names), names.get_indexer(rows["group"])
        copies = [
            np.ones(self.groups),
            *(np.bincount(each, minlength=self.groups) for each in draw_groups(self.groups)),
        ]
        weights = np.array(copies, np.float32)
        self.samples = {
            name: _weighted_aurocs(np.asarray(score), rows["value"].to_numpy(), codes, weights)
            for name, score in scores.items()
        }
        """On the cohort itself, and then on each resample."""

    def summarise(self, samples: NDArray[np.float64]) -> Interval:
        """The value and interval of `samples`, or of sums and differences of them."""
        return interval(samples[0], samples[1:], self.groups)

    def results(self) -> pd.DataFrame:
        """A row for each estimator, in the form of `results.csv`."""
        table = pd.DataFrame(
            [(name, *self.summarise(samples)) for name, samples in self.samples.items()],
            columns=["estimator", "auroc", "ci_low", "ci_high"],
        )
        rows = self.rows
        return table.assign(
            people=rows["person"].nunique(), groups=self.groups, spans=len(rows), positive=rows["value"].sum()
        )

    def paired(self) -> pd.DataFrame:
        """Each estimator's AUROC less every other's, on the same resamples."""
        return pd.DataFrame(
            [
                (name, other, *self.summarise(self.samples[name] - self.samples[other]))
                for name, other in permutations(self.samples, 2)
            ],
            columns=["estimator", "against", "difference", "ci_low", "ci_high"],
        )


def _weighted_aurocs(
    score: NDArray[np.float64],
    value: NDArray[np.int64],
    group: NDArray[np.int64],
    weights: NDArray[np.float32],
) -> NDArray[np.float64]:
    """The AUROC under each row of `weights` [resample, group]; NaN where one side has no weight."""
    levels, level = np.unique(score, return_inverse=True)
    shape = (len(levels), weights.shape[1])
    sides = [csr_array(((value == side).astype(float), (level, group)), shape) for side in (0, 1)]
    aurocs, step = [], max(_CELLS_AT_ONCE // len(levels), 1)
    for first in range(0, len(weights), step):
        without, within = (side @ weights[first : first + step].T for side in sides)
        wins = (within * (without.cumsum(axis=0) - without / 2)).sum(axis=0)
        pairs = within.sum(axis=0) * without.sum(axis=0)
        aurocs.append(wins / np.where(pairs > 0, pairs, np.nan))
    return np.concatenate(aurocs)
