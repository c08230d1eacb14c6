"""From the paths that a user gives to each person's recording."""

import logging
import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from biowavenet.errors import InputError, require
from biowavenet.readers.files import Export, files_in, members, on_disk
from biowavenet.readers.formats import read_export, read_frame, reporting_damage
from biowavenet.readers.options import DEFAULT_OPTIONS, ReadOptions
from biowavenet.readers.plain import FRAME_NAME
from biowavenet.readers.units import THERMOMETERS
from biowavenet.recording import CHANNELS, Recording
from biowavenet.recording.grid import Minutes, merge, to_minutes
from biowavenet.recording.samples import NoMeasurements

Source: TypeAlias = str | Path | pd.DataFrame
Files: TypeAlias = Source | Sequence[Source]
_MAX_ZIP_DEPTH = 2

logger = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Reading:
    """A recording, with an account of how it was read."""

    recording: Recording
    formats: dict[str, str]
    """The format of each file that was used."""
    notes: dict[str, list[str]]
    """By file, what was assumed or dropped."""
    skipped: list[str]
    """Why each other file in a folder or zip was passed over."""
    rivals: tuple[str, str] | None
    """Two files from one kind of device that give different values for the same hours, as two people's would."""


def _sources(files: Files) -> list[Path | pd.DataFrame]:
    listed = [files] if isinstance(files, str | os.PathLike | pd.DataFrame) else files
    require(len(listed), "No file was given. Name at least one.")
    return [item if isinstance(item, pd.DataFrame) else Path(item).expanduser() for item in listed]


def _all_streams(source: Path | pd.DataFrame, options: ReadOptions, skipped: list[str]) -> Iterator[Minutes]:
    if isinstance(source, pd.DataFrame):
        for samples in read_frame(source, options):
            yield to_minutes(samples, options.itinerary(), keep_off_wrist=options.keep_off_wrist)
    else:
        for file in files_in(source) if source.is_dir() else [source]:
            yield from _streams(on_disk(file, contained=source.is_dir()), options, skipped)


def _streams(export: Export, options: ReadOptions, skipped: list[str], depth: int = 0) -> Iterator[Minutes]:
    with reporting_damage(export.name):
        if export.is_zip() and not export.is_workbook():
            require(depth < _MAX_ZIP_DEPTH, f"{export.name} is a zip within zips. Unpack the outer ones.")
            for member in members(export):
                yield from _streams(member, options, skipped, depth + 1)
            return
    try:
        for samples in read_export(export, options):
            yield to_minutes(samples, options.itinerary(), keep_off_wrist=options.keep_off_wrist)
    except NoMeasurements as error:
        if not export.contained:
            raise
        skipped.append(str(error))


def read_people(
    files: Files,
    options: ReadOptions = DEFAULT_OPTIONS,
    *,
    person: str | None = None,
    group: str | None = None,
    source: str = "",
) -> list[Reading]:
    """Everyone in these files, folders, zips or DataFrames, in the order in which they appear.

    Args:
        files: What to read. Where two files measure the same thing at once, the earlier one counts.
        options: What the files leave open.
        person: Whose files these are, unless a table names several people. By default, the one person that
            a table names, or else the name of the first path.
        group: That person's group; by default the person.
        source: The study or folder that the files came from.
    """
    sources, itinerary = _sources(files), options.itinerary()
    skipped: list[str] = []
    streams = [stream for item in sources for stream in _all_streams(item, options, skipped)]
    paths = [item if isinstance(item, Path) else Path(FRAME_NAME) for item in sources]
    where = ", ".join(map(str, paths[:3]))
    require(streams, f"{where}: found no measurements. {' '.join(skipped[:2]) or 'Check the export.'}")
    _require_mapped(where, streams, options)
    if itinerary is None and all(stream.zone_known and stream.offset_min is None for stream in streams):
        logger.warning("%s: times are in UTC. Pass --tz, or local times of day will be wrong.", where)

    readings = []
    for name, own in _by_person(streams, person, paths[0]).items():
        recording = merge(own, itinerary, person=name, group=group or name, source=source)
        notes: dict[str, list[str]] = {}
        for stream in own:
            notes[stream.file] = list(dict.fromkeys([*notes.get(stream.file, ()), *stream.notes]))
        formats = {stream.file: stream.format for stream in own}
        readings.append(
            Reading(recording=recording, formats=formats, notes=notes, skipped=skipped, rivals=_rivals(own))
        )
    return readings


