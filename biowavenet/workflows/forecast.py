"""`forecast`: the next 24 hours of heart rate variability, and the next night's mean."""

import logging
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from biowavenet.config import resolve_config
from biowavenet.inference.hrv import forecast_table, hrv_head
from biowavenet.model.files import load_model
from biowavenet.readers import ReadOptions
from biowavenet.workflows.people import People, Source

Config = ReadOptions

logger = logging.getLogger(__name__)


def forecast(
    *files: Source,
    out: str | Path | None = None,
    model: str | Path = "shipped/hrv",
    person: str | None = None,
    config: Config | str | Path | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Forecast RMSSD from where each recording ends: a row for each of 24 hours, and one for the next night.

    Args:
        files: One person's files or DataFrames, or a cohort's folder or manifest.
        out: The table to write, as .csv or .parquet.
        model: A model that `finetune --config hrv` wrote.
        person: Whom to take from a cohort, or what to call the one person.
        config: What the files leave open, such as the time zone.
        options: Fields of `ReadOptions` to set, such as `epoch_s=0`.
    """
    people = People(files, replace(resolve_config("forecast", config), **options), person=person, out=out)
    loaded = load_model(model)
    hrv_head(loaded)
    table = people.table(partial(forecast_table, loaded))
    if not people.cohort:
        night = table.iloc[-1]
        logger.info(
            f"The night from {night['time']}: RMSSD {night['mean_ms']:.0f} ms "
            f"(80% band {night['q10_ms']:.0f} to {night['q90_ms']:.0f})."
        )
    return people.finish(table)
