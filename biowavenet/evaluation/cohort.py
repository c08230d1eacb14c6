"""The labelled people of a comparison: from files, shards or the simulator."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic

import pandas as pd
from tqdm import tqdm

from biowavenet.chronobiology.labelled import Labelled, Person
from biowavenet.chronobiology.references import ReferenceConfig, reference_labels, split_half_errors
from biowavenet.chronobiology.spans import SpanConfig
from biowavenet.chronobiology.targets import TargetConfig, attach_labels
from biowavenet.errors import require
from biowavenet.evaluation.registry import PHASE
from biowavenet.readers.labels import read_labels
from biowavenet.readers.options import ReadOptions
from biowavenet.recording import Recording
from biowavenet.recording.identity import require_each_once
from biowavenet.shards.corpus import Corpus
from biowavenet.shards.layout import INDEX_NAME
from biowavenet.simulation.cohort import CohortConfig, floor_errors, simulate_cohort
from biowavenet.studies.cohort import STUDY_LABELS, discover


@dataclass(frozen=True, kw_only=True)
class TaskConfig:
    """What is predicted, and how labels become its targets."""

    task: str = PHASE
    """`phase`, `hrv`, or the `kind` of your own yes-or-no labels."""
    read: ReadOptions = field(default_factory=ReadOptions)
    """How device files and labels are read."""
    targets: TargetConfig = field(default_factory=TargetConfig)
    """How phase labels become targets and scored moments."""
    spans: SpanConfig = field(default_factory=SpanConfig)
    """How yes-or-no labels become the stretches that are trained on and scored."""


@dataclass(frozen=True, kw_only=True)
class CohortSource(TaskConfig):
    """Where the recordings and their labels come from."""

    data: str | Path | list[str | Path] | None = None
    """Shards, or what `prepare` takes (a folder of files, a manifest, `insomnia=PATH`), or a list."""
    labels: str | Path | None = None
    """A label file, or a public study's, such as `walch=PATH`. It takes precedence over `derive`."""
    derive: ReferenceConfig | None = None
    """Computes the reference from the recordings themselves, as `label` does."""
    simulate: CohortConfig | None = None
    """A simulated cohort, in place of `data`."""

    def __post_init__(self) -> None:
        require(
            self.simulate is None or not (self.data or self.labels or self.derive),
            "`simulate` makes its own recordings and labels. Remove `data`, `labels` and `derive`, "
            "or pass --simulate null.",
        )


@dataclass(frozen=True)
class Cohort(Generic[Person]):
    """People to compare on, with what is known about the quality of their reference."""

    people: list[Person]
    notes: list[str] = field(default_factory=list)
    floor_h: pd.Series | None = None
    """The simulator's floor by person, where the reference is the true phase."""


def load_cohort(source: CohortSource) -> Cohort[Labelled]:
    """Read or simulate the recordings and attach their reference phase."""
    if source.simulate is not None:
        people = attach_labels(*simulate_cohort(source.simulate), source.targets)
        if source.simulate.labels != "phase":
            return Cohort(people)
        return Cohort(people, floor_h=floor_errors(source.simulate).set_index("person")["cmae_h"])

    require(source.data, "There is no cohort. Give --data, or a --config with a `simulate` block.")
    require(
        source.labels or source.derive,
        "There is no reference. Give --labels FILE, or --derive.reference pacemaker, core_temp or skin_temp.",
    )
    recordings, notes = read_recordings(source), []
    if source.labels:
        labels = LabelSource(source.labels, source).of([recording.person for recording in recordings])
        if str(source.labels).startswith("walch="):
            notes.append(
                "The Walch files have no clock times. It is assumed that each laboratory night starts at the "
                "stated bedtime, and that the DLMO is that evening's."
            )
    else:
        assert source.derive is not None
        labels = reference_labels(recordings, source.derive)
    people = attach_labels(recordings, labels, source.targets)
    if len(people) < len(recordings):
        notes.append(
            f"{len(recordings) - len(people)} of {len(recordings)} recordings have no label to score."
        )
    if not source.labels and source.derive and source.derive.reference == "skin_temp":
        notes += _skin_notes(recordings, source.derive)
    return Cohort(people, notes)


class LabelSource:
    """A label file, a table with its columns, or a public study's labels, named like `walch=PATH`."""

    def __init__(self, labels: str | Path | pd.DataFrame, config: TaskConfig) -> None:
        study, equals, folder = ("" if isinstance(labels, pd.DataFrame) else str(labels)).partition("=")
        self.is_study = bool(equals) and study in STUDY_LABELS
        threshold = config.targets.melatonin_threshold_pg_ml
        self.table = (
            read_labels(STUDY_LABELS[study](Path(folder).expanduser()))
            if self.is_study
            else read_labels(labels, config.read, melatonin_threshold_pg_ml=threshold)
        )

    def of(self, people: Collection[str]) -> pd.DataFrame:
        """The rows. A study also lists people without a recording, who in a user's file would be a mistake."""
        return self.table[self.table["person"].isin(people)] if self.is_study else self.table


def read_recordings(source: CohortSource) -> list[Recording]:
    """Everyone in `data`, from shards or device files."""
    require(source.data, "There is no cohort. Give --data.")
    inputs = [str(each) for each in (source.data if isinstance(source.data, list) else [source.data])]
    shards = [each for each in inputs if (Path(each) / INDEX_NAME).is_file()]
    recordings = list(Corpus(*shards).recordings()) if shards else []
    if others := [each for each in inputs if each not in shards]:
        for part in tqdm(list(discover(others, source.read)), "read", unit="person", disable=None):
            recordings += part.load()
    require(recordings, f"No recordings in {', '.join(inputs)}. Give a folder of shards or device files.")
    require_each_once((recording.person for recording in recordings), "Give each person once in `data`.")
    return recordings


def _skin_notes(recordings: Sequence[Recording], config: ReferenceConfig) -> list[str]:
    notes = [
        f"The skin temperature rhythm needs an amplitude of {config.min_skin_amplitude_c:g} °C to count."
    ]
    if len(errors_h := split_half_errors(recordings, config)):
        notes.append(
            f"The reference is itself uncertain: fitted to odd and to even days, it differs by "
            f"{errors_h.mean():.2f} h on average ({len(errors_h)} people)."
        )
    return notes
