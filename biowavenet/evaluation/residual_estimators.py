"""Detectors for `compare` that leave the encoder as it is: zero-shot scores and linear probes."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV

from biowavenet.chronobiology.annotated import Annotated, Question, Spans, pool_epochs
from biowavenet.chronobiology.spans import require_both
from biowavenet.errors import require
from biowavenet.evaluation.folds import k_fold
from biowavenet.inference.embeddings import Embedded, embed_each, worn_epochs
from biowavenet.inference.residual import COMPONENTS, Subspace, fit_subspace, require_components
from biowavenet.model.files import Model, load_model
from biowavenet.recording.identity import name_hash
from biowavenet.recording.recording import MINUTES_PER_EPOCH

MOST_HEALTHY = 200
"""People in a reference. More would only take longer."""
_TUNING_FOLDS = 3
# Wide, because the daily rhythm makes most of an embedding's variance: one penalty for both spaces would hide
# its small directions from the probe on the embedding, and flatter the residual.
_INVERSE_PENALTIES = (1.0, 1e-4, 1e-2, 1e2)


def healthy_spans(people: Sequence[Annotated]) -> list[tuple[Annotated, Spans]]:
    """The scored spans without the condition, of at most `MOST_HEALTHY` people, who are chosen by name."""
    free = [(person, Spans(*(part[person.scored.value == 0] for part in person.scored))) for person in people]
    free = [(person, spans) for person, spans in free if len(spans.value)]
    require(free, "The training people have no label of 0, so there is no healthy reference. Add some.")
    return sorted(free, key=lambda pair: name_hash(pair[0].recording.person))[:MOST_HEALTHY]


def healthy_subspace(model: Model, people: Sequence[Annotated], components: int) -> Subspace:
    """The subspace of the worn epochs in `healthy_spans`."""
    free = healthy_spans(people)

    def healthy() -> Iterator[Embedded]:
        everyone = embed_each(model, [person.recording for person, _ in free])
        for (person, spans), embedded in zip(free, everyone, strict=True):
            inside = np.zeros_like(embedded.measured)
            for first, last in np.column_stack([spans.start_min, spans.stop_min]) // MINUTES_PER_EPOCH:
                inside[first:last] = True
            yield embedded.where(inside & worn_epochs(person.recording))

    return fit_subspace(healthy(), components)


class ZeroShot:
    """The length of the residual against the training people's healthy spans. No case's label is used."""

    def __init__(self, *, model: Path = Path("shipped/encoder"), components: int = COMPONENTS) -> None:
        """Choose the space.

        Args:
            model: Whose encoder gives the embeddings.
            components: How many directions of healthy embeddings are removed. With 0, none is.
        """
        self.model, self.components = load_model(model), components
        require(self.model.encoder.config.causal, f"{model} reads the future and cannot be scored here.")
        require_components(components, self.model.encoder.config.width)

    def fit(self, people: Sequence[Annotated]) -> None:
        self.subspace = healthy_subspace(self.model, people, self.components)
        self.chosen: object = str(self.subspace)

    def require_unseen(self, people: Sequence[Annotated]) -> None:
        self.model.require_unseen(people)

    def predict(self, questions: Sequence[Question]) -> list[NDArray[np.float64]]:
        scores = []
        for question, embedded in self._embedded(questions):
            own = np.where(embedded.measured, self.subspace.score(embedded.z), np.nan)
            pooled = pool_epochs(own, question.start_min, question.stop_min, "mean")
            scores.append(np.nan_to_num(pooled, nan=1.0))
        return scores

    def _embedded(self, questions: Sequence[Question]) -> Iterator[tuple[Question, Embedded]]:
        return zip(questions, embed_each(self.model, [each.recording for each in questions]), strict=True)


class LinearProbe(ZeroShot):
    """Logistic regression on the mean residual of each span. Inner folds by group choose its penalty."""

    def fit(self, people: Sequence[Annotated]) -> None:
        require_both([person.targets for person in people], "The labels of the training people")
        super().fit(people)
        rows = np.vstack(self._rows([person.question(person.targets) for person in people]))
        values = np.concatenate([person.targets.value for person in people])
        self.scale = np.sqrt(rows.var(0).mean())
        self.probe = LogisticRegression(class_weight="balanced", solver="newton-cholesky")
        if folds := _inner_folds(people, values):
            search = GridSearchCV(
                self.probe, {"C": _INVERSE_PENALTIES}, scoring="roc_auc", cv=folds, refit=False
            )
            self.chosen = search.fit(rows / self.scale, values).best_params_
            self.probe.set_params(**search.best_params_)
        self.probe.fit(rows / self.scale, values)

    def predict(self, questions: Sequence[Question]) -> list[NDArray[np.float64]]:
        return [self.probe.decision_function(rows / self.scale) for rows in self._rows(questions)]

    def _rows(self, questions: Sequence[Question]) -> list[NDArray[np.float64]]:
        return [
            np.nan_to_num(self.subspace.residual(embedded.means(question.start_min, question.stop_min)))
            for question, embedded in self._embedded(questions)
        ]


def _inner_folds(people: Sequence[Annotated], values: NDArray[np.float64]) -> list[tuple[NDArray, NDArray]]:
    """The rows to train and to test on, of those folds that have both values on both sides."""
    if len({person.group for person in people}) < _TUNING_FOLDS:
        return []
    folds, counts = [], [len(person.targets.value) for person in people]
    for fold in k_fold(people, _TUNING_FOLDS):
        tested = np.repeat([person in fold.test for person in people], counts)
        if set(values[tested]) == set(values[~tested]):
            folds.append((np.flatnonzero(~tested), np.flatnonzero(tested)))
    return folds
