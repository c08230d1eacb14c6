"""`embed`: embeddings by epoch, night or recording, and their circadian residual."""

import logging
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from biowavenet.chronobiology.spans import SpanConfig, attach_spans
from biowavenet.config import resolve_config
from biowavenet.errors import require
from biowavenet.inference.embeddings import Embedded, worn_epochs
from biowavenet.inference.residual import COMPONENTS, Subspace
from biowavenet.readers import ReadOptions
from biowavenet.recording import Recording
from biowavenet.recording.recording import MINUTES_PER_EPOCH
from biowavenet.recording.table import format_times
from biowavenet.workflows.people import People, Source
from biowavenet.workflows.space import Space, how_read

Config = ReadOptions
Per = Literal["epoch", "night", "recording"]

logger = logging.getLogger(__name__)


def embed(
    *files: Source,
    out: str | Path | None = None,
    per: Per = "epoch",
    healthy: Source | None = None,
    components: int = COMPONENTS,
    figure: str | Path | None = None,
    labels: Source | None = None,
    task: str | None = None,
    spans: SpanConfig = SpanConfig(),  # noqa: B008 (it is frozen)
    channels: tuple[str, ...] | None = None,
    model: str | Path = "shipped/encoder",
    person: str | None = None,
    config: ReadOptions | str | Path | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Return a table of embeddings: `start`, `end`, `coverage`, `z_0`, `z_1` and so on.

    Args:
        files: One person's device files or minute tables; or folders and manifests of people.
        out: The table to write, ending in .csv or .parquet.
        per: A row for each 5 minutes, or the mean over the worn time of each night or of the recording.
        healthy: A folder of healthy people who wore the same device. It adds `residual_0` and so on.
        components: How many directions of healthy embeddings the residual leaves out.
        figure: A UMAP picture of the labelled spans to write, ending in .png, .svg or .pdf.
        labels: The label file for the figure.
        task: The kind of yes-or-no label that colours the figure.
        spans: When a night is, and how labels become the figure's spans.
        channels: The channels to read; by default, all that the model knows.
        model: A folder that pretrain or finetune wrote.
        person: Whom to take from a cohort, or what to call the one person.
        config: What the files leave open, such as the time zone.
        options: Fields of `ReadOptions` to set, such as `tz="Europe/Berlin"`.
    """
    settings = replace(resolve_config("embed", config), **options)
    require(per in ("epoch", "night", "recording"), "--per must be epoch, night or recording.")
    require(
        (figure is None) == (labels is None) == (task is None), "--figure, --labels and --task go together."
    )
    people = People(files, settings, person=person, out=out, also_out={"--figure": figure}, also_in=[labels])
    picture = None if figure is None else _Picture(Path(figure), labels, str(task), settings, spans)
    space = Space(model, channels)
    if healthy is not None:
        space.fit(healthy, settings, components, {"--out": out, "--figure": figure})

    def rows_of(recording: Recording, embedded: Embedded) -> pd.DataFrame:
        if picture:
            picture.recordings.append(recording)
        return _rows(recording, embedded, space.subspace, per, spans.night_hours)

    table = space.table(people, rows_of)
    width = space.model.encoder.config.width
    logger.info("\n".join([*how_read(people), f"Rows      {len(table)}, one per {per}, of {width} numbers"]))
    if picture:
        picture.draw(space, components)
    if out is figure is None:
        logger.info("To save them, add --out embeddings.parquet.")
    return people.finish(table)


def _rows(
    recording: Recording,
    embedded: Embedded,
    subspace: Subspace | None,
    per: Per,
    night_hours: tuple[float, float],
) -> pd.DataFrame:
    if per != "epoch":
        embedded = embedded.where(worn_epochs(recording))
    start_min, stop_min = _bounds_min(recording, per, night_hours)
    z = embedded.means(start_min, stop_min)
    require(
        np.isfinite(z).any(),
        f"{recording.person}: no {per} has 5 whole minutes of data from a worn device. `biowavenet convert` shows "
        "what the files hold.",
    )
    measured_min = np.append(0, np.cumsum(embedded.measured.repeat(MINUTES_PER_EPOCH)))
    facts = {
        "start": format_times(recording, start_min),
        "end": format_times(recording, stop_min),
        "coverage": (measured_min[stop_min] - measured_min[start_min]) / (stop_min - start_min),
    }
    vectors = {"z_": z} | ({"residual_": subspace.residual(z)} if subspace else {})
    numbers = [pd.DataFrame(values, dtype=np.float32).add_prefix(name) for name, values in vectors.items()]
    return pd.concat([pd.DataFrame(facts), *numbers], axis=1)


def _bounds_min(recording: Recording, per: Per, night_hours: tuple[float, float]) -> NDArray[np.int64]:
    """[2, row] where each row starts and stops. The recording's ends cut its first and last night."""
    edges_min = np.arange(0, len(recording) + 1, MINUTES_PER_EPOCH)
    if per == "epoch":
        return np.array([edges_min[:-1], edges_min[1:]])
    if per == "recording":
        return edges_min[[0, -1], None]
    dusk_hour, dawn_hour = night_hours
    middle_hour = recording.local_hour(edges_min[:-1] + MINUTES_PER_EPOCH // 2)
    at_night = (middle_hour - dusk_hour) % 24 < (dawn_hour - dusk_hour) % 24
    return edges_min[np.diff(at_night, prepend=False, append=False)].reshape(-1, 2).T


class _Picture:
    """The UMAP figure. Its libraries take seconds to load, so they wait until it is asked for."""

    def __init__(self, path: Path, labels: Any, task: str, options: ReadOptions, spans: SpanConfig) -> None:
        from biowavenet.evaluation.cohort import LabelSource, TaskConfig

        require(
            path.suffix.lower() in (".png", ".svg", ".pdf") and not path.is_dir(),
            f"{path}: --figure must be a file whose name ends in .png, .svg or .pdf.",
        )
        require(find_spec("umap"), "The figure needs an extra: pip install 'biowavenet[umap]'")
        self.path, self.task, self.spans = path, task, spans
        self.labels, self.recordings = LabelSource(labels, TaskConfig(read=options)), list[Recording]()

    def draw(self, space: Space, components: int) -> None:
        from biowavenet.evaluation.separation import separate

        labels = self.labels.of([recording.person for recording in self.recordings])
        separation = separate(
            space.model, attach_spans(self.recordings, labels, self.task, self.spans), components
        )
        logger.info(f"Figure    {separation.subspace}")
        for name in separation.spaces:
            logger.info("Silhouette of the %s: %.2f (%.2f to %.2f)", name, *separation.silhouette(name))
        logger.info("Drawing. UMAP compiles itself first, which takes about a minute.")

        from biowavenet.report.embedding_map import draw_map

        draw_map(separation, self.task, self.path)
        logger.info(f"Wrote {self.path}")
