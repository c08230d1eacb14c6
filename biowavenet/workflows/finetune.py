"""`finetune`: a head for phase or another task, scored on people it never saw."""

import logging
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from biowavenet.config import resolve_config
from biowavenet.evaluation.cohort import LabelSource, TaskConfig
from biowavenet.evaluation.folds import holdout
from biowavenet.evaluation.inputs import restrict
from biowavenet.evaluation.registry import make_estimator
from biowavenet.model.files import load_model
from biowavenet.outputs import staged
from biowavenet.shards.corpus import Corpus
from biowavenet.training.config import FinetuneConfig
from biowavenet.training.hrv_config import ForecasterConfig
from biowavenet.training.label_config import DetectorConfig
from biowavenet.workflows.task import make_task

logger = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Config(TaskConfig, FinetuneConfig):
    """Fine-tuning for a task."""

    detector: DetectorConfig = field(default_factory=DetectorConfig)
    forecaster: ForecasterConfig = field(default_factory=ForecasterConfig)
    hold_out: bool = True
    """Keep the fixed fifth of the groups for scores. False trains on everyone and scores nobody."""
    baselines: tuple[str, ...] | None = None
    """Estimators that are trained and scored beside the model. For phase: clock and strong_trees."""


def finetune(
    *,
    data: str | Path,
    labels: str | Path | pd.DataFrame | None = None,
    out: str | Path,
    pretrained: str | Path | None = None,
    config: Config | str | Path | None = None,
) -> Path:
    """Fine-tune, or resume fine-tuning, write held-out `results.csv`, and return the folder of the model.

    Args:
        data: A folder that `prepare` wrote.
        labels: A label file, or a public study's labels such as `apnea=PATH`. The task `hrv` needs none.
        out: The folder for the model, the scores, the checkpoints and the log.
        pretrained: The model to start from. Without it the encoder starts from scratch.
        config: A preset, a YAML file or a config object.
    """
    out, config = Path(out), resolve_config("finetune", config)
    task, source = make_task(config), None if labels is None else LabelSource(labels, config)
    corpus = Corpus(data)
    table = None if source is None else source.of(corpus.index["person"].tolist())
    recordings = list(corpus.recordings(None if table is None else set(table["person"])))
    people = restrict(task.people(recordings, table))
    train, test = holdout(people) if config.hold_out else (people, [])
    # Whatever would stop the scoring is found before the training.
    names = task.baselines if config.baselines is None else config.baselines
    baselines = {name: make_estimator(name, family=task.family) for name in names}
    if test:
        task.require_scorable(test)
    if pretrained is not None:
        load_model(pretrained).require_unseen(test)

    model = task.train(train, None if pretrained is None else Path(pretrained), config, out)
    if model is None:
        return out / "model"
    logger.info(f"The model is in {out / 'model'}")
    if test and not model.encoder.config.causal:
        logger.info("A bidirectional model reads the future, so it is not scored beside causal estimators.")
    elif test:
        fitted = {
            "biowavenet": make_estimator("biowavenet", {"model": out / "model"}, task.family),
            **baselines,
        }
        for estimator in fitted.values():
            estimator.fit(train)
        results = task.results(test, {name: task.estimate(each, test) for name, each in fitted.items()})
        with staged(out / "results.csv") as partial:
            results.to_csv(partial, index=False)
        logger.info(f"Held-out scores:\n{task.summary(results)}")
    return out / "model"
