"""The double-plotted actogram, with each night's phase markers and their intervals."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from numpy.typing import NDArray

from biowavenet.chronobiology.daily import held
from biowavenet.recording import Recording
from biowavenet.recording.recording import MINUTES_PER_DAY, MINUTES_PER_EPOCH
from biowavenet.report.drawing import COLOURS, new_figure
from biowavenet.report.rhythm import CHANNEL_WORDS, Rhythm

DLMO_COLOUR, CBT_COLOUR = COLOURS[0], COLOURS[7]
LIGHT_COLOUR, GAP_COLOUR, _INK = "#ffd54f", "#e4e4e4", "#262626"
_PLOTTED = ("activity_counts", "acc_net_g", "steps", "heart_rate_bpm", "skin_temp_c", "rmssd_ms", "spo2_pct")
_SLOTS = MINUTES_PER_DAY // MINUTES_PER_EPOCH
_MOST_DAYS_AS_BARS = 60
_BAR_PIXELS = 24
_MARKS_AT = 0.22
"""How far down its row a marker stands, clear of most bars."""


def by_local_day(recording: Recording, values: NDArray[np.floating], slots: int) -> NDArray[np.float64]:
    """[day, slot] means on the wearer's clock, from the first local date; NaN where nothing was measured."""
    local = recording.local_time()
    slot = (local - first_date(recording)).astype(np.int64) * slots // MINUTES_PER_DAY
    size, known = (slot.max() // slots + 1) * slots, np.isfinite(values)
    count = np.bincount(slot[known], minlength=size)
    return (np.bincount(slot[known], values[known], size) / np.where(count, count, np.nan)).reshape(-1, slots)


def first_date(recording: Recording) -> np.datetime64:
    """The earliest date on the wearer's clock, which after a flight west may not be that of the start."""
    return recording.local_time().min().astype("datetime64[D]")


def actogram(rhythm: Rhythm) -> Figure:
    """Each row shows a date and the next: a signal in black, light in yellow, and gaps in grey."""
    recording, start = rhythm.recording, first_date(rhythm.recording)
    measured = [name for name, column in recording.channels.items() if np.isfinite(column).any()]
    signal = next((name for name in _PLOTTED if name in measured), "")
    values, lux = (
        by_local_day(recording, column, _SLOTS) for column in held(recording, [signal, "light_lux"]).T
    )
    days = len(values)

    figure = new_figure(min(1.05 + 0.3 * days, 3.4 + 0.13 * days, 8.4))
    axes = figure.subplots()
    axes.imshow(_pixels(values, lux), extent=(0, 48, days, 0), aspect="auto", interpolation="none")
    handles: list = [Patch(color=_INK, label=CHANNEL_WORDS[signal])] if signal else []
    handles += [Patch(color=LIGHT_COLOUR, label="light")] * ("light_lux" in measured)
    handles += [Patch(color=GAP_COLOUR, label="no data")]

    nights = rhythm.nights.dropna(subset="dlmo")
    for column, label, colour, marker in (
        ("dlmo", "DLMO", DLMO_COLOUR, "o"),
        ("cbt_min", "temperature minimum", CBT_COLOUR, "v"),
    ):
        hours = (nights[column].str[:16].to_numpy("datetime64[m]") - start) / np.timedelta64(1, "h")
        _mark(axes, hours, nights, colour, marker, days)
        handles += [Line2D([], [], ls="", color=colour, marker=marker, ms=6, label=label)] * bool(len(nights))
    if rhythm.dlmo_min:
        rows = np.clip(np.array(rhythm.dlmo_min, int), 0, len(recording) - 1)
        hours = ((recording.local_time()[rows] - start).astype(float) + rhythm.dlmo_min - rows) / 60
        x, y, _ = _places(hours)
        handles += axes.plot(x, y, "*", color="white", mec="black", ms=11, label="measured DLMO")

    rows = np.arange(0, days, -(-days // 24))
    dates = pd.DatetimeIndex(start + rows).strftime("%a %d %b" if days <= _MOST_DAYS_AS_BARS else "%d %b %Y")
    axes.set_yticks(rows + 0.5, dates)
    axes.set_xticks(range(0, 49, 6), [f"{hour % 24:02}:00" for hour in range(0, 49, 6)])
    axes.set(xlim=(0, 48), ylim=(days, 0))
    axes.tick_params(axis="y", length=0)
    axes.grid(visible=False)
    axes.spines[:].set(visible=True, color="#999999")
    figure.legend(handles=handles, loc="outside upper center", ncols=6, handlelength=1, columnspacing=1.2)
    return figure


def _pixels(values: NDArray[np.float64], lux: NDArray[np.float64]) -> NDArray[np.uint8]:
    """[row, 2 * slot, RGB]. Over many days the bars would be too low to see, and become shades."""
    low, high = np.nanquantile(values, [0.01, 0.98]) if np.isfinite(values).any() else (0, 0)
    height = np.nan_to_num((values - low) / ((high - low) or 1)).clip(0, 1)
    brightness = (np.log10(np.fmax(lux, 10)) - 1).clip(0, 2) / 2
    ground = 1 + brightness[..., None] * (np.array(to_rgb(LIGHT_COLOUR)) - 1)
    ground[np.isnan(values) & np.isnan(lux)] = to_rgb(GAP_COLOUR)
    if len(values) <= _MOST_DAYS_AS_BARS:
        level = np.arange(_BAR_PIXELS)[::-1, None] / (0.7 * _BAR_PIXELS)
        ink = np.maximum(height[:, None] > level, 0.25 * (level == 0))
    else:
        ink = height[:, None]
    days = ground[:, None] + ink[..., None] * (np.array(to_rgb(_INK)) - ground[:, None])
    following = np.concatenate([days[1:], np.broadcast_to(to_rgb(GAP_COLOUR), days[:1].shape)])
    return (255 * np.concatenate([days, following], axis=2)).reshape(-1, 2 * _SLOTS, 3).astype(np.uint8)


def _places(hours: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.intp]]:
    """The x and y of moments in every row that they or their bands can reach, and which moment each is."""
    which = np.repeat(np.arange(len(hours)), 4)
    row = hours[which] // 24 + np.tile([-2, -1, 0, 1], len(hours))
    return hours[which] - 24 * row, row + _MARKS_AT, which


def _mark(
    axes: Axes, hours: NDArray[np.float64], nights: pd.DataFrame, colour: str, marker: str, days: int
) -> None:
    x, y, which = _places(hours)
    half_h = nights["interval_hours"].fillna(0).to_numpy()[which, None]
    ok, size = (nights["status"] == "ok").to_numpy()[which], float(np.clip(320 / days, 1.8, 6))
    half_row, alpha = (0.14, 0.3) if days <= _MOST_DAYS_AS_BARS else (0.5, 0.15)
    corners = [x[:, None] + half_h * [-1, 1, 1, -1], y[:, None] + half_row * np.array([-1, -1, 1, 1])]
    # Without smoothed edges, the bands of a long recording join into one ribbon.
    bands = PolyCollection(list(np.stack(corners, -1)), fc=colour, alpha=alpha, lw=0, antialiased=False)
    axes.add_collection(bands).set_rasterized(days > _MOST_DAYS_AS_BARS)
    axes.plot(x[ok], y[ok], marker, color=colour, mew=0, ms=size * 1.15)
    axes.plot(x[~ok], y[~ok], marker, color="white", mec=colour, mew=size / 6, ms=size)
