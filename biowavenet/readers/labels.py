"""The label file: what is known about each person, and when."""

import logging
from dataclasses import replace
from pathlib import Path
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from biowavenet.chronobiology.evidence import PHASE_KINDS
from biowavenet.chronobiology.melatonin import MAX_SAMPLE_GAP_MIN
from biowavenet.errors import InputError, require
from biowavenet.readers.assays import read_assays
from biowavenet.readers.columns import key, match_columns, require_distinct
from biowavenet.readers.files import on_disk
from biowavenet.readers.formats import reporting_damage
from biowavenet.readers.numbers import read_numbers
from biowavenet.readers.options import DEFAULT_OPTIONS, ReadOptions
from biowavenet.readers.sheet import Sheet, find_sheet, from_frame
from biowavenet.readers.stamps import UNREADABLE, Stamps, read_stamps
from biowavenet.recording.samples import MS_PER_DAY, MS_PER_MINUTE

_OPTIONAL_TEXT = ("group", "reference", "schedule")
_WANTED = ("person", "time", "date", "kind", "value", "unit", "end", "utc_offset_min", *_OPTIONAL_TEXT)
_MARKERS = ("dlmo", "cbt_min")
_ANSWERS = {"yes": "1", "true": "1", "no": "0", "false": "0"}

logger = logging.getLogger(__name__)


def read_labels(
    labels: str | Path | pd.DataFrame,
    options: ReadOptions = DEFAULT_OPTIONS,
    *,
    melatonin_threshold_pg_ml: float | None = None,
) -> pd.DataFrame:
    """Read a label file (CSV, Parquet or xlsx), or check a DataFrame with its columns.

    Args:
        labels: The file or the DataFrame.
        options: What the file leaves open.
        melatonin_threshold_pg_ml: The level that will define the onset. If given, a value such as `<5` that
            could lie on either side of it is refused.

    Returns:
        `person`, `time` (the clock as written; NaT for a fact about the person), `utc_offset_min` (NaN where
        none is written), `kind` (lower case), `value` (NaN where empty), `end` (NaT where empty, and on the
        clock of `time`), `group`, `reference` and `schedule` (empty where absent), and `line`, the row's
        place in the file.
    """
    name = "the label table" if isinstance(labels, pd.DataFrame) else str(labels)

    def is_header(cells: list[str]) -> bool:
        found = set(match_columns(cells, _WANTED, options.columns))
        return {"person", "kind"} <= found and bool({"time", "date", "value"} & found)

    with reporting_damage(name):
        if isinstance(labels, pd.DataFrame):
            sheet: Sheet | None = from_frame(labels, name)
        else:
            sheet = find_sheet(on_disk(Path(labels)), is_header, sheet_name=options.sheet)
        if sheet is None or not is_header(sheet.header):
            raise InputError(
                f"{name} needs the columns person, time and kind, and value for kinds that have one. Name "
                "yours as in --columns.person NAME, and save the file as CSV UTF-8 (not UTF-16), xlsx or Parquet."
            )
        return _typed(sheet, options, melatonin_threshold_pg_ml)


def _typed(sheet: Sheet, options: ReadOptions, threshold_pg_ml: float | None) -> pd.DataFrame:
    found = match_columns(sheet.header, _WANTED, options.columns)
    require_distinct(sheet.file, sheet.header, found, options.columns)
    if not {"time", "date"} & set(found):
        found["time"], empty = len(sheet.header), pa.nulls(len(sheet), pa.string())
        sheet = replace(sheet, header=[*sheet.header, "time"], columns=[*sheet.columns, empty])
    time, date = (found["time"], found.get("date")) if "time" in found else (found["date"], None)
    sheet = _labelled_rows(sheet, found, time)
    require(len(sheet), f"{sheet.file} holds no labels. Add a row such as P01,2024-03-05 21:30,dlmo.")
    for name in ("person", "kind"):
        sheet.refuse(~sheet.filled([found[name]]), found[name], f"gives no {name}. Fill it in on every row.")
    kind = _kinds(sheet.text(found["kind"]))

    stamps = _stamps(sheet, time, date, options)
    sheet.refuse(
        stamps.dated_only & kind.isin(_MARKERS).to_numpy(),
        time,
        "has no time of day. Write 2024-03-05 21:30.",
    )
    if "utc_offset_min" in found:
        stated = read_numbers(sheet, {"offset": found["utc_offset_min"]}, options)["offset"]
        sheet.refuse(
            np.abs(stated) > 14 * 60, found["utc_offset_min"], "is not an offset. Give it in minutes."
        )
        stamps = replace(stamps, offset_min=np.where(np.isnan(stamps.offset_min), stated, stamps.offset_min))
    melatonin = (kind == "melatonin").to_numpy()
    if melatonin.any():
        _require_next_date(sheet.take(melatonin), found["person"], time, stamps.time_ms[melatonin])
    if "value" in found:
        sheet = _answers_as_digits(sheet, found["value"], ~kind.isin(PHASE_KINDS).to_numpy())
    value = _values(sheet, found, melatonin, options, threshold_pg_ml)
    end_ms = _end_ms(sheet, found["end"], stamps, options) if "end" in found else np.full(len(sheet), np.nan)
    text = {name: sheet.names(found[name], optional=True) if name in found else "" for name in _OPTIONAL_TEXT}
    return pd.DataFrame(
        {
            "person": sheet.names(found["person"]),
            "time": _datetimes(stamps.time_ms),
            "utc_offset_min": stamps.offset_min,
            "kind": kind,
            "value": value,
            "end": _datetimes(end_ms),
            **text,
            "line": sheet.lines,
        },
        copy=False,
    )


