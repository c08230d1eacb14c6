"""From the `estimators` block of a config to the runs of a sweep: one estimator, modality and window each."""

import inspect
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from biowavenet.config import build
from biowavenet.errors import InputError, require
from biowavenet.evaluation.inputs import lacking, modality_channels
from biowavenet.evaluation.registry import PHASE, estimator_class, make_estimator

WINDOW_OPTION = "window_min"


@dataclass(frozen=True, kw_only=True)
class Grid:
    """Every modality at every window. Either list defaults to that of the estimator's main run."""

    modalities: list[str] = field(default_factory=list)
    windows_min: list[int] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Entry:
    """The keys of an `estimators` entry that are not options of the estimator."""

    estimator: str
    modality: str
    sweep: list[Grid] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Run:
    """An estimator with its inputs settled, to be fitted on every fold."""

    name: str
    """The key of its entry in the config."""
    estimator: str
    options: dict[str, Any]
    modality: str
    channels: tuple[str, ...]
    window_min: int | None
    main: bool
    """The one run of its entry that stands in `results.csv`."""
    family: str = PHASE
    """The family of tasks among whose estimators `estimator` is found."""

    def build(self) -> Any:
        """Its estimator, unfitted."""
        return make_estimator(self.estimator, self.options, self.family)

    @property
    def label(self) -> str:
        """Its column in the saved predictions."""
        return self.name if self.main else f"{self.name}/{self.modality}/{self.window_min or 'all'}"


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with `changes` laid over it at every depth. Keys may be dotted, such as `lstm.max_epochs`."""
    result = dict(base)
    for key, value in changes.items():
        head, _, rest = str(key).partition(".")
        value, before = {rest: value} if rest else value, result.get(head)
        if isinstance(value, Mapping):
            value = merged(before if isinstance(before, Mapping) else {}, value)
        result[head] = value
    return result


def plan_runs(
    entries: Mapping[str, Mapping[str, Any]], modality: str, usable: Sequence[str], family: str = PHASE
) -> tuple[list[Run], dict[str, list[str]]]:
    """The runs, and the modalities that are skipped with what the data lacks for each.

    Every estimator is built once here, so that a mistake in the last one does not wait for the others' runs.
    """
    runs: list[Run] = []
    skipped: dict[str, list[str]] = {}
    for name, values in entries.items():
        try:
            for run in _entry_runs(name, values, modality, usable, family):
                if missing := lacking(run.modality, usable):
                    require(
                        not run.main,
                        f"modality {run.modality} needs {' and '.join(missing)}, which is absent or is the "
                        f"reference. The data offers: {', '.join(usable) or 'no input'}. Change --modality.",
                    )
                    skipped[run.modality] = missing
                else:
                    run.build()
                    runs.append(run)
        except InputError as error:
            raise InputError(f"estimators.{name}: {error}") from error
    return runs, dict(sorted(skipped.items()))


def _entry_runs(
    name: str, values: Mapping[str, Any], modality: str, usable: Sequence[str], family: str
) -> list[Run]:
    options = {"estimator": name, "modality": modality, **deepcopy(values)}
    entry = build(Entry, {key: options.pop(key) for key in Entry.__annotations__ if key in options})
    window = inspect.signature(estimator_class(entry.estimator, family)).parameters.get(WINDOW_OPTION)
    require(
        window or not any(grid.windows_min for grid in entry.sweep),
        f"{entry.estimator} has no option {WINDOW_OPTION}. Remove windows_min from its sweep.",
    )
    default_min = window.default if window and window.default is not window.empty else None
    main_min: Any = options.get(WINDOW_OPTION, default_min)
    points = [(entry.modality, main_min)]
    for grid in entry.sweep:
        points += product(grid.modalities or [entry.modality], grid.windows_min or [main_min])
    return [
        Run(
            name=name,
            estimator=entry.estimator,
            options=options if window_min is None else options | {WINDOW_OPTION: window_min},
            modality=inputs,
            channels=modality_channels(inputs, usable),
            window_min=window_min,
            main=(inputs, window_min) == points[0],
            family=family,
        )
        for inputs, window_min in dict.fromkeys(points)
    ]
