from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

from biowavenet.chronobiology.phase import wrap
from biowavenet.errors import InputError
from biowavenet.inference import chunks
from biowavenet.inference.phase import estimate_phase
from biowavenet.inference.status import WEAK_ALONE
from biowavenet.inference.table import phase_tables
from biowavenet.model.linear import FeedForward
from biowavenet.recording import INPUT_CHANNELS
from biowavenet.simulation.cohort import CohortConfig, simulate_cohort
from biowavenet.studies.cohort import discover
from tests import made_up
from tests.inference.phase_models import assert_same_rows, made_up_model

DAY, ROWS = 1440, 288
MINUTE = np.arange(4 * DAY)
DAYLIGHT = 500 * np.sin(MINUTE * 2 * np.pi / DAY).clip(0)
MODEL = made_up_model()


def table(recording, *dlmo_min, model=MODEL):
    return phase_tables(model, [recording], [dlmo_min])[0]


def only(recording, *names):
    return replace(recording, channels={name: recording.channels[name] for name in names})


def with_gap(start_day, stop_day, days=9):
    recording = made_up.recording(0, days * DAY)
    for column in recording.channels.values():
        column[int(start_day * DAY) : int(stop_day * DAY)] = np.nan
    return recording


def statuses(**channels):
    columns = {name: np.broadcast_to(x, len(MINUTE)).astype(np.float32) for name, x in channels.items()}
    return table(replace(made_up.recording(0, len(MINUTE)), channels=columns))["status"]


def hours_apart(first, second):
    return wrap((first - second) * np.pi / 12) * 12 / np.pi


def test_the_columns_follow_the_phase_convention_on_the_local_clock():
    recording = replace(made_up.recording(0), zone_known=True)
    recording.utc_offset_min[:], recording.utc_offset_min[2000:] = 60, -330
    found = table(recording)
    (raw,) = estimate_phase(MODEL, [recording], [np.arange(5, 3 * DAY + 1, 5)])
    assert np.abs(wrap(found["phase_rad"] - raw.phase_rad)).max() < 1e-5
    assert found["phase_rad"].between(0, 2 * np.pi).all()
    expected_hours = (0.7 * 1.6449 / np.sqrt(raw.concentration) * 12 / np.pi).clip(2, 12)
    np.testing.assert_allclose(found["interval_hours"], expected_hours, rtol=1e-4)

    utc = pd.to_datetime(found["time"], utc=True).dt.tz_localize(None)
    assert (utc == recording.start + np.arange(5, 3 * DAY + 1, 5)).all()
    assert found["time"][399:401].str[-6:].tolist() == ["+01:00", "-05:30"]
    hour = found["time"].str[11:13].astype(int) + found["time"].str[14:16].astype(int) / 60
    assert np.abs(hours_apart(found["cbt_min_hour"], hour + 12 - raw.phase_rad * 12 / np.pi)).max() < 1e-4
    assert np.allclose(hours_apart(found["cbt_min_hour"], found["dlmo_hour"]), 7)


@pytest.mark.parametrize("window_min", [None, 60])
def test_no_row_depends_on_later_data_on_company_or_on_chunks(window_min, monkeypatch):
    model, recording = made_up_model(), with_gap(0.4, 1.6, days=2)
    model.window_min = window_min
    whole, _, empty = phase_tables(model, [recording, made_up.recording(1, 300), made_up.recording(2, 4)])
    assert empty.empty
    assert (empty.dtypes == whole.dtypes).all()
    # A model with a window has nothing to go on as soon as that is empty.
    assert whole["status"][ROWS] == ("no_signal" if window_min else "warming_up")
    monkeypatch.setattr(chunks, "_DAYS_PER_CHUNK", 1)
    assert_same_rows(table(recording.crop(0, 2503), model=model), whole[:500])


