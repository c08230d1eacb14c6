"""Damped 24 h resonators: a running cosinor of learned signals, which needs no clock."""

import torch
from torch import Tensor, nn

from biowavenet.model.batch import EPOCHS_PER_DAY, HOURS_PER_EPOCH, RAD_PER_EPOCH
from biowavenet.model.running import decayed_sum

_SIGNALS = 4
_MEMORY_HOURS = (24.0, 120.0)
# The fit of the first few hours is shrunk towards no rhythm.
_PRIOR_EPOCHS = 72.0


class Resonators(nn.Module):
    """For each signal and memory, a vector whose angle is the time since that signal's daily peak."""

    out_features = (2 * _SIGNALS + 1) * len(_MEMORY_HOURS)
    log_decay: Tensor

    def __init__(self, in_features: int) -> None:
        super().__init__()
        self.signals = nn.Linear(in_features, _SIGNALS)
        log_decay = -HOURS_PER_EPOCH / torch.tensor(_MEMORY_HOURS).repeat(2 * _SIGNALS + 1)
        self.register_buffer("log_decay", log_decay, persistent=False)

    def initial_state(self, batch_size: int) -> Tensor:
        return self.log_decay.new_zeros(batch_size, self.out_features)

    def forward(
        self, x: Tensor, coverage: Tensor, sums: Tensor, epoch: Tensor, behind_rad: Tensor | float = 0.0
    ) -> tuple[Tensor, Tensor]:
        """[B, T, features] from x [B, T, in] weighted by coverage [B, T, 1], with angles less `behind_rad`."""
        of_day = (epoch + torch.arange(x.shape[1], device=x.device)) % EPOCHS_PER_DAY
        frame = of_day.to(x.dtype) * RAD_PER_EPOCH
        # Time is the last axis here, since arithmetic along a short last axis is several times slower.
        covered = coverage.mT
        signals = torch.tanh(self.signals(x).mT.contiguous()) * covered
        new = torch.cat([signals * frame.cos(), signals * frame.sin(), covered], 1)
        for_each_memory = new[:, :, None].expand(-1, -1, len(_MEMORY_HOURS), -1).flatten(1, 2)
        running = decayed_sum(for_each_memory.mT, self.log_decay, sums).mT
        cos_sum, sin_sum, weight = running.unflatten(1, (-1, len(_MEMORY_HOURS))).split(
            [_SIGNALS, _SIGNALS, 1], 1
        )
        angle = (frame[:, None] - behind_rad).mT[..., None, :, :]
        cos, sin = (4 * part / (weight + _PRIOR_EPOCHS) for part in (angle.cos(), angle.sin()))
        filled = -weight * self.log_decay[: len(_MEMORY_HOURS), None]
        fits = torch.cat([cos_sum * cos + sin_sum * sin, cos_sum * sin - sin_sum * cos, filled], 1)
        # Through a flat view, so that the gradient also arrives with time as its last axis.
        return fits.flatten(1).unflatten(1, (self.out_features, -1)).mT.contiguous(), running[..., -1]