def _rivals(streams: list[Minutes]) -> tuple[str, str] | None:
    alike = defaultdict(list)
    for stream in sorted(streams, key=lambda stream: stream.first_min):
        # One person may well wear several thermometers, but hardly two of any other kind of device.
        names = [name for name in CHANNELS if name in stream.channels and name not in THERMOMETERS]
        for name in names:
            alike[name, stream.format, *([] if name == "activity_counts" else names)].append(stream)
    for (name, *_), same_kind in alike.items():
        for early, late in pairwise(same_kind):
            shared = early.channels[name][late.first_min - early.first_min :][: late.length]
            differing_min = np.count_nonzero(np.abs(shared - late.channels[name][: len(shared)]) > 0)
            if early.file != late.file and differing_min > 60:
                return early.file, late.file
    return None


def _require_mapped(where: str, streams: list[Minutes], options: ReadOptions) -> None:
    """A mistyped name in the column map must not quietly lose a channel."""
    found = {name for stream in streams for name in stream.channels}
    for ours, theirs in options.columns.items():
        require(
            not theirs or ours not in CHANNELS or ours in found,
            f"{where}: there is no column {theirs!r} to read as {ours}. Correct --columns.{ours}.",
        )
    # The map holds for every file, and a watch may have a column of the same name as the pill's.
    cores = [stream for stream in streams if "core_temp_c" in stream.channels]
    pills = [stream.file for stream in cores if len(stream.channels) == 1]
    watches = [stream.file for stream in cores if len(stream.channels) > 1]
    if "core_temp_c" in options.columns and pills and watches:
        raise InputError(
            f"{watches[0]} and {pills[0]} both have a column {options.columns['core_temp_c']!r}. "
            "Rename the one that is not core temperature, for example to skin_temp_c."
        )


def _by_person(streams: list[Minutes], person: str | None, first: Path) -> dict[str, list[Minutes]]:
    names = {stream.person for stream in streams if stream.person}
    if len(names) <= 1:
        return {person or next(iter(names), name_of(first)): streams}
    people: dict[str, list[Minutes]] = {}
    for stream in streams:
        require(
            stream.person,
            f"{stream.file} names nobody, and other files name several people. List each person's files in "
            "a manifest.",
        )
        people.setdefault(str(stream.person), []).append(stream)
    return people


def name_of(path: Path) -> str:
    """The person that a file or folder stands for: its name without the suffix."""
    inner = Path(path.stem)
    stem = inner.stem if path.suffix.lower() == ".zip" and inner.suffix[1:].isalpha() else path.stem
    return unicodedata.normalize("NFC", path.resolve().name if path.is_dir() else stem)


def read_person(
    files: Files,
    options: ReadOptions = DEFAULT_OPTIONS,
    *,
    person: str | None = None,
    group: str | None = None,
    source: str = "",
) -> Reading:
    """Like `read_people`, for one person. From a table of many, `person` picks one."""
    readings = read_people(files, options, person=person, group=group, source=source)
    names = [reading.recording.person for reading in readings]
    require(
        len(readings) == 1 or person in names,
        f"{next(iter(readings[0].formats))} holds {len(names)} people ({', '.join(names[:5])}). "
        "Pick one with --person, or read them all with `prepare`.",
    )
    return readings[names.index(person) if person in names else 0]


def read_recording(
    files: Files,
    options: ReadOptions = DEFAULT_OPTIONS,
    *,
    person: str | None = None,
    group: str | None = None,
    source: str = "",
) -> Recording:
    """One person's files, folders or zips, recognised by content and merged by time."""
    return read_person(files, options, person=person, group=group, source=source).recording
