import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from biowavenet_baselines.sequences import Sequences
from biowavenet_baselines.windows import window_statistics
from scripts.benchmarks.features import pandas_statistics


def by_definition(column, stop_min, window_min):
    minutes = np.array([m for m in range(max(stop_min - window_min, 0), stop_min) if np.isfinite(column[m])])
    if not len(minutes):
        return [np.nan] * 6
    values, several = column[minutes], len(minutes) > 1
    std = values.std(ddof=1) if several else np.nan
    slope = np.polyfit(minutes - minutes[0], values, 1)[0] if several else np.nan
    return [values.mean(), std, values.min(), values.max(), values[-1], slope]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.just(np.nan) | st.integers(-99, 99), min_size=1, max_size=40), st.integers(1, 50))
def test_statistics_match_their_definitions(values, window_min):
    column, minutes = np.array(values, float) / 7, np.arange(1, len(values) + 1)
    expected = [by_definition(column, minute, window_min) for minute in minutes]
    np.testing.assert_allclose(
        window_statistics(column[:, None], minutes, window_min)[:, 0], expected, atol=1e-9
    )


def test_statistics_match_pandas_across_gaps():
    rng = np.random.default_rng(0)
    signals = rng.normal(size=(6000, 3))
    signals[rng.random(signals.shape) < 0.1] = signals[2000:3000, 1] = np.nan
    minutes = np.arange(5, 6001, 5)
    for window_min in (30, 480, 1440):
        expected = pandas_statistics(signals, minutes, window_min)
        np.testing.assert_allclose(window_statistics(signals, minutes, window_min), expected, atol=1e-7)


def test_the_end_of_a_long_recording_keeps_its_precision():
    column = 33 + np.random.default_rng(0).normal(size=3 * 365 * 1440) / 10
    column[-30:] = 33.1
    minutes = len(column) - np.array([30, 0])
    noisy, flat = window_statistics(column[:, None], minutes, 30)[:, 0]
    np.testing.assert_allclose(noisy, by_definition(column, minutes[0], 30), atol=1e-7)
    assert flat.tolist() == [33.1, 0, 33.1, 33.1, 33.1, 0]


def test_sequences_hold_the_minutes_before_the_estimate_and_never_another_persons():
    first, second = np.arange(10.0)[:, None], np.array([[100.0], [np.nan], [102.0], [104.0], [106.0]])
    windows = Sequences([first, second], [np.array([10]), np.array([4])], 6, 2)[np.arange(2)]
    assert windows[0].tolist() == [[4.5, 1], [6.5, 1], [8.5, 1]]
    assert windows[1].tolist() == [[0, 0], [100, 0.5], [103, 1]]
