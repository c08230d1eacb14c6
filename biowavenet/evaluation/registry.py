"""Estimators by name: the installed ones, and a user's own class."""

import pkgutil
import sys
from collections.abc import Mapping
from copy import deepcopy
from functools import cache
from importlib.metadata import EntryPoints, entry_points
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from biowavenet.config import build
from biowavenet.errors import InputError, require

ENTRY_POINT_GROUP = "biowavenet.estimators"
"""The estimators of phase. Those of another family of tasks are in this group plus `.label`, `.hrv` and so on."""
PHASE = "phase"


def estimator_class(name: str, family: str = PHASE) -> type:
    """The class behind an entry point's name, `module:Class` or `file.py:Class`."""
    place, _, attribute = name.rpartition(":")
    if not place:
        installed = _installed(family)
        require(
            name in installed.names,
            f"There is no estimator {name!r}. Choose from {', '.join(sorted(installed.names))}, "
            "or give your own class as `estimator: file.py:Class` or `estimator: module:Class`.",
        )
        return installed[name].load()
    try:
        cls = (
            getattr(_import_file(Path(place)), attribute)
            if place.endswith(".py")
            else pkgutil.resolve_name(name)
        )
    except (ImportError, AttributeError, SyntaxError, ValueError, OSError) as error:
        raise InputError(f"Cannot load the estimator {name}: {error}. Check its path and class.") from error
    require(
        isinstance(cls, type) and hasattr(cls, "fit") and hasattr(cls, "predict"),
        f"{name} is not an estimator. Make it a class with the methods `fit` and `predict`.",
    )
    return cls


def make_estimator(name: str, options: Mapping[str, Any] | None = None, family: str = PHASE) -> Any:
    """An unfitted estimator, its options checked against the signature of its class."""
    cls = estimator_class(name, family)
    try:
        return build(cls, deepcopy(options or {}))  # the parser converts nested values in place
    except InputError as error:
        raise InputError(f"Options of the estimator {name}: {error}") from error


@cache
def _installed(family: str) -> EntryPoints:
    return entry_points(group=ENTRY_POINT_GROUP if family == PHASE else f"{ENTRY_POINT_GROUP}.{family}")


def _import_file(path: Path) -> ModuleType:
    # Dataclasses and type hints look their module up by name, which must not shadow an installed one.
    spec = spec_from_file_location(f"biowavenet_user_{path.stem}", path.resolve())
    assert spec is not None
    module = sys.modules[spec.name] = module_from_spec(spec)
    # Compiled from the source each time: cached bytecode misses an edit made within the same second.
    exec(compile(path.read_bytes(), path.resolve(), "exec"), module.__dict__)
    return module
