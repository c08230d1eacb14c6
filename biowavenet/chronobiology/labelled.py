"""A recording with its reference phase: what every estimator trains on and is scored against."""

from dataclasses import dataclass
from typing import Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from biowavenet.recording import Recording
from biowavenet.recording.identity import identity_hashes, name_hash

Reference = Literal["measured", "measured proxy", "model-derived", "simulated", "unstated"]


@dataclass(frozen=True, kw_only=True, eq=False)
class Member:
    """Someone in a cohort, whatever the task: all that folds and the rules against leaks need to know."""

    recording: Recording
    group: str
    """The label file's group where it gives one, else the recording's."""

    @property
    def stratum(self) -> str:
        """Folds are made as alike in this as the groups allow."""
        return ""

    def identity_hashes(self) -> set[str]:
        """The recording's, and one for the group that the labels put it in."""
        return identity_hashes(self.recording) | {name_hash(f"labelled group:{self.group}")}


Person = TypeVar("Person", bound=Member)


@dataclass(frozen=True, kw_only=True, eq=False)
class Labelled(Member):
    """Times are minutes after the start of the recording; an estimate at minute m may use rows before m."""

    reference: Reference
    schedule: str
    """The schedule type by which errors are broken down; empty where unknown."""
    phase_rad: NDArray[np.float32]
    """Training targets: the phase at the end of each row, NaN where unlabelled or not worn."""
    scored_min: NDArray[np.int64]
    """When estimates are scored: rising multiples of 5, from 5 up to the length of the recording."""
    scored_phase_rad: NDArray[np.float64]
    """The reference at `scored_min`. A marker has one entry, carried back to when it is predicted."""

    @property
    def stratum(self) -> str:
        return self.schedule
