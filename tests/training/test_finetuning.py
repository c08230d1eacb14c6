import json
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

from biowavenet import InputError, finetune, pretrain
from biowavenet.chronobiology.phase import error_hours
from biowavenet.evaluation.intervals import calibrate
from biowavenet.evaluation.scores import estimate
from biowavenet.inference.phase import estimate_phase
from biowavenet.model.files import load_model
from biowavenet.recording.identity import is_held_out
from biowavenet.training.estimator import BioWaveNetEstimator
from biowavenet.training.finetune_data import PhaseBatches
from biowavenet.training.finetuning import finetune_model
from tests import made_up

PEOPLE = [made_up.labelled(seed) for seed in range(100, 106)]


@pytest.fixture(scope="module")
def pretrained(shards, tmp_path_factory):
    return pretrain(
        data=shards, out=tmp_path_factory.mktemp("pretrained"), config=made_up.toy_config("pretrain")
    )


@pytest.mark.parametrize("frozen", [True, False])
def test_a_frozen_encoder_keeps_its_weights_and_a_full_one_moves_them(pretrained, tmp_path, frozen):
    model = finetune_model(PEOPLE, pretrained, made_up.toy_config("finetune", frozen=frozen), tmp_path)
    before, after = load_model(pretrained).encoder.state_dict(), model.encoder.state_dict()
    assert all(torch.equal(before[key], after[key]) for key in before) == frozen
    assert model.phase_head.network[-1].weight.any()
    assert "validation/cmae_h" in (tmp_path / "log.csv").read_text()


def test_scoring_refuses_anyone_whom_a_stage_saw(pretrained, tmp_path):
    households = [replace(person, group=f"p{998 + n}") for n, person in enumerate(PEOPLE)]
    finetune_model(households, pretrained, made_up.toy_config("finetune"), tmp_path)
    estimator = BioWaveNetEstimator(model=tmp_path / "model")
    estimator.fit([])
    # A household's name may also be a stranger's, as numbers often are.
    stranger = replace(made_up.labelled(999), group="elsewhere")
    assert np.isfinite(estimate(estimator, [stranger])).all()
    for changes, stage in [
        ({"recording": replace(stranger.recording, person="p5")}, "pretraining"),
        ({"recording": replace(stranger.recording, group="p100")}, "fine-tuning"),
        ({"recording": replace(PEOPLE[3].recording, person="renamed", group="renamed")}, "fine-tuning"),
        ({"group": "p998"}, "fine-tuning"),
    ]:
        with pytest.raises(InputError, match=f"in {stage}"):
            estimate(estimator, [replace(stranger, **changes)])
    with pytest.raises(InputError, match="not trained for window_min 60"):
        BioWaveNetEstimator(model=tmp_path / "model", window_min=60).fit([])


def test_model_settings_apply_to_a_pretrained_encoder_or_are_refused(pretrained, tmp_path):
    config = made_up.toy_config("finetune", model__oscillator__coupling_per_hour=0, model__width=48)
    encoder = finetune_model(PEOPLE, pretrained, config, tmp_path / "ablated").encoder
    assert (encoder.oscillator.coupling_per_hour, encoder.config.width) == (0, 18)
    with pytest.raises(InputError, match="do not fit the weights"):
        finetune_model(PEOPLE, pretrained, made_up.toy_config("finetune", model__layers=2), tmp_path / "deep")


def test_pretraining_on_each_fold_sees_only_that_folds_training_people(tmp_path):
    (tmp_path / "toy.yaml").write_text("\n".join(f"{key}: {value}" for key, value in made_up.TOY_RUN.items()))
    estimator = BioWaveNetEstimator(pretrain=str(tmp_path / "toy.yaml"), overrides=made_up.TOY_RUN)
    estimator.fit(PEOPLE)
    assert set() < estimator.model.seen["pretraining"] < estimator.model.seen["fine-tuning"]


def test_clock_blind_estimates_depend_on_the_window_alone(pretrained, tmp_path):
    model = finetune_model(PEOPLE, pretrained, made_up.toy_config("finetune", window_min=480), tmp_path)
    one, minutes = made_up.recording(999), np.array([2000, 2035])
    shifted = replace(
        one, start=one.start + 437, channels={name: x.copy() for name, x in one.channels.items()}
    )
    shifted.channels["light_lux"][: 2000 - 480] = 0
    before, after = estimate_phase(model, [one, shifted], [minutes, minutes])
    np.testing.assert_array_equal(before, after)
    shifted.channels["light_lux"][2000 - 480] = 1e5
    changed = estimate_phase(model, [shifted], [minutes])[0].phase_rad != before.phase_rad
    assert changed.tolist() == [True, False]


