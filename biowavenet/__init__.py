"""A circadian foundation model for wearable data.

Every verb of the command line is a function here. Each is imported on first use, so that reading a file
does not wait for torch.
"""

from importlib import import_module
from typing import Any

VERBS = {
    "phase": "circadian phase from device files, by the shipped model or your own",
    "demo": "simulate, prepare, pretrain, fine-tune and compare, offline",
    "convert": "one person's device files to the minute table",
    "simulate": "a cohort with known phase",
    "prepare": "folders, manifests or public studies to shards",
    "label": "a label file from core temperature, skin temperature or a pacemaker model",
    "pretrain": "self-supervised training; the same command again resumes",
    "finetune": "train a head for phase or another task, frozen or full",
    "compare": "estimators and baselines on identical folds",
    "embed": "embeddings by epoch, night or recording, and their circadian residual",
    "detect": "episode scores and anomalies",
    "forecast": "the next 24 hours of heart rate variability",
    "export": "the streaming step as an ONNX file",
}

_MODULES = {verb: f"workflows.{verb}" for verb in VERBS} | {
    "read": "workflows.convert",
    "daily_phase": "workflows.phase",
    "Stream": "inference.stream",
    "load_config": "config",
    "InputError": "errors",
}

__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'biowavenet' has no attribute {name!r}")
    return getattr(import_module(f"biowavenet.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
