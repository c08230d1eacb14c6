"""One person's phase estimates, and the words for them that the terminal and the report share."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from biowavenet.chronobiology.daily import covered, daily_summary
from biowavenet.chronobiology.phase import RAD_PER_HOUR, circular_mean, error_hours
from biowavenet.recording import Recording
from biowavenet.recording.recording import MINUTES_PER_DAY
from biowavenet.recording.table import format_times

CHANNEL_WORDS = {
    "light_lux": "light",
    "activity_counts": "activity",
    "acc_net_g": "acceleration",
    "steps": "steps",
    "heart_rate_bpm": "heart rate",
    "rmssd_ms": "RMSSD",
    "skin_temp_c": "skin temperature",
    "spo2_pct": "SpO2",
    "core_temp_c": "core temperature",
}
NO_VALUE = "-"
_MOVEMENT = {"activity_counts", "acc_net_g", "steps"}
_SPARSE_SHARE = 0.5
_SHIFTING_HOURS = 4.0


@dataclass(frozen=True, kw_only=True, eq=False)
class Rhythm:
    """A recording with its phase table."""

    recording: Recording
    table: pd.DataFrame
    model_channels: tuple[str, ...]
    dlmo_min: tuple[float, ...] = ()
    """Measured DLMOs, in minutes after the start."""

    @cached_property
    def channels(self) -> list[str]:
        """Those that were measured and that the model reads."""
        columns = self.recording.channels.items()
        return [name for name, column in columns if name in self.model_channels and np.isfinite(column).any()]

    @cached_property
    def nights(self) -> pd.DataFrame:
        """The daily summary."""
        return daily_summary(self.recording, self.table, self.channels)

    @cached_property
    def overview(self) -> dict[str, str | float]:
        """The whole recording in one row."""
        return {
            "person": self.recording.person,
            "days": len(self.recording) / MINUTES_PER_DAY,
            **typical_night(self.nights),
            "coverage": float(covered(self.recording, self.channels).mean()),
        }

    def headline(self) -> str:
        """The typical night in a sentence."""
        typical = typical_night(self.nights)
        if self.table["phase_rad"].isna().all():
            return "No estimate: the recording holds no usable signal."
        if not typical["nights"]:
            return "No estimate: the recording holds no night with a usable signal."
        nights = "1 night" if typical["nights"] == 1 else f"the mean of {typical['nights']} nights"
        return f"{_markers(typical)}: {nights}{'' if typical['status'] == 'ok' else ', still warming up'}."

    def latest(self) -> str:
        """The last estimate of all, which looks ahead to the coming night; empty before any night has one."""
        if not self.overview["nights"]:
            return ""
        last = self.table.dropna(subset="phase_rad").iloc[-1].to_dict()
        when = last["time"][:16].replace("T", " ")
        return f"{_markers(last)}: as of {when}{'' if last['status'] == 'ok' else ', still warming up'}."

    def correction(self) -> str:
        """Which measured DLMOs were given; empty if none."""
        times = " and ".join(map(self.moment, self.dlmo_min))
        return times and f"The DLMO measured at {times} corrects the estimates after it."

    def moment(self, elapsed_min: float) -> str:
        """A time of the recording on the wearer's clock."""
        (time,) = format_times(self.recording, np.array([elapsed_min]))
        return f"{time[:10]} {time[11:16]}{time[19:] and ' UTC'}{time[19:]}"

    def cautions(self) -> list[str]:
        """What makes this person's estimate less sure than most."""
        typical, used = self.overview, set(self.channels)
        if self.table["phase_rad"].isna().all():
            return [
                "The values that the model reads are too few, constant, or like noise, as from a device that was "
                "not worn. The time of day alone is never given as an estimate."
            ]
        if not typical["nights"]:
            return ["Record at least 3 days and nights of wear."]
        cautions = {
            "No night had the 2 days of history that it needs, so the estimate still leans on the time of day.": (
                typical["status"] != "ok"
            ),
            "No light was measured. It is the body clock's main cue, so the estimate rests on behaviour.": (
                "light_lux" not in used and bool(used & _MOVEMENT)
            ),
            "Neither light nor movement was measured, which makes this the weakest kind of estimate.": (
                not used & {"light_lux", *_MOVEMENT}
            ),
            f"Only {typical['coverage']:.0%} of the time has data from a worn device.": (
                float(typical["coverage"]) < _SPARSE_SHARE
            ),
            f"The nights' DLMOs lie up to {typical['spread_hours']:.0f} h apart, so read them one by one.": (
                float(typical["spread_hours"]) > _SHIFTING_HOURS
            ),
            "Times are in UTC. If the wearer lived in another zone, repeat this with --tz.": (
                self.recording.zone_known and not self.recording.utc_offset_min.any()
            ),
        }
        return [caution for caution, applies in cautions.items() if applies]


def typical_night(nights: pd.DataFrame) -> dict[str, str | float]:
    """The circular mean of the nights with the best status that any has, and their median interval."""
    status = next((name for name in ("ok", "warming_up") if (nights["status"] == name).any()), "no_signal")
    best = nights[nights["status"] == status].dropna(subset="dlmo_hour")
    if best.empty:
        unknown = dict.fromkeys(("dlmo_hour", "cbt_min_hour", "interval_hours", "spread_hours"), np.nan)
        return {"nights": 0, **unknown, "status": status}
    dlmo_rad, cbt_rad = (best[name].to_numpy() * RAD_PER_HOUR for name in ("dlmo_hour", "cbt_min_hour"))
    return {
        "nights": len(best),
        "dlmo_hour": circular_mean(dlmo_rad) / RAD_PER_HOUR % 24,
        "cbt_min_hour": circular_mean(cbt_rad) / RAD_PER_HOUR % 24,
        # Nights share their errors, so that their mean is no surer than one of them.
        "interval_hours": float(np.median(best["interval_hours"])),
        "spread_hours": float(np.ptp(error_hours(dlmo_rad, circular_mean(dlmo_rad)))),
        "status": status,
    }


def clock(hour: float) -> str:
    """An hour of the day as 21:30."""
    return (
        NO_VALUE if np.isnan(hour) else "{:02}:{:02}".format(*divmod(round(hour * 60) % MINUTES_PER_DAY, 60))
    )


def _interval(hours: float) -> str:
    return NO_VALUE if np.isnan(hours) else f"±{hours:.1f} h"


def _markers(row: dict) -> str:
    interval = "" if np.isnan(row["interval_hours"]) else f" ({_interval(row['interval_hours'])})"
    return f"DLMO {clock(row['dlmo_hour'])}, temperature minimum {clock(row['cbt_min_hour'])}{interval}"


_COLUMNS = {
    "person": ("Person", str),
    "month": ("Month", str),
    "night": ("Night of", lambda date: f"{pd.Timestamp(date):%a %Y-%m-%d}"),
    "days": ("Days", "{:.1f}".format),
    "nights": ("Nights", str),
    "dlmo_hour": ("DLMO", clock),
    "cbt_min_hour": ("Temp. minimum", clock),
    "interval_hours": ("90% interval", _interval),
    "coverage": ("Coverage", "{:.0%}".format),
    "status": ("Status", lambda status: status.replace("_", " ")),
}


def in_words(rows: pd.DataFrame) -> pd.DataFrame:
    """Nights, months or people as text under plain headings."""
    return pd.DataFrame(
        {title: rows[name].map(spell) for name, (title, spell) in _COLUMNS.items() if name in rows}
    )
