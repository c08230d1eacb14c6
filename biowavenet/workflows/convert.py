"""Device files to the minute table."""

import logging
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from biowavenet.config import resolve_config
from biowavenet.outputs import require_apart
from biowavenet.readers import Reading, ReadOptions, read_person
from biowavenet.recording.recording import MINUTES_PER_DAY, Recording
from biowavenet.recording.table import format_times, require_table_path, to_frame, write_minute_table
from biowavenet.recording.zones import format_offset

Config = ReadOptions
_LISTED = 12

logger = logging.getLogger(__name__)


def convert(
    *files: str | Path,
    out: str | Path,
    person: str | None = None,
    config: ReadOptions | str | Path | None = None,
) -> Path:
    """Write one person's device files as a minute table, and say how they were understood.

    Args:
        files: Files, folders or zips as they came from the vendor. Several devices are merged by time.
        out: The table to write, ending in .csv or .parquet.
        person: Whom to take from a table that holds several people.
        config: What the files leave open, such as the time zone.
    """
    out = Path(out)
    require_table_path(out)
    reading = read_person(files, resolve_config("convert", config), person=person)
    require_apart({"--out": out}, [Path(file) for file in reading.formats])
    write_minute_table(reading.recording, out)
    logger.info("\n".join([*describe(reading), f"Wrote {out}"]))
    return out


def read(
    *files: str | Path | pd.DataFrame,
    person: str | None = None,
    config: ReadOptions | str | Path | None = None,
    **options: Any,
) -> pd.DataFrame:
    """One person's device files as a minute table.

    Args:
        files: Files, folders or zips as they came from the vendor. Several devices are merged by time.
        person: Whom to take from a table that holds several people.
        config: What the files leave open.
        options: Fields of `ReadOptions` to set, such as `tz="Europe/Berlin"`.
    """
    reading = read_person(files, replace(resolve_config("convert", config), **options), person=person)
    logger.info("\n".join(describe(reading)))
    return to_frame(reading.recording)


def describe(reading: Reading) -> list[str]:
    """Format, span, zone, channels and coverage, then what was assumed or dropped."""
    recording = reading.recording
    formats = [
        name if n == 1 else f"{name} ({n} files, as one person's)"
        for name, n in Counter(reading.formats.values()).items()
    ]
    first, last = format_times(recording, np.array([0, len(recording) - 1]))
    lines = [
        f"Format    {', '.join(formats)}",
        f"Span      {first} to {last} ({len(recording) / MINUTES_PER_DAY:.1f} days)",
        f"Zone      {_zone(recording)}",
        f"Worn      {recording.worn.mean():.0%} of minutes",
    ]
    for name, values in recording.channels.items():
        lines.append(f"Channel   {name:16}{np.isfinite(values).mean():4.0%} of minutes")
    notes = [f"{Path(file).name}: {note}" for file, own in reading.notes.items() for note in own]
    skipped = [reason.split(". ")[0] for reason in reading.skipped]
    for title, items in (("Note", notes), ("Skipped", skipped)):
        lines += [f"{title:10}{item}" for item in items[:_LISTED]]
        if len(items) > _LISTED:
            lines.append(f"{title:10}and {len(items) - _LISTED} more")
    return lines


def _zone(recording: Recording) -> str:
    if not recording.zone_known:
        return "unknown, so times are as the file has them; pass --tz if they cross a clock change"
    changes = np.flatnonzero(np.diff(recording.utc_offset_min))[:_LISTED] + 1
    return f"UTC{format_offset(recording.utc_offset_min[0])}" + "".join(
        f", changing at {time}" for time in format_times(recording, changes)
    )
