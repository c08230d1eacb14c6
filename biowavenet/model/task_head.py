"""Heads for tasks other than phase, and how a saved model names them."""

import pkgutil
from typing import Any

from torch import nn

from biowavenet.model.config import ModelConfig

TASK_HEADS = {
    "label": "biowavenet.model.label_head:LabelHead",
    "hrv": "biowavenet.model.hrv_head:HrvHead",
}
"""A saved model holds the key, so that no import path is ever read from a file."""


class TaskHead(nn.Module):
    """A subclass is built as `cls(model_config, **settings)` and hands those settings on to here."""

    kind: str
    """Its key in `TASK_HEADS`."""

    def __init__(self, **settings: Any) -> None:
        super().__init__()
        self.settings = settings
        """Plain values, saved in `config.json`."""


def task_head_class(kind: str) -> type:
    """The class of a registered kind."""
    return pkgutil.resolve_name(TASK_HEADS[kind])


def make_task_head(kind: str, config: ModelConfig, settings: dict[str, Any]) -> TaskHead:
    """An untrained head of a registered kind."""
    return task_head_class(kind)(config, **settings)
