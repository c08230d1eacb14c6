"""What BioWaveNet's estimators for tasks other than phase share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from biowavenet.chronobiology.labelled import Member
from biowavenet.config import load
from biowavenet.errors import require
from biowavenet.model.files import Model, load_model
from biowavenet.training.config import RunConfig


class TaskEstimator(ABC):
    """A finished model, or one that is trained on each fold. A subclass adds `predict`."""

    settings: type[RunConfig]
    preset: str
    """The fine-tuning preset, where none is named."""
    model: Model
    """Set by `fit`."""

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
            finetune: A fine-tuning preset or YAML file.
            overrides: Values that replace the fine-tuning config's, such as `{frozen: true}`.
        """
        require(
            not (model and overrides),
            "A finished model is scored as it is. Set `model: null` to train with `overrides`.",
        )
        self.saved, self.pretrained = model, pretrained
        # Nobody reads a fold's log, and the baselines set nobody aside for one.
        config = load(self.settings, "finetune", finetune or self.preset, overrides)
        self.config: Any = replace(config, validation_share=0.0)
        require(
            config.trainer.devices * config.trainer.num_nodes == 1,
            "Each fold trains on one device. Set trainer.devices to 1, and share the work with --jobs.",
        )

    @abstractmethod
    def train(self, people: Sequence[Any], folder: Path) -> Model | None:
        """Fine-tune from `pretrained` under `config`, in a folder that is then thrown away."""

    def fit(self, people: Sequence[Member]) -> None:
        with TemporaryDirectory() as folder:
            model = load_model(self.saved) if self.saved else self.train(people, Path(folder))
        assert model is not None
        require(
            model.encoder.config.causal, "A bidirectional model reads the future and cannot be scored here."
        )
        self.model = model

    def require_unseen(self, people: Sequence[Member]) -> None:
        self.model.require_unseen(people)
