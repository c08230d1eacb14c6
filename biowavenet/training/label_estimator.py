"""BioWaveNet as a detector for `compare`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray

from biowavenet.chronobiology.annotated import Annotated, Question, pool_epochs
from biowavenet.config import load
from biowavenet.errors import require
from biowavenet.inference.labels import epoch_scores, label_head
from biowavenet.model.files import Model, load_model
from biowavenet.training.label_config import LabelConfig
from biowavenet.training.label_tuning import finetune_detector


class DetectorEstimator:
    """A finished detector, or one that is trained on each fold."""

    def __init__(
        self,
        *,
        model: Path | None = None,
        pretrained: Path | None = None,
        finetune: str = "people",
        overrides: dict[str, Any] | None = None,
    ) -> None:
        """Choose where the weights come from; with neither of the first two, they start from scratch.

        Args:
            model: A fine-tuned model, scored as it is.
            pretrained: A model to fine-tune on each fold.
            finetune: A fine-tuning preset or YAML file.
            overrides: Values that replace the fine-tuning config's, such as `{frozen: true}`.
        """
        require(
            not (model and overrides),
            "A finished model is scored as it is. Set `model: null` to train with `overrides`.",
        )
        self.saved, self.pretrained = model, pretrained
        # Nobody reads a fold's log, and the baselines set nobody aside for one.
        self.config = replace(load(LabelConfig, "finetune", finetune, overrides), validation_share=0.0)
        require(
            self.config.trainer.devices * self.config.trainer.num_nodes == 1,
            "Each fold trains on one device. Set trainer.devices to 1, and share the work with --jobs.",
        )
        self.model: Model | None = None

    def fit(self, people: Sequence[Annotated]) -> None:
        if self.saved:
            self.model = load_model(self.saved)
            return
        with TemporaryDirectory() as folder:
            self.model = finetune_detector(people, "label", self.pretrained, self.config, Path(folder))

    def require_unseen(self, people: Sequence[Annotated]) -> None:
        assert self.model is not None
        self.model.require_unseen(people)

    def predict(self, questions: Sequence[Question]) -> list[NDArray[np.float64]]:
        assert self.model is not None
        require(
            self.model.encoder.config.causal,
            "A bidirectional model reads the future and cannot be scored here.",
        )
        pooling = label_head(self.model).pooling
        tracks = epoch_scores(self.model, [question.recording for question in questions])
        return [
            np.nan_to_num(pool_epochs(scores, question.start_min, question.stop_min, pooling), nan=0.5)
            for scores, question in zip(tracks, questions, strict=True)
        ]
