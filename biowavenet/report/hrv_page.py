"""What the report says about HRV forecasts."""

import pandas as pd

from biowavenet.evaluation.hrv_scores import HrvScores
from biowavenet.evaluation.sweep import Sweep
from biowavenet.inference.hrv_days import FORECAST_HOUR
from biowavenet.report.sections import Exhibit
from biowavenet.report.task_page import task_page

_HEADINGS = {"night": "The next night's mean", "hour": "The next 24 hours"}


def hrv_table(scores: HrvScores, kind: str, against: str) -> pd.DataFrame:
    """The scores for nights or hours as text, best first, with paired differences from one estimator."""
    results, paired = (table[table["kind"] == kind] for table in (scores.results(), scores.paired()))
    results, paired = results.sort_values("rmse_ms", kind="stable"), paired[paired["against"] == against]
    differences = {
        row.estimator: f"{row.difference_ms:+.2f} ({row.ci_low_ms:+.2f} to {row.ci_high_ms:+.2f})"
        for row in paired.itertuples()
    }
    return pd.DataFrame(
        {
            "Estimator": row.estimator,
            "RMSE, ms": f"{row.rmse_ms:.2f} ({row.ci_low_ms:.1f} to {row.ci_high_ms:.1f})",
            f"Less {against}": differences.get(row.estimator, ""),
            "In the 80% band": f"{row.coverage_80:.1%} ({row.coverage_low:.0%} to {row.coverage_high:.0%})",
            "Its width, ms": f"{row.width_ms:.1f}",
            "Pinball loss, ms": f"{row.pinball_ms:.2f}",
        }
        for row in results.itertuples()
    )


def hrv_page(sweep: Sweep, scores: HrvScores) -> str:
    """The report's HTML."""
    results, paired, findings, sections = scores.results(), scores.paired(), [], {}
    for kind, heading in _HEADINGS.items():
        best = results.loc[results.loc[results["kind"] == kind, "rmse_ms"].idxmin()]
        others = paired[(paired["kind"] == kind) & (paired["against"] == best["estimator"])]
        close = ", ".join(others.loc[~(others["ci_low_ms"] > 0), "estimator"])
        findings.append(
            f"{heading}: the lowest RMSE is {best['rmse_ms']:.1f} ms, by {best['estimator']}."
            + (f" It is not told apart from {close}." if close else "")
        )
        caption = (
            f"{best['scored']:,} measured {kind}s. Brackets hold 95% intervals over people; differences are paired. "
            "Pinball loss scores all the quantiles, and lower is better."
        )
        sections[heading] = [Exhibit(caption, hrv_table(scores, kind, best["estimator"]))]
    facts = f"{scores.rows['person'].nunique()} people, forecast each day at {FORECAST_HOUR}:00"
    return task_page(sweep, facts, findings, sections)
