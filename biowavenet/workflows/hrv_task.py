"""Forecasting HRV as a task of `finetune` and `compare`."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from biowavenet.chronobiology.labelled import Member
from biowavenet.errors import require
from biowavenet.evaluation.cohort import Cohort
from biowavenet.evaluation.hrv_scores import HrvScores, estimate_hrv, outcome_rows
from biowavenet.evaluation.sweep import Sweep
from biowavenet.inference.hrv import COLUMNS
from biowavenet.inference.hrv_days import MIN_NIGHTS, RECENT_DAYS, by_day, checkable_origins
from biowavenet.recording import Recording
from biowavenet.report.files import Outputs
from biowavenet.report.hrv_page import hrv_page
from biowavenet.training.hrv_config import HrvConfig
from biowavenet.workflows.task import Task, settings

if TYPE_CHECKING:
    from biowavenet.model.files import Model

logger = logging.getLogger(__name__)


class HrvTask(Task[Member]):
    """The targets are the recordings' own later RMSSD. Scored by RMSE."""

    family = "hrv"
    baselines = ("persistence", "exponential_mean", "feature_forest")
    title = "HRV forecasts compared"

    def people(self, recordings: Sequence[Recording], labels: pd.DataFrame | None) -> list[Member]:
        require(labels is None, "The task hrv takes its targets from rmssd_ms. Remove --labels.")
        with_hrv = (recording for recording in recordings if "rmssd_ms" in recording.channels)
        enough = [recording for recording in with_hrv if len(checkable_origins(by_day(recording)))]
        needed = f"rmssd_ms on {MIN_NIGHTS + 1} nights within {RECENT_DAYS + 1} days"
        require(enough, f"There is too little HRV: nobody has {needed}. Give --data that does.")
        if left_out := len(recordings) - len(enough):
            logger.info(f"{left_out} of {len(recordings)} recordings are left out, for want of {needed}.")
        return [Member(recording=recording, group=recording.group) for recording in enough]

    def train(
        self, people: Sequence[Member], pretrained: Path | None, config: Any, out: Path
    ) -> "Model | None":
        from biowavenet.training.hrv_tuning import finetune_forecaster

        return finetune_forecaster(people, pretrained, settings(HrvConfig, config), out)

    def estimate(self, estimator: Any, people: Sequence[Member]) -> NDArray[np.floating]:
        return estimate_hrv(estimator, people)

    def results(
        self, people: Sequence[Member], estimates: Mapping[str, NDArray[np.floating]]
    ) -> pd.DataFrame:
        return HrvScores(outcome_rows(people), estimates).results()

    def outputs(self, sweep: Sweep, cohort: Cohort[Member], config: Any) -> Outputs:
        scores = HrvScores(outcome_rows(sweep.tested), sweep.estimates)
        forecasts = {
            label: scores.rows.join(pd.DataFrame(x, columns=COLUMNS)) for label, x in sweep.estimates.items()
        }
        return Outputs(
            tables={
                "results": scores.results(),
                "paired": scores.paired(),
                "people": scores.people(),
                "fold_scores": sweep.fits,
            },
            predictions=pd.concat(forecasts, names=["estimator"]).reset_index(level=0),
            page=hrv_page(sweep, scores),
        )

    def summary(self, results: pd.DataFrame) -> str:
        return super().summary(results.drop(columns=["coverage_low", "coverage_high", "width_ms"]))
