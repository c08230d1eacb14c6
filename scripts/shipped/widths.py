"""A last lesson for the width of the intervals alone.

Night work cannot always be told from the signals, least of all under clock dropout, so a width that covers 90% of
everyone is too narrow for it. Here new hidden units learn, on true clocks, a width that covers 90% of each schedule.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from numpy.random import default_rng
from torch import Tensor, nn

from biowavenet.chronobiology.labelled import Labelled
from biowavenet.model.batch import EPOCHS_PER_DAY
from biowavenet.model.calibration import COVERAGE, half_width_rad
from biowavenet.model.files import Model
from biowavenet.model.heads import PhaseHead
from biowavenet.model.kuramoto import wrap
from biowavenet.training.config import FinetuneConfig
from biowavenet.training.finetune_data import PhaseBatches

from .mixture import DAYS

_NEW_UNITS = 48
_EVERY_EPOCHS = 37  # prime, so that the rows go round the clock
_STEPS, _ROWS = 3000, 1024
_LEVEL_RATE, _LEVELS = 0.02, (0.8, 1.0)
_WIDTH_OUTPUT = 2


class Rows(NamedTuple):
    """Epochs of many people."""

    tokens: Tensor
    error_rad: Tensor
    schedule: Tensor


@torch.no_grad()
def sample_rows(model: Model, people: Sequence[Labelled]) -> Rows:
    """From one crop of each person, some of them with gaps."""
    assert model.phase_head is not None
    config = FinetuneConfig(history_dropout=0.1)
    batches, rng, parts = PhaseBatches(people, model.encoder.config.channels, config), default_rng(0), []
    schedules = torch.from_numpy(pd.factorize(np.array([one.schedule for one in batches.people]))[0])
    for step, rows in enumerate(torch.arange(len(schedules)).split(config.optimizer.batch_size)):
        batch = batches.collate(rows.tolist(), [rng] * len(rows), DAYS * EPOCHS_PER_DAY)
        encoding, _ = model.encoder(batch.chunk, model.encoder.initial_state(batch.start_hour))
        error_rad = wrap(model.phase_head(encoding).phase_rad - batch.phase_rad)
        kept = error_rad.isfinite() & ((torch.arange(error_rad.shape[1]) + step) % _EVERY_EPOCHS == 0)
        parts.append((encoding.tokens[kept], error_rad[kept], schedules[rows, None].expand_as(kept)[kept]))
    return Rows(*map(torch.cat, zip(*parts, strict=True)))


def with_better_widths(model: Model, sample: Rows) -> PhaseHead:
    """The model's head with further units that reach only the width. Its phase stays as it was."""
    old, shape, (tokens, error_rad, schedule) = model.phase_head, model.encoder.config, sample
    assert old is not None
    torch.manual_seed(0)
    inner, outer = nn.Linear(shape.width, _NEW_UNITS), nn.Linear(_NEW_UNITS, 1, bias=False)
    nn.init.zeros_(outer.weight)
    added, before = nn.Sequential(inner, nn.GELU(), outer), old.network(tokens)[:, _WIDTH_OUTPUT].detach()
    optimizer = torch.optim.AdamW(added.parameters(), 5e-3, weight_decay=0.1)
    decay = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, _STEPS)
    # The pinball loss aims at a level for each schedule, which moves until that schedule is covered as it should be.
    level = torch.full((int(schedule.max()) + 1,), COVERAGE)
    for rows in torch.randint(len(tokens), (_STEPS, _ROWS)):
        estimate = old.estimate(error_rad[rows], before[rows] + added(tokens[rows])[:, 0])
        excess = (error_rad[rows].abs().clamp(min=1e-3) / half_width_rad(estimate.concentration)).log()
        optimizer.zero_grad()
        (excess.relu() - (1 - level[schedule[rows]]) * excess).mean().backward()
        optimizer.step()
        decay.step()
        level.index_add_(0, schedule[rows], _LEVEL_RATE / _ROWS * (COVERAGE - (excess <= 0).float()))
        level.clamp_(*_LEVELS)

    weights, head = (
        old.state_dict(),
        PhaseHead(shape.width, shape.oscillator.companions, old.hidden + _NEW_UNITS),
    )
    reach = torch.zeros(len(weights["network.2.bias"]), _NEW_UNITS)
    reach[_WIDTH_OUTPUT] = outer.weight[0]
    for name, new, axis in (("0.weight", inner.weight, 0), ("0.bias", inner.bias, 0), ("2.weight", reach, 1)):
        weights[f"network.{name}"] = torch.cat([weights[f"network.{name}"], new], axis)
    head.load_state_dict(weights)
    return head
