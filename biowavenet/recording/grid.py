"""From rows at any interval, and from several devices, to one recording on the minute grid."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from biowavenet.errors import require
from biowavenet.recording.channels import CHANNELS
from biowavenet.recording.recording import Recording
from biowavenet.recording.samples import MS_PER_MINUTE, Samples
from biowavenet.recording.timeline import MAX_SPAN_MS, MAX_YEARS, settle
from biowavenet.recording.wear import off_wrist_so_far, worn_in_hindsight
from biowavenet.recording.zones import Itinerary

_WOBBLING_SHARE = 0.02
"""Up to this share of crowded rows are strays, for which the others are not moved."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Minutes:
    """One stream of samples on the minute grid."""

    file: str
    format: str
    person: str | None

    notes: list[str]
    first_min: int
    """Minutes since 1970, in UTC if `zone_known` and else on the file's clock."""
    length: int
    zone_known: bool
    offset_min: NDArray[np.int16] | None
    """The wearer's offset in each minute, where the file is the authority on it."""
    channels: dict[str, NDArray[np.float32]]


def to_minutes(samples: Samples, itinerary: Itinerary | None, *, keep_off_wrist: bool = False) -> Minutes:
    """Settle one stream's rows and grid them."""
    epoch_stated = samples.epoch_s is not None
    return on_grid(settle(samples, itinerary), epoch_stated=epoch_stated, keep_off_wrist=keep_off_wrist)


