"""The daily summary, against phase tables whose temperature minima are known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from biowavenet.chronobiology.daily import daily_summary
from biowavenet.readers import ReadOptions, read_recording

MINUTE = pd.Timedelta(minutes=1)


def worn(start_utc, days, tz):
    times = pd.date_range(start_utc, periods=days * 1440, freq="min", tz="UTC")
    return read_recording(pd.DataFrame({"time": times, "steps": 5}), ReadOptions(tz=tz))


def table_of(recording, minimum_utc, period_h=24.0, blank=slice(0)):
    """A rhythm with a minimum at this moment, and no signal in the rows `blank`."""
    minute = np.arange(5, len(recording) + 1, 5)
    since_min = minute - (pd.Timestamp(minimum_utc) - pd.Timestamp(recording.start)) / MINUTE
    table = pd.DataFrame({"phase_rad": (np.pi + since_min / 30 / period_h * np.pi) % (2 * np.pi)})
    table = table.assign(interval_hours=2.5, status="ok")
    table.iloc[blank] = np.nan, np.nan, "no_signal"
    return table


def nights_of(recording, *arguments, **keywords):
    return daily_summary(recording, table_of(recording, *arguments, **keywords), ["steps"])


def test_the_night_of_a_clock_change_has_each_marker_on_the_clock_of_its_moment():
    nights = nights_of(worn("2024-03-29 12:00", 3, "Europe/Berlin"), "2024-03-30 03:00")
    assert nights[["night", "dlmo", "cbt_min"]].to_numpy().tolist() == [
        ["2024-03-29", "2024-03-29T21:00:00+01:00", "2024-03-30T04:00:00+01:00"],
        ["2024-03-30", "2024-03-30T21:00:00+01:00", "2024-03-31T05:00:00+02:00"],
        ["2024-03-31", "2024-03-31T22:00:00+02:00", "2024-04-01T05:00:00+02:00"],
    ]
    assert nights["dlmo_hour"].tolist() == [21, 21, 22]
    assert nights["cbt_min_hour"].tolist() == [4, 5, 5]
    np.testing.assert_allclose(nights["coverage"], [15 / 24, 1, 1], atol=0.005)


def test_a_dlmo_that_drifts_past_midnight_keeps_one_row_for_each_evening():
    nights = nights_of(worn("2024-03-04 12:00", 6, "UTC"), "2024-03-05 05:00", period_h=25)
    assert nights["night"].tolist() == [f"2024-03-{day:02}" for day in range(4, 10)]
    np.testing.assert_allclose(nights["dlmo_hour"], [22, 23, 0, 1, 2, 3], atol=0.02)
    assert nights["dlmo"][3].startswith("2024-03-08T01:00")


def test_travel_changes_the_clock_and_not_the_moments():
    home, away = (
        nights_of(worn("2024-03-04 12:00", 4, tz), "2024-03-05 03:00")
        for tz in ("Europe/Berlin", "Europe/Berlin,2024-03-06T20:00=Asia/Tokyo")
    )
    assert away["dlmo_hour"].tolist() == [21, 21, 5, 5]
    assert away["night"].tolist() == home["night"].tolist()
    assert list(map(pd.Timestamp, away["dlmo"])) == list(map(pd.Timestamp, home["dlmo"]))


@pytest.mark.parametrize(
    ("blank", "found"),
    [
        (slice(288 + 100, 288 + 230), [1, 1, 1, 1]),
        (slice(288, 3 * 288), [1, 0, 0, 1]),
        (slice(0, 288), [0, 1, 1, 1]),
        (slice(None), [0, 0, 0, 0]),
    ],
)
def test_a_night_without_a_recent_estimate_keeps_its_row_and_has_no_times(blank, found):
    nights = nights_of(worn("2024-03-04 12:00", 4, "UTC"), "2024-03-05 04:30", blank=blank)
    assert nights["night"].tolist() == [f"2024-03-0{day}" for day in range(4, 8)]
    assert nights["status"].tolist() == ["ok" if each else "no_signal" for each in found]
    estimates = nights[["dlmo", "cbt_min", "dlmo_hour", "cbt_min_hour", "interval_hours"]]
    assert estimates.notna().sum(axis=1).tolist() == [5 * each for each in found]


def test_coverage_counts_slow_sampling_in_full_and_neither_gaps_nor_unread_channels():
    recording = worn("2024-03-04 04:00", 3, "UTC")
    minute = np.arange(len(recording))
    steps = np.where((minute % 10 == 0) & ~((minute >= 1800) & (minute < 2160)), 5, np.nan)
    recording = replace(recording, channels={"steps": steps, "core_temp_c": np.full(len(minute), 37.0)})
    np.testing.assert_allclose(nights_of(recording, "2024-03-05 03:59")["coverage"], [1, 0.75, 1], atol=0.006)


STEADY = worn("2024-03-04 12:00", 6, "UTC")


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 999), st.integers(300, 1700))
def test_a_shaky_estimate_gives_each_night_once_and_later_rows_change_no_finished_night(seed, rows):
    rng = np.random.default_rng(seed)
    table = table_of(STEADY, "2024-03-05 04:00", blank=slice(start := rng.integers(200, 1700), start + 200))
    table["phase_rad"] = (table["phase_rad"] + rng.normal(0, 0.15, len(table))) % (2 * np.pi)
    whole = daily_summary(STEADY, table, ["steps"])
    assert whole["night"].tolist() == [f"2024-03-{day:02}" for day in range(4, 10)]
    early = daily_summary(STEADY.crop(0, 5 * rows), table[:rows], ["steps"])[:-1]
    pd.testing.assert_frame_equal(early, whole[: len(early)])
