"""The comparison as one HTML file that needs nothing else."""

import json
from collections.abc import Mapping, Sequence
from importlib.metadata import version

from biowavenet.evaluation.comparison import Comparison
from biowavenet.evaluation.runs import Run
from biowavenet.evaluation.scores import reference_kind
from biowavenet.report.drawing import report_style
from biowavenet.report.findings import REFERENCE_MEANINGS, findings
from biowavenet.report.sections import sections
from biowavenet.report.templates import TEMPLATES


def comparison_page(
    comparison: Comparison, *, title: str, split: str, notes: Sequence[str] = (), floor_h: float | None = None
) -> str:
    """The report's HTML.

    Args:
        comparison: The finished sweep.
        title: The heading.
        split: How people were divided, in words.
        notes: Further statements about the cohort, such as the modalities that were skipped.
        floor_h: The simulator's floor on the scored people.
    """
    rows = comparison.rows
    with report_style():
        exhibits = sections(comparison, floor_h)
    return TEMPLATES.get_template("comparison.html.j2").render(
        title=title,
        split=split,
        people=rows["person"].nunique(),
        groups=rows["group"].nunique(),
        moments=len(rows),
        reference=reference_kind(rows),
        meanings=[REFERENCE_MEANINGS[kind] for kind in sorted(rows["reference"].unique())],
        findings=[*findings(comparison, floor_h), *notes],
        sections=exhibits,
        version=version("biowavenet"),
        **setup(comparison.runs),
    )


def setup(runs: Sequence[Run]) -> dict[str, object]:
    """What a page lists about its estimators and their inputs."""
    return {
        "estimators": {run.name: (run.estimator, _options(run.options)) for run in runs if run.main},
        "modalities": {run.modality: run.channels for run in runs},
    }


def _options(options: Mapping[str, object]) -> str:
    pairs = (f"{key}: {json.dumps(value, default=str, ensure_ascii=False)}" for key, value in options.items())
    return ", ".join(pairs) or "defaults"
