"""Reproduces the shipped models and their figures in runs/shipped: `.venv/bin/python -m scripts.shipped [STAGE...]`.

It needs the public sets unpacked in data/, with NHANES as data/nhanes-paxraw-d.parquet. The same command continues.
"""

import logging
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

import biowavenet
from biowavenet.chronobiology.labelled import Labelled
from biowavenet.config import load
from biowavenet.evaluation.cohort import CohortSource, load_cohort
from biowavenet.evaluation.intervals import calibrate
from biowavenet.model.files import SHIPPED, load_model
from biowavenet.recording.identity import is_held_out, name_hash
from biowavenet.shards.corpus import Corpus
from biowavenet.simulation.cohort import TEST_SEEDS
from biowavenet.training.config import FinetuneConfig
from biowavenet.training.finetuning import finetune_model

from .ablations import ablate
from .hrv import train_forecaster
from .labels_needed import errors_by_labels
from .mixture import DAYS, real_light, training_mixture
from .remix import remixed
from .scores import ClockRival, balanced, measured_scores, on_varied_channels, real_scores, simulated_scores
from .widths import sample_rows, with_better_widths

OUT = Path("runs/shipped")
SHARDS: list[str | Path] = [OUT / "public", OUT / "simulated"]
PEOPLE = 10_000


def data() -> None:
    """Shards of every public set that may enter shipped weights, and of simulated people."""
    studies = [f"{name}=data/{name}" for name in ("insomnia", "melidos", "ssaqs", "hupa")]
    biowavenet.prepare(*studies, "nhanes=data/nhanes-paxraw-d.parquet", out=SHARDS[0])
    if not (OUT / "cohort").is_dir():
        biowavenet.simulate(
            out=OUT / "cohort", config=biowavenet.load_config("simulate", None, {"people": 500, "seed": 99})
        )
    biowavenet.prepare(OUT / "cohort", out=SHARDS[1])


def ablations() -> None:
    errors_h = ablate(Corpus(*SHARDS), _real(held_out=False), OUT / "ablations")
    _show("ablations", errors_h.drop(columns="seed").groupby("variant", sort=False).agg(["mean", "std"]))


def pretrain() -> None:
    biowavenet.pretrain(data=SHARDS, out=OUT / "pretrain", config="shipped")


def finetune() -> None:
    real = _real(held_out=False)
    people = training_mixture(real, PEOPLE)
    model = finetune_model(
        people, OUT / "pretrain", load(FinetuneConfig, "finetune", "shipped"), OUT / "finetune"
    )
    assert model is not None
    # Hashes of made-up measurements would outweigh the weights, and names identify those people as well.
    model.seen["fine-tuning"] = _group_hashes(people).union(*(person.identity_hashes() for person in real))
    model.save(OUT / "uncalibrated")


def widths() -> None:
    model, real = load_model(OUT / "uncalibrated"), [one.recording for one in _real(held_out=False)]
    people = on_varied_channels(balanced(2000, seed=97))
    people += remixed(real, 200, DAYS, np.random.default_rng(1), personal=True)
    model.phase_head = with_better_widths(model, sample_rows(model, people))
    model.seen["fine-tuning"] |= _group_hashes(people)
    model.save(OUT / "widths")


def calibration() -> None:
    """Intervals from simulated people who serve nothing else."""
    model, people = load_model(OUT / "widths"), _calibration_people()
    model.require_unseen(people)
    model.calibration, model.seen["calibration"] = calibrate(model, people), _group_hashes(people)
    model.save(OUT / "phase")


def forecaster() -> None:
    train_forecaster(OUT / "pretrain", OUT / "hrv")


def ship() -> None:
    """Copy the three models into the package."""
    for name, run in (("encoder", "pretrain"), ("phase", "phase"), ("hrv", "hrv")):
        load_model(OUT / run).save(SHIPPED / name)


def scores() -> None:
    model = load_model(OUT / "phase")
    _show("real", real_scores(model, ClockRival(_real(held_out=False)), _real(held_out=True)))
    walch = load_cohort(CohortSource(data="walch=data/walch", labels="walch=data/walch"))
    _show("walch", measured_scores(model, walch.people))
    _show(
        "simulated", simulated_scores(model, ClockRival(_calibration_people()), balanced(600, TEST_SEEDS[2]))
    )


def labels() -> None:
    errors_h = errors_by_labels(_real(held_out=False), _real(held_out=True), OUT / "pretrain", OUT / "labels")
    _show("labels", errors_h.groupby(["people", "start"])["cmae_h"].agg(["mean", "std"]))


def _calibration_people() -> list[Labelled]:
    return on_varied_channels(balanced(1000, seed=98))


def _group_hashes(people: Sequence[Labelled]) -> set[str]:
    return {name_hash(f"group:{person.recording.group}") for person in people}


def _real(*, held_out: bool) -> list[Labelled]:
    return [person for person in real_light(Corpus(SHARDS[0])) if is_held_out(person.group) == held_out]


def _show(name: str, table: pd.DataFrame) -> None:
    table.to_csv(OUT / f"{name}.csv")
    print(f"\n{name}\n{table.round(2).to_string()}", flush=True)


STAGES: list[Callable[[], None]] = [
    data,
    ablations,
    pretrain,
    finetune,
    widths,
    calibration,
    forecaster,
    ship,
    scores,
    labels,
]

if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    by_name = {stage.__name__: stage for stage in STAGES}
    if unknown := set(sys.argv[1:]) - set(by_name):
        sys.exit(f"There is no stage {unknown.pop()!r}. Choose from {', '.join(by_name)}.")
    for name in sys.argv[1:] or by_name:
        by_name[name]()
