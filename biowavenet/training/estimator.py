"""BioWaveNet as an estimator for `compare`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray

from biowavenet.chronobiology.labelled import Labelled
from biowavenet.config import load
from biowavenet.errors import require
from biowavenet.inference.phase import estimate_phase
from biowavenet.model.files import Model, load_model
from biowavenet.recording import Recording
from biowavenet.shards.corpus import Corpus
from biowavenet.shards.writing import write_index, write_shard
from biowavenet.training.config import FinetuneConfig, PretrainConfig
from biowavenet.training.finetuning import finetune_model
from biowavenet.training.pretraining import pretrain_model


class BioWaveNetEstimator:
    """A finished model, or one that is trained on each fold."""

    def __init__(
        self,
        *,
        model: Path | None = None,
        pretrained: Path | None = None,
        pretrain: str | None = None,
        finetune: str = "tiny",
        overrides: dict[str, Any] | None = None,
        window_min: int | None = None,
    ) -> None:
        """Choose where the weights come from; with none of the first three, they start from scratch.

        Args:
            model: A fine-tuned model, scored as it is.
            pretrained: A model to fine-tune on each fold.
            pretrain: A pretraining preset or YAML file, run on each fold's training people.
            finetune: A fine-tuning preset or YAML file.
            overrides: Values that replace the fine-tuning config's, such as `{frozen: true}`.
            window_min: Be blind to the clock and read only this many minutes, as the study's models do.
        """
        require(
            not (model and (pretrain or overrides)),
            "A finished model is scored as it is. Set `model: null` to train with `pretrain` or `overrides`.",
        )
        self.saved, self.pretrained, self.window_min = model, pretrained, window_min
        self.pretraining = load(PretrainConfig, "pretrain", pretrain) if pretrain else None
        # A comparison scores no intervals, and the baselines set nobody aside for them.
        self.finetuning = replace(
            load(FinetuneConfig, "finetune", finetune, overrides), calibration_share=0.0
        )
        if window_min is not None:
            self.finetuning = replace(self.finetuning, window_min=window_min)
        for config in filter(None, (self.pretraining, self.finetuning)):
            require(
                config.trainer.devices * config.trainer.num_nodes == 1,
                "Each fold trains on one device. Set trainer.devices to 1, and share the work with --jobs.",
            )
        self.model: Model | None = None

    def fit(self, people: Sequence[Labelled]) -> None:
        if self.saved:
            self.model = load_model(self.saved)
            require(
                self.window_min in (None, self.model.window_min),
                f"{self.saved} was not trained for window_min {self.window_min}. Set `model: null` to train one.",
            )
            return
        with TemporaryDirectory() as name:
            folder, pretrained = Path(name), self.pretrained
            if self.pretraining and not pretrained:
                write_index(folder, write_shard(folder / "fold.tar", (person.recording for person in people)))
                pretrained = folder / "pretrain"
                pretrain_model(Corpus(folder), self.pretraining, pretrained)
            self.model = finetune_model(people, pretrained, self.finetuning, folder / "finetune")

    def require_unseen(self, people: Sequence[Labelled]) -> None:
        assert self.model is not None
        self.model.require_unseen(people)

    def predict(
        self, recordings: Sequence[Recording], elapsed_min: Sequence[NDArray[np.int64]]
    ) -> list[NDArray[np.float64]]:
        assert self.model is not None
        require(
            self.model.encoder.config.causal,
            "A bidirectional model reads the future and cannot be scored here.",
        )
        return [phases.phase_rad for phases in estimate_phase(self.model, recordings, elapsed_min)]
