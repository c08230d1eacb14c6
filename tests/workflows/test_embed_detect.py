"""`embed` and `detect` as users run them."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.decomposition import PCA

from biowavenet import InputError, detect, embed
from biowavenet.cli import main
from biowavenet.inference.labels import epoch_scores
from biowavenet.model.batch import start_hours, to_chunk
from biowavenet.model.files import Model, load_model
from biowavenet.model.label_head import LabelHead
from biowavenet.recording import INPUT_CHANNELS
from biowavenet.recording.table import to_frame
from tests import made_up


def recording(seed, days=4):
    return replace(made_up.recording(seed, days * 1440), start=np.datetime64("2024-03-04T12:00"))


MINUTES = to_frame(recording(0))
RACING = MINUTES.assign(heart_rate_bpm=MINUTES["heart_rate_bpm"] + 60 * (MINUTES.index // 120 == 36))
TOY = {"model": "toy", "components": 4}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("space")
    (root / "well").mkdir()
    RACING.to_csv(root / "me.csv", index=False)
    for seed in (1, 2):
        to_frame(recording(seed, seed)).to_csv(root / "well" / f"p{seed}.csv", index=False)
    model = Model(made_up.encoder())
    model.save(root / "toy")
    model.task_head = LabelHead(made_up.TOY, task="af", window_hours=4, pooling="max")
    for weight in model.task_head.parameters():
        torch.nn.init.normal_(weight, std=0.2)
    model.trained_channels = ("activity_counts", "heart_rate_bpm")
    model.save(root / "tuned")
    Model(made_up.encoder(replace(made_up.TOY, causal=False))).save(root / "both_ways")
    return root


@pytest.fixture(autouse=True)
def _inside(root, monkeypatch):
    monkeypatch.chdir(root)


def test_with_no_other_flag_detect_finds_two_hours_of_fast_pulse(tmp_path, capsys):
    assert main(["detect", "me.csv", f"--out={tmp_path}/scores.csv", f"--events={tmp_path}/events.csv"]) == 0
    event = pd.read_csv(tmp_path / "events.csv").sort_values("peak_score").iloc[-1]
    assert (event["start"], event["channels"]) == ("2024-03-07T12:00:00", "heart_rate_bpm")
    assert "2024-03-07T14:00:00" <= event["end"] < "2024-03-07T15:00:00"
    assert event["start"] in capsys.readouterr().out
    table = pd.read_csv(tmp_path / "scores.csv", index_col="time")
    assert list(table) == ["episode_score", "anomaly_score", "threshold", "alarm", "status"]
    assert table["alarm"]["2024-03-07T12:00:00":"2024-03-07T14:00:00"].tolist() == [False] + [True] * 24
    assert table["status"].iloc[[0, 40, -1]].tolist() == ["warming_up", "ok", "ok"]


def test_with_no_other_flag_embed_writes_the_encoders_tokens(tmp_path):
    assert main(["embed", "well/p1.csv", f"--out={tmp_path}/z.csv"]) == 0
    table, encoder, made = (
        pd.read_csv(tmp_path / "z.csv"),
        load_model("shipped/encoder").encoder,
        recording(1, 1),
    )
    with torch.no_grad():
        encoding, _ = encoder(
            to_chunk([made], INPUT_CHANNELS, 288), encoder.initial_state(start_hours([made]))
        )
    assert table.iloc[0, :3].tolist() == ["2024-03-04T12:00:00", "2024-03-04T12:05:00", 1]
    np.testing.assert_allclose(table.filter(like="z_"), encoding.tokens[0], atol=1e-3)


@pytest.mark.parametrize(
    ("seed", "options"), [(0, TOY), (1, TOY | {"healthy": "well"}), (2, TOY | {"model": "tuned"})]
)
def test_data_at_or_after_a_time_changes_no_row_up_to_it(seed, options):
    rng = np.random.default_rng(seed)
    for epoch in (870, int(rng.integers(400, 860))):  # within the event, and before it
        later = RACING.index >= 5 * epoch
        off_wrist = RACING.copy()
        off_wrist.loc[later, ["light_lux", "activity_counts", "heart_rate_bpm"]] = [0, 0, np.nan]
        for verb in (detect, embed):
            whole = verb(RACING, **options)
            for changed in (off_wrist, RACING[~later]):
                table = verb(changed, **options)
                pd.testing.assert_frame_equal(table[:epoch], whole[:epoch], atol=1e-4)
                assert not table[epoch : epoch + 1].equals(whole[epoch : epoch + 1])


def test_a_nights_row_is_the_mean_of_its_epochs_and_follows_the_clock_change():
    minutes = MINUTES.assign(
        time=pd.date_range("2024-03-29T12:00", periods=len(MINUTES), freq="min", tz="UTC")
    )
    epochs, nights = (embed(minutes, per=per, model="toy", tz="Europe/Berlin") for per in ("epoch", "night"))
    assert len(nights) == 4
    assert nights.loc[1, ["start", "end"]].tolist() == [
        "2024-03-30T22:00:00+01:00",
        "2024-03-31T08:00:00+02:00",
    ]
    inside = epochs[(epochs["start"] >= nights["start"][1]) & (epochs["end"] <= nights["end"][1])]
    assert len(inside) == 9 * 12
    np.testing.assert_allclose(nights.filter(like="z_").iloc[1], inside.filter(like="z_").mean(), atol=1e-5)


def test_a_persons_rows_are_the_same_in_a_cohort_and_a_bad_file_spares_the_others(tmp_path):
    MINUTES[:3].to_csv(tmp_path / "brief.csv", index=False)
    with pytest.raises(InputError, match="brief: the recording is shorter than 5") as caught:
        detect("well", tmp_path, **TOY)
    own = caught.value.table.query("person == 'p2'").drop(columns="person").reset_index(drop=True)
    pd.testing.assert_frame_equal(own, detect("well/p2.csv", **TOY), atol=1e-3)
    assert embed("well", per="recording", model="toy")["person"].tolist() == ["p1", "p2"]


def test_residuals_and_episode_scores_are_those_of_a_decomposition_of_the_reference():
    """Without a zeitgeber the phase runs evenly, so whole days need almost no matching."""
    options = TOY | {"channels": ("heart_rate_bpm",)}
    own, well = (
        embed(file, **options).filter(like="z_").to_numpy(float) for file in ("me.csv", "well/p2.csv")
    )

    pca = PCA(4, svd_solver="full").fit(well)
    residual, usual = (z - pca.inverse_transform(pca.transform(z)) for z in (own, well))
    found = embed("me.csv", healthy="well/p2.csv", **options).filter(like="residual_")
    np.testing.assert_allclose(found, residual, atol=0.02)
    expected = np.linalg.norm(residual, axis=1) / np.sqrt(np.square(usual).sum(1).mean())
    found = detect("me.csv", healthy="well/p2.csv", **options)["episode_score"]
    np.testing.assert_allclose(found[1:], expected[1:], rtol=0.05)


def test_a_tuned_head_adds_its_probability_and_needs_its_channels(capsys):
    (expected,) = epoch_scores(load_model("tuned"), [recording(2, 2)])
    np.testing.assert_allclose(
        detect("well/p2.csv", model="tuned", components=4)["af_probability"], expected, atol=1e-4
    )
    assert main(["detect", "well", "--model=tuned", "--components=4"]) == 0
    assert f"{expected.max():.2f}  p2" in capsys.readouterr().out
    with pytest.raises(InputError, match="no heart_rate_bpm, which this detector was trained with"):
        detect(MINUTES.drop(columns="heart_rate_bpm"), model="tuned", components=4)


@pytest.mark.parametrize(
    ("minutes", "status"),
    [
        (MINUTES[:60], "warming_up"),
        (MINUTES[["time"]].assign(heart_rate_bpm=70), "warming_up"),
        (MINUTES[["time"]].assign(activity_counts=0), "no_signal"),
    ],
    ids=["an hour", "stuck", "never worn"],
)
def test_what_cannot_be_judged_gets_no_score_and_is_not_called_usual(minutes, status, tmp_path, capsys):
    minutes.to_csv(tmp_path / "in.csv", index=False)
    assert (
        main(["detect", f"{tmp_path}/in.csv", f"--out={tmp_path}/out.csv", f"--events={tmp_path}/events.csv"])
        == 0
    )
    assert "Nothing could be judged" in capsys.readouterr().out
    table = pd.read_csv(tmp_path / "out.csv")
    assert set(table["status"]) == {status}
    assert table.filter(like="score").isna().all(axis=None)
    assert (tmp_path / "events.csv").read_text() == "start,end,peak_score,channels\n"


@pytest.mark.parametrize(
    ("verb", "file", "options", "message"),
    [
        (detect, "me.csv", {"false_alarms_per_week": 0}, "from 0.1 to 7"),
        (detect, "me.csv", {"model": "both_ways"}, "reads the future"),
        (detect, "me.csv", {"components": 12}, "from 0 to 11"),
        (detect, "me.csv", {"events": "me.csv"}, "one of the files being read"),
        (detect, "me.csv", {"healthy": "well", "events": "well/p1.csv"}, "one of the files being read"),
        (detect, "well/p1.csv", {"healthy": "well"}, "also in --healthy"),
        (detect, MINUTES.drop(columns="light_lux"), {"healthy": "well"}, "that alone would set them apart"),
        (embed, "me.csv", {"channels": ("pulse",)}, "--channels must be"),
        (embed, "me.csv", {"channels": ("steps",)}, "no value of steps"),
        (embed, MINUTES[:300], {"per": "night"}, "no night has"),
        (embed, "me.csv", {"figure": "map.png"}, "go together"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(verb, file, options, message):
    before = {path: path.stat().st_mtime_ns for path in Path().rglob("*")}
    with pytest.raises(InputError, match=message):
        verb(file, out="out.csv", **TOY | options)
    assert {path: path.stat().st_mtime_ns for path in Path().rglob("*")} == before
