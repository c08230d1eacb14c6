"""Times counted in ticks, as in MIMIC-IV's numerics. These files are made up."""

import numpy as np
import pandas as pd
import pytest

from biowavenet import InputError, read
from biowavenet.cli import main


@pytest.fixture
def numerics(tmp_path):
    """Three hours, in which the pulse counts the minutes. Each row has only some of the columns."""
    seconds = np.arange(0.5, 3 * 3600, 10)
    table = pd.DataFrame({"time": np.rint(seconds * 999.56).astype(int), "RR [rpm]": 14})
    table["HR [bpm]"] = np.where(seconds % 20 < 10, 40 + seconds // 60, np.nan)
    table["Pulse (SpO2) [bpm]"] = 99
    table["SpO2 [%]"] = np.select([seconds % 20 < 10, seconds < 60], [np.nan, 0], 97)
    table.to_csv(tmp_path / "81n.csv", index=False)
    return tmp_path / "81n.csv"


def test_the_mimic_map_takes_pulse_and_oxygen_to_their_minutes(numerics, tmp_path):
    flags = ["--config", "mimic", "--start", "16/08/2148 09:00:00.250", "--out"]
    assert main(["convert", str(numerics), *flags, str(tmp_path / "minutes.csv")]) == 0
    table = pd.read_csv(tmp_path / "minutes.csv")
    assert list(table) == ["time", "heart_rate_bpm", "spo2_pct"]
    assert table["time"].iloc[[0, -1]].tolist() == ["2148-08-16T09:00:00", "2148-08-16T11:59:00"]
    assert table["heart_rate_bpm"].tolist() == list(range(40, 220))
    np.testing.assert_array_equal(table["spo2_pct"], [np.nan] + [97] * 179)
    assert main(["detect", str(numerics), *flags, str(tmp_path / "scores.csv")]) == 0
    assert pd.read_csv(tmp_path / "scores.csv")["time"].iloc[-1] == "2148-08-16T12:00:00"


def test_ticks_are_elapsed_time_across_a_clock_change(numerics):
    table = read(numerics, config="mimic", start="2024-03-31T01:00", tz="Europe/Berlin")
    assert table["time"].iloc[[0, -1]].tolist() == ["2024-03-31T01:00:00+01:00", "2024-03-31T04:59:00+02:00"]
    assert table["heart_rate_bpm"].tolist() == list(range(40, 220))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "--start 2024"),
        ({"start": "2024-03-05T22:30", "ticks_per_s": 0}, "must be above 0"),
        ({"start": "2024-03-05T22:30", "ticks_per_s": 0.001}, "over ten years from the start"),
    ],
)
def test_ticks_that_give_no_times_are_refused(numerics, options, message):
    with pytest.raises(InputError, match=message):
        read(numerics, config="mimic", **options)
