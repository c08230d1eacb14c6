"""From a table with times and measurements to samples: the step that every tabular format shares."""

from collections.abc import Mapping

import numpy as np

from biowavenet.errors import require
from biowavenet.readers.numbers import read_numbers
from biowavenet.readers.options import ReadOptions
from biowavenet.readers.sheet import Sheet
from biowavenet.readers.stamps import UNREADABLE, Stamps, read_stamps, stamp_ms
from biowavenet.recording.samples import MS_PER_DAY, MS_PER_MINUTE, NoMeasurements, Samples

_CLOCK = r"(?i)^([01]?\d|2[0-4])(:[0-5]\d){1,2}( ?[ap]m)?$"


def timed_rows(
    sheet: Sheet, time: int, date: int | None, columns: Mapping[str, int], options: ReadOptions
) -> tuple[Samples, Sheet]:
    """The rows that have a time, as samples with a fixed clock and no epoch, and the sheet cut to them."""
    if not sheet.filled([time]).any():
        raise NoMeasurements(f"{sheet.file} has column names but no rows with a time. Export it again.")
    stamps = (
        _from_ticks(sheet, time, options)
        if options.ticks_per_s
        else read_stamps(sheet, time, date, options.date_order)
    )
    timed = ~np.isnan(stamps.time_ms)
    notes = [] if timed.all() else _skip_untimed(sheet.take(~timed), time, date, columns)
    require(
        timed.any(), f"{sheet.file} has no row with a time under {sheet.header[time]!r}. Export it again."
    )
    sheet = sheet.take(timed)
    if stamps.dated_only[timed].mean() > 0.5:
        raise NoMeasurements(
            f"{sheet.file}: the column {sheet.header[time]!r} has no time of day. Export epochs, not daily "
            "totals, or name the column with the times: --columns.time NAME."
        )
    offset_min = stamps.offset_min[timed]
    stated = ~np.isnan(offset_min)
    if stated.any():
        sheet.refuse(~stated, time, "has no UTC offset, although other rows do. Give all rows one, or none.")
    samples = Samples(
        time_ms=stamps.time_ms[timed].astype(np.int64),
        values=read_numbers(sheet, columns, options),
        lines=sheet.lines,
        notes=notes,
    )
    if stamps.utc:
        samples.clock = "utc"
    elif stated.any():
        samples.clock, samples.offset_min = "local", offset_min.astype(np.int16)
    return samples, sheet


def _from_ticks(sheet: Sheet, time: int, options: ReadOptions) -> Stamps:
    require(
        options.start, f"{sheet.file} counts time from its start. Pass that, as in --start 2024-03-05T22:30."
    )
    assert options.start
    assert options.ticks_per_s
    elapsed_ms = read_numbers(sheet, {"time": time}, options)["time"] * 1000 / options.ticks_per_s
    sheet.refuse(
        np.abs(elapsed_ms) > 3660 * MS_PER_DAY, time, "is over ten years from the start. Check --ticks_per_s."
    )
    time_ms = stamp_ms(options.start, "--start", options.date_order) + np.rint(elapsed_ms)
    return Stamps(
        time_ms=time_ms, offset_min=np.full(len(time_ms), np.nan), dated_only=np.zeros(len(time_ms), bool)
    )


def _skip_untimed(untimed: Sheet, time: int, date: int | None, columns: Mapping[str, int]) -> list[str]:
    """Pass over blank rows, remarks, units and totals, and refuse a measurement whose time is mistyped."""
    mistyped = untimed.filled(columns.values()) & untimed.matches(time, r"\d")
    if date is not None:
        untimed.refuse(
            mistyped & ~untimed.matches(time, _CLOCK), time, "is not a time of day. Write it like 22:30."
        )
        untimed.refuse(mistyped, date, "is not a date. Write one like 2024-03-05 in every row.")
    untimed.refuse(mistyped, time, UNREADABLE)
    skipped = untimed.lines[untimed.filled(range(len(untimed.header)))]
    return [f"dropped {len(skipped)} rows without a time, first line {skipped[0]}"] if len(skipped) else []


def restore_seconds(samples: Samples, epoch_s: float) -> None:
    """Space out rows of a known, short epoch whose stamps lost their seconds in a spreadsheet."""
    if 0 < epoch_s < 60 and not (samples.time_ms % MS_PER_MINUTE).any():
        row = np.arange(len(samples))
        opens = np.append(True, np.diff(samples.time_ms) != 0)
        within_ms = np.rint((row - np.maximum.accumulate(row * opens)) * epoch_s * 1000).astype(np.int64)
        if 0 < within_ms.max() < MS_PER_MINUTE:
            samples.time_ms = samples.time_ms + within_ms
            samples.notes.append(f"stamps had no seconds, so rows were spaced {epoch_s:g} s apart")


def drop_absent_light(samples: Samples) -> None:
    """Some devices write a light column of zeros when they have no sensor, or it is switched off."""
    if "light_lux" in samples.values and not (samples.values["light_lux"] > 0).any():
        del samples.values["light_lux"]
        samples.notes.append("did not use the light column, which is zero throughout")
