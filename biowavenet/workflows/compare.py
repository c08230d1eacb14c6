"""`compare`: estimators and baselines on identical folds."""

import json
import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from joblib import effective_n_jobs

from biowavenet.chronobiology.labelled import Member
from biowavenet.config import resolve_config
from biowavenet.errors import require
from biowavenet.evaluation.cohort import CohortSource
from biowavenet.evaluation.fingerprints import digest, fold_digests
from biowavenet.evaluation.folds import Fold, holdout, k_fold, leave_one_out, membership
from biowavenet.evaluation.inputs import EVERY_CHANNEL, modality_parts, usable_channels
from biowavenet.evaluation.runs import merged, plan_runs
from biowavenet.evaluation.sweep import Sweep, run_sweep
from biowavenet.report.files import CELLS, REPORT, require_ours, write_files
from biowavenet.workflows.task import make_task

logger = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Config(CohortSource):
    """Which estimators are compared, on whom, and how the people are divided."""

    title: str | None = None
    """The report's heading, where the task's own will not do."""
    # These two mappings are typed Any, since the parser would let a dotted flag silently replace a whole entry.
    estimators: Any = field(default_factory=dict)
    """Each estimator's options by its name, beside the optional keys `estimator`, `modality` and `sweep`."""
    set: Any = field(default_factory=dict)
    """Changes to `estimators`, such as "{lstm.max_epochs: 20, cnn_lstm: false}"; false drops an entry."""
    baselines: tuple[str, ...] | None = None
    """Estimators that are added unless `estimators` names them. For phase: clock and strong_trees."""
    modality: str = EVERY_CHANNEL
    """What estimators are given: `all`, the study's M1 to M7, or channels joined by `+`."""
    model: str | Path | None = None
    """A fine-tuned model, for each `biowavenet` estimator that does not set its own."""
    pretrained: str | Path | None = None
    """A model to start from, for each `biowavenet` estimator that does not set its own."""
    split: Literal["kfold", "loo", "holdout"] = "kfold"
    """Cross-validation by group, leave-one-out, or the fixed fifth that pretraining never sees."""
    folds: int = 5
    """The number of folds of `kfold`."""
    seed: int = 0
    """Chooses the folds of `kfold`."""
    moments: tuple[int, ...] = (2,)
    """Orders of the circular absolute moments that are reported beside the first, the CMAE."""
    jobs: int = -1
    """How many fits run at once, sharing the cores; -1 is one for each core."""

    def __post_init__(self) -> None:
        super().__post_init__()
        modality_parts(self.modality)
        require(self.folds >= 2, "folds must be 2 or more.")
        require(self.seed >= 0, "seed must be 0 or more.")
        require(all(1 <= order <= 10 for order in self.moments), "moments must be from 1 to 10.")
        require(self.jobs != 0, "jobs must be a number of processes, or -1 for every core.")
        require(
            isinstance(self.estimators, dict) and isinstance(self.set, dict),
            "`estimators` and `set` must be mappings. Change options like this: "
            '--set "{lstm.max_epochs: 20, random_forest.trees: [200]}".',
        )
        require(self.entries(), "There is nothing to compare. Name at least one of `estimators`.")

    def entries(self) -> dict[str, dict[str, Any]]:
        """Each estimator's keys by its name, with the baselines and the model paths filled in."""
        named = merged(self.estimators, self.set)
        paths = {key: str(path) for key in ("model", "pretrained") if (path := getattr(self, key))}
        entries = {}
        baselines = make_task(self).baselines if self.baselines is None else self.baselines
        named |= {name: {} for name in baselines if name not in named}
        for name, values in named.items():
            if values is False:
                continue
            require(
                name.isidentifier() and name != "reference" and isinstance(values, dict | None),
                f"estimators.{name}: use a name of letters, digits and _ (not `reference`), with a mapping "
                "of options. Your own class goes under it, as `estimator: file.py:Class`.",
            )
            values = values or {}
            entries[name] = paths | values if values.get("estimator", name) == "biowavenet" else values
        require(
            not paths
            or any(values.get("estimator", name) == "biowavenet" for name, values in entries.items()),
            "--model and --pretrained need a biowavenet estimator. Add it with --set '{biowavenet: {}}'.",
        )
        return entries


def compare(*, out: str | Path, config: Config | str | Path | None = None) -> pd.DataFrame:
    """Score estimators on the same people, write `results.csv` and `report.html`; return the results.

    The same command continues a stopped comparison, and after a change to one estimator fits only that one.

    Args:
        out: The folder for the tables, the predictions, the report and the finished fits.
        config: A preset, a YAML file or a config object.
    """
    out, config = Path(out), resolve_config("compare", config)
    task = make_task(config)
    cohort = task.cohort(config)
    folds, split = _divide(cohort.people, config)
    task.require_scorable([person for fold in folds for person in fold.test])
    cohort_digest = digest(fold_digests(folds))
    require_ours(out, cohort_digest)
    runs, skipped = plan_runs(config.entries(), config.modality, usable_channels(cohort.people), task.family)
    skips = [
        f"Modality {name} is skipped: no {' and no '.join(parts)} is available as an input."
        for name, parts in skipped.items()
    ]
    for line in skips:
        logger.info(line)

    cells = run_sweep(runs, folds, task.estimate, out / CELLS, effective_n_jobs(config.jobs))
    title, notes = config.title or task.title, cohort.notes + skips
    sweep = Sweep(folds=folds, runs=runs, cells=cells, title=title, split=split, notes=notes)
    outputs = task.outputs(sweep, cohort, config)
    write_files(
        out, outputs, membership(folds), json.dumps(asdict(config), default=str, indent=2), cohort_digest
    )
    results = outputs.tables["results"]
    logger.info(f"{task.summary(results)}\nThe report is {out / REPORT}")
    return results


def _divide(people: Sequence[Member], config: Config) -> tuple[list[Fold], str]:
    """The folds, and the report's words for them."""
    if config.split == "holdout":
        fold = holdout(people)
        return [fold], f"held out from {len(fold.train)} training people"
    if config.split == "loo":
        return leave_one_out(people), "leave-one-out by group"
    return k_fold(people, config.folds, config.seed), f"{config.folds}-fold cross-validation by group"
