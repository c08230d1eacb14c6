"""The settings of training an HRV forecaster."""

from dataclasses import dataclass, field
from typing import Literal

from biowavenet.errors import require
from biowavenet.training.config import RunConfig


@dataclass(frozen=True, kw_only=True)
class ForecasterConfig:
    """What may correct a person's usual HRV."""

    departures: bool = True
    """Use the last nights, the day's steps and the weekday directly. False leaves them to the encoder."""
    encoder: bool = True
    """Use the encoder's view of the last day. False shows what the rest does alone."""
    encoder_penalty: float = 3.0
    """A ridge penalty on the weights that read the encoder, which keeps them from learning nights by heart."""

    def __post_init__(self) -> None:
        require(self.encoder_penalty >= 0, "forecaster.encoder_penalty must not be negative.")


@dataclass(frozen=True, kw_only=True)
class HrvConfig(RunConfig):
    """Those settings of `finetune` that a forecaster has."""

    task: Literal["hrv"] = "hrv"
    frozen: bool = False
    forecaster: ForecasterConfig = field(default_factory=ForecasterConfig)
