"""Reproduces the shipped models and their figures in runs/shipped: `.venv/bin/python -m scripts.shipped [STAGE...]`.

It needs the public sets unpacked in data/, with NHANES as data/nhanes-paxraw-d.parquet. The same command continues.
"""

import logging
import sys
from collections.abc import Callable
from pathlib import Path

import pandas as pd

import biowavenet
from biowavenet.chronobiology.labelled import Labelled
from biowavenet.config import load
from biowavenet.recording.identity import is_held_out
from biowavenet.shards.corpus import Corpus
from biowavenet.training.config import FinetuneConfig
from biowavenet.training.finetuning import finetune_model

from .ablations import ablate
from .mixture import real_light, training_mixture

OUT = Path("runs/shipped")
SHARDS: list[str | Path] = [OUT / "public", OUT / "simulated"]
PEOPLE = 14_000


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
    people = training_mixture(_real(held_out=False), PEOPLE)
    finetune_model(people, OUT / "pretrain", load(FinetuneConfig, "finetune", "shipped"), OUT / "finetune")


def _real(*, held_out: bool) -> list[Labelled]:
    return [person for person in real_light(Corpus(SHARDS[0])) if is_held_out(person.group) == held_out]


def _show(name: str, table: pd.DataFrame) -> None:
    table.to_csv(OUT / f"{name}.csv")
    print(f"\n{name}\n{table.round(2).to_string()}", flush=True)


STAGES: list[Callable[[], None]] = [data, ablations, pretrain, finetune]

if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    by_name = {stage.__name__: stage for stage in STAGES}
    if unknown := set(sys.argv[1:]) - set(by_name):
        sys.exit(f"There is no stage {unknown.pop()!r}. Choose from {', '.join(by_name)}.")
    for name in sys.argv[1:] or by_name:
        by_name[name]()
