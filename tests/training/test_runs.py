import errno
import json
import math
import shutil
import signal
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
import torch
from safetensors.torch import load_file

from biowavenet import InputError, pretrain
from biowavenet.training.pretraining import PretrainModule
from biowavenet.training.run_folder import load_checkpoint
from tests import made_up

NOISY = {"model__dropout": 0.1, "model__oscillator__noise_rad_per_sqrt_hour": 0.05}


def run(shards, out, **overrides):
    model = pretrain(data=shards, out=out, config=made_up.toy_config("pretrain", **NOISY | overrides))
    return (model / "model.safetensors").read_bytes()


def read_log(out):
    return pd.read_csv(out / "log.csv").pivot(index="step", columns="name", values="value")


@pytest.fixture(scope="module")
def finished(shards, tmp_path_factory):
    out = tmp_path_factory.mktemp("finished")
    return out, run(shards, out)


@pytest.fixture
def stopped(finished, tmp_path):
    """A run that has its checkpoints of steps 2 and 4, and no model."""
    return shutil.copytree(finished[0], tmp_path / "run", ignore=shutil.ignore_patterns("model"))


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    weights = load_checkpoint(path)["weights"]["decoder.weight"].numpy().tobytes()
    content[content.index(weights) + 9] ^= 1
    path.write_bytes(content)


def test_the_log_has_everything_one_watches(finished):
    log = read_log(finished[0])
    watched = (
        "loss cca cca_cls msm similarity_24h similarity_12h coupling_per_hour period_hours order_parameter "
        "gate_per_rad2 embedding_rank tokens_per_s peak_flops_share data_wait_share gradient_norm"
    )
    assert log[[f"train/{name}" for name in watched.split()]].notna().all(axis=None)
    assert log["validation/loss"].dropna().index.tolist() == [2, 4, 6]
    total = log["train/cca"] + 0.1 * log["train/cca_cls"] + 0.5 * log["train/msm"]
    assert log["train/loss"].tolist() == pytest.approx(total.tolist(), rel=1e-4)
    assert not (finished[0] / "wandb").exists()


def test_a_resumed_run_ends_bit_for_bit_as_an_unbroken_one(shards, finished, stopped):
    with (stopped / "log.csv").open("a") as log:
        log.write("1")  # torn by a kill
    assert run(shards, stopped, trainer__workers=1) == finished[1]
    assert read_log(stopped)["train/loss"].equals(read_log(finished[0])["train/loss"])


@pytest.mark.parametrize("damage", [flip_a_bit, lambda path: path.write_bytes(path.read_bytes()[:999])])
def test_a_damaged_checkpoint_is_set_aside_for_the_one_before(shards, finished, stopped, damage, caplog):
    damage(stopped / "checkpoints" / "step-000000004.ckpt")
    assert run(shards, stopped) == finished[1]
    assert "step-000000004.ckpt is damaged" in caplog.text


def test_checkpoints_that_would_run_code_are_refused(shards, stopped, tmp_path):
    class Payload:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    for path in stopped.glob("checkpoints/*"):
        torch.save(Payload(), path)
    with pytest.raises(InputError, match="Every checkpoint is damaged"):
        run(shards, stopped)
    assert not (tmp_path / "ran").exists()
    assert len(list(stopped.glob("checkpoints/*.ckpt"))) == 2


def test_a_full_disk_loses_nothing(shards, finished, stopped, monkeypatch):
    (stopped / "checkpoints" / "step-000000004.ckpt").unlink()
    write = Path.write_bytes

    def full(path, content):
        write(path, content[:100])
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", full)
        with pytest.raises(InputError, match="No space left on device"):
            run(shards, stopped)
    assert [path.name for path in (stopped / "checkpoints").iterdir()] == ["step-000000002.ckpt"]
    assert run(shards, stopped) == finished[1]


def test_a_changed_model_or_corpus_is_refused_with_the_difference(shards, stopped, tmp_path):
    with pytest.raises(InputError, match=r"model\.layers was 1, is now 2"):
        run(shards, stopped, model__layers=2)
    other = made_up.shards(tmp_path / "other", [made_up.recording(seed) for seed in range(4)])
    with pytest.raises(InputError, match=r"data\.people was \d+, is now \d+"):
        run(other, stopped)


