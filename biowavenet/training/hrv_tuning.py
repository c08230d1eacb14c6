"""Training an HRV head, alone or with the encoder."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor

from biowavenet.chronobiology.labelled import Member
from biowavenet.errors import require
from biowavenet.inference.hrv import hrv_head
from biowavenet.model.files import Model
from biowavenet.model.hrv_head import QUANTILES, HrvHead, day_contrasts
from biowavenet.training.finetuning import starting_model
from biowavenet.training.hrv_config import HrvConfig
from biowavenet.training.hrv_data import Crops, HrvBatch, HrvBatches
from biowavenet.training.losses import Term, summed
from biowavenet.training.module import TrainingModule
from biowavenet.training.provenance import note_inputs
from biowavenet.training.run import train


class HrvModule(TrainingModule):
    """Fits the mean by gamma deviance and the quantiles by pinball loss, both in units of the person's spread."""

    def __init__(self, model: Model, batches: HrvBatches) -> None:
        weights = {"night": 1.0, "hours": 1.0, "night_quantiles": 1.0, "hour_quantiles": 1.0}
        super().__init__(model, batches, {**weights, "encoder": batches.config.forecaster.encoder_penalty})
        model.encoder.requires_grad_(not batches.config.frozen)

    def epochs_encoded(self, batch: HrvBatch) -> int:
        return super().epochs_encoded(batch.source) if isinstance(batch.source, Crops) else 0

    def _contrasts(self, source: Crops | Tensor) -> Tensor:
        if isinstance(source, Tensor):
            return source
        encoding, _ = self.model.encoder(source.chunk, self.model.encoder.initial_state(source.start_hour))
        return torch.cat([day_contrasts(*crop) for crop in zip(encoding.tokens, source.stops, strict=True)])

    def terms(self, batch: HrvBatch) -> dict[str, Term]:
        spread, measured = batch.history.spread, batch.actual_ms.isfinite()
        head = hrv_head(self.model)
        estimate = head(self._contrasts(batch.source), batch.history)
        error = (batch.actual_ms.log().where(measured, estimate.log_mean) - estimate.log_mean).float()
        # Squared error in logs would aim at the geometric mean; this aims at the mean in ms.
        deviance = 2 * (error.expm1() - error) / spread.square()
        miss = (error.detach()[..., None] - estimate.offsets) / spread[..., None]
        pinball = (miss * (miss.new_tensor(QUANTILES) - (miss < 0).float())).sum(-1)
        return {
            "night": summed(deviance[:, 24], measured[:, 24]),
            "hours": summed(deviance[:, :24], measured[:, :24]),
            "night_quantiles": summed(pinball[:, 24], measured[:, 24]),
            "hour_quantiles": summed(pinball[:, :24], measured[:, :24]),
            "encoder": summed(head.reader.weight.square().mean(1).sum().expand(len(spread)), measured[:, 24]),
        }


def finetune_forecaster(
    people: Sequence[Member], pretrained: Path | None, config: HrvConfig, out: Path
) -> Model | None:
    """Train, or go on training, in `out`. Returns the model on the first rank and None on the others."""
    require(
        pretrained or not config.frozen,
        "A frozen encoder must be a pretrained one. Give --pretrained shipped/encoder.",
    )
    torch.manual_seed(config.seed)
    model = starting_model(pretrained, config.model)
    # The targets are the recordings' own, which identify the run already.
    inputs = note_inputs(model, people, [], pretrained)
    shape = model.encoder.config
    require(
        shape.causal, "A bidirectional model would read the HRV that it is to forecast. Use a causal one."
    )
    model.phase_head = model.calibration = model.window_min = None
    model.task_head = HrvHead(shape, config.forecaster.departures, config.forecaster.encoder)
    batches = HrvBatches(people, replace(config, model=shape), model.eval())
    return train(HrvModule(model.train(), batches), out, inputs)
