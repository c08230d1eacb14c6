"""HRV forecasters through `finetune` and `compare`, their scores, and what they must not see."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.metrics import mean_pinball_loss, root_mean_squared_error

from biowavenet import InputError, compare, finetune, load_config
from biowavenet.chronobiology.labelled import Member
from biowavenet.evaluation.hrv_scores import HrvScores, estimate_hrv, outcome_rows
from biowavenet.evaluation.registry import make_estimator
from biowavenet.inference.hrv_days import by_day, checkable_origins
from biowavenet.model.files import Model, load_model
from biowavenet.model.hrv_head import QUANTILES, day_contrasts
from biowavenet.recording.identity import is_held_out
from biowavenet.studies.cohort import discover
from biowavenet.training.hrv_config import HrvConfig
from biowavenet.training.hrv_data import HrvBatches
from tests import made_up
from tests.tasks.sleepers import SHOCK, shaken_forecaster, sleeper

ORIGINS = np.array([82, 112, 130])
"""20:00, 02:00 and 20:00."""


def members(recordings):
    return [Member(recording=each, group=each.group) for each in recordings]


PEOPLE = members(sleeper(seed, level_ms=30.0 + 9 * seed) for seed in range(8))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Shards, in which one person has no HRV and one too little, and an encoder."""
    lacking = [made_up.recording(20), sleeper(21, days=3)]
    folder = made_up.shards(tmp_path_factory.mktemp("hrv"), [each.recording for each in PEOPLE] + lacking)
    Model(made_up.encoder()).save(folder / "encoder")
    return folder


def fitted(name, folder):
    if name == "biowavenet":
        shaken_forecaster().save(folder / "shaken")
    if name == "chronos":
        pytest.importorskip("chronos")
    options = {"biowavenet": {"model": folder / "shaken"}, "feature_forest": {"trees": 3}}
    forecaster = make_estimator(name, options.get(name), "hrv")
    forecaster.fit(PEOPLE[1:5])
    return forecaster


@pytest.mark.parametrize(
    "name",
    [
        "biowavenet",
        "persistence",
        "exponential_mean",
        "feature_forest",
        pytest.param("chronos", marks=pytest.mark.slow),
    ],
)
def test_a_forecast_reads_up_to_its_origin_and_no_further(name, tmp_path):
    forecaster, made = fitted(name, tmp_path), sleeper(0, start="2024-03-04T10:02", awake_ms=25.0)
    whole = forecaster.predict(made, ORIGINS)
    assert (np.diff(whole[..., 1:]) >= 0).all()
    for row, origin in enumerate(ORIGINS):

        def changed_from(hour, row=row):
            later = np.arange(len(made)) >= 60 * hour - 2
            channels = {key: np.where(later, 3 * x + 1, x) for key, x in made.channels.items()}
            return forecaster.predict(replace(made, channels=channels), ORIGINS)[row]

        np.testing.assert_allclose(changed_from(origin), whole[row], rtol=1e-6)
        assert not np.allclose(changed_from(origin - 1), whole[row])


def test_training_reads_the_encoder_as_prediction_does():
    """A long crop is the whole recording, so live and precomputed contrasts must agree."""
    model, people = shaken_forecaster(), members([sleeper(0, days=4)])
    frozen, live = (
        HrvBatches(people, HrvConfig(model=made_up.TOY, frozen=frozen, validation_share=0), model)
        for frozen in (True, False)
    )
    # The recording starts at 10:00, and origins are at 02:00, 08:00, 14:00 and 20:00.
    assert (live.origins[0].epoch + 1).tolist() == [12 * hour for hour in (64, 70, 76, 82)]
    known, crops = (each.collate([0], [np.random.default_rng(4)], 28 * 288).source for each in (frozen, live))
    encoding, _ = model.encoder(crops.chunk, model.encoder.initial_state(crops.start_hour))
    assert len(known) == 4
    torch.testing.assert_close(day_contrasts(encoding.tokens[0], crops.stops[0]), known, atol=1e-3, rtol=0)


