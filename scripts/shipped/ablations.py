"""The paper's ablations, on validation people only."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd
import yaml

from biowavenet.chronobiology.labelled import Labelled
from biowavenet.config import load
from biowavenet.evaluation.inputs import restrict
from biowavenet.evaluation.intervals import model_errors
from biowavenet.model.files import Model
from biowavenet.shards.corpus import Corpus
from biowavenet.simulation.cohort import TUNING_SEEDS
from biowavenet.training.batches import split_validation
from biowavenet.training.config import FinetuneConfig, PretrainConfig, RunConfig
from biowavenet.training.finetuning import finetune_model
from biowavenet.training.pretrain_data import VIEWS
from biowavenet.training.pretraining import pretrain_model

from .mixture import COUNTS, HEART, LIGHT, moved, simulated, training_mixture


def ablate(corpus: Corpus, real: Sequence[Labelled], out: Path) -> pd.DataFrame:
    """CMAE in hours by variant and seed. `real` are the people with light outside the held-out fifth."""
    plan = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text())
    trained, watched = (
        [real[row] for row in rows] for rows in split_validation((p.group for p in real), 0.25)
    )
    people, cohorts = training_mixture(trained, plan["people"]), validation_cohorts(watched)
    rows = []
    for seed in range(plan["seeds"]):
        shared = {**plan["shared"], "seed": seed}
        for name, changes in (plan["from_scratch"] | plan["pretrained"]).items():
            folder, pretrained = out / f"{name}, seed {seed}", None
            tuning = shared | plan["finetune"] | (changes if name in plan["from_scratch"] else {})
            config = load(FinetuneConfig, "finetune", "shipped", tuning)
            if name in plan["pretrained"]:
                first = load(PretrainConfig, "pretrain", None, shared | plan["pretrain"] | changes)
                pretrain_model(corpus, first, pretrained := folder / "pretrain")
                spent = first.optimizer.steps * VIEWS * _days_per_step(first) // _days_per_step(config)
                config = replace(
                    config, optimizer=replace(config.optimizer, steps=config.optimizer.steps - spent)
                )
            model = finetune_model(people, pretrained, config, folder / "finetune")
            assert model is not None
            rows.append({"variant": name, "seed": seed, **validation_errors(model, cohorts)})
            print(rows[-1], flush=True)
    return pd.DataFrame(rows)


def validation_cohorts(real: Sequence[Labelled]) -> dict[str, list[Labelled]]:
    """The people on whom recipes are compared."""
    tuning = simulated(60, TUNING_SEEDS[0], days=8)
    return {
        "light, counts": restrict(tuning, [LIGHT, COUNTS]),
        "counts": restrict(tuning, [COUNTS]),
        "heart rate": restrict(tuning, [HEART]),
        "real light": list(real),
        "real, moved 6 h": moved(real, 6),
    }


def validation_errors(model: Model, cohorts: Mapping[str, Sequence[Labelled]]) -> dict[str, float]:
    """The CMAE on each cohort, and their mean."""
    errors_h = {}
    for name, people in cohorts.items():
        rows = model_errors(model, people)
        errors_h[name] = round(float(rows["error_h"].abs().groupby(rows["person"]).mean().mean()), 3)
    return {**errors_h, "mean": round(sum(errors_h.values()) / len(errors_h), 3)}


def _days_per_step(config: RunConfig) -> int:
    return config.optimizer.batch_size * config.crops.days
