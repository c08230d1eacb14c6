"""One person's measurements on an even grid of elapsed minutes."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

MINUTES_PER_DAY = 1440
MINUTES_PER_EPOCH = 5
"""Estimates are made every epoch, counted from the start of the recording."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Recording:
    """Row i covers the minute that starts i minutes after `start`, and is known once that minute has ended."""

    person: str
    group: str
    """People who must never be split between folds, such as a couple, share a group."""
    source: str
    """The study or folder that the recording came from."""
    start: np.datetime64
    """The first minute in UTC, or on the local clock where the zone is unknown."""
    utc_offset_min: NDArray[np.int16]
    """Local clock minus UTC for each row; zero where the zone is unknown."""
    zone_known: bool
    channels: dict[str, NDArray[np.float32]]
    """Raw units, NaN where not measured. No value depends on later minutes."""
    worn: NDArray[np.bool_]
    """False where hindsight shows non-wear. It selects targets and scored rows, and is never an input."""

    def __post_init__(self) -> None:
        assert all(len(column) == len(self) for column in (self.worn, *self.channels.values()))

    def __len__(self) -> int:
        return len(self.utc_offset_min)

    def local_time(self) -> NDArray[np.datetime64]:
        """The local clock at the start of each row."""
        return self.start.astype("datetime64[m]") + (np.arange(len(self)) + self.utc_offset_min)

    def local_hour(self, elapsed_min: NDArray[np.int64]) -> NDArray[np.float64]:
        """The local clock, 0 to 24, at these minutes after the start, under the offset last seen by then."""
        offset_min = self.utc_offset_min[np.clip(elapsed_min - 1, 0, len(self) - 1)]
        start_min = self.start.astype("datetime64[m]").astype(np.int64)
        return (start_min + elapsed_min + offset_min) % MINUTES_PER_DAY / 60

    def matrix(self, names: Sequence[str]) -> NDArray[np.float32]:
        """These channels as [minute, channel], NaN for those that the recording lacks."""
        values = np.full((len(self), len(names)), np.nan, np.float32)
        for column, name in enumerate(names):
            if name in self.channels:
                values[:, column] = self.channels[name]
        return values

    def only(self, names: Collection[str]) -> "Recording":
        """The same rows, with those of these channels that the recording has."""
        return replace(self, channels={name: x for name, x in self.channels.items() if name in names})

    def crop(self, start_min: int, stop_min: int) -> "Recording":
        """Rows `start_min` up to `stop_min`, sharing memory with this recording."""
        rows = slice(start_min, stop_min)
        return replace(
            self,
            start=self.start + np.timedelta64(start_min, "m"),
            utc_offset_min=self.utc_offset_min[rows],
            channels={name: column[rows] for name, column in self.channels.items()},
            worn=self.worn[rows],
        )