def on_grid(samples: Samples, *, epoch_stated: bool = True, keep_off_wrist: bool = False) -> Minutes:
    """Grid settled rows. A row counts from the minute in which it ends, so that no minute looks ahead.

    A row of n minutes fills n minutes from there, and its counts are shared among them.
    """
    epoch_ms = np.rint(np.asarray(samples.epoch_s) * 1000).astype(np.int64)
    first_min = int(samples.time_ms[0] // MS_PER_MINUTE)
    stamp_min = samples.time_ms // MS_PER_MINUTE - first_min
    end_min = stamp_min
    if epoch_ms.any() and not samples.stamped_at_end:
        end_min = (samples.time_ms + np.maximum(epoch_ms - 1, 0)) // MS_PER_MINUTE - first_min
    width_min = np.maximum((epoch_ms + MS_PER_MINUTE // 2) // MS_PER_MINUTE, 1)
    if not epoch_stated and epoch_ms.all() and not (epoch_ms % MS_PER_MINUTE).any():
        # Counted by their starts, rows stay in step where the epoch changes.
        start_min, step_min = end_min - width_min, np.broadcast_to(width_min, len(end_min))
        if np.mean(np.diff(start_min) < step_min[:-1]) > _WOBBLING_SHARE:
            samples.notes.append("stamps wobble around the minute, so rows were held back by up to a minute")
            end_min = _in_step(start_min, step_min) + width_min
    covering = set(samples.values) - set(samples.instant)
    length = int((end_min + width_min).max() if covering else stamp_min[-1] + 1)

    flagged = (
        np.zeros(len(samples), bool) if samples.off_wrist is None or keep_off_wrist else samples.off_wrist
    )
    if flagged.any():
        samples.notes.append(f"dropped {flagged.sum()} rows recorded off the wrist")
    channels = {}
    for name, column in samples.values.items():
        minute, width = (end_min, width_min) if name in covering else (stamp_min, np.ones((), np.int64))
        summed = CHANNELS[name].additive and name not in samples.rates
        column = column / width if summed else column
        usable = _possible(samples, name, column) & ~flagged
        pooled = _pool(column, usable, minute, width, length, summed=summed)
        channels[name] = np.where(pooled <= CHANNELS[name].high, pooled, np.nan).astype(np.float32)
    if samples.records_off_wrist and not keep_off_wrist and (off := off_wrist_so_far(channels, length)).any():
        samples.notes.append(f"dropped {off.sum()} minutes in which the device lay still, off the wrist")
        for values in channels.values():
            values[off] = np.nan

    offset_min = samples.offset_min
    if offset_min is not None:
        offset_min = offset_min[np.searchsorted(stamp_min, np.arange(length), side="right") - 1]
    return Minutes(
        file=samples.file,
        format=samples.format,
        person=samples.person,
        notes=samples.notes,
        first_min=first_min,
        length=length,
        zone_known=samples.clock == "utc",
        offset_min=offset_min,
        channels=channels,
    )


def _in_step(start_min: NDArray[np.int64], step_min: NDArray[np.int64]) -> NDArray[np.int64]:
    """Hold a row back a minute where the one before it ran late.

    Stamps that wobble by a second would otherwise leave one minute empty and put two rows in the next.
    """
    due_min = np.cumsum(step_min) - step_min
    return np.minimum(np.maximum.accumulate(start_min - due_min) + due_min, start_min + 1)


def _possible(samples: Samples, name: str, column: NDArray[np.float64]) -> NDArray[np.bool_]:
    low, high = CHANNELS[name].low, CHANNELS[name].high
    possible = (column >= low) & (column <= high)
    impossible = ~possible & ~np.isnan(column)
    if impossible.any():
        samples.notes.append(
            f"dropped {impossible.sum()} values of {name} outside {low:g} to {high:g}, "
            f"such as {column[impossible.argmax()]:g}"
        )
    return possible


def _pool(
    values: NDArray[np.float64],
    usable: NDArray[np.bool_],
    minute: NDArray[np.int64],
    width: NDArray[np.int64],
    length: int,
    *,
    summed: bool,
) -> NDArray[np.float64]:
    if not usable.all():
        values, minute, width = values[usable], minute[usable], width[usable] if width.ndim else width
    total, count = np.bincount(minute, values, length).astype(float), np.bincount(minute, minlength=length)
    for later in range(1, width.max(initial=1)):
        if width.ndim:
            values, minute, width = values[width > later], minute[width > later], width[width > later]
        np.add.at(total, minute + later, values)
        np.add.at(count, minute + later, 1)
    return np.where(count > 0, total if summed else total / np.maximum(count, 1), np.nan)


def merge(
    streams: Sequence[Minutes], itinerary: Itinerary | None, *, person: str, group: str, source: str
) -> Recording:
    """One person's streams by time. Where two measure the same thing at once, the one listed first counts."""
    zoned = {stream.zone_known: stream.file for stream in streams}
    require(
        len(zoned) == 1,
        f"{zoned.get(True)} states its time zone and {zoned.get(False)} does not, so they cannot be aligned. "
        "Pass the wearer's zone, such as --tz Europe/Berlin.",
    )
    earliest = min(streams, key=lambda stream: stream.first_min)
    latest = max(streams, key=lambda stream: stream.first_min + stream.length)
    length = latest.first_min + latest.length - earliest.first_min
    require(
        length * MS_PER_MINUTE <= MAX_SPAN_MS,
        f"{earliest.file} and {latest.file} lie over {MAX_YEARS} years apart. Check their dates.",
    )
    channels: dict[str, NDArray[np.float32]] = {}
    stated_min = np.full(length, np.nan, np.float32)
    for stream in streams:
        begin = stream.first_min - earliest.first_min
        rows = slice(begin, begin + stream.length)
        for name, values in stream.channels.items():
            if name not in channels:
                channels[name] = np.full(length, np.nan, np.float32)
            if overlap := _fill(channels[name][rows], values):
                stream.notes.append(f"dropped {overlap} minutes of {name} that an earlier file also covers")
        if stream.offset_min is not None:
            _fill(stated_min[rows], stream.offset_min)
    return Recording(
        person=person,
        group=group,
        source=source,
        start=np.datetime64(earliest.first_min, "m"),
        utc_offset_min=_wearer_offsets(stated_min, earliest.first_min, itinerary),
        zone_known=earliest.zone_known,
        channels={name: channels[name] for name in CHANNELS if name in channels},
        worn=worn_in_hindsight(channels, length),
    )


def _fill(target: NDArray[np.float32], values: NDArray) -> int:
    """Copy values into the empty places, and count those that found their place taken."""
    empty = np.isnan(target)
    np.copyto(target, values, where=empty)
    return int(np.count_nonzero(~empty & ~np.isnan(values)))


def _wearer_offsets(
    stated_min: NDArray[np.float32], first_min: int, itinerary: Itinerary | None
) -> NDArray[np.int16]:
    stated, minute = ~np.isnan(stated_min), np.arange(len(stated_min))
    if stated.any():
        return stated_min[np.maximum.accumulate(np.where(stated, minute, stated.argmax()))].astype(np.int16)
    if itinerary is None:
        return np.zeros(len(minute), np.int16)
    return itinerary.offset_at((first_min + minute) * MS_PER_MINUTE)
