"""`phase`: from device files to circadian phase, for one person or a cohort."""

import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from biowavenet.config import resolve_config
from biowavenet.errors import require
from biowavenet.inference.table import phase_table, step_estimates
from biowavenet.model.files import SHIPPED, find_model, load_model
from biowavenet.outputs import staged
from biowavenet.readers import ReadOptions
from biowavenet.readers.dlmo import MeasuredDlmos
from biowavenet.recording import Recording
from biowavenet.recording.recording import MINUTES_PER_EPOCH
from biowavenet.recording.table import require_table_path, write_table
from biowavenet.report.rhythm import Rhythm, in_words
from biowavenet.workflows.convert import describe
from biowavenet.workflows.people import People, Source

Config = ReadOptions

_LISTED_NIGHTS, _LISTED_PEOPLE = 14, 40

logger = logging.getLogger(__name__)


def phase(
    *files: Source,
    out: str | Path | None = None,
    daily: str | Path | None = None,
    report: str | Path | None = None,
    dlmo: str | Path | pd.DataFrame | None = None,
    model: str | Path = "shipped/phase",
    person: str | None = None,
    config: ReadOptions | str | Path | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Estimate circadian phase every 5 minutes, summarise it, and return the phase table.

    Only the outputs that are named are written. If some people of a cohort fail, the others are done before
    `InputError` is raised, with their rows as its `table`.

    Args:
        files: One person's device files or minute tables; or folders and manifests of people.
        out: The phase table to write, ending in .csv or .parquet.
        daily: The summary to write, with a row for each night, ending in .csv or .parquet.
        report: The report to write, ending in .html.
        dlmo: A measured DLMO such as 2024-03-05T21:30, or a label file of them. It corrects later estimates.
        model: A folder that finetune wrote.
        person: Whom to take from a cohort, or what to call the one person.
        config: What the files leave open, such as the time zone.
        options: Fields of `ReadOptions` to set, such as `tz="Europe/Berlin"`.
    """
    settings = replace(resolve_config("phase", config), **options)
    if daily is not None:
        require_table_path(Path(daily))
    require(
        report is None or (Path(report).suffix.lower() in (".html", ".htm") and not Path(report).is_dir()),
        f"{report}: --report must be a file whose name ends in .html.",
    )
    outputs = {"--daily": daily, "--report": report}
    people = People(files, settings, person=person, out=out, also_out=outputs, also_in=[dlmo])
    estimator = _Estimator(people, model, MeasuredDlmos(dlmo, settings, cohort=people.cohort))
    if report is not None:
        from biowavenet.report import phase_page  # matplotlib takes a while to load

    nights, overviews, sections = {}, [], list[dict[str, Any]]()
    reading = [] if people.cohort else [line for each in people.readings for line in describe(each)]

    def estimate(recording: Recording) -> pd.DataFrame:
        rhythm = estimator(recording)
        nights[recording.person] = rhythm.nights
        overviews.append(rhythm.overview)
        if not people.cohort:
            logger.info("\n".join([*reading, _listing(rhythm.nights, _LISTED_NIGHTS), *_verdict(rhythm)]))
        if report is not None and len(sections) < phase_page.MOST_SECTIONS:
            sections.append(phase_page.person_section(rhythm))
        return rhythm.table

    table = estimator.table(estimate)
    cohort = pd.DataFrame(overviews) if people.cohort else None
    if cohort is not None:
        logger.info(f"Each person's typical night:\n{_listing(cohort, _LISTED_PEOPLE)}")
    logger.info("Estimated from a wearable, not measured. Research software, not a diagnosis.")

    if report is not None:
        shipped = find_model(model).resolve() == (SHIPPED / "phase").resolve()
        page = phase_page.phase_page(
            sections,
            cohort,
            model=estimator.model,
            shipped=shipped,
            failures=people.failures,
            reading=reading,
        )
        with staged(Path(report)) as partial:
            partial.write_text(page, encoding="utf-8")
        logger.info(f"Wrote {report}")
    if daily is not None:
        write_table(people.join(nights), daily)
        logger.info(f"Wrote {daily}")
    if out is daily is report is None:
        logger.info("To save this, add --out phase.csv, --daily nights.csv or --report report.html.")
    return people.finish(table)


def daily_phase(
    *files: Source,
    dlmo: str | Path | pd.DataFrame | None = None,
    model: str | Path = "shipped/phase",
    person: str | None = None,
    config: ReadOptions | str | Path | None = None,
    **options: Any,
) -> pd.DataFrame:
    """The table that `phase` writes to `daily`, with a row for each night. The arguments are the same."""
    settings = replace(resolve_config("phase", config), **options)
    people = People(files, settings, person=person)
    estimator = _Estimator(people, model, MeasuredDlmos(dlmo, settings, cohort=people.cohort))
    return people.finish(estimator.table(lambda recording: estimator(recording).nights))


class _Estimator:
    """A model and the measured DLMOs, ready for these people."""

    def __init__(self, people: People, model: str | Path, measured: MeasuredDlmos) -> None:
        self.people, self.model, self.measured = people, load_model(model), measured
        self._look_ahead([])  # A model that cannot give phase is refused before a cohort is read.

    def _look_ahead(self, recordings: list[Recording]) -> None:
        names = [recording.person for recording in recordings]
        self._estimates = dict(zip(names, step_estimates(self.model, recordings), strict=True))

    def __call__(self, recording: Recording) -> Rhythm:
        require(
            len(recording) >= MINUTES_PER_EPOCH,
            f"{recording.person}: the recording is shorter than {MINUTES_PER_EPOCH} minutes. Export days of data.",
        )
        dlmo_min = self.measured.minutes(recording)
        table = phase_table(recording, self._estimates[recording.person], dlmo_min)
        return Rhythm(
            recording=recording, table=table, model_channels=self.model.trained_channels, dlmo_min=dlmo_min
        )

    def table(self, rows_of: Callable[[Recording], pd.DataFrame]) -> pd.DataFrame:
        table = self.people.table(rows_of, self._look_ahead)
        self.people.failures += self.measured.unclaimed()
        return table


def _verdict(rhythm: Rhythm) -> list[str]:
    lines = [("Typical", rhythm.headline()), ("Latest", rhythm.latest()), ("Measured", rhythm.correction())]
    lines += [("Caution", caution) for caution in rhythm.cautions()]
    return [f"{title:10}{text}" for title, text in lines if text]


def _listing(rows: pd.DataFrame, most: int) -> str:
    rest = f"(the last {most} of {len(rows)})\n" if len(rows) > most else ""
    return f"\n{in_words(rows.tail(most)).to_string(index=False)}\n{rest}" if len(rows) else ""
