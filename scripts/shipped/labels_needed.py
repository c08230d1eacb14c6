"""What self-supervised pretraining is worth in labelled people."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from biowavenet.chronobiology.labelled import Labelled
from biowavenet.config import load
from biowavenet.evaluation.intervals import model_errors
from biowavenet.model.files import load_model
from biowavenet.training.config import FinetuneConfig
from biowavenet.training.finetuning import finetune_model

SEEDS = 3
PEOPLE = (5, 14, 50)
# Twice the labels, as far as the cohort goes.
MORE_PEOPLE = (10, 28)
_RUN = {"optimizer.steps": 120, "optimizer.batch_size": 4, "calibration_share": 0, "validation_share": 0}


def errors_by_labels(
    train: Sequence[Labelled], test: Sequence[Labelled], encoder: Path, out: Path
) -> pd.DataFrame:
    """CMAE by start, labelled people and seed. Within a seed, both starts get the same people and crops."""
    shape, rows = load_model(encoder).encoder.config, []
    for seed in range(SEEDS):
        order = np.random.default_rng(seed).permutation(len(train))
        config = load(FinetuneConfig, "finetune", "many", _RUN | {"seed": seed, "crops.long_every": 1000})
        for start, sizes in (("pretrained", PEOPLE), ("scratch", sorted(PEOPLE + MORE_PEOPLE))):
            for size in sizes:
                model = finetune_model(
                    [train[row] for row in order[:size]],
                    encoder if start == "pretrained" else None,
                    replace(config, model=shape),
                    out / f"{start}, {size} people, seed {seed}",
                )
                assert model is not None
                model.require_unseen(test)
                errors = model_errors(model, test)
                cmae_h = errors["error_h"].abs().groupby(errors["person"]).mean().mean()
                rows.append({"start": start, "people": size, "seed": seed, "cmae_h": cmae_h})
                print(rows[-1], flush=True)
    return pd.DataFrame(rows)
