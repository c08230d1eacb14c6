"""Prints the detectors' tables of docs/task-results.md from the folder that scripts/task_results wrote."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from biowavenet.evaluation.label_scores import Aurocs
from biowavenet.evaluation.statistics import Interval, bootstrap_mean

OBF = ("depression", "schizophrenia", "adhd")
BENCHMARKS = ("af", "af_night", "apnea", "apnea_night", *OBF, "hay_fever", "sleep_apnea")
APNEA_DEVELOPMENT = "a03 a05 a06 a09 a15 a22 a26 b02 c01 c04 c10"
"""The groups whose scores chose the recipe. For fibrillation they are the test people of the first two folds."""
LEAST_EPOCHS = 6
"""On each side, for a recording to have an AUROC of its own."""


def scores(rows: pd.DataFrame) -> dict[str, pd.Series]:
    return {name.removesuffix("_score"): rows[name] for name in rows if name.endswith("_score")}


def cell(value: Interval, sign: str = "") -> str:
    return f"{value.mean:{sign}.3f} ({value.low:{sign}.3f} to {value.high:{sign}.3f})"


def show(title: str, aurocs: list[Aurocs]) -> None:
    """The mean of these benchmarks, for the estimators that all of them have."""
    names = [name for name in aurocs[0].samples if all(name in each.samples for each in aurocs)]
    samples = {name: np.mean([each.samples[name] for each in aurocs], axis=0) for name in names}
    print(f"\n{title}\n\n| Estimator | AUROC | `biowavenet` less this |\n|---|---|---|")
    for name, own in samples.items():
        lead = "" if name == "biowavenet" else cell(aurocs[0].summarise(samples["biowavenet"] - own), "+")
        print(f"| `{name}` | {cell(aurocs[0].summarise(own))} | {lead} |")


def show_rows(title: str, rows: pd.DataFrame) -> None:
    counts = f"{rows['group'].nunique()} people, {rows['value'].sum()} of {len(rows)} spans positive"
    show(f"{title}: {counts}", [Aurocs(rows, scores(rows))])


def show_within(title: str, rows: pd.DataFrame) -> None:
    """Differences between people cannot help or harm here."""
    mixed = [
        own
        for _, own in rows.groupby("person")
        if LEAST_EPOCHS <= own["value"].sum() <= len(own) - LEAST_EPOCHS
    ]
    print(f"\n{title}, mean within each of {len(mixed)} recordings\n")
    for name in scores(rows):
        aurocs = [roc_auc_score(own["value"], own[f"{name}_score"]) for own in mixed]
        print(f"- `{name}`: {cell(bootstrap_mean(aurocs, [own['group'].iloc[0] for own in mixed]))}")


def main(folder: Path) -> None:
    paths = {name: folder / name / "predictions.parquet" for name in BENCHMARKS}
    tables = {name: pd.read_parquet(path) for name, path in paths.items() if path.exists()}
    development = {f"apnea-{group}" for group in APNEA_DEVELOPMENT.split()}
    development |= set(tables["af"].query("fold <= 2")["group"])
    for name, rows in tables.items():
        show_rows(name, rows)
        if name in ("af", "apnea"):
            show_rows(f"{name} without the development people", rows[~rows["group"].isin(development)])
            show_within(name, rows)
    everyone = {group for name in OBF for group in tables[name]["group"]}
    show("obf, mean", [Aurocs(tables[name], scores(tables[name]), everyone) for name in OBF])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
