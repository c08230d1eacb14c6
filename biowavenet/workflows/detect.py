"""`detect`: episode scores, anomaly scores and events, for one person or a cohort."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from biowavenet.config import resolve_config
from biowavenet.errors import require
from biowavenet.inference.detection import detect_in
from biowavenet.inference.embeddings import Embedded
from biowavenet.inference.residual import COMPONENTS, require_components
from biowavenet.model.label_head import LabelHead
from biowavenet.readers import ReadOptions
from biowavenet.recording import Recording
from biowavenet.recording.identity import identity_hashes
from biowavenet.recording.table import require_table_path, write_table
from biowavenet.workflows.people import People, Source
from biowavenet.workflows.space import Space, how_read

Config = ReadOptions
_LISTED = 20

logger = logging.getLogger(__name__)


def detect(
    *files: Source,
    out: str | Path | None = None,
    events: str | Path | None = None,
    false_alarms_per_week: float = 1.0,
    healthy: Source | None = None,
    components: int = COMPONENTS,
    channels: tuple[str, ...] | None = None,
    model: str | Path = "shipped/encoder",
    person: str | None = None,
    config: ReadOptions | str | Path | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Score every 5 minutes from earlier data only, raise alarms, list the events, and return the scores.

    Args:
        files: One person's device files or minute tables; or folders and manifests of people.
        out: The table of scores and alarms to write, ending in .csv or .parquet.
        events: The table of events to write, with the start, end and channels of each.
        false_alarms_per_week: How often a week like the person's earlier ones may raise an alarm, 0.1 to 7.
        healthy: A folder of other people who wore the same device, as the reference for `episode_score`.
            By default it is the person's own past, as it always is for alarms.
        components: How many directions of the reference's embeddings `episode_score` leaves out.
        channels: The channels to read; by default, all that the model knows.
        model: A folder that pretrain or finetune wrote. One tuned on yes-or-no labels adds its probability.
        person: Whom to take from a cohort, or what to call the one person.
        config: What the files leave open, such as the time zone.
        options: Fields of `ReadOptions` to set, such as `tz="Europe/Berlin"`.
    """
    settings = replace(resolve_config("detect", config), **options)
    require(0.1 <= false_alarms_per_week <= 7, "--false_alarms_per_week must be from 0.1 to 7.")
    if events is not None:
        require_table_path(Path(events))
    people = People(files, settings, person=person, out=out, also_out={"--events": events})
    space, found = Space(model, channels), {}
    shape = space.model.encoder.config
    head = space.model.task_head if isinstance(space.model.task_head, LabelHead) else None
    require(shape.causal, f"{model} is bidirectional, so it reads the future. Train with model.causal true.")
    require_components(components, shape.width)
    if healthy is not None:
        space.fit(healthy, settings, components, {"--out": out, "--events": events})

    def rows_of(recording: Recording, embedded: Embedded) -> pd.DataFrame:
        require(
            space.healthy_hashes.isdisjoint(identity_hashes(recording)),
            f"{recording.person} is also in --healthy (the name, the group or the same data), and would look "
            "healthy for that reason. Take them out of it, or if two people only share a name, rename one.",
        )
        lacking = [name for name in space.channels if name not in recording.channels]
        require(
            not (head and lacking),
            f"{recording.person} has no {' or '.join(lacking)}, which this detector was trained with. Give files "
            "that hold it, or if it also trained on people without it, name the rest with --channels.",
        )
        table, found[recording.person] = detect_in(
            space.model, recording, embedded, space.subspace or components, false_alarms_per_week
        )
        return table

    table = space.table(people, rows_of)
    listed = people.join(found)
    lines = [*how_read(people), *(_pooled(table, head) if head else [])]
    logger.info("\n".join([*lines, *_summary(table, listed, false_alarms_per_week)]))
    if events is not None:
        write_table(listed, events)
        logger.info(f"Wrote {events}")
    if out is events is None:
        logger.info("To save this, add --out scores.csv or --events events.csv.")
    return people.finish(table)


def _pooled(table: pd.DataFrame, head: LabelHead) -> list[str]:
    """What a detector of nights or people was trained to get right."""
    scores, title = table[f"{head.task}_probability"], f"Detector  {head.pooling} probability of {head.task}"
    if "person" not in table:
        return [f"{title}: {scores.agg(head.pooling):.2f}"]
    pooled = scores.groupby(table["person"]).agg(head.pooling).nlargest(_LISTED)
    return [f"{title}, highest first", *(f"          {value:.2f}  {name}" for name, value in pooled.items())]


def _summary(table: pd.DataFrame, events: pd.DataFrame, per_week: float) -> list[str]:
    judged = table["status"] == "ok"
    if not judged.any():
        return ["Nothing could be judged: alarms need 3 hours or more of changing values from a worn device."]
    lines = [
        f"Judged    {judged.mean():.0%} of the time; the rest is warming up, missing or perhaps not worn",
        f"Events    {len(events)}, where chance alone may give {per_week:g} a week for each person",
    ]
    if len(events):
        lines += ["", events.tail(_LISTED).round(1).to_string(index=False)]
        lines += [f"(the last {_LISTED})" if len(events) > _LISTED else ""]
    return [*lines, "An event is a departure from the person's past. Research software, not a diagnosis."]
