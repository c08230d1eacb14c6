"""What `embed` and `detect` share: the model, the channels that it reads, and the healthy reference."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

import pandas as pd

from biowavenet.errors import require
from biowavenet.inference.embeddings import Embedded, embed_recordings, with_channels, worn_epochs
from biowavenet.inference.residual import Subspace, fit_subspace, require_components
from biowavenet.model.files import load_model
from biowavenet.readers import ReadOptions
from biowavenet.recording import Recording
from biowavenet.recording.identity import identity_hashes
from biowavenet.recording.recording import MINUTES_PER_EPOCH
from biowavenet.workflows.convert import describe
from biowavenet.workflows.people import People, Source

logger = logging.getLogger(__name__)


def how_read(people: People) -> list[str]:
    """How one person's files were understood. A cohort's would be too long to print."""
    return [] if people.cohort else [line for each in people.readings for line in describe(each)]


class Space:
    """A model's embeddings of the chosen channels."""

    def __init__(self, model: str | Path, channels: Sequence[str] | None) -> None:
        self.model = load_model(model)
        self.channels = self.model.trained_channels if channels is None else channels
        require(
            self.channels and set(self.channels) <= set(self.model.trained_channels),
            f"--channels must be one or more of {', '.join(self.model.trained_channels)}, as in [steps].",
        )
        self.subspace: Subspace | None = None
        self.healthy_hashes: set[str] = set()
        self._healthy_channels: list[str] = []

    def admit(self, whole: Recording) -> Recording:
        """The recording with only the channels to be read, which must be the healthy reference's."""
        recording = with_channels(whole, self.channels)
        require(
            recording.channels,
            f"{whole.person}: there is no value of {', '.join(self.channels)}. `biowavenet convert` shows what "
            "the files hold.",
        )
        require(
            len(recording) >= MINUTES_PER_EPOCH,
            f"{whole.person}: the recording is shorter than {MINUTES_PER_EPOCH} minutes. Give a longer one.",
        )
        require(
            self._healthy_channels in ([], sorted(recording.channels)),
            f"{whole.person} has {', '.join(recording.channels)}, but the healthy reference has "
            f"{', '.join(self._healthy_channels)}, and that alone would set them apart. Use one kind of "
            "device, or name the shared channels with --channels.",
        )
        return recording

    def table(self, people: People, rows_of: Callable[[Recording, Embedded], pd.DataFrame]) -> pd.DataFrame:
        """Everyone's rows, from their admitted recording and its embeddings, which are computed in batches."""
        ready: dict[str, Embedded] = {}

        def ahead(group: list[Recording]) -> None:
            embedded = embed_recordings(self.model, [with_channels(whole, self.channels) for whole in group])
            ready.update(zip([whole.person for whole in group], embedded, strict=True))

        def admitted_rows(whole: Recording) -> pd.DataFrame:
            embedded = ready.pop(whole.person)
            return rows_of(self.admit(whole), embedded)

        return people.table(admitted_rows, ahead)

    def fit(
        self, healthy: Source, options: ReadOptions, components: int, outputs: Mapping[str, str | Path | None]
    ) -> None:
        """Set the subspace from these people's worn time. None of the `outputs` may replace their files."""
        require_components(components, self.model.encoder.config.width)
        people = People([healthy], options, also_out=outputs)

        def embedded() -> Iterator[Embedded]:
            for recording in map(self.admit, people):
                self._healthy_channels = sorted(recording.channels)
                self.healthy_hashes |= identity_hashes(recording)
                yield embed_recordings(self.model, [recording])[0].where(worn_epochs(recording))
            require(not people.failures, "\n".join(["Fix or remove these in --healthy:", *people.failures]))

        self.subspace = fit_subspace(embedded(), components)
        logger.info(f"Healthy   {self.subspace}")
