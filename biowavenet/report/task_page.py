"""The comparison of a task other than phase, as one HTML file that needs nothing else."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version

from biowavenet.evaluation.sweep import Sweep
from biowavenet.report.page import TEMPLATES, setup
from biowavenet.report.sections import Exhibit


def task_page(
    sweep: Sweep, facts: str, findings: Sequence[str], sections: Mapping[str, Sequence[Exhibit]]
) -> str:
    """The report's HTML.

    Args:
        sweep: The finished sweep.
        facts: Who and what was scored, such as "25 people, 1,073 nights".
        findings: The results in a few sentences.
        sections: The exhibits under each heading.
    """
    return TEMPLATES.get_template("task.html.j2").render(
        title=sweep.title,
        facts=f"{facts}, {sweep.split}",
        findings=[*findings, *sweep.notes],
        sections=sections,
        version=version("biowavenet"),
        **setup(sweep.runs),
    )