def test_a_model_without_a_calibration_has_no_intervals_and_a_bidirectional_one_is_refused():
    model = made_up_model()
    model.calibration = None
    found = table(made_up.recording(0, 100), model=model)
    assert found["interval_hours"].isna().all()
    assert found["phase_rad"].notna().all()
    with pytest.raises(InputError, match="bidirectional"):
        phase_tables(made_up_model(replace(made_up.TOY, causal=False)), [])


def test_channels_that_the_head_never_saw_are_neither_read_nor_signal():
    model, recording = made_up_model(), made_up.recording(0)
    model.trained_channels = ("light_lux",)
    found = table(recording, model=model)
    assert_same_rows(found, table(only(recording, "light_lux")))
    assert (
        abs(wrap(estimate_phase(model, [recording], [np.array([500])])[0][0] - found["phase_rad"][99])) < 1e-5
    )
    assert set(table(only(recording, "heart_rate_bpm"), model=model)["status"]) == {"no_signal"}


@pytest.mark.parametrize(
    "channels",
    [
        {},
        {"core_temp_c": 37 + DAYLIGHT / 1000},
        {"light_lux": 0, "activity_counts": 0},
        {"light_lux": 120.3, "activity_counts": 17, "heart_rate_bpm": np.where(MINUTE % 7, np.nan, 71.3)},
        {"light_lux": DAYLIGHT, "activity_counts": 0},
        {"light_lux": DAYLIGHT, "steps": 0, "heart_rate_bpm": 60},
        {"light_lux": DAYLIGHT, "acc_net_g": MINUTE % 4 / 1000},
        {"light_lux": DAYLIGHT, "activity_counts": MINUTE % 50, "skin_temp_c": 21 + DAYLIGHT / 100},
        {"light_lux": DAYLIGHT, "activity_counts": 300 * (MINUTE % 500 == 499)},
        {"skin_temp_c": 21 + DAYLIGHT / 100},
    ],
    ids=["empty", "core", "zeros", "stuck", "table", "stuck pulse", "jitter", "desk", "bumped", "room"],
)
def test_a_device_without_a_wearer_has_no_signal(channels):
    assert set(statuses(**channels)) == {"no_signal"}


