"""The formats that can be read. A new device is one module with `recognises` and `read`, and one line here."""

import csv
import sqlite3
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Protocol
from xml.parsers.expat import ExpatError

import pandas as pd
import pyarrow as pa

from biowavenet.errors import InputError
from biowavenet.readers import (
    actigraph_agd,
    actigraph_csv,
    actiware,
    apple_health,
    beat_intervals,
    camntech_awd,
    camntech_mtn,
    condor,
    empatica,
    fitabase,
    fitbit,
    garmin,
    geneactiv,
    ibutton,
    plain,
    wfdb_annotations,
)
from biowavenet.readers.files import Export
from biowavenet.readers.options import ReadOptions
from biowavenet.readers.workbook import require_one_sheet, sheets_as_files
from biowavenet.recording.samples import SET_BY_HAND, NoMeasurements, Samples


class Reader(Protocol):
    """What a device's module provides."""

    def recognises(self, export: Export) -> bool:
        """Whether the file is in this format, judged from `export.head`."""

    def read(self, export: Export, options: ReadOptions) -> Iterable[Samples]:
        """The file's streams. Zones, order, limits and the minute grid are dealt with afterwards."""


READERS: dict[str, Reader] = {
    "Actiware": actiware,
    "Condor": condor,
    "CamNtech AWD": camntech_awd,
    "CamNtech MTN": camntech_mtn,
    "ActiGraph AGD": actigraph_agd,
    "ActiGraph CSV": actigraph_csv,
    "GENEActiv": geneactiv,
    "Empatica E4": empatica,
    "iButton": ibutton,
    "Fitbit": fitbit,
    "Fitabase": fitabase,
    "Apple Health": apple_health,
    "Garmin FIT": garmin,
    "WFDB": wfdb_annotations,
    "beat intervals": beat_intervals,
}

_OPENING_ROWS = 30

# What libraries raise on a file that was cut short or corrupted.
_DAMAGE = (
    *(ValueError, KeyError, EOFError, OSError, NotImplementedError, SyntaxError, ExpatError, csv.Error),
    *(zipfile.BadZipFile, zlib.error, sqlite3.Error, pa.ArrowException),
)


@contextmanager
def reporting_damage(file: str) -> Iterator[None]:
    """Turn a library's complaint about a file into an error that names the file."""
    try:
        yield
    except InputError:
        raise
    except MemoryError as error:
        raise InputError(f"{file} does not fit in memory. Split it, or use a larger machine.") from error
    except _DAMAGE as error:
        cause = " ".join(str(error).split())[:200]
        raise InputError(
            f"{file} is damaged or cannot be read ({cause}). Copy or export it again."
        ) from error


def _format_of(export: Export) -> str | None:
    return next((name for name, reader in READERS.items() if reader.recognises(export)), None)


def _device_sheet(workbook: Export, sheet_name: str | None) -> Export | None:
    """A device's export that was opened in Excel and saved from there. Read as a table, it would lose its header."""
    openings = sheets_as_files(workbook, sheet_name, _OPENING_ROWS)
    names = [name for name, opening in openings.items() if _format_of(opening)]
    require_one_sheet(workbook, names)
    return sheets_as_files(workbook, names[0])[names[0]] if names else None


def read_export(export: Export, options: ReadOptions) -> Iterator[Samples]:
    """The streams in one file, whose format is recognised by its content."""
    if export.size == 0:
        raise NoMeasurements(f"{export.name} is empty. Copy or export it again.")
    with reporting_damage(export.name):
        if export.is_workbook():
            export = _device_sheet(export, options.sheet) or export
        name = _format_of(export)
        streams = READERS[name].read(export, options) if name else plain.read(export, options)
        yield from _named(streams, export.name, name or "table", options)


def read_frame(frame: pd.DataFrame, options: ReadOptions) -> Iterator[Samples]:
    """The streams in a DataFrame, which is read by the rules for a plain table."""
    with reporting_damage(plain.FRAME_NAME):
        yield from _named(plain.read(frame, options), plain.FRAME_NAME, "table", options)


def _named(
    streams: Iterable[Samples], file: str, format_name: str, options: ReadOptions
) -> Iterator[Samples]:
    for samples in streams:
        samples.file, samples.format = file, format_name
        if options.clock != "auto" and (samples.offset_min is None or samples.clock in SET_BY_HAND):
            samples.clock = options.clock
            if options.clock != "fixed":
                samples.offset_min = None
        if len(samples) and samples.values:
            yield samples
