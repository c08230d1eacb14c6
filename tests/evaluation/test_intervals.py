import numpy as np
import pytest
import torch

from biowavenet.evaluation.intervals import covering_scale, interval_score_hours
from biowavenet.model.calibration import Calibration


@pytest.mark.parametrize("groups", [1, 3, 8, 9, 19, 99])
def test_a_new_person_is_covered_nine_times_in_ten_however_few_calibrated(groups):
    sizes = np.abs(np.random.default_rng(groups).normal(size=(1500, groups + 1)))
    covered = [new <= covering_scale(known, np.arange(groups)) for new, *known in sizes]
    assert np.mean(covered) == pytest.approx(0.9, abs=0.025)


def test_a_long_recording_weighs_no_more_than_a_short_one():
    sizes, groups = np.arange(1.0, 20), np.arange(19)
    assert covering_scale(sizes, groups) == 18
    assert covering_scale(np.append(sizes, [1.0] * 1023), np.append(groups, [0] * 1023)) == 18


def test_interval_score_worked_example():
    assert interval_score_hours([0.5, -3.0], [1.0, 2.0]) == pytest.approx([2.0, 4.0 + 20 * 1.0])


def test_shown_intervals_lie_between_the_floor_and_a_whole_day():
    sd_hours = torch.tensor([0.1, 1.0, 50.0])
    shown = Calibration(scale=2, groups=9, floor_hours=2).interval_hours((sd_hours * np.pi / 12) ** -2)
    assert shown.tolist() == pytest.approx([2, 2 * 1.6449, 12])
