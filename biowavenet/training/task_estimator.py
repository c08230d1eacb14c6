"""BioWaveNet as an estimator for `compare`, in a task other than phase."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Generic

from biowavenet.chronobiology.labelled import Person
from biowavenet.config import load
from biowavenet.errors import require
from biowavenet.model.files import Model, load_model
from biowavenet.training.config import RunConfig


class TaskEstimator(ABC, Generic[Person]):
    """A finished model, or one that is trained on each fold."""

    settings: type[RunConfig]
    preset: str
    model: Model

    def __init__(
        self,
        *,
        model: Path | None = None,
        pretrained: Path | None = None,
        finetune: str | None = None,
        overrides: dict[str, Any] | None = None,
    ) -> None:
        """Choose where the weights come from; with neither of the first two, they start from scratch.

        Args:
            model: A fine-tuned model, scored as it is.
            pretrained: A model to fine-tune on each fold.
            finetune: A fine-tuning preset or YAML file, in place of the task's own.
            overrides: Values that replace the fine-tuning config's, such as `{frozen: true}`.
        """
        require(
            not (model and overrides),
            "A finished model is scored as it is. Set `model: null` to train with `overrides`.",
        )
        self.saved, self.pretrained = model, pretrained
        config = load(self.settings, "finetune", finetune or self.preset, overrides)
        # Nobody reads a fold's log, and the baselines set nobody aside for one.
        self.config: Any = replace(config, validation_share=0.0)
        require(
            config.trainer.devices * config.trainer.num_nodes == 1,
            "Each fold trains on one device. Set trainer.devices to 1, and share the work with --jobs.",
        )

    @abstractmethod
    def train(self, people: Sequence[Person], out: Path) -> Model | None:
        """Fine-tune `self.pretrained` under `self.config`."""

    def fit(self, people: Sequence[Person]) -> None:
        with TemporaryDirectory() as folder:
            model = load_model(self.saved) if self.saved else self.train(people, Path(folder))
        assert model is not None
        require(
            model.encoder.config.causal, "A bidirectional model reads the future and cannot be scored here."
        )
        self.model = model

    def require_unseen(self, people: Sequence[Person]) -> None:
        self.model.require_unseen(people)
