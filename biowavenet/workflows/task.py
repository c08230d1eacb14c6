"""What `finetune` and `compare` ask of a task, and the tasks by name."""

import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from biowavenet.chronobiology.labelled import Person
from biowavenet.errors import require
from biowavenet.evaluation.cohort import Cohort, CohortSource, LabelSource, TaskConfig, read_recordings
from biowavenet.evaluation.sweep import Sweep
from biowavenet.recording import Recording
from biowavenet.report.files import Outputs
from biowavenet.training.config import FinetuneConfig, RunConfig

if TYPE_CHECKING:
    from biowavenet.model.files import Model

Settings = TypeVar("Settings", bound=RunConfig)

TASKS = {
    "phase": "biowavenet.workflows.phase_task:PhaseTask",
    "hrv": "biowavenet.workflows.hrv_task:HrvTask",
}
_OWN_LABELS = "biowavenet.workflows.label_task:LabelTask"


class Task(ABC, Generic[Person]):
    """Folds, saved fits, resuming and the output folder are the verbs'. A task supplies the rest."""

    family: str
    """Its estimators are the entry points `biowavenet.estimators.FAMILY`, with the network as `biowavenet`."""
    baselines: tuple[str, ...]
    """The estimators that stand beside every result, unless the user names others."""
    title: str
    """The report's heading."""

    def __init__(self, config: TaskConfig) -> None:
        self.config = config

    def cohort(self, source: CohortSource) -> Cohort[Person]:
        """The people of a comparison."""
        require(
            source.simulate is None and source.derive is None,
            f"`simulate` and `derive` give phase labels only. For the task {source.task}, give --data.",
        )
        labels = LabelSource(source.labels, source) if source.labels else None
        recordings = read_recordings(source)
        table = None if labels is None else labels.of([recording.person for recording in recordings])
        return Cohort(self.people(recordings, table))

    @abstractmethod
    def people(self, recordings: Sequence[Recording], labels: pd.DataFrame | None) -> list[Person]:
        """The recordings with their targets. `labels` is what `read_labels` returns, if the user gave any."""

    @abstractmethod
    def train(
        self, people: Sequence[Person], pretrained: Path | None, config: Any, out: Path
    ) -> "Model | None":
        """Train or resume under the config of `finetune`. Import the training stack here, and no sooner."""

    @abstractmethod
    def estimate(self, estimator: Any, people: Sequence[Person]) -> NDArray[np.floating]:
        """A fitted estimator's answers, a row for each thing scored. It must be shown no target."""

    @abstractmethod
    def results(
        self, people: Sequence[Person], estimates: Mapping[str, NDArray[np.floating]]
    ) -> pd.DataFrame:
        """`results.csv` from each estimator's `estimate` of these people."""

    @abstractmethod
    def outputs(self, sweep: Sweep, cohort: Cohort[Person], config: Any) -> Outputs:
        """The tables, predictions and report of a comparison, under the config of `compare`."""

    def require_scorable(self, people: Sequence[Person]) -> None:
        """Refuse test people who can give no score, before anything is trained."""

    def summary(self, results: pd.DataFrame) -> str:
        """The results for the terminal."""
        return results.round(3).to_string(index=False)


def make_task(config: TaskConfig) -> Task:
    """The task that a config names. Any name but those of `TASKS` is a kind of label in the user's file."""
    return pkgutil.resolve_name(TASKS.get(config.task.lower(), _OWN_LABELS))(config)


def settings(cls: type[Settings], config: Any) -> Settings:
    """A task's own part of the config of `finetune`. A setting that only phase has is refused, not ignored."""
    own = {field.name: getattr(config, field.name) for field in fields(cls)}
    for name, default in vars(FinetuneConfig()).items():
        require(
            name in own or getattr(config, name) == default,
            f"The task {config.task} has no setting `{name}`. Remove it, or choose a preset made for this task.",
        )
    return cls(**own)
