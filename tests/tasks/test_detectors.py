"""Detectors through `finetune` and `compare`, and what they must not see."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.metrics import roc_auc_score

from biowavenet import InputError, compare, finetune, load_config
from biowavenet.chronobiology.annotated import Question, pool_epochs
from biowavenet.chronobiology.label_table import person_labels
from biowavenet.chronobiology.spans import SpanConfig, attach_spans
from biowavenet.cli import main
from biowavenet.evaluation.fingerprints import run_digest
from biowavenet.evaluation.label_scores import estimate_labels
from biowavenet.evaluation.registry import make_estimator
from biowavenet.evaluation.runs import plan_runs
from biowavenet.inference.labels import epoch_scores
from biowavenet.model import files
from biowavenet.model.files import Model, load_model
from biowavenet.readers.labels import read_labels
from biowavenet.training.label_config import DetectorConfig, LabelConfig
from biowavenet.training.label_data import LabelBatches
from biowavenet.training.label_tuning import pooled_logits
from tests.made_up import encoder, recording, shards

MINUTES = 360
RUN = {
    "model": {"width": 18, "layers": 1},
    "optimizer": {"steps": 20, "batch_size": 8, "learning_rate": 0.02},
    "detector": {"window_hours": 2},
    "trainer": {"accelerator": "cpu"},
}
FOREST = {"trees": 10, "leaf_sizes": [2]}


def racing(seed):
    """Odd people have an hour of fast pulse."""
    made, first = recording(seed, MINUTES), 15 * (seed % 16)
    made.channels["heart_rate_bpm"][first : first + 60] += 70 * (seed % 2)
    time = pd.Timestamp(made.start) + pd.Timedelta(minutes=first)
    return made, {"person": made.person, "time": time, "end": time + pd.Timedelta(hours=1), "value": seed % 2}


RECORDINGS, EPISODES = zip(*map(racing, range(28)), strict=True)
FACTS = pd.DataFrame({"prone": np.arange(28) % 2, "age": 30 + np.arange(28) % 2 * 9}).add_prefix("p", axis=0)
LABELS = pd.concat([pd.DataFrame(EPISODES).assign(kind="racing"), person_labels(FACTS)])
DENSE = SpanConfig(unlabelled_is_zero=True)
PEOPLE = attach_spans(RECORDINGS, read_labels(LABELS), "racing", DENSE)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = shards(tmp_path_factory.mktemp("racing"), RECORDINGS)
    LABELS.to_csv(folder / "labels.csv", index=False)
    return folder


def tune(folder, out, **changes):
    settings = RUN | {"task": "racing", "spans": {"unlabelled_is_zero": True}, "baselines": []}
    config = load_config("finetune", None, settings | changes)
    return finetune(data=folder, labels=folder / "labels.csv", out=out, config=config)


@pytest.fixture(scope="module")
def tuned(folder):
    return tune(folder, folder / "run")


def comparison(folder, **changes):
    return load_config(
        "compare", None, {"data": folder, "labels": folder / "labels.csv", "jobs": 1} | changes
    )


def test_a_head_finds_episodes_in_unseen_people_and_its_run_serves_one_task(folder, tuned):
    (row,) = pd.read_csv(tuned.parent / "results.csv").itertuples()
    assert row.auroc > 0.95
    assert 0 < row.people < 10
    assert load_model(tuned).task_head.task == "racing"
    assert tune(folder, tuned.parent) == tuned
    with pytest.raises(InputError, match=r"different run.*task was racing"):
        tune(folder, tuned.parent, task="prone")


def test_a_finished_model_is_not_scored_on_its_training_people(folder, tuned, tmp_path):
    config = comparison(folder, task="racing", model=tuned, estimators={"biowavenet": {}}, baselines=[])
    with pytest.raises(InputError, match=r"saw 'p.*fine-tuning"):
        compare(out=tmp_path, config=config)


def test_person_labels_are_compared_on_stratified_folds_and_fits_are_kept(folder, tmp_path):
    estimators = {"biowavenet": {"overrides": RUN | {"detector": {"window_hours": 6, "pooling": "max"}}}}
    config = comparison(
        folder,
        task="prone",
        title="<b>",
        folds=2,
        modality="heart_rate_bpm",
        spans={"covariates": ["age"]},
        estimators=estimators | {"feature_forest": FOREST},
    )
    results = compare(out=tmp_path, config=config).set_index("estimator")
    assert set(results.index) == {"biowavenet", "feature_forest", "covariates"}
    assert results["auroc"].min() > 0.85
    predictions = pd.read_parquet(tmp_path / "predictions.parquet")
    assert predictions.groupby("fold")["value"].mean().tolist() == [0.5, 0.5]
    assert "<h1>&lt;b&gt;</h1>" in (tmp_path / "report.html").read_text()
    saved = {path: path.stat().st_mtime_ns for path in tmp_path.glob("cells/*.npz")}
    again = compare(out=tmp_path, config=tmp_path / "compare.json").set_index("estimator")
    pd.testing.assert_frame_equal(again, results)
    assert saved == {path: path.stat().st_mtime_ns for path in tmp_path.glob("cells/*.npz")}


@pytest.mark.parametrize("name", ["biowavenet", "feature_forest"])
def test_later_minutes_and_the_recordings_length_change_no_score(name, tuned):
    estimator = make_estimator(name, {"model": tuned} if name == "biowavenet" else FOREST, "label")
    estimator.fit(PEOPLE)
    whole, starts_min = recording(99, 2 * MINUTES), np.arange(0, 2 * MINUTES, 5)
    (scores,) = estimator.predict([Question(whole, starts_min, starts_min + 5, {})])
    assert len(np.unique(scores)) > 1
    for stop_min in (5, 65, 120, 185, 600):
        early = starts_min[starts_min < stop_min]
        (cut,) = estimator.predict([Question(whole.crop(0, stop_min + 2), early, early + 5, {})])
        np.testing.assert_allclose(cut, scores[: len(early)], atol=1e-5)


def test_only_measured_epochs_and_trained_channels_count(tuned):
    model, made = load_model(tuned), recording(99, MINUTES)
    for column in made.channels.values():
        column[100:110] = np.nan
    more = replace(made, channels=made.channels | {"spo2_pct": np.full(MINUTES, 90, np.float32)})
    scores, same, none = epoch_scores(model, [made, more, made.crop(0, 3)])
    assert np.flatnonzero(np.isnan(scores)).tolist() == [20, 21]
    np.testing.assert_array_equal(scores, same)
    assert not len(none)
    with pytest.raises(InputError, match="detects no condition"):
        epoch_scores(Model(encoder()), [made])


def test_an_estimator_is_shown_no_hindsight_and_must_answer_everything():
    class Witness:
        def predict(self, questions):
            assert all(question.recording.worn.all() for question in questions)
            return [np.full(len(question.start_min), np.nan) for question in questions]

    unworn = replace(PEOPLE[0], recording=replace(RECORDINGS[0], worn=np.zeros(MINUTES, bool)))
    with pytest.raises(InputError, match="finite score for each"):
        estimate_labels(Witness(), [unworn])


def test_crops_carry_the_labels_of_their_own_minutes():
    config = LabelConfig(detector=DetectorConfig(window_hours=2))
    batches = LabelBatches(PEOPLE, ["heart_rate_bpm"], config)
    for step in range(10):
        batch = batches.training(step)
        assert torch.equal(batch.chunk.values.nanmean((2, 3)) > 105, batch.value == 1)
        assert (batch.value == 1).any(1).sum() >= 4


@pytest.mark.parametrize("pooling", ["mean", "max"])
def test_training_pools_as_scoring_does(pooling):
    logits = (5 * torch.randn(2, 12, generator=torch.Generator().manual_seed(0))).requires_grad_()
    inside = torch.stack([torch.arange(12) >= 4, torch.zeros(12, dtype=torch.bool)])
    pooled = pooled_logits(logits, inside, pooling)
    expected = pool_epochs(logits[0].sigmoid().detach().numpy(), np.array([20]), np.array([60]), pooling)
    assert pooled[0].sigmoid().item() == pytest.approx(expected[0], abs=1e-6)
    assert torch.autograd.grad(pooled.sum(), logits)[0].isfinite().all()


@pytest.mark.parametrize("members", [["tokens"], ["statistics"]])
def test_each_kind_of_member_learns_by_itself(members):
    run = RUN | {"detector": {"window_hours": 2, "members": members}}
    estimator = make_estimator("biowavenet", {"overrides": run}, "label")
    estimator.fit(PEOPLE[:20])
    values = np.concatenate([person.scored.value for person in PEOPLE[20:]])
    assert roc_auc_score(values, estimate_labels(estimator, PEOPLE[20:])) > 0.95


def test_scores_do_not_depend_on_who_shares_a_batch(tuned, monkeypatch):
    model, made = load_model(tuned), [recording(90 + at, minutes) for at, minutes in enumerate((700, 3, 65))]
    together = epoch_scores(model, made)
    monkeypatch.setattr("biowavenet.inference.labels._EPOCHS_AT_ONCE", 1)
    for each, scores in zip(made, together, strict=True):
        assert len(scores) == len(each) // 5
        np.testing.assert_allclose(epoch_scores(model, [each])[0], scores, atol=1e-5)


def test_the_forest_never_chooses_leaves_too_large_to_split():
    people = attach_spans(RECORDINGS, read_labels(LABELS), "prone", SpanConfig())
    flat = {"heart_rate_bpm": np.full(MINUTES, 60, np.float32)}
    forest = make_estimator("feature_forest", {"trees": 10, "leaf_sizes": [25, 2, 20]}, "label")
    # On flat signals the inner folds cannot tell the sizes apart.
    forest.fit([replace(person, recording=replace(person.recording, channels=flat)) for person in people])
    assert forest.chosen == {"leaf_size": 2}


def test_a_frozen_encoder_stays_as_it_was(folder, tmp_path):
    Model(encoder()).save(tmp_path / "start")
    config = load_config(
        "finetune", None, {"task": "prone", "frozen": True, "optimizer.steps": 2, "baselines": []}
    )
    model = load_model(
        finetune(data=folder, labels=LABELS, pretrained=tmp_path / "start", out=tmp_path / "o", config=config)
    )
    torch.testing.assert_close(model.encoder.state_dict(), encoder().state_dict(), rtol=0, atol=0)
    assert model.task_head.members[-1][-1].weight.any()


def test_new_shipped_weights_outdate_saved_fits(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "SHIPPED", tmp_path / "weights")
    Model(encoder()).save(tmp_path / "weights/encoder")
    (run,), _ = plan_runs({"biowavenet": {"pretrained": "shipped/encoder"}}, "all", ["steps"], "label")
    before = run_digest(run, tmp_path / "out")
    (tmp_path / "weights/encoder/model.safetensors").write_bytes(b"other")
    assert run_digest(run, tmp_path / "out") != before


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("finetune --task prone", "Give --labels"),
        ("finetune", "Give --labels"),
        ("finetune --task prone --labels labels.csv --window_min 60", "no setting `window_min`"),
        ("finetune --task prone --labels labels.csv --frozen true", "Give --pretrained"),
        ("finetune --task prone --labels one.csv", "held-out people do not have both"),
        ("compare --task prone --labels labels.csv --baselines [clock]", "no estimator 'clock'"),
        ("compare --task prone --derive.reference pacemaker", "phase labels only"),
    ],
)
def test_mistakes_stop_before_anything_is_written(folder, command, message, monkeypatch, capsys):
    monkeypatch.chdir(folder)
    person_labels(FACTS.assign(prone=FACTS.index == "p0")).to_csv("one.csv", index=False)
    assert main([*command.split(), "--data", ".", "--out", "o"]) == 2
    assert message in capsys.readouterr().err
    assert not (folder / "o").exists()
