"""Any table with a time column and measurements: CSV, Parquet or Excel, for one person or many."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from biowavenet.errors import require
from biowavenet.readers.columns import key, match_columns, require_distinct
from biowavenet.readers.files import Export
from biowavenet.readers.mixed import require_one_person
from biowavenet.readers.options import ReadOptions
from biowavenet.readers.rows import restore_seconds, timed_rows
from biowavenet.readers.sheet import Sheet, find_sheet, from_frame
from biowavenet.readers.units import AXES, THERMOMETERS, in_our_units, is_rate, net_g_of_axes
from biowavenet.recording import CHANNELS
from biowavenet.recording.samples import NoMeasurements, Samples
from biowavenet.recording.timeline import spacing_s
from biowavenet.recording.zones import parse_offset

FRAME_NAME = "DataFrame"
_WANTED = ("time", "date", "person", *CHANNELS, *AXES, "off_wrist")
_ZONE = re.compile(r"(?i)(?:utc|gmt) ?(?P<offset>[+-] ?\d[\d:.]*)?")
_ROW_NUMBERS = ("id", "recordid")
_YES, _NO = "(?i)^(1(\\.0+)?|true|yes)$", "(?i)^(0(\\.0+)?|false|no)$"


def _columns(header: list[str], options: ReadOptions) -> dict[str, int]:
    """The axes count only if all three are there, and net acceleration is neither given nor declined."""
    found = match_columns(header, _WANTED, options.columns)
    if set(AXES) <= set(found) and "acc_net_g" not in {*found, *options.columns}:
        return found
    return {name: at for name, at in found.items() if name not in AXES}


def read(export: Export | pd.DataFrame, options: ReadOptions) -> Iterator[Samples]:
    """One stream for each person in the table."""
    timed_headers = []

    def is_header(cells: list[str]) -> bool:
        found = set(_columns(cells, options)) if len(cells) > 1 else set()
        if found & {"time", "date"}:
            timed_headers.append(cells)
        return bool(found & {"time", "date"} and found & {*CHANNELS, *AXES})

    if isinstance(export, pd.DataFrame):
        table = from_frame(export, FRAME_NAME)
        require(
            is_header(table.header),
            f"{FRAME_NAME} needs a time column and one of {', '.join(CHANNELS)}. It has "
            f"{', '.join(map(repr, table.header[:20])) or 'no columns'}. Rename them, or map them with `columns`.",
        )
        return _people(table, options)
    sheet = find_sheet(export, is_header, sheet_name=options.sheet)
    if sheet is not None:
        return _people(sheet, options)
    if timed_headers:
        header = max(timed_headers, key=lambda cells: sum(map(bool, cells)))
        raise NoMeasurements(
            f"{export.name}: none of the columns {', '.join(map(repr, header[:20]))} is a known measurement. "
            f"Say what one holds, as in --columns.core_temp_c NAME. The choices are {', '.join(CHANNELS)}, "
            f"and {', '.join(AXES)} together."
        )
    raise NoMeasurements(
        f"{export.name} is neither a known device export nor a table with a time column, or is not UTF-8. "
        "Unicode Text (UTF-16), .xls and .gz are not read: save them as CSV UTF-8, xlsx or Parquet. "
        "Name an unusual time column with --columns.time NAME."
    )


def _people(sheet: Sheet, options: ReadOptions) -> Iterator[Samples]:
    found = _columns(sheet.header, options)
    require_distinct(sheet.file, sheet.header, found, options.columns)
    time, date = (found["time"], found.get("date")) if "time" in found else (found["date"], None)
    measured = {name: found[name] for name in CHANNELS if name in found}
    axes = {name: found[name] for name in AXES if name in found}
    samples, sheet = timed_rows(sheet, time, date, measured | axes, options)
    samples.instant = (*THERMOMETERS, "acc_net_g") if axes else THERMOMETERS
    samples.epoch_s = 0.0 if set(measured) <= set(THERMOMETERS) else options.epoch_s
    samples.rates = tuple(name for name, column in measured.items() if is_rate(sheet.header[column]))
    if samples.clock == "fixed":
        _clock_from_title(samples, sheet.file, sheet.header[time])
    for name, column in measured.items():
        samples.values[name] = in_our_units(samples.values[name], name, sheet, column)
    if axes:
        _combine_axes(samples, sheet, axes)
    if "off_wrist" in found:
        samples.off_wrist = _flags(sheet, found["off_wrist"])
    if unused := [name for at, name in enumerate(sheet.header) if name and at not in found.values()]:
        samples.notes.append(f"did not use the columns {', '.join(unused[:20])} (see --columns)")

    people = sheet.names(found["person"]) if "person" in found else None
    if people is not None and key(sheet.header[found["person"]]) in _ROW_NUMBERS and people.is_unique:
        people = None  # It numbers the rows.
    if "person" not in options.columns and (people is None or people.nunique() == 1):
        require_one_person(sheet, samples.time_ms, read=found.values())
    if people is None:
        parts = [(None, np.arange(len(samples)))]
    else:
        sheet.refuse((people == "").to_numpy(), found["person"], "names nobody. Give every row its person.")
        parts = list(people.groupby(people, sort=False).indices.items())
    for person, rows in parts:
        part = samples if len(parts) == 1 else replace(samples.take(rows), notes=list(samples.notes))
        part.person = person
        restore_seconds(part, options.epoch_s or 0)
        yield part


def _clock_from_title(samples: Samples, file: str, title: str) -> None:
    """Stamps without offsets may have theirs in the column's name, as in `Time (UTC-05:00)`."""
    zone = _ZONE.search(title.replace("\u2212", "-"))
    if zone is None:
        samples.clock = "auto"
    elif zone["offset"] is None:
        samples.clock = "utc"
    else:
        offset_min = parse_offset(zone["offset"].replace(" ", ""))
        require(
            offset_min is not None,
            f"{file}: the column {title!r} has no valid offset. Write it like UTC+01:00.",
        )
        samples.clock, samples.offset_min = "local", np.full(len(samples), offset_min, np.int16)


def _combine_axes(samples: Samples, sheet: Sheet, axes: dict[str, int]) -> None:
    raw = {axis: samples.values.pop(axis) for axis in axes}
    samples.values["acc_net_g"] = net_g_of_axes(raw, sheet, axes)
    # Many samples share a stamp that is written in whole seconds. Repeated counts would be added up, though.
    counted = any(CHANNELS[name].additive for name in samples.values)
    samples.pooled = not counted and bool((np.diff(samples.time_ms) >= 0).all())
    if (step_s := spacing_s(np.unique(samples.time_ms))) > 1:
        samples.notes.append(
            f"acceleration is from x, y and z every {step_s:g} s; if those are means, most movement is lost"
        )


def _flags(sheet: Sheet, column: int) -> NDArray[np.bool_]:
    flagged = sheet.matches(column, _YES)
    sheet.refuse(
        ~flagged & ~sheet.matches(column, _NO) & ~sheet.missing(column),
        column,
        'is no off-wrist flag. Write 1 or 0, or leave the column unread with --columns.off_wrist "".',
    )
    return flagged
