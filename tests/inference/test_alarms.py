"""Anomaly scores, the channels that they blame, and the rate of false alarms."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import lfilter

from biowavenet.inference.alarms import raise_alarms
from biowavenet.inference.anomalies import phase_context, score_anomalies
from biowavenet.inference.levels import worn_levels
from biowavenet.recording import INPUT_CHANNELS
from biowavenet.studies.cohort import discover
from tests import made_up

DAY, WEEK = 288, 2016
STEPS, PULSE, OXYGEN = map(INPUT_CHANNELS.index, ["steps", "heart_rate_bpm", "spo2_pct"])


def noise(rng, epochs, kept):
    return lfilter([np.sqrt(1 - kept**2)], [1, -kept], rng.normal(size=epochs))


def usual(days=12):
    """A pulse that follows the time of day and the steps, and oxygen that follows nothing."""
    rng, phase_rad = np.random.default_rng(0), 2 * np.pi * np.arange(days * DAY) / DAY
    levels = np.full((len(phase_rad), len(INPUT_CHANNELS)), np.nan)
    levels[:, STEPS], levels[:, OXYGEN] = noise(rng, len(levels), 0.9), 0.5 * noise(rng, len(levels), 0.8)
    levels[:, PULSE] = np.cos(phase_rad) + levels[:, STEPS] + 0.3 * noise(rng, len(levels), 0.8)
    return levels, phase_context(phase_rad)


@pytest.mark.parametrize(
    ("rate", "draw"),
    [
        (1, lambda rng: rng.normal(size=6 * WEEK)),
        (4, lambda rng: noise(rng, 6 * WEEK, 0.8)),
        (1, lambda rng: 2 * noise(rng, 6 * WEEK, 0.8) + 1),
        (1, lambda rng: rng.standard_t(5, 6 * WEEK)),
    ],
    ids=["normal", "persistent", "wider", "long tails"],
)
def test_after_two_weeks_the_rate_is_near_the_one_asked_whatever_the_scores(rate, draw):
    onsets = np.concatenate([raise_alarms(draw(np.random.default_rng(n)), rate).onsets() for n in range(15)])
    assert 0.5 < (onsets >= 2 * WEEK).sum() / (15 * 4) / rate < 1.6


def test_an_event_survives_short_dips_and_gaps_and_ends_after_a_quiet_hour():
    score = np.zeros(100)
    score[[30, 31, 43, 56]], score[33:40] = 9, np.nan
    alarms = raise_alarms(score, 1)
    assert alarms.onsets().tolist() == [30, 56]
    assert alarms.event.tolist() == [0] * 30 + [1] * 26 + [2] * 13 + [0] * 31


@pytest.mark.parametrize("changed", [[PULSE], [OXYGEN], [PULSE, OXYGEN]])
def test_the_channels_that_changed_are_blamed(changed):
    levels, context = usual()
    levels[3000:3024, changed] -= 3
    found = score_anomalies(levels, context)
    assert found.score[3003:3024].min() > np.nanmax(found.score[2 * DAY : 3000])
    assert np.flatnonzero(found.blamed[3003:3024].mean(0) > 0.5).tolist() == changed


def test_a_fast_pulse_is_unusual_at_rest_and_not_on_a_walk():
    levels, context = usual()
    levels[3000:3024, PULSE] += 2
    at_rest = score_anomalies(levels, context).score[3006:3024].mean()
    levels[3000:3024, STEPS] += 2
    assert score_anomalies(levels, context).score[3006:3024].mean() < 2 < 4 < at_rest


def test_a_channel_that_stops_is_no_anomaly_and_an_empty_epoch_has_no_score():
    levels, context = usual()
    levels[2000:, STEPS] = levels[3000:3100] = np.nan
    score = score_anomalies(levels, context).score
    assert np.isnan(score[3000:3100]).all()
    assert abs(np.nanmean(score[2000:])) < 0.5
    assert np.nanmax(score[2000:]) < 4


def test_an_episode_of_days_stays_an_anomaly_but_a_lasting_change_becomes_usual():
    levels, context = usual(days=40)
    levels[14 * DAY :, PULSE] += 2
    by_day = score_anomalies(levels, context).score.reshape(-1, DAY).mean(1)
    assert by_day[14:18].min() > 4
    assert by_day[-3:].max() < 1


def test_a_device_on_a_table_has_no_levels_unless_it_feels_a_pulse():
    made = made_up.recording(0, 600)
    made.channels["activity_counts"][300:400] = 0
    pulseless = replace(
        made, channels={name: made.channels[name] for name in ("light_lux", "activity_counts")}
    )
    pulseless.channels["activity_counts"][:300] = 50
    assert np.isnan(worn_levels(pulseless)).all(1).nonzero()[0].tolist() == list(range(60, 80))
    assert np.isfinite(worn_levels(made)[60:80]).sum(1).tolist() == [3] * 20


def test_real_healthy_people_get_about_the_rate_asked(real_data):
    parts = [part for part in discover([f"obf={real_data('obf')}"]) if "control" in part.name]
    alarms = weeks = 0
    for (recording,) in (part.load() for part in parts):
        levels = worn_levels(recording)
        score = score_anomalies(levels, phase_context(2 * np.pi * np.arange(len(levels)) / DAY)).score
        alarms, weeks = alarms + len(raise_alarms(score, 1).onsets()), weeks + len(levels) / WEEK
    assert 0.3 < alarms / weeks < 1.5
