"""Digests of everything that an estimate depends on, so that a saved one is reused only while it is true."""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass
from importlib.metadata import version
from pathlib import Path
from sys import modules
from typing import Any

import numpy as np

from biowavenet.evaluation.folds import Fold
from biowavenet.evaluation.registry import estimator_class
from biowavenet.evaluation.runs import Run


def digest(value: Any) -> str:
    """The hash of plain values, arrays and dataclasses of them."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=_plain).encode()).hexdigest()[:24]


def fold_digests(folds: Sequence[Fold]) -> list[str]:
    """For each fold, the hash of who is on which side, with all their measurements and labels."""
    people = {person: digest(person) for person in {*folds[0].train, *folds[0].test}}
    return [digest([[people[person] for person in side] for side in fold]) for fold in folds]


def run_digest(run: Run, out: Path) -> str:
    """The hash of a run's inputs, its options, the files that they name and its class's source files."""
    sources = [
        Path(file)
        for cls in estimator_class(run.estimator, run.family).__mro__
        if (file := getattr(modules.get(cls.__module__), "__file__", None))
    ]
    # An option such as `preprocessing: study` may spell the output folder, which changes as it runs.
    named = [path for path in _paths(run.options) if not out.resolve().is_relative_to(path.resolve())]
    files = [file for path in sources + named for file in (path, *sorted(path.rglob("*"))) if file.is_file()]
    # An option may name a preset, whose values show only in the configs that the estimator builds from it.
    held = getattr(run.build(), "__dict__", {})
    configs = {name: value for name, value in held.items() if is_dataclass(value)}
    settings = [version("biowavenet"), run.estimator, run.options, configs, run.channels]
    return digest([settings, [_content(file) for file in files]])


def _paths(value: Any) -> Iterator[Path]:
    if isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _paths(item)
    elif isinstance(value, str | Path) and os.path.exists(value):  # noqa: PTH110 (any text may come here)
        yield Path(value)
    elif isinstance(value, str | Path) and Path(value).parent == Path("shipped"):
        from biowavenet.model.files import find_model  # a comparison of baselines loads no torch

        yield find_model(value)


def _content(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return [str(value.dtype), hashlib.sha256(value.tobytes()).hexdigest()]
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    return str(value)
