"""Samples as they arrive, to whole epochs of the minute table, by the rules that files are read with."""

import logging
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from biowavenet.errors import InputError, require
from biowavenet.readers.units import THERMOMETERS
from biowavenet.recording import CHANNELS, Recording
from biowavenet.recording.grid import on_grid
from biowavenet.recording.recording import MINUTES_PER_EPOCH
from biowavenet.recording.samples import MS_PER_DAY, MS_PER_MINUTE, Samples
from biowavenet.recording.timeline import MAX_EPOCH_S, spacing_s
from biowavenet.recording.wear import STILL_MIN
from biowavenet.recording.zones import format_offset

Time = str | datetime | np.datetime64

MAX_GAP_DAYS = 360
"""Just under a year, so that one mistyped year cannot make every later sample late."""
_SPACING_FROM, _SPACING_UP_TO = 5, 256
_COLUMN = {name: at for at, name in enumerate(("utc_ms", "offset_min", "off_wrist", *CHANNELS))}
_NAMES = list(_COLUMN)[2:]
_1970, _MS = datetime(1970, 1, 1), timedelta(milliseconds=1)

logger = logging.getLogger(__name__)


def read_time(time: Time) -> tuple[int, float]:
    """Milliseconds since 1970, in UTC if the time has an offset; and that offset in minutes, or else NaN."""
    try:
        moment: Any = time.astype("datetime64[ms]").item() if isinstance(time, np.datetime64) else time
        if isinstance(moment, str) and ":" in moment:
            moment = datetime.fromisoformat(moment.strip())
        elif isinstance(moment, pd.Timestamp):
            moment = moment.to_pydatetime(warn=False)
        if isinstance(moment, datetime) and 1900 <= moment.year < 2200:
            local_ms, offset = (moment.replace(tzinfo=None) - _1970) // _MS, moment.utcoffset()
            return (
                (local_ms, math.nan) if offset is None else (local_ms - offset // _MS, offset // _MS / 60e3)
            )
    except ValueError:
        pass
    raise InputError(
        f"{time!r} is not a time between 1900 and 2200. Give a datetime, or text like 2024-03-05T22:30+01:00."
    )


def sample_row(time: Time, values: Mapping[str, Any]) -> NDArray[np.float64]:
    """[1, column] for `Feed.add`."""
    row = [*read_time(time), *[math.nan] * len(_NAMES)]
    for name, value in values.items():
        column = _column(name)
        try:
            row[column] = math.nan if value is None or value is pd.NA else float(value)
        except (TypeError, ValueError):
            raise InputError(f"{name} at {time} is {value!r}. Give a number, or None.") from None
    return np.array([row])


def table_rows(table: pd.DataFrame) -> NDArray[np.float64]:
    """[sample, column] for `Feed.add`."""
    require(
        "time" in table and table.columns.is_unique, "The samples need `time`, and each column only once."
    )
    rows = np.full((len(table), len(_COLUMN)), np.nan)
    rows[:, :2] = np.reshape([read_time(time) for time in table["time"].tolist()], (-1, 2))
    for name in table.columns.drop("time"):
        column = _column(name)
        try:
            rows[:, column] = table[name].to_numpy(np.float64, na_value=np.nan)
        except (TypeError, ValueError) as error:
            raise InputError(f"The column {name} must hold numbers, or be empty ({error}).") from None
    return rows


def _column(name: str) -> int:
    if name not in _NAMES:
        raise InputError(f"A stream has no column {name!r}. Rename it or leave it out: {', '.join(_NAMES)}.")
    return _COLUMN[name]


@dataclass(kw_only=True)
class Feed:
    """Holds samples until the epoch that they count in has ended."""

    epoch_s: float | None
    drop_off_wrist: bool
    first_ms: list[float] = field(default_factory=list)
    """The first stamps, while the epoch is still being taken from their spacing."""
    done_min: int = 0
    """Minutes since 1970 up to which epochs have been given out."""
    held: list[NDArray[np.float64]] = field(default_factory=list)
    """Blocks of [sample, column]. Once the stream has begun there is always a sample."""

    def __post_init__(self) -> None:
        require(
            self.epoch_s is None or 0 <= self.epoch_s <= MAX_EPOCH_S,
            f"epoch_s must be from 0 to {MAX_EPOCH_S} seconds.",
        )

    @property
    def zone_known(self) -> bool:
        return not math.isnan(self.held[-1][-1, 1])

    def add(self, rows: NDArray[np.float64]) -> Recording | None:
        """The epochs that these samples complete, if any. If one sample is refused, none is taken."""
        if not len(rows):
            return None
        self._check(rows)
        if not self.held:
            self.done_min = int(rows[0, 0] // MS_PER_MINUTE)
        self.held.append(rows)
        if self.epoch_s is None:
            self.first_ms += rows[: _SPACING_UP_TO - len(self.first_ms), 0].tolist()
            if len(self.first_ms) < _SPACING_FROM:
                return None
        epoch_s = self._epoch_s()
        epochs = int((rows[-1, 0] + 1000 * epoch_s) // MS_PER_MINUTE - self.done_min) // MINUTES_PER_EPOCH
        return self._release(epochs * MINUTES_PER_EPOCH, epoch_s) if epochs > 0 else None

    def _check(self, rows: NDArray[np.float64]) -> None:
        before = self.held[-1][-1, :2].tolist() if self.held else None
        for stamp in rows[:, :2].tolist():
            if before is None:
                pass
            elif math.isnan(stamp[1]) != math.isnan(before[1]):
                raise _refusal(stamp, "differs in having a UTC offset from", before, "Give all one, or none")
            elif stamp[0] <= before[0]:
                raise _refusal(
                    stamp,
                    "is late: it does not follow",
                    before,
                    "Send each moment once, in order, and with its UTC offset if the clock may be put back",
                )
            elif stamp[0] - before[0] > MAX_GAP_DAYS * MS_PER_DAY:
                raise _refusal(
                    stamp,
                    f"comes over {MAX_GAP_DAYS} days after",
                    before,
                    "Correct it, or start a new stream",
                )
            before = stamp

    def _epoch_s(self) -> float:
        if self.epoch_s is not None:
            return self.epoch_s
        found_s = spacing_s(np.array(self.first_ms, np.int64))
        found_s = found_s if found_s <= MAX_EPOCH_S else 0.0
        if len(self.first_ms) == _SPACING_UP_TO:
            self.epoch_s, self.first_ms = found_s, []
        return found_s

    def _release(self, minutes: int, epoch_s: float) -> Recording:
        rows = np.concatenate(self.held)
        absent = np.isnan(rows).all(0).ravel().tolist()
        # Light is there even if empty: a channel that covers its epoch makes the grid reach to that epoch's end.
        names = [name for name in CHANNELS if name == "light_lux" or not absent[_COLUMN[name]]]
        grid = on_grid(
            Samples(
                time_ms=rows[:, 0].astype(np.int64),
                values={name: rows[:, _COLUMN[name]] for name in names},
                epoch_s=epoch_s,
                instant=THERMOMETERS,
                offset_min=np.where(self.zone_known, rows[:, 1], 0).astype(np.int16),
                off_wrist=rows[:, _COLUMN["off_wrist"]] > 0,
                records_off_wrist=self.drop_off_wrist,
            )
        )
        for note in grid.notes:
            logger.info("The stream %s.", note)
        assert grid.offset_min is not None
        new = slice(self.done_min - grid.first_min, self.done_min - grid.first_min + minutes)
        recording = Recording(
            person="stream",
            group="stream",
            source="stream",
            start=np.datetime64(self.done_min, "m"),
            utc_offset_min=grid.offset_min[new],
            zone_known=self.zone_known,
            channels={name: column[new] for name, column in grid.channels.items()},
            worn=np.ones(minutes, bool),
        )
        self.done_min += minutes
        # A row reaches up to two of its epochs past its stamp, and the one before those gives the offset.
        needed_min = self.done_min - 1 - self.drop_off_wrist * STILL_MIN - math.ceil(2 * epoch_s / 60)
        self.held = [rows[max(0, int(rows[:, 0].searchsorted(needed_min * MS_PER_MINUTE)) - 1) :].copy()]
        return recording


def _refusal(stamp: list[float], fault: str, before: list[float], fix: str) -> InputError:
    time, earlier = (
        (_1970 + ms * _MS).isoformat()
        if math.isnan(offset_min)
        else (_1970 + ms * _MS + timedelta(minutes=offset_min)).isoformat() + format_offset(int(offset_min))
        for ms, offset_min in (stamp, before)
    )
    return InputError(f"The sample at {time} {fault} the one at {earlier}. {fix}. The stream is unchanged.")
