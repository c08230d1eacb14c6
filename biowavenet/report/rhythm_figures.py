"""Figures of the phase report beside the actogram: the running estimate, coverage, light, and a cohort."""

import numpy as np
import pandas as pd
from matplotlib.axis import Axis
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from biowavenet.chronobiology.daily import held
from biowavenet.chronobiology.phase import RAD_PER_HOUR, circular_mean
from biowavenet.recording.recording import MINUTES_PER_DAY
from biowavenet.report.actogram import DLMO_COLOUR, GAP_COLOUR, LIGHT_COLOUR, by_local_day, first_date
from biowavenet.report.drawing import COLOURS, new_figure
from biowavenet.report.rhythm import CHANNEL_WORDS, Rhythm, clock

_MOST_POINTS = 1000
_MOST_NAMES = 50
_LONGEST_NAME = 24
_SUN_COLOUR = COLOURS[3]


def _around_their_mean(hours: NDArray[np.float64]) -> NDArray[np.float64]:
    """Hours of the day, cut opposite their mean, so that 23:30 and 00:30 lie side by side."""
    cut = circular_mean(hours[np.isfinite(hours)] * RAD_PER_HOUR) / RAD_PER_HOUR - 12
    return (hours - cut) % 24 + cut


def _as_clock(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator(7, steps=[1, 2, 3, 4, 6], integer=True))
    axis.set_major_formatter(lambda hour, _: clock(hour))


def _as_dates(axis: Axis, most: int) -> None:
    locator = AutoDateLocator(minticks=2, maxticks=most, interval_multiples=False)
    # For ticks that are years, months, days, hours, minutes or seconds apart; then for the first of each unit.
    formats = ["%Y", "%b", "%d %b", *["%H:%M"] * 3]
    axis.set_major_locator(locator)
    axis.set_major_formatter(
        ConciseDateFormatter(
            locator, None, formats, zero_formats=["", "%Y", *["%d %b"] * 2, *formats[4:]], show_offset=False
        )
    )


