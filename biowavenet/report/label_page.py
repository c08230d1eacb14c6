"""What the report says about detectors."""

import pandas as pd
from matplotlib.figure import Figure
from sklearn.metrics import roc_curve

from biowavenet.evaluation.sweep import Sweep
from biowavenet.report.drawing import data_uri, new_figure, report_style, styles_for
from biowavenet.report.sections import Exhibit
from biowavenet.report.task_page import task_page

YARDSTICK = "feature_forest"
_FEW_GROUPS = 10


def label_page(sweep: Sweep, rows: pd.DataFrame, results: pd.DataFrame, paired: pd.DataFrame) -> str:
    """The report's HTML, from `span_rows` and the tables of `Aurocs`."""
    results = results.sort_values("auroc", ascending=False, kind="stable")
    best = results.iloc[0]
    yardstick = YARDSTICK if YARDSTICK in set(results["estimator"]) else best["estimator"]
    differences = paired[paired["against"] == yardstick].set_index("estimator")
    table = pd.DataFrame(
        {
            "Estimator": results["estimator"],
            "Inputs": results["modality"],
            "AUROC": results["auroc"].map("{:.3f}".format),
            "95% interval": [f"{row.ci_low:.3f} to {row.ci_high:.3f}" for row in results.itertuples()],
            f"Less {yardstick}": results["estimator"].map(_differences(differences)).fillna(""),
        }
    )
    with report_style():
        image = data_uri(_figure(sweep, rows, results))
    exhibits = [
        Exhibit(
            "The AUROC is the chance that a span with the condition outscores one without; guessing gives 0.5. "
            "Differences are paired, on the same resamples.",
            table,
        ),
        Exhibit(
            "Left: the AUROC with its 95% interval. Right: the curve that it is the area under.", image=image
        ),
    ]
    facts = (
        f"{best['people']:,} recordings in {best['groups']:,} independent groups, {best['spans']:,} scored spans "
        f"of which {best['positive']:,} have the condition"
    )
    return task_page(sweep, facts, _findings(rows, best, differences, yardstick), {"Results": exhibits})


def _differences(differences: pd.DataFrame) -> dict[str, str]:
    return {
        row.Index: f"{row.difference:+.3f} ({row.ci_low:+.3f} to {row.ci_high:+.3f})"
        for row in differences.itertuples()
    }


def _findings(rows: pd.DataFrame, best: pd.Series, differences: pd.DataFrame, yardstick: str) -> list[str]:
    lines = [f"The highest AUROC is {best['auroc']:.3f}, by {best['estimator']}."]
    if not best["ci_low"] > 0.5:
        lines.append("Its interval does not rule out guessing.")
    ahead, behind = differences["ci_low"] > 0, differences["ci_high"] < 0
    for words, chosen in (
        ("Better than", ahead),
        ("Worse than", behind),
        ("Not told apart from", ~ahead & ~behind),
    ):
        if chosen.any():
            lines.append(f"{words} {yardstick}: {', '.join(differences.index[chosen])}.")
    if (fewest := rows.groupby("value")["group"].nunique().min()) < _FEW_GROUPS:
        lines.append(f"One side has only {fewest} independent groups, too few to trust the intervals.")
    return lines


def _figure(sweep: Sweep, rows: pd.DataFrame, results: pd.DataFrame) -> Figure:
    figure, styles, scores = (
        new_figure(max(3.2, 0.3 * len(results))),
        styles_for(list(sweep.cells)),
        sweep.estimates,
    )
    ranking, curves = figure.subplots(1, 2)
    for height, row in enumerate(results.itertuples()):
        style = styles[row.estimator]
        ranking.plot([row.ci_low, row.ci_high], [height, height], color=style["color"], linewidth=2.5)
        ranking.plot(row.auroc, height, markersize=7, markeredgecolor="white", clip_on=False, **style)
        curves.plot(*roc_curve(rows["value"], scores[row.estimator])[:2], color=style["color"])
    ranking.set_yticks(range(len(results)), results["estimator"])
    ranking.set(xlabel="AUROC", xlim=(None, 1), ylim=(len(results) - 0.5, -0.5))
    ranking.grid(axis="y", visible=False)
    curves.plot([0, 1], [0, 1], color="black", linestyle="--", linewidth=0.8)
    curves.set(xlabel="False positive rate", ylabel="True positive rate", aspect="equal")
    return figure