def test_persistence_and_the_exponential_mean_agree_with_pandas(tmp_path):
    made = sleeper(9, days=12)
    made.channels["rmssd_ms"][6 * 1440 : 8 * 1440] = np.nan
    nights = pd.Series(made.channels["rmssd_ms"].astype(float)).groupby(np.arange(len(made)) // 1440).mean()
    origins = checkable_origins(by_day(made))
    assert (origins // 24).tolist() == [3, 4, 5, 8, 9, 10, 11]
    last, smooth = fitted("persistence", tmp_path), fitted("exponential_mean", tmp_path)
    for forecaster, expected in (
        (last, nights.ffill()),
        (smooth, nights.ewm(halflife=smooth.chosen[1]).mean()),
    ):
        np.testing.assert_allclose(forecaster.predict(made, origins)[:, 24, 0], expected[origins // 24 - 1])


def test_scores_agree_with_scikit_learn_and_intervals_are_over_people():
    rows, rng = outcome_rows(PEOPLE), np.random.default_rng(0)
    assert rows["kind"].value_counts().to_dict() == {"hour": 8 * 5 * 8, "night": 8 * 5}
    actual_ms, bands = rows["actual_ms"].to_numpy(), np.array([0, -8, -6, -3, 0, 3, 6, 8])
    noisy = (actual_ms + rng.normal(0, 5, len(rows)))[:, None] + bands
    lopsided = (actual_ms + 10 * (rows["person"] == "p0").to_numpy())[:, None] + bands
    scores = HrvScores(rows, {"noisy": noisy, "lopsided": lopsided})
    results, hours = scores.results().set_index(["estimator", "kind"]), (rows["kind"] == "hour").to_numpy()
    found, y, x = results.loc["noisy", "hour"], actual_ms[hours], noisy[hours]
    assert found["rmse_ms"] == pytest.approx(root_mean_squared_error(y, x[:, 0]))
    losses = [mean_pinball_loss(y, x[:, at], alpha=level) for at, level in enumerate(QUANTILES, 1)]
    assert found["pinball_ms"] == pytest.approx(np.mean(losses))
    assert found["coverage_80"] == pytest.approx(np.mean(np.abs(y - x[:, 0]) <= 6))
    # A third of the resamples of eight people miss the one with an error; hardly a resample of hours would.
    assert results.loc[("lopsided", "hour"), ["ci_low_ms", "rmse_ms"]].tolist() == pytest.approx(
        [0, 10 / 8**0.5]
    )
    paired = scores.paired().set_index(["estimator", "against", "kind"]).loc["noisy", "lopsided", "hour"]
    assert paired["difference_ms"] == pytest.approx(found["rmse_ms"] - 10 / 8**0.5)


def test_training_nears_the_best_possible_error_with_honest_bands(folder):
    """Nobody can beat the shocks of an AR(1) process, and its mean is 1.4 times as far off."""
    people = members(sleeper(seed, days=50) for seed in range(100, 116))
    overrides = {"optimizer": {"steps": 80, "learning_rate": 0.05}, "trainer": {"accelerator": "cpu"}}
    forecaster = make_estimator(
        "biowavenet", {"pretrained": folder / "encoder", "overrides": overrides}, "hrv"
    )
    forecaster.fit(people[:8])
    rows, found = outcome_rows(people[8:]), estimate_hrv(forecaster, people[8:])
    nights = rows["kind"] == "night"
    assert 0.9 < np.log(rows["actual_ms"] / found[:, 0])[nights].std() / SHOCK < 1.15
    assert HrvScores(rows, {"model": found}).results()["coverage_80"].between(0.73, 0.87).all()
    with pytest.raises(InputError, match="saw 'p100'"):
        estimate_hrv(forecaster, people[:1])


@pytest.mark.parametrize("frozen", [True, False])
def test_finetune_moves_the_encoder_only_if_asked(folder, tmp_path, frozen):
    changes = {"frozen": frozen, "optimizer.steps": 4, "optimizer.batch_size": 2, "crops.days": 2}
    config = load_config(
        "finetune", "hrv", changes | {"baselines": ["persistence"], "trainer.accelerator": "cpu"}
    )
    model = load_model(finetune(data=folder, pretrained=folder / "encoder", out=tmp_path, config=config))
    assert torch.equal(model.encoder.patches.weight, made_up.encoder().patches.weight) == frozen
    assert model.task_head.shift.any()
    held_out = sum(is_held_out(person.group) for person in PEOPLE)
    assert pd.read_csv(tmp_path / "results.csv")["people"].tolist() == [held_out] * 4


def test_the_preset_scores_everyone_on_the_same_nights(folder, tmp_path):
    changes = {"chronos": False, "without_encoder": False, "encoder_only": False, "feature_forest.trees": 2}
    changes["biowavenet.overrides"] = {"optimizer": {"steps": 2}, "trainer": {"accelerator": "cpu"}}
    run = {"data": folder, "pretrained": folder / "encoder", "split": "kfold", "folds": 2, "jobs": 1}
    results = compare(out=tmp_path, config=load_config("compare", "hrv", run | {"set": changes}))
    nights = results[results["kind"] == "night"].set_index("estimator")
    assert nights["scored"].to_dict() == dict.fromkeys(
        ["biowavenet", "persistence", "exponential_mean", "feature_forest"], 8 * 5
    )
    assert f"{nights['rmse_ms']['persistence']:.2f}" in Path(tmp_path, "report.html").read_text("utf-8")


def test_a_comparison_without_hrv_says_so(folder, tmp_path):
    config = load_config("compare", None, {"task": "hrv", "data": folder, "modality": "steps", "jobs": 1})
    with pytest.raises(InputError, match="keep rmssd_ms in any modality"):
        compare(out=tmp_path, config=config)


def test_the_shipped_model_beats_an_exponential_mean_on_real_people_it_never_saw(real_data):
    parts = discover([f"ssaqs={real_data('ssaqs')}"], load_config("forecast"))
    held_out = (part for part in parts if is_held_out(part.name.replace("/", "-")))
    people = members(recording for part in held_out for recording in part.load())
    rivals = {
        "model": make_estimator("biowavenet", {"model": "shipped/hrv"}, "hrv"),
        "mean": make_estimator("exponential_mean", family="hrv"),
    }
    for rival in rivals.values():
        rival.fit(people)  # Only the baseline learns from this, which is in its favour.
    estimates = {name: estimate_hrv(rival, people) for name, rival in rivals.items()}
    results = HrvScores(outcome_rows(people), estimates).results().set_index(["estimator", "kind"])
    assert (results.loc["model", "rmse_ms"] < results.loc["mean", "rmse_ms"]).all()
    assert results.loc["model", "coverage_80"].between(0.75, 0.85).all()
