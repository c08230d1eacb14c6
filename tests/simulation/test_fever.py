"""A fever laid over a recording."""

from dataclasses import replace

import numpy as np

from biowavenet.simulation.fever import Fever, with_fever
from tests import made_up


def test_a_fever_changes_only_worn_minutes_within_it_and_keeps_whole_beats():
    pulse = np.full(1000, 60, np.float32)
    pulse[450] = np.nan
    channels = {"heart_rate_bpm": pulse, "light_lux": pulse, "rmssd_ms": pulse}
    well = replace(made_up.recording(0, 1000), channels=channels, worn=np.arange(1000) != 460)
    ill = with_fever(well, Fever(start_min=200, stop_min=800, peak_c=2, rise_min=100)).channels
    minutes = [0, 200, 210, 250, 300, 450, 460, 700, 750, 800, 999]
    np.testing.assert_array_equal(
        ill["heart_rate_bpm"][minutes], [60, 60, 62, 69, 78, np.nan, 60, 78, 69, 60, 60]
    )
    np.testing.assert_allclose(ill["rmssd_ms"][500], 60 * 0.78**2, rtol=1e-6)
    np.testing.assert_array_equal(ill["light_lux"], pulse)
    assert np.nanmax(pulse) == 60