def _stamps(sheet: Sheet, time: int, date: int | None, options: ReadOptions) -> Stamps:
    """NaN for a row that holds for the whole person. A date with no time beside it is taken as midnight."""
    time_ms, offset_min = np.full((2, len(sheet)), np.nan)
    dated_only, order = np.zeros(len(sheet), bool), options.date_order
    timed = ~sheet.missing(time)
    parts = [(timed, time, date)]
    if date is not None:
        parts.append((~timed & ~sheet.missing(date), date, None))
    for rows, column, beside in parts:
        if rows.any():
            part = sheet.take(rows)
            stamps = read_stamps(part, column, beside, order)
            advice = "and its date are not a time. Write 2024-03-05 and 22:30."
            part.refuse(np.isnan(stamps.time_ms), column, UNREADABLE if beside is None else advice)
            time_ms[rows], offset_min[rows] = stamps.time_ms, stamps.offset_min
            dated_only[rows], order = stamps.dated_only, stamps.order
    return Stamps(time_ms=time_ms, offset_min=offset_min, dated_only=dated_only, order=order)


def _values(
    sheet: Sheet,
    found: dict[str, int],
    melatonin: NDArray[np.bool_],
    options: ReadOptions,
    threshold_pg_ml: float | None,
) -> NDArray[np.float64]:
    value = np.full(len(sheet), np.nan)
    if "value" not in found:
        return value
    column = found["value"]
    if melatonin.any():
        value[melatonin] = read_assays(
            sheet.take(melatonin), column, found.get("unit"), options, threshold_pg_ml
        )
    if not melatonin.all():
        value[~melatonin] = read_numbers(sheet.take(~melatonin), {"value": column}, options)["value"]
    sheet.refuse(np.isinf(value), column, "is not a finite number. Correct it or empty it.")
    return value


def _answers_as_digits(sheet: Sheet, column: int, allowed: NDArray[np.bool_]) -> Sheet:
    """Yes and no, or a spreadsheet's TRUE and FALSE, as 1 and 0 in the allowed rows."""
    if not allowed.any():
        return sheet
    text = sheet.text(column)
    digits = pa.array([*_ANSWERS.values()]).take(pc.index_in(pc.ascii_lower(text), pa.array([*_ANSWERS])))
    if digits.null_count == len(digits):
        return sheet
    cells = pc.coalesce(pc.if_else(allowed, digits, None), text)
    return replace(sheet, columns=[cells if at == column else each for at, each in enumerate(sheet.columns)])


def _require_next_date(samples: Sheet, person: int, time: int, time_ms: NDArray[np.float64]) -> None:
    """Laboratory sheets often keep the evening's date for the samples after midnight."""
    names = samples.names(person).to_numpy()
    same_date = (names[1:] == names[:-1]) & (np.diff(time_ms // MS_PER_DAY) == 0)
    samples.refuse(
        np.append(False, same_date & (np.diff(time_ms) <= MAX_SAMPLE_GAP_MIN * MS_PER_MINUTE - MS_PER_DAY)),
        time,
        "follows a late sample of the same date. After midnight, write the next day's date.",
    )


def _labelled_rows(sheet: Sheet, found: dict[str, int], time: int) -> Sheet:
    """Leave out blank rows, remarks, repeated headers, and markers that were not found for someone."""
    repeated = pc.equal(sheet.text(time), sheet.header[time]).to_numpy(zero_copy_only=False)
    sheet = sheet.take(sheet.filled(at for at in found.values() if at > 0) & ~repeated)
    untimed = sheet.missing(time)
    if untimed.any() and "value" in found:
        valued = ~sheet.missing(found["value"])
        about_phase = _kinds(sheet.text(found["kind"])).isin(PHASE_KINDS).to_numpy()
        sheet.refuse(untimed & valued & about_phase, time, "leaves a value without a time. Add it.")
        untimed = untimed & ~valued
    if untimed.any():
        logger.warning(
            "%s: left out %d labels without a time, first line %d.",
            sheet.file,
            untimed.sum(),
            sheet.lines[untimed][0],
        )
    return sheet.take(~untimed)


def _kinds(text: pa.Array) -> pd.Series:
    """Lower case, with `CBT min` and `CBTmin` as `cbt_min`."""
    encoded = text.dictionary_encode()
    kinds = [normalize("NFKC", kind).lower().rstrip(".") for kind in encoded.dictionary.to_pylist()]
    kinds = ["cbt_min" if key(kind) == "cbtmin" else kind for kind in kinds]
    return pa.array(kinds).take(encoded.indices).to_pandas()


def _end_ms(sheet: Sheet, column: int, starts: Stamps, options: ReadOptions) -> NDArray[np.float64]:
    given = ~sheet.missing(column)
    end_ms = np.full(len(sheet), np.nan)
    if given.any():
        sheet.refuse(given & np.isnan(starts.time_ms), column, "ends a row that has no time. Add its start.")
        ends = read_stamps(sheet.take(given), column, None, starts.order)
        end_ms[given] = ends.time_ms + np.nan_to_num(starts.offset_min[given] - ends.offset_min) * 60_000
        sheet.refuse(given & np.isnan(end_ms), column, UNREADABLE)
        sheet.refuse(end_ms < starts.time_ms, column, "is before the row's time. Correct one of them.")
    return end_ms


def _datetimes(time_ms: NDArray[np.float64]) -> NDArray[np.datetime64]:
    known = np.nan_to_num(time_ms).astype(np.int64).view("datetime64[ms]").astype("datetime64[us]")
    return np.where(np.isnan(time_ms), np.datetime64("NaT"), known)
