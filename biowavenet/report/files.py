"""The files of a comparison's output folder."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from biowavenet.errors import require
from biowavenet.evaluation.comparison import TABLES, Comparison
from biowavenet.outputs import staged
from biowavenet.recording.table import spreadsheet_text

CELLS = "cells"
REPORT = "report.html"
PREDICTIONS = "predictions.parquet"
CONFIG = "compare.json"
_COHORT = f"{CELLS}/cohort.txt"


def require_ours(out: Path, cohort_digest: str) -> None:
    """Refuse a folder whose results come from anything but these same people, labels and folds."""
    require(out.is_dir() or not out.exists(), f"{out} is a file. Give a folder as --out.")
    names = [*(f"{name}.csv" for name in TABLES), REPORT, PREDICTIONS, CONFIG]
    found = [name for name in names if (out / name).exists()]
    require(
        not found or ((out / _COHORT).is_file() and (out / _COHORT).read_bytes() == cohort_digest.encode()),
        f"{out} holds results of other data, labels or folds ({', '.join(found[:3])}). "
        "Choose another --out, or delete them.",
    )


def write_files(out: Path, comparison: Comparison, cohort_digest: str, texts: Mapping[str, str]) -> None:
    """Save the predictions, these texts by file name, and the tables, `results.csv` last."""
    tables = {f"{name}.csv": spreadsheet_text(comparison.tables[name]) for name in reversed(TABLES)}
    # The digest goes first, so that files left by a kill are recognised as this comparison's.
    _write_text(out / _COHORT, cohort_digest)
    with staged(out / PREDICTIONS) as path:
        estimates = pd.DataFrame(comparison.estimates).add_suffix("_rad")
        comparison.rows.join(estimates).to_parquet(path, index=False)
    for name, text in {**texts, **tables}.items():
        _write_text(out / name, text)


def _write_text(target: Path, text: str) -> None:
    with staged(target) as path:
        path.write_text(text, encoding="utf-8")
