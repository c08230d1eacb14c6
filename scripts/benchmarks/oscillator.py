"""K-CPE's solver beside torchdiffeq, forward and backward."""

import math

import torch
from torch import Tensor, nn
from torchdiffeq import odeint

from biowavenet.model.batch import EPOCHS_PER_DAY, HOURS_PER_EPOCH
from biowavenet.model.config import OscillatorConfig
from biowavenet.model.kuramoto import Oscillator
from biowavenet.model.master import wrap

from .steps import Step, step_seconds
from .tables import Row, comparison
from .timing import Settings


def oscillator_by_rk4(oscillator: Oscillator, zeitgeber: Tensor) -> Tensor:
    """[B, T] master phase from torchdiffeq, with the population in its cheap mean-field form."""
    forcing = (oscillator.coupling_per_hour * zeitgeber).transpose(0, 1)[..., None].unbind()
    spread = oscillator.config.frequency_sd_rad_per_hour * oscillator.quantiles
    natural = math.tau / oscillator.period_hours + nn.functional.pad(spread, (1, 0))
    mutual = oscillator.population_coupling_per_hour
    calls = 0

    def velocity(hour: Tensor, phases: Tensor) -> Tensor:
        nonlocal calls
        real, imag = forcing[calls // 4].unbind(1)  # the four stages of a step share one epoch's forcing
        calls += 1
        cos, sin = phases.cos(), phases.sin()
        field_cos, field_sin = cos[:, 1:].mean(1, keepdim=True), sin[:, 1:].mean(1, keepdim=True)
        pull = imag * cos - real * sin
        crowd = pull + mutual * (field_sin * cos - field_cos * sin)
        return natural + torch.cat([torch.hypot(field_cos, field_sin) * pull[:, :1], crowd[:, 1:]], 1)

    hours = HOURS_PER_EPOCH * torch.arange(len(forcing) + 1, device=zeitgeber.device)
    start = oscillator.midnight_phase_rad.expand(len(zeitgeber), len(natural))
    return odeint(velocity, start, hours, method="rk4")[1:, :, 0].T


def oscillator_steps(device: str) -> list[Step]:
    """K-CPE and its peer on 16 weeks, once shown to solve the same equations."""
    oscillator = Oscillator(OscillatorConfig()).to(device)
    daylight = torch.arange(7 * EPOCHS_PER_DAY, device=device) % EPOCHS_PER_DAY > 96
    zeitgeber = (0.7 * daylight[:, None] * torch.rand(16, len(daylight), 2, device=device)).requires_grad_()

    def ours() -> Tensor:
        state = oscillator.initial_state(torch.zeros(16, device=device))
        return oscillator(zeitgeber, state, torch.tensor(0, device=device))[0].phase_rad

    assert wrap(ours() - oscillator_by_rk4(oscillator, zeitgeber)).abs().max() < 5e-3
    return [
        lambda: ours().sin().sum().backward(),
        lambda: oscillator_by_rk4(oscillator, zeitgeber).sin().sum().backward(),
    ]


def run(settings: Settings) -> list[Row]:
    ours_s, peer_s = step_seconds(oscillator_steps(settings.device), settings)
    return [comparison("K-CPE, 16 x 7 days", ours_s, "torchdiffeq's RK4", peer_s)]
