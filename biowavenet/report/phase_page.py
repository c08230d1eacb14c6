"""The phase report: one HTML file for a person or a cohort, which needs nothing else."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from biowavenet.model.files import Model
from biowavenet.report.actogram import actogram
from biowavenet.report.drawing import data_uri, report_style
from biowavenet.report.rhythm import CHANNEL_WORDS, Rhythm, in_words, typical_night
from biowavenet.report.rhythm_figures import cohort_figure, course_figure, light_figure
from biowavenet.report.templates import TEMPLATES

MOST_SECTIONS = 100
"""Each person's figures take about half a second and 0.3 MB."""
_MOST_NIGHTS = 45


def person_section(rhythm: Rhythm) -> dict[str, Any]:
    """One person's part of the page, drawn, so that the recording need not be kept."""
    recording, nights = rhythm.recording, rhythm.nights
    with report_style():
        figures = {"actogram": data_uri(actogram(rhythm))}
        if rhythm.table["phase_rad"].notna().any():
            figures["course"] = data_uri(course_figure(rhythm))
        if np.isfinite(recording.matrix(["light_lux"])).any():
            figures["light"] = data_uri(light_figure(rhythm))
    if len(nights) > _MOST_NIGHTS:
        nights = pd.DataFrame(
            {"month": month, **typical_night(rows), "coverage": rows["coverage"].mean()}
            for month, rows in nights.groupby(nights["night"].str[:7])
        )
    return {
        **rhythm.overview,
        "span": f"{rhythm.moment(0)} to {rhythm.moment(len(recording) - 1)}",
        "zone_known": recording.zone_known,
        "headline": rhythm.headline(),
        "latest": rhythm.latest(),
        "cautions": rhythm.cautions(),
        "correction": rhythm.correction(),
        "used": [CHANNEL_WORDS[name] for name in rhythm.channels],
        "unused": [CHANNEL_WORDS[name] for name in recording.channels if name not in rhythm.channels],
        "figures": figures,
        "table": in_words(nights),
    }


def phase_page(
    sections: Sequence[dict[str, Any]],
    cohort: pd.DataFrame | None,
    *,
    model: Model,
    shipped: bool,
    failures: Sequence[str],
    reading: Sequence[str],
) -> str:
    """The report's HTML.

    Args:
        sections: What `person_section` gave for the one person, or for the first of a cohort.
        cohort: Everyone's overview; None for one person.
        model: What made the estimates.
        shipped: Whether that is the package's own model, whose training is known.
        failures: Who is missing from the cohort, and why.
        reading: How the files were understood.
    """
    figure = None
    if cohort is not None and cohort["dlmo_hour"].notna().any():
        with report_style():
            figure = data_uri(cohort_figure(cohort))
    return TEMPLATES.get_template("phase.html.j2").render(
        sections=sections,
        cohort=None if cohort is None else in_words(cohort),
        cohort_figure=figure,
        calibration=model.calibration,
        shipped=shipped,
        failures=failures,
        reading=reading,
        version=version("biowavenet"),
    )
