"""What the model card promises, on small cohorts. `python -m scripts.shipped scores` has the full figures."""

import numpy as np
import pytest

from biowavenet.chronobiology.phase import error_hours
from biowavenet.evaluation.cohort import CohortSource, read_recordings
from biowavenet.evaluation.inputs import restrict
from biowavenet.evaluation.intervals import PUBLISHED_FLOOR_HOURS, model_errors
from biowavenet.inference.table import phase_tables
from biowavenet.model.files import SHIPPED, load_model
from biowavenet.recording.identity import identity_hashes, is_held_out
from scripts.shipped.mixture import COUNTS, HEART, LIGHT, moved, pacemaker_labelled
from scripts.shipped.scores import ClockRival, balanced, by_person


@pytest.fixture(scope="module")
def model():
    return load_model("shipped/phase")


@pytest.fixture(scope="module")
def people():
    return balanced(48, 9001)


@pytest.fixture(scope="module")
def recordings(real_data):
    return read_recordings(
        CohortSource(data=[f"{name}={real_data(name)}" for name in ("insomnia", "melidos")])
    )


@pytest.fixture(scope="module")
def held_out(recordings):
    return restrict(
        pacemaker_labelled([one for one in recordings if is_held_out(one.group)]), [LIGHT, COUNTS]
    )


def test_the_weights_are_under_5_mb():
    assert sorted(path.name for path in SHIPPED.iterdir()) == ["encoder", "hrv", "phase"]
    assert sum(path.stat().st_size for path in SHIPPED.glob("*/*")) < 5e6


@pytest.mark.parametrize("name", ["encoder", "hrv", "phase"])
def test_each_model_lists_whom_it_saw_and_saw_none_of_the_held_out_fifth(name, recordings):
    seen = set().union(*load_model(f"shipped/{name}").seen.values())
    for one in recordings:
        assert identity_hashes(one).isdisjoint(seen) == is_held_out(one.group)


@pytest.mark.parametrize("channels", [(LIGHT, COUNTS), (COUNTS,), (HEART,)])
def test_it_beats_the_clock_with_intervals_that_cover(model, people, channels):
    errors = by_person(model, ClockRival(people), restrict(people, channels)).mean(numeric_only=True)
    assert errors["cmae_h"] < 0.75 * errors["clock_cmae_h"]
    assert errors["interval_score_h"] < errors["clock_interval_score_h"]
    assert 0.8 < errors["covered"] < 0.97


def test_intervals_widen_with_short_history_missing_channels_and_night_work(model, people):
    full, counts = (model_errors(model, each) for each in (people, restrict(people, [COUNTS])))
    by_schedule = full.groupby("schedule", observed=True)["raw_interval_hours"].mean()
    assert by_schedule["night"] > 1.1 * by_schedule["day"]
    assert counts["raw_interval_hours"].mean() > 1.1 * full["raw_interval_hours"].mean()
    shown = np.array(
        [table["interval_hours"] for table in phase_tables(model, [x.recording for x in people])]
    )
    assert np.nanmean(shown[:, :144]) > 1.1 * np.nanmean(shown[:, -288:])
    assert np.nanmin(shown) >= PUBLISHED_FLOOR_HOURS


def test_it_follows_the_pacemaker_on_real_light(model, held_out):
    assert by_person(model, ClockRival(held_out), held_out)["cmae_h"].mean() < 0.5


@pytest.mark.parametrize("hours", [-6, 6, 12])
def test_real_weeks_moved_round_the_clock_move_the_estimate(model, held_out, hours):
    before, after = (
        np.array(
            [
                table["dlmo_hour"].dropna().iloc[-1]
                for table in phase_tables(model, [x.recording for x in each])
            ]
        )
        for each in (held_out, moved(held_out, hours))
    )
    missed_h = error_hours(after * np.pi / 12, (before + hours) * np.pi / 12)
    assert np.median(np.abs(missed_h)) < 1