@pytest.mark.parametrize("every_min", [1, 5])
def test_noise_is_never_ok_and_soon_has_no_signal(every_min):
    rng = np.random.default_rng(every_min)
    noise = np.roll(rng.random((3, len(MINUTE) // every_min)).repeat(every_min, 1), 4, 1)
    found = statuses(
        light_lux=900 * noise[0], activity_counts=900 * noise[1], heart_rate_bpm=50 + 40 * noise[2]
    )
    assert "ok" not in set(found)
    assert (found[ROWS:] == "no_signal").mean() > 0.95


@pytest.mark.parametrize(
    ("gap_days", "expected"),
    [
        (0.9, [("warming_up", 0), ("ok", 2)]),
        (1.5, [("warming_up", 0), ("ok", 2), ("no_signal", 4), ("ok", 4.5)]),
        (3, [("warming_up", 0), ("ok", 2), ("no_signal", 4), ("warming_up", 6), ("ok", 8)]),
    ],
)
def test_a_gap_loses_the_signal_after_a_day_and_the_warm_up_after_two(gap_days, expected):
    found = table(with_gap(3, 3 + gap_days))
    changes = found["status"][found["status"] != found["status"].shift()]
    assert changes.tolist() == [status for status, _ in expected]
    np.testing.assert_allclose(changes.index / ROWS, [day for _, day in expected], atol=0.03)
    assert found.iloc[:, 1:5].isna().eq(found["status"] == "no_signal", axis=0).all(axis=None)


def test_simulated_wear_is_ok_on_every_schedule_and_channel():
    recordings, _ = simulate_cohort(CohortConfig(people=6, days=5, seed=1001))
    for name in INPUT_CHANNELS:
        found = pd.concat(one[3 * ROWS :] for one in phase_tables(MODEL, [only(x, name) for x in recordings]))
        assert (found["status"] == ("no_signal" if name in WEAK_ALONE else "ok")).mean() > 0.95, name
    model = made_up_model()
    model.trained_channels = WEAK_ALONE
    assert "ok" in set(table(recordings[0], model=model)["status"])


@pytest.mark.parametrize("study", ["walch", "hupa"])
def test_real_wear_is_ok(real_data, study):
    shares = []
    for part in list(discover([f"{study}={real_data(study)}"]))[:8]:
        recording = part.load()[0].crop(0, 7 * DAY)
        status = table(recording)["status"].to_numpy()
        shares += (status == "ok")[3 * ROWS :][recording.worn[3 * DAY : 5 * len(status) : 5]].tolist()
    assert np.mean(shares) > 0.95


def test_a_dlmo_moves_later_rows_to_itself_then_fades_and_leaves_earlier_rows_and_intervals():
    recording, dlmo_min = made_up.recording(0, 24 * DAY), 3 * DAY + 400
    plain, personal = table(recording), table(recording, dlmo_min)
    row = dlmo_min // 5
    pd.testing.assert_frame_equal(personal[:row], plain[:row])
    assert personal["interval_hours"].equals(plain["interval_hours"])
    whole_h = hours_apart(recording.local_hour(np.array(dlmo_min)), plain["dlmo_hour"][row])
    assert abs(whole_h) > 1
    share = hours_apart(personal["dlmo_hour"], plain["dlmo_hour"])[row:] / whole_h
    assert 0.95 < share[0] <= 1
    assert (np.diff(share) < 0).all()
    assert 0.6 < share[-1] < 0.8
    pd.testing.assert_frame_equal(table(recording, dlmo_min, dlmo_min, 25 * DAY), personal)


def test_a_second_dlmo_counts_from_its_time_on_and_most():
    recording, first_min, second_min = made_up.recording(0, 12 * DAY), 3 * DAY + 400, 10 * DAY + 520
    one, two = table(recording, first_min), table(recording, second_min, first_min)
    row, measured = second_min // 5, recording.local_hour(np.array(second_min))
    pd.testing.assert_frame_equal(two[:row], one[:row])
    after_h, before_h = (abs(hours_apart(found["dlmo_hour"][row], measured)) for found in (two, one))
    assert after_h < 0.15 * before_h


@pytest.mark.parametrize("dlmo_min", [-2 * DAY, 600, 5 * DAY])
def test_a_dlmo_without_an_ok_estimate_is_carried_to_the_next(dlmo_min):
    recording = with_gap(3, 6)
    found = table(recording, dlmo_min)
    later = found[max(0, dlmo_min // 5) :]
    carried = later.loc[: (later["status"] == "ok").idxmax()].dropna()
    apart_h = np.abs(hours_apart(carried["dlmo_hour"], recording.local_hour(np.array(dlmo_min))))
    assert len(carried) > ROWS
    assert apart_h[:-1].max() < 1e-6
    assert apart_h[-1] < 0.4
    assert (found["phase_rad"].isna() == (found["status"] == "no_signal")).all()


def test_a_dlmo_far_from_any_estimate_is_refused_or_dropped(caplog):
    recording = with_gap(0, 9, days=12)
    pd.testing.assert_frame_equal(table(recording, DAY), table(recording))
    assert "A DLMO was dropped" in caplog.text
    with pytest.raises(InputError, match=r"p0: the DLMO at 2025-03-04T.* outside the recording"):
        table(recording, 365 * DAY)


def test_the_fast_feed_forward_layer_is_the_plain_one():
    torch.manual_seed(0)
    layer, x = FeedForward(24), torch.randn(300, 2, 24).transpose(0, 1)
    plain = torch.nn.Sequential(layer[0], layer[1], torch.nn.GELU(), layer[3])(x)
    with torch.inference_mode():
        torch.testing.assert_close(layer(x), plain)
