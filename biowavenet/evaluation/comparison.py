"""A finished sweep and the tables that follow from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from biowavenet.evaluation.breakdowns import breakdown, day_against_night, history_bands
from biowavenet.evaluation.folds import Fold
from biowavenet.evaluation.runs import Run
from biowavenet.evaluation.scores import (
    paired_differences,
    person_errors,
    reference_kind,
    scored_rows,
    summarise,
)
from biowavenet.evaluation.sweep import Cell


@dataclass(frozen=True, kw_only=True, eq=False)
class Comparison:
    """Every run has an estimate for every one of `rows`, so all scores are on the same moments."""

    folds: Sequence[Fold]
    runs: Sequence[Run]
    cells: Mapping[str, Sequence[Cell]]
    """By the run's label, one for each fold."""
    moments: Sequence[int] = ()
    """The orders of the circular moments to report beside the first, which is the CMAE."""

    @cached_property
    def rows(self) -> pd.DataFrame:
        """`scored_rows` of each fold's test people in turn, with the fold's number from 1."""
        counts = [sum(len(person.scored_min) for person in fold.test) for fold in self.folds]
        rows = scored_rows([person for fold in self.folds for person in fold.test])
        return rows.assign(fold=np.repeat(np.arange(1, len(counts) + 1), counts))

    @cached_property
    def estimates(self) -> dict[str, NDArray[np.float32]]:
        """Each run's phase for `rows`, by its label."""
        return {
            label: np.concatenate([cell.estimate for cell in cells]) for label, cells in self.cells.items()
        }

    @property
    def main_estimates(self) -> dict[str, NDArray[np.float32]]:
        """`estimates` of each estimator's main run."""
        return {run.name: self.estimates[run.label] for run in self.runs if run.main}

    @cached_property
    def errors(self) -> dict[str, pd.DataFrame]:
        """`person_errors` of each run, with the fold that tested each person."""
        folds = self.rows.groupby("person", observed=True)["fold"].first()
        return {
            label: person_errors(self.rows, phase_rad, self.moments).assign(fold=folds)
            for label, phase_rad in self.estimates.items()
        }

    @cached_property
    def fold_scores(self) -> pd.DataFrame:
        """Each run's CMAE on each fold, with what the fit cost and what its tuning chose."""
        return pd.DataFrame(
            {"run": label, "fold": fold, "cmae_h": cmae_h, "seconds": cell.seconds, "chosen": cell.chosen}
            for label, errors in self.errors.items()
            for fold, cmae_h in errors.groupby("fold")["cmae_h"].mean().items()
            for cell in [self.cells[label][fold - 1]]
        )

    @cached_property
    def sweep(self) -> pd.DataFrame:
        """The results table with a row for every run."""
        reference = reference_kind(self.rows)
        across_folds = self.fold_scores.groupby("run")["cmae_h"].agg(fold_mean_h="mean", fold_sd_h="std")
        table = pd.DataFrame(
            {"estimator": run.name}
            | summarise(self.errors[run.label].drop(columns="fold"))
            | {"reference": reference, "modality": run.modality, "window_min": run.window_min}
            | across_folds.loc[run.label].to_dict()
            # The pacemaker would be scored against its own equations.
            | {"competitor": not (run.estimator == "pacemaker" and "model-derived" in reference)}
            | {"causal": run.options.get("preprocessing") != "study"}
            for run in self.runs
        )
        return table.astype({"window_min": "Int64"})

    @property
    def results(self) -> pd.DataFrame:
        """The rows of `sweep` for each estimator's main run."""
        return self.sweep[[run.main for run in self.runs]].reset_index(drop=True)

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Each of these is saved as a CSV file. Each score names its reference."""
        rows, main = self.rows, self.main_estimates
        people = pd.concat({name: self.errors[name] for name in main}, names=["estimator"]).reset_index()
        scores = {
            "sweep": self.sweep,
            "paired": paired_differences(self.errors, list(main)),
            "people": people,
            "fold_scores": self.fold_scores,
            "day_night": day_against_night(rows, main),
            "by_schedule": breakdown(rows, main, rows["schedule"]),
            "by_history": breakdown(rows, main, history_bands(rows)),
            "results": self.results,
        }
        reference = reference_kind(rows)
        return {name: table.assign(reference=reference) for name, table in scores.items()}
