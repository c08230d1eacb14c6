"""The user's own yes-or-no labels as a task of `finetune` and `compare`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from biowavenet.chronobiology.annotated import Annotated
from biowavenet.chronobiology.spans import attach_spans
from biowavenet.errors import InputError, require
from biowavenet.evaluation.cohort import Cohort, TaskConfig
from biowavenet.evaluation.label_scores import Aurocs, estimate_labels, span_rows
from biowavenet.evaluation.sweep import Sweep
from biowavenet.recording import Recording
from biowavenet.report.files import Outputs
from biowavenet.report.label_page import label_page
from biowavenet.training.label_config import LabelConfig
from biowavenet.workflows.task import Task, settings

if TYPE_CHECKING:
    from biowavenet.model.files import Model


class LabelTask(Task[Annotated]):
    """Scored by AUROC."""

    family = "label"

    def __init__(self, config: TaskConfig) -> None:
        super().__init__(config)
        self.baselines = ("feature_forest", "covariates") if config.spans.covariates else ("feature_forest",)
        self.title = f"Detectors of {config.task} compared"

    def people(self, recordings: Sequence[Recording], labels: pd.DataFrame | None) -> list[Annotated]:
        if labels is None:
            raise InputError(f"The task {self.config.task} needs labels of that kind. Give --labels FILE.")
        return attach_spans(recordings, labels, self.config.task, self.config.spans)

    def require_scorable(self, people: Sequence[Annotated]) -> None:
        require(
            set(span_rows(people)["value"]) == {0, 1},
            f"The {len(people)} held-out people do not have both values of {self.config.task}, so there is no "
            "AUROC. Cross-validate with `compare --split kfold`, and fine-tune with --hold_out false.",
        )

    def train(
        self, people: Sequence[Annotated], pretrained: Path | None, config: Any, out: Path
    ) -> "Model | None":
        from biowavenet.training.label_tuning import finetune_detector

        return finetune_detector(people, config.task.lower(), pretrained, settings(LabelConfig, config), out)

    def estimate(self, estimator: Any, people: Sequence[Annotated]) -> NDArray[np.floating]:
        return estimate_labels(estimator, people)

    def results(
        self, people: Sequence[Annotated], estimates: Mapping[str, NDArray[np.floating]]
    ) -> pd.DataFrame:
        return Aurocs(span_rows(people), estimates).results()

    def outputs(self, sweep: Sweep, cohort: Cohort[Annotated], config: Any) -> Outputs:
        rows = pd.concat(
            [span_rows(fold.test).assign(fold=number) for number, fold in enumerate(sweep.folds, 1)],
            ignore_index=True,
        )
        aurocs = Aurocs(rows, sweep.estimates)
        every_run = aurocs.results().assign(modality=[run.modality for run in sweep.runs])
        results = every_run[[run.main for run in sweep.runs]].reset_index(drop=True)
        tables = {
            "results": results,
            "sweep": every_run,
            "paired": aurocs.paired(),
            "fold_scores": sweep.fits,
        }
        return Outputs(
            tables=tables,
            predictions=rows.join(pd.DataFrame(sweep.estimates).add_suffix("_score")),
            page=label_page(sweep, rows, every_run, tables["paired"]),
        )
