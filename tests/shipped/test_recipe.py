"""The people that the shipped phase model is made from."""

import numpy as np
import pytest

from biowavenet.chronobiology.pacemaker import pacemaker_phase
from biowavenet.recording import INPUT_CHANNELS
from scripts.shipped.devices import as_worn
from scripts.shipped.mixture import simulated
from scripts.shipped.remix import remixed
from tests import made_up

REAL = [made_up.labelled(seed, 6 * 1440) for seed in range(3)]


def test_remixed_weeks_keep_their_sources_name_and_carry_their_own_lights_phase():
    people = remixed([one.recording for one in REAL], 4, 7, np.random.default_rng(0), personal=False)
    assert [(one.group, len(one.recording)) for one in people] == [(f"p{n % 3}", 7 * 1440) for n in range(4)]
    assert not np.allclose(people[0].phase_rad, people[3].phase_rad, atol=0.05)
    for one in people:
        np.testing.assert_allclose(one.phase_rad, pacemaker_phase([one.recording])[0], atol=1e-5)


@pytest.mark.parametrize("seed", range(6))
def test_a_made_up_device_gives_the_channels_asked_for_and_no_negative_value(seed):
    recording = simulated(1, seed, days=3)[0].recording
    for names in (INPUT_CHANNELS, ("steps", "heart_rate_bpm")):
        worn = as_worn(recording, names, np.random.default_rng(seed))
        assert tuple(worn.channels) == names
        assert all(len(x) == len(recording) and np.nanmin(x) >= 0 for x in worn.channels.values())
