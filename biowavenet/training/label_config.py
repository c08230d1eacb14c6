"""The settings of training a detector on yes-or-no labels."""

from dataclasses import dataclass, field
from typing import Literal

from biowavenet.errors import require
from biowavenet.model.label_head import LabelHead
from biowavenet.model.task_head import TASK_HEADS, task_head_class
from biowavenet.training.config import CropConfig, RunConfig


@dataclass(frozen=True, kw_only=True)
class DetectorConfig:
    """How a head for yes-or-no labels reads a recording."""

    head: str = "label"
    """The network, by its key in `TASK_HEADS`."""
    window_hours: int = 24
    """The network starts afresh on windows of this length, so it cannot tell how long a recording is."""
    pooling: Literal["mean", "max"] = "mean"
    """The score of a night or a person is the mean of its 5-minute scores, or the highest of them."""
    members: tuple[Literal["tokens", "statistics", "both"], ...] = ("statistics", "both")
    """What each of the averaged networks reads: the encoder's tokens, trailing statistics of the input, or both."""

    def __post_init__(self) -> None:
        require(
            self.head in TASK_HEADS and issubclass(task_head_class(self.head), LabelHead),
            f"detector.head: {self.head!r} is no registered head for yes-or-no labels. The usual one is `label`.",
        )
        require(self.members, "detector.members must list at least one of tokens, statistics and both.")
        require(0 < self.window_hours <= 336, "detector.window_hours must be from 1 to 336, two weeks.")


@dataclass(frozen=True, kw_only=True)
class LabelConfig(RunConfig):
    """Those settings of `finetune` that a detector has."""

    frozen: bool = False
    channel_dropout: float = 0.0
    detector: DetectorConfig = field(default_factory=DetectorConfig)

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.crops == CropConfig(), "A detector has no `crops`. Set detector.window_hours.")
        require(0 <= self.channel_dropout < 1, "channel_dropout must be at least 0 and below 1.")
