"""BioWaveNet as a forecaster for `compare`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from biowavenet.chronobiology.labelled import Member
from biowavenet.inference.hrv import forecast_hrv
from biowavenet.model.files import Model
from biowavenet.recording import Recording
from biowavenet.training.hrv_config import HrvConfig
from biowavenet.training.hrv_tuning import finetune_forecaster
from biowavenet.training.task_estimator import TaskEstimator


class HrvEstimator(TaskEstimator):
    """A finished forecaster, or one that is trained on each fold."""

    settings, preset = HrvConfig, "hrv"

    def train(self, people: Sequence[Member], folder: Path) -> Model | None:
        return finetune_forecaster(people, self.pretrained, self.config, folder)

    def predict(self, recording: Recording, origins: NDArray[np.int64]) -> NDArray[np.float64]:
        return forecast_hrv(self.model, recording, origins)
