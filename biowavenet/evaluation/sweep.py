"""Fit every run on every fold, in parallel. Each finished cell is saved, so a stopped sweep continues."""

import logging
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import pandas as pd
from joblib import Parallel, cpu_count, delayed, parallel_config
from numpy.typing import NDArray
from tqdm import tqdm

from biowavenet.errors import InputError
from biowavenet.evaluation.fingerprints import digest, fold_digests, run_digest
from biowavenet.evaluation.folds import Fold
from biowavenet.evaluation.inputs import restrict
from biowavenet.evaluation.runs import Run
from biowavenet.outputs import staged

logger = logging.getLogger(__name__)

Estimate = Callable[[Any, Sequence[Any]], NDArray[np.floating]]
"""Asks a fitted estimator about test people, and returns one row for each thing that is scored."""


@dataclass(frozen=True)
class Cell:
    """What one run gave on one fold."""

    estimate: NDArray[np.float32]
    seconds: float
    chosen: str
    """The estimator's `chosen` attribute as text: what its tuning selected, if it has any."""


@dataclass(frozen=True, kw_only=True)
class Sweep:
    """Every run on every fold, with the words that a report needs."""

    folds: Sequence[Fold]
    runs: Sequence[Run]
    cells: Mapping[str, Sequence[Cell]]
    """By the run's label, one for each fold."""
    title: str
    split: str
    """How people were divided."""
    notes: Sequence[str]

    @property
    def tested(self) -> list[Any]:
        """Each fold's test people in turn."""
        return [person for fold in self.folds for person in fold.test]

    @property
    def estimates(self) -> dict[str, NDArray[np.float32]]:
        """Each run's estimates for `tested`, by its label."""
        return {
            label: np.concatenate([cell.estimate for cell in cells]) for label, cells in self.cells.items()
        }

    @property
    def fits(self) -> pd.DataFrame:
        """What each fit cost, and what its tuning chose."""
        return pd.DataFrame(
            {"run": label, "fold": fold, "seconds": cell.seconds, "chosen": cell.chosen}
            for label, cells in self.cells.items()
            for fold, cell in enumerate(cells, 1)
        )


def run_sweep(
    runs: Sequence[Run], folds: Sequence[Fold], estimate: Estimate, folder: Path, jobs: int
) -> dict[str, list[Cell]]:
    """Each run's cells by its label, from `folder` where an identical one has finished before."""
    fold_keys = fold_digests(folds)
    paths: dict[str, list[Path]] = {}
    tasks: dict[Path, tuple[Run, Fold]] = {}
    for run in runs:
        run_key = run_digest(run, folder)
        paths[run.label] = [folder / f"{digest([run_key, fold_key])}.npz" for fold_key in fold_keys]
        tasks |= {path: (run, fold) for path, fold in zip(paths[run.label], folds, strict=True)}
    pending = {path: task for path, task in tasks.items() if _load(path) is None}
    logger.info("%d fits to run; %d are saved from before.", len(pending), len(tasks) - len(pending))

    jobs = max(min(jobs, len(pending)), 1)
    finished = Parallel(jobs, return_as="generator_unordered", batch_size=1, max_nbytes=None)(
        delayed(_run_cell)(
            run,
            Fold(*(restrict(side, run.channels) for side in fold)),
            estimate,
            path,
            max(cpu_count() // jobs, 1),
        )
        for path, (run, fold) in pending.items()
    )
    saved = len(tasks) - len(pending)
    with tqdm(finished, total=len(tasks), initial=saved, unit="fit", desc="compare", disable=None) as bar:
        for label in bar:
            bar.set_postfix_str(label)
    return {label: [_read(path) for path in files] for label, files in paths.items()}


def _run_cell(run: Run, fold: Fold, estimate: Estimate, path: Path, threads: int) -> str:
    estimator = run.build()
    start_s = time.perf_counter()
    try:
        with parallel_config(backend="threading", n_jobs=threads):
            estimator.fit(fold.train)
            estimates = estimate(estimator, fold.test)
    except InputError as error:
        raise InputError(f"{run.label}: {error}") from error
    seconds, chosen = time.perf_counter() - start_s, str(getattr(estimator, "chosen", ""))
    with staged(path) as file:
        np.savez(file, estimate=estimates.astype(np.float32), seconds=seconds, chosen=chosen)
    return run.label


def _read(path: Path) -> Cell:
    with path.open("rb") as stream, np.load(stream) as saved:
        estimates, seconds, chosen = saved.values()
    return Cell(estimates, float(seconds), str(chosen))


def _load(path: Path) -> Cell | None:
    """A damaged cell counts as absent, and is computed again."""
    try:
        return _read(path)
    except (FileNotFoundError, BadZipFile, EOFError, ValueError, KeyError):
        return None