def test_a_finished_run_and_a_strangers_folder_are_left_alone(shards, finished):
    written = (finished[0] / "model" / "model.safetensors").stat().st_mtime_ns
    assert run(shards, finished[0]) == finished[1]
    assert (finished[0] / "model" / "model.safetensors").stat().st_mtime_ns == written
    with pytest.raises(InputError, match="not empty"):
        run(shards, shards)


def test_a_non_finite_loss_stops_the_run_and_keeps_the_last_good_checkpoint(shards, tmp_path, monkeypatch):
    terms = PretrainModule.terms

    def poisoned(self, batch):
        found = terms(self, batch)
        return found | {
            "msm": found["msm"]._replace(total=found["msm"].total * (math.nan if self.step == 3 else 1))
        }

    monkeypatch.setattr(PretrainModule, "terms", poisoned)
    with pytest.raises(InputError, match="not finite at step 4"):
        run(shards, tmp_path)
    (kept,) = tmp_path.glob("checkpoints/*")
    assert all(weight.isfinite().all() for weight in load_checkpoint(kept)["weights"].values())
    assert not (tmp_path / "model").exists()


def test_accumulating_passes_gives_nearly_the_same_step(shards, tmp_path):
    """Only MSM, since contrastive negatives come from one pass; each pass divides by its own count."""
    plain = {"model__dropout": 0, "model__oscillator__noise_rad_per_sqrt_hour": 0, "objective__cca_weight": 0}
    for passes in (1, 2):
        run(shards, tmp_path / str(passes), trainer__accumulate=passes, **plain)
    one, two = (read_log(tmp_path / name)["train/gradient_norm"] for name in "12")
    assert two.tolist() == pytest.approx(one.tolist(), rel=0.1)


def test_wandb_offline_keeps_its_record_in_the_run_folder(shards, finished, tmp_path):
    assert run(shards, tmp_path, trainer__wandb="offline") == finished[1]
    (record,) = tmp_path.glob("wandb/offline-run-*/*.wandb")
    assert b"train/similarity_24h" in record.read_bytes()


def test_the_saved_model_is_plain_values_and_stable_keys(finished):
    facts = json.loads((finished[0] / "model" / "config.json").read_text())
    assert facts["format_version"] == 2
    assert facts["scaling"]["light_lux"] == {"mean": 2.5, "sd": 2.5, "log_unit": 1.0}
    assert "p1" not in json.dumps(facts["seen"])
    assert all(key.startswith("encoder.") for key in load_file(finished[0] / "model" / "model.safetensors"))


@pytest.mark.slow
def test_compiled_blocks_train_as_plain_ones_do(shards, tmp_path):
    plain = {"model__dropout": 0, "trainer__precision": "fp32", "optimizer__steps": 3, "validation_share": 0}
    for compiled in (False, True):
        run(shards, tmp_path / str(compiled), trainer__compile=compiled, **plain)
    one, other = (read_log(tmp_path / name)["train/loss"] for name in ("False", "True"))
    assert other.tolist() == pytest.approx(one.tolist(), rel=1e-2)


@pytest.mark.parametrize("variable", ["WORLD_SIZE", "SLURM_STEP_NUM_TASKS"])
def test_a_launcher_that_disagrees_with_the_config_is_refused(shards, tmp_path, monkeypatch, variable):
    monkeypatch.setenv(variable, "2")
    with pytest.raises(InputError, match=r"2 processes were started, but trainer\.devices is 1"):
        run(shards, tmp_path)


def test_ctrl_c_saves_the_step_that_it_interrupts(shards, finished, tmp_path, monkeypatch):
    terms, handler = PretrainModule.terms, signal.getsignal(signal.SIGINT)

    def interrupted(self, batch):
        if self.step == 2 and self.training:
            signal.raise_signal(signal.SIGINT)
        return terms(self, batch)

    monkeypatch.setattr(PretrainModule, "terms", interrupted)
    with pytest.raises(SystemExit, match="130"):
        run(shards, tmp_path)
    assert signal.getsignal(signal.SIGINT) is handler
    assert (tmp_path / "checkpoints" / "step-000000003.ckpt").exists()
    assert run(shards, tmp_path) == finished[1]


def test_shards_without_an_input_channel_are_refused(tmp_path):
    person = made_up.recording(0)
    pill = replace(person, channels={"core_temp_c": person.channels["heart_rate_bpm"]})
    with pytest.raises(InputError, match="none of the model's channels"):
        run(made_up.shards(tmp_path / "shards", [pill]), tmp_path / "run")
