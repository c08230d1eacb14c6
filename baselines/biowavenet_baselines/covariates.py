"""What age, sex and the like say about a condition, with no recording at all."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from biowavenet.chronobiology.annotated import Annotated, Question
from biowavenet.chronobiology.spans import require_both
from biowavenet.errors import require


class Covariates:
    """Logistic regression on the covariates and their squares, since many conditions peak in middle age."""

    def __init__(self, *, names: tuple[str, ...] | None = None) -> None:
        """Choose the covariates.

        Args:
            names: Some of `spans.covariates`; by default all of them.
        """
        self.names = names
        # Balanced, so that scores do not move with each fold's share of cases and can be ranked together.
        self.model = make_pipeline(
            SimpleImputer(keep_empty_features=True),
            StandardScaler(),
            LogisticRegression(class_weight="balanced"),
        )

    def fit(self, people: Sequence[Annotated]) -> None:
        offered = people[0].covariates
        require(
            offered and {name.lower() for name in self.names or ()} <= set(offered),
            "List the covariates, which are kinds in the label file, as in --spans.covariates [age,male].",
        )
        require_both([person.scored for person in people], "The labels of the training people")
        rows = [self._rows(person.question(person.scored)) for person in people]
        self.model.fit(np.concatenate(rows), np.concatenate([person.scored.value for person in people]))

    def predict(self, questions: Sequence[Question]) -> list[NDArray[np.float64]]:
        rows = [self._rows(question) for question in questions]
        scores = self.model.predict_proba(np.concatenate(rows))[:, 1]
        return np.split(scores, np.cumsum([len(own) for own in rows])[:-1])

    def _rows(self, question: Question) -> NDArray[np.float64]:
        facts = np.array([question.covariates[name.lower()] for name in self.names or question.covariates])
        return np.tile(np.append(facts, facts**2), (len(question.start_min), 1))
