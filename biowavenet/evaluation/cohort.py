"""The labelled people of a comparison: from files, shards or the simulator."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
from tqdm import tqdm

from biowavenet.chronobiology.labelled import Labelled
from biowavenet.chronobiology.references import ReferenceConfig, reference_labels, split_half_errors
from biowavenet.chronobiology.targets import TargetConfig, attach_labels
from biowavenet.errors import require
from biowavenet.readers.labels import read_labels
from biowavenet.readers.options import ReadOptions
from biowavenet.recording import Recording
from biowavenet.recording.identity import require_each_once
from biowavenet.shards.corpus import Corpus
from biowavenet.shards.layout import INDEX_NAME
from biowavenet.simulation.cohort import CohortConfig, floor_errors, simulate_cohort
from biowavenet.studies import walch
from biowavenet.studies.cohort import discover

WALCH_PREFIX = "walch="


@dataclass(frozen=True, kw_only=True)
class CohortSource:
    """Where the recordings and their reference phase come from."""

    data: str | Path | list[str | Path] | None = None
    """Shards, or what `prepare` takes (a folder of files, a manifest, `insomnia=PATH`), or a list."""
    labels: str | Path | None = None
    """A label file, or `walch=PATH` for that study's measured DLMO. It takes precedence over `derive`."""
    derive: ReferenceConfig | None = None
    """Computes the reference from the recordings themselves, as `label` does."""
    simulate: CohortConfig | None = None
    """A simulated cohort, in place of `data`."""
    read: ReadOptions = field(default_factory=ReadOptions)
    """How device files and labels are read."""
    targets: TargetConfig = field(default_factory=TargetConfig)
    """How labels become targets and scored moments."""

    def __post_init__(self) -> None:
        require(
            self.simulate is None or not (self.data or self.labels or self.derive),
            "`simulate` makes its own recordings and labels. Remove `data`, `labels` and `derive`, "
            "or pass --simulate null.",
        )


@dataclass(frozen=True)
class Cohort:
    """People to compare on, with what is known about the quality of their reference."""

    people: list[Labelled]
    notes: list[str] = field(default_factory=list)
    floor_h: pd.Series | None = None
    """The simulator's floor by person, where the reference is the true phase."""


def load_cohort(source: CohortSource) -> Cohort:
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
    inputs = source.data if isinstance(source.data, list) else [source.data]
    recordings, notes = _read_recordings([str(each) for each in inputs], source.read), []
    if str(source.labels).startswith(WALCH_PREFIX):
        labels = read_labels(walch.labels(str(source.labels).removeprefix(WALCH_PREFIX)))
        # The study's table also lists people who have no recording from before the laboratory night.
        labels = labels[labels["person"].isin([recording.person for recording in recordings])]
        notes.append(
            "The Walch files have no clock times. It is assumed that each laboratory night starts at the "
            "stated bedtime, and that the DLMO is that evening's."
        )
    elif source.labels:
        threshold = source.targets.melatonin_threshold_pg_ml
        labels = read_labels(source.labels, source.read, melatonin_threshold_pg_ml=threshold)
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


def _read_recordings(inputs: Sequence[str], options: ReadOptions) -> list[Recording]:
    shards = [each for each in inputs if (Path(each) / INDEX_NAME).is_file()]
    recordings = list(Corpus(*shards).recordings()) if shards else []
    if others := [each for each in inputs if each not in shards]:
        for part in tqdm(list(discover(others, options)), "read", unit="person", disable=None):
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
