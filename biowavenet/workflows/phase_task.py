"""Circadian phase as a task of `finetune` and `compare`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from biowavenet.chronobiology.labelled import Labelled
from biowavenet.chronobiology.targets import attach_labels
from biowavenet.errors import InputError
from biowavenet.evaluation.cohort import Cohort, CohortSource, load_cohort
from biowavenet.evaluation.comparison import Comparison
from biowavenet.evaluation.registry import PHASE
from biowavenet.evaluation.scores import estimate, results_table, scored_rows
from biowavenet.evaluation.sweep import Sweep
from biowavenet.recording import Recording
from biowavenet.report.files import Outputs
from biowavenet.report.page import comparison_page
from biowavenet.workflows.task import Task

if TYPE_CHECKING:
    from biowavenet.model.files import Model


class PhaseTask(Task[Labelled]):
    """Scored by circular mean absolute error."""

    family = PHASE
    baselines = ("clock", "strong_trees")
    title = "Circadian phase estimators compared"

    def cohort(self, source: CohortSource) -> Cohort[Labelled]:
        return load_cohort(source)

    def people(self, recordings: Sequence[Recording], labels: pd.DataFrame | None) -> list[Labelled]:
        if labels is None:
            raise InputError("There is no reference phase. Give --labels FILE.")
        return attach_labels(recordings, labels, self.config.targets)

    def train(
        self, people: Sequence[Labelled], pretrained: Path | None, config: Any, out: Path
    ) -> "Model | None":
        from biowavenet.training.finetuning import finetune_model

        return finetune_model(people, pretrained, config, out)

    def estimate(self, estimator: Any, people: Sequence[Labelled]) -> NDArray[np.floating]:
        return estimate(estimator, people) % (2 * np.pi)

    def results(
        self, people: Sequence[Labelled], estimates: Mapping[str, NDArray[np.floating]]
    ) -> pd.DataFrame:
        return results_table(scored_rows(people), estimates)

    def outputs(self, sweep: Sweep, cohort: Cohort[Labelled], config: Any) -> Outputs:
        comparison = Comparison(folds=sweep.folds, runs=sweep.runs, cells=sweep.cells, moments=config.moments)
        scored = comparison.rows["person"].unique().tolist()
        floor_h = None if cohort.floor_h is None else float(cohort.floor_h[scored].mean())
        return Outputs(
            tables=comparison.tables,
            predictions=comparison.rows.join(pd.DataFrame(comparison.estimates).add_suffix("_rad")),
            page=comparison_page(
                comparison, title=sweep.title, split=sweep.split, notes=sweep.notes, floor_h=floor_h
            ),
        )

    def summary(self, results: pd.DataFrame) -> str:
        shown = results[["estimator", "cmae_h", "ci_low_h", "ci_high_h", "within_1h", "within_2h", "people"]]
        heading = f"Errors in hours; the reference is {results['reference'].iloc[0]}."
        return f"{heading}\n{shown.round(2).to_string(index=False)}"
