"""The zero-shot score with hand-crafted features in the place of embeddings."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from biowavenet.chronobiology.annotated import Annotated, Question, are_epochs
from biowavenet.evaluation.inputs import usable_channels
from biowavenet.evaluation.residual_estimators import healthy_spans
from biowavenet.recording.recording import MINUTES_PER_EPOCH
from biowavenet_baselines.span_features import epoch_features, span_features


class ZeroShotFeatures:
    """The distance from the healthy spans' mean, in their standard deviations, on the forest's features."""

    def fit(self, people: Sequence[Annotated]) -> None:
        self.channels, self.by_epoch = usable_channels(people), are_epochs(person.scored for person in people)
        self.scaler = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler())
        self.scaler.fit(
            np.vstack([self._rows(person.question(spans)) for person, spans in healthy_spans(people)])
        )

    def predict(self, questions: Sequence[Question]) -> list[NDArray[np.float64]]:
        return [np.linalg.norm(self.scaler.transform(self._rows(question)), axis=1) for question in questions]

    def _rows(self, question: Question) -> NDArray[np.float64]:
        recording, start_min, stop_min, _ = question
        if self.by_epoch:
            rows = epoch_features(recording, self.channels)[start_min // MINUTES_PER_EPOCH]
        else:
            spans = zip(start_min, stop_min, strict=True)
            rows = np.array([span_features(recording.crop(*span), self.channels) for span in spans])
        return rows.astype(float)
