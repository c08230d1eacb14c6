"""Training a head for yes-or-no labels, alone or with the encoder."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, logsigmoid

from biowavenet.chronobiology.annotated import Annotated
from biowavenet.errors import require
from biowavenet.inference.labels import label_head
from biowavenet.model.files import Model
from biowavenet.model.task_head import make_task_head
from biowavenet.training.finetuning import starting_model
from biowavenet.training.label_config import LabelConfig
from biowavenet.training.label_data import LabelBatch, LabelBatches
from biowavenet.training.losses import Term, summed
from biowavenet.training.module import TrainingModule
from biowavenet.training.provenance import note_inputs
from biowavenet.training.run import train

# Stands for the log of zero, and keeps the gradients of a crop without any label finite.
_NEVER = -1e4


class LabelModule(TrainingModule):
    """Each member's cross-entropy, of each epoch's score or of a span's pooled score."""

    def __init__(self, model: Model, batches: LabelBatches) -> None:
        super().__init__(model, batches, {"label": 1.0})
        self.by_epoch = batches.by_epoch
        model.encoder.requires_grad_(not batches.config.frozen)

    def terms(self, batch: LabelBatch) -> dict[str, Term]:
        head = label_head(self.model)
        logits = head(self.model.encoder, batch.chunk, batch.start_hour)
        value = batch.value[..., None].expand_as(logits)
        value, labelled = value.nan_to_num(), value.isfinite()
        if not self.by_epoch:
            logits, value, labelled = (
                pooled_logits(logits, labelled, head.pooling),
                value.amax(1),
                labelled.any(1),
            )
        return {"label": summed(binary_cross_entropy_with_logits(logits, value, reduction="none"), labelled)}


def pooled_logits(logits: Tensor, inside: Tensor, pooling: str) -> Tensor:
    """[B, ...] log odds of the mean or the highest probability among the epochs [B, T, ...] that are inside."""
    if pooling == "max":
        return logits.where(inside, _NEVER).amax(1)
    yes, no = (logsigmoid(sign * logits).where(inside, _NEVER).logsumexp(1) for sign in (1, -1))
    return yes - no


def finetune_detector(
    people: Sequence[Annotated], task: str, pretrained: Path | None, config: LabelConfig, out: Path
) -> Model | None:
    """Train, or go on training, in `out`. Returns the model on the first rank and None on the others."""
    require(pretrained or not config.frozen, "A frozen encoder must be a pretrained one. Give --pretrained.")
    people = [person for person in people if len(person.targets.value)]
    torch.manual_seed(config.seed)
    model = starting_model(pretrained, config.model)
    inputs = note_inputs(model, people, (np.concatenate(person.targets) for person in people), pretrained)
    shape = model.encoder.config
    # A phase head would not follow the encoder as it changes.
    model.phase_head = model.calibration = model.window_min = None
    settings = {"task": task, "channels": model.trained_channels, **asdict(config.detector)}
    model.task_head = make_task_head(settings.pop("head"), shape, settings)
    batches = LabelBatches(people, shape.channels, replace(config, model=shape))
    label_head(model).standardise(model.encoder, *batches.sample()[:2])
    return train(LabelModule(model, batches), out, {**inputs, "task": task})
