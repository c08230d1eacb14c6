"""The files of a comparison's output folder."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from biowavenet.errors import require
from biowavenet.outputs import staged
from biowavenet.recording.table import spreadsheet_text

CELLS = "cells"
REPORT = "report.html"
PREDICTIONS = "predictions.parquet"
CONFIG = "compare.json"
_COHORT = f"{CELLS}/cohort.txt"
_TABLES = (
    *("results", "sweep", "paired", "people", "folds", "fold_scores"),
    *("day_night", "by_schedule", "by_history"),
)


@dataclass(frozen=True, kw_only=True)
class Outputs:
    """What a task makes of a finished sweep."""

    tables: Mapping[str, pd.DataFrame]
    """By file name without `.csv`: `results`, and any others of `_TABLES` but `folds`."""
    predictions: pd.DataFrame
    page: str


def require_ours(out: Path, cohort_digest: str) -> None:
    """Refuse a folder whose results come from anything but these same people, labels and folds."""
    require(out.is_dir() or not out.exists(), f"{out} is a file. Give a folder as --out.")
    names = [*(f"{name}.csv" for name in _TABLES), REPORT, PREDICTIONS, CONFIG]
    found = [name for name in names if (out / name).exists()]
    require(
        not found or ((out / _COHORT).is_file() and (out / _COHORT).read_bytes() == cohort_digest.encode()),
        f"{out} holds results of other data, labels or folds ({', '.join(found[:3])}). "
        "Choose another --out, or delete them.",
    )


def write_files(out: Path, outputs: Outputs, folds: pd.DataFrame, config: str, cohort_digest: str) -> None:
    """Save a comparison, `results.csv` last."""
    tables = {**outputs.tables, "folds": folds}
    # The digest goes first, so that files left by a kill are recognised as this comparison's.
    _write_text(out / _COHORT, cohort_digest)
    with staged(out / PREDICTIONS) as path:
        outputs.predictions.to_parquet(path, index=False)
    _write_text(out / CONFIG, config)
    _write_text(out / REPORT, outputs.page)
    for name in sorted(tables, key=_TABLES.index, reverse=True):
        _write_text(out / f"{name}.csv", spreadsheet_text(tables[name]))


def _write_text(target: Path, text: str) -> None:
    with staged(target) as path:
        path.write_text(text, encoding="utf-8")
