"""Detectors for `compare` that leave the encoder as it is: zero-shot scores and linear probes."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from biowavenet.chronobiology.annotated import Annotated, Question, Spans, pool_epochs
from biowavenet.chronobiology.spans import require_both
from biowavenet.errors import require
from biowavenet.inference.embeddings import Embedded, embed_recordings, worn_epochs
from biowavenet.inference.residual import COMPONENTS, Subspace, fit_subspace, require_components
from biowavenet.model.files import Model, load_model
from biowavenet.recording.identity import name_hash
from biowavenet.recording.recording import MINUTES_PER_EPOCH

MOST_HEALTHY = 200
"""People in a reference. More would only take longer."""


def healthy_spans(people: Sequence[Annotated]) -> list[tuple[Annotated, Spans]]:
    """The scored spans without the condition, of at most `MOST_HEALTHY` people, who are chosen by name."""
    free = [(person, Spans(*(part[person.scored.value == 0] for part in person.scored))) for person in people]
    free = [(person, spans) for person, spans in free if len(spans.value)]
    require(free, "The training people have no label of 0, so there is no healthy reference. Add some.")
    return sorted(free, key=lambda pair: name_hash(pair[0].recording.person))[:MOST_HEALTHY]


def healthy_subspace(model: Model, people: Sequence[Annotated], components: int) -> Subspace:
    """The subspace of the worn epochs in `healthy_spans`."""

    def healthy() -> Iterator[Embedded]:
        for person, spans in healthy_spans(people):
            (embedded,) = embed_recordings(model, [person.recording])
            inside = np.zeros_like(embedded.measured)
            for first, last in np.column_stack([spans.start_min, spans.stop_min]) // MINUTES_PER_EPOCH:
                inside[first:last] = True
            yield embedded.where(inside & worn_epochs(person.recording))

    return fit_subspace(healthy(), components)


class ZeroShot:
    """The length of the residual against the training people's healthy spans. No case is ever seen."""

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

    def require_unseen(self, people: Sequence[Annotated]) -> None:
        self.model.require_unseen(people)

    def predict(self, questions: Sequence[Question]) -> list[NDArray[np.float64]]:
        scores = []
        for recording, start_min, stop_min, _ in questions:
            (embedded,) = embed_recordings(self.model, [recording])
            own = np.where(embedded.measured, self.subspace.score(embedded.z), np.nan)
            scores.append(np.nan_to_num(pool_epochs(own, start_min, stop_min, "mean"), nan=1.0))
        return scores


class LinearProbe(ZeroShot):
    """Logistic regression on the mean residual of each span."""

    def fit(self, people: Sequence[Annotated]) -> None:
        require_both([person.targets for person in people], "The labels of the training people")
        super().fit(people)
        rows = np.vstack([self._rows(person.question(person.targets)) for person in people])
        # One scale for all numbers, so that the same penalty suits a long embedding and a short residual.
        self.scale = np.sqrt(rows.var(0).mean())
        self.probe = LogisticRegression(C=0.1, class_weight="balanced", max_iter=1000)
        self.probe.fit(rows / self.scale, np.concatenate([person.targets.value for person in people]))

    def predict(self, questions: Sequence[Question]) -> list[NDArray[np.float64]]:
        return [self.probe.decision_function(self._rows(question) / self.scale) for question in questions]

    def _rows(self, question: Question) -> NDArray[np.float64]:
        (embedded,) = embed_recordings(self.model, [question.recording])
        return np.nan_to_num(self.subspace.residual(embedded.means(question.start_min, question.stop_min)))
