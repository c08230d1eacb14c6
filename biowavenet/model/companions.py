"""Further oscillators beside the master, each with its own response to the zeitgeber channels.

One oscillator has to choose between following the person quickly and remembering the clock and the light of past days.
Companions start together with it and are coupled ever more weakly, so their distances from it carry that memory.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from biowavenet.chronobiology.phase import RAD_PER_HOUR
from biowavenet.model.batch import EPOCHS_PER_DAY, RAD_PER_EPOCH
from biowavenet.model.config import OscillatorConfig
from biowavenet.model.master import in_turning_frame, integrate_master
from biowavenet.model.scaling import Scaled

_HIDDEN = 16
_MOST_PER_HOUR, _LEAST_PER_HOUR = 0.06, 0.005
# Light at 1 SD above the prior signals the afternoon, and the pacemaker's own period is about 24.2 h.
_LIGHT_PULL, _PERIOD_HOURS = (0.8, -0.2), 24.2
_DETUNING_UNIT_RAD_PER_HOUR = 0.01
_LEAD_GAIN = 3.0  # leads are fractions of a radian, and other inputs are near 1


class Companions(nn.Module):
    """Kuramoto oscillators, solved as the master is. Their input may also change their speed, as light does."""

    columns: Tensor
    is_light: Tensor
    coupling_per_hour: Tensor

    def __init__(self, config: OscillatorConfig, channels: Sequence[str], width: int) -> None:
        super().__init__()
        count, inputs = config.companions, config.zeitgeber_channels
        self.tether_per_hour = config.tether_per_hour
        constants = {
            "columns": torch.tensor([channels.index(name) for name in inputs]),
            "is_light": torch.tensor([name == "light_lux" for name in inputs]),
            "coupling_per_hour": torch.linspace(
                math.log(_MOST_PER_HOUR), math.log(_LEAST_PER_HOUR), count
            ).exp(),
        }
        for name, values in constants.items():
            self.register_buffer(name, values, persistent=False)
        last = nn.Linear(_HIDDEN + len(inputs), 3 * count)
        nn.init.normal_(last.weight, std=0.01)
        nn.init.zeros_(last.bias)
        detuning = RAD_PER_HOUR * (24 / _PERIOD_HOURS - 1) / _DETUNING_UNIT_RAD_PER_HOUR
        with torch.no_grad():
            last.weight[: 2 * count, _HIDDEN:] += (
                torch.tensor(_LIGHT_PULL).repeat_interleave(count)[:, None] * self.is_light
            )
            last.bias[2 * count :] = detuning * self.coupling_per_hour / self.coupling_per_hour[0]
        self.hidden, self.last = nn.Linear(3 * len(inputs), _HIDDEN), last
        self.mix = nn.Linear(2 * count, width, bias=False)

    def initial_state(self, theta_rad: Tensor) -> Tensor:
        """[B, count] in step with the master's theta [B]."""
        return theta_rad[:, None].repeat(1, len(self.coupling_per_hour))

    def positions(self, lead_rad: Tensor) -> Tensor:
        """[B, T, D] their part of each token."""
        return self.mix(_LEAD_GAIN * torch.cat([lead_rad.sin(), 1 - lead_rad.cos()], -1))

    def forward(
        self, scaled: Scaled, master_rad: Tensor, theta_rad: Tensor, epoch: Tensor
    ) -> tuple[Tensor, Tensor]:
        """[B, T, count] how far each is ahead of the master's phase [B, T], and the state afterwards."""
        absolute, relative, observed = (part.index_select(-1, self.columns) for part in scaled)
        level, coverage = torch.where(self.is_light, absolute, relative), observed.mean(2)
        raised = level.clamp(min=0).mean(2)
        hidden = nn.functional.gelu(self.hidden(torch.cat([level.mean(2), raised, coverage], -1)))
        response = self.last(torch.cat([hidden, raised], -1)) * coverage.amax(-1, keepdim=True)
        real, imag, detuning = response.unflatten(-1, (3, -1)).permute(2, 0, 3, 1)
        gain = self.coupling_per_hour[:, None] * (1 + real.square() + imag.square()).rsqrt()
        of_day = ((epoch + torch.arange(real.shape[-1], device=real.device)) % EPOCHS_PER_DAY).to(real.dtype)
        midway_rad = master_rad[:, None] - RAD_PER_EPOCH / 2
        forcing = in_turning_frame(
            gain * real + self.tether_per_hour * midway_rad.cos(),
            gain * imag + self.tether_per_hour * midway_rad.sin(),
            of_day,
        )
        theta = integrate_master(
            theta_rad.flatten(), _DETUNING_UNIT_RAD_PER_HOUR * detuning.flatten(0, 1), forcing.flatten(0, 1)
        ).unflatten(0, theta_rad.shape)
        return (theta + (of_day + 1) * RAD_PER_EPOCH).transpose(1, 2) - master_rad[..., None], theta[..., -1]