@pytest.mark.parametrize("seed", range(3))
def test_every_crop_holds_a_label_and_targets_line_up_with_the_ends_of_epochs(seed):
    person = made_up.labelled(seed, 20 * 1440)
    sparse = np.full_like(person.phase_rad, np.nan)
    sparse[9000 * seed : 9000 * seed + 1440] = person.phase_rad[9000 * seed : 9000 * seed + 1440]
    batches = PhaseBatches([replace(person, phase_rad=sparse)], ["light_lux"], made_up.toy_config("finetune"))
    batch = batches.training(seed)
    assert batch.phase_rad.isfinite().any(1).all()
    end_hour = batch.start_hour[:, None] + torch.arange(1, batch.phase_rad.shape[1] + 1) / 12
    assert (
        np.nanmax(np.abs(error_hours(batch.phase_rad.numpy(), (end_hour.numpy() - 16) * np.pi / 12))) < 1e-3
    )


def test_the_clock_and_history_are_dropped_as_often_as_asked_and_targets_stay():
    def batch(**chances):
        config = made_up.toy_config("finetune", optimizer__batch_size=200, **chances)
        return PhaseBatches(PEOPLE, ["light_lux", "heart_rate_bpm"], config).training(0)

    plain, dropped = batch(), batch(clock_dropout=0.25, history_dropout=0.5)
    assert torch.equal(plain.phase_rad, dropped.phase_rad)
    assert (plain.start_hour != dropped.start_hour).float().mean() == pytest.approx(0.25, abs=0.08)
    lost = plain.chunk.observed & ~dropped.chunk.observed
    assert lost.flatten(1).any(1).float().mean() == pytest.approx(0.5, abs=0.1)
    assert not dropped.chunk.observed[lost.flatten(2).any(2)].any(), "a gap takes every channel"


def test_calibration_people_are_not_trained_on_and_cannot_be_scored(tmp_path):
    config = made_up.toy_config("finetune", calibration_share=0.5)
    batches = PhaseBatches(PEOPLE, ["light_lux"], config)
    assert sorted({batches.plan[at] for at in range(99)} ^ set(batches.validation_rows)) == list(range(6))
    model = finetune_model(PEOPLE, None, config, tmp_path)
    unseen = [PEOPLE[row] for row in batches.validation_rows]
    assert model.calibration == calibrate(model, unseen)
    assert (model.calibration.groups, model.calibration.floor_hours) == (3, 2.0)
    assert calibrate(model, [replace(one, reference="measured") for one in unseen]).floor_hours == 0
    with pytest.raises(InputError, match="The model saw"):
        model.require_unseen(unseen[:1])


def test_a_run_begun_before_there_was_calibration_resumes_as_it_began(tmp_path):
    config = made_up.toy_config("finetune", calibration_share=0)
    finished = finetune_model(PEOPLE, None, config, tmp_path)
    recipe = json.loads((tmp_path / "run.json").read_text())
    for key in ("calibration_share", "clock_dropout", "history_dropout"):
        del recipe[key]
    del recipe["model"]["oscillator"]["companions"]
    (tmp_path / "run.json").write_text(json.dumps(recipe))
    shutil.rmtree(tmp_path / "model")
    max(tmp_path.glob("checkpoints/*")).unlink()
    resumed = finetune_model(PEOPLE, None, made_up.toy_config("finetune"), tmp_path)
    assert resumed.calibration is None
    torch.testing.assert_close(resumed.state_dict(), finished.state_dict())


def test_one_dlmo_per_person_is_enough_to_learn_from_the_light(tmp_path):
    """People's days are up to 3 h early or late, and their DLMO follows."""
    noon_hours = np.random.default_rng(0).uniform(10, 16, 50)
    people = [made_up.recording(seed, noon_hour=hour) for seed, hour in enumerate(noon_hours)]
    labels = pd.DataFrame(
        {
            "person": person.person,
            "time": (pd.Timestamp("2024-03-07") + pd.Timedelta(hours=hour + 8)).round("min"),
            "kind": "dlmo",
        }
        for person, hour in zip(people, noon_hours, strict=True)
    )
    config = made_up.toy_config(
        "finetune", optimizer__steps=80, trainer__checkpoint_every=99, validation_share=0, baselines=["clock"]
    )
    finetune(
        data=made_up.shards(tmp_path / "shards", people), labels=labels, out=tmp_path / "out", config=config
    )
    results = pd.read_csv(tmp_path / "out" / "results.csv", index_col="estimator")
    assert results.loc["biowavenet", "people"] == sum(is_held_out(person.group) for person in people)
    assert results.loc["biowavenet", "reference"] == "measured"
    assert results.loc["biowavenet", "cmae_h"] < 0.5 * results.loc["clock", "cmae_h"]