def course_figure(rhythm: Rhythm) -> Figure:
    """The estimated DLMO as it stood at each moment, above each channel's share of measured minutes."""
    recording, channels = rhythm.recording, rhythm.channels
    figure = new_figure(2.2 + 0.2 * len(channels))
    axes, strips = figure.subplots(2, sharex=True, height_ratios=[1.8, 0.2 * len(channels)])
    start = date2num(recording.local_time()[0])

    shown = rhythm.table[:: len(rhythm.table) // _MOST_POINTS + 1]
    day = start + (shown.index.to_numpy() + 1) * len(recording) / len(rhythm.table) / MINUTES_PER_DAY
    hour, half_h = _around_their_mean(shown["dlmo_hour"].to_numpy()), shown["interval_hours"].to_numpy()
    hour[np.abs(np.diff(hour, prepend=np.nan)) > 12] = np.nan
    for status, label, style, alpha in (
        ("warming_up", "warming up", ":", 0.08),
        ("ok", "estimate", "-", 0.2),
    ):
        part = np.where(shown["status"] == status, hour, np.nan)
        axes.fill_between(day, part - half_h, part + half_h, color=DLMO_COLOUR, alpha=alpha, lw=0)
        axes.plot(day, part, style, color=DLMO_COLOUR, label=label)
    low, high = axes.get_ylim()
    axes.set(ylabel="DLMO", ylim=(min(low, (low + high) / 2 - 2), max(high, (low + high) / 2 + 2)))
    _as_clock(axes.yaxis)
    figure.legend(loc="outside upper center", ncols=2)

    starts = np.arange(0, len(recording), max(30, len(recording) // _MOST_POINTS))
    share = np.add.reduceat(np.isfinite(held(recording, channels)), starts, dtype=float).T
    end = start + len(recording) / MINUTES_PER_DAY
    strips.imshow(
        share / np.diff(starts, append=len(recording)),
        extent=(start, end, len(channels), 0),
        cmap="Greys",
        vmin=-0.2,
        vmax=1.4,
        aspect="auto",
        interpolation="none",
    )
    strips.hlines(range(len(channels) + 1), start, end, color="white", lw=2)
    strips.set_yticks(np.arange(len(channels)) + 0.5, [CHANNEL_WORDS[name] for name in channels])
    _as_dates(strips.xaxis, most=9)
    strips.grid(visible=False)
    strips.tick_params(axis="y", length=0)
    strips.spines["left"].set_visible(False)
    return figure


def light_figure(rhythm: Rhythm) -> Figure:
    """Light by time of day, and each date's hours of bright light."""
    recording, lux = rhythm.recording, held(rhythm.recording, ["light_lux"])[:, 0]
    figure = new_figure(2.2)
    profile, daily = figure.subplots(1, 2)

    slots = by_local_day(recording, np.arcsinh(lux), 48)
    low, middle, high = pd.DataFrame(slots).quantile([0.25, 0.5, 0.75]).to_numpy()
    hour = (np.arange(48) + 0.5) / 2
    profile.fill_between(hour, low, high, color=LIGHT_COLOUR, alpha=0.5, lw=0)
    profile.plot(hour, middle, color=_SUN_COLOUR)
    profile.axvline(float(rhythm.overview["dlmo_hour"]), color=DLMO_COLOUR)
    levels = [0, 10, 100, 1000, 10_000]
    profile.set_yticks(np.arcsinh(levels), [f"{level:,}" for level in levels])
    profile.set_xticks(range(0, 25, 6), [f"{hour:02}:00" for hour in range(0, 25, 6)])
    profile.set(ylabel="Light (lux)", xlim=(0, 24), ylim=(0, None))

    for minutes, label, colour in (
        (np.isfinite(lux), "measured", GAP_COLOUR),
        (lux >= 100, "from 100 lux", LIGHT_COLOUR),
        (lux >= 1000, "from 1,000 lux", _SUN_COLOUR),
    ):
        hours = np.nansum(by_local_day(recording, minutes.astype(float), 288), axis=1) / 12
        edges = date2num(first_date(recording) + np.arange(len(hours) + 1))
        daily.stairs(hours, edges, fill=True, color=colour, label=label)
    _as_dates(daily.xaxis, most=5)
    daily.set(ylabel="Hours a day", xlim=(edges[0], edges[-1]), ylim=(0, 24), yticks=range(0, 25, 6))
    figure.legend(loc="outside upper right", ncols=3, handlelength=1)
    return figure


def cohort_figure(overviews: pd.DataFrame) -> Figure:
    """Each person's typical DLMO with its interval, earliest first."""
    people = overviews.dropna(subset="dlmo_hour")
    people = people.assign(hour=_around_their_mean(people["dlmo_hour"].to_numpy())).sort_values("hour")
    named, row = len(people) <= _MOST_NAMES, np.arange(len(people))
    figure = new_figure(0.8 + 0.16 * len(people) if named else 4)
    axes = figure.subplots()
    hour, half_h, ok = people["hour"], people["interval_hours"], (people["status"] == "ok").to_numpy()
    axes.hlines(
        row, hour - half_h, hour + half_h, color=DLMO_COLOUR, alpha=0.25, lw=min(5, 250 / len(people))
    )
    for part, face in ((ok, DLMO_COLOUR), (~ok, "white")):
        axes.plot(hour[part], row[part], "o", color=DLMO_COLOUR, mfc=face, ms=5 if named else 2)
    # Numbers stand for names that are long, or in a script that the figure's font may lack.
    labels = [
        name if name.isascii() and len(name) <= _LONGEST_NAME else f"No. {index + 1}"
        for index, name in zip(people.index, people["person"], strict=True)
    ]
    axes.set_yticks(*((row, labels) if named else ([],)))
    axes.set(xlabel="Typical DLMO", ylim=(len(people), -1))
    axes.grid(axis="y", visible=False)
    _as_clock(axes.xaxis)
    return figure
