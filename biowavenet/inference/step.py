"""The one step behind the phase table, a stream and the ONNX file."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from biowavenet.errors import require
from biowavenet.inference.phase import phase_head
from biowavenet.inference.status import NO_SIGNAL, Status, StatusState
from biowavenet.model.batch import EPOCHS_PER_DAY, Chunk
from biowavenet.model.encoder import State
from biowavenet.model.files import Model
from biowavenet.model.heads import PhaseEstimate
from biowavenet.recording.recording import MINUTES_PER_EPOCH


class Estimate(NamedTuple):
    """[B, T], at the end of each epoch."""

    phase_rad: Tensor
    """From 0 to 2 pi; NaN without signal."""
    interval_hours: Tensor
    """The 90% half-width; NaN without signal, or if the model has no calibration."""
    status: Tensor
    """The place of the status in `STATUSES`."""


class StepState(NamedTuple):
    """Everything that the past passes to the future. Its size never grows."""

    encoder: State
    status: StatusState


class PhaseStep(nn.Module):
    """`(chunk, state) -> (estimate, state)`. Where chunks split changes nothing."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.encoder, self.head, self.calibration = model.encoder, phase_head(model), model.calibration
        self.config = model.encoder.config
        require(
            self.config.causal,
            "This model is bidirectional, but each row of a phase table may use only earlier data. Train with "
            "model.causal true, or call biowavenet.inference.phase.estimate_phase for retrospective estimates.",
        )
        # A model that reads a short window knows nothing of what came before it.
        recent_epochs = min(EPOCHS_PER_DAY, (model.window_min or math.inf) / MINUTES_PER_EPOCH)
        self.status = Status(
            self.encoder.scaler, self.config.channels, model.trained_channels, int(recent_epochs)
        )

    def initial_state(self, start_hour: Tensor) -> StepState:
        """The state before recordings that start at these local times [B], 0 to 24."""
        return StepState(self.encoder.initial_state(start_hour), self.status.initial_state(len(start_hour)))

    def forward(self, chunk: Chunk, state: StepState) -> tuple[Estimate, StepState]:
        status, remembered = self.status(chunk, state.status, state.encoder.epoch)
        encoding, after = self.encoder(Chunk(chunk.values, chunk.observed & self.status.known), state.encoder)
        # Nothing here reads CLS, and with its sums left alone a traced step does not compute it.
        after = after._replace(summary=state.encoder.summary)
        return self.shown(self.head(encoding), status), StepState(after, remembered)

    def shown(self, raw: PhaseEstimate, status: Tensor) -> Estimate:
        """What users see of the head's estimate."""
        blank = torch.where(status == NO_SIGNAL, math.nan, 0.0)
        interval = self.calibration.interval_hours(raw.concentration) if self.calibration else math.nan
        return Estimate(raw.phase_rad % math.tau + blank, interval + blank, status)
