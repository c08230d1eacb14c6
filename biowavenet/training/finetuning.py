"""Training a phase head, alone or with the encoder."""

from collections.abc import Sequence
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torchmetrics import MetricCollection

from biowavenet.chronobiology.labelled import Labelled
from biowavenet.errors import InputError, require
from biowavenet.evaluation.intervals import calibrate
from biowavenet.model.config import ModelConfig
from biowavenet.model.encoder import Encoder
from biowavenet.model.files import Model, load_model
from biowavenet.model.heads import PhaseHead
from biowavenet.training.config import FinetuneConfig
from biowavenet.training.finetune_data import PhaseBatch, PhaseBatches
from biowavenet.training.losses import Term, absolute_phase_error, interval_loss, summed
from biowavenet.training.metrics import CircularMeanAbsoluteError, ShareWithin
from biowavenet.training.module import TrainingModule
from biowavenet.training.provenance import note_inputs
from biowavenet.training.run import train
from biowavenet.training.run_folder import as_started

_INTERVAL_WEIGHT = 0.3


class PhaseModule(TrainingModule):
    """Fits the circular mean by absolute error and its interval by pinball loss."""

    def __init__(self, model: Model, batches: PhaseBatches) -> None:
        config = batches.config
        weights = {
            "phase": 1.0,
            "interval": _INTERVAL_WEIGHT,
            "oscillator": config.oscillator_weight,
        }
        super().__init__(model, batches, weights)
        self.unseen = [batches.people[row] for row in batches.validation_rows if config.calibration_share]
        model.encoder.requires_grad_(not config.frozen)
        self.scores = MetricCollection(
            {
                "cmae_h": CircularMeanAbsoluteError(sync_on_compute=False),
                "within_1h": ShareWithin(1, sync_on_compute=False),
                "within_2h": ShareWithin(2, sync_on_compute=False),
            },
            compute_groups=False,
        )

    def terms(self, batch: PhaseBatch) -> dict[str, Term]:
        encoder, head = self.model.encoder, self.model.phase_head
        assert head is not None
        encoding, _ = encoder(batch.chunk, encoder.initial_state(batch.start_hour))
        estimate = head(encoding)
        if not self.training:
            self.scores.update(estimate.phase_rad, batch.phase_rad)
        return {
            "phase": absolute_phase_error(estimate.phase_rad, batch.phase_rad),
            "interval": interval_loss(
                estimate, batch.phase_rad.where(batch.teaches_interval[:, None], torch.nan)
            ),
            "oscillator": absolute_phase_error(encoding.rhythm.phase_rad, batch.phase_rad),
            "order_parameter": summed(encoding.rhythm.order.detach(), batch.phase_rad.isfinite()),
        }

    def validate(self) -> dict[str, Tensor]:
        self.scores.reset()
        terms = super().validate()
        return terms and {**terms, **self.scores.compute()}

    def finished_model(self) -> Model:
        self.model.calibration = calibrate(self.model.eval(), self.unseen) if self.unseen else None
        return self.model


def finetune_model(
    people: Sequence[Labelled], pretrained: Path | None, config: FinetuneConfig, out: Path
) -> Model | None:
    """Train, or go on training, in `out`. Returns the model on the first rank and None on the others."""
    require(pretrained or not config.frozen, "A frozen encoder must be a pretrained one. Give --pretrained.")
    config = as_started(config, out)
    torch.manual_seed(config.seed)
    shape = config.model if config.window_min is None else replace(config.model, use_clock=False)
    model = starting_model(pretrained, shape)
    encoder, model.task_head = model.encoder, None
    if model.phase_head is None:
        model.phase_head = PhaseHead(encoder.config.width, encoder.config.oscillator.companions)
        if not config.frozen:
            # CCA rewards a plain clock, so pretraining weakens the coupling that a true phase needs.
            encoder.oscillator.reset_dynamics()
    model.window_min = config.window_min

    inputs = note_inputs(model, people, (person.phase_rad for person in people), pretrained)
    # A verb's config may add settings that change no weight, and so must not stop a run from resuming.
    settings = {field.name: getattr(config, field.name) for field in fields(FinetuneConfig)}
    batches = PhaseBatches(
        people, encoder.config.channels, replace(FinetuneConfig(**settings), model=encoder.config)
    )
    return train(PhaseModule(model, batches), out, inputs)


def starting_model(folder: Path | None, wanted: ModelConfig) -> Model:
    """A new model, or the saved one with the settings in which `wanted` departs from the defaults, such as K = 0."""
    if folder is None:
        return Model(Encoder(wanted))
    model = load_model(folder)
    saved = model.encoder
    config = _overlaid(saved.config, wanted, ModelConfig())
    advice = f"The `model` settings do not fit the weights in {folder}. Remove them, or drop --pretrained."
    require(config.channels == saved.config.channels, advice)
    with torch.random.fork_rng([]):  # These draws are overwritten, so they should not move the new head's.
        model.encoder = Encoder(config, dict(zip(config.channels, saved.scaler.priors, strict=True)))
    try:
        model.encoder.load_state_dict(saved.state_dict())
    except RuntimeError as error:
        raise InputError(advice) from error
    return model


def _overlaid(base: Any, wanted: Any, default: Any) -> Any:
    if not is_dataclass(wanted):
        return base if wanted == default else wanted
    parts = (base, wanted, default)
    return replace(base, **{name: _overlaid(*(getattr(x, name) for x in parts)) for name in vars(wanted)})
