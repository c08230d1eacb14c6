"""BioWaveNet as a detector for `compare`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from biowavenet.chronobiology.annotated import Annotated, Question, pool_epochs
from biowavenet.inference.labels import epoch_scores, label_head
from biowavenet.model.files import Model
from biowavenet.training.label_config import LabelConfig
from biowavenet.training.label_tuning import finetune_detector
from biowavenet.training.task_estimator import TaskEstimator


class DetectorEstimator(TaskEstimator):
    """A finished detector, or one that is trained on each fold."""

    settings, preset = LabelConfig, "epochs"

    def train(self, people: Sequence[Annotated], folder: Path) -> Model | None:
        return finetune_detector(people, "label", self.pretrained, self.config, folder)

    def predict(self, questions: Sequence[Question]) -> list[NDArray[np.float64]]:
        pooling = label_head(self.model).pooling
        tracks = epoch_scores(self.model, [question.recording for question in questions])
        return [
            np.nan_to_num(pool_epochs(scores, question.start_min, question.stop_min, pooling), nan=0.5)
            for scores, question in zip(tracks, questions, strict=True)
        ]
