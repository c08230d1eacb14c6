"""`forecast` as users run it, with the shipped model unless a test needs wilder weights."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from biowavenet import forecast
from biowavenet.cli import main
from biowavenet.inference.hrv import COLUMNS, forecast_hrv, forecast_table
from biowavenet.inference.hrv_days import by_day
from biowavenet.model.files import load_model
from biowavenet.recording.table import to_frame
from tests.tasks.sleepers import shaken_forecaster, sleeper

HOUR = pd.Timedelta(hours=1)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def shipped():
    return load_model("shipped/hrv")


def test_the_command_needs_no_model_and_writes_what_python_returns():
    minutes = to_frame(sleeper(0, days=7 + 9.5 / 24))
    minutes.to_csv("me.csv", index=False)
    assert main(["forecast", "me.csv", "--out", "next.csv"]) == 0
    table = pd.read_csv("next.csv")
    pd.testing.assert_frame_equal(table, forecast(minutes))
    assert list(table) == ["kind", "time", "end", *COLUMNS, "days_measured"]
    assert pd.to_datetime(table["time"][:24]).tolist() == list(
        pd.date_range("2024-03-11T20", periods=24, freq="h")
    )
    assert table["days_measured"].tolist() == [0] * 3 + [7] * 8 + [0] * 13 + [7]
    night = table.iloc[-1]
    assert night[:3].tolist() == ["night", "2024-03-11T22:00:00", "2024-03-12T10:00:00"]
    assert night["q10_ms"] < minutes["rmssd_ms"].mean() < night["q90_ms"]


@pytest.mark.parametrize(
    ("minutes", "flags", "said"),
    [
        (to_frame(sleeper(0)).drop(columns="rmssd_ms"), [], "no HRV"),
        (to_frame(sleeper(0)).assign(rmssd_ms=0.0), [], "HRV"),
        (to_frame(sleeper(0, days=2)), [], "HRV on 2 of the last 28 nights"),
        (to_frame(sleeper(0, days=2 / 1440, start="2024-03-04T02:00")), [], "HRV on 1 of the last 28 nights"),
        (to_frame(sleeper(0, level_ms=np.nan, awake_ms=30.0).crop(0, 700)), [], "HRV on 0 of the last 28"),
        (to_frame(sleeper(0, days=4)), ["--model", "shipped/encoder"], "no HRV head"),
    ],
)
def test_what_cannot_be_forecast_is_refused(minutes, flags, said, capsys):
    minutes.to_csv("me.csv", index=False)
    assert main(["forecast", "me.csv", "--out", "next.csv", *flags]) == 2
    assert said in capsys.readouterr().err
    assert not Path("next.csv").exists()


def test_one_person_without_hrv_does_not_cost_a_cohort_its_forecasts(capsys):
    Path("study").mkdir()
    to_frame(sleeper(0, days=3)).to_csv("study/ann.csv", index=False)
    to_frame(sleeper(1, days=3)).drop(columns="rmssd_ms").to_csv("study/bob.csv", index=False)
    assert main(["forecast", "study", "--out", "next.csv"]) == 2
    assert "bob has no HRV" in capsys.readouterr().err
    assert pd.read_csv("next.csv")["person"].tolist() == ["ann"] * 25


@pytest.mark.parametrize("seed", range(8))
def test_quantiles_are_positive_and_in_order_whatever_the_weights_and_gaps(seed):
    rng = np.random.default_rng(seed)
    made = sleeper(
        seed, days=rng.uniform(4, 9), level_ms=rng.uniform(3, 300), awake_ms=[np.nan, 20][seed % 2]
    )
    for column in made.channels.values():
        column[rng.random(len(made)) < rng.uniform(0, 0.98)] = np.nan
    found = forecast_hrv(shaken_forecaster(1.0), made, np.arange(72, len(made) // 60 + 1))
    assert np.isfinite(found).all()
    assert (found > 0).all()
    assert (np.diff(found[..., 1:]) > 0).all()


def test_a_recording_cut_at_the_origin_gets_the_forecast_that_is_scored():
    model, made = shaken_forecaster(), sleeper(0, start="2024-03-04T10:03")
    scored = forecast_hrv(model, made, np.array([130]))[0]
    table = forecast_table(model, made.crop(0, 130 * 60 - 3))
    np.testing.assert_allclose(table[list(COLUMNS)], scored, atol=0.051)


@pytest.mark.parametrize("level_ms", [9.0, 35.0, 160.0])
def test_the_forecast_follows_the_persons_level_by_night_and_by_day(shipped, level_ms):
    made = sleeper(1, days=21, level_ms=level_ms, awake_ms=level_ms / 2)
    table = forecast_table(shipped, made).set_index("time")
    usual = to_frame(made).groupby(pd.DatetimeIndex(made.local_time()).hour)["rmssd_ms"].mean()
    assert table["mean_ms"]["2024-03-25T15:00:00"] == pytest.approx(usual[15], rel=0.15)
    assert table["mean_ms"]["2024-03-26T03:00:00"] == pytest.approx(usual[3], rel=0.15)
    assert (table["days_measured"] == 21).all()


def test_a_gap_is_bridged_until_too_few_recent_nights_are_left(shipped):
    def after_gap(days):
        made = sleeper(2, days=5 + days)
        made.channels["rmssd_ms"][5 * 1440 :] = np.nan
        return forecast_table(shipped, made).iloc[-1]

    night = after_gap(25)
    assert night["days_measured"] == 3
    assert night["q10_ms"] < np.nanmean(sleeper(2, days=5).channels["rmssd_ms"]) < night["q90_ms"]
    with pytest.raises(ValueError, match="HRV on 2 of the last 28 nights"):
        after_gap(26)


def test_one_wild_night_hardly_moves_the_next_week(shipped):
    made = sleeper(3, days=21)
    before = forecast_table(shipped, made)["mean_ms"].iloc[-1]
    made.channels["rmssd_ms"][16 * 1440 : 17 * 1440] *= 6
    assert forecast_table(shipped, made)["mean_ms"].iloc[-1] == pytest.approx(before, rel=0.1)


@pytest.mark.parametrize("start", ["2024-03-26T09:00", "2024-10-22T08:00"])
def test_days_are_by_the_local_clock_across_a_change(shipped, start):
    made = sleeper(4, days=7.4, start=start, tz="Europe/Berlin", awake_ms=25.0)
    made.channels["rmssd_ms"][::7] = np.nan
    local = pd.date_range(start, periods=len(made), freq="min", tz="UTC").tz_convert("Europe/Berlin")
    rmssd_ms = pd.Series(made.channels["rmssd_ms"], local.tz_localize(None), np.float64).sort_index()
    days, hourly = by_day(made), rmssd_ms.resample("h").mean()
    np.testing.assert_allclose(days.rmssd_ms.ravel()[: len(hourly)], hourly)
    nightly = rmssd_ms.between_time("22:00", "09:59").resample("24h", offset="10h").mean()
    np.testing.assert_allclose(days.night_ms[:7], nightly)
    assert days.weekday[0] == local[0].weekday()
    table = forecast_table(shipped, made)
    assert table["time"][0] == (local[-1].floor("h") + HOUR).isoformat()
    assert table["time"][24] == local[-1].replace(hour=22, minute=0).isoformat()


def test_just_after_a_flight_west_the_night_is_still_from_22_to_10(shipped):
    made = sleeper(5, days=5 + 9 / 24, tz="UTC")
    offset_min = np.where(np.arange(len(made)) < len(made) - 60, 0, -9 * 60).astype(np.int16)
    table = forecast_table(shipped, replace(made, utc_offset_min=offset_min))
    assert table.iloc[-1][["time", "end"]].tolist() == [
        "2024-03-09T22:00:00-09:00",
        "2024-03-10T10:00:00-09:00",
    ]
    assert table["days_measured"][table["time"].str.contains("T03")].item() == 5
